"""Isoslab Flow."""

from __future__ import annotations

import ctypes
from typing import Any, ClassVar

from .. import _bindings as c
from .._context import Call
from .._flow import planned_axes
from .._native import io, library
from .._options import set_properties
from .arrays import add_reports, fill_table
from .images import add_samples
from .measure import pore_space, unit_of
from .whole import WholeFilter, is_first_rank


def _fields(options: c.FlowOptions, axes: int) -> list[c.FlowField]:
    fields = (c.FlowField * c.MAX_FLOW_FIELDS)()
    return list(fields[: library.isoslab_list_flow_fields(options, axes, fields)])


class vtkIsoslabFlow(WholeFilter):
    output_types: ClassVar = {"Fields": "vtkImageData"}

    def announced_image(self, _port: str) -> c.Volume | None:
        volume = self.announced_input() if self.properties["GenerateFields"] else None
        if volume:
            volume.type = c.FLOAT32
        return volume

    def finish(self, outputs: Any) -> None:
        """The image keeps its grid after a failure too, or a view would ask for the work again."""
        whole = self.whole_input_extent()
        if whole and self.properties["GenerateFields"] and is_first_rank():
            self.GetOutputData(outputs, 0).SetExtent(whole)
        else:
            super().finish(outputs)

    def execute(self, outputs: dict[str, Any]) -> None:
        scan = self.scan()
        if scan is None:
            return
        options, image = c.FlowOptions(), outputs["Fields"]
        image.GetFieldData().PassData(scan.data.GetFieldData())
        set_properties(options, self.properties, "FLOW")
        volume, rule = pore_space(scan, self.properties, options)
        unit = unit_of(scan, self.properties["Unit"] or "")
        goal = {"flow": ctypes.pointer(options)}
        names = {}  # by the arrays' addresses

        def job(call: Call) -> Any:
            axes = planned_axes(call, volume, options) if self.properties["GenerateFields"] else 0
            for field in _fields(options, axes):
                name = field.name.decode()
                address = add_samples(image, volume, name, c.FLOAT32, field.component_count)
                ctypes.cast(field.place, ctypes.POINTER(ctypes.c_void_p))[0] = address
                names[address] = name
            return call.run_chain(volume, threshold_rule=rule, **goal), call.report()

        result, report = self.run(job)
        # A round plug has fewer axes than were planned.
        points = image.GetPointData()
        arrays = {address: points.GetArray(name) for address, name in names.items()}
        points.Initialize()
        for field in _fields(options, result.pointer.contents.flow.contents.axes if names else 0):
            array = arrays[ctypes.cast(field.place, ctypes.POINTER(ctypes.c_void_p))[0]]
            array.SetName(field.name.decode())
            role = points.VECTORS if field.component_count == 3 else points.SCALARS
            index = points.AddArray(array)
            if points.GetAttribute(role) is None:
                points.SetActiveAttribute(index, role)
        made = io.isoslab_tabulate_flow(c.Chain(**goal), result.pointer, unit.encode())
        fill_table(made, outputs["Summary"])
        add_reports(outputs["Summary"], [report])
