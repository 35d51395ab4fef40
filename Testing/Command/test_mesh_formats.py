"""glTF and 3MF files, and the patches in every format, as other programs read them."""

import json
import re
import struct
import subprocess
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from meshes import read_ply
from running import contour, error_of
from volumes import save, save_header

PATCHES = ["wall", "xmin", "xmax", "ymin", "ymax", "zmin", "zmax", "cylinder"]
CLOSED = "--iso", 0.5, "--cap", "above"
CORE = "{http://schemas.microsoft.com/3dmanufacturing/core/2015/02}"


@pytest.fixture
def scan():
    """Random labels from 0 to 2, which reach all faces."""
    return save("scan", np.random.default_rng(1).integers(0, 3, (13, 14, 15), np.uint8))


def corners(points, triangles):
    """Each triangle's coordinates, in an order that does not depend on the file's."""
    rows = np.asarray(points, np.float32)[np.asarray(triangles)].reshape(-1, 9)
    return rows[np.lexsort(rows.T)]


def plain(*arguments):
    contour(*arguments, "-o", "plain.ply")
    return read_ply("plain.ply")


def read_glb(path):
    """Checks the layout that the specification demands, and gives the JSON."""
    data = Path(path).read_bytes()
    magic, version, size, json_size, kind = struct.unpack_from("<4sIII4s", data)
    assert (magic, version, size, json_size % 4, kind) == (b"glTF", 2, len(data), 0, b"JSON")
    tree, rest = json.loads(data[20 : 20 + json_size]), data[20 + json_size :]
    if rest:
        assert struct.unpack_from("<I4s", rest) == (len(rest) - 8, b"BIN\0")
        assert tree["buffers"] == [{"byteLength": len(rest) - 8}]
    for accessor in (each for each in tree.get("accessors", []) if "min" in each):
        positions = np.frombuffer(rest, "<f4", 3 * accessor["count"], 8 + accessor["byteOffset"])
        assert positions.reshape(-1, 3).min(0).tolist() == accessor["min"]
        assert positions.reshape(-1, 3).max(0).tolist() == accessor["max"]
    return tree


def read_3mf(path):
    """The model and its objects, from the consortium's own library in its strict mode."""
    lib3mf = pytest.importorskip("lib3mf")
    model = lib3mf.get_wrapper().CreateModel()
    reader = model.QueryReader("3mf")
    reader.SetStrictModeActive(True)
    reader.ReadFromFile(path)
    assert reader.GetWarningCount() == 0
    objects, each = [], model.GetMeshObjects()
    while each.MoveNext():
        objects.append(each.GetCurrentMeshObject())
    return model, objects


def model_xml(path):
    with zipfile.ZipFile(path) as archive:
        assert archive.testzip() is None
        return ElementTree.fromstring(archive.read("3D/3dmodel.model"))


@pytest.mark.parametrize("name", ["a.glb", "a.3mf"])
def test_trimesh_reads_each_label_in_its_unit(scan, name):
    trimesh = pytest.importorskip("trimesh")
    flags = scan, "--labels", "all", "--spacing", 2.5, "--unit", "um"
    expected = plain(*flags)
    contour(*flags, "-o", name)
    scene = trimesh.load(name, process=False)
    assert sorted(scene.geometry) == ["label_1", "label_2"]
    for label in 1, 2:
        mesh = scene.geometry[f"label_{label}"]
        own = expected.triangles[expected.labels == label]
        assert np.array_equal(corners(mesh.vertices, mesh.faces), corners(expected.points, own))
    if name == "a.glb":
        read_glb(name)
        assert scene.bounds[1] == pytest.approx([35e-6, 32.5e-6, 30e-6])
        normals = np.vstack([scene.geometry[f"label_{i}"].vertex_normals for i in (1, 2)])
        assert np.allclose(normals, expected.normals)
    else:
        assert model_xml(name).get("unit") == "micron"


@pytest.mark.parametrize(
    ("unit", "written", "scale"),
    [
        ((), "millimeter", None),
        (("--unit", "µm"), "micron", None),
        (("--unit", "m"), "meter", None),
        (("--unit", "in"), "inch", None),
        (("--unit", "nm"), "micron", "0.001"),
    ],
)
def test_3mf_states_a_unit_that_it_has(scan, unit, written, scale):
    contour(scan, *CLOSED, *unit, "-o", "a.3mf")
    model = model_xml("a.3mf")
    assert model.get("unit") == written
    transform = scale and f"{scale} 0 0 0 {scale} 0 0 0 {scale} 0 0 0"
    assert model.find(f"*/{CORE}item").get("transform") == transform


def test_lib3mf_takes_closed_surfaces_as_models_with_their_patches(scan):
    report = contour(scan, *CLOSED, "--patches", "-o", "a.3mf")
    _model, [mesh] = read_3mf("a.3mf")
    assert mesh.IsManifoldAndOriented()
    assert mesh.GetTriangleCount() == report["triangles"]
    sets = [mesh.GetTriangleSet(i) for i in range(mesh.GetTriangleSetCount())]
    assert [each.GetName() for each in sets] == PATCHES[:7]
    assert sum(len(each.GetTriangleList()) for each in sets) == report["triangles"]
    assert model_xml("a.3mf").find(f"*/{CORE}object").get("type") == "model"

    contour(scan, "--iso", "0.5,9,1.5", "-o", "open.3mf")
    _model, meshes = read_3mf("open.3mf")
    assert [each.GetName() for each in meshes] == ["isovalue_0.5", "isovalue_1.5"]
    assert model_xml("open.3mf").find(f"*/{CORE}object").get("type") == "surface"


