"""Sets the library's options from keywords or ParaView properties, by Options/declaration.py."""

from __future__ import annotations

import functools
import json
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ._context import choice, whole
from ._errors import ArgumentError

_LARGEST = {"whole": 2**31 - 1, "count": 2**63 - 1, "number": float("inf")}
# The options that have a member, by the name of their list.
_DECLARED = json.loads(Path(__file__).with_name("options.json").read_bytes())


def _range(option: dict[str, Any]) -> tuple[Any, Any]:
    least, most, largest = option["least"], option["most"], _LARGEST[option["type"]]
    return -largest if least is None else least, largest if most is None else most


def _checker(option: dict[str, Any]) -> Callable[[Any], object]:
    """From a keyword's value to the member's."""
    name, words, values = option["keyword"], option["words"], option["values"]
    if option["type"] == "switch":
        return bool
    if option["type"] == "text":
        return lambda value: (value or "").encode()
    if option["type"] == "choice":
        return lambda value: values[choice(name, value, words)]
    least, most = _range(option)

    def number(value: Any) -> float:
        if not least <= value <= most:
            raise ArgumentError(f"{name} is {value}; it must be from {least} to {most}")
        return float(value)

    return number if option["type"] == "number" else lambda value: whole(name, value, least, most)


def _set(options: object, member: str, value: object) -> None:
    """The member may lie within another, as "reading.detector" does."""
    *outer, name = member.split(".")
    setattr(functools.reduce(getattr, outer, options), name, value)


@functools.cache
def _keywords(group: str, kind: type) -> list[tuple[str, object, str, Callable[[Any], object]]]:
    """Each with the value that a new struct of this kind stands for already, if there is one."""
    rows = []
    for option in (each for each in _DECLARED[group] if each["keyword"]):
        check, default = _checker(option), option["default"]
        if option["type"] == "choice":
            default = option["words"][option["values"].index(default)]
        default = sys.intern(default) if isinstance(default, str) else default
        is_set = getattr(kind(), option["member"], None) == check(default)
        rows.append((option["keyword"], default if is_set else object(), option["member"], check))
    return rows


def set_keywords(options: Any, arguments: Mapping[str, Any], group: str = "CONTOUR") -> None:
    """`options` must hold its defaults."""
    for keyword, default, member, check in _keywords(group, options.__class__):
        if (value := arguments[keyword]) is not default:
            _set(options, member, check(value))


def set_properties(options: object, properties: Mapping[str, Any], group: str) -> None:
    """Those of the list that the proxy has. It clamps numbers, as the VTK classes do."""
    for option in (each for each in _DECLARED[group] if each["property"] in properties):
        value = properties[option["property"]]
        if option["type"] == "choice":
            value = option["values"][choice(option["property"], value, option["vtk_values"])]
        elif option["type"] == "text":
            value = value.encode()
        elif option["type"] != "switch" and option["is_clamped"]:
            least, most = _range(option)
            value = min(max(value, least), most)
        _set(options, option["member"], int(value) if option["type"] == "count" else value)
