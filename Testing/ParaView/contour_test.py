"""Isoslab Contour in pvpython."""

import re

import numpy as np
import support
from paraview import servermanager, simple, smtrace
from support import counts, field, triangles
from vtkmodules import vtkCommonCore as core
from vtkmodules import vtkCommonDataModel as model
from vtkmodules.util.numpy_support import vtk_to_numpy


def contour_wavelet(**properties):
    wavelet = simple.Wavelet()
    wavelet.UpdatePipeline()
    return simple.IsoslabContour(Input=wavelet, **properties)


def arrays_of(mesh):
    fields = (mesh.GetPointData(), mesh.GetCellData())
    arrays = [data.GetArray(i) for data in fields for i in range(data.GetNumberOfArrays())]
    return [mesh.GetPoints().GetData(), *arrays]


def ranges_of(array):
    components = range(-1, array.GetNumberOfComponents())
    return [(array.GetRange(i), array.GetFiniteRange(i)) for i in components]


class Properties(support.TestCase):
    def test_defaults_are_those_of_contour(self):
        ours = contour_wavelet()
        theirs = simple.Contour(Input=ours.Input)
        for name in (
            "ContourBy",
            "Isosurfaces",
            "ComputeNormals",
            "ComputeGradients",
            "ComputeScalars",
            "OutputPointsPrecision",
        ):
            self.assertEqual(repr(getattr(ours, name)), repr(getattr(theirs, name)), name)
        self.assertEqual((ours.Device, ours.Method), ("auto", "Marching Cubes"))
        self.assertEqual(counts(ours), counts(theirs))
        self.assertEqual(ours.PointData.keys(), theirs.PointData.keys())

    def test_ranges_and_bounds_come_with_the_mesh_and_are_those_that_vtk_finds(self):
        wavelet = simple.Wavelet(WholeExtent=[-20, 20] * 3)
        slopes = simple.Gradient(Input=wavelet, ScalarArray=["POINTS", "RTData"])
        image = simple.PointDatatoCellData(Input=slopes, PassPointData=1)
        for source in (image, simple.Tetrahedralize(Input=image)):
            contour = simple.IsoslabContour(
                Input=source, ContourBy=["POINTS", "RTData"], Isosurfaces=[130, 170]
            )
            contour.ComputeGradients = 1
            # The proxy's own update would have ParaView scan the mesh, and so fill the caches.
            algorithm = contour.GetClientSideObject()
            algorithm.Update()
            mesh = algorithm.GetOutputDataObject(0)
            copy = mesh.NewInstance()
            copy.DeepCopy(mesh)
            self.assertGreaterEqual(len(arrays_of(mesh)), 7)
            for array in arrays_of(copy):
                array.Modified()
            # Whatever scans the mesh from now on finds only zeros.
            for array in arrays_of(mesh):
                vtk_to_numpy(array)[:] = 0
            self.assertEqual(mesh.GetBounds(), copy.GetBounds())
            self.assertEqual(contour.GetDataInformation().GetBounds(), copy.GetBounds())
            for array, expected in zip(arrays_of(mesh), arrays_of(copy), strict=True):
                self.assertEqual(ranges_of(array), ranges_of(expected), array.GetName())
            for array in contour.PointData:
                expected = copy.GetPointData().GetArray(array.GetName())
                for i in range(-1, expected.GetNumberOfComponents()):
                    self.assertEqual(array.GetRange(i), expected.GetRange(i), array.GetName())
            mesh.GetPoints().Modified()
            self.assertEqual(mesh.GetBounds(), (0,) * 6)

    def test_no_label_splits_a_word(self):
        for name in (name for name in dir(simple) if name.startswith("Isoslab")):
            proxy = servermanager.filters if hasattr(servermanager.filters, name) else None
            for prop in getattr(proxy or servermanager.sources, name)():
                self.assertNotRegex(prop.GetXMLLabel(), r"\b[A-Z] ?[A-Z]\b", name)

    def test_wide_ids_give_the_same_triangles(self):
        ids = []
        for is_wide in (0, 1):
            cells = support.output_of(contour_wavelet(WideIds=is_wide)).GetPolys()
            self.assertEqual(cells.IsStorage64Bit(), is_wide)
            ids.append(vtk_to_numpy(cells.GetConnectivityArray()).tolist())
        self.assertEqual(*ids)

    def test_every_property_has_help(self):
        for proxy in (contour_wavelet(), simple.IsoslabVolumeReader(), simple.IsoslabContourFile()):
            for prop in proxy:
                self.assertTrue(prop.GetDocumentation().GetDescription(), prop.GetXMLLabel())

    def test_properties_reach_the_filter(self):
        contour = contour_wavelet(
            Method="Marching Tetrahedra",
            NormalsMethod="Faces",
            Device="reference",
            DeviceMemoryBudget=11,
            HostMemoryBudget=12,
            SlicesPerSlab=13,
            MaximumTriangles=2**40 + 1,
            ArrayComponent=2,
            InterpolateAttributes=0,
            ComputeNormals=0,
            ComputeGradients=1,
            ComputeScalars=0,
            OutputPointsPrecision="Double",
        )
        printed = str(contour.GetClientSideObject())
        for line in (
            "Method: 1",
            "NormalsMethod: 1",
            "Device: reference",
            "DeviceMemoryBudget: 11",
            "HostMemoryBudget: 12",
            "SlicesPerSlab: 13",
            f"MaximumTriangles: {2**40 + 1}",
            "ArrayComponent: 2",
            "InterpolateAttributes: 0",
            "ComputeNormals: 0",
            "ComputeGradients: 1",
            "ComputeScalars: 0",
            "OutputPointsPrecision: 1",
        ):
            self.assertIn(f" {line}\n", printed)

    def test_listed_devices_and_device_lists_give_one_mesh(self):
        contour = contour_wavelet(SlicesPerSlab=5)
        domain = contour.GetProperty("Device").FindDomain("vtkSMStringListDomain")
        listed = [domain.GetString(i) for i in range(domain.GetNumberOfStrings())]
        self.assertLessEqual({"auto", "reference", "cpu", "all"}, set(listed))
        expected = triangles(contour)
        for device in [*listed, "reference,cpu", "cpu"]:
            contour.Device = device
            np.testing.assert_array_equal(triangles(contour), expected, device)
        self.assertEqual(field(contour, "IsoslabDevice"), "cpu")
        self.assertEqual(field(contour, "IsoslabSlabs"), 4)

    def test_second_field_can_colour_the_surface(self):
        heights = simple.Calculator(Input=simple.Wavelet(), ResultArrayName="z", Function="coordsZ")
        contour = simple.IsoslabContour(Input=heights, ContourBy="RTData", Isosurfaces=[150])
        mesh = servermanager.Fetch(contour)
        z = vtk_to_numpy(mesh.GetPoints().GetData())[:, 2]
        np.testing.assert_allclose(vtk_to_numpy(mesh.GetPointData().GetArray("z")), z, atol=1e-5)

    def test_a_vectors_magnitude_is_offered_with_its_range(self):
        places = simple.Calculator(Input=simple.Wavelet(), ResultArrayName="p", Function="coords")
        places.UpdatePipeline()
        contour = simple.IsoslabContour(Input=places, ContourBy="p")
        contour.VectorMode, contour.Isosurfaces = "Magnitude", [7.5]
        domain = contour.GetProperty("Isosurfaces").FindDomain("vtkSMArrayRangeDomain")
        self.assertAlmostEqual(domain.GetMaximum(0), 10 * 3**0.5)
        radii = np.linalg.norm(triangles(contour)[:, :3], axis=1)
        np.testing.assert_allclose(radii, 7.5, atol=0.02)

    def test_cell_array(self):
        cells = simple.PointDatatoCellData(Input=simple.Wavelet())
        cells.UpdatePipeline()
        ours = simple.IsoslabContour(Input=cells)
        self.assertEqual(list(ours.ContourBy), ["CELLS", "RTData"])
        theirs = simple.Contour(
            Input=simple.CellDatatoPointData(Input=cells),
            ContourBy="RTData",
            Isosurfaces=list(ours.Isosurfaces),
        )
        self.assertGreater(counts(ours)[1], 0)
        self.assertEqual(counts(ours), counts(theirs))

    def test_bad_input_is_one_error_and_the_next_update_works(self):
        contour = contour_wavelet()
        good = counts(contour)
        for name, bad, fine, text in (
            ("Device", "abacus", "auto", "abacus"),
            ("MaximumTriangles", 10, 0, str(good[1])),
            ("ContourBy", ["POINTS", "absent"], ["POINTS", "RTData"], "absent"),
            ("Isosurfaces", [float("nan")], list(contour.Isosurfaces), "sovalue"),
        ):
            setattr(contour, name, bad)
            self.assert_fails(contour, text)
            setattr(contour, name, fine)
            self.assertEqual(counts(contour), good)


