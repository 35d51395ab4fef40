"""Batches of wire scans over devices and ranks, their resumption, and budgets."""

import os
import re
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
import wire_scans
from running import (
    IS_SANITIZED,
    error_of,
    folder,
    identities,
    open_sizes,
    ranks,
    results_in,
    run,
    running,
    wait_until,
)
from test_budgets import MIB, PEAK_METER
from wire_scans import DEPTHS, GEOMETRY, depth, noise, read, save

pytestmark = wire_scans.pytestmark
JOB = ("depth", "-g", "geoN.xml", *DEPTHS)


def save_batch(count):
    return [save(f"s{index}.h5", noise(seed=index)) for index in range(count)]


def images_in(name):
    return {path.name: path.read_bytes() for path in Path(name).glob("*.h5")}


@pytest.mark.parametrize("rank_count", [0, 2])
@pytest.mark.parametrize("output", ["x", "x.h5"])
def test_a_batch_gives_the_files_of_its_scans_alone(device, output, rank_count):
    launcher = ranks(rank_count) if rank_count else ()
    scans = save_batch(3)
    for scan in scans:
        name = f"x_{scan}" if output == "x.h5" else f"x{scan[:-3]}_"
        depth(scan, "--device", "reference", "-o", folder("alone") / name)
    flags = ("--device", f"{device},cpu", "-o", folder("batch") / output)
    report = depth(*scans, *flags, launcher=launcher)
    assert [each["scan"] for each in report["scans"]] == scans
    assert images_in("batch") == images_in("alone")
    assert len(images_in("batch")) == (3 if output == "x.h5" else 78)
    again = depth(*scans, *flags)
    assert (again["resumed"], again["scans"]) == (3, report["scans"])


def test_a_rerun_does_only_what_changed():
    arguments = (*save_batch(4), "-o", f"{folder('out')}/")
    depth(*arguments)

    def redone(*flags):
        before = identities("out/*summary.txt")
        depth(*arguments, *flags)
        return sorted(
            name[:2] for name, _ in identities("out/*summary.txt").items() - before.items()
        )

    assert redone("--threads", 1, "-R", 2) == []
    save("s1.h5", noise(seed=9))
    Path("out/s2_20.h5").unlink()
    assert redone() == ["s1", "s2"]
    assert len(redone("--compatible")) == 4
    Path("geoN.xml").write_text(GEOMETRY.replace("101.5", "101"))
    assert len(redone("--compatible")) == 4


def test_a_run_that_fails_leaves_the_older_results():
    arguments = (*save_batch(2), "-o", f"{folder('out')}/")
    depth(*arguments)
    before = results_in("out")
    assert "cuda" in error_of(*JOB, *arguments, "-e", 80, "--device", "cuda:99")
    assert results_in("out") == before


def test_a_bad_batch_fails_before_any_work():
    scans = save_batch(2)
    save(folder("other") / "s0.h5")
    assert "same name" in error_of(*JOB, *scans, "other/s0.h5", "-o", "out", code=2)
    os.truncate(scans[1], 999)
    assert "s1.h5" in error_of(*JOB, *scans, "-o", "out")
    assert not list(Path().glob("out*"))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_batch_leaves_whole_scans_only_and_resumes(how):
    scans = (save("s0.h5"), save("s1.h5", noise((400, 200, 250))))
    arguments = (*scans, "-o", f"{folder('out')}/")
    manifest = Path("out/depth.manifest")
    with running(*JOB, *arguments, "--device", "reference", "-wb", "-C") as process:
        wait_until(lambda: manifest.exists() and manifest.read_text().count("\n") == 2, process)
        process.send_signal(how)
        assert process.wait() == -how
    assert not list(Path("out").glob("s1*"))
    assert depth(*arguments, "-wb", "-C")["resumed"] == 1


def test_the_copy_of_the_scan_is_freed_before_the_work():
    def holds_a_copy():
        return open_sizes(process, Path("/"))  # where a memfd seems to lie

    scan = save(images=noise((400, 200, 250)))
    with running(*JOB, scan, "-o", folder("out") / "x", "--device", "reference") as process:
        wait_until(lambda: len(open_sizes(process, Path("out"))) > 26, process)
        wait_until(lambda: not holds_a_copy() and open_sizes(process, Path("out")), process)


@pytest.mark.parametrize("storage", [{}, {"compression": "gzip", "chunks": (1, 60, 90)}])
def test_the_smallest_budget_that_an_error_states_is_true(device, storage):
    arguments = (save(images=noise((40, 60, 90)), **storage), "--device", device, "-o")
    message = error_of(*JOB, *arguments, "out", "--host-memory", 1)
    smallest = re.search(r"--host-memory (\d+K)", message)[1]
    assert "too small" in error_of(
        *JOB, *arguments, "out", "--host-memory", f"{int(smallest[:-1]) - 2}K"
    )
    depth(*arguments, folder("free") / "x")
    assert depth(*arguments, folder("tight") / "x", "--host-memory", smallest)["chunks"] > 1
    assert images_in("tight") == images_in("free")


@pytest.mark.skipif(IS_SANITIZED, reason="sanitizers take memory of their own")
@pytest.mark.parametrize("output", ["out", "out.h5"])
def test_a_scan_may_be_ten_times_the_budget(device, output):
    def peak_memory(*arguments):
        meter = (sys.executable, "-S", "-c", PEAK_METER)
        flags = ("-o", output, "-t0", "-p", 90, "--device", device)
        return int(run(*JOB, *arguments, *flags, launcher=meter).stdout)

    budget = 12 * MIB
    idle = peak_memory(save())
    scan = save(images=np.tile(noise((60, 4, 2048)), (1, 128, 1)))
    assert os.path.getsize(scan) > 10 * budget
    # On a device that works in host memory, its budget is spent there too.
    allowed = idle + budget * (1 if device == "cpu" else 2) + 4 * MIB
    assert peak_memory(scan, "--host-memory", budget, "--device-memory", budget) <= allowed
    last = read("out.h5", "data")[-1] if output == "out.h5" else read("out25.h5")
    assert last[-1].any()
