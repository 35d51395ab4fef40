"""With one setting, ParaView's own Contour runs on Isoslab."""

import json
import os
from pathlib import Path
from unittest import mock

import gui_test as gui
import numpy as np
import support
from paraview import simple
from support import counts, field
from vtkmodules.util.numpy_support import vtk_to_numpy

UNEDITED_SCRIPT = """
import sys
from paraview.simple import *
if sys.argv[1:]:
    Connect("localhost", int(sys.argv[1]))
contour = Contour(Input=Wavelet(), ContourBy="RTData", Isosurfaces=[150.5])
contour.UpdatePipeline()
print("found", contour.GetDataInformation().GetNumberOfCells(), contour.FieldData.keys())
"""


def settings():
    return simple.GetSettingsProxy("IsoslabSettings")


def wavelet(reach=10):
    source = simple.Wavelet(WholeExtent=[-reach, reach] * 3)
    source = simple.Calculator(Input=source, ResultArrayName="z", Function="coordsZ")
    source.UpdatePipeline()
    return source


def contour_of(source, **properties):
    return simple.Contour(Input=source, ContourBy="RTData", Isosurfaces=[150.5], **properties)


class InProcess(support.TestCase):
    def tearDown(self):
        settings().AccelerateContour, settings().Device = 0, "auto"
        super().tearDown()

    def test_the_output_has_what_contours_has(self):
        image = wavelet()
        tetrahedra = simple.Tetrahedralize(Input=image)
        for source in (image, tetrahedra, simple.GroupDatasets(Input=[image, tetrahedra])):
            found = []
            for is_on in (0, 1):
                settings().AccelerateContour = is_on
                contour = contour_of(source)
                sizes = counts(contour)
                arrays = (contour.PointData, contour.CellData)
                ranges = [contour.PointData[name].GetRange() for name in ("RTData", "z")]
                found.append(
                    (sizes, [set(each.keys()) for each in arrays], np.round(ranges, 3).tolist())
                )
                for leaf in support.leaves(support.output_of(contour)):
                    self.assertEqual(leaf.GetFieldData().HasArray("IsoslabDevice"), is_on)
            self.assertGreater(sizes[1], 0)
            self.assertEqual(*found)

    def test_other_scalars_are_not_overwritten(self):
        settings().AccelerateContour = 1
        mesh = support.output_of(contour_of(wavelet(), ComputeScalars=0))
        self.assertTrue(mesh.GetFieldData().HasArray("IsoslabDevice"))
        heights = vtk_to_numpy(mesh.GetPoints().GetData())[:, 2]
        np.testing.assert_allclose(
            vtk_to_numpy(mesh.GetPointData().GetArray("z")), heights, atol=1e-4
        )

    def test_a_state_file_needs_no_edit(self):
        contour = contour_of(wavelet(), registrationName="saved")
        expected = counts(contour)
        simple.SaveState(str(self.folder / "state.pvsm"))
        simple.Delete(contour)
        settings().AccelerateContour = 1
        simple.LoadState(str(self.folder / "state.pvsm"))
        self.assertEqual(counts(simple.FindSource("saved")), expected)
        self.assertEqual(field(simple.FindSource("saved"), "IsoslabDevice"), "cpu")

    def test_a_new_isovalue_uploads_nothing(self):
        image = wavelet(reach=17)
        if "opencl:0" not in simple.IsoslabContour(Input=image).GetPropertyValue(
            "AvailableDevices"
        ):
            self.skip_without("opencl", "there is no OpenCL device")
        settings().AccelerateContour, settings().Device = 1, "opencl:0"
        mesh = simple.MergeBlocks(Input=simple.GroupDatasets(Input=[image]))
        for source in (image, mesh, simple.GroupDatasets(Input=[mesh])):
            contour = contour_of(source)

            def uploaded(contour=contour):
                [leaf] = support.leaves(support.output_of(contour))
                return leaf.GetFieldData().GetArray("IsoslabUploadedBytes").GetValue(0)

            uploaded()
            contour.Isosurfaces = [100.5]
            self.assertEqual(uploaded(), 0)
            before = counts(contour)
            image.Input.Maximum -= 20
            self.assertGreater(uploaded(), 0)
            self.assertNotEqual(counts(contour), before)


class SavedSetting(support.TestCase):
    """The file that the Settings dialog writes reaches programs that never mention Isoslab."""

    def setUp(self):
        super().setUp()
        (self.folder / "ParaView").mkdir()
        saved = {"settings": {"IsoslabSettings": {"AccelerateContour": 1}}}
        (self.folder / "ParaView/ParaView-UserSettings.json").write_text(json.dumps(saved))
        self.script = self.folder / "script.py"
        self.script.write_text(UNEDITED_SCRIPT)
        plugins = str(Path(os.environ["ISOSLAB_PLUGIN"]).parent)
        self.enterContext(
            mock.patch.dict(os.environ, XDG_CONFIG_HOME=str(self.folder), PV_PLUGIN_PATH=plugins)
        )

    def check(self, *command):
        printed = self.assert_ends(support.start(command))
        self.assertRegex(printed, f"found {counts(contour_of(wavelet()))[1]} .*IsoslabDevice")

    def test_pvpython(self):
        self.check(os.environ["PVPYTHON"], self.script)

    def test_after_load_plugin(self):
        del os.environ["PV_PLUGIN_PATH"]
        load = f"LoadPlugin({os.environ['ISOSLAB_PLUGIN']!r})\ncontour ="
        self.script.write_text(UNEDITED_SCRIPT.replace("contour =", load))
        self.check(os.environ["PVPYTHON"], self.script)

    def test_pvbatch(self):
        self.check(*support.on_ranks(2), self.script)

    def test_pvserver(self):
        with self.server(1) as port:
            self.check(os.environ["PVPYTHON"], self.script, port)


class Dialog(gui.GUITestCase):
    def test_the_check_box_switches_contour(self):
        dialog = f"{gui.WINDOW}/ApplicationSettings"
        page = f"{dialog}/stackedWidget/ScrollAreaIsoslabSettings/qt_scrollarea_viewport"
        self.play(
            gui.event(f"{gui.WINDOW}/menubar", "activate", "menu_Edit"),
            gui.event(f"{gui.WINDOW}/menubar/menu_Edit", "activate", "actionEditSettings"),
            gui.event(f"{dialog}/tabBar", "set_tab_with_text", "Isoslab"),
            gui.event(
                f"{page}/Container/ProxyWidget/AccelerateContour/CheckBox", "set_boolean", "true"
            ),
            gui.event(f"{dialog}/buttonBox/1QPushButton0", "activate"),
            *gui.open_with("Isoslab Volume Reader", support.BALL),
            gui.APPLY,
            gui.event(f"{gui.WINDOW}/menubar", "activate", "menuFilters"),
            gui.event(f"{gui.WINDOW}/menubar/menuFilters/Common", "activate", "Contour"),
            *gui.set_isovalue(75),
            # Samples equal this isovalue, and only Isoslab keeps the triangles that they shrink.
            *gui.apply_and_count(968),
        )


if __name__ == "__main__":
    support.main()
