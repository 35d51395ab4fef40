"""Arrays in a CUDA device's memory: CuPy's, PyTorch's, and any that speak their protocols."""

from __future__ import annotations

import functools
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _dlpack
from ._errors import DeviceError
from ._native import library


def packed_strides(shape: tuple[int, ...], item_size: int) -> tuple[int, ...]:
    strides: tuple[int, ...] = ()
    for length in reversed(shape):
        strides, item_size = (item_size, *strides), item_size * length
    return strides


@dataclass(frozen=True, eq=False)
class DeviceArray:
    """An array on a CUDA device. Other libraries take it by DLPack or the CUDA array interface."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: np.dtype[Any]
    device: str  # "cuda:0"
    owner: Any  # keeps the memory

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {
            "version": 2,
            "data": (self.address, False),
            "shape": self.shape,
            "strides": None if self.is_contiguous else self.strides,
            "typestr": self.dtype.str,
        }

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.CUDA, int(self.device.partition(":")[2])

    def __dlpack__(
        self,
        *,
        stream: Any = None,  # The contents are complete, so no stream has to wait.
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        place = self.__dlpack_device__()
        if copy or (dl_device is not None and tuple(dl_device) != place):
            raise BufferError("a DeviceArray can only be shared where it is")
        return _dlpack.cuda_capsule(self.__cuda_array_interface__, place[1], self)

    @functools.cached_property
    def is_contiguous(self) -> bool:
        packed = packed_strides(self.shape, self.dtype.itemsize)
        return self.strides == packed or all(
            length < 2 or ours == theirs
            for length, ours, theirs in zip(self.shape, self.strides, packed)
        )

    def transpose(self, order: Sequence[int]) -> DeviceArray:
        if list(order) == sorted(order):
            return self
        shape, strides = (tuple(items[i] for i in order) for items in (self.shape, self.strides))
        return replace(self, shape=shape, strides=strides)


def _is_from(module: str, class_name: str, array: Any) -> bool:
    return isinstance(array, getattr(sys.modules.get(module), class_name, ()))


def is_torch(array: Any) -> bool:
    return _is_from("torch", "Tensor", array)


def is_cupy(array: Any) -> bool:
    return _is_from("cupy", "ndarray", array)


def can_compute_with(array: Any) -> bool:
    return is_torch(array) or is_cupy(array)


def is_on_gpu(array: Any) -> bool:
    if type(array) is np.ndarray:
        return False
    if is_torch(array):
        return bool(array.is_cuda)
    if is_cupy(array) or hasattr(array, "__cuda_array_interface__"):
        return True
    kind = array.__dlpack_device__()[0] if hasattr(array, "__dlpack_device__") else None
    return kind in (_dlpack.CUDA, _dlpack.CUDA_MANAGED)


@functools.cache
def _numpy_type(torch_type: object) -> np.dtype[Any]:
    return np.dtype(str(torch_type).removeprefix("torch."))


def _holder(address: int, shape: tuple[int, ...]) -> str:
    device: bytes = library.isoslab_device_holding(address) if 0 not in shape else b"cuda:0"
    if not device:
        problem = library.isoslab_backend_problem(b"cuda")
        reason = problem.decode() if problem else "no device has its address"
        raise DeviceError(f"the array is said to be on a CUDA device, but {reason}")
    return device.decode()


def view(array: Any) -> DeviceArray:
    if is_torch(array):  # Its own methods are quicker than its protocols, and know all its types.
        address, shape, dtype = array.data_ptr(), tuple(array.shape), _numpy_type(array.dtype)
        strides = tuple([stride * dtype.itemsize for stride in array.stride()])
        return DeviceArray(address, shape, strides, dtype, _holder(address, shape), array)
    owner, interface = array, getattr(array, "__cuda_array_interface__", None)
    if interface is None:
        owner = array.__dlpack__()
        interface = _dlpack.interface_of(owner)
    if interface.get("mask") is not None:
        raise TypeError("a masked array on a GPU is not supported")
    address, shape = interface["data"][0], tuple(interface["shape"])
    dtype = np.dtype(interface["typestr"])
    strides = tuple(interface.get("strides") or packed_strides(shape, dtype.itemsize))
    return DeviceArray(address, shape, strides, dtype, _holder(address, shape), owner)


def require_library(array: Any, need: str) -> None:
    if not can_compute_with(array):
        raise TypeError(
            f"this call has to {need}, which Isoslab can do only for CuPy's and PyTorch's arrays, "
            f"and not for a {type(array).__name__}"
        )


def packed_copy(array: Any, step: int) -> Any:
    """Every nth sample in C order, with half floats widened."""
    require_library(array, "pack the samples on their GPU")
    array = array[::step, ::step, ::step]
    if is_torch(array):
        is_half = array.is_floating_point() and array.element_size() < 4
        return (array.float() if is_half else array).contiguous()
    with array.device:
        return array.astype("float32" if array.dtype == "float16" else array.dtype, order="C")


def extremes(array: Any) -> tuple[float, float]:
    """The least and the greatest sample of an array of CuPy or PyTorch."""
    if is_torch(array) and array.is_contiguous():  # aminmax() would copy any other tensor.
        lowest, highest = sys.modules["torch"].stack(array.aminmax()).tolist()
    else:
        lowest, highest = array.min(), array.max()
    return float(lowest), float(highest)


def download(array: Any) -> NDArray[Any]:
    require_library(array, "copy the array to the host")
    return np.asarray(array.cpu() if is_torch(array) else array.get())


def empty_floats(model: Any, shape: tuple[int, ...]) -> Any:
    """A new array of float32 in the model's library and on its device."""
    require_library(model, "make an array on the GPU")
    if is_torch(model):
        return model.new_empty(shape, dtype=sys.modules["torch"].float32)
    with model.device:
        return sys.modules["cupy"].empty(shape, np.float32)


def like(model: Any, array: NDArray[Any] | DeviceArray) -> Any:
    """The array in the model's library and on its device. A DeviceArray is not copied."""
    if isinstance(array, DeviceArray) and 0 in array.shape and can_compute_with(model):
        array = np.zeros(array.shape, array.dtype)
    if is_torch(model):
        torch = sys.modules["torch"]
        if isinstance(array, DeviceArray):
            return torch.from_dlpack(array.__dlpack__())
        return torch.as_tensor(array, device=model.device)
    if is_cupy(model):
        with model.device:
            return sys.modules["cupy"].asarray(array)
    return array
