"""The script plugin, which ISOSLAB_SCRIPT_PLUGIN names. Only one class needs the compiled one."""

import gc
import os
import sys
from unittest import mock

import gui_test as gui
import numpy as np
import released_test
import script_scenes
import support
import wire_scan_test
from contour_test import contour_wavelet
from paraview import servermanager, simple, smtrace
from support import counts, field, output_of, triangles
from vtkmodules.util.numpy_support import vtk_to_numpy

COMPILED_PLUGIN = os.environ.get("ISOSLAB_PLUGIN")
SCENES = str(support.HERE / "script_scenes.py")


class Alone(support.TestCase):
    def test_defaults_give_the_surface_of_contour(self):
        ours = contour_wavelet()
        theirs = simple.Contour(Input=ours.Input)
        self.assertEqual(list(ours.Isosurfaces), list(theirs.Isosurfaces))
        self.assertEqual(counts(ours), counts(theirs))
        self.assertEqual(ours.PointData.keys(), theirs.PointData.keys())
        bounds = [proxy.GetDataInformation().GetBounds() for proxy in (ours, theirs)]
        np.testing.assert_allclose(*bounds, atol=1e-5)

    def test_numbers_keep_all_their_digits(self):
        source = simple.Calculator(Input=simple.Wavelet(), Function="1e9 + coordsX")
        contour = simple.IsoslabContour(Input=source, ContourBy="Result", Isosurfaces=[1e9 + 0.25])
        self.assertEqual(set(triangles(contour)[:, 0]), {0.25})
        contour.Isosurfaces = [1e9 + 0.5]
        self.assertEqual(set(triangles(contour)[:, 0]), {0.5})

    def test_a_failure_is_one_error_and_the_next_update_works(self):
        contour = contour_wavelet()
        expected = counts(contour)
        for name, bad, good, text in (
            ("Device", "it's \\", "cpu", "it's \\"),
            ("MaximumTriangles", 10, 0, str(expected[1])),
            ("ContourBy", ["POINTS", "absent"], ["POINTS", "RTData"], "absent"),
            ("ArrayComponent", 1, 0, "ArrayComponent"),
        ):
            setattr(contour, name, bad)
            self.assert_fails(contour, text)
            setattr(contour, name, good)
            self.assertEqual(counts(contour), expected)

    def test_the_other_proxies_fail_in_the_same_way(self):
        absent, wavelet = str(self.folder / "absent.nrrd"), simple.Wavelet()
        blocks = simple.GroupDatasets(Input=[wavelet, wavelet])
        for make, properties, text in (
            (simple.IsoslabVolumeReader, {"FileName": absent}, "absent.nrrd"),
            (simple.IsoslabVolumeReader, {"FileName": support.BALL, "VOI": [50] * 6}, "VOI"),
            (simple.IsoslabContourFile, {"FileName": absent}, "absent.nrrd"),
            (simple.IsoslabPrepare, {"Input": wavelet, "CropBorder": [50] * 3}, "crop"),
            (simple.IsoslabPrepare, {"Input": blocks}, "composite"),
            (simple.IsoslabMeasure, {"Input": wavelet, "AutomaticThreshold": "Off"}, "Threshold"),
            (simple.IsoslabDistance, {"Input": simple.Plane()}, "is open"),
            (simple.IsoslabSimplify, {"Input": simple.Sphere(), "Simplify": -1}, "-1"),
            (simple.IsoslabContour, {"Input": blocks, "Simplify": 1}, "cracks"),
            (simple.IsoslabContour, {"Input": blocks, "KeepLargestComponent": 1}, "single image"),
        ):
            with self.subTest(text):
                self.assert_fails(make(**properties), text)

    def test_what_the_library_does_not_take_goes_to_vtk(self):
        sphere = simple.Elevation(Input=simple.Sphere())
        sphere.UpdatePipeline()
        for ours, theirs in (
            (simple.IsoslabContour, simple.Contour),
            (simple.IsoslabSlice, simple.Slice),
        ):
            self.assertEqual(counts(ours(Input=sphere)), counts(theirs(Input=sphere)))
            self.assertEqual(field(ours(Input=sphere), "IsoslabDevice"), "vtk")

    def test_a_reader_tells_of_its_file_and_follows_it(self):
        path = support.write_waves(self.folder / "waves.nrrd", (19, 8, 7))
        reader = simple.IsoslabContourFile(FileName=path)
        reader.UpdatePipelineInformation()
        self.assertEqual(list(reader.GetProperty("FileDimensions")), [19, 8, 7])
        self.assertIn("reference", list(reader.GetProperty("AvailableDevices")))
        whole = counts(reader)
        reader.VOI = [0, 4, 0, -1, 0, -1]
        self.assertLess(counts(reader), whole)
        reader.VOI = [0, -1, 0, -1, 0, -1]
        support.write_waves(path, (39, 8, 7))
        simple.ReloadFiles(reader)
        self.assertGreater(counts(reader), whole)

    def test_files_are_read_with_the_packages_own_libraries(self):
        """ParaView has loaded other versions of them."""
        contour_wavelet()
        samples = np.arange(120, dtype="f4")
        for name in ("volume.tif", "volume.nc", "volume.zarr"):
            path = str(self.folder / name)
            sys.modules["isoslab_for_paraview"].save_volume(samples.reshape(4, 5, 6), path)
            image = output_of(simple.IsoslabVolumeReader(FileName=path))
            np.testing.assert_array_equal(vtk_to_numpy(image.GetPointData().GetScalars()), samples)

    def test_labels_on_cells_are_refused(self):
        cells = script_scenes.labels_on_cells()
        for association in ("CELLS", "POINTS"):  # ParaView itself averages for the second.
            choice = {"ContourBy": [association, "labels"], "ContourLabels": "All"}
            self.assert_fails(simple.IsoslabContour(Input=cells, **choice), "must be on points")

    def test_a_package_that_fails_to_load_is_not_kept(self):
        counts(contour_wavelet())
        with mock.patch.dict(sys.modules, {"isoslab_for_paraview._volume": None}):
            del sys.modules["isoslab_for_paraview"]
            servermanager.filters.IsoslabContour().UpdateVTKObjects()
            self.assertNotIn("isoslab_for_paraview", sys.modules.keys())
        self.assertIn("_volume", self.take_messages())

    def test_a_filter_whose_first_update_failed_can_be_deleted(self):
        contour = contour_wavelet(MaximumTriangles=10)
        self.assert_fails(contour, "triangles")
        gc.collect()
        simple.Delete(contour)

    def test_the_volume_stays_on_its_device_until_it_changes(self):
        contour = contour_wavelet(Device="opencl")
        if counts(contour) == (0, 0):
            self.skip_without("opencl", self.take_messages())
        self.assertGreater(field(contour, "IsoslabUploadedBytes"), 0)
        contour.Isosurfaces = [120]
        self.assertEqual(field(contour, "IsoslabUploadedBytes"), 0)
        contour.Input.Maximum = 200
        expected = simple.IsoslabContour(Input=contour.Input, Isosurfaces=[120], Device="cpu")
        np.testing.assert_array_equal(triangles(contour), triangles(expected))

    def test_a_deleted_filter_frees_its_context_and_leaves_its_mesh(self):
        contour = contour_wavelet()
        expected = triangles(contour)
        producer = simple.TrivialProducer()
        kept = output_of(contour).NewInstance()
        kept.ShallowCopy(output_of(contour))
        producer.GetClientSideObject().SetOutput(kept)
        states = sys.modules["isoslab_for_paraview._paraview.algorithm"]._kept
        key = contour.GetClientSideObject().GetAddressAsString("vtkObject")
        self.assertIn(key, states)
        simple.Delete(contour)
        del contour
        gc.collect()
        self.assertNotIn(key, states)
        counts(contour_wavelet(Isosurfaces=[99]))
        np.testing.assert_array_equal(triangles(producer), expected)

    def test_states_and_traces_hold_the_properties_and_no_script(self):
        tracer = smtrace.start_trace()
        tracer.SetPropertiesToTraceOnCreate(tracer.RECORD_ALL_PROPERTIES)
        contour = contour_wavelet(registrationName="saved", Isosurfaces=[90, 180], Device="cpu")
        trace = smtrace.stop_trace()
        expected = triangles(contour)
        state = self.folder / "state.pvsm"
        simple.SaveState(str(state))
        for text in (trace, state.read_text()):
            self.assertIn("MaximumTriangles", text)
            self.assertNotIn("importlib", text)
        simple.Delete(contour)
        simple.LoadState(str(state))
        np.testing.assert_array_equal(triangles(simple.FindSource("saved")), expected)


