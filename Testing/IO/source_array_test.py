"""NIfTI, MRC and NumPy files, against nibabel, mrcfile and NumPy."""

import gzip
import os
import struct
from pathlib import Path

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

DATA = Path(os.environ.get("ISOSLAB_DATA_DIR", "absent"))
with_data = pytest.mark.skipif(not DATA.is_dir(), reason="ISOSLAB_DATA_DIR names no folder")
SHAPE = (7, 9, 11)


def affine_of(volume):
    return np.c_[np.reshape(volume.direction, (3, 3)) * volume.spacing, volume.origin]


@needs("NIFTI", "ZLIB")
class TestNifti:
    SHEARED = np.array([[-2, 0.5, 0, 10], [0, 3, 1, -20], [0.25, 0, 4, 30], [0, 0, 0, 1]])
    MIRRORED = np.array([[0, -3, 0, 1], [2, 0, 0, 2], [0, 0, -4, 3], [0, 0, 0, 1]])

    @pytest.fixture
    def nibabel(self):
        return pytest.importorskip("nibabel")

    @pytest.mark.parametrize(
        ("kind", "name", "dtype"),
        [
            ("Nifti1Image", "a.nii", ">i2"),
            ("Nifti2Image", "a.nii.gz", ">f8"),
            ("Nifti1Pair", "a.img", "<u4"),
            ("Nifti2Pair", "a.hdr.gz", "u1"),
        ],
    )
    def test_the_sform_comes_first(self, nibabel, tmp_path, kind, name, dtype):
        samples = noise(SHAPE, dtype)
        header = getattr(nibabel, kind).header_class(endianness=">" if ">" in dtype else "<")
        image = getattr(nibabel, kind)(samples.T, self.SHEARED, header, dtype=samples.dtype)
        image.set_qform(self.MIRRORED, 1)
        image.set_sform(self.SHEARED, 2)
        image.header.set_xyzt_units("micron")
        image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"hello"))
        image.to_filename(tmp_path / name)
        volume = assert_reads(tmp_path / name, samples)
        np.testing.assert_allclose(affine_of(volume), self.SHEARED[:3], atol=1e-12)
        assert (volume.space, volume.unit) == ("right-anterior-superior", "µm")

    def test_qform_scaling_times_and_channels(self, nibabel, tmp_path):
        image = nibabel.Nifti1Image(noise((2, 3, *SHAPE), "f8").T, None, dtype="i2")
        image.set_qform(self.MIRRORED, 1)
        image.header.set_xyzt_units("mm", "msec")
        image.header["pixdim"][4] = 500
        image.to_filename(path := tmp_path / "a.nii.gz")
        assert_refused(path, "2 channels")
        expected = nibabel.load(path).get_fdata().T[1, 2].astype("f4")
        volume = assert_reads(path, expected, channel=1, step=2)
        np.testing.assert_allclose(affine_of(volume), self.MIRRORED[:3], atol=1e-6)
        assert volume.times == [0, 0.5, 1]

    def test_refusals(self, nibabel, tmp_path):
        nibabel.AnalyzeImage(noise(SHAPE, "u1"), None).to_filename(tmp_path / "old.hdr")
        assert_refused(tmp_path / "old.hdr", "Analyze 7.5")
        nibabel.Nifti1Image(np.ones(SHAPE, "c8"), None).to_filename(tmp_path / "complex.nii")
        assert_refused(tmp_path / "complex.nii", "COMPLEX64")
        nibabel.Nifti2Image(noise(SHAPE, "u2"), None).to_filename(path := tmp_path / "a.nii")
        whole = path.read_bytes()
        path.write_bytes(whole[:24] + struct.pack("<3q", 60000, 60000, 60000) + whole[48:])
        assert_refused(path, "truncated")
        (path := tmp_path / "a.nii.gz").write_bytes(gzip.compress(whole))
        assert_truncations_refused(path)

    @with_data
    @pytest.mark.parametrize(
        "path", sorted([*DATA.glob("formats/nifti/*"), *DATA.glob("volumes/*.nii.gz")]), ids=str
    )
    def test_real_files(self, nibabel, path):
        peer = nibabel.load(path)
        expected = peer.get_fdata().T.reshape(-1, *peer.shape[2::-1])
        volume = read(path, step=len(expected) - 1)
        np.testing.assert_allclose(volume.samples, expected[-1], rtol=1e-7)
        np.testing.assert_allclose(affine_of(volume), peer.affine[:3], atol=1e-9)


