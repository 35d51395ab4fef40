"""Volume files, read by the library's own sources."""

from __future__ import annotations

import contextlib
import ctypes
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from . import _bindings as c
from ._context import Call, Settings, whole
from ._errors import ArgumentError, FileError, error_for
from ._native import Handle, encode_path, io
from ._placement import Placement, placement_of
from ._samples import TYPES
from ._streams import Read, Stream, reading_share


@dataclass(frozen=True)
class FileInfo:
    """What `isoslab info` tells of a file, beside its geometry."""

    format: str
    array: str  # the name of the dataset or variable
    channels: int
    times: tuple[float, ...]  # of its time steps, or of a series' files
    files: tuple[str, ...]
    skipped_files: tuple[str, ...]
    notes: tuple[str, ...]


def _text(value: bytes) -> str:
    return value.decode(errors="replace")


class _Source(Handle):
    def __init__(self) -> None:
        super().__init__("source")

    def select(self, selection: c.Selection) -> None:
        self.check(io.isoslab_source_select(self.address, selection))

    def require_unchanged(self) -> None:
        self.check(io.isoslab_source_check_unchanged(self.address))


class File:
    """One time step. A source serves one call at a time, so each call borrows one of its own."""

    def __init__(
        self, paths: Sequence[str], options: c.SourceOptions, step: int, settings: Settings
    ) -> None:
        """Several paths are the slices of one stack, or else the steps of a series."""
        if not paths:
            raise ArgumentError("there is no file to read")
        self._paths = [encode_path(os.path.join(os.getcwd(), path)) for path in paths]
        self._options = options
        is_series = len(paths) > 1 and not io.isoslab_paths_are_slices(*self._names(), options)
        self._step = 0 if is_series else step
        if is_series:
            self._paths = [self._paths[whole("time_step", step, 0, len(paths) - 1)]]
        self.name = os.path.basename(os.path.normpath(self._paths[0]))
        self._fingerprint: int | None = None
        self._idle: list[tuple[object, _Source]] = []
        with self.borrow(settings) as source:
            info = io.isoslab_source_describe(source.address).contents
            whole("time_step", self._step, 0, info.time_step_count - 1)
            times = range(len(paths)) if is_series else info.times[: info.time_step_count]
            self.info = FileInfo(
                format=_text(info.format),
                array=_text(info.array_name),
                channels=info.channel_count,
                times=tuple(map(float, times)),
                files=tuple(map(os.fsdecode, info.files[: info.file_count])),
                skipped_files=tuple(
                    map(os.fsdecode, info.skipped_files[: info.skipped_file_count])
                ),
                notes=tuple(map(_text, info.notes[: info.note_count])),
            )
            volume = c.Volume()
            source.check(io.isoslab_source_volume(source.address, volume))
            self.placement: Placement = placement_of(volume, _text(info.unit), _text(info.space))
            self.shape, self.dtype = tuple(info.dims[::-1]), TYPES[info.type]

    def _names(self) -> tuple[Any, int]:
        return (ctypes.c_char_p * len(self._paths))(*self._paths), len(self._paths)

    def _open(self, settings: Settings) -> _Source:
        source, options = _Source(), c.SourceOptions.from_buffer_copy(self._options)
        options.thread_count = whole("threads", settings.get("threads", 0), most=2**31 - 1)
        options.memory_bytes = reading_share(settings)
        if len(self._paths) > 1:
            status = io.isoslab_source_open_slices(source.address, *self._names(), options)
        else:
            status = io.isoslab_source_open(source.address, self._paths[0], options)
        if status != c.OK:
            raise error_for(status, source.error(), self._paths[0])
        fingerprint = ctypes.c_uint64()
        source.check(io.isoslab_source_fingerprint(source.address, ctypes.byref(fingerprint)))
        if self._fingerprint not in (None, fingerprint.value):
            raise FileError(f"{os.fsdecode(self._paths[0])} has changed since it was opened")
        self._fingerprint = fingerprint.value
        return source

    @contextlib.contextmanager
    def borrow(self, settings: Settings, ranges: Sequence[range] = ()) -> Iterator[_Source]:
        """A source that has those samples selected. The latest one stays open for the next call."""
        wanted = os.getpid(), settings.get("threads", 0), settings.get("host_memory", 0)
        try:
            kind, source = self._idle.pop()
        except IndexError:
            kind = None
        if kind != wanted:
            source = self._open(settings)
        if ranges:
            axes = ranges[::-1]
            first, last = tuple(r[0] for r in axes), tuple(r[-1] for r in axes)
            rate = tuple(r.step for r in axes)
            source.select(c.Selection(time_step=self._step, first=first, last=last, rate=rate))
        try:
            yield source
        finally:
            self._idle[:] = [(wanted, source)]

    def close(self) -> None:
        self._idle.clear()

    def has_changed(self, settings: Settings) -> bool:
        try:
            with self.borrow(settings) as source:
                source.require_unchanged()
        except FileError:
            return True
        return False


class FileStream(Stream):
    def __init__(self, file: File) -> None:
        self.file, self.dtype = file, file.dtype
        self.ranges = tuple(range(length) for length in file.shape)

    @contextlib.contextmanager
    def _source(self, settings: Settings) -> Iterator[_Source]:
        if 0 in self.shape:
            raise ArgumentError(f"the volume has no samples: its shape is {self.shape}")
        with self.file.borrow(settings, self.ranges) as source:
            yield source
            source.require_unchanged()

    @contextlib.contextmanager
    def reading(self, settings: Settings) -> Iterator[Read]:
        def read(first: int, target: NDArray[Any]) -> None:
            address = target.ctypes.data
            source.check(io.isoslab_source_read(source.address, first, len(target), address))

        with self._source(settings) as source:
            yield read

    def attach(self, volume: c.Volume, call: Call) -> None:
        source, reader, own = call.hold(self._source(call.settings)), c.Reader(), c.Volume()
        source.check(io.isoslab_source_volume(source.address, own))
        source.check(io.isoslab_source_reader(source.address, reader))
        volume.read, volume.read_user = own.read, own.read_user
        call.reader = call.reader or reader
        call.causes.append(source.error)


def refuse_to_replace(samples: object, path: str | os.PathLike[str]) -> None:
    """Keeps an output from taking the place of the file that it is made from."""
    if isinstance(samples, FileStream) and os.path.exists(path):
        folder = os.path.join(os.path.realpath(path), "")
        for name in samples.file.info.files:
            is_same = os.path.exists(name) and os.path.samefile(name, path)
            if is_same or (os.path.isdir(folder) and os.path.realpath(name).startswith(folder)):
                raise ArgumentError(f"the output {os.fspath(path)} is also an input")
