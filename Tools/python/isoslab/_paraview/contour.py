"""Isoslab Contour and Isoslab Slice."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
from vtkmodules import vtkCommonDataModel as model
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline
from vtkmodules.vtkFiltersCore import vtkContourFilter, vtkCutter

from .. import _bindings as c
from .._context import Report
from .._contour import set_levels
from .._errors import ArgumentError, TooManyTrianglesError
from .._mesh import make_mesh
from .._native import library
from .._options import set_properties
from .algorithm import Algorithm
from .arrays import add_field, add_reports, named
from .blocks import Averaging, average_with_vtk, find_threshold
from .datasets import Choice, Dataset, place_of
from .simplify import finish_surface
from .surfaces import contour_options, fill_surface, has_levels, needs_whole_image, reshapes_mesh


def _places(blocks: Any) -> Iterator[Any]:
    """An iterator, at each leaf in turn."""
    place = blocks.NewIterator()
    place.InitTraversal()
    while not place.IsDoneWithTraversal():
        yield place
        place.GoToNextItem()


def _leaves(data: Any) -> dict[int, Any]:
    """The datasets that have cells, by their flat indices."""
    found = {0: data}
    if data.IsA("vtkCompositeDataSet"):
        found = {at.GetCurrentFlatIndex(): at.GetCurrentDataObject() for at in _places(data)}
    if any(leaf.IsA("vtkHyperTreeGrid") for leaf in found.values()):
        raise ArgumentError("Only the compiled plugin takes hyper-tree grids.")
    return {
        i: leaf for i, leaf in found.items() if leaf.IsA("vtkDataSet") and leaf.GetNumberOfCells()
    }


def _take_finishing(options: c.ContourOptions) -> c.FinishOptions | None:
    """The library finishes a volume's surface as it makes it, and any other afterwards."""
    if not reshapes_mesh(options):
        return None
    later = c.FinishOptions(welds=True)
    for member in ("fill_cavities", "smooth_steps", "simplify", "target_triangles"):
        setattr(later, member, getattr(options, member))
        setattr(options, member, 0)
    return later


class _SurfaceFilter(Algorithm):
    """Makes a surface for each block."""

    input_types = ("vtkDataSet",)
    output_types: ClassVar = {"Output": "vtkPolyData"}

    def RequestDataObject(self, _request: Any, _inputs: Any, _outputs: Any) -> int:
        """The executive makes an output of this class. AMR cannot hold surfaces."""
        data, name = self.input(), "vtkPolyData"
        if data is not None and data.IsA("vtkCompositeDataSet"):
            name = "vtkMultiBlockDataSet" if data.IsA("vtkUniformGridAMR") else data.GetClassName()
        self.GetOutputPortInformation(0).Set(model.vtkDataObject.DATA_TYPE_NAME(), name)
        return 1

    def finish(self, outputs: Any) -> None:
        """The ranks must agree on the structure, also after a failure."""
        output = self.GetOutputData(outputs, 0)
        if output.IsA("vtkCompositeDataSet") and not list(_places(output)):
            output.CopyStructure(self.input())

    def is_piece(self) -> bool:
        return bool(self.GetOutputInformation(0).Get(Pipeline.UPDATE_NUMBER_OF_PIECES()) > 1)

    def whole_extent(self) -> Sequence[int] | None:
        return None if self.input().IsA("vtkCompositeDataSet") else self.whole_input_extent()

    def datasets(
        self, leaves: dict[int, Any], choice: Choice | None, *more: Any
    ) -> dict[int, Dataset]:
        """Those of the last update, unless the input or one of the arguments has changed."""
        original, with_attributes = (
            self.original_input(),
            self.properties.get("InterpolateAttributes", 1),
        )
        times = tuple(data.GetMTime() for data in (original, *_leaves(original).values()))
        key = times, tuple(leaves), choice, with_attributes, *more
        if key not in self.kept.inputs:
            self.kept.inputs.clear()
            made = {i: Dataset(leaf, choice, bool(with_attributes)) for i, leaf in leaves.items()}
            self.kept.inputs[key] = made
        found: dict[int, Dataset] = self.kept.inputs[key]
        return found

    def with_vtk(self, dataset: Dataset, options: c.ContourOptions) -> Any:
        """VTK's own filter for the dataset, with its input."""
        raise NotImplementedError

    def _surface(
        self, dataset: Dataset, options: c.ContourOptions, rule: int, output: Any
    ) -> list[Report]:
        if not dataset.is_for_the_core():
            whole = self.whole_extent()
            if dataset.is_structured and whole and min(place_of(whole).dims) > 1:
                return []  # A flat piece, whose cells other ranks have.
            if (
                needs_whole_image(options)
                or options.cap
                or options.with_patches
                or reshapes_mesh(options)
            ):
                raise ArgumentError("These options need a volume; VTK contours this input.")
            algorithm = self.with_vtk(dataset, options)
            for i in range(options.isovalue_count):
                algorithm.SetValue(i, options.isovalues[i])
            algorithm.Update()
            output.ShallowCopy(algorithm.GetOutput())
            return [Report("vtk", 0, 0, 0, 0, 0)]
        described = dataset.describe(self.whole_extent())
        later = None if dataset.is_structured else _take_finishing(options)
        result = self.run(lambda call: make_mesh(call, described, options, rule))
        if seams := self.kept.inputs.get("seams"):
            seams.close(dataset, options, result.mesh.points)
        output.GetFieldData().PassData(dataset.data.GetFieldData())
        fill_surface(output, result, dataset.name, dataset.carried)
        if rule:
            set_levels(options, [result.threshold])
        report = result.mesh.report
        return [report, finish_surface(self, output, later, output)] if later else [report]

    def fill(
        self, output: Any, datasets: dict[int, Dataset], options: c.ContourOptions, rule: int = 0
    ) -> None:
        if not output.IsA("vtkCompositeDataSet"):
            for only in datasets.values():
                add_reports(output, self._surface(only, options, rule, output))
            return
        output.CopyStructure(self.input())
        reports, count = [], 0
        for place in _places(self.input()):
            surface = model.vtkPolyData()
            if dataset := datasets.get(place.GetCurrentFlatIndex()):
                own = self._surface(dataset, options, rule, surface)
                add_reports(surface, own)
                reports += own
            output.SetDataSet(place, surface)
            count += surface.GetNumberOfPolys()
            if 0 < options.maximum_triangles < count:
                raise TooManyTrianglesError(
                    f"The surface has more than the maximum of {options.maximum_triangles} triangles."
                )
        add_reports(output, reports)


