"""isoslab measure: its numbers against SciPy and scikit-image, its report and its errors."""

import base64
import io
import json
import os
import re
import signal
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from fields import save_nrrd
from meshes import area, read_ply
from running import (
    HANG_SECONDS,
    also_on_opencl,
    contour,
    error_of,
    folder,
    open_sizes,
    ranks,
    results_in,
    run,
    running,
    wait_until,
)
from scans import unzipped
from volumes import plug, plug_layout, save, save_endless, static

BELOW = ("--pore", "below")
RUN_KEYS = ("device", "slabs", "seconds")


def measure(*arguments, **options):
    return json.loads(run("measure", "--json", "--no-distances", *arguments, **options).stdout)


def numbers(found):
    return {key: value for key, value in found.items() if key not in RUN_KEYS}


def foam(seed, shape=(30, 41, 70)):
    ndimage = pytest.importorskip("scipy.ndimage")
    field = ndimage.gaussian_filter(np.random.default_rng(seed).random(shape), 0.8)
    return (255 * (field - field.min()) / np.ptp(field)).astype(np.uint8)


def assert_as_scipy(found, pores, connectivity):
    ndimage = pytest.importorskip("scipy.ndimage")
    euler_number = pytest.importorskip("skimage.measure").euler_number
    reach = 1 if connectivity == 6 else 3
    labels, count = ndimage.label(pores, ndimage.generate_binary_structure(3, reach))
    sizes = np.bincount(labels.ravel())
    sizes[0] = 0
    assert found["pore_voxels"] == pores.sum()
    assert found["components"] == count
    assert found["euler_number"] == euler_number(pores, connectivity=reach)
    assert found["largest_component_voxels"] == sizes.max()
    assert found["porosity_per_slice"] == pores.mean(axis=(1, 2)).tolist()
    assert sum(entry["components"] for entry in found["size_distribution"]) == count
    for entry in found["size_distribution"]:
        within = sizes[(sizes >= entry["min_voxels"]) & (sizes <= entry["max_voxels"])]
        assert (entry["components"], entry["voxels"]) == (len(within), within.sum())
    for axis, name in enumerate("zyx"):
        faces = labels.take(0, axis), labels.take(-1, axis)
        assert found["connected_porosity"][name] == sizes[np.intersect1d(*faces)].sum() / pores.size
    for axis in range(3):
        sizes[labels.take([0, -1], axis)] = 0
    assert found["isolated_porosity"] == sizes.sum() / pores.size


@pytest.mark.parametrize("connectivity", [6, 26])
@pytest.mark.parametrize(("side", "threshold"), [("below", 100), ("above", 150.5), ("above", 90)])
def test_numbers_equal_scipy_and_scikit_image(device, connectivity, side, threshold):
    volume = foam(connectivity)
    flags = ("--iso", threshold, "--pore", side, "--connectivity", connectivity, "--device", device)
    found = measure(save("scan", volume), *flags)
    assert_as_scipy(found, (volume >= threshold) == (side == "above"), connectivity)


def test_otsu_equals_scikit_image(device):
    threshold_otsu = pytest.importorskip("skimage.filters").threshold_otsu
    volume = foam(3) // 3 * 3
    found = measure(save("scan", volume), "--iso", "otsu", *BELOW, "--device", device)
    assert found["threshold"] == threshold_otsu(volume) + 1.5


def test_the_area_is_the_contours_and_follows_the_spacing(device):
    scan = save("scan", foam(4), spacing=(0.5, 2, 3))
    found = measure(scan, "--iso", 120.5, *BELOW, "--device", device)
    contour(scan, "--iso", 120.5, "-o", "out.ply")
    assert found["surface_area"] == pytest.approx(area(read_ply("out.ply")), rel=1e-5)
    assert found["specific_surface"] == pytest.approx(found["surface_area"] / (30 * 41 * 70 * 3))


def test_a_cylinder_counts_only_what_it_holds(device):
    volume = static(shape=(5, 40, 50))
    y, x = np.ogrid[:40, :50]
    within = (x - 22) ** 2 + (y - 19) ** 2 <= 15.5**2
    flags = ("--cylinder", "22,19,15.5", "--crop", "0,49,0,39,1,3", "--device", device)
    found = measure(save("scan", volume), "--iso", 100, *BELOW, *flags)
    assert found["porosity"] == (volume[1:4, within] < 100).mean()


