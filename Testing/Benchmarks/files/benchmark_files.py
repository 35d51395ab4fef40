#!/usr/bin/env python3
"""Measures the isoslab command from files to files, against its targets.

Times are medians of whole processes, start-up included, with the input in the page cache. At full
size it needs 20 GB of scratch space and 40 GB of RAM. A missed target does not change the exit
code; counts that disagree do.
"""

import argparse
import json
import math
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

MIB = 1 << 20
ROCK_ISOVALUE = 85.5
SERIES_ISOVALUE = 1365.5
SERIES_STEPS = 12
# Only the noise's peaks, or the mesh of 16 GB would be twice as large as the volume.
SPARSE_ISOVALUE = 3850.5

Words = Sequence[object]
Dims = tuple[int, int, int]


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_bytes: int
    printed: str

    def counts(self) -> tuple[int, int]:
        report = json.loads(self.printed)
        return report["points"], report["triangles"]


@dataclass(frozen=True)
class Bench:
    programs: Path
    scratch: Path
    devices: Sequence[str]
    scale: float
    repeats: int
    stop_repeating_at: float
    cores: Sequence[int]

    def dims(self, x: int, y: int, z: int) -> Dims:
        def scaled(length: int) -> int:
            return max(2, round(length * self.scale))

        return scaled(x), scaled(y), scaled(z)

    def run_once(self, words: Words, cores: Sequence[int] = ()) -> Measurement:
        """Runs a program in an empty folder, so that it neither replaces nor resumes anything."""
        command = [str(self.programs / str(words[0])), *map(str, words[1:])]
        os.sched_setaffinity(0, cores or self.cores)
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            start = time.perf_counter()
            with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as child:
                printed = child.stdout.read() if child.stdout else ""
                _, status, usage = os.wait4(child.pid, 0)
                child.returncode = os.waitstatus_to_exitcode(status)
            seconds = time.perf_counter() - start
        if child.returncode != 0:
            raise SystemExit(f"failed: {' '.join(command)}")
        return Measurement(seconds, usage.ru_maxrss * 1024, printed)

    def measure(self, words: Words, cores: Sequence[int] = ()) -> Measurement:
        runs = [self.run_once(words, cores)]
        while len(runs) < self.repeats and time.monotonic() < self.stop_repeating_at:
            runs.append(self.run_once(words, cores))
        seconds = statistics.median(run.seconds for run in runs)
        return Measurement(seconds, max(run.peak_bytes for run in runs), runs[0].printed)

    def contour(self, device: str, *words: object, cores: Sequence[int] = ()) -> Measurement:
        return self.measure(["isoslab", "contour", "--json", "--device", device, *words], cores)

    def make_noise(self, kind: str, name: str, dims: Dims, first_slice: int = 0) -> Path:
        path = self.scratch / name
        if kind == "bmp":
            path.mkdir()
        self.run_once(["isoslab_make_noise", kind, path, *dims, first_slice, len(self.cores)])
        return path


def raw_flags(dims: Dims, isovalue: float) -> Words:
    return "--dims", ",".join(map(str, dims)), "--type", "uint16", "--iso", isovalue


def print_row(case: str, device: str, measured: str, ratio: str, target: str, met: str) -> None:
    print(f"{case:<38}{device:<9}{measured:<22}{ratio:>7}  {target:<8}{met}", flush=True)


def report(case: str, device: str, top: float, bottom: float, target: str, unit: str = "s") -> None:
    """A row for top / bottom, with a target such as ">= 5", or "" for none."""
    ratio = top / bottom
    met = ""
    if target:
        limit = float(target[2:])
        met = "met" if (ratio >= limit if target[0] == ">" else ratio <= limit) else "MISSED"
    print_row(case, device, f"{top:.4g} / {bottom:.4g} {unit}", f"{ratio:.2f}", target, met)


def check_counts(*measurements: Measurement) -> None:
    counts = {measurement.counts() for measurement in measurements}
    if len(counts) > 1:
        raise SystemExit(f"the counts disagree: {sorted(counts)}")


def rock_to_ply(bench: Bench) -> None:
    dims = bench.dims(1000, 1000, 570)
    slices = bench.make_noise("bmp", "rock", dims)
    ours = {
        device: bench.contour(device, slices, "--iso", ROCK_ISOVALUE, "-o", "rock.ply")
        for device in bench.devices
    }
    case = f"{dims[2]} BMPs to PLY: VTK / Isoslab"
    peer = "isoslab_vtk_bmp_to_ply"
    if (bench.programs / peer).exists():
        theirs = bench.run_once([peer, slices, dims[2], ROCK_ISOVALUE, "rock.ply"])
        check_counts(theirs, *ours.values())
        for device, measurement in ours.items():
            report(case, device, theirs.seconds, measurement.seconds, ">= 5")
        print(f"  {theirs.counts()[1]:,} triangles; {json.loads(theirs.printed)['stages']}")
    else:
        for device, measurement in ours.items():
            print_row(case, device, f"? / {measurement.seconds:.4g} s", "", ">= 5", "no VTK peer")
    shutil.rmtree(slices)


