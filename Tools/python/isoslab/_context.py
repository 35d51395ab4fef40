"""Makes calls into the library: settings, progress, Ctrl-C and errors."""

from __future__ import annotations

import contextlib
import ctypes
import operator
import os
import queue
import sys
import threading
import types
import warnings
import weakref
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, TypeVar

from . import _bindings as c
from . import _errors as errors
from ._native import library

Outcome = TypeVar("Outcome")
Rule = Literal["auto", "otsu"]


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
    cylinder: tuple[float, float, float] | None = None  # as a Preparation takes it
    # These are 0 unless a mesh was smoothed or simplified. The bound is in the units of `simplify`.
    error_bound: float = 0.0
    points_before: int = 0
    triangles_before: int = 0


def warn(message: str) -> None:
    """In the name of the first caller outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(f"{__package__}."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, RuntimeWarning, stacklevel=level)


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


def threshold_rule(level: object) -> int:
    """A level that is text names the rule that finds it."""
    rules: list[int] = [c.THRESHOLD_AUTO, c.THRESHOLD_OTSU, c.THRESHOLD_GIVEN]
    return rules[choice("level", level, ["auto", "otsu"]) if isinstance(level, str) else -1]


class Result:
    """Owns what isoslab_run() gives."""

    _library = library  # At exit, the module's names may be gone before this object is.

    def __init__(self, chain: c.Chain) -> None:
        self.chain, self.pointer = chain, ctypes.POINTER(c.Result)()

    def __del__(self) -> None:
        self._library.isoslab_result_destroy(self.pointer)


class Call:
    """One use of a context. Whatever a callback raises ends the call and is raised by it."""

    reader: c.Reader | None = None  # what stands behind the volume's read function
    _held: contextlib.ExitStack[bool | None] | None = None
    _cylinder: tuple[float, float, float] | None = None

    def __init__(self, context: int, settings: Settings) -> None:
        self.context, self.settings = context, settings
        self.stopped_by: BaseException | None = None
        self.causes: list[Callable[[], str]] = []  # tell why a read has failed, or give ""
        self.warnings: list[bytes] = []  # beside that of the job's last call

    def hold(self, resource: contextlib.AbstractContextManager[Outcome]) -> Outcome:
        """Enters it until the job ends."""
        self._held = self._held or contextlib.ExitStack()
        return self._held.enter_context(resource)

    def do(self, job: Callable[[Call], Outcome]) -> Outcome:
        try:
            outcome = job(self)
        except BaseException as error:
            if self._held:
                self._held.__exit__(type(error), error, error.__traceback__)
            raise
        if self._held:
            self._held.close()
        return outcome

    def run_chain(self, volume: c.Volume, **members: Any) -> Result:
        chain = c.Chain(volume=ctypes.pointer(volume), **members)
        result = Result(chain)
        if self.reader:
            chain.reader = ctypes.pointer(self.reader)
        self.check(library.isoslab_run(self.context, chain, ctypes.byref(result.pointer)))
        if volume.preparation and volume.preparation.contents.cylinder:
            fitted = result.pointer.contents.preparation.contents
            x, y = (fitted.cylinder_centre[axis] - volume.start[axis] for axis in range(2))
            self._cylinder = y, x, fitted.cylinder_radius
        return result

    def check(self, status: int) -> None:
        if self.stopped_by is not None:
            raise self.stopped_by
        if status == c.OK:
            return
        message = library.isoslab_error(self.context).decode(errors="replace")
        error = errors.error_for(status, next(filter(None, (f() for f in self.causes)), message))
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
            self._cylinder,
            report.error_bound,
            report.point_count_before,
            report.triangle_count_before,
        )

    def watch(self, relay: Callable[[float], object] | None) -> Generator[bool, float, None]:
        """Is sent each fraction of the progress, and answers whether to go on.

        Python runs signal handlers when it enters a function, where no `try` can catch what they
        raise, and ctypes would print and drop that. A generator is resumed inside its `try`.
        """
        try:
            fraction = yield True
            while True:
                if relay:
                    relay(fraction)
                fraction = yield self.stopped_by is None
        except GeneratorExit:
            return
        except BaseException as error:  # noqa: BLE001 (check() raises it)
            self.stopped_by = error
        while True:
            yield False


# The progress function, whose `user` is a generator from Call.watch().
_SEND = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_double)(types.GeneratorType.send)
_SEND_PROGRESS = ctypes.cast(_SEND, c.ProgressFn)


def _destroy(context: int, process: int) -> None:
    if process == os.getpid():  # A forked child does not have the context's threads.
        library.isoslab_context_destroy(context)


class Context:
    """Holds threads, open devices, a resident volume and mesh buffers from call to call."""

    def __init__(self) -> None:
        self._process = os.getpid()
        self._lock = threading.Lock()
        self._settings: Settings | None = None  # those that the context has
        self._context = library.isoslab_context_create()
        if not self._context:
            raise errors.OutOfMemoryError("there is no memory for a context")
        # At exit a daemon thread may still be in a call.
        weakref.finalize(self, _destroy, self._context, self._process).atexit = False

    def for_this_process(self) -> Context:
        return self if self._process == os.getpid() else Context()

    def run(
        self, job: Callable[[Call], Outcome], settings: Settings, reads_slabs: bool = False
    ) -> Outcome:
        """Runs the job under the settings. With `reads_slabs`, a volume has a read function."""
        outer = getattr(_local, "waits_for", None)
        if outer is self:
            raise errors.ArgumentError("a progress function cannot call Isoslab again")
        call = Call(self._context, settings)
        try:
            _local.waits_for = self
            if reads_slabs or settings.get("progress"):
                outcome, warning = self._run_on_a_thread(call, job, settings)
            else:
                outcome, warning = self._run_here(call, job, settings, None)
        finally:
            _local.waits_for = outer
        if warning or call.warnings:
            for text in filter(None, dict.fromkeys([*call.warnings, warning])):
                warn(text.decode(errors="replace"))
        return outcome

    def _configure(self, call: Call, settings: Settings) -> None:
        if settings == self._settings:
            return
        self._settings = None
        unknown = settings.keys() - Settings.__annotations__.keys()
        if unknown:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        device = str(settings.get("device", "auto"))
        call.check(library.isoslab_set_device(self._context, device.encode()))
        threads = whole("threads", settings.get("threads", 0), most=2**31 - 1)
        call.check(library.isoslab_set_threads(self._context, threads))
        device_memory = whole("device_memory", settings.get("device_memory", 0))
        library.isoslab_set_device_budget(self._context, device_memory)
        host_memory = whole("host_memory", settings.get("host_memory", 0))
        library.isoslab_set_host_budget(self._context, host_memory)
        # A progress function is not kept, since it may hold much memory.
        self._settings = None if settings.get("progress") else settings.copy()

    def _run_here(
        self,
        call: Call,
        job: Callable[[Call], Outcome],
        settings: Settings,
        relay: Callable[[float], object] | None,
    ) -> tuple[Outcome, bytes]:
        """Gives the job's outcome and the library's warning."""
        watcher = call.watch(relay)
        next(watcher)
        with self._lock:
            self._configure(call, settings)
            library.isoslab_set_progress(self._context, _SEND_PROGRESS, id(watcher))
            outcome = call.do(job), library.isoslab_warning(self._context)
        watcher.close()
        return outcome

    def _run_on_a_thread(
        self, call: Call, job: Callable[[Call], Outcome], settings: Settings
    ) -> tuple[Outcome, bytes]:
        """Keeps signal handlers out of read functions, and lets a slow `progress` stall nothing."""
        progress = settings.get("progress")
        fractions: queue.SimpleQueue[float | None] = queue.SimpleQueue()
        outcomes: list[tuple[Outcome, bytes]] = []
        failures: list[BaseException] = []

        def work() -> None:
            try:
                # Each fraction also wakes the waiting thread for a signal that its wait has missed.
                outcomes.append(self._run_here(call, job, settings, fractions.put))
            except BaseException as failure:  # noqa: BLE001 (the waiting thread raises it)
                failures.append(failure)
            fractions.put(None)

        worker = threading.Thread(target=work, name="isoslab")
        try:
            worker.start()
            reached = 0.0  # A job of several calls starts each at 0.
            while (fraction := fractions.get()) is not None:
                if progress:
                    progress(reached := max(fraction, reached))
        except BaseException:
            call.stopped_by = errors.Error("cancelled")
            # The worker holds all that the library uses, so a second Ctrl-C may end this wait.
            with contextlib.suppress(RuntimeError):
                worker.join()
            failures.clear()
            raise
        if failures:
            raise failures.pop()
        return outcomes.pop()


_local = threading.local()


def thread_context() -> Context:
    context: Context = (getattr(_local, "context", None) or Context()).for_this_process()
    _local.context = context
    return context


def release_memory() -> None:
    """Frees the buffers, threads and GPU memory that this thread's calls keep for the next one."""
    _local.context = None
