"""Pipelines for comparing the two plugins. As a program, it saves the triangles of all ranks."""

import sys
from pathlib import Path

import cell_meshes
import numpy as np
import support
from paraview import servermanager, simple
from support import source_of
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


def image_scenes():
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
        "finished": on_wavelet(CapBoundaries="Above", SmoothMesh=2, Simplify=0.3, Patches=1),
        "flat": simple.IsoslabContour(Input=picture, Isosurfaces=[150]),
    }


def grid_scenes():
    wavelet = simple.Wavelet(WholeExtent=[-5, 5, -5, 5, -5, 5])
    cells = source_of(cell_meshes.every_kind(1, 4))
    levels = {
        "ContourBy": ["POINTS", cells.PointData[0].Name],
        "Isosurfaces": [cell_meshes.ISOVALUE],
    }
    on_cells = simple.PointDatatoCellData(Input=simple.Tetrahedralize(Input=wavelet))
    halves = [simple.ExtractSubset(Input=wavelet, VOI=[x, x + 5, -5, 5, -5, 5]) for x in (-5, 0)]
    blocks = simple.GroupDatasets(Input=[simple.Tetrahedralize(Input=halves[0]), halves[1]])
    blocks_on_cells = simple.PointDatatoCellData(Input=blocks)
    curved = simple.Transform(Input=wavelet)
    curved.Transform.Rotate = [10, 20, 30]
    for source in (on_cells, blocks, blocks_on_cells, curved):
        source.UpdatePipeline()

    def contour(source, association="POINTS", **properties):
        choice = [association, "RTData"]
        return simple.IsoslabContour(
            Input=source, ContourBy=choice, Isosurfaces=[200], **properties
        )

    def sliced(source, origin, normal, **properties):
        proxy = simple.IsoslabSlice(Input=source, **properties)
        proxy.UpdatePipeline()
        proxy.SliceType.Origin, proxy.SliceType.Normal = origin, normal
        return proxy

    patched = contour(wavelet, CapBoundaries="Above", Patches=1, ComputeGradients=1)
    patched.UpdatePipeline()
    return {
        "every cell": simple.IsoslabContour(Input=cells, **levels),
        "grid with cell values": contour(on_cells, "CELLS"),
        "grid with a rule": contour(on_cells, "CELLS", AutomaticIsovalue="Otsu"),
        "blocks": contour(blocks),
        "blocks with a rule": contour(blocks, AutomaticIsovalue="Otsu"),
        "blocks with cell values": contour(blocks_on_cells, "CELLS"),
        "blocks with cell values as points": contour(blocks_on_cells),
        "curvilinear": contour(curved, CapBoundaries="Above"),
        "simplified grid": contour(on_cells, "CELLS", Simplify=0.3),
        "simplified": simple.IsoslabSimplify(Input=patched, Simplify=0.3, SmoothMesh=1),
        "slices": sliced(cells, [2, 2, 2], [1, 2, 3], SliceOffsetValues=[0, 0.1]),
        "slice of blocks": sliced(blocks, [0, 0.5, 0], [0, 1, 0.1]),
        "slice of a face": sliced(wavelet, [0, 0, -5], [0, 0, 2]),
    }


def scan_scenes(folder):
    series = [support.write_waves(folder / f"{i}.nrrd", (23, 20, 17), i) for i in range(2)]
    raw = folder / "it's a.raw"
    raw.write_bytes(b"head" + np.arange(60, dtype=">i2").tobytes())
    part = {"VOI": [1, 20, 2, -1, 3, 15], "SampleRate": [1, 2, 1], "Spacing": [0.1234567891, 1, 2]}
    scan, ball = simple.IsoslabVolumeReader(FileName=series[0], Unit="nm"), simple.Sphere()
    steps = {"CropBorder": [1, 0, 2], "SmoothSigma": 0.7, "Cylinder": "Manual"}
    steps |= {"CylinderCenter": [11, 10], "CylinderRadius": 8.5}
    plug = simple.IsoslabPrepare(Input=scan, **steps)
    for source in (scan, plug, ball):
        source.UpdatePipeline()
    raw_options = {"RawDimensions": [5, 4, 0], "RawScalarType": "int16", "RawHeaderSize": 4}
    seeds = {"Mode": "Seed Points", "SeedPoints": [1, 2, 3, 9.5, 9, 9]}
    return {
        "part of a series": simple.IsoslabVolumeReader(FileName=series, Unit="um", **part),
        "raw": simple.IsoslabVolumeReader(FileName=str(raw), RawBigEndian=1, **raw_options),
        "file": simple.IsoslabContourFile(FileName=series, CropBorder=[2, 1, 0], **part),
        "prepared file": simple.IsoslabContourFile(
            FileName=series[0], AutomaticIsovalue="Otsu", CapBoundaries="Below", **steps
        ),
        "plug": plug,
        "downsampled": simple.IsoslabPrepare(
            Input=scan, Downsample=2, UseCropBox=1, CropBox=[3, 99, 0, 9, 2, 12]
        ),
        "measures": simple.IsoslabMeasure(Input=plug, Threshold=127.5, GenerateLabels=1),
        "pore sizes": simple.IsoslabMeasure(
            Input=scan,
            Threshold=75.5,
            ComputePoreSizes=1,
            GenerateThickness=1,
            Inlet="All",
            Unit="mm",
        ),
        "phases": simple.IsoslabMeasure(
            Input=simple.IsoslabVolumeReader(FileName=str(raw), RawBigEndian=1, **raw_options),
            ByLabel=1,
            Connectivity=26,
        ),
        "measures by a rule": simple.IsoslabMeasure(
            Input=scan, AutomaticThreshold="Otsu", Pore="Above", ComputeDistances=0
        ),
        "flow": simple.IsoslabFlow(Input=scan, Threshold=75.5, Pore="Below", Unit="um", Axes="XZ"),
        "flow in a plug": simple.IsoslabFlow(Input=plug, Threshold=127.5, Solve="Conduction"),
        "distance": simple.IsoslabDistance(Input=scan, AutomaticIsovalue="Otsu", MaximumDistance=3),
        "travel times": simple.IsoslabDistance(Input=scan, Speed=["POINTS", "Scalars"], **seeds),
        "distance to a surface": simple.IsoslabDistance(Input=ball, Dimensions=[9, 10, 11]),
    }


