"""Isoslab's VTK classes."""

from . import vtkIsoslabFilters  # type: ignore[attr-defined]
from .vtkIsoslabFilters import *  # type: ignore[import-not-found]

__all__ = [name for name in dir(vtkIsoslabFilters) if name.startswith("vtkIsoslab")]
