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
    assert found.surface_area == pytest.approx(skimage.mesh_surface_area(*mesh[:2]), rel=0.01)


@pytest.mark.parametrize("axis", range(3))
def test_connected_porosity_follows_the_arrays_axes(axis):
    scan = np.zeros((6, 7, 8), np.uint8)
    np.moveaxis(scan, axis, 0)[:, 2, 3] = 255
    found = isoslab.Volume(scan).measure(pore="above")
    assert found.threshold == 127.5 and found.labels is None
    assert found.connected_porosity == tuple(found.porosity * (i == axis) for i in range(3))
    assert found.percolating_porosity == found.porosity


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
