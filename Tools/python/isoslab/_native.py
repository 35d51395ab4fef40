"""Finds the shared library and the command, and declares the library's functions."""

from __future__ import annotations

import ctypes
import json
from pathlib import Path

from . import _bindings as c

_PACKAGE = Path(__file__).parent


def installed(part: str) -> Path:
    """Where the build put the "library" or the "command"."""
    relative: str = json.loads((_PACKAGE / "paths.json").read_text())[part]
    return (_PACKAGE.resolve() / relative).resolve()


def _load() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(str(installed("library")))
    except OSError as error:
        raise ImportError(f"Isoslab's library is not built, or does not load: {error}") from error
    for name, (result, *arguments) in c.PROTOTYPES.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    return loaded


library = _load()
