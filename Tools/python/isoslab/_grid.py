"""An array with its place in space, and the steps that prepare a raw scan."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Union

import numpy as np
from numpy.typing import NDArray

from . import _bindings as c
from . import _gpu
from ._context import Call, Context, Settings, thread_context, whole
from ._errors import ArgumentError
from ._native import library
from ._placement import Placement
from ._samples import Samples, core_type, is_packed, memory_order, triple
from ._streams import ArrayStream, Stream, is_lazy

Triple = Union[float, Sequence[float], NDArray[Any], None]
_IN_INDICES = Placement((1.0, 1.0, 1.0), (0.0, 0.0, 0.0))


@dataclass(frozen=True)
class Preparation:
    """Steps that a raw scan goes through first, slab by slab, in the order of these members.

    downsample: averages cubes of this side.
    cylinder: "auto", or the centre's indices along axes 1 and 2 and the radius, in samples, of a
        plug that lies along axis 0. What is outside it counts as neither phase.
    beam_hardening: flattens the solid's brightness about the plug's axis.
    median: filters over 3x3x3 samples.
    smooth: the sigma of a Gaussian, in samples.
    """

    downsample: int = 1
    cylinder: Literal["auto"] | tuple[float, float, float] | None = None
    beam_hardening: bool = False
    median: bool = False
    smooth: float = 0.0


def attach_preparation(volume: c.Volume, steps: Preparation | None) -> None:
    if steps is None:
        return
    preparation = c.Preparation(
        downsample=whole("downsample", steps.downsample, 1, 2**31 - 1),
        beam_hardening=bool(steps.beam_hardening),
        median=bool(steps.median),
        smooth_sigma=float(steps.smooth),
    )
    if isinstance(steps.cylinder, str) and steps.cylinder == "auto":
        preparation.cylinder = c.CYLINDER_AUTO
    elif steps.cylinder is not None:
        if np.shape(steps.cylinder) != (3,):
            raise ArgumentError(f'cylinder must be "auto" or 3 numbers, not {steps.cylinder!r}')
        y, x, preparation.cylinder_radius = triple("cylinder", steps.cylinder)
        centre = x + volume.start[0], y + volume.start[1]
        preparation.cylinder, preparation.cylinder_centre = c.CYLINDER_GIVEN, centre
    volume.preparation = ctypes.pointer(preparation)


def prepared(call: Call, volume: c.Volume) -> c.Volume:
    """The type and extent of what the library works on."""
    if not volume.preparation:
        return volume
    result = c.Volume()
    call.check(library.isoslab_describe_prepared(call.context, volume, result))
    return result


def _detached(data: Any) -> Any:
    if not _gpu.is_torch(data):
        return data
    is_bfloat = data.dtype is sys.modules["torch"].bfloat16  # which NumPy cannot name
    return data.detach().float() if is_bfloat else data.detach()


def as_array(data: Any, settings: Settings | None = None) -> NDArray[Any]:
    """On the host."""
    if type(data) is np.ndarray:
        core_type(data.dtype)
        return data
    if isinstance(data, Stream):
        return data.load(settings or {})
    data = _detached(data)
    if _gpu.is_on_gpu(data):
        data = _gpu.download(data)
    elif hasattr(data, "__dlpack__") and not hasattr(data, "__array__"):
        data = np.from_dlpack(data)
    if np.ma.is_masked(data):
        # The values under the mask are fill values, which would make false surfaces.
        data = data.astype(np.promote_types(data.dtype, np.float32)).filled(np.nan)
    array = np.asarray(data)
    core_type(array.dtype)
    return array


def _on_host(data: Any) -> NDArray[Any] | Stream:
    if type(data) is np.ndarray or not (isinstance(data, Stream) or is_lazy(data)):
        return as_array(data)
    return data if isinstance(data, Stream) else ArrayStream(data)


class Grid:
    """What the functions work on. Without a handle, nothing of it stays on a device."""

    def __init__(self, data: Any, spacing: Triple, origin: Triple, may_be_flat: bool = False):
        self._take(data)
        count = len(self.shape)
        if count != 3 and not (may_be_flat and count == 2):
            axes = "2 or 3" if may_be_flat else "3"
            raise ArgumentError(f"the volume must have {axes} axes, but its shape is {self.shape}")
        self._place = _IN_INDICES
        if spacing is not None or origin is not None or count != 3:
            self._place = Placement(
                triple("spacing", 1 if spacing is None else spacing, count),
                triple("origin", 0 if origin is None else origin, count),
            )
        self._handle = 0
        self._settings: Settings = {}
        self._context: Context | None = None

    @property
    def spacing(self) -> tuple[float, ...]:
        """The distance between samples along each of the array's axes."""
        return self._place.spacing

    @property
    def origin(self) -> tuple[float, ...]:
        """The position of the first sample."""
        return self._place.origin()

    @property
    def unit(self) -> str:
        """Of lengths; "" if it is not known."""
        return self._place.unit

    @property
    def space(self) -> str:
        """The anatomical space, such as "left-posterior-superior"; "" if there is none."""
        return self._place.space

    def _take(self, data: Any) -> None:
        data = _detached(data)
        is_on_gpu = _gpu.is_on_gpu(data)
        # On a GPU the array stays in its own library, which results are then given in.
        self._array: Any = data if is_on_gpu else _on_host(data)
        self._view = _gpu.view(data) if is_on_gpu else None
        if self._view:
            core_type(self._view.dtype)  # Refuses what the library cannot take.
        self.shape: tuple[int, ...] = (self._view or self._array).shape
        # A masked array of bools has become one of floats.
        given = data if isinstance(data, np.ndarray) else self._view or self._array
        self._is_bool = given.dtype.kind == "b"


