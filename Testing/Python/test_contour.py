"""What surface contour() and marching_cubes() give."""

import inspect

import isoslab
import numpy as np
import pytest
from surfaces import assert_identical, assert_same_points, enclosed_volume, is_closed

CENTRE = np.array([9.1, 11.2, 15.3])
BALL_VOLUME = 4 / 3 * np.pi * 7.3**3


@pytest.fixture
def skimage():
    return pytest.importorskip("skimage.measure")


def test_coordinates_follow_the_arrays_axes(ball):
    spacing, origin = np.array([0.5, 2, 3]), np.array([10, -20, 30])
    points, triangles, normals = isoslab.contour(ball, 0, spacing=spacing, origin=origin)
    assert (points.dtype, triangles.dtype, normals.dtype) == (np.float32, np.int32, np.float32)
    radial = (points - origin) / spacing - CENTRE
    np.testing.assert_allclose(np.linalg.norm(radial, axis=1), 7.3, atol=0.02)
    outward = radial / spacing
    outward /= np.linalg.norm(outward, axis=1, keepdims=True)
    np.testing.assert_allclose(normals, outward, atol=0.03)
    assert enclosed_volume(points, triangles) == pytest.approx(3 * BALL_VOLUME, rel=0.02)


def test_ascent_turns_the_surface_inside_out(ball):
    points, triangles, normals = isoslab.contour(-ball, 0, gradient_direction="ascent")
    assert enclosed_volume(points, triangles) == pytest.approx(BALL_VOLUME, rel=0.02)
    assert (((points - CENTRE) * normals).sum(axis=1) > 7).all()


def test_takes_all_of_scikit_images_arguments(skimage):
    theirs = inspect.signature(skimage.marching_cubes).parameters.keys()
    for function in (isoslab.contour, isoslab.marching_cubes):
        assert list(inspect.signature(function).parameters)[: len(theirs)] == list(theirs)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"level": 0, "spacing": (0.5, 2, 3)},
        {"level": 1, "gradient_direction": "ascent", "method": "lorensen"},
        {"level": 0, "step_size": 2},
        {"level": 0, "mask": np.random.default_rng(1).random((20, 24, 29)) < 0.7},
        {"level": 0, "step_size": 3, "mask": np.indices((20, 24, 29)).sum(0) < 37},
    ],
    ids=lambda options: "+".join(options),
)
def test_marching_cubes_stands_in_for_scikit_images(skimage, ball, options, order):
    verts, faces, normals, values = isoslab.marching_cubes(np.array(ball, order=order), **options)
    their_verts, their_faces, _, _ = skimage.marching_cubes(ball, **options)
    assert_same_points(verts, their_verts)
    assert faces.shape == their_faces.shape
    middle = their_verts.mean(axis=0)
    assert enclosed_volume(verts - middle, faces) == pytest.approx(
        enclosed_volume(their_verts - middle, their_faces), rel=0.03
    )
    assert normals.shape == verts.shape
    np.testing.assert_allclose(values, options.get("level", (ball.min() + ball.max()) / 2))


def test_no_surface_is_empty_for_contour_and_an_error_for_marching_cubes(ball):
    assert [array.shape for array in isoslab.contour(ball, 99)] == [(0, 3)] * 3
    assert [array.shape for array in isoslab.contour(ball[:0], 0)] == [(0, 3)] * 3
    with pytest.raises(ValueError, match="outside the data's range"):
        isoslab.marching_cubes(ball, 99)
    with pytest.raises(RuntimeError, match="no surface"):
        isoslab.marching_cubes(np.ones((3, 3, 3)), 1)


@pytest.mark.parametrize("dtype", ["bool", "u1", "i8", "f4", "f8"])
@pytest.mark.parametrize("level", [0, 3])
def test_marching_cubes_takes_a_sample_at_the_level_for_outside(skimage, ball, dtype, level):
    mask = (ball > 0).astype(dtype)
    volume = mask + level if level else mask
    verts, faces, _, values = isoslab.marching_cubes(volume, level)
    their_verts, their_faces, _, _ = skimage.marching_cubes(volume, level)
    assert (verts.shape, faces.shape) == (their_verts.shape, their_faces.shape)
    np.testing.assert_allclose(verts, verts.round(), atol=1e-4)
    assert set(map(tuple, verts.round())) == set(map(tuple, their_verts.round()))
    assert set(values) == {level}
    for function in (skimage.marching_cubes, isoslab.marching_cubes):
        with pytest.raises(RuntimeError, match="o surface"):
            function(volume, level + 1)


@pytest.mark.parametrize("origin", [0, 2**23])
def test_dropping_degenerate_triangles_keeps_the_surface_closed(origin):
    field = 100 - ((np.indices((21, 21, 21)) - 10) ** 2).sum(axis=0)
    options = {"level": 75, "origin": origin, "precision": "float32"}
    whole = isoslab.contour(field, **options)
    assert (len(whole.points), len(whole.triangles)) == (486, 968)
    points, triangles, normals = isoslab.contour(field, allow_degenerate=False, **options)
    # Corners coincide only where float32 is as coarse as the grid.
    assert len(points) == len(normals) == len(np.unique(whole.points, axis=0))
    assert (len(points) < 486) == (origin > 0)
    assert is_closed(triangles) and len(triangles) == 2 * len(points) - 4
    assert enclosed_volume(points - origin, triangles) == pytest.approx(
        enclosed_volume(whole.points - origin, whole.triangles)
    )


def test_values_have_the_samples_type(waves):
    values = isoslab.contour(waves, 85.5, values=True).values
    assert values.dtype == waves.dtype and set(values) == {85}


