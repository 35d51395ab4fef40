"""Isoslab Slice beside ParaView's Slice."""

import itertools

import gui_test as gui
import numpy as np
import seam_scenes as scenes
import support
from paraview import simple
from vtkmodules import vtkCommonDataModel as model
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkIdList
from vtkmodules.vtkFiltersGeneral import vtkDataSetTriangleFilter, vtkImageDataToPointSet
from vtkmodules.vtkFiltersGeometry import vtkDataSetSurfaceFilter, vtkLinearToQuadraticCellsFilter

# Through points, on outer faces from both sides, along an edge, and anywhere.
PLANES = [
    ([2, 2, 2], [1, 0, 0]),
    ([2, 2, 2], [1, 1, 1]),
    ([6, 0, 0], [1, 0, 0]),
    ([0, 0, 0], [0, -1, 0]),
    ([6, 0, 0], [-1, 0, 0]),
    ([0, 0, 0], [-1, -1, 0]),
    ([2.3, 2.1, 1.7], [0.3, -2, 1.1]),
]


def through(algorithm, data):
    algorithm.SetInputData(data)
    algorithm.Update()
    return algorithm.GetOutput()


def with_arrays(data):
    """A linear point array, which interpolates exactly, and each cell's centre."""
    points = np.array([data.GetPoint(i) for i in range(data.GetNumberOfPoints())])
    bounds = [list(data.GetCell(i).GetBounds()) for i in range(data.GetNumberOfCells())]
    for target, name, values in (
        (data.GetPointData(), "place", points),
        (data.GetCellData(), "box", np.array(bounds)),
    ):
        array = numpy_to_vtk(values, deep=True)
        array.SetName(name)
        target.AddArray(array)
    return data


def box(depth=4):
    image = model.vtkImageData()
    image.SetDimensions(7, 6, depth + 1)
    return image


def datasets():
    rectilinear = model.vtkRectilinearGrid()
    rectilinear.SetDimensions(4, 3, 3)
    rectilinear.SetXCoordinates(numpy_to_vtk(np.array([0, 0.5, 2, 6]), deep=True))
    rectilinear.SetYCoordinates(numpy_to_vtk(np.array([0, 2, 5.0]), deep=True))
    rectilinear.SetZCoordinates(numpy_to_vtk(np.array([0, 2, 4.0]), deep=True))
    yield "image", box()
    yield "rectilinear", rectilinear
    yield "curvilinear", through(vtkImageDataToPointSet(), box())
    yield "voxels", scenes.unstructured(box())
    yield "tetrahedra", through(vtkDataSetTriangleFilter(), box())
    yield "flat image", box(0)


