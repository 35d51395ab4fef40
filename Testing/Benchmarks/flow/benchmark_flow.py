"""Times isoslab.flow() on a segmented scan in memory, and measures the bias of coarse voxels.

speed  The permeability and the formation factor along axis 0, on each device.
peer   The same formation factor by TauFactor on a CUDA GPU, until it is as close to its limit.
size   The scan mirrored or cut to cubes of several sides, on the first device.
bias   Cubes from the scan, refined ever more, against the limit of that series.
"""

import argparse
import importlib
import itertools
import statistics
import sys
import time
from typing import Any

import isoslab
import numpy as np

TOLERANCE = 0.005
REFINEMENTS = (1, 2, 3, 4, 6)


def solve(pores: Any, device: str, **options: Any) -> isoslab.Flow:
    return isoslab.flow(pores, 0.5, pore="above", axes=0, device=device, **options)


def timed(pores: Any, device: str, runs: int, **options: Any) -> tuple[float, isoslab.Flow]:
    """The median of the runs, after one that opens the device."""
    results = [solve(pores[:8, :8, :8] if device == "reference" else pores, device, **options)]
    seconds = []
    for _ in range(1 if device == "reference" else runs):
        start = time.perf_counter()
        results.append(solve(pores, device, **options))
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), results[-1]


def speed(pores: Any, flags: argparse.Namespace) -> None:
    for only in ("stokes", "conduction"):
        values = set()
        for device in flags.devices.split(","):
            seconds, found = timed(pores, device, flags.runs, only=only)
            value = (found.permeability if only == "stokes" else found.formation_factor)[0]
            values.add(value)
            print(f"{only:<11}{device:<10}{seconds:8.3f} s  {value!r}, {found.iterations[0]} steps")
        if len(values) > 1:
            sys.exit("THE DEVICES DIFFER")


def peer(pores: Any, flags: argparse.Namespace) -> None:
    """Its own stopping rule takes longer. Here it is told the answer, and stops when it is near."""
    taufactor = importlib.import_module("taufactor")
    device = flags.devices.split(",")[0]
    limit = solve(pores, device, only="conduction", tolerance=1e-5).formation_factor[0]
    taufactor.Solver(pores[:32, :32, :32].copy()).solve(iter_limit=100, verbose=False)
    start = time.perf_counter()
    solver = taufactor.Solver(pores)
    ready, value = time.perf_counter(), np.inf
    while abs(value / limit - 1) > TOLERANCE and solver.iter < 100_000:
        solver.solve(iter_limit=solver.iter + 100, verbose=False, conv_crit=0)
        value = 1 / float(solver.D_rel[0])
    print(
        f"TauFactor  set-up {ready - start:.2f} s, {solver.iter} steps "
        f"{time.perf_counter() - ready:.2f} s, {value:.4f} against {limit:.4f}"
    )
    solver.solve(verbose=False)
    print(
        f"TauFactor  by its own rule {solver.iter} steps {time.perf_counter() - ready:.2f} s, "
        f"{1 / float(solver.D_rel[0]):.4f}"
    )


def size(pores: Any, flags: argparse.Namespace) -> None:
    for side in map(int, flags.sides.split(",")):
        cut = pores[:side, :side, :side]
        cube = np.pad(cut, [(0, side - length) for length in cut.shape], mode="symmetric")
        seconds, found = timed(cube, flags.devices.split(",")[0], min(flags.runs, 1))
        print(
            f"{side}^3 {seconds:7.3f} s, {1e9 * seconds / cube.size:.2f} ns a voxel, "
            f"{found.iterations[0]} steps, k {found.permeability[0]:.5f}; bytes a voxel: device "
            f"{found.report.peak_device_bytes / cube.size:.1f}, "
            f"host {found.report.peak_host_bytes / cube.size:.1f}"
        )


def limit_of(values: list[float]) -> tuple[float, float]:
    """Fits k + c / N^order to the last three refinements, and gives k and the order."""
    a, b, c = REFINEMENTS[-3:]
    orders = np.linspace(0.5, 3, 2501)
    ratios = (a**-orders - b**-orders) / (b**-orders - c**-orders)
    order = orders[np.argmin(abs(ratios - (values[-3] - values[-2]) / (values[-2] - values[-1])))]
    return values[-1] - (values[-2] - values[-1]) / ((c / b) ** order - 1), order


def bias(pores: Any, flags: argparse.Namespace) -> None:
    device, side, points = flags.devices.split(",")[0], flags.cube, []
    corners = itertools.product(*(range(0, n - side + 1, max(n // 3, side)) for n in pores.shape))
    cubes = (pores[z : z + side, y : y + side, x : x + side] for z, y, x in corners)
    open_cubes = (cube for cube in cubes if solve(cube, device).permeability[0] > 0)
    for cube in itertools.islice(open_cubes, flags.cube_count):
        series = [solve(cube, device, only="stokes", refine=n, tolerance=2e-4) for n in REFINEMENTS]
        limit, order = limit_of([found.permeability[0] for found in series])
        own = [(each.critical_diameter[0], each.permeability[0] / limit - 1) for each in series]
        print(f"order {order:.2f}:", ", ".join(f"{width} {excess:.1%}" for width, excess in own))
        points += own
    logs = np.log([point for point in points if point[1] > 0])
    power, factor = np.polyfit(logs[:, 0], logs[:, 1], 1)
    print(f"too high by {np.exp(factor):.2f} x critical diameter^{power:.2f}")
    edges = [1, 2, 4, 6, 8, 12, 16, np.inf]
    for low, high in itertools.pairwise(edges):
        if excess := [value for width, value in points if low <= width < high]:
            print(
                f"critical diameter {low} to {high}: {len(excess)} solutions, too high by "
                f"{statistics.median(excess):.1%} ({min(excess):.1%} to {max(excess):.1%})"
            )


def load(path: str | None) -> Any:
    """1 in the pores, which are the scan's dark voxels."""
    if path:
        scan = np.asarray(isoslab.open(path))
        return (scan == scan.min()).view(np.uint8)
    noise = np.random.default_rng(1).random((12, 12, 12))
    return (np.kron(noise, np.ones((3, 3, 3))) < 0.5).view(np.uint8)


def main() -> None:
    parts = {part.__name__: part for part in (speed, peer, size, bias)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--scan", help="such as berea.tif; without it, a small made-up one")
    parser.add_argument("--devices", default="cpu", help="such as cuda,opencl,cpu,reference")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--sides", default="250,500,1000")
    parser.add_argument("--cube", type=int, default=56, help="the side of the cubes for the bias")
    parser.add_argument("--cube-count", type=int, default=10)
    flags = parser.parse_args()
    pores = load(flags.scan)
    for name in flags.parts:
        parts[name](pores, flags)


if __name__ == "__main__":
    main()
