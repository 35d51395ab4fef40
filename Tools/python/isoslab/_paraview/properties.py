"""Gives a class the setters and defaults that its proxy in the plugin's XML names."""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

_TYPES: dict[str, Callable[[Any], Any]] = {
    "IntVectorProperty": int,
    "DoubleVectorProperty": float,
    "StringVectorProperty": lambda text: text or "",  # ParaView passes an empty one as None.
}


@functools.cache
def _proxies() -> dict[str, Element]:
    root = ElementTree.parse(Path(__file__).parents[1] / "paraview" / "IsoslabScript.xml").getroot()
    return {proxy.attrib["class"].rpartition(".")[2]: proxy for proxy in root.iterfind("*/*")}


def proxy_of(class_name: str) -> Element:
    return _proxies()[class_name]


def _setters(item: Element) -> dict[str | None, Callable[..., None]]:
    """By their commands. Each takes the property's present value and gives the new one."""
    convert = _TYPES[item.tag]

    def at_index(values: list[Any], index: int, value: Any) -> Any:
        return [*values[:index], convert(value), *values[index + 1 :]]

    def extended(values: list[Any], *more: Any) -> Any:
        return [*values, *map(convert, more)]

    def replaced(_: Any, *values: Any) -> Any:
        return convert(values[0]) if len(values) == 1 else [*map(convert, values)]

    if "repeat_command" not in item.attrib:
        return {item.get("command"): replaced}
    changes: dict[str | None, Callable[..., Any]] = {
        item.get("command"): at_index if "use_index" in item.attrib else extended,
        item.get("set_number_command"): lambda values, count: (values + [0.0] * count)[:count],
        item.get("clean_command"): lambda _: [],
    }
    return changes


def _default(item: Element) -> Any:
    text, convert = item.get("default_values", ""), _TYPES[item.tag]
    words = [text] if item.tag == "StringVectorProperty" else text.split()
    values = [convert(word) for word in words]
    if "repeat_command" in item.attrib:
        return values if text else []
    return values[0] if len(values) == 1 else values


def _method(name: str, change: Callable[..., Any]) -> Callable[..., None]:
    def method(self: Any, *arguments: Any) -> None:
        value = change(self.properties[name], *arguments)
        if value != self.properties[name]:
            self.properties[name] = value
            self.Modified()

    return method


def declare(kind: type, proxy: Element) -> dict[str, Any]:
    """Adds the setters that the class lacks, and returns the defaults by the properties' names."""
    defaults = {}
    for item in proxy.findall("*[@command]"):
        is_inherited = item.get("command") == "SetInputArrayToProcess"
        if item.tag in _TYPES and "information_only" not in item.attrib and not is_inherited:
            name = item.attrib["name"]
            defaults[name] = _default(item)
            for command, change in _setters(item).items():
                if command:
                    setattr(kind, command, _method(name, change))
    return defaults
