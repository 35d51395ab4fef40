"""Where an array's samples lie in space."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _bindings as c
from ._samples import C_ORDER

_IDENTITY = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)


@functools.lru_cache
def _direction(direction: tuple[float, ...], order: tuple[int, ...]) -> Any:
    columns = order[::-1]
    return (ctypes.c_double * 9)(*(direction[3 * row + i] for row in C_ORDER for i in columns))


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
        z, y, x = order
        spacing, start = self.spacing, self.start
        volume = c.Volume(
            dims=(shape[x], shape[y], shape[z]),
            spacing=(spacing[x], spacing[y], spacing[z]),
            origin=self.anchor,
            direction=_direction(self.direction, order),
        )
        if start != (0, 0, 0):
            volume.start = start[x], start[y], start[z]
        return volume


def placement_of(volume: c.Volume, unit: str = "", space: str = "") -> Placement:
    """For the array whose last axis is the volume's x."""
    direction = tuple(volume.direction[3 * row + 2 - axis] for row in C_ORDER for axis in C_ORDER)
    spacing, start = tuple(volume.spacing[::-1]), tuple(volume.start[::-1])
    return Placement(spacing, tuple(volume.origin), start, direction, unit, space)
