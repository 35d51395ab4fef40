"""Turns the library's mesh buffers into arrays that own them."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _bindings as c
from ._context import Call, Report, Settings, thread_context
from ._convert import to_pyvista, to_trimesh
from ._gpu import DeviceArray, packed_strides
from ._grid import prepared
from ._mesh_files import save_mesh
from ._native import Name, library
from ._picture import Picture, make_picture, picture_options
from ._samples import TYPES

if TYPE_CHECKING:
    from typing_extensions import Unpack

PATCHES: tuple[str, ...] = tuple(
    name.decode() for name in library.isoslab_patch_names()[: c.PATCH_COUNT]
)


@dataclass(eq=False)
class Mesh:
    """A welded surface. It unpacks as `points, triangles, normals`.

    Arrays that were not asked for are None. `values` has each point's level in the samples' type,
    and `labels` each triangle's label, as int32 unless one needs 64 bits. The levels' or labels'
    surfaces follow each other, and `surface_sizes` counts the triangles of each. `levels` has
    their levels, also one that a rule has found, or the labels that were listed. `patches` has each
    triangle's index in PATCHES.
    """

    points: NDArray[Any]
    triangles: NDArray[Any]
    normals: NDArray[Any] | None
    gradients: NDArray[Any] | None
    values: NDArray[Any] | None
    labels: NDArray[Any] | None
    report: Report
    surface_sizes: tuple[int, ...] = ()
    _nesting: tuple[float, ...] = field(default=(), repr=False)  # of capped levels, rising inwards
    levels: tuple[float, ...] = ()
    unit: str = ""  # as the Volume has them
    space: str = ""
    patches: NDArray[Any] | None = None
    # After simplify(), the indices that the points and the triangles had before.
    source_points: NDArray[Any] | None = None
    source_triangles: NDArray[Any] | None = None

    def save(self, path: Name) -> None:
        """Writes the file that the command would, in the format of the name's extension."""
        save_mesh(self, path)

    def to_pyvista(self) -> Any:
        """A pyvista.PolyData with the mesh's arrays."""
        return to_pyvista(self)

    def to_trimesh(self) -> Any:
        """A trimesh.Trimesh with the same points and triangles."""
        return to_trimesh(self)

    def picture(
        self,
        size: tuple[int, int] | None = None,
        view: tuple[float, float] | None = None,
        **settings: Unpack[Settings],
    ) -> Picture:
        """A shaded picture, in which each level or label has its own colour. It needs no OpenGL.

        size: the width and the height in pixels; by default (1600, 1200).
        view: the camera's azimuth about axis 2 and its elevation, in degrees; by default (30, 25).
        """
        options = picture_options(size, view)
        return thread_context().run(
            lambda call: make_picture(
                call, tuple(self), self.surface_sizes, self._nesting, options
            ),
            settings,
        )

    def _repr_png_(self) -> bytes | None:
        if isinstance(self.points, DeviceArray):  # Only CuPy and PyTorch can fetch it.
            return None
        return self.picture((640, 480))._repr_png_()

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
    threshold: float  # as a rule found it
    offsets: NDArray[Any] | None
    point_arrays: list[NDArray[Any]]
    cell_arrays: list[NDArray[Any]]


