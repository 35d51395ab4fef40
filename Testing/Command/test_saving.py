"""isoslab prepare and the formats of isoslab distance, read back by other programs."""

import json
import resource
import signal
from pathlib import Path

import numpy as np
import pytest
from fields import save_nrrd, waves
from running import (
    also_on_opencl,
    assert_refused,
    error_of,
    folder,
    ranks,
    run,
    running,
    wait_until,
)
from volumes import PLUG, plug, plug_layout, save, save_endless, static

ENDINGS = ["tif", "nrrd", "nii", "nii.gz", "zarr", "vti", "raw"]
STEPS = np.array([[0, 0.6, -0.8], [1, 0, 0], [0, 0.8, 0.6]]) * [0.4511719, 0.3, 2.5]  # columns
ORIGIN = np.array([-115.5, 1.85, 731.21])


def placed(samples):
    steps = " ".join("({},{},{})".format(*column) for column in STEPS.T)
    fields = ["space: left-posterior-superior", 'space units: "mm" "mm" "mm"']
    fields += [f"space directions: {steps}", "space origin: ({},{},{})".format(*ORIGIN)]
    return save_nrrd("scan.nrrd", samples, *fields)


def prepare(*arguments, **options):
    return json.loads(run("prepare", "--json", *arguments, **options).stdout)


def saved(*arguments):
    report = prepare(*arguments, "-o", "out.raw")
    return np.fromfile("out.raw", report["type"]).reshape(report["dims"][::-1])


def contents(path):
    files = Path(path).rglob("*") if Path(path).is_dir() else [Path(path)]
    return {file.relative_to(path): file.read_bytes() for file in files if file.is_file()}


def assert_same(actual, expected):
    assert actual.dtype == expected.dtype
    np.testing.assert_array_equal(actual, expected)


def read_elsewhere(path):
    if path.endswith("zarr"):
        return pytest.importorskip("zarr").open(path, mode="r")["0"][...]
    if path.endswith("vti"):
        reader = pytest.importorskip("vtkmodules.vtkIOXML").vtkXMLImageDataReader()
        reader.SetFileName(path)
        reader.Update()
        image = reader.GetOutput()
        scalars = image.GetPointData().GetScalars()
        return np.array(memoryview(scalars)).reshape(image.GetDimensions()[::-1])
    if path.endswith("tif"):
        return pytest.importorskip("tifffile").imread(path)
    itk = pytest.importorskip("SimpleITK")
    return itk.GetArrayFromImage(itk.ReadImage(path.replace(".raw", ".nhdr")))


@pytest.mark.parametrize("ending", ENDINGS)
def test_other_programs_read_each_type(ending):
    for dtype in ("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"):
        samples = (static(shape=(5, 3, 7)).astype(int) * 1001 - 9000).astype(dtype)
        samples.tofile("scan.bin")
        prepare("scan.bin", "--dims", "7,3,5", "--type", samples.dtype.name, "-o", f"a.{ending}")
        assert_same(read_elsewhere(f"a.{ending}"), samples)


@pytest.mark.parametrize("name", ["a.nrrd", "a.nii", "a.nii.gz", "a b.raw"])
def test_itk_finds_a_cropped_scan_in_its_place(name):
    itk = pytest.importorskip("SimpleITK")
    prepare(placed(static()), "--crop", "1,2,3", "-o", name)
    image = itk.ReadImage(name.replace(".raw", ".nhdr"))
    assert_same(itk.GetArrayFromImage(image), static()[3:-3, 2:-2, 1:-1])
    steps = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    np.testing.assert_allclose(steps, STEPS, atol=1e-6)
    np.testing.assert_allclose(image.GetOrigin(), ORIGIN + STEPS @ [1, 2, 3], rtol=1e-6)


def test_a_tiff_has_the_calibration_of_imagej():
    tifffile = pytest.importorskip("tifffile")
    itk = pytest.importorskip("SimpleITK")
    scan = save("scan", static(), origin=(3, -6, 10), spacing=(0.3, 0.75, 2.5))
    prepare(scan, "--unit", "µm", "-o", "a.tif")
    with tifffile.TiffFile("a.tif") as file:
        assert (file.series[0].axes, len(file.pages)) == ("ZYX", 23)
        wanted = {"spacing": 2.5, "unit": "um", "xorigin": -10, "yorigin": 8, "zorigin": -4}
        assert wanted.items() <= file.imagej_metadata.items()
        assert [file.pages[0].tags[f"{x}Resolution"].value for x in "XY"] == [(10, 3), (4, 3)]
    assert_same(itk.GetArrayFromImage(itk.ReadImage("a.tif")), static())