class vtkIsoslabContour(_SurfaceFilter):
    def RequestUpdateExtent(self, _request: Any, _inputs: Any, outputs: Any) -> int:
        """A layer of ghost cells gives the pieces the normals of the whole. Averages need another."""
        asked, ghosts = outputs.GetInformationObject(0), Pipeline.UPDATE_NUMBER_OF_GHOST_LEVELS()
        if asked.Get(Pipeline.UPDATE_NUMBER_OF_PIECES()) > 1:
            choice = Choice.of(self)
            layers = 1 if choice.name and not choice.is_on_cells else 2
            self.GetInputInformation().Set(ghosts, asked.Get(ghosts) + layers)
        return 1

    def with_vtk(self, dataset: Dataset, options: c.ContourOptions) -> Any:
        assert dataset.samples is not None
        copy, algorithm = dataset.data.NewInstance(), vtkContourFilter()
        copy.ShallowCopy(dataset.data)
        if not self.properties["InterpolateAttributes"]:
            copy.CopyStructure(dataset.data)
            copy.GetPointData().Initialize()
            copy.GetCellData().Initialize()
        samples = dataset.samples[:, 0 if dataset.is_on_cells else dataset.component]
        copy.GetPointData().RemoveArray(dataset.name or "")
        place = copy.GetPointData().AddArray(named(samples, dataset.name))
        copy.GetPointData().SetActiveAttribute(place, model.vtkDataSetAttributes.SCALARS)
        algorithm.SetInputData(copy)
        algorithm.SetComputeScalars(options.with_scalars)
        algorithm.SetComputeNormals(False)
        return algorithm

    def _chosen_leaves(self, choice: Choice) -> dict[int, Any]:
        """Those that have the array. ParaView's own averages would leave gaps between blocks."""
        leaves = _leaves(self.original_input())
        if all(choice.find(leaf)[0] is None for leaf in leaves.values()):
            leaves = _leaves(self.input())  # Its post filter makes such arrays as NAME_X.
        chosen = {i: leaf for i, leaf in leaves.items() if choice.find(leaf)[0] is not None}
        # A dataset without the array then says so.
        return chosen if chosen or (self.is_piece() and len(leaves) > 1) else leaves

    def _require_support(self, datasets: Sequence[Dataset], options: c.ContourOptions) -> None:
        is_piece, whole = self.is_piece(), self.whole_extent()
        if whole and datasets[0].is_structured:
            is_piece = datasets[0].data.GetExtent() != whole
        if is_piece and (needs_whole_image(options) or self.properties["AutomaticIsovalue"]):
            raise ArgumentError("Components, labels and AutomaticIsovalue need it all on one rank.")
        if (is_piece or len(datasets) > 1) and reshapes_mesh(options):
            raise ArgumentError(
                "Blocks and pieces that are smoothed or simplified apart would leave cracks. "
                "Apply Merge Blocks, Extract Surface and Isoslab Simplify to the plain contour."
            )
        if len(datasets) > 1 and (options.largest_component or options.smallest_component_size):
            raise ArgumentError("Components need a single image, since they may span blocks.")
        for dataset in datasets:
            if options.by_label and dataset.is_on_cells:
                raise ArgumentError(
                    f"Labels must be on points, but '{dataset.name}' is on cells, and averages "
                    "would be false labels. Resample To Image moves them without averaging."
                )

    def execute(self, outputs: dict[str, Any]) -> None:
        choice, rule = Choice.of(self), self.properties["AutomaticIsovalue"]
        leaves = self._chosen_leaves(choice)
        if not leaves or not has_levels(self.properties):
            return
        options = contour_options(self.properties)
        datasets = self.datasets(leaves, choice, options.method)
        listed = list(datasets.values())
        self._require_support(listed, options)
        if on_cells := [d for d in listed if d.samples is None and d.is_for_the_core()]:
            self.kept.inputs["seams"] = self.run(
                Averaging(on_cells, options.method, self.is_piece())
            )
        for dataset in (each for each in listed if each.samples is None):
            average_with_vtk(dataset)
        first = listed[0]
        is_plain = (
            first.data.IsA("vtkImageData") and first.is_for_the_core() and not first.is_on_cells
        )
        if rule and not (len(listed) == 1 and is_plain and "cell" not in first.flags):
            set_levels(options, [self.run(lambda call: find_threshold(call, listed, rule))])
            rule = c.THRESHOLD_GIVEN
        self.fill(outputs["Output"], datasets, options, rule)
        if self.properties["AutomaticIsovalue"]:
            add_field(outputs["Output"], "IsoslabIsovalue", options.isovalues[0])


