"""distance_scenes.py FOLDER saves each rank's piece of some distance fields and their contours.

It runs unchanged in pvpython and in pvbatch on any number of ranks.
"""

import sys
from pathlib import Path

import numpy as np
import support
from paraview import simple

SAVE_PIECE = """
import numpy as np
from vtkmodules.vtkParallelCore import vtkMultiProcessController
image = self.GetInputDataObject(0, 0)
rank = vtkMultiProcessController.GetGlobalController().GetLocalProcessId()
if image.GetNumberOfPoints():
    values = np.array(image.GetPointData().GetArray("Distance"))
    place = image.GetOrigin() + image.GetSpacing()
    np.savez({stem!r} + f".{{rank}}", extent=image.GetExtent(), place=place, values=values)
"""


def wavelet(depth=10):
    return simple.Wavelet(WholeExtent=[-12, 11, -9, 10, -3, depth - 4])


def scenes(folder):
    distance = simple.IsoslabDistance
    scalars = {"Scalars": ["POINTS", "RTData"], "Isovalue": 150}
    serial = simple.OpenDataFile(str(folder / "wavelet.vtk"))
    return {
        "level set": distance(Input=wavelet(), Speed=["POINTS", "RTData"], **scalars),
        "exact": distance(Input=wavelet(), Exact=1, **scalars),
        "automatic": distance(
            Input=wavelet(), Scalars=["POINTS", "RTData"], AutomaticIsovalue="Otsu"
        ),
        "negative on one rank": distance(
            Input=simple.Calculator(Input=wavelet(), Function="4.5 - coordsZ"),
            Scalars=["POINTS", "Result"],
        ),
        "serial reader": distance(Input=serial, MaximumDistance=4, **scalars),
        "thin": distance(Input=wavelet(2), Mode="Seed Points", SeedPoints=[1, 2, -3, 5, 5, -2]),
        "surface": distance(
            Input=simple.IsoslabContour(
                Input=simple.IsoslabVolumeReader(FileName=support.BALL),
                Isosurfaces=[support.BALL_ISOVALUE],
            ),
            Dimensions=[14, 15, 16],
            Padding=0.4,
        ),
    }


def save_all(folder, results):
    results.mkdir()
    for name, field in scenes(folder).items():
        script = SAVE_PIECE.format(stem=str(results / name))
        simple.ProgrammableFilter(Input=field, Script=script).UpdatePipeline()
        level = 0.02 if name == "level set" else 2.5
        offset = simple.IsoslabContour(Input=field, ContourBy="Distance", Isosurfaces=[level])
        np.save(results / name, support.sorted_rows(support.triangles(offset)))


def prepare_a_share():
    """Isoslab Prepare must leave each rank its own share of the field."""
    field = simple.IsoslabDistance(Input=wavelet(), Scalars=["POINTS", "RTData"], Isovalue=150)
    support.counts(simple.IsoslabPrepare(Input=field, Median=1))
    assert field.GetClientSideObject().GetOutput().GetDimensions()[2] < 10


def fail_everywhere():
    """The negative speeds lie on one rank."""
    speeds = simple.Calculator(Input=wavelet(), Function="5.5 - coordsZ")
    field = simple.IsoslabDistance(Input=speeds, Scalars=["POINTS", "RTData"], Isovalue=150)
    for name in ("Result", "absent"):
        field.Speed = ["POINTS", name]
        assert support.counts(field) == (0, 0)
    field.Speed = ["POINTS", "None"]
    assert support.counts(field)[0] > 0
    assert support.counts(simple.IsoslabPrepare(Input=field, Scalars=["POINTS", "none"])) == (0, 0)


if __name__ == "__main__":
    support.load_plugin()
    save_all(Path(sys.argv[1]), Path(sys.argv[1], "shared"))
    prepare_a_share()
    fail_everywhere()
