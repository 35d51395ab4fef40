"""Filters that need all of their input at once. Under MPI, the first rank does the work."""

from __future__ import annotations

from typing import Any, ClassVar

from vtkmodules import vtkCommonDataModel as model
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline
from vtkmodules.vtkFiltersCore import vtkAppendPolyData
from vtkmodules.vtkParallelCore import vtkMultiProcessController

from .. import _bindings as c
from .._errors import ArgumentError
from .algorithm import Algorithm
from .datasets import Choice, Dataset, place_of
from .images import EMPTY, announce

# vtkIsoslabThresholdRule::NotGiven
NOT_GIVEN = 1e-300
_UNLESS_GIVEN = 3


def is_first_rank() -> bool:
    ranks = vtkMultiProcessController.GetGlobalController()
    return ranks is None or bool(ranks.GetLocalProcessId() == 0)


def threshold_rule(rule: int, value: float, unless_given: int = c.THRESHOLD_AUTO) -> int:
    """The property's rules have the library's numbers, but for `Unless Given`."""
    if rule != _UNLESS_GIVEN:
        return rule
    return unless_given if value == NOT_GIVEN else int(c.THRESHOLD_GIVEN)


class WholeFilter(Algorithm):
    input_types: ClassVar[tuple[str, ...]] = ("vtkImageData",)

    def announced_image(self, _port: str) -> c.Volume | None:
        """The grid and type of an output that is an image, or None if it is empty."""
        raise NotImplementedError

    def announced_input(self) -> c.Volume | None:
        """The input's grid, as far as it is known before it is made."""
        information, whole = self.GetInputInformation(), self.whole_input_extent()
        if not whole or not self.input().IsA("vtkImageData") or whole[1] < whole[0]:
            return None
        volume = place_of(whole)
        for name in ("origin", "spacing", "direction"):
            key = getattr(model.vtkDataObject, name.upper())()
            if information.Has(key):
                setattr(volume, name, information.Get(key))
        return volume

    def RequestInformation(self, _request: Any, _inputs: Any, outputs: Any) -> int:
        for i, port in enumerate(self.ports):
            information = outputs.GetInformationObject(i)
            information.Set(self.CAN_HANDLE_PIECE_REQUEST(), 1)
            if self.output_types.get(port) == "vtkImageData":
                announce(information, self.announced_image(port))
            else:
                information.Remove(Pipeline.WHOLE_EXTENT())
        return 1

    def RequestUpdateExtent(self, _request: Any, _inputs: Any, _outputs: Any) -> int:
        asking, whole = self.GetInputInformation(), self.whole_input_extent()
        asking.Set(Pipeline.UPDATE_NUMBER_OF_GHOST_LEVELS(), 0)
        if whole and self.input().IsA("vtkImageData"):
            corner = [whole[2 * (i // 2)] for i in range(6)] if whole[1] >= whole[0] else whole
            asking.Set(Pipeline.UPDATE_EXTENT(), whole if is_first_rank() else corner, 6)
            asking.Set(Pipeline.UPDATE_PIECE_NUMBER(), 0)
            asking.Set(Pipeline.UPDATE_NUMBER_OF_PIECES(), 1)
        return 1

    def finish(self, outputs: Any) -> None:
        for i in range(len(self.ports)):
            image = self.GetOutputData(outputs, i)
            if image.IsA("vtkImageData") and image.GetPointData().GetNumberOfArrays() == 0:
                image.SetExtent(EMPTY)
                if len(self.ports) > 1 and is_first_rank():
                    # The pipeline would run again for as long as the image lacks its extent.
                    outputs.GetInformationObject(i).Set(Pipeline.WHOLE_EXTENT(), EMPTY, 6)

    def whole_image(self) -> Any:
        """None if this rank has nothing to do."""
        image, whole = self.input(), self.whole_input_extent()
        if not image.IsA("vtkImageData"):
            raise ArgumentError("The input is a composite dataset, but must be a single image.")
        if not is_first_rank() or (whole and whole[1] < whole[0]):
            return None
        held = image.GetExtent()
        if whole and any(held[i] > whole[i] or held[i + 1] < whole[i + 1] for i in (0, 2, 4)):
            raise ArgumentError(f"The input holds the samples {held} of {whole}, but not all.")
        return image

    def scan(self) -> Dataset | None:
        """The chosen point array of the whole image. It stays on a device until it changes."""
        image = self.whole_image()
        if image is None:
            return None
        choice = Choice.of(self)
        key = choice, self.original_input().GetMTime(), image.GetExtent()
        if key not in self.kept.inputs:
            self.kept.inputs.clear()
            self.kept.inputs[key] = Dataset(image, choice)
        scan: Dataset = self.kept.inputs[key]
        if scan.is_on_cells:
            raise ArgumentError(
                f"The array '{scan.name}' is on cells, but must be on points. "
                "Apply Cell Data to Point Data first."
            )
        return scan

    def whole_surface(self) -> Any:
        """The pieces of all ranks without their ghost cells; None if this is not the first."""
        if not self.input().IsA("vtkPolyData"):
            raise ArgumentError(
                "The input is a composite dataset. Apply Merge Blocks and Extract Surface first."
            )
        piece = model.vtkPolyData()
        piece.ShallowCopy(self.input())
        if piece.GetCellGhostArray() is not None:
            piece.DeepCopy(self.input())
            piece.RemoveGhostCells()
        ranks = vtkMultiProcessController.GetGlobalController()
        if ranks is None or ranks.GetNumberOfProcesses() == 1:
            return piece
        tag = 26017
        if not is_first_rank():
            ranks.Send(piece, 0, tag)
            return None
        joined = vtkAppendPolyData()
        joined.AddInputData(piece)
        for rank in range(1, ranks.GetNumberOfProcesses()):
            piece = model.vtkPolyData()
            ranks.Receive(piece, rank, tag)
            joined.AddInputData(piece)
        joined.Update()
        return joined.GetOutput()
