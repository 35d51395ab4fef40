"""Zarr and OME-Zarr stores that zarr-python writes, and real ones."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from source_dump import Refusal, assert_reads, assert_same, needs, noise, read

zarr = pytest.importorskip("zarr", minversion="3")
numcodecs = pytest.importorskip("numcodecs")
codecs = zarr.codecs
pytestmark = needs("BLOSC", "ZSTD", "ZLIB")
SHAPE = (23, 17, 19)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "scan.zarr"


def save(path, samples, chunks=(8, 6, 7), **options):
    array = zarr.create_array(
        path, shape=samples.shape, dtype=samples.dtype, chunks=chunks, **options
    )
    array[...] = samples
    return path


def refusal(path, **options):
    with pytest.raises(Refusal) as caught:
        read(path, **options)
    return str(caught.value)


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "u8", "f2", "f4", "f8", "?"])
def test_types_and_their_fill_values(store, version, dtype):
    fill = {"i": -7, "u": np.iinfo("u" + dtype[1:]).max if dtype[0] == "u" else 0, "f": np.nan}
    fill = fill.get(dtype[0], True)
    samples = noise(SHAPE, "u1") > 99 if dtype == "?" else noise(SHAPE, dtype).copy()
    samples[7:16, :6] = fill
    save(store, samples, fill_value=fill, zarr_format=version)
    volume = read(store)
    assert_same(volume.samples, samples.astype({"f2": "f4", "?": "u1"}.get(dtype, dtype)))
    assert "3 of its 27 chunk files" in volume.notes


LAYOUTS = {
    "plain": {"compressors": None},
    "gzip": {"compressors": codecs.GzipCodec()},
    "checksum": {"compressors": [codecs.ZstdCodec(checksum=True), codecs.Crc32cCodec()]},
    "bit shuffle": {"compressors": codecs.BloscCodec(cname="lz4", shuffle="bitshuffle")},
    "big-endian": {"serializer": codecs.BytesCodec(endian="big")},
    "transposed": {"filters": [codecs.TransposeCodec(order=o) for o in ((1, 2, 0), (1, 0, 2))]},
    "dotted keys": {"chunk_key_encoding": {"name": "default", "separator": "."}},
    "old keys": {"chunk_key_encoding": {"name": "v2", "separator": "."}},
    "shards": {"shards": (16, 12, 14)},
    "index first": {"shards": {"shape": (8, 18, 14), "index_location": "start"}},
    "slices": {"chunks": (1, 17, 19)},
    "one chunk": {"chunks": (30, 30, 30)},
    "2 blosc": {"zarr_format": 2, "compressors": numcodecs.Blosc()},
    "2 zlib in F order": {"zarr_format": 2, "compressors": numcodecs.Zlib(), "order": "F"},
    "2 nested": {"zarr_format": 2, "chunk_key_encoding": {"name": "v2", "separator": "/"}},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(store, layout):
    samples = noise(SHAPE, "i2")
    volume = assert_reads(save(store, samples, **LAYOUTS[layout]), samples)
    assert (volume.format, volume.notes) == ("Zarr", "")


def test_any_part_under_any_allowance(store):
    samples = noise((70, 60, 200), "f8")
    save(store, samples, chunks=(32, 9, 11), compressors=None, shards=(64, 63, 99))
    random = np.random.default_rng(3)
    for memory in (1, 500_000, 2_000_000, 50_000_000):
        whole = read(store, memory=memory)
        assert_same(whole.samples, samples)
        assert whole.working_bytes <= max(memory, 150_000)
        for _ in range(4):
            first, rate = random.integers(0, 40, 3), random.choice([1, 1, 2, 3, 13, 33], 3)
            last = first + random.integers(0, 80, 3)
            words = {"first": first, "last": last, "rate": rate}
            part = read(
                store, memory=memory, **{k: ",".join(map(str, v)) for k, v in words.items()}
            )
            assert_same(part.samples, samples[tuple(map(slice, first, last + 1, rate))[::-1]])


def test_named_axes_take_their_roles(store):
    samples = noise((2, 19, 17, 23), "u1")
    save(store, samples, chunks=(2, 8, 8, 8), dimension_names=["c", "x", "y", "z"])
    assert "2 channels" in refusal(store)
    assert_reads(store, samples[1].T, channel=1)


def save_image(path, version, samples):
    def level(index):
        scale = [2.5, 1, 0.003 * 2**index, 0.5 * 2**index, 0.25 * 2**index]
        steps = [{"type": "scale", "scale": scale}]
        steps += [{"type": "translation", "translation": [1, 0, 0.007, 8 + index, 9]}]
        return {"path": f"s{index}", "coordinateTransformations": steps}

    axes = [{"name": "t", "type": "time"}, {"name": "dye", "type": "channel"}]
    units = {"z": "millimeter", "y": "micrometer", "x": "micrometer"}
    axes += [{"name": name, "type": "space", "unit": unit} for name, unit in units.items()]
    overall = [{"type": "scale", "scale": [1, 1, 1, 1, 2]}]
    ome = {
        "multiscales": [
            {"axes": axes, "datasets": [level(0), level(1)], "coordinateTransformations": overall}
        ],
        "omero": {"channels": [{"label": "DAPI"}, {"label": "GFP"}, {"label": "RFP"}]},
    }
    zarr.create_group(path, zarr_format=version, attributes=ome if version == 2 else {"ome": ome})
    shards = {"shards": (2, 4, 8, 12, 7)} if version == 3 else {}
    for index in range(2):
        part = samples[..., :: 2**index, :: 2**index, :: 2**index]
        save(path / f"s{index}", part, (2, 2, 4, 6, 7), zarr_format=version, **shards)


@pytest.mark.parametrize("version", [2, 3])
def test_an_image_with_levels_channels_and_times(store, version, monkeypatch):
    samples = noise((3, 3, 9, 11, 13), "u2")
    save_image(store, version, samples)
    assert "0 (DAPI), 1 (GFP), 2 (RFP)" in refusal(store)
    assert "only s0, s1" in refusal(store, dataset="s2")
    fine = assert_reads(store, samples[1, 2], channel=2, step=1)
    assert (fine.format, fine.unit, fine.times) == ("OME-Zarr", "µm", [1, 3.5, 6])
    assert (fine.spacing, fine.origin) == ([0.5, 0.5, 3], [18, 8, 7])
    metadata = store / ("zarr.json" if version == 3 else ".zattrs")
    monkeypatch.chdir(store / "s1")
    for path, options in ((metadata, {"dataset": "s1"}), (f"{store}/s1/", {}), (".", {})):
        coarse = read(path, channel=1, step=2, **options)
        assert_same(coarse.samples, samples[2, 1, ::2, ::2, ::2])
        assert (coarse.spacing, coarse.origin) == ([1, 1, 6], [18, 9, 7])


def test_a_group_gives_its_only_volume_or_lists_them(store):
    zarr.create_group(store).create_group("run")
    assert "holds no array" in refusal(store)
    save(store / "x", np.arange(19), chunks=(19,))
    save(store / "run/density", noise(SHAPE, "f4"))
    assert assert_reads(store, noise(SHAPE, "f4")).name == "density"
    save_image(store / "image", 3, noise((1, 3, 4, 4, 4), "u1"))
    assert "one of: image, run/density" in refusal(store)
    assert read(store, dataset="image", channel=0).unit == "µm"


def test_missing_chunks(store):
    samples = noise(SHAPE, "u2")
    save(store, samples, zarr_format=2)
    for chunk in [*store.glob("2.*"), store / "1.2.2"]:
        chunk.unlink()
    assert "slices 8 to 22 were never written" in refusal(store)
    assert_same(read(store, last="99,99,7").samples, samples[:8])
    edit(store / ".zarray", fill_value=None)
    assert "1.2.2: this chunk is missing" in refusal(store)
    (store / "2.0.0").symlink_to("not fetched")
    assert "2.0.0: this chunk is a link" in refusal(store)


@pytest.mark.parametrize("lost", ["1.1.1", "0.0.0", "2.0.1", "1.*"])
def test_a_hole_in_a_scan_is_an_error_unless_it_is_declared(store, lost):
    save(store, noise(SHAPE, "u2"), zarr_format=2)
    for chunk in list(store.glob(lost)):
        chunk.unlink()
    assert f"{lost.replace('*', '0.0')}: this chunk is missing, though the scan" in refusal(store)
    array = zarr.open(store)
    array.attrs["isoslab"] = {"has_all_chunks": False}
    assert_reads(store, array[...])


def test_a_mask_may_have_its_faces_on_those_of_chunks(store):
    mask = np.full(SHAPE, 255, "u1")
    mask[8:16, 6:12, 7:14] = 0
    assert_reads(save(store, mask), mask)
    mask[8:] = 0
    assert_reads(save(store / "half", mask), mask)


def test_a_scan_may_be_padded_with_empty_chunks(store):
    samples = np.pad(noise((8, 6, 7), "u2"), ((8, 7), (6, 5), (7, 5)))
    assert_reads(save(store, samples), samples)


def test_a_mask_may_end_in_empty_chunks(store):
    mask = np.zeros(SHAPE, "u1")
    mask[:16, 4:9, 3:12] = 1
    assert_reads(save(store, mask, chunks=(4, 17, 19)), mask)
    assert_reads(save(store / "sharded", mask, chunks=(4, 4, 4), shards=(24, 20, 20)), mask)


@pytest.mark.parametrize(
    "layout", ["plain", "gzip", "checksum", "bit shuffle", "shards", "index first"]
)
def test_a_truncated_chunk_is_named(store, layout):
    chunk = save(store, noise(SHAPE, "u2"), **LAYOUTS[layout]) / "c/1/0/1"
    whole = chunk.read_bytes()
    for size in (0, 5, len(whole) // 2, len(whole) - 1):
        chunk.write_bytes(whole[:size])
        message = refusal(store)
        assert message.startswith(f"{chunk}: ")
        assert "truncated" in message


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"shape": [2**40, 17, 19]}, "its z axis has length"),
        ({"shape": [2**16] * 3}, "chunk files exceed the limit"),
        ({"chunks": [2**30] * 3}, "its chunks exceed the limit"),
        ({"chunks": [8, 0, 7]}, "lengths above 0"),
        ({"chunks": [8, 6, 8]}, "does not decode"),
        ({"dtype": "<c8"}, "<c8"),
        ({"fill_value": 70000}, "fill value 70000"),
        ({"compressor": {"id": "imagecodecs_jpegxl"}}, "imagecodecs_jpegxl"),
        ({"filters": [{"id": "delta"}]}, "delta"),
    ],
)
def test_absurd_and_unknown_metadata(store, changes, words):
    edit(save(store, noise(SHAPE, "u2"), zarr_format=2) / ".zarray", **changes)
    assert words in refusal(store)


def test_a_folder_that_is_only_named_like_a_store(store):
    shutil.rmtree(save(store, noise(SHAPE, "u1")) / "c")
    (store / "zarr.json").unlink()
    assert "no Zarr store" in refusal(store)


def real(name):
    path = Path(os.environ.get("ISOSLAB_DATA_DIR", ""), "formats/ome-zarr", name)
    if not path.exists():
        pytest.skip(f"there is no {name} in ISOSLAB_DATA_DIR")
    return path


@pytest.mark.parametrize("version", [4, 5])
def test_real_time_series(version):
    path = real(f"4d_dataset_v{version}.ome.zarr")
    steps = [read(path, step=step).samples for step in range(4)]
    assert_same(np.stack(steps), zarr.open_group(path, mode="r")["0"][...])
    assert np.sum(steps) == 31327496


@pytest.mark.parametrize("version", [4, 5])
def test_real_pyramids(version):
    path = real(f"pyramid_v{version}.zarr")
    levels = zarr.open_group(path, mode="r")
    coarse = read(path, dataset=2)
    assert coarse.spacing == [4, 4, 2]
    assert_same(coarse.samples, levels["2"][...])
    part = read(path, first="400,400,200", last="599,599,299")
    assert_same(part.samples, levels["0"][200:300, 400:600, 400:600])
