"""Times Isoslab's measures on the rock case, beside SciPy and scikit-image finding the same numbers.

Each side starts from the samples in memory. The peer's four parts use one thread each, and its time
is their sum. With --together they run side by side, which shortens the wait and not that sum.
"""

import argparse
import importlib
import json
import math
import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

Numbers = dict[str, Any]
Shape = tuple[int, int, int]

THRESHOLD = 85.5
TARGETS = {"cuda": 100, "cpu": 10}
# scikit-image splits some cells' polygons into other triangles.
AREA_TOLERANCE = 0.005
SKIPPED = 77

try:
    ndimage = importlib.import_module("scipy.ndimage")
    filters = importlib.import_module("skimage.filters")
    measure = importlib.import_module("skimage.measure")
except ImportError as missing:
    print(f"skipped: {missing}")
    sys.exit(SKIPPED)


def histogram(volume: Any) -> Numbers:
    counts = sum(np.bincount(picture.ravel(), minlength=256) for picture in volume)
    values = np.flatnonzero(counts)
    below = filters.threshold_otsu(hist=(np.asarray(counts)[values], values))
    return {"otsu": (below + values[values > below][0]) / 2}


def components(volume: Any) -> Numbers:
    pores = volume < THRESHOLD
    per_slice = [np.count_nonzero(picture) for picture in pores]
    labels, count = ndimage.label(pores)
    sizes = np.bincount(labels[pores], minlength=1)
    faces = [(labels[:, :, 0], labels[:, :, -1]), (labels[:, 0], labels[:, -1]), labels[[0, -1]]]
    exposed = np.unique(np.concatenate([face.ravel() for pair in faces for face in pair]))
    return {
        "pore_voxels": sum(per_slice),
        "middle_slice_pores": per_slice[len(per_slice) // 2],
        "components": count,
        "largest": sizes.max(),
        "connected": [sizes[np.intersect1d(*pair)].sum() / volume.size for pair in faces],
        "isolated": (sizes.sum() - sizes[exposed].sum()) / volume.size,
    }


def euler(volume: Any) -> Numbers:
    return {"euler_number": measure.euler_number(volume < THRESHOLD, connectivity=1)}


def surface(volume: Any) -> Numbers:
    points, triangles = measure.marching_cubes(volume, THRESHOLD)[:2]
    return {"mesh_area": float(measure.mesh_surface_area(points, triangles))}


PARTS: list[Callable[[Any], Numbers]] = [surface, euler, components, histogram]


def run_part(index: int, path: Path, shape: Shape) -> tuple[float, Numbers]:
    volume = np.fromfile(path, np.uint8).reshape(shape)
    start = time.perf_counter()
    numbers = PARTS[index](volume)
    return time.perf_counter() - start, numbers


def run_peer(path: Path, shape: Shape, together: bool) -> tuple[float, Numbers]:
    total, found = 0.0, {}
    with ProcessPoolExecutor(
        len(PARTS) if together else 1, multiprocessing.get_context("fork")
    ) as pool:
        jobs = [pool.submit(run_part, index, path, shape) for index in range(len(PARTS))]
        for part, job in zip(PARTS, jobs, strict=True):
            seconds, numbers = job.result()
            print(f"peer {part.__name__:<11}{seconds:8.2f} s", flush=True)
            total += seconds
            found.update(numbers)
    versions = [importlib.import_module(name).__version__ for name in ("scipy", "skimage")]
    print(f"peer in all     {total:8.2f} s (SciPy {versions[0]}, scikit-image {versions[1]})")
    return total, found


def agree(key: str, ours: Any, theirs: Any) -> bool:
    if key == "mesh_area":
        print(f"area {ours:.1f}, the peer's {theirs:.1f}")
        return math.isclose(ours, theirs, rel_tol=AREA_TOLERANCE)
    return bool(ours == theirs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="isoslab_time_measure")
    parser.add_argument("--devices", default="cpu", help="such as cuda,opencl,cpu")
    parser.add_argument("--scale", type=float, default=1, help="of each axis")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--together", action="store_true", help="takes about 30 GB at full scale")
    flags = parser.parse_args()
    shape = (round(570 * flags.scale), round(1000 * flags.scale), round(1000 * flags.scale))

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rock.raw")
        command = [flags.program, "--devices", flags.devices, "--runs", flags.runs]
        command += ["--slices", shape[0], "--side", shape[1], "--threshold", THRESHOLD]
        command += [] if flags.no_peer else ["--save", path]
        output = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, check=True).stdout
        results = [json.loads(line) for line in output.splitlines()]
        ours = results[0]["numbers"]
        print(f"rock {shape[::-1]}, {results[0]['threads']} threads: {ours}")
        for result in results:
            stages = ", ".join(f"{name} {ms:.1f}" for name, ms in result["stages"].items())
            print(
                f"{result['device']:<10}{result['ms']:8.1f} ms (first call {result['first_ms']}, "
                f"start-up {result['open_ms']}); stages: {stages}; "
                f"with wall distances and tortuosity {result['with_paths_ms']} ms",
                flush=True,
            )
        seconds, theirs = (0.0, {}) if flags.no_peer else run_peer(path, shape, flags.together)

    for result in results if theirs else []:
        target = TARGETS.get(result["device"].split(":")[0])
        note = f" (target {target}x)" if target else ""
        print(f"{result['device']:<10}{1e3 * seconds / result['ms']:8.0f}x the peer{note}")
    wrong = [result["device"] for result in results if result["numbers"] != ours]
    wrong += [
        f"{key}: {value}" for key, value in theirs.items() if not agree(key, ours[key], value)
    ]
    print(f"THESE DIFFER: {wrong}" if wrong else "all numbers agree")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
