"""Every type of 3D cell gives one closed surface, beside VTK's own contour."""

import cell_meshes
import numpy as np
import support
from cell_meshes import ISOVALUE
from paraview import simple
from vtkmodules import vtkCommonDataModel as model
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkFiltersCore import vtkContourGrid, vtkPolyDataConnectivityFilter


def source_of(grid):
    source = simple.TrivialProducer()
    source.GetClientSideObject().SetOutput(grid)
    source.UpdatePipeline()
    return source


def contour(grid, isovalue=ISOVALUE, **properties):
    return simple.IsoslabContour(Input=source_of(grid), Isosurfaces=[isovalue], **properties)


def peer_of(grid, isovalue=ISOVALUE):
    peer = vtkContourGrid()
    peer.SetInputData(grid)
    peer.SetValue(0, isovalue)
    peer.Update()
    return peer.GetOutput()


def corners_of(mesh):
    return vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3)


def area_and_volume(mesh):
    a, b, c = vtk_to_numpy(mesh.GetPoints().GetData()).astype("f8")[corners_of(mesh).T]
    spans = np.cross(b - a, c - a)
    return np.linalg.norm(spans, axis=1).sum() / 2, (spans * a).sum() / 6


def region_count(mesh):
    regions = vtkPolyDataConnectivityFilter()
    regions.SetInputData(mesh)
    regions.SetExtractionModeToAllRegions()
    regions.Update()
    return regions.GetNumberOfExtractedRegions()


class Surfaces(support.TestCase):
    def assert_closed(self, mesh, doubled_share=0):
        """Each edge is used once in each direction, and the triangles face outwards."""
        corners = corners_of(mesh)
        edges = np.stack([corners, np.roll(corners, 1, axis=1)], -1).reshape(-1, 2)
        np.testing.assert_array_equal(*map(support.sorted_rows, (edges, edges[:, ::-1])))
        self.assertGreaterEqual(len(np.unique(edges, axis=0)), (1 - doubled_share) * len(edges))
        self.assertGreater(area_and_volume(mesh)[1], 0)


class Cells(Surfaces):
    def test_each_family_has_contours_regions_and_area(self):
        for seed, name in enumerate(cell_meshes.FAMILIES):
            with self.subTest(name):
                grid = cell_meshes.one_family(name, seed, 14 if name == "linear" else 8)
                surface = contour(grid, Device="cpu")
                mesh, expected = support.output_of(surface), peer_of(grid)
                self.assertEqual(support.field(surface, "IsoslabDevice"), "cpu")
                self.assert_closed(mesh)
                self.assertEqual((region_count(mesh), region_count(expected)), (2, 2))
                ratio = area_and_volume(mesh)[0] / area_and_volume(expected)[0]
                self.assertAlmostEqual(ratio, 1, delta=0.03)

    def test_all_types_at_once_are_closed_in_noise(self):
        grid = cell_meshes.every_kind(seed=3, length=4)
        types = {grid.GetCellType(cell) for cell in range(grid.GetNumberOfCells())}
        self.assertEqual(types, {10, 12, 13, 14, 15, 16, 24, 25, 26, 27, 29, 31, 32, 33, 37, 42})
        within = np.mod(vtk_to_numpy(grid.GetPoints().GetData()) + 0.5, 5) - 0.5
        is_inner = (np.abs(within - 2) < 1.85).all(axis=1)
        field = vtk_to_numpy(grid.GetPointData().GetScalars())
        field[:] = np.random.default_rng(3).uniform(0, 255, len(field)) * is_inner
        # Cells that share two faces may both lay a chord between them.
        for method in ("Marching Cubes", "Marching Tetrahedra"):
            self.assert_closed(support.output_of(contour(grid, Method=method)), 0.01)

    def test_pieces_give_the_triangles_of_the_whole(self):
        grid = cell_meshes.every_kind(seed=1, length=4)
        cell_meshes.write_pieces(grid, self.folder / "cells.pvtu")
        pieces = simple.OpenDataFile(str(self.folder / "cells.pvtu"))
        whole, joined = (
            support.sorted_rows(
                support.triangles(surface).reshape(-1, 3, 6)[:, :, :3].reshape(-1, 9)
            )
            for surface in (
                contour(grid),
                simple.IsoslabContour(Input=pieces, Isosurfaces=[ISOVALUE]),
            )
        )
        self.assertGreater(len(whole), 500)
        np.testing.assert_array_equal(whole, joined)

    def test_a_polyhedron_that_lacks_a_face_is_one_error(self):
        builder = cell_meshes.Builder(0, 2).add_box(*cell_meshes.FAMILIES["linear"])
        builder.insert(model.VTK_POLYHEDRON, [3, 3, 0, 1, 3, 3, 0, 1, 9, 3, 0, 3, 9])
        self.assert_fails(contour(builder.finish()), "whose faces do not close")


