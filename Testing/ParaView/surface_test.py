"""Isoslab Surface gives the pictures of Surface, and the kernels draw them where they can."""

import json
import os
from pathlib import Path

import gui_test
import numpy as np
import pictures
import support
from paraview import servermanager, simple
from pictures import OURS, covered, wrong_share
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkCollection
from vtkmodules.vtkCommonDataModel import vtkPolyData
from vtkmodules.vtkIOImage import vtkPNGReader

DEVICE = os.environ.get("ISOSLAB_TEST_DEVICE", "cpu")
TOLERANCE = 0.01


def produce(data):
    source = simple.TrivialProducer()
    source.GetClientSideObject().SetOutput(data)
    return source


def copy_of(source):
    mesh = vtkPolyData()
    mesh.DeepCopy(support.output_of(source))
    return mesh


def add_array(data, name, values):
    array = numpy_to_vtk(np.ascontiguousarray(values), deep=True)
    array.SetName(name)
    data.AddArray(array)


def read_png(path):
    reader = vtkPNGReader()
    reader.SetFileName(str(path))
    reader.Update()
    return pictures.pixels_of(reader.GetOutput())


class ViewTestCase(support.TestCase):
    """The tests share a view, whose shaders take longer to compile than anything here to draw."""

    @classmethod
    def setUpClass(cls):
        cls.view = pictures.new_view()

    @classmethod
    def tearDownClass(cls):
        simple.Delete(cls.view)
        del cls.view

    def setUp(self):
        super().setUp()
        self.previous = None

    def tearDown(self):
        self.doCleanups()
        self.display = None
        super().tearDown()

    def show(self, source):
        self.display = simple.Show(source, self.view)
        self.display.ColorArrayName = [None, ""]
        self.display.Representation = OURS
        pictures.aim(self.view)
        return self.display

    def change(self, proxy, **values):
        """Until the end of the test."""
        for name, value in values.items():
            old = proxy.GetPropertyValue(name)
            self.addCleanup(setattr, proxy, name, old.GetData() if hasattr(old, "GetData") else old)
            setattr(proxy, name, value)

    def color_by(self, *array):
        simple.ColorBy(self.display, array)
        self.display.RescaleTransferFunctionToDataRange(False, True)
        return self.display.LookupTable

    def capture(self):
        return pictures.capture(self.view)

    def check(self, name, drawer=None, take=None, kind="", tolerance=TOLERANCE):
        """Also that the picture is not the one before: else the feature would go untested."""
        with self.subTest(name):
            ours, expected, drawn_by = pictures.both(self.display, take or self.capture, kind)
            previous, self.previous = self.previous, expected
            if drawer:
                self.assertEqual(drawn_by, drawer)
            else:
                self.assertNotIn(drawn_by, ("", "OpenGL", "vtk"))
            self.assertGreater(covered(expected).mean(), 0.03)
            self.assertLessEqual(wrong_share(ours, expected), tolerance)
            if previous is not None and previous.shape == expected.shape:
                self.assertGreater(wrong_share(previous, expected), 2 * tolerance)