def test_a_cupped_plug_gives_its_porosity(device):
    reach, is_pore = plug_layout()
    truth = is_pore[reach <= 1].mean()
    flags = ("--cylinder", "auto", "--iso", "otsu", *BELOW, "--device", device)
    scan = save("plug", plug(cupping=0.25, pore=120))
    assert measure(scan, *flags)["porosity"] > truth + 0.01
    assert measure(scan, *flags, "--beam-hardening")["porosity"] == pytest.approx(truth, abs=0.005)


def test_a_time_step_can_be_chosen():
    steps = np.stack([static(0), static(1)])
    arguments = (save_nrrd("series.nrrd", steps), "--iso", 99, *BELOW)
    for flags, step in (((), 0), (("--step", 0), 0), (("--step", 1), 1)):
        result = run("measure", *arguments, *flags, "--json", "--no-distances")
        assert json.loads(result.stdout)["pore_voxels"] == (steps[step] < 99).sum()
        assert ("--step" in result.stderr) == (not flags)
    assert "from 0 to 1" in error_of("measure", *arguments, "--step", 2, code=2)


def test_the_smallest_budget_gives_the_same_numbers(device):
    arguments = (save("scan", foam(5)), "--iso", "otsu", *BELOW, "--smooth", 1, "--device", device)
    message = error_of("measure", *arguments, "--host-memory", "1K")
    smallest = int(re.search(r"--host-memory (\d+)K", message)[1])
    tight = measure(*arguments, "--host-memory", f"{smallest}K")
    assert numbers(tight) == numbers(measure(*arguments))
    assert tight["slabs"] > 10
    assert "too small" in error_of("measure", *arguments, "--host-memory", f"{smallest - 1}K")


@pytest.mark.parametrize(
    ("name", "threshold", "pore_voxels", "percent", "vtk_area"),
    [
        ("berea", 127.5, 12_572_994, 19.645, 5_829_927),
        ("ketton", 127.5, 2_128_392, 12.686, 1_177_665),
        ("soil_bean_bucket_100", 131, 9_627_868, 38.511, 4_263_898),
    ],
)
@also_on_opencl
def test_real_scans(device, name, threshold, pore_voxels, percent, vtk_area):
    flags = ("--device", device, "--host-memory", "16M", "--device-memory", "16M")
    found = measure(unzipped(f"rock/{name}.zip"), "--iso", "otsu", *BELOW, *flags)
    assert (found["threshold"], found["pore_voxels"]) == (threshold, pore_voxels)
    assert round(100 * found["porosity"], 3) == percent
    # The area depends a little on how polygons are split into triangles.
    assert found["mesh_area"] == pytest.approx(vtk_area, rel=0.01)
    if name == "ketton":
        volume = np.fromfile("ketton.tif", np.uint8, 256**3, offset=181).reshape(256, 256, 256)
        assert_as_scipy(found, volume == 0, 6)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def colours_of(link):
    png = base64.b64decode(link.removeprefix("data:image/png;base64,"), validate=True)
    return np.asarray(pytest.importorskip("PIL.Image").open(io.BytesIO(png)).convert("RGB"))


def test_the_report_holds_its_numbers_charts_and_slices(device):
    volume = foam(6, (9, 14, 23))
    name = '<script>é&"x'
    flags = ("--iso", "otsu", *BELOW, "--device", device, "--report", "r.html")
    found = measure(save(name, volume), *flags)
    page = Page("r.html")
    for words in (name, f"{100 * found['porosity']:.3f}%", "Mesh area"):
        assert words in page.text
    assert f"threshold {found['threshold']:g}" in page.text
    assert "script" not in page.tags
    assert page.tags.count("svg") >= 4
    assert "The pores of all 23 × 14 × 9 voxels" in page.text
    for link, cut in zip(page.links[1:], (volume[4], volume[:, 7], volume[:, :, 11]), strict=True):
        colours = colours_of(link)[::-1]
        assert np.array_equal(colours[..., 2] > colours[..., 0], cut < found["threshold"])


