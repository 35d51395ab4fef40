"""Isoslab Contour for images, as run by the script plugin inside ParaView's own Python."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from vtkmodules import vtkCommonCore as core
from vtkmodules import vtkCommonDataModel as model
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline
from vtkmodules.vtkFiltersCore import vtkContourFilter

from . import _bindings as c
from ._context import Call, Context, Settings
from ._contour import set_levels
from ._errors import ArgumentError, Error
from ._mesh import FullMesh, make_mesh
from ._native import library
from ._options import set_properties
from ._vtk import Image, fill_surface

_MIB = 2**20
_MAGNITUDE = 2**31 - 1
_ALL_LABELS = 2


class _Aborted(Exception):
    pass


@dataclass
class _State:
    """What a filter keeps between updates, so that a new isovalue uploads nothing."""

    # VTK lets Python's collector clear an observer that nothing else refers to, and then calls it.
    on_delete: object
    context: Context = field(default_factory=Context)
    version: object = None
    image: Image | None = None
    handle: int = 0


_states: dict[str, _State] = {}


def _state_of(algorithm: Any) -> _State:
    key = algorithm.GetAddressAsString("vtkObject")
    if key not in _states:
        _states[key] = _State(on_delete=lambda *_: _states.pop(key, None))
        algorithm.AddObserver("DeleteEvent", _states[key].on_delete)
    return _states[key]


def _original_input(algorithm: Any) -> Any:
    """From before ParaView's post filter, which runs anew for each update and may add averages."""
    upstream = algorithm.GetInputAlgorithm()
    return (upstream if upstream.IsA("vtkPVPostFilter") else algorithm).GetInputDataObject(0, 0)


def _require_labels_on_points(data: Any, name: str | None, is_on_cells: bool) -> None:
    on_points, on_cells = (
        attributes.GetArray(name) if name else attributes.GetScalars()
        for attributes in (data.GetPointData(), data.GetCellData())
    )
    if on_cells is not None and (is_on_cells or on_points is None):
        raise ArgumentError(
            f"Labels must be on points, but '{on_cells.GetName()}' is on cells, and averages would "
            "be false labels. Resample To Image moves them without averaging."
        )


def _held_values(algorithm: Any, names: list[str]) -> dict[str, Any]:
    """See add_holders() in make_paraview_plugin.py."""
    values = {}
    for name in names:
        algorithm = algorithm.GetContainerAlgorithm()
        numbers = [algorithm.GetValue(i) for i in range(algorithm.GetNumberOfContours())]
        text = algorithm.GetProgressText()
        values[name] = numbers if text is None else text
    return values


def _options(properties: dict[str, Any]) -> c.ContourOptions:
    normals = [c.NORMALS_GRADIENT, c.NORMALS_FACES][properties["NormalsMethod"]]
    options = c.ContourOptions(
        normals=normals if properties["ComputeNormals"] else c.NORMALS_NONE,
        with_offsets=True,
        by_label=properties["ContourLabels"] != 0,
    )
    set_properties(options, properties)
    if properties["AutomaticIsovalue"] and options.by_label:
        raise ArgumentError("Labels have no isovalue: turn off AutomaticIsovalue or ContourLabels.")
    takes_all = properties["ContourLabels"] == _ALL_LABELS
    set_levels(options, [] if takes_all else properties["ContourValues"])
    return options


def _settings(algorithm: Any, properties: dict[str, Any]) -> Settings:
    def progress(fraction: float) -> None:
        algorithm.UpdateProgress(fraction)
        if algorithm.GetAbortExecute():
            raise _Aborted

    return {
        "device": properties["Device"] or "auto",
        "device_memory": max(properties["DeviceMemoryBudget"], 0) * _MIB,
        "host_memory": max(properties["HostMemoryBudget"], 0) * _MIB,
        "progress": progress,
    }


def _add_field(output: Any, name: str, array: Any, value: object) -> None:
    array.SetName(name)
    array.InsertNextValue(value)
    output.GetFieldData().AddArray(array)


