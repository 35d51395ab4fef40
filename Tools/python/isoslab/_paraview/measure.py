"""Isoslab Measure."""

from __future__ import annotations

import ctypes
from typing import Any, ClassVar

from vtkmodules.vtkCommonCore import VTK_BIT

from .. import _bindings as c
from .._errors import ArgumentError
from .._native import io
from .._options import set_properties
from .arrays import add_reports, fill_table
from .datasets import Dataset
from .images import add_samples
from .whole import NOT_GIVEN, WholeFilter, threshold_rule


def pore_space(scan: Dataset, properties: dict[str, Any], options: Any) -> tuple[c.Volume, int]:
    """Sets the threshold of options that have their pore side, and gives its rule."""
    options.threshold = properties["Threshold"]
    rule = threshold_rule(properties["AutomaticThreshold"], options.threshold)
    if rule == c.THRESHOLD_GIVEN and options.threshold == NOT_GIVEN:
        raise ArgumentError("AutomaticThreshold is off, so set Threshold.")
    is_mask = scan.array is not None and scan.array.GetDataType() == VTK_BIT
    if is_mask and options.pore == c.PHASE_DEFAULT:
        raise ArgumentError(
            "A mask does not say which side is pore. Set Pore to Above if the ones are, or to Below."
        )
    volume = scan.describe()
    volume.cell_flags = None
    return volume, rule


class vtkIsoslabMeasure(WholeFilter):
    output_types: ClassVar = {"Labels": "vtkImageData"}

    def announced_image(self, _port: str) -> c.Volume | None:
        volume = self.announced_input() if self.properties["GenerateLabels"] else None
        if volume:
            volume.type = c.UINT32
        return volume

    def execute(self, outputs: dict[str, Any]) -> None:
        scan, properties = self.scan(), self.properties
        if scan is None:
            return
        options = c.MeasureOptions(with_histogram=True)
        set_properties(options, properties, "MEASURE")
        volume, options.threshold_rule = pore_space(scan, properties, options)
        if properties["GenerateLabels"]:
            options.labels = add_samples(outputs["Labels"], volume, "Label", c.UINT32)
        goal = {"measure": ctypes.pointer(options), "with_paths": properties["ComputeDistances"]}
        result, report = self.run(lambda call: (call.run_chain(volume, **goal), call.report()))
        for name, table in outputs.items():
            if table.IsA("vtkTable"):
                made = io.isoslab_tabulate_measures(result.pointer, name.encode(), volume.type)
                fill_table(made, table)
        add_reports(outputs["Summary"], [report])
