"""Pore sizes and phases, against SciPy, PoreSpy's recorded results and analytic shapes."""

import itertools
import os
import zipfile
from pathlib import Path

import isoslab
import numpy as np
import pytest

ndimage = pytest.importorskip("scipy.ndimage")


def sizes_of(pores, **options):
    return isoslab.measure(pores, 0.5, pore="above", thickness=True, **options)


def blobs(shape, seed):
    return ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 2.5) > -0.005


def opened(centres, radius, spacing):
    if not centres.any():
        return centres
    return ndimage.distance_transform_edt(~centres, spacing) < radius


@pytest.mark.parametrize(
    ("shape", "spacing", "inlet", "face", "step"),
    [
        ((30, 34, 45), 1, None, np.s_[0], 1),
        ((30, 34, 45), (2, 1, 1.5), "xmax", np.s_[..., -1], 0.5),
        ((20, 34, 33), 0.25, "ymin", np.s_[:, 0], 0.25),
        ((70, 90), 1, None, np.s_[0], 1),
    ],
)
def test_thickness_and_drainage_are_openings_by_balls(shape, spacing, inlet, face, step):
    pores = blobs(shape, 1)
    found = sizes_of(pores, spacing=spacing, inlet=inlet, radius_step=step)
    distances = ndimage.distance_transform_edt(pores, spacing)
    voxel = np.min(spacing)
    radii = np.arange(voxel, distances.max() + 1e-9, step * voxel)
    thickness, drained, saturations = np.zeros(shape), np.zeros(shape, bool), []
    for radius in radii[::-1]:
        thickness[(thickness == 0) & opened(distances >= radius, radius, spacing)] = radius
        parts = ndimage.label(distances >= radius)[0]
        drained |= opened(np.isin(parts, parts[face]) & (parts > 0), radius, spacing)
        saturations.append(drained.sum() / pores.sum())
    np.testing.assert_array_equal(found.thickness, thickness)
    np.testing.assert_array_equal(found.drainage_curve.radius, radii[::-1])
    np.testing.assert_array_equal(found.drainage_curve.saturation, saturations)
    assert list(found.pore_size_distribution.voxels) == [(thickness == r).sum() for r in radii]
    assert found.pore_radius_median == np.quantile(thickness[pores], 0.5, method="inverted_cdf")
    assert found.pore_radius_mean == pytest.approx(thickness[pores].mean())
    assert np.isnan(found.drainage_curve.pressure).all()


def test_berea_has_the_sizes_that_porespy_gives(tmp_path):
    """The counts are from PoreSpy 3.3.0, called as in benchmark_pore_sizes.py."""
    archive = Path(os.environ.get("ISOSLAB_DATA_DIR", ""), "rock", "berea.zip")
    if not archive.exists():
        pytest.skip("needs the test data")
    with zipfile.ZipFile(archive) as files:
        scan = pytest.importorskip("tifffile").imread(files.extract("berea.tif", tmp_path))
    found = sizes_of(scan[:128, :128, :128] == 0)
    voxels = [43695, 85519, 88837, 76708, 61750, 30879, 21231, 11245, 9049, 5020]
    assert list(found.pore_size_distribution.voxels) == voxels
    drained = np.rint(found.drainage_curve.saturation * found.pore_voxels)
    assert list(drained) == [0, 0, 2686, 5172, 7751, 18391, 40774, 139625, 353992, 431815]


def test_an_ink_bottle_fills_at_the_pressure_of_its_neck():
    z, y, x = np.indices((60, 31, 31))
    across = (y - 15) ** 2 + (x - 15) ** 2
    pores = (across < 3**2) | (across + (z - 30) ** 2 < 12**2)
    found = sizes_of(pores, spacing=2, unit="um")
    assert found.pore_radius_median == found.pore_radius_max == 24
    assert found.thickness[0, 15, 15] == found.breakthrough_radius == 6
    curve = found.drainage_curve
    assert (curve.saturation[curve.radius > 6] == 0).all()
    assert (curve.saturation[curve.radius <= 6] > 0.98).all()
    # Mercury enters a radius of 1 um at 0.743 MPa.
    np.testing.assert_allclose(curve.pressure * curve.radius, 743063, rtol=1e-6)
    assert found.breakthrough_pressure == pytest.approx(743063 / 6)
    sideways = sizes_of(pores, inlet="xmin")
    assert np.isnan(sideways.breakthrough_radius) and not sideways.drainage_curve.saturation.any()
    assert sizes_of(pores, inlet="all").drainage_curve.saturation[-1] == 1


def test_an_inlet_that_is_masked_is_refused():
    pores, plug = blobs((12, 20, 21), 1), isoslab.Preparation(cylinder=(9, 12, 8.5))
    assert sizes_of(pores, prepare=plug, inlet="xmax").drainage_curve.saturation.any()
    for inlet in ("xmin", "ymax"):
        with pytest.raises(isoslab.Error, match=f"cannot be {inlet}.*outside the cylinder"):
            sizes_of(pores, prepare=plug, inlet=inlet)
    padded = np.pad(pores.astype("f4"), [(1, 0), (0, 0), (0, 0)], constant_values=np.nan)
    with pytest.raises(isoslab.Error, match="cannot be zmin"):
        sizes_of(padded)
    assert sizes_of(padded, inlet="zmax").drainage_curve.saturation.any()


