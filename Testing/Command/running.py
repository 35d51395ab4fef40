"""Runs the command, and looks at what it leaves."""

import json
import os
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

COMMAND = os.environ["ISOSLAB_COMMAND"]
IS_SANITIZED = bool(os.environ.get("ISOSLAB_SANITIZE"))
HANG_SECONDS = 300
DEVICES = os.environ.get("ISOSLAB_TEST_DEVICES", "cpu").split()
also_on_opencl = pytest.mark.parametrize("device", sorted({*DEVICES, "opencl"}), indirect=True)
MPIEXEC = os.environ.get("ISOSLAB_MPIEXEC")
# Open MPI otherwise refuses containers, and more ranks than cores.
MPI_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


def ranks(count):
    """A launcher. Skips the test without MPI."""
    if not MPIEXEC:
        pytest.skip("built without MPI")
    leaks = "detect_leaks=0:" + os.environ.get("ASAN_OPTIONS", "")  # MPI_Init leaks
    settings = MPI_ENVIRONMENT | {"ASAN_OPTIONS": leaks}
    return "env", *map("=".join, settings.items()), MPIEXEC, "-n", count


def command_line(*arguments, launcher=()):
    return [str(word) for word in (*launcher, COMMAND, *arguments)]


def run(*arguments, code=0, launcher=(), **options):
    result = subprocess.run(
        command_line(*arguments, launcher=launcher),
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=HANG_SECONDS,
        check=False,
        **options,
    )
    assert result.returncode == code, result.stderr
    return result


def contour(*arguments, **options):
    """The report of a run that succeeds."""
    return json.loads(run("contour", "--json", *arguments, **options).stdout)


def counts(report):
    return report["points"], report["triangles"]


def error_of(*arguments, code=1, **options):
    result = run(*arguments, code=code, **options)
    assert result.stdout == ""
    return result.stderr


@contextmanager
def running(*arguments):
    with subprocess.Popen(command_line(*arguments), stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, process):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.005)


def open_sizes(process, place):
    """Of each file in that folder that the process has open."""
    sizes = []
    for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):  # descriptors come and go
            if Path(os.readlink(descriptor)).parent == place.resolve():
                sizes.append(descriptor.stat().st_size)
    return sizes


def folder(name):
    Path(name).mkdir(exist_ok=True)
    return Path(name)


def results_in(name):
    """The bytes of each file but the manifest, which records when and where the work was done."""
    return {
        path.name: path.read_bytes() for path in Path(name).iterdir() if path.suffix != ".manifest"
    }


def identities(pattern):
    """Something for each file that changes when it is written again."""
    return {
        path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in Path().glob(pattern)
    }


def assert_refused(*arguments, reason, code, **options):
    """The run fails for that reason, and changes no file of the current folder."""
    before = identities("*")
    assert reason in error_of(*arguments, code=code, **options)
    assert identities("*") == before
