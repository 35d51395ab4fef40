"""Meshes on their way to files and to other libraries. test_open.py compares with the command."""

from dataclasses import replace

import isoslab
import numpy as np
import pytest


@pytest.fixture
def shells(ball):
    return isoslab.Volume(ball, unit="um").contour([0, 3], values=True)


def corners(mesh):
    return mesh.points[mesh.triangles]


@pytest.mark.parametrize("extension", ["ply", "stl", "obj"])
def test_a_saved_mesh_reads_back_also_after_an_edit(shells, tmp_path, extension):
    path = tmp_path / f"mesh.{extension}"
    shuffled = np.random.default_rng(1).permutation(shells.triangles)
    for triangles in (shells.triangles, shuffled, shuffled[::3]):
        mesh = replace(shells, triangles=triangles)
        mesh.save(path)
        read = isoslab.read_mesh(path)
        np.testing.assert_array_equal(corners(read).astype(np.float32), corners(mesh))


@pytest.mark.parametrize("extension", ["ply", "stl", "obj"])
def test_a_read_mesh_has_its_unit_and_patches(waves, tmp_path, extension):
    mesh = isoslab.Volume(waves, unit="um").contour(127.5, cap="above", patches=True)
    mesh.save(tmp_path / f"mesh.{extension}")
    read = isoslab.read_mesh(tmp_path / f"mesh.{extension}")
    assert read.unit == "um" or extension == "stl"  # Named solids leave it no room.
    np.testing.assert_array_equal(np.bincount(read.patches), np.bincount(mesh.patches))


def test_labels_follow_their_triangles(tmp_path):
    labels = np.zeros((5, 5, 9), np.uint64)
    labels[1:4, 1:4, 1:4], labels[1:4, 1:4, 5:8] = 7, 2**63 + 1
    mesh = isoslab.contour(labels, by_label=True)
    replace(mesh, labels=mesh.labels[::-1]).save(tmp_path / "mesh.obj")
    groups = [line for line in (tmp_path / "mesh.obj").read_text().splitlines() if line[0] == "g"]
    assert groups == [f"g label_{2**63 + 1}", "g label_7"]


def test_what_cannot_be_saved_leaves_no_file(shells, ball, tmp_path):
    far = isoslab.contour(ball, 0, origin=1e9)
    for mesh, name, cause in (
        (shells, "mesh.xyz", r"\.ply"),
        (shells, "absent/mesh.ply", "absent"),
        (replace(shells, triangles=shells.triangles + 1), "mesh.ply", "beyond"),
        (replace(shells, normals=shells.normals[1:]), "mesh.ply", "normals"),
        (far, "mesh.stl", "float32"),
    ):
        with pytest.raises(isoslab.Error, match=cause):
            mesh.save(tmp_path / name)
    assert not list(tmp_path.iterdir())
    isoslab.contour(ball, 0, precision="float64").save(tmp_path / "near.stl")
    isoslab.contour(ball, 99).save(tmp_path / "empty.ply")
    assert b"element face 0" in (tmp_path / "empty.ply").read_bytes()


def test_trimesh(shells):
    pytest.importorskip("trimesh")
    surface = shells.to_trimesh()
    assert surface.is_watertight
    assert surface.volume == pytest.approx(4 / 3 * np.pi * (7.3**3 + 4.3**3), rel=0.02)
    np.testing.assert_array_equal(surface.vertex_attributes["Isovalue"], shells.values)
    assert surface.convert_units("mm").extents.max() == pytest.approx(14.6e-3, rel=0.01)
