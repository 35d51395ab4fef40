"""Compares what Isoslab Surface shows with what Surface shows."""

import json
from pathlib import Path

import numpy as np
from paraview import simple
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkUnsignedCharArray

OURS = "Isoslab Surface"
BACKGROUND = (0, 0, 255)


def pixels_of(image):
    width, height, _ = image.GetDimensions()
    return vtk_to_numpy(image.GetPointData().GetScalars()).reshape(height, width, -1).astype(int)


def covered(pixels):
    return (pixels[..., :3] != BACKGROUND).any(axis=-1)


def wrong_share(pixels, expected):
    """Of the covered pixels. OpenGL rounds corners in its own way, which moves some outlines."""
    is_wrong = np.abs(pixels - expected).max(axis=-1) > 3
    return is_wrong.sum() / max(covered(expected).sum(), 1)


def make_plain(view):
    view.OrientationAxesVisibility = view.UseColorPaletteForBackground = view.UseFXAA = 0
    view.Background = [channel / 255 for channel in BACKGROUND]
    return view


def new_view():
    return make_plain(simple.CreateView("RenderView", ViewSize=[160, 120]))


def aim(view):
    view.CameraFocalPoint, view.CameraPosition = [0, 0, 0], [0.5, 0.35, 1]
    view.CameraViewUp = [0, 1, 0]
    view.ResetCamera()
    view.GetActiveCamera().Dolly(1.3)


def capture(view):
    image = view.SMProxy.CaptureWindow(1)
    image.UnRegister(None)
    return pixels_of(image)


def drawn_by(display):
    display.UpdatePropertyInformation()
    return display.GetProperty("IsoslabDrawnBy").GetElement(0)


def both(display, take, kind=""):
    """Our picture, Surface's, and what drew ours."""
    display.Representation = "Surface" + kind
    expected = take()
    display.Representation = OURS + kind
    return take(), expected, drawn_by(display)


def waves(side=24, device="cpu"):
    """An open surface that shows both its sides, with `height` on its points."""
    half = side // 2
    volume = simple.Wavelet(WholeExtent=[-half, half] * 3)
    high = simple.Calculator(Input=volume, ResultArrayName="height", Function="coordsY+0.3*coordsX")
    return simple.IsoslabContour(Input=high, ContourBy="RTData", Isosurfaces=[150], Device=device)


def latest_frame(view):
    """What the window holds, without drawing again."""
    width, height = view.ViewSize
    colours = vtkUnsignedCharArray()
    view.GetRenderWindow().GetPixelData(0, 0, width - 1, height - 1, 1, colours, 0)
    return vtk_to_numpy(colours).reshape(height, width, 3).astype(int)


def save_comparison(path):
    """Of the active source, for the Python shell of ParaView's window."""
    view = make_plain(simple.GetActiveView())
    ours, expected, drawer = both(simple.GetDisplayProperties(), lambda: capture(view))
    Path(path).write_text(json.dumps([drawer, covered(ours).mean(), wrong_share(ours, expected)]))
