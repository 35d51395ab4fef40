"""Several volumes: one mesh for each, and an index."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from running import contour, counts, error_of, folder, results_in, run
from volumes import save, save_series, static

ISO = ("--iso", 99.5)


def entries_of(pvd):
    steps = ElementTree.parse(pvd).iter("DataSet")
    return [(float(step.get("timestep")), step.get("file")) for step in steps]


def test_each_step_is_what_a_run_of_its_own_gives(device):
    steps = [save(f"step{n}", static(n, (5 + 9 * (n % 3), 8 + n, 9))) for n in range(5)]
    report = contour(*steps, *ISO, "--device", device, "-o", folder("out") / "a.vtp")
    names = [f"a_{step:04}.vtp" for step in range(5)]
    assert sorted(os.listdir("out")) == ["a.pvd", "a.vtp.manifest", *names]
    assert entries_of("out/a.pvd") == list(enumerate(names))

    alone = []
    for step, name in zip(steps, names, strict=True):
        alone.append(contour(step, *ISO, "--device", "cpu", "-o", "alone.vtp"))
        assert Path("out", name).read_bytes() == Path("alone.vtp").read_bytes()
    assert list(report) == list(alone[0])
    assert counts(report) == tuple(map(sum, zip(*map(counts, alone), strict=True)))
    assert counts(contour(*steps, *ISO, "--device", device)) == counts(report)


def test_files_are_the_same_however_steps_are_shared(device):
    steps = save_series(7)
    contour(*steps, *ISO, "--device", "reference", "-o", folder("one") / "a.ply")
    for devices in (f"{device},{device}", f"{device},reference,cpu", "all", "auto"):
        report = contour(*steps, *ISO, "--device", devices, "-o", folder(devices) / "a.ply")
        assert results_in(devices) == results_in("one")
        names = report["device"].split(",")
        assert len(names) == len(set(names))


def test_one_step_can_be_chosen():
    steps = save_series(3)
    contour(*steps, *ISO, "--step", 2, "-o", "chosen.ply")
    contour(steps[2], *ISO, "-o", "alone.ply")
    assert Path("chosen.ply").read_bytes() == Path("alone.ply").read_bytes()
    assert "from 0 to 2" in error_of("contour", *steps, *ISO, "--step", 3, code=2)


def test_a_step_that_is_only_partly_read_ahead_is_whole():
    volume = static(shape=(700, 64, 64))
    volume[volume < 255] = 0
    name = save("scan", volume)
    contour(name, name, name, *ISO, "--device", "cpu", "--host-memory", "4M", "-o", "a.ply")
    contour(name, *ISO, "-o", "alone.ply")
    assert len({path.read_bytes() for path in Path().glob("*.ply")}) == 1


def test_other_formats_also_get_an_index_that_paraview_plays():
    stem = "é <&> \"a\" 'b' \\ %s"
    contour(*save_series(2), *ISO, "-o", f"{stem}.stl")
    expected = [(0, f"{stem}_0000.stl"), (1, f"{stem}_0001.stl")]
    index = json.loads(Path(f"{stem}.stl.series").read_bytes())
    assert [(step["time"], step["name"]) for step in index["files"]] == expected
    assert entries_of(f"{stem}.pvd") == expected
    assert all(Path(name).exists() for _, name in expected)


def test_a_name_that_xml_cannot_hold_is_refused_before_any_work():
    output = folder("out") / "bell\a.vtp"
    assert "XML" in error_of("contour", *save_series(2), *ISO, "-o", output, code=2)
    assert os.listdir("out") == []


def test_naming_the_index_makes_a_series_of_even_one_volume():
    contour(*save_series(1), *ISO, "-o", "a.pvd")
    assert entries_of("a.pvd") == [(0, "a_0000.vtp")]


@pytest.mark.skipif(not shutil.which("ncgen"), reason="needs NetCDF's ncgen")
def test_the_time_steps_of_one_file_are_a_series():
    if "NetCDF" not in run("--version").stdout:
        pytest.skip("built without NetCDF")
    description = """netcdf run {
        dimensions: time = UNLIMITED; z = 2; y = 2; x = 2;
        variables: double time(time); float heat(time, z, y, x);
        data: time = 0.25, 7; heat = 200,0,0,0,0,0,0,0, 200,200,0,0,0,0,0,0; }"""
    subprocess.run(["ncgen", "-o", "run.nc"], input=description, text=True, check=True)
    assert counts(contour("run.nc", "--dataset", "heat", *ISO, "-o", "a.vtp")) == (3 + 4, 1 + 2)
    assert entries_of("a.pvd") == [(0.25, "a_0000.vtp"), (7, "a_0001.vtp")]


def test_a_shells_order_of_numbers_gets_a_warning():
    steps = save_series(11)
    assert run("contour", *steps, *ISO, "--device", "cpu").stderr == ""
    assert "step10.mhd comes before step2.mhd" in run("contour", *sorted(steps), *ISO).stderr


def test_a_bad_input_shows_before_any_work():
    steps = save_series(3)
    os.truncate("step2.raw", 100)
    assert "step2" in error_of("contour", *steps, *ISO, "-o", folder("out") / "a.vtp")
    assert os.listdir("out") == []


def test_no_step_overwrites_an_input():
    steps = save_series(2)
    os.symlink("step0.raw", "a_0001.ply")
    assert "a_0001.ply is also an input" in error_of("contour", *steps, *ISO, "-o", "a.ply", code=2)
