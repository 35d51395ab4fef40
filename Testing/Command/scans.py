"""Real files from ISOSLAB_DATA_DIR. A test that needs a missing one is skipped."""

import os
import zipfile
from pathlib import Path

import pytest
from running import run


def real_file(name):
    path = Path(os.environ.get("ISOSLAB_DATA_DIR", ""), name)
    if not path.exists():
        pytest.skip(f"no {name} in ISOSLAB_DATA_DIR")
    return path


def unzipped(name):
    """The TIFF file in an archive, or one of its stack."""
    if "TIFF" not in run("--version").stdout:
        pytest.skip("built without TIFF")
    with zipfile.ZipFile(real_file(name)) as archive:
        archive.extractall()
    return min(Path().rglob("[!.]*.tif*"))
