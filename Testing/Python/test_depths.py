"""Wire scans, against the command."""

from pathlib import Path

import isoslab
import numpy as np
import pytest
from files import command

h5py = pytest.importorskip("h5py")

GEOMETRY = """<geoN>
  <Detectors><Detector N="0">
    <Npixels>2048 2048</Npixels><size unit="mm">409.6 409.6</size>
    <R unit="radian">-1.2 -1.21 -1.22</R><P unit="mm">28.8 2.7 513</P>
  </Detector></Detectors>
  <Wire><dia>101.5</dia><Origin>0 1.5 0</Origin><R>0 0 0</R><Axis>1 0 0</Axis></Wire>
</geoN>"""
SCAN = "scan.h5", "geoN.xml", -20, 30, 2
FLAGS = "scan.h5", "-g", "geoN.xml", "--start", -20, "--end", 30, "-r", 2


@pytest.fixture(autouse=True)
def scan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("geoN.xml").write_text(GEOMETRY)
    done = np.linspace(0, 1, 42)
    with h5py.File("scan.h5", "w") as file:
        images = np.random.default_rng(0).integers(0, 120, (40, 6, 9), np.uint16)
        file.create_dataset("entry1/data/data", data=images, compression="gzip")
        for name, value in zip("XYZ", (0 * done, 500 + 100 * done, 200 * done - 130)):
            file[f"entry1/wire/wire{name}"] = value
        for name, value in {"startx": 700, "starty": 1200, "binx": 2, "biny": 3}.items():
            file[f"entry1/detector/{name}"] = [value]
    try:
        isoslab.resolve_depths(*SCAN)
    except isoslab.Error as error:
        if "built without" not in str(error):
            raise
        pytest.skip(str(error))


def test_the_stack_is_the_commands():
    command("depth", *FLAGS, "--edge", "both", "-p", 60, "-E", 0.5, "-C", "-o", "theirs.h5")
    found = isoslab.resolve_depths(
        *SCAN, edge="both", percent=60, exponent=0.5, remove_cosmic_rays=True
    )
    stack = np.asarray(found.stack)
    assert stack.any()
    np.testing.assert_array_equal(stack, isoslab.open("theirs.h5"))
    np.testing.assert_array_equal(found.depths, np.arange(-20, 31, 2))
    np.testing.assert_allclose(found.profile, stack.sum(axis=(1, 2)), atol=1e-3)
    np.testing.assert_array_equal(found.stack.affine @ (1, 1, 1, 1), (702.5, 1204, -18, 1))


def test_files_under_a_prefix_are_the_commands():
    command("depth", *FLAGS, "-o", "theirs_")
    assert isoslab.resolve_depths(*SCAN, output="ours_").stack is None
    with h5py.File("ours_12.h5") as ours, h5py.File("theirs_12.h5") as theirs:
        images = [file["entry1/data/data"][...] for file in (ours, theirs)]
    assert images[0].dtype == images[1].dtype == np.uint16
    assert images[0].any()
    np.testing.assert_array_equal(*images)


def test_errors_name_their_cause():
    with pytest.raises(isoslab.BudgetError) as refusal:
        isoslab.resolve_depths(*SCAN, host_memory=100)
    assert isoslab.resolve_depths(*SCAN, host_memory=refusal.value.needed_host_memory).kept_pixels
    with pytest.raises(FileNotFoundError, match=r"absent\.xml"):
        isoslab.resolve_depths("scan.h5", "absent.xml", 0, 1)
    with pytest.raises(isoslab.ArgumentError, match="range is empty"):
        isoslab.resolve_depths(*SCAN[:2], 5, 1)
    with pytest.raises(isoslab.ArgumentError, match="cannot be a wire scan"):
        isoslab.resolve_depths(*SCAN, output="scan.h5")
