"""Signals and a full disk leave the output's folder as it was."""

import resource
import signal

import pytest
from running import HANG_SECONDS, error_of, folder, open_sizes, results_in, running, wait_until
from volumes import save, save_endless, static


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_keeps_the_older_file(device, number):
    output = folder("out") / "a.ply"
    output.write_bytes(b"older")
    flags = ("--iso", 99.5, "--device", device, "--host-memory", "256M", "-o", output)
    with running("contour", save_endless("scan"), *flags) as process:
        wait_until(lambda: sum(open_sizes(process, output.parent)) > 1000, process)
        process.send_signal(number)
        assert process.wait(HANG_SECONDS) == -number
        assert ("interrupted" in process.stderr.read()) == (number != signal.SIGKILL)
    assert results_in("out") == {"a.ply": b"older"}


@pytest.mark.parametrize("step_count", [1, 3])
@pytest.mark.parametrize("extension", ["ply", "stl", "obj", "vtp"])
def test_a_full_disk_leaves_no_mesh(device, extension, step_count):
    def limit_file_size():  # above what a GPU driver's kernel cache needs
        resource.setrlimit(resource.RLIMIT_FSIZE, (8 << 20, 8 << 20))

    inputs = [save("scan", static(shape=(64, 64, 64)))] * step_count
    flags = ("--iso", 127.5, "--device", device, "-o", folder("out") / f"a.{extension}")
    message = error_of("contour", *inputs, *flags, preexec_fn=limit_file_size)
    assert f".{extension}: File too large" in message
    assert results_in("out") == {}
