"""measure() and distance(), beside SciPy and scikit-image."""

import isoslab
import numpy as np
import pytest

ndimage = pytest.importorskip("scipy.ndimage")
SPACING = (0.5, 1.0, 1.5)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("connectivity, rank", [(6, 1), (26, 3)])
def test_measures(order, connectivity, rank):
    skimage = pytest.importorskip("skimage.measure")
    scan = np.random.default_rng(5).integers(0, 256, (14, 17, 21), np.uint8)
    found = isoslab.measure(
        np.array(scan, order=order), 70.5, spacing=SPACING, connectivity=connectivity, labels=True
    )
    pores = scan < 70.5
    labels, count = ndimage.label(pores, ndimage.generate_binary_structure(3, rank))
    np.testing.assert_array_equal(found.labels, labels)
    assert (found.pore_voxels, found.components) == (pores.sum(), count)
    sizes = np.bincount(labels.ravel())[1:]
    np.testing.assert_array_equal(found.size_classes, np.bincount(np.log2(sizes).astype(int)))
    assert found.bulk_volume == scan.size * np.prod(SPACING)
    assert found.euler_number == skimage.euler_number(pores, rank)
    np.testing.assert_allclose(found.slice_porosity, pores.mean(axis=(1, 2)))
    mesh = isoslab.contour(scan, 70.5, spacing=SPACING)
    assert found.mesh_area == pytest.approx(skimage.mesh_surface_area(*mesh[:2]), rel=0.01)
    assert found.surface_area == found.mesh_area and found.dimension == 3


@pytest.mark.parametrize("axis", range(3))
def test_connected_porosity_follows_the_arrays_axes(axis):
    scan = np.zeros((6, 7, 8), np.uint8)
    np.moveaxis(scan, axis, 0)[:, 2, 3] = 255
    found = isoslab.Volume(scan).measure(pore="above")
    assert found.threshold == 127.5 and found.labels is None
    assert found.connected_porosity == tuple(found.porosity * (i == axis) for i in range(3))
    assert found.percolating_porosity == found.porosity


def pores_of(share, shape=(48, 48, 48)):
    field = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=shape), 2)
    return field < np.quantile(field, share)


def test_the_default_level_finds_few_pores_in_noise():
    pores = pores_of(0.02)
    scan = np.where(pores, 60, 160) + np.random.default_rng(1).normal(0, 15, pores.shape)
    found = isoslab.measure(scan)
    assert found.porosity == pytest.approx(0.02, abs=0.01)
    assert isoslab.measure(scan, 160).threshold == 160
    np.testing.assert_array_equal(isoslab.distance(scan, "auto") < 0, scan < found.threshold)
    np.testing.assert_array_equal(
        isoslab.contour(scan, "auto").points, isoslab.contour(scan, found.threshold).points
    )


@pytest.mark.parametrize(
    "given",
    [
        np.asarray,
        np.ndarray.tolist,
        lambda mask: isoslab.Volume(np.repeat(mask, 2, axis=2)[..., ::2]),
        lambda mask: np.ma.array(mask, mask=np.arange(mask.size) == 0),
    ],
)
def test_bools_need_a_side(given):
    mask = given(pores_of(0.7, (16, 16, 16)))
    with pytest.raises(ValueError, match="pore="):
        isoslab.measure(mask)
    assert isoslab.measure(mask, pore="above").porosity == pytest.approx(0.7, abs=0.001)


def test_a_two_valued_scan_that_would_be_mostly_pore_asks():
    scan = pores_of(0.2).astype(np.uint8) * 255
    with pytest.raises(ValueError, match="80.*20"):
        isoslab.measure(scan)
    assert isoslab.measure(scan, pore="below").porosity == pytest.approx(0.8, abs=0.001)
    assert isoslab.measure(255 - scan).porosity == pytest.approx(0.2, abs=0.001)


def test_a_picture_is_measured_in_2d():
    y, x = np.indices((70, 120))
    disc = np.hypot(y - 34.3, (x - 60.1) / 2) < 24
    disc[65] = True
    found = isoslab.measure(disc, pore="above", spacing=(2, 1), labels=True)
    assert (found.dimension, found.bulk_volume) == (2, 2 * disc.size)
    assert found.connected_porosity == (0, 120 / disc.size)
    np.testing.assert_array_equal(found.labels, ndimage.label(disc)[0])
    assert found.surface_area == pytest.approx(2 * np.pi * 48 + 2 * 119, rel=0.05)


def test_a_round_plug_without_a_cylinder_is_a_warning():
    pores = pores_of(0.2, (16, 96, 96))
    outside = np.hypot(*(np.indices((96, 96)) - 47.5)) > 44
    scan = np.where(pores | outside, 0, 255).astype(np.uint8)
    with pytest.warns(RuntimeWarning, match="plug"):
        isoslab.measure(scan, pore="below")


