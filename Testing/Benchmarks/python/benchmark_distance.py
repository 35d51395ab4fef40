"""Times the exact transform of a CuPy mask, from array to array on the GPU, beside cuCIM."""

from __future__ import annotations

import argparse
import importlib
import importlib.util
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import isoslab


def masks(xp: Any, side: int) -> dict[str, Any]:
    """Distances run from the true voxels to the false ones."""
    random = xp.random.RandomState(1)
    z, y, x = xp.meshgrid(*[xp.arange(side, dtype="float32")] * 3, indexing="ij", sparse=True)
    waves = random.normal(0, 0.12, (12, 4)).tolist()
    rock = sum(xp.sin(i * x + j * y + k * z + 100 * phase) for i, j, k, phase in waves)
    ball = sum((along - side / 2) ** 2 for along in (x, y, z)) < (0.4 * side) ** 2
    noise = random.rand(side, side, side)
    return {"rock": rock > -1, "ball": ball, "noise": noise > 0.5, "few seeds": noise > 1e-5}


def median_ms(call: Callable[[], Any], wait: Callable[[], None], runs: int) -> float:
    seconds = []
    for _ in range(runs + 2):
        wait()
        start = time.perf_counter()
        call()
        wait()
        seconds.append(time.perf_counter() - start)
    return 1e3 * statistics.median(seconds[2:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", choices=["cupy", "numpy"], default="cupy")
    parser.add_argument("--side", type=int, default=512)
    parser.add_argument("--runs", type=int, default=11)
    arguments = parser.parse_args()
    xp = importlib.import_module(arguments.library)
    is_on_gpu = arguments.library == "cupy"
    wait = xp.cuda.runtime.deviceSynchronize if is_on_gpu else lambda: None
    for name, mask in masks(xp, arguments.side).items():
        mask[0, 0, 0] = False
        calls: dict[str, Callable[[], Any]] = {
            "isoslab": partial(isoslab.distance, mask, exact=True, signed=False, invert=True),
            "isoslab, signed": partial(isoslab.distance, mask, exact=True),
        }
        if is_on_gpu and importlib.util.find_spec("cucim"):
            peer = importlib.import_module("cucim.core.operations.morphology")
            calls["cuCIM"] = partial(peer.distance_transform_edt, mask)
            if not xp.allclose(calls["cuCIM"](), calls["isoslab"](), rtol=1e-6, atol=0):
                raise SystemExit(f"cuCIM gives other distances for the {name}")
        times = (
            f"{who} {median_ms(call, wait, arguments.runs):.2f}" for who, call in calls.items()
        )
        print(f"{name:10} ms: {'; '.join(times)}", flush=True)


if __name__ == "__main__":
    main()
