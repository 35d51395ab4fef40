"""Cell arrays on several blocks, levels and pieces. As a script, it contours and slices the files
in the folder that it is given, and saves the triangles of all ranks there."""

import itertools
import sys
from pathlib import Path

import numpy as np
import support
from paraview import servermanager, simple
from vtkmodules import vtkCommonDataModel as model
from vtkmodules import vtkIOXML
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkFiltersCore import vtkAppendFilter

CENTRE = np.array([7.3, 8.2, 7.9])
RADIUS = 5.1


def radius(points):
    return np.linalg.norm(points - CENTRE, axis=-1)


def rough(points):
    """Closed surfaces around 0.5, with many ambiguous faces."""
    noise = np.sin(points @ [12.9898, 78.233, 37.719]) * 43758.5453 % 1
    return np.where(radius(points) < 6, noise, 0).astype(np.float32)


def image(origin, cells, spacing=1.0, field=radius):
    """With the field at the cells' centres as the cell array "r"."""
    data = model.vtkUniformGrid()
    data.SetOrigin(origin)
    data.SetSpacing([spacing] * 3)
    data.SetDimensions([count + 1 for count in cells])
    indices = np.indices([max(count, 1) for count in cells[::-1]]).reshape(3, -1)[::-1].T
    values = numpy_to_vtk(field(origin + spacing * (indices + 0.5)), deep=True)
    values.SetName("r")
    data.GetCellData().AddArray(values)
    return data


def unstructured(data):
    converter = vtkAppendFilter()
    converter.AddInputData(data)
    converter.Update()
    return converter.GetOutput()


def octants(field=radius):
    return [image(np.array(at), [8] * 3, 1, field) for at in itertools.product((0, 8), repeat=3)]


def blocks_of(datasets):
    blocks = model.vtkMultiBlockDataSet()
    for index, data in enumerate(datasets):
        blocks.SetBlock(index, data)
    return blocks


def overlapping_amr(field=radius):
    """Three levels, whose seams have convex and concave edges that the sphere crosses."""
    levels = {
        1: [((0, 0, 0), (8, 16, 16)), ((8, 0, 0), (8, 16, 16))],
        0.5: [((6, 2, 2), (16, 12, 24)), ((10, 8, 2), (8, 12, 24))],
        0.125: [((11, 5, 6), (16, 32, 24))],
    }
    amr = model.vtkOverlappingAMR()
    amr.Initialize(len(levels), [len(boxes) for boxes in levels.values()])
    amr.SetOrigin([0, 0, 0])
    amr.SetGridDescription(8)  # along x, y and z
    for level, (spacing, boxes) in enumerate(levels.items()):
        amr.SetSpacing(level, [spacing] * 3)
        amr.SetRefinementRatio(level, 4 if level else 2)
        for index, (origin, cells) in enumerate(boxes):
            low = [round(coordinate / spacing) for coordinate in origin]
            high = [first + count - 1 for first, count in zip(low, cells, strict=True)]
            amr.SetAMRBox(level, index, model.vtkAMRBox(low, high))
            amr.SetDataSet(level, index, image(np.array(origin), cells, spacing, field))
    model.vtkAMRUtilities.BlankCells(amr)
    return amr


def corners_of(mesh):
    """Three points for each triangle."""
    ids = vtk_to_numpy(mesh.GetPolys().GetConnectivityArray())
    return vtk_to_numpy(mesh.GetPoints().GetData())[ids].reshape(-1, 3, 3)


def sorted_triangles(data):
    """Whatever their order, and whichever corner comes first."""
    corners = np.vstack([corners_of(mesh) for mesh in support.leaves(data)])
    return support.sorted_rows(np.sort(corners, axis=1).reshape(-1, 9))


def write(writer, data, path):
    writer.SetInputData(data)
    writer.SetDataModeToBinary()
    writer.SetFileName(str(path))
    writer.Write()


def write_files(folder):
    levels = blocks_of(support.leaves(overlapping_amr(rough)))
    write(vtkIOXML.vtkXMLMultiBlockDataWriter(), levels, folder / "levels.vtm")
    pieces = ""
    for index, piece in enumerate(octants(rough)[:6:2]):
        write(vtkIOXML.vtkXMLUnstructuredGridWriter(), unstructured(piece), folder / f"{index}.vtu")
        pieces += f'<Piece Source="{index}.vtu"/>'
    (folder / "pieces.pvtu").write_text(
        '<VTKFile type="PUnstructuredGrid"><PUnstructuredGrid GhostLevel="0"><PPoints>'
        '<PDataArray type="Float32" NumberOfComponents="3"/></PPoints><PCellData>'
        f'<PDataArray type="Float32" Name="r"/></PCellData>{pieces}</PUnstructuredGrid></VTKFile>'
    )


def surfaces(folder, merges_pieces=False):
    levels = simple.OpenDataFile(str(folder / "levels.vtm"))
    pieces = simple.OpenDataFile(str(folder / "pieces.pvtu"))
    pieces = simple.CleantoGrid(Input=pieces) if merges_pieces else pieces
    found = {}
    for name, source in (("levels", levels), ("pieces", pieces)):
        contour = simple.IsoslabContour(Input=source, ContourBy=["CELLS", "r"])
        for isovalue in (0.4, 0.5):
            contour.Isosurfaces = [isovalue]
            contour.UpdatePipeline()
        cut = simple.IsoslabSlice(Input=source)
        cut.SliceType.Origin, cut.SliceType.Normal = list(CENTRE), [1, 2, 3]
        asked = simple.IsoslabContour(Input=source, ContourBy=["POINTS", "r"], Isosurfaces=[0.5])
        face = simple.IsoslabSlice(Input=source, SliceOffsetValues=[0, 8])
        face.SliceType.Origin, face.SliceType.Normal = [0, 0, 0], [1, 0, 0]
        kinds = {"contour": contour, "contour on points": asked, "slice": cut, "faces": face}
        for kind, proxy in kinds.items():
            found[f"{kind} of {name}"] = sorted_triangles(servermanager.Fetch(proxy))
    return found


if __name__ == "__main__":
    support.join_session()
    np.savez(Path(sys.argv[1]) / "surfaces.npz", **surfaces(Path(sys.argv[1])))
