"""Runs isoslab distance, and reads and writes its NRRD files. Arrays are indexed [z, y, x]."""

import json
from pathlib import Path

import numpy as np
from running import run

BOX_FACES = [(0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)]


def report_of(*arguments, **options):
    return json.loads(run("distance", "--json", *arguments, **options).stdout)


def read_nrrd(path):
    head, body = Path(path).read_bytes().split(b"\n\n", 1)
    fields = dict(line.split(": ") for line in head.decode().splitlines()[1:])
    assert (fields["type"], fields["endian"], fields["encoding"]) == ("float", "little", "raw")
    return np.frombuffer(body, "<f4").reshape([int(n) for n in fields["sizes"].split()[::-1]])


def distances(*arguments):
    run("distance", *arguments, "-o", "field.nrrd")
    return read_nrrd("field.nrrd")


def save_nrrd(name, volume, *fields):
    sizes = " ".join(map(str, volume.shape[::-1]))
    lines = ["NRRD0004", f"type: {volume.dtype.name}", f"dimension: {volume.ndim}"]
    lines += [f"sizes: {sizes}", "endian: little", "encoding: raw", *fields, "\n"]
    Path(name).write_bytes("\n".join(lines).encode() + volume.tobytes())
    return name


def waves(shape=(13, 11, 17)):
    z, y, x = np.indices(shape)
    return (np.sin(0.5 * x) + np.sin(0.4 * y + 1) + np.sin(0.6 * z + 2)).astype(np.float32)


def speeds(shape=(13, 11, 17), wall_share=0.2):
    random = np.random.default_rng(5)
    return (random.uniform(0.5, 2, shape) * (random.random(shape) >= wall_share)).astype(np.float32)


def save_box(name, low=2, high=6, faces=BOX_FACES):
    corners = [[high if index >> axis & 1 else low for axis in range(3)] for index in range(8)]
    lines = [f"v {x} {y} {z}" for x, y, z in corners]
    lines += ["f " + " ".join(str(index + 1) for index in face) for face in faces]
    Path(name).write_text("\n".join(lines) + "\n")
    return name


def nodes_of(report):
    """The position of each node of a grid that is not turned."""
    indices = np.moveaxis(np.indices(report["dims"][::-1])[::-1], 0, -1)
    return report["origin"] + indices * report["spacing"]
