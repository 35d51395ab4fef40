"""What other programs find in the files: their space, their unit and their labels."""

import re
from pathlib import Path

import numpy as np
import pytest
from meshes import read_ply, surface
from running import contour, error_of, run
from volumes import ball, save_nrrd


def read_with_vtk(name):
    module, kind = {
        ".ply": ("PLY", "PLY"),
        ".stl": ("Geometry", "STL"),
        ".obj": ("Geometry", "OBJ"),
        ".vtp": ("XML", "XMLPolyData"),
    }[Path(name).suffix]
    reader = getattr(pytest.importorskip(f"vtkmodules.vtkIO{module}"), f"vtk{kind}Reader")()
    reader.SetFileName(name)
    reader.Update()
    return reader


def tags_of(name):
    """From where 3D Slicer looks for them."""
    reader = read_with_vtk(name)
    assert reader.GetOutput().GetNumberOfPolys() == 824
    if name.endswith(".vtp"):
        data = reader.GetOutput().GetFieldData()
        arrays = map(data.GetAbstractArray, range(data.GetNumberOfArrays()))
        return {array.GetName(): array.GetValue(0) for array in arrays}
    if name.endswith(".ply"):
        text = reader.GetComments().GetValue(0)
    else:
        text = reader.GetHeader() if name.endswith(".stl") else reader.GetComment()
    return dict(re.findall(r"(\w+)=(\S+)", text))


@pytest.mark.parametrize("name", ["a.ply", "a.stl", "a.obj", "a.vtp"])
@pytest.mark.parametrize(
    ("space", "unit", "expected"),
    [
        ("right-anterior-superior", "mm", {"SPACE": "RAS", "UNIT": "mm"}),
        ("Left-Posterior-Superior", "µm", {"SPACE": "LPS", "UNIT": "um"}),
        ("LPS", None, {"SPACE": "LPS"}),
        ("scanner-xyz", "Å", {"UNIT": "angstrom"}),
        (None, "m²", {}),
        (None, "SPACE=RAS", {}),
        (None, None, {}),
    ],
)
def test_a_mesh_carries_its_space_and_unit(name, space, unit, expected):
    scan = save_nrrd("ball.nrrd", ball(), space)
    contour(scan, "--iso", 75.5, *(("--unit", unit) if unit else ()), "-o", name)
    assert tags_of(name) == expected


def test_nrrd_headers_are_ascii():
    run("distance", save_nrrd("ball.nrrd", ball()), "--iso", 75.5, "--unit", "µm", "-o", "a.nrrd")
    head = Path("a.nrrd").read_bytes().split(b"\n\n")[0].decode("ascii")
    assert 'space units: "um" "um" "um"' in head


def save_labels(dtype, labels):
    """One voxel for each, whose surface has 6 points and 8 triangles."""
    volume = np.zeros((3, 3, 2 * len(labels) + 1), dtype)
    volume[1, 1, 1::2] = np.array(labels, dtype)
    volume.tofile("labels.raw")
    return "labels.raw", "--dims", f"{volume.shape[2]},3,0", "--type", dtype


LABELS = [
    ("int32", [-(2**31), 7, 2**31 - 1]),
    ("uint32", [1, 4_000_000_000]),
    ("int64", [-(2**40), 2**53]),
    ("int64", [-(2**63), -1, 2**53 + 1, 2**63 - 1]),
    ("uint64", [5, 2**63, 2**64 - 2, 2**64 - 1]),
]


@pytest.mark.parametrize(("dtype", "labels"), LABELS)
def test_labels_span_the_samples_type(dtype, labels):
    scan = save_labels(dtype, labels)
    named = ",".join(map(str, labels[::-1]))
    assert surface(*scan, "--labels", named).labels.tolist()[::8] == labels[::-1]
    assert surface(*scan, "--labels", "all").labels.tolist()[::8] == labels
    contour(*scan, "--labels", "all", "-o", "a.obj")
    assert list(map(int, re.findall(r"g label_(\S+)", Path("a.obj").read_text()))) == labels
    assert "0 to 65535" in error_of("contour", *scan, "--labels", "all", "-o", "a.stl")
    contour(*scan, "--labels", "all", "-o", "a.vtp")
    array = read_with_vtk("a.vtp").GetOutput().GetCellData().GetArray("Label")
    assert [array.GetValue(i) for i in range(0, array.GetNumberOfTuples(), 8)] == labels


@pytest.mark.parametrize(("dtype", "labels"), LABELS)
def test_other_programs_read_a_labelled_ply(dtype, labels):
    contour(*save_labels(dtype, labels), "--labels", "all", "-o", "a.ply")
    mesh = pytest.importorskip("meshio").read("a.ply")
    np.testing.assert_array_equal(mesh.cells_dict["triangle"], read_ply("a.ply").triangles)
    assert mesh.point_data["Label"].tolist() == [label for label in labels for _ in range(6)]
    if max(labels) <= 2**53:
        assert read_with_vtk("a.ply").GetOutput().GetNumberOfPolys() == 8 * len(labels)


@pytest.mark.parametrize(("dtype", "label"), [("uint64", -1), ("int64", 2**64 - 1)])
def test_a_label_is_not_taken_for_another_with_the_same_bits(dtype, label):
    scan = save_labels(dtype, [2**64 - 1 if dtype == "uint64" else -1])
    assert "cannot hold" in error_of("contour", *scan, "--labels", label, code=2)


def test_labels_may_be_written_as_reals():
    scan = save_labels("int32", [-3, 1000])
    assert surface(*scan, "--labels", "1e3,-3.0").labels.tolist()[::8] == [1000, -3]
