"""Isoslab Distance."""

from __future__ import annotations

import ctypes
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from vtkmodules.vtkCommonDataModel import vtkDataObject

from .. import _bindings as c
from .._errors import ArgumentError
from .._native import library
from .._options import set_properties
from .._samples import type_code
from .arrays import add_field, add_reports, tuples_of
from .datasets import place_of
from .images import add_samples
from .surfaces import as_triangles
from .whole import NOT_GIVEN, WholeFilter, threshold_rule

_MASK, _SEED_POINTS = 1, 2


def _corners(surface: Any) -> tuple[NDArray[np.float64], bool]:
    """Those of its triangles, in threes, or without faces its points."""
    if surface.GetNumberOfPoints() == 0:
        raise ArgumentError("The input is empty.")
    points = tuples_of(surface.GetPoints().GetData()).astype(np.float64)
    if surface.GetNumberOfPolys() + surface.GetNumberOfStrips() == 0:
        if surface.GetNumberOfLines() > 0:
            raise ArgumentError("The input has lines, but distances are from polygons or points.")
        return points, False
    ids = tuples_of(as_triangles(surface).GetPolys().GetConnectivityArray())[:, 0]
    if not 0 <= ids.min(initial=0) <= ids.max(initial=0) < len(points):
        raise ArgumentError("A cell of the surface names a point that it does not have.")
    return points[ids], True


def _set_points(options: c.DistanceOptions, points: NDArray[Any], are_triangles: bool) -> None:
    options.source = c.FROM_MESH if are_triangles else c.FROM_POINTS
    options.points, options.point_count = points.ctypes.data, points.size // 3
    options.point_type, options.triangle_count = c.FLOAT64, points.size // 9 * are_triangles


class vtkIsoslabDistance(WholeFilter):
    input_types = ("vtkImageData", "vtkPolyData")
    output_types: ClassVar = {"Output": "vtkImageData"}

    def announced_image(self, _port: str) -> c.Volume | None:
        dims = tuple(max(length, 1) for length in self.properties["Dimensions"])
        volume = self.announced_input() if self.input().IsA("vtkImageData") else c.Volume(dims=dims)
        if volume:
            volume.type = c.FLOAT32
        return volume

    def _speed_name(self) -> str | None:
        """The panel calls no array "None"."""
        name: str | None = self.GetInputArrayInformation(1).Get(vtkDataObject.FIELD_NAME())
        return name if name and name != "None" else None

    def _from_surface(self, options: c.DistanceOptions, output: Any) -> None:
        surface = self.whole_surface()
        if surface is None:
            return
        if self._speed_name():
            raise ArgumentError("Speeds need an image as the input.")
        points, are_triangles = _corners(surface)
        _set_points(options, points, are_triangles)
        mesh = c.Mesh(points=options.points, point_count=len(points), point_type=c.FLOAT64)
        grid, dims = c.Volume(), (ctypes.c_int64 * 3)(*self.properties["Dimensions"])
        around = mesh, max(self.properties["Padding"], 0), dims, grid
        self.run(lambda call: call.check(library.isoslab_grid_around(call.context, *around)))
        self._solve(grid, options, c.THRESHOLD_GIVEN, output)

    def _from_image(self, options: c.DistanceOptions, output: Any) -> None:
        image, properties, rule = self.whole_image(), self.properties, c.THRESHOLD_GIVEN
        if image is None:
            return
        grid, seeds = place_of(image.GetExtent(), image), np.array(properties["SeedPoints"], float)
        if properties["Mode"] == _SEED_POINTS:
            _set_points(options, seeds, False)
        elif scan := self.scan():
            grid = scan.describe()
            grid.point_flags = grid.cell_flags = None
            options.source = c.FROM_MASK if properties["Mode"] == _MASK else c.FROM_LEVEL_SET
        if options.source == c.FROM_LEVEL_SET:
            level, choice = properties["Isovalue"], properties["AutomaticIsovalue"]
            rule = threshold_rule(choice, level, c.THRESHOLD_ZERO_OR_AUTO)
            options.isovalue = 0 if level == NOT_GIVEN else level
        if name := self._speed_name():
            array = image.GetPointData().GetArray(name)
            if array is None or array.GetNumberOfComponents() != 1:
                raise ArgumentError(
                    f"The input has no point array of one component named '{name}'."
                )
            speeds = tuples_of(array, image.GetNumberOfPoints())
            speed = place_of(image.GetExtent(), image)
            speed.samples, speed.type = speeds.ctypes.data, type_code(speeds.dtype)
            options.speed = ctypes.pointer(speed)
        self._solve(grid, options, rule, output)

    def _solve(self, grid: c.Volume, options: c.DistanceOptions, rule: int, output: Any) -> None:
        field = add_samples(output, grid, "Distance", c.FLOAT32)
        goal = {"threshold_rule": rule, "distance": ctypes.pointer(options), "distances": field}
        result, report = self.run(lambda call: (call.run_chain(grid, **goal), call.report()))
        add_reports(output, [report])
        if options.source == c.FROM_LEVEL_SET:
            found = result.pointer.contents.threshold if rule else options.isovalue
            add_field(output, "IsoslabIsovalue", found)

    def execute(self, outputs: dict[str, Any]) -> None:
        options = c.DistanceOptions()
        set_properties(options, self.properties, "DISTANCE")
        solve = self._from_image if self.input().IsA("vtkImageData") else self._from_surface
        solve(options, outputs["Output"])
