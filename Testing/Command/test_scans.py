"""Real scans give the counts and areas of VTK's Flying Edges."""

import pytest
from meshes import area, read_ply
from running import contour, counts, run
from scans import real_file, unzipped


@pytest.mark.parametrize(
    ("name", "isovalue", "expected", "expected_area"),
    [
        ("volumes/headsq/quarter.nhdr", 1150.5, (39_428, 78_492), 159_866.5),
        ("volumes/HeadMRVolume.mhd", 50.5, (24_363, 48_308), 240_438.4),
        # For all of its data. vtkMetaImageReader stops at the header's wrong CompressedDataSize.
        ("volumes/frogtissue.mhd", 0.5, (759_117, 1_520_752), 731_848.4),
    ],
)
def test_medical_scans(device, name, isovalue, expected, expected_area):
    report = contour(real_file(name), "--iso", isovalue, "--device", device, "-o", "out.ply")
    assert counts(report) == expected
    # The area depends a little on how polygons are split into triangles.
    assert area(read_ply("out.ply")) == pytest.approx(expected_area, rel=0.01)


@pytest.mark.parametrize(
    ("name", "isovalue", "expected"),
    [
        ("rock/berea.zip", 127.5, (8_185_614, 16_309_702)),
        ("rock/ketton.zip", 127.5, (1_647_734, 3_282_966)),
        ("rock/soil_bean_bucket_100.zip", 131, (6_369_031, 12_673_378)),
    ],
)
def test_rocks_in_slabs(device, name, isovalue, expected):
    budgets = ("--host-memory", "12M", "--device-memory", "12M")
    report = contour(unzipped(name), "--iso", isovalue, "--device", device, *budgets)
    assert counts(report) == expected
    assert report["slabs"] > 1


def test_info_says_that_berea_is_white_is_zero():
    assert "WhiteIsZero" in run("info", unzipped("rock/berea.zip")).stdout
