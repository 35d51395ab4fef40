"""Isoslab Measure in pvpython, under MPI and in the window."""

import csv

import gui_test
import numpy as np
import support
from paraview import servermanager, simple
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData


def output(proxy, port):
    return servermanager.Fetch(proxy, idx=port)


def table(proxy, port=0):
    data = output(proxy, port)
    columns = map(data.GetColumn, range(data.GetNumberOfColumns()))
    return {column.GetName(): vtk_to_numpy(column).tolist() for column in columns}


def labels(proxy):
    image = output(proxy, 4)
    return vtk_to_numpy(image.GetPointData().GetArray("Label")).reshape(image.GetDimensions()[::-1])


def source_of(volume, on_cells=False):
    image = vtkImageData()
    image.SetExtent([end for n in volume.shape[::-1] for end in (3, n + 2 + on_cells)])
    image.SetSpacing(0.5, 1, 4)
    image.SetOrigin(1, 2, 3)
    array = numpy_to_vtk(volume.ravel(), deep=True)
    array.SetName("scan")
    (image.GetCellData() if on_cells else image.GetPointData()).SetScalars(array)
    source = simple.TrivialProducer()
    source.GetClientSideObject().SetOutput(image)
    source.UpdatePipeline()
    return source


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def static():
    return np.random.default_rng(1).integers(0, 256, (12, 15, 40), dtype=np.uint8)


