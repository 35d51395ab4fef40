"""CuPy's and PyTorch's arrays stay on their GPU. The last few tests need none."""

import gc
import weakref

import isoslab
import numpy as np
import pytest
from isoslab import _dlpack, _gpu, _grid
from surfaces import assert_identical


class Library:
    def __init__(self, name):
        self.module = pytest.importorskip(name)
        self.is_torch = name == "torch"

    def upload(self, array):
        return self.module.from_numpy(array).cuda() if self.is_torch else self.module.asarray(array)

    def download(self, array):
        assert isinstance(array, self.module.Tensor if self.is_torch else self.module.ndarray)
        assert not self.is_torch or array.is_cuda
        return array.cpu().numpy() if self.is_torch else array.get()

    def assert_identical(self, mesh, expected):
        assert_identical([self.download(array) for array in mesh], expected)


@pytest.fixture(params=["cupy", "torch"])
def library(request, cuda):
    return Library(request.param)


def assert_stayed_on_the_gpu(result, samples):
    assert result.report.device == "cuda:0" and result.report.uploaded_bytes < samples.nbytes


class OnlyDLPack:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class OnlyInterface:
    def __init__(self, array):
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__


def test_a_mesh_on_the_gpu_has_the_picture_of_one_on_the_host(library, waves):
    on_gpu, on_host = (isoslab.contour(a, [99.5, 150.5]) for a in (library.upload(waves), waves))
    np.testing.assert_array_equal(on_gpu.picture((90, 70)).pixels, on_host.picture((90, 70)).pixels)
    assert on_gpu._repr_png_() == on_host._repr_png_()


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float16", "float32", "float64"])
def test_in_and_out_with_no_transfer(library, waves, dtype):
    array = waves.astype(dtype)
    mesh = isoslab.contour(library.upload(array), 127.5, spacing=(1, 2, 3))
    assert mesh.report.device == "cuda:0" and mesh.report.uploaded_bytes == 0
    library.assert_identical(mesh, isoslab.contour(array, 127.5, spacing=(1, 2, 3)))


@pytest.mark.parametrize("exact", [False, True])
def test_distances_are_made_and_left_on_the_gpu(library, waves, exact, monkeypatch):
    monkeypatch.setattr(_gpu, "download", None)
    speed = waves.astype("f4")
    for view, level in [
        (lambda a: a, 127.5),
        (lambda a: a[:, 2:, ::2], "otsu"),
        (lambda a: a.swapaxes(0, 2) > 127, None),
        (lambda a: a[3], 127.5),
    ]:
        options = {"exact": exact, "spacing": 0.5, "speed": None if exact else view(speed)}
        expected = isoslab.distance(view(waves), level, **options)
        found = isoslab.distance(view(library.upload(waves)), level, **options)
        np.testing.assert_array_equal(library.download(found), expected)
    if not exact:
        found = isoslab.distance(library.upload(waves), 99, speed=library.upload(waves))
        expected = isoslab.distance(waves, 99, speed=waves)
        np.testing.assert_array_equal(library.download(found), expected)


