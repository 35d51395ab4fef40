"""Finds the shared libraries and the command, and declares the libraries' functions."""

from __future__ import annotations

import ctypes
import functools
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

from . import _bindings as c
from ._errors import ArgumentError, OutOfMemoryError, error_for

if TYPE_CHECKING:
    from typing_extensions import Self

Name = Union[str, "os.PathLike[str]"]
_PACKAGE = Path(__file__).parent


def installed(part: str) -> Path:
    """Where the build put the "library", the "io" library or the "command"."""
    relative: str = json.loads((_PACKAGE / "paths.json").read_text())[part]
    return (_PACKAGE.resolve() / relative).resolve()


def _load(part: str, mode: int = ctypes.DEFAULT_MODE) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(installed(part)), mode)
    except OSError as error:
        raise ImportError(f"Isoslab's library is not built, or does not load: {error}") from error


def _declare(loaded: ctypes.CDLL, name: str, prototype: list[Any]) -> Any:
    function = getattr(loaded, name)
    function.restype, *function.argtypes = prototype
    return function


class _FileLibrary:
    """Loads on first use, since it brings the libraries of all file formats with it."""

    @functools.cached_property
    def _loaded(self) -> ctypes.CDLL:
        # A program such as ParaView has its own HDF5 and libtiff, which must not stand in for ours.
        return _load("io", getattr(os, "RTLD_DEEPBIND", 0))

    def __getattr__(self, name: str) -> Any:
        if name not in c.IO_PROTOTYPES:
            raise AttributeError(name)
        setattr(self, name, _declare(self._loaded, name, c.IO_PROTOTYPES[name]))
        return getattr(self, name)


library, io = _load("library"), _FileLibrary()
for _name, _prototype in c.PROTOTYPES.items():
    _declare(library, _name, _prototype)


def encode_path(path: Name) -> bytes:
    name = os.fsencode(path)
    if b"\0" in name:
        raise ArgumentError("a file's name cannot hold a null character")
    return name


def unit_in_metres(unit: str) -> float:
    """0 if it is not known. Without a unit, the file library need not load."""
    return float(io.isoslab_unit_in_metres(unit.encode())) if unit else 0.0


class Handle:
    """An object of the file library that has isoslab_KIND_create(), _error() and _destroy()."""

    address: int | None = None
    _process_id = staticmethod(os.getpid)  # At exit, the module's names may be gone before this is.

    def __init__(self, kind: str) -> None:
        self._destroy = getattr(io, f"isoslab_{kind}_destroy")
        self._error = getattr(io, f"isoslab_{kind}_error")
        self._process = os.getpid()
        self.address = getattr(io, f"isoslab_{kind}_create")()
        if not self.address:
            raise OutOfMemoryError(f"there is no memory for a {kind}")

    def error(self) -> str:
        return os.fsdecode(self._error(self.address))

    def check(self, status: int) -> None:
        if status != c.OK:
            raise error_for(status, self.error())

    def close(self) -> None:
        address, self.address = self.address, None
        if address and self._process == self._process_id():  # A forked child lacks its threads.
            self._destroy(address)

    __del__ = close

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()
