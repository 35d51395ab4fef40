"""Reads the command's PLY files, and works out with NumPy where their points belong."""

import re
from collections import namedtuple
from pathlib import Path

import numpy as np
from running import contour

Mesh = namedtuple("Mesh", "points normals triangles labels")
LABEL_TYPES = {"int": "<i4", "uint": "<u4", "double": "<f8", "int64": "<i8", "uint64": "<u8"}


def read_ply(path):
    head, body = Path(path).read_bytes().split(b"end_header\n", 1)
    point_count, triangle_count = map(int, re.findall(rb"element \w+ (\d+)", head))
    fields = [("point", "<f8" if b"double x" in head else "<f4", 3)]
    if b"float nx" in head:
        fields.append(("normal", "<f4", 3))
    label = re.search(rb"property (\w+) Label", head)
    if label:
        fields.append(("label", LABEL_TYPES[label[1].decode()]))
    vertices = np.frombuffer(body, fields, point_count)
    faces = np.frombuffer(body[vertices.nbytes :], [("size", "u1"), ("ids", "<i4", 3)])
    assert len(faces) == triangle_count
    assert (faces["size"] == 3).all()
    normals = vertices["normal"] if b"float nx" in head else None
    labels = None
    if label:
        corners = vertices["label"][faces["ids"]]
        assert (corners == corners[:, :1]).all()
        labels = corners[:, 0]
    return Mesh(vertices["point"], normals, faces["ids"], labels)


def surface(name, *flags):
    contour(name, *flags, "-o", "out.ply")
    return read_ply("out.ply")


def crossings(volume, isovalue):
    """Where the surface cuts the grid's edges, ordered by sample and then axis."""
    values = volume.astype(np.float64)
    fractions = np.full((*values.shape, 3), np.nan)
    for axis in range(3):
        along = np.moveaxis(values, 2 - axis, 0)
        low, high = along[:-1], along[1:]
        crossed = (low >= isovalue) != (high >= isovalue)
        cut = np.moveaxis(fractions[..., axis], 2 - axis, 0)[:-1]
        cut[crossed] = (isovalue - low[crossed]) / (high[crossed] - low[crossed])
    z, y, x, axis = np.nonzero(~np.isnan(fractions))
    return np.stack([x, y, z], 1) + np.eye(3)[axis] * fractions[z, y, x, axis][:, None]


def area_vectors(mesh):
    a, b, c = mesh.points[mesh.triangles].astype(np.float64).transpose(1, 0, 2)
    return np.cross(b - a, c - a) / 2


def area(mesh):
    return np.linalg.norm(area_vectors(mesh), axis=1).sum()


def enclosed_volume(mesh):
    """Positive if the triangles face outwards."""
    return (area_vectors(mesh) * mesh.points[mesh.triangles[:, 0]]).sum() / 3


def is_closed(mesh):
    """Whether each edge has two triangles, which run along it in opposite directions."""
    starts = mesh.triangles.astype(np.int64)
    ends = np.roll(starts, 1, axis=1)
    forth, back = np.sort(starts << 32 | ends, None), np.sort(ends << 32 | starts, None)
    return len(forth) > 0 and np.array_equal(forth, back) and (np.diff(forth) > 0).all()


def only_label(mesh, label):
    return mesh._replace(triangles=mesh.triangles[mesh.labels == label])