class Tables(support.TestCase):
    def test_tables_describe_the_pores(self):
        volume = static()
        measure = simple.IsoslabMeasure(Input=source_of(volume))
        measure.Threshold, measure.Pore = 200, "Above"
        summary, slices, sizes, histogram = (table(measure, port) for port in range(4))
        self.assertEqual(summary["porosity"], [(volume >= 200).mean()])
        self.assertEqual(summary["bulk_volume"], [2 * volume.size])
        self.assertEqual(slices["slice"], list(range(3, 15)))
        self.assertEqual(slices["porosity"], (volume >= 200).mean(axis=(1, 2)).tolist())
        self.assertEqual([sum(sizes["components"])], summary["components"])
        self.assertEqual([sum(sizes["voxels"])], summary["pore_voxels"])
        self.assertEqual(histogram["voxels"], np.bincount(volume.ravel()).tolist())
        self.assertEqual(output(measure, 4).GetNumberOfPoints(), 0)

    def test_a_channel_has_its_wall_distances_and_tortuosity(self):
        volume = np.ones((60, 50, 50), np.uint8)
        volume[:, :, 10:13] = 0
        measure = simple.IsoslabMeasure(Input=source_of(volume), Threshold=0.5)
        summary = table(measure)
        self.assertEqual(summary["tortuosity_y"] + summary["tortuosity_z"], [1, 1])
        self.assertTrue(np.isnan(summary["tortuosity_x"]))
        self.assertEqual(summary["wall_distance_median"] + summary["wall_distance_max"], [0.5, 1])
        self.assertEqual(table(measure, 5), {"distance": [0, 0.5, 1], "voxels": [0, 6000, 3000]})
        measure.HostMemoryBudget = 1
        self.assertEqual(table(measure)["porosity"], summary["porosity"])
        self.assertNotIn("tortuosity_z", table(measure))
        self.assertIn("tortuosity are left out", self.take_messages())

    def test_a_channel_has_its_pore_sizes_and_thickness(self):
        volume = np.ones((6, 7, 20), np.uint8)
        volume[:, :, 10:15] = 0
        measure = simple.IsoslabMeasure(Input=source_of(volume), Threshold=0.5)
        self.assertEqual(next(iter(table(measure))), "porosity")
        self.assertEqual((table(measure, 6), output(measure, 8).GetNumberOfPoints()), ({}, 0))
        measure.ComputePoreSizes, measure.GenerateThickness = 1, 1
        measure.Inlet, measure.Unit = "Y Max", "mm"
        summary, drainage = table(measure), table(measure, 7)
        self.assertEqual(summary["pore_radius_median"] + summary["breakthrough_radius"], [1.5, 1.5])
        self.assertEqual(table(measure, 6)["fraction"], [0, 0, 1])
        self.assertEqual((drainage["radius"], drainage["saturation"]), ([1.5, 1, 0.5], [1, 1, 1]))
        self.assertAlmostEqual(drainage["pressure"][1], 743.063, 2)
        image = output(measure, 8)
        self.assertEqual((image.GetExtent()[:2], image.GetSpacing()), ((3, 22), (0.5, 1, 4)))
        radii = vtk_to_numpy(image.GetPointData().GetArray("PoreRadius"))
        np.testing.assert_array_equal(radii, 1.5 * (volume == 0).ravel())
        measure.Unit = "volts"
        self.assertEqual(table(measure), {})
        self.assertIn("no unit of length", self.take_messages())

    def test_layers_are_phases_with_contacts(self):
        volume = np.ones((6, 5, 9), np.int16) * np.repeat(np.int16([4, -1, 4]), 3)
        measure = simple.IsoslabMeasure(Input=source_of(volume), ByLabel=1)
        phases, contacts = table(measure), table(measure, 9)
        self.assertEqual((phases["label"], phases["components"]), ([-1, 4], [1, 2]))
        self.assertEqual(contacts["first_label"] + contacts["second_label"], [-1, 4])
        np.testing.assert_allclose(contacts["area"], 2 * 4 * 20)

    def test_labels_equal_scipy(self):
        try:
            from scipy import ndimage
        except ImportError:
            self.skipTest("needs SciPy")
        volume = static()
        measure = simple.IsoslabMeasure(Input=source_of(volume), Threshold=30, GenerateLabels=1)
        for measure.Connectivity, structure in ((6, None), (26, np.ones((3, 3, 3)))):
            expected = ndimage.label(volume < 30, structure)[0]
            np.testing.assert_array_equal(labels(measure), expected)
        self.assertEqual(output(measure, 4).GetBounds(), (2.5, 22, 5, 19, 15, 59))

    def test_all_outputs_come_from_one_execution(self):
        measure = simple.IsoslabMeasure(Input=source_of(static()), Threshold=99, GenerateLabels=1)
        executions = []
        measure.GetClientSideObject().AddObserver("StartEvent", lambda *_: executions.append(1))
        for port in range(6):
            simple.OutputPort(measure, port).UpdatePipeline()
        self.assertEqual(len(executions), 1)

    def test_a_table_is_saved_with_all_digits(self):
        measure = simple.IsoslabMeasure(Input=source_of(static()), AutomaticThreshold=1)
        simple.SaveData(str(self.folder / "summary.csv"), measure, Precision=17)
        (row,) = rows_of(self.folder / "summary.csv")
        self.assertEqual({name: [float(value)] for name, value in row.items()}, table(measure))

    def test_slabs_of_a_prepared_plug_give_the_same(self):
        waves = support.write_waves(self.folder / "waves.nrrd", (60, 60, 400))
        found = []
        for budget in (0, 3):
            plug = simple.IsoslabPrepare(Input=simple.IsoslabVolumeReader(FileName=waves))
            plug.Cylinder, plug.CylinderCenter, plug.CylinderRadius = "Manual", [30, 28], 25.5
            measure = simple.IsoslabMeasure(Input=plug, AutomaticThreshold=1, GenerateLabels=1)
            measure.HostMemoryBudget, measure.ComputeDistances = budget, 0
            held = plug.GetClientSideObject()
            held.Modified()
            found.append(([table(measure, port) for port in range(4)], labels(measure).tobytes()))
            self.assertEqual(held.GetOutput().GetDimensions()[2] < 400, budget > 0)
        self.assertTrue(found[0] == found[1])
        y, x = np.ogrid[:60, :60]
        within = ((x - 30) ** 2 + (y - 28) ** 2 <= 25.5**2).sum()
        self.assertEqual(found[0][0][0]["counted_voxels"], [400 * within])

    def test_slabs_of_whole_numbers_with_hidden_points_give_the_same(self):
        path = self.folder / "scan.raw"
        for name, scale in (("uint8", 1), ("int16", -7), ("int32", 1), ("int32", 70001)):
            with self.subTest(name, scale=scale):
                scan = np.random.default_rng(2).integers(0, 100, (900, 60, 60), np.uint8)
                (scan.astype(name) // 8 * 8 * scale).tofile(path)
                found = []
                for budget in (0, 3):
                    reader = simple.IsoslabVolumeReader(
                        FileName=str(path), RawDimensions=[60, 60, 900], RawScalarType=name
                    )
                    plug = simple.IsoslabPrepare(
                        Input=reader, Cylinder="Manual", CylinderCenter=[30, 28], CylinderRadius=9
                    )
                    measure = simple.IsoslabMeasure(
                        Input=plug, AutomaticThreshold=1, ComputeDistances=0
                    )
                    measure.HostMemoryBudget = budget
                    plug.GetClientSideObject().Modified()
                    found.append([table(measure, port) for port in (0, 3)])
                    held = plug.GetClientSideObject().GetOutput()
                    self.assertEqual(held.GetDimensions()[2] < 900, budget > 0)
                self.assertEqual(*found)

    def test_failures_leave_every_output_empty(self):
        measure = simple.IsoslabMeasure(
            Input=source_of(0 * static()), Threshold=0, Pore="Below", GenerateLabels=1
        )
        self.assertEqual(table(measure)["components"], [0])
        measure.AutomaticThreshold = 1
        self.assert_fails(measure, "constant")
        self.assertEqual([table(measure, port) for port in range(4)], [{}] * 4)
        self.assertEqual(measure.SMProxy.GetDataInformation(4).GetNumberOfPoints(), 0)
        measure.AutomaticThreshold, measure.Threshold = 0, 1
        self.assertTrue((labels(measure) == 1).all())
        self.assert_fails(simple.IsoslabMeasure(Input=source_of(static(), True)), "array")


class Defaults(support.TestCase):
    def test_the_threshold_is_automatic_unless_it_is_given(self):
        pores = static() < 51
        scan = np.where(pores, 8000, 20000).astype(np.uint16)
        scan[np.unravel_index(np.argmin(pores), pores.shape)] = 65535
        source = source_of(scan)
        measure = simple.IsoslabMeasure(Input=source)
        self.assertEqual(table(measure)["porosity"], [pores.mean()])
        self.assertNotIn("permeability_estimate", table(measure))
        for threshold in (0, 30000):
            given = simple.IsoslabMeasure(Input=source, Threshold=threshold)
            self.assertEqual(table(given)["threshold"], [threshold])
        given.AutomaticThreshold = "Auto"
        self.assertEqual(table(given)["porosity"], [pores.mean()])
        measure.AutomaticThreshold = "Off"
        self.assert_fails(measure, "set Threshold")

    def test_1_is_otsus_threshold(self):
        scan = np.repeat(np.uint8([20, 60, 240]), [2, 5, 3]) * np.ones((10, 10, 1), np.uint8)
        measure = simple.IsoslabMeasure(Input=source_of(scan))
        self.assertEqual(table(measure)["porosity"], [0.2])
        contour = simple.IsoslabContour(
            Input=measure.Input, ContourBy="scan", AutomaticIsovalue="Auto"
        )
        self.assertEqual([support.field(contour, "IsoslabIsovalue")], table(measure)["threshold"])
        measure.AutomaticThreshold = contour.AutomaticIsovalue = 1
        self.assertEqual(table(measure)["threshold"], [150])
        self.assertEqual(support.field(contour, "IsoslabIsovalue"), 150)

    def test_a_state_keeps_what_was_given_and_what_was_not(self):
        scan = self.folder / "scan.raw"
        np.where(static() < 51, 0, 255).astype(np.uint8).tofile(scan)
        reader = simple.IsoslabVolumeReader(FileName=str(scan), RawDimensions=[40, 15, 12])
        reader.UpdatePipeline()
        simple.IsoslabMeasure(Input=reader, registrationName="127.5")
        simple.IsoslabMeasure(Input=reader, Threshold=3, registrationName="3")
        simple.SaveState(str(self.folder / "state.pvsm"))
        self.tearDown()
        simple.LoadState(str(self.folder / "state.pvsm"))
        for name in ("127.5", "3"):
            self.assertEqual(table(simple.FindSource(name))["threshold"], [float(name)])

    def test_a_two_valued_scan_that_would_be_mostly_pore_asks(self):
        bright = static() < 51
        measure = simple.IsoslabMeasure(Input=source_of(bright.astype(np.uint8)))
        self.assert_fails(measure, "which side")
        for measure.Pore, pores in (("Below", ~bright), ("Above", bright)):
            self.assertEqual(table(measure)["porosity"], [pores.mean()])

    def test_one_slice_is_measured_in_2d(self):
        radii = np.linalg.norm(np.indices((1, 160, 80)).T * [0, 1, 0.5] - [0, 80, 20], axis=-1).T
        summary = table(simple.IsoslabMeasure(Input=source_of(radii.copy()), Threshold=15))
        self.assertEqual(summary["dimension"] + summary["bulk_volume"], [2, 6400])
        np.testing.assert_allclose(summary["surface_area"], 30 * np.pi, rtol=0.01)
        self.assertEqual(summary["mesh_area"], summary["surface_area"])

    def test_a_round_plug_without_a_cylinder_is_a_warning(self):
        scan = np.where(np.random.default_rng(3).random((8, 96, 96)) < 0.1, 0, 255).astype(np.uint8)
        scan[:, np.hypot(*(np.indices((96, 96)) - 47.5)) > 44] = 0
        table(simple.IsoslabMeasure(Input=source_of(scan)))
        self.assertIn("plug", self.take_messages())


class Berea(support.TestCase):
    def test_paraviews_reader_makes_the_pores_bright(self):
        reader = simple.TIFFReader(FileName=self.unzip_berea())
        reader.UpdatePipeline()
        measure = simple.IsoslabMeasure(Input=reader, ComputeDistances=0)
        self.assert_fails(measure, "which side")
        measure.Pore = "Above"
        self.assertAlmostEqual(table(measure)["porosity"][0], 0.196, 2)


class Ranks(support.TestCase):
    def test_the_first_rank_measures_everything(self):
        waves = support.write_waves(self.folder / "waves.nrrd", (40, 36, 50))
        saved = []
        for count in (1, 2):
            script = str(support.HERE / "measure" / "on_ranks.py")
            command = [*support.on_ranks(count), script, waves, self.folder]
            said = self.assert_ends(support.start(command))
            self.assertIn("rows 1 refused False" if count == 1 else "rows 0 refused True", said)
            saved.append([rows_of(self.folder / f"{port}.csv") for port in ("Summary", "Slices")])
            (summary,) = saved[-1][0]
            self.assertIn(f"labelled {40 * 36 * 50} up to {summary['components']}\n", said)
        self.assertEqual(saved[0], saved[1])


class Panel(gui_test.GUITestCase):
    def test_apply_shows_the_summary(self):
        self.play(
            *gui_test.open_with("Isoslab Volume Reader", support.BALL),
            gui_test.APPLY,
            *gui_test.choose_filter("IsoslabMeasure"),
            gui_test.event(f"{gui_test.PROPERTIES}/Pore/ComboBox", "activated", "Above"),
            gui_test.check(f"{gui_test.PROPERTIES}/Threshold", "visible", "false"),
            gui_test.event(
                f"{gui_test.PROPERTIES}/AutomaticThreshold/ComboBox", "activated", "Off"
            ),
            gui_test.event(
                f"{gui_test.PROPERTIES}/Threshold/DoubleRangeWidget/DoubleLineEdit",
                "set_string",
                "75.5",
            ),
            gui_test.APPLY,
            gui_test.check(f"{gui_test.INFORMATION}/rowCount", "text", "1"),
        )


if __name__ == "__main__":
    support.main()
