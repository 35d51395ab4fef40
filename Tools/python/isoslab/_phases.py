"""The phases of a labelled scan."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass

from . import _bindings as c
from ._context import Call, Report
from ._findings import ReportFile
from ._native import Name
from ._scan import Scan


@dataclass(frozen=True)
class Phase:
    """The counted voxels that have one value. Fractions are shares of all counted voxels."""

    fraction: float
    voxels: int
    volume: float
    surface_area: float  # the sum of its contacts, without caps or stair-steps
    specific_surface: float  # per bulk volume
    components: int
    largest_component_voxels: int
    euler_number: int
    connected_fraction: tuple[float, ...]  # that joins the two faces across each axis


@dataclass(frozen=True, eq=False)
class Phases:
    """Lengths are in the units of the spacing."""

    dimension: int  # 2 for a single slice, whose volumes are areas and whose areas are lengths
    counted_voxels: int
    bulk_volume: float
    phases: dict[int, Phase]  # by label; 0 is one like any other
    contacts: dict[tuple[int, int], float]  # the area of each pair that touches, lower label first
    report: Report
    unit: str


def _copy(found: c.LabelledPhase, axis_count: int) -> Phase:
    return Phase(
        fraction=found.fraction,
        voxels=found.voxels,
        volume=found.volume,
        surface_area=found.surface_area,
        specific_surface=found.specific_surface,
        components=found.component_count,
        largest_component_voxels=found.largest_component_voxels,
        euler_number=found.euler_number,
        connected_fraction=tuple(found.connected_fraction[:axis_count])[::-1],
    )


def measure_phases(
    scan: Scan, connectivity: int, axis_count: int, unit: str, report: Name | None
) -> Phases:
    options = c.PhaseOptions(connectivity=connectivity)

    def job(call: Call) -> Phases:
        page = ReportFile(call, report, scan, unit)
        result = call.run_chain(scan.volume, phases=ctypes.pointer(options))
        found = result.pointer.contents.phases.contents
        phases, contacts = found.phases[: found.phase_count], found.contacts[: found.contact_count]
        outcome = Phases(
            dimension=found.dimension,
            counted_voxels=found.counted_voxels,
            bulk_volume=found.bulk_volume,
            phases={phase.label: _copy(phase, axis_count) for phase in phases},
            contacts={(pair.labels[0], pair.labels[1]): pair.area for pair in contacts},
            report=call.report(),
            unit=unit,
        )
        page.write(result)
        return outcome

    return scan.run(job)
