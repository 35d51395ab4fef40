"""contour --picture. Testing/Python/test_picture.py looks closer at what a picture shows."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from running import (
    IS_SANITIZED,
    also_on_opencl,
    assert_refused,
    contour,
    counts,
    error_of,
    folder,
    identities,
    ranks,
    results_in,
    run,
)
from test_budgets import MIB, peak_memory
from volumes import ball, plug, save, save_series, save_sparse, sphere, static

Image = pytest.importorskip("PIL.Image")
SMALL = ("--size", "120,90")
FILL = 0.94


def pixels_of(path):
    with Image.open(path) as image:
        assert (image.format, image.mode) == ("PNG", "RGB")
        return np.asarray(image).astype(int)


def draw(*arguments, **options):
    run("contour", *arguments, "--picture", "a.png", *SMALL, **options)
    return pixels_of("a.png")


def box_of(pixels):
    """The left, top, right and bottom of what is not background."""
    y, x = np.nonzero((pixels < 255).any(axis=2))
    return x.min(), y.min(), x.max() + 1, y.max() + 1


def test_the_default_picture():
    text = run("contour", save("ball", ball()), "--iso", 20.5, "--picture", "A.PNG").stdout
    assert text.startswith("A.PNG: ")
    assert box_of(pixels_of("A.PNG")) == pytest.approx((236, 36, 1364, 1164), abs=4)


@also_on_opencl
def test_a_speck_in_a_large_volume_fills_the_picture(device):
    volume = np.full((150, 160, 170), -200, np.float32)
    volume[9:30, 130:151, 20:41] = ball()
    flags = ("--iso", 20.5, "--device", device)
    speck = draw(save("large", volume, origin=(3e8, 0, -1e7)), *flags)
    assert abs(speck - draw(save("ball", ball()), "--iso", 20.5)).mean() < 0.1
    assert np.array_equal(speck, draw("large.mhd", "--iso", 20.5, "--device", "reference"))
    assert box_of(speck) == pytest.approx((17.7, 2.7, 102.3, 87.3), abs=1.2)


@pytest.mark.parametrize("side", [1, -1])
def test_a_direction_matrix_turns_the_picture(side):
    """The first axis is the longest. It is turned to z, with or without a mirror."""
    head = "NRRD0004\ntype: uchar\ndimension: 3\nencoding: raw\nsizes: 40 10 20\nspace dimension: 3"
    head += f"\nspace directions: (0,0,{side}) (1,0,0) (0,1,0)\n\n"
    Path("a.nrrd").write_bytes(head.encode() + bytes([9]) * 8000)
    pixels = draw("a.nrrd", "--iso", 5, "--cap", "above", "--view", "0,0")
    half_width = FILL * 45 * 9 / 39
    assert box_of(pixels) == pytest.approx((60 - half_width, 2.7, 60 + half_width, 87.3), abs=1)
    assert pixels[45, 60, 0] > pixels[45, 60, 2]  # a front


@pytest.mark.parametrize(
    "surface",
    [
        "--iso 60,120",
        "--cylinder auto --smooth 1 --iso auto --cap below --min-size 9",
        "--labels 30,31,200 --crop 30,30,0",
    ],
)
def test_the_picture_is_the_same_however_it_is_made(device, surface):
    arguments = (save("plug", plug()), *surface.split())
    plain = contour(*arguments, "-o", "plain.ply")
    expected = draw(*arguments, "--device", "reference")
    assert len(np.unique(expected)) > 100
    drawn = contour(*arguments, "-o", "a.ply", "--picture", "b.png", *SMALL, "--device", device)
    assert counts(drawn) == counts(plain)
    assert Path("a.ply").read_bytes() == Path("plain.ply").read_bytes()
    assert Path("a.png").read_bytes() == Path("b.png").read_bytes()
    for flags, simd in (
        (("--device", device, "--threads", 5, "--host-memory", "12M", "--device-memory", "8M"), ""),
        (("--device", f"{device},cpu", "--threads", 1, "-o", "a.stl"), "plain"),
    ):
        environment = os.environ | {"ISOSLAB_SIMD": simd} if simd else None
        assert np.array_equal(draw(*arguments, *flags, env=environment), expected), flags


@pytest.mark.parametrize("surface", ["--iso auto", "--labels all -o a.ply"])
def test_the_budget_that_an_error_states_works(surface):
    """It has room for the densest layer that could be, so a little less may do."""
    arguments = (save("ball", sphere(5, 24)), *surface.split(), "--device", "cpu")
    asked = ("contour", *arguments, "--picture", "a.png", *SMALL, "--host-memory")
    smallest = int(re.search(r"--host-memory (\d+)K", error_of(*asked, 1))[1])
    assert "too small" in error_of(*asked, f"{smallest * 4 // 5}K")
    assert not Path("a.png").exists()
    assert np.array_equal(draw(*arguments, "--host-memory", f"{smallest}K"), draw(*arguments))


@pytest.mark.skipif(IS_SANITIZED, reason="sanitizers take memory of their own")
def test_the_mesh_is_never_held():
    scan = save_sparse("scan", (600, 256, 256), static(shape=(28, 256, 256)))
    flags = ("--iso", 127.5, "--device", "cpu", "--host-memory", "32M")
    points, triangles = counts(contour(scan, *flags))
    assert 24 * points + 12 * triangles > 120 * MIB
    assert peak_memory(scan, *flags, "--picture", "a.png", "--size", "200,150") <= 96 * MIB


@pytest.mark.parametrize(
    ("volume", "reason"), [(static() // 4, "no isovalue lies"), (static()[:1], "one sample thick")]
)
def test_an_empty_surface_gives_a_white_picture_and_a_warning(volume, reason):
    result = run("contour", save("a", volume), "--iso", 99.5, "--picture", "a.png", *SMALL)
    assert reason in result.stderr
    assert (pixels_of("a.png") == 255).all()


@pytest.mark.parametrize(
    ("words", "reason", "code"),
    [
        ("--picture a.jpg", "ends in .png", 2),
        ("--picture a.png --size 800", "a width and a height", 2),
        ("--picture a.png --size 0,5", "a width and a height", 2),
        ("--picture a.png --size 8193,5", "from 1 to 8192", 2),
        ("--picture a.png --size 5.5,5", "a width and a height", 2),
        ("--picture a.png --view 30", "an azimuth and an elevation", 2),
        ("--picture a.png --view nan,0", "an azimuth and an elevation", 2),
        ("--size 80,60", "--size needs --picture", 2),
        ("--view 0,0 -o a.ply", "--view needs --picture", 2),
        ("--picture absent/a.png -o a.ply", "absent/a.png", 1),
        ("--picture a.png -o absent/a.ply", "absent/a.ply", 1),
    ],
)
def test_bad_flags_are_refused(words, reason, code):
    scan = save("scan", static())
    assert_refused("contour", scan, "--iso", 99.5, *words.split(), reason=reason, code=code)


def test_the_slices_of_a_scan_are_never_replaced():
    names = [f"s_{z:04}.png" for z in range(4)]
    for name, picture in zip(names, static()[:4], strict=True):
        Image.fromarray(picture).save(name)
    asked = ("contour", "--iso", 99.5, *SMALL, "--picture")
    assert_refused(*asked, names[2], names[0], reason="also an input", code=2)
    assert_refused(*asked, *names, reason="Isoslab did not draw", code=2)
    assert_refused(*asked, "s.png", *save_series(2), reason="Isoslab did not draw", code=2)
    for _ in range(2):
        run(*asked, "mine.png", *names)


def growing_balls():
    return [save(f"ball{radius}", sphere(radius, 24)) for radius in (3, 6, 9)]


def test_a_series_has_a_picture_a_step_from_one_camera():
    text = run("contour", *growing_balls(), "--iso", 99, "--picture", "a.png", *SMALL).stdout
    assert text.startswith("a_0000.png to a_0002.png: ")
    boxes = np.array([box_of(pixels_of(f"a_000{step}.png")) for step in range(3)])
    assert (boxes[:, 2] - boxes[:, 0]) / (boxes[2, 2] - boxes[2, 0]) == pytest.approx(
        [1 / 3, 2 / 3, 1], abs=0.06
    )
    assert not Path("a.pvd").exists()


@pytest.mark.parametrize("output", [(), ("-o", "a.vtp")])
def test_a_series_resumes_only_what_is_whole(output):
    arguments = ("contour", *growing_balls(), "--iso", 99, *output)
    drawn = (*arguments, "--picture", "a.png", *SMALL)
    run(*arguments)
    assert "already done" not in run(*drawn).stdout
    before = identities("a_*")
    assert "3 of them already done" in run(*drawn).stdout
    assert identities("a_*") == before
    for lost in Path().glob("a_0001.*"):
        whole = lost.read_bytes()
        lost.unlink()
        assert "2 of them already done" in run(*drawn).stdout
        lost.write_bytes(whole[:100])
        assert "2 of them already done" in run(*drawn).stdout
        assert lost.read_bytes() == whole
    assert "already done" not in run(*drawn, "--view", "0,0").stdout


def test_ranks_share_a_series():
    arguments = ("contour", *growing_balls(), "--iso", 99, *SMALL, "--picture")
    run(*arguments, folder("alone") / "a.png")
    run(*arguments, folder("shared") / "a.png", launcher=ranks(2))
    assert results_in("shared") == results_in("alone")
