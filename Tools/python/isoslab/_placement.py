"""Where an array's samples lie in space."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _bindings as c
from ._samples import C_ORDER

_IDENTITY = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)


class Placement(NamedTuple):
    """Sample `index` lies at anchor + direction @ (spacing * (start + index)).

    A part of a volume keeps the anchor and counts from `start`, so that its points have the bits
    of the whole's.
    """

    spacing: tuple[float, ...]
    anchor: tuple[float, ...]
    start: tuple[int, ...] = (0, 0, 0)
    direction: tuple[float, ...] = _IDENTITY  # row-major, with a column for each axis of the array
    unit: str = ""
    space: str = ""

    def matrix(self) -> NDArray[np.float64]:
        return np.array(self.direction).reshape(3, 3)

    def _position(self, index: Sequence[int]) -> tuple[float, ...]:
        if not any(index):
            return self.anchor
        return tuple((self.anchor + self.matrix() @ np.multiply(self.spacing, index)).tolist())

    def origin(self) -> tuple[float, ...]:
        """The position of the first sample."""
        return self._position(self.start)

    def part(self, firsts: Sequence[int], steps: Sequence[int]) -> Placement:
        start, rest = zip(*(divmod(a + b, n) for a, b, n in zip(self.start, firsts, steps)))
        spacing = tuple(length * n for length, n in zip(self.spacing, steps))
        return self._replace(spacing=spacing, anchor=self._position(rest), start=start)

    def describe(self, shape: Sequence[int], order: tuple[int, ...] = C_ORDER) -> c.Volume:
        """The library's x is the fastest axis; its direction matrix turns that into the array's."""
        return c.Volume.from_buffer_copy(_described(self, tuple(shape), order))


@functools.lru_cache  # Filling in a struct would be a good part of a small call's time.
def _described(place: Placement, shape: tuple[int, ...], order: tuple[int, ...]) -> bytes:
    axes = order[::-1]
    volume = c.Volume(
        dims=tuple(shape[axis] for axis in axes),
        start=tuple(place.start[axis] for axis in axes),
        spacing=tuple(place.spacing[axis] for axis in axes),
        origin=place.anchor,
        direction=tuple(place.direction[3 * row + axis] for row in C_ORDER for axis in axes),
    )
    return bytes(volume)


def placement_of(volume: c.Volume, unit: str = "", space: str = "") -> Placement:
    """For the array whose last axis is the volume's x."""
    direction = tuple(volume.direction[3 * row + 2 - axis] for row in C_ORDER for axis in C_ORDER)
    spacing, start = tuple(volume.spacing[::-1]), tuple(volume.start[::-1])
    return Placement(spacing, tuple(volume.origin), start, direction, unit, space)
