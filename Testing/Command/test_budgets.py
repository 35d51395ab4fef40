"""Devices, threads and budgets change the memory that a run takes, and never its file."""

import re
import sys
from pathlib import Path

import pytest
from running import IS_SANITIZED, contour, error_of, folder, run
from volumes import ball, save, save_series, save_sparse, static

MIB = 1 << 20
# A child inherits its parent's peak, so the parent has to be a small one.
PEAK_METER = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"
)


def peak_memory(*arguments):
    return int(run("contour", *arguments, launcher=(sys.executable, "-S", "-c", PEAK_METER)).stdout)


@pytest.mark.parametrize("extension", ["ply", "stl", "obj", "vtp"])
def test_the_file_is_the_same_however_the_work_is_divided(device, extension):
    volume = static(shape=(600, 90, 70))
    volume[volume < 253] = 0
    output = Path(f"out.{extension}")
    arguments = (save("scan", volume), "--iso", "254.5,100", "-o", output)
    contour(*arguments, "--device", "reference")
    expected = output.read_bytes()
    small = ("--host-memory", "3M") if device == "cpu" else ("--device-memory", "3M")
    for flags in (
        ("--device", device, "--threads", 1),
        ("--device", device, "--threads", 5),
        ("--device", f"{device},cpu"),
        ("--device", "all"),
        ("--device", device, *small),
    ):
        output.unlink()
        report = contour(*arguments, *flags)
        assert output.read_bytes() == expected, flags
    assert report["slabs"] > 1


@pytest.mark.parametrize("step_count", [1, 3])
@pytest.mark.parametrize("output", [(), ("-o", "out/a.ply")])
def test_the_smallest_budget_that_an_error_states_is_true(device, step_count, output):
    devices = ",".join([device] * min(step_count, 2))
    arguments = (*save_series(step_count), "--iso", 99.5, "--device", devices, *output)
    folder("out")
    message = error_of("contour", *arguments, "--host-memory", 1)
    smallest = int(re.search(r"--host-memory (\d+)K", message)[1])
    assert "too small" in error_of("contour", *arguments, "--host-memory", f"{smallest - 2}K")
    assert contour(*arguments, "--host-memory", f"{smallest}K")["points"] > 0


@pytest.mark.skipif(IS_SANITIZED, reason="sanitizers take memory of their own")
@pytest.mark.parametrize(("output", "step_count"), [("a.ply", 1), ("a.stl", 1), ("a.vtp", 2)])
def test_volume_and_mesh_may_far_exceed_the_budget(device, output, step_count):
    budget = 32 * MIB
    allowed = budget + 64 * MIB
    if device != "cpu":
        allowed += peak_memory(save("ball", ball()), "--iso", 1, "--device", device)
    name = save_sparse("scan", (1280, 512, 512), static(shape=(9, 512, 512)))
    flags = ("--iso", 127.5, "--device", device, "--host-memory", budget)
    assert peak_memory(*[name] * step_count, *flags, "-o", folder("out") / output) <= allowed
    assert max(path.stat().st_size for path in Path("out").iterdir()) > 5 * budget
