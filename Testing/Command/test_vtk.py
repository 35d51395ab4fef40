"""VTK's and ParaView's own readers open what the command writes."""

import importlib
import json
import subprocess
import sys

import numpy as np
import pytest
from meshes import read_ply
from running import HANG_SECONDS, contour
from volumes import save, save_series, static

READERS = {
    "ply": ("vtkIOPLY", "vtkPLYReader"),
    "stl": ("vtkIOGeometry", "vtkSTLReader"),
    "obj": ("vtkIOGeometry", "vtkOBJReader"),
    "vtp": ("vtkIOXML", "vtkXMLPolyDataReader"),
}
PLAYER = """
import json, sys
from paraview.simple import OpenDataFile
reader = OpenDataFile(sys.argv[1])
steps = []
for time in reader.TimestepValues:
    reader.UpdatePipeline(time)
    steps.append([time, reader.GetDataInformation().GetNumberOfCells()])
print(json.dumps(steps))
"""


def read_with_vtk(extension):
    module, name = READERS[extension]
    reader = getattr(pytest.importorskip(f"vtkmodules.{module}"), name)()
    errors = []
    reader.AddObserver("ErrorEvent", lambda *_: errors.append(1))
    reader.SetFileName(f"out.{extension}")
    reader.Update()
    assert not errors
    return reader.GetOutput()


def test_a_glb_file_is_in_metres():
    arguments = (save("scan", static()), "--iso", 200.5, "--unit", "mm", "-o")
    contour(*arguments, "expected.ply")
    contour(*arguments, "out.glb")
    reader = pytest.importorskip("vtkmodules.vtkIOGeometry").vtkGLTFReader()
    reader.SetFileName("out.glb")
    reader.Update()
    leaf = reader.GetOutput().NewIterator()
    leaf.InitTraversal()
    expected, mesh = read_ply("expected.ply"), leaf.GetCurrentDataObject()
    ids = as_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    np.testing.assert_array_equal(ids, expected.triangles)
    np.testing.assert_allclose(as_numpy(mesh.GetPoints().GetData()), expected.points / 1000, 1e-6)


def test_patches_are_a_cell_array_with_names():
    contour(save("scan", static()), "--iso", 200.5, "--cap", "above", "--patches", "-o", "out.vtp")
    mesh = read_with_vtk("vtp")
    ids = as_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    on_top = (as_numpy(mesh.GetPoints().GetData())[ids, 2] == 22).all(axis=1)
    number = mesh.GetFieldData().GetAbstractArray("PatchNames").LookupValue("zmax")
    assert on_top.any()
    np.testing.assert_array_equal(as_numpy(mesh.GetCellData().GetScalars()) == number, on_top)


def as_numpy(array):
    return importlib.import_module("vtkmodules.util.numpy_support").vtk_to_numpy(array)


@pytest.mark.parametrize("normals", ["gradient", "none"])
@pytest.mark.parametrize("extension", READERS)
def test_every_format_holds_the_same_mesh(extension, normals):
    arguments = (save("scan", static()), "--iso", "200.5,30.5", "--normals", normals, "-o")
    contour(*arguments, "expected.ply")
    contour(*arguments, f"out.{extension}")
    expected, mesh = read_ply("expected.ply"), read_with_vtk(extension)
    # Corner by corner, since some readers merge or repeat points.
    ids = as_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    points = as_numpy(mesh.GetPoints().GetData()).astype(np.float32)
    np.testing.assert_array_equal(points[ids], expected.points[expected.triangles])
    found = mesh.GetPointData().GetNormals()
    if normals == "none" or extension == "stl":
        assert found is None
    else:
        np.testing.assert_array_equal(as_numpy(found)[ids], expected.normals[expected.triangles])


def test_vtp_keeps_doubles_and_isovalues():
    name = save("far", static(), origin=(5e6, 0, 0), spacing=(0.01, 0.01, 0.01))
    contour(name, "--iso", "200.5,30.5", "-o", "expected.ply")
    contour(name, "--iso", "200.5,30.5", "-o", "out.vtp")
    mesh = read_with_vtk("vtp")
    points = as_numpy(mesh.GetPoints().GetData())
    assert points.dtype == np.float64
    np.testing.assert_array_equal(points, read_ply("expected.ply").points)
    first_count = contour(name, "--iso", 200.5)["points"]
    expected = np.where(np.arange(len(points)) < first_count, 200.5, 30.5)
    np.testing.assert_array_equal(as_numpy(mesh.GetPointData().GetArray("Isovalue")), expected)


@pytest.mark.parametrize("extension", READERS)
def test_empty_meshes_open(extension):
    contour(save("scan", static()), "--iso", 999, "-o", f"out.{extension}")
    assert read_with_vtk(extension).GetNumberOfCells() == 0


@pytest.mark.parametrize(("output", "index"), [("é&.vtp", "é&.pvd"), ("é&.ply", "é&.ply.series")])
def test_paraview_plays_a_series(output, index):
    pytest.importorskip("paraview")
    steps = save_series(3)
    contour(*steps, "--iso", 99.5, "-o", output)
    played = subprocess.check_output([sys.executable, "-c", PLAYER, index], timeout=HANG_SECONDS)
    expected = [[n, contour(step, "--iso", 99.5)["triangles"]] for n, step in enumerate(steps)]
    assert json.loads(played.splitlines()[-1]) == expected
