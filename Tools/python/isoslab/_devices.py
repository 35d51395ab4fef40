"""The devices of this machine."""

from __future__ import annotations

from dataclasses import dataclass

from ._native import library


@dataclass(frozen=True)
class Device:
    name: str  # what `device=` takes
    description: str
    memory: int  # bytes; 0 for a device that works in host memory
    is_gpu: bool
    has_float64: bool
    caveat: str | None  # why its bytes may differ from other devices'


def devices() -> list[Device]:
    """The first call loads the GPU drivers, which can take a second."""
    found = [library.isoslab_device_at(i).contents for i in range(library.isoslab_device_count())]
    return [
        Device(
            device.name.decode(),
            device.description.decode(errors="replace"),
            device.memory_bytes,
            bool(device.is_gpu),
            bool(device.has_float64),
            device.caveat.decode() if device.caveat else None,
        )
        for device in found
    ]
