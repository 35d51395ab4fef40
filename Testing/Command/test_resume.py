"""A rerun of a series does only what is missing or out of date."""

import os
import re
from pathlib import Path

import pytest
from running import (
    contour,
    counts,
    error_of,
    folder,
    identities,
    results_in,
    run,
    running,
    wait_until,
)
from volumes import save, save_endless, save_series, static

MANIFEST = Path("out/a.vtp.manifest")
FLAGS = ("--iso", 99.5, "-o", "out/a.vtp", "--device", "cpu")


@pytest.fixture
def steps():
    names = save_series(3)
    folder("out")
    contour(*names, *FLAGS)
    return names


def redone_by(*arguments):
    before = identities("out/a_*")
    contour(*arguments)
    after = identities("out/a_*")
    return sorted(int(name[2:6]) for name in after if after[name] != before.get(name))


def test_after_kill_9_finished_steps_are_skipped(device):
    steps = save_series(4)
    save_endless("step2")
    flags = (*FLAGS, "--device", device, "--host-memory", "256M")
    folder("out")
    with running("contour", *steps, *flags) as process:
        wait_until(lambda: MANIFEST.exists() and MANIFEST.read_text().count("\n") == 3, process)
    assert sorted(results_in("out")) == ["a_0000.vtp", "a_0001.vtp"]

    save("step2", static(2))
    assert redone_by(*steps, *flags) == [2, 3]
    unbroken = contour(*steps, *flags, "-o", folder("unbroken") / "a.vtp")
    assert results_in("out") == results_in("unbroken")
    assert counts(contour(*steps, *flags)) == counts(unbroken)


def test_devices_and_budgets_do_not_matter(steps):
    flags = ("--device", "reference,cpu", "--threads", 3, "--host-memory", "99M")
    os.remove("out/a.pvd")
    assert redone_by(*steps, *FLAGS, *flags) == []
    assert Path("out/a.pvd").exists()
    assert "3 of them already done" in run("contour", *steps, *FLAGS).stdout


@pytest.mark.parametrize(
    "change", ["--iso 7", "--method tetrahedra", "--normals faces", "--spacing 1,1,2", "--unit mm"]
)
def test_other_options_redo_everything(steps, change):
    assert redone_by(*steps, *FLAGS, *change.split()) == [0, 1, 2]


def test_each_step_and_surface_flag_counts(steps):
    flags = list(FLAGS)
    for change in (
        "--crop 1",
        "--crop 0,17,0,15,0,20",
        "--downsample 2",
        "--cylinder 9,8,7",
        "--cylinder 9,8,8",
        "--median",
        "--smooth 0.5",
        "--smooth 0.6",
        "--cap above",
        "--cap below",
        "--min-size 2",
        "--largest",
        "--connectivity 26",
    ):
        flags += change.split()
        assert redone_by(*steps, *flags) == [0, 1, 2], change
    assert redone_by(*steps, *flags) == []


def test_resumed_steps_keep_their_own_thresholds():
    names = [save(f"step{top}", top * (static() > 99).astype("u1")) for top in (100, 255)]
    arguments = (*names, "--iso", "otsu", "-o", folder("out") / "a.vtp")
    assert contour(*arguments)["thresholds"] == [50, 127.5]
    assert redone_by(*arguments) == []
    assert contour(*arguments)["thresholds"] == [50, 127.5]
    assert redone_by(*names, "--labels", "all", "-o", "out/a.vtp") == [0, 1]


def test_changed_reordered_and_added_inputs_are_done(steps):
    static(9).tofile("step1.raw")
    assert redone_by(*steps, *FLAGS) == [1]
    assert redone_by(*steps[::-1], *FLAGS) == [0, 2]
    assert redone_by(*steps[::-1], steps[0], *FLAGS) == [3]


def test_missing_and_edited_outputs_are_done_again(steps):
    os.remove("out/a_0000.vtp")
    with open("out/a_0002.vtp", "r+b") as file:
        file.write(b"!")
    os.utime("out/a_0002.vtp", (1, 1))
    assert redone_by(*steps, *FLAGS) == [0, 2]


@pytest.mark.parametrize("name", ["step1.raw", "out/a_0001.vtp"])
@pytest.mark.parametrize("in_place", [False, True])
def test_a_replaced_file_with_the_same_size_and_time_is_noticed(steps, name, in_place):
    old = os.stat(name)
    new = name if in_place else "new"
    Path(new).write_bytes(Path(name).read_bytes()[::-1])
    os.utime(new, ns=(old.st_atime_ns, old.st_mtime_ns))
    os.replace(new, name)
    assert redone_by(*steps, *FLAGS) == [1]


def test_a_failed_step_keeps_the_finished_ones_and_leaves_no_index(steps):
    os.remove("out/a_0001.vtp")
    os.mkdir("out/a_0001.vtp")
    assert "a_0001.vtp" in error_of("contour", *steps, *FLAGS, "--iso", 7)
    assert not Path("out/a.pvd").exists()
    os.rmdir("out/a_0001.vtp")
    assert redone_by(*steps, *FLAGS, "--iso", 7) == [1, 2]


def test_damaged_lines_are_ignored(steps):
    first_line, rest = MANIFEST.read_bytes().split(b"\n", 1)
    MANIFEST.write_bytes(first_line + b"\n\0\xff\n99 0 0 0 cpu 0 0 0 0\n" + rest[:-1])
    assert redone_by(*steps, *FLAGS) == [2]
    assert redone_by(*steps, *FLAGS) == []


def test_an_unknown_version_is_not_trusted(steps):
    MANIFEST.write_text(MANIFEST.read_text().replace("manifest 1", "manifest 999"))
    assert redone_by(*steps, *FLAGS) == [0, 1, 2]


def test_the_first_releases_manifest_is_still_read(steps):
    """Never edit the fixture. Only its fingerprints are replaced, as they cover absolute paths."""
    text = (Path(__file__).parent / "fixtures/version1.manifest").read_text()
    fresh = dict(re.findall(r"^(\d) (\w{16}) ", MANIFEST.read_text(), re.MULTILINE))
    text = text.replace("0123456789abcdef", fresh["0"]).replace("fedcba9876543210", fresh["2"])
    MANIFEST.write_text(text)
    for step in (0, 2):
        os.truncate(f"out/a_000{step}.vtp", step + 1)
        os.utime(f"out/a_000{step}.vtp", (0, 1_700_000_000 + step))
    assert redone_by(*steps, *FLAGS) == [1]

    report = contour(*steps, *FLAGS)
    points, triangles = counts(contour(steps[1], "--iso", 99.5))
    assert counts(report) == (points + 5_000_000_011, triangles + 9_000_000_012)
    assert report["device"] == "cpu,cuda:0,cuda:1"