class TestMrc:
    @pytest.fixture
    def mrcfile(self):
        return pytest.importorskip("mrcfile")

    @needs("ZLIB", "BZIP2")
    @pytest.mark.parametrize(
        ("dtype", "packer"), [("i1", None), (">i2", "gzip"), ("u2", "bzip2"), ("f2", None)]
    )
    def test_modes(self, mrcfile, tmp_path, dtype, packer):
        samples = noise(SHAPE, dtype)
        with mrcfile.new(tmp_path / "map", samples, packer) as file:
            file.set_extended_header(np.zeros(10, "V8"))
            file.voxel_size = (1.5, 2, 3)
            file.header.origin = (4, 5, 6)
            file.header.nxstart = 100
        volume = assert_reads(tmp_path / "map", samples.astype("f4") if dtype == "f2" else samples)
        assert (volume.spacing, volume.origin, volume.unit) == ([1.5, 2, 3], [4, 5, 6], "Å")

    def test_permuted_axes_in_a_skewed_cell(self, mrcfile, tmp_path):
        with mrcfile.new(path := tmp_path / "a.ccp4", noise(SHAPE, "f4")) as file:
            header = file.header
            header.mapc, header.mapr, header.maps = 3, 1, 2
            header.mx, header.my, header.mz = 10, 20, 40
            header.cella, header.cellb = (10, 40, 120), (70, 100, 120)
            header.nxstart, header.nystart, header.nzstart = -2, 3, 5
        affine = affine_of(assert_reads(path, noise(SHAPE, "f4")))
        c, a, b, origin = affine.T
        np.testing.assert_allclose(np.linalg.norm([a, b, c], axis=1), [1, 2, 3])
        cosines = [b @ c / 6, a @ c / 3, a @ b / 2]
        np.testing.assert_allclose(np.degrees(np.arccos(cosines)), [70, 100, 120])
        np.testing.assert_allclose(origin, -2 * c + 3 * a + 5 * b)
        assert (a[1], a[2], b[2]) == (0, 0, 0)
        assert np.linalg.det([a, b, c]) > 0
        assert_truncations_refused(path)

    def test_a_stack_of_volumes_and_the_bytes_of_imod(self, mrcfile, tmp_path):
        samples = noise((3, *SHAPE), "u1")
        mrcfile.new(path := tmp_path / "a.rec", samples.view("i1")).close()
        whole = path.read_bytes()
        path.write_bytes(whole[:152] + b"IMOD" + whole[156:])
        assert_reads(path, samples[2], step=2)

    @with_data
    @needs("ZLIB")
    @pytest.mark.parametrize("name", ["EMD-3197.map", "emd_3197.map.gz"])
    def test_real_files(self, mrcfile, name):
        with mrcfile.open(path := DATA / "formats/mrc" / name) as peer:
            volume = assert_reads(path, peer.data)
        np.testing.assert_allclose(volume.spacing + volume.origin, [11.4] * 3 + [-22.8, 0, 0])


class TestNumpy:
    @pytest.mark.parametrize(("dtype", "version"), [(">u2", 1), ("f8", 2), ("i8", 3), ("?", 1)])
    def test_types(self, tmp_path, dtype, version):
        samples = noise(SHAPE, "u1") > 99 if dtype == "?" else noise(SHAPE, dtype)
        with (tmp_path / "a.npy").open("wb") as file:
            np.lib.format.write_array(file, samples, (version, 0))
        assert_reads(tmp_path / "a.npy", samples.astype("u1") if dtype == "?" else samples)

    def test_every_half_float(self, tmp_path):
        halves = np.arange(65536, dtype="u2").view("f2").reshape(4, 128, 128)
        np.save(tmp_path / "a.npy", halves)
        assert_same(read(tmp_path / "a.npy").samples, halves.astype("f4"))

    def test_fortran_order_keeps_the_places(self, tmp_path):
        np.save(tmp_path / "a.npy", np.asfortranarray(noise(SHAPE, "u2")))
        volume = assert_reads(tmp_path / "a.npy", noise(SHAPE, "u2").T)
        assert volume.direction == [0, 0, 1, 0, 1, 0, 1, 0, 0]

    def test_times_channels_and_refusals(self, tmp_path):
        np.save(path := tmp_path / "a.npy", samples := noise((2, *SHAPE), "u1"))
        assert_reads(path, samples[1], step=1)
        np.save(path, samples := noise((*SHAPE, 3), "u1"))
        assert_refused(path, "3 channels")
        assert_reads(path, samples[..., 2], channel=2)
        np.save(path, np.zeros(SHAPE, [("a", "u1")]))
        assert_refused(path, "not booleans, integers or real numbers")
