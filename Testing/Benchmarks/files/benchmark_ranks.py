#!/usr/bin/env python3
"""Times one volume on several MPI ranks beside one such rank, each on cores of its own.

Times are medians of whole jobs, with the input in the page cache: first with the launcher and MPI's
start, and then as the command reports them. Files or numbers that differ fail the run.
"""

import argparse
import filecmp
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

JOBS = {
    "contour": "--median --smooth 1 --iso 3600.5 --cap above --min-size 1000 -o OUT.ply",
    "prepare": "--smooth 1 --iso 3000.5 --components -o OUT.zarr",
    "measure": "--median --smooth 1 --iso 1365.5 --no-distances",
}


def time_job(words: list[str], rank_count: int, core_count: int) -> tuple[float, float, object]:
    cores = sorted(os.sched_getaffinity(0))
    line = ["mpirun", "--bind-to", "none", "--oversubscribe"]
    for rank in range(rank_count):
        own = ",".join(map(str, cores[rank * core_count : (rank + 1) * core_count]))
        line += [*[":"] * (rank > 0), "-n", "1", "taskset", "-c", own, *words]
    start = time.perf_counter()
    numbers = json.loads(subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout)
    seconds = time.perf_counter() - start
    del numbers["slabs"]
    return seconds, numbers.pop("seconds"), numbers


def have_same_files(first: Path, second: Path) -> bool:
    names, others = (
        sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())
        for folder in (first, second)
    )
    return names == others == filecmp.cmpfiles(first, second, names, shallow=False)[0]


def compare(job: str, scan: list[str], scratch: Path, given: argparse.Namespace) -> bool:
    medians, numbers, folders = [], [], []
    for rank_count in (1, given.ranks):
        folders.append(Path(tempfile.mkdtemp(dir=scratch)))
        flags = [word.replace("OUT", str(folders[-1] / "out")) for word in JOBS[job].split()]
        words = [str(given.programs / "isoslab"), job, *scan, *flags, "--device", "cpu", "--json"]
        words += ["--threads", str(given.cores)]
        runs = [time_job(words, rank_count, given.cores) for _ in range(given.repeats)]
        whole, reported, results = zip(*runs, strict=True)
        medians.append([statistics.median(whole), statistics.median(reported)])
        numbers.append(results[0])
    pairs = zip(*medians, strict=True)
    cells = [f"{one:.2f} | {many:.2f} | {one / many:.2f}" for one, many in pairs]
    print(f"| `{job} {JOBS[job]}` | {' | '.join(cells)} |", flush=True)
    return numbers[0] == numbers[1] and have_same_files(*folders)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of isoslab and isoslab_make_noise")
    parser.add_argument("--side", type=int, default=1600, help="of the uint16 cube")
    parser.add_argument("--ranks", type=int, default=4)
    parser.add_argument("--cores", type=int, default=4, help="of each rank")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    if given.ranks * given.cores > len(os.sched_getaffinity(0)):
        parser.error("this machine has too few cores; see --ranks and --cores")
    dims = [str(given.side)] * 3
    with tempfile.TemporaryDirectory() as scratch:
        raw = f"{scratch}/scan.raw"
        threads = str(given.ranks * given.cores)
        maker = given.programs / "isoslab_make_noise"
        subprocess.run([maker, "raw", raw, *dims, "0", threads], check=True)
        scan = [raw, "--dims", ",".join(dims), "--type", "uint16"]
        print(
            f"| uint16 {given.side}^3 | 1 rank, s | {given.ranks} ranks, s | Ratio | as reported |"
        )
        differing = [job for job in JOBS if not compare(job, scan, Path(scratch), given)]
    if differing:
        sys.exit(f"The ranks' results differ from one rank's: {', '.join(differing)}")


if __name__ == "__main__":
    main()
