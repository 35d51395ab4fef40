"""Each preparation flag gives the surface of the volume that NumPy or SciPy prepares."""

import re
from pathlib import Path

import numpy as np
import pytest
from meshes import area, crossings, enclosed_volume, is_closed, read_ply, surface
from running import contour, error_of, folder, run
from volumes import PLUG, plug, save, sphere, static

ISO = 120.3
ALL_STEPS = "--crop 1 --cylinder auto --beam-hardening --median --smooth 0.7 --iso otsu --cap below"


@pytest.fixture
def ndimage():
    return pytest.importorskip("scipy.ndimage")


def assert_surface_of(expected, mesh, spacing=1, origin=0):
    points = crossings(expected, ISO) * spacing + origin
    assert len(points) > 100
    np.testing.assert_allclose(mesh.points, points, atol=2e-3)


@pytest.mark.parametrize(
    ("flags", "first", "last"),
    [
        ("--crop 2", (2, 2, 2), (16, 14, 20)),
        ("--crop 0,3,1", (0, 3, 1), (18, 13, 21)),
        ("--crop 3,9,0,999,5,11", (3, 0, 5), (9, 16, 11)),
        ("--crop 3,12,0,999,5,15 --crop 1", (4, 1, 6), (11, 15, 14)),
    ],
)
def test_a_crop_stays_in_its_place(device, flags, first, last):
    volume = static()
    name = save("scan", volume, origin=(10, 20, 30), spacing=(2, 2, 2))
    mesh = surface(name, "--iso", ISO, *flags.split(), "--device", device)
    box = tuple(slice(low, high + 1) for low, high in zip(first[::-1], last[::-1], strict=True))
    assert_surface_of(volume[box], mesh, 2, np.add((10, 20, 30), np.multiply(2, first)))


def test_a_crop_reads_no_other_slice():
    image = pytest.importorskip("PIL.Image")
    if "PNG" not in run("--version").stdout:
        pytest.skip("built without PNG")
    for z, picture in enumerate(static()):
        image.fromarray(picture).save(folder("slices") / f"slice{z}.png")
    flags = ("--crop", "0,99,0,99,5,15", "--smooth", 1, "--iso", "otsu")
    expected = surface("slices", *flags)
    for z in (4, 16):
        path = Path(f"slices/slice{z}.png")
        path.write_bytes(
            path.read_bytes()[:100].ljust(path.stat().st_size - 12) + path.read_bytes()[-12:]
        )
    assert ".png" in error_of("contour", "slices", "--iso", ISO)
    np.testing.assert_array_equal(surface("slices", *flags).points, expected.points)


