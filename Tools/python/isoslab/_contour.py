"""Isosurfaces, in scikit-image's terms."""

from __future__ import annotations

import contextlib
import ctypes
import math
import operator
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _bindings as c
from . import _gpu
from ._context import Rule, Settings, choice, threshold_rule, whole
from ._errors import ArgumentError
from ._grid import Grid, Preparation, Triple, as_array, as_grid
from ._mesh import Mesh, drop_degenerate, make_mesh
from ._options import set_keywords
from ._samples import flags_pointer, pack
from ._scan import Scan
from ._streams import Stream

if TYPE_CHECKING:
    from typing_extensions import Unpack

_METHODS = {"cubes": "cubes", "tetrahedra": "tetrahedra", "lewiner": "cubes", "lorensen": "cubes"}
_DIRECTIONS = ["descent", "ascent"]


def set_levels(options: c.ContourOptions, levels: Sequence[float]) -> None:
    options.isovalues = (ctypes.c_double * len(levels))(*levels)
    options.isovalue_count = len(levels)


def _set_labels(options: c.ContourOptions, labels: Sequence[Any], dtype: np.dtype[Any]) -> None:
    """As integers where a double would round one."""
    if dtype.kind not in "iu" or not any(
        isinstance(label, int) and abs(label) > 2**53 for label in labels
    ):
        set_levels(options, labels)
        return
    least = 0 if dtype.name == "uint64" else -(2**63)
    exact = [int(label) if float(label).is_integer() else label for label in labels]
    checked = [whole("a label", label, least, least + 2**64 - 1) for label in exact]
    options.wide_labels = (ctypes.c_int64 * len(labels))(*checked)
    options.isovalue_count = len(labels)


def _value_range(grid: Grid, settings: Settings) -> tuple[float, float]:
    if 0 in grid.shape:
        raise ArgumentError("the volume has no samples, so give a level")
    if _gpu.can_compute_with(grid._array):
        # PyTorch has no minimum of its wider unsigned types, and neither library skips NaN.
        with contextlib.suppress(RuntimeError):
            lowest, highest = _gpu.extremes(grid._array)
            if lowest <= highest:
                return lowest, highest
    is_stream = isinstance(grid._array, Stream)
    slabs = grid._array.slabs({**grid._settings, **settings}) if is_stream else [grid._array]
    ends = [
        extreme.reduce(as_array(slab), axis=None)
        for slab in slabs
        for extreme in (np.fmin, np.fmax)
    ]
    return float(np.fmin.reduce(ends)), float(np.fmax.reduce(ends))


def _number(value: Any) -> float:
    """An integer keeps all its digits."""
    try:
        return operator.index(value)
    except TypeError:
        return float(value)


def _levels(level: Any, grid: Grid, by_label: bool, settings: Settings) -> list[float]:
    if type(level) is float:
        return [level]
    if level is None:
        return [] if by_label else [sum(_value_range(grid, settings)) / 2]
    if isinstance(level, str):
        if by_label:
            raise ArgumentError(f"with by_label, level lists the labels and cannot be {level!r}")
        return []
    if getattr(level, "ndim", 0) > 1:
        raise ArgumentError(f"level must be a number or a list of numbers, not {level!r}")
    is_list = level.ndim == 1 if hasattr(level, "ndim") else isinstance(level, Sequence)
    return [_number(value) for value in (level if is_list else [level])]


def _hidden_cells(mask: Any, grid: Grid, step: int, order: Sequence[int]) -> NDArray[np.uint8]:
    mask = as_array(mask).astype(bool, copy=False)
    if mask.shape != grid.shape:
        raise ArgumentError(f"the mask's shape is {mask.shape}, and the volume's {grid.shape}")
    # As in scikit-image, a cell goes by its corner with the highest indices.
    shown = mask[step::step, step::step, step::step].transpose(order)
    return np.ascontiguousarray(np.where(shown, np.uint8(0), np.uint8(c.CELL_HIDDEN)))


