"""Describes an array of any layout to the library, copying as little as it can."""

from __future__ import annotations

import ctypes
import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _bindings as c
from ._context import Call
from ._errors import ArgumentError
from ._gpu import DeviceArray
from ._native import library

C_ORDER = (0, 1, 2)
# By the values of isoslab_type.
TYPES: list[np.dtype[Any]] = [
    np.dtype(library.isoslab_type_name(code).decode()) for code in range(c.FLOAT64 + 1)
]
_USED_IN_PLACE = {*TYPES, np.dtype(bool)}


@functools.lru_cache
def type_code(dtype: np.dtype[Any]) -> int:
    """The library's type that holds all values of `dtype`."""
    name = {"bool": "uint8", "float16": "float32"}.get(dtype.name, dtype.name)
    names = [known.name for known in TYPES]
    if name not in names:
        raise TypeError(f"samples must be integers, floats of up to 64 bits or bools, not {dtype}")
    return names.index(name)


def core_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return TYPES[type_code(dtype)]


def flags_pointer(flags: NDArray[np.uint8]) -> Any:
    """A struct that is given this pointer does not keep the array alive."""
    return flags.ctypes.data_as(ctypes.POINTER(ctypes.c_uint8))


def triple(name: str, values: Any, count: int = 3) -> tuple[float, ...]:
    """A number for each axis, from as many or from one."""
    if isinstance(values, (int, float)):
        return (float(values),) * count
    numbers = np.asarray(values, dtype=np.float64)
    if numbers.shape not in ((), (count,)):
        raise ArgumentError(f"{name} must be one number or {count}, not {values!r}")
    return tuple(numbers.tolist()) if numbers.ndim else (float(numbers),) * count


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
    return array.dtype in _USED_IN_PLACE and _is_contiguous(array)


def pack(array: NDArray[Any]) -> NDArray[Any]:
    return array if is_packed(array) else np.array(array, core_type(array.dtype), order="C")


@functools.cache
def _direction(order: tuple[int, ...]) -> Any:
    return (ctypes.c_double * 9)(*(axis == row for row in C_ORDER for axis in order[::-1]))


def describe_grid(
    shape: Sequence[int],
    spacing: Sequence[float],
    origin: Sequence[float],
    order: tuple[int, ...] = C_ORDER,
) -> c.Volume:
    """The library's x is the fastest axis; a direction matrix turns it back into the array's."""
    z, y, x = order
    return c.Volume(
        dims=(shape[x], shape[y], shape[z]),
        spacing=(spacing[x], spacing[y], spacing[z]),
        origin=tuple(origin),
        direction=_direction(order),
    )


def attach_samples(volume: c.Volume, array: NDArray[Any] | DeviceArray, call: Call) -> None:
    """Gives the volume its samples: in place if they are packed, or else slab by slab.

    The last axis is the library's x. The array must outlive the call. Unless it is packed, the
    job must be run with `reads_slabs`.
    """
    volume.type = type_code(array.dtype)
    if isinstance(array, DeviceArray):
        volume.samples, volume.is_on_device = array.address, True
        return
    if is_packed(array):
        volume.samples = array.ctypes.data
        return
    dtype = core_type(array.dtype)

    def read(_user: object, first: int, count: int, target: int) -> Any:
        try:
            slab = array[first : first + count]
            memory = (ctypes.c_char * (math.prod(slab.shape) * dtype.itemsize)).from_address(target)
            np.copyto(np.ndarray(slab.shape, dtype, memoryview(memory)), slab)
        except BaseException as error:  # noqa: BLE001 (Call.check() raises it)
            call.stopped_by = error
            return c.CANCELLED
        return c.OK

    volume.read = c.ReadFn(read)
