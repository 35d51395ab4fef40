"""Isoslab Prepare, and automatic isovalues, caps, components and labels, in pvpython."""

import numpy as np
import script_scenes
import support
from paraview import servermanager, simple
from support import counts, output_of, triangles
from vtkmodules.util.numpy_support import vtk_to_numpy

STEPS = {
    "UseCropBox": 1,
    "CropBox": [2, 57, 0, 99, 4, 41],
    "CropBorder": [0, 1, 0],
    "Downsample": 2,
    "Cylinder": "Manual",
    "CylinderCenter": [30, 27],
    "CylinderRadius": 24,
    "BeamHardening": 1,
    "Median": 1,
    "SmoothSigma": 0.6,
}
SURFACE = {
    "AutomaticIsovalue": 1,
    "CapBoundaries": "Below",
    "MinimumComponentSize": 30,
    "Connectivity": "26",
}


def open_edges(proxy):
    return counts(simple.FeatureEdges(Input=proxy, FeatureEdges=0))[1]


class Pipeline(support.TestCase):
    def setUp(self):
        super().setUp()
        self.path = support.write_waves(self.folder / "waves.nrrd", (60, 54, 48))

    def build(self):
        reader = simple.IsoslabVolumeReader(FileName=self.path)
        prepared = simple.IsoslabPrepare(Input=reader, **STEPS)
        return (
            simple.IsoslabContour(Input=prepared, registrationName="filter", **SURFACE),
            simple.IsoslabContourFile(
                FileName=self.path, registrationName="file", **STEPS, **SURFACE
            ),
        )

    def test_the_filters_and_contour_file_give_one_closed_surface(self):
        contour, file = self.build()
        self.assertEqual(counts(contour.Input)[0], 28 * 26 * 19)
        np.testing.assert_array_equal(triangles(file), triangles(contour))
        self.assertEqual(open_edges(contour), 0)
        contour.CapBoundaries = "None"
        self.assertGreater(open_edges(contour), 0)

    def test_state_saves_and_reloads(self):
        contour, file = self.build()
        expected = triangles(contour)
        state = str(self.folder / "state.pvsm")
        simple.SaveState(state)
        for proxy in (contour, file):
            simple.Delete(proxy)
        simple.LoadState(state)
        for name in ("filter", "file"):
            np.testing.assert_array_equal(triangles(simple.FindSource(name)), expected)

    def test_a_new_isovalue_does_not_prepare_again(self):
        contour, _ = self.build()
        counts(contour)
        runs = []
        contour.Input.GetClientSideObject().AddObserver("StartEvent", lambda *_: runs.append(1))
        contour.AutomaticIsovalue = 0
        contour.Isosurfaces = [110]
        self.assertGreater(counts(contour)[1], 0)
        self.assertEqual(runs, [])

    def test_each_time_step_gets_its_own_threshold(self):
        paths = []
        for step, top in enumerate((100, 200)):
            paths.append(self.folder / f"step{step}.nrrd")
            header = b"NRRD0004\ntype: uint8\ndimension: 3\nsizes: 4 4 4\nencoding: raw\n\n"
            paths[-1].write_bytes(header + bytes(32) + bytes([top] * 32))
        reader = simple.IsoslabVolumeReader(FileName=[str(path) for path in paths])
        contour = simple.IsoslabContour(
            Input=simple.IsoslabPrepare(Input=reader, Median=1), AutomaticIsovalue=1
        )
        for time, threshold in ((0, 50), (1, 100)):
            contour.UpdatePipeline(time)
            self.assertEqual(contour.FieldData["IsoslabIsovalue"].GetRange()[0], threshold)

    def test_labels_on_cells_are_refused_and_the_advice_works(self):
        cells = script_scenes.labels_on_cells()
        for association in ("CELLS", "POINTS"):  # ParaView itself averages for the second.
            choice = {"ContourBy": [association, "labels"], "ContourLabels": "All"}
            self.assert_fails(simple.IsoslabContour(Input=cells, **choice), "Resample To Image")
        cells = script_scenes.labels_on_cells()  # The first keeps those averages.
        points = simple.ResampleToImage(Input=cells, SamplingDimensions=[8, 8, 8])
        labels = output_of(simple.IsoslabContour(Input=points, **choice)).GetCellData()
        self.assertEqual(set(vtk_to_numpy(labels.GetArray("Label"))), {1, 5})

    def test_errors(self):
        prepared = simple.IsoslabPrepare(Input=simple.Wavelet(), CropBorder=[0, 0, 11])
        self.assert_fails(prepared, "The crop is empty")
        file = simple.IsoslabContourFile(
            FileName=self.path, Cylinder="Manual", CylinderCenter=[-90, 0], CylinderRadius=5
        )
        self.assert_fails(file, "outside the image")

    def test_every_property_has_help(self):
        for prop in simple.IsoslabPrepare(Input=simple.Wavelet()):
            self.assertTrue(prop.GetDocumentation().GetDescription(), prop.GetXMLLabel())


class Frog(support.TestCase):
    def test_every_label_has_a_surface(self):
        path = self.real_file("volumes/frogtissue.mhd")
        voi = [0, -1, 0, -1, 40, 55]
        reader = simple.IsoslabVolumeReader(FileName=path, VOI=voi)
        present = np.unique(vtk_to_numpy(output_of(reader).GetPointData().GetScalars()))[1:]
        for proxy in (
            simple.IsoslabContour(Input=reader, ContourLabels="All"),
            simple.IsoslabContourFile(FileName=path, VOI=voi, ContourLabels="All"),
        ):
            labels = vtk_to_numpy(servermanager.Fetch(proxy).GetCellData().GetArray("Label"))
            np.testing.assert_array_equal(np.unique(labels), present)


if __name__ == "__main__":
    support.main()
