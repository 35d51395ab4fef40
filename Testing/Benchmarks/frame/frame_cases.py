"""The volumes of the frame benchmark, as sources of ParaView."""

import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from paraview import simple  # type: ignore[import-not-found,import-untyped,unused-ignore]
from vtkmodules.util import numpy_support
from vtkmodules.vtkCommonDataModel import vtkImageData

Proxy = Any
Floats = NDArray[np.float32]

PITCH = 24


@dataclass(frozen=True)
class Noise:
    """The field of ../noise.h, scaled to whole numbers up to `top`."""

    dimensions: tuple[int, int, int]
    top: int
    isovalue: float


NOISE = {
    "tiny": Noise((48, 48, 48), 4095, 1365.5),
    "small": Noise((256, 256, 256), 4095, 1365.5),
    "medium": Noise((328, 328, 328), 4095, 1365.5),
    "rock": Noise((1000, 1000, 570), 255, 85.5),
}
BEREA_ISOVALUE = 127.5


def lattice(dimensions: tuple[int, int, int]) -> Floats:
    z, y, x = np.indices([length // PITCH + 2 for length in reversed(dimensions)], np.uint32)
    word = np.uint32
    h = (x * word(0x9E3779B1)) ^ (y * word(0x85EBCA77)) ^ (z * word(0xC2B2AE3D))
    h = (h ^ (h >> 16)) * word(0x7FEB352D)
    h = (h ^ (h >> 15)) * word(0x846CA68B)
    values: Floats = (h ^ (h >> 16)).astype(np.float32) / np.float32(2**32)
    return values


def blend(planes: Floats, axis: int, length: int) -> Floats:
    """Fills in the samples between the lattice's planes along one axis."""
    cell, rest = np.divmod(np.arange(length), PITCH)
    t = rest.astype(np.float32) / np.float32(PITCH)
    weights = (t * t * (3 - 2 * t)).reshape([-1] + [1] * (planes.ndim - 1 - axis))
    blended: Floats = (
        planes.take(cell, axis) + np.diff(planes, axis=axis).take(cell, axis) * weights
    )
    return blended


def noise_source(noise: Noise) -> Proxy:
    x, y, z = noise.dimensions
    rows = blend(blend(lattice(noise.dimensions), 1, y), 0, z)
    samples = np.empty((z, y, x), np.min_scalar_type(noise.top))

    def fill(k: int) -> None:
        samples[k] = np.float32(noise.top) * blend(rows[k], 1, x)

    with ThreadPoolExecutor() as pool:
        list(pool.map(fill, range(z)))
    array = numpy_support.numpy_to_vtk(samples.ravel())
    array.SetName("noise")
    image = vtkImageData()
    image.SetDimensions(x, y, z)
    image.GetPointData().SetScalars(array)
    source = simple.PVTrivialProducer(WholeExtent=image.GetExtent())
    source.GetClientSideObject().SetOutput(image)
    source.UpdatePipeline()
    return source


def berea_source(path: str) -> Proxy:
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(path) as zipped:
        source = simple.TIFFReader(FileName=zipped.extract("berea.tif", folder))
        source.UpdatePipeline()
    return source