class Request:
    """The arguments of contour(), as the library takes them."""

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        level, mask, steps = arguments["level"], arguments["mask"], arguments["prepare"]
        by_label, method, settings = (
            arguments["by_label"],
            arguments["method"],
            arguments["settings"],
        )
        self.grid = grid = as_grid(arguments["volume"], arguments["spacing"], arguments["origin"])
        ascends = choice("gradient_direction", arguments["gradient_direction"], _DIRECTIONS)
        step = whole("step_size", arguments["step_size"], least=1)
        if method != "cubes":
            choice("method", method, list(_METHODS))
            arguments = {**arguments, "method": _METHODS[method]}
        self.options = c.ContourOptions()
        set_keywords(self.options, arguments)
        self.rule = threshold_rule(level)
        levels = _levels(level, grid, by_label, settings)
        self.flips = bool(ascends and not arguments["cap"] and not by_label)
        if self.flips and grid._view:
            _gpu.require_library(grid._array, "turn the mesh inside out")

        if by_label and level is not None and not levels:
            # To the library an empty list means all labels, so it gets a volume that has none.
            empty = Grid(np.zeros((2, 2, 2), (grid._view or grid._array).dtype), None, None)
            empty._place, empty._settings = grid._place, grid._settings
            grid, mask, steps, step = empty, None, None, 1
        # A plug lies along axis 0.
        self.scan = Scan(grid, settings, steps, step=step, on_host=by_label, in_any_order=not steps)
        if mask is not None:
            self._hide(mask, step)
        if by_label:
            _set_labels(self.options, levels, self.scan.samples.dtype)
        else:
            set_levels(self.options, levels)

    def _hide(self, mask: Any, step: int) -> None:
        """The library takes flags only beside samples that are in memory."""
        scan = self.scan
        self._hidden = _hidden_cells(mask, scan.grid, step, scan.order)
        scan.volume.handle, scan.volume.cell_flags = 0, flags_pointer(self._hidden)
        if not isinstance(scan.samples, _gpu.DeviceArray):
            scan.samples = pack(as_array(scan.samples, scan.settings))


