"""Translates a vtkImageData for the library, and its mesh into a vtkPolyData."""

from __future__ import annotations

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray
from vtkmodules import vtkCommonCore as core
from vtkmodules import vtkCommonDataModel as model
from vtkmodules.util.numpy_support import get_vtk_array_type, vtk_to_numpy
from vtkmodules.vtkFiltersCore import vtkCellDataToPointData

from . import _bindings as c
from ._errors import ArgumentError, OutOfMemoryError
from ._mesh import FullMesh
from ._native import library
from ._samples import flags_pointer, type_code

_GHOSTS = model.vtkDataSetAttributes.GhostArrayName()
_BYTES_FOR_A_THREAD = 16 << 20


def _tuples(array: Any, count: int) -> NDArray[Any]:
    if array.GetNumberOfTuples() != count:
        raise ArgumentError(
            f"The array '{array.GetName()}' has {array.GetNumberOfTuples()} tuples for {count}."
        )
    if array.GetDataType() == core.VTK_BIT:
        bits, array = array, core.vtkUnsignedCharArray()
        array.DeepCopy(bits)
    return np.ascontiguousarray(vtk_to_numpy(array)).reshape(count, -1)


def _fits(array: Any, count: int) -> bool:
    """Warns if it does not."""
    found: int = array.GetNumberOfTuples()
    if found != count:
        core.vtkOutputWindow.GetInstance().DisplayWarningText(
            f"Warning: Isoslab Contour: The array '{array.GetName()}' is left out: "
            f"it has {found} tuples instead of {count}.\n"
        )
    return found == count


def _magnitudes(array: Any) -> Any:
    vectors = _tuples(array, array.GetNumberOfTuples())
    lengths = np.empty(len(vectors), np.float32 if vectors.dtype == np.float32 else np.float64)
    library.isoslab_find_magnitudes(
        None, vectors.ctypes.data, type_code(vectors.dtype), *vectors.shape, lengths.ctypes.data
    )
    return _named(lengths, f"{array.GetName()}_Magnitude")


class _Carried:
    """The other arrays of numbers on the points or on the cells."""

    def __init__(self, attributes: Any, count: int, skipped: Any, is_wanted: bool) -> None:
        arrays = [attributes.GetArray(i) for i in range(attributes.GetNumberOfArrays() * is_wanted)]
        dropped = [None, skipped, attributes.GetGlobalIds(), attributes.GetArray(_GHOSTS)]
        wanted = [array for array in arrays if all(array is not other for other in dropped)]
        self.sources = [array for array in wanted if _fits(array, count)]
        roles = range(model.vtkDataSetAttributes.NUM_ATTRIBUTES)
        self.actives = [attributes.GetAttribute(role) for role in roles]
        self.tuples = [_tuples(array, count) for array in self.sources]
        self.descriptions = (c.Array * len(self.sources))()
        for i, (array, tuples) in enumerate(zip(self.sources, self.tuples)):
            is_name = array.GetDataType() in (core.VTK_ID_TYPE, core.VTK_BIT)
            self.descriptions[i] = c.Array(
                data=tuples.ctypes.data,
                type=type_code(tuples.dtype),
                component_count=tuples.shape[1],
                nearest=is_name or array is attributes.GetPedigreeIds(),
            )

    def fill(self, target: Any, results: Sequence[NDArray[Any]]) -> None:
        for source, result in zip(self.sources, results):
            array = _named(result, source.GetName(), source)
            array.CopyComponentNames(source)
            place = target.AddArray(array)
            for role, active in enumerate(self.actives):
                if active is source:
                    target.SetActiveAttribute(place, role)


