"""Plays clicks to the ParaView window on a virtual screen, and checks what its panels show."""

import os
from pathlib import Path
from xml.sax.saxutils import quoteattr

import support
from paraview import simple

WINDOW = "pqClientMainWindow"
PANEL = f"{WINDOW}/propertiesDock/propertiesPanel"
PROPERTIES = (
    f"{PANEL}/scrollArea/qt_scrollarea_viewport/scrollAreaWidgetContents/PropertiesFrame/ProxyPanel"
)
INFORMATION = (
    f"{WINDOW}/informationDock/informationWidgetFrame/informationScrollArea"
    "/qt_scrollarea_viewport/informationWidget"
)


def event(widget, command, argument=""):
    return f'<pqevent object="{widget}" command="{command}" arguments={quoteattr(argument)}/>'


def check(widget, name, value):
    return f'<pqcheck object="{widget}" property="{name}" arguments={quoteattr(value)}/>'


def open_with(reader, path):
    return [
        event(f"{WINDOW}/menubar", "activate", "menu_File"),
        event(f"{WINDOW}/menubar/menu_File", "activate", "actionFileOpen"),
        event(f"{WINDOW}/FileOpenDialog", "filesSelected", path),
        event(f"{WINDOW}/pqSelectReaderDialog/listWidget", "currentChangedbyItemName", reader),
        event(f"{WINDOW}/pqSelectReaderDialog/okButton", "activate"),
    ]


def choose_filter(name="IsoslabContour"):
    return [
        event(f"{WINDOW}/menubar", "activate", "menuFilters"),
        event(f"{WINDOW}/menubar/menuFilters/Isoslab", "activate", name),
    ]


def set_isovalue(value):
    table = f"{PROPERTIES}/ContourValues/ScalarValueList/Table"
    return [event(table, "edit", "0.0"), event(table, "editAccepted", f"0.0,{value}")]


def apply_and_count(triangle_count):
    return [APPLY, check(f"{INFORMATION}/cellCount", "text", f"{triangle_count:,}")]


APPLY = event(f"{PANEL}/Accept", "activate")
SLIDER = f"{PROPERTIES}/ContourValues/Slider"
# The middle button takes hold of the handle, wherever that is.
GRAB = event(SLIDER, "mousePress", "4,4,0,100,8")
RELEASE = event(SLIDER, "mouseRelease", "4,0,0,100,8")
AUTO_APPLY = f"{WINDOW}/MainControlsToolbar/actionAutoApply"
UNDO = [
    event(f"{WINDOW}/menubar", "activate", "menu_Edit"),
    event(f"{WINDOW}/menubar/menu_Edit", "activate", "actionEditUndo"),
]


class GUITestCase(support.TestCase):
    def play(self, *events):
        script = self.folder / "clicks.xml"
        script.write_text("\n".join(["<pqevents>", *events, "</pqevents>"]))
        environment = {
            "PV_PLUGIN_PATH": str(Path(os.environ["ISOSLAB_PLUGIN"]).parent),
            "XDG_RUNTIME_DIR": str(self.folder),
            "LC_ALL": "en_US.UTF-8",
        }
        command = [
            os.environ["XVFB_RUN"],
            "-a",
            "-s",
            "-noreset -screen 0 1280x1024x24",  # Xvfb refuses connections while it resets.
            os.environ["PARAVIEW"],
            "--dr",
            f"--test-script={script}",
            "--exit",
        ]
        self.assert_ends_cleanly(support.start(command, **environment))


