"""Finds the shared library and the command, and declares the library's functions."""

from __future__ import annotations

import ctypes
import json
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from . import _structs as c

_PACKAGE = Path(__file__).parent


def installed(part: str) -> Path:
    """Where the build put the "library" or the "command"."""
    relative: str = json.loads((_PACKAGE / "paths.json").read_text())[part]
    return (_PACKAGE.resolve() / relative).resolve()


_context = c_void_p
_volume = POINTER(c.Volume)
_indices = POINTER(c_int64)

# The result, and then the arguments.
PROTOTYPES: dict[str, list[Any]] = {
    "version": [c_char_p],
    "device_count": [c_size_t],
    "device_at": [POINTER(c.DeviceInfo), c_size_t],
    "backend_problem": [c_char_p, c_char_p],
    "device_holding": [c_char_p, c_void_p],
    "context_create": [_context],
    "context_destroy": [None, _context],
    "set_device": [c_int, _context, c_char_p],
    "set_device_budget": [None, _context, c_uint64],
    "set_host_budget": [None, _context, c_uint64],
    "set_threads": [c_int, _context, c_int],
    "set_progress": [None, _context, c.ProgressFunction, c_void_p],
    "error": [c_char_p, _context],
    "warning": [c_char_p, _context],
    "last_report": [POINTER(c.Report), _context],
    "new_handle": [c_uint64],
    "free": [None, c_void_p],
    "mesh_destroy": [None, POINTER(c.Mesh)],
    "contour": [c_int, _context, _volume, POINTER(c.ContourOptions), POINTER(POINTER(c.Mesh))],
    "describe_prepared": [c_int, _context, _volume, _volume],
    "prepare": [c_int, _context, _volume, _indices, _indices, c_void_p, c_void_p],
    "find_threshold": [c_int, _context, _volume, c_int, POINTER(c_double)],
    "measure": [c_int, _context, _volume, POINTER(c.MeasureOptions), POINTER(POINTER(c.Measures))],
    "measures_destroy": [None, POINTER(c.Measures)],
    "distance": [c_int, _context, _volume, POINTER(c.DistanceOptions), c_void_p],
}


def _load() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(str(installed("library")))
    except OSError as error:
        raise ImportError(f"Isoslab's library is not built, or does not load: {error}") from error
    for name, (result, *arguments) in PROTOTYPES.items():
        function = getattr(loaded, f"isoslab_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded


library = _load()
