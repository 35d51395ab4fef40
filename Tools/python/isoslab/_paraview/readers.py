"""Isoslab Volume Reader and Isoslab Contour File."""

from __future__ import annotations

import bisect
import ctypes
import os
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkDataObject
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline

from .. import _bindings as c
from .._context import Call, warn
from .._errors import ArgumentError, Error
from .._mesh import FullMesh, make_mesh
from .._native import io
from .._options import set_properties
from .._samples import attach_samples, type_code
from .._source import File, FileStream
from .algorithm import Algorithm
from .arrays import add_field, add_reports, named, tuples_of
from .datasets import place_of
from .images import EMPTY, add_samples, announce, extent_of
from .prepare import add_cylinder, describe_prepared, preparation_of
from .surfaces import contour_options, fill_surface, has_levels, needs_whole_image, reshapes_mesh

# Slices are decoded in parallel, so a batch must be thick enough for every core.
_SLICES_PER_PROGRESS_STEP = 64


def _source_options(properties: Mapping[str, Any]) -> c.SourceOptions:
    options = c.SourceOptions(
        raw_dims=tuple(properties["RawDimensions"]),
        raw_big_endian=properties["RawBigEndian"],
        has_spacing=any(properties["Spacing"]),
        spacing=tuple(properties["Spacing"]),
        has_origin=any(properties["Origin"]) or properties["IgnoreFileOrigin"],
        origin=tuple(properties["Origin"]),
        single_file=not properties["ReadAsStack"],
        has_channel=properties["Channel"] >= 0,
        channel=max(properties["Channel"], 0),
        unit=properties["Unit"].encode(),
    )
    set_properties(options, properties, "READING")
    return options


class _Part:
    """A box of a file, with its place."""

    def __init__(self, file: File, properties: Mapping[str, Any]) -> None:
        firsts, lasts, rates = (
            properties["VOI"][4::-2],
            properties["VOI"][::-2],
            properties["SampleRate"][::-1],
        )
        if min(firsts) < 0 or min(rates) < 1:
            raise ArgumentError("VOI must start at 0 or above, and SampleRate at 1 or above.")
        box = [slice(a, None if b < 0 else b + 1, n) for a, b, n in zip(firsts, lasts, rates)]
        self.file, self.stream = file, FileStream(file)[box]
        self.place = file.placement.part(firsts, rates)
        if 0 in self.stream.shape:
            raise ArgumentError(f"VOI is empty: the file has {file.shape[::-1]} samples.")

    def box(self, extent: Sequence[int] | None = None) -> tuple[FileStream, c.Volume]:
        """All of it, or that extent. The volume has no samples yet."""
        stream, place = self.stream, self.place
        if extent:
            wanted = place_of(extent)
            firsts = [a - b for a, b in zip(wanted.start[::-1], place.start)]
            stream = stream[[slice(a, a + n) for a, n in zip(firsts, wanted.dims[::-1])]]
            place = place.part(firsts, (1, 1, 1))
        volume = place.describe(stream.shape)
        volume.type = type_code(stream.dtype)
        return stream, volume


class _Reader(Algorithm):
    _told: frozenset[str] = frozenset()

    def reading(self) -> Mapping[str, Any]:
        """The properties of Isoslab Volume Reader."""
        raise NotImplementedError

    def CanReadFile(self, name: str | None) -> int:
        return int(bool(name) and io.isoslab_source_can_read(os.fsencode(name or "")))

    def _open(self, step: int) -> File:
        names = [name for name in self.reading()["FileName"] if name]
        self.kept.inputs.pop("file", None)
        file = File(names, _source_options(self.reading()), step, self.budgets())
        self.kept.inputs.update(file=file, step=step)
        return file

    def RequestInformation(self, _request: Any, _inputs: Any, outputs: Any) -> int:
        """A failure waits for the data's turn, since properties may still be half set."""
        information = outputs.GetInformationObject(0)
        information.Remove(Pipeline.TIME_STEPS())
        information.Remove(Pipeline.TIME_RANGE())
        self.kept.inputs.clear()
        try:
            file = self._open(0)
            self.kept.inputs["whole"] = _Part(file, self.reading()).box()[1]
        except Error:
            return 1
        if len(times := file.info.times) > 1:
            information.Set(Pipeline.TIME_STEPS(), times, len(times))
            information.Set(Pipeline.TIME_RANGE(), (times[0], times[-1]), 2)
        return 1

    def requested_part(self, output: Any) -> _Part:
        """At the requested time."""
        asked, kept, step = self.GetOutputInformation(0), self.kept.inputs, 0
        if times := asked.Get(Pipeline.TIME_STEPS()):
            if asked.Has(Pipeline.UPDATE_TIME_STEP()):
                step = bisect.bisect(times, asked.Get(Pipeline.UPDATE_TIME_STEP()), 1) - 1
            output.GetInformation().Set(vtkDataObject.DATA_TIME_STEP(), times[step])
        file = kept.get("file")
        if file is None or kept["step"] != step or file.has_changed(self.budgets()):
            file = self._open(step)
        part = _Part(file, self.reading())
        found, promised = part.box()[1], kept.get("whole")
        if not promised or (found.type, extent_of(found)) != (promised.type, extent_of(promised)):
            raise ArgumentError(
                f"{file.info.files[0]}: its size or type differs from what was opened first."
            )
        add_field(output, "IsoslabUnit", file.placement.unit)
        add_field(output, "IsoslabSpace", file.placement.space)
        for note in (each for each in file.info.notes if each not in self._told):
            warn(f"{self.reading()['FileName'][0]}: {note}")
        self._told |= set(file.info.notes)
        return part

    def _fact(self, values: Sequence[float], dtype: str) -> Any:
        return self.answer(named(np.array(values, dtype), None))

    def GetFileDimensions(self) -> Any:
        file = self.kept.inputs.get("file")
        return self._fact(file.shape[::-1] if file else (0, 0, 0), "i4")

    def GetFileSpacing(self) -> Any:
        file = None if any(self.reading()["Spacing"]) else self.kept.inputs.get("file")
        return self._fact(file.placement.spacing[::-1] if file else (0, 0, 0), "f8")

    def GetFileMayBeRaw(self) -> Any:
        is_raw = "file" not in self.kept.inputs or any(self.reading()["RawDimensions"])
        return self._fact([is_raw], "i4")

    def GetSampleLimits(self) -> Any:
        """They are for the compiled plugin's slider."""
        return self._fact((0, 0), "f8")


