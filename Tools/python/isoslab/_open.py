"""Opens a volume on disk."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

from . import _bindings as c
from ._context import Settings, warn, whole
from ._errors import ArgumentError
from ._grid import Triple
from ._native import Name
from ._samples import TYPES, triple
from ._source import File, FileStream
from ._volume import Volume, placed_volume

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _set_raw(options: c.SourceOptions, shape: Sequence[int], dtype: DTypeLike, offset: int) -> None:
    if len(shape) != 3:
        raise ArgumentError(f"shape must have 3 lengths, unlike {shape!r}")
    depth = 0 if shape[0] == -1 else shape[0]
    options.raw_dims = tuple(whole("a length in shape", n) for n in (shape[2], shape[1], depth))
    stored = np.dtype(dtype)
    if stored.newbyteorder("=") not in TYPES:
        raise ArgumentError(f"a raw file holds integers, float32 or float64, not {stored}")
    options.raw_type = TYPES.index(stored.newbyteorder("="))
    options.raw_big_endian = stored.str.startswith(">")
    options.raw_offset = whole("offset", offset)


def open(
    path: Name | Sequence[Name],
    *,
    dataset: str | None = None,
    channel: int | None = None,
    time_step: int | None = None,
    spacing: Triple = None,
    origin: Triple = None,
    unit: str | None = None,
    shape: Sequence[int] | None = None,
    dtype: DTypeLike | None = None,
    offset: int = 0,
    **settings: Unpack[Settings],
) -> Volume:
    """A volume that streams from a file, a folder, a glob or any one slice of a stack.

    Its axes are the file's z, y and x. Its meshes are those of the command, in the file's space.
    A list of names is one stack if they are 2D pictures, and otherwise a time series.

    dataset, channel, time_step: choose one, where the file has several.
    spacing, origin, unit: replace the file's. The spacing is along z, y and x, like the shape.
    shape, dtype, offset: describe a raw file. A first length of -1 follows from the file's size.
    """
    options = c.SourceOptions()
    options.dataset = None if dataset is None else str(dataset).encode()
    options.unit = None if unit is None else unit.encode()
    if channel is not None:
        options.has_channel, options.channel = True, whole("channel", channel)
    if spacing is not None:
        options.has_spacing, options.spacing = True, triple("spacing", spacing)[::-1]
    if origin is not None:
        options.has_origin, options.origin = True, triple("origin", origin)
    if shape is not None:
        _set_raw(options, shape, "uint8" if dtype is None else dtype, offset)
    elif dtype is not None or offset:
        raise ArgumentError("dtype and offset describe a raw file, so give its shape too")
    names = [path] if isinstance(path, (str, bytes, os.PathLike)) else path
    paths = [os.fsdecode(name) for name in names]
    file = File(paths, options, whole("time_step", time_step or 0), settings)
    for note in file.info.notes:
        warn(f"{paths[0]}: {note}")
    if time_step is None and (count := len(file.info.times)) > 1:
        warn(f"{paths[0]}: this is the first of {count} time steps; choose one with time_step")
    return placed_volume(FileStream(file), file.placement, settings)
