"""Isoslab Simplify, and the finishing properties of Isoslab Contour and Contour File."""

import finishing_scenes as scenes
import gui_test as gui
import numpy as np
import support
from paraview import simple
from support import counts, field, output_of
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkPolyData

SIZE = (24, 20, 22)


def topology(corners):
    """The Euler number after welding, and whether each edge has two triangles."""
    _, ids = np.unique(corners.reshape(-1, 3), axis=0, return_inverse=True)
    ids = ids.reshape(-1, 3)
    ends = np.sort([ids, np.roll(ids, 1, axis=1)], axis=0).reshape(2, -1)
    _, uses = np.unique(ends, axis=1, return_counts=True)
    return ids.max() + 1 - len(uses) + len(ids), set(uses) == {2}


def topology_of(proxy):
    return topology(scenes.corners_of(output_of(proxy)))


def array(data, name):
    return vtk_to_numpy(data.GetArray(name))


class Finishing(support.TestCase):
    def setUp(self):
        super().setUp()
        self.path = support.write_waves(self.folder / "waves.nrrd", SIZE)
        self.reader = simple.IsoslabVolumeReader(FileName=self.path, Spacing=[2, 2, 2])

    def contour(self, source=None, **properties):
        return simple.IsoslabContour(Input=source or self.reader, Isosurfaces=[127.5], **properties)

    def test_both_contours_are_finished_alike(self):
        properties = {"CapBoundaries": "Below", "Patches": 1, **scenes.FINISHING}
        plain, small = self.contour(CapBoundaries="Below"), self.contour(**properties)
        self.assertEqual(topology_of(small), topology_of(plain))
        before = field(small, "IsoslabPointsBefore"), field(small, "IsoslabTrianglesBefore")
        self.assertEqual(before, counts(plain))
        self.assertTrue(0 < field(small, "IsoslabErrorBound") <= 0.4)
        corners = scenes.corners_of(output_of(small))
        patches = array(output_of(small).GetCellData(), "Patch")
        self.assertEqual(
            output_of(small).GetFieldData().GetAbstractArray("PatchNames").GetValue(6), "zmax"
        )
        np.testing.assert_array_equal(patches == 6, (corners[..., 2] == 42).all(axis=1))
        streamed = simple.IsoslabContourFile(
            FileName=self.path, Spacing=[2, 2, 2], Isosurfaces=[127.5], **properties
        )
        np.testing.assert_array_equal(scenes.corners_of(output_of(streamed)), corners)

    def test_blocks_and_cells_are_finished_without_gaps(self):
        halves = [
            simple.ExtractSubset(Input=self.reader, VOI=[0, 23, 0, 19, *z])
            for z in ([0, 9], [9, 21])
        ]
        for source, tolerance in (
            (simple.GroupDatasets(Input=halves), 0.3),
            (simple.Tetrahedralize(Input=self.reader), 0.6),
        ):
            plain, small = self.contour(source), self.contour(source, Simplify=tolerance)
            self.assertEqual(topology_of(small), topology_of(plain))
            self.assertLess(counts(small)[1], counts(plain)[1] / 3)
            self.assertTrue(tolerance / 2 < field(small, "IsoslabErrorBound") <= tolerance)
            self.assertEqual(
                len(list(support.leaves(output_of(small)))), 2 if tolerance < 0.5 else 1
            )

    def test_simplify_carries_arrays_of_every_kind(self):
        mesh = vtkPolyData()
        mesh.DeepCopy(output_of(self.contour(CapBoundaries="Above", Patches=1)))
        places = numpy_to_vtk(vtk_to_numpy(mesh.GetPoints().GetData()).astype(float), deep=True)
        places.SetName("Place")
        mesh.GetPointData().SetVectors(places)
        words = vtkStringArray()
        words.SetName("Word")
        for patch in array(mesh.GetCellData(), "Patch"):
            words.InsertNextValue(f"patch {patch}")
        mesh.GetCellData().AddArray(words)
        small = simple.IsoslabSimplify(Input=support.source_of(mesh), Simplify=1)
        made = output_of(small)
        self.assertEqual(topology_of(small), topology(scenes.corners_of(mesh)))
        self.assertLess(made.GetNumberOfCells(), mesh.GetNumberOfCells() / 4)
        self.assertTrue(0 < field(small, "IsoslabErrorBound") <= 1)
        points, cells = made.GetPointData(), made.GetCellData()
        self.assertEqual(
            (points.GetVectors().GetName(), points.GetNormals().GetName()), ("Place", "Normals")
        )
        np.testing.assert_array_equal(
            array(points, "Place"), vtk_to_numpy(made.GetPoints().GetData())
        )
        kept = [cells.GetAbstractArray("Word").GetValue(i) for i in range(made.GetNumberOfCells())]
        self.assertEqual(kept, [f"patch {patch}" for patch in array(cells, "Patch")])

    def test_simplify_takes_polygons_with_split_edges_by_default(self):
        cylinder = simple.Cylinder(Resolution=400)
        small = simple.IsoslabSimplify(Input=cylinder)
        self.assertEqual(topology_of(small), (2, True))
        self.assertLess(counts(small)[1], 800)
        self.assertLessEqual(field(small, "IsoslabErrorBound"), 0.001)
        nothing = simple.IsoslabSimplify(Input=support.source_of(vtkPolyData()))
        self.assertEqual(counts(nothing), (0, 0))

    def test_bad_input_is_one_clear_error(self):
        plain = self.contour(CapBoundaries="Above")
        for tolerance in -1, float("nan"):
            self.assert_fails(simple.IsoslabSimplify(Input=plain, Simplify=tolerance), "tolerance")
            self.assert_fails(self.contour(Simplify=tolerance), "tolerance")
        self.assert_fails(simple.IsoslabSimplify(Input=plain, TargetTriangles=4), "topology")
        self.assert_fails(self.contour(CapBoundaries="Above", TargetTriangles=4), "topology")
        self.assert_fails(
            self.contour(simple.Tetrahedralize(Input=self.reader), Patches=1), "Patches need"
        )


