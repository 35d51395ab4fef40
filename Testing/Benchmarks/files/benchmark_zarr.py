#!/usr/bin/env python3
"""Times the isoslab command from a Zarr store to a count, beside zarr-python's read alone.

Times are medians with the store in the page cache. The command's are those of a whole process, and
zarr-python's those of opening and reading within this one. Counts that disagree fail the run.
"""

import argparse
import os
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import zarr
from beside_peer import compare, count_of_array, scan
from zarr.codecs import BloscCodec, GzipCodec

LAYOUTS: dict[str, dict[str, Any]] = {
    "zstd, 64^3": {"chunks": (64, 64, 64)},
    "Blosc LZ4, 64^3": {"chunks": (64, 64, 64), "compressors": BloscCodec(cname="lz4")},
    "Blosc zstd, 128^3": {"chunks": (128, 128, 128), "compressors": BloscCodec(clevel=1)},
    "gzip, 64^3": {"chunks": (64, 64, 64), "compressors": GzipCodec(level=1)},
    "zstd, shards of 32^3": {"chunks": (32, 32, 32), "shards": (128, 256, 256)},
}


def read(store: Path) -> Any:
    return zarr.open_array(store, mode="r")[...]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", help="the isoslab program")
    parser.add_argument("--side", type=int, default=512)
    parser.add_argument("--repeats", type=int, default=5)
    given = parser.parse_args()
    samples = scan(given.side, given.side)
    print(f"uint16 {given.side}^3, {os.cpu_count()} cores, zarr-python {zarr.__version__}")
    print("| Store | zarr-python, s | Isoslab, s | Ratio | CPU time, s | Ratio |")
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "scan.zarr")
        expected = count_of_array(given.command, samples)
        for name, layout in LAYOUTS.items():
            zarr.create_array(store, data=samples, overwrite=True, **layout)
            compare(name, given.command, store, partial(read, store), expected, given.repeats)


if __name__ == "__main__":
    main()
