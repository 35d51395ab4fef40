"""Isoslab's VTK classes."""

from .vtkIsoslabFilters import *  # type: ignore[import-not-found]

__all__ = [name for name in dir() if name.startswith("vtkIsoslab") and name != "vtkIsoslabFilters"]
