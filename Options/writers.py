"""Turns a list of options into C, C++, XML, JSON or Markdown."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Callable, Sequence
from xml.sax.saxutils import escape

from model import Option

Options = Sequence[Option]


def plain(*markdown: str) -> str:
    return re.sub(r"\[([^]]+)\]\([^)]+\)", r"\1", " ".join(markdown)).replace("`", "").strip()


def either(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} or {words[-1]}"


def values(option: Option) -> list[object]:
    """The default, as the property holds it."""
    if option.choices:
        return [option.default_choice().in_vtk()]
    default = int(option.default) if isinstance(option.default, bool) else option.default
    return list(default) if isinstance(default, tuple) else [default]


# ---- The command ----


def flag_parts(option: Option) -> tuple[str, str, str]:
    """Its name, its alias and what its value is called."""
    words = option.flag.split()
    alias = "" if words[0].startswith("--") else words.pop(0)
    listed = "|".join(choice.word for choice in option.choices if choice.word)
    return words[0], alias, words[1] if words[1:] else listed


def flag_default(option: Option) -> str:
    if option.choices:
        word = option.default_choice().word
        return word and f"`{word}`"
    if option.meaning or option.type in ("switch", "other") or option.default in (None, ""):
        return option.meaning
    return f"`{option.default}`"


def _expected(option: Option) -> str:
    """Follows "takes" in the error for a bad value."""
    if option.choices:
        return either([choice.word for choice in option.choices if choice.word])
    if option.type == "size":
        return "a size such as 512M or 2G"
    noun = "a number" if option.type == "number" else "a whole number"
    if option.flag_refuses_zero:
        return f"{noun} above 0" + ("" if option.most is None else f", up to {option.most}")
    least = "" if option.least is None else f" from {option.least}"
    return noun + least + ("" if option.most is None else f" to {option.most}")


def _flag_row(option: Option) -> str:
    summary = plain(option.help).split(". ")[0].rstrip(".")
    if flag_default(option):
        summary += f"; default: {plain(flag_default(option))}"
    fields = [json.dumps(text) if text else "NULL" for text in (*flag_parts(option), summary + ".")]
    if option.take:
        fields.append(f".take = {option.take}")
    if option.member:
        fields.append(f"FLAG_SETS({option.type.upper()}, type, path {option.member})")
    if option.member and option.type not in ("switch", "text"):
        fields.append(f".expected = {json.dumps(_expected(option))}")
    if option.member and option.type in ("whole", "count", "number"):
        least = "-INFINITY" if option.least is None else option.least
        fields.append(f".least = {'DBL_TRUE_MIN' if option.flag_refuses_zero else least}")
        fields.append(f".most = {'INFINITY' if option.most is None else option.most}")
    if option.member and option.choices:
        rows = [f'{{"{each.word}", {each.value}}}' for each in option.choices if each.word]
        fields.append(f".choices = {{{', '.join(rows)}}}")
    return f"  {{{', '.join(fields)}}}"


def flag_rows(options: Options) -> str:
    return ", \\\n".join(_flag_row(option) for option in options if option.flag)


# ---- ParaView ----


def _property_help(option: Option) -> str:
    has_meaning = option.meaning and option.type != "other"
    shown = " ".join(map(str, values(option))) or "Empty"
    return plain(option.help, option.property_note) + (
        f" {shown} means {option.meaning}." if has_meaning else ""
    )


def xml_help(options: Options) -> str:
    [option] = options
    return f"<Documentation>{escape(_property_help(option))}</Documentation>"


def _xml_property(option: Option) -> str:
    # A count is a double, because the panel has no widget for 64-bit integers.
    kind = {"count": "Double", "number": "Double", "text": "String"}.get(option.type, "Int")
    lines = [
        f'<{kind}VectorProperty name="{option.property}" command="Set{option.property}"'
        f' number_of_elements="{len(values(option))}"'
        f' default_values="{" ".join(map(str, values(option)))}"'
        # ParaView would make "V OI" of "VOI".
        + (f' label="{option.property}"' if option.property.isupper() else "")
        + (' panel_visibility="advanced">' if option.is_advanced else ">")
    ]
    if option.type == "switch":
        lines.append('<BooleanDomain name="bool"/>')
    if option.choices:
        lines.append('<EnumerationDomain name="enum">')
        lines += [f'  <Entry value="{c.in_vtk()}" text="{c.label}"/>' for c in option.choices]
        lines.append("</EnumerationDomain>")
    if option.least is not None:
        most = f' max="{option.most}"' if option.has_slider else ""
        lines.append(f'<{kind}RangeDomain name="range" min="{option.least}"{most}/>')
    if option.hints:
        lines.append(f"<Hints>{option.hints}</Hints>")
    return "\n  ".join([*lines, xml_help([option])]) + f"\n</{kind}VectorProperty>"


def _with_property(options: Options) -> list[Option]:
    return [option for option in options if option.property]


def xml_properties(options: Options) -> str:
    return "\n".join(_xml_property(o) for o in _with_property(options) if not o.has_own_xml)


def xml_names(options: Options) -> str:
    return "\n".join(f'<Property name="{option.property}"/>' for option in _with_property(options))


# ---- VTK ----


def _vtk_type(option: Option) -> str:
    types = {"switch": "bool", "count": "vtkTypeInt64", "number": "double"}
    return types.get(option.type, "int")


def _vtk_range(option: Option) -> tuple[object, object] | None:
    if option.choices:
        numbers = sorted(choice.in_vtk() for choice in option.choices)
        has_gaps = numbers[-1] - numbers[0] >= len(numbers)
        return None if has_gaps else (numbers[0], numbers[-1])
    if option.least is None or not option.is_clamped:
        return None
    largest = {"count": "VTK_TYPE_INT64_MAX", "number": "VTK_DOUBLE_MAX"}
    most = largest.get(option.type, "VTK_INT_MAX") if option.most is None else option.most
    return option.least, most


def _vtk_accessors(option: Option) -> list[str]:
    name, kind, bounds = option.property, _vtk_type(option), _vtk_range(option)
    named = [choice for choice in option.choices if choice.constant]
    constants = ", ".join(f"{choice.constant} = {choice.in_vtk()}" for choice in named)
    text = f"{_property_help(option)} The default is {plain(_property_default(option))}."
    return [
        *([f"enum {option.enum} {{ {constants} }};"] if named else []),
        "///@{",
        *(f"/// {line}" for line in textwrap.wrap(text, 94)),
        f"vtkSetClampMacro({name}, {kind}, {bounds[0]}, {bounds[1]});"
        if bounds
        else f"vtkSetMacro({name}, {kind});",
        f"vtkGetMacro({name}, {kind});",
        *([f"vtkBooleanMacro({name}, {kind});"] if option.type == "switch" else []),
        *(
            f"void Set{name}To{c.label.title().replace(' ', '')}() "
            f"{{ this->Set{name}({c.constant}); }}"
            for c in named
        ),
        "///@}",
    ]


def _not_inherited(options: Options) -> list[Option]:
    return [option for option in _with_property(options) if not option.is_inherited]


def vtk_accessors(options: Options) -> str:
    return "\n\n".join("\n".join(_vtk_accessors(option)) for option in _not_inherited(options))


def vtk_members(options: Options) -> str:
    return "\n".join(
        f"{_vtk_type(o)} {o.property} = {str(o.default).lower()};"
        if _vtk_type(o) == "bool"
        else f"{_vtk_type(o)} {o.property} = {values(o)[0]};"
        for o in _not_inherited(options)
    )


def vtk_inherited_defaults(options: Options) -> str:
    return "\n".join(
        f"algorithm.Set{o.property}({values(o)[0]});" for o in options if o.is_inherited
    )


def vtk_prints(options: Options) -> str:
    return "\n".join(
        f'os << indent << "{o.property}: " << algorithm.Get{o.property}() << "\\n";'
        for o in _with_property(options)
        if not o.has_own_xml
    )


def vtk_translation(options: Options) -> str:
    lines = []
    for option in _with_property(options):
        value, member = f"algorithm.Get{option.property}()", f"options.{option.member}"
        if option.is_inherited and (bounds := _vtk_range(option)):
            value = f"std::clamp({value}, {bounds[0]}, {bounds[1]})"
        if any(choice.vtk_value is not None for choice in option.choices):
            pairs = ", ".join(f"{{{c.in_vtk()}, {c.value}}}" for c in option.choices)
            value = f"std::map<int, int>{{{pairs}}}.at({value})"
        if option.member:
            lines.append(f"{member} = static_cast<decltype({member})>({value});")
    return "\n".join(lines)


# ---- Python ----


def python_table(options: Options) -> str:
    """For Tools/python/isoslab/_options.py."""
    names = ("member", "type", "default", "keyword", "property", "least", "most", "is_clamped")
    rows = [
        {name: getattr(option, name) for name in names}
        | {"words": [choice.in_python() for choice in option.choices]}
        | {"vtk_values": [choice.in_vtk() for choice in option.choices]}
        | {"values": [choice.value for choice in option.choices]}
        for option in options
        if option.member
    ]
    return json.dumps(rows, indent=1)


# ---- The docs ----


def _table(heading: str, options: Options, row: Callable[[Option], list[str]]) -> str:
    rows = (" | ".join(cell.strip().replace("|", r"\|") for cell in row(o)) for o in options)
    rule = "|---" * len(heading.split("|")) + "|"
    return "\n".join([f"| {heading} |", rule, *(f"| {each} |" for each in rows)])


def flag_table(options: Options) -> str:
    def row(option: Option) -> list[str]:
        name, alias, value = flag_parts(option)
        usage = (alias and f"`{alias}`, ") + "`" + f"{name} {value}".strip() + "`"
        return [usage, flag_default(option), f"{option.help} {option.flag_note}"]

    return _table("Flag | Default | Effect", [o for o in options if o.flag], row)


def _explained(default: str, option: Option) -> str:
    return (
        f"{default} ({option.meaning})" if default and option.meaning else default or option.meaning
    )


def keyword_table(options: Options) -> str:
    def code(value: object) -> str:
        return "`" + repr(value).replace("'", '"') + "`"

    def row(option: Option) -> list[str]:
        default = option.default_choice().in_python() if option.choices else option.default
        shown = _explained("" if option.type == "other" else code(default), option)
        choices = ", ".join(code(choice.in_python()) for choice in option.choices)
        return [f"`{option.keyword}`", choices, shown, f"{option.help} {option.keyword_note}"]

    return _table("Keyword | Choices | Default | Effect", [o for o in options if o.keyword], row)


def _property_default(option: Option) -> str:
    if option.choices:
        return f"`{option.default_choice().label}`"
    if option.type == "switch":
        return "on" if option.default else "off"
    return "" if option.type == "other" else ", ".join(map(str, values(option)))


def property_table(options: Options) -> str:
    def row(option: Option) -> list[str]:
        choices = ", ".join(f"`{choice.label}`" for choice in option.choices)
        default = _explained(_property_default(option), option)
        return [f"`{option.property}`", choices, default, f"{option.help} {option.property_note}"]

    return _table("Property | Choices | Default | Effect", _with_property(options), row)
