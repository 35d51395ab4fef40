"""The checker of finished meshes notices each kind of damage, in shapes with known answers."""

import numpy as np
import pytest
from guarantees import assert_guarantees, assert_sound, change, facts, write_ply

OCTAHEDRON = np.vstack([np.eye(3), -np.eye(3)])
FACES = np.array(
    [[0, 1, 2], [1, 3, 2], [3, 4, 2], [4, 0, 2], [1, 0, 5], [3, 1, 5], [4, 3, 5], [0, 4, 5]]
)
SQUARE = np.array([[0, 0, 0], [4, 0, 0], [4, 4, 0], [0, 4, 0], [2, 2, 0]], float)
FAN = [[0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4]]


def two_octahedra(shift, **arrays):
    points = np.vstack([OCTAHEDRON, OCTAHEDRON + shift])
    return write_ply("two.ply", points, np.vstack([FACES, FACES + 6]), **arrays)


def moved(points, index, to):
    return np.array([to if i == index else point for i, point in enumerate(points)], float)


def test_facts_of_sound_shapes():
    found = facts(two_octahedra([3, 0, 0]))
    assert_sound(found)
    assert (found["components"], found["euler"], found["slivers"]) == (2, 4, 0)
    assert (found["volume"], found["area"]) == pytest.approx((8 / 3, 8 * 3**0.5))


def test_crossing_touching_and_welding():
    assert facts(two_octahedra([0.9, 0.2, 0.1]))["crossings"] > 0
    assert facts(two_octahedra([1.5, 0.25, 0.25]))["crossings"] > 0  # a corner lies in a face
    assert facts(two_octahedra([1.5, 0.25, 0.25 + 2**-20]))["crossings"] == 0
    assert facts(two_octahedra([2 + 1e-9, 0, 0]))["pinched_points"] == 1
    assert facts(two_octahedra([1, 1, 0]))["branching_edges"] == 1
    assert facts(write_ply("fold.ply", moved(SQUARE, 4, [5, 2, 0]), FAN))["crossings"] > 0


def test_labels_may_touch_but_not_cross():
    labels = np.repeat(np.int32([1, 2]), 6)
    assert_sound(found := facts(two_octahedra([1, 1, 0], Label=labels)))
    assert found["label_crossings"] == 0
    assert facts(two_octahedra([0.9, 0.2, 0.1], Label=labels))["label_crossings"] > 0


def test_a_distance_within_faces_is_found():
    """The two ways of splitting a bent square have the same corners and borders."""
    points = np.array([[-1, 0, 0], [0, -1, 0.2], [1, 0, 0], [0, 1, 0.2]])
    first = write_ply("first.ply", points, [[0, 1, 2], [0, 2, 3]])
    second = write_ply("second.ply", points, [[0, 1, 3], [1, 2, 3]])
    found = change(first, second, 0.1)
    assert found["distance"] == pytest.approx(0.2 / 1.04**0.5, abs=0.02)
    assert found["violations"].startswith("the surface moved")
    assert_guarantees(first, second, 0.2)


def test_each_broken_guarantee_is_named():
    whole = write_ply("whole.ply", OCTAHEDRON, FACES)
    square = write_ply("square.ply", SQUARE, FAN)
    assert_guarantees(square, write_ply("less.ply", SQUARE[:4], [[0, 1, 2], [0, 2, 3]]), 0)
    for before, points, triangles, words in [
        (whole, OCTAHEDRON, FACES[1:], ["Euler number", "open edges", "a border"]),
        (whole, OCTAHEDRON, FACES[:, ::-1], ["inside out", "flipped triangles"]),
        (two_octahedra([3, 0, 0]), OCTAHEDRON, FACES, ["components", "the surface"]),
        (square, moved(SQUARE, 4, [2, 2, 0.01]), FAN, ["a cap"]),
        (square, moved(SQUARE, 0, [0.01, 0.01, 0]), FAN, ["an edge of the box"]),
        (square, moved(SQUARE, 4, [4.05, 2, 0]), FAN, ["flipped triangles", "crossings"]),
        (square, moved(SQUARE, 4, [4, 2, 0]), FAN, ["without area"]),
        (square, SQUARE, [[0, 1, 2], [0, 2, 3]], ["unused points"]),
        (square, SQUARE, [*FAN[:3], [0, 3, 4]], ["not manifold", "defects after welding"]),
    ]:
        found = change(before, write_ply("after.ply", points, triangles), 0.1)["violations"]
        assert [word for word in words if word not in found] == []


def test_a_point_outside_the_box_is_a_violation():
    inside = write_ply(
        "inside.ply", [[0.1, 0.1, 0.9], [0.9, 0.1, 0.5], [0.1, 0.9, 0.5]], [[0, 1, 2]]
    )
    beyond = write_ply(
        "beyond.ply", [[0.1, 0.1, 1.1], [0.9, 0.1, 0.5], [0.1, 0.9, 0.5]], [[0, 1, 2]]
    )
    assert_guarantees(inside, beyond, 0.3, (0, 0, 0, 2, 2, 2))
    assert (
        change(inside, beyond, 0.3, (0, 0, 0, 1, 1, 1))["violations"]
        == "a point has left the box\n"
    )
