"""A volume with its place in space, which stays on its device or streams from its source."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._context import Context, Settings
from ._contour import contour, marching_cubes
from ._distance import distance
from ._errors import ArgumentError
from ._flow import flow
from ._grid import Grid, Triple, as_array
from ._measure import measure
from ._native import library
from ._placement import Placement
from ._prepare import prepare
from ._samples import C_ORDER, memory_order, pack
from ._save_volume import save_volume
from ._source import FileInfo, FileStream
from ._streams import Stream
from ._write_contour import write_contour

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


def _by_axis(index: Any) -> tuple[Any, ...]:
    """An entry for each of the three axes."""
    entries = list(index) if isinstance(index, tuple) else [index]
    gap = next((i for i, entry in enumerate(entries) if entry is Ellipsis), len(entries))
    before, after = entries[:gap], entries[gap + 1 :]
    if len(before) + len(after) > 3:
        raise IndexError(f"a volume has 3 axes, so {index!r} has too many indices")
    return (*before, *[slice(None)] * (3 - len(before) - len(after)), *after)


def _rising(entry: Any, length: int) -> tuple[slice, Any]:
    """The rising slice that holds an integer or a slice, and the index that then gives that."""
    if isinstance(entry, slice):
        indices = range(length)[entry]
        if indices.step > 0:
            return slice(indices.start, indices.stop, indices.step), slice(None)
        indices = indices[::-1] or range(0)
        return slice(indices.start, indices.stop, indices.step), slice(None, None, -1)
    if isinstance(entry, bool) or np.ndim(entry) or not hasattr(entry, "__index__"):
        raise IndexError(f"a volume takes integers and slices, not {entry!r}; see np.asarray()")
    if not -length <= operator.index(entry) < length:
        raise IndexError(f"index {entry} is outside an axis of length {length}")
    first = operator.index(entry) % length
    return slice(first, first + 1, 1), 0


class Volume(Grid):
    """A 3D array in space. Sample `index` lies at origin + direction @ (spacing * index).

    An array in memory stays on the GPU, if it fits, so that a new level uploads nothing. After
    changing it, call modified(). A file from isoslab.open(), or an array of zarr, dask, h5py or the
    like, streams within the host budget. The settings are the defaults of the methods.
    """

    ndim = 3

    def __init__(
        self,
        array: Any,
        *,
        spacing: Triple = None,
        origin: Triple = None,
        direction: Any = None,
        unit: str = "",
        **settings: Unpack[Settings],
    ) -> None:
        if isinstance(array, Grid):
            raise ArgumentError("this is a Volume already; see its methods load() and like()")
        super().__init__(array, spacing, origin)
        self._place = self._place._replace(unit=unit)
        if direction is not None:
            if np.shape(direction) != (3, 3):
                raise ArgumentError(f"direction must be a 3x3 matrix, not {direction!r}")
            self._place = self._place._replace(direction=tuple(map(float, np.ravel(direction))))
        self._source = array
        self._settings = settings
        self._context = Context()
        self._context.run(lambda call: None, settings)  # Refuses bad settings now.
        self._keep()

    def _keep(self) -> None:
        if isinstance(self._array, Stream):
            return
        if not self._view:
            # Only packed samples can stay on a device.
            order = memory_order(self._array)
            packed = pack(self._array.transpose(order))
            self._array = packed.transpose([order.index(axis) for axis in C_ORDER])
        self._handle = library.isoslab_new_handle()

    def modified(self) -> None:
        """Takes the array's samples anew."""
        self._take(self._source)
        self._keep()

    def release(self) -> None:
        """Frees its GPU memory, threads, buffers and open files. A later call takes them again."""
        self._context = Context()
        if isinstance(self._array, FileStream):
            self._array.file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.release()

    @property
    def dtype(self) -> np.dtype[Any]:
        dtype: np.dtype[Any] = (self._view or self._array).dtype
        return dtype

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def direction(self) -> NDArray[np.float64]:
        """Each column is the direction in space of one of the array's axes."""
        return self._place.matrix()

    @property
    def affine(self) -> NDArray[np.float64]:
        """The 4x4 matrix from an index to its position."""
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = self.direction * self.spacing, self.origin
        return matrix

    @property
    def file(self) -> FileInfo | None:
        """What else its file tells, if it streams from one."""
        return self._array.file.info if isinstance(self._array, FileStream) else None

    def __repr__(self) -> str:
        source = f" from {self.file.format}" if self.file else ""
        spacing = f"{', '.join(f'{length:g}' for length in self.spacing)} {self.unit}".strip()
        return f"<isoslab.Volume {self.shape} {self.dtype}{source}, spacing {spacing}>"

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Any:
        """Rising slices give a Volume that keeps its place. Any other index reads an array."""
        box, rest = zip(*map(_rising, _by_axis(index), self.shape))
        place = self._place.part([cut.start for cut in box], [cut.step for cut in box])
        if all(entry == slice(None) for entry in rest):
            return placed_volume(self._array[box], place, self._settings)
        return as_array(self._array[box], self._settings)[rest]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        is_new = isinstance(self._array, Stream) or self._view is not None
        if copy is False and is_new:
            raise ValueError("the volume's samples are not in host memory, so they must be copied")
        array = as_array(self._array, self._settings)
        return array.astype(dtype or array.dtype, copy=bool(copy) and not is_new)

    def like(self, array: Any) -> Volume:
        """Other samples of the same shape in the same place, such as a distance field or a mask."""
        volume = placed_volume(array, self._place, self._settings)
        if volume.shape != self.shape:
            raise ArgumentError(f"the array's shape is {volume.shape}, unlike {self.shape}")
        return volume

    def load(self) -> Volume:
        """The same volume in memory, from where a GPU can keep it."""
        return self.like(np.asarray(self)) if isinstance(self._array, Stream) else self

    contour = contour
    marching_cubes = marching_cubes
    write_contour = write_contour
    prepare = prepare
    save = save_volume
    measure = measure
    flow = flow
    distance = distance


def placed_volume(samples: Any, place: Placement, settings: Settings) -> Volume:
    volume = Volume(samples, **settings)
    volume._place = place
    return volume