class Datasets(support.TestCase):
    def assert_like_contour(self, source, array, isovalue, device="cpu"):
        source.UpdatePipeline()
        properties = {"Input": source, "ContourBy": array, "Isosurfaces": [isovalue]}
        ours, theirs = simple.IsoslabContour(**properties), simple.Contour(**properties)
        self.assertTrue(ours.GetProperty("Input").IsInDomains())
        self.assertGreater(counts(ours)[1], 0)
        self.assertEqual(counts(ours)[1], counts(theirs)[1])
        first, second = (proxy.GetDataInformation().DataInformation for proxy in (ours, theirs))
        np.testing.assert_allclose(first.GetBounds(), second.GetBounds(), atol=1e-4)
        self.assertEqual(first.GetCompositeDataSetType(), second.GetCompositeDataSetType())
        if second.GetHierarchy():
            self.assertEqual(
                *(i.GetHierarchy().SerializeToXML(core.vtkIndent()) for i in (first, second))
            )
        self.assertEqual(field(ours, "IsoslabDevice"), device)

    def test_tetrahedra(self):
        self.assert_like_contour(simple.Tetrahedralize(Input=simple.Wavelet()), "RTData", 150.5)

    def test_slice(self):
        self.assert_like_contour(simple.Slice(Input=simple.Wavelet()), "RTData", 150.5, "vtk")

    def test_flat_image(self):
        picture = simple.Wavelet(WholeExtent=[-10, 10, -10, 10, 0, 0])
        self.assert_like_contour(picture, "RTData", 150.5, "vtk")

    def test_curved_cells(self):
        for kind in (model.VTK_LAGRANGE_HEXAHEDRON, model.VTK_BEZIER_TETRAHEDRON):
            cells = simple.UnstructuredCellTypes(CellType=kind, BlocksDimensions=[3, 3, 3])
            self.assert_like_contour(cells, "DistanceToCenter", 1.1, "vtk")

    def test_hyper_tree_grid(self):
        self.assert_like_contour(simple.HyperTreeGridRandom(), "Depth", 2.5, "vtk")

    def test_blocks(self):
        wavelets = [simple.Wavelet(Maximum=maximum) for maximum in (255, 200)]
        for kind in (core.VTK_MULTIBLOCK_DATA_SET, core.VTK_PARTITIONED_DATA_SET_COLLECTION):
            blocks = simple.GroupDatasets(Input=wavelets, OutputType=kind)
            self.assert_like_contour(blocks, "RTData", 150.5)

    def test_overlapping_amr(self):
        pulse = simple.CellDatatoPointData(Input=simple.AMRGaussianPulseSource())
        self.assert_like_contour(pulse, "Gaussian-Pulse", 1e-5)


