"""The VTK classes and the Python package both work with PyVista."""

import importlib.util
import os
import sys
import unittest

if not importlib.util.find_spec("pyvista"):
    print("This Python has no PyVista.")
    sys.exit(1 if os.environ.get("ISOSLAB_REQUIRE_PYVISTA") else 77)

import isoslab
import numpy as np
import pyvista
from isoslab_vtk import vtkIsoslabContour


class PyVistaTest(unittest.TestCase):
    def setUp(self):
        self.grid = pyvista.ImageData(dimensions=(21, 23, 25), spacing=(1, 0.9, 0.8))
        self.grid["radius"] = np.linalg.norm(self.grid.points - 10, axis=1)

    def assert_is_like_pyvistas(self, mesh):
        expected = self.grid.contour([6.1], method="flying_edges")
        self.assertEqual((mesh.n_points, mesh.n_cells), (expected.n_points, expected.n_cells))
        self.assertEqual(mesh.n_open_edges, 0)
        self.assertAlmostEqual(mesh.area / expected.area, 1, delta=1e-3)
        np.testing.assert_allclose(mesh.bounds, expected.bounds, atol=1e-5)

    def test_the_filter_takes_and_gives_its_datasets(self):
        contour = vtkIsoslabContour()
        contour.SetInputDataObject(self.grid)
        contour.SetValue(0, 6.1)
        contour.Update()
        self.assert_is_like_pyvistas(pyvista.wrap(contour.GetOutput()))

    def test_the_package_takes_and_gives_its_arrays(self):
        samples = self.grid["radius"].reshape(self.grid.dimensions, order="F")
        points, triangles, _ = isoslab.contour(samples, 6.1, spacing=self.grid.spacing)
        self.assert_is_like_pyvistas(pyvista.PolyData.from_regular_faces(points, triangles))

    def test_a_mesh_converts_with_its_arrays(self):
        samples = self.grid["radius"].reshape(self.grid.dimensions, order="F")
        mesh = isoslab.contour(samples, 6.1, spacing=self.grid.spacing, values=True)
        surface = mesh.to_pyvista()
        self.assert_is_like_pyvistas(surface)
        np.testing.assert_array_equal(surface.point_data.active_normals, mesh.normals)
        np.testing.assert_array_equal(surface["Isovalue"], 6.1)
        labelled = isoslab.contour(np.uint8(5) * (samples < 6), by_label=True).to_pyvista()
        self.assertEqual(set(labelled.cell_data["Label"]), {5})
        self.assertEqual(isoslab.contour(samples, 99).to_pyvista().n_points, 0)


if __name__ == "__main__":
    unittest.main()
