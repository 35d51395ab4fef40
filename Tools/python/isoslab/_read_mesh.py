"""Reads a triangle mesh from a file."""

from __future__ import annotations

import ctypes
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _bindings as c
from ._context import Report
from ._errors import error_for
from ._mesh import Mesh
from ._native import Handle, Name, encode_path, io
from ._samples import TYPES


def _rows(address: int, count: int, type_code: int) -> NDArray[Any]:
    rows = np.empty((count, 3), TYPES[type_code])
    ctypes.memmove(rows.ctypes.data, address, rows.nbytes)
    return rows


def read_mesh(path: Name) -> Mesh:
    """The points and triangles of an STL, PLY or OBJ file. An STL file's points are not welded."""
    start, name, found = time.perf_counter(), encode_path(path), ctypes.POINTER(c.Mesh)()
    with Handle("mesh_reader") as reader:
        if status := io.isoslab_mesh_reader_read(reader.address, name, ctypes.byref(found)):
            raise error_for(status, reader.error(), name)
        mesh = found.contents
        points = _rows(mesh.points, mesh.point_count, mesh.point_type)
        triangles = _rows(mesh.triangles, mesh.triangle_count, mesh.index_type)
    report = Report("cpu", 0, 0, 0, 0, time.perf_counter() - start)
    return Mesh(points, triangles, None, None, None, None, report, (len(triangles),))
