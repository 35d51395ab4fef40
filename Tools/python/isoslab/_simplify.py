"""Smooths and simplifies any triangle mesh."""

from __future__ import annotations

import ctypes
import dataclasses
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _bindings as c
from ._context import Call, Settings, thread_context, whole
from ._errors import ArgumentError
from ._grid import as_array
from ._mesh import Mesh, adopt, take_carried
from ._native import library
from ._picture import triples

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _own_numbers(count: int) -> tuple[NDArray[np.int32], c.Array]:
    """An array that tells afterwards which elements were kept."""
    numbers = np.arange(count, dtype=np.int32)
    return numbers, c.Array(data=numbers.ctypes.data, type=c.INT32, tuple_count=count)


def _rows(name: str, array: Any, count: int) -> NDArray[Any] | None:
    if array is None:
        return None
    rows = as_array(array)
    if len(rows) != count:
        raise ArgumentError(f"the mesh's {name} have {len(rows)} rows instead of {count}")
    return rows


def finish(call: Call, points: Any, triangles: Any, patches: Any, options: c.FinishOptions) -> Mesh:
    """Gives the shape, the patches, and where each element came from."""
    source = c.TriangleMesh()
    points, source.point_type = triples("points", points, c.FLOAT32, c.FLOAT64)
    triangles, source.index_type = triples("triangles", triangles, c.INT32, c.INT64)
    source.points, source.point_count = points.ctypes.data, len(points)
    source.triangles, source.triangle_count = triangles.ctypes.data, len(triangles)
    numbers = [_own_numbers(len(points)), _own_numbers(len(triangles))]
    source.point_arrays, source.cell_arrays = (ctypes.pointer(array) for _, array in numbers)
    source.point_array_count = source.cell_array_count = 1
    if (patches := _rows("patches", patches, len(triangles))) is not None:
        patches = np.ascontiguousarray(patches, np.uint8)
        source.patches = patches.ctypes.data_as(ctypes.POINTER(ctypes.c_uint8))
    library.isoslab_apply_default_tolerance(source, options)
    options.with_patches = bool(options.with_patches or patches is not None)

    result = ctypes.POINTER(c.Mesh)()
    try:
        call.check(library.isoslab_finish_mesh(call.context, source, options, ctypes.byref(result)))
        made = result.contents
        counts = made.point_count, made.triangle_count
        mesh = Mesh(
            adopt(made, "points", made.point_type, counts[0], 3),
            adopt(made, "triangles", made.index_type, counts[1], 3),
            adopt(made, "normals", c.FLOAT32, counts[0], 3) if options.with_normals else None,
            None,
            None,
            None,
            call.report(),
            (counts[1],),
        )
        cell_types = [numbers[1][1], c.Array(type=c.UINT8)][: 1 + options.with_patches]
        on_cells = [array[:, 0] for array in take_carried(made.cell_arrays, cell_types, counts[1])]
        mesh.source_points = take_carried(made.point_arrays, [numbers[0][1]], counts[0])[0][:, 0]
        mesh.source_triangles = on_cells[0]
        mesh.patches = on_cells[1] if options.with_patches else None
        return mesh
    finally:
        library.isoslab_mesh_destroy(result)


def _carry(old: Mesh, new: Mesh) -> Mesh:
    """The old mesh with the new one's shape."""
    members = {name: value for name, value in vars(new).items() if value is not None}
    for names, count, kept in (
        (("gradients", "values"), len(old.points), new.source_points),
        (("labels",), len(old.triangles), new.source_triangles),
    ):
        for name in names:
            if (rows := _rows(name, getattr(old, name), count)) is not None:
                members[name] = rows[kept]
    if sum(old.surface_sizes) == len(old.triangles):
        ends = np.searchsorted(members["source_triangles"], np.cumsum(old.surface_sizes))
        members["surface_sizes"] = tuple(np.diff(ends, prepend=0).tolist())
    for name in "levels", "unit", "space", "_nesting":
        del members[name]
    return dataclasses.replace(old, **members)


def simplify(
    mesh: Mesh | tuple[Any, ...],
    simplify: float = 0,
    *,
    target_triangles: int = 0,
    smooth_mesh: int = 0,
    fill_cavities: bool = False,
    patches: bool = False,
    weld: bool = True,
    **settings: Unpack[Settings],
) -> Mesh:
    """A smaller mesh with the same topology, from a Mesh or from `(points, triangles)`.

    No triangle flips or comes to cross another. A Mesh keeps its values, gradients, labels and
    patches. For arrays of your own, the result's `source_points` and `source_triangles` index the
    input's. `report.error_bound` is the distance reached.

    simplify: the largest distance between the two surfaces, in the mesh's units. If nothing else is
        asked for, it is a thousandth of the longest side of the mesh's box.
    target_triangles: at most so many; TooManyTrianglesError if the topology needs more.
    smooth_mesh: the steps of a smoothing that does not shrink, before simplifying.
    fill_cavities: drops the closed shells that lie inside another.
    patches: names what lies in a face of the mesh's box; see isoslab.PATCHES.
    weld: first joins the open borders that lie on each other, as an STL file needs.
    """
    if not isinstance(mesh, (Mesh, tuple, list)) or len(mesh) < 2:
        raise TypeError(f"mesh must be a Mesh or (points, triangles), not {type(mesh).__name__}")
    options = c.FinishOptions(
        simplify=simplify,
        target_triangles=whole("target_triangles", target_triangles),
        smooth_steps=whole("smooth_mesh", smooth_mesh, most=c.MAX_SMOOTH_STEPS),
        fill_cavities=bool(fill_cavities),
        with_patches=bool(patches),
        welds=bool(weld),
        with_normals=len(mesh) > 2 and mesh[2] is not None,
    )
    given = mesh.patches if isinstance(mesh, Mesh) else None
    new = thread_context().run(
        lambda call: finish(call, mesh[0], mesh[1], given, options), settings
    )
    return _carry(mesh, new) if isinstance(mesh, Mesh) else new
