"""Times the local thickness and the drainage curve beside PoreSpy, and checks that they agree.

Both start from a mask in host memory and end with the thickness image and the curve. Isoslab's time
includes the rest of measure(). PoreSpy computes its distances once for both, and may use all cores.
"""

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
import numpy as np
from numpy.typing import NDArray

Found = tuple[NDArray[Any], NDArray[Any]]  # the image, and the saturations by falling radius


def load(path: str | None, side: int) -> NDArray[np.bool_]:
    if path:
        return np.ascontiguousarray(np.asarray(isoslab.open(path))[:side, :side, :side] == 0)
    i, j, k = np.indices((side,) * 3, sparse=True)
    pores: NDArray[np.bool_] = np.sin(0.31 * i) + np.sin(0.23 * j) + np.sin(0.37 * k) > 0.3
    return pores


def with_isoslab(pores: NDArray[np.bool_], device: str) -> Found:
    found = isoslab.measure(pores, 0.5, pore="above", thickness=True, device=device)
    assert found.thickness is not None and found.drainage_curve is not None
    return found.thickness, found.drainage_curve.saturation


def with_porespy(pores: NDArray[np.bool_]) -> Found:
    porespy = importlib.import_module("porespy")
    porespy.settings.tqdm["disable"] = True
    distances = porespy.tools.get_edt()(pores)
    thickness = porespy.filters.local_thickness(pores, dt=distances)
    inlet = np.zeros_like(pores)
    inlet[0] = True
    radii = np.arange(int(distances.max()), 0, -1)
    drained = porespy.simulations.drainage_bf(
        pores, inlets=inlet, dt=distances, steps=radii, smooth=True
    )
    voxels = np.bincount(drained.im_size[pores].astype(int), minlength=len(radii) + 1)
    return thickness, np.cumsum(voxels[radii]) / pores.sum()


def timed(call: Callable[[], Found], runs: int) -> tuple[float, Found]:
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        found = call()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scan", nargs="?", help="a segmented scan whose pores are 0")
    parser.add_argument("--side", type=int, default=400, help="of the corner that is taken")
    parser.add_argument("--devices", default="cpu")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--peer-runs", type=int, default=1)
    arguments = parser.parse_args()
    pores = load(arguments.scan, arguments.side)

    results = {}
    for device in arguments.devices.split(","):
        with_isoslab(pores, device)  # opens the device
        results[device] = timed(partial(with_isoslab, pores, device), arguments.runs)
        print(f"{device:10} {1e3 * results[device][0]:9.1f} ms", flush=True)
    if arguments.peer_runs and importlib.util.find_spec("porespy"):
        with_porespy(load(None, 30))  # compiles its loops
        peer = results["PoreSpy"] = timed(partial(with_porespy, pores), arguments.peer_runs)
        ratios = ", ".join(f"{name} {peer[0] / own[0]:.0f}x" for name, own in results.items())
        print(f"{'PoreSpy':10} {1e3 * peer[0]:9.1f} ms: {ratios}")
    _, first = next(iter(results.values()))
    for name, (_, found) in results.items():
        if not all(map(np.array_equal, found, first)):
            raise SystemExit(f"{name} gives another image or curve")
    print("All give the same image and the same curve.")


if __name__ == "__main__":
    main()
