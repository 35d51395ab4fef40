"""What a TIFF says of itself, and the voxel sizes that writers leave in and beside pictures."""

import numpy as np
import pytest
import tifffile
from PIL import Image
from source_dump import assert_reads, assert_refused, needs, noise, read

pytestmark = needs("TIFF", "EXPAT")
STACK = noise((5, 9, 8), "u1")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


@pytest.mark.parametrize("flavour", [{"imagej": True}, {"ome": True}, {}], ids=str)
def test_channels_times_and_slices(path, flavour):
    samples = noise((3, 5, 2, 9, 8), "u2")
    tifffile.imwrite(path, samples, metadata={"axes": "TZCYX"}, **flavour)
    assert_refused(path, "2 channels", "0, 1")
    assert assert_reads(path, samples[2, :, 1], channel=1, step=2).channel_count == 2
    tifffile.imwrite(path, STACK, metadata={"axes": "CYX"}, **flavour)
    assert "channels are read as slices" in assert_reads(path, STACK).notes
    assert_reads(path, STACK[3], channel=3)


@pytest.mark.parametrize("flavour", ["imagej", "ome"])
def test_named_channels_are_not_slices(path, flavour):
    names = ["DAPI", "GFP"]
    metadata = {"Labels": names} if flavour == "imagej" else {"Channel": {"Name": names}}
    tifffile.imwrite(path, STACK[:2], metadata={"axes": "CYX", **metadata}, **{flavour: True})
    assert_refused(path, "0 (DAPI), 1 (GFP)")


@pytest.mark.parametrize("planes", ["contig", "separate"])
def test_channels_in_a_pixel(path, planes):
    samples = noise((5, 2, 9, 8), "u2")
    stored = np.moveaxis(samples, 1, -1) if planes == "contig" else samples
    tifffile.imwrite(path, stored, photometric="minisblack", planarconfig=planes, metadata=None)
    assert_refused(path, "2 channels")
    assert_reads(path, samples[:, 1], channel=1)


@pytest.mark.parametrize("extension", ["bmp", "tif", "png"])
def test_a_channel_of_colour_slices(tmp_path, extension):
    colours = noise((3, 9, 8, 3), "u1")
    for z, rows in enumerate(colours):
        Image.fromarray(rows).save(tmp_path / f"{z}.{extension}")
    assert_reads(tmp_path, colours[..., 2], channel=2)


@pytest.mark.parametrize("truncate", [False, True])
def test_imagej_palette_and_signed_offset(path, truncate):
    table = np.tile(np.arange(255, -1, -1, dtype="u2") * 256, (3, 1))
    tifffile.imwrite(path, STACK, imagej=True, colormap=table, truncate=truncate)
    assert not assert_reads(path, STACK).has_labels
    signed = noise((5, 9, 8), "i2")
    stored = (signed.astype("i4") + 32768).astype("u2")
    line = {"cf": 0, "c0": -32768.0, "c1": 1.0}
    tifffile.imwrite(path, stored, imagej=True, metadata=line, truncate=truncate)
    assert_reads(path, signed)


@pytest.mark.parametrize(
    "layout",
    [
        {"truncate": True},
        {"volumetric": True},
        {"volumetric": True, "rowsperstrip": 4, "compression": "zlib", "byteorder": ">"},
        {"volumetric": True, "tile": (2, 16, 16), "compression": "zlib"},
    ],
    ids=str,
)
def test_tifffile_shapes(path, layout):
    samples = noise((2, 5, 21, 18), "u2")
    tifffile.imwrite(path, samples, **layout)
    assert_reads(path, samples[1], step=1)
    path.write_bytes(path.read_bytes()[:-900])
    assert_refused(path)


@pytest.mark.parametrize("depth", [3, 4])
def test_few_slices_saved_as_colour_planes(path, depth):
    tifffile.imwrite(path, STACK[:depth], photometric="rgb", planarconfig="separate")
    assert_reads(path, STACK[:depth])


def test_axes_in_another_order(path):
    tifffile.imwrite(path, STACK, metadata={"axes": "XYZ"})
    assert assert_reads(path, STACK).direction == [0, 0, 1, 0, 1, 0, 1, 0, 0]


def test_several_ome_images(path):
    for images in (STACK, [STACK, STACK[:2]]):
        with tifffile.TiffWriter(path, ome=True) as tiff:
            for image in images:
                tiff.write(image)
        if images is STACK:
            assert_reads(path, STACK)
    assert_refused(path, "2 images")
    assert_reads(path, STACK[:2], dataset=1)


def test_ome_set_follows_its_document(tmp_path):
    blocks = "".join(
        f'<TiffData FirstZ="{z}"><UUID FileName="s{4 - z}.tif"/></TiffData>' for z in range(5)
    )
    pixels = 'DimensionOrder="XYZCT" SizeX="8" SizeY="9" SizeZ="5"'
    document = f"<OME><Image><Pixels {pixels}>{blocks}</Pixels></Image></OME>"
    (tmp_path / "set.companion.ome").write_text(document)
    pointer = '<OME><BinaryOnly MetadataFile="set.companion.ome"/></OME>'
    for z, rows in enumerate(STACK):
        Image.fromarray(rows).save(tmp_path / f"s{4 - z}.tif", description=pointer)
    for given in (tmp_path, tmp_path / "s2.tif", tmp_path / "*.tif"):
        assert len(assert_reads(given, STACK).files) == 6
    (tmp_path / "s0.tif").unlink()
    with pytest.raises(Exception, match=r"s0\.tif is missing"):
        read(tmp_path)


OME_SIZES = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.25, "PhysicalSizeZ": 2000}


@pytest.mark.parametrize(
    ("options", "spacing", "unit", "z_is_guessed"),
    [
        (
            {"ome": True, "metadata": OME_SIZES | {"PhysicalSizeZUnit": "nm"}},
            [0.5, 0.25, 2],
            "µm",
            0,
        ),
        ({"resolution": (2000, 2000), "resolutionunit": 3}, [5, 5, 5], "µm", 1),
        ({"resolution": (4, 4), "resolutionunit": 5}, [0.25] * 3, "µm", 1),
        ({"resolution": (118.11, 118.11), "resolutionunit": 3}, [1, 1, 1], "", 0),
        (
            {"resolution": (50.8, 25.4 / 0.7), "software": "InsightToolkit"},
            [0.5, 0.7, 0.5],
            "mm",
            1,
        ),
        ({"imagej": True, "resolution": (4, 4), "metadata": {"unit": "mm"}}, [0.25] * 3, "mm", 1),
        ({"imagej": True, "metadata": {"unit": " "}}, [1, 1, 1], "", 0),
    ],
)
def test_voxel_sizes(path, options, spacing, unit, z_is_guessed):
    tifffile.imwrite(path, STACK, **options)
    volume = read(path)
    assert (volume.spacing, volume.unit) == (spacing, unit)
    assert ("no z spacing" in volume.notes) == z_is_guessed


def test_png_from_itk(tmp_path):
    itk = pytest.importorskip("SimpleITK")
    image = itk.GetImageFromArray(STACK[0])
    image.SetSpacing((0.5, 0.25))
    itk.WriteImage(image, str(tmp_path / "a.png"))
    assert read(tmp_path / "a.png").spacing[:2] == [0.5, 0.25]
