"""The structs and constants of isoslab.h. Testing/Python/test_headers.py holds them against it."""

from __future__ import annotations

import math
from ctypes import CFUNCTYPE, POINTER, Structure, sizeof
from ctypes import c_char_p as text
from ctypes import c_double as double
from ctypes import c_float as single
from ctypes import c_int as integer
from ctypes import c_int64 as int64
from ctypes import c_size_t as size
from ctypes import c_uint64 as uint64
from ctypes import c_void_p as address
from typing import Any, ClassVar

# Each of these lists an enum in the order of its values.
TYPES = [
    "int8",
    "uint8",
    "int16",
    "uint16",
    "int32",
    "uint32",
    "int64",
    "uint64",
    "float32",
    "float64",
]
METHODS = ["cubes", "tetrahedra"]
NORMALS = ["gradient", None, "faces"]
PRECISIONS = ["auto", "float32", "float64"]
CAPS = [None, "above", "below"]
PHASES = ["below", "above", "default"]
THRESHOLD_RULES = ["given", "otsu", "auto"]
CYLINDERS = ["none", "given", "auto"]
SOURCES = ["level_set", "mask", "nodes", "points", "mesh"]

OK, CANCELLED = 0, 1
CELL_HIDDEN = 32
SIZE_CLASSES = 49

ProgressFunction = CFUNCTYPE(integer, address, double)
ReadFunction = CFUNCTYPE(integer, address, int64, int64, address)


def members(*groups: tuple[Any, str]) -> list[tuple[str, Any]]:
    return [(name, kind) for kind, names in groups for name in names.split()]


class Sized(Structure):
    """A struct that the caller fills. It starts out as its _defaults() function would give it."""

    defaults: ClassVar[dict[str, Any]] = {}

    def __init__(self, **values: Any) -> None:
        super().__init__(struct_size=sizeof(self), **{**self.defaults, **values})


class DeviceInfo(Structure):
    _fields_ = members(
        (text, "name description caveat"), (uint64, "memory_bytes"), (integer, "is_gpu has_float64")
    )


class Report(Structure):
    _fields_ = members(
        (text, "device"),
        (uint64, "point_count triangle_count slab_count peak_device_bytes peak_host_bytes"),
        (uint64, "uploaded_bytes"),
        (double, "total_seconds open_seconds upload_seconds classify_seconds count_seconds"),
        (double, "emit_seconds download_seconds finish_seconds"),
        (uint64, "needed_host_bytes needed_device_bytes"),
    )


class Array(Sized):
    _fields_ = members(
        (size, "struct_size"),
        (address, "data"),
        (integer, "type component_count nearest"),
        (uint64, "tuple_count"),
    )
    defaults: ClassVar = {"component_count": 1}


class Cupping(Structure):
    _fields_ = members((double * 2, "axis"), (double, "radius a b floor"))


class Preparation(Sized):
    _fields_ = members(
        (size, "struct_size"),
        (integer, "has_crop"),
        (int64 * 3, "crop_start crop_dims border"),
        (integer, "has_label"),
        (double, "label"),
        (integer, "downsample cylinder"),
        (double * 2, "cylinder_centre"),
        (double, "cylinder_radius"),
        (integer, "beam_hardening"),
        (Cupping, "cupping"),
        (integer, "median"),
        (double, "smooth_sigma"),
    )
    defaults: ClassVar = {"downsample": 1}


class Volume(Sized):
    _fields_ = members(
        (size, "struct_size"),
        (address, "samples"),
        (ReadFunction, "read"),
        (address, "read_user"),
        (uint64, "handle"),
        (integer, "type component_count component"),
        (int64 * 3, "dims start whole_start whole_dims"),
        (double * 3, "origin spacing"),
        (double * 9, "direction"),
        (address, "point_flags cell_flags"),
        (POINTER(Array), "point_arrays"),
        (size, "point_array_count"),
        (POINTER(Array), "cell_arrays"),
        (size, "cell_array_count"),
        (address * 3, "coordinates"),
        (address, "positions"),
        (integer, "position_type"),
        (POINTER(Preparation), "preparation"),
        (integer, "is_on_device"),
    )
    defaults: ClassVar = {
        "component_count": 1,
        "spacing": (1, 1, 1),
        "direction": (1, 0, 0, 0, 1, 0, 0, 0, 1),
        "position_type": TYPES.index("float32"),
    }


class Mesh(Structure):
    _fields_ = members(
        (uint64, "point_count triangle_count"),
        (integer, "point_type index_type"),
        (address, "points normals gradients scalars triangles offsets"),
        (POINTER(address), "point_arrays"),
        (size, "point_array_count"),
        (POINTER(address), "cell_arrays"),
        (size, "cell_array_count"),
        (address, "labels"),
        (text, "device"),
        (address, "wide_labels"),
    )


class ContourOptions(Sized):
    _fields_ = members(
        (size, "struct_size"),
        (POINTER(double), "isovalues"),
        (size, "isovalue_count"),
        (integer, "method normals precision with_gradients with_scalars with_offsets"),
        (integer, "wide_indices count_only"),
        (uint64, "slices_per_slab maximum_triangles"),
        (address, "write write_user"),
        (integer, "cap largest_component"),
        (uint64, "smallest_component_size"),
        (integer, "connectivity by_label keep_on_device"),
        (address, "device_buffers"),
        (POINTER(int64), "wide_labels"),
    )


class MeasureOptions(Sized):
    _fields_ = members(
        (size, "struct_size"),
        (double, "threshold"),
        (integer, "use_otsu pore connectivity with_histogram"),
        (address, "labels"),
        (uint64, "slices_per_slab"),
        (integer, "threshold_rule"),
    )
    defaults: ClassVar = {"connectivity": 6}


class Measures(Structure):
    _fields_ = members(
        (double, "threshold"),
        (uint64, "counted_voxels pore_voxels"),
        (double, "voxel_volume bulk_volume porosity surface_area specific_surface"),
        (int64, "euler_number"),
        (uint64, "component_count largest_component_voxels"),
        (double * 3, "connected_porosity"),
        (double, "percolating_porosity percolating_surface_area isolated_porosity"),
        (double, "reserved"),
        (int64, "first_slice"),
        (size, "slice_count"),
        (POINTER(uint64), "slice_counted_voxels slice_pore_voxels"),
        (size, "size_class_count"),
        (uint64 * SIZE_CLASSES, "size_class_components size_class_voxels"),
        (address, "histogram"),
        (double, "mesh_area"),
        (integer, "dimension"),
    )


class DistanceOptions(Sized):
    _fields_ = members(
        (size, "struct_size"),
        (integer, "source"),
        (double, "isovalue"),
        (integer, "is_unsigned invert exact"),
        (double, "maximum_distance"),
        (single, "unreached"),
        (POINTER(Volume), "speed inside"),
        (address, "points"),
        (uint64, "point_count"),
        (integer, "point_type"),
        (address, "start_times triangles"),
        (uint64, "triangle_count"),
        (integer, "index_type"),
        (address, "ranks report"),
    )
    defaults: ClassVar = {
        "unreached": math.inf,
        "point_type": TYPES.index("float32"),
        "index_type": TYPES.index("int32"),
    }
