"""The guarantees and the quality of finished contours, by a checker that shares no code with them."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from guarantees import assert_guarantees, assert_sound, facts
from meshes import area, enclosed_volume, read_ply, surface
from running import IS_SANITIZED, also_on_opencl, contour, counts, error_of, run
from scans import real_file, unzipped
from volumes import save, sphere, static

FINISHED = "--smooth-mesh", 20, "--simplify", 0.5
PORES = "--iso", 127.5, "--cap", "below"
NO_CAPS = (-1,) * 3 + (1000,) * 3  # a box that nothing touches
not_sanitized = pytest.mark.skipif(IS_SANITIZED, reason="it takes too long under a sanitizer")


def blobs(seed, shape=(18, 14, 15)):
    """A random field that is smooth over a few samples."""
    rng = np.random.default_rng(seed)
    places = np.indices(shape).reshape(3, -1).T
    waves = np.sin(places @ rng.normal(0, 0.45, (3, 12)) + rng.uniform(0, 7, 12))
    return np.float32(127.5 + 30 * waves.sum(axis=1).reshape(shape))


def check_each_step(flags, box, voxel=1, steps=10, tolerance=0.5):
    """Smoothing against the raw surface, and simplifying against the smoothed one."""
    raw = contour(*flags, "-o", "raw.ply")
    smoothing = "--smooth-mesh", steps
    contour(*flags, *smoothing, "-o", "smooth.ply")
    if steps:
        assert assert_guarantees("raw.ply", "smooth.ply", voxel, box)["distance"] > 0
    if "--labels" not in flags:  # whose points come in another order
        moves = read_ply("smooth.ply").points - read_ply("raw.ply").points
        assert np.linalg.norm(moves, axis=1).max() <= voxel * (1 + 1e-5)
    report = contour(*flags, *smoothing, "--simplify", tolerance, "-o", "small.ply")
    assert (report["points_before"], report["triangles_before"]) == counts(raw)
    assert report["triangles"] < raw["triangles"]
    assert report["error_bound"] <= tolerance
    return assert_guarantees("smooth.ply", "small.ply", report["error_bound"] * voxel, box)


@pytest.mark.parametrize("seed", range(8))
def test_random_fields_keep_every_guarantee(seed, device):
    """Between them, the seeds have noise, binary samples, open borders and uneven spacing."""
    rng = np.random.default_rng(seed)
    field = static(seed, (10, 11, 12)) if seed % 4 == 3 else blobs(seed)
    field = np.uint8(field >= 127.5) * 255 if seed % 4 == 1 else field
    spacing = rng.choice([0.5, 0.75, 1.5], 3) if seed % 2 == 0 else np.ones(3)
    flags = [save("field", field, spacing=spacing), "--iso", 127.5, "--device", device]
    flags += ["--cap", ["above", "below", "none"][seed % 3]]
    flags += ["--connectivity", 26] if seed in (3, 4) else []
    flags += ["--method", "tetrahedra"] if seed == 6 else []
    box = 0, 0, 0, *(spacing * (np.array(field.shape[::-1]) - 1))
    steps, tolerance = [10, 0, 25][seed // 3], rng.choice([0.1, 0.5, 2])
    found = check_each_step(
        flags, NO_CAPS if "none" in flags else box, spacing.min(), steps, tolerance
    )
    if seed % 3 != 2:
        assert_sound(found["after"])


@not_sanitized
@pytest.mark.parametrize(
    ("archive", "flags"),
    [("ketton", PORES), ("soil_bean_bucket_100", ("--iso", 131, "--cap", "above"))],
)
def test_real_scans_keep_every_guarantee(archive, flags, device):
    flags = unzipped(f"rock/{archive}.zip"), "--crop", "60,89,60,89,30,49", *flags
    assert_sound(check_each_step((*flags, "--device", device), (60, 60, 30, 89, 89, 49))["after"])


@not_sanitized
def test_an_open_head_with_uneven_voxels_keeps_every_guarantee():
    flags = real_file("volumes/headsq/quarter.nhdr"), "--iso", 1150, "--crop", "0,63,0,63,20,31"
    found = check_each_step(flags, NO_CAPS, voxel=1.5)
    assert found["after"]["open_edges"] > 0


def shared_wall(path):
    """The area of the triangles that another label has too."""
    mesh = read_ply(path)
    _, places = np.unique(mesh.points, axis=0, return_inverse=True)
    corners = np.sort(places.ravel()[mesh.triangles], axis=1)
    _, kinds, copies = np.unique(corners, axis=0, return_inverse=True, return_counts=True)
    return area(mesh._replace(triangles=mesh.triangles[copies[kinds.ravel()] > 1]))


@not_sanitized
def test_the_frogs_labels_keep_their_guarantees_and_their_common_walls(device):
    flags = real_file("volumes/frogtissue.mhd"), "--labels", "all", "--device", device
    flags += "--crop", "240,279,240,279,64,79"
    found = check_each_step(flags, (240, 240, 96, 279, 279, 118.5))
    assert_sound(found["after"])
    walls = [shared_wall(name) for name in ("raw.ply", "smooth.ply", "small.ply")]
    assert walls[0] > 500
    assert walls[2] == pytest.approx(walls[1], rel=0.1)
    assert walls[1] > 0.8 * walls[0]


@not_sanitized
def test_berea_has_an_eighth_of_its_triangles_and_few_slivers(device):
    flags = unzipped("rock/berea.zip"), "--crop", 150, *PORES, "--device", device
    contour(*flags, "-o", "raw.ply")
    report = contour(*flags, *FINISHED, "-o", "small.ply")
    assert report["triangles"] <= report["triangles_before"] / 8
    assert_sound(found := facts("small.ply"))
    assert found["slivers"] < 0.005 * found["triangles"]
    assert found["volume"] == pytest.approx(enclosed_volume(read_ply("raw.ply")), rel=0.01)


@not_sanitized
@pytest.mark.skipif(not shutil.which("tetgen"), reason="no TetGen")
def test_tetgen_finds_no_crossing_and_needs_fewer_tetrahedra():
    """Debian's program gives up on the raw surface, which the later version in PyPI takes."""
    tetgen = pytest.importorskip("tetgen")
    flags = unzipped("rock/berea.zip"), "--crop", 182, *PORES
    contour(*flags, *FINISHED, "--patches", "-o", "small.stl")
    printed = subprocess.run(["tetgen", "-d", "small.stl"], capture_output=True, check=True).stdout
    assert b"No faces are intersecting" in printed
    raw, small = (
        tetgen.TetGen(mesh.points.astype(float), mesh.triangles.copy()).tetrahedralize(
            switches="pQ"
        )[1]
        for mesh in (surface(*flags), surface(*flags, *FINISHED))
    )
    assert 0 < len(small) < len(raw) / 5


