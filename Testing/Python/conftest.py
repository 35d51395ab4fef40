import os

import isoslab
import numpy as np
import pytest


def require_device(name):
    """Skips without that back end, unless ISOSLAB_REQUIRE_DEVICES names it."""
    if not any(device.name.startswith(name) for device in isoslab.devices()):
        assert name not in os.environ.get("ISOSLAB_REQUIRE_DEVICES", ""), f"no {name} device"
        pytest.skip(f"there is no {name} device")
    return name


@pytest.fixture(params=["cuda", "opencl"])
def gpu(request):
    return require_device(request.param)


@pytest.fixture
def cuda():
    return require_device("cuda")


@pytest.fixture
def ball():
    """Falls outwards, off the centre of unequal axes. Its surface at 0 has radius 7.3."""
    i, j, k = np.indices((20, 24, 29))
    return (7.3 - np.sqrt((i - 9.1) ** 2 + (j - 11.2) ** 2 + (k - 15.3) ** 2)).astype(np.float32)


@pytest.fixture
def waves():
    """Its surface at 127.5 runs through the whole volume and out of its faces."""
    i, j, k = np.indices((26, 31, 37))
    return (127 + 42 * (np.sin(0.61 * i) + np.sin(0.43 * j + 1) + np.sin(0.37 * k))).astype("u1")
