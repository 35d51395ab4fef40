"""Run by the Python that pip has installed the package for, in an empty folder."""

import importlib.metadata
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import isoslab
import numpy as np

PACKAGE = Path(isoslab.__file__).resolve().parent
SYSTEM_LIBRARY = r"lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+)\.so"


def command(*arguments):
    return subprocess.check_output([Path(sys.prefix) / "bin/isoslab", *arguments], text=True)


assert Path(sys.prefix).resolve() in PACKAGE.parents
assert (PACKAGE / "py.typed").exists()
needs = [need.split(">")[0] for need in importlib.metadata.requires("isoslab")]
assert needs == ["numpy", "pillow"], needs
version = command("--version")
assert version.split()[1] == isoslab.__version__ == importlib.metadata.version("isoslab")
assert all(name in version for name in ("TIFF", "PNG", "HDF5", "NetCDF")), version
assert PACKAGE in Path(command("paraview-plugin").strip()).parents

loaded = re.findall(r"(\S+) => (\S+)", subprocess.getoutput(f"ldd '{PACKAGE}/bin/isoslab'"))
assert any("tiff" in name for name, _ in loaded), loaded
for name, path in loaded:
    assert re.match(SYSTEM_LIBRARY, name) or PACKAGE in Path(path).resolve().parents, (name, path)

field = (100 - ((np.indices((21, 21, 21)) - 10) ** 2).sum(axis=0)).astype("<f4")
assert [len(array) for array in isoslab.contour(field, 75.5)] == [414, 824, 414]
with tempfile.TemporaryDirectory() as folder:
    field.tofile(f"{folder}/field.raw")
    raw = f"{folder}/field.raw", "--dims", "21,21,21", "--type", "float32", "--iso", "75.5"
    assert json.loads(command("contour", *raw, "--json"))["triangles"] == 824
    # Through the libraries that the wheel carries.
    command("distance", *raw, "-o", f"{folder}/distance.nc")
    assert json.loads(command("info", f"{folder}/distance.nc", "--json"))["dims"] == [21, 21, 21]
print(f"isoslab {isoslab.__version__} works in Python {sys.version.split()[0]}")
