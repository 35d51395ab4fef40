"""Samples that are not in memory, and are read a few slices at a time."""

from __future__ import annotations

import abc
import bisect
import contextlib
import copy
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _bindings as c
from ._context import Call, Settings
from ._errors import ArgumentError
from ._native import library
from ._samples import attach_read, core_type

if TYPE_CHECKING:
    from typing_extensions import Self

# Fills an array with the slices from the given one on.
Read = Callable[[int, NDArray[Any]], None]
# Ctrl-C is noticed between two slabs.
_SLAB_BYTES = 256 << 20


def reading_share(settings: Settings) -> int:
    """The part of the host budget that a chain sets aside for its reader."""
    budget = settings.get("host_memory") or library.isoslab_available_memory() // 2
    return max(int(budget // c.READER_SHARE), 1)


class Stream(abc.ABC):
    """A box of a 3D source. `ranges` holds the source's indices along each axis."""

    dtype: np.dtype[Any]
    ranges: tuple[range, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.ranges))

    @property
    def slice_bytes(self) -> int:
        return max(self.shape[1] * self.shape[2] * core_type(self.dtype).itemsize, 1)

    def __getitem__(self, box: Sequence[slice]) -> Self:
        part = copy.copy(self)
        part.ranges = tuple(indices[cut] for indices, cut in zip(self.ranges, box))
        return part

    @abc.abstractmethod
    def reading(self, settings: Settings) -> contextlib.AbstractContextManager[Read]: ...

    @abc.abstractmethod
    def attach(self, volume: c.Volume, call: Call) -> None:
        """Gives the volume a read function, and the call its reader."""

    def load(self, settings: Settings) -> NDArray[Any]:
        array = np.empty(self.shape, self.dtype)
        if array.size:
            count = max(_SLAB_BYTES // self.slice_bytes, 1)
            with self.reading(settings) as read:
                for first in range(0, len(array), count):
                    read(first, array[first : first + count])
        return array

    def slabs(self, settings: Settings) -> Iterator[NDArray[Any]]:
        """All slices in order, within the host budget. Each slab replaces the one before."""
        count = max(min(reading_share(settings), _SLAB_BYTES) // self.slice_bytes, 1)
        memory = np.empty((min(count, self.shape[0]), *self.shape[1:]), self.dtype)
        with self.reading(settings) as read:
            for first in range(0, self.shape[0], count):
                slab = memory[: self.shape[0] - first]
                read(first, slab)
                yield slab


def is_lazy(data: Any) -> bool:
    """Whether np.asarray() would have to read or compute a whole volume."""
    if not hasattr(data, "__getitem__") or len(getattr(data, "shape", None) or ()) != 3:
        return False
    is_in_memory = (
        isinstance(data, (np.ndarray, memoryview))
        or hasattr(data, "__dlpack__")
        or hasattr(data, "__cuda_array_interface__")
        or getattr(data, "_in_memory", False)  # xarray
    )
    return not is_in_memory and 0 not in data.shape


def _chunk_ends(data: Any) -> Sequence[int]:
    """Where the layers of chunks end along axis 0. Without chunks, each slice is a layer."""
    chunks = getattr(data, "chunks", None)
    if chunks is None and hasattr(data, "chunking"):  # netCDF4
        chunks = data.chunking()
    if chunks is None and isinstance(getattr(data, "encoding", None), dict):  # xarray
        chunks = [data.encoding.get("preferred_chunks", {}).get(data.dims[0], 1)]
    depth = chunks[0] if isinstance(chunks, (tuple, list)) else 1
    if isinstance(depth, (tuple, list)):  # dask
        return list(itertools.accumulate(depth))
    return range(depth, data.shape[0] + depth, depth)


class ArrayStream(Stream):
    """Slices an array of zarr, dask, h5py, netCDF4, xarray or the like."""

    def __init__(self, data: Any) -> None:
        self._data = data
        self.ranges = tuple(range(length) for length in data.shape)
        # A slice may have another type than its array declares, as when netCDF4 unpacks values.
        probe = data[0:1, 0:1, 0:1]
        if not isinstance(getattr(probe, "dtype", None), np.dtype):
            probe = np.asarray(probe)
        dtype = probe.dtype.newbyteorder("=")
        may_be_masked = isinstance(getattr(probe, "_meta", probe), np.ma.MaskedArray)
        self.dtype = np.promote_types(dtype, np.float32) if may_be_masked else dtype
        core_type(self.dtype)

    def _fetch(self, first: int, end: int) -> NDArray[Any]:
        ranges = self.ranges[0][first:end], *self.ranges[1:]
        box = tuple(slice(r[0], r[-1] + 1, r.step if r.step > 1 else None) for r in ranges)
        part = self._data[box]
        block: NDArray[Any] = np.asanyarray(part.compute() if hasattr(part, "_meta") else part)
        if block.shape != tuple(map(len, ranges)):
            raise ArgumentError(f"the array's part {box} has the shape {block.shape}")
        return block

    @contextlib.contextmanager
    def reading(self, settings: Settings) -> Iterator[Read]:
        """Reads on to the end of a layer of chunks if there is room, so that none is read twice."""
        # A library may hold its chunks beside the block that it makes of them.
        most = max(reading_share(settings) // (2 * self.slice_bytes), 1)
        ends = [bisect.bisect_left(self.ranges[0], end) for end in _chunk_ends(self._data)]
        held: dict[int, NDArray[Any]] = {}  # one block, by its first slice

        def block_from(first: int, wanted_end: int) -> NDArray[Any]:
            start = next(iter(held), None)
            if start is not None and start <= first < start + len(held[start]):
                return held[start][first - start :]
            held.clear()
            fitting = ends[bisect.bisect(ends, first) : bisect.bisect(ends, first + most)]
            ends_by_choice = [end for end in fitting if end >= wanted_end] or fitting[::-1]
            held[first] = self._fetch(first, next(iter(ends_by_choice), first + most))
            return held[first]

        def read(first: int, target: NDArray[Any]) -> None:
            while len(target):
                block = block_from(first, first + len(target))[: len(target)]
                filled, target = target[: len(block)], target[len(block) :]
                np.copyto(filled, block, casting="safe")
                if np.ma.is_masked(block):  # Fill values would make false surfaces.
                    np.copyto(filled, np.nan, where=np.ma.getmaskarray(block))
                first += len(block)
                del block

        try:
            yield read
        finally:
            held.clear()

    def attach(self, volume: c.Volume, call: Call) -> None:
        read = call.hold(self.reading(call.settings))
        attach_read(volume, call, self.shape, core_type(self.dtype), read)
        call.reader = call.reader or c.Reader(least_bytes=2 * self.slice_bytes)
