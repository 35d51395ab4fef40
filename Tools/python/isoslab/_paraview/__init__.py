"""The script plugin's algorithms, which run in ParaView's own Python.

Each class stands in for the compiled one of its name. Like that, it only translates.
"""

from .contour import vtkIsoslabContour, vtkIsoslabSlice
from .distance import vtkIsoslabDistance
from .flow import vtkIsoslabFlow
from .measure import vtkIsoslabMeasure
from .prepare import vtkIsoslabPrepare
from .readers import (
    IsoslabPreparation,
    IsoslabVolumeFile,
    vtkIsoslabContourFile,
    vtkIsoslabVolumeReader,
)
from .simplify import vtkIsoslabSimplify
from .wire_scan import vtkIsoslabWireScanReader

__all__ = [
    "IsoslabPreparation",
    "IsoslabVolumeFile",
    "vtkIsoslabContour",
    "vtkIsoslabContourFile",
    "vtkIsoslabDistance",
    "vtkIsoslabFlow",
    "vtkIsoslabMeasure",
    "vtkIsoslabPrepare",
    "vtkIsoslabSimplify",
    "vtkIsoslabSlice",
    "vtkIsoslabVolumeReader",
    "vtkIsoslabWireScanReader",
]
