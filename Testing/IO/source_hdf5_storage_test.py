"""HDF5 datasets whose samples lie in other files, or were never written."""

import resource

import numpy as np
import pytest
from source_dump import assert_reads, assert_refused, assert_same, needs, noise, read

h5py = pytest.importorskip("h5py")
pytestmark = needs("HDF5")

SAMPLES = noise((12, 10, 9), "u2")


def write(path, samples, written=None, **layout):
    with h5py.File(path, "w") as file:
        file.create_dataset("v", samples.shape, samples.dtype, **layout)[:written] = samples[
            :written
        ]
    return path


def join(path, names, depth, shape=SAMPLES.shape):
    layout = h5py.VirtualLayout(shape, SAMPLES.dtype)
    for i, name in enumerate(names):
        layout[i * depth : (i + 1) * depth] = h5py.VirtualSource(name, "v", (depth, *shape[1:]))
    with h5py.File(path, "w") as file:
        file.create_virtual_dataset("v", layout)
    return path


@pytest.fixture
def halves(tmp_path):
    write(tmp_path / "a.h5", SAMPLES[:6])
    write(tmp_path / "b%.h5", SAMPLES[6:])
    return join(tmp_path / "halves.h5", ["a.h5", "/moved/away/b%%.h5"], 6)


@pytest.mark.parametrize("is_nested", [False, True])
def test_sources_are_listed_and_may_not_be_missing(tmp_path, halves, is_nested):
    path = join(tmp_path / "top.h5", ["halves.h5"], 12) if is_nested else halves
    expected = {path, halves, tmp_path / "a.h5", tmp_path / "b%.h5"}
    assert sorted(assert_reads(path, SAMPLES).files) == sorted(map(str, expected))
    (tmp_path / "b%.h5").unlink()
    assert_refused(path, "b%.h5", "missing")
    h5py.File(tmp_path / "b%.h5", "w").close()
    assert_refused(path, "dataset v of", "b%.h5")


def test_a_source_that_stopped_short(tmp_path, halves):
    write(tmp_path / "b%.h5", SAMPLES[6:], 2, chunks=(1, 10, 9))
    assert_refused(halves, "slices 8 to 11 were never written")
    assert_same(read(halves, last="99,99,7").samples, SAMPLES[:8])
    write(tmp_path / "b%.h5", SAMPLES[6:9], maxshape=(None, 10, 9))
    assert_refused(halves, "slices 9 to 11 were never written")
    assert_refused(join(halves, ["a.h5"], 6), "slices 6 to 11 were never written")


def test_virtual_datasets_that_name_each_other(tmp_path):
    join(tmp_path / "a.h5", ["b.h5"], 12)
    assert_refused(join(tmp_path / "b.h5", ["a.h5"], 12), "name each other")


def test_numbered_sources(tmp_path):
    for i in range(4):
        write(tmp_path / f"part{i}.h5", SAMPLES[3 * i : 3 * i + 3])
    block, endless = (3, 10, 9), h5py.h5s.UNLIMITED
    space = h5py.h5s.create_simple((0, 10, 9), (endless, 10, 9))
    space.select_hyperslab((0, 0, 0), (endless, 1, 1), block, block)
    properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    properties.set_virtual(space, b"part%b.h5", b"v", h5py.h5s.create_simple(block))
    path = tmp_path / "all.h5"
    with h5py.File(path, "w") as file:
        h5py.h5d.create(file.id, b"v", h5py.h5t.NATIVE_UINT16, space, dcpl=properties)
    assert len(assert_reads(path, SAMPLES).files) == 5
    (tmp_path / "part2.h5").unlink()
    assert_refused(path, "part2.h5", "missing")


def test_more_sources_than_descriptors(tmp_path):
    samples = noise((100, 3, 4), "u2")
    names = [write(tmp_path / f"{z}.h5", samples[z : z + 1]).name for z in range(100)]
    path = join(tmp_path / "all.h5", names, 1, samples.shape)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (64, limits[1]))
    try:
        assert_reads(path, samples)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_links(tmp_path):
    data = write(tmp_path / "data.h5", SAMPLES)
    for name, target in (("middle.h5", "data.h5"), ("top.h5", "middle.h5")):
        with h5py.File(tmp_path / name, "w") as file:
            file["v"], file["flat"] = h5py.ExternalLink(target, "v"), np.ones((2, 2))
    path = tmp_path / "top.h5"
    assert assert_reads(path, SAMPLES).files == [str(path), str(tmp_path / "middle.h5"), str(data)]
    data.unlink()
    assert_refused(path, "link v", "middle.h5")
    assert_refused(path, "link v", "middle.h5", dataset="v")
    assert_reads(path, np.ones((2, 2)), dataset="flat")


def test_external_storage(tmp_path):
    raw = tmp_path / "samples.bin"
    path = write(tmp_path / "a.h5", SAMPLES, external=[(raw, 8, h5py.h5f.UNLIMITED)])
    assert assert_reads(path, SAMPLES).files == [str(path), str(raw)]
    raw.write_bytes(raw.read_bytes()[:-2])
    with pytest.raises(Exception, match=r"samples\.bin: truncated"):
        read(path)
    raw.unlink()
    assert_refused(path, "samples.bin", "missing")


@pytest.mark.parametrize("compression", [None, "gzip"])
@pytest.mark.parametrize("chunks", [(1, 10, 9), (4, 3, 4)])
def test_a_scan_that_stopped_short(tmp_path, chunks, compression):
    path = write(tmp_path / "a.h5", SAMPLES, 4, chunks=chunks, compression=compression)
    with h5py.File(path, "a") as file:
        file["v"][4, 0, 0] = 1 if chunks[0] > 1 else file["v"][3, 0, 0]
    first = 4 if chunks[0] > 1 else 5
    assert_refused(path, f"slices {first} to 11", f"--crop 0,8,0,9,0,{first - 1}")
    part = read(path, last="99,99,3")
    assert_same(part.samples, SAMPLES[:4])
    assert "never written" in part.notes


def test_a_series_that_stopped_short(tmp_path):
    series = noise((4, 3, 5, 6), "u1")
    path = write(tmp_path / "a.h5", series, 2, chunks=(1, 1, 5, 6))
    assert_reads(path, series[1], step=1)
    assert_refused(path, "slice 0 of time step 2", "time steps 0 to 1", step=2)


@pytest.mark.parametrize("seed", range(6))
def test_sparse_masks_read(tmp_path, seed):
    corners = np.random.default_rng(seed).integers(0, 8, (2 * seed, 3))
    samples = np.zeros_like(SAMPLES)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        mask = file.create_dataset("v", samples.shape, samples.dtype, chunks=(2, 3, 3))
        for corner in map(tuple, corners):
            mask[corner] = samples[corner] = 1
    assert assert_reads(tmp_path / "a.h5", samples).notes == ""


@pytest.mark.parametrize("memory", [0, 1])
def test_more_chunks_than_one_call_may_touch(tmp_path, memory):
    samples = noise((7, 45, 601), "u2")
    assert_reads(write(tmp_path / "a.h5", samples, chunks=(3, 4, 2)), samples, memory=memory)
