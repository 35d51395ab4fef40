"""Isoslab Volume Reader, Isoslab Contour File, and slabs from ParaView's readers, in pvpython."""

import struct

import numpy as np
import support
from paraview import servermanager, simple
from support import counts, triangles, write_waves
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOImage import vtkTIFFWriter


def loaded_surface(reader, **properties):
    reader.UpdatePipeline()
    return triangles(simple.IsoslabContour(Input=reader, Isosurfaces=[127.5], **properties))


def write_netcdf(path, times, variables):
    """Writes float variables whose axes are time, z, y and x, in NetCDF's classic format."""

    def words(*values):
        return struct.pack(f">{len(values)}i", *values)

    def name(text):
        return words(len(text)) + text.encode() + bytes(-len(text) % 4)

    dimension_list, variable_list, float_type = 10, 11, 5
    shape = next(iter(variables.values())).shape
    arrays = {key: np.asarray(value, ">f4") for key, value in {"time": times, **variables}.items()}

    def header(offset):
        result = b"CDF\x01" + words(0, dimension_list, 4)
        for axis, length in zip(("time", "z", "y", "x"), shape, strict=True):
            result += name(axis) + words(length)
        result += words(0, 0, variable_list, len(arrays))
        for key, array in arrays.items():
            axes = words(array.ndim, *range(array.ndim))
            result += name(key) + axes + words(0, 0, float_type, array.nbytes, offset)
            offset += array.nbytes
        return result

    path.write_bytes(header(len(header(0))) + b"".join(a.tobytes() for a in arrays.values()))
    return str(path)


