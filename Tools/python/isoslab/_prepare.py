"""A prepared scan as an array of its own."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _gpu
from ._context import Call, Report, Settings
from ._grid import Preparation, Triple, as_grid
from ._placement import placement_of
from ._samples import TYPES
from ._scan import Scan

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(eq=False)
class Prepared:
    samples: NDArray[Any]
    mask: NDArray[np.bool_] | None  # True inside the cylinder; None without one
    spacing: tuple[float, ...]
    origin: tuple[float, ...]
    report: Report


def prepare(
    volume: Any,
    steps: Preparation,
    *,
    spacing: Triple = None,
    origin: Triple = None,
    **settings: Unpack[Settings],
) -> Prepared:
    """The samples that contour() and measure() work on when they are given these steps.

    They are float32 after downsampling, beam-hardening correction or a filter.
    """
    grid = as_grid(volume, spacing, origin)
    scan = Scan(grid, settings, steps)

    def job(call: Call) -> Prepared:
        image = scan.prepared(call)
        samples = np.empty(image.dims[::-1], TYPES[image.type])
        flags = None if steps.cylinder is None else np.empty(samples.shape, np.uint8)
        call.run_chain(
            scan.volume,
            prepared_samples=samples.ctypes.data,
            prepared_flags=None if flags is None else flags.ctypes.data,
            prepared_start=image.start,
            prepared_dims=image.dims,
        )
        mask = None if flags is None else flags == 0
        place = placement_of(image)
        return Prepared(samples, mask, place.spacing, place.origin(), call.report())

    result = scan.run(job)
    result.samples = _gpu.like(grid._array, result.samples)
    if result.mask is not None:
        result.mask = _gpu.like(grid._array, result.mask)
    return result
