"""Pictures of meshes, against the shapes that they must show."""

import io
import subprocess
import sys
from dataclasses import replace

import isoslab
import numpy as np
import pytest
from PIL import Image

SIZE = (160, 120)
FILL = 0.94


def pixels_of(mesh, view=None, size=SIZE, **settings):
    return mesh.picture(size, view, **settings).pixels.astype(int)


def command_picture(folder, flags):
    words = f"contour a.raw --type float32 --picture a.png --size 160,120 {flags}"
    subprocess.run([sys.executable, "-m", "isoslab", *words.split()], cwd=folder, check=True)
    return np.asarray(Image.open(folder / "a.png"))


def covered(pixels):
    return (pixels < 255).any(axis=2)


def extent(mask):
    """The width and the height."""
    return tuple(int(np.ptp(indices)) + 1 for indices in np.nonzero(mask)[::-1])


@pytest.mark.parametrize("view", [None, (0, 0), (200, -50), (10, 90)])
@pytest.mark.parametrize("size", [(160, 120), (90, 131)])
def test_a_ball_is_a_centred_disc_that_fills_the_shorter_side(ball, view, size):
    picture = isoslab.contour(ball, 0.0).picture(size, view)
    assert (picture.pixels.shape, picture.pixels.dtype) == ((*size[::-1], 3), np.uint8)
    y, x = np.indices(size[::-1]) + 0.5
    beyond = np.hypot(x - size[0] / 2, y - size[1] / 2) - FILL * min(size) / 2
    assert covered(picture.pixels)[beyond < -1.2].all()
    assert not covered(picture.pixels)[beyond > 1].any()


def test_a_ball_is_lit_from_the_upper_left_and_its_edge_is_smooth(ball):
    light = pixels_of(isoslab.contour(ball, 0.0)).sum(axis=2)
    assert light[35, 55] > light[60, 80] > light[85, 105]
    # Along the dark edge, partly covered pixels take every shade up to the background's.
    dark_edge = light[60:, 80:]
    shares = (dark_edge[dark_edge < 765] - light[95, 115]) / (765 - light[95, 115])
    assert np.histogram(shares, 4, (0.2, 1))[0].min() >= 4


def test_the_view_follows_its_angles_and_labels_differ_in_colour():
    places = np.array([(3, 3, 3), (23, 3, 3), (3, 23, 3), (3, 3, 23)])
    labels = np.zeros((27, 27, 27), np.uint8)
    for label, place in zip((10, 20, 30, 40), places):
        labels[tuple(slice(index - 2, index + 3) for index in place)] = label
    mesh = isoslab.contour(labels, by_label=True)
    assert mesh.surface_sizes == tuple(np.unique(mesh.labels, return_counts=True)[1])
    # Orange, blue, red and green.
    hues = np.array([(240, 176, 112), (88, 156, 222), (222, 92, 88), (110, 196, 132)], float)
    hues /= np.linalg.norm(hues, axis=1, keepdims=True)
    for view, right, up, seen in [
        ((0, 0), (1, 0, 0), (0, 0, 1), (0, 1, 3)),
        ((90, 0), (0, 1, 0), (0, 0, 1), (1, 2, 3)),
        ((0, 90), (1, 0, 0), (0, 1, 0), (3, 1, 2)),
        ((0, 180), (1, 0, 0), (0, 0, -1), (2, 1, 3)),
    ]:
        pixels = pixels_of(mesh, view, (100, 100))
        for label in seen:
            offset = 3.3 * (places[label] - 13)
            colour = pixels[int(50 - offset @ up), int(50 + offset @ right)]
            assert colour.max() < 255 and np.argmax(hues @ colour) == label, view


def test_many_labels_have_many_colours():
    labels = np.zeros((24, 3, 24), np.uint8)
    labels[:, 1] = np.kron(np.arange(1, 37).reshape(6, 6), np.ones((4, 4)))
    pixels = pixels_of(isoslab.contour(labels, by_label=True), (0, 0), (128, 128))
    colours = pixels[14::20, 14::20].reshape(36, 3)
    assert np.sort(abs(colours[:, None] - colours).sum(axis=2))[:, 1].min() > 10


