"""Sets a contour's options from keywords or ParaView properties, by Options/declaration.py."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from . import _bindings as c
from ._context import choice, whole
from ._errors import ArgumentError

_LARGEST = {"whole": 2**31 - 1, "count": 2**63 - 1, "number": float("inf")}
_DECLARED = json.loads(Path(__file__).with_name("options.json").read_bytes())


def _range(option: dict[str, Any]) -> tuple[Any, Any]:
    least, most, largest = option["least"], option["most"], _LARGEST[option["type"]]
    return -largest if least is None else least, largest if most is None else most


def _checker(option: dict[str, Any]) -> Callable[[Any], object]:
    """From a keyword's value to the member's."""
    name, words, values = option["keyword"], option["words"], option["values"]
    if option["type"] == "switch":
        return bool
    if option["type"] == "choice":
        return lambda value: values[choice(name, value, words)]
    least, most = _range(option)

    def number(value: Any) -> float:
        if not least <= value <= most:
            raise ArgumentError(f"{name} is {value}; it must be from {least} to {most}")
        return float(value)

    return number if option["type"] == "number" else lambda value: whole(name, value, least, most)


class Keywords:
    """Makes options from a function's arguments, and checks those that are not its defaults."""

    def __init__(self, defaults: Mapping[str, Any]) -> None:
        self._keywords = [
            (keyword, defaults[keyword], option["member"], _checker(option))
            for option in _DECLARED
            if (keyword := option["keyword"])
        ]
        members = {member: check(default) for _, default, member, check in self._keywords}
        self._defaults = bytes(c.ContourOptions(**members))

    def options(self, arguments: Mapping[str, Any]) -> c.ContourOptions:
        options = c.ContourOptions.from_buffer_copy(self._defaults)
        for keyword, default, member, check in self._keywords:
            if arguments[keyword] is not default:
                setattr(options, member, check(arguments[keyword]))
        return options


def set_properties(options: object, properties: Mapping[str, Any]) -> None:
    """Clamps numbers, as the VTK class does. A double comes as a list of one."""
    for option in (each for each in _DECLARED if each["property"]):
        value = properties[option["property"]]
        if option["type"] == "choice":
            index = choice(option["property"], value, option["vtk_values"])
            value = option["values"][index]
        elif option["type"] != "switch":
            least, most = _range(option)
            value = min(max(value if option["type"] == "whole" else value[0], least), most)
        setattr(options, option["member"], value if option["type"] == "number" else int(value))
