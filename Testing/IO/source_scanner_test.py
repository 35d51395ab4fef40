"""The output of CT scanners, JPEG stacks, Amira files, and formats that are refused by name."""

import gzip
import os
import shutil
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from source_dump import Refusal, assert_reads, assert_refused, needs, noise, read

DATA = Path(os.environ.get("ISOSLAB_DATA_DIR", "absent")) / "formats"
with_data = pytest.mark.skipif(not DATA.is_dir(), reason="ISOSLAB_DATA_DIR names no folder")
SHAPE = (7, 9, 11)

VGI = """{volume1}
[representation]
size = 11 9 7
datatype = unsigned integer
bitsperelement = 16
[file1]
FileFormat = raw
Size = 11 9 7
Name = D:\\Scans\\part.vol
Datatype = float
BitsPerElement = 32
{volumeprimitive12}
[geometry]
resolution = 0.125 0.125 0.25
unit = mm
{scene}
[geometry]
resolution = 1 1 1
"""
PCR = """[ROI]
Format=3
[VolumeData]
Volume_SizeX=11
Volume_SizeY=9
Volume_SizeZ=7
VoxelSizeRec=0,125
Format=5
VOL_File=S:\\data\\part.vol
"""
XTEKCT = """[XTekCT]
OutputFolderName=part_01
OutputName=part
VoxelsX=11
VoxelsY=9
VoxelsZ=7
VoxelSizeX=0.125
VoxelSizeY=0.125
VoxelSizeZ=0.25
Units=mm
"""


@pytest.mark.parametrize(
    ("ending", "text", "dtype", "step"),
    [("vgi", VGI, "f4", 0.25), ("pcr", PCR, "u2", 0.125), ("xtekct", XTEKCT, "u2", 0.25)],
    ids=["vgi", "pcr", "xtekct"],
)
def test_a_header_its_volume_or_their_folder(tmp_path, ending, text, dtype, step):
    header, data = tmp_path / f"part.{ending}", tmp_path / "part.vol"
    header.write_text(text, newline="\r\n")
    assert_refused(header, "part.vol", "missing")
    noise(SHAPE, dtype).tofile(data)
    volume = assert_reads(header, noise(SHAPE, dtype))
    assert (volume.spacing, volume.unit) == ([0.125, 0.125, step], "mm")
    assert read(data).files == read(tmp_path).files == volume.files
    header = header.rename(header.with_stem("renamed"))
    data.write_bytes(data.read_bytes()[:-4])
    with pytest.raises(Refusal, match=r"part\.vol: size does not match"):
        read(header)


@with_data
def test_a_real_xtekct_finds_its_reconstruction(tmp_path):
    header = Path(shutil.copy(DATA / "sidecars/Lego_alignment test_1.xtekct", tmp_path))
    assert_refused(header, "Lego_alignment test_1.vol", "missing")
    (tmp_path / header.stem).mkdir()
    with (tmp_path / header.stem / f"{header.stem}.vol").open("wb") as file:
        file.seek(4 * (1000 * 1000 * 814 - 1))
        file.write(np.float32(7).tobytes())
    volume = read(header, first="999,999,813")
    assert (volume.samples.item(), volume.spacing, volume.unit) == (7, [0.02] * 3, "mm")


@with_data
def test_a_real_skyscan_log_opens_its_slices(tmp_path):
    log = Path(shutil.copy(DATA / "sidecars/DRP_P21_3_rec.log", tmp_path))
    Image.new("L", (99, 99)).save(tmp_path / "DRP_P21_3_rec_spr.bmp")
    assert_refused(log, "SkyScan", "missing")
    for z in range(3):
        Image.new("L", (944, 944), z).save(tmp_path / f"DRP_P21_3_rec{z + 27:08}.bmp")
    volume = read(log)
    assert (volume.samples[:, 0, 0].tolist(), volume.spacing) == ([0, 1, 2], [19.79772] * 3)
    assert "1428 slices, of which 3" in volume.notes


@needs("JPEG")
class TestJpeg:
    @staticmethod
    def write(folder, mode="L", **settings):
        paths = [folder / f"s{z}.jpg" for z in range(4)]
        for path, rows in zip(paths, noise((4, 37, 45), "u1"), strict=True):
            Image.fromarray(rows).convert(mode).save(path, **settings)
        return paths, np.array([np.array(Image.open(path).convert("L")) for path in paths])

    @pytest.mark.parametrize(("mode", "progressive"), [("L", False), ("RGB", True)])
    def test_a_stack(self, tmp_path, mode, progressive):
        paths, expected = self.write(tmp_path, mode, progressive=progressive)
        Image.new("L", (5, 5)).save(tmp_path / "preview.png")
        paths[0].write_bytes(paths[0].read_bytes() + b"trailer")
        assert assert_reads(tmp_path, expected).skipped == ["preview.png"]
        assert len(read(paths[1]).files) == 4

    def test_they_are_previews_beside_as_many_other_slices(self, tmp_path):
        self.write(tmp_path)
        for z in range(4):
            Image.new("L", (45, 37), 9).save(tmp_path / f"s{z}.png")
        assert read(tmp_path).format == "PNG"

    def test_damage_is_not_filled_in(self, tmp_path):
        paths, _ = self.write(tmp_path)
        whole = paths[0].read_bytes()
        for ending, words in ((b"", "truncated"), (b"\xff\xd9", "premature end")):
            paths[0].write_bytes(whole[:-200] + ending)
            assert_refused(paths[0], words)