def polyhedra_with_a_lid():
    """The box's cells as polyhedra, and one quadrilateral over its face at z = 0."""
    voxels = scenes.unstructured(box())
    grid = model.vtkUnstructuredGrid()
    grid.SetPoints(voxels.GetPoints())
    faces = ((0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (1, 3, 7, 5), (3, 2, 6, 7), (2, 0, 4, 6))
    for ids in vtk_to_numpy(voxels.GetCells().GetConnectivityArray()).reshape(-1, 8):
        stream = vtkIdList()
        for word in [6, *np.ravel([[4, *ids[list(face)]] for face in faces])]:
            stream.InsertNextId(word)
        grid.InsertNextCell(model.VTK_POLYHEDRON, stream)
    grid.InsertNextCell(model.VTK_QUAD, 4, [0, 6, 41, 35])
    return grid


def length_of(data):
    total = 0
    for mesh in support.leaves(data):
        if mesh.GetNumberOfLines():
            ids = vtk_to_numpy(mesh.GetLines().GetConnectivityArray())
            ends = vtk_to_numpy(mesh.GetPoints().GetData())[ids]
            total += np.linalg.norm(ends[::2] - ends[1::2], axis=1).sum()
    return total


def places(mesh):
    if mesh.GetNumberOfCells() == 0:
        return np.zeros((0, 3))
    return np.unique(vtk_to_numpy(mesh.GetPoints().GetData()).astype(float).round(4), axis=0)


def cut(maker, source, origin, normal, **properties):
    proxy = maker(Input=source, **properties)
    for plane in (proxy.SliceType, proxy.HyperTreeGridSlicer):
        plane.Origin, plane.Normal = origin, normal
    return proxy


class Slices(support.TestCase):
    def assert_same_size(self, ours, theirs):
        self.assertAlmostEqual(support.area_of(ours), support.area_of(theirs), delta=1e-3)
        self.assertAlmostEqual(length_of(ours), length_of(theirs), delta=1e-3)

    def assert_carries_arrays(self, mesh):
        points = vtk_to_numpy(mesh.GetPoints().GetData())
        np.testing.assert_allclose(
            vtk_to_numpy(mesh.GetPointData().GetArray("place")), points, 0, 1e-5
        )
        cells = mesh.GetPolys() if mesh.GetNumberOfPolys() else mesh.GetLines()
        boxes = vtk_to_numpy(mesh.GetCellData().GetArray("box"))
        corners = points[vtk_to_numpy(cells.GetConnectivityArray())].reshape(len(boxes), -1, 3)
        self.assertTrue((corners >= boxes[:, None, ::2] - 1e-5).all())
        self.assertTrue((corners <= boxes[:, None, 1::2] + 1e-5).all())
        self.assertEqual(mesh.GetPointData().GetNumberOfArrays(), 1)

    def test_every_kind_of_grid_gives_what_slice_gives(self):
        for name, data in datasets():
            source = support.source_of(with_arrays(data))
            proxies = [maker(Input=source) for maker in (simple.IsoslabSlice, simple.Slice)]
            for origin, normal in PLANES:
                if name == "image" and normal == [-1, 0, 0]:
                    continue  # Slice misses this face.
                with self.subTest(f"{name}, {origin}, {normal}"):
                    for proxy in proxies:
                        proxy.SliceType.Origin, proxy.SliceType.Normal = origin, normal
                    ours, theirs = map(support.output_of, proxies)
                    self.assert_same_size(ours, theirs)
                    np.testing.assert_allclose(places(ours), places(theirs), 0, 2e-4)
                    if ours.GetNumberOfCells():
                        self.assert_carries_arrays(ours)

    def test_polyhedra_and_quadratic_cells_give_the_area_of_voxels(self):
        tetrahedra = through(vtkDataSetTriangleFilter(), box())
        curved = through(vtkLinearToQuadraticCellsFilter(), tetrahedra)
        voxels, polyhedra, quadratic = map(
            support.source_of, (scenes.unstructured(box()), polyhedra_with_a_lid(), curved)
        )
        proxies = [simple.IsoslabSlice(Input=source) for source in (voxels, polyhedra, quadratic)]
        for origin, normal in PLANES[::-1]:
            for proxy in proxies:
                proxy.SliceType.Origin, proxy.SliceType.Normal = origin, normal
            areas = [support.area_of(support.output_of(proxy)) for proxy in proxies]
            np.testing.assert_allclose(areas[1:], areas[0], 0, 1e-3, err_msg=f"{origin} {normal}")
        self.assertAlmostEqual(length_of(support.output_of(proxies[1])), 5, delta=1e-5)

    def test_offsets_are_those_of_slice(self):
        """One at a time, since ParaView 5 scales several differently."""
        source = support.source_of(scenes.unstructured(box()))
        ours, theirs = (
            cut(maker, source, [2, 2, 2], [2, 0, 1])
            for maker in (simple.IsoslabSlice, simple.Slice)
        )
        ours.SliceType.Offset = theirs.SliceType.Offset = 0.125
        offsets, expected = [-1, 0.25, 0.5], []
        for offset in offsets:
            theirs.SliceOffsetValues = [offset]
            expected.append(places(support.output_of(theirs)))
            self.assertGreater(len(expected[-1]), 10)
        ours.SliceOffsetValues = offsets
        np.testing.assert_allclose(
            places(support.output_of(ours)), np.unique(np.vstack(expected), axis=0), 0, 2e-4
        )

    def test_an_image_gives_its_outer_faces_from_either_side(self):
        image = box()
        image.SetOrigin(0.1, -7.3, 1e3 / 3)
        image.SetSpacing(0.7, 0.3, 1.1)
        bounds = np.reshape(image.GetBounds(), (3, 2))
        sizes = bounds[:, 1] - bounds[:, 0]
        proxy = simple.IsoslabSlice(Input=support.source_of(with_arrays(image)))
        for axis, side, sign in itertools.product(range(3), (0, 1), (1, -1)):
            proxy.SliceType.Origin = list(bounds[:, side])
            proxy.SliceType.Normal = list(sign * np.eye(3)[axis])
            face = support.output_of(proxy)
            self.assertAlmostEqual(support.area_of(face), sizes.prod() / sizes[axis], delta=1e-3)
            np.testing.assert_allclose(places(face)[:, axis], bounds[axis, side], 0, 1e-4)

    def test_surfaces_blocks_and_levels(self):
        shell = with_arrays(through(vtkDataSetSurfaceFilter(), box()))
        lines = support.output_of(
            cut(simple.IsoslabSlice, support.source_of(shell), [2.5, 0, 0], [1, 0, 0])
        )
        self.assertAlmostEqual(length_of(lines), 18, delta=1e-5)
        self.assert_carries_arrays(lines)
        for data in (scenes.blocks_of(scenes.octants()), scenes.overlapping_amr()):
            source = support.source_of(data)
            for x in (0, 8, 12, 11.3, 16):  # On seams too, each place is cut once.
                blocks = support.output_of(cut(simple.IsoslabSlice, source, [x, 0, 0], [1, 0, 0]))
                self.assertAlmostEqual(support.area_of(blocks), 256, delta=1e-3)

    def test_a_hyper_tree_grid(self):
        trees = simple.HyperTreeGridRandom()
        ours, theirs = (
            support.output_of(cut(maker, trees, [0.1, 0.2, 0.3], [1, 2, 3]))
            for maker in (simple.IsoslabSlice, simple.Slice)
        )
        self.assertGreater(support.area_of(ours), 400)
        self.assert_same_size(ours, theirs)
        self.assertTrue(ours.GetCellData().HasArray("Depth"))

    def test_it_has_the_properties_and_defaults_of_slice(self):
        wavelet = simple.Wavelet(WholeExtent=[0, 20, 0, 10, 0, 4])
        wavelet.UpdatePipeline()
        ours, theirs = simple.IsoslabSlice(Input=wavelet), simple.Slice(Input=wavelet)
        self.assertEqual(set(theirs.ListProperties()) - set(ours.ListProperties()), {"InputBounds"})
        self.assertEqual(list(ours.SliceOffsetValues), list(theirs.SliceOffsetValues))
        self.assertEqual(list(ours.SliceType.Origin), [10, 5, 2])
        self.assertEqual(support.counts(ours), support.counts(theirs))
        scalars = (support.output_of(each).GetPointData().GetScalars() for each in (ours, theirs))
        np.testing.assert_allclose(*(np.sort(vtk_to_numpy(each)) for each in scalars), 1e-6)
        ours.SliceType.Normal = [0, 0, 0]
        self.assert_fails(ours, "the normal must not be zero")
        ours.SliceType.Normal, ours.Crinkleslice = [1, 0, 0], 1
        self.assert_fails(ours, "crinkle")

    def test_it_shares_the_mesh_of_a_contour(self):
        mesh = simple.Tetrahedralize(Input=simple.Wavelet())
        contour = simple.IsoslabContour(Input=mesh, ContourBy=["POINTS", "RTData"])
        if "opencl:0" not in contour.GetProperty("Device").Available:
            self.skip_without("opencl", "there is no OpenCL device")
        contour.Device = "opencl:0"
        self.assertGreater(support.field(contour, "IsoslabUploadedBytes"), 0)
        proxy = simple.IsoslabSlice(Input=mesh, Device="opencl:0")
        for x in (0.5, 3):
            proxy.SliceType.Origin = [x, 0, 0]
            self.assertEqual(support.field(proxy, "IsoslabUploadedBytes"), 0)
            self.assertEqual(support.output_of(proxy).GetBounds(), (x, x, -10, 10, -10, 10))

    def test_a_file_that_exceeds_the_budget_is_read_in_slabs(self):
        path = support.write_waves(self.folder / "waves.nrrd", (90, 86, 110))
        outputs = []
        for budget in (2, 0):
            reader = simple.IsoslabVolumeReader(FileName=path)
            proxy = cut(
                simple.IsoslabSlice, reader, [40, 40, 50], [3, 2, 1], HostMemoryBudget=budget
            )
            outputs.append(scenes.sorted_triangles(support.output_of(proxy)))
            self.assertEqual(support.field(proxy, "IsoslabSlabs") > 1, budget > 0)
        np.testing.assert_array_equal(*outputs)


class Panel(gui.GUITestCase):
    def test_the_plane_widget_moves_the_slice(self):
        plane = f"{gui.PROPERTIES}/CutFunction/ProxySelectionWidget/frame/ChosenProxyWidget"
        self.play(
            *gui.open_with("Isoslab Volume Reader", support.BALL),
            gui.APPLY,
            *gui.choose_filter("IsoslabSlice"),
            *gui.apply_and_count(2 * 20 * 20),
            gui.event(f"{plane}/InteractivePlane/originX", "set_string", "-5"),
            *gui.apply_and_count(0),
        )


if __name__ == "__main__":
    support.main()
