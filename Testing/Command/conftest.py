"""Every test runs in an empty folder, and on each of ISOSLAB_TEST_DEVICES if it takes `device`."""

import os
import shutil

import pytest

pytest.register_assert_rewrite("running", "meshes")

# PoCL's compiler swaps in a signal stack of its own, which AddressSanitizer then fails to free.
os.environ["ASAN_OPTIONS"] = "use_sigaltstack=0:" + os.environ.get("ASAN_OPTIONS", "")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    shutil.rmtree(tmp_path)


@pytest.fixture(params=os.environ.get("ISOSLAB_TEST_DEVICES", "cpu").split())
def device(request):
    return request.param
