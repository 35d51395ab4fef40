"""Sets a contour's options from keywords or ParaView properties, by Options/declaration.py."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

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


_KEYWORDS = [(o["keyword"], o["member"], _checker(o)) for o in _DECLARED if o["keyword"]]


def set_keywords(options: object, arguments: Mapping[str, Any]) -> None:
    for keyword, member, check in _KEYWORDS:
        setattr(options, member, check(arguments[keyword]))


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