class WireScans(wire_scan_test.SampleScan, wire_scan_test.Errors):
    pass


class Released(released_test.State):
    pass


class BesideTheCompiledPlugin(support.TestCase):
    def describe(self, is_compiled):
        scenes = script_scenes.scenes(self.folder)
        properties = {}
        for proxy in scenes.values():
            self.assertEqual(proxy.GetVTKClassName().startswith("vtkIsoslab"), is_compiled)
            properties[proxy.GetXMLLabel()] = {
                item.GetXMLName(): repr(item)
                for item in proxy
                if not (item.GetIsInternal() or item.GetInformationOnly())
                and isinstance(item, servermanager.VectorProperty)
            }
        return properties, {name: script_scenes.arrays(proxy) for name, proxy in scenes.items()}

    def test_same_proxies_properties_and_bytes(self):
        our_properties, ours = self.describe(is_compiled=False)
        simple.LoadPlugin(COMPILED_PLUGIN, ns=vars(simple))
        their_properties, theirs = self.describe(is_compiled=True)
        self.assertEqual(our_properties, their_properties)
        offered = {name for name in vars(simple) if name.startswith("Isoslab")}
        tested = {label.replace(" ", "") for label in their_properties}
        self.assertEqual(offered - tested, {"IsoslabWireScan"})  # It has a class of its own.
        for name, expected in theirs.items():
            with self.subTest(name):
                self.assertEqual(ours[name].keys(), expected.keys())
                self.assertEqual(not expected, name.startswith("empty"))
                for key, array in expected.items():
                    self.assertEqual(ours[name][key].dtype, array.dtype, key)
                    np.testing.assert_array_equal(ours[name][key], array, str(key))


