"""Runs the command, and looks at what it leaves."""

import json
import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

COMMAND = os.environ["ISOSLAB_COMMAND"]
IS_SANITIZED = bool(os.environ.get("ISOSLAB_SANITIZE"))
HANG_SECONDS = 300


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
