"""Each VTK class starts with its declared defaults, and takes each declared choice."""

import sys
import unittest

import declaration as d
import isoslab_vtk as vtk
import writers

CLASSES = {
    vtk.vtkIsoslabContour: d.DATASET + d.CONTOUR + d.DEVICES,
    vtk.vtkIsoslabSimplify: d.SIMPLIFY + d.DEVICES,
    vtk.vtkIsoslabPrepare: d.PREPARATION + d.DEVICES,
    vtk.vtkIsoslabMeasure: d.MEASURE + d.PORE_SIZES + d.DEVICES,
    vtk.vtkIsoslabFlow: d.THRESHOLD + d.FLOW + d.FLOW_UNIT + d.DEVICES,
    vtk.vtkIsoslabDistance: d.DISTANCE + d.DEVICES,
    vtk.vtkIsoslabVolumeReader: d.READING,
    vtk.vtkIsoslabWireScanReader: d.WIRE_SCAN + d.DEVICES,
}


class Properties(unittest.TestCase):
    def test_defaults_and_choices(self):
        for make, options in CLASSES.items():
            algorithm = make()
            for option in (each for each in options if each.property and each.type != "other"):
                with self.subTest(f"{make.__name__}.{option.property}"):
                    get = getattr(algorithm, f"Get{option.property}")
                    value = "" if get() is None else get()
                    found = list(value) if isinstance(value, tuple) else [value]
                    self.assertEqual(found, writers.values(option))
                    for choice in option.choices:
                        getattr(algorithm, f"Set{option.property}")(choice.in_vtk())
                        self.assertEqual(get(), choice.in_vtk())


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], testRunner=unittest.TextTestRunner(stream=sys.__stdout__))
