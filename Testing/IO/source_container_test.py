"""HDF5 and NetCDF files that h5py and netCDF4 write."""

import numpy as np
import pytest
from source_dump import (
    assert_reads,
    assert_refused,
    assert_same,
    assert_truncations_refused,
    needs,
    noise,
    read,
)

SHAPE = (13, 21, 17)
NO_Z = "The file gives no z spacing, so the x spacing is used for it."


@needs("HDF5")
class TestHdf5:
    @pytest.fixture
    def path(self, tmp_path):
        return tmp_path / "a.h5"

    @pytest.fixture
    def create(self, path):
        h5py = pytest.importorskip("h5py")
        return lambda **options: h5py.File(path, "w", **options)

    @pytest.mark.parametrize(
        "layout",
        [
            {},
            {"chunks": (4, 8, 5)},
            {"chunks": (4, 8, 5), "compression": "gzip"},
            {"chunks": (1, 21, 17), "compression": "gzip", "shuffle": True},
            {"chunks": (8, 8, 8), "compression": "gzip", "fletcher32": True},
        ],
        ids=str,
    )
    @pytest.mark.parametrize("dtype", [">i2", "<f8"])
    def test_layouts(self, path, create, layout, dtype):
        with create(userblock_size=1024) as file:
            file.create_dataset("group/density", data=noise(SHAPE, dtype), **layout)
            file["group/picture"] = np.zeros((4, 4))
        volume = assert_reads(path, noise(SHAPE, dtype))
        assert (volume.format, volume.name) == ("HDF5", "group/density")

    @pytest.mark.parametrize(("stored", "given"), [("?", "i1"), ("f2", "f4"), ("u8", "u8")])
    def test_types(self, path, create, stored, given):
        samples = (noise(SHAPE, "u1") % 3).astype(stored)
        with create() as file:
            file["v"] = samples
        assert_reads(path, samples.astype(given))

    @pytest.mark.parametrize("layout", [{}, {"chunks": (2, 4, 8, 5, 1), "compression": "gzip"}])
    def test_time_steps_and_spacing(self, path, create, layout):
        samples = noise((4, *SHAPE, 1), "f4")
        with create() as file:
            file.create_dataset("run/v", data=samples, **layout)
            file["run/v"].attrs["element_size_um"] = [3, 2, 0.5]
            file["run/time"] = [0, 0.5, 4, 9]
        volume = assert_reads(path, samples[3, ..., 0], step=3)
        assert (volume.times, volume.spacing, volume.unit) == ([0, 0.5, 4, 9], [0.5, 2, 3], "µm")

    @pytest.mark.parametrize("layout", [{}, {"chunks": (4, 8, 5), "compression": "gzip"}])
    def test_what_was_never_written_is_the_fill_value(self, path, create, layout):
        samples = np.full(SHAPE, 7, ">u2")
        with create(userblock_size=512) as file:
            dataset = file.create_dataset("v", SHAPE, ">u2", fillvalue=7, **layout)
            if layout:
                dataset[5, 9, 6] = samples[5, 9, 6] = 1
        assert_reads(path, samples)

    def test_a_small_allowance_gives_the_same_samples(self, path, create):
        samples = noise((40, 512, 512), "u1") % 2
        with create() as file:
            file.create_dataset("v", data=samples, chunks=(40, 64, 64), compression=1)
        allowance = 8 << 20
        assert read(path).working_bytes > allowance
        assert assert_reads(path, samples, memory=allowance).working_bytes <= allowance

    def test_choosing_a_dataset(self, path, create):
        with create() as file:
            file["a"], file["g/b"], file["words"] = np.ones(SHAPE), noise(SHAPE, "u1"), "text"
        assert_refused(path, "a, g/b")
        assert_refused(path, 'no dataset "c"', "a, g/b", dataset="c")
        assert_refused(path, "words is no numeric array", dataset="words")
        assert_reads(path, noise(SHAPE, "u1"), dataset="/g/b")

    def test_a_link_to_another_file(self, path, create):
        h5py = pytest.importorskip("h5py")
        with h5py.File(path.with_name("data.h5"), "w") as file:
            file["v"] = noise(SHAPE, "u2")
        with create() as file:
            file["linked"] = h5py.ExternalLink("data.h5", "v")
        assert_reads(path, noise(SHAPE, "u2"), dataset="linked")

    def test_damage_and_missing_codecs(self, path, create):
        with create() as file:
            file.create_dataset("odd", SHAPE, "u1", compression=40000, allow_unknown_filter=True)
            dataset = file.create_dataset("v", data=np.ones(SHAPE), compression="gzip")
            dataset.id.write_direct_chunk((0, 0, 0), b"junk")
        assert_refused(path, "no codec", "40000", dataset="odd")
        assert_refused(path, "HDF5 cannot read it", dataset="v")
        assert_truncations_refused(path)

    @needs("LZF", "LZ4", "ZSTD", "BLOSC")
    @pytest.mark.parametrize("dtype", ["u1", ">u2", "f4"])
    def test_the_filters_of_beamlines(self, path, create, dtype):
        plugins = pytest.importorskip("hdf5plugin")
        filters = {
            "lzf": {"compression": "lzf", "shuffle": True},
            "bitshuffle": plugins.Bitshuffle(cname="none"),
            "bitshuffle_lz4": plugins.Bitshuffle(),
            "bitshuffle_zstd": plugins.Bitshuffle(nelems=64, cname="zstd"),
            "lz4": plugins.LZ4(nbytes=512),
            "zstd": plugins.Zstd(),
            "blosc": plugins.Blosc(),
        }
        samples = (noise((13, 47, 43), "u1") // 16).repeat(3, axis=2).astype(dtype)
        with create() as file:
            for name, settings in filters.items():
                file.create_dataset(name, data=samples, chunks=(3, 29, 101), **settings)
            file.create_dataset("cut", data=samples, chunks=(3, 29, 101), **plugins.Bitshuffle())
            chunks = file["cut"].id
            chunks.write_direct_chunk((0, 0, 0), chunks.read_direct_chunk((0, 0, 0))[1][:-9])
        for name in filters:
            # With little memory the library decodes, and otherwise all threads do.
            for memory in (0, 1):
                assert_same(read(path, dataset=name, memory=memory).samples, samples)
        assert_refused(path, "HDF5 cannot read it", dataset="cut")


@needs("NETCDF")
class TestNetcdf:
    @pytest.fixture
    def path(self, tmp_path):
        return tmp_path / "a.nc"

    @pytest.fixture
    def create(self, path):
        netcdf = pytest.importorskip("netCDF4")

        def create_file(flavour="NETCDF4"):
            file = netcdf.Dataset(path, "w", format=flavour)
            for name, length in zip(("time", "z", "y", "x"), (None, *SHAPE), strict=True):
                file.createDimension(name, length)
            return file

        return create_file

    @pytest.mark.parametrize(
        "flavour", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4"]
    )
    def test_coordinates_and_times(self, path, create, flavour):
        samples = noise((3, *SHAPE), "f4")
        with create(flavour) as file:
            file.title = "three steps"
            file.createVariable("time", "f8", ["time"])[:] = [1, 2, 4]
            file.createVariable("y", "f4", ["y"])[:] = 90 - 2 * np.arange(21)
            file.createVariable("x", "f8", ["x"])[:] = 5 + 0.25 * np.arange(17)
            file["x"].units = "km"
            file.createVariable("heat", "f4", ["time", "z", "y", "x"], zlib=True)[:] = samples
        volume = assert_reads(path, samples[1], step=1)
        assert (volume.name, volume.unit, volume.times) == ("heat", "km", [1, 2, 4])
        assert (volume.origin, volume.spacing, volume.notes) == ([5, 90, 0], [0.25, -2, 0.25], NO_Z)
        path.write_bytes(path.read_bytes()[:-1])
        assert_refused(path, "truncated")
        assert_truncations_refused(path)

    @pytest.mark.parametrize("dtype", ["i2", "f4"])
    def test_packing_and_missing_values(self, path, create, dtype):
        samples = np.ma.masked_less(noise(SHAPE, "u1") / np.float32(4) + 100, 110)
        with create() as file:
            variable = file.createVariable("v", dtype, ["z", "y", "x"], fill_value=-999)
            if dtype == "i2":
                variable.scale_factor, variable.add_offset = 0.25, 100
            variable[:] = samples
        assert "NaN" in assert_reads(path, samples.filled(np.nan)).notes

    def test_unsigned_bytes_of_the_classic_format(self, path, create):
        with create("NETCDF3_CLASSIC") as file:
            file.createVariable("v", "i1", ["z", "y", "x"])[:] = noise(SHAPE, "i1")
            file["v"].setncattr("_Unsigned", "true")
        assert_reads(path, noise(SHAPE, "i1").view("u1"))

    def test_groups_and_uneven_coordinates(self, path, create):
        with create() as file:
            file.createVariable("z", "f8", ["z"])[:] = np.arange(13) ** 2
            for name in ("a", "g/b"):
                file.createVariable(name, "u2", ["z", "y", "x"])[:] = noise(SHAPE, "u2")
        assert_refused(path, "a, g/b")
        assert_refused(path, 'no variable "g/c"', dataset="g/c")
        assert "z are not evenly" in assert_reads(path, noise(SHAPE, "u2"), dataset="g/b").notes
