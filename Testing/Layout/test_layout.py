"""Holds the order of the folders, and keeps the operating system inside Kernels/platform."""

import graphlib
import os
import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PARTS = ["Kernels", "IO", "Filters", "Rendering", "Plugin", "Tools"]

# Each folder of Kernels may include only those before it.
FOUNDATIONS = ["platform", "include", "runtime", "volume", "draw", "mesh", "simplify", "finish"]
ALGORITHMS = [
    "cells",
    "average",
    "grid",
    "depth",
    "distance",
    "prepare",
    "measure",
    "paths",
    "thickness",
    "flow",
    "contour",
    "labels",
]
KERNELS = [*FOUNDATIONS, *ALGORITHMS, "picture", "check", "pipeline"]

PUBLIC = ("Kernels/include/", "IO/include/")
BASE = ("Kernels/platform/", "Kernels/runtime/team.h", "Kernels/runtime/fault.h")  # isoslab_base
# What the other parts may include besides their own files.
ALLOWED = {
    "IO": PUBLIC + BASE,
    "Tools": PUBLIC + BASE,
    "Filters": PUBLIC,
    "Rendering": (*PUBLIC, "Filters/common/", "Filters/vtkIsoslab"),
    "Plugin": (*PUBLIC, "Rendering/vtkIsoslab"),
}

ISO_C = (
    "assert|ctype|errno|fenv|float|inttypes|limits|locale|math|setjmp|stdalign|stdarg|stdatomic|"
    "stdbool|stddef|stdint|stdio|stdlib|string|time"
)
CXX_AND_VTK = r"[a-z_]+|vtk.*"
# Headers of libraries that every operating system has.
LIBRARIES = {
    "Kernels": r"(CL/cl|cuda|immintrin|arm_neon)\.h|cub/.*",
    "IO": r"(blosc|bzlib|expat|hdf5|iconv|jerror|jpeglib|json|libdeflate|linkhash|lz4|lzf|lzma|"
    r"charls/charls|netcdf|nifti2_io|openjpeg|png|tiffio|zlib|zstd)\.h",
    "Tools": r"(json|mpi|png)\.h",
    "Filters": CXX_AND_VTK,
    "Rendering": CXX_AND_VTK,
    "Plugin": CXX_AND_VTK + r"|pq\w+\.h|Q\w+",
}

SOURCES = {
    path.relative_to(ROOT).as_posix().removesuffix(".in"): path.read_text(encoding="utf-8")
    for part in PARTS
    for path in sorted((ROOT / part).rglob("*"))
    if path.name.endswith((".c", ".h", ".cxx", ".h.in"))
}


def part_of(path):
    return path.split("/")[0]


def folder_of(path):
    """The public headers of the core and of the VTK classes are each a layer of their own."""
    if re.fullmatch(r"Filters/vtkIsoslab\w+\.h", path):
        return "Filters' public headers"
    return "Kernels/include" if path.startswith("Kernels/include/") else os.path.dirname(path)


def resolve(source, name):
    """The project's file that an #include names, or None for a foreign or generated one."""
    folder = Path(source).parent
    for base in [folder, *folder.parents, "Kernels", *PUBLIC, "Filters", "Rendering"]:
        if (path := os.path.normpath(f"{base}/{name}")) in SOURCES:
            return path
    return None


def includes():
    """Yields each #include as (source, its opening quote or bracket, name, resolved file)."""
    for source, text in SOURCES.items():
        for opening, name in re.findall(r'^\s*#\s*include\s*([<"])([^>"]+)', text, re.MULTILINE):
            is_own = opening == '"' or name.startswith("isoslab")
            yield source, opening, name, resolve(source, name) if is_own else None


INSIDE = [(source, target) for source, _, _, target in includes() if target]


def may_include(source, target):
    if part_of(source) != "Kernels":
        return part_of(source) == part_of(target) or target.startswith(ALLOWED[part_of(source)])
    if part_of(target) != "Kernels":
        return False
    if folder_of(source) == "Kernels":
        return True
    return KERNELS.index(target.split("/")[1]) <= KERNELS.index(source.split("/")[1])


def test_the_sources_are_found():
    assert ("Kernels/runtime/team.c", "Kernels/runtime/team.h") in INSIDE
    public_users = {part_of(source) for source, target in INSIDE if target.startswith(PUBLIC)}
    assert public_users >= {"Kernels", "IO", "Filters", "Tools"}


def test_every_folder_of_kernels_has_its_place_in_the_order():
    folders = {path.split("/")[1] for path in SOURCES if re.match("Kernels/.*/", path)}
    assert folders == set(KERNELS)


def test_folders_include_only_what_lies_below_them():
    assert [pair for pair in INSIDE if not may_include(*pair)] == []


def test_no_folder_includes_a_folder_that_includes_it():
    graph = defaultdict(set)
    for source, target in INSIDE:
        if folder_of(source) != folder_of(target):
            graph[folder_of(source)].add(folder_of(target))
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        raise AssertionError("a cycle: " + " is included by ".join(error.args[1])) from None


def test_system_headers_stay_in_platform():
    strays = [
        (source, name)
        for source, opening, name, target in includes()
        if opening == "<"
        and not target
        and not source.startswith("Kernels/platform/")
        and not re.fullmatch(rf"({ISO_C})\.h|{LIBRARIES[part_of(source)]}", name)
    ]
    assert strays == []


def test_system_paths_stay_in_platform():
    users = [path for path, text in SOURCES.items() if re.search('"/(proc|sys|dev)/', text)]
    assert [path for path in users if not path.startswith("Kernels/platform/")] == []


def test_extensions_of_the_c_library_come_from_platform():
    names = re.findall(r"#define isoslab_(\w+)", SOURCES["Kernels/platform/extensions.h"])
    call = re.compile(rf"\b({'|'.join(names)})\((?!\))")
    users = [path for path, text in SOURCES.items() if call.search(text)]
    assert [path for path in users if not path.startswith("Kernels/platform/")] == []
