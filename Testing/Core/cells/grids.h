// Unstructured grids for the tests.
#pragma once

#include "../support.h"

#include <map>

using Ids = std::vector<int64_t>;
using Field = std::function<double(const Vector &)>;

enum class Kind {
  Tetrahedra,
  Voxels,
  Hexahedra,
  Wedges,
  Pyramids,
  Mixed,
  Collapsed,
  Polyhedra,
  Prisms,
  Quadratic,
  Biquadratic
};
constexpr Kind allKinds[] = {Kind::Tetrahedra, Kind::Voxels, Kind::Hexahedra, Kind::Wedges,
                             Kind::Pyramids,   Kind::Mixed,  Kind::Collapsed};
constexpr Kind otherKinds[] = {Kind::Polyhedra, Kind::Prisms, Kind::Quadratic, Kind::Biquadratic};

struct Grid {
  int64_t addPoint(const Vector &position, double sample = 0);
  void addCell(int type, const Ids &ids);
  void addPolyhedron(const std::vector<Ids> &ownFaces);
  Ids cell(size_t index) const;
  Grid &withField(const Field &field);

  std::vector<Vector> positions;
  std::vector<double> samples;
  Ids connectivity, offsets{0};
  Bytes types, pointFlags, cellFlags;
  std::map<size_t, std::vector<Ids>> faces; // by cell
};

// Fills a box of length^3 unit cubes, without gaps. Its inner points are moved a little, corners
// come in any order that the type allows (half of the cells are inverted), and points and cells are
// shuffled. Collapsed is Mixed with every cell as a hexahedron that repeats ids. Samples are whole
// numbers from 0 to 99, and 0 on the box's faces.
//
// Polyhedra is Mixed with many pairs of cells joined, and faces in either winding. Prisms has
// columns of three to eight sides, some concave. Quadratic and Biquadratic are Mixed with more
// points.
Grid randomGrid(Kind kind, int length, unsigned seed);
// The other kinds, in other_grids.cpp.
Grid randomOtherGrid(Kind kind, int length, unsigned seed);
std::vector<Ids> prismFaces(const Ids &ids);
// The tetrahedron with corners at 0 and on the axes at 1.
Grid unitTetrahedron(const std::array<double, 4> &samples);

struct Format {
  isoslab_type samples = ISOSLAB_FLOAT32, positions = ISOSLAB_FLOAT32, indices = ISOSLAB_INT64;
  int components = 1; // the last has the samples
};

// A grid's arrays in a format, and their description, which points at them.
struct Input {
  explicit Input(const Grid &grid, Format format = {});
  Input(const Input &) = delete;
  // Adds the positions and the point ids as point arrays, and the cell indices as a cell array.
  Input &withArrays();
  Input &withHandles();
  // Gives the faces as VTK did before 9.4.
  Input &withFaceStream();

  isoslab_unstructured c = isoslab_unstructured_defaults();
  Bytes positions, samples, connectivity, offsets, types, pointFlags, cellFlags;
  Bytes faceIds, faceOffsets, cellFaceIds, cellFaceOffsets;
  Ids counting, faceStream, faceLocations;
  std::vector<isoslab_array> arrays;
};

Mesh contour(Context &context, const isoslab_unstructured &grid,
             const isoslab_contour_options &options);
Mesh referenceMesh(const isoslab_unstructured &grid, const isoslab_contour_options &options);

// Takes each surface in pieces.
struct Receiver {
  Receiver(const isoslab_unstructured &grid, Options &options);

  std::vector<Mesh> surfaces;
  std::vector<size_t> tupleSizes;
  size_t scalarSize, pieceCount = 0;
};
