"""Which files isoslab depth may replace."""

import fcntl
import os
from pathlib import Path

import pytest
import wire_scans
from running import assert_refused
from wire_scans import DEPTHS, depth, h5py, noise, save

pytestmark = wire_scans.pytestmark
JOB = ("depth", "-g", "geoN.xml", *DEPTHS)


@pytest.mark.parametrize(
    ("raw", "words"),
    [
        ("x1.h5", "-o x1.h5 a.h5"),
        ("x1.h5", "-o x1.h5 a.h5 b.h5"),
        ("x1.nxs", "-o x1.nxs a.h5"),
        ("x7.h5", "a.h5 -o x"),
        ("xb_7.h5", "a.h5 b.h5 -o x"),
        ("x_b.h5", "a.h5 b.h5 -o x.h5"),
    ],
)
def test_no_output_replaces_a_wire_scan(raw, words):
    for name in (raw, "a.h5", "b.h5"):
        save(name)
    assert_refused(*JOB, *words.split(), reason=f"{raw} is a wire scan", code=2)


@pytest.mark.parametrize(
    ("name", "output"),
    [("xb_summary.txt", "x"), ("xdepth.manifest", "x"), ("x_b.h5", "x.h5")],
)
def test_a_file_that_was_not_named_and_is_not_ours_stays(name, output):
    with h5py.File(name, "w") as file:
        file["data"] = noise()
    arguments = (save("a.h5"), save("b.h5"), "-o", output)
    assert_refused(*JOB, *arguments, reason=f"replace {name}, which Isoslab did not", code=2)
    os.remove(name)
    depth(*arguments)
    assert depth(*arguments, "-e", 200)["resumed"] == 0
    assert depth(*arguments, "-e", 40)["resumed"] == 0


def test_a_protected_depth_stops_a_batch_before_any_work():
    arguments = (save("a.h5"), save("b.h5"), "-o", "x")
    depth(*arguments)
    os.chmod("xb_3.h5", 0o444)
    assert_refused(*JOB, *arguments, "-C", reason="xb_3.h5: it is write-protected", code=1)


def test_a_depth_that_was_replaced_by_an_older_file_is_done_again():
    arguments = (save("a.h5"), save("b.h5"), "-o", "x")
    depth(*arguments)
    expected = Path("xa_3.h5").read_bytes()
    Path("xa_3.h5").write_bytes(Path("xb_4.h5").read_bytes())
    os.utime("xa_3.h5", (1, 1))
    assert depth(*arguments)["resumed"] == 1
    assert Path("xa_3.h5").read_bytes() == expected


def test_a_batch_is_refused_while_another_holds_its_manifest():
    arguments = (save("a.h5"), save("b.h5"), "-o", "x")
    depth(*arguments)
    with open("xdepth.manifest") as manifest:
        fcntl.flock(manifest, fcntl.LOCK_EX)
        assert_refused(*JOB, *arguments, "-C", reason="another run is writing", code=1)
