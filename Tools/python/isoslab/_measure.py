"""The numbers of a pore space."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _gpu
from . import _structs as c
from ._context import Call, Report, Settings, choice
from ._grid import (
    Preparation,
    Triple,
    as_grid,
    attach_preparation,
    context_and_settings,
    handle_of,
    prepared,
    samples_of,
)
from ._native import library
from ._samples import attach_samples, describe_grid

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True, eq=False)
class Measures:
    """Lengths are in the units of the spacing. Porosities are shares of the counted voxels."""

    threshold: float
    counted_voxels: int  # all that are neither NaN nor outside the cylinder
    pore_voxels: int
    bulk_volume: float  # of the counted voxels
    porosity: float
    surface_area: float  # without caps
    specific_surface: float  # per bulk volume
    euler_number: int
    components: int
    largest_component_voxels: int
    connected_porosity: tuple[float, ...]  # pores that join the two faces across each axis
    percolating_porosity: float  # pores that do so across any axis
    isolated_porosity: float  # pores that touch no face
    permeability_estimate: float  # Kozeny-Carman, on the connected pores
    slice_porosity: NDArray[np.float64]  # along axis 0; NaN where no voxel counts
    size_classes: NDArray[np.uint64]  # [k] components have from 2**k to 2**(k + 1) - 1 voxels
    labels: NDArray[np.uint32] | None
    report: Report


def _copy(found: c.Measures, labels: NDArray[np.uint32] | None, report: Report) -> Measures:
    pores = np.array(found.slice_pore_voxels[: found.slice_count], np.float64)
    counted = np.array(found.slice_counted_voxels[: found.slice_count], np.float64)
    return Measures(
        threshold=found.threshold,
        counted_voxels=found.counted_voxels,
        pore_voxels=found.pore_voxels,
        bulk_volume=found.bulk_volume,
        porosity=found.porosity,
        surface_area=found.surface_area,
        specific_surface=found.specific_surface,
        euler_number=found.euler_number,
        components=found.component_count,
        largest_component_voxels=found.largest_component_voxels,
        connected_porosity=tuple(found.connected_porosity)[::-1],
        percolating_porosity=found.percolating_porosity,
        isolated_porosity=found.isolated_porosity,
        permeability_estimate=found.permeability_estimate,
        slice_porosity=pores / np.where(counted > 0, counted, np.nan),
        size_classes=np.array(found.size_class_components[: found.size_class_count], np.uint64),
        labels=labels,
        report=report,
    )


def measure(
    volume: Any,
    level: float | Literal["otsu"] = "otsu",
    *,
    pore: Literal["below", "above"] = "below",
    spacing: Triple = None,
    connectivity: Literal[6, 26] = 6,
    labels: bool = False,
    prepare: Preparation | None = None,
    **settings: Unpack[Settings],
) -> Measures:
    """Porosity, surface and connectivity of the voxels below the level, or of the others.

    labels: also gives Measures.labels, numbered as by scipy.ndimage.label.
    """
    grid = as_grid(volume, spacing, None)
    choice("connectivity", connectivity, [6, 26])
    options = c.MeasureOptions(pore=choice("pore", pore, c.PHASES), connectivity=connectivity)
    if isinstance(level, str):
        choice("level", level, ["otsu"])
        options.use_otsu = True
    else:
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
        found = ctypes.POINTER(c.Measures)()
        try:
            status = library.isoslab_measure(call.context, described, options, ctypes.byref(found))
            call.check(status)
            return _copy(found.contents, image, call.report())
        finally:
            library.isoslab_measures_destroy(found)

    measures = context.run(job, settings)
    if measures.labels is None:
        return measures
    return replace(measures, labels=_gpu.like(grid._array, measures.labels))