class vtkIsoslabSlice(_SurfaceFilter):
    def SetCutFunction(self, plane: Any) -> None:
        self.watch("plane", plane)

    def SetHyperTreeGridCutFunction(self, _plane: Any) -> None:
        pass

    def with_vtk(self, dataset: Dataset, options: c.ContourOptions) -> Any:
        plane, algorithm = model.vtkPlane(), vtkCutter()
        plane.SetOrigin(options.plane_origin[:])
        plane.SetNormal(options.plane_normal[:])
        algorithm.SetCutFunction(plane)
        algorithm.SetInputData(dataset.data)
        return algorithm

    def _options(self, datasets: Sequence[Dataset]) -> c.ContourOptions:
        options = c.ContourOptions(by_plane=True, normals=c.NORMALS_NONE, with_offsets=True)
        set_properties(options, self.properties, "CONTOUR")
        # A plane's offset shows only in its values.
        plane, normal = self.watched("plane"), [0.0] * 3
        plane.FunctionGradient(plane.GetOrigin(), normal)
        value = plane.FunctionValue(plane.GetOrigin())
        options.plane_origin = tuple(np.subtract(plane.GetOrigin(), np.multiply(normal, value)))
        options.plane_normal = tuple(normal)
        set_levels(options, self.properties["ContourValues"] or [0.0])
        rears = (c.Rear * len(datasets))()
        for rear, data in zip(rears, (dataset.data for dataset in datasets)):
            is_image = data.IsA("vtkImageData")
            image = place_of(self.whole_extent() or data.GetExtent(), data) if is_image else None
            library.isoslab_find_rear(image, options, rear)
        levels = (ctypes.c_double * options.isovalue_count)()
        library.isoslab_plane_levels(options, rears, len(rears), levels)
        set_levels(options, levels[:])
        return options

    def execute(self, outputs: dict[str, Any]) -> None:
        if self.properties["PreserveInputCells"]:
            raise ArgumentError("This cuts cells. For a crinkle slice, use ParaView's Slice.")
        datasets = self.datasets(_leaves(self.input()), None)
        self.fill(outputs["Output"], datasets, self._options(list(datasets.values())))