class _Buffer:
    """The base of an array. It returns the memory once the array and all its views are gone."""

    _library = library  # At exit, the module's names may be gone before this object is.
    _address: int | None = None

    def __init__(self, address: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self._address = address
        self.__array_interface__ = {
            "version": 3,
            "data": (address, False),
            "shape": shape,
            "typestr": dtype.str,
        }

    def __del__(self) -> None:
        self._library.isoslab_free(self._address)


def _adopt(address: int | None, shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    return np.asarray(_Buffer(address, shape, dtype)) if address else np.zeros(shape, dtype)


def adopt(made: c.Mesh, name: str, type_code: int, *shape: int) -> NDArray[Any]:
    """Takes one of the members of the library's mesh."""
    address = getattr(made, name)
    setattr(made, name, None)
    return _adopt(address, shape, TYPES[type_code])


def take_carried(buffers: Any, sources: list[c.Array], count: int) -> list[NDArray[Any]]:
    arrays = []
    for i, source in enumerate(sources):
        address = None
        if buffers:
            address, buffers[i] = buffers[i], None
        arrays.append(_adopt(address, (count, source.component_count), TYPES[source.type]))
    return arrays


def levels_of(
    options: c.ContourOptions, rule: int, threshold: float, sample_type: int
) -> tuple[float, ...]:
    if rule != c.THRESHOLD_GIVEN:
        return (threshold,)
    if not options.by_label:
        return tuple(options.isovalues[: options.isovalue_count])
    labels = map(int, (options.wide_labels or options.isovalues)[: options.isovalue_count])
    return tuple(label % 2**64 if sample_type == c.UINT64 else label for label in labels)


class Made:
    """Owns a mesh that a call has returned by itself."""

    _library = library  # At exit, the module's names may be gone before this object is.

    def __init__(self) -> None:
        self.pointer = ctypes.POINTER(c.Mesh)()

    def __del__(self) -> None:
        self._library.isoslab_mesh_destroy(self.pointer)


def make_mesh(
    call: Call,
    volume: c.Volume | c.Unstructured,
    options: c.ContourOptions,
    rule: int,
    **chain: int,
) -> FullMesh:
    """An unstructured grid takes no rule, and no further members of a chain."""
    if isinstance(volume, c.Unstructured):
        owner = Made()
        found = ctypes.byref(owner.pointer)
        call.check(library.isoslab_contour_unstructured(call.context, volume, options, found))
        return take_mesh(call, owner.pointer.contents, owner, volume, options, volume.type)
    has_values = options.with_scalars and not options.by_label
    value_type = (prepared(call, volume) if has_values else volume).type
    result = call.run_chain(volume, threshold_rule=rule, contour=ctypes.pointer(options), **chain)
    outcome = result.pointer.contents
    full = take_mesh(call, outcome.mesh.contents, result, volume, options, value_type)
    full.threshold = outcome.threshold
    full.mesh.levels = levels_of(options, rule, full.threshold, volume.type)
    return full


def take_mesh(
    call: Call,
    made: c.Mesh,
    result: object,
    volume: Any,
    options: c.ContourOptions,
    value_type: int,
) -> FullMesh:
    """Takes the arrays of the mesh that `result` owns. `volume` describes the carried ones."""
    points, triangles, index_type = made.point_count, made.triangle_count, made.index_type
    device = (made.device or b"cuda:0").decode() if options.keep_on_device else None

    def take(name: str, type_code: int, *shape: int) -> Any:
        address, dtype = getattr(made, name), TYPES[type_code]
        if device:  # These arrays are freed together, with the result.
            strides = packed_strides(shape, dtype.itemsize)
            return DeviceArray(address or 0, shape, strides, dtype, device, result)
        return adopt(made, name, type_code, *shape)

    labels = "labels", c.INT32
    if made.wide_labels:
        labels = "wide_labels", c.UINT64 if value_type == c.UINT64 else c.INT64
    surface_count = ctypes.c_size_t()
    surface_sizes = library.isoslab_surface_sizes(made, ctypes.byref(surface_count))
    mesh = Mesh(
        take("points", made.point_type, points, 3),
        take("triangles", index_type, triangles, 3),
        take("normals", c.FLOAT32, points, 3) if options.normals != c.NORMALS_NONE else None,
        take("gradients", c.FLOAT32, points, 3) if options.with_gradients else None,
        take("scalars", value_type, points) if options.with_scalars else None,
        take(*labels, triangles) if options.by_label else None,
        call.report(),
        tuple(surface_sizes[: surface_count.value]),
    )
    if options.cap != c.CAP_NONE and not options.by_label:
        sign = 1 if options.cap == c.CAP_ABOVE else -1
        mesh._nesting = tuple(sign * options.isovalues[i] for i in range(options.isovalue_count))
    offsets = take("offsets", index_type, triangles + 1) if options.with_offsets else None
    full = FullMesh(mesh, math.nan, offsets, [], [])
    if count := volume.point_array_count:
        full.point_arrays = take_carried(made.point_arrays, volume.point_arrays[:count], points)
    if (count := volume.cell_array_count) or options.with_patches:
        sources = volume.cell_arrays[:count] + [c.Array(type=c.UINT8)] * options.with_patches
        full.cell_arrays = take_carried(made.cell_arrays, sources, triangles)
    if options.with_patches:
        mesh.patches = full.cell_arrays.pop()[:, 0]
    return full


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
    surfaces = np.split(kept, np.cumsum(mesh.surface_sizes)[:-1])
    mesh.surface_sizes = tuple(int(surface.sum()) for surface in surfaces)
    used, renumbered = np.unique(leaders[mesh.triangles[kept]], return_inverse=True)
    mesh.triangles = renumbered.reshape(-1, 3).astype(mesh.triangles.dtype)
    for name, rows in (("points normals gradients values", used), ("labels patches", kept)):
        for member in name.split():
            if (array := getattr(mesh, member)) is not None:
                setattr(mesh, member, array[rows])
