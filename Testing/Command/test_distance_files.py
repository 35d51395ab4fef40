"""isoslab distance beside other programs: their meshes go in, and its fields open in them."""

import importlib
from pathlib import Path

import numpy as np
import pytest
from fields import BOX_FACES, distances, nodes_of, read_nrrd, report_of, save_box, save_nrrd, waves
from running import error_of, run
from scans import real_file
from volumes import save

GEOMETRY = {"origin": (5e6 + 0.125, -2, 3), "spacing": (0.5, 1.25, 2)}


def vtk(module, name):
    pytest.importorskip("vtkmodules")
    return getattr(importlib.import_module(f"vtkmodules.{module}"), name)


def read_with_vtk(module, name, path):
    reader = vtk(module, name)()
    complaints = []
    for event in ("ErrorEvent", "WarningEvent"):
        reader.AddObserver(event, lambda *_: complaints.append(1))
    reader.SetFileName(str(path))
    reader.Update()
    assert not complaints
    return reader.GetOutputDataObject(0)


def as_numpy(array):
    return vtk("util.numpy_support", "vtk_to_numpy")(array)


def vtk_distances(surface, report):
    function = vtk("vtkFiltersCore", "vtkImplicitPolyDataDistance")()
    function.SetInput(surface)
    return np.apply_along_axis(function.EvaluateFunction, -1, nodes_of(report))


@pytest.mark.parametrize(
    ("extension", "module", "name"),
    [
        ("vti", "vtkIOXML", "vtkXMLImageDataReader"),
        ("nrrd", "vtkIOImage", "vtkNrrdReader"),
        ("nc", "vtkIONetCDF", "vtkNetCDFCFReader"),
    ],
)
@pytest.mark.parametrize("depth", [12, 13, 14])  # each remainder in base64
def test_vtk_reads_the_field(extension, module, name, depth):
    arguments = (save("a", waves((depth, 11, 17)), **GEOMETRY), "--iso", 0)
    run("distance", *arguments, "-o", f"out.{extension}")
    image = read_with_vtk(module, name, f"out.{extension}")
    assert image.GetDimensions() == (17, 11, depth)
    assert image.GetOrigin() == GEOMETRY["origin"]
    assert image.GetSpacing() == GEOMETRY["spacing"]
    array = image.GetPointData().GetArray(0 if extension == "nrrd" else "Distance")
    assert as_numpy(array).tobytes() == distances(*arguments).tobytes()


def test_a_turned_grid_stays_in_place():
    axes = "space directions: (0,2,0) (-0.6,0,0.8) (2.4,0,1.8)"
    source = save_nrrd("a.nrrd", waves(), "space: RAS", axes, "space origin: (1,2,3)")
    run("distance", source, "--iso", 0, "-o", "out.nrrd")
    assert b"\nspace: RAS\n" in Path("out.nrrd").read_bytes()
    run("distance", source, "--iso", 0, "-o", "out.vti")
    image = read_with_vtk("vtkIOXML", "vtkXMLImageDataReader", "out.vti")
    last = image.GetPoint(image.GetNumberOfPoints() - 1)
    assert last == pytest.approx((1 - 6 + 28.8, 2 + 32, 3 + 8 + 21.6))


def test_netcdf_readers_find_the_variables():
    arguments = (save("a", waves(), **GEOMETRY), "--iso", 0)
    run("distance", *arguments, "-o", "out.nc")
    with pytest.importorskip("netCDF4").Dataset("out.nc") as file:
        assert file["Distance"].dimensions == ("z", "y", "x")
        assert (file["Distance"][:] == distances(*arguments)).all()
        assert tuple(file[axis].delta for axis in "xyz") == GEOMETRY["spacing"]
        assert tuple(file[axis][0] for axis in "xyz") == GEOMETRY["origin"]


def test_a_cube_has_its_known_values(device):
    arguments = (save_box("box.obj"), "--dims", "9,9,9", "--device", device)
    field = distances(*arguments, "--padding", 0.5)
    assert ((field < 0).sum(), (field == 0).sum()) == (27, 98)
    assert field.ravel()[[364, 91, 0]] == pytest.approx([-2, 1.7320508, 3.90165], rel=1e-6)
    assert (distances(*arguments, "--bounds", "0,8,0,8,0,8") == field).all()
    assert (distances(*arguments, "--padding", 0.5, "--invert") == -field).all()
    twice = save("speed", np.full((9, 9, 9), 2, np.uint8))
    np.testing.assert_allclose(distances("box.obj", "--speed", twice), field / 2, rtol=1e-6)