def test_the_report_places_slices_in_the_scan_and_tells_where_the_liquid_enters(tmp_path):
    steps, page = isoslab.Preparation(downsample=2, cylinder=(15, 15, 12)), tmp_path / "r.html"
    sizes_of(blobs((24, 32, 32), 1), prepare=steps, inlet="all", report=page)
    text = page.read_text()
    assert "Slice z = 12 to 13;" in text and "Slice x = 16 to 17;" in text
    assert "side is sealed" in text and "Breakthrough" not in text
    sizes_of(np.pad(np.ones((3, 3, 3)), 2), report=page)
    assert "No pore reaches the inlet" in page.read_text()


@pytest.mark.parametrize("is_pore", [False, True])
def test_one_phase_has_no_sizes(is_pore):
    found = sizes_of(np.full((4, 5, 6), is_pore))
    assert np.isnan([found.pore_radius_median, found.breakthrough_radius]).all()
    assert len(found.pore_size_distribution.radius) == len(found.drainage_curve.radius) == 0
    assert (found.thickness == (np.inf if is_pore else 0)).all()


def test_phases_have_the_figures_of_their_masks():
    random = np.random.default_rng(2)
    scan = np.digitize(
        ndimage.gaussian_filter(random.normal(size=(24, 30, 70)), 1.5), [-0.05, 0.04]
    )
    scan = np.array([-3, 0, 700], np.int16)[scan]
    scan[3:6, 4:5, 9:20] = 9
    steps = isoslab.Preparation(cylinder=(15, 30, 20))
    for options in [{"spacing": (1, 2, 1.5)}, {"connectivity": 26, "prepare": steps}]:
        found = isoslab.measure(scan, by_label=True, **options)
        assert list(found.phases) == [-3, 0, 9, 700]
        for label, phase in found.phases.items():
            mask = isoslab.measure(scan == label, 0.5, pore="above", **options)
            assert (phase.fraction, phase.components) == (mask.porosity, mask.components)
            assert phase.euler_number == mask.euler_number
            assert phase.connected_fraction == mask.connected_porosity
            assert phase.surface_area == pytest.approx(mask.surface_area, rel=1e-5)
    counts = [ndimage.label(scan == label)[1] for label in (-3, 0, 9, 700)]
    assert [p.components for p in isoslab.measure(scan, by_label=True).phases.values()] == counts


def test_contacts_of_a_ball_in_two_halves():
    z, y, x = np.indices((60, 60, 60)) - 29.5
    scan = (x**2 + y**2 + z**2 < 24**2) * (1 + (z > 0))
    contacts = isoslab.measure(scan, by_label=True, spacing=0.5).contacts
    disc = np.pi * 12**2
    assert contacts == pytest.approx({(0, 1): 2 * disc, (0, 2): 2 * disc, (1, 2): disc}, rel=0.04)
    layers = isoslab.measure(np.arange(12)[:, None] // 4 * np.ones((1, 9)), by_label=True)
    assert layers.dimension == 2 and layers.contacts == pytest.approx({(0, 1): 8, (1, 2): 8})
    assert isoslab.measure(np.ones((3, 3, 3), "u1"), by_label=True).contacts == {}


def test_every_pair_of_many_labels_is_told_apart():
    scan = np.arange(27).reshape(3, 3, 3).repeat(4, 0).repeat(4, 1).repeat(4, 2)
    places = list(itertools.product(range(3), repeat=3))
    touching = {
        (a, b)
        for a, b in itertools.combinations(range(27), 2)
        if np.abs(np.subtract(places[a], places[b])).max() == 1
    }
    assert set(isoslab.measure(scan, by_label=True).contacts) == touching


@pytest.mark.parametrize(
    ("scan", "options", "words"),
    [
        (np.full((3, 3, 3), 0.5), {"by_label": True}, "no label"),
        (np.arange(1100).reshape(10, 10, 11), {"by_label": True}, "at most 1024"),
        (np.ones((3, 3, 3)), {"by_label": True, "level": 1}, "cannot go with level"),
        (
            np.ones((3, 3, 3)),
            {"by_label": True, "prepare": isoslab.Preparation(median=True)},
            "blend",
        ),
        (np.full((3, 3, 3), np.nan), {"by_label": True}, "nothing to measure"),
        (np.eye(3), {"level": 0.5, "pore": "above", "inlet": "top"}, "'xmin'"),
        (np.eye(3), {"level": 0.5, "pore": "above", "unit": "volts"}, "no unit of length"),
    ],
)
def test_bad_input_is_refused(scan, options, words):
    with pytest.raises(isoslab.Error, match=words):
        isoslab.measure(scan, **options)
