"""Finished surfaces of inputs that MPI ranks share. As a script, it saves them in a folder."""

import sys
from pathlib import Path

import numpy as np
import support
from paraview import servermanager, simple
from vtkmodules.util.numpy_support import vtk_to_numpy

FINISHING = {"SmoothMesh": 5, "Simplify": 0.4}


def corners_of(data):
    """Each triangle's three points, over all blocks."""
    return np.vstack(
        [
            vtk_to_numpy(mesh.GetPoints().GetData())[
                vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3)
            ]
            for mesh in support.leaves(data)
        ]
    )


def surfaces(path):
    reader = simple.IsoslabVolumeReader(FileName=path)
    closed = {"Isosurfaces": [127.5], "CapBoundaries": "Above"}
    plain = simple.IsoslabContour(Input=reader, **closed)
    cells = simple.Tetrahedralize(Input=simple.IsoslabVolumeReader(FileName=path))
    proxies = {
        "plain": plain,
        "pieces": simple.IsoslabSimplify(Input=plain, TargetTriangles=1500),
        "image": simple.IsoslabContour(
            Input=simple.IsoslabVolumeReader(FileName=path), **closed, **FINISHING
        ),
        "from disk": simple.IsoslabContourFile(FileName=path, **closed, **FINISHING),
        "plain cells": simple.IsoslabContour(Input=cells, Isosurfaces=[127.5]),
        "cells": simple.IsoslabContour(Input=cells, Isosurfaces=[127.5], Simplify=0.4),
    }
    return {name: corners_of(servermanager.Fetch(proxy)) for name, proxy in proxies.items()}


if __name__ == "__main__":
    support.join_session()
    np.savez(Path(sys.argv[1]).with_suffix(".npz"), **surfaces(sys.argv[1]))
