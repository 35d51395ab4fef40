"""isoslab distance on volumes and seed points, against SciPy, scikit-fmm and known values."""

import os
import re
import resource
from pathlib import Path

import numpy as np
import pytest
from fields import distances, read_nrrd, report_of, save_box, save_nrrd, speeds, waves
from running import error_of, run
from volumes import save, save_bmp_stack

SPACING = (0.5, 1.25, 2)


def line(*values):
    return np.float32(values).reshape(1, 1, -1)


def test_negative_is_below_the_isovalue(device):
    arguments = (save("a", line(7, 9, 13, 15)), "--iso", 10, "--device", device)
    expected = line(-1.25, -0.25, 0.75, 1.75)
    assert (distances(*arguments) == expected).all()
    assert (distances(*arguments, "--invert") == -expected).all()
    assert (distances(*arguments, "--unsigned") == abs(expected)).all()
    assert (distances(*arguments, "--max-distance", 1) == expected.clip(-1, 1)).all()


def test_a_mask_is_measured_to_its_faces_and_says_so():
    mask = np.zeros((1, 5, 5), np.uint8)
    mask[0, 2, 2] = 9
    assert "voxel faces" in run("distance", save("a", mask), "--mask", "-o", "a.nrrd").stdout
    field = read_nrrd("a.nrrd")[0]
    assert [field[2, 2], field[2, 3], field[3, 3]] == pytest.approx([-0.3535534, 0.5, 1.2071068])
    assert "voxel centres" in run("distance", "a.mhd", "--mask", "--exact", "-o", "a.nc").stdout


@pytest.mark.parametrize("shape", [(13, 11, 17), (2, 3, 1100), (1, 20, 9)])
def test_exact_distances_are_scipys(device, shape):
    transform = pytest.importorskip("scipy.ndimage").distance_transform_edt
    mask = waves(shape) > 1.2
    outside, inside = (transform(side, sampling=SPACING[::-1]) for side in (~mask, mask))
    path = save("a", np.uint8(mask), spacing=SPACING)
    arguments = (path, "--mask", "--exact", "--device", device)
    np.testing.assert_allclose(distances(*arguments), outside - inside, rtol=1e-6)
    np.testing.assert_allclose(distances(*arguments, "--unsigned"), outside, rtol=1e-6)
    np.testing.assert_allclose(distances(*arguments, "--unsigned", "--invert"), inside, rtol=1e-6)


def test_travel_times_are_scikit_fmms(device):
    skfmm = pytest.importorskip("skfmm")
    speed = speeds()
    speed[4, 5, 6] = 1
    start = np.ones(speed.shape)
    start[4, 5, 6] = 0
    masked = np.ma.MaskedArray(start, speed == 0)
    expected = skfmm.travel_time(masked, np.float64(speed), dx=SPACING[::-1], order=1)
    path = save("speed", speed, origin=(10, 20, 30), spacing=SPACING)
    report = report_of("--seed", "13,26.25,38", "--speed", path, "--device", device, "-o", "a.nrrd")
    field = read_nrrd("a.nrrd")
    np.testing.assert_allclose(field, expected.filled(np.inf), rtol=1e-5)
    assert report["unreached"] == np.isinf(field).sum() > 0
    assert np.float32(report["maximum"]) == field[np.isfinite(field)].max()


def test_seeds_start_at_their_times():
    seeds = ("--seed", "0,0,0", "--seed=8,0,0,3")
    expected = line(0, 2, 4, 5, 3)
    assert (distances(*seeds, "--dims", "5,1,1", "--spacing", "2,1,1") == expected).all()
    assert (distances(*seeds, "--dims", "5,1,1", "--bounds", "0,8,0,0,0,0") == expected).all()
    assert (distances(*seeds, save("a", expected, spacing=(2, 1, 1))) == expected).all()


def test_every_kind_of_source_gives_the_same_field():
    mask, speed = np.uint8(waves() > 0), np.uint8(speeds() * 4)
    expected = distances(save("a", mask), "--mask", "--speed", save("speed", speed))
    save_bmp_stack("slices", mask)
    series = save_nrrd("series.nrrd", np.stack([1 - mask, mask]))
    for source in (["slices"], sorted(Path("slices").iterdir()), [series, "--step", 1]):
        assert (distances(*source, "--mask", "--speed", "speed.mhd") == expected).all()
    for path in ("speed.raw", "speed.mhd"):
        raw = ("a.raw", "--dims", "17,11,13")
        assert (distances(*raw, "--mask", "--speed", path) == expected).all()


