"""Volumes that stream from files."""

import os
from concurrent.futures import ThreadPoolExecutor

import isoslab
import numpy as np
import pytest
from files import AXES, ORIGIN, command, write_nrrd
from surfaces import assert_identical


@pytest.fixture
def path(tmp_path, waves):
    return write_nrrd(tmp_path / "waves.nrrd", waves)


def test_it_has_the_files_samples_and_geometry(path, waves):
    volume = isoslab.open(path)
    assert (volume.shape, volume.dtype, volume.nbytes) == (waves.shape, waves.dtype, waves.nbytes)
    assert (volume.unit, volume.space) == ("mm", "left-posterior-superior")
    assert (volume.file.format, volume.file.files) == ("NRRD", (str(path),))
    np.testing.assert_array_equal(volume, waves)
    np.testing.assert_allclose(volume.spacing, np.linalg.norm(AXES, axis=1)[::-1])
    np.testing.assert_allclose((volume.affine @ (2, 3, 5, 1))[:3], ORIGIN + (5, 3, 2) @ AXES)


def test_its_mesh_is_in_the_files_space_and_faces_outward(path, waves):
    mesh = isoslab.open(path).contour(127.5, cap="above")
    in_indices = isoslab.contour(waves, 127.5, cap="above")
    np.testing.assert_allclose(mesh.points, ORIGIN + in_indices.points[:, ::-1] @ AXES, atol=1e-4)
    volumes = [np.linalg.det(m.points.astype(float)[m.triangles]).sum() for m in (mesh, in_indices)]
    assert volumes[0] == pytest.approx(volumes[1] * abs(np.linalg.det(AXES)), rel=1e-4)


@pytest.mark.parametrize(
    "index",
    [
        np.s_[3],
        np.s_[-1, 2:9:3],
        np.s_[..., 4],
        np.s_[2, 3, 4],
        np.s_[::-2, 5:, 20:3:-4],
        np.s_[4:99:5, ..., -7:],
        np.s_[5:5],
        np.s_[2:9:-1],
    ],
    ids=str,
)
def test_an_index_gives_what_numpy_gives(path, waves, index):
    for volume in (isoslab.open(path), isoslab.Volume(waves)):
        assert np.shape(volume[index]) == waves[index].shape
        np.testing.assert_array_equal(volume[index], waves[index])


@pytest.mark.parametrize("index", [26, -27, (0, 0, 0, 0), [1, 2], None, 1.5, True])
def test_a_wrong_index_is_refused(path, index):
    with pytest.raises(IndexError):
        isoslab.open(path)[index]


def test_a_part_keeps_its_place_also_in_memory(path, waves):
    volume = isoslab.open(path)
    part = volume[3::2, 1:, 4:30][1:, 2::3]
    np.testing.assert_array_equal(part, waves[5::2, 3::3, 4:30])
    np.testing.assert_allclose(part.affine @ (1, 2, 3, 1), volume.affine @ (7, 9, 7, 1))
    mesh = part.contour(127.5)
    assert_identical(mesh, part.load().contour(127.5))
    assert_identical(mesh, volume.load()[3::2, 1:, 4:30][1:, 2::3].contour(127.5))
    assert_identical(volume.contour(127.5, step_size=2), volume[::2, ::2, ::2].contour(127.5))
    rebuilt = isoslab.Volume(
        np.asarray(part), spacing=part.spacing, origin=part.origin, direction=part.direction
    )
    np.testing.assert_allclose(rebuilt.contour(127.5).points, mesh.points, atol=1e-4)


@pytest.mark.parametrize(
    ("flags", "index", "keywords"),
    [
        ("--iso 127.5", ..., {"level": 127.5}),
        ("--iso 90,300,160 --cap below", ..., {"level": [90, 300, 160], "cap": "below"}),
        (
            "--iso 127.5 --cap above --patches",
            ...,
            {"level": 127.5, "cap": "above", "patches": True},
        ),
        ("--labels 120,3,127", ..., {"level": [120, 3, 127], "by_label": True}),
        (
            "--iso otsu --crop 2,30,1,28,3,20 --smooth 1 --cylinder 16,14,11 --normals none",
            np.s_[3:21, 1:29, 2:31],
            {
                "level": "otsu",
                "normals": None,
                "prepare": isoslab.Preparation(smooth=1, cylinder=(13, 14, 11)),
            },
        ),
    ],
    ids=["one", "several", "patches", "labels", "prepared"],
)
@pytest.mark.parametrize("extension", ["ply", "stl", "obj", "vtp", "glb", "3mf"])
def test_saved_meshes_are_the_commands(path, tmp_path, flags, index, keywords, extension):
    theirs, held, streamed = (tmp_path / f"{name}.{extension}" for name in "abc")
    told = command("contour", path, *flags.split(), "-o", theirs)
    volume = isoslab.open(path)[index]
    mesh = volume.contour(**keywords)
    mesh.save(held)
    written = volume.write_contour(streamed, **keywords, host_memory=4 << 20)
    assert held.read_bytes() == theirs.read_bytes() == streamed.read_bytes()
    assert (written.point_count, written.triangle_count) == (told["points"], told["triangles"])
    assert written.levels == mesh.levels
    if "threshold" in told:
        assert mesh.levels == (told["threshold"],)
        assert mesh.report.cylinder == (13, 14, 11)


