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


def unit_of(scan: Dataset, unit: str) -> str:
    """The unit that is given, or else the input's, which may be empty."""
    if unit and not io.isoslab_unit_in_metres(unit.encode()):
        raise ArgumentError(f'Unit is "{unit}", which is no unit of length such as um or mm.')
    stated = scan.data.GetFieldData().GetAbstractArray("IsoslabUnit")
    has_own = stated is not None and stated.IsA("vtkStringArray") and stated.GetNumberOfValues()
    return unit or (stated.GetValue(0) if has_own else "")


class vtkIsoslabMeasure(WholeFilter):
    output_types: ClassVar = {"Labels": "vtkImageData", "Thickness": "vtkImageData"}

    def announced_image(self, port: str) -> c.Volume | None:
        properties = self.properties
        is_made, type_code = {
            "Labels": (properties["GenerateLabels"], c.UINT32),
            "Thickness": (
                properties["GenerateThickness"] and properties["ComputePoreSizes"],
                c.FLOAT32,
            ),
        }[port]
        volume = self.announced_input() if is_made and not properties["ByLabel"] else None
        if volume:
            volume.type = type_code
        return volume

    def pore_goal(self, scan: Dataset, outputs: dict[str, Any]) -> tuple[c.Volume, dict[str, Any]]:
        properties = self.properties
        options = c.MeasureOptions(with_histogram=True)
        set_properties(options, properties, "MEASURE")
        volume, options.threshold_rule = pore_space(scan, properties, options)
        if properties["GenerateLabels"]:
            options.labels = add_samples(outputs["Labels"], volume, "Label", c.UINT32)
        goal = {"measure": ctypes.pointer(options), "with_paths": properties["ComputeDistances"]}
        if properties["ComputePoreSizes"]:
            unit = unit_of(scan, properties["Unit"] or "")
            sizes = c.PoreSizeOptions(metres_per_unit=io.isoslab_unit_in_metres(unit.encode()))
            set_properties(sizes, properties, "PORE_SIZES")
            if properties["GenerateThickness"]:
                sizes.thickness = add_samples(outputs["Thickness"], volume, "PoreRadius", c.FLOAT32)
            goal["pore_sizes"] = ctypes.pointer(sizes)
        return volume, goal

    def execute(self, outputs: dict[str, Any]) -> None:
        scan = self.scan()
        if scan is None:
            return
        if self.properties["ByLabel"]:
            phases = c.PhaseOptions(connectivity=self.properties["Connectivity"])
            volume, goal = scan.describe(), {"phases": ctypes.pointer(phases)}
            volume.cell_flags = None
        else:
            volume, goal = self.pore_goal(scan, outputs)
        result, report = self.run(lambda call: (call.run_chain(volume, **goal), call.report()))
        for name, table in outputs.items():
            if table.IsA("vtkTable"):
                made = io.isoslab_tabulate_measures(result.pointer, name.encode(), volume.type)
                fill_table(made, table)
        add_reports(outputs["Summary"], [report])