def test_a_store_is_ome_zarr_with_tiles():
    samples = static(shape=(2, 515, 1030)).astype("f4")
    scan = save("scan", samples, origin=(3, -6, 10), spacing=(0.3, 0.75, 2.5))
    prepare(scan, "--unit", "um", "-o", "a.zarr")
    assert_same(read_elsewhere("a.zarr"), samples)
    [image] = json.loads(Path("a.zarr/.zattrs").read_text())["multiscales"]
    assert image["axes"] == [{"name": x, "type": "space", "unit": "micrometer"} for x in "zyx"]
    scale, shift = image["datasets"][0]["coordinateTransformations"]
    assert (scale["scale"], shift["translation"]) == ([2.5, 0.75, 0.3], [10, -6, 3])
    Path("a.zarr/0/0/1/1").unlink()
    assert "0/0/1/1: this chunk is missing" in error_of("info", "a.zarr")


def test_nifti_takes_long_axes_and_other_units():
    nibabel = pytest.importorskip("nibabel")
    samples = static(shape=(2, 3, 40000))
    prepare(save("scan", samples), "--spacing", "-20,30,40", "--unit", "nm", "-o", "a.nii.gz")
    image = nibabel.load("a.nii.gz")
    assert isinstance(image, nibabel.Nifti2Image)
    assert_same(np.asarray(image.dataobj).T, samples)
    assert image.header.get_xyzt_units()[0] == "micron"
    np.testing.assert_allclose(image.affine, np.diag([-0.02, 0.03, 0.04, 1]))


@pytest.mark.parametrize("name", ["a.tif", "a.nrrd", "a.zarr", "a.raw"])
def test_isoslab_reads_back_samples_and_geometry(name):
    if name == "a.tif" and "TIFF" not in run("--version").stdout:
        pytest.skip("built without libtiff")
    prepare(placed(static()), "-o", name)
    name = name.replace(".raw", ".nhdr")
    given, found = (json.loads(run("info", "--json", path).stdout) for path in ("scan.nrrd", name))
    for key in ("origin", "spacing", "direction"):
        np.testing.assert_allclose(found[key], given[key], rtol=1e-14)
    assert (found["unit"], found["space"]) == ("mm", "left-posterior-superior")
    assert_same(saved(name), static())


@pytest.mark.parametrize(
    ("name", "signs"), [("a.nii", (-1, -1, 1)), ("a.nii.gz", (-1, -1, 1)), ("a.vti", (1, 1, 1))]
)
def test_isoslab_reads_back_a_crop_in_the_space_of_its_format(name, signs):
    samples = static().astype("i2") * 100 - 9000
    prepare(placed(samples), "--crop", "1,2,3", "-o", name)
    assert_same(saved(name), samples[3:-3, 2:-2, 1:-1])
    prepare(name, "-o", "back.nrrd")
    found = json.loads(run("info", "--json", "back.nrrd").stdout)
    steps = np.reshape(found["direction"], (3, 3)) * found["spacing"]
    np.testing.assert_allclose(np.diag(signs) @ steps, STEPS, atol=1e-6)
    corner = np.multiply(signs, found["origin"])
    np.testing.assert_allclose(corner, ORIGIN + STEPS @ [1, 2, 3], rtol=1e-6)