class Files(support.TestCase):
    def test_both_sources_tell_of_the_file_before_they_read_it(self):
        path = self.folder / "scan.nrrd"
        header = "type: int16\ndimension: 3\nsizes: 4 3 2\nspacings: 0.5 2 7\nendian: little"
        path.write_bytes(f"NRRD0004\n{header}\nencoding: raw\n\n".encode() + bytes(48))
        raw = self.folder / "scan.raw"
        raw.write_bytes(bytes(24))

        def facts(source):
            source.UpdatePipelineInformation()
            names = ("FileDimensions", "FileSpacing", "FileMayBeRaw")
            return [source.GetProperty(name).GetData() for name in names]

        for make in (simple.IsoslabVolumeReader, simple.IsoslabContourFile):
            described = make(FileName=str(path), VOI=[1, 2, 0, 1, 0, 1], SampleRate=[1, 2, 1])
            self.assertEqual(facts(described), [[4, 3, 2], [0.5, 2, 7], 0])
            described.Spacing = [3, 3, 3]
            self.assertEqual(facts(described), [[4, 3, 2], [0, 0, 0], 0])
            headerless = make(FileName=str(raw))
            self.assertEqual(facts(headerless), [[0, 0, 0], [0, 0, 0], 1])
            headerless.RawDimensions = [4, 3, 0]
            self.assertEqual(facts(headerless), [[4, 3, 2], [1, 1, 1], 1])
        self.assertEqual(described.GetProperty("SampleLimits").GetData(), [-32768, 32767])

    def test_both_sources_take_the_same_file_properties(self):
        path = self.folder / "waves.raw"
        samples = np.random.RandomState(3).randint(0, 256, (12, 11, 10))
        path.write_bytes(b"12345" + samples.astype(">i2").tobytes())
        layout = {
            "FileName": str(path),
            "RawDimensions": [10, 11, 12],
            "RawScalarType": "int16",
            "RawBigEndian": 1,
            "RawHeaderSize": 5,
            "Spacing": [1, 2, 3],
            "Origin": [100, 0, 0],
            "VOI": [2, 8, 0, -1, 1, 9],
            "SampleRate": [2, 1, 1],
        }
        reader = simple.IsoslabVolumeReader(**layout)
        self.assertEqual(counts(reader)[0], 4 * 11 * 9)
        self.assertEqual(reader.GetDataInformation().GetBounds(), (102, 108, 0, 20, 3, 27))
        selected = samples[1:10, :, 2:9:2]
        self.assertEqual(reader.PointData[0].GetRange(), (selected.min(), selected.max()))
        source = simple.IsoslabContourFile(**layout)
        np.testing.assert_array_equal(triangles(source), loaded_surface(reader))

        source.SampleRate = reader.SampleRate = [1, 1, 1]
        np.testing.assert_array_equal(triangles(source), loaded_surface(reader))

    def test_the_plugin_does_not_take_over_open_data_file(self):
        self.assertEqual(simple.OpenDataFile(support.BALL).GetXMLName(), "NrrdReader")

    def test_a_tilted_dicom_series_keeps_its_shear(self):
        def element(tag, value):
            return struct.pack("<HHI", tag >> 16, tag & 0xFFFF, len(value)) + value

        for z in range(3):
            elements = {
                0x00080005: b"ISO_IR 100",
                0x00200032: b"10\\20\\%d " % (4 * z),
                0x00200037: rb"1\0\0\0\0.8\0.6 ",
                0x00280010: b"\3\0",
                0x00280011: b"\3\0",
                0x00280030: rb"5\2 ",
                0x00280100: b"\x08\0",
                0x7FE00010: bytes([0, 0, 0, 0, 255 * (z == 1), 0, 0, 0, 0, 0]),
            }
            data = b"".join(element(*item) for item in elements.items())
            (self.folder / f"I{5 - z}.dcm").write_bytes(bytes(128) + b"DICM" + data)
        names = sorted(map(str, self.folder.glob("I*.dcm")))
        source = simple.IsoslabContourFile(FileName=names)
        self.assertEqual(counts(source), (6, 8))
        np.testing.assert_allclose(source.GetDataInformation().GetBounds(), (11, 13, 22, 26, 5, 9))
        reader = simple.IsoslabVolumeReader(FileName=names[0])
        np.testing.assert_array_equal(triangles(source), loaded_surface(reader))
        self.assertIn("tilted by 36.9 degrees", self.take_messages())

    def test_formats_that_paraview_lacks_open_as_images(self):
        np.save(self.folder / "a.npy", np.zeros((4, 3, 2), "u1"))
        (self.folder / "a.vol").write_bytes(bytes(96))
        (self.folder / "a.xtekct").write_text(
            "[XTekCT]\nVoxelsX=2\nVoxelsY=3\nVoxelsZ=4\nVoxelSizeX=1\nVoxelSizeY=1\nVoxelSizeZ=1\n"
        )
        for name in ("a.npy", "a.vol", "a.xtekct"):
            self.assertEqual(counts(simple.OpenDataFile(str(self.folder / name))), (24, 6))

    def test_a_zarr_store_opens_by_its_folder(self):
        store = self.folder / "scan.zarr"
        store.mkdir()
        (store / ".zarray").write_text(
            '{"zarr_format": 2, "shape": [4, 3, 3], "chunks": [2, 3, 3], "dtype": "|u1", '
            '"order": "C", "fill_value": 0, "compressor": null}'
        )
        (store / "0.0.0").write_bytes(bytes(13) + b"\xff" + bytes(4))
        (store / "1.0.0").write_bytes(bytes(18))
        reader = simple.OpenDataFile(str(store))
        self.assertEqual(reader.GetXMLName(), "vtkIsoslabVolumeReader")
        self.assertEqual(len(loaded_surface(reader)), 8)
        self.assertEqual(counts(simple.IsoslabContourFile(FileName=str(store))), (6, 8))

    def test_a_bad_file_is_one_error(self):
        for create in (simple.IsoslabVolumeReader, simple.IsoslabContourFile):
            source = create(FileName=str(self.folder / "absent.nrrd"))
            self.assert_fails(source, "absent.nrrd")
            source.FileName = write_waves(self.folder / "waves.nrrd", (9, 9, 9))
            self.assertGreater(counts(source)[0], 0)

    def test_animation_plays_each_step(self):
        steps = [write_waves(self.folder / f"t{i}.nrrd", (20, 18, 16), i) for i in range(3)]
        expected = [counts(simple.IsoslabContourFile(FileName=step)) for step in steps]
        self.assertEqual(len(set(expected)), 3)
        reader = simple.IsoslabVolumeReader(FileName=steps)
        contour = simple.IsoslabContour(Input=reader, Isosurfaces=[127.5])
        source = simple.IsoslabContourFile(FileName=steps)
        self.assertEqual(list(source.TimestepValues), [0, 1, 2])
        times = list(simple.GetTimeKeeper().TimestepValues)
        self.assertEqual([counts(contour, time) for time in times], expected)
        self.assertEqual([counts(source, time) for time in times], expected)

    def test_filter_pulls_slabs_from_readers(self):
        path = write_waves(self.folder / "long.nrrd", (40, 36, 400))
        volume = simple.IsoslabVolumeReader(FileName=path)
        simple.SaveData(str(self.folder / "long.vti"), volume, DataMode="Binary")
        writer = vtkTIFFWriter()
        writer.SetInputData(servermanager.Fetch(volume))
        writer.SetFileName(str(self.folder / "long.tif"))
        writer.Write()
        for create, arguments in (
            (simple.IsoslabVolumeReader, {"FileName": path}),
            (simple.XMLImageDataReader, {"FileName": str(self.folder / "long.vti")}),
            (simple.TIFFReader, {"FileName": str(self.folder / "long.tif")}),
            (
                simple.TIFFSeriesReader,
                {"FileNames": str(self.folder / "long.tif"), "ReadAsImageStack": 0},
            ),
        ):
            with self.subTest(reader=create.__name__):
                reader = create(**arguments)
                contour = simple.IsoslabContour(
                    Input=reader, Isosurfaces=[127.5], HostMemoryBudget=1
                )
                streamed = triangles(contour)
                held = reader.GetClientSideObject().GetOutputDataObject(0)
                self.assertLessEqual(held.GetActualMemorySize(), 512)
                np.testing.assert_array_equal(streamed, loaded_surface(create(**arguments)))