class Menus(GUITestCase):
    def test_reader_and_filter(self):
        self.play(
            *open_with("Isoslab Volume Reader", support.BALL),
            APPLY,
            *choose_filter(),
            *set_isovalue(support.BALL_ISOVALUE),
            event(f"{PROPERTIES}/Device/ComboBox", "activated", "reference"),
            check(f"{PROPERTIES}/Device/ComboBox", "currentText", "reference"),
            *apply_and_count(support.BALL_COUNTS[1]),
            event(f"{PANEL}/SearchBox/AdvancedButton", "set_boolean", "true"),
            check(f"{PROPERTIES}/MaximumTriangles/DoubleLineEdit0", "text", "0"),
        )

    def test_prepare_and_caps(self):
        self.play(
            *open_with("Isoslab Volume Reader", support.BALL),
            APPLY,
            *choose_filter("IsoslabPrepare"),
            event(f"{PROPERTIES}/CropBorder/LineEdit2", "set_string", "8"),
            *apply_and_count(20 * 20 * 4),
            *choose_filter(),
            *set_isovalue(-1000),
            event(f"{PROPERTIES}/CapBoundaries/ComboBox", "activated", "Above"),
            *apply_and_count(2 * (2 * 20 * 20 + 4 * 20 * 4)),
        )

    def test_contour_file(self):
        self.play(
            *open_with("Isoslab Contour File", support.BALL),
            *set_isovalue(support.BALL_ISOVALUE),
            *apply_and_count(support.BALL_COUNTS[1]),
            event(f"{PROPERTIES}/VOI/LineEdit1", "set_string", "10"),
            *apply_and_count(support.BALL_COUNTS[1] // 2),
        )


class Slider(GUITestCase):
    def setUp(self):
        super().setUp()
        self.ball = simple.IsoslabContour(Input=simple.IsoslabVolumeReader(FileName=support.BALL))

    def shows(self, value):
        """Checks that the surface is the one that a script gets for that value."""
        self.ball.Isosurfaces = [value]
        count = support.counts(self.ball)[1]
        self.assertGreater(count, 0)
        return check(f"{INFORMATION}/cellCount", "text", f"{count:,}")

    def test_it_edits_the_one_isovalue(self):
        self.play(
            *open_with("Isoslab Volume Reader", support.BALL),
            check(f"{PROPERTIES}/FileDimensions/LineEdit0", "text", "21"),
            check(f"{PROPERTIES}/FileDimensions/LineEdit0", "enabled", "false"),
            check(f"{PROPERTIES}/RawDimensions", "visible", "false"),
            APPLY,
            *choose_filter(),
            check(f"{PROPERTIES}/VectorMode", "visible", "false"),
            # The samples run from 0 to 100, so position n stands for n + 0.5.
            *set_isovalue(75.4),
            check(SLIDER, "value", "75"),
            APPLY,
            self.shows(75.4),
            event(SLIDER, "set_int", "20"),
            self.shows(75.4),
            event(f"{PANEL}/Reset", "activate"),
            check(SLIDER, "value", "75"),
            event(AUTO_APPLY, "set_boolean", "true"),
            GRAB,
            event(SLIDER, "set_int", "60"),
            self.shows(60.5),
            event(SLIDER, "set_int", "40"),
            self.shows(40.5),
            RELEASE,
            *UNDO,
            check(SLIDER, "value", "75"),
            self.shows(75.4),
            event(AUTO_APPLY, "set_boolean", "false"),
            event(f"{PROPERTIES}/ContourLabels/ComboBox", "activated", "Listed"),
            check(SLIDER, "visible", "false"),
            event(f"{PROPERTIES}/ContourLabels/ComboBox", "activated", "None"),
            event(f"{PROPERTIES}/AutomaticIsovalue/ComboBox", "activated", "Otsu"),
            check(SLIDER, "enabled", "false"),
            event(f"{PROPERTIES}/AutomaticIsovalue/ComboBox", "activated", "Off"),
            check(SLIDER, "visible", "true"),
            event(f"{PROPERTIES}/ContourValues/ScalarValueList/Add", "activate"),
            check(SLIDER, "visible", "false"),
            # A file's slider spans what its type can hold.
            event(f"{PANEL}/Reset", "activate"),
            *open_with("Isoslab Contour File", support.BALL),
            check(SLIDER, "maximum", "254"),
            event(SLIDER, "set_int", "30"),
            APPLY,
            self.shows(30.5),
        )


class Berea(GUITestCase):
    def test_from_the_filters_menu(self):
        self.play(
            *open_with("TIFF Series Reader", self.unzip_berea()),
            APPLY,
            *choose_filter(),
            *apply_and_count(support.BEREA_COUNTS[1]),
        )


if __name__ == "__main__":
    support.main()
