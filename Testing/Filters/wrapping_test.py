"""The classes work from Python, beside the VTK that they were built against."""

import tempfile
import unittest
from pathlib import Path

from isoslab_vtk import vtkIsoslabContour, vtkIsoslabContourFile, vtkIsoslabVolumeReader


class WrappingTest(unittest.TestCase):
    def test_one_bright_sample_gives_an_octahedron(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "dot.raw"
            path.write_bytes(bytes(13) + b"\xff" + bytes(13))
            reader = vtkIsoslabVolumeReader()
            reader.SetFileName(str(path))
            reader.SetRawDimensions(3, 3, 3)
            contour = vtkIsoslabContour()
            contour.SetInputConnection(reader.GetOutputPort())
            contour_file = vtkIsoslabContourFile()
            contour_file.SetReader(reader)

            for algorithm in (contour, contour_file):
                algorithm.SetValue(0, 127.5)
                algorithm.SetMaximumTriangles(2**40)
                algorithm.Update()
                self.assertEqual(algorithm.GetValues(), (127.5,))
                self.assertEqual(algorithm.GetOutput().GetNumberOfPolys(), 8)
                self.assertEqual(algorithm.GetOutput().GetBounds(), (0.5, 1.5) * 3)
                self.assertIn("MaximumTriangles: 1099511627776", str(algorithm))


if __name__ == "__main__":
    unittest.main()
