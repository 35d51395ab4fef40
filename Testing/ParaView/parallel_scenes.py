"""parallel_scenes.py FOLDER [PORT] describes some surfaces in FOLDER/surfaces.json.

It runs unchanged in pvpython, in pvbatch on any number of ranks, and as a client of a server.
"""

import hashlib
import json
import sys
from pathlib import Path

import cell_meshes
import numpy as np
import support
from paraview import servermanager, simple
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkRectilinearGrid, vtkStructuredGrid
from vtkmodules.vtkFiltersCore import vtkAppendFilter
from vtkmodules.vtkIOXML import vtkXMLDataSetWriter

# Their normals are sums, whose last bits depend on the order of a rank's cells.
UNSTRUCTURED = ("unstructured", "redistributed", "blocks", "every cell")


def write_grids(folder):
    """One field on unevenly spaced samples, as each kind of grid."""
    axes = [np.arange(count, dtype="f4") ** 1.1 for count in (48, 44, 60)]
    z, y, x = np.meshgrid(*axes[::-1], indexing="ij")
    samples = numpy_to_vtk((127.5 + 42 * (np.sin(x / 5) + np.sin(y / 4) + np.sin(z / 6))).ravel())
    samples.SetName("waves")
    rectilinear, curvilinear = vtkRectilinearGrid(), vtkStructuredGrid()
    for name, values in zip("XYZ", axes, strict=True):
        getattr(rectilinear, f"Set{name}Coordinates")(numpy_to_vtk(values))
    curvilinear.SetPoints(vtkPoints())
    curvilinear.GetPoints().SetData(numpy_to_vtk(np.stack([x + y / 3, y, z], -1).reshape(-1, 3)))
    for grid in (rectilinear, curvilinear):
        grid.SetDimensions(x.shape[::-1])
        grid.GetPointData().SetScalars(samples)
    cells = vtkAppendFilter()
    cells.SetInputData(curvilinear)
    cells.Update()
    for grid, extension in ((rectilinear, "vtr"), (curvilinear, "vts"), (cells.GetOutput(), "vtu")):
        writer = vtkXMLDataSetWriter()
        writer.SetInputData(grid)
        writer.SetDataModeToBinary()
        writer.SetCompressorTypeToNone()
        writer.SetFileName(str(folder / f"grid.{extension}"))
        writer.Write()
    cell_meshes.write_pieces(cell_meshes.every_kind(seed=1, length=4), folder / "cells.pvtu")


def scenes(folder):
    def contour(source, **properties):
        return simple.IsoslabContour(Input=source, Isosurfaces=[127.5], **properties)

    def cells(image):
        return simple.AppendDatasets(Input=image)

    def prepared(**properties):
        return simple.IsoslabPrepare(Input=simple.IsoslabVolumeReader(FileName=waves), **properties)

    def smoothed(source, **properties):
        return simple.IsoslabPrepare(Input=source, SmoothSigma=1, **properties)

    plug = {"Cylinder": "Manual", "CylinderCenter": [45, 43], "CylinderRadius": 40, "Downsample": 2}
    waves, cell = str(folder / "waves.nrrd"), str(folder / "cell.nrrd")
    return {
        "wavelet": contour(simple.Wavelet()),
        "faces": contour(simple.Wavelet(), NormalsMethod="Faces", Method="Marching Tetrahedra"),
        "reader": contour(simple.IsoslabVolumeReader(FileName=waves)),
        "slabs": contour(simple.IsoslabVolumeReader(FileName=waves), HostMemoryBudget=1),
        "file": simple.IsoslabContourFile(FileName=waves),
        "prepared": contour(
            prepared(**plug, BeamHardening=1, SmoothSigma=1), CapBoundaries="Below"
        ),
        "automatic": contour(prepared(**plug), AutomaticIsovalue=1, CapBoundaries="Above"),
        "automatic slabs": contour(
            simple.IsoslabVolumeReader(FileName=waves), AutomaticIsovalue=1, HostMemoryBudget=2
        ),
        "automatic on one rank": contour(
            simple.OpenDataFile(str(folder / "waves.vtk")), AutomaticIsovalue=1
        ),
        "largest": contour(prepared(**plug), KeepLargestComponent=1),
        "prepared calculator": contour(
            smoothed(
                simple.Calculator(Input=simple.Wavelet(), Function="RTData + coordsX"),
                Scalars=["POINTS", "Result"],
                CropBorder=[1, 2, 3],
                BeamHardening=1,
            ),
            ContourBy="Result",
            AutomaticIsovalue=1,
        ),
        "prepared distance": simple.IsoslabContour(
            Input=smoothed(simple.IsoslabDistance(Input=simple.Wavelet(), Isovalue=150)),
            Isosurfaces=[1.5],
        ),
        "prepared resampling": contour(
            smoothed(
                simple.ResampleToImage(Input=cells(simple.Wavelet()), SamplingDimensions=[21] * 3),
                Scalars=["POINTS", "RTData"],
            )
        ),
        "prepared serial reader": contour(smoothed(simple.OpenDataFile(str(folder / "waves.vtk")))),
        "prepared file": simple.IsoslabContourFile(FileName=waves, **plug),
        "one cell": contour(simple.IsoslabVolumeReader(FileName=cell)),
        "one cell from file": simple.IsoslabContourFile(FileName=cell),
        "rectilinear": contour(simple.OpenDataFile(str(folder / "grid.vtr"))),
        "curvilinear": contour(simple.OpenDataFile(str(folder / "grid.vts"))),
        "curvilinear slabs": contour(
            simple.OpenDataFile(str(folder / "grid.vts")), HostMemoryBudget=2
        ),
        "unstructured": contour(cells(simple.Wavelet())),
        "redistributed": contour(simple.D3(Input=simple.OpenDataFile(str(folder / "grid.vtu")))),
        "every cell": contour(simple.OpenDataFile(str(folder / "cells.pvtu"))),
        "blocks": contour(
            simple.GroupDatasets(Input=[cells(simple.Wavelet(Maximum=top)) for top in (255, 200)])
        ),
        "serial reader": contour(simple.OpenDataFile(str(folder / "waves.vtk"))),
    }


def describe(name, proxy):
    proxy.UpdatePipeline()
    rows = support.triangles(proxy)
    if name in UNSTRUCTURED:
        rows = rows.reshape(-1, 3, 6)[:, :, :3].reshape(-1, 9)
    ranks = range(servermanager.ActiveConnection.GetNumberOfDataPartitions())
    return {
        "digest": hashlib.sha256(support.sorted_rows(rows).tobytes()).hexdigest(),
        "triangles": [proxy.GetRankDataInformation(rank).GetNumberOfCells() for rank in ranks],
    }


def describe_all(folder):
    return {name: describe(name, proxy) for name, proxy in scenes(folder).items()}


if __name__ == "__main__":
    support.join_session(*sys.argv[2:])
    output = Path(sys.argv[1]) / "surfaces.json"
    output.write_text(json.dumps(describe_all(output.parent)))
