"""Times a new isovalue or plane on unstructured meshes in pvpython, beside ParaView's own filter.

Areas that disagree change the exit code; times do not.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from paraview import simple  # type: ignore[import-not-found,import-untyped,unused-ignore]
from paraview.vtk import (  # type: ignore[import-not-found,import-untyped,unused-ignore]
    vtkCellArray,
    vtkPoints,
    vtkSMPTools,
    vtkUnstructuredGrid,
)
from paraview.vtk.util import (  # type: ignore[import-not-found,import-untyped,unused-ignore]
    numpy_support,
)

Proxy = Any
Ids = NDArray[np.int64]
Steps = Sequence[Sequence[int]]

TETRAHEDRON, HEXAHEDRON, QUADRATIC_TETRAHEDRON, POLYHEDRON = 10, 12, 24, 42
CUBE = np.array([(x, y, z) for z in (0, 1) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1))])
CUBE_FACES = ((0, 3, 2, 1), (4, 5, 6, 7), (0, 1, 5, 4), (1, 2, 6, 5), (2, 3, 7, 6), (3, 0, 4, 7))
CUBE_TETRAHEDRA = CUBE[[(0, i, j, 6) for i, j in ((1, 2), (2, 3), (3, 7), (7, 4), (4, 5), (5, 1))]]


class Block(NamedTuple):
    """Cells of one shape: each has the points that lie these steps from its first."""

    cell_type: int
    firsts: Ids
    steps: Ids
    faces: Steps = ()


def rows(firsts: Ids, steps: Ids) -> Ids:
    return (firsts[:, None] + steps.ravel()).ravel()


def joined(parts: list[Ids]) -> Ids:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def vtk_ids(ids: Ids) -> Any:
    return numpy_support.numpy_to_vtkIdTypeArray(ids)


def starts_of(lengths: list[Ids]) -> Ids:
    return np.cumsum(np.concatenate([[0], *lengths]))


def cell_array(lengths: list[Ids], ids: Ids, keep: list[Ids]) -> Any:
    """VTK reads the arrays in place, so they are added to `keep`."""
    keep += [starts_of(lengths), ids]
    cells = vtkCellArray()
    cells.SetData(vtk_ids(keep[-2]), vtk_ids(ids))
    return cells


def set_faces(grid: Any, types: Any, cells: Any, blocks: list[Block], keep: list[Ids]) -> None:
    polyhedra = [block for block in blocks if block.faces]
    if hasattr(grid, "SetPolyhedralCells"):
        ids = [rows(b.firsts, b.steps[np.concatenate(b.faces)]) for b in polyhedra]
        lengths = [np.tile([len(face) for face in b.faces], len(b.firsts)) for b in polyhedra]
        faces = cell_array(lengths, joined(ids), keep)
        counts = [np.full(len(block.firsts), len(block.faces)) for block in blocks]
        numbers = np.arange(faces.GetNumberOfCells())
        grid.SetPolyhedralCells(types, cells, cell_array(counts, numbers, keep), faces)
        return
    streams, sizes = [], []
    for block in blocks:
        words = [(len(block.faces), 0)] if block.faces else []
        for face in block.faces:
            words += [(len(face), 0), *((block.steps[corner], 1) for corner in face)]
        values, is_id = np.array(words, np.int64).reshape(-1, 2).T
        streams.append((block.firsts[:, None] * is_id + values).ravel())
        sizes.append(np.full(len(block.firsts), len(words)))
    keep += [np.where(joined(sizes) > 0, starts_of(sizes)[:-1], -1), joined(streams)]
    grid.SetCells(types, cells, vtk_ids(keep[-2]), vtk_ids(keep[-1]))


class Lattice:
    """Points in a box, with one period of a gyroid across it."""

    def __init__(self, side: int, height: int) -> None:
        self.side = side
        self.ids = np.arange((height + 1) * (side + 1) ** 2).reshape(-1, side + 1, side + 1)

    def steps(self, offsets: Ids) -> Ids:
        return np.asarray(offsets @ [1, self.side + 1, (self.side + 1) ** 2], np.int64)

    def firsts(self, layers: slice, stride: int) -> Ids:
        return self.ids[layers, :-1:stride, :-1:stride].ravel()

    def grid(self, blocks: list[Block]) -> Any:
        grid = vtkUnstructuredGrid()
        grid.keep = []
        z, y, x = (np.linspace(0, 2 * np.pi, n, dtype="f4") for n in self.ids.shape)
        z, y = z[:, None, None], y[:, None]
        positions = np.stack(np.broadcast_arrays(x, y, z), -1).reshape(-1, 3)
        grid.SetPoints(vtkPoints())
        grid.GetPoints().SetData(numpy_support.numpy_to_vtk(positions, deep=True))
        gyroid = np.sin(x) * np.cos(y) + np.sin(y) * np.cos(z) + np.sin(z) * np.cos(x)
        field = numpy_support.numpy_to_vtk(gyroid.ravel(), deep=True)
        field.SetName("gyroid")
        grid.GetPointData().SetScalars(field)

        counts = [block.steps.size // block.steps.shape[-1] * len(block.firsts) for block in blocks]
        codes = np.repeat(np.array([block.cell_type for block in blocks], "u1"), counts)
        types = numpy_support.numpy_to_vtk(codes, deep=True)
        lengths = [np.full(n, b.steps.shape[-1]) for b, n in zip(blocks, counts, strict=True)]
        cells = cell_array(lengths, joined([rows(b.firsts, b.steps) for b in blocks]), grid.keep)
        if any(block.faces for block in blocks):
            set_faces(grid, types, cells, blocks, grid.keep)
        else:
            grid.SetCells(types, cells)
        return grid


def octree(cell_count: int) -> Any:
    """Eight layers of hexahedra between two of cubes twice as large, and so on. Those are
    polyhedra with hanging nodes, and 6% of the cells."""
    periods = max(1, round((cell_count / 1224) ** (1 / 3)))
    box = Lattice(2 * round((cell_count / 34 / periods) ** 0.5), 12 * periods)
    large = np.vstack([2 * CUBE, [(1, 0, 2), (2, 1, 2), (1, 2, 2), (0, 1, 2), (1, 1, 2)]])
    faces: list[Sequence[int]] = [CUBE_FACES[0]]
    for i, j in ((0, 1), (1, 2), (2, 3), (3, 0)):
        faces += [(i, j, 4 + j, 8 + i, 4 + i), (8 + i, 4 + j, 8 + j, 12)]
    blocks = []
    for z in range(0, 12 * periods, 12):
        blocks += [
            Block(POLYHEDRON, box.firsts(np.s_[z : z + 1], 2), box.steps(large), faces),
            Block(HEXAHEDRON, box.firsts(np.s_[z + 2 : z + 10], 1), box.steps(CUBE)),
            Block(
                POLYHEDRON,
                box.firsts(np.s_[z + 12 : z + 13], 2),
                box.steps(large * [1, 1, -1]),
                [face[::-1] for face in faces],
            ),
        ]
    return box.grid(blocks)


def polyhedra(cell_count: int) -> Any:
    side = round(cell_count ** (1 / 3))
    box = Lattice(side, side)
    return box.grid([Block(POLYHEDRON, box.firsts(np.s_[:-1], 1), box.steps(CUBE), CUBE_FACES)])


def quadratic_tetrahedra(cell_count: int) -> Any:
    side = 2 * round((cell_count / 6) ** (1 / 3))
    box = Lattice(side, side)
    corners = 2 * CUBE_TETRAHEDRA
    middles = (corners[:, [0, 1, 2, 0, 1, 2]] + corners[:, [1, 2, 0, 3, 3, 3]]) // 2
    steps = box.steps(np.hstack([corners, middles]))
    return box.grid([Block(QUADRATIC_TETRAHEDRON, box.firsts(np.s_[:-1:2], 2), steps)])


def hexahedra_with_cell_array(cell_count: int) -> Any:
    side = round(cell_count ** (1 / 3))
    box = Lattice(side, side)
    firsts = box.firsts(np.s_[:-1], 1)
    grid = box.grid([Block(HEXAHEDRON, firsts, box.steps(CUBE))])
    on_points = numpy_support.vtk_to_numpy(grid.GetPointData().GetScalars())
    field = numpy_support.numpy_to_vtk(on_points[firsts], deep=True)
    field.SetName("gyroid")
    grid.GetCellData().SetScalars(field)
    grid.GetPointData().Initialize()
    return grid


def tetrahedra(cell_count: int) -> Any:
    side = round((cell_count / 6) ** (1 / 3))
    box = Lattice(side, side)
    return box.grid([Block(TETRAHEDRON, box.firsts(np.s_[:-1], 1), box.steps(CUBE_TETRAHEDRA))])


MESHES: dict[str, Callable[[int], Any]] = {
    "octree": octree,
    "polyhedra": polyhedra,
    "quadratic": quadratic_tetrahedra,
    "cell-array": hexahedra_with_cell_array,
    "slice": tetrahedra,
}


def area_of(surface: Proxy) -> float:
    mesh = surface.GetClientSideObject().GetOutputDataObject(0)
    corners = numpy_support.vtk_to_numpy(mesh.GetPolys().GetConnectivityArray()).reshape(-1, 3)
    a, b, c = numpy_support.vtk_to_numpy(mesh.GetPoints().GetData())[corners.T]
    return float(np.linalg.norm(np.cross(b - a, c - a), axis=1).sum(dtype="f8") / 2)


def times_of(surface: Proxy, runs: int) -> list[float]:
    """In seconds. Each run has a new isovalue or plane, and the last is always the same."""
    times = []
    for run in reversed(range(runs)):
        if "SliceType" in surface.ListProperties():
            surface.SliceType.Normal = [1, 0.3, 0.2]
            surface.SliceType.Origin = [3.0037 + 0.01 * run, 3, 3]
        else:
            surface.Isosurfaces = [0.1037 + 0.01 * run]
        start = time.perf_counter()
        surface.UpdatePipeline()
        times.append(time.perf_counter() - start)
    return times


def compare(name: str, arguments: argparse.Namespace) -> bool:
    """Prints a row for each device, and returns whether the areas agree."""
    grid = MESHES[name](round(arguments.cells))
    source = simple.TrivialProducer()
    source.GetClientSideObject().SetOutput(grid)
    source.UpdatePipeline()
    kind = "Slice" if name == "slice" else "Contour"
    peer = getattr(simple, kind)(Input=source)
    if kind == "Contour" and not peer.ContourBy.GetArrayName():
        peer.ContourBy = ["POINTS", "gyroid"]  # ParaView 5 averages a cell array only if told to.
    peer_time = statistics.median(times_of(peer, arguments.peer_runs))
    expected = area_of(peer)
    simple.Delete(peer)
    print(f"{name}: {grid.GetNumberOfCells():,} cells; {kind} takes {1000 * peer_time:.1f} ms")
    agrees = True
    for device in arguments.devices:
        surface = getattr(simple, f"Isoslab{kind}")(Input=source, Device=device)
        first, *later = times_of(surface, 1 + arguments.runs)
        median, ratio = statistics.median(later), area_of(surface) / expected
        print(
            f"  {device:8}{1000 * median:9.2f} ms{peer_time / median:8.1f}x   first "
            f"{1000 * first:.0f} ms, {surface.GetDataInformation().GetNumberOfCells():,} "
            f"triangles, {ratio:.5f} of {kind}'s area",
            flush=True,
        )
        agrees &= abs(ratio - 1) < 0.01
        simple.Delete(surface)
    simple.Delete(source)
    return agrees


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plugin", help="the absolute path of Isoslab.so")
    parser.add_argument("--cells", type=float, default=1e7, help="about how many in each mesh")
    parser.add_argument("--meshes", nargs="+", choices=MESHES, default=list(MESHES))
    parser.add_argument("--devices", nargs="+", default=["cpu"])
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--peer-runs", type=int, default=5)
    arguments = parser.parse_args()
    simple.LoadPlugin(arguments.plugin, ns=vars(simple))
    threads = vtkSMPTools()
    if not threads.SetBackend("TBB"):
        threads.SetBackend("STDThread")
    print(
        f"VTK's back end: {threads.GetBackend()}, {threads.GetEstimatedNumberOfThreads()} threads"
    )
    verdicts = [compare(name, arguments) for name in arguments.meshes]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
