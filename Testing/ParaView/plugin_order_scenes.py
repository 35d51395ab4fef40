"""Shows a contour as the client of a server that loaded the plugin at its start."""

import sys

import support
from paraview import simple


def main(order, port):
    if order == "before connecting":
        support.load_plugin(remote=False)
    simple.Connect("localhost", int(port))
    view = simple.CreateView("RenderView")
    display = simple.Show(simple.IsoslabContour(Input=simple.Wavelet(), Isosurfaces=[150]), view)
    view.Update()
    expected = "Surface" if order == "server only" else "Isoslab Surface"
    if display.Representation != expected:
        sys.exit(f"It shows as {display.Representation}, not as {expected}.")
    if display.GetRepresentedDataInformation().GetNumberOfCells() == 0:
        sys.exit("It shows no triangles.")
    simple.Delete(view)


if __name__ == "__main__":
    main(*sys.argv[1:])
