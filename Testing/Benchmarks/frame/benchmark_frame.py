"""Times the wait in ParaView from a new isovalue to the finished frame, beside Contour.

Run it in pvpython, under xvfb-run if there is no screen. Times are medians in milliseconds. Triangle
counts that disagree change the exit code, and so does an opaque frame that no kernel drew.
"""

import argparse
import itertools
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import frame_cases
from frame_cases import Proxy
from paraview import simple  # type: ignore[import-not-found,import-untyped,unused-ignore]
from vtkmodules.vtkCommonCore import vtkSMPTools

COLUMNS = ("filter", "update", "drawing", "whole", "slowest", "CPU time", "Contour/it")
COLUMNS_OF_ORBIT = ("first drag", "orbit")
ORBIT_FRAMES = 12
# The isovalues of the runs differ by this, which leaves the triangles of whole numbers as they are.
STEP = 0.001


@dataclass
class Row:
    name: str
    waits: list[list[float]] = field(default_factory=list)
    cpu_times: list[float] = field(default_factory=list)
    orbit: list[float] = field(default_factory=list)
    triangle_count: int = 0
    drawn_by: str = ""

    def whole(self) -> float:
        return statistics.median(map(sum, self.waits))

    def show(self, peer: "Row | None") -> None:
        seconds = [statistics.median(stage) for stage in zip(*self.waits, strict=True)]
        seconds += [self.whole(), max(map(sum, self.waits)), statistics.median(self.cpu_times)]
        cells = [f"{1000 * value:.1f}" for value in seconds]
        cells.append(f"{peer.whole() / self.whole():.1f}x" if peer else "")
        orbit = [self.orbit[0], statistics.median(self.orbit)] if self.orbit else []
        cells += [f"{1000 * value:.1f}" for value in orbit] or ["", ""]
        count = f"{self.triangle_count:,}" if self.triangle_count else ""
        print_line(self.name, [*cells, count, self.drawn_by])


def print_line(name: str, cells: list[str]) -> None:
    print(f"{name:28}" + "".join(f"{cell:>11}" for cell in cells), flush=True)


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


class Bench:
    """One volume in one view, which all rows see from the same side."""

    def __init__(self, name: str, view: Proxy, arguments: argparse.Namespace) -> None:
        self.name, self.view, self.arguments = name, view, arguments
        if noise := frame_cases.NOISE.get(name):
            self.volume, self.isovalue = frame_cases.noise_source(noise), noise.isovalue
        else:
            self.volume = frame_cases.berea_source(arguments.berea)
            self.isovalue = frame_cases.BEREA_ISOVALUE

    def aim(self) -> None:
        self.view.CameraFocalPoint, self.view.CameraViewUp = [0, 0, 0], [0, 1, 0]
        self.view.CameraPosition = [0.5, 0.35, 1]
        self.view.ResetCamera(*self.volume.GetDataInformation().GetBounds())

    # A proxy has one bound method for all its names, which calls the one that was looked up last.
    def update(self) -> None:
        self.view.Update()

    def draw(self) -> None:
        self.view.StillRender()
        self.view.GetRenderWindow().WaitForCompletion()

    def drag(self) -> None:
        self.view.GetActiveCamera().Azimuth(3)
        self.view.InteractiveRender()
        self.view.GetRenderWindow().WaitForCompletion()

    def waits(self, name: str, change: Callable[[float], None], runs: int) -> Row:
        """The steps of the Apply button, after a first frame that is not timed."""
        self.aim()
        self.draw()
        row = Row(name)
        for run in range(runs):
            start = time.process_time()
            isovalue = self.isovalue + STEP * (run + 1)
            changing = seconds_of(lambda: change(isovalue))  # noqa: B023
            row.waits.append([changing, seconds_of(self.update), seconds_of(self.draw)])
            row.cpu_times.append(time.process_time() - start)
        if folder := self.arguments.pictures:
            simple.SaveScreenshot(str(Path(folder) / f"{self.name}, {name}.png"), self.view)
        return row

    def surface(self, name: str, surface: Proxy, runs: int, opacity: float = 1) -> Row:
        def change(isovalue: float) -> None:
            surface.Isosurfaces = [isovalue]
            surface.UpdatePipeline()

        display = simple.Show(surface, self.view)
        display.Opacity = opacity
        row = self.waits(name + (", translucent" if opacity < 1 else ""), change, runs)
        row.triangle_count = surface.GetDataInformation().GetNumberOfCells()
        if display.Representation == "Isoslab Surface":
            row.orbit = [seconds_of(self.drag) for _ in range(ORBIT_FRAMES if opacity == 1 else 0)]
            display.UpdatePropertyInformation()
            row.drawn_by = display.GetProperty("IsoslabDrawnBy").GetElement(0)
        simple.Delete(surface)
        return row

    def ours(self, device: str, opacity: float = 1) -> Row:
        ours = simple.IsoslabContour(Input=self.volume, Isosurfaces=[self.isovalue], Device=device)
        return self.surface(f"Isoslab, {device}", ours, self.arguments.runs, opacity)

    def contour(self, runs: int, opacity: float = 1) -> Row:
        # Few samples of the noise are this low, which keeps the frame that is not timed short.
        first = self.isovalue / 16
        theirs = simple.Contour(Input=self.volume, Isosurfaces=[first])
        return self.surface("Contour", theirs, runs, opacity)

    def volume_mapper(self) -> Row:
        def change(isovalue: float) -> None:
            display.IsosurfaceValues = [isovalue]

        display = simple.Show(self.volume, self.view)
        display.SetRepresentationType("Volume")
        display.BlendMode, display.Shade = "Isosurface", 1
        change(self.isovalue)
        row = self.waits("Volume mapper, isosurface", change, self.arguments.runs)
        simple.Hide(self.volume, self.view)
        return row


