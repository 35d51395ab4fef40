"""A cell array gives one surface without gaps, however its cells are divided."""

import numpy as np
import seam_scenes as scenes
import support
from paraview import simple
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersCore import vtkCellDataToPointData, vtkFeatureEdges


def contour(data, isovalues, on="CELLS", **properties):
    source = support.source_of(data)
    return simple.IsoslabContour(
        Input=source, ContourBy=[on, "r"], Isosurfaces=isovalues, **properties
    )


def open_edges(mesh):
    finder = vtkFeatureEdges()
    finder.ExtractAllEdgeTypesOff()
    finder.BoundaryEdgesOn()
    finder.SetInputData(mesh)
    finder.Update()
    edges = finder.GetOutput()
    if edges.GetNumberOfLines() == 0:
        return np.zeros((0, 2, 3))
    ids = vtk_to_numpy(edges.GetLines().GetConnectivityArray())
    return vtk_to_numpy(edges.GetPoints().GetData())[ids].reshape(-1, 2, 3).astype(float)


def widest_gap(data):
    """From the middle of any block's open edge to the nearest of another block."""
    borders = [open_edges(mesh) for mesh in support.leaves(data)]
    gaps = []
    for index, own in enumerate(borders):
        others = np.vstack(borders[:index] + borders[index + 1 :])
        starts, steps = others[:, 0], others[:, 1] - others[:, 0]
        lengths = np.maximum((steps * steps).sum(axis=1), 1e-30)
        for middle in own.mean(axis=1):
            along = np.clip(((middle - starts) * steps).sum(axis=1) / lengths, 0, 1)
            gaps.append(np.linalg.norm(starts + along[:, None] * steps - middle, axis=1).min())
    return max(gaps)