@pytest.mark.parametrize("allow_degenerate", [True, False])
def test_each_level_has_its_colour(ball, allow_degenerate):
    half = ball[:, 11:]
    mesh = isoslab.contour(half, [0.0, 0.25, 99, 4.0], allow_degenerate=allow_degenerate)
    alone = [len(isoslab.contour(half, level).triangles) for level in (0.0, 0.25, 99, 4.0)]
    assert mesh.surface_sizes == tuple(alone)
    pixels = pixels_of(mesh, (0, 0))
    assert np.argmax(pixels[60, 80]) == 1 and np.argmax(pixels[60, 120]) == 2


@pytest.mark.parametrize("levels", [(0.0, 3.3), (3.3, 0.0)])
@pytest.mark.parametrize(("cap", "sign"), [("above", 1), ("below", -1)])
def test_the_inner_of_two_caps_shows_whole(ball, levels, cap, sign, tmp_path):
    half, view, levels = sign * ball[:, 11:], (20, 15), [sign * level for level in levels]
    pixels = pixels_of(isoslab.contour(np.asfortranarray(half), levels, cap=cap), view)
    is_inner = covered(pixels) & ((pixels[..., 2] > pixels[..., 0]) == (levels[0] == 0))
    rows = is_inner[is_inner.any(axis=1)]
    assert len(rows) == pytest.approx(4 / 7.3 * FILL * SIZE[1], abs=4)
    assert (np.diff(rows, axis=1).sum(axis=1) == 2).all()  # A disc has one run in each row.

    half.T.tofile(tmp_path / "a.raw")
    words = f"--dims 20,13,29 --iso {levels[0]},{levels[1]} --cap {cap} --view 20,15"
    assert abs(command_picture(tmp_path, words) - pixels).mean() < 0.05


def test_spacing_shapes_the_picture_but_neither_scale_nor_origin_does(ball):
    width, height = extent(
        covered(pixels_of(isoslab.contour(ball, 0.0, spacing=(2, 1, 1)), (0, 0)))
    )
    assert width == pytest.approx(FILL * SIZE[0], abs=2)
    assert height == pytest.approx(width / 2, abs=2)
    expected = pixels_of(isoslab.contour(ball, 0.0))
    for geometry in ({"spacing": 1e-9}, {"spacing": 1e12}, {"origin": (4e9, -1e8, 1e7)}):
        assert abs(pixels_of(isoslab.contour(ball, 0.0, **geometry)) - expected).mean() < 0.05


def test_a_back_has_its_own_colour(ball):
    front = pixels_of(isoslab.contour(ball, 0.0))[60, 80]
    back = pixels_of(isoslab.contour(-ball, 0.0))[60, 80]
    assert front[0] > front[2] + 30 and back[2] > back[0] + 30 and back.min() > 80


def test_a_pit_is_darker_than_the_plain_around_it():
    block = np.ones((41, 41, 12), np.float32)
    plain = pixels_of(isoslab.contour(block, 0.5, cap="above"), (0, 90)).sum(axis=2)
    assert np.ptp(plain[15:105, 35:125]) < 20
    block[17:24, 17:24, 6:] = 0
    pitted = pixels_of(isoslab.contour(block, 0.5, cap="above"), (0, 90)).sum(axis=2)
    assert pitted[60, 80] < 0.75 * plain[60, 80]
    assert np.array_equal(pitted[15:40], plain[15:40])


def test_a_mesh_without_normals_or_of_other_types_is_drawn(ball):
    mesh = isoslab.contour(ball, 0.0)
    expected = pixels_of(mesh)
    assert 0.1 < abs(pixels_of(replace(mesh, normals=None)) - expected).mean() < 4
    others = replace(
        mesh,
        points=np.asfortranarray(mesh.points),
        triangles=mesh.triangles.astype(np.uint16),
        normals=mesh.normals.astype(float),
    )
    assert np.array_equal(pixels_of(others), expected)
    with_strays = replace(
        mesh,
        points=np.vstack([mesh.points, np.float32([[np.nan, 0, 0], [np.inf, 1, 2]])]),
        normals=np.vstack([mesh.normals, mesh.normals[:2]]),
    )
    assert np.array_equal(pixels_of(with_strays), expected)
    assert covered(pixels_of(replace(mesh, triangles=mesh.triangles[:200]))).any()


