"""What a contour finds over all blocks of its input at once: averages and a threshold."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from vtkmodules import vtkCommonDataModel as model
from vtkmodules.vtkFiltersCore import vtkCellDataToPointData

from .. import _bindings as c
from .._context import Call, Result
from .._native import library
from .._samples import flags_pointer, type_code
from .arrays import named, tuples_of
from .datasets import Dataset

_ROW_LENGTH = 1 << 16


class Seams:
    """Where images of different fineness meet."""

    _library = library  # At exit, the module's names may be gone before this object is.

    def __init__(self, datasets: Sequence[Dataset]) -> None:
        self.address, self._numbers = ctypes.c_void_p(), {id(d): i for i, d in enumerate(datasets)}

    def close(self, dataset: Dataset, options: c.ContourOptions, points: NDArray[Any]) -> None:
        """Caps close each block by itself, and their points must stay."""
        if id(dataset) in self._numbers and not options.cap:
            levels = options.isovalues, options.isovalue_count
            mesh = points.ctypes.data, type_code(points.dtype), len(points)
            library.isoslab_close_seams(self.address, self._numbers[id(dataset)], *levels, *mesh)

    def __del__(self) -> None:
        self._library.isoslab_seams_destroy(self.address)


def average_with_vtk(dataset: Dataset) -> None:
    """For a dataset that VTK also contours."""
    assert dataset.values is not None
    grid, converter = dataset.data.NewInstance(), vtkCellDataToPointData()
    grid.CopyStructure(dataset.data)
    grid.GetCellData().SetScalars(named(dataset.values[:, dataset.component], "values"))
    converter.SetInputData(grid)
    converter.Update()
    dataset.samples = tuples_of(converter.GetOutput().GetPointData().GetArray("values"))


class Averaging:
    """Gives datasets whose values are on cells their samples, as a job."""

    def __init__(self, datasets: Sequence[Dataset], method: int, is_piece: bool) -> None:
        self._datasets, self._method = datasets, method
        self._blocks, self._averages = (c.CellBlock * len(datasets))(), []
        self._flags = []
        for i, dataset in enumerate(datasets):
            assert dataset.values is not None
            described = dataset.describe(of_cells=True)
            if is_piece and "cell" in dataset.flags:  # Ghosts stand in for other ranks' cells.
                self._flags.append(dataset.flags["cell"] & ~np.uint8(c.CELL_DUPLICATE))
                described.cell_flags = flags_pointer(self._flags[-1])
            if not dataset.is_structured:
                described.sample_count = described.cell_count
            self._averages.append(np.empty((dataset.counts["point"], 1), dataset.values.dtype))
            member = {"volume" if dataset.is_structured else "grid": ctypes.pointer(described)}
            self._blocks[i] = c.CellBlock(averages=self._averages[-1].ctypes.data, **member)

    def __call__(self, call: Call) -> Seams:
        seams = Seams(self._datasets)
        blocks, found = (self._blocks, len(self._blocks)), ctypes.byref(seams.address)
        call.check(library.isoslab_average_cells(call.context, *blocks, self._method, None, found))
        for dataset, averages in zip(self._datasets, self._averages):
            dataset.samples = averages
        return seams


def _counted(dataset: Dataset) -> NDArray[Any]:
    assert dataset.values is not None
    values, flag = dataset.values[:, dataset.component], model.vtkDataSetAttributes
    kind, uncounted = "point", flag.HIDDENPOINT | flag.DUPLICATEPOINT
    if dataset.is_on_cells:
        kind, uncounted = "cell", flag.HIDDENCELL | flag.DUPLICATECELL | flag.REFINEDCELL
    return values[dataset.flags[kind][:, 0] & uncounted == 0] if kind in dataset.flags else values


def find_threshold(call: Call, datasets: Sequence[Dataset], rule: int) -> float:
    """Of all their values, which the library takes as slices of one row, and a shorter row."""
    values = np.concatenate([_counted(dataset) for dataset in datasets])
    whole_rows, rest = np.split(values, [len(values) - len(values) % _ROW_LENGTH])
    parts = [part for part in (whole_rows.reshape(-1, _ROW_LENGTH), rest[None]) if part.size]

    def describe(_user: object, index: int, volume: Any) -> Any:
        rows, volume = parts[index], volume.contents
        volume.samples, volume.type = rows.ctypes.data, type_code(rows.dtype)
        volume.dims = rows.shape[1], 1, len(rows)
        return c.OK

    listed = c.Parts(type=type_code(values.dtype), count=len(parts))
    listed.get = type(listed.get)(describe)
    result = Result(c.Chain(threshold_rule=rule, parts=ctypes.pointer(listed)))
    call.check(library.isoslab_run(call.context, result.chain, ctypes.byref(result.pointer)))
    return float(result.pointer.contents.threshold)
