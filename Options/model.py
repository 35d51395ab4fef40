"""What the declaration of an option can say."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

# A "whole" number has 32 bits and a "count" 64. A "size" is in bytes, and as a property in MiB.
Type = Literal["switch", "choice", "whole", "count", "size", "number", "text", "other"]


class Choice(NamedTuple):
    value: int  # in C
    word: str = ""  # after a flag and in Python, where "none" is None and digits are a number
    label: str = ""  # in ParaView's panel
    constant: str = ""  # in the VTK class, which then also gets Set...To<label>()
    vtk_value: int | None = None  # if it is not `value`

    def in_python(self) -> object:
        if self.word in ("", "none"):
            return None
        return int(self.word) if self.word.isdigit() else self.word

    def in_vtk(self) -> int:
        return self.value if self.vtk_value is None else self.vtk_value


@dataclass(frozen=True)
class Option:
    type: Type
    default: object  # a tuple for several numbers, and for a choice its value
    help: str  # Markdown; --help shows the first sentence
    meaning: str = ""  # of the default, such as "no limit"
    least: float | None = None
    most: float | None = None
    choices: Sequence[Choice] = ()

    # In its C struct. A front end translates an option that has none by hand.
    member: str = ""

    # A front end offers the option if it has a name there. A note follows the help in that one.
    flag: str = ""  # with its alias and what its value is called, as in "-o --output FILE"
    flag_note: str = ""
    flag_refuses_zero: bool = False  # for a number, although `least` is 0
    take: str = ""  # a C function that gets the flag's text, after `member` is set
    keyword: str = ""
    keyword_note: str = ""
    property: str = ""
    property_note: str = ""

    is_advanced: bool = False  # in the panel
    has_slider: bool = False  # in the panel, from `least` to `most`
    hints: str = ""  # XML for the panel, from the functions below
    has_own_xml: bool = False  # the template holds the property, and takes only its help from here
    enum: str = ""  # the name of the choices' constants in the VTK class
    is_clamped: bool = True  # by VTK, to `least` and `most`; otherwise the core refuses the value
    is_inherited: bool = False  # the VTK class has it from vtkContourFilter

    def default_choice(self) -> Choice:
        return next(choice for choice in self.choices if choice.value == self.default)


def _decorator(**attributes: object) -> str:
    text = " ".join(f'{name}="{value}"' for name, value in attributes.items())
    return f"<PropertyWidgetDecorator {text}/>"


def enabled_if(name: str, value: object) -> str:
    return _decorator(type="GenericDecorator", mode="enabled_state", property=name, value=value)


def shown_if(name: str, value: object) -> str:
    return _decorator(type="GenericDecorator", mode="visibility", property=name, value=value)


def hidden_if(name: str, value: object) -> str:
    return _decorator(
        type="GenericDecorator", mode="visibility", property=name, value=value, inverse=1
    )


def hidden_for_scalars(array: str) -> str:
    """`array` is the property that chooses one, whose element 4 is its name."""
    return _decorator(
        type="GenericDecorator",
        mode="visibility",
        property=array,
        index=4,
        number_of_components=1,
        inverse=1,
    )


def shown_for(data_type: str) -> str:
    return _decorator(type="InputDataTypeDecorator", name=data_type, mode="visibility")
