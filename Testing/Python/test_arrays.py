"""Arrays of any layout go in, and the library's own buffers come out."""

import gc
import pickle
import tracemalloc

import isoslab
import numpy as np
import pytest
from surfaces import assert_identical, assert_same_points, enclosed_volume


def unaligned(array):
    memory = np.zeros(2 * array.size + 1, np.uint8)[1:].view(np.uint16).reshape(array.shape)
    memory[...] = array
    return memory


SAME_ORDER = {
    "strided": lambda a: np.repeat(a, 2, axis=2)[:, :, ::2],
    "cropped": lambda a: np.pad(a, 2)[2:-2, 2:-2, 2:-2],
    "reversed": lambda a: a[::-1, :, ::-1].copy()[::-1, :, ::-1],
    "channel": lambda a: np.stack([a * 0, a], axis=-1)[..., 1],
    "big-endian": lambda a: a.astype(">u2"),
    "unaligned": unaligned,
    "half": lambda a: a.astype(np.float16),
    "read-only": lambda a: np.frombuffer(a.tobytes(), a.dtype).reshape(a.shape),
}


@pytest.mark.parametrize("layout", SAME_ORDER)
def test_a_layout_does_not_change_the_bytes(waves, layout):
    array, expected = SAME_ORDER[layout](waves), isoslab.contour(waves, 127.5)
    assert_identical(isoslab.contour(array, 127.5), expected)
    assert_identical(isoslab.Volume(array).contour(127.5), expected)
    assert_identical(isoslab.contour(array, 127.5, mask=waves < 256), expected)


@pytest.mark.parametrize("axes", [(2, 1, 0), (1, 0, 2), (1, 2, 0), (2, 0, 1), (0, 2, 1)])
@pytest.mark.parametrize("stride", [1, 2])
def test_any_order_of_axes_in_memory_gives_the_same_surface(ball, axes, stride):
    memory = np.repeat(ball.transpose(axes), stride, axis=2).copy()[:, :, ::stride]
    array, spacing = memory.transpose(np.argsort(axes)), (1, 2, 3)
    expected = isoslab.contour(ball, 0, spacing=spacing)
    volume = isoslab.Volume(array, spacing=spacing)
    for mesh in (isoslab.contour(array, 0, spacing=spacing), volume.contour(0)):
        assert_same_points(mesh.points, expected.points)
        assert_same_points(mesh.normals, expected.normals)
        assert enclosed_volume(*mesh[:2]) == pytest.approx(enclosed_volume(*expected[:2]), rel=1e-3)


@pytest.mark.parametrize(
    "dtype", ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8", "q"]
)
def test_every_type(ball, dtype):
    expected = isoslab.contour((ball > 0).astype(np.uint8), 0.5)
    mesh = isoslab.contour((ball > 0).astype(dtype), 0.5)
    np.testing.assert_array_equal(mesh.points, expected.points)


@pytest.mark.parametrize("layout", ["C", "F", "strided"])
def test_a_mapped_file_and_its_mesh_are_not_copied(tmp_path, layout):
    i, j, k = np.ogrid[:150, :140, :130]
    field = (np.sin(0.2 * i) + np.sin(0.3 * j) + np.sin(0.25 * k)).astype(np.float32)
    np.save(tmp_path / "field.npy", np.asfortranarray(field) if layout == "F" else field)
    mapped = np.load(tmp_path / "field.npy", mmap_mode="r")
    if layout == "strided":
        mapped, field = mapped[:, 1:, :-1], field[:, 1:, :-1].copy()
    tracemalloc.start()  # It sees NumPy's allocations, and not the library's.
    mesh = isoslab.contour(mapped, 0.1, host_memory=4 << 20, device="cpu")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300_000 < mesh.points.nbytes / 5
    assert mesh.report.peak_host_bytes <= 4 << 20
    assert len(mesh.triangles) == len(isoslab.contour(field, 0.1).triangles)


def test_a_view_of_a_result_keeps_its_memory(waves):
    volume = isoslab.Volume(waves)
    view = volume.contour(127.5).points[10:]
    view += 1
    expected = view.copy()
    gc.collect()
    for level in (126.5, 127.5, 128.5):
        volume.contour(level)
    del volume
    gc.collect()
    np.testing.assert_array_equal(view, expected)


def test_results_are_freed(waves, monkeypatch):
    freed, free = [], isoslab._native.library.isoslab_free
    monkeypatch.setattr(
        isoslab._native.library, "isoslab_free", lambda a: (freed.append(a), free(a))
    )
    addresses = [array.ctypes.data for array in isoslab.contour(waves, 127.5)]
    assert sorted(freed) == sorted(addresses)


def test_a_mesh_can_be_pickled(ball):
    mesh = isoslab.contour(ball, 0)
    assert_identical(pickle.loads(pickle.dumps(mesh)), mesh)
