"""Pictures and streams that Pillow, tifffile and Python's compressors write."""

import bz2
import gzip
import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image
from source_dump import (
    assert_reads,
    assert_refused,
    assert_truncations_refused,
    needs,
    noise,
    read,
)

SHAPE = (7, 45, 37)
GREY = noise(SHAPE, "u1")
EXTENSIONS = [
    "bmp",
    "png",
    pytest.param("tif", marks=needs("TIFF")),
]


def picture(samples, kind):
    image = Image.fromarray(samples)
    if kind == "reversed palette":
        image = Image.fromarray(255 - samples)
        image.putpalette(np.repeat(np.arange(255, -1, -1, dtype="u1"), 3).tobytes())
    elif kind == "labels":
        image.putpalette(noise(768, "u1").tobytes())
    else:
        image = image.convert(kind)
    return image


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize("kind", ["L", "1", "RGB", "RGBA", "reversed palette", "labels"])
def test_every_format_gives_the_same_volume(extension, kind, tmp_path):
    samples = (GREY > 127).astype("u1") * 255 if kind == "1" else GREY
    for z, rows in enumerate(samples):
        picture(rows, kind).save(tmp_path / f"slice {z + 7}.{extension}", dpi=(300, 300))
    volume = assert_reads(tmp_path, samples)
    assert volume.has_labels == (kind == "labels")
    assert volume.spacing == [1, 1, 1]


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_colour_and_truncation_are_refused(extension, tmp_path):
    path = tmp_path / f"a.{extension}"
    colours = np.repeat(GREY[0, :, :, None], 3, axis=2)
    colours[-1, -1, 2] ^= 1
    Image.fromarray(colours).save(path)
    assert_refused(path, "true colour")
    Image.fromarray(GREY[0]).save(path)
    assert_truncations_refused(path)


def test_png_of_16_bits_and_a_slice_of_another_type(tmp_path):
    samples = noise(SHAPE, "u2")
    for z, rows in enumerate(samples):
        Image.fromarray(rows).save(tmp_path / f"{z}.png")
    assert_reads(tmp_path, samples)
    Image.fromarray(GREY[0]).save(tmp_path / "6.png")
    assert_refused(tmp_path / "6.png", "6.png: slices differ in type", "uint8", "uint16")


@pytest.mark.parametrize("shape", [(45, 37), (1, 3)])
def test_interlaced_png(shape, tmp_path):
    def chunk(name, data):
        checksum = zlib.crc32(name + data)
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", checksum)

    samples = noise(shape, "u1")
    passes = ["0088", "0488", "4084", "0244", "2042", "0122", "1021"]
    rows = [
        b"\0" + row.tobytes()
        for y, x, y_step, x_step in (map(int, digits) for digits in passes)
        for row in samples[y::y_step, x::x_step]
        if row.size
    ]
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", *shape[::-1], 8, 0, 0, 0, 1))
    data = chunk(b"IDAT", zlib.compress(b"".join(rows)))
    path = tmp_path / "a.png"
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + data + chunk(b"IEND", b"") + b"trailer")
    with Image.open(path) as image:
        assert_reads(path, np.array(image))


