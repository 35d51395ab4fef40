"""Pictures of meshes, which Jupyter shows inline."""

from __future__ import annotations

import ctypes
import io
import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _bindings as c
from ._context import Call, Report, whole
from ._errors import ArgumentError
from ._grid import as_array
from ._native import library
from ._samples import TYPES


@dataclass(eq=False)
class Picture:
    """A shaded picture. `pixels` is uint8, indexed [row from the top, column, red/green/blue]."""

    pixels: NDArray[np.uint8] = field(repr=False)
    report: Report

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a PNG file, which replaces an older one only when it is complete."""
        require_png(path)
        target = Path(path).resolve()
        with tempfile.TemporaryDirectory(dir=target.parent.resolve(strict=True)) as folder:
            draft = Path(folder, target.name)
            draft.write_bytes(self._repr_png_())
            draft.replace(target)

    def _repr_png_(self) -> bytes:
        from PIL import Image  # Nothing else needs it, and it is slow to load.

        png = io.BytesIO()
        Image.fromarray(self.pixels).save(png, "PNG", compress_level=3)
        return png.getvalue()


def require_png(path: str | os.PathLike[str]) -> None:
    if Path(path).suffix.lower() != ".png":
        raise ArgumentError(f"a picture's name must end in .png, unlike {os.fspath(path)!r}")


def copy_picture(made: c.Picture, report: Report) -> Picture:
    pixels = np.empty((made.height, made.width, 3), np.uint8)
    ctypes.memmove(pixels.ctypes.data, made.pixels, pixels.nbytes)
    return Picture(pixels, report)


def _pair(name: str, value: Any, meaning: str) -> tuple[Any, Any]:
    if np.shape(value) != (2,):
        raise ArgumentError(f"{name} must be {meaning}, not {value!r}")
    return value[0], value[1]


def picture_options(size: Any, view: Any) -> c.PictureOptions:
    options = c.PictureOptions()
    if size is not None:
        width, height = _pair("size", size, "a width and a height")
        options.width = whole("the width", width, 1, c.MAX_PICTURE_LENGTH)
        options.height = whole("the height", height, 1, c.MAX_PICTURE_LENGTH)
    if view is not None:
        azimuth, elevation = _pair("view", view, "an azimuth and an elevation")
        options.azimuth, options.elevation = float(azimuth), float(elevation)
    return options


def triples(name: str, array: Any, narrow: int, wide: int) -> tuple[NDArray[Any], int]:
    """On the host, packed and in one of the two types. A mesh's own arrays are that already."""
    rows = as_array(array)
    if rows.ndim != 2 or rows.shape[1] != 3:
        raise ArgumentError(f"the mesh's {name} have the shape {rows.shape} instead of (n, 3)")
    code = narrow if rows.dtype == TYPES[narrow] else wide
    return np.require(
        rows.astype(TYPES[code], casting="same_kind", copy=False), None, ["C", "A"]
    ), code


def make_picture(
    call: Call,
    arrays: Sequence[Any],
    surface_sizes: Sequence[int],
    levels: Sequence[float],
    options: c.PictureOptions,
) -> Picture:
    """`arrays` are the points, the triangles and the normals or None. `levels` may be empty."""
    mesh = c.DrawnMesh()
    points, mesh.point_type = triples("points", arrays[0], c.FLOAT32, c.FLOAT64)
    triangles, mesh.index_type = triples("triangles", arrays[1], c.INT32, c.INT64)
    mesh.points, mesh.point_count = points.ctypes.data, len(points)
    mesh.triangles, mesh.triangle_count = triangles.ctypes.data, len(triangles)
    if arrays[2] is not None:
        normals, _ = triples("normals", arrays[2], c.FLOAT32, c.FLOAT32)
        if len(normals) != len(points):
            raise ArgumentError(f"the mesh has {len(points)} points but {len(normals)} normals")
        mesh.normals = normals.ctypes.data_as(ctypes.POINTER(ctypes.c_float))
    if sum(surface_sizes) != len(triangles):  # The caller has replaced the triangles.
        surface_sizes = ()
    sizes = (ctypes.c_uint64 * len(surface_sizes))(*surface_sizes)
    nesting = (ctypes.c_double * len(sizes))(*levels) if len(levels) == len(sizes) else None
    made = ctypes.POINTER(c.Picture)()
    try:
        call.check(
            library.isoslab_make_picture(
                call.context, mesh, sizes, nesting, len(sizes), options, ctypes.byref(made)
            )
        )
        return copy_picture(made.contents, call.report())
    finally:
        library.isoslab_picture_destroy(made)
