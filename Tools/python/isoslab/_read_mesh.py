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


def _copy(address: int, shape: tuple[int, ...], type_code: int) -> NDArray[Any]:
    rows = np.empty(shape, TYPES[type_code])
    ctypes.memmove(rows.ctypes.data, address, rows.nbytes)
    return rows


def read_mesh(path: Name) -> Mesh:
    """The triangles of an STL, PLY, OBJ or VTP file, with its unit, space and patches.

    An STL file's points are not welded.
    """
    start, name, found = time.perf_counter(), encode_path(path), ctypes.POINTER(c.MeshContents)()
    with Handle("mesh_reader") as reader:
        if status := io.isoslab_mesh_reader_read_all(reader.address, name, ctypes.byref(found)):
            raise error_for(status, reader.error(), name)
        read, options = found.contents.mesh.contents, found.contents.options
        count = read.triangle_count
        points = _copy(read.points, (read.point_count, 3), read.point_type)
        triangles = _copy(read.triangles, (count, 3), read.index_type)
        report = Report("cpu", 0, 0, 0, 0, time.perf_counter() - start)
        mesh = Mesh(points, triangles, None, None, None, None, report, (count,))
        mesh.unit, mesh.space = (options.unit or b"").decode(), (options.space or b"").decode()
        if found.contents.has_patches:
            mesh.patches = _copy(read.cell_arrays[read.cell_array_count - 1], (count,), c.UINT8)
    return mesh
