"""Isoslab Volume Reader, Isoslab Contour File, and slabs from ParaView's readers, in pvpython."""

import struct

import numpy as np
import support
from paraview import servermanager, simple
from support import counts, triangles, write_waves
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
