"""isoslab simplify, on meshes from other programs and from its own files."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from guarantees import assert_guarantees, assert_sound, facts, write_ply
from meshes import read_ply
from running import assert_refused, contour, run
from scans import real_file
from volumes import save, sphere


def simplify(*arguments):
    return json.loads(run("simplify", "--json", *arguments).stdout)


def sheet(side=12):
    """A gently bent square of quadrilaterals."""
    x, y = np.indices((side, side)).reshape(2, -1)
    first = (x * side + y)[(x < side - 1) & (y < side - 1)]
    quads = np.stack([first, first + side, first + side + 1, first + 1], axis=1)
    return np.float32([x, y, 0.3 * np.sin(0.4 * x + 0.2 * y)]).T, quads


def halves(quads):
    return quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def capped_ball(*flags):
    return contour(save("ball", sphere(12, 20)), "--iso", 127.5, "--cap", "above", *flags)


def test_spot_keeps_every_guarantee(device):
    path = real_file("surfaces/spot_triangulated.obj")
    text = path.read_text()
    points = np.float32(re.findall(r"(?m)^v (\S+) (\S+) (\S+)", text))
    ids = np.int32(re.findall(r"(?m)^f (\d+)\S* (\d+)\S* (\d+)", text)) - 1
    report = simplify(path, "--simplify", 0.01, "--device", device, "-o", "small.ply")
    assert (report["points_before"], report["triangles_before"]) == (2930, 5856)
    assert report["triangles"] < 2000
    assert 0 < report["error_bound"] <= 0.01
    before = write_ply("spot.ply", points, ids)
    assert_sound(assert_guarantees(before, "small.ply", report["error_bound"])["after"])


def test_an_stl_is_welded_and_keeps_its_unit():
    raw = capped_ball("--unit", "um", "-o", "ball.stl")
    capped_ball("-o", "ball.ply")
    report = simplify("ball.stl", "--target-triangles", 300, "-o", "small.ply")
    assert report["points_before"] == raw["points"]
    assert 150 < report["triangles"] <= 300
    assert_guarantees("ball.ply", "small.ply", report["error_bound"])
    assert b"UNIT=um" in Path("small.ply").read_bytes()[:100]
    assert read_ply("small.ply").points.dtype == np.float32
    apart = simplify("ball.stl", "--no-weld", "--simplify", 1, "-o", "apart.ply")
    assert apart["triangles"] == raw["triangles"]


def test_the_default_is_a_thousandth_of_the_size():
    capped_ball("--unit", "mm", "-o", "ball.obj")
    printed = run("simplify", "ball.obj", "-o", "small.obj").stdout
    assert float(re.search(r"triangles within (\S+) mm", printed)[1]) <= 0.019
    assert Path("small.obj").stat().st_size < Path("ball.obj").stat().st_size
    assert "\nvn " in Path("small.obj").read_text()


def test_properties_follow_their_points_and_faces():
    points, quads = sheet()
    lines = ["ply", "format ascii 1.0", f"element vertex {len(points)}"]
    lines += [f"property {each}" for each in ("float x", "float y", "float z", "int64 a<b")]
    lines += [f"element face {len(quads)}", "property short first"]
    lines += ["property list uchar int vertex_indices", "property double half", "end_header"]
    lines += [f"{x} {y} {z} {2**60 + i}" for i, (x, y, z) in enumerate(points)]
    lines += [f"{-q[0]} 4 {' '.join(map(str, q))} {q[0] / 2}" for q in quads]
    Path("in.ply").write_text("\n".join(lines))
    report = simplify("in.ply", "--simplify", 0.05, "-o", "out.ply")
    head, body = Path("out.ply").read_bytes().split(b"end_header\n")
    assert re.findall(rb"property (\w+ \S+)\n", head)[3:] == [
        b"int64 a_b",
        b"short first",
        b"double half",
    ]
    vertices = np.frombuffer(body, [("point", "<f4", 3), ("id", "<i8")], report["points"])
    faces = np.frombuffer(body[vertices.nbytes :], "u1, 3<i4, <i2, <f8")
    assert np.array_equal(vertices["point"], points[vertices["id"] - 2**60])
    assert len(faces) == report["triangles"] < len(quads)
    assert np.array_equal(faces["f2"], -2 * faces["f3"])
    assert set(-faces["f2"]) < set(quads[:, 0])
    assert "no place for arrays such as a<b" in run("simplify", "in.ply", "-o", "out.glb").stderr

    xml = pytest.importorskip("vtkmodules.vtkIOXML")
    simplify("in.ply", "--simplify", 0.05, "-o", "out.vtp")
    reader = xml.vtkXMLPolyDataReader()
    reader.SetFileName("out.vtp")
    reader.Update()
    mesh = reader.GetOutput()
    assert np.array_equal(memoryview(mesh.GetPointData().GetArray("a<b")), vertices["id"])
    assert np.array_equal(memoryview(mesh.GetCellData().GetArray("half")), faces["f3"])


@pytest.mark.parametrize("mode", ["Ascii", "Binary", "Appended"])
def test_a_vtp_file_of_vtks_keeps_its_arrays(mode):
    xml = pytest.importorskip("vtkmodules.vtkIOXML")
    from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
    from vtkmodules.vtkFiltersSources import vtkSuperquadricSource

    source = vtkSuperquadricSource()  # of strips, with seams between its quarters
    source.SetThetaResolution(64)
    source.SetPhiResolution(32)
    source.Update()
    mesh = source.GetOutput()
    places = numpy_to_vtk(vtk_to_numpy(mesh.GetPoints().GetData()).astype(float), deep=True)
    places.SetName("Place")
    mesh.GetPointData().AddArray(places)
    strips = numpy_to_vtk(np.arange(mesh.GetNumberOfCells(), dtype=np.int16), deep=True)
    strips.SetName("Strip")
    mesh.GetCellData().AddArray(strips)
    writer = xml.vtkXMLPolyDataWriter()
    getattr(writer, f"SetDataModeTo{mode}")()
    writer.SetByteOrder(mode == "Appended")
    writer.SetInputData(mesh)
    writer.SetFileName("in.vtp")
    writer.Write()
    report = simplify("in.vtp", "--simplify", 0.02, "-o", "out.vtp")
    reader = xml.vtkXMLPolyDataReader()
    reader.SetFileName("out.vtp")
    reader.Update()
    made = reader.GetOutput()
    assert made.GetNumberOfCells() == report["triangles"] < report["triangles_before"] / 2
    points = vtk_to_numpy(made.GetPoints().GetData())
    assert np.allclose(vtk_to_numpy(made.GetPointData().GetArray("Place")), points, atol=1e-6)
    assert (np.sum(vtk_to_numpy(made.GetPointData().GetNormals()) * points, axis=1) > 0).all()
    assert made.GetCellData().GetArray("Strip").GetRange()[1] > 0.9 * mesh.GetNumberOfCells()
    whole = Path("in.vtp").read_bytes()
    for damaged in (
        whole[: len(whole) // 2],
        whole.replace(b'NumberOfPoints="', b'NumberOfPoints="9'),
    ):
        Path("in.vtp").write_bytes(damaged)
        assert_refused("simplify", "in.vtp", "-o", "none.ply", reason="in.vtp: ", code=1)


def test_groups_keep_their_names_and_borders():
    points, quads = sheet()
    lines = [f"v {x} {y} {z}" for x, y, z in points]
    for quad in quads:
        lines += [
            "g near side" if points[quad[0], 1] < 5 else "g far",
            "f {} {} {} {}".format(*quad + 1),
        ]
    Path("in.obj").write_text("\n".join(lines))
    assert simplify("in.obj", "--simplify", 0.1, "-o", "out.stl")["triangles"] < len(quads)
    near, far = re.split(r"endsolid near_side\nsolid far\n", Path("out.stl").read_text())
    assert max(map(float, re.findall(r"vertex \S+ (\S+)", near))) == 5
    assert min(map(float, re.findall(r"vertex \S+ (\S+)", far))) == 5
    assert_refused("simplify", "in.obj", "--patches", "-o", "a.stl", reason="groups", code=2)


@pytest.mark.parametrize("name", ["out.obj", "out.stl", "out.ply", "out.vtp"])
def test_groups_of_any_name_stay_apart(name):
    points, quads = sheet()
    names = [each.encode() for each in ("入口", "出口", "a b", "a_b")] + [b"\xe4", b"\xf6"]
    lines = [f"v {x} {y} {z}".encode() for x, y, z in points]
    for group, own in zip(names, np.array_split(quads + 1, len(names)), strict=True):
        lines += [b"g " + group] + [b"f %d %d %d %d" % tuple(quad) for quad in own]
    Path("in.obj").write_bytes(b"\r\n".join(lines))
    simplify("in.obj", "-o", name)
    simplify(name, "-o", "back.obj")
    written = re.findall(r"(?m)^g (.*)", Path("back.obj").read_text("utf-8"))
    assert written == ["入口", "出口", "a_b_2", "a_b", "__4", "_"]


@pytest.mark.parametrize("compressor", [0, 1])
@pytest.mark.parametrize("mode", ["Ascii", "Binary", "Appended"])
def test_patches_and_the_unit_outlast_vtks_writer(mode, compressor):
    xml = pytest.importorskip("vtkmodules.vtkIOXML")
    capped_ball("--patches", "--unit", "um", "-o", "own.vtp")
    reader, writer = xml.vtkXMLPolyDataReader(), xml.vtkXMLPolyDataWriter()
    reader.SetFileName("own.vtp")
    getattr(writer, f"SetDataModeTo{mode}")()
    writer.SetCompressorType(compressor)
    writer.SetInputConnection(reader.GetOutputPort())
    writer.SetFileName("saved.vtp")
    writer.Write()
    simplify("saved.vtp", "--simplify", 0.5, "-o", "small.obj")
    lines = re.findall(r"(?m)^[#g] (.*)", Path("small.obj").read_text())
    assert lines == ["Isoslab UNIT=um", "wall"] + [a + s for a in "xyz" for s in ("min", "max")]
    Path("bare.vtp").write_bytes(Path("saved.vtp").read_bytes().replace(b"PatchNames", b"Other"))
    assert_refused("simplify", "bare.vtp", "--patches", "-o", "a.vtp", reason="array Patch", code=2)


def test_an_stl_is_refused_where_float32_is_too_coarse():
    points, quads = sheet()
    for name, origin in ("near.obj", 1), ("far.obj", 5e6):
        lines = [f"v {x} {y} {z}" for x, y, z in points.astype(float) / 7 + origin]
        Path(name).write_text("\n".join(lines + ["f {} {} {} {}".format(*q + 1) for q in quads]))
    assert simplify("near.obj", "-o", "near.stl")["triangles"] < 2 * len(quads)
    assert_refused("simplify", "far.obj", "-o", "far.stl", reason="would move", code=1)
    assert_refused("simplify", "far.obj", "--patches", "-o", "far.stl", reason="together", code=1)


@pytest.mark.parametrize("name", ["ball.stl", "ball.obj", "ball.ply", "ball.vtp", "plain.ply"])
def test_patches_are_kept_or_found(name):
    is_plain = name == "plain.ply"
    capped_ball(*["--patches"][is_plain:], "-o", name)
    simplify(name, "--simplify", 0.5, *["--patches"][:is_plain], "-o", "small.stl")
    solids = re.findall(r"(?ms)^solid (\w+)\n(.*?)^endsolid", Path("small.stl").read_text())
    assert [each for each, _ in solids] == ["wall"] + [a + s for a in "xyz" for s in ("min", "max")]
    for each, text in solids[1:]:
        places = np.float32(re.findall(r"vertex (\S+) (\S+) (\S+)", text))[:, "xyz".index(each[0])]
        assert (places == (0 if each.endswith("min") else 19)).all()


def test_labels_stay_in_an_stl():
    volume = sphere(4, 12) // 255 * np.uint8(7)
    contour(save("two", np.vstack([volume, 2 * volume])), "--labels", "all", "-o", "two.stl")
    assert run("simplify", "two.stl", "--simplify", 0.5, "-o", "small.stl").stderr == ""
    facets = np.frombuffer(Path("small.stl").read_bytes()[84:], "12<f4, <u2")
    assert np.array_equal(facets["f1"], np.where(facets["f0"][:, 5] < 12, 7, 14))


def test_places_that_are_not_manifold_stay():
    points, quads = sheet()
    fin, tip = [[65, 66, 144]], [[100, 145, 146]]
    points = np.vstack([points, np.float32([[5, 5, 3], [8, 4, 2], [9, 4, 2]])])
    write_ply("in.ply", points, np.vstack([halves(quads), fin, tip]))
    assert (facts("in.ply")["branching_edges"], facts("in.ply")["pinched_points"]) == (1, 1)
    assert simplify("in.ply", "--simplify", 0.2, "-o", "out.ply")["triangles"] < len(quads)
    assert_guarantees("in.ply", "out.ply", 0.2, box=(-1, -1, -1, 20, 20, 20))


def test_bad_input_is_refused():
    points, quads = sheet()
    whole = Path(write_ply("in.ply", points, halves(quads))).read_bytes()
    Path("short.ply").write_bytes(whole[:-5])
    write_ply("beyond.ply", points[:-1], halves(quads))
    write_ply("nan.ply", points * np.float32([1, np.nan, 1]), halves(quads))
    for arguments, reason, code in [
        (["short.ply"], "truncated", 1),
        (["beyond.ply"], "names a vertex", 1),
        (["nan.ply"], "NaN or infinite", 1),
        (["missing.ply"], "No such file", 1),
        (["in.ply", "--target-triangles", 1, "--simplify", 0.001], "triangles", 1),
        (["in.ply", "--simplify", -1], "--simplify takes a number above 0", 2),
        (["in.ply", "--simplify", "nan"], "--simplify takes a number above 0", 2),
        (["in.ply", "nan.ply"], "give one mesh", 2),
        (["in.ply", "-o", "./in.ply"], "also the input", 2),
    ]:
        assert_refused("simplify", "-o", "out.ply", *arguments, reason=reason, code=code)
