"""Hands a mesh to other libraries, none of which Isoslab needs otherwise."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._grid import as_array

if TYPE_CHECKING:
    from ._mesh import Mesh

# The members, and the names that their arrays have in ParaView.
_ON_POINTS = {"gradients": "Gradients", "values": "Isovalue"}
_ON_TRIANGLES = {"labels": "Label", "patches": "Patch"}


def _arrays(mesh: Mesh, names: dict[str, str]) -> dict[str, NDArray[Any]]:
    found = {name: getattr(mesh, member) for member, name in names.items()}
    return {name: as_array(array) for name, array in found.items() if array is not None}


def to_pyvista(mesh: Mesh) -> Any:
    pyvista = importlib.import_module("pyvista")
    if len(mesh.triangles) == 0:
        return pyvista.PolyData()
    triangles = as_array(mesh.triangles)
    surface = pyvista.PolyData(as_array(mesh.points), np.insert(triangles, 0, 3, axis=1).ravel())
    if mesh.normals is not None:
        surface.point_data.active_normals = as_array(mesh.normals)
    for name, array in _arrays(mesh, _ON_POINTS).items():
        surface.point_data.set_array(array, name)
    for name, array in _arrays(mesh, _ON_TRIANGLES).items():
        surface.cell_data[name] = array
    return surface


def to_trimesh(mesh: Mesh) -> Any:
    surface = importlib.import_module("trimesh").Trimesh(
        as_array(mesh.points),
        as_array(mesh.triangles),
        vertex_normals=None if mesh.normals is None else as_array(mesh.normals),
        vertex_attributes=_arrays(mesh, _ON_POINTS),
        face_attributes=_arrays(mesh, _ON_TRIANGLES),
        process=False,  # It would weld surfaces that touch.
    )
    if mesh.unit:
        surface.units = {"um": "microns", "µm": "microns"}.get(mesh.unit, mesh.unit)
    return surface
