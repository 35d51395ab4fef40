"""Times Isoslab beside SciPy, scikit-fmm or vtkImplicitPolyDataDistance, and compares the results.

It needs the isoslab package on PYTHONPATH. The peers use one thread. On a busy machine, pass
--threads 1 --cpu-time to compare processor time instead.
"""

import argparse
import importlib
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

isoslab: Any = importlib.import_module("isoslab")


@dataclass
class Case:
    title: str
    peer: Callable[[], Any]
    own: Callable[..., Any]
    tolerance: float  # in cells


def rock(length: int) -> Any:
    """The solid of the value noise in noise.h."""
    z, y, x = np.indices((length // 24 + 2,) * 3, np.uint32)
    bits = x * np.uint32(0x9E3779B1) ^ y * np.uint32(0x85EBCA77) ^ z * np.uint32(0xC2B2AE3D)
    bits = (bits ^ bits >> 16) * np.uint32(0x7FEB352D)
    bits = (bits ^ bits >> 15) * np.uint32(0x846CA68B)
    noise = (bits ^ bits >> 16).astype(np.float32) / np.float32(2**32)
    cell, within = np.divmod(np.arange(length), 24)
    part = (within / 24).astype(np.float32)
    for axis in (2, 1, 0):
        weight = (part * part * (3 - 2 * part)).reshape([-1] + [1] * (2 - axis))
        before = noise.take(cell, axis)
        noise = before + (noise.take(cell + 1, axis) - before) * weight
    return 255 * noise >= 86


def scipy_case(scale: float) -> Case:
    ndimage = importlib.import_module("scipy.ndimage")
    solid = rock(round(512 * scale))
    pores = ~solid
    return Case(
        f"distance_transform_edt, rock {solid.shape}",
        lambda: ndimage.distance_transform_edt(pores),
        lambda **settings: isoslab.distance(solid, exact=True, signed=False, **settings),
        0,
    )


def skfmm_case(scale: float) -> Case:
    skfmm = importlib.import_module("skfmm")
    height, width = round(200 * scale), round(250 * scale)
    y, x = np.indices((width, width))
    hills = (
        0.15 * np.sin(x / 61 + 1) * np.cos(y / 47)
        + 0.07 * np.sin((x + y) / 29)
        + 0.03 * np.cos(x / 11) * np.sin(y / 13)
    )
    levels = np.arange(height).reshape(-1, 1, 1) - height * (0.5 + hills)
    return Case(
        f"skfmm.distance(order=1), terrain {levels.shape}",
        lambda: skfmm.distance(levels, order=1),
        lambda **settings: isoslab.distance(levels, 0, **settings),
        0.5,
    )


def vtk_case(scale: float) -> Case:
    core, sources, imaging, arrays = (
        importlib.import_module(f"vtkmodules.{name}")
        for name in (
            "vtkFiltersCore",
            "vtkFiltersSources",
            "vtkImagingHybrid",
            "util.numpy_support",
        )
    )
    length = round(64 * scale)
    sphere = sources.vtkSphereSource()
    sphere.SetCenter([length / 2 - 0.3] * 3)
    sphere.SetRadius(0.4 * length)
    sphere.SetThetaResolution(72)
    sphere.SetPhiResolution(42)
    sphere.Update()
    mesh = sphere.GetOutput()
    points = arrays.vtk_to_numpy(mesh.GetPoints().GetData())
    triangles = arrays.vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3)

    def sample() -> Any:
        distance = core.vtkImplicitPolyDataDistance()
        distance.SetInput(mesh)
        sampler = imaging.vtkSampleFunction()
        sampler.SetImplicitFunction(distance)
        sampler.SetModelBounds([0, length - 1] * 3)
        sampler.SetSampleDimensions([length] * 3)
        sampler.ComputeNormalsOff()
        sampler.Update()
        values = arrays.vtk_to_numpy(sampler.GetOutput().GetPointData().GetScalars())
        return values.reshape([length] * 3).T.copy()

    return Case(
        f"vtkImplicitPolyDataDistance, {len(triangles)} triangles on {length}^3",
        sample,
        lambda **settings: isoslab.distance_to(points, triangles, shape=[length] * 3, **settings),
        1.5,  # VTK's distances are exact everywhere, and Isoslab's within two cells of the mesh
    )


def main() -> int:
    cases = {"scipy": scipy_case, "skfmm": skfmm_case, "vtk": vtk_case}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=cases)
    parser.add_argument("--devices", default="cpu,cuda,opencl")
    parser.add_argument("--scale", type=float, default=1, help="of the grid's sides")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--threads", type=int, default=0)
    parser.add_argument("--cpu-time", action="store_true")
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter
    try:
        case = cases[options.peer](options.scale)
    except ModuleNotFoundError as error:
        print(f"skipped: {error}")
        return 77

    start = clock()
    expected = None if options.no_peer else case.peer()
    peer_seconds = clock() - start
    print(case.title if expected is None else f"{case.title}: {peer_seconds:.2f} s", flush=True)
    for device in options.devices.split(","):
        isoslab.distance(np.eye(2), device=device, threads=options.threads)  # opens it
        times = []
        for _ in range(options.runs):
            field = None  # freeing the last one is no part of the call
            start = clock()
            field = case.own(device=device, threads=options.threads)
            times.append(clock() - start)
        seconds = statistics.median(times)
        print(f"{device:8} {1e3 * seconds:.1f} ms", end="\n" if expected is None else "")
        if expected is not None:
            difference = np.abs(field - expected.astype(np.float32)).max()
            print(f" ({peer_seconds / seconds:.1f}x), differs by at most {difference:.3g} cells")
            if not difference <= case.tolerance:
                return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
