"""Ranks share one distance field, and fail together."""

import os
from pathlib import Path

import numpy as np
import pytest
from fields import BOX_FACES, report_of, save_box, speeds, waves
from running import command_line, error_of, folder, ranks, results_in
from volumes import save, save_bmp_stack


@pytest.fixture(autouse=True)
def inputs(in_empty_folder):
    save("a", waves(), spacing=(0.5, 1, 2))
    save("speed", speeds(), spacing=(0.5, 1, 2))
    save("thin", waves((2, 11, 17)))
    save("mask", np.uint8(waves() > 1))
    save_box("box.obj")


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ("a.mhd --iso 0.1 --speed speed.mhd", "a.vti"),
        ("mask.mhd --mask --exact", "a.nc"),
        ("box.obj --dims 10,11,14", "a.nrrd"),
        ("thin.mhd --seed 3,4,1", "a.vti"),
    ],
)
def test_the_file_is_the_same_on_1_2_and_3_ranks(device, arguments, name):
    arguments = (*arguments.split(), "--device", device, "-o")
    alone = report_of(*arguments, folder("1") / name)
    for count in (2, 3):
        shared = report_of(*arguments, folder(str(count)) / name, launcher=ranks(count))
        assert results_in(str(count)) == results_in("1")
        assert shared["ranks"] == count
        for key in ("minimum", "maximum", "unreached"):
            assert shared[key] == alone[key]


def test_a_rank_reads_only_its_own_slices():
    """Each has a copy of the stack in which the other's slices are wrong."""
    mask = np.uint8(waves((12, 11, 17)) > 1)
    arguments = ("distance", "slices", "--mask", "-o", Path("shared.nrrd").resolve())
    for rank, spoiled in enumerate([slice(7, None), slice(None, 5)]):
        copy = mask.copy()
        copy[spoiled] ^= 1
        save_bmp_stack(folder(f"rank{rank}") / "slices", copy)
    first = (*ranks(1), "-wdir", Path("rank0").resolve(), *command_line(*arguments))
    report_of(*arguments[1:], launcher=(*first, "--json", ":", "-n", 1, "-wdir", "rank1"))
    report_of(save("whole", mask), "--mask", "-o", "alone.nrrd")
    assert Path("shared.nrrd").read_bytes() == Path("alone.nrrd").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("a.mhd --iso 9", "no seeds"),
        ("thin.mhd --iso 0 --speed negative.mhd", "negative"),
        ("thin.mhd --iso 0 --speed nan.mhd", "NaN"),
        ("thin.mhd --iso 0 --speed speed.mhd", "grids do not match"),
        ("damaged.obj --dims 9,9,9", "damaged"),
        ("open.obj --dims 9,9,9", "open"),
    ],
)
def test_every_rank_gives_the_error(arguments, reason):
    for name, value in (("negative", -1), ("nan", np.nan)):
        speed = speeds((2, 11, 17))
        speed[1, 5, 5] = value  # only rank 1 reads it
        save(name, speed)
    save_box("open.obj", faces=BOX_FACES[1:])
    save_box("damaged.obj", faces=[(0, 1, 8)])
    output = folder("out") / "a.nc"
    lines = error_of("distance", *arguments.split(), "-o", output, launcher=ranks(3)).splitlines()
    for rank in range(3):
        assert any(f"rank {rank}: error" in line and reason in line for line in lines), lines
    assert os.listdir("out") == []


def test_ranks_that_disagree_are_refused():
    arguments = ("distance", "a.mhd", "--iso", 0, "-o", "a.nc")
    launcher = (*ranks(1), *command_line(*arguments), ":", "-n", 1)
    assert "same inputs" in error_of(*arguments, "--invert", launcher=launcher, code=2)


def test_an_output_folder_that_ranks_do_not_share_is_refused():
    arguments = ("distance", Path("a.mhd").resolve(), "--iso", 0, "-o", "a.nc")
    launcher = (*ranks(1), *command_line(*arguments), ":", "-n", 1, "-wdir", folder("elsewhere"))
    assert "processes share" in error_of(*arguments, launcher=launcher)
    assert not [*Path().glob("**/*.nc"), *Path().glob("**/.isoslab*")]
