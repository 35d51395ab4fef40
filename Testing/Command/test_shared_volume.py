"""Ranks share one volume. Its files and numbers are those of one process."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from running import HANG_SECONDS, command_line, error_of, folder, ranks, run, wait_until
from scipy import ndimage
from volumes import plug, save, save_endless, save_sparse, static


def blobs(seed=0, shape=(26, 20, 22)):
    """Components of all sizes, which wind back and forth between the ranks' slices."""
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 0.8)
    return np.clip(128 + 40 * field / field.std(), 0, 255).astype(np.uint8)


def outcome_of(place, arguments, **options):
    words = [str(word).replace("OUT", str(folder(place))) for word in arguments]
    result = run(*words, "--json", **options)
    numbers = json.loads(result.stdout)
    for varying in ("seconds", "slabs", "device"):
        numbers.pop(varying)
    files = {
        path.relative_to(place): path.read_bytes()
        for path in Path(place).rglob("*")
        if path.is_file()
    }
    return numbers, files, re.sub(r"rank \d+: ", "", result.stderr)


def assert_as_alone(rank_count, *arguments):
    alone = outcome_of("alone", arguments)
    assert outcome_of("shared", arguments, launcher=ranks(rank_count)) == alone
    return alone[0]


@pytest.mark.parametrize(
    ("rank_count", "flags"),
    [
        (3, "--iso 127.5 -o OUT/a.ply --host-memory 1M"),
        (2, "--iso 100.5,150.5,254.5 --method tetrahedra -o OUT/a.vtp"),
        (4, "--iso otsu --median --smooth 0.7 --cap below --patches -o OUT/a.obj"),
        (4, "--iso 160.5 --cap above --largest -o OUT/a.stl"),
        (3, "--iso 165.5,100.5 --min-size 9 --connectivity 26 --cap above -o OUT/a.glb"),
        (3, "--iso 95.5 --cap above --fill-cavities --crop 1"),
        (2, "--iso otsu --downsample 2 --picture OUT/a.png --size 60,40 -o OUT/a.ply"),
        (3, "--iso 127.5 --cap below --simplify 0.5 -o OUT/a.ply"),
    ],
)
def test_contours(device, rank_count, flags):
    scan = save("scan", blobs())
    numbers = assert_as_alone(rank_count, "contour", scan, "--device", device, *flags.split())
    assert numbers["triangles"] > 500


