"""isoslab measure with its defaults, on scans whose answers are known."""

import json
import re

import numpy as np
import pytest
from fields import save_nrrd
from running import error_of, run
from scans import unzipped

ndimage = pytest.importorskip("scipy.ndimage")
SHAPE = (64, 64, 64)


def save(volume, spacing=(1, 1, 1)):
    return save_nrrd("scan.nrrd", volume, "spacings: {} {} {}".format(*spacing))


def measure(volume, *flags, **layout):
    result = run("measure", save(volume, **layout), "--json", "--no-distances", *flags)
    return {**json.loads(result.stdout), "warnings": result.stderr}


def noise(seed, shape=SHAPE):
    return np.random.default_rng(seed).normal(size=shape)


def blobs(share, seed=0):
    field = ndimage.gaussian_filter(noise(seed), 3, mode="wrap")
    return field < np.quantile(field, share)


def as_bytes(values):
    return np.clip(np.rint(values), 0, 255).astype(np.uint8)


def segmented(pores):
    return as_bytes(255 * ~pores)


def grey(pores, dark=60, bright=160, sigma=15, seed=1):
    return ndimage.gaussian_filter(np.where(pores, dark, bright * 1.0), 0.7) + sigma * noise(seed)


# ---- The threshold ----


@pytest.mark.parametrize("porosity", [0.02, 0.15, 0.5])
@pytest.mark.parametrize(
    "scan",
    [
        lambda pores: as_bytes(grey(pores)),
        lambda pores: grey(pores, sigma=4).astype(np.float32),
        lambda pores: as_bytes(grey(pores, -5, 250, 20)),
        lambda pores: as_bytes(np.rint(grey(pores, sigma=12) / 6.7) * 6.7),
        lambda pores: (100 * grey(pores) - 9000).astype(np.int16),
    ],
    ids=["noisy", "clean", "clipped", "comb", "signed"],
)
def test_the_porosity_is_found_within_a_point(scan, porosity):
    assert measure(scan(blobs(porosity)))["porosity"] == pytest.approx(porosity, abs=0.01)


@pytest.mark.parametrize(("share", "level"), [(0.2, 230), (0.4, 180), (0.01, 3000)])
@pytest.mark.parametrize("porosity", [0.02, 0.15])
def test_a_bright_mineral_is_solid(porosity, share, level):
    levels = np.where(blobs(porosity), 40, np.where(blobs(share, 2), level, 110))
    found = measure((levels + 5 * noise(3)).astype(np.uint16))
    assert found["porosity"] == pytest.approx(porosity, abs=0.002)


@pytest.mark.parametrize(
    ("dtype", "outliers"),
    [
        (np.uint16, [0, 65535, 65535]),
        (np.int32, [-(2**31), 2**31 - 1]),
        (np.float32, [-3e38, 1e9, 1e20, 3e38, np.inf]),
        (np.float64, [-1e300, -1e100, 1e30]),
    ],
)
@pytest.mark.parametrize("sigma", [0, 15])
def test_outliers_do_not_move_the_threshold(device, dtype, outliers, sigma):
    volume = (np.where(blobs(0.2), 8000, 8100) + sigma * noise(4)).astype(dtype)
    volume[5, 5, : len(outliers)] = outliers
    found = measure(volume, "--device", device)
    assert found["threshold"] == pytest.approx(8050, abs=5)
    assert found["porosity"] == pytest.approx(0.2, abs=0.002)


@pytest.mark.parametrize("step", ["--smooth=1", "--smooth=2", "--downsample=2", "--downsample=4"])
def test_preparing_a_segmented_scan_keeps_its_porosity(step):
    found = measure(segmented(blobs(0.15)), *step.split("="))
    assert found["porosity"] == pytest.approx(0.15, abs=0.01)


@pytest.mark.parametrize(
    ("values", "threshold"), [((0, 1), 0.5), ((3, 200), 101.5), ((0, 1, 2), 0.5)]
)
@pytest.mark.parametrize("porosity", [0.0001, 0.3])
def test_labels_are_split_after_the_first(values, threshold, porosity):
    if len(values) > 2:
        porosity += 0.01  # a third value that is rarer counts as an outlier
    volume = np.where(blobs(porosity), values[0], np.where(blobs(0.5, 2), values[1], values[-1]))
    assert measure(as_bytes(volume))["threshold"] == threshold


@pytest.mark.parametrize(
    "draw",
    [
        lambda random: as_bytes(random.normal(100, 15, SHAPE)),
        lambda random: as_bytes(random.normal(250, 20, SHAPE)),
        lambda random: random.normal(size=(16, 16, 16)),
        lambda random: random.random(SHAPE, np.float32),
        lambda random: as_bytes(random.poisson(6, SHAPE)),
        lambda random: random.rayleigh(30, SHAPE),
    ],
)
def test_noise_has_nothing_to_separate(draw):
    scan = save(draw(np.random.default_rng(5)))
    assert "nothing to separate" in error_of("measure", scan, code=1)


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [("berea", 127.5, 127.5), ("ketton", 127.5, 127.5), ("soil_bean_bucket_100", 105, 135)],
)
def test_real_scans_need_no_flags(name, low, high):
    result = run("measure", unzipped(f"rock/{name}.zip"), "--json", "--no-distances")
    assert low <= json.loads(result.stdout)["threshold"] <= high
    assert "plug" not in result.stderr


