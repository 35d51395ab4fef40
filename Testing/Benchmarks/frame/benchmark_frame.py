"""Times the whole wait in ParaView, from a new isovalue to the rendered frame, beside Contour.

Run it in pvpython, under xvfb-run if there is no screen. Triangle counts that disagree change the
exit code; times do not.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

from paraview import simple  # type: ignore[import-not-found,import-untyped,unused-ignore]

Proxy = Any

STAGES = ("filter", "geometry", "drawing")


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def wait_for(surface: Proxy, view: Proxy, isovalue: float) -> list[float]:
    """The steps of the Apply button, in the order of STAGES. The first includes its information."""
    surface.Isosurfaces = [isovalue]

    # A proxy has one bound method for all its names, which calls the one that was looked up last.
    def update() -> None:
        view.Update()

    def draw() -> None:
        view.StillRender()
        view.GetRenderWindow().WaitForCompletion()

    return [seconds_of(work) for work in (surface.UpdatePipeline, update, draw)]


def measure(name: str, surface: Proxy, view: Proxy, runs: int) -> int:
    """Prints the medians, and returns the last surface's triangle count."""
    simple.Show(surface, view)
    view.ResetCamera()
    view.StillRender()
    waits = [wait_for(surface, view, 150.37 + run) for run in range(runs)]
    medians = [statistics.median(stage) for stage in (*zip(*waits, strict=True), map(sum, waits))]
    triangles: int = surface.GetDataInformation().GetNumberOfCells()
    cells = "".join(f"{1000 * median:13.1f}" for median in medians)
    print(f"{name:24}{cells}{triangles:13,}", flush=True)
    simple.Delete(surface)
    return triangles


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plugin", help="the path of Isoslab.so")
    parser.add_argument("--side", type=int, default=256, help="samples along each axis")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--devices", nargs="+", default=["auto"])
    parser.add_argument("--no-peer", action="store_true", help="leave Contour out")
    arguments = parser.parse_args()

    simple.LoadPlugin(arguments.plugin, ns=vars(simple))
    half = arguments.side // 2
    volume = simple.Wavelet(WholeExtent=[-half, arguments.side - half - 1] * 3)
    volume.UpdatePipeline()
    view = simple.CreateView("RenderView", ViewSize=[800, 600])
    print(f"Wavelet, {arguments.side}^3; median milliseconds of {arguments.runs} runs")
    print(f"{'':24}" + "".join(f"{title:>13}" for title in (*STAGES, "whole wait", "triangles")))
    counts = []
    for device in arguments.devices:
        for is_wide, name in enumerate((f"Isoslab, {device}", "The same, WideIds")):
            ours = simple.IsoslabContour(Input=volume, Isosurfaces=[149.37], Device=device)
            ours.WideIds = is_wide
            counts.append(measure(name, ours, view, arguments.runs))
    if not arguments.no_peer:
        theirs = simple.Contour(Input=volume, Isosurfaces=[149.37])
        counts.append(measure("Contour", theirs, view, arguments.runs))
    # Contour drops the few triangles whose corners round to one point.
    if not 0 < max(counts) <= 1.001 * min(counts):
        sys.exit("The triangle counts disagree.")


if __name__ == "__main__":
    main()
