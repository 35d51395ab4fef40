"""Seeded random meshes of every type of 3D cell, with a field whose surface at 127.5 is closed."""

import functools
import itertools
import random

import numpy as np
from vtkmodules import vtkCommonDataModel as model
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkIdList, vtkPoints
from vtkmodules.vtkFiltersParallel import vtkExtractUnstructuredGridPiece
from vtkmodules.vtkIOParallelXML import vtkXMLPUnstructuredGridWriter

ISOVALUE = 127.5

# Ways to cover a block of 2 x 2 squares, whose points lie in rows from 0 to 8.
TRIANGLES = [
    [first + step for step in half] for first in (0, 1, 3, 4) for half in ((0, 1, 4), (0, 4, 3))
]
SQUARES = [[first + step for step in (0, 1, 4, 3)] for first in (0, 1, 3, 4)]
SIMPLE_BLOCKS = [SQUARES, TRIANGLES[:4] + SQUARES[2:]]
ALL_BLOCKS = [
    *SIMPLE_BLOCKS,
    [[0, 1, 2, 5, 4, 3], [3, 4, 5, 8, 7, 6]],
    [[0, 1, 2, 5, 4, 7, 6, 3], [4, 5, 8, 7]],
    [[0, 1, 5, 4, 3], [1, 2, 5], *SQUARES[2:]],
]

# For each mesh, the types of its cells by their number of corners.
LINEAR = {4: 10, 5: 14, 6: 13, 8: 12, 10: 15, 12: 16}
FAMILIES = {
    "linear": (LINEAR, ALL_BLOCKS),
    "quadratic": ({4: 24, 5: 27, 6: 26, 8: 25}, SIMPLE_BLOCKS),
    "triquadratic": ({4: 24, 5: 37, 6: 32, 8: 29}, SIMPLE_BLOCKS),
    "biquadratic": ({6: 32, 8: 33}, SIMPLE_BLOCKS),
    "quadratic-linear": ({6: 31}, [TRIANGLES]),
}


@functools.cache
def further_points(cell_type, corner_count):
    """The corners that each further point of a cell lies between, by VTK's own edges and faces."""
    cell = model.vtkGenericCell()
    cell.SetCellType(cell_type)
    count = cell.GetNumberOfPoints()
    for point in range(count):
        cell.GetPointIds().SetId(point, point)
    between = dict.fromkeys(range(corner_count, count), tuple(range(corner_count)))
    for side, side_count in (
        (cell.GetFace, cell.GetNumberOfFaces()),
        (cell.GetEdge, cell.GetNumberOfEdges()),
    ):
        for index in range(side_count):
            part = side(index)
            ids = [part.GetPointId(i) for i in range(part.GetNumberOfPoints())]
            corners = tuple(point for point in ids if point < corner_count)
            between.update({point: corners for point in ids if point >= corner_count})
    return list(between.values())


def prism_faces(ids):
    """Counter-clockwise from outside."""
    n = len(ids) // 2
    sides = [[ids[i], ids[(i + 1) % n], ids[(i + 1) % n + n], ids[i + n]] for i in range(n)]
    return [ids[:n][::-1], ids[n:], *sides]


class Builder:
    """Adds boxes of `length` cubes a side, in a row along x, each with two balls in its field."""

    def __init__(self, seed, length):
        self.random = random.Random(seed)
        self.length = length
        self.positions = []
        self.means = {}
        self.grid = model.vtkUnstructuredGrid()
        self.grid.Allocate()
        self.box_count = 0

    def mean_of(self, ids):
        key = frozenset(ids)
        if key not in self.means:
            self.means[key] = len(self.positions)
            self.positions.append(sum(self.positions[i] for i in ids) / len(ids))
        return self.means[key]

    def insert(self, cell_type, values):
        ids = vtkIdList()
        for value in values:
            ids.InsertNextId(value)
        self.grid.InsertNextCell(cell_type, ids)

    def add_cell(self, types, ids):
        further = further_points(types[len(ids)], len(ids))
        self.insert(types[len(ids)], ids + [self.mean_of([ids[i] for i in c]) for c in further])

    def add_prism(self, types, ids):
        choice = self.random.random()
        if types is LINEAR and (len(ids) not in types or choice < 0.3):
            faces = [face[:: self.random.choice((1, -1))] for face in prism_faces(ids)]
            self.insert(
                model.VTK_POLYHEDRON, [len(faces), *(i for f in faces for i in (len(f), *f))]
            )
        elif 5 in types and len(ids) <= 8 and choice > 0.8:
            for face in prism_faces(ids):
                self.add_cell(types, [*face[::-1], self.mean_of(ids)])
        else:
            self.add_cell(types, ids)

    def add_box(self, types, blocks):
        n, first = self.length + 1, len(self.positions)
        for z, y, x in itertools.product(range(n), repeat=3):
            shift = [self.random.uniform(-0.08, 0.08) for _ in range(3)]
            self.positions.append(np.add([x + self.box_count * n, y, z], shift))
        self.box_count += 1
        for y, x in itertools.product(range(0, self.length, 2), repeat=2):
            for polygon in self.random.choice(blocks):
                column = [first + (y + i // 3) * n + x + i % 3 for i in polygon]
                for z in range(self.length):
                    self.add_prism(
                        types, [i + layer * n * n for layer in (z, z + 1) for i in column]
                    )
        return self

    def finish(self):
        positions = np.array(self.positions)
        within = np.mod(positions + 0.5, self.length + 1) - 0.5
        distances = [
            np.linalg.norm(within / self.length - centre, axis=1) for centre in (0.3, 0.72)
        ]
        field = numpy_to_vtk(
            ISOVALUE + 100 * np.maximum(0.24 - distances[0], 0.22 - distances[1]), deep=True
        )
        field.SetName("balls")
        self.grid.SetPoints(vtkPoints())
        self.grid.GetPoints().SetData(numpy_to_vtk(positions.astype("f4"), deep=True))
        self.grid.GetPointData().SetScalars(field)
        return self.grid


def one_family(name, seed, length):
    return Builder(seed, length).add_box(*FAMILIES[name]).finish()


def every_kind(seed, length):
    """A box of each family. Cells of different order have no face in common."""
    builder = Builder(seed, length)
    for family in FAMILIES.values():
        builder.add_box(*family)
    return builder.finish()


def write_pieces(grid, path, count=6):
    pieces = vtkExtractUnstructuredGridPiece()
    pieces.SetInputData(grid)
    writer = vtkXMLPUnstructuredGridWriter()
    writer.SetInputConnection(pieces.GetOutputPort())
    writer.SetNumberOfPieces(count)
    writer.SetEndPiece(count - 1)
    writer.SetDataModeToBinary()
    writer.SetFileName(str(path))
    writer.Write()
