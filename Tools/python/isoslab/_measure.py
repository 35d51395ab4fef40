"""The numbers of a pore space."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from . import _bindings as c
from . import _gpu
from ._context import Call, Report, Rule, Settings, choice, threshold_rule
from ._errors import ArgumentError
from ._findings import ReportFile
from ._grid import Preparation, Triple, as_grid, as_slices
from ._native import Name
from ._phases import Phases, measure_phases
from ._pore_sizes import DrainageCurve, Inlet, PoreSizeDistribution, size_figures, size_options
from ._scan import Scan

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
    unit: str = ""
    # These are None without `distances`. Lengths run from pore voxels to the nearest solid one.
    wall_distance_mean: float | None = None
    wall_distance_p10: float | None = None
    wall_distance_median: float | None = None
    wall_distance_p90: float | None = None
    wall_distance_max: float | None = None
    # The voxels in each bin and the bins' edges, as from np.histogram().
    wall_distance_distribution: tuple[NDArray[np.uint64], NDArray[np.float64]] | None = None
    tortuosity: tuple[float, ...] | None = None  # along each axis; NaN with no way through
    least_tortuosity: tuple[float, ...] | None = None
    # These are None without `pore_sizes`, and NaN or empty without both pores and solid. A voxel's
    # pore radius is that of the largest ball within the pores that covers it.
    pore_radius_mean: float | None = None
    pore_radius_p10: float | None = None
    pore_radius_median: float | None = None
    pore_radius_p90: float | None = None
    pore_radius_max: float | None = None
    pore_size_distribution: PoreSizeDistribution | None = None
    drainage_curve: DrainageCurve | None = None
    breakthrough_radius: float | None = None  # at the face opposite the inlet; NaN if never
    breakthrough_pressure: float | None = None
    thickness: NDArray[np.float32] | None = None  # each voxel's pore radius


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


def _with_paths(measures: Measures, paths: c.Paths, axis_count: int) -> Measures:
    voxels = np.array(paths.wall_bin_voxels[: paths.wall_bin_count], np.uint64)
    return replace(
        measures,
        wall_distance_mean=paths.wall_mean,
        wall_distance_p10=paths.wall_percentile_10,
        wall_distance_median=paths.wall_median,
        wall_distance_p90=paths.wall_percentile_90,
        wall_distance_max=paths.wall_maximum,
        wall_distance_distribution=(voxels, np.arange(len(voxels) + 1) * paths.wall_bin_width),
        tortuosity=tuple(paths.tortuosity[:axis_count])[::-1],
        least_tortuosity=tuple(paths.least_tortuosity[:axis_count])[::-1],
    )


@overload
def measure(
    volume: Any,
    *,
    by_label: Literal[True],
    spacing: Triple = None,
    connectivity: Literal[6, 26] = 6,
    unit: str | None = None,
    report: Name | None = None,
    prepare: Preparation | None = None,
    **settings: Unpack[Settings],
) -> Phases: ...


@overload
def measure(
    volume: Any,
    level: float | Rule = "auto",
    *,
    pore: Literal["below", "above"] | None = None,
    spacing: Triple = None,
    connectivity: Literal[6, 26] = 6,
    distances: bool = False,
    labels: bool = False,
    pore_sizes: bool = False,
    inlet: Inlet | None = None,
    radius_step: float = 1.0,
    surface_tension: float = 0.485,
    contact_angle: float = 140.0,
    unit: str | None = None,
    thickness: bool = False,
    by_label: Literal[False] = False,
    report: Name | None = None,
    prepare: Preparation | None = None,
    **settings: Unpack[Settings],
) -> Measures: ...


def measure(
    volume: Any,
    level: float | Rule = "auto",
    *,
    pore: Literal["below", "above"] | None = None,
    spacing: Triple = None,
    connectivity: Literal[6, 26] = 6,
    distances: bool = False,
    labels: bool = False,
    pore_sizes: bool = False,
    inlet: Literal["xmin", "xmax", "ymin", "ymax", "zmin", "zmax", "all"] | None = None,
    radius_step: float = 1.0,
    surface_tension: float = 0.485,
    contact_angle: float = 140.0,
    unit: str | None = None,
    thickness: bool = False,
    by_label: bool = False,
    report: Name | None = None,
    prepare: Preparation | None = None,
    **settings: Unpack[Settings],
) -> Measures | Phases:
    """Porosity, surface and connectivity of the voxels below the level, or of the others.

    The array is 3D, or 2D for a single slice.

    level: a number, "auto" to split the darkest population of voxels from the rest, or "otsu".
    pore: None is "below", but an error for bools, or if most of a two-valued scan would be pore.
    distances: also the distances to the walls and the tortuosity, which take most of the time and
        9 bytes a voxel. If the host budget has no room, they are left out with a warning.
    labels: also gives Measures.labels, numbered as by scipy.ndimage.label.
    pore_sizes: also the local thickness and the drainage curve, which take 7 bytes a voxel.
    inlet: the face that drainage starts from, where x is the last axis. None is the start of axis 0.
    radius_step: between the radii that are tried, in voxels.
    surface_tension, contact_angle: of the liquid, in N/m and degrees. The defaults are mercury's.
    unit: of the spacing, such as "um", which pressures need. None is that of the volume's file.
    thickness: also gives Measures.thickness. Like `inlet`, it implies pore_sizes.
    by_label: takes each value as a phase instead, and returns Phases.
    report: names an HTML file for the command's report, with its charts and pictures.
    """
    given = as_grid(volume, spacing, None, may_be_flat=True)
    pore_sizes = bool(pore_sizes or thickness or inlet)
    choice("connectivity", connectivity, [6, 26])
    if by_label:
        if level != "auto" or pore or distances or labels or pore_sizes:
            raise ArgumentError(
                "by_label takes each value as a phase, so it cannot go with level, pore, "
                "distances, labels or pore_sizes"
            )
        scan = Scan(as_slices(given), settings, prepare, on_host=True)
        return measure_phases(scan, connectivity, len(given.shape), unit or given.unit, report)
    if pore is None and given._is_bool:
        raise ArgumentError(
            'a mask does not say which side is pore: give pore="above" if True is, or pore="below"'
        )
    is_flat = len(given.shape) == 2
    phase = c.PHASE_DEFAULT
    if pore is not None:
        phase = [c.PHASE_BELOW, c.PHASE_ABOVE][choice("pore", pore, ["below", "above"])]
    options = c.MeasureOptions(pore=phase, connectivity=connectivity)
    options.with_histogram = report is not None
    rule = threshold_rule(level)
    if not isinstance(level, str):
        options.threshold = float(level)
    liquid = {"surface_tension": surface_tension, "contact_angle": contact_angle}
    sizes = size_options(inlet, unit, given.unit, radius_step=radius_step, **liquid)
    scan = Scan(as_slices(given), settings, prepare)

    def job(call: Call) -> Measures:
        page = ReportFile(call, report, scan, unit or given.unit)
        image = radii = None
        if labels:
            image = np.empty(scan.prepared(call).dims[::-1], np.uint32)
            options.labels = image.ctypes.data
        goal = {"measure": ctypes.pointer(options), "with_paths": bool(distances)}
        if thickness:
            radii = np.empty(scan.prepared(call).dims[::-1], np.float32)
            sizes.thickness = radii.ctypes.data
        if pore_sizes:
            goal["pore_sizes"] = ctypes.pointer(sizes)
        result = call.run_chain(scan.volume, threshold_rule=rule, **goal)
        found = result.pointer.contents
        measures = _copy(found.measures.contents, image, call.report())
        measures = replace(measures, unit=unit or given.unit, thickness=radii)
        if found.pore_sizes:
            measures = replace(measures, **size_figures(found.pore_sizes.contents))
        if found.paths:
            measures = _with_paths(measures, found.paths.contents, len(given.shape))
        page.write(result)
        return measures

    measures = scan.run(job)
    if is_flat:
        measures = replace(measures, connected_porosity=measures.connected_porosity[1:])
    images = {
        name: _gpu.like(given._array, image[0] if is_flat else image)
        for name, image in [("labels", measures.labels), ("thickness", measures.thickness)]
        if image is not None
    }
    return replace(measures, **images)
