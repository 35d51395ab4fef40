"""A volume that stays on its device from call to call."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._context import Context, Settings
from ._contour import contour, marching_cubes
from ._distance import distance
from ._grid import Grid, Triple
from ._measure import measure
from ._native import library
from ._prepare import prepare
from ._samples import C_ORDER, memory_order, pack

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class Volume(Grid):
    """Keeps a 3D array on the GPU, if it fits, so that a new level uploads nothing.

    The settings are the defaults of its methods. After changing the array, call modified().
    """

    def __init__(
        self,
        array: Any,
        *,
        spacing: Triple = None,
        origin: Triple = None,
        **settings: Unpack[Settings],
    ) -> None:
        super().__init__(array, spacing, origin)
        self._source = array
        self._settings = settings
        self._context = Context()
        self._context.run(lambda call: None, settings)  # Refuses bad settings now.
        self.modified()

    def modified(self) -> None:
        """Takes the array's samples anew."""
        self._take(self._source)
        if not self._view:
            # Only packed samples can stay on a device.
            order = memory_order(self._array)
            packed = pack(self._array.transpose(order))
            self._array = packed.transpose([order.index(axis) for axis in C_ORDER])
        self._handle = library.isoslab_new_handle()

    def release(self) -> None:
        """Frees its GPU memory, threads and buffers. A later call takes them again."""
        self._context = Context()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.release()

    contour = contour
    marching_cubes = marching_cubes
    prepare = prepare
    measure = measure
    distance = distance
