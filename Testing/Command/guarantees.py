"""Asks the checker in Testing/Finishing about PLY files, and writes meshes for it."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np


def write_ply(path, points, triangles, **vertex_arrays):
    points = np.asarray(points)
    columns = dict(zip("xyz", points.T, strict=True)) | vertex_arrays
    names = {"f4": "float", "f8": "double", "i4": "int", "u1": "uchar"}
    vertices = np.rec.fromarrays(list(columns.values()), names=list(columns))
    faces = np.zeros(len(triangles), [("size", "u1"), ("ids", "<i4", 3)])
    faces["size"], faces["ids"] = 3, triangles
    lines = ["ply", "format binary_little_endian 1.0", f"element vertex {len(points)}"]
    lines += [f"property {names[column.dtype.str[1:]]} {name}" for name, column in columns.items()]
    lines += [
        f"element face {len(faces)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    Path(path).write_bytes("\n".join(lines).encode() + vertices.tobytes() + faces.tobytes())
    return path


def _ask(*arguments):
    words = [os.environ["ISOSLAB_CHECK_MESH"], *map(str, arguments)]
    result = subprocess.run(words, capture_output=True, text=True, check=False)
    assert result.returncode in (0, 1), result.stderr
    return json.loads(result.stdout) | {"violations": result.stderr}


def facts(path):
    return _ask(path)


def change(before, after, tolerance, box=()):
    """`box` is the volume's lowest corner and then its highest, which have the caps."""
    return _ask(before, after, float(tolerance), *box)


def assert_guarantees(before, after, tolerance, box=()):
    found = change(before, after, tolerance, box)
    assert found["violations"] == ""
    return found


def assert_sound(found):
    """A closed manifold, also after welding, that nowhere meets itself."""
    defects = "open_edges", "branching_edges", "pinched_points", "crossings", "flat_triangles"
    assert {name: found[name] for name in defects} == dict.fromkeys(defects, 0)
    assert found["triangles"] > 0
