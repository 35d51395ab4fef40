"""Pipelines for comparing the two plugins. As a program, it saves the triangles of all ranks."""

import sys
from pathlib import Path

import numpy as np
import support
from paraview import simple
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData


def awkward_image():
    """Mirrored and shifted, with labels, vectors, hidden points and cell arrays."""
    image = vtkImageData()
    image.SetExtent(-3, 14, 5, 20, 2, 15)
    image.SetOrigin(1, 2, 3)
    image.SetSpacing(0.5, 1, 2)
    image.SetDirectionMatrix(0, 1, 0, 1, 0, 0, 0, 0, 1)
    random = np.random.default_rng(8)
    points, cells = image.GetNumberOfPoints(), image.GetNumberOfCells()
    for data, name, values in (
        (image.GetPointData(), "labels", random.integers(0, 4, points, np.int16)),
        (image.GetPointData(), "vectors", random.random((points, 3))),
        (image.GetPointData(), "vtkGhostType", np.uint8(2) * (random.random(points) < 0.01)),
        (image.GetCellData(), "on cells", random.random(cells, np.float32)),
    ):
        array = numpy_to_vtk(values, deep=True)
        array.SetName(name)
        data.AddArray(array)
    image.GetPointData().SetActiveVectors("vectors")
    image.GetCellData().SetActiveScalars("on cells")
    return source_of(image)


def labels_on_cells():
    """1 beside 5, which an average would join by 3."""
    image = vtkImageData()
    image.SetDimensions(5, 5, 5)
    array = numpy_to_vtk(np.repeat(np.uint8([1, 5]), 32), deep=True)
    array.SetName("labels")
    image.GetCellData().SetScalars(array)
    return source_of(image)


def source_of(image):
    producer = simple.TrivialProducer()
    producer.GetClientSideObject().SetOutput(image)
    producer.UpdatePipeline()
    return producer


def scenes():
    wavelet, image = simple.Wavelet(), awkward_image()
    picture = simple.Wavelet(WholeExtent=[-10, 10, -10, 10, 0, 0])
    wavelet.UpdatePipeline()
    picture.UpdatePipeline()

    def on_wavelet(**properties):
        return simple.IsoslabContour(Input=wavelet, **{"Isosurfaces": [120.1234567], **properties})

    def on_image(name, values, association="POINTS", **properties):
        choice = [association, name]
        return simple.IsoslabContour(
            Input=image, ContourBy=choice, Isosurfaces=values, **properties
        )

    def emptied(contour):
        contour.UpdatePipeline()
        contour.Isosurfaces = []
        return contour

    return {
        "plain": on_wavelet(),
        "empty": on_wavelet(Isosurfaces=[999]),
        "empty list": emptied(on_wavelet()),
        "empty list of labels": emptied(on_image("labels", [1], ContourLabels="Listed")),
        "zero": on_image("labels", [0.0, 1.5]),
        "tetrahedra": on_wavelet(Method="Marching Tetrahedra", NormalsMethod="Faces"),
        "arrays": on_wavelet(ComputeNormals=0, ComputeGradients=1, ComputeScalars=0),
        "double": on_wavelet(OutputPointsPrecision="Double", Isosurfaces=[200, 100]),
        "slabs": on_wavelet(SlicesPerSlab=3, Device="reference", HostMemoryBudget=64),
        "wide": on_wavelet(WideIds=1),
        "otsu": on_wavelet(AutomaticIsovalue=1),
        "auto": on_image("labels", [1], AutomaticIsovalue="Auto"),
        "joined caps": on_image("vectors", [0.8], CapBoundaries="Above", Connectivity="26"),
        "caps": on_wavelet(CapBoundaries="Below"),
        "component": on_image("vectors", [0.5], ArrayComponent=2),
        "magnitude": on_image("vectors", [0.9], VectorMode="Magnitude"),
        "no attributes": on_image("vectors", [0.5], InterpolateAttributes=0),
        "cells": on_image("on cells", [0.5], "CELLS"),
        "largest": on_image("vectors", [0.8], KeepLargestComponent=1, Connectivity="26"),
        "not small": on_image("vectors", [0.8], MinimumComponentSize=4),
        "listed labels": on_image("labels", [3, 1], ContourLabels="Listed"),
        "all labels": on_image("labels", [1], ContourLabels="All"),
        "flat": simple.IsoslabContour(Input=picture, Isosurfaces=[150]),
    }


def arrays(proxy):
    """Copies of all that the output holds, by name and role."""
    mesh = support.output_of(proxy)
    if mesh.GetNumberOfPoints() == 0:
        return {"points": np.empty(0)}
    if mesh.GetNumberOfPolys() == 0:  # VTK's contours of lines differ in their order.
        points = vtk_to_numpy(mesh.GetPoints().GetData()).round(3)
        return {"points": np.unique(points, axis=0), "lines": np.array(mesh.GetNumberOfLines())}
    found = {
        "points": vtk_to_numpy(mesh.GetPoints().GetData()).copy(),
        "triangles": vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).astype(int),
    }
    for kind, data in (("point", mesh.GetPointData()), ("cell", mesh.GetCellData())):
        for i in range(data.GetNumberOfArrays()):
            key = kind, data.GetArrayName(i), data.IsArrayAnAttribute(i)
            found[key] = vtk_to_numpy(data.GetArray(i)).copy()
    for name in ("IsoslabDevice", "IsoslabIsovalue"):
        if array := mesh.GetFieldData().GetAbstractArray(name):
            found[name] = np.array(array.GetValue(0))
    return found


def sorted_triangles():
    rows = []
    on_cells = simple.PointDatatoCellData(Input=simple.Wavelet())
    for source, association in ((simple.Wavelet(), "POINTS"), (on_cells, "CELLS")):
        contour = simple.IsoslabContour(
            Input=source, ContourBy=[association, "RTData"], Isosurfaces=[120.1234567]
        )
        contour.UpdatePipeline()
        rows.append(support.triangles(contour))
    return support.sorted_rows(np.vstack(rows))


if __name__ == "__main__":
    support.join_session(*sys.argv[2:])
    np.save(Path(sys.argv[1]) / "triangles.npy", sorted_triangles())