def write_nrrd(path, samples, fields=""):
    sizes = " ".join(map(str, samples.shape[::-1]))
    header = (
        f"NRRD0004\ntype: {samples.dtype}\ndimension: {samples.ndim}\nsizes: {sizes}\n"
        f"endian: little\nencoding: raw\n{fields}\n"
    )
    draft = path.with_suffix(".draft")
    draft.write_bytes(header.encode() + samples.tobytes())
    draft.replace(path)
    return str(path)


def dots(count, shape=(3, 3, 9), dtype=np.uint8):
    """The surface has 8 triangles for each."""
    samples = np.zeros(shape, dtype)
    samples[1, 1, 1 : 2 * count : 2] = 255
    return samples


class Contents(support.TestCase):
    def both(self, **properties):
        reader = simple.IsoslabVolumeReader(**properties)
        contour = simple.IsoslabContour(Input=reader, Isosurfaces=[127.5])
        return [(reader, contour), (simple.IsoslabContourFile(**properties),) * 2]

    def test_channel_picks_one_of_several(self):
        fields = "kinds: list domain domain domain\n"
        path = write_nrrd(self.folder / "layers.nrrd", np.stack([dots(1), dots(3)], -1), fields)
        for source, surface in self.both(FileName=path):
            self.assert_fails(source, "hannel")
            for source.Channel, count in ((1, 24), (0, 8)):
                self.assertEqual(counts(surface)[1], count)

    def test_the_unit_and_the_space_are_in_the_field_data(self):
        fields = (
            'space: right-anterior-superior\nspace units: "mm" "mm" "mm"\n'
            "space directions: (2,0,0) (0,2,0) (0,0,2)\n"
        )
        for source, surface in self.both(
            FileName=write_nrrd(self.folder / "a.nrrd", dots(1), fields)
        ):
            self.assertEqual(support.field(surface, "IsoslabSpace"), "right-anterior-superior")
            self.assertEqual(support.field(surface, "IsoslabUnit"), "mm")
            source.Unit = "um"
            self.assertEqual(support.field(surface, "IsoslabUnit"), "um")
            self.assertEqual(surface.GetDataInformation().GetBounds()[:2], (1, 3))

    def test_a_files_note_is_told_once(self):
        try:
            import tifffile
        except ImportError:
            self.skipTest("needs tifffile")
        tifffile.imwrite(self.folder / "a.tif", dots(1, (5, 5, 5)), photometric="miniswhite")
        for source, surface in self.both(FileName=str(self.folder / "a.tif")):
            for source.Spacing in ([1, 1, 1], [2, 2, 2]):
                self.assertEqual(counts(surface)[1], 8)
            self.assertEqual(self.take_messages().count("WhiteIsZero"), 1)

    def test_labels_span_the_samples_type(self):
        for dtype, label in (
            ("uint32", 4_000_000_000),
            ("int64", 1 - 2**63),
            ("uint64", 2**64 - 1),
        ):
            samples = np.zeros((3, 3, 3), dtype)
            samples[1, 1, 1] = label
            for _, surface in self.both(
                FileName=write_nrrd(self.folder / f"{dtype}.nrrd", samples)
            ):
                surface.ContourLabels = "All"
                labels = support.output_of(surface).GetCellData().GetArray("Label")
                self.assertEqual(vtk_to_numpy(labels).tolist(), [label] * 8)

    def test_connectivity_joins_caps_and_labels(self):
        samples = dots(1, (3, 4, 4))
        samples[1, 2, 2] = 255
        for _, surface in self.both(FileName=write_nrrd(self.folder / "pair.nrrd", samples)):
            for surface.CapBoundaries, surface.ContourLabels in (
                ("Above", "None"),
                ("None", "All"),
            ):
                for surface.Connectivity, count in (("6", 16), ("26", 20)):
                    self.assertEqual(counts(surface)[1], count)

    def test_reload_files_reads_them_again(self):
        path = self.folder / "a.nrrd"
        pairs = self.both(FileName=write_nrrd(path, dots(1)))
        self.assertEqual([counts(surface)[1] for _, surface in pairs], [8, 8])
        write_nrrd(path, dots(5, (3, 3, 11)))
        for source, surface in pairs:
            self.assertTrue(simple.ReloadFiles(source))
            self.assertEqual(counts(surface)[1], 40)
            source.VOI = [0, 4, 0, -1, 0, -1]
            self.assertEqual(counts(surface)[1], 16)
        source.CropBorder = [1, 0, 0]
        self.assertEqual(counts(source)[1], 8)

    def test_a_file_that_changed_before_the_update_is_opened_afresh(self):
        path = self.folder / "a.nrrd"
        pairs = self.both(FileName=write_nrrd(path, dots(1)))
        resized = simple.IsoslabVolumeReader(FileName=str(path))
        for source in (resized, *(pair[0] for pair in pairs)):
            source.UpdatePipelineInformation()
        write_nrrd(path, dots(2))
        self.assertEqual([counts(surface)[1] for _, surface in pairs], [16, 16])
        write_nrrd(path, dots(2, (3, 3, 11)))
        self.assert_fails(resized, "Reload")
        simple.ReloadFiles(resized)
        self.assertEqual(counts(resized)[0], 99)

    def test_a_file_that_changes_during_an_update_is_an_error(self):
        path = self.folder / "long.nrrd"
        (_, contour), (source, _) = self.both(FileName=write_nrrd(path, dots(1, (400, 64, 64))))
        contour.HostMemoryBudget = 1
        for proxy in (contour, source, simple.IsoslabVolumeReader(FileName=str(path))):
            algorithm, changes = proxy.GetClientSideObject(), []

            def change(algorithm, _event, changes=changes):
                if 0 < algorithm.GetProgress() < 1 and not changes:
                    changes.append(write_nrrd(path, dots(2, (400, 64, 64))))

            algorithm.AddObserver("ProgressEvent", change)
            counts(proxy)
            self.assertEqual(algorithm.GetOutput().GetNumberOfPoints(), 0)
            self.assertIn("changed", self.take_messages())


class NetCDF(support.TestCase):
    def test_a_named_variable_plays_at_the_files_own_times(self):
        heat = np.zeros((2, 3, 3, 7))
        heat[0, 1, 1, 1] = heat[1, 1, 1, 3] = heat[1, 1, 1, 5] = 255  # an octahedron each
        path = write_netcdf(self.folder / "run.nc", [0.5, 4], {"cold": 0 * heat, "heat": heat})
        source = simple.IsoslabContourFile(FileName=path)
        source.UpdatePipeline()
        message = self.take_messages()
        if "built without" in message:
            self.skipTest(message)
        self.assertIn("heat", message)  # it lists the variables to choose from
        source.DatasetName = "heat"
        source.UpdatePipelineInformation()
        self.assertEqual(list(source.TimestepValues), [0.5, 4])
        self.assertEqual([counts(source, time)[1] for time in (4, 0.5, 3)], [16, 8, 8])
        self.assertIn("heat", source.PointData.keys())


if __name__ == "__main__":
    support.main()
