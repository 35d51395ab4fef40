"""Geometry, channels and missing values, against ITK, VTK, netCDF4 and xarray."""

import gzip
import shutil

import numpy as np
import pytest
from source_dump import assert_reads, assert_refused, needs, noise

SAMPLES = noise((7, 6, 5), "u2")
TURN = (0, 0, 1, 1, 0, 0, 0, 1, 0)


@pytest.fixture
def itk():
    return pytest.importorskip("SimpleITK")


def nrrd(path, fields, samples=SAMPLES, data=None):
    sizes = " ".join(map(str, reversed(samples.shape)))
    encoding = "raw" if data is None else "gzip"
    header = (
        f"NRRD0004\ntype: ushort\ndimension: {samples.ndim}\nsizes: {sizes}\nendian: little\n"
        f"encoding: {encoding}\n{fields}\n\n"
    )
    path.write_bytes(header.encode() + (data or samples.tobytes()))
    return path


@needs("HDF5", "ZLIB")
@pytest.mark.parametrize("extension", ["h5", "nrrd", "mha"])
def test_what_itk_writes(tmp_path, itk, extension):
    path = tmp_path / f"a.{extension}"
    image = itk.GetImageFromArray(SAMPLES)
    image.SetSpacing((0.5, 0.75, 2))
    image.SetOrigin((10, -20, 30))
    itk.WriteImage(image[:, :, 1], path)
    volume = assert_reads(path, SAMPLES[1])
    assert (volume.spacing, "no z spacing" in volume.notes) == ([0.5, 0.75, 0.5], True)
    image.SetDirection(TURN)
    for written, samples, options in [
        (image, SAMPLES, {}),
        (itk.Compose(image, image // 2, image), SAMPLES // 2, {"channel": 1}),
        (itk.JoinSeries([image, image // 2], 5, 2), SAMPLES // 2, {"step": 1}),
    ]:
        itk.WriteImage(written, path, True)
        volume = assert_reads(path, samples, **options)
        assert (volume.spacing, volume.origin) == ([0.5, 0.75, 2], [10, -20, 30])
        assert volume.direction == list(TURN)
        if "channel" in options:
            assert_refused(path, "3 channels", "0, 1, 2")
    assert volume.times == [5, 7]
    assert_refused(path, "no channel 1", channel=1)


@needs("HDF5")
def test_vtkhdf_as_vtk_reads_it(tmp_path):
    h5py, hdf = pytest.importorskip("h5py"), pytest.importorskip("vtkmodules.vtkIOHDF")
    path = tmp_path / "a.hdf"
    with h5py.File(path, "w") as file:
        file["VTKHDF/PointData/v"] = SAMPLES
        file["VTKHDF"].attrs.update(
            Version=[1, 0],
            Type=np.bytes_("ImageData"),
            WholeExtent=[0, 4, 0, 5, 0, 6],
            Origin=[1.0, 2, 3],
            Spacing=[0.5, 2, 4],
            Direction=np.array(TURN, float),
        )
    reader = hdf.vtkHDFReader()
    reader.SetFileName(str(path))
    reader.Update()
    image, volume = reader.GetOutputDataObject(0), assert_reads(path, SAMPLES)
    assert (tuple(volume.origin), tuple(volume.spacing)) == (image.GetPoint(0), image.GetSpacing())
    path = shutil.copy(path, tmp_path / "b.hdf")  # VTK keeps the first one locked
    with h5py.File(path, "a") as file:
        file["VTKHDF"].attrs["WholeExtent"] = [2, 6, 0, 5, 1, 7]
    assert assert_reads(path, SAMPLES).origin == [1 + 4, 2 + 1, 3]


class TestNrrd:
    @pytest.mark.parametrize("centers", ["", "\ncenters: node cell ???"])
    def test_axis_mins(self, tmp_path, itk, centers):
        path = nrrd(tmp_path / "a.nrrd", "axis mins: 1 2 3\nspacings: 2 4 6" + centers)
        assert tuple(assert_reads(path, SAMPLES).origin) == itk.ReadImage(path).GetOrigin()

    def test_units_and_a_missing_spacing(self, tmp_path):
        path = nrrd(tmp_path / "a.nrrd", 'spacings: 2 4 nan\nunits: "mm" "cm" ""')
        volume = assert_reads(path, SAMPLES)
        assert (volume.spacing, volume.unit) == ([2, 40, 2], "mm")
        assert "no z spacing" in volume.notes
        assert assert_reads(path, SAMPLES, unit="nm").unit == "nm"
        nrrd(path, 'space directions: (0,0,1) (1,0,0) (0,1,0)\nspace units: "mm" "mm" "cm"')
        assert assert_reads(path, SAMPLES).spacing == [10, 1, 1]

    @needs("ZLIB")
    def test_compressed_samples_that_end_the_file(self, tmp_path):
        data = gzip.compress(bytes(353) + SAMPLES.tobytes())
        assert_reads(nrrd(tmp_path / "a.nrrd", "byte skip: -1", data=data), SAMPLES)
        data = gzip.compress(SAMPLES.tobytes()[1:])
        assert_refused(nrrd(tmp_path / "a.nrrd", "byte skip: -1", data=data), "truncated")

    @needs("ZLIB")
    @pytest.mark.parametrize("place", range(5))
    @pytest.mark.parametrize("is_compressed", [False, True])
    def test_colours_on_any_axis(self, tmp_path, place, is_compressed):
        colours = noise((3, 2, *SAMPLES.shape), "u2")
        stored = np.moveaxis(colours, 0, 4 - place)
        kinds = ["domain", "domain", "domain", "time"]
        kinds.insert(place, "RGB-color")
        data = gzip.compress(stored.tobytes()) if is_compressed else None
        path = nrrd(tmp_path / "a.nrrd", "kinds: " + " ".join(kinds), stored, data)
        assert_refused(path, "0 (red), 1 (green), 2 (blue)")
        assert_refused(path, "no channel 3", channel=3)
        for channel, step in ((1, 0), (2, 1)):
            assert_reads(path, colours[channel, step], channel=channel, step=step)

    def test_a_last_list_is_time_unless_a_channel_is_asked_for(self, tmp_path):
        samples = noise((2, *SAMPLES.shape), "u2")
        path = nrrd(tmp_path / "a.nrrd", "kinds: domain domain domain list", samples)
        assert_reads(path, samples[1], step=1)
        assert assert_reads(path, samples[1], channel=1).times == [0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_slice_with_a_volumes_spacing_and_a_rare_name(tmp_path, encoding):
    (tmp_path / "\U00020bb7.raw").write_bytes(SAMPLES[0].tobytes())
    (tmp_path / "a.mhd").write_text(
        "\ufeffNDims = 2\nDimSize = 5 6\nElementType = MET_USHORT\nElementSpacing = 1 2 3\n"
        "ElementDataFile = \U00020bb7.raw\n",
        encoding,
    )
    assert assert_reads(tmp_path / "a.mhd", SAMPLES[0]).spacing == [1, 2, 3]


@needs("NETCDF")
class TestNetcdf:
    @pytest.fixture
    def path(self, tmp_path):
        return tmp_path / "a.nc"

    @pytest.fixture
    def array(self):
        pytest.importorskip("netCDF4")
        return pytest.importorskip("xarray").DataArray(
            noise((2, 13, 6, 5), "f4"),
            dims=("time", "z", "y", "x"),
            coords={"z": 1000 + 5.0 * np.arange(13), "y": 2.0 * np.arange(6), "x": np.arange(5.0)},
            name="v",
        )

    @pytest.mark.parametrize("order", ["xyz", "yzx", "zxy"])
    @pytest.mark.parametrize("encoding", [{}, {"chunksizes": (2, 3, 1, 2), "zlib": True}], ids=len)
    def test_axes_in_any_order(self, path, array, order, encoding):
        array.transpose(*order[:2], "time", order[2]).to_netcdf(path, encoding={"v": encoding})
        for memory in (0, 1700, 1):
            volume = assert_reads(path, array.values[1], step=1, memory=memory)
        assert (volume.origin, volume.spacing) == ([0, 0, 1000], [1, 2, 5])

    def test_axes_by_their_attributes(self, path, array):
        array = array[0].rename(x="a", y="b", z="c")
        array.a.attrs["axis"], array.c.attrs["positive"] = "X", "up"
        array.b.attrs["standard_name"] = "projection_y_coordinate"
        array.transpose("b", "a", "c").to_netcdf(path)
        assert_reads(path, array.values)

    def test_times_and_channels_are_not_slices(self, path, array):
        array.isel(z=0, drop=True).to_netcdf(path)
        assert_reads(path, array.values[1, 0], step=1)
        array.rename(time="band").to_netcdf(path)
        assert_refused(path, "2 channels")
        assert_reads(path, array.values[1], channel=1)

    def test_mixed_units_and_packed_coordinates(self, path, array):
        array.x.attrs["units"], array.y.attrs["units"], array.z.attrs["units"] = "km", "km", "m"
        packing = {"dtype": "i2", "scale_factor": 0.25, "add_offset": 3.0, "_FillValue": -1}
        array.to_netcdf(path, encoding={"x": packing})
        volume = assert_reads(path, array.values[0])
        assert (volume.origin, volume.spacing, volume.unit) == ([0, 0, 1], [1, 2, 0.005], "km")
        array.z.attrs["units"] = "hPa"
        array.to_netcdf(path)
        volume = assert_reads(path, array.values[0])
        assert (volume.unit, "km and hPa" in volume.notes) == ("", True)

    @staticmethod
    def write_masked(path, dtype, attributes):
        netcdf = pytest.importorskip("netCDF4")
        attributes = {name: np.array(value, dtype) for name, value in attributes.items()}
        with netcdf.Dataset(path, "w") as file:
            for name, length in zip("zyx", SAMPLES.shape, strict=True):
                file.createDimension(name, length)
            fill = attributes.pop("_FillValue", None)
            variable = file.createVariable("v", dtype, list("zyx"), fill_value=fill)
            variable.setncatts(attributes)
            variable[:-1] = SAMPLES[:-1] % 20
            return variable[:]

    @pytest.mark.parametrize(
        "attributes",
        [
            {"_FillValue": 7},
            {"missing_value": [3, 5, 9]},
            {"valid_range": [2, 15]},
            {"valid_min": 4},
            {"valid_max": 11, "_FillValue": 0},
        ],
        ids=str,
    )
    @pytest.mark.parametrize(("dtype", "given"), [("i2", "f4"), ("u4", "f8"), ("f4", "f4")])
    def test_missing_values_as_netcdf4_masks_them(self, path, attributes, dtype, given):
        masked = self.write_masked(path, dtype, attributes)
        assert_reads(path, masked.astype(given).filled(np.nan))

    def test_the_default_fill_value(self, path):
        assert_reads(path, self.write_masked(path, "f8", {}).filled(np.nan))
        masked = self.write_masked(path, "i2", {})
        assert_refused(path, "default fill value", "missing_value")
        assert masked.mask[-1].all()
        assert_reads(path, self.write_masked(path, "u2", {}).data)