def test_netcdf_flags_and_distances():
    netcdf = pytest.importorskip("netCDF4")
    if "NetCDF" not in run("--version").stdout:
        pytest.skip("built without NetCDF")
    truth = np.broadcast_to((np.arange(9)[:, None, None] - 3.25) * 0.01, (9, 4, 5))
    with netcdf.Dataset("in.nc", "w") as file:
        for name, length in zip("zyx", truth.shape, strict=True):
            file.createDimension(name, length)
            coordinates = file.createVariable(name, "f4", (name,))
            coordinates[:] = 100_000 + 0.01 * np.arange(length)  # too fine for floats
            coordinates.delta = 0.01
        file.createVariable("Flags", "i4", tuple("zyx"))[:] = truth < 0
        known = np.where(abs(truth) < 0.01, abs(truth), 0)
        file.createVariable("Distance", "f8", tuple("zyx"))[:] = known
    assert report_of("in.nc", "-o", "a.nrrd")["spacing"] == [0.01] * 3
    np.testing.assert_allclose(read_nrrd("a.nrrd"), truth, rtol=1e-6)
    np.testing.assert_allclose(distances("in.nc", "--mask"), truth - 0.0025, rtol=1e-6)


@pytest.mark.parametrize("flags", [(), ("--speed", "speed.nrrd")])
def test_the_smallest_budget_that_an_error_states_is_true(device, flags):
    save_nrrd("speed.nrrd", speeds((40, 50, 60)))
    arguments = (save("a", waves((40, 50, 60))), "--iso", 0, *flags, "--device", device)
    failing = ("distance", *arguments, "-o", "a.nrrd", "--host-memory")
    smallest = int(re.search(r"--host-memory (\d+)K", error_of(*failing, "1K"))[1])
    assert "too small" in error_of(*failing, f"{smallest - 1}K")
    assert (distances(*arguments, "--host-memory", f"{smallest}K") == distances(*arguments)).all()


@pytest.mark.parametrize(
    ("arguments", "code", "reason"),
    [
        ("a.mhd --iso 9", 1, "no seeds"),
        ("a.mhd --iso 0 --speed a.mhd", 1, "negative"),
        ("a.mhd --iso 0 --speed nan.mhd", 1, "NaN"),
        ("a.mhd --iso 0 --speed short.mhd", 1, "grids do not match"),
        ("a.mhd --iso 0 --speed coarse.mhd", 1, "grids do not match"),
        ("a.mhd --iso 0 --speed moved.mhd", 1, "grids do not match"),
        ("a.mhd --iso 0 --speed absent.mhd", 1, "absent.mhd"),
        ("a.mhd --iso 0 --device cuda:99", 1, "cuda"),
        ("a.mhd --iso 0 -o absent/out.nc", 1, "absent/out.nc"),
        ("a.mhd --seed 0,0,0", 1, "outside the grid"),
        ("box.obj --dims 60000,60000,60000", 1, "mpirun"),
        ("box.obj --dims 9,9,9 --bounds 0,1,1,0,0,1", 1, "along y"),
        ("a.mhd", 2, "--iso V, --mask or --seed"),
        ("a.mhd a.mhd --mask", 2, "one volume"),
        ("a.mhd --mask --iso 0", 2, "only one"),
        ("a.mhd --iso 0,1", 2, "a finite number"),
        ("a.mhd --mask --exact --speed a.mhd", 2, "--speed"),
        ("a.mhd --mask --max-distance 0", 2, "above 0"),
        ("a.mhd --mask --padding 1", 2, "--padding"),
        ("a.mhd --mask -o out.png", 2, ".nrrd, .nii.gz"),
        ("series.nrrd --mask", 2, "--step"),
        ("series.nrrd --mask --step 0 -o series.nrrd", 2, "also an input"),
        ("box.obj", 2, "--dims"),
        ("box.obj --dims 9,9,9 --exact", 2, "--exact"),
        ("box.obj --dims 9,9,9 --iso 0", 2, "--iso"),
    ],
)
def test_bad_input_is_refused_and_leaves_no_file(arguments, code, reason):
    save("a", waves(), origin=(5, 5, 5))
    save("nan", speeds() * np.nan, origin=(5, 5, 5))
    save("short", speeds()[1:], origin=(5, 5, 5))
    save("coarse", speeds(), origin=(5, 5, 5), spacing=(1, 2, 1))
    save("moved", speeds(), origin=(5, 6, 5))
    save_nrrd("series.nrrd", np.stack([waves()] * 2))
    save_box("box.obj")
    before = sorted(os.listdir())
    assert reason in error_of("distance", "-o", "out.nrrd", *arguments.split(), code=code)
    assert sorted(os.listdir()) == before


@pytest.mark.parametrize("name", ["out.nrrd", "out.nc", "out.vti"])
def test_a_full_disk_keeps_the_older_file(name):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    Path(name).write_text("older")
    arguments = (save("a", waves()), "--iso", 0, "-o", name)
    assert name in error_of("distance", *arguments, preexec_fn=limit_files)
    assert Path(name).read_text() == "older"