def separate_cores(cores: Sequence[int]) -> list[int]:
    """One hardware thread of each core."""
    by_core = {}
    for core in reversed(cores):
        siblings = Path(f"/sys/devices/system/cpu/cpu{core}/topology/thread_siblings_list")
        by_core[siblings.read_text() if siblings.exists() else str(core)] = core
    return sorted(by_core.values())


def two_workers(bench: Bench) -> None:
    cores = separate_cores(bench.cores)
    each = min(4, len(cores) // 2)
    case = f"series, {each} cores each: 1 / 2 workers"
    if each == 0:
        print_row(case, "cpu", "", "", ">= 1.7", "needs two cores")
        return
    dims = bench.dims(512, 512, 256)
    steps = [bench.make_noise("raw", f"step{n}.raw", dims, 8 * n) for n in range(SERIES_STEPS)]
    words = (*steps, *raw_flags(dims, SERIES_ISOVALUE), "-o", "series.ply")
    one = bench.contour("cpu", *words, cores=cores[:each])
    two = bench.contour("cpu,cpu", *words, cores=cores[: 2 * each])
    check_counts(one, two)
    report(case, "cpu", one.seconds, two.seconds, ">= 1.7")
    for step in steps:
        step.unlink()


def large_volume(bench: Bench) -> None:
    def volume(name: str, dims: Dims) -> Words:
        return bench.make_noise("raw", name, dims), *raw_flags(dims, SPARSE_ISOVALUE)

    tiny = volume("tiny.raw", (24, 24, 24))
    idle = {device: bench.contour(device, *tiny) for device in {"cpu", *bench.devices}}
    budget = max(8 * MIB, round(512 * MIB * bench.scale**3))
    to_file = ("-o", "peaks.ply")
    within_budget = (*to_file, "--host-memory", budget)
    picture_budget = max(64 * MIB, budget)
    pixels = ",".join(str(math.ceil(side * min(bench.scale, 1) ** 1.5)) for side in (1600, 1200))
    to_picture = ("--picture", "peaks.png", "--size", pixels, "--host-memory", picture_budget)

    x, y, z = bench.dims(2000, 2000, 2000)
    tenth = volume("tenth.raw", (x, y, max(2, z // 10)))
    shorter = {device: bench.contour(device, *tenth, *within_budget) for device in bench.devices}
    Path(str(tenth[0])).unlink()

    whole = volume("whole.raw", (x, y, z))
    size = f"{2e-9 * x * y * z:.3g} GB"
    reading = bench.measure(["isoslab_just_read", whole[0], len(bench.cores)])
    for device in bench.devices:
        is_gpu = device not in ("cpu", "reference")
        limited = bench.contour(device, *whole, *within_budget)
        unlimited = bench.contour(device, *whole, *to_file)
        counting = bench.contour(device, *whole)
        drawn = bench.contour(device, *whole, *to_picture)
        check_counts(limited, unlimited, counting, drawn)

        driver = idle[device].peak_bytes - idle["cpu"].peak_bytes
        allowed = budget + 64 * MIB + driver
        case = f"{size} in {budget // MIB} MiB"
        report(
            f"{case}: peak / allowed",
            device,
            limited.peak_bytes / MIB,
            allowed / MIB,
            "<= 1",
            "MiB",
        )
        report(f"{case}: time / unlimited", device, limited.seconds, unlimited.seconds, "<= 1.3")
        report(
            f"{size}: time / 10 x a tenth's",
            device,
            limited.seconds,
            10 * shorter[device].seconds,
            "<= 1.2",
        )
        report(f"{size}: picture / mesh file", device, drawn.seconds, limited.seconds, "")
        room = (picture_budget + 64 * MIB + driver) / MIB
        report("  its peak / allowed", device, drawn.peak_bytes / MIB, room, "<= 1", "MiB")
        target = "<= 1.5" if device.startswith("cuda") else ""
        report(f"{size}: count / just reading", device, counting.seconds, reading.seconds, target)
        if is_gpu:
            working = max(0.0, counting.seconds - idle[device].seconds)
            report("  without the device's start-up", device, working, reading.seconds, target)
            print(f"  the driver takes {driver / MIB:.0f} MiB and {idle[device].seconds:.2f} s")


def main() -> None:
    cases = {"rock": rock_to_ply, "series": two_workers, "large": large_volume}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the build's bin folder")
    parser.add_argument("scratch", type=Path, help="a folder for data, which is removed afterwards")
    parser.add_argument("--devices", nargs="+", default=["cpu"])
    parser.add_argument("--cases", nargs="+", choices=cases, default=list(cases))
    parser.add_argument("--scale", type=float, default=1.0, help="of each axis, for trial runs")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--patience", type=float, default=60.0, help="seconds after which nothing is repeated"
    )
    arguments = parser.parse_args()

    start = time.monotonic()
    arguments.scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
        bench = Bench(
            programs=arguments.programs.resolve(),
            scratch=Path(scratch).resolve(),
            devices=arguments.devices,
            scale=arguments.scale,
            repeats=arguments.repeats,
            stop_repeating_at=start + arguments.patience,
            cores=sorted(os.sched_getaffinity(0)),
        )
        print_row("case", "device", "measured", "ratio", "target", "")
        for name in arguments.cases:
            cases[name](bench)
    print(f"{len(bench.cores)} threads, {time.monotonic() - start:.0f} s in all")


if __name__ == "__main__":
    main()
