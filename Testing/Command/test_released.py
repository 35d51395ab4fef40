"""Files that release 0.1 wrote still open whole. They lie beside the folder of real scans."""

import os
import shutil
from pathlib import Path

import pytest
from fields import distances, read_nrrd
from running import contour, counts, identities, results_in, run

RELEASED = Path(os.environ.get("ISOSLAB_DATA_DIR") or "/absent").parent / "released"
SERIES = ("scan0.nrrd", "scan1.nrrd", "--iso", 127.5, "-o", "run.vtp")

pytestmark = pytest.mark.skipif(
    not RELEASED.is_dir(), reason="there is no folder 'released' beside ISOSLAB_DATA_DIR"
)


@pytest.fixture(autouse=True)
def copy_of_the_files(in_empty_folder):
    for path in RELEASED.iterdir():
        shutil.copyfile(path, path.name)


def saved_steps():
    return [line.split() for line in (RELEASED / "run.vtp.manifest").read_text().splitlines()[1:]]


def saved_counts():
    return tuple(sum(int(step[column]) for step in saved_steps()) for column in (5, 6))


def test_a_rerun_of_the_series_gives_the_same_files():
    before = results_in(".")
    assert counts(contour(*SERIES)) == saved_counts()
    assert results_in(".") == before


def test_a_rerun_resumes_from_the_manifest():
    """A copy has other times than the original, so the manifest gets today's fingerprints."""
    assert run("contour", *SERIES).stderr == ""
    fingerprints = [line.split()[:2] for line in Path("run.vtp.manifest").read_text().splitlines()]
    lines = ["isoslab-manifest 1"]
    for step in saved_steps():
        lines.append(" ".join([step[0], dict(fingerprints)[step[0]], *step[2:]]))
        os.utime(f"run_000{step[0]}.vtp", ns=(int(step[3]), int(step[3])))
    Path("run.vtp.manifest").write_text("\n".join(lines) + "\n")
    before = identities("run_*.vtp")
    assert "2 of them already done" in run("contour", *SERIES).stdout
    assert counts(contour(*SERIES)) == saved_counts()
    assert identities("run_*.vtp") == before


def test_the_field_is_the_same_today():
    assert (distances("scan0.nrrd", "--iso", 127.5) == read_nrrd("distance.nrrd")).all()


@pytest.mark.parametrize("name", ["distance.nrrd", "distance.nc", "distance.vti"])
def test_each_format_holds_the_same_field(name):
    expected = read_nrrd("distance.nrrd")
    if name.endswith(".vti"):
        xml = pytest.importorskip("vtkmodules.vtkIOXML")
        support = pytest.importorskip("vtkmodules.util.numpy_support")
        reader = xml.vtkXMLImageDataReader()
        reader.SetFileName(name)
        reader.Update()
        values = support.vtk_to_numpy(reader.GetOutput().GetPointData().GetArray("Distance"))
        assert (values.reshape(expected.shape) == expected).all()
        return
    if name.endswith(".nc") and "NetCDF" not in run("--version").stdout:
        pytest.skip("built without NetCDF")
    levels = ("--iso", "-0.6,0,0.4")
    distances("scan0.nrrd", "--iso", 127.5)
    assert contour("field.nrrd", *levels, "-o", "today.ply")["points"] > 1000
    contour(name, "--dataset", "Distance", *levels, "-o", "saved.ply")
    assert Path("saved.ply").read_bytes() == Path("today.ply").read_bytes()
