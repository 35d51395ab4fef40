"""The generated bindings agree with what the compiler makes of the headers."""

import ctypes
import re
import subprocess
from pathlib import Path

import pytest
from isoslab import _bindings as c

FOLDERS = [Path(__file__).resolve().parents[2] / part / "include" for part in ("Kernels", "IO")]
TEXT = "".join(header.read_text() for folder in FOLDERS for header in folder.rglob("*.h"))
# An enum is an unsigned int to the compiler.
SCALARS = {
    ctypes.c_int: "int: 1, unsigned: 1",
    ctypes.c_int64: "int64_t: 1",
    ctypes.c_uint64: "uint64_t: 1",
    ctypes.c_float: "float: 1",
    ctypes.c_double: "double: 1",
}


def c_name(struct):
    return "isoslab" + re.sub("[A-Z]", lambda letter: "_" + letter[0].lower(), struct.__name__)


def has_type(expression, kind):
    if kind in SCALARS:
        return f"_Generic({expression}, {SCALARS[kind]}, default: 0)"
    if issubclass(kind, ctypes.Array):
        return has_type(f"{expression}[0]", kind._type_)
    if issubclass(kind, ctypes.Structure):
        return f"_Generic({expression}, {c_name(kind)}: 1, default: 0)"
    return f"sizeof({expression}) == {ctypes.sizeof(kind)}"


def test_every_struct_has_the_compilers_layout():
    structs = c.Struct.__subclasses__()
    assert set(map(c_name, structs)) == set(re.findall(r"typedef struct (\w+) {", TEXT))
    claims = []
    for struct in structs:
        name = c_name(struct)
        claims.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
        for member, kind in struct._fields_:
            claims.append(f"offsetof({name}, {member}) == {getattr(struct, member).offset}")
            claims.append(has_type(f"(({name} *)0)->{member}", kind))
    lines = [f'#include "{header}"' for folder in FOLDERS for header in folder.glob("*.h")]
    lines += [f'_Static_assert({claim}, "{claim}");' for claim in claims]
    command = ["cc", f"-I{FOLDERS[0]}", "-fsyntax-only", "-x", "c", "-"]
    subprocess.run(command, input="\n".join(lines), text=True, check=True)


def test_every_function_has_its_arguments():
    declared = re.findall(r"^ISOSLAB_API [^(;]+\b(\w+)\(([^)]*)\)", TEXT, re.MULTILINE)
    counts = {name: 0 if listed == "void" else listed.count(",") + 1 for name, listed in declared}
    prototypes = {**c.PROTOTYPES, **c.IO_PROTOTYPES}
    assert {name: len(types) - 1 for name, types in prototypes.items()} == counts


def test_a_struct_starts_from_its_defaults():
    volume = c.Volume(component=2)
    assert (volume.struct_size, volume.component) == (ctypes.sizeof(volume), 2)
    assert (volume.spacing[:], volume.position_type) == ([1, 1, 1], c.FLOAT32)
    assert c.DistanceOptions().unreached == float("inf")
    with pytest.raises(AttributeError, match="compnent"):
        c.Volume(compnent=2)


def test_constants_come_from_enums_and_macros():
    assert (c.ERROR_BUDGET, c.CELL_HIDDEN, c.MAX_GRID_POINTS) == (4, 32, 2**32 - 1)
