"""Saves a mesh that is in memory, with the library's own writers."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _bindings as c
from ._errors import ArgumentError
from ._grid import as_array
from ._native import Handle, Name, encode_path, io, library
from ._picture import triples

if TYPE_CHECKING:
    from ._mesh import Mesh


def _surfaces(mesh: Mesh, count: int) -> list[tuple[slice, float | None]]:
    """The triangles of each surface, and its level or label if that is known."""
    sizes, levels = mesh.surface_sizes, mesh.levels
    if mesh.labels is not None:
        labels = as_array(mesh.labels)
        if labels.shape != (count,):
            raise ArgumentError(f"the mesh has {count} triangles but {len(labels)} labels")
        if len(levels) != len(sizes) or not np.array_equal(np.repeat(levels, sizes), labels):
            firsts = np.flatnonzero(np.r_[True, labels[1:] != labels[:-1]][:count])
            sizes, levels = tuple(np.diff([*firsts, count])), tuple(labels[firsts].tolist())
    if not sizes or sum(sizes) != count:  # The caller has replaced the triangles.
        return [(slice(0, count), None if mesh.labels is None else 0)]
    ends = np.cumsum(sizes)
    known = levels if len(levels) == len(sizes) else [None] * len(sizes)
    return [(slice(end - size, end), level) for end, size, level in zip(ends, sizes, known)]


def _pieces(
    points: NDArray[Any], triangles: NDArray[Any], rows: list[slice]
) -> Iterator[tuple[Any, NDArray[Any]]]:
    """Each surface's points, as an index, and its triangles with ids of their own."""
    if len(rows) == 1:
        yield slice(None), triangles
        return
    end = 0
    for corners in (triangles[each] for each in rows):
        if len(corners) == 0:
            yield slice(0), corners
        elif (first := corners.min()) >= end:
            end = corners.max() + 1
            yield slice(first, end), corners - first
        else:  # The caller has mixed the surfaces' points.
            end = len(points)
            used, ids = np.unique(corners, return_inverse=True)
            yield used, ids.reshape(-1, 3).astype(corners.dtype)


def save_mesh(mesh: Mesh, path: Name) -> None:
    piece = c.Mesh()
    points, piece.point_type = triples("points", mesh.points, c.FLOAT32, c.FLOAT64)
    triangles, piece.index_type = triples("triangles", mesh.triangles, c.INT32, c.INT64)
    normals = None
    if mesh.normals is not None:
        normals, _ = triples("normals", mesh.normals, c.FLOAT32, c.FLOAT32)
        if len(normals) != len(points):
            raise ArgumentError(f"the mesh has {len(points)} points but {len(normals)} normals")
    if len(triangles) and not 0 <= triangles.min() <= triangles.max() < len(points):
        raise ArgumentError(f"a triangle names a point beyond the mesh's {len(points)}")
    name = encode_path(path)

    rows, levels = zip(*_surfaces(mesh, len(triangles)))
    options = c.SinkOptions(
        surface_count=len(rows),
        with_normals=normals is not None,
        thread_count=0,
        space=mesh.space.encode(),
        unit=mesh.unit.encode(),
    )
    if mesh.labels is not None:
        options.wide_labels = (ctypes.c_int64 * len(rows))(*map(int, levels))
        options.has_unsigned_labels = max(levels) >= 2**63 or mesh.labels.dtype == np.uint64
    elif len(rows) > 1 and None not in levels:
        options.isovalues = (ctypes.c_double * len(rows))(*levels)
    if mesh.patches is not None:
        patches = np.ascontiguousarray(as_array(mesh.patches), np.uint8)
        if patches.shape != (len(triangles),):
            raise ArgumentError(
                f"the mesh has {len(triangles)} triangles but {len(patches)} patches"
            )
        options.group_names, options.group_count = library.isoslab_patch_names(), c.PATCH_COUNT
        piece.cell_arrays, piece.cell_array_count = (ctypes.c_void_p * 1)(), 1
    with Handle("sink") as sink:
        sink.check(io.isoslab_sink_open(sink.address, name, options))
        for surface, (used, corners) in enumerate(_pieces(points, triangles, list(rows))):
            own_points, own_normals = points[used], None if normals is None else normals[used]
            piece.points, piece.point_count = own_points.ctypes.data, len(own_points)
            piece.normals = None if own_normals is None else own_normals.ctypes.data
            piece.triangles, piece.triangle_count = corners.ctypes.data, len(corners)
            if mesh.patches is not None:
                piece.cell_arrays[0] = patches[rows[surface]].ctypes.data
            sink.check(io.isoslab_sink_write(sink.address, surface, piece))
        sink.check(io.isoslab_sink_finish(sink.address))