def run_case(bench: Bench, peer_runs: int) -> list[str]:
    """Prints the rows as they come, and returns what was wrong."""
    arguments = bench.arguments
    print_line(bench.name, [*COLUMNS, *COLUMNS_OF_ORBIT, "triangles", "drawn by"])
    peer = bench.contour(peer_runs) if peer_runs else None
    if peer:
        peer.show(None)
    rows = []
    for device in arguments.devices:
        rows.append(bench.ours(device))
        rows[-1].show(peer)
    if arguments.volume_mapper:
        bench.volume_mapper().show(peer)
    if arguments.translucent:
        other = bench.contour(peer_runs, 0.5) if peer and arguments.translucent_peer else None
        if other:
            other.show(None)
        bench.ours(arguments.devices[0], 0.5).show(other or peer)
    simple.Delete(bench.volume)

    faults = [
        f"No kernel drew {row.name}." for row in rows if row.drawn_by in ("", "OpenGL", "vtk")
    ]
    counts = [row.triangle_count for row in (*rows, peer) if row]
    # Contour drops the few triangles whose corners round to one point.
    if not 0 < max(counts) <= 1.001 * min(counts):
        faults.append(f"The triangle counts of {bench.name} disagree.")
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("plugin", help="the path of Isoslab.so")
    add("--cases", nargs="+", choices=[*frame_cases.NOISE, "berea"], default=["small"])
    add("--berea", help="the path of berea.zip")
    add("--devices", nargs="+", default=["auto"])
    add("--size", nargs=2, type=int, default=[1920, 1080], metavar=("WIDTH", "HEIGHT"))
    add("--runs", type=int, default=5)
    add("--peer-runs", nargs="+", type=int, default=[5], help="Contour's: one, or one a case")
    add("--translucent", action="store_true", help="also at half opacity, on the first device")
    add("--translucent-peer", action="store_true", help="compare that with Contour at half opacity")
    add("--volume-mapper", action="store_true", help="also ParaView's, in isosurface mode")
    add("--threads", help="VTK's back end in place of its default: TBB or STDThread")
    add("--pictures", metavar="FOLDER", help="save each row's frame there")
    arguments = parser.parse_args()
    if "berea" in arguments.cases and not arguments.berea:
        parser.error("the case berea needs --berea")
    if len(arguments.peer_runs) not in (1, len(arguments.cases)):
        parser.error("--peer-runs takes one number, or one for each case")

    simple.LoadPlugin(str(Path(arguments.plugin).resolve()), ns=vars(simple))
    view = simple.CreateView("RenderView", ViewSize=arguments.size)
    view.StillRender()
    for line in view.GetRenderWindow().ReportCapabilities().splitlines():
        if "renderer string" in line:
            print(line)
    if arguments.threads:
        vtkSMPTools().SetBackend(arguments.threads)
    print(f"VTK's threads: {vtkSMPTools().GetBackend()}; {arguments.size[0]}x{arguments.size[1]}")
    faults = []
    for name, peer_runs in zip(arguments.cases, itertools.cycle(arguments.peer_runs)):
        faults += run_case(Bench(name, view, arguments), peer_runs)
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
