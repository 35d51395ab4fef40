"""Compares Isoslab Surface with Surface in pvbatch, or as the client of the server at a port."""

import sys

import pictures
import support
from paraview import simple


def compare(name, display, view, drawers):
    ours, expected, drawn_by = pictures.both(display, lambda: pictures.capture(view))
    share = pictures.wrong_share(ours, expected)
    if pictures.covered(expected).mean() < 0.1 or share > 0.01 or drawn_by not in drawers:
        sys.exit(f"{name}: {share:.1%} of the pixels are wrong, drawn by '{drawn_by}'")
    return expected


def main(port=None):
    support.join_session(port)
    view = pictures.new_view()
    view.RemoteRenderThreshold = 0
    view.ImageReductionFactor, view.CompressorConfig = 1, "vtkLZ4Compressor 0 0"
    surface = pictures.waves()
    display = simple.Show(surface, view)
    simple.ColorBy(display, ("POINTS", "height"))
    pictures.aim(view)
    # A client tells only what it has drawn itself.
    compare("on the ranks", display, view, [""] if port else ["cpu"])
    display.Opacity = 0.5
    compare("translucent", display, view, [""] if port else ["OpenGL", "vtk"])
    display.Opacity = 1

    # A drag that follows a change at once must show the new surface, whichever side draws it.
    view.LODThreshold = 0
    for threshold, isovalue, drawer in ((0, 170, ""), (100, 190, "cpu")) if port else ():
        view.RemoteRenderThreshold, surface.Isosurfaces = threshold, [isovalue]
        view.InteractiveRender()
        dragged = pictures.latest_frame(view)
        still = compare(f"remote from {threshold} MB", display, view, [drawer])
        if pictures.wrong_share(dragged, still) > 0.01:
            sys.exit(f"A drag is wrong if the server draws from {threshold} MB.")
    simple.Delete(view)


if __name__ == "__main__":
    main(*sys.argv[1:])
