"""The one way in which a call takes an array, an array-like or a Volume."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import _bindings as c
from ._context import Call, Outcome, Settings
from ._grid import (
    Grid,
    Preparation,
    attach_preparation,
    context_and_settings,
    handle_of,
    host_samples,
    prepared,
    samples_of,
)
from ._samples import C_ORDER, attach_samples, is_packed, memory_order


class Scan:
    """A 3D grid as the library sees it. `volume` has its samples only while a job runs."""

    def __init__(
        self,
        grid: Grid,
        settings: Settings,
        steps: Preparation | None = None,
        *,
        step: int = 1,
        on_host: bool = False,
        in_any_order: bool = False,
    ) -> None:
        """Takes every `step`th sample. With `in_any_order`, x is the fastest axis in memory."""
        self.grid = grid
        self.context, self.settings = context_and_settings(grid, settings)
        samples: Any
        if on_host:
            samples = host_samples(grid, step)
        else:
            samples = samples_of(grid, self.settings, step, in_any_order)
        self.order = memory_order(samples) if in_any_order else C_ORDER
        place = grid._place if step == 1 else grid._place.part((0, 0, 0), (step,) * 3)
        self.volume = place.describe(samples.shape, self.order)
        self.volume.handle = handle_of(grid, samples)
        attach_preparation(self.volume, steps)
        self.samples = samples if self.order == C_ORDER else samples.transpose(self.order)

    def prepared(self, call: Call) -> c.Volume:
        """The type, extent and geometry of what the library works on."""
        return prepared(call, self.volume)

    def run(self, job: Callable[[Call], Outcome]) -> Outcome:
        def attached_job(call: Call) -> Outcome:
            attach_samples(self.volume, self.samples, call)
            return job(call)

        return self.context.run(attached_job, self.settings, not is_packed(self.samples))
