"""The numbers of a pore space."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _bindings as c
from . import _gpu
from ._context import Call, Report, Rule, Settings, choice, threshold_rule
from ._errors import ArgumentError
from ._grid import (
    Grid,
    Preparation,
    Triple,
    as_array,
    as_grid,
    attach_preparation,
    context_and_settings,
    handle_of,
    prepared,
    samples_of,
)
from ._samples import attach_samples, describe_grid, is_packed

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True, eq=False)
class Measures:
    """Lengths are in the units of the spacing. Porosities are shares of the counted voxels."""

    dimension: int  # 2 for a single slice, whose volumes are areas and whose areas are lengths
    threshold: float
    counted_voxels: int  # all that are neither NaN nor outside the cylinder
    pore_voxels: int
    bulk_volume: float  # of the counted voxels
    porosity: float
    surface_area: float  # without caps; on a two-valued scan, without its stair-steps
    mesh_area: float  # of what contour() gives at the threshold
    specific_surface: float  # per bulk volume
    euler_number: int
    components: int
    largest_component_voxels: int
    connected_porosity: tuple[float, ...]  # pores that join the two faces across each axis
    percolating_porosity: float  # pores that do so across any axis
    isolated_porosity: float  # pores that touch no face
    slice_porosity: NDArray[np.float64]  # along axis 0; NaN where no voxel counts
    size_classes: NDArray[np.uint64]  # [k] components have from 2**k to 2**(k + 1) - 1 voxels
    labels: NDArray[np.uint32] | None
    report: Report


def _copy(found: c.Measures, labels: NDArray[np.uint32] | None, report: Report) -> Measures:
    pores = np.array(found.slice_pore_voxels[: found.slice_count], np.float64)
    counted = np.array(found.slice_counted_voxels[: found.slice_count], np.float64)
    return Measures(
        dimension=found.dimension,
        threshold=found.threshold,
        counted_voxels=found.counted_voxels,
        pore_voxels=found.pore_voxels,
        bulk_volume=found.bulk_volume,
        porosity=found.porosity,
        surface_area=found.surface_area,
        mesh_area=found.mesh_area,
        specific_surface=found.specific_surface,
        euler_number=found.euler_number,
        components=found.component_count,
        largest_component_voxels=found.largest_component_voxels,
        connected_porosity=tuple(found.connected_porosity)[::-1],
        percolating_porosity=found.percolating_porosity,
        isolated_porosity=found.isolated_porosity,
        slice_porosity=pores / np.where(counted > 0, counted, np.nan),
        size_classes=np.array(found.size_class_components[: found.size_class_count], np.uint64),
        labels=labels,
        report=report,
    )


def measure(
    volume: Any,
    level: float | Rule = "auto",
    *,
    pore: Literal["below", "above"] | None = None,
    spacing: Triple = None,
    connectivity: Literal[6, 26] = 6,
    labels: bool = False,
    prepare: Preparation | None = None,
    **settings: Unpack[Settings],
) -> Measures:
    """Porosity, surface and connectivity of the voxels below the level, or of the others.

    The array is 3D, or 2D for a single slice.

    level: a number, "auto" to split the darkest population of voxels from the rest, or "otsu".
    pore: None is "below", but an error for bools, or if most of a two-valued scan would be pore.
    labels: also gives Measures.labels, numbered as by scipy.ndimage.label.
    """
    given = grid = as_grid(volume, spacing, None, may_be_flat=True)
    if pore is None and given._is_bool:
        raise ArgumentError(
            'a mask does not say which side is pore: give pore="above" if True is, or pore="below"'
        )
    is_flat = len(given.shape) == 2
    if is_flat:
        grid = Grid(as_array(given._array)[None], given.spacing[-1:] + given.spacing, None)
    phase = c.PHASE_DEFAULT
    if pore is not None:
        phase = [c.PHASE_BELOW, c.PHASE_ABOVE][choice("pore", pore, ["below", "above"])]
    choice("connectivity", connectivity, [6, 26])
    options = c.MeasureOptions(pore=phase, connectivity=connectivity)
    rule = threshold_rule(level)
    if not isinstance(level, str):
        options.threshold = float(level)
    context, settings = context_and_settings(grid, settings)
    array = samples_of(grid, settings)
    described = describe_grid(grid.shape, grid.spacing, grid.origin)
    described.handle = handle_of(grid, array)
    attach_preparation(described, prepare)

    def job(call: Call) -> Measures:
        attach_samples(described, array, call)
        image = None
        if labels:
            image = np.empty(prepared(call, described).dims[::-1], np.uint32)
            options.labels = image.ctypes.data
        result = call.run_chain(described, threshold_rule=rule, measure=ctypes.pointer(options))
        return _copy(result.pointer.contents.measures.contents, image, call.report())

    measures = context.run(job, settings, reads_slabs=not is_packed(array))
    if is_flat:
        measures = replace(measures, connected_porosity=measures.connected_porosity[1:])
    if measures.labels is None:
        return measures
    image = measures.labels[0] if is_flat else measures.labels
    return replace(measures, labels=_gpu.like(given._array, image))