class Pictures(ViewTestCase):
    def test_lights_cameras_and_transforms(self):
        display = self.show(pictures.waves(device=DEVICE))
        self.check("default")
        display.DiffuseColor, display.AmbientColor, display.Ambient = [1, 0.4, 0], [0, 1, 0], 0.2
        self.check("solid colour")
        display.Specular, display.SpecularPower = 0.9, 8
        self.check("specular")
        display.Interpolation = "Flat"
        self.check("flat", tolerance=0.03)
        display.Interpolation = "Gouraud"
        self.change(self.view, CameraParallelProjection=1)
        self.check("parallel")
        self.view.CameraParallelProjection = 0
        display.Orientation, display.Scale = [20, 50, 5], [1, 0.6, 1.2]
        self.check("transform")
        display.Scale = [-1, 1, 1]
        self.check("mirror")
        for culling in ("Cull Backface", "Cull Frontface"):
            display.BackfaceRepresentation = culling
            self.check(culling)
        display.BackfaceRepresentation = "Follow Frontface"
        display.Scale = [1, 1, 1]
        self.change(self.view, UseLight=0)
        self.check("headlight")
        light = simple.AddLight(self.view)
        light.Position, light.Type, light.ConeAngle = [10, 30, 40], "Positional", 15
        self.check("spotlight")
        simple.RemoveLight(light)

    def test_colour_maps(self):
        mesh = copy_of(pictures.waves())
        x, y, z = vtk_to_numpy(mesh.GetPoints().GetData()).T
        cells = np.arange(mesh.GetNumberOfCells())
        add_array(mesh.GetPointData(), "vector", np.stack([x, 2 * y, z], axis=1).astype(float))
        add_array(mesh.GetPointData(), "whole", (x + 20).astype(np.uint8))
        add_array(mesh.GetPointData(), "growth", np.exp(z / 2))
        add_array(mesh.GetPointData(), "holes", np.where(x > 3, np.nan, z))
        add_array(mesh.GetPointData(), "rgb", (np.stack([x, y, z], 1) * 9 + 120).astype(np.uint8))
        add_array(mesh.GetCellData(), "layer", (cells * 5 // len(cells)).astype(np.int32))
        display = self.show(produce(mesh))

        table = self.color_by("POINTS", "height")
        self.check("points")
        table.RescaleTransferFunction(-5, 5)
        table.UseBelowRangeColor = table.UseAboveRangeColor = 1
        table.NumberOfTableValues = 6
        self.check("few colours, and others outside the range")
        display.InterpolateScalarsBeforeMapping = 0
        self.check("colours of the points")
        display.InterpolateScalarsBeforeMapping = 1
        for component in ("Magnitude", "Y"):
            self.color_by("POINTS", "vector", component)
            self.check(component)
        self.color_by("POINTS", "whole")
        self.check("bytes")
        table = self.color_by("POINTS", "growth")
        table.MapControlPointsToLogSpace()
        table.UseLogScale = 1
        self.check("logarithms")
        self.color_by("POINTS", "holes")
        self.check("NaN")
        table = self.color_by("CELLS", "layer")
        self.check("cells")
        table.InterpretValuesAsCategories = 1
        table.Annotations, table.IndexedColors = ["1", "a", "3", "b"], [1, 0, 0, 0, 1, 0]
        self.check("categories")
        display.Opacity = 0.5
        self.check("translucent cells", "OpenGL")
        display.Opacity = 1
        self.color_by("POINTS", "rgb")
        display.MapScalars = 0
        self.check("direct colours")

    def test_depth_against_other_objects(self):
        self.show(pictures.waves(device=DEVICE))
        self.check("alone")
        other = simple.Show(simple.Box(XLength=30, YLength=8, ZLength=12), self.view)
        other.DiffuseColor = [1, 0, 0]
        self.check("opaque box")
        other.Opacity = 0.5
        self.check("translucent box")
        other.Opacity, other.Representation = 1, OURS
        other.DiffuseColor = [0, 1, 0]
        self.check("box of quadrilaterals")
        self.assertEqual(pictures.drawn_by(other), "vtk")

    def test_what_goes_through_opengl(self):
        surface = pictures.waves(side=12)
        display = self.show(surface)
        self.check("edges", "OpenGL", kind=" With Edges")
        display.Opacity = 0.4
        self.check("translucent", "OpenGL")
        display.Opacity = 1
        table = self.color_by("POINTS", "height")
        self.change(table, EnableOpacityMapping=1)
        self.check("translucent colour map", "OpenGL")
        table.EnableOpacityMapping = 0
        display.Interpolation, display.Metallic = "PBR", 0.6
        self.check("PBR", "OpenGL")
        display.Interpolation = "Gouraud"
        self.check("back to the kernels")
        simple.Delete(surface)

        plane = simple.Wavelet(WholeExtent=[-9, 9, -9, 9, 0, 0])
        self.show(simple.IsoslabContour(Input=plane, Isosurfaces=[120, 150, 180, 210]))
        self.check("lines", "vtk")

    def test_blocks(self):
        balls = [simple.Sphere(Center=[0.7 * i, 0, 0]) for i in range(3)]
        balls[0] = simple.Elevation(Input=balls[0], LowPoint=[-0.5, 0, 0], HighPoint=[0.5, 0, 0])
        group = simple.GroupDatasets(Input=balls, BlockNames=["a", "b", "c"])
        display = self.show(group)
        self.check("three")
        display.BlockSelectors = ["//a", "//c"]
        self.check("one hidden")
        self.color_by("POINTS", "Elevation")
        self.check("an array that one lacks")
        display.BlockColors = ["//c", "0", "1", "0"]
        self.check("a block's colour")
        display.BlockOpacities = ["//c", "0.4"]
        self.check("a block's opacity")
        display.BlockColors = display.BlockOpacities = []
        display.BlockSelectors = ["/"]
        simple.ColorBy(display, ("FIELD", "vtkBlockColors"))
        self.check("by block")

    def test_screenshots_and_animations(self):
        def screenshot():
            simple.SaveScreenshot(str(path), self.view, ImageResolution=size)
            return read_png(path)

        def film():
            simple.SaveAnimation(str(self.folder / "film.png"), self.view, ImageResolution=[96, 64])
            return np.vstack([read_png(frame) for frame in sorted(self.folder.glob("film.*"))])

        path = self.folder / "screenshot.png"
        surface = pictures.waves(device=DEVICE)
        self.show(surface)
        for size in ([640, 480], [333, 216]):
            self.check(f"screenshot of {size}", take=screenshot)

        scene = simple.GetAnimationScene()
        scene.NumberOfFrames = 3
        track = simple.GetAnimationTrack("ContourValues", 0, surface)
        track.KeyFrames = [
            simple.CompositeKeyFrame(KeyTime=time, KeyValues=[value])
            for time, value in ((0, 130), (1, 190))
        ]
        self.check("animation", take=film)
        first, _, last = np.split(self.previous, 3)
        self.assertGreater(wrong_share(first, last), 0.3)

    def test_selections_and_picking(self):
        def selected(select):
            found, representations = vtkCollection(), vtkCollection()
            select([60, 40, 90, 70], representations, found, 0)
            self.assertEqual(representations.GetNumberOfItems(), 1)
            selection = servermanager._getPyProxy(found.GetItemAsObject(0))
            return selection.GetXMLName(), sorted(selection.IDs)

        surface = pictures.waves()
        sources = {
            "one mesh": surface,
            "blocks": simple.GroupDatasets(Input=[simple.Sphere(Center=[-14, -12, 0]), surface]),
            "unstructured": simple.Tetrahedralize(Input=simple.Wavelet()),
        }
        for name, source in sources.items():
            display = self.show(source)
            for method in ("SelectSurfaceCells", "SelectSurfacePoints"):
                with self.subTest(f"{name}, {method}"):
                    results = []
                    for display.Representation in ("Surface", OURS):
                        self.capture()
                        results.append(selected(getattr(self.view.SMProxy, method)))
                    self.assertGreater(len(results[0][1]), 10)
                    self.assertEqual(results[1], results[0])
            self.assertEqual(self.view.SMProxy.Pick(80, 60), display.SMProxy)
            self.previous = None
            self.check(f"{name}, afterwards")
            simple.Hide(source, self.view)

    def test_a_drag_shows_full_detail(self):
        self.show(pictures.waves(device=DEVICE))
        self.change(self.view, LODThreshold=0, LODResolution=0)
        still = self.capture()
        self.view.GetActiveCamera().Azimuth(40)
        self.view.InteractiveRender()
        self.view.GetActiveCamera().Azimuth(-40)
        self.view.InteractiveRender()
        self.assertTrue(self.view.GetClientSideObject().GetUsedLODForLastRender())
        self.assertEqual(wrong_share(pictures.latest_frame(self.view), still), 0)


class Defaults(ViewTestCase):
    def test_contours_show_as_isoslab_surface(self):
        from_file = simple.IsoslabContourFile(FileName=support.BALL, Isosurfaces=[75.5])
        for source in (pictures.waves(device="auto"), from_file):
            display = simple.Show(source, self.view)
            self.assertEqual(display.Representation, OURS)
        self.assertEqual(simple.Show(simple.Sphere(), self.view).Representation, "Surface")

    def test_the_device_is_that_of_the_filter(self):
        surface = pictures.waves()
        display = self.show(simple.Transform(Input=surface))
        expected = self.capture()
        for surface.Device in ("reference", "cpu"):
            self.assertEqual(wrong_share(self.capture(), expected), 0)
            self.assertEqual(pictures.drawn_by(display), surface.Device)

    def test_ranges_are_not_scanned_for(self):
        """A scan would see the value that is slipped in here."""
        mesh = support.output_of(pictures.waves())
        normals = mesh.GetPointData().GetArray("Normals")
        vtk_to_numpy(normals)[0, 0] = 5
        for highest in (1, 5):
            copy, found = vtkPolyData(), [0, 0]
            copy.ShallowCopy(mesh)
            copy.GetPointData().GetRange("Normals", found, 0)
            self.assertAlmostEqual(found[1], highest, delta=0.1)
            normals.Modified()

    def test_no_ids_are_written_out(self):
        display = self.show(pictures.waves())
        shown = display.GetRepresentedDataInformation()
        self.assertIsNotNone(shown.GetPointDataInformation().GetArrayInformation("Normals"))
        self.assertEqual(shown.GetCellDataInformation().GetNumberOfArrays(), 0)


class States(support.TestCase):
    def load(self, path):
        simple.ResetSession()
        simple.LoadState(str(path))
        return simple.GetRenderViews()[0]

    def test_a_state_comes_back(self):
        view = pictures.new_view()
        simple.Show(pictures.waves(), view).DiffuseColor = [1, 0.5, 0]
        pictures.aim(view)
        expected = pictures.capture(view)
        simple.SaveState(str(self.folder / "state.pvsm"))
        view = self.load(self.folder / "state.pvsm")
        view.ViewSize, view.UseFXAA = expected.shape[1::-1], 0
        self.assertEqual(wrong_share(pictures.capture(view), expected), 0)
        display = simple.GetDisplayProperties(simple.FindSource("IsoslabContour1"), view)
        self.assertEqual(pictures.drawn_by(display), "cpu")
        simple.Delete(view)


class HardCases(ViewTestCase):
    def test_a_closed_surface_shows_no_background(self):
        ball = simple.IsoslabContour(
            Input=simple.Wavelet(WholeExtent=[-40, 40] * 3), Isosurfaces=[100], Device=DEVICE
        )
        ball.CapBoundaries = "Above"
        self.show(ball)
        self.view.CameraPosition, self.view.CameraFocalPoint = [1, 2, 3], [9, 7, 20]
        for _ in range(8):
            self.view.GetActiveCamera().Yaw(47)
            self.assertTrue(covered(self.capture()).all())
        self.check("camera inside", tolerance=0.02)

    def test_an_empty_mesh(self):
        surface = pictures.waves(device=DEVICE)
        display = self.show(surface)
        self.check("before")
        surface.Isosurfaces = [1000]
        self.assertFalse(covered(self.capture()).any())
        self.assertEqual(pictures.drawn_by(display), "")
        surface.Isosurfaces = [180]
        self.check("after")

    def test_points_that_are_nan(self):
        mesh = copy_of(pictures.waves())
        points = vtk_to_numpy(mesh.GetPoints().GetData())
        corners = vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3)
        whole = produce(mesh)
        self.show(whole)
        before = self.capture()

        # The same picture comes from triangles without area in place of those that touch a NaN.
        without = copy_of(whole)
        is_lost = (corners % 7 == 0).any(axis=1)
        vtk_to_numpy(without.GetPolys().GetConnectivityArray()).reshape(-1, 3)[is_lost] = 1
        points[::7] = np.nan
        mesh.GetPoints().Modified()
        whole.MarkModified(whole.SMProxy)
        ours = self.capture()
        self.assertNotIn(pictures.drawn_by(self.display), ("", "OpenGL", "vtk"))
        simple.Hide(whole, self.view)
        simple.Show(produce(without), self.view).ColorArrayName = [None, ""]
        self.assertLessEqual(wrong_share(ours, self.capture()), TOLERANCE)
        self.assertGreater(wrong_share(ours, before), 0.1)

    def test_a_window_of_one_pixel(self):
        self.show(simple.Sphere())
        self.change(self.view, ViewSize=[1, 1])
        self.check("one pixel")

    def test_memory_stays_flat(self):
        def resident_bytes():
            return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

        surface = pictures.waves(side=48, device=DEVICE)
        self.show(surface)
        sizes = []
        for step in range(200):
            surface.Isosurfaces = [140 + step * 7 % 20 + step / 1000]
            self.view.StillRender()
            sizes.append(resident_bytes())
        mesh_bytes = 1024 * support.output_of(surface).GetActualMemorySize()
        self.assertLess(sizes[-1] - sizes[40], 8 * mesh_bytes)


class LostDevice(ViewTestCase):
    def test_opengl_takes_over_after_one_error(self):
        surface = pictures.waves(device="opencl")
        if not any(name.startswith("opencl") for name in surface.GetProperty("AvailableDevices")):
            self.skip_without("opencl", "no OpenCL device")
        display = self.show(surface)
        self.check("before", "opencl:0")

        os.environ.update(FAULTY_OPENCL_CALL="clEnqueueNDRangeKernel", FAULTY_OPENCL_AFTER="0")
        for _ in range(2):
            self.view.GetActiveCamera().Azimuth(30)
            ours = self.capture()
        self.assertEqual(pictures.drawn_by(display), "OpenGL")
        messages = self.take_messages()
        self.assertEqual(messages.count("ERROR"), 1, messages)
        self.assertIn("opencl:0", messages)
        display.Representation = "Surface"
        self.assertLessEqual(wrong_share(ours, self.capture()), TOLERANCE)

        os.environ["FAULTY_OPENCL_CALL"] = ""
        surface.Isosurfaces = [180]
        self.check("after", "opencl:0")


class Parallel(support.TestCase):
    script = str(support.HERE / "surface_scenes.py")

    def test_ranks(self):
        self.assert_ends_cleanly(support.start([*support.on_ranks(2), self.script]))

    def test_client_and_server(self):
        with self.server(2) as port:
            self.assert_ends_cleanly(support.start([os.environ["PVPYTHON"], self.script, port]))

    def test_a_client_without_the_plugin_and_one_that_has_it_early(self):
        script = str(support.HERE / "plugin_order_scenes.py")
        for order in ("server only", "before connecting"):
            with self.subTest(order), self.server(1, with_plugin=True) as port:
                command = [os.environ["PVPYTHON"], "--dr", script, order, port]
                self.assert_ends_cleanly(support.start(command))


class Window(gui_test.GUITestCase):
    def test_from_the_menus(self):
        window, result = gui_test.WINDOW, self.folder / "result.json"
        choice = f"{window}/representationToolbar/displayRepresentation/comboBox"
        command = f"import pictures; pictures.save_comparison({str(result)!r})"
        self.play(
            *gui_test.open_with("Isoslab Contour File", support.BALL),
            *gui_test.set_isovalue(support.BALL_ISOVALUE),
            gui_test.APPLY,
            gui_test.check(choice, "currentText", OURS),
            gui_test.event(choice, "activated", "Outline"),
            gui_test.event(choice, "activated", OURS),
            gui_test.event(f"{window}/menubar", "activate", "menu_View"),
            gui_test.event(f"{window}/menubar/menu_View", "activate", "Python Shell"),
            gui_test.event(
                f"{window}/pythonShellDock/pythonShell/consoleWidget", "executeCommand", command
            ),
        )
        drawn_by, covered_share, wrong = json.loads(result.read_text())
        self.assertNotIn(drawn_by, ("", "OpenGL", "vtk"))
        self.assertGreater(covered_share, 0.05)
        self.assertLessEqual(wrong, TOLERANCE)


if __name__ == "__main__":
    support.main()
