"""Distance fields and travel times."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _bindings as c
from . import _gpu
from ._context import Call, Rule, Settings, choice, threshold_rule, whole
from ._errors import ArgumentError
from ._grid import Grid, Triple, as_array, as_grid, as_slices, context_and_settings, host_samples
from ._samples import attach_samples, is_packed, pack

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _options(source: int, signed: bool, invert: bool, maximum: float | None) -> c.DistanceOptions:
    if maximum is not None and not maximum > 0:
        raise ArgumentError(f"max_distance is {maximum}; it must be above 0")
    return c.DistanceOptions(
        source=source,
        is_unsigned=not signed,
        invert=bool(invert),
        maximum_distance=float(maximum or 0),
    )


def _stays_on_gpu(grid: Grid, settings: Settings) -> bool:
    device = str(settings.get("device", "auto"))
    view = grid._view
    return view is not None and 0 not in view.shape and device in ("auto", "cuda", view.device)


def _on_gpu_of(grid: Grid, samples: Grid) -> _gpu.DeviceArray:
    """The samples as packed slices on the grid's device, copied only if they are not that yet."""
    view = samples._view
    if not view or not grid._view or view.device != grid._view.device:
        slices = pack(as_array(as_slices(samples)._array))
        return _gpu.view(_gpu.like(grid._array, slices))
    if is_packed(view):
        return view
    array = samples._array
    return _gpu.view(_gpu.packed_copy(array if len(view.shape) == 3 else array[None], 1))


def _solve(
    grid: Grid,
    options: c.DistanceOptions,
    speed: Any,
    settings: Settings,
    rule: int,
    **inputs: NDArray[Any],
) -> NDArray[np.float32]:
    """`inputs` are the arrays that the options point to, by the names of their members."""
    context, settings = context_and_settings(grid, settings)
    options.keep_on_device = in_place = not inputs and _stays_on_gpu(grid, settings)
    if grid._view and in_place:
        settings["device"] = grid._view.device

    def samples(of: Grid) -> Any:
        return _on_gpu_of(grid, of) if in_place else host_samples(as_slices(of))

    slices = as_slices(grid)
    described = slices._place.describe(slices.shape)
    sampled = [] if inputs else [(described, samples(grid))]
    if speed is not None:
        speeds = speed if isinstance(speed, Grid) else Grid(speed, None, None, may_be_flat=True)
        if speeds.shape != grid.shape:
            raise ArgumentError(f"speed's shape is {speeds.shape}, and the grid's {grid.shape}")
        described_speed = slices._place.describe(slices.shape)
        options.speed = ctypes.pointer(described_speed)
        sampled.append((described_speed, samples(speeds)))

    def job(call: Call) -> NDArray[np.float32]:
        for name, rows in inputs.items():
            setattr(options, name, rows.ctypes.data)
        for volume, array in sampled:
            attach_samples(volume, array, call)
        field: NDArray[np.float32]
        if in_place:
            field = _gpu.empty_floats(grid._array, grid.shape)
            address = _gpu.view(field).address
        else:
            field = np.empty(grid.shape, np.float32)
            address = field.ctypes.data
        goal = {"distance": ctypes.pointer(options), "distances": address}
        call.run_chain(described, threshold_rule=rule, **goal)
        return field

    field = context.run(job, settings, not all(is_packed(array) for _, array in sampled))
    result: NDArray[np.float32] = field if in_place else _gpu.like(grid._array, field)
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
    The level may be "auto" or "otsu", as for contour(). An array of CuPy or PyTorch stays on its
    GPU, and so does the result.

    invert: swaps inside and outside.
    exact: the Euclidean distance to the nearest sample of the other side. With signed=False, that
        to the nearest inside sample.
    measure_to: for a mask, the "faces" between its voxels, or the "centres" of the non-zero ones.
    speed: an array of the same shape, which makes the result a travel time. 0 is a wall; walls and
        what they cut off are infinite.
    max_distance: larger magnitudes become this, which saves time.
    """
    grid = as_grid(volume, spacing, None, may_be_flat=True)
    source = [c.FROM_MASK, c.FROM_NODES][choice("measure_to", measure_to, ["faces", "centres"])]
    if level is not None and source == c.FROM_NODES:
        raise ArgumentError('measure_to="centres" is for masks, so give no level')
    options = _options(source if level is None else c.FROM_LEVEL_SET, signed, invert, max_distance)
    options.exact = bool(exact)
    if level is not None and not isinstance(level, str):
        options.isovalue = float(level)
    return _solve(grid, options, speed, settings, threshold_rule(level))


def _rows(name: str, array: NDArray[Any], width: int) -> NDArray[Any]:
    if array.ndim != 2 or array.shape[1] != width:
        raise ArgumentError(f"{name} must have the shape (N, {width}), not {array.shape}")
    return array


def distance_to(
    points: ArrayLike,
    triangles: ArrayLike | None = None,
    *,
    shape: Sequence[int] | None = None,
    spacing: Triple = None,
    origin: Triple = None,
    like: Grid | None = None,
    start_times: ArrayLike | None = None,
    signed: bool = True,
    invert: bool = False,
    speed: ArrayLike | None = None,
    max_distance: float | None = None,
    **settings: Unpack[Settings],
) -> NDArray[np.float32]:
    """The distance from each node of a grid to a triangle mesh, or without triangles to points.

    Node `index` lies at origin + spacing * index. The distance is negative inside the mesh, which
    must be closed unless signed=False. Points alone must lie within the grid, which may be 2D.

    like: a Volume, whose grid is taken instead of shape, spacing and origin.
    start_times: one for each of the points, if there are no triangles.
    """
    if (shape is None) == (like is None):
        raise ArgumentError("give the grid either by shape or by like")
    if like is not None and not isinstance(like, Grid):
        raise TypeError(f"like must be a Volume, not a {type(like).__name__}")
    nodes: Any = like
    if shape is not None:
        nodes = np.broadcast_to(np.uint8(0), [whole("a length in shape", n) for n in shape])
    grid = as_grid(nodes, spacing, origin, may_be_flat=triangles is None)
    positions = _rows("points", as_array(points).astype(np.float64), nodes.ndim)
    inputs = {"points": np.ascontiguousarray(np.pad(positions, [(0, 0), (3 - nodes.ndim, 0)]))}
    source = c.FROM_POINTS if triangles is None else c.FROM_MESH
    options = _options(source, signed, invert, max_distance)
    options.point_count, options.point_type = len(positions), c.FLOAT64
    if start_times is not None:
        times = as_array(start_times).astype(np.float64)
        if triangles is not None or times.shape != (len(positions),):
            raise ArgumentError("start_times needs a time for each point, and no triangles")
        options.start_times = (ctypes.c_double * len(times))(*times)
    if triangles is not None:
        corners = _rows("triangles", as_array(triangles), 3)
        if corners.dtype.kind not in "iu":
            raise TypeError(f"triangles must be integers, not {corners.dtype}")
        inputs["triangles"] = np.ascontiguousarray(corners, np.int64)
        options.triangle_count, options.index_type = len(corners), c.INT64
    return _solve(grid, options, speed, settings, c.THRESHOLD_GIVEN, **inputs)
