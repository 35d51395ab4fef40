"""Turns the library's mesh buffers into arrays that own them."""

from __future__ import annotations

import ctypes
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _structs as c
from ._context import Call, Report
from ._gpu import DeviceArray, packed_strides
from ._grid import prepared
from ._native import library


@dataclass(eq=False)
class Mesh:
    """A welded surface. It unpacks as `points, triangles, normals`.

    Arrays that were not asked for are None. `values` has each point's level in the samples' type,
    and `labels` each triangle's label, as int32 unless one needs 64 bits.
    """

    points: NDArray[Any]
    triangles: NDArray[Any]
    normals: NDArray[Any] | None
    gradients: NDArray[Any] | None
    values: NDArray[Any] | None
    labels: NDArray[Any] | None
    report: Report

    def __iter__(self) -> Iterator[Any]:
        return iter((self.points, self.triangles, self.normals))

    def __len__(self) -> int:
        return 3

    def __getitem__(self, index: int | slice) -> Any:
        return tuple(self)[index]


@dataclass(eq=False)
class FullMesh:
    """With what only a VTK dataset needs."""

    mesh: Mesh
    offsets: NDArray[Any] | None
    point_arrays: list[NDArray[Any]] = field(default_factory=list)
    cell_arrays: list[NDArray[Any]] = field(default_factory=list)


class _Buffer:
    """The base of an array. It returns the memory once the array and all its views are gone."""

    def __init__(self, address: int, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        weakref.finalize(self, library.isoslab_free, address).atexit = False
        self.__array_interface__ = {
            "version": 3,
            "data": (address, False),
            "shape": shape,
            "typestr": np.dtype(dtype).str,
        }


class _DeviceMesh:
    """Owns the arrays of a mesh on a GPU, which are freed together."""

    def __init__(self, mesh: Any) -> None:
        weakref.finalize(self, library.isoslab_mesh_destroy, mesh).atexit = False


def adopt(address: int | None, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    return np.asarray(_Buffer(address, shape, dtype)) if address else np.zeros(shape, dtype)


def _take_carried(buffers: Any, sources: Sequence[c.Array], count: int) -> list[NDArray[Any]]:
    arrays = []
    for i, source in enumerate(sources):
        address = None
        if buffers:
            address, buffers[i] = buffers[i], None
        arrays.append(adopt(address, (count, source.component_count), c.TYPES[source.type]))
    return arrays


def make_mesh(call: Call, volume: c.Volume, options: c.ContourOptions) -> FullMesh:
    value_type = c.TYPES[(volume if options.by_label else prepared(call, volume)).type]
    result = ctypes.POINTER(c.Mesh)()
    status = library.isoslab_contour(call.context, volume, options, ctypes.byref(result))
    owner = _DeviceMesh(result) if options.keep_on_device else None
    try:
        call.check(status)
        report = call.report()
        made = result.contents
        points, triangles = made.point_count, made.triangle_count
        index_type = c.TYPES[made.index_type]

        def take(name: str, dtype: str, *shape: int) -> Any:
            address = getattr(made, name)
            if owner:
                strides = packed_strides(shape, np.dtype(dtype).itemsize)
                device = (made.device or b"cuda:0").decode()
                return DeviceArray(address or 0, shape, strides, np.dtype(dtype), device, owner)
            setattr(made, name, None)
            return adopt(address, shape, dtype)

        labels = "labels", "int32"
        if made.wide_labels:
            labels = "wide_labels", "uint64" if value_type == "uint64" else "int64"
        has_normals = c.NORMALS[options.normals] is not None
        mesh = Mesh(
            take("points", c.TYPES[made.point_type], points, 3),
            take("triangles", index_type, triangles, 3),
            take("normals", "float32", points, 3) if has_normals else None,
            take("gradients", "float32", points, 3) if options.with_gradients else None,
            take("scalars", value_type, points) if options.with_scalars else None,
            take(*labels, triangles) if options.by_label else None,
            report,
        )
        return FullMesh(
            mesh,
            take("offsets", index_type, triangles + 1) if options.with_offsets else None,
            _take_carried(
                made.point_arrays, volume.point_arrays[: volume.point_array_count], points
            ),
            _take_carried(
                made.cell_arrays, volume.cell_arrays[: volume.cell_array_count], triangles
            ),
        )
    finally:
        if not owner:
            library.isoslab_mesh_destroy(result)


def drop_degenerate(mesh: Mesh) -> None:
    """Merges the coincident corners of triangles, and drops the triangles that collapse."""
    corners = mesh.points[mesh.triangles]
    collapses = (corners == np.roll(corners, 1, axis=1)).all(axis=2)
    if not collapses.any():
        return
    ends = mesh.triangles[collapses], np.roll(mesh.triangles, 1, axis=1)[collapses]
    # Only along edges, since separate surfaces may touch.
    leaders = np.arange(len(mesh.points))
    while (leaders[ends[0]] != leaders[ends[1]]).any():
        np.minimum.at(leaders, ends[0], leaders[ends[1]])
        np.minimum.at(leaders, ends[1], leaders[ends[0]])
    kept = ~collapses.any(axis=1)
    used, renumbered = np.unique(leaders[mesh.triangles[kept]], return_inverse=True)
    mesh.triangles = renumbered.reshape(-1, 3).astype(mesh.triangles.dtype)
    for name, rows in (("points normals gradients values", used), ("labels", kept)):
        for member in name.split():
            if (array := getattr(mesh, member)) is not None:
                setattr(mesh, member, array[rows])
