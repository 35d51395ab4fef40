"""Depth-resolved images from Laue wire scans."""

from __future__ import annotations

import ctypes
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _bindings as c
from ._context import Call, Report, Settings, choice, thread_context, warn
from ._errors import ArgumentError, BudgetError, error_for
from ._native import Handle, Name, encode_path, io, library
from ._options import set_keywords
from ._placement import placement_of
from ._samples import TYPES, type_code
from ._volume import Volume, placed_volume

if TYPE_CHECKING:
    from typing_extensions import Unpack

# Compressed images may take this part of the host budget for decoding.
_DECODING_PARTS = 4


class WireSettings:
    """Has the members that the declaration names."""

    def __init__(self) -> None:
        self.options, self.reading = c.DepthOptions(), c.WireOptions()


class WireScan:
    """An open scan, with the grid of its depths."""

    def __init__(self, call: Call, scan: Name, geometry: Name, settings: WireSettings) -> None:
        self.options, self._reading = settings.options, settings.reading
        count = ctypes.c_int64()
        call.check(library.isoslab_count_depths(call.context, self.options, ctypes.byref(count)))
        self._names, self._source = (encode_path(scan), encode_path(geometry)), Handle("wire")
        self.grid, info = c.Volume(), self._open(0)
        self.image_type: int = info.scan.contents.type
        self._notes = [note.decode(errors="replace") for note in info.notes[: info.note_count]]
        io.isoslab_depth_grid(info.scan, self.options, count.value, self.grid)
        self.depths = np.array(
            [library.isoslab_depth_at(self.options, i) for i in range(count.value)]
        )
        self.profile, self.summary = np.zeros(count.value), c.DepthSummary()
        self.options.profile = self.profile.ctypes.data

    def _open(self, decoding_bytes: int) -> c.WireInfo:
        self._reading.memory_bytes = decoding_bytes
        if status := io.isoslab_wire_open(self._source.address, *self._names, self._reading):
            missing = next((name for name in self._names if not os.path.exists(name)), b"")
            raise error_for(status, self._source.error(), missing)
        return io.isoslab_wire_describe(self._source.address).contents

    def _resolve(self, call: Call, budget: int, decoding_bytes: int, output: bytes | None) -> None:
        info = self._open(decoding_bytes)
        taken = info.decoding_bytes
        taken += io.isoslab_depth_output_bytes(output, len(self.depths)) if output else 0
        library.isoslab_set_host_budget(call.context, max(budget - taken, 1))
        if output:
            writing = self._source.address, call.context, self.options, output
            status = io.isoslab_write_depths(*writing, self.summary)
        else:
            resolving = call.context, info.geometry, info.scan, self.options
            status = library.isoslab_resolve_depths(*resolving, self.summary)
        library.isoslab_set_host_budget(call.context, call.settings.get("host_memory", 0))
        try:
            call.check(status)
        except BudgetError as error:
            if error.needed_host_memory:
                error.needed_host_memory += taken
                error.args = (f"the host budget must be at least {error.needed_host_memory} bytes",)
            raise

    def resolve(self, call: Call, output: bytes | None = None) -> None:
        """To files, or else to the options' stack."""
        call.causes.append(self._source.error)
        self._reading.thread_count = library.isoslab_thread_count(call.context)
        budget = library.isoslab_host_budget(call.context)
        try:
            self._resolve(call, budget, budget // _DECODING_PARTS + 1, output)
        except BudgetError:  # Decoding can do with less, only more slowly.
            self._resolve(call, budget, 1, output)

    def tell_notes(self) -> None:
        for note in self._notes:
            warn(f"{os.fsdecode(self._names[0])}: {note}")


@dataclass(frozen=True, eq=False)
class Depths:
    """A wire scan's light, by the depth that it came from."""

    # Indexed [depth, row, column]. Its x and y are unbinned pixels, and its z is the depth.
    stack: Volume | None
    depths: NDArray[np.float64]  # in micrometres
    profile: NDArray[np.float64]  # each depth's sum over the pixels
    kept_pixels: int
    report: Report


def resolve_depths(
    scan: Name,
    geometry: Name,
    start: float,
    end: float,
    resolution: float = 1,
    *,
    output: Name | None = None,
    detector: int = 0,
    edge: Literal["leading", "trailing", "both"] = "leading",
    percent: float = 100,
    compatible: bool = False,
    dtype: DTypeLike | None = None,
    precision: Literal["auto", "float", "double"] = "auto",
    monitor: str = "",
    exponent: float = 0,
    threshold: float = 0,
    remove_cosmic_rays: bool = False,
    **settings: Unpack[Settings],
) -> Depths:
    """Sorts the light of a wire scan in HDF5 by depth, from `start` to `end` in micrometres.

    geometry: the geoN XML file that describes the detector and the wire.
    output: as for `isoslab depth -o`. The images then stream to files, and Depths.stack is None.
    """
    chosen = WireSettings()
    set_keywords(chosen, locals(), "WIRE_SCAN")
    options = chosen.options
    options.start, options.end = float(start), float(end)
    options.edge = choice("edge", edge, ["leading", "trailing", "both"])
    name = None if output is None else encode_path(output)
    if name is not None and (not name or io.isoslab_is_wire_scan(name)):
        raise ArgumentError("output must be a prefix or end in .h5, and cannot be a wire scan")

    def job(call: Call) -> tuple[WireScan, NDArray[Any] | None, Report]:
        opened, stack = WireScan(call, scan, geometry, chosen), None
        if dtype is not None:
            options.output_type = type_code(np.dtype(dtype))
        elif name:
            options.output_type = io.isoslab_default_depth_type(
                name, opened.image_type, options.edge
            )
        if not name:
            stack = np.empty(opened.grid.dims[::-1], TYPES[options.output_type])
            options.stack = stack.ctypes.data
        opened.resolve(call, name)
        return opened, stack, call.report()

    opened, stack, report = thread_context().run(job, settings)
    opened.tell_notes()
    volume = None if stack is None else placed_volume(stack, placement_of(opened.grid), {})
    return Depths(volume, opened.depths, opened.profile, opened.summary.kept_pixel_count, report)