class Seams(Surfaces):
    """What goes to VTK is welded to the rest."""

    def tetrahedra(self, length):
        cubes = simple.Wavelet(WholeExtent=[0, length] * 3)
        return support.output_of(simple.Tetrahedralize(Input=cubes))

    def with_cells(self, points, cells):
        builder = cell_meshes.Builder(0, 1)
        for cell_type, ids in cells:
            builder.insert(cell_type, ids)
        builder.grid.SetPoints(points)
        numbers = numpy_to_vtk(np.arange(len(cells)), deep=True)
        numbers.SetName("number")
        builder.grid.GetCellData().AddArray(numbers)
        offsets = vtk_to_numpy(points.GetData()).astype("f8") - 4
        field = numpy_to_vtk(-(offsets**2).sum(axis=1), deep=True)
        field.SetName("ball")
        builder.grid.GetPointData().SetScalars(field)
        return builder.grid

    def setUp(self):
        super().setUp()
        grid = self.tetrahedra(8)
        self.points = grid.GetPoints()
        self.corners = vtk_to_numpy(grid.GetCells().GetConnectivityArray()).reshape(-1, 4).tolist()
        self.linear = [(model.VTK_TETRA, ids) for ids in self.corners]
        self.mixed = [
            (model.VTK_TETRA if number % 7 else model.VTK_LAGRANGE_TETRAHEDRON, ids)
            for number, ids in enumerate(self.corners)
        ]
        self.faces = [(model.VTK_TRIANGLE, ids[:3]) for ids in self.corners[::5]]

    def test_lagrange_cells_among_linear_ones(self):
        for precision in ("Single", "Double"):
            # Samples equal the second isovalue.
            for isovalue in (-9.3, -9):
                with self.subTest(precision=precision, isovalue=isovalue):
                    mesh, expected = (
                        support.output_of(
                            contour(
                                self.with_cells(self.points, cells),
                                isovalue,
                                OutputPointsPrecision=precision,
                            )
                        )
                        for cells in (self.mixed, self.linear)
                    )
                    self.assert_closed(mesh)
                    self.assertEqual(region_count(mesh), 1)
                    np.testing.assert_allclose(
                        area_and_volume(mesh), area_and_volume(expected), rtol=0.002
                    )
                    offsets = vtk_to_numpy(mesh.GetPoints().GetData()) - 4
                    normals = vtk_to_numpy(mesh.GetPointData().GetNormals())
                    # Next to a sample, a normal comes from triangles without area.
                    is_between = np.abs(offsets - offsets.round()).max(axis=1) > 0.01
                    self.assertGreater((normals * offsets).sum(axis=1)[is_between].min(), 1)
                    numbers = vtk_to_numpy(mesh.GetCellData().GetArray("number"))
                    centres = vtk_to_numpy(self.points.GetData())[self.corners].mean(axis=1)
                    distances = np.abs(offsets[corners_of(mesh)[:, 0]] + 4 - centres[numbers])
                    self.assertLess(distances.max(), 0.76)

    def moved(self, cells, positions):
        grid = self.with_cells(self.points, cells)
        grid.SetPoints(self.points.NewInstance())
        grid.GetPoints().SetData(numpy_to_vtk(positions, deep=True))
        return grid

    def test_samples_equal_the_isovalue_where_the_margin_is_widest(self):
        positions = vtk_to_numpy(self.points.GetData()).astype("f8") + 1e4
        positions += np.random.default_rng(1).uniform(-0.2, 0.2, positions.shape)
        self.assert_closed(support.output_of(contour(self.moved(self.mixed, positions), -9)))

    def test_the_fine_cells_of_a_graded_mesh_keep_their_triangles(self):
        graded = vtk_to_numpy(self.points.GetData()).astype("f8")
        graded[:, 2] += 1000 * np.maximum(graded[:, 2] - 5, 0)
        grids = [
            self.moved(cells, graded + 5e6) for cells in (self.faces + self.mixed, self.linear)
        ]
        mesh, expected = (support.output_of(contour(grid, -9.3)) for grid in grids)
        peer = peer_of(grids[0], -9.3)
        self.assert_closed(mesh)
        self.assertEqual(mesh.GetNumberOfPolys(), expected.GetNumberOfPolys())
        self.assertEqual(mesh.GetNumberOfPoints(), expected.GetNumberOfPoints())
        self.assertEqual(mesh.GetNumberOfLines(), peer.GetNumberOfLines())

    def test_lines_on_faces_end_at_the_surfaces_points(self):
        mesh, expected = (
            support.output_of(contour(self.with_cells(self.points, cells), -9.3))
            for cells in (self.faces + self.linear, self.linear)
        )
        self.assertGreater(mesh.GetNumberOfLines(), 20)
        np.testing.assert_array_equal(support.rows_of(mesh), support.rows_of(expected))
        self.assertEqual(mesh.GetNumberOfPoints(), expected.GetNumberOfPoints())


if __name__ == "__main__":
    support.main()
