#!/usr/bin/env python3
"""Times the isoslab command from a Zarr store to a count, beside zarr-python's read alone.

Times are medians with the store in the page cache. The command's are those of a whole process, and
zarr-python's those of opening and reading within this one. Counts that disagree fail the run.
"""

import argparse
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
import zarr
from zarr.codecs import BloscCodec, GzipCodec

ISOVALUE = "3000.5"
LAYOUTS: dict[str, dict[str, Any]] = {
    "zstd, 64^3": {"chunks": (64, 64, 64)},
    "Blosc LZ4, 64^3": {"chunks": (64, 64, 64), "compressors": BloscCodec(cname="lz4")},
    "Blosc zstd, 128^3": {"chunks": (128, 128, 128), "compressors": BloscCodec(clevel=1)},
    "gzip, 64^3": {"chunks": (64, 64, 64), "compressors": GzipCodec(level=1)},
    "zstd, shards of 32^3": {"chunks": (32, 32, 32), "shards": (128, 256, 256)},
}


def scan(side: int) -> Any:
    """Twelve-bit waves with a little noise, as a scanner gives them."""
    z, y, x = (np.sin(0.11 * np.arange(side, dtype="f4") + shift) for shift in range(3))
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


def read(store: Path) -> Any:
    return zarr.open_array(store, mode="r")[...]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", help="the isoslab program")
    parser.add_argument("--side", type=int, default=512)
    parser.add_argument("--repeats", type=int, default=5)
    given = parser.parse_args()
    samples = scan(given.side)
    print(f"uint16 {given.side}^3, {os.cpu_count()} cores, zarr-python {zarr.__version__}")
    print("| Store | zarr-python, s | Isoslab, s | Ratio | CPU time, s | Ratio |")
    with tempfile.TemporaryDirectory() as folder:
        raw, store = Path(folder, "scan.raw"), Path(folder, "scan.zarr")
        samples.tofile(raw)
        dims = ",".join([str(given.side)] * 3)
        expected = count(given.command, raw, "--dims", dims, "--type", "uint16")
        for name, layout in LAYOUTS.items():
            zarr.create_array(store, data=samples, overwrite=True, **layout)
            if count(given.command, store) != expected:
                sys.exit(f"{name}: the count differs from that of the raw file")
            peer, peer_cpu = measure(partial(read, store), given.repeats)
            own, own_cpu = measure(partial(count, given.command, store), given.repeats)
            print(
                f"| {name} | {peer:.2f} | {own:.2f} | {peer / own:.1f} "
                f"| {peer_cpu:.2f}, {own_cpu:.2f} | {peer_cpu / max(own_cpu, 0.01):.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
