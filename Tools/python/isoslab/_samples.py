"""Describes an array of any layout to the library, copying as little as it can."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _structs as c
from ._context import Call
from ._errors import ArgumentError
from ._gpu import DeviceArray

C_ORDER = (0, 1, 2)


def core_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The library's type that holds all values of `dtype`."""
    name = {"bool": "uint8", "float16": "float32"}.get(dtype.name, dtype.name)
    if name not in c.TYPES:
        raise TypeError(f"samples must be integers, floats of up to 64 bits or bools, not {dtype}")
    return np.dtype(name)


def triple(name: str, values: Any, count: int = 3) -> tuple[float, ...]:
    """A number for each axis, from as many or from one."""
    numbers = np.asarray(values, dtype=np.float64)
    if numbers.shape not in ((), (count,)):
        raise ArgumentError(f"{name} must be one number or {count}, not {values!r}")
    return tuple(np.broadcast_to(numbers, count).tolist())


def _is_contiguous(array: NDArray[Any] | DeviceArray) -> bool:
    if isinstance(array, DeviceArray):
        return array.is_contiguous
    return array.flags.c_contiguous and array.flags.aligned


def memory_order(array: NDArray[Any] | DeviceArray) -> tuple[int, ...]:
    """The axes from the slowest to the fastest."""
    if _is_contiguous(array):
        return C_ORDER
    return tuple(sorted(C_ORDER, key=lambda axis: -abs(array.strides[axis])))


def is_packed(array: NDArray[Any] | DeviceArray) -> bool:
    return array.dtype in (core_type(array.dtype), np.bool_) and _is_contiguous(array)


def pack(array: NDArray[Any]) -> NDArray[Any]:
    return array if is_packed(array) else np.array(array, core_type(array.dtype), order="C")


def describe_grid(
    shape: Sequence[int],
    spacing: Sequence[float],
    origin: Sequence[float],
    order: Sequence[int] = C_ORDER,
) -> c.Volume:
    """The library's x is the fastest axis; a direction matrix turns it back into the array's."""
    axes = order[::-1]
    return c.Volume(
        dims=tuple(shape[axis] for axis in axes),
        spacing=tuple(spacing[axis] for axis in axes),
        origin=tuple(origin),
        direction=tuple(float(axis == row) for row in C_ORDER for axis in axes),
    )


def attach_samples(volume: c.Volume, array: NDArray[Any] | DeviceArray, call: Call) -> None:
    """Gives the volume its samples: in place if they are packed, or else slab by slab.

    The last axis is the library's x. The array must outlive the call.
    """
    dtype = core_type(array.dtype)
    volume.type = c.TYPES.index(dtype.name)
    if isinstance(array, DeviceArray):
        volume.samples, volume.is_on_device = array.address, True
        return
    if is_packed(array):
        volume.samples = array.ctypes.data
        return

    def read(_user: object, first: int, count: int, target: int) -> int:
        try:
            slab = array[first : first + count]
            memory = (ctypes.c_char * (math.prod(slab.shape) * dtype.itemsize)).from_address(target)
            np.copyto(np.ndarray(slab.shape, dtype, memoryview(memory)), slab)
        except BaseException as error:  # noqa: BLE001 (Call.check() raises it)
            call.stopped_by = error
            return c.CANCELLED
        return c.OK

    volume.read = c.ReadFunction(read)