def as_grid(volume: Any, spacing: Triple, origin: Triple, may_be_flat: bool = False) -> Grid:
    if not isinstance(volume, Grid):
        return Grid(volume, spacing, origin, may_be_flat)
    if spacing is not None or origin is not None:
        raise ArgumentError("a Volume has its own spacing and origin")
    return volume


def as_slices(grid: Grid) -> Grid:
    """A 2D grid as a volume of one slice, and any other as it is."""
    if len(grid.shape) == 3:
        return grid
    array = grid._array if _gpu.can_compute_with(grid._array) else as_array(grid._array)
    return Grid(array[None], grid.spacing[-1:] + grid.spacing, (0, *grid.origin))


def context_and_settings(grid: Grid, settings: Settings) -> tuple[Context, Settings]:
    if grid._context is None:
        return thread_context(), {**grid._settings, **settings}
    grid._context = grid._context.for_this_process()
    return grid._context, {**grid._settings, **settings}


def handle_of(grid: Grid, samples: Samples) -> int:
    """0 unless these are all the grid's samples, in its own memory: a copy's order may differ."""
    is_own = samples is grid._view if grid._view else samples.shape == grid.shape
    return grid._handle if is_own else 0


def host_samples(grid: Grid, step: int = 1) -> NDArray[Any] | Stream:
    """Every nth sample, in host memory or as a stream."""
    return _on_host(grid._array)[::step, ::step, ::step]


def samples_of(
    grid: Grid, settings: Settings, step: int = 1, in_any_order: bool = False
) -> Samples:
    """Every nth sample. Those on a GPU stay there, packed, and the settings are turned to it."""
    view = grid._view
    device = str(settings.get("device", "auto"))
    if not view or 0 in view.shape or device not in ("auto", "cuda", view.device):
        return host_samples(grid, step)
    settings["device"] = view.device
    if step == 1 and is_packed(view.transpose(memory_order(view)) if in_any_order else view):
        return view
    return _gpu.view(_gpu.packed_copy(grid._array, step))