def test_several_levels_and_extra_arrays(ball):
    inner, outer = isoslab.contour(ball, 3), isoslab.contour(ball, -0.5)
    mesh = isoslab.contour(ball, [3, -0.5], values=True, gradients=True, normals=None)
    np.testing.assert_array_equal(mesh.points, np.vstack([inner.points, outer.points]))
    assert mesh.values.tolist() == [3] * len(inner.points) + [-0.5] * len(outer.points)
    np.testing.assert_allclose(mesh.gradients[: len(inner.points)], -inner.normals, atol=0.05)
    assert mesh.normals is inner.values is inner.gradients is inner.labels is None


def test_method_and_precision(ball):
    mesh = isoslab.contour(ball, 0, method="tetrahedra", precision="float64", normals="faces")
    assert mesh.points.dtype == np.float64 and is_closed(mesh.triangles)
    assert len(mesh.triangles) > 2 * len(isoslab.contour(ball, 0).triangles)


def test_masked_samples_and_nan_make_no_surface(ball):
    is_missing = np.indices(ball.shape)[0] > 9
    masked = np.ma.array(np.where(is_missing, 1e30, ball).astype("f4"), mask=is_missing)
    mesh = isoslab.contour(masked)
    assert_identical(mesh, isoslab.contour(np.where(is_missing, np.float32("nan"), ball)))
    assert mesh.points[:, 0].max() == 9


@pytest.mark.parametrize("cap", ["above", "below"])
def test_caps_close_a_phase(waves, cap):
    points, triangles, _ = isoslab.contour(waves, 127.5, cap=cap)
    share = (waves >= 127.5 if cap == "above" else waves < 127.5).mean()
    assert is_closed(triangles)
    assert enclosed_volume(points, triangles) == pytest.approx(25 * 30 * 36 * share, rel=0.03)


def test_components_and_labels():
    boxes = np.zeros((12, 14, 16), np.uint8)
    boxes[1:3, 1:3, 1:3], boxes[5:11, 5:12, 5:14] = 1, 5
    large = isoslab.contour(boxes * (boxes == 5), 0.5)
    assert_same_points(isoslab.contour(boxes, 0.5, largest_component=True).points, large.points)
    assert_same_points(isoslab.contour(boxes, 0.5, smallest_component_size=9).points, large.points)
    mesh = isoslab.contour(boxes, by_label=True)
    assert set(mesh.labels) == {1, 5}
    assert mesh.points[mesh.triangles[mesh.labels == 1]].max() == 2.5
    assert set(isoslab.contour(boxes, 5, by_label=True).labels) == {5}


@pytest.mark.parametrize("none", [[], (), np.array([], int)], ids=repr)
def test_an_empty_list_of_labels_gives_no_surface(none):
    volume = isoslab.Volume(np.arange(8, dtype=np.uint8).reshape(2, 2, 2))
    mesh = volume.contour(none, by_label=True)
    assert [array.shape for array in (*mesh, mesh.labels)] == [(0, 3)] * 3 + [(0,)]
    assert set(volume.contour(by_label=True).labels) == set(range(1, 8))


@pytest.mark.parametrize(
    "dtype, first, result",
    [
        ("u4", 7, "i4"),
        ("u4", 4_000_000_000, "i8"),
        ("i8", -(2**63), "i8"),
        ("i8", 2**53, "i8"),
        ("u8", 2**64 - 2, "u8"),
    ],
)
def test_labels_span_the_samples_type(dtype, first, result):
    volume = np.zeros((3, 3, 5), dtype)
    volume[1, 1, 1], volume[1, 1, 3] = first, first + 1
    labels = isoslab.contour(volume, by_label=True).labels
    assert labels.dtype == result and labels.tolist() == [first] * 8 + [first + 1] * 8
    for listed in (first + 1, [first + 1], volume[1, 1, 3:4]):
        mesh = isoslab.contour(volume, listed, by_label=True)
        assert mesh.labels.tolist() == [first + 1] * 8 and mesh.points[:, 2].min() == 2.5


@pytest.mark.parametrize(
    "sign, options",
    [
        (1, {"level": 0.5, "cap": "above"}),
        (-1, {"level": -0.5, "cap": "below"}),
        (1, {"by_label": True}),
    ],
)
def test_connectivity_joins_a_closed_surface(sign, options):
    chain = np.zeros((14, 5, 5), np.int8)
    chain[np.arange(1, 13), 2, np.arange(12) % 2 + 1] = sign
    for connectivity, shells in ((6, 12), (26, 1)):
        points, triangles, _ = isoslab.contour(chain, connectivity=connectivity, **options)
        assert len(points) - len(triangles) / 2 == 2 * shells


@pytest.mark.parametrize("rule", ["auto", "otsu"])
def test_an_automatic_level_lies_between_the_phases(ball, rule):
    binary = np.where(ball > 0, 255, 0).astype(np.uint8)
    assert_identical(isoslab.contour(binary, rule), isoslab.contour(binary, 127.5))


@pytest.mark.parametrize("order", "CF")
def test_preparation(waves, order):
    ndimage = pytest.importorskip("scipy.ndimage")
    volume = np.array(waves, order=order)
    smooth = isoslab.contour(volume, 127.5, prepare=isoslab.Preparation(smooth=1), values=True)
    expected = isoslab.contour(ndimage.gaussian_filter(waves.astype("f4"), 1), 127.5)
    np.testing.assert_allclose(smooth.points, expected.points, atol=1e-3)
    assert set(smooth.values) == {127.5}
    plug = isoslab.contour(volume, 127.5, prepare=isoslab.Preparation(cylinder=(12, 24, 9)))
    assert 8 < np.linalg.norm(plug.points[:, 1:] - (12, 24), axis=1).max() <= 9.001