class Colors(support.TestCase):
    def test_one_isovalue_is_solid_and_several_are_mapped(self):
        view = simple.CreateRenderView()
        self.addCleanup(simple.Delete, view)
        for source, name in (
            (contour_wavelet(), ""),
            (simple.IsoslabContourFile(FileName=support.BALL, Isosurfaces=[75.5]), ""),
            (simple.IsoslabContour(Input=simple.Wavelet(), Isosurfaces=[100, 200]), "RTData"),
        ):
            display = simple.Show(source, view)
            self.assertEqual(display.ColorArrayName[1] or "", name)
            self.assertEqual(display.LookupTable is None, not name)
            self.assertGreater(min(display.DiffuseColor), 0.7)

    def test_a_state_keeps_the_colors_that_were_chosen(self):
        simple.ColorBy(simple.Show(contour_wavelet()), ("POINTS", "RTData"))
        state = str(self.folder / "colored.pvsm")
        simple.SaveState(state)
        simple.ResetSession()
        simple.LoadState(state)
        (contour,) = (each for each in simple.GetSources().values() if hasattr(each, "Isosurfaces"))
        display = simple.GetDisplayProperties(contour, simple.GetRenderViews()[0])
        self.assertEqual(display.ColorArrayName[1], "RTData")


class Mug(support.TestCase):
    def test_all_steps_play(self):
        mug = simple.OpenDataFile(self.real_file("meshes/mug.e"))
        properties = {"Input": mug, "ContourBy": "convected", "Isosurfaces": [0.5]}
        ours, theirs = simple.IsoslabContour(**properties), simple.Contour(**properties)
        self.assertEqual(len(mug.TimestepValues), 21)
        for time in mug.TimestepValues:
            self.assertEqual(counts(ours, time), counts(theirs, time))
            bounds = (proxy.GetDataInformation().GetBounds() for proxy in (ours, theirs))
            if counts(theirs, time)[1] > 0:
                np.testing.assert_allclose(*bounds, atol=1e-5)
        self.assertGreater(counts(ours, time)[1], 0)


