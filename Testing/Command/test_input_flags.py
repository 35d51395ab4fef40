"""Flags that several subcommands share: the voxel size, channels, crops and --iso auto."""

import json
from pathlib import Path

import numpy as np
import pytest
from running import contour, counts, error_of, ranks, run
from volumes import ball, save, static


def report_of(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)


def field_of(*arguments, **options):
    run("distance", *arguments, "-o", "field.nrrd", **options)
    return Path("field.nrrd").read_bytes()


def test_one_spacing_a_unit_and_a_length_from_the_files_size():
    save("scan", static())
    report = report_of("info", "scan.raw", "--dims", "19,17,0", "--spacing", 2.5, "--unit", "mm")
    assert (report["dims"], report["spacing"], report["unit"]) == ([19, 17, 23], [2.5] * 3, "mm")
    seeds = ("distance", "--seed", "0,0,0", "-o", "a.nrrd", "--dims", "4,4,0")
    assert "number of nodes" in error_of(*seeds, code=2)
    assert report_of(*seeds[:5], "--speed", "scan.raw", "--dims", "19,17,0")["dims"][2] == 23


def test_a_channel_is_chosen_and_counts_for_resuming():
    channels = np.stack([static(0), static(1)])
    head = "NRRD0004\ntype: uchar\ndimension: 4\nsizes: 2 19 17 23\nencoding: raw\n"
    head += "kinds: list domain domain domain\n\n"
    Path("both.nrrd").write_bytes(head.encode() + np.moveaxis(channels, 0, -1).tobytes())
    assert report_of("info", "both.nrrd", "--channel", 1)["channels"] == 2
    assert "--channel" in error_of("contour", "both.nrrd", "--iso", 99.5, code=2)
    for channel, volume in enumerate(channels):
        flags = ("--iso", 99.5, "--channel", channel)
        alone = save("alone", volume)
        twice = contour("both.nrrd", "both.nrrd", *flags, "-o", "a.vtp")
        assert counts(twice) == counts(contour(alone, alone, "--iso", 99.5))
        assert field_of("both.nrrd", *flags) == field_of(alone, "--iso", 99.5)


def test_distance_crops_the_volume_and_the_speeds_alike():
    speeds = 1 + static(shape=(21, 21, 21)).astype(np.float32)
    whole = (save("ball", ball()), "--speed", save("speeds", speeds), "--iso", 75.5)
    part = [
        save(name, volume[2:12, 1:, :9], origin=(0, 1, 2))
        for name, volume in (("ball_part", ball()), ("speeds_part", speeds))
    ]
    expected = field_of(part[0], "--speed", part[1], "--iso", 75.5)
    assert field_of(*whole, "--crop", "0,8,1,99,2,11") == expected
    assert "crop is empty" in error_of("distance", *whole, "--crop", 11, "-o", "a.nc", code=2)


def three_minerals():
    """A dark tenth, and a bright third that draws Otsu's threshold to itself."""
    levels = np.repeat([30, 100, 230], [3, 18, 9])[:, None, None]
    noise = np.random.default_rng(0).normal(0, 4, (30, 32, 32))
    return save("rock", (levels + noise).astype(np.uint8))


def test_auto_splits_off_the_darkest_population():
    scan = three_minerals()
    report = contour(scan, "--iso", "auto")
    assert 45 < report["threshold"] < 85
    assert contour(scan, "--iso", "otsu")["threshold"] > 115
    assert counts(report) == counts(contour(scan, "--iso", report["threshold"]))
    for rule in ("otsu", "auto"):
        series = contour(scan, scan, "--iso", rule, "-o", "a.vtp")
    assert series["thresholds"] == [report["threshold"]] * 2


@pytest.mark.parametrize("rank_count", [0, 2])
def test_distance_finds_the_same_threshold(rank_count):
    launcher = ranks(rank_count) if rank_count else ()
    scan = three_minerals()
    threshold = contour(scan, "--iso", "auto")["threshold"]
    report = report_of("distance", scan, "--iso", "auto", "-o", "a.nrrd", launcher=launcher)
    assert report["threshold"] == threshold
    assert Path("a.nrrd").read_bytes() == field_of(scan, "--iso", threshold)


@pytest.mark.parametrize("words", ["contour -o a.ply", "distance -o a.nrrd"])
def test_auto_fails_with_nothing_to_separate(words):
    error_of(*words.split(), save("flat", 0 * static()), "--iso", "auto")
    assert not list(Path().glob("a.*"))