def test_a_binary_ball_gets_its_true_area():
    flags = save("ball", sphere(40, 86)), "--iso", 127.5
    contour(*flags, "--smooth-mesh", 20, "-o", "ball.ply")
    assert area(read_ply("ball.ply")) == pytest.approx(4 * np.pi * 40**2, rel=0.01)


@also_on_opencl
def test_bytes_do_not_depend_on_the_device_or_the_budget(device):
    flags = save("tall", blobs(1, (90, 14, 15))), *PORES, *FINISHED, "--patches", "--fill-cavities"
    expected = contour(*flags, "--device", "reference", "-o", "a.vtp")
    flags += "--device", device, "-o", "b.vtp"
    least = re.search(r"--host-memory (\w+)", error_of("contour", *flags, "--host-memory", 1))[1]
    for resources in (), ("--host-memory", least, "--threads", 1):
        assert contour(*flags, *resources)["error_bound"] == expected["error_bound"]
        assert Path("a.vtp").read_bytes() == Path("b.vtp").read_bytes()


def test_a_target_is_met_or_refused():
    flags = save("field", blobs(2)), *PORES
    contour(*flags, "-o", "raw.ply")
    report = contour(*flags, "--target-triangles", 800, "-o", "small.ply")
    assert 600 < report["triangles"] <= 800
    assert_guarantees("raw.ply", "small.ply", report["error_bound"])
    assert "topology" in error_of("contour", *flags, "--target-triangles", 8, "-o", "none.ply")
    assert "triangles" in error_of("contour", *flags, "--target-triangles", 800, "--simplify", 0.01)
    assert not Path("none.ply").exists()


def test_cavities_go_with_all_that_is_in_them():
    nested = sphere(12, 30) - sphere(8, 30) + sphere(4, 30)
    for flags in ("--iso", 127.5), ("--labels", 255):
        contour(save("nested", nested), *flags, "--fill-cavities", "-o", "filled.ply")
        contour(save("solid", sphere(12, 30)), *flags, "-o", "solid.ply")
        assert facts("filled.ply") == facts("solid.ply")


def test_a_series_reports_the_same_when_it_is_resumed():
    flags = *(save(f"step{i}", blobs(i)) for i in range(2)), *PORES, *FINISHED, "-o", "out.vtp"
    first, second = (contour(*flags) | {"seconds": 0} for _ in range(2))
    assert first == second
    assert first["triangles_before"] > first["triangles"] > 0 < first["error_bound"]
    printed = run("contour", *flags).stdout
    assert f"from {first['triangles_before']:,} triangles within" in printed
    assert "2 of them already done" in printed
