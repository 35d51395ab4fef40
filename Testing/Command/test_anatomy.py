"""One object in several formats and on sheared and mirrored grids, through each command."""

import json
from pathlib import Path

import numpy as np
import pytest
from meshes import area, enclosed_volume, is_closed, surface
from running import contour, error_of, folder, run

pydicom = pytest.importorskip("pydicom")
nibabel = pytest.importorskip("nibabel")

CENTRE, RADIUS, DIMS = np.array([5, -8, 100]), 12, (64, 70, 44)
UPRIGHT = np.diag([0.5, 0.5, 0.75])
TILTED = np.array([[0.5, 0, 0], [0, 0.45, 0], [0, -0.15, 0.75]])
TO_RAS = np.diag([-1, -1, 1])
SECRET = "Confidential"


def needs(name):
    if name not in run("--version").stdout:
        pytest.skip(f"built without {name}")


def ball(steps):
    """A thousand at its surface, and a hundred more for each unit inside. Steps are columns."""
    origin = CENTRE - steps @ (np.array(DIMS) / 2 - 0.3)
    places = origin + np.indices(DIMS).T @ steps.T
    depths = RADIUS - np.linalg.norm(places - CENTRE, axis=-1)
    return np.clip(1000 + 100 * depths, 0, None).round().astype("i2"), origin


def save_dicom(steps):
    samples, origin = ball(steps)
    lengths = np.linalg.norm(steps, axis=0)
    image = pydicom.Dataset()
    image.is_little_endian = image.is_implicit_VR = True
    image.SpecificCharacterSet = "ISO_IR 100"
    image.PatientName = image.SeriesDescription = image.PatientID = SECRET
    image.ImageOrientationPatient = (steps / lengths).T[:2].round(8).ravel().tolist()
    image.PixelSpacing = lengths[1::-1].round(8).tolist()
    image.Columns, image.Rows, image.BitsAllocated, image.PixelRepresentation = *DIMS[:2], 16, 1
    for z, rows in enumerate(samples):
        image.ImagePositionPatient = (origin + z * steps[:, 2]).round(8).tolist()
        image.PixelData = rows.tobytes()
        image.save_as(folder("series") / f"{z * 7 % 45}")
    return "series"


def save_nifti(steps, flipped_axis=None):
    needs("NIfTI")
    samples, origin = ball(steps)
    image = nibabel.Nifti1Image(
        samples.T, nibabel.affines.from_matvec(TO_RAS @ steps, TO_RAS @ origin)
    )
    if flipped_axis is not None:
        image = image.as_reoriented(
            [[axis, -1 if axis == flipped_axis else 1] for axis in range(3)]
        )
    image.to_filename("ball.nii")
    return "ball.nii"


def save_nrrd(steps):
    samples, origin = ball(steps)
    header = {"space": "LPS", "space directions": steps.T, "space origin": origin}
    pytest.importorskip("nrrd").write("ball.nrrd", samples.T, header | {"encoding": "raw"})
    return "ball.nrrd"


def test_each_format_puts_the_surface_in_the_same_place(device):
    flags = ("--iso", 999.5, "--device", device)
    dicom = surface(save_dicom(TILTED), *flags)
    assert b"SPACE=LPS" in Path("out.ply").read_bytes()
    np.testing.assert_allclose(np.linalg.norm(dicom.points - CENTRE, axis=1), RADIUS, atol=0.02)
    nrrd, nifti = surface(save_nrrd(TILTED), *flags), surface(save_nifti(TILTED), *flags)
    assert b"SPACE=RAS" in Path("out.ply").read_bytes()
    for points, mesh in ((nrrd.points, nrrd), (nifti.points @ TO_RAS, nifti)):
        np.testing.assert_allclose(points, dicom.points, atol=1e-4)
        np.testing.assert_array_equal(mesh.triangles, dicom.triangles)


@pytest.mark.parametrize("flipped_axis", [None, 1])
def test_a_sheared_ball_has_its_volume_area_and_normals(flipped_axis):
    path = save_nifti(TILTED, flipped_axis)
    volume, whole_area = 4 / 3 * np.pi * RADIUS**3, 4 * np.pi * RADIUS**2
    mesh = surface(path, "--iso", 999.5, "--normals", "gradient")
    assert is_closed(mesh)
    assert (enclosed_volume(mesh), area(mesh)) == pytest.approx((volume, whole_area), rel=0.005)
    np.testing.assert_allclose(mesh.normals, (mesh.points - TO_RAS @ CENTRE) / RADIUS, atol=0.03)
    report = json.loads(run("measure", path, "--iso", 999.5, "--pore", "above", "--json").stdout)
    assert report["porosity"] * report["bulk_volume"] == pytest.approx(volume, rel=0.005)
    assert report["surface_area"] == pytest.approx(whole_area, rel=0.01)


def test_distances_are_right_when_mirrored_and_refused_when_sheared():
    run("distance", save_nifti(UPRIGHT, 0), "--iso", 999.5, "-o", "field.nii")
    field = nibabel.load("field.nii")
    places = nibabel.affines.apply_affine(field.affine, np.indices(DIMS).transpose(1, 2, 3, 0))
    expected = RADIUS - np.linalg.norm(places - TO_RAS @ CENTRE, axis=-1)
    near = abs(expected) < 3
    np.testing.assert_allclose(field.get_fdata()[near], expected[near], atol=0.15)
    path = save_dicom(TILTED)
    assert "sheared" in error_of("distance", path, "--iso", 999.5, "-o", "sheared.nrrd")
    assert "left out: the grid's directions" in run("measure", path, "--iso", 999.5).stderr


def test_a_series_streams_and_leaves_no_trace_of_its_patient():
    path = save_dicom(UPRIGHT)
    files = sorted(map(str, Path(path).iterdir()))
    whole = contour(*files, "--iso", 999.5, "-o", "whole.vtp")
    tight = (files[0], "--iso", 999.5, "-o", "cut.vtp", "--host-memory")
    cut = contour(*tight, error_of("contour", *tight, "1K").split("--host-memory ")[-1].split()[0])
    assert cut["slabs"] > whole["slabs"]
    assert Path("cut.vtp").read_bytes() == Path("whole.vtp").read_bytes()
    said = [
        run("info", path, "--json"),
        run("prepare", path, "-o", "copy.nrrd"),
        run("measure", path, "--iso", 999.5, "--report", "report.html"),
    ]
    assert not any(SECRET in result.stdout + result.stderr for result in said)
    outputs = [file for file in Path().iterdir() if file.is_file()]
    assert len(outputs) >= 4
    assert not any(SECRET.encode() in file.read_bytes() for file in outputs)


@pytest.mark.parametrize(("name", "format_name"), [("a.nii.gz", "NIfTI"), ("a.vti", "VTI")])
def test_what_is_saved_reads_back(name, format_name):
    needs(format_name)
    run("prepare", save_nrrd(TILTED), "-o", name)
    given, found = (surface(path, "--iso", 999.5) for path in ("ball.nrrd", name))
    turn = TO_RAS if format_name == "NIfTI" else np.eye(3)
    np.testing.assert_allclose(found.points @ turn, given.points, atol=1e-4)
