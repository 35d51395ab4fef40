// What the surface of an unstructured grid is, on every device.
#include "../floats.h"
#include "grids.h"

#include <cmath>
#include <map>
#include <set>

namespace {

class CellSurface : public DeviceTest {};
FOR_ALL_DEVICES(CellSurface);

constexpr Format doubles = {ISOSLAB_FLOAT64, ISOSLAB_FLOAT64};

Vector gradientAt(const Mesh &mesh, size_t point) {
  auto part = [&](size_t axis) {
    return valueAt(mesh.gradients.data(), ISOSLAB_FLOAT32, 3 * point + axis);
  };
  return {part(0), part(1), part(2)};
}

double distance(const Vector &a, const Vector &b) {
  return std::sqrt(dot(a - b, a - b));
}

// Each triangle as its corners' positions and normals.
std::multiset<std::vector<Vector>> trianglesOf(const Mesh &mesh) {
  std::multiset<std::vector<Vector>> triangles;
  for (size_t t = 0; t < mesh.triangleCount; t++) {
    std::vector<Vector> corners;
    for (int i = 0; i < 3; i++)
      corners.insert(corners.end(), {mesh.point(mesh.id(t, i)), mesh.normal(mesh.id(t, i))});
    triangles.insert(corners);
  }
  return triangles;
}

TEST_P(CellSurface, CutsOffTheCornerOfATetrahedron) {
  Mesh mesh =
      contour(context, Input(unitTetrahedron({4, 0, 0, 0})).c, Options({3}).withEverything());
  ASSERT_TRUE(isSound(mesh));
  ASSERT_EQ(mesh.pointCount, 3U);
  ASSERT_EQ(mesh.triangleCount, 1U);
  EXPECT_EQ(mesh.point(0), (Vector{0.25, 0, 0}));
  EXPECT_EQ(mesh.point(1), (Vector{0, 0.25, 0}));
  EXPECT_EQ(mesh.point(2), (Vector{0, 0, 0.25}));
  EXPECT_EQ(mesh.areaVector(0), (Vector{1. / 32, 1. / 32, 1. / 32}));
  EXPECT_NEAR(dot(mesh.normal(0), {1, 1, 1}), std::sqrt(3), 1e-6);
  EXPECT_EQ(gradientAt(mesh, 2), (Vector{-4, -4, -4}));
  EXPECT_EQ(valueAt(mesh.scalars.data(), ISOSLAB_FLOAT32, 1), 3);
}

TEST_P(CellSurface, RandomGridsGiveClosedSurfacesThatFaceOutwards) {
  for (Kind kind : allKinds) {
    for (unsigned seed = 0; seed < 3; seed++) {
      Input input(randomGrid(kind, 9, seed));
      for (isoslab_method method : bothMethods) {
        SCOPED_TRACE(testing::Message() << int(kind) << " " << seed << " " << method);
        // Whole isovalues meet samples.
        Mesh mesh = contour(context, input.c, Options({25 * seed + 24.0}, method).withEverything());
        ASSERT_GT(mesh.triangleCount, 500U);
        EXPECT_TRUE(isClosed(mesh));
        EXPECT_GT(mesh.enclosedVolume(), 0);
      }
    }
  }
}

TEST_P(CellSurface, PointsDifferAsFloatsWhereSamplesEqualTheIsovalue) {
  for (Kind kind : allKinds)
    for (auto [format, origin] : {std::pair{Format{}, 0.0}, {Format{}, -3000}, {doubles, 100}}) {
      Grid grid = randomGrid(kind, 7, 1);
      for (Vector &position : grid.positions)
        position = position - Vector{origin, 0, origin / 3};
      for (double &sample : grid.samples)
        sample = sample > 95 ? HUGE_VAL : std::floor(sample / 25);
      Input input(grid, format);
      for (isoslab_method method : bothMethods)
        for (double isovalue : {2.0, 1 + 1e-9})
          EXPECT_TRUE(hasDistinctFloats(contour(context, input.c, Options({isovalue}, method))))
              << int(kind) << " " << origin << " " << method << " " << isovalue;
    }
}

TEST_P(CellSurface, ALinearFieldGivesItsPlaneNormalAndGradient) {
  const Vector slope = {0.25, -0.5, 3}, down = {-slope[0], -slope[1], -slope[2]};
  const double steepness = std::sqrt(dot(slope, slope));
  for (Kind kind : allKinds) {
    Input input(randomGrid(kind, 5, 1).withField([&](const Vector &p) { return dot(p, slope); }),
                doubles);
    for (isoslab_method method : bothMethods) {
      SCOPED_TRACE(testing::Message() << int(kind) << " " << method);
      Mesh mesh = contour(context, input.c, Options({7.01}, method).withEverything());
      ASSERT_TRUE(isSound(mesh));
      double area = 0; // signed, as a warped cell may fold its part of the plane
      for (size_t t = 0; t < mesh.triangleCount; t++)
        area += dot(mesh.areaVector(t), down) / steepness;
      EXPECT_NEAR(area, 25 * steepness / slope[2], 1e-9);
      for (size_t i = 0; i < mesh.pointCount; i++) {
        ASSERT_NEAR(dot(mesh.point(i), slope), 7.01, 1e-12);
        ASSERT_NEAR(dot(mesh.normal(i), down), steepness, 1e-5);
        ASSERT_LT(distance(gradientAt(mesh, i), slope), 1e-5);
      }
    }
  }
}

TEST_P(CellSurface, HasOnePointForEachCrossedEdgeInOrderOfIds) {
  Grid grid = randomGrid(Kind::Tetrahedra, 6, 2);
  std::set<std::pair<int64_t, int64_t>> edges;
  for (size_t index = 0; index < grid.types.size(); index++)
    for (int64_t a : grid.cell(index))
      for (int64_t b : grid.cell(index))
        if (grid.samples[a] >= 40.25 && grid.samples[b] < 40.25)
          edges.emplace(a, b);
  Mesh mesh = contour(context, Input(grid, doubles).withArrays().c, Options({40.25}));
  ASSERT_EQ(mesh.pointCount, edges.size());
  size_t point = 0;
  for (auto [a, b] : edges) {
    double weight = (40.25 - grid.samples[a]) / (grid.samples[b] - grid.samples[a]);
    for (size_t axis = 0; axis < 3; axis++) {
      double expected =
          std::fma(weight, (grid.positions[b] - grid.positions[a])[axis], grid.positions[a][axis]);
      ASSERT_NEAR(mesh.point(point)[axis], expected, 1e-12);
      ASSERT_NEAR(valueAt(mesh.arrays[0].data(), ISOSLAB_FLOAT64, 3 * point + axis), expected,
                  1e-12);
    }
    ASSERT_EQ(valueAt(mesh.arrays[1].data(), ISOSLAB_INT64, point++), weight < 0.5 ? a : b);
  }
}

TEST_P(CellSurface, TrianglesComeByCellAndCarryItsTuple) {
  Grid grid = randomGrid(Kind::Mixed, 6, 3);
  Mesh mesh = contour(context, Input(grid).withArrays().c, Options({50.5}));
  ASSERT_GT(mesh.triangleCount, 0U);
  size_t previous = 0;
  for (size_t t = 0; t < mesh.triangleCount; t++) {
    auto index = size_t(valueAt(mesh.arrays[2].data(), ISOSLAB_INT64, t));
    ASSERT_GE(index, previous);
    previous = index;
    Ids ids = grid.cell(index);
    for (int i = 0; i < 3; i++)
      ASSERT_EQ(std::count(ids.begin(), ids.end(),
                           valueAt(mesh.arrays[1].data(), ISOSLAB_INT64, mesh.id(t, i))),
                1);
  }
}

TEST_P(CellSurface, NormalsAreTheMeanOfTheTrianglesUnitNormals) {
  Mesh mesh = contour(context, Input(randomGrid(Kind::Mixed, 6, 4), doubles).c, Options({50.5}));
  ASSERT_GT(mesh.pointCount, 0U);
  std::vector<Vector> sums(mesh.pointCount);
  for (size_t use = 0; use < 3 * mesh.triangleCount; use++) {
    Vector area = mesh.areaVector(use / 3);
    for (int axis = 0; axis < 3; axis++)
      sums[mesh.id(use / 3, int(use % 3))][axis] += area[axis] / std::sqrt(dot(area, area));
  }
  for (size_t i = 0; i < mesh.pointCount; i++)
    ASSERT_NEAR(dot(mesh.normal(i), sums[i]) / std::sqrt(dot(sums[i], sums[i])), 1, 1e-6);
}

TEST_P(CellSurface, VoxelsGiveTheSurfaceOfTheSameImage) {
  Volume volume = randomVolume({7, 7, 7}, ISOSLAB_FLOAT32, 5);
  Grid grid = randomGrid(Kind::Voxels, 6, 5).withField([&](const Vector &p) {
    return volume.as<float>()[size_t(p[0] + 7 * p[1] + 49 * p[2])];
  });
  Mesh mesh = contour(context, Input(grid).c, Options({50.5}));
  Mesh image = referenceMesh(volume.c, Options({50.5}));
  EXPECT_EQ(mesh.pointCount, image.pointCount);
  EXPECT_EQ(mesh.triangleCount, image.triangleCount);
  EXPECT_NEAR(mesh.area() / image.area(), 1, 0.02);
}

TEST_P(CellSurface, MarchingTetrahedraStartsDiagonalsAtTheLowestId) {
  for (size_t lowest = 0; lowest < 8; lowest++) {
    Grid grid;
    Ids ids(8);
    for (size_t i = 0, c = lowest; i < 8; i++, c = (c + 3) % 8)
      ids[c] = grid.addPoint({double(c & 1), double(c >> 1 & 1), double(c >> 2)}, i == 0);
    grid.addCell(ISOSLAB_CELL_VOXEL, ids);
    Mesh mesh = contour(context, Input(grid).c, Options({0.5}, ISOSLAB_MARCHING_TETRAHEDRA));
    EXPECT_EQ(mesh.pointCount, 7U); // the corner is joined to all others
    EXPECT_EQ(mesh.triangleCount, 6U);
  }
}

// A third of the cells, with all others as duplicates, and with points and cells numbered anew.
Grid pieceOf(const Grid &whole, unsigned rank, Ids &globalIds) {
  Grid piece;
  std::map<int64_t, int64_t> localIds;
  for (size_t i = 0; i < whole.types.size(); i++) {
    size_t index = (i + 100 * rank) % whole.types.size();
    Ids ids = whole.cell(index);
    for (int64_t &id : ids) {
      if (localIds.count(id) == 0) {
        localIds[id] = piece.addPoint(whole.positions[id], whole.samples[id]);
        globalIds.push_back(id);
      }
      id = localIds[id];
    }
    piece.addCell(whole.types[index], ids);
    piece.cellFlags.push_back(index % 3 == rank ? 0 : ISOSLAB_CELL_DUPLICATE);
  }
  return piece;
}

TEST_P(CellSurface, PiecesWithDuplicateCellsAddUpToTheWhole) {
  Grid whole = randomGrid(Kind::Mixed, 7, 6);
  for (isoslab_method method : bothMethods) {
    Options options({50}, method);
    std::multiset<std::vector<Vector>> joined;
    for (unsigned rank = 0; rank < 3; rank++) {
      Ids globalIds;
      Input input(pieceOf(whole, rank, globalIds));
      input.c.global_ids = method == ISOSLAB_MARCHING_TETRAHEDRA ? globalIds.data() : nullptr;
      input.c.global_id_count = globalIds.size();
      input.c.cells_per_batch = 100 * rank;
      Mesh mesh = contour(context, input.c, options);
      ASSERT_TRUE(isSound(mesh));
      joined.merge(trianglesOf(mesh));
    }
    EXPECT_TRUE(joined == trianglesOf(contour(context, Input(whole).c, options))) << method;
    EXPECT_GT(joined.size(), 1000U);
  }
}

TEST_P(CellSurface, CellsThatAreHiddenOrHaveNoNumberAreAsIfAbsent) {
  Grid grid = randomGrid(Kind::Mixed, 7, 7), kept = grid;
  grid.pointFlags = randomFlags(grid.positions.size(), 1);
  grid.cellFlags = randomFlags(grid.types.size(), 2);
  for (size_t i = 0; i + 2 < grid.samples.size(); i += 61) {
    grid.samples[i] = grid.positions[i + 1][i % 3] = NAN;
    grid.positions[i + 2][i % 3] = -INFINITY;
  }
  for (size_t index = 0; index < grid.types.size(); index++) {
    grid.cellFlags[index] &= ~ISOSLAB_CELL_DUPLICATE;
    bool isLost = grid.cellFlags[index] & (ISOSLAB_CELL_HIDDEN | ISOSLAB_CELL_REFINED);
    for (int64_t id : grid.cell(index))
      isLost |= grid.pointFlags[id] & ISOSLAB_POINT_HIDDEN ||
                !std::isfinite(grid.samples[id] + dot(grid.positions[id], {1, 1, 1}));
    kept.types[index] = isLost ? 0 : kept.types[index];
  }
  Options options({50});
  Mesh mesh = contour(context, Input(grid).c, options.withEverything());
  EXPECT_GT(mesh.triangleCount, 500U);
  EXPECT_TRUE(sameBytes(mesh, contour(context, Input(kept).c, options)));
}

TEST_P(CellSurface, InfiniteAndHugeSamplesAreJustInsideOrOutside) {
  Grid grid = randomGrid(Kind::Mixed, 6, 8);
  uint64_t count = contour(context, Input(grid).c, Options({50})).triangleCount;
  for (size_t i = 0; i < grid.samples.size(); i += 2)
    grid.samples[i] = (grid.samples[i] >= 50 ? 1 : -1) * (i % 4 ? INFINITY : 3e38);
  Mesh mesh = contour(context, Input(grid).c, Options({50}).withEverything());
  EXPECT_TRUE(isClosed(mesh));
  EXPECT_EQ(mesh.triangleCount, count);
}

TEST_P(CellSurface, FlatCellsAndRepeatedIdsGiveNoNaN) {
  for (int flatAxes = 0; flatAxes <= 3; flatAxes++) {
    Grid grid = randomGrid(Kind::Mixed, 5, 9);
    for (Vector &position : grid.positions)
      std::fill_n(position.begin(), flatAxes, 1);
    for (size_t i = 2; i < grid.connectivity.size(); i += 5)
      grid.connectivity[i] = grid.connectivity[i - 1 - i % 2];
    for (isoslab_method method : bothMethods) {
      Mesh mesh = contour(context, Input(grid).c, Options({50}, method).withEverything());
      ASSERT_TRUE(isSound(mesh));
      ASSERT_GT(mesh.triangleCount, 0U);
      for (size_t t = 0; t < mesh.triangleCount; t++)
        ASSERT_EQ((std::set{mesh.id(t, 0), mesh.id(t, 1), mesh.id(t, 2)}.size()), 3U);
    }
  }
}

TEST_P(CellSurface, TheUnitOfLengthChangesNeitherWindingNorNormals) {
  Grid grid = randomGrid(Kind::Mixed, 5, 10);
  Mesh expected = contour(context, Input(grid).c, Options({50.5}));
  for (int exponent : {-80, 80}) {
    Grid scaled = grid;
    for (Vector &position : scaled.positions)
      for (double &x : position)
        x = std::ldexp(x, exponent);
    Mesh mesh = contour(context, Input(scaled).c, Options({50.5}));
    EXPECT_TRUE(mesh.triangles == expected.triangles);
    EXPECT_TRUE(mesh.normals == expected.normals);
  }
}

TEST_P(CellSurface, PrecisionFollowsThePositionsUnlessItIsGiven) {
  Grid grid = unitTetrahedron({3, 0, 0, 0});
  Options options({2});
  EXPECT_EQ(contour(context, Input(grid, {ISOSLAB_FLOAT64}).c, options).point(0)[0], 1.F / 3);
  EXPECT_EQ(contour(context, Input(grid, {ISOSLAB_INT8, ISOSLAB_FLOAT64}).c, options).point(0)[0],
            1. / 3);
  options.precision = ISOSLAB_PRECISION_DOUBLE;
  EXPECT_EQ(contour(context, Input(grid).c, options).point(0)[0], 1. / 3);
  options.precision = ISOSLAB_PRECISION_FLOAT;
  EXPECT_EQ(contour(context, Input(grid, doubles).c, options).point(0)[0], 1.F / 3);
}

} // namespace
