"""Distance fields beside those of SciPy and scikit-fmm."""

import os
import zipfile
from pathlib import Path

import pytest

np = pytest.importorskip("numpy")
ndimage = pytest.importorskip("scipy.ndimage")
isoslab = pytest.importorskip("isoslab")


@pytest.fixture(params=["cpu", "cuda", "opencl"])
def device(request):
    try:
        isoslab.distance(np.eye(2), device=request.param)
    except isoslab.DeviceError as error:
        if request.param in os.environ.get("ISOSLAB_REQUIRE_DEVICES", "cpu"):
            raise
        pytest.skip(str(error))
    return request.param


@pytest.fixture
def skfmm():
    return pytest.importorskip("skfmm")


@pytest.mark.parametrize(
    "shape", [(40, 50, 70), (1500, 5, 7), (6, 2100, 9), (4, 7, 3000), (1100, 1030)]
)
@pytest.mark.parametrize("share", [1e-4, 0.02, 0.7])
def test_exact_transform_equals_scipys(device, shape, share):
    mask = np.random.default_rng(1).random(shape) < share
    mask.flat[5] = True
    expected = ndimage.distance_transform_edt(~mask).astype(np.float32)
    field = isoslab.distance(mask, exact=True, signed=False, device=device)
    # Squares beyond 2^24 would be rounded before the root; there are none here.
    np.testing.assert_array_equal(field, expected)


@pytest.mark.parametrize("spacing", [(0.7, 1.3, 0.31), (1000, 1, 33.3), (2e-6, 1e-6, 1e-6)])
def test_signed_exact_transform_with_unequal_spacing(device, spacing):
    mask = ndimage.gaussian_filter(np.random.default_rng(2).normal(size=(20, 1100, 23)), 3) > 0.03
    expected = ndimage.distance_transform_edt(~mask, spacing) - ndimage.distance_transform_edt(
        mask, spacing
    )
    field = isoslab.distance(mask, spacing=spacing, exact=True, device=device)
    np.testing.assert_allclose(field, expected, rtol=3e-7)


def test_exact_transform_of_a_real_rock(device):
    archive = Path(os.environ.get("ISOSLAB_DATA_DIR", "")) / "rock" / "berea.zip"
    if not archive.exists():
        pytest.skip("needs ISOSLAB_DATA_DIR")
    with zipfile.ZipFile(archive) as files, files.open("berea.tif") as samples:
        samples.read(181)  # the header
        solid = np.frombuffer(samples.read(10 * 400 * 400), np.uint8).reshape(10, 400, 400)
    field = isoslab.distance(solid, exact=True, signed=False, device=device)
    np.testing.assert_array_equal(
        field, ndimage.distance_transform_edt(solid == 0).astype(np.float32)
    )
    assert field.max() > 5


def test_point_source_as_first_order_fast_marching(device, skfmm):
    levels = np.ones((65, 65, 65))
    levels[32, 32, 32] = 0
    field = isoslab.distance(levels, 0, device=device)
    np.testing.assert_allclose(field, skfmm.distance(levels, order=1), atol=3e-4, rtol=0)


def test_travel_times_as_first_order_fast_marching(device, skfmm):
    random = np.random.default_rng(3)
    spacing, shape = (1.5, 1.0, 0.6), (20, 31, 42)
    speed = random.uniform(0.5, 2, shape) * (random.random(shape) > 0.2)
    levels = np.ones(shape)
    levels[3, 4, 5], speed[3, 4, 5] = 0, 1
    expected = skfmm.travel_time(np.ma.masked_array(levels, speed == 0), speed, dx=spacing, order=1)
    field = isoslab.distance(levels, 0, spacing=spacing, speed=speed, device=device)
    np.testing.assert_allclose(field, expected.filled(np.inf), rtol=1e-5)


def test_level_set_is_near_fast_marching_and_no_less_accurate(device, skfmm):
    z, y, x = np.indices((40, 45, 50))
    exact = np.sqrt((x - 24.3) ** 2 + (y - 21.1) ** 2 + (z - 19.6) ** 2) - 11
    levels = exact * (exact + 22)
    expected = skfmm.distance(levels, order=1)
    field = isoslab.distance(levels, 0, device=device)
    # Only the seeds differ. One that is measured along a single axis can be 0.43 cells too far.
    np.testing.assert_allclose(field, expected, atol=0.5, rtol=0)
    assert np.abs(field - exact).mean() <= np.abs(expected - exact).mean()
