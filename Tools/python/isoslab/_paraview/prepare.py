"""Isoslab Prepare."""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from vtkmodules.util.numpy_support import get_numpy_array_type
from vtkmodules.vtkCommonDataModel import vtkImageData

from .. import _bindings as c
from .._context import Context, Report
from .._errors import ArgumentError, Error
from .._grid import prepared
from .._options import set_properties
from .._samples import type_code
from .arrays import GHOSTS, add_field, add_reports
from .datasets import place_of
from .images import add_samples
from .whole import WholeFilter


def preparation_of(properties: Mapping[str, Any]) -> c.Preparation:
    box = place_of(properties["CropBox"])
    steps = c.Preparation(
        has_crop=properties["UseCropBox"],
        crop_start=box.start,
        crop_dims=box.dims,
        border=tuple(properties["CropBorder"]),
        cylinder=properties["Cylinder"],
    )
    if steps.cylinder == c.CYLINDER_GIVEN:
        steps.cylinder_centre = tuple(properties["CylinderCenter"])
        steps.cylinder_radius = properties["CylinderRadius"]
    set_properties(steps, properties, "PREPARATION")
    return steps


def describe_prepared(context: Context, volume: c.Volume, steps: c.Preparation) -> c.Volume:
    """Gives the volume the steps."""
    volume.preparation = ctypes.pointer(steps)
    return context.run(lambda call: prepared(call, volume), {})


def add_cylinder(output: Any, report: Report, volume: c.Volume) -> None:
    if report.cylinder:
        y, x, radius = report.cylinder
        add_field(output, "IsoslabCylinder", x + volume.start[0], y + volume.start[1], radius)


class vtkIsoslabPrepare(WholeFilter):
    output_types: ClassVar = {"Output": "vtkImageData"}

    def announced_image(self, _port: str) -> c.Volume | None:
        if volume := self.announced_input():
            announced = vtkImageData.GetScalarType(self.GetInputInformation())
            volume.type = type_code(np.dtype(get_numpy_array_type(announced)))
            with contextlib.suppress(Error):  # execute() meets the same failure, and reports it.
                return describe_prepared(self.kept.context, volume, preparation_of(self.properties))
        return None

    def execute(self, outputs: dict[str, Any]) -> None:
        scan, output = self.scan(), outputs["Output"]
        if scan is None:
            return
        if "point" in scan.flags and (scan.flags["point"] & c.POINT_HIDDEN).any():
            raise ArgumentError(
                "The input has hidden points, which the steps would take for samples. "
                "Put a cylinder in the last Isoslab Prepare of a pipeline."
            )
        volume, steps = scan.describe(), preparation_of(self.properties)
        volume.point_flags = volume.cell_flags = None
        image = describe_prepared(self.kept.context, volume, steps)
        goal = {
            "prepared_start": image.start,
            "prepared_dims": image.dims,
            "prepared_samples": add_samples(output, image, scan.name, image.type),
        }
        if steps.cylinder:
            goal["prepared_flags"] = add_samples(output, image, GHOSTS, c.UINT8)
        _, report = self.run(lambda call: (call.run_chain(volume, **goal), call.report()))
        output.GetFieldData().PassData(scan.data.GetFieldData())
        add_cylinder(output, report, volume)
        add_reports(output, [report])
