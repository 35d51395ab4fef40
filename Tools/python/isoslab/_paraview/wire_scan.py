"""Isoslab Wire Scan."""

from __future__ import annotations

import os
from typing import Any, ClassVar

from .. import _bindings as c
from .._context import Call, Report
from .._depths import WireScan, WireSettings
from .._errors import ArgumentError, Error
from .._native import io
from .._options import set_properties
from .algorithm import Algorithm
from .arrays import add_reports, named
from .images import EMPTY, add_samples, announce
from .whole import is_first_rank


class vtkIsoslabWireScanReader(Algorithm):
    output_types: ClassVar = {"Stack": "vtkImageData"}

    def CanReadFile(self, name: str | None) -> int:
        return int(bool(name) and io.isoslab_is_wire_scan(os.fsencode(name or "")))

    def _open(self) -> WireScan:
        properties, settings = self.properties, WireSettings()
        if not properties["FileName"] or not properties["GeometryFileName"]:
            raise ArgumentError(
                "Set FileName to a wire scan, and GeometryFileName to its geoN XML file."
            )
        set_properties(settings, properties, "WIRE_SCAN")
        options = settings.options
        options.start, options.end = properties["DepthRange"]
        options.resolution, options.edge = properties["DepthResolution"], properties["Edge"]
        names = properties["FileName"], properties["GeometryFileName"]
        return self.kept.context.run(lambda call: WireScan(call, *names, settings), {})

    def RequestInformation(self, _request: Any, _inputs: Any, outputs: Any) -> int:
        try:
            grid = self._open().grid
        except Error:  # ParaView asks before the user could name the geometry.
            grid = None
        announce(outputs.GetInformationObject(0), grid)
        return 1

    def execute(self, outputs: dict[str, Any]) -> None:
        if not is_first_rank():
            return
        scan = self._open()
        scan.options.stack = add_samples(outputs["Stack"], scan.grid, "Intensity", c.FLOAT32)

        def job(call: Call) -> Report:
            scan.resolve(call)
            return call.report()

        add_reports(outputs["Stack"], [self.run(job)])
        scan.tell_notes()
        outputs["Profile"].AddColumn(named(scan.depths, "Depth"))
        outputs["Profile"].AddColumn(named(scan.profile, "Intensity"))

    def finish(self, outputs: Any) -> None:
        stack = self.GetOutputData(outputs, 0)
        if stack.GetPointData().GetNumberOfArrays() == 0:
            stack.SetExtent(EMPTY)