@pytest.mark.parametrize(("pore", "value", "factor"), [("below", 0, 1), ("above", 200, 2)])
def test_the_report_pictures_the_pores_at_the_centre(pore, value, factor):
    """Of two cubic pores, one lies at the very centre and one just beyond the central box."""
    volume = np.full((20, 20, 300), 100, np.uint8)
    volume[4:16, 4:16, 144:156] = volume[4:16, 4:16, 37:49] = value
    scan = save("scan", volume.repeat(factor, 0).repeat(factor, 1).repeat(factor, 2))
    flags = ("--iso", 50 + value / 2, "--pore", pore, "--downsample", factor, "--report", "r.html")
    measure(scan, *flags)
    page = Page("r.html")
    assert "The pores of the central 200 × 20 × 20 voxels" in page.text
    colours = colours_of(page.links[0]).astype(int)
    is_pore = (colours < 255).any(axis=2)
    assert (colours[is_pore, 2] > colours[is_pore, 0]).all()
    for indices, length in zip(np.nonzero(is_pore), is_pore.shape, strict=True):
        assert 30 < np.ptp(indices) < 60 and abs(indices.mean() - length / 2) < 40

    measure(scan, *flags, "--cylinder", f"{42 * factor},{10 * factor},{7 * factor}")
    assert "The pores of the central" in Page("r.html").text

    assert "no picture" in run("measure", scan, *flags, "--host-memory", "8M").stderr
    page = Page("r.html")
    assert len(page.links) == 3 and "The picture of the pore space is left out" in page.text


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 5, 700), (3, 3, 3)])
@pytest.mark.parametrize("threshold", [-5, 300])
def test_one_phase_gives_valid_json_and_a_sound_report(shape, threshold):
    scan = save("scan", np.full(shape, 7, np.uint8))
    flags = ("--json", "--pore-sizes", "--report", "r.html")
    output = run("measure", scan, "--iso", threshold, *BELOW, *flags).stdout
    found = json.loads(output, parse_constant=pytest.fail)
    assert found["pore_radius_median"] is None
    assert found["pore_size_distribution"] == found["drainage_curve"] == []
    assert found["porosity"] == found["components"] == (threshold > 7)
    assert found["surface_area"] == found["mesh_area"] == 0
    markup = re.sub(r'src="[^"]*"', "", Path("r.html").read_text(encoding="utf-8"))
    assert not re.search(r"nan|inf", markup)


def test_the_report_states_units_crop_and_preparation_and_has_true_scale_bars():
    flags = ("--spacing", "2,2,4", "--unit", "um", "--crop", "3,42,0,19,2,11", "--median")
    scan = save("scan", foam(6, (14, 24, 50)))
    measure(scan, "--iso", "otsu", *BELOW, *flags, "--pore-sizes", "--report", "r.html")
    for words in (
        "50 × 24 × 14 voxels",
        "2 × 2 × 4 µm",
        "Voxels x 3 to 42, y 0 to 19, z 2 to 11",
        "Median filtered",
        "40 × 20 × 10 voxels, 80 × 40 × 40 µm",
        "Pore size distribution",
        "Capillary pressure, kPa",
        "the face at the lowest z",
    ):
        assert words in Page("r.html").text
    pattern = r'width:([\d.]+)%" src="[^"]*"><div class="scale" style="width:([\d.]+)%">\D*(\d+)'
    bars = re.findall(pattern, Path("r.html").read_text(encoding="utf-8"))
    for (picture, bar, length), width in zip(bars, (80, 80, 40), strict=True):
        assert float(bar) / float(picture) * width == pytest.approx(float(length))


def test_pore_sizes_come_as_json_and_as_an_image(device):
    volume = np.full((12, 15, 40), 255, np.uint8)
    volume[:, 1:4], volume[:6, 5:14] = 0, 0  # Two slits, of which the wider is a dead end.
    arguments = (save("scan", volume), *BELOW, "--spacing", 2, "--device", device)
    found = measure(*arguments, "--unit", "mm", "--inlet", "zmax", "--thickness", "t.raw")
    assert found["inlet"] == "zmax" and found["breakthrough_radius"] == 4
    assert found["pore_radius_median"] == found["pore_radius_max"] == 10
    last = found["drainage_curve"][-1]
    assert last["saturation"] == 0.4 and last["pressure"] == pytest.approx(743063 / 2000)
    radii, counts = np.unique(np.fromfile("t.raw", np.float32), return_counts=True)
    bins = {
        row["radius"]: row["voxels"] for row in found["pore_size_distribution"] if row["voxels"]
    }
    assert bins == dict(zip(radii[1:], counts[1:], strict=True))
    result = run("measure", *arguments, "--pore-sizes", "--json")
    assert "--unit" in result.stderr and json.loads(result.stdout)["breakthrough_pressure"] is None


