"""The committed parts are current, and the hand-written ones keep to the declaration."""

import re
from pathlib import Path
from xml.etree import ElementTree

import declaration as d
import generate
import pytest

PROXIES = [
    ("Contour", "IsoslabContour", d.DATASET + d.CONTOUR + d.DEVICES),
    ("Slice", "IsoslabSlice", d.SLICE + d.ARRAYS[-1:] + d.LIMITS + d.DEVICES),
    ("Simplify", "IsoslabSimplify", d.SIMPLIFY + d.DEVICES),
    ("Prepare", "IsoslabPrepare", d.PREPARATION + d.DEVICES),
    ("Measure", "IsoslabMeasure", d.MEASURE + d.PORE_SIZES + d.DEVICES),
    ("Flow", "IsoslabFlow", d.THRESHOLD + d.FLOW + d.FLOW_UNIT + d.DEVICES),
    ("Distance", "IsoslabDistance", d.DISTANCE + d.DEVICES),
    ("Readers", "vtkIsoslabVolumeReader", d.READING),
    ("WireScan", "vtkIsoslabWireScanReader", d.WIRE_SCAN + d.DEVICES),
]


def test_committed_files_are_current():
    files = generate.committed_files()
    assert generate.ROOT / "docs/command.md" in files
    stale = [path.name for path, text in files.items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "run python3 Options/generate.py"


@pytest.mark.parametrize(("file", "name", "options"), PROXIES, ids=[row[1] for row in PROXIES])
def test_a_panel_shows_the_declared_properties(file, name, options):
    root = ElementTree.fromstring(generate.built_files(Path())[Path(f"{file}.xml")])
    shown = {
        item.get("label", item.get("name")).replace(" ", "")
        for item in root.findall(f"*/SourceProxy[@name='{name}']/*[@command]")
        if not item.get("information_only")
        and (item.get("panel_visibility") != "never" or item.get("name") == "FileName")
    }
    declared = {option.property for option in options if option.property}
    assert declared <= shown <= declared | {"Input", "Scalars", "ArrayComponent"}


def test_the_vtk_page_names_declared_properties():
    page = (generate.ROOT / "docs/vtk.md").read_text(encoding="utf-8")
    rows = page.split("| ParaView | VTK |")[1].split("\n\n")[0].splitlines()[2:]
    names = {name for row in rows for name in re.findall(r"`(\w+)`", row.split("|")[1])}
    assert names and names <= {o.property for *_, options in PROXIES for o in options}
