"""Streams a volume, its segmentation or its components' labels to a file."""

from __future__ import annotations

import ctypes
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from . import _bindings as c
from ._context import Call, Report, Rule, Settings, threshold_rule, warn
from ._errors import ArgumentError
from ._grid import Preparation, Triple, as_grid
from ._native import Handle, Name, encode_path, io, library
from ._options import set_keywords
from ._scan import Scan
from ._source import refuse_to_replace

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class Saved:
    """What save_volume() has found."""

    threshold: float | None  # None if the samples themselves were saved
    components: int | None
    report: Report


def save_volume(
    volume: Any,
    path: Name,
    level: float | Rule | None = None,
    *,
    components: bool = False,
    phase: Literal["above", "below"] = "above",
    largest_component: bool = False,
    smallest_component_size: int = 0,
    connectivity: Literal[6, 26] = 6,
    prepare: Preparation | None = None,
    spacing: Triple = None,
    origin: Triple = None,
    **settings: Unpack[Settings],
) -> Saved:
    """Writes the file that `isoslab prepare` would, in the format of the name's extension.

    level: saves the segmentation at this threshold instead of the samples: 255 in the phase.
    components: saves a label for each component of the phase. The level is then "auto" by default.
    """
    options, count = c.ImageOptions(), ctypes.c_uint64()
    set_keywords(options, locals(), "SAVING")
    level = "auto" if level is None and components else level
    if level is None and bytes(options) != bytes(c.ImageOptions()):
        raise ArgumentError("a phase and its components need a level")
    rule, array_name = threshold_rule(level), b"Scalars"
    if level is not None:
        options.threshold = 0 if isinstance(level, str) else float(level)
        options.content = c.IMAGE_COMPONENTS if components else c.IMAGE_SEGMENTED
        array_name = b"Labels" if components else b"Segmentation"
    options.component_count = ctypes.addressof(count)
    grid, name = as_grid(volume, spacing, origin), encode_path(path)
    refuse_to_replace(grid._array, os.fsdecode(path))
    scan = Scan(grid, settings, prepare)
    file = c.VolumeSinkOptions(name=array_name, unit=grid.unit.encode(), space=grid.space.encode())

    def job(call: Call) -> tuple[Saved, bool]:
        sink, writer = call.hold(Handle("volume_sink")), c.ImageWriter()
        file.thread_count = library.isoslab_thread_count(call.context)
        sink.check(io.isoslab_volume_sink_writer(sink.address, name, file, writer))
        options.writer = ctypes.pointer(writer)
        has_integers = level is not None or scan.prepared(call).type < c.FLOAT32
        result = call.run_chain(scan.volume, threshold_rule=rule, image=ctypes.pointer(options))
        threshold = result.pointer.contents.threshold if rule else options.threshold
        found = None if level is None else threshold, count.value if components else None
        return Saved(*found, call.report()), has_integers

    saved, has_integers = scan.run(job)
    if saved.report.cylinder and has_integers:
        warn("what lies outside the cylinder is saved as 0, since integers have no NaN")
    return saved
