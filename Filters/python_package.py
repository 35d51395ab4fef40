"""Isoslab's VTK classes."""

from .vtkIsoslabFilters import *  # type: ignore[import-not-found]

__all__ = [name for name in dir() if name.startswith("vtkIsoslab") and name != "vtkIsoslabFilters"]


def __getattr__(name: str) -> object:
    """The mapper loads OpenGL, so it is imported only for those who ask for it."""
    if name != "vtkIsoslabMapper":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .vtkIsoslabRendering import vtkIsoslabMapper  # type: ignore[import-not-found]

    return vtkIsoslabMapper
