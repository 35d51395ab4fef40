"""Reads and writes the capsules of DLPack's unversioned protocol, which all its users speak."""

from __future__ import annotations

import ctypes
import functools
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any

import numpy as np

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


class _AsHostArray:
    def __init__(self, interface: dict[str, Any], owner: object) -> None:
        self.__array_interface__, self.owner = {**interface, "version": 3}, owner


def cuda_capsule(interface: dict[str, Any], device_id: int, owner: object) -> Any:
    """NumPy makes it without touching the memory. Its deleter is C, and so safe on any thread."""
    is_empty = 0 in interface["shape"]
    if is_empty:
        capsule = np.empty(interface["shape"], interface["typestr"]).__dlpack__()
    else:
        capsule = np.asarray(_AsHostArray(interface, owner)).__dlpack__()
    tensor = tensor_in(capsule)
    tensor.device_type, tensor.device_id = CUDA, device_id
    if is_empty:
        tensor.data = None
    return capsule
