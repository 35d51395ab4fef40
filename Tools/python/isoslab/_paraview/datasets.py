"""Describes one of VTK's datasets to the library."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray
from vtkmodules import vtkCommonDataModel as model

from .. import _bindings as c
from .._errors import ArgumentError
from .._native import library
from .._samples import flags_pointer, type_code
from .arrays import GHOSTS, Carried, tuples_of

_MAGNITUDE = 2**31 - 1
_STRUCTURED = ("vtkImageData", "vtkRectilinearGrid", "vtkStructuredGrid")


class Choice(NamedTuple):
    """The array to work on. Without a name it is the active scalars."""

    name: str | None
    is_on_cells: bool
    component: int
    by_magnitude: bool

    @classmethod
    def of(cls, algorithm: Any) -> Choice:
        request, keys = algorithm.GetInputArrayInformation(0), model.vtkDataObject
        name = request.Get(keys.FIELD_NAME()) or None
        return cls(
            name,
            bool(name) and request.Get(keys.FIELD_ASSOCIATION()) == keys.FIELD_ASSOCIATION_CELLS,
            algorithm.properties["ArrayComponent"],
            algorithm.properties.get("VectorMode") == _MAGNITUDE,
        )

    def find(self, data: Any) -> tuple[Any, bool]:
        """The array or None, and whether it is on the cells."""
        on_points, on_cells = (
            attributes.GetArray(self.name) if self.name else attributes.GetScalars()
            for attributes in (data.GetPointData(), data.GetCellData())
        )
        return (on_cells, True) if self.is_on_cells or on_points is None else (on_points, False)


def place_of(extent: Sequence[int], image: Any = None) -> c.Volume:
    volume = c.Volume(start=tuple(extent[::2]))
    volume.dims = tuple(last - first + 1 for first, last in zip(extent[::2], extent[1::2]))
    if image is not None:
        volume.origin, volume.spacing = image.GetOrigin(), image.GetSpacing()
        matrix = image.GetDirectionMatrix()
        volume.direction = tuple(matrix.GetElement(*divmod(i, 3)) for i in range(9))
    return volume


def _magnitudes(vectors: NDArray[Any]) -> NDArray[Any]:
    lengths = np.empty((len(vectors), 1), np.float32 if vectors.dtype == np.float32 else np.float64)
    library.isoslab_find_magnitudes(
        None, vectors.ctypes.data, type_code(vectors.dtype), *vectors.shape, lengths.ctypes.data
    )
    return lengths


def _position_type(*arrays: Any) -> int:
    is_narrow = all(tuples_of(array).dtype == np.float32 for array in arrays)
    return int(c.FLOAT32 if is_narrow else c.FLOAT64)


class Dataset:
    """Holds all that the library reads of a dataset, under handles of its own."""

    def __init__(self, data: Any, choice: Choice | None, with_attributes: bool = False) -> None:
        """Without a choice it has no samples, as for a slice."""
        self.data = data.NewInstance()  # The input itself changes with each update.
        self.data.ShallowCopy(data)
        self.is_structured = any(data.IsA(name) for name in _STRUCTURED)
        self.counts = {"point": data.GetNumberOfPoints(), "cell": data.GetNumberOfCells()}
        attributes = {"point": data.GetPointData(), "cell": data.GetCellData()}
        self.array: Any = None
        self.name: str | None = None
        self.is_on_cells, self.component = False, 0
        self.values: NDArray[Any] | None = None  # as they were chosen
        if choice:
            self._choose(choice)
        # The values on the points.
        self.samples: NDArray[Any] | None = None if self.is_on_cells else self.values
        self.flags = {
            kind: tuples_of(ghosts, self.counts[kind])
            for kind in attributes
            if (ghosts := attributes[kind].GetArray(GHOSTS)) is not None
        }
        self.carried = {
            kind: Carried(attributes[kind], self.counts[kind], skipped, with_attributes)
            for kind, skipped in (("point", self.array), ("cell", None))
        }
        self._held: dict[object, NDArray[Any]] = {}
        self._handles = library.isoslab_new_handle(), library.isoslab_new_handle()

    def _choose(self, choice: Choice) -> None:
        array, self.is_on_cells = choice.find(self.data)
        if array is None:
            wanted = f"array of numbers named '{choice.name}'" if choice.name else "active scalars"
            raise ArgumentError(f"The input has no {wanted}.")
        self.array, self.name, self.component = array, array.GetName(), choice.component
        self.values = tuples_of(array, self.counts["cell" if self.is_on_cells else "point"])
        count = self.values.shape[1]
        if choice.by_magnitude and count > 1:
            self.array, self.name, self.component = None, f"{self.name}_Magnitude", 0
            self.values = _magnitudes(self.values)
        elif not 0 <= self.component < count:
            raise ArgumentError(
                f"ArrayComponent is {self.component}, but the array '{self.name}' has "
                f"components 0 to {count - 1}."
            )

    def _plain(self, array: Any, dtype: DTypeLike) -> NDArray[Any]:
        key = array.GetAddressAsString("vtkObject"), dtype
        if key not in self._held:
            self._held[key] = tuples_of(array).astype(dtype, copy=False)
        return self._held[key]

    def _positions(self, array: Any, code: int) -> int:
        return self._plain(array, np.float32 if code == c.FLOAT32 else np.float64).ctypes.data

    def _ids(self, array: Any) -> tuple[Any, int]:
        ids = self._plain(array, np.int64)
        return ids.ctypes.data_as(ctypes.POINTER(ctypes.c_int64)), ids.size

    def _lists(self, cells: Any) -> c.IdLists:
        if cells is None or cells.GetNumberOfCells() == 0:
            return c.IdLists()
        dtype = tuples_of(cells.GetConnectivityArray()).dtype
        ids = self._plain(cells.GetConnectivityArray(), dtype)
        return c.IdLists(
            list_count=cells.GetNumberOfCells(),
            ids=ids.ctypes.data,
            id_count=ids.size,
            offsets=self._plain(cells.GetOffsetsArray(), dtype).ctypes.data,
            index_type=type_code(dtype),
        )

    def _cell_types(self) -> NDArray[np.uint8]:
        # The first is VTK 9.5's name, and the second that of later versions.
        getter = getattr(self.data, "GetCellTypesArray", None) or self.data.GetCellTypes
        return self._plain(getter(), np.uint8)

    def is_for_the_core(self) -> bool:
        """Whether it is a volume, or a grid with none but the cells that the library contours."""
        if self.is_structured:
            return bool(min(place_of(self.data.GetExtent()).dims) > 1)
        if not self.data.IsA("vtkUnstructuredGrid"):
            return False
        types = tuples_of(self.data.GetDistinctCellTypesArray())[:, 0].tolist()
        return all(library.isoslab_contours_cell_type(each) for each in types if each)

    def _volume(self, whole: Sequence[int] | None) -> c.Volume:
        data, extent = self.data, self.data.GetExtent()
        volume = place_of(extent, data if data.IsA("vtkImageData") else None)
        if whole and all(
            whole[i] <= extent[i] and extent[i + 1] <= whole[i + 1] for i in (0, 2, 4)
        ):
            volume.whole_start, volume.whole_dims = place_of(whole).start, place_of(whole).dims
        if data.IsA("vtkRectilinearGrid"):
            axes = data.GetXCoordinates(), data.GetYCoordinates(), data.GetZCoordinates()
            volume.position_type = _position_type(*axes)
            for i, axis in enumerate(axes):
                tuples_of(axis, volume.dims[i])
                volume.coordinates[i] = self._positions(axis, volume.position_type)
        elif data.IsA("vtkStructuredGrid"):
            self._set_positions(volume, place_of(extent).dims)
        volume.handle = self._handles[0]
        return volume

    def _set_positions(self, described: Any, dims: Sequence[int]) -> None:
        if self.data.GetPoints() is None:
            raise ArgumentError("The grid has cells but no points.")
        points = self.data.GetPoints().GetData()
        tuples_of(points, int(np.prod(dims[:])))
        described.position_type = _position_type(points)
        described.positions = self._positions(points, described.position_type)

    def _grid(self) -> c.Unstructured:
        data, cells, types = self.data, self._lists(self.data.GetCells()), self._cell_types()
        points, cell_count = self.counts["point"], self.counts["cell"]
        grid = c.Unstructured(
            handle=self._handles[0],
            samples_handle=self._handles[1],
            point_count=points,
            sample_count=points,
            point_flag_count=points,
            cell_count=cell_count,
            cell_flag_count=cell_count,
            connectivity=cells.ids,
            connectivity_count=cells.id_count,
            offsets=cells.offsets,
            offset_count=cell_count + 1,
            index_type=cells.index_type,
            cell_types=flags_pointer(types),
            cell_type_count=types.size,
        )
        self._set_positions(grid, [points])
        if (ids := data.GetPointData().GetGlobalIds()) is not None:
            grid.global_ids, grid.global_id_count = self._ids(ids)
        if hasattr(data, "GetPolyhedronFaces"):  # From VTK 9.4 on.
            grid.faces = self._lists(data.GetPolyhedronFaces())
            grid.cell_faces = self._lists(data.GetPolyhedronFaceLocations())
        elif data.GetFaces() is not None and data.GetFaces().GetNumberOfValues() > 0:
            grid.face_stream, grid.face_stream_count = self._ids(data.GetFaces())
            grid.face_locations, grid.face_location_count = self._ids(data.GetFaceLocations())
        return grid

    def describe(self, whole: Sequence[int] | None = None, of_cells: bool = False) -> Any:
        """A volume or an unstructured grid. `whole` is the extent that this is a piece of."""
        described = self._volume(whole) if self.is_structured else self._grid()
        samples = self.values if of_cells else self.samples
        if samples is not None:
            described.samples, described.type = samples.ctypes.data, type_code(samples.dtype)
            described.component_count = samples.shape[1]
            described.component = self.component if samples is self.values else 0
        for kind, flags in self.flags.items():
            setattr(described, f"{kind}_flags", flags_pointer(flags))
        for kind, carried in self.carried.items():
            setattr(described, f"{kind}_arrays", carried.descriptions)
            setattr(described, f"{kind}_array_count", len(carried.descriptions))
        return described