def contour(
    volume: Any,
    level: float | Sequence[float] | NDArray[Any] | Rule | None = None,
    *,
    spacing: Triple = None,
    gradient_direction: Literal["descent", "ascent"] = "descent",
    step_size: int = 1,
    allow_degenerate: bool = True,
    method: Literal["cubes", "tetrahedra", "lewiner", "lorensen"] = "cubes",
    mask: Any = None,
    origin: Triple = None,
    normals: Literal["gradient", "faces"] | None = "gradient",
    gradients: bool = False,
    values: bool = False,
    precision: Literal["auto", "float32", "float64"] = "auto",
    cap: Literal["above", "below"] | None = None,
    largest_component: bool = False,
    smallest_component_size: int = 0,
    connectivity: Literal[6, 26] = 6,
    by_label: bool = False,
    fill_cavities: bool = False,
    smooth_mesh: int = 0,
    simplify: float = 0,
    target_triangles: int = 0,
    patches: bool = False,
    prepare: Preparation | None = None,
    maximum_triangles: int = 0,
    **settings: Unpack[Settings],
) -> Mesh:
    """The surface where a 3D array crosses `level`: `points, triangles, normals = contour(...)`.

    A point's coordinates follow the array's axes: origin + spacing * index. Those of a file's
    Volume are in the file's space. A sample is inside when it is at least the level. Normals point
    to lower values, or with "ascent" to higher ones, and triangles wind counter-clockwise about
    them. A level that is not crossed gives empty arrays.

    level: one number or several, None for the middle of the range, "auto" to split the darkest
        population of samples from the rest, or "otsu".
    step_size: takes every nth sample.
    allow_degenerate: False drops the triangles whose corners coincide.
    mask: bools of the volume's shape; a cell counts if its corner with the highest indices is set.
    gradients, values: also give Mesh.gradients, and each point's level as Mesh.values. That has
        the type of the prepared samples, so integers give 85 for 85.5.
    cap: closes the phase "above" or "below" the level at the volume's faces, facing outward.
    largest_component, smallest_component_size: keep only some components of that phase.
    connectivity: how the samples of a component, a capped phase or a label are joined.
    by_label: `level` lists labels (None is all but 0), and each gets a closed surface.
    fill_cavities: drops the shells that float inside the phase.
    smooth_mesh: the steps of a smoothing that does not shrink, and moves no point beyond a voxel.
    simplify, target_triangles: simplify within this many voxels, or to at most so many triangles,
        with the same topology. Mesh.report has the error_bound and the counts before.
    patches: gives Mesh.patches, which tells the caps from each other and from the wall.
    maximum_triangles: a larger mesh raises TooManyTrianglesError; 0 is no limit.
    """
    request = Request(locals())
    grid, scan, options = request.grid, request.scan, request.options
    is_on_gpu = isinstance(scan.samples, _gpu.DeviceArray)
    options.keep_on_device = bool(is_on_gpu and allow_degenerate and not (values or patches))
    mesh = scan.run(lambda call: make_mesh(call, scan.volume, options, request.rule).mesh)
    mesh.unit, mesh.space = grid._place.unit, grid._place.space
    if not allow_degenerate:
        drop_degenerate(mesh)
    if grid._view:
        for name, result in vars(mesh).items():
            if isinstance(result, (np.ndarray, _gpu.DeviceArray)):
                setattr(mesh, name, _gpu.like(grid._array, result))
    if request.flips:
        _reverse_winding(mesh.triangles)
        if mesh.normals is not None:
            mesh.normals *= -1
    return mesh


def _reverse_winding(triangles: NDArray[Any]) -> None:
    last = triangles[:, 2] + 0  # A copy, in any array library.
    triangles[:, 2] = triangles[:, 0]
    triangles[:, 0] = last


def marching_cubes(
    volume: Any,
    level: float | None = None,
    *,
    spacing: Triple = None,
    gradient_direction: Literal["descent", "ascent"] = "descent",
    step_size: int = 1,
    allow_degenerate: bool = True,
    method: Literal["lewiner", "lorensen"] = "lewiner",
    mask: Any = None,
    **settings: Unpack[Settings],
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Stands in for skimage.measure.marching_cubes: `verts, faces, normals, values`.

    Unlike contour(), it has scikit-image's left-handed winding, normals that always point to lower
    values, and errors for an empty surface. A sample that equals the level is outside. `values`
    holds the level.
    """
    grid = as_grid(volume, spacing, None)
    if grid._view:
        _gpu.require_library(grid._array, "turn the mesh inside out")
    if min(grid.shape) < 2:
        raise ArgumentError(f"the volume must be at least 2x2x2, but its shape is {grid.shape}")
    ascends = choice("gradient_direction", gradient_direction, _DIRECTIONS)
    level = sum(_value_range(grid, settings)) / 2 if level is None else float(level)
    # Next to 0 lie the subnormal numbers, which a GPU may take for 0.
    just_above = math.nextafter(level, math.inf) if level else float(np.finfo(np.float32).tiny)
    mesh = contour(
        grid,
        just_above,
        step_size=step_size,
        allow_degenerate=allow_degenerate,
        method=method,
        mask=mask,
        **settings,
    )
    points, triangles, normals = mesh
    if len(points) == 0:
        lowest, highest = _value_range(grid, settings)
        if not lowest <= level <= highest:
            raise ArgumentError(f"level {level} is outside the data's range, {lowest} to {highest}")
        raise RuntimeError(f"there is no surface at level {level}")
    if not ascends:
        _reverse_winding(triangles)
    return points, triangles, normals, normals[:, 0] * 0 + level