def test_labels():
    scan = save("scan", blobs() // 64)
    assert assert_as_alone(3, "contour", scan, "--labels", "all", "-o", "OUT/a.vtp")["label_count"]


def test_a_piece_of_the_mesh_that_takes_several_messages():
    scan = save("scan", static(shape=(8, 60, 60)))
    assert_as_alone(2, "contour", scan, "--iso", 127.5, "--host-memory", "2M", "-o", "OUT/a.stl")


@pytest.mark.parametrize(
    ("rank_count", "flags"),
    [
        (3, "--smooth 1 -o OUT/a.nii.gz"),
        (2, "--iso otsu -o OUT/a.vti"),
        (4, "--iso 150.5 --components -o OUT/a.zarr"),
        (3, "--iso 160.5 --components --min-size 6 --connectivity 26 -o OUT/a.tif"),
        (4, "--iso 160.5 --largest -o OUT/a.nrrd"),
    ],
)
def test_saved_volumes(device, rank_count, flags):
    scan = save("scan", blobs(1))
    assert_as_alone(rank_count, "prepare", scan, "--device", device, *flags.split())


def test_the_first_of_equal_components_is_the_largest():
    volume = np.zeros((9, 4, 4), np.uint8)
    volume[2:4, 2, 2] = volume[5:7, 0, 0] = volume[8, 0, :2] = 255
    assert_as_alone(3, "prepare", save("scan", volume), "--iso", 99, "--largest", "-o", "OUT/a.raw")
    assert np.flatnonzero(np.fromfile("shared/a.raw", np.uint8)).tolist() == [42, 58]


@pytest.mark.parametrize(
    ("rank_count", "flags"),
    [
        (4, "--iso 100.5"),
        (3, "--iso otsu --connectivity 26 --pore above --thickness OUT/a.nrrd --unit um"),
        (5, "--iso 90.5 --no-distances --host-memory 2M"),
    ],
)
def test_measures(device, rank_count, flags):
    scan = save("scan", blobs(2).astype(np.float32))
    assert assert_as_alone(rank_count, "measure", scan, "--device", device, *flags.split())[
        "components"
    ]


def test_phases_and_the_report():
    assert_as_alone(2, "measure", save("phases", blobs() // 64), "--labels")
    assert_as_alone(3, "measure", save("scan", blobs()), "--iso", 99.5, "--report", "OUT/a.html")


def test_a_plug_in_air():
    assert_as_alone(3, "measure", save("scan", plug()), "--cylinder", "auto", "--median")


@pytest.mark.parametrize(
    "job", ["contour --iso 127.5 -o OUT/a.ply", "prepare --iso 99 --components -o OUT/a.tif"]
)
def test_more_ranks_than_slices(job):
    assert_as_alone(4, *job.split(), save("scan", static(shape=(2, 9, 9))))


@pytest.mark.parametrize("job", ["contour --iso otsu --cap below --largest", "measure --iso otsu"])
def test_no_rank_reads_all_slices(job):
    """Each rank has a copy of the stack in which the other's slices are inverted."""
    tifffile = pytest.importorskip("tifffile")
    volume = blobs(shape=(120, 12, 12))
    for place, kept in (("all", range(120)), ("low", range(62)), ("high", range(59, 120))):
        stack = folder(folder(place) / "stack")
        for z, picture in enumerate(volume):
            tifffile.imwrite(stack / f"{z:03}.tif", picture if z in kept else 255 - picture)
    arguments = (*job.split(), "stack", "--json", *["--no-distances"] * job.startswith("measure"))
    first = (*ranks(1), "-wdir", "low", *command_line(*arguments))
    shared = json.loads(run(*arguments, launcher=(*first, ":", "-n", 1, "-wdir", "high")).stdout)
    alone = json.loads(run(*arguments, cwd="all").stdout)
    assert {key for key in alone if alone[key] != shared[key]} <= {"seconds", "slabs"}


JOBS = ["contour --iso 99.5 -o out/a.ply", "prepare -o out/a.zarr", "measure --iso 99.5"]


@pytest.mark.parametrize("job", JOBS)
def test_a_rank_that_fails_stops_the_others(job):
    arguments = (*job.split(), save_endless("scan"), "--device")
    folder("out")
    launcher = (*ranks(2), *command_line(*arguments, "reference"), ":", "-n", 1)
    errors = re.findall("isoslab: .*", error_of(*arguments, "cuda:99", launcher=launcher))
    assert len(errors) == 1
    assert "rank 2: error" in errors[0]
    assert "cuda" in errors[0].lower()
    assert os.listdir("out") == []


def test_a_failure_of_all_ranks_is_told_once():
    arguments = ("contour", save_sparse("scan", (9, 9, 9), np.zeros(0)), "--iso", "otsu")
    assert error_of(*arguments, launcher=ranks(3)).count("constant") == 1
    assert error_of(*arguments, "--oops", launcher=ranks(3), code=2).count("--oops") == 1


def test_a_killed_rank_leaves_no_file():
    arguments = ("prepare", save_endless("scan"), "--median", "-o", folder("out") / "a.zarr")
    line = command_line(*arguments, launcher=ranks(2))
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as job:
        wait_until(lambda: len(list(Path("out").rglob("*"))) > 8, job)
        for child in Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split():
            if b"_RANK=1\0" in Path(f"/proc/{child}/environ").read_bytes():
                os.kill(int(child), signal.SIGKILL)
        assert job.wait(HANG_SECONDS) != 0
    assert not Path("out/a.zarr").exists()
