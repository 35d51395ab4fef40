"""One volume to one mesh, with each flag."""

import os
from glob import glob
from pathlib import Path

import numpy as np
import pytest
from meshes import area_vectors, crossings, read_ply
from running import contour, counts, error_of, run
from volumes import ball, save, save_bmp_stack, static


def mesh_of(*arguments):
    report = contour(*arguments, "-o", "out.ply")
    mesh = read_ply("out.ply")
    assert counts(report) == (len(mesh.points), len(mesh.triangles))
    return mesh


def test_without_an_output_it_only_counts(device):
    report = contour(save("ball", ball()), "--iso", 75.5, "--device", device)
    assert list(report) == ["points", "triangles", "device", "slabs", "seconds"]
    assert counts(report) == (414, 824)
    assert report["device"].startswith(device)
    assert report["slabs"] >= 1
    assert report["seconds"] > 0
    assert sorted(os.listdir()) == ["ball.mhd", "ball.raw"]


def test_raw_flags_give_the_points_that_numpy_finds(device):
    volume = static().astype(np.uint16) * 200 + 7
    Path("scan.dat").write_bytes(b"seven b" + volume.astype(">u2").tobytes())
    flags = "--dims 19,17,23 --type uint16 --endian big --offset 7 --spacing 0.5,2,3"
    mesh = mesh_of("scan.dat", *flags.split(), "--iso", 30000, "--device", device)
    np.testing.assert_allclose(mesh.points, crossings(volume, 30000) * [0.5, 2, 3], atol=1e-4)


def test_a_dataset_is_chosen_by_name():
    h5py = pytest.importorskip("h5py")
    if "HDF5" not in run("--version").stdout:
        pytest.skip("built without HDF5")
    with h5py.File("run.h5", "w") as file:
        file["static"], file["fields/ball"] = static(), ball()
    assert counts(contour("run.h5", "--dataset", "/fields/ball", "--iso", 75.5)) == (414, 824)


def test_isovalues_follow_each_other_in_the_order_given(device):
    name = save("scan", static())
    first, second = (mesh_of(name, "--iso", iso, "--device", device) for iso in (200.5, 30.5))
    both = mesh_of(name, "--iso", "200.5,999,30.5", "--device", device)
    np.testing.assert_array_equal(both.points, np.concatenate([first.points, second.points]))
    np.testing.assert_array_equal(both.normals, np.concatenate([first.normals, second.normals]))
    shifted = second.triangles + len(first.points)
    np.testing.assert_array_equal(both.triangles, np.concatenate([first.triangles, shifted]))


def test_tetrahedra_give_a_finer_closed_surface(device):
    name = save("ball", ball())
    mesh = mesh_of(name, "--iso", 75.5, "--method", "tetrahedra", "--device", device)
    assert len(mesh.points) > 414
    assert len(mesh.triangles) == 2 * len(mesh.points) - 4


def test_normals(device):
    arguments = (save("ball", ball()), "--iso", 75.5, "--device", device, "--normals")
    assert mesh_of(*arguments, "none").normals is None

    def unit(vectors):
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    mesh = mesh_of(*arguments, "gradient")
    np.testing.assert_allclose(mesh.normals, unit(mesh.points - 10), atol=1e-5)

    mesh = mesh_of(*arguments, "faces")
    sums = np.zeros(mesh.points.shape)
    np.add.at(sums, mesh.triangles, unit(area_vectors(mesh))[:, None])
    np.testing.assert_allclose(mesh.normals, unit(sums), atol=1e-4)


def test_far_from_the_origin_points_are_double(device):
    name = save("far", ball(), origin=(5e6, 0, 0), spacing=(0.01, 0.01, 0.01))
    mesh = mesh_of(name, "--iso", 75.5, "--device", device)
    expected = crossings(ball(), 75.5) * 0.01 + [5e6, 0, 0]
    np.testing.assert_allclose(mesh.points, expected, rtol=0, atol=1e-6)
    refusal = run("contour", name, "--iso", 75.5, "-o", "out.stl", code=1).stderr
    assert "write .ply, .obj or .vtp" in refusal
    assert not Path("out.stl").exists()


def test_an_empty_surface_is_a_valid_file_and_a_warning(device):
    result = run("contour", save("ball", ball()), "--iso", 500, "-o", "out.ply", "--device", device)
    assert "empty" in result.stderr
    assert len(read_ply("out.ply").points) == 0


def test_a_stack_is_one_volume_however_it_is_named():
    save_bmp_stack("stack", static())
    expected = mesh_of(save("scan", static()), "--iso", 99.5)
    for names in (["stack"], ["stack/*.bmp"], ["stack/slice7.bmp"], sorted(glob("stack/*"))):
        os.remove("out.ply")
        np.testing.assert_array_equal(mesh_of(*names, "--iso", 99.5).points, expected.points)


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_never_overwritten(link):
    name = save("scan", static())
    link("scan.raw", "out.ply")
    assert "also an input" in error_of("contour", name, "--iso", 9, "-o", "out.ply", code=2)
    assert Path("out.ply").read_bytes() == static().tobytes()
