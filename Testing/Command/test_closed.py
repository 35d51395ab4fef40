"""Caps, components and labels."""

import re
import zlib
from pathlib import Path

import numpy as np
import pytest
from meshes import enclosed_volume, is_closed, only_label, read_ply, surface
from running import contour, counts, error_of, run
from scans import real_file
from volumes import PLUG, plug_layout, save, static


def organs():
    """Labels 1 and 5 touch each other, and 5 and 200 the volume's faces."""
    volume = np.zeros((12, 14, 16), np.uint8)
    volume[2:8, 3:9, 2:7] = 1
    volume[2:8, 3:9, 7:] = 5
    volume[10:, :4, :3] = 200
    return volume


def test_labels_report_their_cylinder(device):
    reach, is_pore = plug_layout()
    flags = (save("plug", np.uint8((reach <= 1) * (2 + is_pore))), "--labels", "all")
    found = contour(*flags, "--cylinder", "auto", "--device", device)
    np.testing.assert_allclose(found["cylinder"], PLUG, atol=1)
    given = contour(*flags, "--cylinder", ",".join(map(str, found["cylinder"])))
    assert counts(found) == counts(given)


def test_the_two_phases_fill_the_box(device):
    arguments = (save("scan", static(), spacing=(1, -2, 3)), "--iso", 99.5, "--device", device)
    above = surface(*arguments, "--cap", "above")
    below = surface(*arguments, "--cap", "below", "--connectivity", 26)
    assert is_closed(above)
    assert is_closed(below)
    assert enclosed_volume(above) > enclosed_volume(below) > 0
    assert enclosed_volume(above) + enclosed_volume(below) == pytest.approx(18 * 32 * 66)
    assert not is_closed(surface(*arguments))


def shell_count(mesh):
    sparse = pytest.importorskip("scipy.sparse")
    edges = (mesh.triangles.ravel(), np.roll(mesh.triangles, 1, axis=1).ravel())
    graph = sparse.coo_matrix((np.ones(mesh.triangles.size), edges))
    return pytest.importorskip("scipy.sparse.csgraph").connected_components(graph)[0]


@pytest.mark.parametrize("connectivity", [6, 26])
@pytest.mark.parametrize("flags", ["--iso 0.5 --cap above", "--iso 0.5 --cap below", "--labels 1"])
def test_shells_are_those_of_scipy_and_handles_those_of_skimage(device, flags, connectivity):
    label = pytest.importorskip("scipy.ndimage").label
    euler_number = pytest.importorskip("skimage.measure").euler_number
    own, other = (None, np.ones((3, 3, 3)))[:: 1 if connectivity == 6 else -1]
    for level in (25, 70, 128, 186, 231):
        is_phase = static(level) < level
        name = save("scan", np.uint8(is_phase != ("below" in flags)))
        mesh = surface(name, *flags.split(), "--connectivity", connectivity, "--device", device)
        cavities = label(~np.pad(is_phase, 1), other)[1] - 1
        assert is_closed(mesh)
        assert shell_count(mesh) == label(is_phase, own)[1] + cavities
        euler = euler_number(is_phase, 1 if connectivity == 6 else 3)
        assert len(mesh.points) - len(mesh.triangles) // 2 == 2 * euler


@pytest.mark.parametrize("phase", ["above", "below"])
def test_pores_that_touch_by_edges_are_apart_by_default(phase):
    is_pore = np.zeros((12, 5, 5), bool)
    is_pore[0::2, 2, 1] = is_pore[1::2, 2, 2] = True
    name = save("scan", np.uint8(is_pore == (phase == "above")))
    assert shell_count(surface(name, "--iso", 0.5, "--cap", phase)) == 12


