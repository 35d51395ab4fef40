"""Describes an array of any layout to the library, copying as little as it can."""

from __future__ import annotations

import ctypes
import functools
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Union

import numpy as np
from numpy.typing import NDArray

from . import _bindings as c
from ._context import Call
from ._errors import ArgumentError
from ._gpu import DeviceArray
from ._native import library

if TYPE_CHECKING:
    from ._streams import Stream

Samples = Union[NDArray[Any], DeviceArray, "Stream"]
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


def memory_order(array: Samples) -> tuple[int, ...]:
    """The axes from the slowest to the fastest."""
    if _is_contiguous(array) or not isinstance(array, (np.ndarray, DeviceArray)):
        return C_ORDER
    return tuple(sorted(C_ORDER, key=lambda axis: -abs(array.strides[axis])))


def _is_contiguous(array: Samples) -> bool:
    if isinstance(array, np.ndarray):
        return array.flags.c_contiguous and array.flags.aligned
    return isinstance(array, DeviceArray) and array.is_contiguous


def is_packed(array: Samples) -> bool:
    return array.dtype in _USED_IN_PLACE and _is_contiguous(array)


def pack(array: NDArray[Any]) -> NDArray[Any]:
    return array if is_packed(array) else np.array(array, core_type(array.dtype), order="C")


def attach_read(
    volume: c.Volume,
    call: Call,
    shape: Sequence[int],
    dtype: np.dtype[Any],
    read: Callable[[int, NDArray[Any]], None],
) -> None:
    """`read` fills an array with the slices from the given one on."""

    def read_into(_user: object, first: int, count: int, target: int) -> Any:
        try:
            slab = count, *shape[1:]
            memory = (ctypes.c_char * (math.prod(slab) * dtype.itemsize)).from_address(target)
            read(first, np.ndarray(slab, dtype, memoryview(memory)))
        except BaseException as error:  # noqa: BLE001 (Call.check() raises it)
            call.stopped_by = error
            return c.CANCELLED
        return c.OK

    volume.read = c.ReadFn(read_into)


def attach_samples(volume: c.Volume, array: Samples, call: Call) -> None:
    """Gives the volume its samples: in place if they are packed, or else slab by slab.

    The last axis is the library's x. The array must outlive the call. Unless it is packed, the
    job must be run with `reads_slabs`.
    """
    volume.type = type_code(array.dtype)
    if isinstance(array, DeviceArray):
        volume.samples, volume.is_on_device = array.address, True
    elif not isinstance(array, np.ndarray):
        array.attach(volume, call)
    elif is_packed(array):
        volume.samples = array.ctypes.data
    else:

        def read(first: int, target: NDArray[Any]) -> None:
            np.copyto(target, array[first : first + len(target)])

        attach_read(volume, call, array.shape, core_type(array.dtype), read)