class Parallel(support.TestCase):
    def check(self, command):
        self.assert_ends_cleanly(support.start(command))
        shared = np.load(self.folder / "triangles.npy")
        np.testing.assert_array_equal(shared, script_scenes.sorted_triangles())
        results = np.load(self.folder / "results.npy")
        np.testing.assert_array_equal(results, script_scenes.results_of_all_ranks())

    def test_ranks(self):
        self.check([*support.on_ranks(3), SCENES, self.folder])

    def test_client_and_server(self):
        with self.server(2) as port:
            self.check([os.environ["PVPYTHON"], SCENES, self.folder, port])


class Menus(gui.GUITestCase):
    def test_readers_and_filters(self):
        self.play(
            *gui.open_with("Isoslab Volume Reader", support.BALL),
            gui.check(f"{gui.PROPERTIES}/FileDimensions/LineEdit0", "text", "21"),
            gui.check(f"{gui.PROPERTIES}/RawDimensions", "visible", "false"),
            gui.APPLY,
            *gui.choose_filter(),
            *gui.set_isovalue(support.BALL_ISOVALUE),
            gui.event(f"{gui.PROPERTIES}/Device/ComboBox", "activated", "reference"),
            *gui.apply_and_count(support.BALL_COUNTS[1]),
            *gui.choose_filter("IsoslabDistance"),
            *gui.apply_and_count(63**3),
            *gui.open_with("Isoslab Contour File", support.BALL),
            *gui.set_isovalue(support.BALL_ISOVALUE),
            *gui.apply_and_count(support.BALL_COUNTS[1]),
            gui.event(f"{gui.PROPERTIES}/VOI/LineEdit1", "set_string", "10"),
            *gui.apply_and_count(support.BALL_COUNTS[1] // 2),
        )


if __name__ == "__main__":
    os.environ["ISOSLAB_PLUGIN"] = os.environ["ISOSLAB_SCRIPT_PLUGIN"]
    support.main()