def test_pore_sizes_and_phases_of_an_array_on_the_gpu(library, waves):
    ours, expected = (
        isoslab.measure(a, 99, thickness=True) for a in (library.upload(waves), waves)
    )
    np.testing.assert_array_equal(library.download(ours.thickness), expected.thickness)
    ours, expected = (
        isoslab.measure(a // 90, by_label=True) for a in (library.upload(waves), waves)
    )
    assert (ours.phases, ours.contacts) == (expected.phases, expected.contacts)


@pytest.mark.parametrize(
    "view",
    [lambda a: a[1:], lambda a: a[:, 2:, ::2], lambda a: a.swapaxes(0, 2), lambda a: a > 127],
    ids=["offset", "strided", "transposed", "bool"],
)
def test_views(library, waves, view):
    mesh = isoslab.contour(view(library.upload(waves)))
    assert mesh.report.uploaded_bytes == 0
    library.assert_identical(mesh, isoslab.contour(view(waves)))


@pytest.mark.parametrize(
    "options",
    [
        {"step_size": 2},
        {"gradient_direction": "ascent"},
        {"cap": "below"},
        {"mask": np.indices((26, 31, 37)).sum(0) < 50},
        {"level": [100.5, 140.5]},
        {"level": "otsu"},
        {"largest_component": True},
        {"prepare": isoslab.Preparation(cylinder=(15, 18, 12), median=True, smooth=1)},
        {"values": True},
        {"allow_degenerate": False, "level": 127},
        {"by_label": True, "level": 127},
        {"device": "cpu"},
    ],
    ids=lambda options: next(iter(options)),
)
def test_options(library, waves, options):
    options = {"level": 127.5, **options}
    mesh = isoslab.contour(library.upload(waves), **options)
    library.assert_identical(mesh, isoslab.contour(waves, **options))
    if not options.keys() & {"mask", "by_label", "device"}:
        assert_stayed_on_the_gpu(mesh, waves)


def test_the_other_functions(library, waves):
    volume = isoslab.Volume(library.upload(waves))
    assert [library.download(array).shape for array in volume.contour(999)] == [(0, 3)] * 3
    for ours, expected in zip(volume.marching_cubes(127.5), isoslab.marching_cubes(waves, 127.5)):
        np.testing.assert_array_equal(library.download(ours), expected)
    distances = library.download(volume.distance(127.5))
    np.testing.assert_array_equal(distances, isoslab.distance(waves, 127.5))
    distances = library.download(isoslab.distance_to([[3, 4, 5]], like=volume))
    np.testing.assert_array_equal(distances, isoslab.distance_to([[3, 4, 5]], shape=waves.shape))


@pytest.mark.parametrize("axes", [(0, 0), (0, 2)], ids=["packed", "transposed"])
def test_a_volume_follows_its_array_once_it_is_modified(library, waves, axes):
    on_host = waves[:, :26, :26].astype("f4")
    array = library.upload(on_host).swapaxes(*axes)
    volume, on_host = isoslab.Volume(array), on_host.swapaxes(*axes)
    for _ in range(2):
        for level in (100.5, 127.5, "otsu"):
            library.assert_identical(volume.contour(level), isoslab.contour(on_host, level))
        found, expected = volume.measure(127.5), isoslab.measure(on_host, 127.5)
        assert found.connected_porosity == expected.connected_porosity
        array[:9], on_host[:9] = 0, 0
        volume.modified()


@pytest.mark.parametrize("axes", [(0, 0), (0, 2)], ids=["packed", "transposed"])
def test_measuring_and_preparing_stay_on_the_gpu(library, waves, axes):
    noise = np.random.default_rng(1).normal(0, 8, waves.shape)
    rock = (np.where(waves < 110, 60, 180) + noise).astype("u1")
    array, on_host = library.upload(rock).swapaxes(*axes), rock.swapaxes(*axes)
    found, expected = isoslab.measure(array), isoslab.measure(on_host)
    assert_stayed_on_the_gpu(found, rock)
    assert found.pore_voxels == np.count_nonzero(waves < 110)
    for name in ("threshold", "surface_area", "components", "connected_porosity"):
        assert getattr(found, name) == getattr(expected, name)
    steps = isoslab.Preparation(downsample=2, smooth=1)
    scan = isoslab.prepare(array, steps)
    assert_stayed_on_the_gpu(scan, rock)
    samples = library.download(scan.samples)
    np.testing.assert_array_equal(samples, isoslab.prepare(on_host, steps).samples)


def test_results_outlive_all_else(library, waves):
    view = isoslab.contour(library.upload(waves), 127.5).points[5:]
    isoslab.release_memory()
    gc.collect()
    for level in (126.5, 128.5):
        isoslab.contour(library.upload(waves), level)
    np.testing.assert_array_equal(library.download(view), isoslab.contour(waves, 127.5).points[5:])


def test_waits_for_work_on_another_stream(library, waves):
    cuda = library.module.cuda
    array, ballast = library.upload(waves), library.upload(np.ones(1 << 26, np.float32))
    isoslab.contour(array, 127.5)
    stream = cuda.stream(cuda.Stream()) if library.is_torch else cuda.Stream(non_blocking=True)
    with stream:
        array += 0  # Compiles the kernel.
        for _ in range(300):
            ballast *= ballast
        array += 1
        mesh = isoslab.contour(array, 127.5)
    library.assert_identical(mesh, isoslab.contour(waves + 1, 127.5))


@pytest.mark.parametrize("protocol", [OnlyDLPack, OnlyInterface])
def test_another_library_gets_device_arrays(library, waves, protocol):
    array, expected = library.upload(waves), isoslab.contour(waves, 127.5)
    mesh = isoslab.contour(protocol(array), 127.5)
    assert isinstance(mesh.points, isoslab.DeviceArray)
    shared = [library.module.from_dlpack(item) for item in mesh]
    assert shared[0].__cuda_array_interface__["data"][0] == mesh.points.address
    del mesh
    library.assert_identical(shared, expected)
    with pytest.raises(TypeError, match="CuPy's and PyTorch's"):
        isoslab.contour(protocol(array), 127.5, step_size=2)


def test_a_tensor_that_needs_gradients(cuda, ball):
    torch = pytest.importorskip("torch")
    expected = isoslab.contour(ball, 0)
    tensor = torch.tensor(ball, requires_grad=True)
    assert_identical(isoslab.contour(tensor, 0), expected)
    Library("torch").assert_identical(isoslab.contour(tensor.cuda(), 0), expected)


def test_host_memory_by_dlpack(waves):
    assert_identical(isoslab.contour(OnlyDLPack(waves), 127.5), isoslab.contour(waves, 127.5))


def test_only_a_volumes_own_device_memory_has_its_handle(waves):
    volume = isoslab.Volume(waves)
    own, copy = (
        _gpu.DeviceArray(address, waves.shape, waves.strides, waves.dtype, "cuda:0", None)
        for address in (4096, 65536)
    )
    volume._view = own
    assert _grid.handle_of(volume, _grid.samples_of(volume, {})) == volume._handle != 0
    assert _grid.handle_of(volume, copy) == _grid.handle_of(volume, waves) == 0


def test_an_address_that_no_gpu_has_is_refused(waves):
    class Pretender:
        __cuda_array_interface__ = waves.__array_interface__

    with pytest.raises(isoslab.DeviceError, match="said to be on a CUDA device"):
        isoslab.contour(Pretender(), 127.5)


@pytest.mark.parametrize("dtype", ["u1", "i2", "u8", "f2", "f8"])
def test_reading_numpys_capsules(dtype):
    array = np.zeros((4, 5, 6), dtype)[1:, ::2].transpose(2, 0, 1)
    capsule = array.__dlpack__()
    interface = _dlpack.interface_of(capsule)
    assert np.dtype(interface.pop("typestr")) == array.dtype
    assert interface == {key: array.__array_interface__[key] for key in interface}


def test_a_capsule_names_the_gpu_and_holds_the_memory():
    host = np.zeros((7, 3), np.int32)
    array = isoslab.DeviceArray(host.ctypes.data, (7, 3), (12, 4), host.dtype, "cuda:2", host)
    capsule, address, memory = array.__dlpack__(stream=1), host.ctypes.data, weakref.ref(host)
    del array, host
    tensor = _dlpack.tensor_in(capsule)
    assert (tensor.data, tensor.device_type, tensor.device_id) == (address, 2, 2)
    assert (tensor.shape[:2], tensor.code, tensor.bits) == ([7, 3], 0, 32)
    assert memory() is not None
    del tensor, capsule
    assert memory() is None
