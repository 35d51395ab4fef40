"""Patches, finishing while contouring, and isoslab.simplify()."""

import ctypes
import zipfile

import isoslab
import numpy as np
import pytest
from isoslab import _bindings as c
from isoslab._native import Handle, io


def waves(shape=(20, 22, 24)):
    i, j, k = np.indices(shape)
    return np.float32(np.sin(0.5 * i) + np.sin(0.4 * j + 1) + np.sin(0.45 * k + 2))


def euler(mesh):
    ids = mesh.triangles.astype(np.int64)
    edges = np.unique(np.sort([ids, np.roll(ids, 1, axis=1)], axis=0).reshape(2, -1), axis=1)
    return len(mesh.points) - edges.shape[1] + len(ids)


def assert_patches_lie_in_their_faces(mesh, shape):
    corners = mesh.points[mesh.triangles]
    assert set(mesh.patches) == set(range(7))
    for axis, name in enumerate("xyz"):
        for side, place in (("min", 0), ("max", shape[axis] - 1)):
            is_there = (corners[..., axis] == place).all(axis=1)
            assert np.array_equal(is_there, mesh.patches == isoslab.PATCHES.index(name + side))


@pytest.mark.parametrize("order", "CF")
def test_patches_are_named_for_the_axes_of_the_points(order, tmp_path):
    volume = np.asarray(waves(), order=order)
    mesh = isoslab.contour(volume, [0.1, 0.9], cap="above", patches=True)
    assert_patches_lie_in_their_faces(mesh, volume.shape)
    mesh.save(tmp_path / "kept.obj")
    isoslab.write_contour(volume, tmp_path / "streamed.obj", [0.1, 0.9], cap="above", patches=True)
    assert (tmp_path / "kept.obj").read_text() == (tmp_path / "streamed.obj").read_text()
    assert "\ng isovalue_0.9_zmax\n" in (tmp_path / "kept.obj").read_text()


def test_a_3mf_file_in_zip64_holds_the_same_model(tmp_path):
    mesh = isoslab.contour(waves(), 0.1, normals=None)
    mesh.save(tmp_path / "narrow.3mf")
    piece = c.Mesh(points=mesh.points.ctypes.data, triangles=mesh.triangles.ctypes.data)
    piece.point_count, piece.triangle_count = len(mesh.points), len(mesh.triangles)
    piece.point_type, piece.index_type = c.FLOAT32, c.INT32
    with Handle("sink") as sink:
        path, options = bytes(tmp_path / "wide.3mf"), c.SinkOptions(wide_indices=1)
        sink.check(io.isoslab_sink_open(sink.address, path, options))
        sink.check(io.isoslab_sink_write(sink.address, 0, ctypes.byref(piece)))
        sink.check(io.isoslab_sink_finish(sink.address))
    with zipfile.ZipFile(tmp_path / "narrow.3mf") as narrow, zipfile.ZipFile(path.decode()) as wide:
        assert [each.extract_version for each in wide.infolist()] == [45] * 3
        assert all(narrow.read(name) == wide.read(name) for name in narrow.namelist())


def test_a_contour_is_finished_and_reports_its_bound():
    plain = isoslab.contour(waves(), 0.1, cap="above", spacing=2)
    options = {"cap": "above", "smooth_mesh": 5, "simplify": 0.3, "patches": True}
    mesh = isoslab.contour(waves(), 0.1, **options)
    report = mesh.report
    assert (report.points_before, report.triangles_before) == tuple(map(len, plain[:2]))
    assert 0 < report.error_bound <= 0.3
    assert len(mesh.triangles) < len(plain.triangles) / 3
    assert euler(mesh) == euler(plain)
    assert_patches_lie_in_their_faces(mesh, waves().shape)
    assert plain.report.error_bound == plain.report.triangles_before == 0


def test_simplify_keeps_all_that_a_mesh_has():
    plain = isoslab.contour(waves(), [0.1, 1.5], values=True, gradients=True)
    plain.unit = "mm"
    mesh = isoslab.simplify(plain, 0.4)
    assert len(mesh.triangles) < len(plain.triangles) / 2
    assert 0 < mesh.report.error_bound <= 0.4
    assert euler(mesh) == euler(plain)
    assert (mesh.unit, mesh.levels) == ("mm", plain.levels)
    for name in "points", "values", "gradients":
        assert np.array_equal(getattr(mesh, name), getattr(plain, name)[mesh.source_points])
    levels = np.repeat(np.float32(mesh.levels), mesh.surface_sizes)
    assert np.array_equal(mesh.values[mesh.triangles[:, 0]], levels)
    assert np.linalg.norm(mesh.normals, axis=1) == pytest.approx(1, abs=1e-5)
    labelled = isoslab.contour(np.uint8(waves() > 0) + 1, by_label=True, patches=True)
    mesh = isoslab.simplify(labelled, 0.5)
    assert len(mesh.triangles) < len(labelled.triangles) / 2
    assert np.array_equal(mesh.labels, np.repeat([1, 2], mesh.surface_sizes))
    assert_patches_lie_in_their_faces(mesh, waves().shape)


def test_simplify_takes_plain_arrays_and_a_target():
    plain = isoslab.contour(waves(), 0.1, cap="above")
    soup = plain.points[plain.triangles].reshape(-1, 3).astype(float)
    mesh = isoslab.simplify((soup, np.arange(len(soup)).reshape(-1, 3)), target_triangles=2000)
    assert 1500 < len(mesh.triangles) <= 2000
    assert (euler(mesh), mesh.normals, mesh.points.dtype) == (euler(plain), None, float)
    assert 0 < isoslab.simplify(plain).report.error_bound <= 0.023
    assert_patches_lie_in_their_faces(isoslab.simplify(plain, patches=True), waves().shape)
    with pytest.raises(isoslab.TooManyTrianglesError):
        isoslab.simplify(plain, target_triangles=8)


def test_bad_tolerances_and_meshes_are_refused():
    points, triangles, _ = isoslab.contour(waves(), 0.1)
    for tolerance in -1, float("nan"), float("inf"):
        with pytest.raises(isoslab.ArgumentError, match="simplif"):
            isoslab.simplify((points, triangles), tolerance)
        with pytest.raises(isoslab.ArgumentError, match="simplif"):
            isoslab.contour(waves(), 0.1, simplify=tolerance)
    with pytest.raises(isoslab.ArgumentError, match="point"):
        isoslab.simplify((points[:-1], triangles), 1)
    with pytest.raises(isoslab.ArgumentError, match="finite"):
        isoslab.simplify((points * np.nan, triangles), 1)
    with pytest.raises(TypeError, match="points, triangles"):
        isoslab.simplify(points, 1)


@pytest.mark.parametrize("extension", ["ply", "obj", "stl", "vtp"])
def test_a_damaged_file_with_patches_is_read_or_refused(extension, tmp_path):
    path, rng = tmp_path / f"a.{extension}", np.random.default_rng(3)
    isoslab.contour(waves((3, 3, 3)), 2.1, cap="above", patches=True).save(path)
    whole, refusals = np.frombuffer(path.read_bytes(), np.uint8), 0
    for _ in range(200):
        damaged = whole.copy()
        damaged[rng.integers(len(whole), size=2)] = rng.choice(list(b"09-A \n\xff"), 2)
        path.write_bytes(damaged.tobytes())
        try:
            mesh = isoslab.read_mesh(path)
        except isoslab.Error:
            refusals += 1
        else:
            assert mesh.triangles.max() < len(mesh.points)
            assert mesh.patches is None or len(mesh.patches) == len(mesh.triangles)
    assert 0 < refusals < 200
