"""Files from other people, against Pillow, tifffile and published figures."""

import io
import os
import shutil
import struct
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageSequence
from source_dump import assert_reads, assert_refused, assert_same, needs, read

DATA = Path(os.environ.get("ISOSLAB_DATA_DIR", "absent"))
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="ISOSLAB_DATA_DIR names no folder")


def files(pattern):
    return pytest.mark.parametrize(
        "path", sorted((DATA / "formats").glob(pattern)), ids=lambda path: path.name
    )


def alone(path, tmp_path):
    """Names such as pal8v4.bmp and pal8v5.bmp would make a stack."""
    return Path(shutil.copy(path, tmp_path))


def is_grey(image):
    colours = np.array(image.getpalette()).reshape(-1, 3)
    return (colours == colours[:, :1]).all()


def pillow_samples(image):
    # Pillow shows WhiteIsZero as a viewer does.
    is_inverted = image.format == "TIFF" and image.tag_v2[262] == 0
    if image.mode == "1" or (image.mode == "P" and is_grey(image)):
        image = image.convert("L")
    return 255 - np.array(image) if is_inverted else np.array(image)


@files("bmp/*")
def test_bmp(path, tmp_path):
    if path.name.startswith("rgb"):
        assert_refused(alone(path, tmp_path), "true colour")
        return
    # Pillow 9 misreads 4-bit runs; the suite has the same picture without them.
    with Image.open(path.with_name(path.name.replace("4rle", "4"))) as image:
        volume = assert_reads(alone(path, tmp_path), pillow_samples(image))
        assert volume.has_labels == (image.mode == "P" and not is_grey(image))


def differenced_doubles(path, page):
    """Pillow has no doubles and tifffile no LZW, so Pillow unpacks the strips as rows of bytes."""
    assert (page.compression, page.predictor, len(page.dataoffsets)) == (5, 2, 1)
    strip = path.read_bytes()[page.dataoffsets[0] :][: page.databytecounts[0]]
    tags = {256: 8 * page.imagewidth, 257: page.imagelength, 258: 8, 259: 5, 262: 1}
    tags |= {273: 8, 279: len(strip)}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    header = struct.pack("<2sHI", b"II", 42, 8 + len(strip))
    wrapped = header + strip + struct.pack("<H", len(tags)) + entries + bytes(4)
    with Image.open(io.BytesIO(wrapped)) as image:
        differences = np.array(image).view(page.parent.byteorder + "u8")
    return np.cumsum(differences, axis=1, dtype="u8").view("f8")


def tiff_samples(path, page):
    if page.bitspersample == 64:
        return differenced_doubles(path, page)
    if page.bitspersample in (8, 16, 32) and page.photometric != tifffile.PHOTOMETRIC.PALETTE:
        samples = tifffile.imread(path)
        return samples[0] if page.samplesperpixel == 2 else samples
    with Image.open(path) as image:
        return np.array([pillow_samples(frame) for frame in ImageSequence.Iterator(image)])


@needs("TIFF")
@files("tiff/*/*")
def test_tiff(path, tmp_path):
    with tifffile.TiffFile(path) as tiff:
        page, shapes = tiff.pages[0], {page.shape for page in tiff.pages}
        if page.samplesperpixel >= 3:
            assert_refused(alone(path, tmp_path), "true colour")
        elif len(shapes) > 1:
            assert_refused(alone(path, tmp_path), "page 3 is 20 x 20", "page 1 is 10 x 10")
        else:
            assert_reads(alone(path, tmp_path), tiff_samples(path, page))


def ball():
    samples = np.fromfile(DATA / "formats/nrrd/BallBinary30x30x30.raw", "<i2").reshape(30, 30, 30)
    assert np.count_nonzero(samples == 257) == 14328
    return samples


@needs("ZLIB", "BZIP2")
@files("nrrd/*.n*")
def test_nrrd(path):
    if "ascii" in path.name:
        volume = assert_reads(path, np.arange(1, 28, dtype="u2").reshape(9, 3))
        assert volume.spacing == [1.0458, 2, 1.0458]
    else:
        assert_reads(path, ball())