@pytest.mark.parametrize("ending", ENDINGS)
def test_bytes_depend_on_neither_budget_nor_threads(ending):
    scan = save("scan", static(shape=(41, 281, 277)) // 32)
    prepare(scan, "--smooth", 0.5, "-o", folder("a") / f"out.{ending}")
    tight = (scan, "--smooth", 0.5, "--threads", 1, "-o", folder("b") / f"out.{ending}")
    least = (
        error_of("prepare", *tight, "--host-memory", "1K").split("--host-memory ")[-1].split()[0]
    )
    assert prepare(*tight, "--host-memory", least)["slabs"] > 3
    assert contents("a") == contents("b")


@also_on_opencl
def test_steps_segmentation_and_labels_equal_scipy(device):
    ndimage = pytest.importorskip("scipy.ndimage")
    samples = static(shape=(250, 40, 19)).repeat(7, axis=2)
    scan = (save("scan", samples), "--device", device, "--host-memory", "4M")
    assert_same(saved(*scan, "--median"), ndimage.median_filter(samples, 3).astype("f4"))
    assert_same(saved(*scan, "--iso", 200), (samples >= 200).astype("u1") * 255)
    scan = (*scan[:-1], "4M", "--device-memory", "4M", "--iso", 70, "--phase", "below")
    labels, count = ndimage.label(samples < 70, output="u4")
    assert_same(saved(*scan, "--components"), labels)
    report = prepare(*scan, "--components", "-o", "a.nrrd")
    assert (report["components"], report["slabs"] > 1) == (count, True)
    sizes = np.bincount(labels.ravel())
    sizes[0] = 0
    assert_same(saved(*scan, "--largest"), (labels == sizes.argmax()).astype("u1") * 255)
    large = ndimage.label(sizes[labels] >= 9, output="u4")[0]
    assert_same(saved(*scan, "--components", "--min-size", 9), large)


def test_runs_that_span_words_join_by_corners():
    ndimage = pytest.importorskip("scipy.ndimage")
    samples = (waves((20, 30, 200)) > -1.2).astype("u1") * (static(shape=(20, 30, 1)) > 200)
    labels = ndimage.label(samples, np.ones((3, 3, 3)), output="u4")[0]
    assert labels.max() > 5
    assert_same(saved(save("scan", samples), "--components", "--connectivity", 26), labels)


def test_what_lies_outside_a_cylinder():
    scan = (save("scan", plug()), "--cylinder", "{},{},{}".format(*PLUG))
    is_outside = plug_layout()[0] > 1
    assert_same(np.isnan(saved(*scan, "--median")), is_outside)
    assert_same(saved(*scan), np.where(is_outside, 0, plug()))
    assert_same(saved(*scan, "--iso", 99, "--phase", "below") > 0, ~is_outside & (plug() < 99))
    steps = ("--crop", 3, "--downsample", 2, "--iso", 99)
    advice = run("prepare", *scan, *steps, "-o", "a.nrrd").stderr.split()[-2:]
    before, after = (
        json.loads(run("measure", "--json", "--no-distances", *words).stdout)
        for words in ((*scan, *steps), ("a.nrrd", *advice))
    )
    assert after["porosity"] == before["porosity"]


def test_a_store_replaces_only_a_store_of_its_own():
    scan = save("scan", static())
    folder("a.zarr")
    prepare(scan, "-o", "a.zarr")
    prepare(scan, "--crop", 2, "-o", "a.zarr/")
    assert_same(saved("a.zarr"), static()[2:-2, 2:-2, 2:-2])
    assert_refused("prepare", "a.zarr", "-o", "a.zarr", reason="also an input", code=2)
    for stranger in ("a.zarr/labels", "a.zarr/0/3/0/notes.txt", "b.zarr/0/.zarray"):
        Path(stranger).parent.mkdir(parents=True, exist_ok=True)
        Path(stranger).write_text("a user's")
        before = contents(".")
        assert "Isoslab did not write" in error_of("prepare", scan, "-o", stranger[:6])
        assert contents(".") == before
        Path(stranger).unlink()
    Path("a.zarr").chmod(0o555)
    assert "write-protected" in error_of("prepare", scan, "-o", "a.zarr")
    Path("a.zarr").chmod(0o755)
    assert not list(Path().glob(".isoslab*"))


def test_refusals_change_nothing():
    scan = save("scan", static())
    Path("a.nhdr").write_text("NRRD0004\n")
    for name in ("s1.nrrd", "s2.nrrd"):
        save_nrrd(name, static())
    for arguments, reason, code in [
        ((scan,), "name the output", 2),
        ((scan, "-o", "a.png"), ".nii.gz", 2),
        ((scan, "-o", "scan.raw"), "also an input", 2),
        (("-o", "s1.nrrd", "s2.nrrd"), "glob", 2),
        ((scan, "--largest", "-o", "a.tif"), "--largest needs --iso", 2),
        ((scan, "-o", "a.raw"), "would replace a.nhdr", 1),
        ((scan, "-o", "a.nc"), "only float32", 1),
        ((scan, "--spacing", 1e-12, "-o", "a.tif"), "cannot hold this spacing", 1),
        ((scan, "-o", "absent/a.zarr"), "No such file", 1),
    ]:
        assert_refused("prepare", *arguments, reason=reason, code=code)


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_full_disk_keeps_the_older_file(ending):
    prepare(save("small", static()), "-o", f"a.{ending}")
    scan = save("scan", static(shape=(3, 200, 200)))
    before = contents(".")
    message = error_of(
        *("prepare", scan, "--device", "cpu", "-o", f"a.{ending}"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000)),
    )
    assert f"cannot write a.{ending}" in message
    assert contents(".") == before


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_store_never_appears(sent):
    with running("prepare", save_endless("scan"), "--device", "cpu", "-o", "a.zarr") as process:
        wait_until(lambda: list(Path().glob(".isoslab*/0/1")), process)
        assert "another process" in error_of("prepare", save("small", static()), "-o", "a.zarr")
        process.send_signal(sent)
        process.wait()
    assert not Path("a.zarr").exists()
    assert len(list(Path().glob(".isoslab*"))) == (sent == signal.SIGKILL)
    prepare("small.mhd", "-o", "a.zarr")
    assert not list(Path().glob(".isoslab*"))
    assert len(list(Path("a.zarr/0").iterdir())) == 1 + len(static())


@pytest.mark.parametrize("ending", ["tif", "nii.gz", "zarr", "raw"])
def test_distance_writes_each_format_alone_and_on_ranks(ending):
    job = ("distance", save_nrrd("scan.nrrd", waves()), "--iso", 0, "--crop", 1, "--device", "cpu")
    run(*job, "-o", "field.nrrd")
    run(*job, "-o", folder("one") / f"a.{ending}")
    assert_same(read_elsewhere(f"one/a.{ending}"), read_elsewhere("field.nrrd"))
    run(*job, "-o", folder("three") / f"a.{ending}", launcher=ranks(3))
    assert contents("three") == contents("one")
