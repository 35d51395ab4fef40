"""The library's statuses, as exceptions."""

from __future__ import annotations

import os
import re

from . import _bindings as c


class Error(Exception):
    """A call into the library failed."""


class ArgumentError(Error, ValueError):
    """The input or an option is wrong."""


class LimitError(Error, ValueError):
    """The input is beyond one of Isoslab's limits."""


class BudgetError(Error):
    """A memory budget is too small. These are the smallest that work; 0 for one that is enough."""

    needed_host_memory = 0
    needed_device_memory = 0


class OutOfMemoryError(Error, MemoryError):
    """The result or the working memory does not fit."""


class DeviceError(Error, RuntimeError):
    """A device that was asked for by name is missing, or has failed."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class MissingFileError(FileError, FileNotFoundError):
    """There is no file of that name."""


class NotConvergedError(Error, RuntimeError):
    """A solution did not reach its tolerance."""


class TooManyTrianglesError(Error):
    """The mesh is larger than was allowed. These are its true counts."""

    point_count = 0
    triangle_count = 0


_BY_STATUS: dict[int, type[Error]] = {
    c.ERROR_ARGUMENT: ArgumentError,
    c.ERROR_LIMIT: LimitError,
    c.ERROR_BUDGET: BudgetError,
    c.ERROR_MEMORY: OutOfMemoryError,
    c.ERROR_DEVICE: DeviceError,
    c.ERROR_TOO_MANY_TRIANGLES: TooManyTrianglesError,
    c.ERROR_IO: FileError,
    c.ERROR_NOT_CONVERGED: NotConvergedError,
}


def error_for(status: int, message: str, read_path: bytes = b"") -> Error:
    is_plain_name = read_path and not re.search(rb"[*?[]", read_path)
    if status == c.ERROR_IO and is_plain_name and not os.path.exists(read_path):
        return MissingFileError(message)
    return _BY_STATUS.get(status, Error)(message)
