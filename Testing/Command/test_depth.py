"""isoslab depth against the beamline program's output and against the method's formulas."""

from pathlib import Path

import numpy as np
import pytest
import wire_scans
from running import also_on_opencl, folder, run
from scans import real_file
from wire_scans import GEOMETRY, by_formula, depth, h5py, noise, read, save, stack, tags

pytestmark = wire_scans.pytestmark


def sample_run(*flags):
    scan, geometry = (
        real_file("laue/synthetic_scan.h5"),
        real_file("laue/geoN_2023-04-06_03-07-11.xml"),
    )
    return run("depth", "-i", scan, "-g", geometry, "-D", 0, "-s", -40, "-e", 60, "-r", 1, *flags)


def contents(name):
    found = {}

    def note(key, item):
        is_dataset = isinstance(item, h5py.Dataset)
        found[key] = (dict(item.attrs), is_dataset and (item.dtype, item[...].tolist()))

    with h5py.File(name) as file:
        note("/", file)
        file.visititems(note)
    return found


@pytest.mark.parametrize("edge", ["leading", "trailing", "both", "leading_p25"])
@also_on_opencl
def test_stacks_match_the_reference_ones(device, edge):
    expected = real_file("laue/synthetic_expected.h5")
    flags = ("-w", edge[0], "-p", 25 if "p25" in edge else 100, "-o", "a.h5", "--device", device)
    sample_run(*flags, "-t", 5, "--compatible")
    assert np.abs(read("a.h5", "data") - read(expected, f"reference/{edge}")).max() < 1e-6
    assert np.array_equal(read("a.h5", "depth"), read(expected, "depth"))
    for more, tolerance in () if "p25" in edge else ((("-t", 5), 1e-6), ((), 0.25)):
        sample_run(*flags, *more)
        assert np.abs(read("a.h5", "data") - read(expected, f"exact/{edge}")).max() < tolerance
        assert read("a.h5", "data").dtype == (np.float64 if more else np.float32)


@pytest.mark.parametrize(
    ("date", "detector", "row", "column", "wire", "depths"),
    [
        ("2022-03-29_14-15-05", 0, 1024, 1024, (0, 500, 0), (22.97769, -78.81080)),
        ("2022-03-29_14-15-05", 0, 0, 2047, (0, 500, 200), (28.75592, -83.06635)),
        ("2023-02-07_19-19-10", 1, 512, 512, (0, 500, 0), (327.26383, 211.84569)),
        ("2023-04-06_03-07-11", 2, 100, 900, (0, 500, 50), (236.61243, 131.40631)),
    ],
)
def test_real_geometries_give_the_reference_depths(date, detector, row, column, wire, depths):
    """One pixel goes dark in one small step about the wire's position."""
    path = np.add(wire, np.outer(np.arange(5) - 2.5, (0, 0, 0.1)))
    changes = {f"wire/wire{axis}": path[:, i] for i, axis in enumerate("XYZ")}
    changes |= {"detector/startx": [column], "detector/starty": [row]}
    changes |= {"detector/binx": None, "detector/biny": None}
    scan = save(images=np.uint16([9, 9, 0]).reshape(3, 1, 1), changes=changes)
    flags = ("-g", real_file(f"laue/geoN_{date}.xml"), "--detector", detector, "-r", 0.002, "-t5")
    for edge, expected in zip("lt", depths, strict=True):
        light = stack(scan, *flags, "-w", edge, "-s", expected - 1, "-e", expected + 1).ravel()
        assert abs(light.sum()) == pytest.approx(9)
        centroid = np.average(read("stack.h5", "depth"), weights=light)
        assert centroid == pytest.approx(expected, abs=1e-4)


def test_files_match_those_of_the_beamline_program():
    sample_run("-t", 5, "--compatible", "-o", "out_")
    assert len(list(Path().iterdir())) == 102
    ours, theirs = contents("out_50.h5"), contents(real_file("laue/synthetic_out_50.h5"))
    images = [each.pop("entry1/data/data") for each in (ours, theirs)]
    assert ours == theirs
    assert (images[0][0], images[0][1][0]) == (images[1][0], images[1][1][0])
    np.testing.assert_allclose(images[0][1][1], images[1][1][1], atol=1e-6)

    (ours, table), (theirs, expected) = map(
        tags, ("out_summary.txt", real_file("laue/synthetic_out_summary.txt"))
    )
    np.testing.assert_allclose(table, expected, atol=1e-6)
    garbage = {"Y1", "Z1", "H1", "F1"}
    assert [tag for tag in ours if tag != "ws_compatible"] == [
        t for t in theirs if t not in garbage
    ]
    wrong_there = {"SampleOrigin", "SampleRot", "d0_geoNote"}
    of_the_run = {"ws_infile", "ws_outfile", "ws_geofile", "ws_MiB_RAM", "rows_at_one_time"}
    for tag in theirs.keys() - garbage - wrong_there - of_the_run - {"executionTime"}:
        assert ours[tag] == theirs[tag], tag


