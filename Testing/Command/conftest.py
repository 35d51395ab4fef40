"""Every test runs in an empty folder, and on each of ISOSLAB_TEST_DEVICES if it takes `device`."""

import os
import shutil

import pytest

pytest.register_assert_rewrite("running", "meshes")

from running import DEVICES, IS_SANITIZED, run

# PoCL's compiler swaps in a signal stack of its own, which AddressSanitizer then fails to free.
os.environ["ASAN_OPTIONS"] = "use_sigaltstack=0:" + os.environ.get("ASAN_OPTIONS", "")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    shutil.rmtree(tmp_path)


@pytest.fixture(params=DEVICES)
def device(request):
    """One that ISOSLAB_TEST_DEVICES does not list may be absent, unless it is required."""
    name = request.param
    if name not in DEVICES and IS_SANITIZED:
        pytest.skip(f"{name} takes too long under a sanitizer")
    if name not in DEVICES and f"\n{name}:" not in "\n" + run("devices").stdout:
        assert name not in os.environ.get("ISOSLAB_REQUIRE_DEVICES", ""), f"no {name} device"
        pytest.skip(f"there is no {name} device")
    return name
