"""Small generated files, under the names that an example gives its inputs."""

import re
from contextlib import chdir

import h5py
import numpy as np
import tifffile
import wire_scans
from skimage.measure import marching_cubes

SIDE = 40
NAME = r"(?<![\w/.$-])[\w*-]+(?:/[\w*-]+)*(?:/(?![\w*.])|\.(?:tif|nrrd|raw|h5|stl)\b)"
OUTPUT = r"""(?:-o |--output |--report |--thickness |--picture |Save\w+\(["'])\S+"""


def rock():
    """Two phases, around 50 and 205, which both run through the volume."""
    k, j, i = np.indices((SIDE,) * 3)
    waves = np.sin(0.5 * i) + np.sin(0.4 * j + 1) + np.sin(0.45 * k + 2)
    return (127.5 + 78 * np.tanh(3 * waves)).astype(np.uint8)


def write_stl(path):
    radii = np.linalg.norm(np.indices((12,) * 3) - 5.5, axis=0)
    points, triangles, _, _ = marching_cubes(radii, 4.2)
    records = np.zeros(len(triangles), [("normal", "<f4", 3), ("corners", "<f4", 9), ("", "<u2")])
    records["corners"] = points[triangles].reshape(-1, 9) / 10
    path.write_bytes(bytes(80) + np.uint32(len(records)).tobytes() + records.tobytes())


def option(example, flag, default):
    return match[1] if (match := re.search(rf"{flag} (\S+)", example)) else default


def write(path, example):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".tif":
        tifffile.imwrite(path, rock(), photometric="minisblack")
    elif path.suffix == ".nrrd":
        header = f"NRRD0004\ntype: uint8\ndimension: 3\nsizes: {SIDE} {SIDE} {SIDE}\nencoding: raw"
        path.write_bytes(f"{header}\n\n".encode() + rock().tobytes())
    elif path.suffix == ".raw":
        rock().astype(option(example, "--type", "uint8")).tofile(path)
    elif path.suffix == ".h5" and "geoN.xml" in example:
        with chdir(path.parent):
            wire_scans.save(path.name, 500 * wire_scans.noise())
    elif path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            file[option(example, "--dataset", "data")] = rock() / 255
    elif path.suffix == ".stl":
        write_stl(path)
    else:
        for index, picture in enumerate(rock()):
            path.mkdir(exist_ok=True)
            tifffile.imwrite(path / f"slice_{index:02}.tif", picture)


def provide(example, folder):
    """Writes the inputs that are not there yet. Returns the example, with a raw file's size cut."""
    outputs = " ".join(re.findall(OUTPUT, example))
    for name in set(re.findall(NAME, example)) - set(re.findall(NAME, outputs)):
        for path in {folder / name.replace("*", str(step)) for step in range(3)}:
            if not path.exists():
                write(path, example)
    return re.sub(r"(\.raw .*--dims )\S+", rf"\g<1>{SIDE},{SIDE},{SIDE}", example)
