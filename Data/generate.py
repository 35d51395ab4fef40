"""Generates Isoslab's sample volumes: python3 Data/generate.py {ball,rock} OUT.nrrd"""

import argparse
import gzip
from pathlib import Path

import numpy as np
import numpy.typing as npt

Volume = npt.NDArray[np.uint8]


def ball() -> Volume:
    """21^3 samples that fall away from the centre: 414 points and 824 triangles at 75.5."""
    z, y, x = np.mgrid[-10:11, -10:11, -10:11]
    return np.asarray(np.maximum(100 - x * x - y * y - z * z, 0), dtype=np.uint8)


def rock(length: int = 256, grain_radius: int = 14) -> Volume:
    """A sandstone of overlapping round grains: bright solid, dark pores, the surface at 127.5."""
    reach = 2 * grain_radius
    padded = length + 4 * reach
    depth = np.full((padded,) * 3, -np.inf, dtype=np.float32)  # inside the nearest grain
    offsets = np.mgrid[-reach:reach, -reach:reach, -reach:reach].astype(np.float32)
    random = np.random.RandomState(1)  # unlike default_rng(), the same in every NumPy release
    grain_count = int(0.3 * ((length + 2 * reach) / grain_radius) ** 3)
    for _ in range(grain_count):
        z, y, x = random.randint(0, padded - 2 * reach, 3)
        stretch = random.uniform(0.8, 1.25, (3, 1, 1, 1)).astype(np.float32)
        radius = grain_radius * random.uniform(0.7, 1.3)
        box = depth[z : z + 2 * reach, y : y + 2 * reach, x : x + 2 * reach]
        np.maximum(box, radius - np.sqrt(((offsets * stretch) ** 2).sum(axis=0)), out=box)
    inner = slice(2 * reach, 2 * reach + length)
    return np.asarray(np.clip(128 + 48 * depth[inner, inner, inner], 0, 255), dtype=np.uint8)


def write_nrrd(volume: Volume, path: Path) -> None:
    """Writes a volume whose axes are z, y, x."""
    sizes = " ".join(str(length) for length in reversed(volume.shape))
    header = f"NRRD0004\ntype: uint8\ndimension: 3\nsizes: {sizes}\nencoding: gzip\n\n"
    path.write_bytes(header.encode() + gzip.compress(volume.tobytes(), 1, mtime=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sample", choices=["ball", "rock"])
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    write_nrrd(ball() if arguments.sample == "ball" else rock(), arguments.output)


if __name__ == "__main__":
    main()