class Image:
    """Holds all that the library reads of an image."""

    @staticmethod
    def choose(data: Any, request: Any) -> tuple[str | None, bool]:
        """The requested array's name, and whether it is on the cells."""
        association = request.Get(model.vtkDataObject.FIELD_ASSOCIATION())
        name = request.Get(model.vtkDataObject.FIELD_NAME()) or None
        return name, bool(name) and association == model.vtkDataObject.FIELD_ASSOCIATION_CELLS

    def __init__(
        self,
        data: Any,
        choice: tuple[str | None, bool],
        component: int,
        by_magnitude: bool,
        with_attributes: bool,
    ) -> None:
        self.data = data
        name, is_on_cells = choice
        points, cells = data.GetPointData(), data.GetCellData()
        if name is None:
            is_on_cells = points.GetScalars() is None
        attributes = cells if is_on_cells else points
        self.array = attributes.GetArray(name) if name else attributes.GetScalars()
        if self.array is None:
            wanted = f"array of numbers named '{name}'" if name else "active scalars"
            raise ArgumentError(f"The input has no {wanted}.")
        if by_magnitude and self.array.GetNumberOfComponents() > 1:
            self.array, component = _magnitudes(self.array), 0
        self.component = component
        point_count, cell_count = data.GetNumberOfPoints(), data.GetNumberOfCells()
        self.samples = _tuples(self._averaged() if is_on_cells else self.array, point_count)
        if not 0 <= component < self.samples.shape[1]:
            raise ArgumentError(
                f"ArrayComponent is {component}, but the array '{self.array.GetName()}' has "
                f"components 0 to {self.samples.shape[1] - 1}."
            )
        self.flags = {
            member: _tuples(ghosts, count)
            for member, ghosts, count in (
                ("point_flags", data.GetPointGhostArray(), point_count),
                ("cell_flags", data.GetCellGhostArray(), cell_count),
            )
            if ghosts is not None
        }
        self.on_points = _Carried(points, point_count, self.array, with_attributes)
        self.on_cells = _Carried(cells, cell_count, None, with_attributes)

    def _averaged(self) -> Any:
        _tuples(self.array, self.data.GetNumberOfCells())
        grid = model.vtkUniformGrid()  # For this class, VTK leaves hidden cells out of averages.
        grid.SetExtent(self.data.GetExtent())
        grid.GetCellData().SetScalars(self.array)
        if self.data.GetCellGhostArray() is not None:
            grid.GetCellData().AddArray(self.data.GetCellGhostArray())
        converter = vtkCellDataToPointData()
        converter.SetInputData(grid)
        converter.Update()
        return converter.GetOutput().GetPointData().GetScalars()

    def with_active_samples(self) -> Any:
        """For VTK's own contour."""
        copy = self.data.NewInstance()
        copy.ShallowCopy(self.data)
        samples = self.samples[:, self.component]
        copy.GetPointData().RemoveArray(self.array.GetName() or "")
        place = copy.GetPointData().AddArray(_named(samples, self.array.GetName()))
        copy.GetPointData().SetActiveAttribute(place, model.vtkDataSetAttributes.SCALARS)
        return copy

    def describe(self, whole: Sequence[int] | None) -> c.Volume:
        extent = self.data.GetExtent()
        if not whole or any(
            extent[i] < whole[i] or extent[i + 1] > whole[i + 1] for i in (0, 2, 4)
        ):
            whole = extent
        matrix = self.data.GetDirectionMatrix()
        return c.Volume(
            samples=self.samples.ctypes.data,
            type=type_code(self.samples.dtype),
            component_count=self.samples.shape[1],
            component=self.component,
            start=tuple(extent[::2]),
            dims=tuple(extent[i + 1] - extent[i] + 1 for i in (0, 2, 4)),
            whole_start=tuple(whole[::2]),
            whole_dims=tuple(whole[i + 1] - whole[i] + 1 for i in (0, 2, 4)),
            origin=self.data.GetOrigin(),
            spacing=self.data.GetSpacing(),
            direction=tuple(matrix.GetElement(*divmod(i, 3)) for i in range(9)),
            point_arrays=self.on_points.descriptions,
            point_array_count=len(self.on_points.descriptions),
            cell_arrays=self.on_cells.descriptions,
            cell_array_count=len(self.on_cells.descriptions),
            **{member: flags_pointer(flags) for member, flags in self.flags.items()},
        )


def _copied(values: NDArray[Any], array: Any) -> Any:
    """Fills the VTK array, on all cores.

    It cannot borrow the memory: Python has no way to tell VTK how to free it, and VTK's shallow
    copies of an array outlive any reference that Python can hang on it.
    """
    array.SetNumberOfComponents(math.prod(values.shape[1:]))
    array.SetNumberOfTuples(len(values))
    if array.GetNumberOfValues() != values.size or array.GetSize() < values.size:
        raise OutOfMemoryError(f"There is no memory for an array of {values.nbytes} bytes.")
    if values.size > 0:
        parts = values.nbytes // _BYTES_FOR_A_THREAD + 1
        targets = np.array_split(vtk_to_numpy(array).reshape(-1), parts)
        with ThreadPoolExecutor() as pool:
            list(pool.map(np.copyto, targets, np.array_split(values.reshape(-1), parts)))
    return array


def _named(values: NDArray[Any], name: str | None, source: Any = None) -> Any:
    is_id = source is not None and source.GetDataType() == core.VTK_ID_TYPE
    vtk_type = core.VTK_ID_TYPE if is_id else get_vtk_array_type(values.dtype)
    array = _copied(values, core.vtkDataArray.CreateDataArray(vtk_type))
    array.SetName(name)
    return array


def _indices(values: NDArray[Any]) -> Any:
    array = core.vtkTypeInt32Array() if values.itemsize == 4 else core.vtkTypeInt64Array()
    return _copied(values, array)


def fill_surface(output: Any, result: FullMesh, image: Image) -> None:
    mesh = result.mesh
    output.SetPoints(core.vtkPoints())
    output.GetPoints().SetData(_named(mesh.points, "Points"))
    if result.offsets is not None and len(mesh.triangles) > 0:
        cells = model.vtkCellArray()
        cells.SetData(_indices(result.offsets), _indices(mesh.triangles.reshape(-1)))
        output.SetPolys(cells)
    points, triangles = output.GetPointData(), output.GetCellData()
    image.on_points.fill(points, result.point_arrays)
    image.on_cells.fill(triangles, result.cell_arrays)
    roles = model.vtkDataSetAttributes
    for target, values, name, role in (
        (points, mesh.values, image.array.GetName(), roles.SCALARS),
        (points, mesh.normals, "Normals", roles.NORMALS),
        (points, mesh.gradients, "Gradients", roles.VECTORS),
        (triangles, mesh.labels, "Label", roles.SCALARS),
    ):
        if values is not None:
            target.SetActiveAttribute(target.AddArray(_named(values, name)), role)
