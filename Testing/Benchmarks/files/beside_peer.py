"""Times the isoslab command from files to a count, beside another library's read alone."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

ISOVALUE = "3000.5"


def scan(side: int, depth: int) -> Any:
    """Twelve-bit waves with a little noise, as a scanner gives them."""
    z, y, x = (
        np.sin(0.11 * np.arange(n, dtype="f4") + i) for i, n in enumerate((depth, side, side))
    )
    waves = (2048 + 600 * (z[:, None, None] + y[:, None] + x)).astype("u2")
    return waves + np.random.default_rng(1).integers(0, 16, waves.shape, "u2")


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def measure(work: Callable[[], Any], repeats: int) -> tuple[float, float]:
    """The median time on the clock, and the mean on all cores together."""
    times, used = [], cpu_seconds()
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times), (cpu_seconds() - used) / repeats


def count(command: str, *source: object) -> int:
    words = [command, "contour", *source, "--iso", ISOVALUE, "--device", "cpu", "--json"]
    return int(json.loads(subprocess.check_output(list(map(str, words))))["triangles"])


def count_of_array(command: str, samples: Any) -> int:
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "scan.npy"), samples)
        return count(command, path)


def compare(
    name: str, command: str, source: Path, read: Callable[[], Any], expected: int, repeats: int
) -> None:
    """Prints a row of a table."""
    if count(command, source) != expected:
        sys.exit(f"{name}: the count differs from that of the plain array")
    peer, peer_cpu = measure(read, repeats)
    own, own_cpu = measure(partial(count, command, source), repeats)
    print(
        f"| {name} | {peer:.2f} | {own:.2f} | {peer / own:.1f} "
        f"| {peer_cpu:.2f}, {own_cpu:.2f} | {peer_cpu / max(own_cpu, 0.01):.1f} |",
        flush=True,
    )