def test_an_empty_mesh_is_white_and_any_size_works(ball):
    assert (pixels_of(isoslab.contour(ball, 99.0)) == 255).all()
    for size in ((1, 1), (8192, 1), (1, 300)):
        assert covered(pixels_of(isoslab.contour(ball, 0.0), size=size)).any()


@pytest.mark.parametrize("cap", [None, "above"])
def test_devices_threads_and_budgets_change_no_pixel(waves, gpu, cap):
    mesh = isoslab.contour(waves, [100.5, 150.5], cap=cap)
    expected = pixels_of(mesh, device="reference")
    with pytest.raises(isoslab.BudgetError) as refusal:
        pixels_of(mesh, device="cpu", host_memory=1)
    least = refusal.value.needed_host_memory
    for settings in (
        {"device": "cpu", "threads": 1},
        {"device": "cpu", "threads": 5},
        {"device": "cpu", "host_memory": least},
        {"device": gpu},
    ):
        picture = mesh.picture(SIZE, **settings)
        assert np.array_equal(picture.pixels, expected), settings
        assert picture.report.peak_host_bytes <= settings.get("host_memory", np.inf)


def test_the_command_draws_the_same_picture(ball, tmp_path):
    ball.T.tofile(tmp_path / "a.raw")
    expected = pixels_of(isoslab.contour(np.asfortranarray(ball), 0.0))
    assert np.array_equal(command_picture(tmp_path, "--dims 20,24,29 --iso 0"), expected)


def test_progress_rises_and_can_cancel(ball):
    mesh, fractions = isoslab.contour(ball, 0.0), []
    mesh.picture(SIZE, progress=fractions.append)
    assert fractions == sorted(fractions) and len(fractions) > 3 and fractions[-1] == 1
    with pytest.raises(ZeroDivisionError):
        mesh.picture(SIZE, progress=lambda fraction: 1 / (fraction < 0.7))


def test_saving(ball, tmp_path):
    picture = isoslab.contour(ball, 0.0).picture(SIZE)
    (tmp_path / "link.PNG").symlink_to("a.png")
    picture.save(tmp_path / "link.PNG")
    assert np.array_equal(Image.open(tmp_path / "a.png"), picture.pixels)
    with pytest.raises(ValueError, match="must end in .png"):
        picture.save(str(tmp_path / "a.jpg"))
    with pytest.raises(FileNotFoundError, match="absent'"):
        picture.save(tmp_path / "absent" / "a.png")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.png", "link.PNG"]


def test_ipython_shows_meshes_and_pictures(ball):
    formatter = pytest.importorskip("IPython.core.formatters").DisplayFormatter()
    mesh = isoslab.contour(ball, 0.0)
    for shown, size in ((mesh, (640, 480)), (mesh.picture(SIZE), SIZE)):
        forms, _ = formatter.format(shown)
        assert np.array_equal(Image.open(io.BytesIO(forms["image/png"])), mesh.picture(size).pixels)


@pytest.mark.parametrize(
    ("arguments", "members", "error", "reason"),
    [
        ({"size": 800}, {}, ValueError, "a width and a height"),
        ({"size": (0, 5)}, {}, ValueError, "width is 0"),
        ({"size": (5, 8193)}, {}, ValueError, "height is 8193"),
        ({"size": (5.5, 5)}, {}, TypeError, "must be an integer"),
        ({"view": (1, 2, 3)}, {}, ValueError, "an azimuth and an elevation"),
        ({"view": (np.nan, 0)}, {}, ValueError, "must be finite"),
        ({}, {"points": np.zeros((4, 2))}, ValueError, "points have the shape"),
        ({}, {"normals": np.zeros((4, 3))}, ValueError, "but 4 normals"),
        ({"size": SIZE}, {"triangles": np.array([[0, 1, 10**6]])}, ValueError, "point"),
    ],
)
def test_bad_input_is_named(ball, arguments, members, error, reason):
    with pytest.raises(error, match=reason):
        replace(isoslab.contour(ball, 0.0), **members).picture(**arguments)
