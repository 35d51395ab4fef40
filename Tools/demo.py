"""Contours a volume in pvpython, prints device, counts and time, and saves a picture."""

import argparse
import sys
import tempfile
import time
import zipfile
from pathlib import Path
from typing import Any

from paraview import simple  # type: ignore[import-not-found,import-untyped,unused-ignore]

Proxy = Any

# ParaView's own readers take these; Isoslab's takes the rest, and folders of slices.
PARAVIEW_SUFFIXES = {".vti", ".pvti", ".vtk", ".slc", ".mrc", ".dcm"}


def unzip(archive: Path, folder: Path) -> Path:
    """Returns the archive's only volume file, or else the folder that holds its slices."""
    with zipfile.ZipFile(archive) as zipped:
        names = [name for name in zipped.namelist() if not name.startswith("__MACOSX")]
        zipped.extractall(folder, names)
    while folder.is_dir() and len(entries := list(folder.iterdir())) == 1:
        folder = entries[0]
    return folder


def read(path: Path) -> Proxy:
    if path.suffix.lower() in PARAVIEW_SUFFIXES:
        reader = simple.OpenDataFile(str(path))
    else:
        reader = simple.IsoslabVolumeReader(FileName=str(path))
    reader.UpdatePipeline()
    if reader.GetDataInformation().GetNumberOfPoints() == 0:
        sys.exit(f"Could not read {path}.")
    return reader


def contour(reader: Proxy, isovalue: float | None) -> Proxy:
    surface = simple.IsoslabContour(Input=reader, ComputeScalars=0)
    if isovalue is not None:
        surface.Isosurfaces = [isovalue]
    algorithm = surface.GetClientSideObject()
    start = time.perf_counter()
    algorithm.Update()
    seconds = time.perf_counter() - start
    if algorithm.GetErrorCode():
        sys.exit("Could not contour the volume.")

    mesh = algorithm.GetOutputDataObject(0)
    print(f"Isovalue:  {surface.Isosurfaces[0]:g}")
    print(f"Device:    {mesh.GetFieldData().GetAbstractArray('IsoslabDevice').GetValue(0)}")
    print(f"Points:    {mesh.GetNumberOfPoints():,}")
    print(f"Triangles: {mesh.GetNumberOfCells():,}")
    print(f"Time:      {seconds:.3f} s")
    return surface


def save_picture(surface: Proxy, path: Path) -> None:
    view = simple.CreateView("RenderView", ViewSize=[1000, 900], OrientationAxesVisibility=0)
    view.UseColorPaletteForBackground = 0
    view.Background = [1, 1, 1]
    display = simple.Show(surface, view)
    display.ColorArrayName = ["POINTS", ""]
    display.DiffuseColor = [0.93, 0.74, 0.47]
    outline = simple.Show(surface.Input, view, Representation="Outline")
    outline.AmbientColor = [0.25, 0.25, 0.25]
    view.CameraPosition = [1.0, -1.5, 0.85]
    view.CameraViewUp = [0, 0, 1]
    view.ResetCamera()
    simple.SaveScreenshot(str(path), view)
    print(f"Picture:   {path}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plugin", help="the path of Isoslab.so")
    parser.add_argument("picture", type=Path)
    parser.add_argument("volume", type=Path)
    parser.add_argument("isovalue", type=float, nargs="?")
    arguments = parser.parse_args()

    simple.LoadPlugin(arguments.plugin, ns=vars(simple))
    with tempfile.TemporaryDirectory() as folder:
        volume = arguments.volume
        if volume.suffix.lower() == ".zip":
            volume = unzip(volume, Path(folder))
        save_picture(contour(read(volume), arguments.isovalue), arguments.picture)


if __name__ == "__main__":
    main()