@pytest.mark.parametrize(
    "flags",
    [
        "--iso 99.5 --cap above",
        "--iso 100 --cap below --cylinder 9,8,7.5",
        "--iso 100 --cap above --largest --method tetrahedra",
        "--iso 100.000001 --cap below --largest --connectivity 26",
        "--iso otsu --smooth 1 --cap below --largest",
        "--iso 100",
    ],
)
def test_vtk_finds_the_stl_watertight(flags):
    core = pytest.importorskip("vtkmodules.vtkFiltersCore")
    scan = np.pad(static() // 20 * 20, 0 if "--cap" in flags else 1)
    arguments = (save("scan", scan, origin=(-40, 0, 900)), *flags.split())
    report = contour(*arguments, "-o", "out.stl")
    reader = pytest.importorskip("vtkmodules.vtkIOGeometry").vtkSTLReader()
    reader.SetFileName("out.stl")
    edges, mass = core.vtkFeatureEdges(), core.vtkMassProperties()
    edges.FeatureEdgesOff()
    edges.BoundaryEdgesOn()
    edges.NonManifoldEdgesOn()
    for check in (edges, mass):
        check.SetInputConnection(reader.GetOutputPort())
        check.Update()
    assert edges.GetOutput().GetNumberOfCells() == 0
    merged = reader.GetOutput()
    assert (merged.GetNumberOfPoints(), merged.GetNumberOfCells()) == counts(report)
    assert mass.GetVolume() == pytest.approx(enclosed_volume(surface(*arguments)), rel=1e-4)


@pytest.mark.parametrize(
    ("phase", "connectivity", "flags"),
    [("above", 6, "--largest"), ("below", 6, "--min-size 4"), ("below", 26, "--min-size 4")],
)
def test_components_are_those_of_scipy(device, phase, connectivity, flags):
    ndimage = pytest.importorskip("scipy.ndimage")
    is_phase = static() < (50 if connectivity == 6 else 15)
    structure = np.ones((3, 3, 3)) if connectivity == 26 else None
    labels, _ = ndimage.label(is_phase, structure)
    sizes = np.bincount(labels.ravel())
    sizes[0] = 0
    is_kept = (sizes >= (sizes.max() if flags == "--largest" else 4))[labels]
    assert 0 < is_kept.sum() < is_phase.sum()

    def binary(mask):
        return save("scan", (mask == (phase == "above")).astype(np.uint8))

    common = ("--iso", 0.5, "--cap", phase, "--connectivity", connectivity, "--device", device)
    expected = surface(binary(is_kept), *common)
    mesh = surface(binary(is_phase), *common, *flags.split())
    np.testing.assert_array_equal(mesh.points[mesh.triangles], expected.points[expected.triangles])


def test_each_label_has_the_surface_of_its_own_mask(device):
    volume = organs()
    report = contour(save("organs", volume), "--labels", "all", "--device", device, "-o", "all.ply")
    mesh = read_ply("all.ply")
    assert report["label_count"] == 3
    assert list(np.unique(mesh.labels)) == [1, 5, 200]
    for label in (1, 5, 200):
        mask = save("mask", (volume == label).astype(np.uint8))
        expected, own = surface(mask, "--iso", 0.5, "--cap", "above"), only_label(mesh, label)
        assert is_closed(own)
        np.testing.assert_array_equal(
            own.points[own.triangles], expected.points[expected.triangles]
        )


def test_every_format_holds_the_labels():
    arguments = (save("organs", organs()), "--labels", "200,3,1")
    labels = surface(*arguments).labels
    assert list(dict.fromkeys(labels)) == [200, 1]

    contour(*arguments, "-o", "out.stl")
    facets = np.fromfile("out.stl", [("numbers", "<f4", 12), ("attribute", "<u2")], offset=84)
    np.testing.assert_array_equal(facets["attribute"], labels)

    contour(*arguments, "-o", "out.obj")
    groups = re.findall(r"g label_(\d+)\n((?:f .*\n)*)", Path("out.obj").read_text())
    assert [int(name) for name, faces in groups for _ in faces.splitlines()] == list(labels)

    contour(*arguments, "-o", "out.vtp")
    to_numpy = pytest.importorskip("vtkmodules.util.numpy_support").vtk_to_numpy
    reader = pytest.importorskip("vtkmodules.vtkIOXML").vtkXMLPolyDataReader()
    reader.SetFileName("out.vtp")
    reader.Update()
    np.testing.assert_array_equal(
        to_numpy(reader.GetOutput().GetCellData().GetScalars("Label")), labels
    )

    reader = pytest.importorskip("vtkmodules.vtkIOPLY").vtkPLYReader()
    reader.SetFileName("out.ply")
    reader.Update()
    ids = to_numpy(reader.GetOutput().GetPolys().GetConnectivityArray())
    np.testing.assert_array_equal(ids.reshape(-1, 3), read_ply("out.ply").triangles)


def test_a_volume_without_labels_gives_an_empty_file():
    result = run("contour", save("zeros", 0 * organs()), "--labels", "all", "-o", "out.ply")
    assert "all samples are 0" in result.stderr
    assert len(read_ply("out.ply").triangles) == 0


def test_the_frogs_organs_are_closed_and_as_large_as_their_voxels(device):
    packed = real_file("volumes/frogtissue.zraw").read_bytes()
    frog = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(136, 470, 500)
    voxels = np.bincount(frog[40:64].ravel())
    flags = ("--labels", "all", "--crop", "0,499,0,469,40,63", "--device", device)
    mesh = surface(real_file("volumes/frogtissue.mhd"), *flags)
    np.testing.assert_array_equal(np.unique(mesh.labels), np.nonzero(voxels)[0][1:])
    for label in np.unique(mesh.labels):
        own = only_label(mesh, label)
        assert is_closed(own)
        if voxels[label] > 5000:
            assert enclosed_volume(own) == pytest.approx(1.5 * voxels[label], rel=0.15)


def test_counting_agrees_with_writing():
    arguments = (save("organs", organs()), "--labels", "all", "--smooth", 0.6, "--largest")
    assert counts(contour(*arguments)) == counts(contour(*arguments, "-o", "out.vtp")) != (0, 0)


@pytest.mark.parametrize(
    ("flags", "code", "reason"),
    [
        ("--iso 1 --cap sideways", 2, "above or below"),
        ("--iso 1 --labels 1", 2, "either"),
        ("--labels 1.5", 2, "whole numbers"),
        ("--labels all --labels 1", 2, "no other label"),
        ("--labels 1 --cap below", 2, "always closed"),
        ("--iso 1 --connectivity 26", 2, "--largest"),
        ("--iso 1 --largest --connectivity 18", 2, "6 or 26"),
        ("--iso 1 --min-size -1", 2, "whole number"),
        ("--labels 1 --beam-hardening", 1, "beam hardening"),
        ("--labels 70000", 1, "0 to 65535"),
        ("--labels all", 1, "0.5"),
    ],
)
def test_errors_name_their_cause_and_leave_no_file(flags, code, reason):
    name = save("halves", organs().astype(np.float32) / 2)
    assert reason in error_of("contour", name, *flags.split(), "-o", "out.stl", code=code)
    assert not Path("out.stl").exists()
