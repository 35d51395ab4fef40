"""Announces and fills outputs that are images."""

from __future__ import annotations

import math
from typing import Any

from vtkmodules.util.numpy_support import get_vtk_array_type
from vtkmodules.vtkCommonDataModel import vtkDataObject
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline

from .. import _bindings as c
from .._samples import TYPES
from .arrays import new_array

EMPTY = (0, -1, 0, -1, 0, -1)


def extent_of(volume: c.Volume) -> tuple[int, ...]:
    ends = ((first, first + length - 1) for first, length in zip(volume.start, volume.dims))
    return tuple(index for pair in ends for index in pair)


def announce(information: Any, volume: c.Volume | None) -> None:
    volume = volume or c.Volume()
    information.Set(Pipeline.WHOLE_EXTENT(), extent_of(volume), 6)
    information.Set(vtkDataObject.ORIGIN(), volume.origin[:], 3)
    information.Set(vtkDataObject.SPACING(), volume.spacing[:], 3)
    information.Set(vtkDataObject.DIRECTION(), volume.direction[:], 9)
    information.Remove(vtkDataObject.POINT_DATA_VECTOR())
    information.Remove(vtkDataObject.CELL_DATA_VECTOR())
    vtkDataObject.SetPointDataActiveScalarInfo(
        information, get_vtk_array_type(TYPES[volume.type]), 1
    )


def add_samples(
    image: Any, volume: c.Volume, name: str | None, type_code: int, components: int = 1
) -> int:
    """Gives the image the volume's grid and a new array, and returns the array's address.

    The first array becomes the active scalars.
    """
    array, address = new_array(name, (math.prod(volume.dims), components), TYPES[type_code])
    image.SetExtent(extent_of(volume))
    image.SetOrigin(volume.origin[:])
    image.SetSpacing(volume.spacing[:])
    image.SetDirectionMatrix(volume.direction[:])
    points = image.GetPointData()
    if points.GetNumberOfArrays() == 0 and components == 1:
        points.SetScalars(array)
    else:
        points.AddArray(array)
    return address