def test_head_ct():
    folder = DATA / "volumes/headsq"
    slices = [np.fromfile(folder / f"quarter.{z}", "<i2").reshape(64, 64) for z in range(1, 94)]
    assert assert_reads(folder / "quarter.nhdr", np.array(slices)).spacing == [3.2, 3.2, 1.5]


def test_head_mr():
    samples = np.fromfile(DATA / "volumes/HeadMRVolume.raw", "u1").reshape(42, 62, 48)
    assert assert_reads(DATA / "volumes/HeadMRVolume.mhd", samples).spacing == [4, 4, 4]


@needs("ZLIB")
def test_frog():
    data = zlib.decompressobj().decompress((DATA / "volumes/frogtissue.zraw").read_bytes())
    samples = np.frombuffer(data, "u1").reshape(136, 470, 500)
    assert assert_reads(DATA / "volumes/frogtissue.mhd", samples).spacing == [1, 1, 1.5]


@needs("TIFF")
@pytest.mark.parametrize(
    ("name", "pore_below", "pore_count"),
    [("berea", 1, 12572994), ("ketton", 1, 2128392), ("soil_bean_bucket_100", 131, 9627868)],
)
def test_rock(name, pore_below, pore_count, tmp_path):
    with zipfile.ZipFile(DATA / f"rock/{name}.zip") as archive:
        archive.extractall(tmp_path)
    paths = sorted(tmp_path.rglob("*.tif"))
    volume = read(paths[-1])
    assert_same(volume.samples, np.squeeze([tifffile.imread(path) for path in paths]))
    assert np.count_nonzero(volume.samples < pore_below) == pore_count
    assert ("WhiteIsZero" in volume.notes) == (name == "berea")
    shutil.rmtree(tmp_path)


@needs("TIFF", "EXPAT")
@pytest.mark.parametrize(
    ("name", "options", "part"),
    [
        ("imagej/mask.tif", {}, ...),
        ("imagej/invert_lut.tif", {}, ...),
        ("imagej/input7_uint8_zcyx.tif", {"channel": 1}, np.s_[:, 1]),
        ("ome-tiff/z-series.ome.tif", {}, ...),
        ("ome-tiff/4D-series.ome.tif", {"step": 6}, 6),
        ("ome-tiff/multi-channel.ome.tif", {"channel": 2}, 2),
        ("ome-tiff/input11.ome.tiff", {"dataset": 0, "channel": 3}, 3),
    ],
)
def test_microscopes(name, options, part):
    path = DATA / "formats" / name
    assert_reads(path, tifffile.imread(path)[part], **options)


@needs("TIFF", "EXPAT")
@pytest.mark.parametrize("name", ["", "multifile-Z1.ome.tiff", "multifile-Z4.ome.tiff"])
def test_ome_set(name):
    folder = DATA / "formats/ome-tiff/multifile_master"
    volume = assert_reads(folder / name, tifffile.imread(folder / "multifile-Z1.ome.tiff"))
    assert (volume.samples.sum(), volume.unit, len(volume.files)) == (314466, "", 5)


@pytest.mark.parametrize(("side", "spacing"), [(944, 19.79772), (472, 1)])
def test_skyscan_log(side, spacing, tmp_path):
    shutil.copy(DATA / "formats/sidecars/DRP_P21_3_rec.log", tmp_path)
    samples = np.arange(3, dtype="u1").repeat(side * side).reshape(3, side, side)
    for z, rows in enumerate(samples):
        Image.fromarray(rows).save(tmp_path / f"DRP_P21_3_rec{z + 27:08}.bmp")
    assert assert_reads(tmp_path, samples).spacing == [spacing] * 3


@needs("ZLIB")
def test_the_layers_of_a_slicer_segmentation():
    path = DATA / "formats/slicer-nrrd/SegmentationOverlapping.seg.nrrd"
    layers = [read(path, channel=layer).samples for layer in range(2)]
    assert [layer.max() for layer in layers] == [7, 1]
    assert sum(layer.sum() for layer in layers) == 1507803


@needs("TIFF")
def test_a_stack_from_imagej():
    volume = read(DATA / "formats/imagej/trab")
    assert (volume.samples.shape, volume.samples.sum()) == ((10, 10, 10), 48382)
