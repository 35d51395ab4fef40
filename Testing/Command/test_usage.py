"""Help, version, devices, exit codes and the progress bar."""

import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest
from running import command_line, contour, error_of, ranks, run
from volumes import ball, save, save_bmp_stack, static

CONTOUR_FLAGS = (
    "--iso -o --method --normals --device --device-memory --host-memory --threads "
    "--labels --cap --largest --min-size --connectivity --crop --downsample --cylinder "
    "--beam-hardening --median --smooth --dims --type --endian --offset --spacing --dataset --json "
    "--unit --channel"
)


@pytest.mark.parametrize("words", ["--help", "devices -h", "info --help", "contour x --help"])
def test_help_has_examples(words):
    result = run(*words.split())
    assert result.stdout.startswith("Usage: isoslab")
    assert "Examples:\n  isoslab " in result.stdout
    assert result.stderr == ""


def test_each_usage_line_starts_with_its_command():
    names = re.findall(r"^  ([a-z][a-z-]+)  ", run("--help").stdout, re.MULTILINE)
    assert "contour" in names
    for name in names:
        assert run(name, "--help").stdout.split()[:3] == ["Usage:", "isoslab", name]


@pytest.mark.parametrize("rank_count", [0, 2])
@pytest.mark.parametrize(
    "words",
    [
        "contour slices slices --iso 99",
        "measure slices --iso 99 --pore below",
        "distance slices --iso 99 -o a.nrrd",
        "distance --seed 0,0,0 --speed slices -o a.nrrd",
    ],
)
def test_a_note_on_the_input_shows_once(words, rank_count):
    save_bmp_stack("slices", static(shape=(3, 5, 4)))
    for z, letter in enumerate("abc"):
        os.rename(f"slices/slice{z}.bmp", f"slices/{letter}.bmp")
    result = run(*words.split(), launcher=ranks(rank_count) if rank_count else ())
    assert result.stderr.count("warning: slices: The slices share no numbering") == 1


def test_help_names_every_flag():
    words = re.split(r"[\s,]+", run("contour", "--help").stdout)
    assert set(CONTOUR_FLAGS.split()) <= set(words)


def test_version():
    assert re.match(r"isoslab \d+\.\d+\.\d+\n", run("--version").stdout)


def test_devices_lists_names_that_work(device):
    names = [line.split()[0] for line in run("devices").stdout.splitlines()]
    assert {"reference", "cpu"} <= set(names)
    assert contour(save("ball", ball()), "--iso", 1, "--device", device)["device"] in names


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("", "Usage"),
        ("carve", "carve"),
        ("devices cpu", "no argument"),
        ("info", "name an input"),
        ("info ball.mhd ball.mhd", "one volume"),
        ("contour --iso 1", "name an input"),
        ("contour ball.mhd", "--iso"),
        ("contour ball.mhd --iso", "needs a value"),
        ("contour ball.raw --iso 1", "--dims"),
    ],
)
def test_incomplete_commands(words, reason):
    save("ball", ball())
    assert reason in error_of(*words.split(), code=2)


@pytest.mark.parametrize(
    "words",
    [
        "--colour red",
        "--json=yes",
        "--iso 1,",
        "--iso 1x",
        "--iso nan",
        "--iso 1e999",
        "--output out.txt",
        "--method spheres",
        "--normals some",
        "--device tpu",
        "--device cpu,",
        "--device-memory -1M",
        "--host-memory 2X",
        "--host-memory 99999999T",
        "--threads -1",
        "--threads 1025",
        "--dims 4,4",
        "--dims 4,0,4",
        "--dims 4,4,4.5",
        "--dims 4,4,4,4",
        "--type uint12",
        "--type uint16",
        "--endian middle",
        "--offset -1",
        "--spacing 1,0,1",
        "--spacing 1,2",
        "--channel -1",
        "--unit=",
        "--labels 18446744073709551616",
        "--labels 1e30",
        "--labels 1,",
    ],
)
def test_a_bad_flag_is_named(words):
    message = error_of("contour", save("ball", ball()), "--iso", 1, *words.split(), code=2)
    assert re.split("[ =]", words)[0] in message


def test_flags_take_equals_signs_negative_numbers_and_a_double_dash():
    save("-ball", ball())
    joined = contour("--iso=-20.5,75.5", "--host-memory=1.5GiB", "--", "-ball.mhd")
    repeated = contour("./-ball.mhd", "--iso", "-20.5", "--iso", "75.5")
    assert joined["points"] == repeated["points"] > 414


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("absent.mhd", "absent.mhd"),
        ("ball.raw --dims 21,21,20 --type float32", "ball.raw"),
        ("ball.mhd --device cuda:99", "cuda"),
        ("ball.mhd -o absent/out.ply", "absent/out.ply"),
    ],
)
def test_failures_exit_with_1(words, reason):
    save("ball", ball())
    assert reason in error_of("contour", "--iso", 1, "-o", "out.ply", *words.split())
    assert sorted(os.listdir()) == ["ball.mhd", "ball.raw"]


def test_a_lost_report_is_a_failure():
    with open("/dev/full", "w") as full:
        assert subprocess.run(command_line("--version"), stdout=full, check=False).returncode == 1


def test_the_progress_bar_shows_only_on_a_terminal():
    arguments = ("contour", save("ball", ball()), "--iso", 75.5, "-o", "out.ply", "--device", "cpu")
    piped = run(*arguments)
    assert piped.stderr == ""
    assert piped.stdout.startswith("out.ply: 414 points, 824 triangles")

    screen, terminal = pty.openpty()
    with subprocess.Popen(command_line(*arguments), stderr=terminal):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux ends a terminal's output with EIO
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert re.fullmatch(rb"\r\[\.+\] +0%.*\r\[#+\] 100% *\r +\r", shown)
