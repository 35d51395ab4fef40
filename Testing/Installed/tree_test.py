"""The installed tree, after it has been moved: its libraries, pkg-config, command and Python."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PREFIX = Path(os.environ["ISOSLAB_PREFIX"])
LIBRARIES = PREFIX / os.environ["ISOSLAB_LIBDIR"]
HEADERS = {"isoslab": "Kernels/include", "isoslab_io": "IO/include"}


def output(*command, **environment):
    result = subprocess.run(
        command, env={**os.environ, **environment}, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("library", HEADERS)
def test_a_library_exports_just_what_its_headers_declare(library):
    folder = ROOT / HEADERS[library]
    text = "".join(
        (PREFIX / "include" / header.relative_to(folder)).read_text()
        for header in folder.rglob("*.h")
    )
    declared = set(re.findall(r"^ISOSLAB_API\b[^(;]*?(\w+)\(", text, re.MULTILINE))
    symbols = output("nm", "--dynamic", "--defined-only", LIBRARIES / f"lib{library}.so")
    assert declared
    assert {line.split()[-1] for line in symbols.splitlines()} == declared


@pytest.mark.parametrize("library", HEADERS)
def test_a_library_has_the_major_version_in_its_name(library):
    version = output(PREFIX / "bin/isoslab", "--version").split()[1]
    path = LIBRARIES / f"lib{library}.so"
    assert path.resolve().name == f"lib{library}.so.{version}"
    assert f"[lib{library}.so.{version.split('.')[0]}]" in output("readelf", "-d", path)


def test_the_core_needs_only_the_c_library():
    needed = re.findall(r"NEEDED.*\[(.+)\]", output("readelf", "-d", LIBRARIES / "libisoslab.so"))
    assert "libc.so.6" in needed
    assert [name for name in needed if not re.match(r"lib(c|m|dl|pthread)\.|ld-linux", name)] == []


def test_nothing_points_back_to_the_build():
    files = [path for path in PREFIX.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    assert len(files) > 10
    for path in files:
        contents = path.read_bytes()
        is_program = contents.startswith(b"\x7fELF")
        text = output("readelf", "-d", path) if is_program else contents.decode(errors="replace")
        assert os.environ["ISOSLAB_BUILD_DIR"] + "/" not in text, path


@pytest.mark.parametrize("library", HEADERS)
def test_pkg_config_builds_the_c_example(library, tmp_path):
    search = str(LIBRARIES / "pkgconfig")
    flags = output("pkg-config", "--cflags", "--libs", library, PKG_CONFIG_PATH=search)
    flags += os.environ["LDFLAGS"]
    program = tmp_path / "paraboloid"
    output("cc", ROOT / "Examples/C/paraboloid.c", "-o", program, *shlex.split(flags))
    assert "414 points and 824 triangles" in output(program, LD_LIBRARY_PATH=str(LIBRARIES))


def test_the_command_and_the_python_package_find_each_other():
    packages = PREFIX / os.environ["ISOSLAB_PYTHON_DIR"]
    plugin = output(sys.executable, "-m", "isoslab", "paraview-plugin", PYTHONPATH=str(packages))
    assert Path(plugin.strip()) == (packages / "isoslab/paraview/IsoslabScript.xml").resolve()