def run_lengths(data):
    """Copies five bytes, and then gives one as a run."""
    return b"".join(
        b"\x85" + data[at : at + 5] + b"\x01" + data[at + 5 : at + 6]
        for at in range(0, len(data), 6)
    )


@needs("ZLIB")
@pytest.mark.parametrize("kind", ["3D ASCII", "3D BINARY", "BINARY-LITTLE-ENDIAN"])
def test_amira(tmp_path, kind):
    vectors, labels = noise((4, 5, 6, 2), "i2"), noise((4, 5, 6), "u1")
    if "ASCII" in kind:
        parts = [(" ".join(map(str, each.flat)).encode(), "") for each in (vectors, labels, labels)]
    else:
        parts = [(vectors.astype("<i2" if "LITTLE" in kind else ">i2").tobytes(), "")]
        for name, pack in (("HxByteRLE", run_lengths), ("HxZip", zlib.compress)):
            parts.append((packed := pack(labels.tobytes()), f"({name},{len(packed)})"))
    header = f"""# Avizo {kind} 2.1
define Lattice 6 5 4
Parameters {{
    Units {{
        Coordinates "nm"
    }}
    History {{
        BoundingBox 0 1 0 1 0 1,
        Note "an open {{ and an @"
    }}
    BoundingBox -1 9 0 2 3 12,
    CoordType "uniform"
}}
Lattice {{ short[2] Flow }} = @1
Lattice {{ byte Labels }} @2{parts[1][1]}
Lattice {{ byte Zipped }} @3{parts[2][1]}
# Data section follows
"""
    sections = b"".join(b"@%d\n%s\n" % (i + 1, data) for i, (data, _) in enumerate(parts))
    (path := tmp_path / "a.am").write_bytes(header.encode() + sections)
    assert_refused(path, "Flow, Labels, Zipped")
    volume = assert_reads(path, vectors[..., 1], dataset="Flow", channel=1)
    assert (volume.origin, volume.spacing, volume.unit) == ([-1, 0, 3], [2, 0.5, 3], "nm")
    for name in ("Labels", "Zipped"):
        np.testing.assert_array_equal(read(path, dataset=name).samples, labels)


def test_amira_parameters_on_one_line(tmp_path):
    header = """# AmiraMesh 3D ASCII 2.0
define Lattice 2 1 2
Parameters { Units { Coordinates "mm" } Note "a, @ }", BoundingBox 1 4 0 0 2 7, CoordType "%s" }
Lattice { byte Labels } @1
@1
1 2 3 4
"""
    (path := tmp_path / "a.am").write_text(header % "uniform")
    volume = read(path)
    assert (volume.origin, volume.spacing, volume.unit) == ([1, 0, 2], [3, 3, 5], "mm")
    path.write_text(header % "stacked")
    assert_refused(path, "uniform")


@with_data
def test_real_amira_files():
    labels = read(DATA / "amira/test9.am", rate="1,1,283")
    assert (labels.samples.shape, labels.samples.max()) == ((2, 284, 284), 0)
    assert labels.spacing == pytest.approx([1.36] * 3)
    field = read(DATA / "amira/testscalar.am")
    assert field.origin + field.spacing == pytest.approx([-1, 0, -0.5, 1 / 3, 0.2, 1 / 7])
    weights = field.samples + 3
    centre = [(weights * index).sum() / weights.sum() for index in np.indices(weights.shape)]
    assert centre == pytest.approx([3, 2.5, 2.055556])


@pytest.mark.parametrize(
    ("name", "start", "words"),
    [
        ("cells", b"ZISRAWFILE", "Zeiss CZI"),
        ("cells.LIF", b"p", "Leica LIF"),
        ("bone.txm", b"\xd0\xcf", "Xradia"),
        ("arrays.npz", b"PK\3\4", "NumPy archive"),
        ("scan.tif.gz", gzip.compress(b"II*\0"), "unpack it"),
        ("part.stl", b"solid", "a mesh in STL"),
    ],
)
def test_a_known_format_is_named(tmp_path, name, start, words):
    (tmp_path / name).write_bytes(start + bytes(99))
    assert_refused(tmp_path / name, words)