@pytest.mark.parametrize("side", [2, 3])
def test_downsampling_takes_block_means(device, side):
    volume = static(shape=(31, 26, 29))
    name = save("scan", volume, origin=(10, 20, 30), spacing=(1, 2, 3))
    mesh = surface(name, "--iso", ISO, "--crop", 1, "--downsample", side, "--device", device)
    kept = volume[1:-1, 1:-1, 1:-1]
    nz, ny, nx = (length // side for length in kept.shape)
    blocks = kept[: nz * side, : ny * side, : nx * side].reshape(nz, side, ny, side, nx, side)
    spacing = np.array((1, 2, 3))
    first_centre = (10, 20, 30) + spacing * (1 + (side - 1) / 2)
    assert_surface_of(blocks.mean((1, 3, 5)), mesh, spacing * side, first_centre)


@pytest.mark.parametrize(("median", "sigma"), [(True, 0), (False, 0.8), (True, 1.5)])
def test_filters_match_scipy(device, ndimage, median, sigma):
    expected = volume = static()
    if median:
        expected = ndimage.median_filter(expected, 3)
    expected = ndimage.gaussian_filter(expected.astype(float), sigma)
    flags = ("--smooth", sigma, *["--median"] * median, "--device", device)
    assert_surface_of(expected, surface(save("scan", volume), "--iso", ISO, *flags))


def test_smoothing_gives_a_binary_sphere_its_area(device):
    arguments = (save("sphere", sphere(40, 93)), "--iso", "otsu", "--device", device)
    true_area = 4 * np.pi * 40**2
    assert area(surface(*arguments)) > 1.05 * true_area
    assert area(surface(*arguments, "--smooth", 1)) == pytest.approx(true_area, rel=0.01)


def test_otsu_lies_midway_between_the_classes(device):
    name = save("sphere", sphere(5, 13))
    assert contour(name, "--iso", "otsu", "--device", device)["threshold"] == 127.5


def test_otsu_splits_as_scikit_image_does(device):
    filters = pytest.importorskip("skimage.filters")
    volume = plug(cupping=0.25)
    kept = volume[:, 20:-20, 30:-30]
    found = contour(save("plug", volume), "--iso", "otsu", "--crop", "30,20,0", "--device", device)
    np.testing.assert_array_equal(kept >= found["threshold"], kept > filters.threshold_otsu(kept))


def test_the_cylinder_is_found_and_nothing_lies_outside_it(device):
    flags = ("--iso", "otsu", "--cylinder", "auto", "--cap", "below", "--device", device)
    *centre, radius = contour(save("plug", plug()), *flags, "-o", "out.ply")["cylinder"]
    np.testing.assert_allclose(centre, PLUG[:2], atol=0.5)
    assert PLUG[2] - 3 <= radius <= PLUG[2] + 0.5
    mesh = read_ply("out.ply")
    assert is_closed(mesh)
    assert np.linalg.norm(mesh.points[:, :2] - centre, axis=1).max() <= radius + 0.05


def test_beam_hardening_is_flattened(device):
    def pores(cupping, *flags):
        name = save("plug", plug(cupping, pore=120))
        inside = ("--cylinder", f"{PLUG[0]},{PLUG[1]},{PLUG[2] - 1}", "--cap", "below")
        return enclosed_volume(surface(name, *inside, "--iso", "otsu", "--device", device, *flags))

    truth = pores(0)
    assert pores(0.25) > 1.05 * truth
    assert pores(0.25, "--beam-hardening") == pytest.approx(truth, rel=0.01)


def test_the_file_is_the_same_on_every_device_and_budget(device):
    arguments = (save("plug", plug(0.25)), *ALL_STEPS.split(), "-o", "out.ply")
    contour(*arguments, "--device", "reference")
    expected = Path("out.ply").read_bytes()
    message = error_of("contour", *arguments, "--device", device, "--host-memory", 1)
    smallest = re.search(r"--host-memory (\d+K)", message)[1]
    for flags in (("--threads", 3), ("--host-memory", smallest)):
        contour(*arguments, "--device", device, *flags)
        assert Path("out.ply").read_bytes() == expected


@pytest.mark.parametrize(
    ("flags", "code", "reason"),
    [
        ("--iso 1 --crop 9", 2, "crop is empty"),
        ("--iso 1 --crop 0,5,0,5,23,30", 2, "along z"),
        ("--iso 1 --crop 5,4,0,5,0,5", 2, "not empty"),
        ("--iso 1 --crop 1,2", 2, "--crop takes"),
        ("--iso 1 --crop 1.5", 2, "--crop takes"),
        ("--iso 1 --downsample 0", 2, "1 to 64"),
        ("--iso 1 --downsample 18", 1, "ownsampl"),
        ("--iso 1 --smooth -1", 2, "0 to 32"),
        ("--iso 1 --cylinder 5,5", 2, "--cylinder takes"),
        ("--iso 1 --cylinder 5,5,0", 2, "--cylinder takes"),
        ("--iso 1 --cylinder 100,100,10", 1, "outside the image"),
        ("--iso otsu", 1, "constant"),
        ("--iso otsu --iso 1", 2, "no other isovalue"),
    ],
)
def test_errors_name_their_cause_and_leave_no_file(flags, code, reason):
    name = save("scan", np.full_like(static(), 7))
    assert reason in error_of("contour", name, *flags.split(), "-o", "out.ply", code=code)
    assert not Path("out.ply").exists()
