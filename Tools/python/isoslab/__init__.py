"""Surfaces, pore-space measures and distance fields from volumes, on CPUs and GPUs."""

from ._context import Report, Settings, release_memory
from ._contour import contour, marching_cubes
from ._depths import Depths, resolve_depths
from ._devices import Device, devices
from ._distance import distance, distance_to
from ._errors import (
    ArgumentError,
    BudgetError,
    DeviceError,
    Error,
    FileError,
    LimitError,
    MissingFileError,
    NotConvergedError,
    OutOfMemoryError,
    TooManyTrianglesError,
)
from ._flow import Flow, flow
from ._gpu import DeviceArray
from ._grid import Preparation
from ._measure import Measures, measure
from ._mesh import PATCHES, Mesh
from ._native import library as _library
from ._open import open as open  # Not in __all__, where it would hide the built-in one.
from ._phases import Phase, Phases
from ._picture import Picture
from ._pore_sizes import DrainageCurve, PoreSizeDistribution
from ._prepare import Prepared, prepare
from ._read_mesh import read_mesh
from ._save_volume import Saved, save_volume
from ._simplify import simplify
from ._source import FileInfo
from ._volume import Volume
from ._write_contour import Written, write_contour

__version__: str = _library.isoslab_version().decode()

__all__ = [
    "PATCHES",
    "ArgumentError",
    "BudgetError",
    "Depths",
    "Device",
    "DeviceArray",
    "DeviceError",
    "DrainageCurve",
    "Error",
    "FileError",
    "FileInfo",
    "Flow",
    "LimitError",
    "Measures",
    "Mesh",
    "MissingFileError",
    "NotConvergedError",
    "OutOfMemoryError",
    "Phase",
    "Phases",
    "Picture",
    "PoreSizeDistribution",
    "Preparation",
    "Prepared",
    "Report",
    "Saved",
    "Settings",
    "TooManyTrianglesError",
    "Volume",
    "Written",
    "contour",
    "devices",
    "distance",
    "distance_to",
    "flow",
    "marching_cubes",
    "measure",
    "prepare",
    "read_mesh",
    "release_memory",
    "resolve_depths",
    "save_volume",
    "simplify",
    "write_contour",
]
