"""Isoslab Wire Scan in pvpython."""

import os
import re
import shutil
import subprocess

import numpy as np
import support
from paraview import servermanager, simple
from support import counts
from vtkmodules.util.numpy_support import vtk_to_numpy

# For the tests' own Python, since ParaView's seldom has h5py.
WIDEN_AND_COMPRESS = """
import sys, h5py, numpy
with h5py.File(sys.argv[1], "a") as file:
    images = numpy.tile(file.pop("entry1/data/data")[...], (1, 1, 30))
    file.create_dataset("entry1/data/data", data=images, chunks=(90, 12, 600), compression="gzip")
"""


def can_read(path):
    """Whether File > Open would offer it."""
    factory = servermanager.vtkSMProxyManager.GetProxyManager().GetReaderFactory()
    factory.UpdateAvailableReaders()
    readers = factory.GetReaders(path, servermanager.ActiveConnection.Session)
    return "vtkIsoslabWireScanReader" in map(readers.GetString, range(readers.GetNumberOfStrings()))


class Errors(support.TestCase):
    def test_it_asks_for_the_geometry_only_when_data_is_wanted(self):
        reader = simple.IsoslabWireScan(FileName=support.BALL)
        reader.UpdatePipelineInformation()
        self.assertEqual(self.take_messages(), "")
        self.assert_fails(reader, "GeometryFileName")
        reader.GeometryFileName = support.BALL
        self.assert_fails(reader, "is not XML")
        reader.DepthRange = [5, 4]
        self.assert_fails(reader, "depth range is empty")
        self.assertFalse(can_read(support.BALL))


class SampleScan(support.TestCase):
    def open(self, **properties):
        return simple.IsoslabWireScan(
            FileName=self.real_file("laue/synthetic_scan.h5"),
            GeometryFileName=self.real_file("laue/geoN_2023-04-06_03-07-11.xml"),
            DepthRange=[-40, 60],
            **properties,
        )

    def test_stack_and_profile_match_the_expected_ones(self):
        reader = self.open()
        for dataset, properties in (
            ("exact/leading", {}),
            ("exact/trailing", {"Edge": "Trailing"}),
            ("reference/both", {"Edge": "Both", "Compatible": 1}),
            ("reference/leading_p25", {"Edge": "Leading", "Percent": 25}),
        ):
            for name, value in properties.items():
                setattr(reader, name, value)
            file = simple.IsoslabVolumeReader(
                FileName=self.real_file("laue/synthetic_expected.h5"), DatasetName=dataset
            )
            expected = vtk_to_numpy(servermanager.Fetch(file).GetPointData().GetScalars())
            image, table = servermanager.Fetch(reader), servermanager.Fetch(reader, idx=1)
            actual = vtk_to_numpy(image.GetPointData().GetArray("Intensity"))
            np.testing.assert_allclose(actual, expected, atol=0.25)
            sums = vtk_to_numpy(table.GetColumnByName("Intensity"))
            np.testing.assert_allclose(sums, expected.reshape(101, -1).sum(axis=1), atol=2)
        self.assertEqual(image.GetDimensions(), (20, 12, 101))
        self.assertEqual(image.GetBounds(), (700.5, 738.5, 1201, 1234, -40, 60))
        self.assertEqual(list(vtk_to_numpy(table.GetColumnByName("Depth"))), list(range(-40, 61)))

    def test_filters_see_depth_on_z(self):
        reader = self.open(DepthResolution=0.5)
        reader.UpdatePipeline()
        top = reader.PointData["Intensity"].GetRange()[1]
        spot = simple.IsoslabContour(Input=reader, Isosurfaces=[0.99 * top])
        self.assertGreater(counts(spot)[1], 0)
        low, high = spot.GetDataInformation().GetBounds()[4:]
        self.assertLess(min(abs(low - depth) for depth in (-20, 10, 25, 42.5)), 0.5)
        cut = simple.Slice(Input=reader)
        cut.SliceType.Normal, cut.SliceType.Origin = [0, 0, 1], [0, 0, (low + high) / 2]
        self.assertEqual(counts(cut)[0], 240)

    def test_the_field_data_names_the_device(self):
        self.assertEqual(support.field(self.open(Device="reference"), "IsoslabDevice"), "reference")

    def test_a_failure_empties_both_outputs(self):
        reader = self.open()
        self.assertEqual(counts(reader)[0], 24240)
        reader.MonitorName = "absent"
        self.assert_fails(reader, 'no dataset "absent"')
        self.assertEqual(support.output_of(reader, 1).GetNumberOfRows(), 0)

    def test_plain_volumes_are_left_to_other_readers(self):
        self.assertTrue(can_read(self.real_file("laue/synthetic_scan.h5")))
        self.assertFalse(can_read(self.real_file("laue/synthetic_expected.h5")))
        self.assertFalse(can_read(self.real_file("laue/synthetic_out_50.h5")))


class Budgets(support.TestCase):
    def test_the_stated_budget_is_the_smallest_that_decodes_and_resolves(self):
        python = os.environ["TEST_PYTHON"]
        if subprocess.run([python, "-c", "import h5py"], check=False).returncode:
            self.skipTest("needs h5py")
        scan = shutil.copyfile(self.real_file("laue/synthetic_scan.h5"), self.folder / "scan.h5")
        subprocess.run([python, "-c", WIDEN_AND_COMPRESS, scan], check=True)
        reader = simple.IsoslabWireScan(
            FileName=str(scan),
            GeometryFileName=self.real_file("laue/geoN_2023-04-06_03-07-11.xml"),
            DepthRange=[-40, 60],
            Device="cpu",
            HostMemoryBudget=1,
        )
        self.assertEqual(counts(reader), (0, 0))
        smallest = int(re.search(r"(\d+) MiB", self.take_messages())[1])
        for reader.HostMemoryBudget in (smallest, smallest + 1, 4 * smallest):
            self.assertEqual(counts(reader)[0], 600 * 12 * 101)
        reader.HostMemoryBudget = smallest - 1
        self.assert_fails(reader, f"{smallest} MiB")


if __name__ == "__main__":
    support.main()