class Residency(support.TestCase):
    def on_opencl(self, contour):
        if "opencl:0" not in contour.GetPropertyValue("AvailableDevices"):
            self.skip_without("opencl", "there is no OpenCL device")
        contour.Device = "opencl:0"
        return contour

    def test_only_new_scalars_of_a_mesh_are_uploaded(self):
        mesh = simple.Tetrahedralize(Input=simple.Wavelet())
        for source in (mesh, simple.GroupDatasets(Input=[mesh])):
            scaled = simple.Calculator(Input=source, Function="RTData", ResultArrayType="Float")
            contour = simple.IsoslabContour(Input=scaled, ContourBy="Result", Isosurfaces=[150])
            self.assertGreater(field(self.on_opencl(contour), "IsoslabUploadedBytes"), 16 * 21**3)
            contour.Isosurfaces = [100]
            self.assertEqual(field(contour, "IsoslabUploadedBytes"), 0)
            scaled.Function = "RTData / 2"
            self.assertEqual(field(contour, "IsoslabUploadedBytes"), 4 * 21**3)

    def test_only_a_new_volume_is_uploaded(self):
        contour = self.on_opencl(contour_wavelet())
        self.assertGreater(field(contour, "IsoslabUploadedBytes"), 0)
        contour.Isosurfaces = [100]
        self.assertEqual(field(contour, "IsoslabUploadedBytes"), 0)
        contour.Input.Maximum = 200
        self.assertGreater(field(contour, "IsoslabUploadedBytes"), 0)


class Scripts(support.TestCase):
    def test_contours_trace_runs_with_the_name_swapped(self):
        tracer = smtrace.start_trace()
        tracer.SetPropertiesToTraceOnCreate(tracer.RECORD_ALL_PROPERTIES)
        wavelet = simple.Wavelet()
        wavelet.UpdatePipeline()
        theirs = simple.Contour(Input=wavelet, Isosurfaces=[100.5, 200.5])
        trace = smtrace.stop_trace()
        self.assertIn("PointMergeMethod", trace)

        variables = {}
        exec(re.sub(r"\bContour\(", "IsoslabContour(", trace), variables)  # noqa: S102
        (ours,) = (value for name, value in variables.items() if re.fullmatch(r"contour\d+", name))
        self.assertEqual(ours.GetXMLName(), "IsoslabContour")
        self.assertEqual(counts(ours), counts(theirs))

    def test_state_saves_and_reloads(self):
        contour = contour_wavelet(
            registrationName="saved",
            Isosurfaces=[90, 180],
            Device="reference,cpu",
            Method="Marching Tetrahedra",
            MaximumTriangles=2**40 + 1,
        )
        expected = triangles(contour)
        state = str(self.folder / "state.pvsm")
        simple.SaveState(state)
        simple.Delete(contour)
        simple.LoadState(state)
        loaded = simple.FindSource("saved")
        self.assertEqual((loaded.Device, loaded.MaximumTriangles), ("reference,cpu", 2**40 + 1))
        np.testing.assert_array_equal(triangles(loaded), expected)

    def test_state_of_the_first_release_still_opens(self):
        state = self.folder / "state.pvsm"
        saved = (support.HERE / "state-0.1.pvsm").read_text()
        state.write_text(saved.replace("ball.nrrd", support.BALL))
        simple.LoadState(str(state))
        for name in ("contour", "contour file"):
            proxy = simple.FindSource(name)
            self.assertEqual(counts(proxy), support.BALL_COUNTS)
            # Between x = 5 and 6 the ball rises from 75 to 84, and the state's spacing is 2.
            self.assertAlmostEqual(proxy.GetDataInformation().GetBounds()[0], 2 * (5 + 0.5 / 9), 5)
            self.assertEqual(field(proxy, "IsoslabDevice"), "cpu")
            self.assertEqual(field(proxy, "IsoslabSlabs"), 4)


class Berea(support.TestCase):
    def test_from_paraviews_reader_in_memory_and_in_slabs(self):
        path = self.unzip_berea()
        for budget in (32, 0):
            reader = simple.TIFFReader(FileName=path)
            contour = simple.IsoslabContour(
                Input=reader, ContourBy="Tiff Scalars", Isosurfaces=[127.5], HostMemoryBudget=budget
            )
            self.assertEqual(counts(contour), support.BEREA_COUNTS)
            held = reader.GetClientSideObject().GetOutputDataObject(0).GetNumberOfPoints()
            self.assertEqual(held < 400**3, budget != 0)
            simple.Delete(contour)

    def test_from_disk_with_its_stored_polarity(self):
        source = simple.IsoslabContourFile(FileName=self.unzip_berea(), HostMemoryBudget=32)
        self.assertEqual(counts(source), (8185614, 16309702))
        self.assertIn("WhiteIsZero", self.take_messages())


if __name__ == "__main__":
    support.main()
