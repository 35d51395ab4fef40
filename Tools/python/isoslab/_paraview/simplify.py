"""Isoslab Simplify."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from vtkmodules import vtkCommonCore as core
from vtkmodules import vtkCommonDataModel as model

from .. import _bindings as c
from .._context import Report, warn
from .._mesh import FullMesh
from .._options import set_properties
from .._simplify import finish
from .algorithm import Algorithm
from .arrays import GHOSTS, add_reports, named, tuples_of
from .surfaces import as_triangles, fill_surface
from .whole import WholeFilter


def _carry(
    source: Any, count: int, kept: NDArray[Any], target: Any, skipped: Sequence[Any]
) -> None:
    """The rows that are kept, of each array of numbers."""
    for i in range(source.GetNumberOfArrays()):
        array = source.GetArray(i)
        if all(array is not other for other in (None, source.GetArray(GHOSTS), *skipped)):
            copy = named(tuples_of(array, count)[kept], array.GetName(), array)
            copy.CopyComponentNames(array)
            place, role = target.AddArray(copy), source.IsArrayAnAttribute(i)
            if role >= 0:
                target.SetActiveAttribute(place, role)


def _patches(surface: Any) -> Any:
    """The array that Isoslab has made, or None."""
    array = surface.GetCellData().GetArray("Patch")
    is_ours = array is not None and array.GetDataType() == core.VTK_UNSIGNED_CHAR
    return array if is_ours and array.GetRange()[1] < c.PATCH_COUNT else None


def finish_surface(owner: Algorithm, surface: Any, options: c.FinishOptions, output: Any) -> Report:
    """The output may be the surface itself."""
    source = model.vtkPolyData()
    source.ShallowCopy(as_triangles(surface))
    if surface.GetNumberOfVerts() + surface.GetNumberOfLines() > 0:
        warn("The vertices and lines beside the polygons are left out.")
    if source.GetNumberOfPolys() == 0:
        return Report("", 0, 0, 0, 0, 0)
    on_points, on_cells, patches = source.GetPointData(), source.GetCellData(), _patches(source)
    points = tuples_of(source.GetPoints().GetData())
    triangles = tuples_of(source.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    given = None if patches is None else tuples_of(patches)[:, 0]
    options.with_normals = on_points.GetNormals() is not None
    mesh = owner.run(lambda call: finish(call, points, triangles, given, options))
    assert mesh.source_points is not None and mesh.source_triangles is not None

    output.Initialize()
    output.GetFieldData().PassData(source.GetFieldData())
    _carry(
        on_points, len(points), mesh.source_points, output.GetPointData(), [on_points.GetNormals()]
    )
    _carry(on_cells, len(triangles), mesh.source_triangles, output.GetCellData(), [patches])
    offsets = np.arange(0, mesh.triangles.size + 1, 3, dtype=mesh.triangles.dtype)
    fill_surface(output, FullMesh(mesh, np.nan, offsets, [], []), None, {})
    if options.with_normals:
        output.GetPointData().GetNormals().SetName(on_points.GetNormals().GetName())
    return mesh.report


class vtkIsoslabSimplify(WholeFilter):
    input_types = ("vtkPolyData",)
    output_types: ClassVar = {"Output": "vtkPolyData"}

    def execute(self, outputs: dict[str, Any]) -> None:
        options, surface = c.FinishOptions(), self.whole_surface()
        set_properties(options, self.properties, "SIMPLIFY")
        if surface is not None:
            add_reports(
                outputs["Output"], [finish_surface(self, surface, options, outputs["Output"])]
            )
