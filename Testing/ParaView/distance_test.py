"""Isoslab Distance in pvpython and on the ranks of pvbatch."""

import os
import re
import runpy

import distance_scenes
import gui_test
import numpy as np
import support
from paraview import simple
from support import output_of
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersCore import vtkCleanPolyData, vtkImplicitPolyDataDistance


def field_of(proxy):
    image = output_of(proxy)
    values = vtk_to_numpy(image.GetPointData().GetArray("Distance"))
    return values.reshape(image.GetDimensions()[::-1]).copy()


def nodes_of(image):
    return np.array([image.GetPoint(i) for i in range(image.GetNumberOfPoints())])


def true_distances(surface, points):
    merge = vtkCleanPolyData()
    merge.SetInputData(surface)
    merge.Update()
    function = vtkImplicitPolyDataDistance()
    function.SetInput(merge.GetOutput())
    return np.array([function.EvaluateFunction(point) for point in points.tolist()])


def line_of(**arrays):
    """Nodes 2 apart along a turned axis. The first array is the active scalars."""
    image = vtkImageData()
    image.SetExtent(3, 3, -2, -2, 5, 8)
    image.SetSpacing(1, 1, 2)
    image.SetOrigin(7, 8, 9)
    image.SetDirectionMatrix(0, 0, 1, 1, 0, 0, 0, 1, 0)
    for name, values in arrays.items():
        array = numpy_to_vtk(np.array(values), deep=True)
        array.SetName(name)
        image.GetPointData().AddArray(array)
    image.GetPointData().SetActiveScalars(next(iter(arrays)))
    source = simple.PVTrivialProducer(WholeExtent=image.GetExtent())
    source.GetClientSideObject().SetOutput(image)
    source.UpdatePipeline()
    return source


class Images(support.TestCase):
    def assert_field(self, proxy, expected):
        np.testing.assert_allclose(field_of(proxy).ravel(), expected, rtol=1e-6)

    def test_each_property_takes_effect(self):
        source = line_of(level=[-3, -1, 3, 5], mask=[[0, 7], [0, 7], [0, 7], [0, 0]])
        field = simple.IsoslabDistance(Input=source, Isovalue=0)
        self.assert_field(field, [-2.5, -0.5, 1.5, 3.5])
        np.testing.assert_array_equal(nodes_of(output_of(field)), nodes_of(output_of(source)))
        for name, value, expected in [
            ("Invert", 1, [2.5, 0.5, -1.5, -3.5]),
            ("Unsigned", 1, [2.5, 0.5, 1.5, 3.5]),
            ("Exact", 1, [-4, -2, 2, 4]),
            ("MaximumDistance", 2, [-2, -0.5, 1.5, 2]),
            ("Isovalue", 3, [-4, -2, 0, 2]),
        ]:
            setattr(field, name, value)
            self.assert_field(field, expected)
            setattr(field, name, 0)
        field.Mode, field.Scalars, field.ArrayComponent = "Mask", ["POINTS", "mask"], 1
        self.assert_field(field, [-5, -3, -1, 1])

    def test_the_default_isovalue_suits_a_level_set_and_a_scan(self):
        self.assert_field(
            simple.IsoslabDistance(Input=line_of(a=[-3, -1, 3, 5])), [-2.5, -0.5, 1.5, 3.5]
        )
        source = line_of(scan=np.uint8([0, 0, 255, 255]))
        field = simple.IsoslabDistance(Input=source)
        self.assert_field(field, [-3, -1, 1, 3])
        self.assertEqual(support.field(field, "IsoslabIsovalue"), 127.5)
        for isovalue in (0, 51):
            given = simple.IsoslabDistance(Input=source, Scalars="scan", Isovalue=isovalue)
            self.assertEqual(support.field(given, "IsoslabIsovalue"), isovalue)
        given.AutomaticIsovalue = "Auto"
        self.assert_field(given, [-3, -1, 1, 3])
        self.assert_fails(simple.IsoslabDistance(Input=line_of(a=[7] * 4)), "set Isovalue")

    def test_speeds_give_times(self):
        source = line_of(speed=[1, 2, 4, 0.5], walls=np.uint8([1, 1, 0, 1]))
        first = list(output_of(source).GetPoint(0))
        field = simple.IsoslabDistance(Input=source, Mode="Seed Points", SeedPoints=first)
        self.assert_field(field, [0, 2, 4, 6])
        field.Speed = ["POINTS", "speed"]
        self.assert_field(field, [0, 1, 1.5, 5.5])
        field.Speed = ["POINTS", "walls"]
        self.assert_field(field, [0, 2, np.inf, np.inf])

    def test_devices_and_budgets_give_the_same_bytes(self):
        field = simple.IsoslabDistance(Input=simple.Wavelet(), Isovalue=150, Device="reference")
        expected = field_of(field).tobytes()
        field.Device, field.HostMemoryBudget, field.DeviceMemoryBudget = "cpu", 1, 1
        self.assertEqual(field_of(field).tobytes(), expected)
        self.assertEqual(support.field(field, "IsoslabDevice"), "cpu")

    def test_a_part_of_the_output_is_that_of_the_whole(self):
        field = simple.IsoslabDistance(Input=simple.Wavelet(), Isovalue=150)
        part = field_of(simple.ExtractSubset(Input=field, VOI=[-10, 10, -10, 10, 8, 10]))
        whole = field_of(simple.IsoslabDistance(Input=simple.Wavelet(), Isovalue=150))
        np.testing.assert_array_equal(part, whole[18:])

    def test_pieces_without_ranks_make_up_the_whole(self):
        field = simple.IsoslabDistance(
            Input=distance_scenes.wavelet(4), Mode="Seed Points", SeedPoints=[0, 0, -2]
        )
        contour = simple.IsoslabContour(Input=field, ContourBy="Distance", Isosurfaces=[5.5])
        expected, pieces = support.sorted_rows(support.triangles(contour)), []
        algorithm = contour.GetClientSideObject()
        for piece in range(4):
            algorithm.UpdatePiece(piece, 4, 0)
            if algorithm.GetOutput().GetNumberOfCells():
                pieces.append(support.rows_of(algorithm.GetOutput()))
        self.assertEqual(len(pieces), 3)
        np.testing.assert_array_equal(support.sorted_rows(np.vstack(pieces)), expected)

    def test_blocks_are_refused(self):
        for blocks in ([simple.Wavelet(), simple.Wavelet()], [simple.Sphere(), simple.Box()]):
            field = simple.IsoslabDistance(Input=simple.GroupDatasets(Input=blocks), Isovalue=150)
            self.assert_fails(field, "composite")

    def test_bad_input_gives_one_error(self):
        source = line_of(level=[-3, -1, 3, 5], gaps=[1, np.nan, 1, 1])
        for properties, text in [
            ({"Isovalue": 9}, "no seeds"),
            ({"Mode": "Seed Points"}, "no seeds"),
            ({"Speed": ["POINTS", "level"]}, "negative"),
            ({"Speed": ["POINTS", "gaps"]}, "NaN"),
            ({"Speed": ["POINTS", "absent"]}, "'absent'"),
            ({"Scalars": ["POINTS", "absent"]}, "'absent'"),
            ({"Device": "cuda:99"}, "cuda"),
        ]:
            with self.subTest(text):
                self.assert_fails(simple.IsoslabDistance(Input=source, **properties), text)


