"""The options and the figures of pore sizes."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from . import _bindings as c
from ._context import choice
from ._errors import ArgumentError
from ._native import unit_in_metres

Inlet = Literal["xmin", "xmax", "ymin", "ymax", "zmin", "zmax", "all"]


class PoreSizeDistribution(NamedTuple):
    """The pore voxels by their local thickness."""

    radius: NDArray[np.float64]  # rising
    voxels: NDArray[np.uint64]
    fraction: NDArray[np.float64]  # of the pores


class DrainageCurve(NamedTuple):
    """What a liquid that does not wet the solid has filled, by rising pressure."""

    radius: NDArray[np.float64]
    pressure: NDArray[np.float64]  # in pascals; NaN unless the unit of length is known
    saturation: NDArray[np.float64]  # the share of the pores


def size_options(
    inlet: Inlet | None, unit: str | None, own_unit: str, **numbers: float
) -> c.PoreSizeOptions:
    metres = unit_in_metres(unit or own_unit)
    if unit and not metres:
        raise ArgumentError(f"unit is {unit!r}, which is no unit of length such as 'um' or 'mm'")
    return c.PoreSizeOptions(
        inlet=choice("inlet", inlet, [None, *get_args(Inlet)]),
        metres_per_unit=metres,
        **{name: float(value) for name, value in numbers.items()},
    )


def size_figures(sizes: c.PoreSizes) -> dict[str, Any]:
    """By their names in Measures."""
    count, pores = sizes.radius_count, sizes.pore_voxels
    radii, voxels = np.array(sizes.radii[:count]), np.array(sizes.voxels[:count], np.uint64)
    drained = np.array(sizes.drained_voxels[:count][::-1], np.float64)
    return {
        "pore_radius_mean": sizes.radius_mean,
        "pore_radius_p10": sizes.radius_percentile_10,
        "pore_radius_median": sizes.radius_median,
        "pore_radius_p90": sizes.radius_percentile_90,
        "pore_radius_max": sizes.radius_maximum,
        "pore_size_distribution": PoreSizeDistribution(radii, voxels, voxels / pores),
        "drainage_curve": DrainageCurve(
            radii[::-1], np.array(sizes.pressures[:count][::-1]), drained / pores
        ),
        "breakthrough_radius": sizes.breakthrough_radius,
        "breakthrough_pressure": sizes.breakthrough_pressure,
    }