class Seams(support.TestCase):
    def test_blocks_give_the_surface_of_vtks_averages_of_the_whole(self):
        averages = vtkCellDataToPointData()
        averages.SetInputData(scenes.image(np.zeros(3), [16] * 3))
        averages.Update()
        whole = support.output_of(contour(averages.GetOutput(), [scenes.RADIUS], "POINTS"))
        expected = support.area_of(whole), whole.GetNumberOfCells()
        mixed = [scenes.unstructured(b) if i % 3 else b for i, b in enumerate(scenes.octants())]
        for blocks in (scenes.octants(), mixed):
            surface = support.output_of(contour(scenes.blocks_of(blocks), [scenes.RADIUS]))
            self.assertLess(widest_gap(surface), 1e-3)
            self.assertAlmostEqual(support.area_of(surface), expected[0], delta=0.02)
            self.assertEqual(surface.GetNumberOfCells(), expected[1])

    def test_blocks_are_joined_within_a_boundary_layer(self):
        blocks = [scenes.unstructured(block) for block in scenes.octants()]
        for block in blocks:
            vtk_to_numpy(block.GetPoints().GetData())[:, 2] *= 1e-6
        surface = support.output_of(contour(scenes.blocks_of(blocks), [scenes.RADIUS]))
        self.assertLess(widest_gap(surface), 1e-4)

    def test_a_cell_array_that_is_asked_for_on_points(self):
        """The traces of ParaView 5's Contour do so."""
        blocks = scenes.blocks_of(scenes.octants())
        proxies = [contour(blocks, [4], on) for on in ("POINTS", "CELLS")]
        for isovalue in (4, scenes.RADIUS):
            for proxy in proxies:
                proxy.Isosurfaces = [isovalue]
            surfaces = [support.output_of(proxy) for proxy in proxies]
            self.assertLess(widest_gap(surfaces[0]), 1e-3)
            np.testing.assert_array_equal(*map(scenes.sorted_triangles, surfaces))

    def test_an_edit_of_one_block_reaches_its_neighbours(self):
        blocks = scenes.octants()
        proxy = contour(scenes.blocks_of(blocks), [scenes.RADIUS])
        area = support.area_of(support.output_of(proxy))
        values = blocks[0].GetCellData().GetArray("r")
        vtk_to_numpy(values)[:] += 1
        values.Modified()
        proxy.Isosurfaces = [scenes.RADIUS + 1e-6]
        self.assertLess(support.area_of(support.output_of(proxy)), area - 5)
        self.assertLess(widest_gap(support.output_of(proxy)), 1e-4)

    def test_a_sphere_through_overlapping_amr(self):
        surface = support.output_of(contour(scenes.overlapping_amr(), [scenes.RADIUS]))
        meshes = list(support.leaves(surface))
        self.assertEqual(len(meshes), 5)
        self.assertLess(widest_gap(surface), 1e-4)
        radii = scenes.radius(np.vstack([scenes.corners_of(mesh) for mesh in meshes]))
        self.assertLess(np.abs(radii - scenes.RADIUS).max(), 0.2)
        self.assertAlmostEqual(support.area_of(surface) / scenes.RADIUS**2, 4 * np.pi, delta=0.4)
        for mesh in meshes:
            inwards = scenes.CENTRE - vtk_to_numpy(mesh.GetPoints().GetData())
            normals = vtk_to_numpy(mesh.GetPointData().GetNormals())
            self.assertGreater((inwards * normals).sum(axis=1).min() / scenes.RADIUS, 0.9)

    def test_noise_on_overlapping_amr(self):
        def whole_numbers(points):
            return (100 * scenes.rough(points)).astype(np.uint8)

        for field, isovalues, method in (
            (scenes.rough, [0.45, 0.55], "Marching Cubes"),
            (scenes.rough, [0.55], "Marching Tetrahedra"),
            (whole_numbers, [50.5], "Marching Cubes"),
        ):
            with self.subTest(f"{field.__name__}, {method}"):
                proxy = contour(scenes.overlapping_amr(field), isovalues, Method=method)
                self.assertLess(widest_gap(support.output_of(proxy)), 1e-3)

    def test_isolines_meet_between_levels(self):
        halves = [
            scenes.image(np.array([0, 0, 7.5]), [8, 16, 0]),
            scenes.image(np.array([8, 0, 7.5]), [16, 32, 0], 0.5),
        ]
        lines = support.output_of(contour(scenes.blocks_of(halves), [scenes.RADIUS]))
        points = [vtk_to_numpy(leaf.GetPoints().GetData()) for leaf in support.leaves(lines)]
        left, right = (np.sort(each[each[:, 0] == 8, 1]) for each in points)
        self.assertEqual(len(left), 2)
        np.testing.assert_allclose(left, right, atol=1e-5)

    def test_too_few_cell_types_are_an_error_before_any_is_read(self):
        grid = scenes.unstructured(scenes.image(np.zeros(3), [16] * 3))
        proxy = contour(grid, [scenes.RADIUS])
        types = grid.GetCellTypesArray()
        types.Initialize()
        self.assert_fails(proxy, "0 cell types")

    def test_a_new_isovalue_averages_and_uploads_nothing(self):
        proxy = contour(scenes.unstructured(scenes.image(np.zeros(3), [16] * 3)), [5])
        if "opencl:0" not in proxy.GetProperty("Device").Available:
            self.skip_without("opencl", "there is no OpenCL device")
        proxy.Device = "opencl:0"
        self.assertGreater(support.field(proxy, "IsoslabUploadedBytes"), 0)
        proxy.Isosurfaces = [4]
        self.assertEqual(support.field(proxy, "IsoslabUploadedBytes"), 0)
        on_cpu = simple.IsoslabContour(Input=proxy.Input, Isosurfaces=[4], Device="cpu")
        np.testing.assert_array_equal(support.triangles(proxy), support.triangles(on_cpu))


class Ranks(support.TestCase):
    def test_four_ranks_give_the_triangles_of_one(self):
        """One rank has no piece, and the others have no ghost cells."""
        scenes.write_files(self.folder)
        script = support.HERE / "seam_scenes.py"
        self.assert_ends_cleanly(support.start([*support.on_ranks(4), script, self.folder]))
        found = np.load(self.folder / "surfaces.npz")
        for name, expected in scenes.surfaces(self.folder, merges_pieces=True).items():
            self.assertGreater(len(expected), 100)
            np.testing.assert_array_equal(found[name], expected, name)


if __name__ == "__main__":
    support.main()
