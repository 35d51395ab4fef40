"""Surfaces, pore-space measures and distance fields from volumes, on CPUs and GPUs."""

from ._context import Report, Settings, release_memory
from ._contour import contour, marching_cubes
from ._devices import Device, devices
from ._distance import distance, distance_to
from ._errors import (
    ArgumentError,
    BudgetError,
    DeviceError,
    Error,
    LimitError,
    OutOfMemoryError,
    TooManyTrianglesError,
)
from ._gpu import DeviceArray
from ._grid import Preparation
from ._measure import Measures, measure
from ._mesh import Mesh
from ._native import library as _library
from ._picture import Picture
from ._prepare import Prepared, prepare
from ._volume import Volume

__version__: str = _library.isoslab_version().decode()

__all__ = [
    "ArgumentError",
    "BudgetError",
    "Device",
    "DeviceArray",
    "DeviceError",
    "Error",
    "LimitError",
    "Measures",
    "Mesh",
    "OutOfMemoryError",
    "Picture",
    "Preparation",
    "Prepared",
    "Report",
    "Settings",
    "TooManyTrianglesError",
    "Volume",
    "contour",
    "devices",
    "distance",
    "distance_to",
    "marching_cubes",
    "measure",
    "prepare",
    "release_memory",
]
