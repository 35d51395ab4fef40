"""Wire scans and geometry files to test with, and the method in NumPy, written from its formulas."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from running import run

h5py = pytest.importorskip("h5py")
Rotation = pytest.importorskip("scipy.spatial.transform").Rotation
pytestmark = pytest.mark.skipif(
    os.environ.get("ISOSLAB_HAS_WIRE_SCANS") == "0", reason="built without HDF5 or expat"
)

GEOMETRY = """<?xml version="1.0" encoding="UTF-8" ?>
<geoN xmlns="http://example.com/geoN">
  <Sample><Origin unit="micron">1 2 3</Origin><R>0 0 0.5</R></Sample>
  <Detectors Ndetectors="1">
    <Detector N="0">
      <Npixels>2048 2048</Npixels> <!-- unbinned -->
      <size unit="mm">409.6 409.6</size>
      <R unit="radian">-1.2 -1.21 -1.22</R>
      <P unit="mm">28.8 2.7 513</P>
      <ID>Orange</ID>
    </Detector>
  </Detectors>
  <Wire>
    <dia>101.5</dia>
    <Origin>0 1.5 0</Origin>
    <R>0.0045 -0.007 0</R>
    <Axis>1 0 0.003</Axis>
  </Wire>
</geoN>
"""
START, BINNING = (700, 1200), (2, 3)
DEPTHS = ("--start", -20, "--end", 30, "--resolution", 2)


def noise(shape=(40, 6, 9), seed=0, dtype=np.uint16):
    return np.random.default_rng(seed).integers(0, 120, shape).astype(dtype)


def positions(image_count):
    done = np.linspace(0, 1, image_count + 2)
    return np.stack([0 * done, 500 + 100 * done, -130 + 200 * done], axis=1)


def save(name="scan.h5", images=None, changes=None, **storage):
    """Also writes geoN.xml. In `changes`, None leaves a dataset of /entry1 out."""
    images = noise() if images is None else images
    wire = positions(len(images))
    datasets = {f"wire/wire{axis}": wire[:, i] for i, axis in enumerate("XYZ")}
    for i, axis in enumerate("xy"):
        datasets |= {f"detector/start{axis}": [START[i]], f"detector/bin{axis}": [BINNING[i]]}
    with h5py.File(name, "w") as file:
        file.create_dataset("entry1/data/data", data=images, **storage)
        for key, value in (datasets | (changes or {})).items():
            file.pop(f"entry1/{key}", None)
            if value is not None:
                file[f"entry1/{key}"] = value
    if not Path("geoN.xml").exists():
        Path("geoN.xml").write_text(GEOMETRY)
    return name


def depth(*arguments, **options):
    """The report of a run that succeeds."""
    arguments = ("depth", "--json", "--geometry", "geoN.xml", *DEPTHS, *arguments)
    return json.loads(run(*arguments, **options).stdout)


def read(name, dataset="entry1/data/data"):
    with h5py.File(name) as file:
        return file[dataset][...]


def stack(*arguments):
    depth(*arguments, "-o", "stack.h5")
    return read("stack.h5", "data")


def tags(path):
    """The values of a summary file by tag, and its table."""
    lines = Path(path).read_text(errors="replace").splitlines()
    pairs = [line.split("\t//")[0].split(maxsplit=1) for line in lines if line.startswith("$")]
    table = np.loadtxt([line for line in lines if line[:1].isdigit()], ndmin=2)
    return {tag[1:]: value.strip() for tag, value in pairs}, table


def seen_depths(shape, sign):
    """For each wire entry, row and side of a pixel."""
    i, j = np.meshgrid(np.arange(shape[1]), np.arange(shape[2] + 1) - 0.5, indexing="ij")
    x, y = (
        (START[k] + n * BINNING[k] + (BINNING[k] - 1) / 2 - 1023.5) * 200
        for k, n in enumerate((j, i))
    )
    local = np.stack([28800 + x, 2700 + y, 513000 + 0 * x], axis=-1)
    pixels = local @ Rotation.from_rotvec([-1.2, -1.21, -1.22]).as_matrix().T
    turn = Rotation.from_rotvec([0.0045, -0.007, 0])
    wire = turn.apply(positions(shape[0]) - [0, 1.5, 0])[:, None, None]
    axis = turn.apply([1, 0, 0.003]) / np.hypot(1, 0.003)
    c, r = np.sqrt(1 - axis[2] ** 2), sign * 101.5 / 2
    ev = ([0, 0, 1] - axis[2] * axis) / c
    eu = np.cross(ev, axis)
    qu, qv = (wire - pixels) @ eu, (wire - pixels) @ ev
    length = np.sqrt(qu**2 + qv**2 - r**2)
    t = (qv * length - r * qu) / (qu * length + r * qv)
    return (wire @ ev - wire @ eu * t + r * np.sqrt(1 + t**2)) / c


def by_formula(values, sign=1):
    """The corrected stack for DEPTHS, from images that are normalised and cut off already."""
    seen = seen_depths(values.shape, sign)
    edges = np.arange(-21, 32, 2.0)[:, None, None]
    result = 0
    for f in range(1, len(values) - 1):
        sides = seen[f + 1 : f + 3]
        d0, d1, d2, d3 = np.sort([*sides[:, :, :-1], *sides[:, :, 1:]], axis=0)
        x, y = np.clip(edges, d0, d1) - d0, np.clip(edges, d2, d3) - d2
        below = x**2 / (2 * (d1 - d0)) + np.clip(edges, d1, d2) - d1 + y - y**2 / (2 * (d3 - d2))
        share = np.diff(below, axis=0) / ((d3 - d0 + d2 - d1) / 2)
        result += sign * (values[f] - values[f + 1].astype(float)) * share
    return result