class Ranks(support.TestCase):
    def test_pieces_are_finished_as_one_surface(self):
        path = support.write_waves(self.folder / "waves.nrrd", SIZE)
        script = support.HERE / "finishing_scenes.py"
        self.assert_ends_cleanly(support.start([*support.on_ranks(3), script, path]))
        found, alone = np.load(self.folder / "waves.npz"), scenes.surfaces(path)
        for name in "image", "from disk":
            np.testing.assert_array_equal(found[name], alone[name])
        self.assertTrue(1200 < len(found["pieces"]) <= 1500)
        self.assertEqual(topology(found["pieces"]), topology(alone["plain"]))
        self.assertEqual(topology(found["cells"]), topology(found["plain cells"]))
        self.assertLess(len(found["cells"]), len(found["plain cells"]) / 3)


class Panel(gui.GUITestCase):
    def test_a_target_is_typed_into_each_panel(self):
        ball = simple.IsoslabContourFile(FileName=support.BALL, TargetTriangles=200)
        ball.Isosurfaces = [support.BALL_ISOVALUE]
        first, second = counts(ball)[1], counts(simple.IsoslabSimplify(ball, TargetTriangles=50))[1]
        self.assertTrue(20 < second <= 50 < first <= 200)
        target = f"{gui.PROPERTIES}/TargetTriangles/DoubleLineEdit0"
        self.play(
            *gui.open_with("Isoslab Contour File", support.BALL),
            *gui.set_isovalue(support.BALL_ISOVALUE),
            gui.event(target, "set_string", "200"),
            *gui.apply_and_count(first),
            *gui.choose_filter("IsoslabSimplify"),
            gui.event(target, "set_string", "50"),
            *gui.apply_and_count(second),
        )


if __name__ == "__main__":
    support.main()
