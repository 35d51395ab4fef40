"""Devices, residency, threads, Ctrl-C and errors."""

import itertools
import mmap
import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import isoslab
import numpy as np
import pytest
from surfaces import assert_identical

SMALL_SLABS = {"device": "cpu", "host_memory": 64 << 20}


def endless():
    """A terabyte of zeros, which takes no memory."""
    zeros = mmap.mmap(-1, 1 << 40, flags=mmap.MAP_PRIVATE, prot=mmap.PROT_READ)
    return np.frombuffer(zeros, np.uint8).reshape(-1, 1024, 1024)


def test_devices_and_budgets_give_the_same_bytes(waves, gpu):
    expected = isoslab.contour(waves, 127.5, device="reference")
    assert expected.report.device == "reference"
    assert_identical(isoslab.contour(waves, 127.5, device="cpu", threads=3), expected)
    with pytest.raises(isoslab.BudgetError) as refusal:
        isoslab.contour(waves, 127.5, device=gpu, device_memory=1)
    budget = refusal.value.needed_device_memory
    mesh = isoslab.contour(waves, 127.5, device=gpu, device_memory=budget)
    assert_identical(mesh, expected)
    assert mesh.report.device.startswith(gpu) and 0 < mesh.report.peak_device_bytes <= budget


@pytest.mark.parametrize("step", [1, -1])
def test_a_volume_stays_on_its_device_until_it_is_modified(waves, gpu, step):
    array = waves[::step]
    with isoslab.Volume(array, device=gpu) as volume:
        assert volume.contour(100.5).report.uploaded_bytes >= array.nbytes
        again = volume.contour(127.5)
        assert again.report.uploaded_bytes == 0
        assert_identical(again, isoslab.contour(array, 127.5))
        array[:9] = 0
        volume.modified()
        assert_identical(volume.contour(127.5), isoslab.contour(array, 127.5))
    assert volume.contour(127.5).report.uploaded_bytes >= array.nbytes


def test_a_volume_keeps_its_latest_preparation_on_its_device(waves, gpu):
    steps = isoslab.Preparation(smooth=1)
    with isoslab.Volume(waves, device=gpu) as volume:
        for call in (
            lambda: volume.measure(127.5),
            lambda: volume.prepare(steps),
            lambda: volume.measure(127.5, prepare=steps),
            lambda: volume.contour(127.5, prepare=steps),
        ):
            volume.modified()
            assert call().report.uploaded_bytes >= waves.nbytes
            assert call().report.uploaded_bytes == 0


@pytest.mark.parametrize("order", "CF")
def test_no_call_on_a_volume_gets_the_samples_of_the_one_before(waves, gpu, order):
    array = np.array(waves[:12, :12, :12], order=order)  # A cube has the same shape in any order.
    steps = isoslab.Preparation
    mask = np.indices(array.shape).sum(0) < 20
    calls = [
        *(
            lambda volume, options=options: isoslab.contour(volume, **options).points
            for options in (
                {"level": 127.5},
                {"level": "otsu"},
                {"level": 127.5, "mask": mask},
                {"level": 127.5, "mask": ~mask},
                {"level": 127.5, "step_size": 2},
                {"level": 127.5, "largest_component": True},
                {"level": 127, "by_label": True},
                {"level": 127.5, "prepare": steps(smooth=1)},
                {"level": 127.5, "prepare": steps(cylinder=(6, 6, 5))},
            )
        ),
        *(
            lambda volume, each=each: isoslab.prepare(volume, each).samples
            for each in (
                steps(),
                steps(median=True),
                steps(smooth=1),
                steps(smooth=1, median=True),
                steps(downsample=2),
                steps(downsample=2, median=True),
            )
        ),
        lambda volume: isoslab.measure(volume, 127.5, labels=True).labels,
        lambda volume: isoslab.distance(volume, 127.5),
    ]
    expected = [call(array) for call in calls]
    with isoslab.Volume(array, device=gpu) as volume:
        for pair in itertools.permutations(range(len(calls)), 2):
            for index in pair:
                np.testing.assert_array_equal(calls[index](volume), expected[index], str(pair))


def test_a_plain_array_is_never_taken_for_an_earlier_one(waves, gpu):
    isoslab.contour(waves, 127.5, device=gpu)
    waves[:9] = 0
    assert_identical(isoslab.contour(waves, 127.5, device=gpu), isoslab.contour(waves, 127.5))


@pytest.mark.parametrize("function", [isoslab.contour, isoslab.measure, isoslab.distance])
def test_a_threshold_and_its_use_are_one_call_whose_warning_is_kept(waves, monkeypatch, function):
    library, calls = isoslab._native.library, []
    run = library.isoslab_run
    monkeypatch.setattr(library, "isoslab_run", lambda *a: calls.append(a[1]) or run(*a))
    monkeypatch.setattr(library, "isoslab_warning", lambda _: b"fell back")
    with pytest.warns(RuntimeWarning, match="fell back"):
        function(waves, "otsu")
    assert [chain.threshold_rule for chain in calls] == [isoslab._bindings.THRESHOLD_OTSU]


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("step", [1, 2], ids=["in place", "in slabs"])
def test_what_a_signal_handler_raises_ends_a_call_without_progress(ball, step):
    volume, previous = endless()[:, :, ::step], signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
    try:
        for delay in (0.01, 0.03, 0.05):
            with pytest.raises(ZeroDivisionError):
                signal.setitimer(signal.ITIMER_REAL, delay)
                isoslab.contour(volume, 1, **SMALL_SLABS)
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert len(isoslab.contour(ball, 0).points) > 0


