"""isoslab flow: its numbers, its files, its ranks and its errors."""

import base64
import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from fields import waves
from running import assert_refused, error_of, folder, ranks, results_in, run
from volumes import save


def flow(*arguments, **options):
    return json.loads(run("flow", "--json", *arguments, **options).stdout)


def read_vti(path):
    """Its arrays, indexed [z, y, x, component], and the names of the active ones."""
    image = ElementTree.parse(path).find("ImageData")
    bounds = np.array(image.get("WholeExtent").split(), int).reshape(3, 2)
    shape = (*np.diff(bounds).ravel()[::-1] + 1, -1)
    data = image.find("Piece/PointData")
    arrays = {
        array.get("Name"): np.frombuffer(base64.b64decode(array.text)[8:], "<f4").reshape(shape)
        for array in data
    }
    return arrays, data.attrib


@pytest.fixture(autouse=True)
def scans(in_empty_folder):
    save("rock", waves((25, 11, 17)), spacing=(0.5, 1, 2))
    duct = np.full((6, 10, 10), 255, np.uint8)
    duct[:, 1:9, 1:9] = 0
    save("duct", duct)


def test_a_duct_in_json_and_in_words(device):
    arguments = ("duct.mhd", "--pore", "below", "--device", device, "--tolerance", 1e-4)
    found = flow(*arguments, "--spacing", 2, "--unit", "um")
    k = 0.03721 * 16**2 * 0.64
    assert found["permeability"] == {"x": 0, "y": 0, "z": pytest.approx(k, rel=2e-4)}
    assert found["permeability_millidarcy"]["z"] == pytest.approx(k / 0.9869233e-3, rel=2e-4)
    assert found["formation_factor"] == {"x": None, "y": None, "z": pytest.approx(1 / 0.64)}
    assert found["diffusive_tortuosity"]["z"] == pytest.approx(1)
    assert found["critical_diameter"]["z"] == 8
    assert found["iterations"]["x"] == 0 < found["iterations"]["z"]
    assert (found["threshold"], found["porosity"], found["unit"]) == (127.5, 0.64, "um")
    refined = flow(*arguments, "--axes", "z", "--refine", 4, "--only", "stokes")
    assert refined["permeability"]["z"] == pytest.approx(0.035276 * 64 * 0.64, rel=2e-4)
    assert refined["permeability"]["x"] is None and refined["critical_diameter"]["z"] == 32
    assert not {"permeability_millidarcy", "formation_factor"} & refined.keys()
    text = run("flow", *arguments, "--axes", "zx").stdout
    assert "Critical diameter      x undefined, z 8 voxels" in text
    assert "No way through         along x" in text


def test_the_fields_carry_the_permeability():
    arguments = ("rock.mhd", "--iso", 0.3, "--crop", 1, "-o", "fields.vti")
    found = flow(*arguments, "--pressure-drop", 3, "--viscosity", 2)
    arrays, active = read_vti("fields.vti")
    assert active == {"Scalars": "PressureZ", "Vectors": "VelocityZ"}
    for index, (axis, length) in enumerate(zip("xyz", (7.5, 9, 46), strict=True)):
        mean = arrays[f"Velocity{axis.upper()}"][..., index].mean()
        assert 2 * mean * length / 3 == pytest.approx(found["permeability"][axis], rel=0.005)
        assert 2 < arrays[f"Pressure{axis.upper()}"].max() < 4
    flow(*arguments, "--axes", "y")
    assert list(read_vti("fields.vti")[0]) == ["Velocity", "Pressure"]
    flow(*arguments, "--axes", "y", "--only", "conduction")
    assert read_vti("fields.vti")[1] == {"Scalars": "Potential"}


def test_a_plug_needs_its_cylinder():
    _, y, x = np.indices((12, 64, 64))
    grains = np.random.default_rng(1).random(x.shape) > 0.45
    save("plug", np.uint8(200 * (grains & (np.hypot(x - 31.5, y - 31.5) < 28))))
    arguments = ("plug.mhd", "--iso", 100, "--pore", "below", "--only", "conduction")
    assert "round plug" in run("flow", *arguments).stderr
    found = flow(*arguments, "--cylinder", "31.5,31.5,27")
    assert found["porosity"] == pytest.approx(0.45, abs=0.01)
    assert found["formation_factor"]["x"] is None and found["formation_factor"]["z"] > 5


def test_the_report_states_the_resolution():
    Path("rock.mhd").rename("a<b>.mhd")
    found = flow("a<b>.mhd", "--iso", 0.3, "--unit", "um", "--median", "--report", "flow.html")
    page = Path("flow.html").read_text()
    assert "Flow through a&#60;b&#62;.mhd" in page and "Median filtered" in page
    assert f"<td>{found['critical_diameter']['y']:g} voxels</td>" in page
    assert f"<td>{found['permeability_bias_percent']['y']:g} %</td>" in page
    assert "Permeability along z" in page and "Convergence along x" in page


def test_ranks_give_the_same_bytes(device):
    arguments = (
        "rock.mhd",
        "--iso",
        "otsu",
        "--smooth",
        0.6,
        "--axes",
        "xz",
        "--device",
        device,
        "-o",
    )
    alone = flow(*arguments, folder("1") / "a.vti", "--report", "1/a.html")
    shared = flow(*arguments, folder("3") / "a.vti", "--report", "3/a.html", launcher=ranks(3))
    assert results_in("3") == results_in("1")
    assert shared | {"seconds": 0} == alone | {"ranks": 3, "seconds": 0}
    error = error_of("flow", *arguments, "b.vti", "--max-iterations", 1, launcher=ranks(2))
    assert error.count("did not converge") == 1 and not Path("b.vti").exists()


def test_the_stated_budget_works():
    arguments = ("flow", "rock.mhd", "--iso", 0.3, "--device", "cpu", "--host-memory")
    error = error_of(*arguments, "100K")
    run(*arguments, error.split("--host-memory ")[1].split()[0])


@pytest.mark.parametrize(
    ("arguments", "reason", "code"),
    [
        ("rock.mhd --iso 0 --max-iterations 2 -o a.vti --report a.html", "did not converge", 1),
        ("duct.mhd", "with --pore", 1),
        ("rock.mhd -o missing/a.vti", "missing", 1),
        ("rock.mhd -o a.nrrd", ".vti", 2),
        ("rock.mhd --axes w", "xyz", 2),
        ("rock.mhd --tolerance 0", "--tolerance", 2),
        ("rock.mhd --refine 17", "--refine", 2),
    ],
)
def test_a_failure_gives_no_number_and_no_file(arguments, reason, code):
    assert_refused("flow", *arguments.split(), reason=reason, code=code)
