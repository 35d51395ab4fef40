"""Ways to compare meshes."""

import numpy as np


def assert_identical(mesh, expected):
    assert len(expected.triangles) > 0
    for ours, theirs in zip(mesh, expected):
        assert ours.dtype == theirs.dtype
        np.testing.assert_array_equal(ours, theirs)


def assert_same_points(points, expected):
    assert len(points) == len(expected) > 0
    ours, theirs = (np.asarray(rows, np.float64) for rows in (points, expected))
    squares = (ours**2).sum(1)[:, None] + (theirs**2).sum(1) - 2 * ours @ theirs.T
    assert max(squares.min(0).max(), squares.min(1).max()) < 1e-7


def enclosed_volume(points, triangles):
    """Positive if the triangles wind counter-clockwise, seen from outside."""
    return np.linalg.det(points[triangles].astype(np.float64)).sum() / 6


def is_closed(triangles):
    edges = np.concatenate([triangles[:, [0, 1]], triangles[:, [1, 2]], triangles[:, [2, 0]]])
    return len(edges) > 0 and sorted(map(tuple, edges)) == sorted(map(tuple, edges[:, ::-1]))