def _contour_flat(image: Image, levels: list[float], with_scalars: bool, output: Any) -> None:
    contour = vtkContourFilter()
    contour.SetInputData(image.with_active_samples())
    contour.SetComputeScalars(with_scalars)
    contour.SetComputeNormals(False)
    contour.SetNumberOfContours(len(levels))
    for i, level in enumerate(levels):
        contour.SetValue(i, level)
    contour.Update()
    output.ShallowCopy(contour.GetOutput())
    _add_field(output, "IsoslabDevice", core.vtkStringArray(), "vtk")


def _contour(algorithm: Any, properties: dict[str, Any], output: Any) -> None:
    data = algorithm.GetInputDataObject(0, 0)
    if not isinstance(data, model.vtkImageData):
        raise ArgumentError("The script plugin takes only images; the compiled one takes the rest.")
    is_automatic = properties["AutomaticIsovalue"]
    needs_values = not is_automatic and properties["ContourLabels"] != _ALL_LABELS
    if data.GetNumberOfCells() == 0 or (needs_values and not properties["ContourValues"]):
        return
    options = _options(properties)
    needs_whole = options.by_label or options.largest_component or options.smallest_component_size
    with_attributes = bool(properties["InterpolateAttributes"])

    state = _state_of(algorithm)
    request = algorithm.GetInputArrayInformation(0)
    by_magnitude = properties["VectorMode"] == _MAGNITUDE
    choice = (
        Image.choose(data, request),
        properties["ArrayComponent"],
        by_magnitude,
        with_attributes,
    )
    original = _original_input(algorithm)
    if options.by_label:
        _require_labels_on_points(original, *choice[0])
    version = (
        original.GetAddressAsString("vtkObject"),
        original.GetMTime(),
        data.GetExtent(),
        choice,
    )
    if state.image is None or state.version != version:
        state.image = None
        state.image = Image(data, *choice)
        state.version, state.handle = version, library.isoslab_new_handle()
    image = state.image
    information = algorithm.GetInputInformation(0, 0)
    volume = image.describe(information.Get(vtkStreamingDemandDrivenPipeline.WHOLE_EXTENT()))
    volume.handle = state.handle

    if min(volume.whole_dims) < 2:
        if needs_whole or options.cap or is_automatic:
            raise ArgumentError("Caps, components, labels and AutomaticIsovalue need a 3D image.")
        _contour_flat(image, properties["ContourValues"], options.with_scalars, output)
        return
    if (needs_whole or is_automatic) and volume.dims[:] != volume.whole_dims[:]:
        raise ArgumentError("Components, labels and AutomaticIsovalue need the image on one rank.")

    def job(call: Call) -> FullMesh:
        return make_mesh(call, volume, options, properties["AutomaticIsovalue"])

    result = state.context.run(job, _settings(algorithm, properties))
    fill_surface(output, result, image)
    report = result.mesh.report
    _add_field(output, "IsoslabDevice", core.vtkStringArray(), report.device)
    for name, count in (
        ("IsoslabSlabs", report.slabs),
        ("IsoslabPeakDeviceBytes", report.peak_device_bytes),
        ("IsoslabUploadedBytes", report.uploaded_bytes),
    ):
        _add_field(output, name, core.vtkTypeInt64Array(), count)
    if is_automatic:
        _add_field(output, "IsoslabIsovalue", core.vtkDoubleArray(), result.threshold)


def execute(algorithm: Any, parameters: dict[str, Any], held_names: list[str]) -> None:
    """A failure gives one error and an empty output."""
    output = algorithm.GetOutputDataObject(0)
    output.Initialize()
    properties = {**parameters, **_held_values(algorithm, held_names)}
    if not parameters.get("HasContourValues"):
        properties["ContourValues"] = []
    try:
        _contour(algorithm, properties, output)
    except _Aborted:
        algorithm.Modified()
    except Error as error:
        output.Initialize()
        core.vtkOutputWindow.GetInstance().DisplayErrorText(f"ERROR: Isoslab Contour: {error}\n")