class vtkIsoslabVolumeReader(_Reader):
    output_types: ClassVar = {"Output": "vtkImageData"}

    def reading(self) -> Mapping[str, Any]:
        return self.properties

    def RequestInformation(self, request: Any, inputs: Any, outputs: Any) -> int:
        super().RequestInformation(request, inputs, outputs)
        announce(outputs.GetInformationObject(0), self.kept.inputs.get("whole"))
        outputs.GetInformationObject(0).Set(self.CAN_PRODUCE_SUB_EXTENT(), 1)
        return 1

    def execute(self, outputs: dict[str, Any]) -> None:
        output = outputs["Output"]
        part = self.requested_part(output)
        extent = self.GetOutputInformation(0).Get(Pipeline.UPDATE_EXTENT())
        if min(place_of(extent).dims) < 1:
            return
        stream, volume = part.box(extent)
        add_samples(output, volume, part.file.info.array, volume.type)
        slices = tuples_of(output.GetPointData().GetScalars()).reshape(stream.shape)
        with stream.reading(self.budgets()) as read:
            for first in range(0, len(slices), _SLICES_PER_PROGRESS_STEP):
                self.progress(first / len(slices))
                read(first, slices[first : first + _SLICES_PER_PROGRESS_STEP])

    def finish(self, outputs: Any) -> None:
        image = self.GetOutputData(outputs, 0)
        if image.GetPointData().GetNumberOfArrays() == 0:
            image.SetExtent(EMPTY)


class IsoslabVolumeFile(Algorithm):
    """Holds the properties that Isoslab Contour File shares with the reader."""


class IsoslabPreparation(Algorithm):
    """Holds those that it shares with Isoslab Prepare."""


class vtkIsoslabContourFile(_Reader):
    output_types: ClassVar = {"Output": "vtkPolyData"}

    def SetReader(self, reader: Any) -> None:
        self.watch("reader", reader)

    def SetPreparation(self, preparation: Any) -> None:
        self.watch("preparation", preparation)

    def reading(self) -> Mapping[str, Any]:
        properties: Mapping[str, Any] = self.watched("reader").properties
        return properties

    def RequestInformation(self, request: Any, inputs: Any, outputs: Any) -> int:
        outputs.GetInformationObject(0).Set(self.CAN_HANDLE_PIECE_REQUEST(), 1)
        return super().RequestInformation(request, inputs, outputs)

    def _layers(self, volume: c.Volume, is_divisible: bool) -> dict[str, int] | None:
        """This rank's equal share, as members of a chain; None if it has none."""
        asked = self.GetOutputInformation(0)
        count = max(asked.Get(Pipeline.UPDATE_NUMBER_OF_PIECES()), 1) if is_divisible else 1
        piece, layers = asked.Get(Pipeline.UPDATE_PIECE_NUMBER()), volume.dims[2] - 1
        first, end = (layers * min(i, count) // count for i in (piece, piece + 1))
        if first == end:
            return None
        return (
            {"first_layer": volume.start[2] + first, "layer_count": end - first}
            if count > 1
            else {}
        )

    def execute(self, outputs: dict[str, Any]) -> None:
        if not has_levels(self.properties):
            return
        output, rule = outputs["Output"], self.properties["AutomaticIsovalue"]
        part, options = self.requested_part(output), contour_options(self.properties)
        steps = preparation_of(self.watched("preparation").properties)
        # The source crops, since it can pass over what is not needed.
        crop = c.Preparation()
        for member in ("has_crop", "crop_start", "crop_dims", "border"):
            setattr(crop, member, getattr(steps, member))
            setattr(steps, member, getattr(c.Preparation(), member))
        stream, volume = part.box(
            extent_of(describe_prepared(self.kept.context, part.box()[1], crop))
        )
        if min(volume.dims) < 2:
            raise ArgumentError(
                f"A surface needs 2 samples along each axis, unlike {volume.dims[:]}."
            )
        if bytes(steps) != bytes(c.Preparation()):
            volume.preparation = ctypes.pointer(steps)
        layers = self._layers(
            volume, not (volume.preparation or needs_whole_image(options) or reshapes_mesh(options))
        )
        if layers is None:
            return

        def job(call: Call) -> FullMesh:
            attach_samples(volume, stream, call)
            return make_mesh(call, volume, options, rule, **layers)

        result = self.run(job)
        fill_surface(output, result, part.file.info.array, {})
        add_cylinder(output, result.mesh.report, volume)
        add_reports(output, [result.mesh.report])
        if rule:
            add_field(output, "IsoslabIsovalue", result.threshold)
