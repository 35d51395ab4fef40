"""Small volumes, indexed [z, y, x], and files that hold them."""

import struct
from pathlib import Path

import numpy as np

META_TYPES = {"uint8": "MET_UCHAR", "float32": "MET_FLOAT"}


def ball():
    """At 75.5, VTK's Flying Edges gives 414 points and 824 triangles."""
    z, y, x = np.ogrid[-10:11, -10:11, -10:11]
    return (100 - x * x - y * y - z * z).astype(np.float32)


def static(seed=0, shape=(23, 17, 19)):
    return np.random.default_rng(seed).integers(0, 256, shape, dtype=np.uint8)


def sphere(radius, side):
    """0 outside and 255 inside."""
    z, y, x = np.indices((side,) * 3) - (side - 1) / 2
    return np.where(x * x + y * y + z * z <= radius**2, 255, 0).astype(np.uint8)


PLUG = (51.5, 44.0, 40.0)


def plug_layout():
    """Each sample's squared distance from the axis, in radii, and whether it would be a pore."""
    z, y, x = np.indices((24, 96, 100))
    reach = ((x - PLUG[0]) ** 2 + (y - PLUG[1]) ** 2) / PLUG[2] ** 2
    waves = np.sin(0.5 * x + np.sin(0.3 * z)) + np.sin(0.45 * y) + np.sin(0.6 * z + 0.2 * x)
    return reach, waves > 1.1


def plug(cupping=0.0, pore=30):
    """A noisy core plug in air, off the image's centre."""
    reach, is_pore = plug_layout()
    solid = 200 * (1 - cupping * (1 - reach))
    noise = np.random.default_rng(1).normal(0, 4, reach.shape)
    return (np.select([reach > 1, is_pore], [30, pore], solid) + noise).astype(np.uint8)


def save_header(name, shape, dtype, origin=(0, 0, 0), spacing=(1, 1, 1)):
    def words(values):
        return " ".join(map(str, values))

    Path(f"{name}.mhd").write_text(
        f"ObjectType = Image\nNDims = 3\nDimSize = {words(shape[::-1])}\n"
        f"Offset = {words(origin)}\nElementSpacing = {words(spacing)}\n"
        f"ElementType = {META_TYPES[dtype]}\nElementDataFile = {name}.raw\n"
    )
    return f"{name}.mhd"


def save(name, volume, **geometry):
    volume.tofile(f"{name}.raw")
    return save_header(name, volume.shape, volume.dtype.name, **geometry)


def save_nrrd(name, volume, space=None):
    kind = {"uint8": "uchar", "float32": "float"}[volume.dtype.name]
    head = f"NRRD0004\ntype: {kind}\ndimension: 3\nendian: little\nencoding: raw\n"
    head += "sizes: {} {} {}\n".format(*volume.shape[::-1])
    if space:
        head += f"space: {space}\nspace directions: (1,0,0) (0,1,0) (0,0,1)\n"
    Path(name).write_bytes(f"{head}\n".encode() + volume.tobytes())
    return name


def save_sparse(name, shape, first_slices):
    """Zeros after the first slices, which take no room on the disk."""
    with open(f"{name}.raw", "wb") as file:
        file.write(first_slices.tobytes())
        file.truncate(int(np.prod(shape)))
    return save_header(name, shape, "uint8")


def save_endless(name):
    """32 GB, so that a test can interrupt it at leisure."""
    return save_sparse(name, (500_000, 256, 256), static(shape=(2, 256, 256)))


def save_series(count):
    return [save(f"step{step}", static(step)) for step in range(count)]


def save_bmp_stack(folder, volume):
    Path(folder).mkdir()
    palette = bytes(level for grey in range(256) for level in (grey, grey, grey, 0))
    for z, picture in enumerate(volume):
        height, width = picture.shape
        rows = np.pad(picture[::-1], ((0, 0), (0, -width % 4))).tobytes()
        head = struct.pack("<2sIII", b"BM", 1078 + len(rows), 0, 1078)
        head += struct.pack("<IiiHHIIiiII", 40, width, height, 1, 8, 0, len(rows), 0, 0, 256, 0)
        Path(folder, f"slice{z}.bmp").write_bytes(head + palette + rows)
