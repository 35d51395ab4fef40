"""DICOM that pydicom and GDCM's tools write, and real series, against pydicom and SimpleITK."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from source_dump import PROGRAM, Refusal, assert_reads, assert_refused, needs, noise, read

pydicom = pytest.importorskip("pydicom")
uid = pydicom.uid

DATA = Path(os.environ.get("ISOSLAB_DATA_DIR", "absent")) / "formats/dicom"
with_data = pytest.mark.skipif(not DATA.is_dir(), reason="ISOSLAB_DATA_DIR names no folder")
SAMPLES = Path(pydicom.__file__).parent / "data/test_files"
SECRET = "Confidential"
STORED = noise((6, 10, 14), "u2") % 4096
OBLIQUE = [0.6, 0.8, 0, 0, 0, -1]


def image(pixels, series=7, syntax=uid.ExplicitVRLittleEndian, **elements):
    meta = pydicom.dataset.FileMetaDataset()
    meta.MediaStorageSOPClassUID = uid.CTImageStorage
    meta.MediaStorageSOPInstanceUID = uid.generate_uid()
    meta.TransferSyntaxUID = syntax
    dataset = pydicom.FileDataset("", {}, file_meta=meta, preamble=bytes(128))
    dataset.is_little_endian = syntax.is_little_endian
    dataset.is_implicit_VR = syntax.is_implicit_VR
    other = pydicom.Dataset()
    other.PixelSpacing, other.PatientName = [9, 9], SECRET
    other.is_undefined_length_sequence_item = True
    stored = pixels.astype(pixels.dtype.newbyteorder("<" if syntax.is_little_endian else ">"))
    usual = {
        "SOPClassUID": uid.CTImageStorage,
        "SOPInstanceUID": meta.MediaStorageSOPInstanceUID,
        "Modality": "CT",
        "PatientName": SECRET,
        "SeriesDescription": SECRET,
        "SeriesInstanceUID": f"1.2.987654321.{series}",
        "SeriesNumber": series,
        "OriginalAttributesSequence": [other],
        "ImageOrientationPatient": [1, 0, 0, 0, 1, 0],
        "PixelSpacing": [0.5, 0.25],
        "Rows": pixels.shape[-2],
        "Columns": pixels.shape[-1],
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 16,
        "BitsStored": 12,
        "HighBit": 11,
        "PixelRepresentation": int(pixels.dtype.kind == "i"),
        "PixelData": stored.tobytes(),
    }
    for name, value in (usual | elements).items():
        if value is not None:
            setattr(dataset, name, value)
    dataset["OriginalAttributesSequence"].is_undefined_length = True
    return dataset


def write_series(folder, pixels=STORED, positions=None, prefix="I", **elements):
    """Neither names nor instance numbers are in the order of the slices."""
    paths = []
    for z, rows in enumerate(pixels):
        position = positions[z] if positions else (-3, 4, 10 + 2 * z)
        own = {"ImagePositionPatient": list(position), "InstanceNumber": (3 * z) % 11 + 1}
        own |= {name: value(z) if callable(value) else value for name, value in elements.items()}
        paths.append(folder / f"{prefix}{(5 * z) % 13}")
        image(rows, **own).save_as(paths[-1], write_like_original=False)
    return paths


def along_z(*heights):
    return [(0, 0, height) for height in heights]


@pytest.mark.parametrize(
    "syntax",
    [
        uid.ImplicitVRLittleEndian,
        uid.ExplicitVRBigEndian,
        pytest.param(uid.DeflatedExplicitVRLittleEndian, marks=needs("ZLIB")),
    ],
)
def test_a_folder_any_file_or_a_pattern(tmp_path, syntax):
    paths = write_series(tmp_path, STORED | 0x8000, syntax=syntax, RescaleIntercept=-1024)
    (tmp_path / "notes.txt").write_text("hello")
    volume = assert_reads(tmp_path, STORED.astype("i2") - 1024)
    assert (volume.spacing, volume.origin, volume.unit) == ([0.25, 0.5, 2], [-3, 4, 10], "mm")
    assert (volume.space, volume.skipped) == ("left-posterior-superior", ["notes.txt"])
    for name in (paths[3], tmp_path / "I*"):
        assert read(name).files == [str(path) for path in paths]


def test_an_oblique_series_lies_where_itk_puts_it(tmp_path):
    sitk = pytest.importorskip("SimpleITK")
    normal = np.cross(OBLIQUE[:3], OBLIQUE[3:])
    positions = [np.round([5, 6, 7] + 1.5 * z * normal, 6) for z in range(len(STORED))]
    write_series(tmp_path, STORED, positions, ImageOrientationPatient=OBLIQUE)
    peer = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(tmp_path)))
    volume = assert_reads(tmp_path, sitk.GetArrayFromImage(peer))
    np.testing.assert_allclose(
        volume.origin + volume.spacing + volume.direction,
        peer.GetOrigin() + peer.GetSpacing() + peer.GetDirection(),
        atol=1e-9,
    )


def test_each_slice_has_its_own_scale(tmp_path):
    signed = STORED.astype("i2") - 2048
    write_series(tmp_path, signed & 0xFFF, RescaleSlope=lambda z: 0.5 + z, RescaleIntercept=3)
    assert_reads(tmp_path, (signed * (0.5 + np.arange(6)[:, None, None]) + 3).astype("f4"))
    write_series(tmp_path, STORED * 16 + 9, HighBit=15)
    assert_reads(tmp_path, STORED)
    write_series(tmp_path, STORED * 16, BitsStored=16, HighBit=15, RescaleIntercept=-1024)
    assert_reads(tmp_path, STORED.astype("i4") * 16 - 1024)


@pytest.mark.skipif(not shutil.which("gdcmconv"), reason="gdcmconv is absent")
@pytest.mark.parametrize(
    "codec",
    [
        "--rle",
        pytest.param("--jpeg", marks=needs("GDCM")),
        pytest.param("--jpegls", marks=needs("CHARLS")),
        pytest.param("--j2k", marks=needs("OPENJPEG")),
    ],
)
@pytest.mark.parametrize("split", [False, True])
def test_compressed_frames(tmp_path, codec, split):
    signed = STORED.astype("i2") - 2048
    path = tmp_path / "frames.dcm"
    extra = {
        "NumberOfFrames": 6,
        "SpacingBetweenSlices": 3,
        "SOPClassUID": "1.2.840.10008.5.1.4.1.1.20",
    }
    image(signed, **extra).save_as(tmp_path / "plain", write_like_original=False)
    subprocess.run(["gdcmconv", codec, tmp_path / "plain", path], check=True)
    packed = pydicom.dcmread(path)
    frames = list(pydicom.encaps.generate_pixel_data_frame(packed.PixelData, 6))
    packed.PixelData = pydicom.encaps.encapsulate(frames, 3 if split and codec != "--rle" else 1)
    packed.save_as(path)
    assert assert_reads(path, signed).spacing[2] == 3
    if split:
        for ending in (b"", b"\xff\xd9"):
            packed.PixelData = pydicom.encaps.encapsulate([*frames[:5], frames[5][:-40] + ending])
            packed.save_as(path)
            assert_refused(path, "damaged")
    else:
        packed.Rows = packed.Columns = 60000
        packed.save_as(path)
        assert_refused(path, "not of 60000 x 60000")


@needs("GDCM", "CHARLS", "OPENJPEG", "ZLIB")
@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("CT_small", "pydicom"),
        ("MR_small_bigendian", "pydicom"),
        ("image_dfl", "pydicom"),
        ("rtdose_rle", "pydicom"),
        ("SC_rgb_rle_16bit_2frame", "pydicom"),
        ("ExplVR_BigEnd", "pydicom"),
        ("693_J2KI", "SimpleITK"),
        ("JPGExtended", "SimpleITK"),
        ("MR_small_jpeg_ls_lossless", "SimpleITK"),
    ],
)
def test_the_samples_of_pydicom(tmp_path, name, peer):
    if not (SAMPLES / f"{name}.dcm").exists():
        pytest.skip("this pydicom lacks the file")
    path = shutil.copy(SAMPLES / f"{name}.dcm", tmp_path)
    dataset = pydicom.dcmread(path)
    is_rgb = dataset.SamplesPerPixel == 3
    if peer == "SimpleITK":
        sitk = pytest.importorskip(peer)
        expected = sitk.GetArrayFromImage(sitk.ReadImage(path))
    else:
        slope = float(dataset.get("RescaleSlope", dataset.get("DoseGridScaling", 1)))
        expected = dataset.pixel_array * slope + float(dataset.get("RescaleIntercept", 0))
    volume = read(path, **({"channel": 1} if is_rgb else {}))
    np.testing.assert_array_equal(
        volume.samples.squeeze(), (expected[..., 1] if is_rgb else expected).squeeze()
    )
    assert name != "rtdose_rle" or volume.spacing == [10, 10, 5]


def group(**sequences):
    item = pydicom.Dataset()
    for name, elements in sequences.items():
        inner = pydicom.Dataset()
        inner.update(elements)
        setattr(item, name, [inner])
    return item


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.ExplicitVRBigEndian])
def test_an_enhanced_image_with_time_steps(tmp_path, syntax):
    places = [(2, 1), (0, 0), (1, 1), (2, 0), (0, 1), (1, 0)]
    own = [
        group(
            PlanePositionSequence={"ImagePositionPatient": [1, 2, 3 * z]},
            FrameContentSequence={"TemporalPositionIndex": t + 1},
            CardiacSynchronizationSequence={"NominalCardiacTriggerDelayTime": 250.0 * t},
        )
        for z, t in places
    ]
    shared = group(
        PlaneOrientationSequence={"ImageOrientationPatient": [1, 0, 0, 0, 1, 0]},
        PixelMeasuresSequence={"PixelSpacing": [2, 4]},
        PixelValueTransformationSequence={"RescaleSlope": 2, "RescaleIntercept": 1},
    )
    groups = {"PerFrameFunctionalGroupsSequence": own, "SharedFunctionalGroupsSequence": [shared]}
    absent = {"PixelSpacing": None, "ImageOrientationPatient": None}
    image(STORED, 1, syntax, NumberOfFrames=6, **groups, **absent).save_as(tmp_path / "heart")
    volume = assert_reads(tmp_path / "heart", 2 * STORED[[4, 2, 0]].astype("i2") + 1, step=1)
    assert (volume.spacing, volume.origin, volume.times) == ([4, 2, 3], [1, 2, 0], [0, 0.25])


def test_the_echoes_of_one_file_are_series(tmp_path):
    own = [
        group(
            PlanePositionSequence={"ImagePositionPatient": [0, 0, frame // 2]},
            MREchoSequence={"EffectiveEchoTime": 5.0 + frame % 2},
        )
        for frame in range(6)
    ]
    both = image(STORED, NumberOfFrames=6, PerFrameFunctionalGroupsSequence=own)
    both.save_as(path := tmp_path / "echoes")
    assert_refused(path, "7.1 (CT 14 x 10 x 3), 7.2")
    second = assert_reads(path, STORED[1::2], dataset=7.2)
    assert second.fingerprint != read(path, dataset=7.1).fingerprint


def test_several_series_are_listed_without_details(tmp_path):
    write_series(tmp_path)
    others = write_series(tmp_path, STORED[:2] + 1, prefix="J", series=12, Modality="SECRET")
    write_series(tmp_path, STORED[:1], prefix="K", series=12, ImageOrientationPatient=OBLIQUE)
    assert_refused(tmp_path, "7 (CT 14 x 10 x 6), 12.1 (14 x 10 x 2), 12.2 (CT 14 x 10 x 1)")
    assert_reads(tmp_path, STORED, dataset=7)
    assert read(others[0]).samples.shape[0] == 2
    others[0].write_bytes(others[0].read_bytes()[:-9])
    for options in ([], ["dataset=7"], ["dataset=8"], ["dataset=12.1"]):
        output = subprocess.run([PROGRAM, tmp_path, *options], capture_output=True, check=False)
        assert (output.returncode == 0) == (options == ["dataset=7"])
        for detail in (SECRET, "SECRET", "987654321"):
            assert detail.encode() not in output.stdout + output.stderr


def test_uneven_steps_are_never_averaged(tmp_path):
    write_series(tmp_path, positions=along_z(0, 1, 2, 7, 12, 17))
    assert_refused(tmp_path, "uneven", "7:0-2 (1 mm), 7:2-5 (5 mm)")
    volume = assert_reads(tmp_path, STORED[2:], dataset="7:2-5")
    assert (volume.origin[2], volume.spacing[2]) == (2, 5)
    assert_refused(tmp_path, "only the slices 0 to 5", dataset="7:2-6")
    write_series(tmp_path, positions=along_z(0, 0.31, 0.63, 0.94, 1.25, 1.56))
    assert read(tmp_path).spacing[2] == pytest.approx(0.312)
    write_series(tmp_path, positions=[(z % 2, 0, z) for z in range(6)])
    assert_refused(tmp_path, "on one line")


def test_missing_doubled_and_truncated_slices(tmp_path):
    paths = write_series(tmp_path)
    whole = paths[-1].read_bytes()
    for size in (0, 140, whole.index(b"\xe0\x7f\x10\x00"), len(whole) - 2):
        paths[-1].write_bytes(whole[:size])
        with pytest.raises(Refusal, match=f"{paths[-1].name}: .*truncated"):
            read(tmp_path)
    paths[-1].write_bytes(whole)
    shutil.copy(paths[2], tmp_path / "copy")
    assert_refused(tmp_path, "there twice")
    (tmp_path / "copy").unlink()
    paths[2].unlink()
    assert_refused(tmp_path, "a slice is missing")


def test_slices_without_positions_follow_their_numbers(tmp_path):
    bare = {"ImagePositionPatient": None, "SliceThickness": 0.75}
    write_series(tmp_path, InstanceNumber=lambda z: 10 * z, **bare)
    volume = assert_reads(tmp_path, STORED)
    assert (volume.spacing[2], volume.space) == (0.75, "")
    write_series(tmp_path, InstanceNumber=1, **bare)
    assert_refused(tmp_path, "order is unknown")


def test_positions_count_without_an_orientation(tmp_path):
    write_series(tmp_path, ImageOrientationPatient=None, SliceThickness=5)
    volume = assert_reads(tmp_path, STORED)
    assert (volume.spacing[2], volume.origin, volume.space) == (2, [-3, 4, 10], "")


@pytest.mark.parametrize("element", ["ImagesInAcquisition", "NumberOfSlices"])
def test_a_missing_last_slice_is_noted(tmp_path, element):
    paths = write_series(tmp_path, **{element: 6})
    assert not read(tmp_path, dataset="7:1-3").notes
    paths[-1].unlink()
    assert "6 images, of which 5" in read(tmp_path).notes


def test_a_disc(tmp_path):
    files = pytest.importorskip("pydicom.fileset").FileSet()
    required = {"PatientID": "1", "StudyID": "1", "StudyDate": "20000101", "StudyTime": "12"}
    (tmp_path / "loose").mkdir()
    for path in write_series(tmp_path / "loose", StudyInstanceUID="1.2", **required):
        files.add(path)
    files.write(tmp_path / "disc [1]")
    assert_reads(tmp_path / "disc [1]", STORED)


@pytest.mark.parametrize(
    ("elements", "words"),
    [
        ({"ImageType": ["ORIGINAL", "PRIMARY", "MOSAIC"]}, "Siemens mosaic"),
        ({"PhotometricInterpretation": "YBR_FULL", "SamplesPerPixel": 3}, "colour"),
        ({"BitsAllocated": 1}, "single bits"),
        ({"NumberOfFrames": 2**31 - 1}, "frames"),
        ({"Rows": 65535, "Columns": 65535}, "size does not match"),
        ({"ImageOrientationPatient": [1, 0, 0, 1, 0, 0]}, "no grid"),
    ],
)
def test_refusals(tmp_path, elements, words):
    assert_refused(write_series(tmp_path, STORED[:1], **elements)[0], words)


@with_data
@pytest.mark.parametrize(
    ("name", "total", "step"),
    [
        ("phantom_axial", -1008967626, 5),
        ("phantom_tilt_minus18", -1304904315, 2.5),
        ("CT5N", -177320, 2.5),
    ],
)
def test_real_series(name, total, step):
    volume = read(DATA / name)
    assert volume.samples.sum(dtype="i8") == total
    assert volume.direction[2::3] == [0, 0, 1]
    assert volume.spacing[2] == pytest.approx(step)
    steps = np.reshape(volume.direction, (3, 3)) * volume.spacing
    for z, path in enumerate(volume.files):
        peer = pydicom.dcmread(path)
        np.testing.assert_array_equal(volume.samples[z], peer.pixel_array + peer.RescaleIntercept)
        down = np.array(peer.ImageOrientationPatient[3:]) * peer.PixelSpacing[0]
        np.testing.assert_allclose(
            volume.origin + steps @ [0, 15, z], peer.ImagePositionPatient + 15 * down, atol=1e-4
        )


@with_data
def test_real_uneven_steps():
    assert_refused(DATA / "CT2", "from 1.25 to 202.5 mm", ":1-3 (1.25 mm)")


@with_data
@pytest.mark.parametrize(
    "ending", ["", "_RLE", pytest.param("_jpeg_2k_lossless", marks=needs("OPENJPEG"))]
)
def test_real_frames(ending):
    expected = pydicom.dcmread(DATA / "emri_small.dcm").pixel_array
    volume = assert_reads(DATA / f"emri_small{ending}.dcm", expected)
    assert (volume.samples.sum(), volume.spacing, volume.origin) == (4493276, [1] * 3, [0] * 3)
