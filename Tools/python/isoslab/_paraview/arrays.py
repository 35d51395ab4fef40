"""Translates between VTK's arrays and NumPy's."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from vtkmodules import vtkCommonCore as core
from vtkmodules import vtkCommonDataModel as model
from vtkmodules.util.numpy_support import get_vtk_array_type, vtk_to_numpy

from .. import _bindings as c
from .._context import Report, warn
from .._errors import ArgumentError, OutOfMemoryError
from .._native import io, library
from .._samples import TYPES, type_code

GHOSTS = model.vtkDataSetAttributes.GhostArrayName()
_BYTES_FOR_A_THREAD = 16 << 20


def tuples_of(array: Any, count: int | None = None) -> NDArray[Any]:
    """A row for each tuple, without a copy if they are packed."""
    if count is not None and array.GetNumberOfTuples() != count:
        raise ArgumentError(
            f"The array '{array.GetName()}' has {array.GetNumberOfTuples()} tuples for {count}."
        )
    if array.GetDataType() == core.VTK_BIT:
        bits, array = array, core.vtkUnsignedCharArray()
        array.DeepCopy(bits)
    shape = array.GetNumberOfTuples(), array.GetNumberOfComponents()
    return np.ascontiguousarray(vtk_to_numpy(array)).reshape(shape)


def _allocate(array: Any, shape: Sequence[int]) -> NDArray[Any]:
    """Gives the array's memory. Python has no way to lend VTK its own and tell it how to free it."""
    size = math.prod(shape) * array.GetDataTypeSize()
    if size <= (available := library.isoslab_available_memory()):
        array.SetNumberOfComponents(math.prod(shape[1:]))
        array.SetNumberOfTuples(shape[0])
    if min(array.GetNumberOfValues(), array.GetSize()) < math.prod(shape):
        raise OutOfMemoryError(
            f"The output needs {-(-size // 2**20)} MiB, but only {available >> 20} MiB are free."
        )
    memory: NDArray[Any] = vtk_to_numpy(array).reshape(shape)
    return memory


def new_array(name: str | None, shape: Sequence[int], dtype: DTypeLike) -> tuple[Any, int]:
    """With the address of its values, for the library to fill."""
    array = core.vtkDataArray.CreateDataArray(get_vtk_array_type(np.dtype(dtype)))
    array.SetName(name)
    return array, _allocate(array, shape).ctypes.data


def _copied(values: NDArray[Any], array: Any) -> Any:
    """Fills the VTK array, on all cores."""
    target, parts = _allocate(array, values.shape), values.nbytes // _BYTES_FOR_A_THREAD + 1
    if parts == 1:
        np.copyto(target, values)
        return array
    with ThreadPoolExecutor() as pool:
        list(pool.map(np.copyto, np.array_split(target, parts), np.array_split(values, parts)))
    return array


def named(values: NDArray[Any], name: str | None, source: Any = None) -> Any:
    is_id = source is not None and source.GetDataType() == core.VTK_ID_TYPE
    vtk_type = core.VTK_ID_TYPE if is_id else get_vtk_array_type(values.dtype)
    array = _copied(values, core.vtkDataArray.CreateDataArray(vtk_type))
    array.SetName(name)
    return array


def indices(values: NDArray[Any]) -> Any:
    array = core.vtkTypeInt32Array() if values.itemsize == 4 else core.vtkTypeInt64Array()
    return _copied(values, array)


def texts(values: Sequence[str], name: str | None = None) -> Any:
    array = core.vtkStringArray()
    array.SetName(name)
    for value in values:
        array.InsertNextValue(value)
    return array


def add_field(output: Any, name: str, *values: Any) -> None:
    """One text unless it is empty, or one tuple of numbers."""
    if not isinstance(values[0], str):
        output.GetFieldData().AddArray(named(np.array([values]), name))
    elif values[0]:
        output.GetFieldData().AddArray(texts(values, name))


def add_reports(output: Any, reports: Sequence[Report]) -> None:
    if finished := [report for report in reports if report.triangles_before]:
        add_field(output, "IsoslabErrorBound", max(report.error_bound for report in finished))
        add_field(output, "IsoslabPointsBefore", sum(r.points_before for r in finished))
        add_field(output, "IsoslabTrianglesBefore", sum(r.triangles_before for r in finished))
    if names := [name for report in reports for name in report.device.split(",") if name]:
        add_field(output, "IsoslabDevice", ",".join(dict.fromkeys(names)))
        add_field(output, "IsoslabSlabs", sum(report.slabs for report in reports))
        add_field(output, "IsoslabPeakDeviceBytes", max(r.peak_device_bytes for r in reports))
        add_field(output, "IsoslabUploadedBytes", sum(r.uploaded_bytes for r in reports))


def fill_table(made: Any, table: Any) -> None:
    """Takes what an isoslab_tabulate_...() function has returned, and destroys it."""
    if not made:
        raise OutOfMemoryError("There is no memory for a table.")
    try:
        for column in made.contents.columns[: made.contents.column_count]:
            dtype = TYPES[column.type]
            array, address = new_array(column.name.decode(), [column.row_count], dtype)
            ctypes.memmove(address, column.values, column.row_count * dtype.itemsize)
            table.AddColumn(array)
    finally:
        io.isoslab_table_destroy(made)


def _fits(array: Any, count: int) -> bool:
    """Warns if it does not."""
    found: int = array.GetNumberOfTuples()
    if found != count:
        warn(
            f"The array '{array.GetName()}' is left out: it has {found} tuples instead of {count}."
        )
    return found == count


class Carried:
    """The other arrays of numbers on the points or on the cells."""

    def __init__(self, attributes: Any, count: int, skipped: Any, is_wanted: bool) -> None:
        arrays = [attributes.GetArray(i) for i in range(attributes.GetNumberOfArrays() * is_wanted)]
        dropped = [None, skipped, attributes.GetGlobalIds(), attributes.GetArray(GHOSTS)]
        wanted = [array for array in arrays if all(array is not other for other in dropped)]
        self.sources = [array for array in wanted if _fits(array, count)]
        roles = range(model.vtkDataSetAttributes.NUM_ATTRIBUTES)
        self.actives = [attributes.GetAttribute(role) for role in roles]
        self.tuples = [tuples_of(array) for array in self.sources]
        self.descriptions = (c.Array * len(self.sources))()
        for i, (array, tuples) in enumerate(zip(self.sources, self.tuples)):
            is_name = array.GetDataType() in (core.VTK_ID_TYPE, core.VTK_BIT)
            self.descriptions[i] = c.Array(
                data=tuples.ctypes.data,
                type=type_code(tuples.dtype),
                component_count=tuples.shape[1],
                nearest=is_name or array is attributes.GetPedigreeIds(),
                tuple_count=count,
            )

    def fill(self, target: Any, results: Sequence[NDArray[Any]]) -> None:
        for source, result in zip(self.sources, results):
            array = named(result, source.GetName(), source)
            array.CopyComponentNames(source)
            place = target.AddArray(array)
            for role, active in enumerate(self.actives):
                if active is source:
                    target.SetActiveAttribute(place, role)
