"""isoslab depth names the cause of a failure, and leaves no file behind."""

import os
import resource
from pathlib import Path

import numpy as np
import pytest
import wire_scans
from running import error_of, run
from wire_scans import DEPTHS, GEOMETRY, depth, h5py, noise, save

pytestmark = wire_scans.pytestmark


def failure(*flags, scan="scan.h5", **options):
    before = sorted(Path().iterdir())
    message = error_of("depth", scan, "-g", "geoN.xml", *DEPTHS, "-o", "out", *flags, **options)
    assert sorted(Path().iterdir()) == before
    assert message.count("\n") == 1
    return message


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"data/data": None}, "no dataset /entry1/data/data"),
        ({"wire": None}, "no wire positions"),
        ({"data/data": noise((2, 3, 3))}, "too few images: it has 2"),
        ({"data/data": noise((3, 3))}, "too few images: it has 1"),
        ({"data/data": noise((40,))}, "1 dimensions"),
        ({"data/data": np.full((40, 2, 2), b"a")}, "no numeric array"),
        ({"data/data": noise((42, 3, 3))}, "42 images need 44 positions"),
        ({"wire/wireZ": np.arange(43)}, "wire positions do not match the images"),
        ({"wire/wireZ": [b"a"] * 42}, "/entry1/wire/wireZ cannot be read as numbers"),
        ({"wire/wireY": None, "wire/wireZ": None}, "never change"),
        ({"detector/binx": [0]}, "binx is 0"),
        ({"detector/starty": [1, 2]}, "starty changes"),
    ],
)
def test_a_bad_scan(changes, cause):
    message = failure(scan=save(changes=changes))
    assert "scan.h5" in message and cause in message


@pytest.mark.parametrize("storage", [{}, {"chunks": (1, 6, 9)}, {"compression": "gzip"}])
def test_a_truncated_scan(storage):
    size = os.path.getsize(save(**storage))
    for length in (size - 1, size // 2, 200):
        os.truncate("scan.h5", length)
        assert "truncated" in failure()
    os.truncate("scan.h5", 0)
    assert "signature" in failure()


def test_damage_within_compressed_images():
    with h5py.File(save(chunks=(1, 6, 9), compression="gzip")) as file:
        offset = file["entry1/data/data"].id.get_chunk_info(30).byte_offset
    with open("scan.h5", "r+b") as file:
        file.seek(offset + 5)
        file.write(b"damage")
    assert "scan.h5: HDF5 cannot read it" in failure()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("dia>", "other>", "<Wire> lacks <dia>"),
        ("Npixels>", "other>", "<Detector> lacks <Npixels>"),
        ('<P unit="mm">28.8 2.7 513</P>', "", "<Detector> lacks <P>"),
        ("<Origin>0 1.5 0</Origin>", "", "<Wire> lacks <Origin>"),
        ('N="0"', 'N="1"', 'no <Detector N="0">'),
        ("28.8 2.7 513", "28.8 2.7", "<P> of its <Detector> must hold 3"),
        ("101.5", "wide", '1 finite number, not "wide"'),
        ("<dia>", '<dia unit="radian">', 'the unit "radian"'),
        ("101.5", "-1", "diameter is -1"),
        ("1 0 0.003", "1 nan 0", "<Axis>"),
        ("2048 2048", "2048 1e9", "<Npixels> holds 1e+09"),
        ("<dia>", "<dia>5</dia><dia>", "<dia> twice"),
        ("</geoN>", "", "truncated"),
        ("geoN", "html", "not <geoN>"),
        ("<geoN ", '<!DOCTYPE geoN [<!ENTITY a "b">]><geoN ', "entities"),
    ],
)
def test_a_bad_geometry(old, new, cause):
    save()
    Path("geoN.xml").write_text(GEOMETRY.replace(old, new))
    assert cause in failure()


def test_a_geometry_in_other_units_gives_the_same_depths():
    save()
    other = (
        GEOMETRY.replace("<dia>101.5", '<dia unit="mm">0.1015')
        .replace('"mm">28.8 2.7 513', '"µm">28800 2700 513000')
        .replace("<R>0.0045 -0.007", '<R unit="mrad">4.5 -7')
    )
    stacks = []
    for name, text in (("usual", GEOMETRY), ("other", other)):
        Path("geoN.xml").write_text(text, "utf-8")
        run("depth", "scan.h5", "-g", "geoN.xml", *DEPTHS, "-o", f"{name}.h5")
        with h5py.File(f"{name}.h5") as file:
            stacks.append(file["data"][:])
    assert stacks[0].any()
    np.testing.assert_allclose(*stacks, atol=1e-3)


@pytest.mark.parametrize(
    ("flags", "code", "cause"),
    [
        (("--start", 31), 2, "depth range is empty"),
        (("-r", 1e-4), 2, "the limit is 65536"),
        (("-r", 0), 2, "--resolution takes"),
        (("-p", 0), 2, "--percent takes"),
        (("-t", 4), 2, "--type takes"),
        (("-w", "x"), 2, "--edge takes"),
        (("-l", 3), 2, "-f and -l"),
        (("-Q",), 2, "no flag -Q"),
        (("-F", "geoN.xml"), 2, "a summary file"),
        (("-o", "scan.h5"), 2, "also an input"),
        (("-n", "mA"), 1, 'no dataset "mA"'),
        (("-n", "wireX"), 1, "monitor is 0"),
        (("-g", "absent.xml"), 1, "absent.xml: No such file"),
        (("-o", "absent/a"), 1, "No such file"),
        (("-o", "absent/a.h5"), 1, "No such file"),
        (("--device", "cuda:15"), 1, "cuda"),
    ],
)
def test_a_bad_flag(flags, code, cause):
    assert cause in failure(*flags, scan=save(), code=code)


def test_a_depth_never_replaces_its_scan():
    assert "out7.h5 is also an input" in failure(scan=save("out7.h5"), code=2)


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [(resource.RLIMIT_FSIZE, 3000, "cannot write"), (resource.RLIMIT_NOFILE, 60, "ulimit -n")],
)
def test_a_limit_of_the_process(limit, value, cause):
    assert cause in failure(scan=save(), preexec_fn=lambda: resource.setrlimit(limit, (value,) * 2))


def test_likely_mistakes_get_a_warning():
    depth(save(changes={"detector/endx": [800]}), "-o", "out")
    with h5py.File("scan.h5", "a") as file:
        del file["entry1/data/data"]
        file.create_dataset("entry1/data/data", (40, 6, 9), "u2", chunks=(1, 6, 9))[:9] = 5
    message = run("depth", "scan.h5", "-g", "geoN.xml", "-s", 900, "-e", 905, "-o", "out").stderr
    for words in ("50 binned pixels in x", "never written", "out6.h5 is not one", "no light"):
        assert words in message
