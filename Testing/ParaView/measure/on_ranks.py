"""on_ranks.py VOLUME FOLDER saves what Isoslab Measure gives under pvbatch."""

import sys

import support
from paraview import simple

support.load_plugin()
volume, folder = sys.argv[1:]
reader = simple.IsoslabVolumeReader(FileName=volume)
plug = simple.IsoslabPrepare(Input=reader, Cylinder="Manual", CylinderCenter=[20, 18])
plug.CylinderRadius = 16
plug.UpdatePipeline()
measure = simple.IsoslabMeasure(Input=plug, AutomaticThreshold=1, GenerateLabels=1)
for port in ("Summary", "Slices"):
    simple.SaveData(f"{folder}/{port}.csv", simple.OutputPort(measure, port), Precision=17)
labels = simple.OutputPort(measure, "Labels")
print(
    "labelled",
    support.counts(labels)[0],
    "up to",
    int(labels.PointData["Label"].GetRange()[1]),
    file=sys.__stdout__,
)

support.vtkOutputWindow.SetInstance(window := support.vtkStringOutputWindow())
split = simple.IsoslabMeasure(Input=simple.PassArrays(Input=reader))
split.UpdatePipeline()
rows = split.GetDataInformation().GetNumberOfRows()
print(
    "rows", rows, "refused", "across ranks" in window.GetOutput(), file=sys.__stdout__, flush=True
)
