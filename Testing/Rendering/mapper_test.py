"""vtkIsoslabMapper in a plain VTK program, beside VTK's own mapper."""

import sys
import unittest

import numpy as np
from isoslab_vtk import vtkIsoslabContour, vtkIsoslabMapper
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import (
    vtkOutputWindow,
    vtkStringOutputWindow,
    vtkUnsignedCharArray,
)
from vtkmodules.vtkCommonDataModel import vtkPlane, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkElevationFilter, vtkPolyDataNormals
from vtkmodules.vtkFiltersTexture import vtkTextureMapToPlane
from vtkmodules.vtkImagingCore import vtkRTAnalyticSource
from vtkmodules.vtkRenderingCore import (
    vtkActor,
    vtkFollower,
    vtkLight,
    vtkPolyDataMapper,
    vtkProperty,
    vtkRenderer,
    vtkRenderWindow,
    vtkTexture,
)

WIDTH, HEIGHT = 160, 120


class MapperTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.window = vtkRenderWindow()
        cls.window.SetSize(WIDTH, HEIGHT)
        cls.window.SetMultiSamples(0)

    def setUp(self):
        self.take_messages()
        self.volume = vtkRTAnalyticSource()
        self.contour = vtkIsoslabContour()
        self.contour.SetInputConnection(self.volume.GetOutputPort())
        self.contour.SetValue(0, 150)
        self.contour.SetDevice("cpu")
        self.mappers = self.ours, self.theirs = vtkIsoslabMapper(), vtkPolyDataMapper()
        self.connect(self.contour)
        self.actor = vtkActor()
        self.actor.SetMapper(self.ours)
        self.renderer = vtkRenderer()
        self.renderer.AddActor(self.actor)
        self.renderer.ResetCamera()
        self.renderer.GetActiveCamera().Azimuth(25)
        self.window.AddRenderer(self.renderer)
        self.previous = np.zeros((WIDTH * HEIGHT, 3), int)

    def tearDown(self):
        self.window.RemoveRenderer(self.renderer)
        self.assertEqual(self.take_messages(), "")

    def take_messages(self):
        text = self.messages.GetOutput() if hasattr(self, "messages") else ""
        self.messages = vtkStringOutputWindow()
        vtkOutputWindow.SetInstance(self.messages)
        return text

    def connect(self, algorithm, source=None):
        if source:
            algorithm.SetInputConnection(source.GetOutputPort())
        for mapper in self.mappers:
            mapper.SetInputConnection(algorithm.GetOutputPort())

    def copy_of_surface(self):
        mesh = vtkPolyData()
        mesh.DeepCopy(self.contour.GetOutput())
        for mapper in self.mappers:
            mapper.SetInputDataObject(mesh)
        return mesh

    def picture(self, mapper):
        self.actor.SetMapper(mapper)
        self.window.Render()
        colours = vtkUnsignedCharArray()
        self.window.GetPixelData(0, 0, WIDTH - 1, HEIGHT - 1, 1, colours, 0)
        return vtk_to_numpy(colours).astype(int)

    def check(self, drawer):
        """Also that the picture is not the one before."""
        ours, expected = map(self.picture, self.mappers)
        wrong, changed = (
            (abs(other - expected).max(1) > 3).sum() for other in (ours, self.previous)
        )
        self.assertEqual(self.ours.GetDrawnBy(), drawer)
        self.assertLess(wrong, 0.015 * expected.any(axis=1).sum())
        self.assertGreater(changed, 200)
        self.previous = expected

    def test_a_contour_and_its_next_isovalue(self):
        self.check("cpu")
        self.contour.SetValue(0, 190)
        self.contour.SetDevice("reference")
        self.check("reference")
        self.ours.SetDevice("cpu")
        self.renderer.SetViewport(0.3, 0.2, 0.9, 1)
        self.check("cpu")
        self.assertEqual(self.ours.GetBounds(), self.theirs.GetBounds())

    def test_colours(self):
        self.connect(elevation := vtkElevationFilter(), self.contour)
        elevation.SetLowPoint(0, -8, 0)
        elevation.SetHighPoint(0, 8, 0)
        self.check("cpu")
        for mapper in self.mappers:
            mapper.InterpolateScalarsBeforeMappingOn()
            mapper.SetScalarRange(0.2, 0.7)
        self.actor.GetProperty().SetSpecular(0.5)
        self.check("cpu")
        self.actor.GetProperty().LightingOff()
        self.check("cpu")
        self.actor.GetProperty().SetOpacity(0.5)
        self.check("OpenGL")

    def test_normals_of_cells_and_none(self):
        self.contour.ComputeNormalsOff()
        self.check("cpu")
        self.connect(normals := vtkPolyDataNormals(), self.contour)
        normals.ComputePointNormalsOff()
        normals.ComputeCellNormalsOn()
        self.renderer.GetActiveCamera().Azimuth(30)
        self.check("cpu")
        self.actor.GetProperty().SetOpacity(0.5)
        self.check("OpenGL")

    def test_what_goes_through_opengl(self):
        plane = vtkPlane()
        plane.SetNormal(1, 0, 0)
        for mapper in self.mappers:
            mapper.ScalarVisibilityOff()
            mapper.AddClippingPlane(plane)
        self.check("OpenGL")
        for mapper in self.mappers:
            mapper.RemoveAllClippingPlanes()

        self.actor.GetProperty().EdgeVisibilityOn()
        self.check("OpenGL")
        self.actor.GetProperty().SetRepresentationToWireframe()
        self.check("vtk")
        self.actor.SetProperty(vtkProperty())

        self.connect(vtkTextureMapToPlane(), self.contour)
        image = vtkRTAnalyticSource()
        image.SetWholeExtent(-8, 7, -8, 7, 0, 0)
        self.actor.SetTexture(vtkTexture())
        self.actor.GetTexture().SetInputConnection(image.GetOutputPort())
        self.check("OpenGL")
        self.actor.SetTexture(None)

        self.actor.SetBackfaceProperty(vtkProperty())
        self.actor.GetBackfaceProperty().SetColor(1, 0, 0)
        self.check("OpenGL")

    def test_a_mesh_that_goes_to_opengl_in_several_pieces(self):
        self.volume.SetWholeExtent(-75, 75, -75, 75, -75, 75)
        self.contour.Update()
        self.assertGreater(self.contour.GetOutput().GetNumberOfPolys() * 12, 4 << 20)
        self.renderer.ResetCamera()
        self.actor.SetBackfaceProperty(vtkProperty())
        self.check("OpenGL")

    def test_one_mapper_in_two_windows(self):
        first = self.window
        second, renderer = vtkRenderWindow(), vtkRenderer()
        second.SetSize(WIDTH, HEIGHT)
        second.SetMultiSamples(0)
        second.AddRenderer(renderer)
        renderer.AddActor(self.actor)
        renderer.ResetCamera()
        for drawer in ("cpu", "OpenGL"):
            for self.window in (second, first, second, first):
                self.check(drawer)
            self.actor.SetBackfaceProperty(vtkProperty())

    def test_shadows(self):
        light = vtkLight()
        light.SetPosition(30, 30, 30)
        self.renderer.AddLight(light)
        self.check("cpu")
        self.renderer.UseShadowsOn()
        self.check("OpenGL")

    def test_an_edit_that_marks_only_the_dataset(self):
        mesh = self.copy_of_surface()
        self.ours.SetDevice("cpu")
        before = self.picture(self.ours)
        vtk_to_numpy(mesh.GetPoints().GetData())[:, 1] *= 0.5
        mesh.Modified()
        self.previous = before
        self.check("cpu")

    def test_an_actor_that_draws_through_a_stand_in(self):
        self.renderer.RemoveActor(self.actor)
        self.actor = vtkFollower()
        self.actor.SetPosition(6, 2, 0)
        self.renderer.AddActor(self.actor)
        self.check("cpu")

    def test_a_matte_actor_leaves_another_its_highlights(self):
        self.actor.GetProperty().SetSpecular(1)
        matte = vtkActor()
        matte.SetMapper(self.ours)
        matte.SetPosition(-14, 0, -14)
        self.renderer.AddActor(matte)
        self.picture(self.ours)
        self.check("cpu")

    def test_after_a_camera_that_sees_nothing(self):
        camera = self.renderer.GetActiveCamera()
        camera.ParallelProjectionOn()
        camera.SetParallelScale(0)
        self.picture(self.ours)
        camera.SetParallelScale(15)
        self.check("cpu")

    def test_opengl_draws_if_the_shader_is_refused(self):
        """The uniform takes a name that the mapper's shader declares too."""
        self.actor.GetShaderProperty().GetFragmentCustomUniforms().SetUniformf("isoslabDepths", 1)
        self.check("OpenGL")
        self.assertIn("does not take the shader", self.take_messages())
        self.renderer.GetActiveCamera().Azimuth(30)
        self.check("OpenGL")

    def test_bad_input_gives_one_error(self):
        self.ours.SetDevice("abacus")
        self.check("OpenGL")
        self.picture(self.ours)
        self.assertEqual(self.take_messages().count("ERROR"), 1)

        self.ours.SetDevice("cpu")
        mesh = self.copy_of_surface()
        vtk_to_numpy(mesh.GetPolys().GetConnectivityArray())[7] = mesh.GetNumberOfPoints()
        for _ in range(2):
            self.assertFalse(self.picture(self.ours).any())
        self.assertEqual(self.take_messages().count("ERROR"), 1)


if __name__ == "__main__":
    # pvpython would send sys.stderr to VTK's output window, which the tests capture.
    unittest.main(testRunner=unittest.TextTestRunner(stream=sys.__stdout__))
