"""Distance fields and travel times."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _gpu
from . import _structs as c
from ._context import Call, Settings, choice, whole
from ._errors import ArgumentError
from ._grid import Grid, Triple, as_array, as_grid, context_and_settings
from ._native import library
from ._samples import attach_samples, describe_grid
from ._threshold import Rule, find_threshold, rule_named

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _options(source: str, signed: bool, invert: bool, maximum: float | None) -> c.DistanceOptions:
    if maximum is not None and not maximum > 0:
        raise ArgumentError(f"max_distance is {maximum}; it must be above 0")
    return c.DistanceOptions(
        source=c.SOURCES.index(source),
        is_unsigned=not signed,
        invert=bool(invert),
        maximum_distance=float(maximum or 0),
    )


def _solve(
    grid: Grid,
    options: c.DistanceOptions,
    speed: Any,
    settings: Settings,
    rule: int | None,
    **inputs: NDArray[Any],
) -> NDArray[np.float32]:
    """`inputs` are the arrays that the options point to, by the names of their members."""
    flat = 3 - len(grid.shape)  # A picture is a volume of one slice.
    shape = (1,) * flat + grid.shape
    geometry = shape, grid.spacing[:flat] + grid.spacing, (0.0,) * flat + grid.origin
    described, described_speed = describe_grid(*geometry), describe_grid(*geometry)
    samples = as_array(grid._array)
    if speed is not None:
        speed = as_array(speed)
        if speed.shape != grid.shape:
            raise ArgumentError(f"speed's shape is {speed.shape}, and the grid's {grid.shape}")
        options.speed = ctypes.pointer(described_speed)

    def job(call: Call) -> NDArray[np.float32]:
        for name, array in inputs.items():
            setattr(options, name, array.ctypes.data)
        if not inputs:
            attach_samples(described, samples.reshape(shape), call)
        if rule:
            options.isovalue = find_threshold(call, described, rule)
        if speed is not None:
            attach_samples(described_speed, speed.reshape(shape), call)
        field = np.empty(grid.shape, np.float32)
        call.check(library.isoslab_distance(call.context, described, options, field.ctypes.data))
        return field

    context, settings = context_and_settings(grid, settings)
    result: NDArray[np.float32] = _gpu.like(grid._array, context.run(job, settings))
    return result


def distance(
    volume: Any,
    level: float | Rule | None = None,
    *,
    spacing: Triple = None,
    signed: bool = True,
    invert: bool = False,
    exact: bool = False,
    measure_to: Literal["faces", "centres"] = "faces",
    speed: ArrayLike | None = None,
    max_distance: float | None = None,
    **settings: Unpack[Settings],
) -> NDArray[np.float32]:
    """The distance from each sample of a 2D or 3D array to where the array crosses `level`.

    It is negative below the level. Without a level the array is a mask, and non-zero is inside.
    The level may be "auto" or "otsu", as for contour().

    invert: swaps inside and outside.
    exact: the Euclidean distance to the nearest sample of the other side. With signed=False, that
        to the nearest inside sample.
    measure_to: for a mask, the "faces" between its voxels, or the "centres" of the non-zero ones.
    speed: an array of the same shape, which makes the result a travel time. 0 is a wall; walls and
        what they cut off are infinite.
    max_distance: larger magnitudes become this, which saves time.
    """
    grid = as_grid(volume, spacing, None, may_be_flat=True)
    source = ["mask", "nodes"][choice("measure_to", measure_to, ["faces", "centres"])]
    if level is not None and source == "nodes":
        raise ArgumentError('measure_to="centres" is for masks, so give no level')
    options = _options(source if level is None else "level_set", signed, invert, max_distance)
    options.exact = bool(exact)
    if isinstance(level, str):
        return _solve(grid, options, speed, settings, rule_named(level))
    options.isovalue = 0.0 if level is None else float(level)
    return _solve(grid, options, speed, settings, None)


def _rows(name: str, array: NDArray[Any], width: int) -> NDArray[Any]:
    if array.ndim != 2 or array.shape[1] != width:
        raise ArgumentError(f"{name} must have the shape (N, {width}), not {array.shape}")
    return array


def distance_to(
    points: ArrayLike,
    triangles: ArrayLike | None = None,
    *,
    shape: Sequence[int],
    spacing: Triple = None,
    origin: Triple = None,
    signed: bool = True,
    invert: bool = False,
    speed: ArrayLike | None = None,
    max_distance: float | None = None,
    **settings: Unpack[Settings],
) -> NDArray[np.float32]:
    """The distance from each node of a grid to a triangle mesh, or without triangles to points.

    Node `index` lies at origin + spacing * index. The distance is negative inside the mesh, which
    must be closed unless signed=False. Points alone must lie within the grid, which may be 2D.
    """
    nodes = np.broadcast_to(np.uint8(0), [whole("a length in shape", length) for length in shape])
    grid = Grid(nodes, spacing, origin, may_be_flat=triangles is None)
    positions = _rows("points", as_array(points).astype(np.float64), nodes.ndim)
    inputs = {"points": np.ascontiguousarray(np.pad(positions, [(0, 0), (3 - nodes.ndim, 0)]))}
    options = _options("points" if triangles is None else "mesh", signed, invert, max_distance)
    options.point_count, options.point_type = len(positions), c.TYPES.index("float64")
    if triangles is not None:
        corners = _rows("triangles", as_array(triangles), 3)
        if corners.dtype.kind not in "iu":
            raise TypeError(f"triangles must be integers, not {corners.dtype}")
        inputs["triangles"] = np.ascontiguousarray(corners, np.int64)
        options.triangle_count, options.index_type = len(corners), c.TYPES.index("int64")
    return _solve(grid, options, speed, settings, None, **inputs)