def test_a_signal_that_another_thread_receives_ends_a_call_in_slabs():
    previous = signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
    try:
        with pytest.raises(ZeroDivisionError):
            threading.Timer(0.2, signal.raise_signal, [signal.SIGALRM]).start()
            isoslab.contour(endless()[:, :, ::2], 1, **SMALL_SLABS)
    finally:
        signal.signal(signal.SIGALRM, previous)


def test_settings_last_for_one_call(ball):
    assert isoslab.contour(ball, 0, device="cpu").report.device == "cpu"
    with pytest.raises(isoslab.ArgumentError):
        isoslab.contour(ball, 0, device="reference", threads=-1)
    for device in ("cpu", "reference", "reference", "cpu"):
        assert isoslab.contour(ball, 0, device=device).report.device == device


def test_ctrl_c_cancels_and_the_next_call_works(ball):
    is_running = threading.Event()

    def interrupt():
        is_running.wait()
        os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        isoslab.contour(endless(), 1, **SMALL_SLABS, progress=lambda _: is_running.set())
    signal.signal(signal.SIGINT, previous)
    assert not any(thread.name == "isoslab" for thread in threading.enumerate())
    assert len(isoslab.contour(ball, 0).points) > 0


def test_the_gil_is_released():
    # With this interval, this thread gets to raise during the call only if the call lets go.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        with pytest.raises(ZeroDivisionError):
            isoslab.contour(endless(), 1, **SMALL_SLABS, progress=lambda _: 1 / 0)
    finally:
        sys.setswitchinterval(interval)


def test_progress_rises_on_the_calling_thread_and_can_raise(waves):
    seen = []
    isoslab.contour(waves, 127.5, progress=lambda done: seen.append((done, threading.get_ident())))
    assert seen == sorted(seen) and seen[-1][0] == 1
    assert {thread for _, thread in seen} == {threading.get_ident()}
    with pytest.raises(ZeroDivisionError):
        isoslab.contour(endless()[:, :, ::2], 1, **SMALL_SLABS, progress=lambda _: 1 / 0)
    with pytest.raises(isoslab.ArgumentError, match="progress function"):
        isoslab.contour(waves, 1, progress=lambda _: isoslab.contour(waves, 1))


def test_threads_share_a_volume_or_work_side_by_side(waves):
    volume, levels = isoslab.Volume(waves), np.arange(100.5, 140, 2)
    with ThreadPoolExecutor(4) as pool:
        shared = list(pool.map(volume.contour, levels))
        separate = list(pool.map(lambda level: isoslab.contour(waves, level), levels))
    for level, *meshes in zip(levels, shared, separate):
        for mesh in meshes:
            assert_identical(mesh, isoslab.contour(waves, level))


def contour_on_threads(volume):
    return isoslab.contour(np.tile(volume, (4, 4, 4)), 127.5, device="cpu", threads=3)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_does_not_wait_for_its_parents_threads(waves):
    expected = contour_on_threads(waves)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_identical(pool.apply_async(contour_on_threads, [waves]).get(timeout=120), expected)


@pytest.mark.parametrize(
    "options, error, text",
    [
        ({"volume": np.zeros((4, 4))}, ValueError, "3 axes"),
        ({"volume": np.zeros((4, 4, 4), complex)}, TypeError, "complex128"),
        ({"volume": "scan.tif"}, TypeError, "samples must be"),
        ({"volume": np.broadcast_to(0.0, (2, 2, 1 << 25))}, isoslab.LimitError, "16777216"),
        ({"level": float("nan")}, ValueError, "isovalue"),
        ({"level": "mean"}, ValueError, "otsu"),
        ({"spacing": (1, 2)}, ValueError, "spacing"),
        ({"spacing": (1, 0, 1)}, ValueError, "spacing"),
        ({"step_size": 0}, ValueError, "step_size"),
        ({"method": "dual"}, ValueError, "tetrahedra"),
        ({"mask": np.ones((2, 2, 2))}, ValueError, "mask's shape"),
        ({"device": "tpu"}, ValueError, "tpu"),
        ({"device": "cuda:15"}, isoslab.DeviceError, "cuda"),
        ({"threads": -1}, ValueError, "threads"),
        ({"host_memory": "2G"}, TypeError, "host_memory"),
        ({"host_memory": 1}, isoslab.BudgetError, "budget"),
        ({"spaceing": 2}, TypeError, "spaceing"),
    ],
    ids=lambda item: next(iter(item)) if isinstance(item, dict) else "",
)
def test_errors_name_their_cause(ball, options, error, text):
    with pytest.raises(error, match=text):
        isoslab.contour(**{"volume": ball, "level": 0, **options})
    assert len(isoslab.contour(ball, 0).points) > 0


def test_too_many_triangles_tells_the_true_count(ball):
    with pytest.raises(isoslab.TooManyTrianglesError) as refusal:
        isoslab.contour(ball, 0, maximum_triangles=10)
    assert refusal.value.triangle_count == len(isoslab.contour(ball, 0).triangles)
