"""Images that VTK writes, in its legacy format and in XML."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from source_dump import Refusal, assert_reads, assert_refused, assert_same, needs, noise, read

core = pytest.importorskip("vtkmodules.vtkCommonCore")
model = pytest.importorskip("vtkmodules.vtkCommonDataModel")
filters = pytest.importorskip("vtkmodules.vtkImagingCore")
legacy = pytest.importorskip("vtkmodules.vtkIOLegacy")
xml = pytest.importorskip("vtkmodules.vtkIOXML")
support = pytest.importorskip("vtkmodules.util.numpy_support")

DATA = Path(os.environ.get("ISOSLAB_DATA_DIR", "absent")) / "volumes"
SHAPE = (7, 9, 11)
FLOW, BYTES, CELLS = noise((*SHAPE, 3), "i2"), noise(SHAPE, "u1"), noise((6, 8, 10), "i8")
TURN = [0, -1, 0, 1, 0, 0, 0, 0, 1]


def array(name, samples):
    made = support.numpy_to_vtk(samples.reshape(np.prod(samples.shape[:3]), -1), deep=True)
    made.SetName(name)
    return made


@pytest.fixture
def image():
    made = model.vtkImageData()
    made.SetExtent(-2, 8, 1, 9, 0, 6)
    made.SetSpacing(0.5, 2, 3)
    made.SetOrigin(10, 20, 30)
    words = core.vtkStringArray()
    words.SetName("words")
    for word in ("two words", "long" * 40):
        words.InsertNextValue(word)
    made.GetFieldData().AddArray(words)
    made.GetCellData().SetScalars(array("cells", CELLS))
    made.GetCellData().GetScalars().SetComponentName(0, "with metadata")
    made.GetPointData().AddArray(array("a flow", FLOW))
    made.GetPointData().SetScalars(array("grey", BYTES))
    return made


def assert_reads_all(path, corner, centre):
    volume = assert_reads(path, BYTES)
    assert (volume.name, volume.spacing, volume.origin) == ("grey", [0.5, 2, 3], corner)
    assert_same(read(path, dataset="a flow", channel=2).samples, FLOW[..., 2])
    cells = read(path, dataset="cells")
    assert_same(cells.samples, CELLS)
    assert cells.origin == centre


@pytest.mark.parametrize(("is_binary", "version"), [(False, 51), (True, 42)])
def test_legacy(image, tmp_path, is_binary, version):
    writer = legacy.vtkStructuredPointsWriter()
    writer.SetInputData(image)
    writer.SetFileName(str(path := tmp_path / "a.vtk"))
    writer.SetFileType(1 + is_binary)
    writer.SetFileVersion(version)
    writer.SetWriteExtent(is_binary)
    writer.Write()
    assert_reads_all(path, [9, 22, 30], [9.25, 23, 31.5])
    assert_refused(path, "only cells, grey, a flow", dataset="other")
    path.write_text("# vtk DataFile Version 3.0\n\nASCII\nDATASET POLYDATA\n")
    assert_refused(path, "POLYDATA")


def write_xml(writer, image, path, **settings):
    image.SetDirectionMatrix(TURN)
    writer.SetInputData(image)
    writer.SetFileName(str(path))
    writer.SetBlockSize(64)
    for name, value in settings.items():
        getattr(writer, f"Set{name}")(value)
    assert writer.Write()
    return path


TEXT, INLINE, APPENDED = range(3)
NONE, ZLIB, LZ4, LZMA = range(4)


@needs("EXPAT", "ZLIB", "LZ4", "LZMA")
@pytest.mark.parametrize(
    ("mode", "packer", "settings"),
    [
        (TEXT, NONE, {}),
        (INLINE, NONE, {"HeaderType": 64}),
        (INLINE, ZLIB, {"ByteOrder": 0}),
        (APPENDED, NONE, {"EncodeAppendedData": False, "ByteOrder": 0}),
        (APPENDED, LZ4, {"HeaderType": 64}),
        (APPENDED, LZMA, {"EncodeAppendedData": False}),
    ],
)
def test_xml(image, tmp_path, mode, packer, settings):
    settings = {"DataMode": mode, "CompressorType": packer, **settings}
    path = write_xml(xml.vtkXMLImageDataWriter(), image, tmp_path / "a.vti", **settings)
    assert_reads_all(path, [8, 19, 30], [7, 19.25, 31.5])
    path.write_bytes(path.read_bytes()[:-300])
    assert_refused(path, "truncated", dataset="cells")


@needs("EXPAT", "ZLIB")
@pytest.mark.parametrize(
    ("name", "mode"), [("a.vti", TEXT), ("a.vti", INLINE), ("a.pvti", APPENDED)]
)
def test_pieces(tmp_path, name, mode):
    source = filters.vtkRTAnalyticSource()
    source.SetWholeExtent(-4, 5, -3, 5, 0, 7)
    source.Update()
    expected = support.vtk_to_numpy(source.GetOutput().GetPointData().GetScalars()).copy()
    source.Modified()
    if name == "a.pvti":
        writer = pytest.importorskip("vtkmodules.vtkIOParallelXML").vtkXMLPImageDataWriter()
        writer.SetEndPiece(6)
    else:
        writer = xml.vtkXMLImageDataWriter()
    writer.SetInputConnection(source.GetOutputPort())
    writer.SetFileName(str(path := tmp_path / name))
    writer.SetNumberOfPieces(7)
    writer.SetDataMode(mode)
    writer.Write()
    assert path.read_text().count("<Piece") == 7
    assert_reads(path, expected.reshape(8, 9, 10))
    piece = r"<Piece [^>]*/>" if name == "a.pvti" else r"(?s)<Piece .*?</Piece>"
    path.write_text(re.sub(piece, "", path.read_text(), count=1))
    with pytest.raises(Refusal, match="a piece is missing"):
        read(path)


@pytest.mark.skipif(not DATA.is_dir(), reason="ISOSLAB_DATA_DIR names no folder")
@needs("EXPAT", "ZLIB")
@pytest.mark.parametrize("name", ["carotid.vtk", "ironProt.vtk", "hydrogen.vti"])
def test_real_files(name):
    is_xml = name.endswith("vti")
    reader = xml.vtkXMLImageDataReader() if is_xml else legacy.vtkStructuredPointsReader()
    reader.SetFileName(str(DATA / name))
    reader.Update()
    peer = reader.GetOutput()
    expected = support.vtk_to_numpy(peer.GetPointData().GetScalars())
    volume = assert_reads(DATA / name, expected.reshape(peer.GetDimensions()[::-1]))
    assert tuple(volume.origin) == peer.GetOrigin()
