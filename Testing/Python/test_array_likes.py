"""Arrays that are read by slicing them."""

import tracemalloc

import isoslab
import numpy as np
import pytest
from surfaces import assert_identical


class Store:
    """Can only be sliced, and notes the slices that it gives."""

    def __init__(self, array, chunks=None):
        self.array, self.shape, self.chunks, self.reads = array, array.shape, chunks, []

    def __getitem__(self, box):
        self.reads.append(range(self.shape[0])[box[0]])
        return self.array[box].copy()


def in_zarr(array, folder):
    zarr = pytest.importorskip("zarr")
    stored = zarr.open(
        folder / "a.zarr", mode="w", shape=array.shape, chunks=(8, 16, 16), dtype="u1"
    )
    stored[:] = array
    return stored


def in_dask(array, _):
    return pytest.importorskip("dask.array").from_array(array, chunks=((3, 16, 7), 20, 20))


def in_h5py(array, folder):
    file = pytest.importorskip("h5py").File(folder / "a.h5", "w")
    return file.create_dataset("a", data=array.astype(">u2"), chunks=(5, 9, 9), compression="gzip")


def in_xarray(array, folder):
    pytest.importorskip("netCDF4")
    xarray = pytest.importorskip("xarray")
    xarray.DataArray(array, dims=[*"zyx"]).to_netcdf(folder / "a.nc")
    return xarray.open_dataarray(folder / "a.nc")


@pytest.mark.parametrize("store", [in_zarr, in_dask, in_h5py, in_xarray, lambda a, _: Store(a)])
def test_results_are_those_of_the_array(store, waves, tmp_path):
    stored = store(waves, tmp_path)
    for keywords in (
        {},
        {"level": "otsu", "step_size": 2, "host_memory": 1 << 20},
        {"level": [127], "by_label": True},
        {"level": 127.5, "mask": waves > 110},
    ):
        assert_identical(isoslab.contour(stored, **keywords), isoslab.contour(waves, **keywords))
    assert isoslab.measure(stored, 127.5).porosity == (waves < 127.5).mean()
    np.testing.assert_array_equal(isoslab.distance(stored, 127.5), isoslab.distance(waves, 127.5))
    np.testing.assert_array_equal(isoslab.Volume(stored)[3::4, :, 2:][1:], waves[7::4, :, 2:])
    assert not getattr(stored, "_in_memory", False)


def test_packed_and_masked_values_of_netcdf(ball, tmp_path):
    with pytest.importorskip("netCDF4").Dataset(tmp_path / "a.nc", "w") as file:
        axes = [file.createDimension(*axis).name for axis in zip("zyx", ball.shape)]
        variable = file.createVariable("a", "i2", axes, fill_value=9999)
        variable.scale_factor = 0.01
        variable[:] = np.ma.masked_where(np.indices(ball.shape)[0] > 12, ball)
        mesh = isoslab.contour(variable, 0.005)
        assert_identical(mesh, isoslab.contour(variable[:], 0.005))
    assert mesh.points[:, 0].max() == 12


@pytest.mark.parametrize("chunks", [None, (24, 64, 64), (2000, 8, 8)])
def test_the_budget_holds_and_a_chunk_that_fits_is_read_once(chunks):
    ramp = np.arange(2000, dtype=np.uint16)[:, None, None]
    store, budget = Store(np.broadcast_to(ramp, (2000, 64, 64)), chunks), 4 << 20
    volume = isoslab.Volume(store, host_memory=budget, device="cpu")
    store.reads.clear()
    tracemalloc.start()
    mesh = volume.contour(700.5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(mesh.points) == 64 * 64
    assert peak <= budget // 8  # The report counts this much for the reader.
    assert mesh.report.peak_host_bytes <= budget
    assert [z for read in store.reads for z in read] == list(range(2000))
    if chunks == (24, 64, 64):
        assert all(read.start % 24 == 0 for read in store.reads)


def test_a_failing_read_is_raised_and_leaves_no_file(waves, tmp_path):
    class Failing(Store):
        def __getitem__(self, box):
            if box[0].stop > 1:
                raise ConnectionError("the store is gone")
            return super().__getitem__(box)

    with pytest.raises(ConnectionError, match="is gone"):
        isoslab.write_contour(Failing(waves), tmp_path / "mesh.ply", 127.5)
    assert not list(tmp_path.iterdir())
    short = Store(waves)
    short.shape = (30, 31, 37)
    with pytest.raises(isoslab.ArgumentError, match="has the shape"):
        isoslab.contour(short, 127.5)
