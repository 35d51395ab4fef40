"""Times each step of a preparation beside SciPy or NumPy, from array to array in host memory."""

import argparse
import importlib
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import isoslab
import numpy as np

ndimage = importlib.import_module("scipy.ndimage")


def block_means(scan: Any) -> Any:
    nz, ny, nx = (length // 2 for length in scan.shape)
    cubes = scan[: 2 * nz, : 2 * ny, : 2 * nx].reshape(nz, 2, ny, 2, nx, 2)
    return cubes.mean((1, 3, 5), np.float32)


CASES: dict[str, tuple[isoslab.Preparation, Callable[[Any], Any]]] = {
    "downsample 2": (isoslab.Preparation(downsample=2), block_means),
    "smooth 1": (
        isoslab.Preparation(smooth=1),
        partial(ndimage.gaussian_filter, sigma=1, output=np.float32),
    ),
    "median": (isoslab.Preparation(median=True), partial(ndimage.median_filter, size=3)),
}


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return 1e3 * (time.perf_counter() - start), result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", default="cpu", help="such as cuda,opencl,cpu")
    parser.add_argument("--side", type=int, default=256)
    flags = parser.parse_args()
    scan = np.random.default_rng(1).integers(0, 256, (flags.side,) * 3, np.uint8)
    with ThreadPoolExecutor() as pool:  # Each peer uses one thread.
        peers = list(pool.map(timed, [partial(peer, scan) for _, peer in CASES.values()]))
    agrees = True
    for (name, (steps, _)), (peer_time, expected) in zip(CASES.items(), peers, strict=True):
        print(f"{name:<13} peer {peer_time:8.1f} ms", end="")
        for device in flags.devices.split(","):
            work = partial(isoslab.prepare, scan, steps, device=device)
            agrees &= bool(np.allclose(work().samples, expected, rtol=0, atol=1e-3))
            ours = statistics.median(timed(work)[0] for _ in range(5))
            print(f"  {device} {ours:6.1f} ms ({peer_time / ours:.0f}x)", end="")
        print()
    print("all samples agree" if agrees else "THE SAMPLES DIFFER")
    return not agrees


if __name__ == "__main__":
    sys.exit(main())