class Surfaces(support.TestCase):
    def test_quads_and_strips_give_the_known_cube(self):
        box = simple.Box(XLength=4, YLength=4, ZLength=4, Center=[4, 4, 4])
        for surface in (box, simple.TriangleStrips(Input=simple.Triangulate(Input=box))):
            proxy = simple.IsoslabDistance(Input=surface, Dimensions=[9, 9, 9], Padding=0.5)
            field = field_of(proxy)
            self.assertEqual(output_of(proxy).GetBounds(), (0, 8) * 3)
            self.assertEqual(((field < 0).sum(), (field == 0).sum(), field[4, 4, 4]), (27, 98, -2))

    def test_a_contour_comes_back_as_its_distance(self):
        ball = simple.IsoslabVolumeReader(FileName=support.BALL)
        surface = simple.IsoslabContour(Input=ball, Isosurfaces=[support.BALL_ISOVALUE])
        proxy = simple.IsoslabDistance(Input=surface, Dimensions=[12, 13, 14])
        field, image = field_of(proxy).ravel(), output_of(proxy)
        self.assertEqual(support.counts(surface), support.BALL_COUNTS)
        truth = true_distances(output_of(surface), nodes_of(image))
        near = abs(truth) < 1.99 * max(image.GetSpacing())
        np.testing.assert_allclose(field[near], truth[near], atol=1e-5)
        np.testing.assert_allclose(field, truth, atol=max(image.GetSpacing()))

    def test_points_are_seeds(self):
        points = simple.PointSource(NumberOfPoints=5, Radius=1)
        proxy = simple.IsoslabDistance(Input=points, Dimensions=[20, 20, 20])
        field, image = field_of(proxy).ravel(), output_of(proxy)
        offsets = nodes_of(image)[:, None] - nodes_of(output_of(points))
        truth = np.linalg.norm(offsets, axis=2).min(axis=1)
        np.testing.assert_allclose(field, truth, atol=1.5 * max(image.GetSpacing()))

    def test_bad_input_gives_one_error(self):
        bowl = simple.IsoslabDistance(Input=simple.Sphere(EndTheta=180), Dimensions=[9, 9, 9])
        self.assert_fails(bowl, "open")
        bowl.Unsigned = 1
        self.assertGreaterEqual(field_of(bowl).min(), 0)
        for surface, properties, text in [
            (simple.Line(), {}, "lines"),
            (simple.Plane(), {"Padding": 0}, "more room"),
            (simple.Sphere(), {"Dimensions": [9, 0, 9]}, "along y"),
            (simple.Sphere(), {"Dimensions": [60000] * 3}, "MiB"),
            (simple.IsoslabContour(Input=simple.Wavelet(), Isosurfaces=[-1]), {}, "empty"),
        ]:
            with self.subTest(text):
                self.assert_fails(simple.IsoslabDistance(Input=surface, **properties), text)


