"""Isoslab's VTK classes."""

from .vtkIsoslabFilters import (  # type: ignore[import-not-found]
    vtkIsoslabContour,
    vtkIsoslabContourAlgorithm,
    vtkIsoslabContourFile,
    vtkIsoslabVolumeReader,
)

__all__ = [
    "vtkIsoslabContour",
    "vtkIsoslabContourAlgorithm",
    "vtkIsoslabContourFile",
    "vtkIsoslabVolumeReader",
]
