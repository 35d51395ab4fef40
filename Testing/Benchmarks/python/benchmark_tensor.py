"""Times isoslab.contour on a float32 array that is on the GPU, and the diso package if installed.

Each figure is the median of calls that each have a new isovalue, from the call to the finished mesh
on the GPU. It includes freeing the previous mesh. With --libraries numpy and a small side, it shows
what a call costs in Python.
"""

from __future__ import annotations

import argparse
import cProfile
import importlib
import importlib.util
import pstats
import statistics
import time
from collections.abc import Callable
from typing import Any

import isoslab
import numpy as np
from numpy.typing import NDArray

WARM_UP_CALLS = 10


def fields(side: int) -> dict[str, NDArray[np.float32]]:
    """Both have a surface at each level near 0. The noise is a sum of waves about 32 samples long."""
    z, y, x = np.meshgrid(*[np.arange(side, dtype=np.float32)] * 3, indexing="ij", sparse=True)
    centre = (side - 1) / 2
    sphere = 0.4 - np.sqrt((x - centre) ** 2 + (y - centre) ** 2 + (z - centre) ** 2) / side
    noise = np.zeros_like(sphere)
    for i, j, k, phase in np.random.default_rng(1).normal(0, 0.12, (12, 4)).tolist():
        noise += np.sin(i * x + j * y + k * z + 100 * phase)
    return {"sphere": sphere, "noise": noise - np.median(noise)}


def upload(library: str, field: NDArray[np.float32]) -> Any:
    module = importlib.import_module(library)
    return module.as_tensor(field, device="cuda") if library == "torch" else module.asarray(field)


def contenders(library: str, array: Any) -> dict[str, Callable[[float], Any]]:
    """Each gives the points and the triangles first."""
    calls: dict[str, Callable[[float], Any]] = {
        "isoslab": lambda level: isoslab.contour(array, level),
        "isoslab, no normals": lambda level: isoslab.contour(array, level, normals=None),
        "isoslab, no level": lambda _: isoslab.contour(array),
    }
    if library == "torch" and importlib.util.find_spec("diso"):
        torch = importlib.import_module("torch")
        extract = importlib.import_module("diso").DiffMC(dtype=torch.float32)

        def with_diso(level: float) -> Any:
            mesh = extract(array, isovalue=level)
            torch.cuda.synchronize()
            return mesh

        calls["diso"] = with_diso
    return calls


def measure(call: Callable[[float], Any], levels: list[float]) -> str:
    seconds, in_library = [], []
    for level in levels[:1] * WARM_UP_CALLS + levels:
        start = time.perf_counter()
        mesh = call(level)
        seconds.append(time.perf_counter() - start)
        if isinstance(mesh, isoslab.Mesh):
            in_library.append(mesh.report.seconds)
    line = f"{len(mesh[1]):9} triangles {statistics.median(seconds[WARM_UP_CALLS:]) * 1e3:8.3f} ms"
    if in_library:
        line += f", {statistics.median(in_library[WARM_UP_CALLS:]) * 1e3:.3f} in the library"
    return line


def profile(call: Callable[[float], Any], levels: list[float]) -> None:
    """The profiler slows Python's part. The library's time counts as its caller's."""
    with cProfile.Profile() as profiler:
        for level in levels:
            call(level)
    functions = pstats.Stats(profiler).stats  # type: ignore[attr-defined]
    for (_, _, name), (_, count, own, total, _) in sorted(
        functions.items(), key=lambda item: -item[1][2]
    )[:16]:
        own, total = (1e6 * seconds / len(levels) for seconds in (own, total))
        print(f"  {own:7.1f} us, {total:7.1f} with callees: {count / len(levels):3.0f} x {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=256)
    parser.add_argument("--calls", type=int, default=500)
    parser.add_argument(
        "--libraries", nargs="+", choices=["torch", "cupy", "numpy"], default=["torch", "cupy"]
    )
    parser.add_argument("--profile", action="store_true", help="also print where the time goes")
    arguments = parser.parse_args()
    levels = np.linspace(-0.01, 0.01, arguments.calls).tolist()
    for name, field in fields(arguments.side).items():
        for library in arguments.libraries:
            calls = contenders(library, upload(library, field))
            for contender, call in calls.items():
                print(f"{name:7}{library:6}{contender:20}{measure(call, levels)}", flush=True)
            if arguments.profile:
                profile(calls["isoslab"], levels)


if __name__ == "__main__":
    main()
