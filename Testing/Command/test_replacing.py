"""Which files a run may replace, and that one run at a time writes a series."""

import os
import signal
from pathlib import Path

import pytest
from running import (
    assert_refused,
    contour,
    error_of,
    folder,
    identities,
    ranks,
    results_in,
    run,
    running,
    wait_until,
)
from volumes import ball, save, save_endless, save_nrrd, save_series, save_sparse, static

ISO = ("--iso", 99.5, "--device", "cpu")


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("contour -o", "a.ply"),
        ("contour --size 9,9 --picture", "a.png"),
        ("distance -o", "a.nrrd"),
        ("measure --pore below --report", "a.html"),
    ],
)
@pytest.mark.parametrize("is_link", [False, True])
def test_a_write_protected_output_is_refused(words, name, is_link):
    Path("kept" if is_link else name).write_text("mine")
    if is_link:
        os.symlink("kept", name)
    os.chmod(name, 0o444)
    arguments = (*words.split(), name, *ISO, save("scan", static()))
    assert_refused(*arguments, reason=f"{name}: it is write-protected", code=1)
    os.chmod(name, 0o644)
    run(*arguments)
    assert Path(name).read_bytes() != b"mine"


@pytest.mark.parametrize("name", ["a_0002.ply", "a.pvd", "a.ply.series", "a.ply.manifest"])
def test_one_protected_file_of_a_series_stops_it_before_any_work(name):
    arguments = ("contour", *save_series(3), "-o", "a.ply")
    run(*arguments, *ISO)
    os.chmod(name, 0o444)
    assert_refused(*arguments, "--iso", 7, reason=f"cannot write {name}", code=1)


def collection(*names):
    steps = "".join(f"<DataSet timestep='{i}' file = '{name}'/>" for i, name in enumerate(names))
    return f'<VTKFile type="Collection">\r\n<Collection>{steps}</Collection></VTKFile>'


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("run.pvd", "the index of my simulation\n"),
        ("run.pvd", ""),
        ("run.pvd", collection("run_0000.vtu", "run_0001.vtu")),
        ("run.pvd", collection("run_0000.vtp", "run_0001.vtp")),
        ("run.pvd", collection("run_0000.ply", "walls.ply")),
        ("run.pvd", collection("old/run_0000.ply")),
        ("run.ply.series", '{"files": [{"name": "mine_0000.ply", "time": 0}]}'),
        ("run.ply.manifest", "what I have to ship\n"),
    ],
)
def test_a_file_that_was_not_named_and_is_not_ours_stays(name, text):
    Path(name).write_text(text)
    arguments = ("contour", *save_series(2), *ISO, "-o", "run.ply")
    assert_refused(*arguments, reason=f"replace {name}, which Isoslab did not write", code=2)


def test_named_files_numbered_steps_and_their_indices_are_replaced():
    steps = save_series(2)
    Path("run.pvd").write_text("named")
    Path("run_0001.vtp").write_text("numbered")
    contour(*steps, *ISO, "-o", "run.pvd")
    assert Path("run_0001.vtp").read_text().startswith("<?xml")
    contour(*steps, *ISO, "-o", "run.stl")
    assert "run_0001.stl" in Path("run.pvd").read_text()
    Path("run.pvd").write_text(collection("run_0000.ply", "run_0007.ply"))
    contour(*steps, *ISO, "-o", "run.ply")
    assert "run_0001.ply" in Path("run.pvd").read_text()


def test_indices_with_escaped_names_are_ours():
    arguments = (*save_series(2), "-o", "é <&> \"name\": 'b' \\ file=.obj")
    assert contour(*arguments, *ISO) != contour(*arguments, "--iso", 7)


@pytest.mark.parametrize("text", ["", "isoslab-man", "\0" * 99])
def test_a_manifest_that_a_power_cut_tore_is_ours(text):
    Path("a.vtp.manifest").write_text(text)
    contour(*save_series(2), *ISO, "-o", "a.vtp")
    assert Path("a.vtp.manifest").read_text().count("\n") == 3


def test_a_glob_after_the_output_destroys_no_scan():
    scans = [save_nrrd(f"scan{n}.nrrd", static(n)) for n in (1, 2)]
    assert_refused("distance", *ISO, "-o", *scans, reason="glob", code=2)
    run("distance", *ISO, scans[1], "-o", scans[0])
    assert b"content: Distance" in Path(scans[0]).read_bytes()
    run("distance", *ISO, "-o", *scans)


def test_a_netcdf_field_is_ours_before_an_input():
    if "NetCDF" not in run("--version").stdout:
        pytest.skip("built without NetCDF")
    netcdf = pytest.importorskip("netCDF4")
    for name in ("a.nc", "b.nc"):
        with netcdf.Dataset(name, "w", format="NETCDF3_64BIT_OFFSET") as file:
            for axis in "xyz":
                file.createDimension(axis, 21)
            file.createVariable("Distance", "f4", tuple("zyx"))[:] = ball()
    assert_refused("distance", *ISO, "-o", "a.nc", "b.nc", reason="glob", code=2)
    for _ in range(2):
        run("distance", *ISO, "-o", "c.nc", "b.nc")


@pytest.mark.parametrize("rank_count", [0, 2])
def test_a_second_run_is_refused_while_the_first_lives(rank_count):
    launcher = ranks(rank_count) if rank_count else ()
    steps = save_series(2)
    output = folder("out") / "a.vtp"
    manifest = Path("out/a.vtp.manifest")
    flags = (*ISO, "--host-memory", "256M", "-o", output)
    with running("contour", steps[0], save_endless("endless"), *flags) as first:
        wait_until(lambda: manifest.exists() and manifest.read_text().count("\n") == 2, first)
        first.send_signal(signal.SIGSTOP)
        before = identities("out/*")
        for name in (output, "out/a.pvd"):
            second = ("contour", *steps, "--iso", 7, "-o", name)
            assert "another run is writing" in error_of(*second, launcher=launcher)
        assert identities("out/*") == before
        contour(*steps, *ISO, "-o", "out/b.vtp")
    assert "1 of them already done" in run("contour", *steps, *flags).stdout


def test_an_input_that_changes_after_its_step_fails_the_run():
    steps = [save("first", static()), save_sparse("long", (2000, 256, 256), static())]
    flags = (*ISO, "--device", "reference", "-o", folder("out") / "a.vtp")
    with running("contour", *steps, *flags) as process:
        wait_until(Path("out/a_0000.vtp").exists, process)
        static(1).tofile("first.raw")
        assert process.wait() == 1
        assert "first.mhd changed" in process.stderr.read()
    assert "a.pvd" not in results_in("out")