@pytest.mark.parametrize(("edge", "signs"), [("l", [1]), ("trailing", [-1]), ("both", [1, -1])])
def test_edges_follow_the_formulas(device, edge, signs):
    images = noise()
    expected = sum(by_formula(images * (images[1] >= 1), sign) for sign in signs)
    flags = (save(), "--edge", edge, "--device", device)
    np.testing.assert_allclose(stack(*flags), expected, atol=0.01)
    np.testing.assert_allclose(stack(*flags, "-t5"), expected, atol=1e-7)
    np.testing.assert_allclose(read("stack.h5", "profile"), expected.sum(axis=(1, 2)), atol=1e-6)


def without_cosmic_rays(values):
    result, count = values.copy(), len(values)
    for f in range(1, count):
        firsts = (1, 1) if f < 4 else (count - 3,) * 2 if f >= count - 3 else (f - 3, f + 1)
        a, b = (np.median(values[first : first + 3], axis=0) for first in firsts)
        usual = np.maximum(a, b)
        is_ray = (values[f] > usual + 5000) | (values[f] > 5 * usual)
        result[f] = np.where(is_ray, (a + b) / 2, values[f])
    return result


@pytest.mark.parametrize("threshold", [None, 70])
def test_every_normalisation_follows_the_formulas(device, threshold):
    images = noise(seed=1) + 30
    images[[1, 5, 20, 21, 38, 39], [0, 1, 2, 2, 4, 5], 3] = 60000
    current = np.random.default_rng(2).uniform(90, 110, 42)
    values = images / (current[1:41] / current.mean())[:, None, None]
    dim = np.sort(values[1], axis=None)[:27]
    limit = threshold or dim.mean() + 5 * dim.std(ddof=1)
    is_kept = images[1] >= np.sort(images[1], axis=None)[54 * 40 // 100]
    expected = (
        by_formula(without_cosmic_rays(values * np.maximum(values[1], limit) ** -0.5)) * is_kept
    )
    flags = (save(images=images, changes={"mA": current}), "-n", "mA", "-E", 0.5, "-C", "-p", 60)
    flags += ("--device", device, *(("-T", threshold) if threshold else ()))
    np.testing.assert_allclose(stack(*flags, "-t5"), expected, atol=1e-8)

    assert depth(*flags, "-t2", "-o", "out")["scans"][0]["pixels"] == is_kept.sum()
    np.testing.assert_allclose(read("out9.h5"), np.trunc(expected[9] * 128), atol=1)
    names = ("norm_exponent", "norm_threshold", "norm_rescale", "cosmic_filter")
    stored = [read("out9.h5", f"entry1/microDiffraction/{name}")[0] for name in names]
    np.testing.assert_allclose(stored, [0.5, limit, 128, 1])
    np.testing.assert_allclose([float(tags("outsummary.txt")[0][name]) for name in names], stored)


@pytest.mark.parametrize("precision", ["float", "double"])
def test_integers_truncate_and_saturate(device, precision):
    images = np.exp(noise() / 4.5).astype(np.float32)
    flags = (save(images=images), "--device", device, "--precision", precision, "-t")
    exact = stack(*flags, "float64")
    for name in ("int8", "uint8", "int16", "uint16", "int32", "uint32"):
        limits = np.iinfo(name)
        assert exact.min() < limits.min and exact.max() > limits.max
        result = stack(*flags, name)
        assert result.dtype == name
        assert np.array_equal(result, np.clip(np.trunc(exact), limits.min, limits.max))


def test_files_have_the_type_of_the_scan():
    for dtype, flags, expected in (("u1", (), "u1"), ("f4", (), "f4"), ("u2", ("-wb",), "i4")):
        depth(save(images=noise(dtype=dtype)), "-o", "out", *flags)
        assert read("out0.h5").dtype == expected


@pytest.mark.parametrize(
    "storage",
    [
        {"chunks": (1, 40, 9)},
        {"chunks": (7, 40, 9)},
        {"chunks": (3, 4, 5)},
        {"chunks": (1, 40, 9), "compression": "gzip", "shuffle": True},
        {"dtype": ">u2"},
        {"dtype": "f4", "chunks": (1, 40, 9), "maxshape": (None, 40, 9)},
    ],
)
def test_storage_changes_nothing(storage):
    images = noise((40, 40, 9))
    expected = stack(save(images=images), "-p", 50)
    assert np.array_equal(stack(save(images=images, **storage), "-p", 50, "-R", 7), expected)


def test_other_layouts_of_the_wire_are_read():
    wire = wire_scans.positions(40)
    expected = stack(save(changes={"wire/wireY": np.full(42, 550.0)}))
    assert np.array_equal(
        stack(save(changes={"wire/wireY": None, "wire/wirebaseY": [550]})), expected
    )
    ungrouped = {"wire": None, "wireZ": wire[:, 2], "wireY": [550] * 41, "wirebaseY": 550}
    assert np.array_equal(stack(save(changes=ungrouped)), expected)
    with h5py.File(save("linked.h5", changes=ungrouped), "a") as file:
        del file["entry1/data/data"]
        file["entry1/data/data"] = h5py.ExternalLink("scan.h5", "entry1/data/data")
    depth("linked.h5", "-t0", "-o", "out")
    assert np.array_equal(read("out12.h5"), expected[12])


@pytest.mark.parametrize(
    "text",
    [
        b"\xef\xbb\xbf" + GEOMETRY.replace("\n", "\r\n").encode(),
        GEOMETRY.replace("UTF-8", "UTF-16").encode("utf-16"),
        b"\n " + GEOMETRY.replace("unbinned", "\xb5m").encode("latin-1"),
        GEOMETRY.replace("geoN xmlns", "g:geoN xmlns:g").replace("/geoN>", "/g:geoN>").encode(),
        GEOMETRY.replace("28.8 2.7 513", "\n\t+28.8,  2.7 <!-- x --> 5.13E2 ").encode(),
    ],
)
def test_geometry_as_editors_save_it(text):
    expected = stack(save())
    Path("geoN.xml").write_bytes(text)
    assert np.array_equal(stack("scan.h5"), expected)


def test_each_file_keeps_the_rest_of_the_scan():
    with h5py.File(
        save(changes={"sample/sampleY": [3.0], "scanNum": [77], "depth": [9]}), "a"
    ) as file:
        file.attrs["file_time"] = "2008-01-02 03:04:05"
        file["entry1"].attrs["NX_class"] = "NXentry"
        file["entry1/detector/data"] = file["entry1/data/data"]
        file["entry1/sample/loop"] = file["entry1"]
        file["entry1/alias"] = h5py.SoftLink("/entry1/scanNum")
    message = run("depth", "scan.h5", "-ggeoN.xml", "-s-1", "-e", 1, "-o", "out").stderr
    assert "May 2006 to September 2009" in message
    with h5py.File("out0.h5") as file:
        assert file.attrs["file_time"] == "2008-01-02 03:04:05"
        assert file["entry1/sample/loop"].attrs["NX_class"] == "NXentry"
        assert "wire" not in file["entry1"]
        assert file["entry1/detector/data"].shape == (6, 9)
        assert (file["entry1/alias"][0], file["entry1/depth"][0]) == (77, -1)
    summary = tags("outsummary.txt")[0]
    assert (summary["Y1"], summary["scanNum"], "Z1" in summary) == ("3", "77", False)
    assert summary["SampleOrigin"] == "{1.00,2.00,3.00}"


@pytest.mark.parametrize(
    ("flags", "darkness"),
    [
        ("-wt -p 70 -E 1 -T 50.123456789012 -C -t5 --compatible", 0),
        ("-t uint32 -E 0.5", 0),
        ("-t0 --precision double", 0),
        ("-t5 -E 0.5", 0),
        ("-t5 -E 0.5", 100),  # the automatic threshold is 0
    ],
)
def test_a_summary_repeats_its_run(flags, darkness):
    images = noise() * (noise() >= darkness)
    depth(save("a scan.h5", images), *flags.split(), "-o", folder("first") / "x")
    run("depth", "-F", "first/xsummary.txt", "-o", folder("again") / "x", "-m", 9, "-N", 1)
    assert read("first/x7.h5").any()
    for index in range(26):
        assert Path(f"first/x{index}.h5").read_bytes() == Path(f"again/x{index}.h5").read_bytes()


@pytest.mark.parametrize(
    ("flags", "dtype"),
    [("-o b", "i2"), ("-o b -wl", "i2"), ("-o b -wb", "i4"), ("-o b -t5", "f8"), ("-o b.h5", "f4")],
)
def test_the_type_of_a_summary_is_for_the_same_kind_of_output(flags, dtype):
    depth(save(), "-t2", "-o", "a")
    run("depth", "-F", "asummary.txt", *flags.split())
    assert (read("b.h5", "data") if ".h5" in flags else read("b0.h5")).dtype == dtype


def test_an_automatic_threshold_of_a_summary_stays_automatic():
    depth(save(), "-E", 1, "-o", "a")
    other = save("other.h5", 3 * noise())
    assert np.array_equal(stack(other, "-F", "asummary.txt"), stack(other, "-E", 1))


@pytest.mark.parametrize("threshold", ["0", "-3", "-nan"])
def test_a_summary_may_have_no_usable_threshold(threshold):
    Path("options.txt").write_text(
        f"$ws_depthEnd 30\n$norm_exponent 1\n$norm_threshold {threshold}"
    )
    assert np.array_equal(stack(save(), "-F", "options.txt"), stack("scan.h5", "-E", 1))


def test_a_name_cannot_forge_a_tag():
    report = depth(save('a"\n$ws_depthEnd 5.h5'), "-o", "out")
    assert report["scans"][0]["scan"] == 'a"\n$ws_depthEnd 5.h5'
    assert Path("outsummary.txt").read_text().count("\n$ws_depthEnd") == 1