def test_labels_have_the_prepared_shape(waves):
    found = isoslab.measure(waves, 127.5, labels=True, prepare=isoslab.Preparation(downsample=2))
    averages = waves[:, :30, :36].reshape(13, 2, 15, 2, 18, 2).mean(axis=(1, 3, 5))
    np.testing.assert_array_equal(found.labels > 0, averages < 127.5)


def test_a_prepared_scan_keeps_its_place(waves):
    place = {"spacing": SPACING, "origin": (10, 20, 30)}
    steps = isoslab.Preparation(downsample=2)
    scan = isoslab.prepare(np.asfortranarray(waves), steps, **place)
    averages = waves[:, :30, :36].reshape(13, 2, 15, 2, 18, 2).mean(axis=(1, 3, 5))
    np.testing.assert_array_equal(scan.samples, averages)
    assert (scan.spacing, scan.origin, scan.mask) == ((1, 2, 3), (10.25, 20.5, 30.75), None)
    np.testing.assert_array_equal(
        isoslab.contour(scan.samples, 127.3, spacing=scan.spacing, origin=scan.origin).points,
        isoslab.contour(waves, 127.3, prepare=steps, **place).points,
    )


def test_a_prepared_plug_has_a_mask(waves):
    plug = isoslab.Volume(waves).prepare(isoslab.Preparation(cylinder=(12, 24, 9.5)))
    _, j, k = np.indices(waves.shape)
    np.testing.assert_array_equal(plug.mask, np.hypot(j - 12, k - 24) < 9.5)
    np.testing.assert_array_equal(plug.samples[plug.mask], waves[plug.mask])


@pytest.mark.parametrize("cut", [np.s_[:], np.s_[::-1, :, 1::2], np.s_[4]], ids=str)
def test_exact_distance(waves, cut):
    mask = (waves > 190)[cut]
    spacing = SPACING[-mask.ndim :]
    field = isoslab.distance(mask, spacing=spacing, exact=True, signed=False)
    assert field.dtype == np.float32
    np.testing.assert_allclose(field, ndimage.distance_transform_edt(~mask, spacing), rtol=1e-6)


def test_signed_distance_to_a_level(ball):
    field = isoslab.distance(np.asfortranarray(3 * ball + 1), 1, spacing=2)
    np.testing.assert_allclose(field, 2 * ball, atol=1.8)
    np.testing.assert_array_equal(isoslab.distance(3 * ball + 1, 1, spacing=2, invert=True), -field)
    limited = isoslab.distance(3 * ball + 1, 1, spacing=2, max_distance=3)
    np.testing.assert_array_equal(limited, field.clip(-3, 3))


def test_travel_time_stops_at_a_wall():
    start, speed = np.zeros((9, 4, 5), bool), np.full((9, 4, 5), 2.0, order="F")
    start[0], speed[6] = True, 0
    times = isoslab.distance(start, measure_to="centres", speed=speed, spacing=(3, 1, 1))
    np.testing.assert_allclose(times[:, 1, 1], [0, 1.5, 3, 4.5, 6, 7.5] + [np.inf] * 3, rtol=1e-6)


def test_distance_to_a_mesh_undoes_contouring(ball):
    place = {"spacing": 0.5, "origin": (3, -4, 5)}
    points, triangles, _ = isoslab.contour(ball, 0, **place)
    field = isoslab.distance_to(points, triangles, shape=ball.shape, **place)
    near = abs(ball) < 1
    np.testing.assert_allclose(field[near], -0.5 * ball[near], atol=0.08)
    np.testing.assert_allclose(field, -0.5 * ball, atol=0.45)


def test_distance_to_a_point_in_a_picture():
    field = isoslab.distance_to([[12, 26]], shape=(5, 7), spacing=(1, 2), origin=(10, 20))
    np.testing.assert_allclose(field[:, 3], [2, 1, 0, 1, 2], rtol=1e-6)
    np.testing.assert_allclose(field[2], [6, 4, 2, 0, 2, 4, 6], rtol=1e-6)


def test_errors(ball):
    for call in (
        lambda: isoslab.measure(ball * 0),
        lambda: isoslab.measure(ball, 0, pore="left"),
        lambda: isoslab.distance(ball, 99),
        lambda: isoslab.distance(ball, 0, speed=np.ones(3)),
        lambda: isoslab.distance(ball, 0, speed=-np.ones(ball.shape)),
        lambda: isoslab.distance(ball, 0, max_distance=0),
        lambda: isoslab.distance_to(np.eye(3), [[0, 1, 3]], shape=(3, 3, 3), signed=False),
    ):
        with pytest.raises(isoslab.ArgumentError):
            call()
