"""The wall distances and the tortuosity of isoslab measure."""

import json
from pathlib import Path

import numpy as np
import pytest
from fields import save_nrrd, waves
from running import run
from volumes import save

SPACING = (0.5, 1.25, 2)
WALL_KEYS = [f"wall_distance_{name}" for name in ("mean", "p10", "median", "p90", "max")]
PATH_KEYS = [*WALL_KEYS, "wall_distance_distribution", "tortuosity", "least_tortuosity"]
PORES_BELOW = ("--iso", 0.5, "--pore", "below")


def measure(*arguments):
    return json.loads(run("measure", "--json", *arguments).stdout)


def measure_pores(pores, *arguments, **geometry):
    return measure(save("a", np.uint8(~pores), **geometry), *PORES_BELOW, *arguments)


def paths_of(found):
    return {key: found[key] for key in PATH_KEYS}


def assert_as_the_peers(found, pores, solid, spacing):
    transform = pytest.importorskip("scipy.ndimage").distance_transform_edt
    skfmm = pytest.importorskip("skfmm")
    lengths = transform(~solid, sampling=spacing[::-1])[pores]
    shares = np.percentile(lengths, [10, 50, 90, 100], method="inverted_cdf")
    assert [found[key] for key in WALL_KEYS] == pytest.approx([lengths.mean(), *shares], rel=1e-6)
    bins = found["wall_distance_distribution"]
    edges = [each["from"] for each in bins] + [bins[-1]["to"]]
    assert [each["voxels"] for each in bins] == list(np.histogram(lengths + 1e-9, edges)[0])

    for axis, name in enumerate("zyx"):
        start = np.ma.MaskedArray(np.float64(np.indices(pores.shape)[axis] > 0), ~pores)
        ratios = []
        if (start == 0).any():
            arrivals = skfmm.distance(start, dx=spacing[::-1], order=1).take(-1, axis).compressed()
            ratios = arrivals / ((pores.shape[axis] - 1) * spacing[2 - axis])
        expected = (ratios.mean(), ratios.min()) if len(ratios) else (None, None)
        ours = found["tortuosity"][name], found["least_tortuosity"][name]
        assert ours == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("side", ["below", "above"])
def test_a_sponge_agrees_with_scipy_and_scikit_fmm(device, side):
    volume = waves((30, 26, 34))
    volume[5:9, 3:8] = np.nan  # neither pore nor wall
    pores, solid = (volume < -0.2, volume >= -0.2)[:: 1 if side == "below" else -1]
    path = save("a", volume, spacing=SPACING)
    found = measure(path, "--iso", -0.2, "--pore", side, "--device", device)
    assert min(found["tortuosity"].values()) > 1
    assert found["distances_skipped"] is None
    assert_as_the_peers(found, pores, solid, SPACING)


def test_the_preparation_and_the_cylinder_count():
    volume = np.uint8(waves((30, 26, 34)) > 0)
    doubled = volume.repeat(2, 0).repeat(2, 1).repeat(2, 2)
    expected = measure(save("a", volume, spacing=(2, 2, 2)), *PORES_BELOW)
    found = measure(save("b", np.pad(doubled, 3)), *PORES_BELOW, "--crop", 3, "--downsample", 2)
    assert paths_of(found) == paths_of(expected)

    _, y, x = np.indices(volume.shape)
    within = np.hypot(x - 16.2, y - 12.1) <= 11
    found = measure("a.mhd", *PORES_BELOW, "--cylinder", "16.2,12.1,11")
    assert found["tortuosity"]["z"] > 1
    assert_as_the_peers(found, within & (volume == 0), within & (volume == 1), (2, 2, 2))


@pytest.mark.parametrize("axis", range(3))
def test_a_straight_channel_has_a_tortuosity_of_1(axis):
    pores = np.zeros((9, 9, 40), bool)
    pores[2:7, 2:7] = True
    found = measure_pores(np.moveaxis(pores, 2, 2 - axis), spacing=(0.3, 0.3, 0.3))
    assert found["tortuosity"] == {**dict.fromkeys("xyz"), "xyz"[axis]: 1}
    assert [each["voxels"] for each in found["wall_distance_distribution"]] == [0, 640, 320, 40]


@pytest.mark.parametrize("degrees", [20, 45])
@pytest.mark.parametrize(("height", "excess"), [(12, 0.025), (48, 0.01)])
def test_a_slanted_channel_is_longer_by_its_secant(degrees, height, excess):
    _, y, x = np.indices((1, 1100, 1000))
    rise = np.tan(np.radians(degrees))
    found = measure_pores(abs(y - 30 - rise * x) < height / 2)
    assert found["tortuosity"]["x"] == pytest.approx(np.hypot(1, rise), rel=excess)


def test_one_phase_has_no_wall():
    found = measure_pores(np.ones((3, 4, 5), bool))
    assert (found["wall_distance_mean"], found["wall_distance_distribution"]) == (None, [])
    assert found["tortuosity"] == dict.fromkeys("xyz", 1)
    assert measure_pores(np.zeros((3, 4, 5), bool))["tortuosity"] == dict.fromkeys("xyz")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (("a.nrrd", "--no-distances"), "--no-distances"),
        (("a.nrrd", "--host-memory", "4M"), "host budget"),
        (("sheared.nrrd",), "perpendicular"),
    ],
)
def test_what_is_left_out_is_named_and_the_rest_stands(arguments, reason):
    volume = np.uint8(waves((100, 70, 70)) > 0)
    save_nrrd("a.nrrd", volume)
    save_nrrd("sheared.nrrd", volume, "space directions: (1,0,0) (0,1,0) (0,1,1)")
    found = measure(*arguments, *PORES_BELOW)
    assert paths_of(found) == dict.fromkeys(PATH_KEYS)
    assert reason in found["distances_skipped"]
    assert found["pore_voxels"] == (volume == 0).sum()
    result = run("measure", *arguments, *PORES_BELOW, "--report", "a.html")
    assert reason in result.stdout
    assert reason in Path("a.html").read_text()
    assert (reason in result.stderr) == (reason != "--no-distances")


def test_the_text_and_the_report_show_them():
    text = run("measure", save("a", waves()), *PORES_BELOW, "--report", "a.html").stdout
    for label in ("Wall distance, median", "Tortuosity"):
        assert label in text
        assert label in Path("a.html").read_text()
    assert "Distance to the pore wall" in Path("a.html").read_text()
