"""isoslab info"""

import json
import os
from pathlib import Path

from running import error_of, run
from volumes import save, save_bmp_stack, static


def test_describes_a_volume():
    name = save("scan", static(), origin=(1, 2, -3), spacing=(0.1, 0.1, 2))
    rows = dict(line.split(None, 1) for line in run("info", name).stdout.splitlines())
    assert rows["dimensions"] == "19 x 17 x 23"
    assert rows["type"] == "uint8"
    assert rows["spacing"] == "0.1 0.1 2"
    assert rows["origin"] == "1 2 -3"


def test_takes_the_raw_flags():
    static().tofile("scan.bin")
    flags = ("--dims", "19,17,11", "--type", "int16", "--offset", 19 * 17)
    info = json.loads(run("info", "scan.bin", *flags, "--spacing", "1,2,0.3", "--json").stdout)
    assert (info["dims"], info["type"], info["spacing"]) == ([19, 17, 11], "int16", [1, 2, 0.3])


def test_names_stay_text_in_json():
    stack = 'a "b" \\ é'
    save_bmp_stack(stack, static())
    Path(stack, "log\n.txt").touch()
    Path(stack, os.fsdecode(b"caf\xe9.txt")).touch()
    info = json.loads(run("info", stack, "--json").stdout)
    assert info["files"][10].endswith(f"{stack}/slice10.bmp")
    assert {Path(name).name for name in info["skipped_files"]} == {"log\n.txt", "caf\ufffd.txt"}


def test_names_a_missing_file():
    assert "absent.nrrd" in error_of("info", "absent.nrrd")
