"""parallel_scenes.py FOLDER [PORT] describes some surfaces in FOLDER/surfaces.json.

It runs unchanged in pvpython, in pvbatch on any number of ranks, and as a client of a server.
"""

import hashlib
import json
import sys
from pathlib import Path

import numpy as np
import support
from paraview import servermanager, simple


def scenes(folder):
    def contour(source, **properties):
        return simple.IsoslabContour(Input=source, Isosurfaces=[127.5], **properties)

    waves, cell = str(folder / "waves.nrrd"), str(folder / "cell.nrrd")
    return {
        "wavelet": contour(simple.Wavelet()),
        "faces": contour(simple.Wavelet(), NormalsMethod="Faces", Method="Marching Tetrahedra"),
        "reader": contour(simple.IsoslabVolumeReader(FileName=waves)),
        "slabs": contour(simple.IsoslabVolumeReader(FileName=waves), HostMemoryBudget=1),
        "file": simple.IsoslabContourFile(FileName=waves),
        "one cell": contour(simple.IsoslabVolumeReader(FileName=cell)),
        "one cell from file": simple.IsoslabContourFile(FileName=cell),
        "serial reader": contour(simple.OpenDataFile(str(folder / "waves.vtk"))),
    }


def describe(proxy):
    proxy.UpdatePipeline()
    rows = support.triangles(proxy)
    ranks = range(servermanager.ActiveConnection.GetNumberOfDataPartitions())
    return {
        "digest": hashlib.sha256(rows[np.lexsort(rows.T)].tobytes()).hexdigest(),
        "triangles": [proxy.GetRankDataInformation(rank).GetNumberOfCells() for rank in ranks],
    }


def describe_all(folder):
    return {name: describe(proxy) for name, proxy in scenes(folder).items()}


if __name__ == "__main__":
    if len(sys.argv) > 2:
        simple.Connect("localhost", int(sys.argv[2]))
        support.load_plugin(remote=False)
    support.load_plugin()
    output = Path(sys.argv[1]) / "surfaces.json"
    output.write_text(json.dumps(describe_all(output.parent)))