# ---- The side, and plugs ----


@pytest.mark.parametrize("flags", [(), ("--iso", 100)])
def test_a_mask_that_would_be_mostly_pore_asks_for_the_side(flags):
    mask = segmented(~blobs(0.2))
    message = error_of("measure", save(mask), *flags, code=1)
    assert re.search(r"80\.0%.*20\.0%.*--pore", message)
    assert measure(mask, *flags, "--pore", "below")["porosity"] == pytest.approx(0.8, abs=1e-4)
    assert measure(as_bytes(grey(blobs(0.8))), *flags)["porosity"] > 0.75


def reach_from(*centre):
    axes = np.indices(SHAPE)[-len(centre) :]
    return np.sqrt(sum((axis - at) ** 2 for axis, at in zip(axes, centre, strict=True)))


@pytest.mark.parametrize("scan", [segmented, lambda pores: as_bytes(grey(pores, sigma=8))])
def test_a_plug_without_a_cylinder_is_pointed_out(device, scan):
    volume = scan(blobs(0.1) | (reach_from(31.5, 32.5) > 29))
    assert "round plug" in measure(volume, "--device", device)["warnings"]
    assert not measure(volume, "--cylinder", "auto")["warnings"]


def test_other_shapes_are_no_plugs():
    ball, tube = reach_from(31.3, 31.6, 31.4) < 28, reach_from(31.5, 31.5) < 25
    duct = np.zeros(SHAPE, bool)
    duct[:, 20:38, 14:50] = True
    for pores in (ball, ~ball, tube, duct, ~duct, blobs(0.02), blobs(0.2)):
        assert not measure(segmented(pores), "--pore", "below")["warnings"]


# ---- The area ----


@pytest.mark.parametrize("spacing", [(1, 1, 1), (1, 1, 2), (0.8, 1.3, 1)])
def test_a_segmented_ball_has_its_true_area_at_any_threshold(spacing):
    z, y, x = np.indices(SHAPE) - 31.4
    ball = segmented(np.hypot(np.hypot(x * spacing[0], y * spacing[1]), z * spacing[2]) < 24)
    found = [measure(ball, "--iso", iso, spacing=spacing) for iso in (1, 127.5, 255)]
    assert len({each["surface_area"] for each in found}) == 1
    assert found[1]["surface_area"] == pytest.approx(4 * np.pi * 24**2, rel=0.01)
    assert found[1]["mesh_area"] > 1.07 * found[1]["surface_area"]


def test_segmented_planes_and_tubes_are_near_their_true_area():
    z, y, x = np.indices(SHAPE) - 31.4
    for slopes, tolerance in (
        ((0, 0), 1e-6),
        ((0.05, 0), 0.04),
        ((0.3, 0), 0.04),
        ((0.4, 0.5), 0.04),
    ):
        found = measure(segmented(z < slopes[0] * x + slopes[1] * y), "--pore", "below")
        truth = 63**2 * np.hypot(1, np.hypot(*slopes))
        assert found["surface_area"] == pytest.approx(truth, rel=tolerance)
    tube = measure(segmented(np.hypot(x, y) < 20))
    assert tube["surface_area"] == pytest.approx(2 * np.pi * 20 * 63, rel=0.025)


# ---- One slice ----


@pytest.mark.parametrize("axis", range(3))
def test_one_slice_is_measured_in_two_dimensions(axis):
    v, u = np.indices((90, 80))
    reach = np.hypot(v - 30.3, u - 40.4)
    ring, channel = (reach > 10) & (reach < 24), (v >= 70) & (v < 76)
    pores = ring | channel
    spacing = [2, 2, 2]
    spacing[2 - axis] = 7
    scan = save(np.expand_dims(segmented(pores), axis), spacing=spacing)
    found = json.loads(run("measure", scan, "--json").stdout)
    down, along = (name for name in "zyx" if name != "zyx"[axis])
    assert (found["dimension"], found["components"], found["euler_number"]) == (2, 2, 1)
    assert found["bulk_volume"] == pytest.approx(4 * pores.size)
    assert found["isolated_porosity"] == ring.mean()
    assert found["percolating_porosity"] == found["connected_porosity"][along] == channel.mean()
    assert found["connected_porosity"][down] == found["connected_porosity"]["zyx"[axis]] == 0
    assert found["surface_area"] == pytest.approx(2 * (2 * np.pi * 34 + 2 * 79), rel=0.03)
    assert found["tortuosity"] == {along: 1, down: None, "zyx"[axis]: None}
    walls = ndimage.distance_transform_edt(pores, 2)[pores]
    assert found["wall_distance_mean"] == pytest.approx(walls.mean())
    text = run("measure", scan, "--report", "r.html").stdout
    assert re.search(r"^Bulk area +28800 unit\^2.*\nPerimeter +[\d.]+ unit ", text, re.MULTILINE)


def test_a_grey_slice_has_the_length_of_its_contour():
    found = measure(reach_from(31.3, 31.6)[:1], "--iso", 20)
    assert found["surface_area"] == found["mesh_area"] == pytest.approx(2 * np.pi * 20, rel=1e-3)
