#!/usr/bin/env python3
"""Times the isoslab command from a DICOM series to a count, beside SimpleITK's read alone.

Times are medians with the files in the page cache. The command's are those of a whole process, and
SimpleITK's those of sorting and reading within this one. Counts that disagree fail the run.
Compressing needs GDCM's gdcmconv.
"""

import argparse
import importlib
import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from beside_peer import compare, count_of_array, scan

pydicom = importlib.import_module("pydicom")
sitk = importlib.import_module("SimpleITK")

CODINGS = {
    "plain": "",
    "RLE": "--rle",
    "JPEG lossless": "--jpeg",
    "JPEG-LS": "--jpegls",
    "JPEG 2000": "--j2k",
}


def write_series(samples: Any, folder: Path, coding: str) -> None:
    """As CT scanners store it: twelve bits, and an intercept."""
    image = pydicom.Dataset()
    image.file_meta = pydicom.dataset.FileMetaDataset()
    image.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
    image.is_little_endian, image.is_implicit_VR = True, False
    image.SOPClassUID, image.Modality = pydicom.uid.CTImageStorage, "CT"
    image.StudyInstanceUID, image.SeriesInstanceUID = "1.2.3", "1.2.3.4"
    image.ImageOrientationPatient, image.PixelSpacing = [1, 0, 0, 0, 1, 0], [1, 1]
    image.Rows, image.Columns = samples.shape[1:]
    image.SamplesPerPixel, image.PhotometricInterpretation = 1, "MONOCHROME2"
    image.BitsAllocated, image.BitsStored, image.HighBit, image.PixelRepresentation = 16, 12, 11, 0
    image.RescaleSlope, image.RescaleIntercept = 1, -64
    for z, rows in enumerate(samples):
        image.SOPInstanceUID, image.ImagePositionPatient = f"1.2.3.4.{z + 1}", [0, 0, z]
        image.PixelData = (rows + 64).tobytes()
        image.save_as(path := folder / f"I{z}", write_like_original=False)
        if coding:
            subprocess.run(["gdcmconv", coding, path, path], check=True)


def read(folder: Path) -> Any:
    return sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", help="the isoslab program")
    parser.add_argument("--slices", type=int, default=300)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--codings", nargs="+", choices=CODINGS, default=list(CODINGS))
    given = parser.parse_args()
    samples = scan(512, given.slices)
    expected = count_of_array(given.command, samples)
    print(f"512 x 512 x {given.slices}, {os.cpu_count()} cores, SimpleITK {sitk.__version__}")
    print("| Series | SimpleITK, s | Isoslab, s | Ratio | CPU time, s | Ratio |")
    for name in given.codings:
        with tempfile.TemporaryDirectory() as place:
            folder = Path(place)
            write_series(samples, folder, CODINGS[name])
            compare(name, given.command, folder, partial(read, folder), expected, given.repeats)


if __name__ == "__main__":
    main()
