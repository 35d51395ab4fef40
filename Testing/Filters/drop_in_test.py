"""Programs written for vtkContourFilter get what they expect, in whichever VTK this Python has."""

import contextlib
import gc
import importlib
import sys
import unittest

import numpy as np
from isoslab_vtk import vtkIsoslabContour
from isoslab_vtk import vtkIsoslabContourOverride as Override
from vtkmodules import vtkCommonCore as core
from vtkmodules import vtkCommonDataModel as model
from vtkmodules import vtkFiltersCore as filters
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkFiltersGeneral import (
    vtkDataSetTriangleFilter,
    vtkImageDataToPointSet,
    vtkTableBasedClipDataSet,
)
from vtkmodules.vtkFiltersSources import vtkSphereSource

SIZE = 13
ISOVALUE = 4.3
MAGNITUDE = vtkIsoslabContour.MAGNITUDE


def run(algorithm, data=None):
    if data is not None:
        algorithm.SetInputDataObject(data)
    algorithm.Update()
    output = algorithm.GetOutputDataObject(0)
    copy = output.NewInstance()
    copy.ShallowCopy(output)
    return copy


def contour(make, data, isovalue=ISOVALUE, array=None, **settings):
    algorithm = make()
    algorithm.SetValue(0, isovalue)
    if array:
        algorithm.SetInputArrayToProcess(0, 0, 0, 0, array)
    for name, value in settings.items():
        getattr(algorithm, f"Set{name}")(value)
    return run(algorithm, data)


def add(attributes, name, values):
    array = numpy_to_vtk(np.ascontiguousarray(values), deep=True)
    array.SetName(name)
    attributes.AddArray(array)