def scenes(folder):
    return image_scenes() | grid_scenes() | scan_scenes(folder)


def _contents(data):
    """Copies of all that a dataset or a table holds, by name and role."""
    found, groups = {}, {"field": data.GetFieldData()}
    if data.IsA("vtkTable"):
        groups["row"] = data.GetRowData()
    elif data.GetNumberOfPoints() == 0:
        return {}
    else:
        groups |= {"point": data.GetPointData(), "cell": data.GetCellData()}
        found["bounds"] = np.array(data.GetBounds())
    if data.IsA("vtkImageData"):
        found["extent"] = np.array(data.GetExtent())
    if data.IsA("vtkPolyData"):
        points = vtk_to_numpy(data.GetPoints().GetData())
        if data.GetNumberOfPolys() == 0:  # VTK's contours of lines differ in their order.
            lines = np.array(data.GetNumberOfLines())
            return {"points": np.unique(points.round(3), axis=0), "lines": lines}
        triangles = vtk_to_numpy(data.GetPolys().GetConnectivityArray()).astype(int)
        found |= {"points": points.copy(), "triangles": triangles}
    for kind, group in groups.items():
        for i in range(group.GetNumberOfArrays()):
            array = group.GetAbstractArray(i)
            role = -1 if kind == "field" else group.IsArrayAnAttribute(i)
            values = vtk_to_numpy(array) if array.IsNumeric() else array.GetValue(0)
            found[kind, array.GetName(), role] = np.array(values)
    if data.GetFieldData().HasArray("IsoslabErrorBound"):  # Its points may be in any order.
        corners = found.pop("triangles")
        on_points = [key for key in found if key == "points" or key[0] == "point"]
        found |= {key: found[key][corners] for key in on_points}
    return found


def arrays(proxy):
    """The contents of all its blocks on all its ports, at its last time."""
    proxy.UpdatePipeline(1.0)
    found = {}
    for port in range(proxy.GetNumberOfOutputPorts()):
        output = proxy.GetClientSideObject().GetOutputDataObject(port)
        for block, leaf in enumerate(support.leaves(output)):
            found |= {(port, block, key): value for key, value in _contents(leaf).items()}
    return found


def results_of_all_ranks():
    """Whole inputs, and one file that the ranks share."""
    scan = simple.IsoslabPrepare(Input=simple.IsoslabVolumeReader(FileName=support.BALL), Median=1)
    summary = servermanager.Fetch(simple.IsoslabMeasure(Input=scan, Threshold=75.5))
    field = simple.IsoslabDistance(Input=simple.Sphere(ThetaResolution=12), Dimensions=[9, 9, 9])
    field.UpdatePipeline()
    counts = [
        support.counts(surface)[1]
        for surface in (
            simple.IsoslabContourFile(FileName=support.BALL, Isosurfaces=[75.5]),
            simple.IsoslabContour(Input=scan.Input, Isosurfaces=[75.5]),
            simple.IsoslabContour(Input=scan, Isosurfaces=[75.5], KeepLargestComponent=1),
            simple.IsoslabContour(Input=field, Isosurfaces=[0.01]),
        )
    ]
    return [summary.GetColumnByName("pore_voxels").GetValue(0), *counts]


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
    np.save(Path(sys.argv[1]) / "results.npy", results_of_all_ranks())
