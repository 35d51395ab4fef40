"""Isoslab Flow in pvpython and in the window."""

import gui_test
import numpy as np
import support
from measure_test import source_of, table
from paraview import simple
from vtkmodules.util.numpy_support import vtk_to_numpy


def duct(**properties):
    """8 wide and high, and 24 long."""
    scan = source_of(np.zeros((6, 8, 16), np.uint8))
    return simple.IsoslabFlow(Input=scan, Threshold=127.5, **properties)


class Fields(support.TestCase):
    def test_streamlines_run_through_a_duct(self):
        flow = duct(Axes="Z", Unit="um")
        fractions = []
        flow.GetClientSideObject().AddObserver(
            "ProgressEvent", lambda algorithm, _: fractions.append(algorithm.GetProgress())
        )
        image = support.output_of(flow)
        summary = table(flow, 1)
        self.assertEqual(next(iter(summary)), "porosity")
        [k] = summary["permeability_z"]
        self.assertAlmostEqual(k / (0.0351443 * 8**2), 1.035, delta=0.01)
        self.assertAlmostEqual(summary["permeability_millidarcy_z"][0] * 0.9869233e-3, k)
        self.assertGreater(len(set(fractions)), 5)
        self.assertEqual(image.GetBounds(), support.output_of(flow.Input).GetBounds())
        velocity = vtk_to_numpy(image.GetPointData().GetVectors("Velocity"))
        self.assertAlmostEqual(velocity[:, 2].mean() * 24 / k, 1, delta=0.005)
        lines = simple.StreamTracer(Input=flow, SeedType="Line")
        bounds = support.output_of(lines).GetBounds()
        np.testing.assert_allclose(bounds[4:], image.GetBounds()[4:], atol=1)

    def test_all_axes_of_a_file(self):
        path = support.write_waves(self.folder / "waves.nrrd", (40, 30, 20))
        flow = simple.IsoslabFlow(Input=simple.IsoslabVolumeReader(FileName=path), Threshold=127.5)
        data = support.output_of(flow).GetPointData()
        self.assertEqual(data.GetNumberOfArrays(), 6)
        self.assertEqual(data.GetVectors().GetName(), "VelocityZ")
        whole = table(flow, 1)
        flow.GenerateFields = 0
        self.assertEqual(support.counts(flow), (0, 0))
        self.assertEqual(table(flow, 1), whole)
        flow.GenerateFields = 1
        flow.Solve = "Conduction"
        self.assertEqual(
            support.output_of(flow).GetPointData().GetScalars().GetName(), "PotentialZ"
        )
        self.assertEqual(table(flow, 1)["formation_factor_y"], whole["formation_factor_y"])

    def test_a_failure_is_told_once_and_leaves_no_arrays(self):
        flow = duct(MaximumIterations=1)
        self.assertEqual(support.output_of(flow).GetPointData().GetNumberOfArrays(), 0)
        self.assertEqual(table(flow, 1), {})
        self.assertEqual(self.take_messages().count("did not converge"), 1)
        flow.MaximumIterations = 0
        self.assertEqual(support.output_of(flow).GetPointData().GetNumberOfArrays(), 6)


class Panel(gui_test.GUITestCase):
    def test_apply_gives_the_fields(self):
        self.play(
            *gui_test.open_with("Isoslab Volume Reader", support.BALL),
            gui_test.APPLY,
            *gui_test.choose_filter("IsoslabFlow"),
            gui_test.event(
                f"{gui_test.PROPERTIES}/AutomaticThreshold/ComboBox", "activated", "Otsu"
            ),
            gui_test.event(f"{gui_test.PROPERTIES}/Axes/ComboBox", "activated", "Z"),
            gui_test.APPLY,
            gui_test.check(f"{gui_test.INFORMATION}/cellCount", "text", "8,000"),
        )


if __name__ == "__main__":
    support.main()
