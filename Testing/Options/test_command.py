"""The flags that the declaration sets by itself."""

import declaration as d
import pytest
import writers
from running import error_of, run
from volumes import save_series

# --connectivity needs a cap.
BASE = ("--iso", 99.5, "--cap", "below", "-o", "a.vtp", "--device", "cpu")


def cases(options):
    plain = [option for option in options if option.flag and option.member]
    return pytest.mark.parametrize("option", plain, ids=lambda option: option.member)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def another_value(option):
    if option.type == "switch":
        return []
    if option.member == "target_triangles":
        return [1000000]  # One that the topology allows.
    if option.choices:
        return [next(c.word for c in option.choices if c.value != option.default)]
    return [option.default + 1 if option.default != option.most else option.least]


@cases(d.CONTOUR + d.PREPARATION)
def test_resuming_tells_each_flag_that_shapes_a_mesh(option):
    steps = save_series(2)
    changed = (*steps, *BASE, writers.flag_parts(option)[0], *another_value(option))
    run("contour", *steps, *BASE)
    assert "already done" not in run("contour", *changed).stdout
    assert "2 of them already done" in run("contour", *changed).stdout


@cases([o for o in d.CONTOUR + d.PREPARATION + d.READING + d.DEVICES if o.type != "text"])
def test_a_value_that_is_not_declared_is_refused(option):
    name = writers.flag_parts(option)[0]
    values = ["", "x", "nan"]
    values += [] if option.least is None else [option.least - 1]
    values += [] if option.most is None else [option.most + 1]
    for value in values:
        assert f"{name} takes" in error_of("contour", "in.mhd", f"{name}={value}", code=2)


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("contour", d.CONTOUR + d.PICTURE + d.PREPARATION + d.READING + d.STEP),
        ("prepare", d.SAVING + d.PREPARATION + d.READING + d.STEP),
        ("simplify", d.SIMPLIFY),
        ("measure", d.MEASURE + d.PORE_SIZES + d.PREPARATION + d.READING + d.STEP),
        ("flow", d.FLOW + d.PREPARATION + d.READING + d.STEP),
        ("distance", d.DISTANCE + d.CROP + d.READING + d.STEP),
        ("depth", d.WIRE_SCAN + d.BEAMLINE),
    ],
)
def test_help_lists_the_declared_flags(command, options):
    lines = run(command, "--help").stdout.split("\nExamples:")[0].splitlines()
    listed = {line.split(", --")[-1].split()[0].lstrip("-") for line in lines if line[:3] == "  -"}
    declared = [o for o in options + d.DEVICES if o.flag]
    assert listed == {writers.flag_parts(option)[0][2:] for option in declared} | {"json"}
