"""Permeability and formation factor."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _bindings as c
from ._context import Call, Report, Rule, Settings, threshold_rule, whole
from ._errors import ArgumentError
from ._findings import ReportFile
from ._grid import Preparation, Triple, as_grid, as_slices
from ._native import Name, library, unit_in_metres
from ._options import set_keywords
from ._scan import Scan

if TYPE_CHECKING:
    from typing_extensions import Unpack

_Fields = tuple["NDArray[np.float32] | None", ...]


@dataclass(frozen=True, eq=False)
class Flow:
    """Each tuple has an entry for each axis of the array. What was not solved for is NaN or None.

    An axis with no way through has permeability 0, and no formation factor.
    """

    threshold: float
    porosity: float
    connected_porosity: tuple[float, ...]  # of the pores that touch both ends
    permeability: tuple[float, ...]  # in the spacing's unit squared
    permeability_millidarcy: tuple[float, ...] | None  # if the unit is known
    critical_diameter: tuple[float, ...]  # in voxels after refining
    permeability_bias: tuple[float, ...]  # by what share it is likely too high, as in sandstone
    formation_factor: tuple[float, ...]
    diffusive_tortuosity: tuple[float, ...]
    iterations: tuple[int, ...]  # for Stokes flow, or else for conduction
    # With `fields`, for the flow along each axis. A velocity has its components last.
    velocity: _Fields
    pressure: _Fields
    potential: _Fields
    report: Report
    unit: str


def _axis_bits(axes: int | Iterable[int] | None, count: int) -> int:
    """The library's x is the array's last axis."""
    if axes is None:
        return 0
    listed = list(axes) if isinstance(axes, Iterable) else [axes]
    whole("the number of axes", len(listed), least=1, most=count)
    return sum({1 << count - 1 - whole("an axis", a, -count, count - 1) % count for a in listed})


def planned_axes(call: Call, volume: c.Volume, options: c.FlowOptions) -> int:
    axes, first, count = ctypes.c_int(), ctypes.c_int64(), ctypes.c_int64()
    places = map(ctypes.byref, (axes, first, count))
    call.check(library.isoslab_plan_flow(call.context, volume, options, *places))
    return axes.value


def _make_fields(
    call: Call, scan: Scan, options: c.FlowOptions
) -> dict[str, list[NDArray[np.float32] | None]]:
    axes = planned_axes(call, scan.volume, options)
    shape = tuple(scan.prepared(call).dims[::-1])
    shapes = {} if options.only == c.FLOW_STOKES else {"potential": shape}
    if options.only != c.FLOW_CONDUCTION:
        shapes |= {"velocity": (*shape, 3), "pressure": shape}
    fields: dict[str, list[NDArray[np.float32] | None]] = {name: [None] * 3 for name in shapes}
    for name, size in shapes.items():
        for axis in (axis for axis in range(3) if axes >> axis & 1):
            array = fields[name][axis] = np.empty(size, np.float32)
            getattr(options, name)[axis] = array.ctypes.data
    return fields


def flow(
    volume: Any,
    level: float | Rule = "auto",
    *,
    pore: Literal["below", "above"] | None = None,
    spacing: Triple = None,
    unit: str = "",
    axes: int | Iterable[int] | None = None,
    only: Literal["stokes", "conduction"] | None = None,
    refine: int = 1,
    tolerance: float = 0.005,
    max_iterations: int = 0,
    fields: bool = False,
    pressure_drop: float = 1,
    viscosity: float = 1,
    report: Name | None = None,
    prepare: Preparation | None = None,
    **settings: Unpack[Settings],
) -> Flow:
    """Solves Stokes flow and conduction through the pores, from each face to the opposite one.

    The array is 3D, or 2D for flow in a plane. The other faces are walls.

    level, pore: as for measure().
    unit: of the spacing, such as "um", which millidarcies need. A Volume has its own.
    axes: of the array. None is all of them, but axis 0 alone for a round plug.
    refine: splits each voxel so many ways a side. Throats of a few voxels let too much through.
    tolerance: the relative distance of each result from its converged value. If that is not
        reached, NotConvergedError is raised.
    fields: also gives velocity, pressure and potential, at this pressure_drop and viscosity.
    report: names an HTML file for the command's report, with its pictures and the convergence.
    """
    given = as_grid(volume, spacing, None, may_be_flat=True)
    if pore is None and given._is_bool:
        raise ArgumentError('give pore="above" if a mask is True in the pores, or pore="below"')
    count, unit = len(given.shape), unit or given.unit
    options = c.FlowOptions(axes=_axis_bits(axes, count))
    set_keywords(options, locals(), "FLOW")
    rule = threshold_rule(level)
    if not isinstance(level, str):
        options.threshold = float(level)
    elif given._is_bool and prepare is None:
        # The rules find the same, but nothing in a mask that is all pore or all solid.
        rule, options.threshold = c.THRESHOLD_GIVEN, 0.5
    scan = Scan(as_slices(given), settings, prepare, on_host=True)

    def by_axis(values: Any) -> tuple[Any, ...]:
        return tuple(values[:count])[::-1]

    def job(call: Call) -> Flow:
        page = ReportFile(call, report, scan, unit)
        made = _make_fields(call, scan, options) if fields else {}
        result = call.run_chain(scan.volume, threshold_rule=rule, flow=ctypes.pointer(options))
        threshold, found = result.pointer.contents.threshold, result.pointer.contents.flow.contents
        factor = unit_in_metres(unit) ** 2 / c.MILLIDARCY

        def field(name: str) -> _Fields:
            plane = np.s_[0, ..., 1:] if name == "velocity" else np.s_[0]
            planned = enumerate(made.get(name, [None] * 3))
            arrays = by_axis([a if found.axes >> axis & 1 else None for axis, a in planned])
            return tuple(a if a is None or count == 3 else a[plane] for a in arrays)

        outcome = Flow(
            threshold=options.threshold if math.isnan(threshold) else threshold,
            porosity=found.porosity,
            connected_porosity=by_axis(found.connected_porosity),
            permeability=by_axis(found.permeability),
            permeability_millidarcy=by_axis([factor * k for k in found.permeability])
            if factor
            else None,
            critical_diameter=by_axis(found.critical_diameter),
            permeability_bias=by_axis(
                [*map(library.isoslab_permeability_bias, found.critical_diameter)]
            ),
            formation_factor=by_axis(found.formation_factor),
            diffusive_tortuosity=by_axis(found.diffusive_tortuosity),
            iterations=by_axis(
                found.conduction_iterations if only == "conduction" else found.stokes_iterations
            ),
            velocity=field("velocity"),
            pressure=field("pressure"),
            potential=field("potential"),
            report=call.report(),
            unit=unit,
        )
        page.write(result)
        return outcome

    return scan.run(job)
