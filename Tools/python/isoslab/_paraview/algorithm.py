"""What all algorithms share: properties, devices, progress, messages and their part in a pipeline."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

from vtkmodules import vtkCommonCore as core
from vtkmodules import vtkCommonDataModel as model
from vtkmodules.util.vtkAlgorithm import VTKPythonAlgorithmBase
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline

from .._context import Call, Context, Outcome, Settings
from .._devices import devices
from .._errors import BudgetError, Error
from .arrays import texts
from .properties import declare, proxy_of

_MIB = 2**20


class _Aborted(Exception):
    pass


@dataclass
class Kept:
    """What an algorithm keeps between updates, so that a new isovalue uploads nothing."""

    # VTK lets Python's collector clear an observer that nothing else refers to, and then calls it.
    observers: list[object]
    context: Context = field(default_factory=Context)
    inputs: dict[object, Any] = field(default_factory=dict)
    watched: dict[str, tuple[Any, int]] = field(default_factory=dict)


# Not in the Python objects, whose members VTK holds on to for a while after a filter is deleted.
_kept: dict[str, Kept] = {}


def _forget(key: str) -> None:
    for part, observer in _kept.pop(key).watched.values():
        part.RemoveObserver(observer)


class Algorithm(VTKPythonAlgorithmBase):  # type: ignore[misc]
    """A subclass is named as its proxy's class, and has execute()."""

    input_types: ClassVar[tuple[str, ...]] = ()  # none for a reader
    output_types: ClassVar[dict[str, str]] = {}  # by the ports' names; any other gives a table
    _defaults: ClassVar[dict[str, Any]]

    def __init__(self) -> None:
        kind, proxy = type(self), proxy_of(type(self).__name__)
        if "_defaults" not in vars(kind):
            kind._defaults = declare(kind, proxy)
        self.properties = dict(kind._defaults)
        self.label = proxy.get("label")
        self.ports = [port.attrib["name"] for port in proxy.findall("OutputPort")] or ["Output"]
        super().__init__(nInputPorts=int(bool(self.input_types)), nOutputPorts=len(self.ports))
        key = self._key = self.GetAddressAsString("vtkObject")
        _kept[key] = Kept([lambda *_: _forget(key)])
        self.AddObserver("DeleteEvent", _kept[key].observers[0])

    @property
    def kept(self) -> Kept:
        return _kept[self._key]

    def watch(self, name: str, part: Any) -> None:
        """Holds another VTK object, whose changes then count as this one's."""
        if name in self.kept.watched:
            earlier, observer = self.kept.watched.pop(name)
            earlier.RemoveObserver(observer)
        if part is not None:
            owner = core.vtkWeakReference()
            owner.Set(self)
            self.kept.observers.append(lambda *_: owner.Get().Modified())
            observer = part.AddObserver("ModifiedEvent", self.kept.observers[-1])
            self.kept.watched[name] = part, observer
        self.Modified()

    def watched(self, name: str) -> Any:
        return self.kept.watched.get(name, (None, 0))[0]

    def answer(self, array: Any) -> Any:
        """An array for the panel, which must outlive the call that gives it."""
        self._answer = array
        return array

    def GetAvailableDevices(self) -> Any:
        return self.answer(texts(["auto", *(device.name for device in devices()), "all"]))

    def SetInputArrayToProcess(self, *arguments: Any) -> None:
        VTKPythonAlgorithmBase.SetInputArrayToProcess(self, *arguments[:4], arguments[4] or "")

    def SetLocator(self, _locator: Any) -> None:
        """Points are always welded."""

    def FillInputPortInformation(self, _port: int, information: Any) -> int:
        # Blocks come all at once, or the pipeline would take each for the whole.
        for name in (*self.input_types, "vtkCompositeDataSet"):
            information.Append(self.INPUT_REQUIRED_DATA_TYPE(), name)
        return 1

    def FillOutputPortInformation(self, port: int, information: Any) -> int:
        name = self.output_types.get(self.ports[port], "vtkTable")
        information.Set(model.vtkDataObject.DATA_TYPE_NAME(), name)
        return 1

    def budgets(self) -> Settings:
        return {
            "device": self.properties.get("Device") or "auto",
            "device_memory": max(self.properties.get("DeviceMemoryBudget", 0), 0) * _MIB,
            "host_memory": max(self.properties.get("HostMemoryBudget", 0), 0) * _MIB,
        }

    def progress(self, fraction: float) -> None:
        self.UpdateProgress(fraction)
        if self.GetAbortExecute():
            raise _Aborted

    def run(self, job: Callable[[Call], Outcome]) -> Outcome:
        """The job runs on another thread, so it must leave the pipeline alone."""
        return self.kept.context.run(job, {**self.budgets(), "progress": self.progress})

    def input(self) -> Any:
        return self.GetInputDataObject(0, 0)

    def original_input(self) -> Any:
        """From before ParaView's post filter, which runs for each update and may add arrays."""
        upstream = self.GetInputAlgorithm()
        return (upstream if upstream.IsA("vtkPVPostFilter") else self).GetInputDataObject(0, 0)

    def whole_input_extent(self) -> tuple[int, ...] | None:
        extent: tuple[int, ...] | None = self.GetInputInformation().Get(Pipeline.WHOLE_EXTENT())
        return extent

    def execute(self, outputs: dict[str, Any]) -> None:
        """Fills the outputs, which are given by their ports' names."""
        raise NotImplementedError

    def RequestData(self, _request: Any, _inputs: Any, outputs: Any) -> int:
        """A failure gives one error and empty outputs."""
        by_name = {name: self.GetOutputData(outputs, i) for i, name in enumerate(self.ports)}
        window, failure = core.vtkOutputWindow.GetInstance(), None
        for output in by_name.values():
            output.Initialize()
        with warnings.catch_warnings(record=True) as told:
            warnings.simplefilter("always", RuntimeWarning)
            try:
                self.execute(by_name)
            except _Aborted:
                failure = ""
                self.Modified()
            except BudgetError as error:
                failure = _in_mebibytes(error)
            except (Error, MemoryError) as error:
                failure = str(error) or "Out of memory."
        for warning in (each for each in told if each.category is RuntimeWarning):
            window.DisplayWarningText(f"Warning: {self.label}: {warning.message}\n")
        if failure is not None:
            for output in by_name.values():
                output.Initialize()
        if failure:
            window.DisplayErrorText(f"ERROR: {self.label}: {failure}\n")
        self.finish(outputs)
        return 1

    def finish(self, _outputs: Any) -> None:
        """Is called after execute(), also if that has failed."""


def _in_mebibytes(error: BudgetError) -> str:
    if not error.needed_host_memory or error.needed_device_memory:
        return str(error)
    needed = -(-error.needed_host_memory // _MIB)
    return f"HostMemoryBudget is too small: this needs at least {needed} MiB."