def test_pore_sizes_state_a_budget_that_works_and_leave_no_file_without_it():
    arguments = (save("scan", foam(2, (60, 90, 100))), "--iso", 99, *BELOW, "--thickness", "t.nrrd")
    error = error_of("measure", *arguments, "--host-memory", "1M")
    assert not Path("t.nrrd").exists()
    least = re.search(r"--host-memory (\w+)", error)[1]
    found = measure(*arguments, "--host-memory", least)
    assert numbers(found) == numbers(measure(*arguments))


def test_labels_give_phases_and_contacts(device):
    layers = np.repeat(np.array([0, 5, 0, 9], np.uint8), 3)[:, None, None] * np.ones(
        (1, 7, 9), "u1"
    )
    arguments = (save("scan", layers), "--labels", "--device", device)
    found = measure(*arguments, "--report", "r.html")
    phases = [(row["label"], row["fraction"], row["components"]) for row in found["phases"]]
    assert phases == [(0, 0.5, 2), (5, 0.25, 1), (9, 0.25, 1)]
    areas = {(row["first_label"], row["second_label"]): row["area"] for row in found["contacts"]}
    assert areas == pytest.approx({(0, 5): 96, (0, 9): 48})
    assert (
        "0 and 9" in Page("r.html").text
        and "Contact of 0 and 9" in run("measure", *arguments).stdout
    )


def test_a_report_may_be_named_in_any_case():
    measure(save("scan", static()), "--iso", 128, "--report", "R.HTM")
    assert "Porosity" in Page("R.HTM").text


def test_a_blank_unit_is_none():
    tifffile = pytest.importorskip("tifffile")
    tifffile.imwrite("a.tif", foam(1), imagej=True, metadata={"axes": "ZYX", "unit": " "})
    text = run("measure", "a.tif", "--iso", 99, "--no-distances").stdout
    assert re.search(r"^Bulk volume +\d+ unit\^3", text, re.MULTILINE)


@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        ((), 1, "nothing to separate"),
        (("--iso", "1,2", *BELOW), 2, "otsu"),
        (("--iso", 5, "--pore", "inside"), 2, "below or above"),
        (("--iso", 5, *BELOW, "--connectivity", 18), 2, "6 or 26"),
        (("scan.mhd", "--iso", 5, *BELOW), 2, "one volume"),
        (("--iso", 5, *BELOW, "--crop", 4), 2, "crop is empty"),
        (("--iso", 5, *BELOW, "--report", "scan.raw"), 2, ".html or .htm"),
        (("--iso", 5, "--report", "/dev/stdout"), 2, ".html or .htm"),
        (("--iso", 5, *BELOW, "--report", "absent/r.html"), 1, "absent/r.html"),
        (("--iso", 5, *BELOW, "--cylinder", "90,90,5"), 1, "cylinder"),
        (("--iso", "otsu", *BELOW, "--report", "r.html"), 1, "constant"),
        (("--labels", "--iso", 5), 2, "cannot go with --iso"),
        (("--labels", "--smooth", 1), 1, "blend"),
        (("--iso", 5, "--inlet", "top"), 2, "zmax"),
        (("--iso", 5, "--thickness", "t.png"), 2, ".nrrd"),
        (("--iso", 5, *BELOW, "--thickness", "scan.raw"), 2, "scan.raw"),
        (("--iso", 5, *BELOW, "--thickness", "absent/t.nrrd"), 1, "absent/t.nrrd"),
    ],
)
def test_errors_name_their_cause_and_leave_no_file(flags, code, words):
    scan = save("scan", np.ones((8, 8, 8), np.uint8))
    assert words in error_of("measure", scan, *flags, code=code)
    assert sorted(os.listdir()) == ["scan.mhd", "scan.raw"]


def test_an_interruption_keeps_the_older_report():
    report = folder("out") / "r.html"
    report.write_bytes(b"older")
    flags = ("--iso", 99.5, *BELOW, "--host-memory", "512M", "--report", report)
    with running("measure", save_endless("scan"), *flags) as process:
        wait_until(lambda: open_sizes(process, report.parent), process)
        process.send_signal(signal.SIGINT)
        assert process.wait(HANG_SECONDS) == -signal.SIGINT
        assert "interrupted" in process.stderr.read()
    assert results_in("out") == {"r.html": b"older"}


def test_of_two_ranks_one_answers():
    arguments = (save("scan", static()), "--iso", 99, *BELOW)
    assert numbers(measure(*arguments, launcher=ranks(2))) == numbers(measure(*arguments))