def ball(depth=SIZE):
    """The active scalars, "radius", are the length of the vectors "offset"."""
    image = model.vtkImageData()
    image.SetDimensions(SIZE, SIZE, depth)
    offsets = np.indices((depth, SIZE, SIZE)).reshape(3, -1).T - [depth // 2, 6.25, 5.5]
    add(image.GetPointData(), "offset", offsets)
    add(image.GetPointData(), "radius", np.linalg.norm(offsets, axis=1))
    add(image.GetPointData(), "height", offsets[:, 0])
    add(image.GetCellData(), "zone", np.arange(image.GetNumberOfCells(), dtype=np.int32))
    add(image.GetFieldData(), "note", np.ones(1))
    image.GetPointData().SetActiveScalars("radius")
    return image


def volumes():
    image = ball()
    return {
        "image": image,
        "curvilinear": run(vtkImageDataToPointSet(), image),
        "voxels": run(filters.vtkAppendFilter(), image),
        "tetrahedra": run(vtkDataSetTriangleFilter(), image),
    }


def sheet():
    return run(vtkImageDataToPointSet(), ball(depth=1))


def sphere():
    surface = run(vtkSphereSource())
    add(surface.GetPointData(), "z", vtk_to_numpy(surface.GetPoints().GetData())[:, 2])
    surface.GetPointData().SetActiveScalars("z")
    return surface


def names(attributes):
    return {attributes.GetArrayName(i) for i in range(attributes.GetNumberOfArrays())}


def device_of(mesh):
    array = mesh.GetFieldData().GetAbstractArray("IsoslabDevice")
    return array.GetValue(0) if array else None


def rows(mesh, *arrays):
    """Each point with its values, in an order that does not depend on the filter."""
    columns = [mesh.GetPoints().GetData(), *map(mesh.GetPointData().GetArray, arrays)]
    table = np.column_stack([vtk_to_numpy(column) for column in columns])
    return table[np.argsort(table[:, :3] @ [1, np.pi, np.pi**3])]


class TestCase(unittest.TestCase):
    def setUp(self):
        self.window = None
        self.take_messages()

    def tearDown(self):
        self.assertEqual(self.take_messages(), "")

    def take_messages(self):
        text = self.window.GetOutput() if self.window else ""
        self.window = core.vtkStringOutputWindow()
        core.vtkOutputWindow.SetInstance(self.window)
        return text

    def assert_same(self, mesh, expected, *arrays):
        self.assertGreater(expected.GetNumberOfCells(), 0)
        self.assertEqual(mesh.GetNumberOfCells(), expected.GetNumberOfCells())
        np.testing.assert_allclose(rows(mesh, *arrays), rows(expected, *arrays), atol=1e-4)


class SwappedName(TestCase):
    def test_it_has_every_method(self):
        ours = vtkIsoslabContour()
        self.assertIsInstance(ours, filters.vtkContourFilter)
        self.assertEqual(set(dir(filters.vtkContourFilter)) - set(dir(ours)), set())

    def test_grids_without_arrays_of_types_and_offsets(self):
        """From VTK 9.6 those are implicit here, as from the Exodus reader."""
        explicit = volumes()["tetrahedra"]
        cells, grid = model.vtkCellArray(), model.vtkUnstructuredGrid()
        cells.SetData(4, explicit.GetCells().GetConnectivityArray())
        grid.SetPoints(explicit.GetPoints())
        grid.SetCells(model.VTK_TETRA, cells)
        grid.GetPointData().ShallowCopy(explicit.GetPointData())
        mesh = contour(vtkIsoslabContour, grid)
        self.assert_same(mesh, contour(filters.vtkContourFilter, explicit), "height")
        self.assertEqual(device_of(mesh), "cpu")
        last = mesh.GetCell(mesh.GetNumberOfCells() - 1)
        self.assertEqual(last.GetCellType(), model.VTK_TRIANGLE)

    def test_a_magnitude_is_that_of_numpy(self):
        for name, data in {**volumes(), "flat": sheet()}.items():
            with self.subTest(name):
                mesh = contour(vtkIsoslabContour, data, array="offset", VectorMode=MAGNITUDE)
                self.assert_same(mesh, contour(filters.vtkContourFilter, data), "offset", "radius")
                scalars = mesh.GetPointData().GetScalars()
                self.assertEqual(scalars.GetName(), "offset_Magnitude")
                self.assertEqual(scalars.GetRange(), (ISOVALUE, ISOVALUE))
                found = [
                    contour(vtkIsoslabContour, data, AutomaticIsovalue=1, **choice)
                    for choice in ({"array": "offset", "VectorMode": MAGNITUDE}, {})
                ]
                self.assert_same(*found)

    def test_a_magnitude_follows_its_vectors(self):
        image, ours = ball(), vtkIsoslabContour()
        ours.SetInputArrayToProcess(0, 0, 0, 0, "offset")
        ours.SetVectorModeToMagnitude()
        ours.SetValue(0, ISOVALUE)
        run(ours, image)
        vtk_to_numpy(image.GetPointData().GetArray("offset"))[:] *= 2
        image.Modified()
        self.assert_same(run(ours), contour(filters.vtkContourFilter, image, ISOVALUE / 2))

    def test_a_cell_vector_gives_the_surface_of_its_lengths(self):
        cells = run(filters.vtkPointDataToCellData(), ball())
        offsets = vtk_to_numpy(cells.GetCellData().GetArray("offset"))
        add(cells.GetCellData(), "length", np.linalg.norm(offsets, axis=1))
        meshes = []
        for name in ("offset", "length"):
            ours = vtkIsoslabContour()
            ours.SetInputArrayToProcess(0, 0, 0, 1, name)
            ours.SetVectorModeToMagnitude()
            ours.SetValue(0, ISOVALUE)
            meshes.append(run(ours, cells))
        self.assert_same(*meshes)

    def test_other_arrays_of_the_wrong_length_are_left_out(self):
        for name, data in {**volumes(), "flat": sheet()}.items():
            with self.subTest(name):
                expected = contour(filters.vtkContourFilter, data)
                copy = data.NewInstance()
                copy.ShallowCopy(data)
                add(copy.GetPointData(), "short", np.ones(1))
                add(copy.GetCellData(), "long", np.ones(data.GetNumberOfCells() + 1))
                mesh = contour(vtkIsoslabContour, copy)
                self.assert_same(mesh, expected, "height")
                self.assertNotIn("short", names(mesh.GetPointData()))
                self.assertEqual(names(mesh.GetCellData()), {"zone"})
                self.assertRegex(self.take_messages(), "^Warning(?s:.*)'short'.*'long'")

    def test_a_contoured_array_may_have_tuples_to_spare(self):
        for name, data in volumes().items():
            with self.subTest(name):
                expected = contour(filters.vtkContourFilter, data)
                add(
                    data.GetPointData(),
                    "more",
                    [*vtk_to_numpy(ball().GetPointData().GetScalars()), 0],
                )
                self.assert_same(contour(vtkIsoslabContour, data, array="more"), expected)
                self.assertRegex(self.take_messages(), "^Warning(?s:.*)'more' has more tuples")
                data.GetPointData().RemoveArray("more")

    def test_isolines_keep_the_normals_of_their_surface(self):
        for data in (sphere(), run(filters.vtkAppendFilter(), sphere())):
            mesh = contour(vtkIsoslabContour, data, 0.2)
            expected = contour(filters.vtkContourFilter, data, 0.2, ComputeNormals=0)
            self.assert_same(mesh, expected, "Normals")
            self.assertEqual(mesh.GetPointData().GetNormals().GetName(), "Normals")

    def test_an_empty_output_has_points_and_arrays(self):
        for name, data in {**volumes(), "flat": sheet(), "surface": sphere()}.items():
            with self.subTest(name):
                mesh = contour(vtkIsoslabContour, data, 1e6)
                self.assertEqual(mesh.GetPoints().GetNumberOfPoints(), 0)
                self.assertLessEqual(names(data.GetPointData()), names(mesh.GetPointData()))
        self.assertEqual(run(vtkIsoslabContour(), ball()).GetPoints().GetNumberOfPoints(), 0)

    def test_bits_give_a_surface_with_scalars_of_bits(self):
        image, bits = ball(), core.vtkBitArray()
        for radius in vtk_to_numpy(image.GetPointData().GetScalars()):
            bits.InsertNextValue(int(radius < ISOVALUE))
        image.GetPointData().SetScalars(bits)
        expected = contour(filters.vtkContourFilter, image, 0.75)
        for data in (image, run(filters.vtkAppendFilter(), image)):
            mesh = contour(vtkIsoslabContour, data, 0.75)
            self.assert_same(mesh, expected, "height")
            scalars = mesh.GetPointData().GetScalars()
            self.assertEqual((scalars.GetDataType(), scalars.GetRange()), (core.VTK_BIT, (1, 1)))
            self.assertEqual(scalars.GetNumberOfTuples(), mesh.GetNumberOfPoints())


class Overridden(TestCase):
    def tearDown(self):
        Override.SetEnabled(False)
        Override.SetDevice("auto")
        super().tearDown()

    def both(self, data, *arguments, **settings):
        meshes = []
        for is_enabled in (True, False):
            Override.SetEnabled(is_enabled)
            meshes.append(contour(filters.vtkContourFilter, data, *arguments, **settings))
        self.assertIsNone(device_of(meshes[1]))
        return meshes

    def test_it_is_off_by_default(self):
        self.assertIsNone(device_of(contour(filters.vtkContourFilter, ball())))

    def test_volumes_run_on_isoslab_and_give_what_vtk_gives(self):
        for name, data in volumes().items():
            for settings in ({}, {"ComputeNormals": 0, "ComputeGradients": 1}):
                with self.subTest(name, **settings):
                    ours, theirs = self.both(data, **settings)
                    self.assertIsNotNone(device_of(ours))
                    self.assert_same(ours, theirs, "radius", "offset", "height")
                    for kind in range(3):  # of points, cells and fields
                        found = [names(m.GetAttributesAsFieldData(kind)) for m in (ours, theirs)]
                        self.assertEqual({n for n in found[0] if "Isoslab" not in n}, found[1])
                    self.assertEqual(ours.GetPointData().GetScalars().GetName(), "radius")

    def test_what_isoslab_would_do_otherwise_stays_with_vtk(self):
        voxels = volumes()["voxels"]
        for data, isovalue, settings in (
            (sphere(), 0.2, {}),
            (ball(depth=1), ISOVALUE, {}),
            (voxels, ISOVALUE, {"GenerateTriangles": 0}),
            (voxels, ISOVALUE, {"Locator": model.vtkNonMergingPointLocator()}),
        ):
            ours, theirs = self.both(data, isovalue, **settings)
            self.assertIsNone(device_of(ours))
            self.assert_same(ours, theirs)

    def test_isoslabs_own_use_of_vtk_is_not_overridden(self):
        ours, theirs = self.both(run(filters.vtkAppendFilter(), sphere()), 0.2)
        self.assertEqual(device_of(ours), "vtk")
        self.assert_same(ours, theirs)

    def test_an_error_reaches_the_filters_observers(self):
        Override.SetEnabled(True)
        Override.SetDevice("abacus")
        algorithm, errors = filters.vtkContourFilter(), []
        algorithm.SetValue(0, ISOVALUE)
        algorithm.AddObserver("ErrorEvent", lambda *_: errors.append(1))
        self.assertEqual(run(algorithm, ball()).GetNumberOfCells(), 0)
        self.assertEqual(errors, [1])
        self.assertNotEqual(algorithm.GetErrorCode(), 0)

    def test_inputs_are_kept_until_they_go_or_it_is_turned_off(self):
        Override.SetEnabled(True)
        images = [ball() for _ in range(6)]
        early = filters.vtkContourFilter()
        early.SetValue(0, ISOVALUE)
        for count, image in enumerate(images, 1):
            contour(filters.vtkContourFilter, image)
            self.assertEqual(Override.GetNumberOfKeptInputs(), min(count, 4))
        del image, images[:-1]
        gc.collect()
        self.assertEqual(Override.GetNumberOfKeptInputs(), 1)
        Override.SetEnabled(False)
        self.assertEqual(Override.GetNumberOfKeptInputs(), 0)
        self.assertIsNone(device_of(run(early, images[0])))

    def test_an_edit_shows_in_the_next_filter(self):
        image = ball()
        expected = contour(filters.vtkContourFilter, image, ISOVALUE / 2)
        Override.SetEnabled(True)
        contour(filters.vtkContourFilter, image)
        vtk_to_numpy(image.GetPointData().GetScalars())[:] *= 2
        image.Modified()
        self.assert_same(contour(filters.vtkContourFilter, image), expected)


class Viskores(TestCase):
    """It comes last, since importing that module overrides vtkContourFilter for good."""

    def setUp(self):
        super().setUp()
        with contextlib.suppress(ImportError):
            importlib.import_module("vtkmodules.vtkAcceleratorsVTKmFilters")

    def test_a_clipped_grid_whose_arrays_are_those_of_viskores(self):
        clip = vtkTableBasedClipDataSet()
        clip.SetValue(1)
        mesh = contour(vtkIsoslabContour, run(clip, ball()))
        self.assert_same(mesh, contour(vtkIsoslabContour, ball()), "height")

    def test_isoslab_takes_its_place_and_gives_it_back(self):
        before = filters.vtkContourFilter().GetClassName()
        Override.SetEnabled(True)
        self.assertIsNotNone(device_of(contour(filters.vtkContourFilter, ball())))
        Override.SetEnabled(False)
        self.assertEqual(filters.vtkContourFilter().GetClassName(), before)


if __name__ == "__main__":
    unittest.main(testRunner=unittest.TextTestRunner(stream=sys.__stdout__))