def test_a_picture_and_a_count_need_no_mesh(path, tmp_path):
    theirs, ours = tmp_path / "theirs.png", tmp_path / "ours.png"
    told = command("contour", path, "--iso", 127.5, "--picture", theirs, "--size", "60,40")
    written = isoslab.open(path).write_contour(None, 127.5, picture=ours, size=(60, 40))
    assert written.triangle_count == told["triangles"]
    image = pytest.importorskip("PIL.Image")
    np.testing.assert_array_equal(image.open(ours), image.open(theirs))


def test_measures_are_the_commands(tmp_path, waves):
    path = write_nrrd(tmp_path / "waves.nrrd", waves, np.diag([1.0, 2.0, 3.0]))
    told = command("measure", path, "--iso", 127.5)
    found = isoslab.open(path).measure(127.5, distances=True)
    assert found.unit == told["unit"] == "mm"
    for name in ("porosity", "surface_area", *(key for key in told if "distance_" in key)):
        if name != "wall_distance_distribution":
            assert getattr(found, name) == pytest.approx(told[name], rel=1e-12), name
    for name in ("tortuosity", "least_tortuosity", "connected_porosity"):
        assert getattr(found, name) == pytest.approx([told[name][axis] for axis in "zyx"]), name
    voxels, edges = found.wall_distance_distribution
    bins = told["wall_distance_distribution"]
    assert list(zip(edges[1:], voxels)) == [(each["to"], each["voxels"]) for each in bins]
    assert isoslab.open(path).measure(127.5).tortuosity is None


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("measure --iso 127.5", {"level": 127.5, "distances": True}),
        ("measure --labels", {"by_label": True}),
        ("flow --iso 127.5 --axes z", {"level": 127.5, "axes": 0}),
    ],
)
def test_a_report_is_the_commands(tmp_path, waves, flags, keywords):
    path = write_nrrd(tmp_path / "waves.nrrd", waves // 64 * 64, np.eye(3))
    theirs, ours = tmp_path / "theirs.html", tmp_path / "ours.html"
    command(*flags.split(), path, "--crop", 2, "--report", theirs)
    fractions, part = [], isoslab.open(path)[2:-2, 2:-2, 2:-2]
    call = getattr(part, flags.split()[0])
    call(**keywords, report=ours, progress=fractions.append)
    assert ours.read_text() == theirs.read_text()
    assert fractions == sorted(fractions)
    with pytest.raises(isoslab.FileError, match="absent"):
        call(**keywords, report=tmp_path / "absent" / "ours.html")


def test_distances_and_prepared_samples_are_those_of_the_array(tmp_path, waves):
    volume = isoslab.open(write_nrrd(tmp_path / "waves.nrrd", waves, np.diag([1.0, 2.0, 3.0])))
    np.testing.assert_array_equal(
        volume.distance(127.5, speed=volume),
        isoslab.distance(waves, 127.5, speed=waves, spacing=(3, 2, 1)),
    )
    seeds = ORIGIN + [(4, 6, 9), (30, 40, 60)]
    times = isoslab.distance_to(seeds, like=volume, start_times=[0.5, 2])
    assert (times[3, 3, 4], times[20, 20, 30]) == (0.5, 2)
    steps = isoslab.Preparation(downsample=2)
    prepared = volume[2:].prepare(steps)
    np.testing.assert_array_equal(prepared.samples, isoslab.prepare(waves[2:], steps).samples)
    np.testing.assert_allclose(prepared.origin, ORIGIN + (0.5, 1, 7.5))


@pytest.mark.parametrize(
    ("name", "flags", "keywords"),
    [
        ("tif", "", {}),
        ("nii.gz", "--smooth 1", {"prepare": isoslab.Preparation(smooth=1)}),
        ("vti", "--iso otsu --phase below", {"level": "otsu", "phase": "below"}),
        ("nrrd", "--iso 200 --components", {"level": 200, "components": True}),
    ],
)
def test_saved_volumes_are_the_commands(path, tmp_path, name, flags, keywords):
    theirs, ours = tmp_path / f"theirs.{name}", tmp_path / f"ours.{name}"
    told = command("prepare", path, "--crop", "2,0,3", *flags.split(), "-o", theirs)
    saved = isoslab.open(path)[3:-3, :, 2:-2].save(ours, **keywords)
    assert ours.read_bytes() == theirs.read_bytes()
    assert (saved.threshold, saved.components) == (told.get("threshold"), told.get("components"))


@pytest.mark.parametrize("name", ["a.nrrd", "a.tif", "a.zarr"])
def test_a_saved_array_keeps_its_meshes_and_is_no_output(waves, tmp_path, name):
    place = {"spacing": (3, 2, 0.5), "origin": (7, 8, 9)}
    isoslab.save_volume(waves, tmp_path / name, **place)
    volume = isoslab.open(tmp_path / name)
    assert_identical(volume.contour(127.5), isoslab.contour(waves, 127.5, **place))
    with pytest.raises(isoslab.ArgumentError, match="also an input"):
        volume[1:].save(tmp_path / name)
    with pytest.raises(isoslab.ArgumentError, match="need a level"):
        volume.save(tmp_path / "b.tif", largest_component=True)


def test_raw_files_stacks_and_series(tmp_path, waves):
    raw = tmp_path / "waves.raw"
    raw.write_bytes(b"head" + waves.astype(">u2").tobytes())
    volume = isoslab.open(
        raw, shape=(-1, 31, 37), dtype=">u2", offset=4, spacing=(3, 2, 1), origin=(7, 8, 9)
    )
    np.testing.assert_array_equal(volume, waves)
    np.testing.assert_array_equal(volume.affine @ (1, 1, 1, 1), (8, 10, 12, 1))
    steps = [write_nrrd(tmp_path / f"{i}.nrrd", waves // (i + 1)) for i in range(2)]
    np.testing.assert_array_equal(isoslab.open(steps, time_step=1), waves // 2)
    with pytest.warns(RuntimeWarning, match="first of 2 time steps") as told:
        assert isoslab.open(steps).file.times == (0, 1)
    assert told[0].filename == __file__
    (folder := tmp_path / "slices").mkdir()
    for z, picture in enumerate(waves[:12]):
        pytest.importorskip("PIL.Image").fromarray(picture).save(folder / f"{z}.png")
    for name in (folder, folder / "*.png", folder / "3.png", sorted(folder.iterdir())):
        np.testing.assert_array_equal(isoslab.open(name), waves[:12])


def test_threads_share_a_volume_wherever_the_process_goes(path, waves, monkeypatch):
    monkeypatch.chdir(path.parent)
    volume = isoslab.open(path.name)
    monkeypatch.chdir("/")
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(volume.__getitem__, range(26))), waves)


def test_errors_name_their_cause(path, tmp_path, waves):
    with pytest.raises(FileNotFoundError, match=r"absent\.nrrd"):
        isoslab.open(tmp_path / "absent.nrrd")
    with pytest.raises(isoslab.ArgumentError, match="time_step is 1"):
        isoslab.open(path, time_step=1)
    volume = isoslab.open(path)
    with pytest.raises(isoslab.BudgetError) as refusal:
        volume.contour(127.5, host_memory=1000)
    assert len(volume.contour(127.5, host_memory=refusal.value.needed_host_memory).points)
    os.symlink(path, tmp_path / "link.ply")
    with pytest.raises(isoslab.ArgumentError, match="also an input"):
        volume.write_contour(tmp_path / "link.ply", 127.5)
    with pytest.raises(isoslab.FileError, match="absent"):
        volume.write_contour(tmp_path / "absent" / "mesh.ply", 127.5)
    write_nrrd(path, waves[:9])
    for use in (np.asarray, isoslab.measure, lambda v: v.contour(1, threads=1)):
        with pytest.raises(isoslab.FileError, match=r"waves\.nrrd.*changed"):
            use(volume)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(isoslab.FileError, match=r"waves\.nrrd"):
        isoslab.open(path)
