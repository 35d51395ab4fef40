"""Writes volumes, and runs the package's command."""

import json
import subprocess
import sys

import numpy as np

# Sheared and mirrored, with a row for each of x, y and z.
AXES = np.array([[0.0, 0.5, 0.125], [0.75, 0.0, 0.0], [0.0, 0.25, 1.5]])
ORIGIN = np.array([10.0, -20.0, 3.5])


def write_nrrd(path, array, axes=AXES):
    def vector(values):
        return f"({','.join(map(str, values.tolist()))})"

    header = [
        "NRRD0004",
        f"type: {'float' if array.dtype == np.float32 else array.dtype.name}",
        "dimension: 3",
        "space: left-posterior-superior",
        f"sizes: {' '.join(map(str, array.shape[::-1]))}",
        f"space directions: {' '.join(map(vector, axes))}",
        f"space origin: {vector(ORIGIN)}",
        'space units: "mm" "mm" "mm"',
        "endian: little",
        "encoding: raw",
    ]
    path.write_bytes("\n".join([*header, "\n"]).encode() + array.tobytes())
    return path


def command(*arguments):
    """What it prints as JSON."""
    words = [sys.executable, "-m", "isoslab", *map(str, arguments), "--json"]
    return json.loads(subprocess.check_output(words))
