"""The package's structs, defaults, constants and prototypes are those of the C headers."""

import ctypes
import re
import subprocess
from pathlib import Path

import pytest
from isoslab import _errors, _native, _structs

HEADERS = Path(__file__).resolve().parents[2] / "Kernels" / "include"
STRUCTS = [
    item
    for item in vars(_structs).values()
    if isinstance(item, type) and issubclass(item, ctypes.Structure) and hasattr(item, "_fields_")
]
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


@pytest.fixture
def assert_true_in_c(tmp_path):
    def check(claims):
        lines = [f'if (!({claim})) puts("{claim}");' for claim in claims]
        source = "#include <isoslab.h>\n#include <stdio.h>\nint main(void) {\n%s\n}"
        (tmp_path / "claims.c").write_text(source % "\n".join(lines))
        subprocess.run(["cc", "-I", HEADERS, "claims.c"], cwd=tmp_path, check=True)
        assert subprocess.check_output([tmp_path / "a.out"], text=True) == ""

    return check


def has_type(expression, kind):
    if kind in SCALARS:
        return f"_Generic({expression}, {SCALARS[kind]}, default: 0)"
    if issubclass(kind, ctypes.Array):
        return has_type(f"{expression}[0]", kind._type_)
    if issubclass(kind, ctypes.Structure):
        return f"_Generic({expression}, {c_name(kind)}: 1, default: 0)"
    return f"__builtin_classify_type({expression}) == __builtin_classify_type((void *)0)"


@pytest.mark.parametrize("struct", STRUCTS, ids=c_name)
def test_struct(struct, assert_true_in_c):
    # The C struct may have grown at its end since.
    name = c_name(struct)
    claims = [f"sizeof({name}) >= {ctypes.sizeof(struct)}"]
    for member, kind in struct._fields_:
        expression = f"(({name} *)0)->{member}"
        claims += [
            f"offsetof({name}, {member}) == {getattr(struct, member).offset}",
            f"sizeof({expression}) == {ctypes.sizeof(kind)}",
            has_type(expression, kind),
        ]
    if issubclass(struct, _structs.Sized):
        default = bytes(struct())[8:]
        made = f"({name}[]){{{name.replace('_options', '')}_defaults()}}"
        expected = f"(unsigned char[]){{{','.join(map(str, default))}}}"
        claims.append(f"memcmp((char *){made} + 8, {expected}, {len(default)}) == 0")
    assert_true_in_c(claims)


def test_constants(assert_true_in_c):
    enums = {
        "": _structs.TYPES,
        "MARCHING_": _structs.METHODS,
        "NORMALS_": _structs.NORMALS,
        "CAP_": _structs.CAPS,
        "PHASE_": _structs.PHASES,
        "THRESHOLD_": _structs.THRESHOLD_RULES,
        "CYLINDER_": _structs.CYLINDERS,
        "FROM_": _structs.SOURCES,
    }
    values = {
        prefix + str(name).upper(): value
        for prefix, names in enums.items()
        for value, name in enumerate(names)
    }
    for name, ours in {"AUTO": "auto", "FLOAT": "float32", "DOUBLE": "float64"}.items():
        values["PRECISION_" + name] = _structs.PRECISIONS.index(ours)
    for name in ("OK", "CANCELLED", "CELL_HIDDEN", "SIZE_CLASSES"):
        values[name] = getattr(_structs, name)
    for status, error in _errors.BY_STATUS.items():
        words = re.findall("[A-Z][a-z]+", error.__name__.replace("OutOf", ""))[:-1]
        values["ERROR_" + "_".join(words).upper()] = status
    assert_true_in_c(f"ISOSLAB_{name} == {value}" for name, value in values.items())


def test_prototypes(assert_true_in_c):
    text = "".join(header.read_text() for header in HEADERS.rglob("*.h"))
    claims = []
    for name, (result, *arguments) in _native.PROTOTYPES.items():
        [(returned, listed)] = re.findall(rf"ISOSLAB_API ([^(;]+)\bisoslab_{name}\(([^)]*)\)", text)
        listed = re.sub(r"(\w+)\[\d\]", r"*\1", listed)
        declared = [re.sub(r"\w+$", "", item) for item in listed.split(",") if item != "void"]
        assert len(declared) == len(arguments), name
        assert (returned.strip() == "void") == (result is None), name
        for c_type, kind in zip([returned, *declared], [result, *arguments]):
            if kind is not None:
                claims.append(has_type(f"({' '.join(c_type.split())})0", kind))
    assert_true_in_c(claims)
