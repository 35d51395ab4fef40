"""Reads and writes the capsules of DLPack's unversioned protocol, which all its users speak."""

from __future__ import annotations

import ctypes
import functools
import sys
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from ._gpu import DeviceArray

CUDA, CUDA_MANAGED = 2, 13
_KINDS = {0: "i", 1: "u", 2: "f", 6: "b"}


class Tensor(ctypes.Structure):
    """DLTensor, with which a capsule's DLManagedTensor starts."""

    _fields_ = [
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),  # in elements; NULL in C order
        ("byte_offset", c_uint64),
    ]


@functools.cache
def _get_pointer() -> Any:
    prototype = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)
    return prototype(("PyCapsule_GetPointer", ctypes.pythonapi))


def tensor_in(capsule: object) -> Tensor:
    """Valid while the capsule lives. It is left unconsumed, and so frees the tensor by itself."""
    return Tensor.from_address(_get_pointer()(capsule, b"dltensor"))


def interface_of(capsule: object) -> dict[str, Any]:
    """The capsule's tensor, in the terms of the array interfaces."""
    tensor = tensor_in(capsule)
    if tensor.code not in _KINDS or tensor.lanes != 1 or tensor.bits % 8:
        raise TypeError(f"samples cannot have DLPack's type {tensor.code} of {tensor.bits} bits")
    size = tensor.bits // 8
    strides = tensor.strides[: tensor.ndim] if tensor.strides else []
    return {
        "data": ((tensor.data or 0) + tensor.byte_offset, False),
        "shape": tuple(tensor.shape[: tensor.ndim]),
        "strides": tuple(size * stride for stride in strides) or None,
        "typestr": f"={_KINDS[tensor.code]}{size}",
    }


class _AddressSpace(ctypes.c_char * sys.maxsize):  # type: ignore[misc]
    """A buffer in which NumPy finds any address. It keeps the owner of the part that is used."""

    __slots__ = ("owner",)
    owner: object


def cuda_capsule(array: DeviceArray, device_id: int) -> Any:
    """NumPy makes it without touching the memory. Its deleter is C, and so safe on any thread."""
    is_empty = 0 in array.shape
    if is_empty:
        on_host = np.empty(array.shape, array.dtype)
    else:
        memory = _AddressSpace.from_address(1)  # NumPy takes address 0 for no buffer.
        memory.owner = array
        on_host = np.ndarray(array.shape, array.dtype, memory, array.address - 1, array.strides)
    capsule = on_host.__dlpack__()
    tensor = tensor_in(capsule)
    tensor.device_type, tensor.device_id = CUDA, device_id
    if is_empty:
        tensor.data = None
    return capsule