class OffsetExample(support.TestCase):
    def test_the_manuals_surfaces_keep_their_distance_from_spot(self):
        spot = simple.OpenDataFile(self.real_file("surfaces/spot_triangulated.obj"))
        simple.SaveData(str(self.folder / "spot.stl"), spot)
        manual = (support.HERE.parents[1] / "docs" / "distance.md").read_text()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        script = self.folder / "example.py"
        script.write_text(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1])
        names = runpy.run_path(str(script))
        offsets = output_of(simple.OpenDataFile("offsets.vtp"))
        levels = vtk_to_numpy(offsets.GetPointData().GetArray("Distance"))[::50]
        points = vtk_to_numpy(offsets.GetPoints().GetData())[::50]
        np.testing.assert_allclose(np.unique(levels), names["offsets"].Isosurfaces[:], rtol=1e-6)
        cell = max(output_of(names["field"]).GetSpacing())
        np.testing.assert_allclose(true_distances(output_of(spot), points), levels, atol=cell)


class Parallel(support.TestCase):
    def check(self, rank_count):
        simple.SaveData(str(self.folder / "wavelet.vtk"), distance_scenes.wavelet())
        distance_scenes.save_all(self.folder, self.folder / "alone")
        command = [*support.on_ranks(rank_count), distance_scenes.__file__, self.folder]
        output = self.assert_ends(support.start(command))
        self.assertEqual(output.count("ERR"), 3 * rank_count, output)
        self.assertEqual(output.count("cannot be negative"), rank_count, output)
        self.assertEqual(output.count("array named 'none'"), rank_count, output)
        self.assertEqual(output.count("none named 'absent'"), rank_count, output)

        paths = list((self.folder / "alone").glob("*.npy"))
        self.assertEqual(len(paths), 7)
        for path in paths:
            with self.subTest(path.stem):
                self.assertEqual(
                    (self.folder / "shared" / path.name).read_bytes(), path.read_bytes()
                )
                self.check_pieces(path.stem, 1 if path.stem == "thin" else rank_count)

    def check_pieces(self, name, piece_count):
        whole = np.load(self.folder / "alone" / f"{name}.0.npz")
        first, last = whole["extent"][4:]
        slices = whole["values"].reshape(last - first + 1, -1)
        pieces = [np.load(path) for path in (self.folder / "shared").glob(f"{name}.*.npz")]
        self.assertEqual(len(pieces), piece_count)
        covered = set()
        for piece in pieces:
            low, high = piece["extent"][4:] - first
            covered.update(range(low, high + 1))
            self.assertEqual(piece["values"].tobytes(), slices[low : high + 1].tobytes())
            self.assertEqual(piece["place"].tobytes(), whole["place"].tobytes())
            self.assertTrue(piece_count == 1 or high - low < last - first)
        self.assertEqual(len(covered), len(slices))

    def test_2_ranks(self):
        self.check(2)

    def test_3_ranks(self):
        self.check(3)


class Panel(gui_test.GUITestCase):
    def test_from_an_image_and_from_a_surface(self):
        self.play(
            *gui_test.open_with("Isoslab Volume Reader", support.BALL),
            gui_test.APPLY,
            *gui_test.choose_filter("IsoslabDistance"),
            gui_test.event(f"{gui_test.PROPERTIES}/AutomaticIsovalue/ComboBox", "activated", "Off"),
            gui_test.event(
                f"{gui_test.PROPERTIES}/Isovalue/DoubleRangeWidget/DoubleLineEdit",
                "set_string",
                "75.5",
            ),
            *gui_test.apply_and_count(20**3),
            *gui_test.choose_filter(),
            *gui_test.set_isovalue(3),
            gui_test.APPLY,
            *gui_test.choose_filter("IsoslabDistance"),
            gui_test.event(f"{gui_test.PROPERTIES}/Dimensions/LineEdit0", "set_string", "11"),
            *gui_test.apply_and_count(10 * 63 * 63),
        )


if __name__ == "__main__":
    support.main()