@needs("TIFF")
class TestTiff:
    @pytest.fixture
    def path(self, tmp_path):
        return tmp_path / "a.tif"

    @pytest.mark.parametrize("dtype", ["i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"])
    def test_types(self, path, dtype):
        tifffile.imwrite(path, noise(SHAPE, dtype), byteorder=">")
        assert_reads(path, noise(SHAPE, dtype))

    @pytest.mark.parametrize(
        "layout",
        [
            {"bigtiff": True},
            {"rowsperstrip": 4},
            {"rowsperstrip": 4, "compression": "zlib", "predictor": True, "byteorder": ">"},
            {"tile": (16, 32)},
            {"tile": (32, 16), "compression": "zlib", "bigtiff": True},
        ],
        ids=str,
    )
    def test_layouts(self, path, layout):
        tifffile.imwrite(path, noise(SHAPE, "u2"), **layout)
        assert_reads(path, noise(SHAPE, "u2"))
        assert_truncations_refused(path)

    @pytest.mark.parametrize("compression", ["tiff_lzw", "packbits", "jpeg"])
    def test_codecs(self, path, compression):
        Image.fromarray(GREY[0]).save(path, compression=compression)
        with Image.open(path) as image:
            assert_reads(path, np.array(image))

    @pytest.mark.parametrize("tile", [None, (16, 16)])
    def test_separate_planes(self, path, tile):
        planes = np.repeat(noise(SHAPE, "u2")[:1], 3, axis=0)
        tifffile.imwrite(
            path, planes, photometric="rgb", planarconfig="separate", tile=tile, metadata=None
        )
        assert_reads(path, planes[0])

    @pytest.mark.parametrize(("orientation", "axes"), [(2, 2), (3, (1, 2)), (4, 1)])
    def test_row_zero_is_the_top_row(self, path, orientation, axes):
        tifffile.imwrite(path, GREY, tile=(16, 16), extratags=[(274, "H", 1, orientation)])
        assert_reads(path, np.flip(GREY, axes))

    def test_thumbnails_are_skipped(self, path):
        with tifffile.TiffWriter(path) as tiff:
            for rows in GREY:
                tiff.write(rows)
                tiff.write(rows[::4, ::4], subfiletype=1)
        assert_reads(path, GREY)

    def test_damage_and_missing_codecs(self, path):
        tifffile.imwrite(path, GREY[0], compression="zlib")
        with tifffile.TiffFile(path) as tiff:
            data, tag = tiff.pages[0].dataoffsets[0], tiff.pages[0].tags[259].valueoffset
        for offset, spoilt, words in ((data, b"junk", "damaged"), (tag, b"\x98\x87", "34712")):
            with path.open("r+b") as file:
                file.seek(offset)
                file.write(spoilt)
            assert_refused(path, words)

    @pytest.mark.parametrize("one_directory", [False, True])
    def test_imagej_hyperstack(self, path, one_directory):
        samples = noise((3, *SHAPE), "u2")
        metadata = {"axes": "TZYX", "unit": "\\u00B5m", "spacing": 500, "zunit": "nm"}
        metadata |= {"finterval": 2.5, "xorigin": 8}
        tifffile.imwrite(
            path,
            samples,
            imagej=True,
            byteorder=">",
            truncate=one_directory,
            resolution=(4, 1 / 5.345),
            metadata=metadata,
        )
        volume = assert_reads(path, samples[2], step=2)
        assert (volume.format, volume.unit, volume.times) == ("ImageJ TIFF", "µm", [0, 2.5, 5])
        assert volume.spacing == pytest.approx([0.25, 5.345, 0.5])
        assert volume.origin == [-2, 0, 0]
        assert_truncations_refused(path)

    def test_imagej_stack_with_its_axis_misnamed(self, path):
        tifffile.imwrite(path, GREY, imagej=True)
        assert "channels are read as slices" in assert_reads(path, GREY).notes

    def test_imagej_slices_share_their_pixel_size(self, tmp_path):
        for z, rows in enumerate(GREY):
            options = {"imagej": True, "resolution": (4, 4), "metadata": {"unit": "mm"}}
            tifffile.imwrite(tmp_path / f"{z}.tif", rows, **options)
        volume = read(tmp_path)
        assert (volume.spacing, volume.unit) == ([0.25] * 3, "mm")

    def test_slices_cut_from_an_imagej_stack(self, tmp_path):
        for z, rows in enumerate(GREY):
            Image.fromarray(rows).save(tmp_path / f"{z}.tif", description="ImageJ=1\nimages=7\n")
        assert_reads(tmp_path, GREY)


@pytest.mark.parametrize(
    "module", [pytest.param(gzip, marks=needs("ZLIB")), pytest.param(bz2, marks=needs("BZIP2"))]
)
def test_stream_of_several_members(module, tmp_path):
    samples = noise(SHAPE, ">i4")
    header = "NRRD0004\ndimension: 3\nsizes: 37 45 7\ntype: int\nendian: big\nencoding: {}\n\n"
    header = header.format("gzip" if module is gzip else "bzip2").encode()
    data, path = samples.tobytes(), tmp_path / "a.nrrd"
    path.write_bytes(header + module.compress(data[:9999]) + module.compress(data[9999:]) + b"\n")
    assert_reads(path, samples)
    assert_truncations_refused(path)
