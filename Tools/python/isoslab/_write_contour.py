"""Streams a surface of any size to a file or a picture."""

from __future__ import annotations

import ctypes
import inspect
import os
from dataclasses import dataclass
from typing import Any

from . import _bindings as c
from ._context import Call, Report
from ._contour import Request, contour
from ._errors import ArgumentError
from ._mesh import levels_of
from ._native import Handle, Name, encode_path, io, library
from ._picture import Picture, copy_picture, picture_options, require_png
from ._source import refuse_to_replace

# What only a mesh in memory can have.
_NOT_WRITTEN = {
    "gradient_direction": "descent",
    "allow_degenerate": True,
    "gradients": False,
    "values": False,
}


@dataclass(frozen=True, eq=False)
class Written:
    """What write_contour() has made."""

    point_count: int
    triangle_count: int
    levels: tuple[float, ...]  # as they were given or found; empty for all labels
    picture: Picture | None
    report: Report


def write_contour(
    volume: Any,
    path: Name | None,
    level: Any = None,
    *,
    picture: Name | bool = False,
    size: tuple[int, int] | None = None,
    view: tuple[float, float] | None = None,
    **options: Any,
) -> Written:
    """As contour(...).save(path), but within the host budget: the mesh is never held.

    path: None only counts.
    picture: also draws the surfaces, as Mesh.picture() does. A name saves that as a PNG file.
    """
    bound = inspect.signature(contour).bind(volume, level, **options)
    bound.apply_defaults()
    for name, default in _NOT_WRITTEN.items():
        if bound.arguments[name] != default:
            raise ArgumentError(f"{name} needs the mesh in memory, so use contour()")
    request = Request(bound.arguments)
    scan, ends = request.scan, {}
    request.options.count_only = path is None
    picture_path = None if isinstance(picture, bool) else os.fsdecode(picture)
    if picture_path is not None:
        require_png(picture_path)
        refuse_to_replace(scan.grid._array, picture_path)
    if picture:
        ends["picture"] = ctypes.pointer(picture_options(size, view))
    if path is not None:
        refuse_to_replace(scan.grid._array, os.fsdecode(path))
        names = encode_path(path), scan.grid.space.encode(), scan.grid.unit.encode()

    def job(call: Call) -> Written:
        if path is not None:
            sink, writer = call.hold(Handle("sink")), c.Writer()
            threads = library.isoslab_thread_count(call.context)
            sink.check(io.isoslab_sink_writer(sink.address, *names, threads, writer))
            ends["writer"] = ctypes.pointer(writer)
        goal = ctypes.pointer(request.options)
        result = call.run_chain(scan.volume, threshold_rule=request.rule, contour=goal, **ends)
        made, report = result.pointer.contents, call.report()
        return Written(
            made.mesh.contents.point_count,
            made.mesh.contents.triangle_count,
            levels_of(request.options, request.rule, made.threshold, scan.volume.type),
            copy_picture(made.picture.contents, report) if made.picture else None,
            report,
        )

    written = scan.run(job)
    if written.picture and picture_path is not None:
        written.picture.save(picture_path)
    return written