def test_an_open_mesh_needs_unsigned():
    arguments = (save_box("box.obj", faces=BOX_FACES[1:]), "--dims", "9,9,9", "--padding", 0.5)
    message = error_of("distance", *arguments, "-o", "out.nrrd")
    assert "open" in message
    assert "--unsigned" in message
    assert distances(*arguments, "--unsigned")[2, 4, 4] == 2


def test_a_mesh_gives_one_field_in_every_format():
    # Isoslab's own STL and PLY have floats, so these are the same triangles.
    z, y, x = np.ogrid[-6:7, -6:7, -6:7]
    path = save("ball", np.float32(20.5 - x * x - y * y - z * z))
    for name in ("a.stl", "a.ply", "a.obj"):
        run("contour", path, "--iso", 0, "-o", name)
    expected = distances("a.stl", "--dims", "20,21,22")
    assert (distances("a.ply", "--dims", "20,21,22") == expected).all()
    surface = read_with_vtk("vtkIOPLY", "vtkPLYReader", "a.ply")
    for name, module, writer_name, settings in [
        ("text.stl", "vtkIOGeometry", "vtkSTLWriter", ["SetFileTypeToASCII"]),
        ("binary.stl", "vtkIOGeometry", "vtkSTLWriter", ["SetFileTypeToBinary"]),
        ("text.ply", "vtkIOPLY", "vtkPLYWriter", ["SetFileTypeToASCII"]),
        ("big.ply", "vtkIOPLY", "vtkPLYWriter", ["SetDataByteOrderToBigEndian"]),
        ("vtk.obj", "vtkIOGeometry", "vtkOBJWriter", []),
    ]:
        writer = vtk(module, writer_name)()
        for setting in settings:
            getattr(writer, setting)()
        writer.SetInputData(surface)
        writer.SetFileName(name)
        writer.Write()
        np.testing.assert_allclose(distances(name, "--dims", "20,21,22"), expected, atol=1e-4)
    np.testing.assert_allclose(distances("a.obj", "--dims", "20,21,22"), expected, atol=1e-4)


def assert_near_truth(field, truth, report):
    """Exact beside the surface, and within the scheme's first-order error elsewhere."""
    cell = max(report["spacing"])
    near = abs(truth) < 1.99 * cell
    assert near.sum() > 500
    np.testing.assert_allclose(abs(field[near]), abs(truth[near]), atol=1e-5 * cell)
    clear = abs(truth) > cell / 1024  # sides are decided on rounded vertices
    assert ((field < 0) == (truth < 0))[clear].all()
    assert abs(field - truth).max() < cell


def test_spot_agrees_with_vtk(device):
    path = real_file("surfaces/spot_triangulated.obj")
    report = report_of(path, "--dims", "20,30,32", "--device", device, "-o", "out.nrrd")
    merge = vtk("vtkFiltersCore", "vtkCleanPolyData")()
    merge.SetInputData(read_with_vtk("vtkIOGeometry", "vtkOBJReader", path))
    merge.Update()
    field = read_nrrd("out.nrrd")
    assert_near_truth(field, vtk_distances(merge.GetOutput(), report), report)
    assert (field < 0).sum() * np.prod(report["spacing"]) == pytest.approx(0.718259, rel=0.03)


def test_an_open_scan_agrees_with_vtk():
    face = read_with_vtk("vtkIOLegacy", "vtkPolyDataReader", real_file("surfaces/fran_cut.vtk"))
    writer = vtk("vtkIOPLY", "vtkPLYWriter")()
    writer.SetInputData(face)
    writer.SetFileName("face.ply")
    writer.Write()
    arguments = ("face.ply", "--dims", "16,20,18", "-o", "out.nrrd")
    assert "open" in error_of("distance", *arguments)
    report = report_of(*arguments, "--unsigned")
    assert_near_truth(read_nrrd("out.nrrd"), abs(vtk_distances(face, report)), report)
