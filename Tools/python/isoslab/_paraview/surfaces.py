"""A contour's options from properties, and its mesh as a vtkPolyData."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from vtkmodules import vtkCommonCore as core
from vtkmodules import vtkCommonDataModel as model
from vtkmodules.vtkFiltersCore import vtkTriangleFilter

from .. import _bindings as c
from .._contour import set_levels
from .._errors import ArgumentError
from .._mesh import PATCHES, FullMesh
from .._options import set_properties
from .arrays import Carried, indices, named, texts

_ALL_LABELS = 2


def has_levels(properties: Mapping[str, Any]) -> bool:
    finds_them = properties["AutomaticIsovalue"] or properties["ContourLabels"] == _ALL_LABELS
    return bool(finds_them or properties["ContourValues"])


def needs_whole_image(options: c.ContourOptions) -> bool:
    return bool(options.by_label or options.largest_component or options.smallest_component_size)


def reshapes_mesh(options: c.ContourOptions) -> bool:
    return any(
        (options.fill_cavities, options.smooth_steps, options.simplify, options.target_triangles)
    )


def contour_options(properties: Mapping[str, Any]) -> c.ContourOptions:
    normals = [c.NORMALS_GRADIENT, c.NORMALS_FACES][properties["NormalsMethod"]]
    options = c.ContourOptions(
        normals=normals if properties["ComputeNormals"] else c.NORMALS_NONE,
        with_offsets=True,
        by_label=properties["ContourLabels"] != 0,
    )
    set_properties(options, properties, "CONTOUR")
    if not needs_whole_image(options) and not options.cap:
        options.connectivity = 0  # An unstructured grid takes no other.
    if properties["AutomaticIsovalue"] and options.by_label:
        raise ArgumentError("Labels have no isovalue: turn off AutomaticIsovalue or ContourLabels.")
    if not properties["AutomaticIsovalue"] and properties["ContourLabels"] != _ALL_LABELS:
        set_levels(options, properties["ContourValues"])
    return options


def as_triangles(surface: Any) -> Any:
    """Without its vertices and lines."""
    cells = surface.GetPolys()
    if surface.GetNumberOfCells() == cells.GetNumberOfCells() and cells.IsHomogeneous() == 3:
        return surface
    triangulate = vtkTriangleFilter()
    triangulate.PassVertsOff()
    triangulate.PassLinesOff()
    triangulate.SetInputData(surface)
    triangulate.Update()
    return triangulate.GetOutput()


def fill_surface(
    output: Any, result: FullMesh, name: str | None, carried: Mapping[str, Carried]
) -> None:
    """`name` is that of the contoured array."""
    mesh = result.mesh
    output.SetPoints(core.vtkPoints())
    output.GetPoints().SetData(named(mesh.points, "Points"))
    if result.offsets is not None and len(mesh.triangles) > 0:
        cells = model.vtkCellArray()
        cells.SetData(indices(result.offsets), indices(mesh.triangles.reshape(-1)))
        output.SetPolys(cells)
    points, triangles = output.GetPointData(), output.GetCellData()
    if carried:
        carried["point"].fill(points, result.point_arrays)
        carried["cell"].fill(triangles, result.cell_arrays)
    if mesh.patches is not None:
        output.GetFieldData().AddArray(texts(PATCHES, "PatchNames"))
    roles = model.vtkDataSetAttributes
    for target, values, array_name, role in (
        (points, mesh.values, name, roles.SCALARS),
        (points, mesh.normals, "Normals", roles.NORMALS),
        (points, mesh.gradients, "Gradients", roles.VECTORS),
        (triangles, mesh.patches, "Patch", roles.SCALARS),
        (triangles, mesh.labels, "Label", roles.SCALARS),
    ):
        if values is not None:
            target.SetActiveAttribute(target.AddArray(named(values, array_name)), role)
