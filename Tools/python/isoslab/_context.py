"""Makes calls into the library: settings, progress, Ctrl-C and errors."""

from __future__ import annotations

import contextlib
import operator
import os
import queue
import threading
import warnings
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict, TypeVar

from . import _errors as errors
from . import _structs as c
from ._native import library

Result = TypeVar("Result")


class Settings(TypedDict, total=False):
    """Keywords that every call takes. None of them changes a result."""

    device: str
    threads: int
    device_memory: int
    host_memory: int
    progress: Callable[[float], object] | None


@dataclass(frozen=True)
class Report:
    """What a call did."""

    device: str
    slabs: int
    peak_device_bytes: int
    peak_host_bytes: int
    uploaded_bytes: int
    seconds: float


def whole(name: str, value: Any, least: int = 0, most: int = 2**63 - 1) -> int:
    """Checks a number that ctypes would silently wrap around."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None
    if not least <= number <= most:
        raise errors.ArgumentError(f"{name} is {number}; it must be from {least} to {most}")
    return number


def choice(name: str, value: object, choices: Sequence[object]) -> int:
    if value not in choices:
        listed = ", ".join(map(repr, choices))
        raise errors.ArgumentError(f"{name} is {value!r}; it must be one of {listed}")
    return choices.index(value)


class Call:
    """One use of a context. Whatever a callback raises ends the call and is raised by it."""

    def __init__(self, context: int) -> None:
        self.context = context
        self.stopped_by: BaseException | None = None
        self.warning = ""  # the first

    def check(self, status: int) -> None:
        if self.stopped_by is not None:
            raise self.stopped_by
        if status == c.OK:
            self.warning = self.warning or library.isoslab_warning(self.context).decode()
            return
        message = library.isoslab_error(self.context).decode(errors="replace")
        error = errors.BY_STATUS.get(status, errors.Error)(message)
        report = library.isoslab_last_report(self.context).contents
        if isinstance(error, errors.BudgetError):
            error.needed_host_memory = report.needed_host_bytes
            error.needed_device_memory = report.needed_device_bytes
        if isinstance(error, errors.TooManyTrianglesError):
            error.point_count, error.triangle_count = report.point_count, report.triangle_count
        raise error

    def report(self) -> Report:
        report = library.isoslab_last_report(self.context).contents
        return Report(
            report.device.decode(),
            report.slab_count,
            report.peak_device_bytes,
            report.peak_host_bytes,
            report.uploaded_bytes,
            report.total_seconds,
        )

    def configure(self, settings: Settings) -> None:
        unknown = settings.keys() - Settings.__annotations__.keys()
        if unknown:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        device = str(settings.get("device", "auto"))
        self.check(library.isoslab_set_device(self.context, device.encode()))
        threads = whole("threads", settings.get("threads", 0), most=2**31 - 1)
        self.check(library.isoslab_set_threads(self.context, threads))
        device_memory = whole("device_memory", settings.get("device_memory", 0))
        library.isoslab_set_device_budget(self.context, device_memory)
        host_memory = whole("host_memory", settings.get("host_memory", 0))
        library.isoslab_set_host_budget(self.context, host_memory)


def _destroy(context: int, process: int) -> None:
    if process == os.getpid():  # A forked child does not have the context's threads.
        library.isoslab_context_destroy(context)


class Context:
    """Holds threads, open devices, a resident volume and mesh buffers from call to call."""

    def __init__(self) -> None:
        self._process = os.getpid()
        self._lock = threading.Lock()
        self._context = library.isoslab_context_create()
        if not self._context:
            raise errors.OutOfMemoryError("there is no memory for a context")
        # At exit a daemon thread may still be in a call.
        weakref.finalize(self, _destroy, self._context, self._process).atexit = False

    def for_this_process(self) -> Context:
        return self if self._process == os.getpid() else Context()

    def run(self, job: Callable[[Call], Result], settings: Settings) -> Result:
        """Runs the job on a thread of its own, while this one waits where signals can reach it.

        A KeyboardInterrupt that arose inside a ctypes callback would be printed and lost.
        """
        if getattr(_local, "is_waiting", None) is self:
            raise errors.ArgumentError("a progress function cannot call Isoslab again")
        call = Call(self._context)
        progress = settings.get("progress")
        fractions: queue.SimpleQueue[float | None] = queue.SimpleQueue()
        results: list[Result] = []
        failures: list[BaseException] = []

        def on_progress(_user: object, fraction: float) -> bool:
            if progress:
                fractions.put(fraction)
            return call.stopped_by is None

        def work() -> None:
            callback = c.ProgressFunction(on_progress)
            try:
                with self._lock:
                    call.configure(settings)
                    library.isoslab_set_progress(self._context, callback, None)
                    call.warning = ""  # That was the previous job's.
                    results.append(job(call))
            except BaseException as failure:  # noqa: BLE001 (the waiting thread raises it)
                failures.append(failure)
            fractions.put(None)

        worker = threading.Thread(target=work, name="isoslab")
        outer, _local.is_waiting = getattr(_local, "is_waiting", None), self
        try:
            worker.start()
            while (fraction := fractions.get()) is not None:
                if progress:
                    progress(fraction)
        except BaseException:
            call.stopped_by = errors.Error("cancelled")
            # The worker holds all that the library uses, so a second Ctrl-C may end this wait.
            with contextlib.suppress(RuntimeError):
                worker.join()
            failures.clear()
            raise
        finally:
            _local.is_waiting = outer
        if failures:
            raise failures.pop()
        if call.warning:
            warnings.warn(call.warning, RuntimeWarning, stacklevel=3)
        return results.pop()


_local = threading.local()


def thread_context() -> Context:
    context: Context = (getattr(_local, "context", None) or Context()).for_this_process()
    _local.context = context
    return context


def release_memory() -> None:
    """Frees the buffers, threads and GPU memory that this thread's calls keep for the next one."""
    _local.context = None
