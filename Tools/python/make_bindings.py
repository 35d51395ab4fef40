"""Writes the ctypes bindings of C headers. Usage: make_bindings.py COMPILER OUTPUT CORE IO

CORE and IO are the folders of the two libraries' public headers.

pycparser reads the declarations. A small C program prints the constants and the structs' defaults.

isoslab_contour_options becomes ContourOptions, and ISOSLAB_CAP_ABOVE becomes CAP_ABOVE. A pointer
to numbers that are not const is a buffer, and becomes a plain address.
"""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from pycparser import CParser, c_ast, c_generator

_SCALARS = {
    "void": "None",
    **{name: f"ctypes.c_{name}" for name in ("char", "int", "float", "double", "size_t")},
    **{f"int{bits}_t": f"ctypes.c_int{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}_t": f"ctypes.c_uint{bits}" for bits in (8, 16, 32, 64)},
}

_START = '''"""Generated from the public headers by make_bindings.py."""

import ctypes


class Struct(ctypes.Structure):
    """Starts out as its _defaults() function gives it, and refuses members that it lacks."""

    __slots__ = ()
    _defaults = None

    def __new__(cls, **members):
        return cls.from_buffer_copy(cls._defaults or bytes(ctypes.sizeof(cls)))

'''


def _class_name(name: str) -> str:
    return name.removeprefix("isoslab_").title().replace("_", "")


class _Declarations:
    """Translates the headers' declarations, in their order."""

    def __init__(self, nodes: list[Any]) -> None:
        self.types = {**_SCALARS, "FILE": "None"}
        structs = [node.type.type for node in nodes if isinstance(node, c_ast.Typedef)]
        self.structs = {
            struct.name: _class_name(struct.name)
            for struct in structs
            if isinstance(struct, c_ast.Struct) and struct.decls
        }
        self.lines = [f"class {name}(Struct): __slots__ = ()" for name in self.structs.values()]
        self.constants: list[str] = []
        self.defaults: dict[str, str] = {}  # each struct's function
        self.prototypes: dict[str, str] = {}
        for node in nodes:
            if isinstance(node, c_ast.Typedef):
                self._add_type(node.name, node.type)
            elif isinstance(node, c_ast.FuncDef):
                if node.decl.name.endswith("_defaults"):
                    self.defaults[node.decl.type.type.type.names[0]] = node.decl.name
            elif isinstance(node.type, c_ast.FuncDecl):
                self.prototypes[node.name] = self._signature(node.type)
            elif isinstance(node.type, c_ast.Enum):
                self._type(node.type)

    def _add_type(self, name: str, node: Any) -> None:
        if name in self.structs:
            members = [f'    ("{m.name}", {self._type(m.type)}),' for m in node.type.decls or []]
            if members:
                self.lines += [f"{self.structs[name]}._fields_ = [", *members, "]"]
            self.types[name] = self.structs[name]
        elif isinstance(node, c_ast.PtrDecl):
            self.lines.append(f"{_class_name(name)} = {self._type(node)}")
            self.types[name] = _class_name(name)
        elif name not in self.types:
            self.types[name] = self._type(node)

    def _type(self, node: Any) -> str:
        if isinstance(node, c_ast.IdentifierType):
            return self.types[" ".join(node.names)]
        if isinstance(node, c_ast.Struct):
            return self.structs.get(node.name, "None")  # An opaque one is like void.
        if isinstance(node, c_ast.Enum):
            self.constants += [item.name for item in node.values.enumerators]
            return "ctypes.c_int"
        if isinstance(node, c_ast.ArrayDecl):
            return f"{self._type(node.type)} * ({c_generator.CGenerator().visit(node.dim)})"
        if isinstance(node, c_ast.PtrDecl):
            return self._pointer(node.type)
        return self._type(node.type)

    def _pointer(self, node: Any) -> str:
        if isinstance(node, c_ast.FuncDecl):
            return f"ctypes.CFUNCTYPE({self._signature(node)})"
        target = self._type(node)
        is_number = isinstance(node, c_ast.TypeDecl) and target in _SCALARS.values()
        if target == "None" or (is_number and "const" not in node.quals):
            return "ctypes.c_void_p"
        return "ctypes.c_char_p" if target == "ctypes.c_char" else f"ctypes.POINTER({target})"

    def _signature(self, function: Any) -> str:
        """The result, and then the arguments."""
        arguments = [
            self._pointer(node.type) if isinstance(node, c_ast.ArrayDecl) else self._type(node)
            for node in (parameter.type for parameter in function.args.params)
        ]
        return ", ".join([self._type(function.type), *(a for a in arguments if a != "None")])


def _own_text(compiler: list[str], includes: str, folders: list[Path]) -> str:
    """The preprocessed headers with their #define lines, and nothing of the system's headers."""
    command = [*compiler, "-E", "-dD", "-D__attribute__(x)=", "-x", "c", "-"]
    text = subprocess.check_output(command, input=includes, encoding="utf-8")
    parts = re.split(r'^# \d+ "(.*)".*$', text, flags=re.MULTILINE)
    files = zip(parts[1::2], parts[2::2])
    return "".join(part for name, part in files if set(folders) & set(Path(name).parents))


def _values(compiler: list[str], includes: str, found: _Declarations) -> str:
    """Python statements that set the constants and the defaults."""
    statements = [
        f'printf("{name.removeprefix("ISOSLAB_")} = %.20Lg\\n", (long double){name});'
        for name in found.constants
    ]
    for struct, function in found.defaults.items():
        statements += [
            f"{{ {struct} value = {function}();",
            f'printf("{_class_name(struct)}._defaults = bytes([");',
            'for (size_t i = 0; i < sizeof value; i++) printf("%d,", ((uint8_t *)&value)[i]);',
            'puts("])"); }',
        ]
    source = "\n".join([includes, "#include <stdio.h>", "int main(void) {", *statements, "}"])
    with tempfile.TemporaryDirectory(dir=".") as folder:
        program = Path(folder, "values")
        command = [*compiler, "-o", str(program), "-x", "c", "-"]
        subprocess.run(command, input=source, encoding="utf-8", check=True)
        return subprocess.check_output([program], text=True)


def main() -> None:
    program, output, core, io = map(Path, sys.argv[1:])
    compiler = [str(program), f"-I{core}"]
    headers = [header for folder in (core, io) for header in sorted(folder.glob("*.h"))]
    includes = "".join(f'#include "{header}"\n' for header in headers)
    text = _own_text(compiler, includes, [core, io])
    names = ["FILE", *(name for name in _SCALARS if name.endswith("_t"))]
    typedefs = "".join(f"typedef int {name};" for name in names)
    found = _Declarations(CParser().parse(typedefs + re.sub("(?m)^#.*", "", text)).ext)
    found.constants += re.findall(r"^#define (ISOSLAB_\w+) [-(\d]", text, re.MULTILINE)
    lines = [_START, *found.lines, _values(compiler, includes, found)]
    of_io = set(re.findall(r"(\w+)\(", _own_text(compiler, includes, [io])))
    for table, is_io in (("PROTOTYPES", False), ("IO_PROTOTYPES", True)):
        rows = (row for row in found.prototypes.items() if (row[0] in of_io) == is_io)
        lines += [f"{table} = {{", *(f'    "{name}": [{types}],' for name, types in rows), "}"]
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text("\n".join([*lines, ""]))


if __name__ == "__main__":
    main()