def test_empty_files_are_valid(scan):
    for name in "a.glb", "a.3mf":
        contour(scan, "--iso", 9, "--patches", "-o", name)
    assert set(read_glb("a.glb")) == {"asset", "scene", "scenes"}
    assert read_3mf("a.3mf")[1] == []


def test_points_far_from_the_origin_keep_their_detail(scan):
    trimesh = pytest.importorskip("trimesh")
    save_header("scan", (13, 14, 15), "uint8", origin=(5e6, 0, 0), spacing=(0.01,) * 3)
    expected = plain(scan, *CLOSED).points
    for name in "a.glb", "a.3mf":
        contour(scan, *CLOSED, "-o", name)
        [mesh] = trimesh.load(name, process=False).dump()
        assert np.abs(mesh.vertices - expected).max() < 1e-7


@pytest.mark.parametrize("extension", ["glb", "3mf", "stl", "obj", "ply", "vtp"])
def test_bytes_do_not_depend_on_memory_or_threads(extension, device):
    scan = save("scan", np.random.default_rng(2).integers(0, 3, (40, 30, 30), np.uint8))
    flags = scan, "--iso", "0.5,1.5", "--cap", "below", "--patches", "--cylinder", "14,14,16"
    contour(*flags, "--device", "cpu", "--threads", 2, "-o", f"a.{extension}")
    tight = "--device", device, "--threads", 1, "-o", f"b.{extension}", "--host-memory"
    least = re.search(r"--host-memory (\w+)", error_of("contour", *flags, *tight, 1))[1]
    contour(*flags, *tight, least)
    assert Path(f"a.{extension}").read_bytes() == Path(f"b.{extension}").read_bytes()


def solids_of(path):
    blocks = re.findall(r"(?ms)^solid (\S+)\n(.*?)^endsolid \1\n", Path(path).read_text())
    return {
        name: np.float32(re.findall(r"vertex (\S+) (\S+) (\S+)", text)).reshape(-1, 3, 3)
        for name, text in blocks
    }


def groups_of(path):
    head, *blocks = re.split(r"(?m)^g ", Path(path).read_text())
    points = np.float32(re.findall(r"(?m)^v (\S+) (\S+) (\S+)", head))
    ids = [np.int64(re.findall(r" (\d+)//", block)).reshape(-1, 3) - 1 for block in blocks]
    return {block.split()[0]: points[own] for block, own in zip(blocks, ids, strict=True)}


def primitives_of(path):
    trimesh = pytest.importorskip("trimesh")
    read_glb(path)
    meshes = trimesh.load(path, process=False).geometry.values()
    return {mesh.visual.material.name: np.float32(mesh.triangles) for mesh in meshes}


def ply_patches_of(path):
    trimesh = pytest.importorskip("trimesh")
    mesh = trimesh.load(path, process=False)
    numbers = mesh.metadata["_ply_raw"]["face"]["data"]["Patch"].ravel()
    names = re.findall(rb"comment Patch (\d+) (\w+)", Path(path).read_bytes()[:1000])
    return {name.decode(): np.float32(mesh.triangles[numbers == int(i)]) for i, name in names}


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("a.stl", solids_of),
        ("a.obj", groups_of),
        ("a.glb", primitives_of),
        ("a.ply", ply_patches_of),
    ],
)
def test_each_patch_lies_where_its_name_says(scan, name, read):
    flags = scan, *CLOSED, "--cylinder", "7,6.5,8.5"
    expected = plain(*flags)
    contour(*flags, "--patches", "-o", name)
    patches = read(name)
    assert sorted(patches) == sorted(PATCHES)
    for axis, size in enumerate([14, 13, 12]):
        assert (patches["xyz"[axis] + "min"][..., axis] == 0).all()
        assert (patches["xyz"[axis] + "max"][..., axis] == size).all()
    assert (np.hypot(*(patches["cylinder"][..., :2] - [7, 6.5]).T) > 7).all()
    on_samples = (patches["wall"] == np.round(patches["wall"][:, :1])).all(axis=1)
    assert not on_samples.any()
    found = np.vstack(list(patches.values())).reshape(-1, 3)
    ids = np.arange(len(found)).reshape(-1, 3)
    assert np.array_equal(corners(found, ids), corners(expected.points, expected.triangles))


def test_labels_have_patches_of_their_own(scan):
    contour(scan, "--labels", "all", "--patches", "-o", "a.stl")
    assert list(solids_of("a.stl")) == [f"label_{i}_{name}" for i in "12" for name in PATCHES[:7]]


def test_tetgen_takes_named_solids_as_one_closed_surface(scan):
    contour(scan, *CLOSED, "--crop", 4, "--patches", "-o", "a.stl")
    try:
        printed = subprocess.run(["tetgen", "-d", "a.stl"], capture_output=True, check=True).stdout
    except FileNotFoundError:
        pytest.skip("no TetGen")
    assert b"No faces are intersecting" in printed
