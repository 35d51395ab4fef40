// Where points lie, where normals point, and how precise they are.
#include "face_normals.h"

#include <algorithm>
#include <cmath>

namespace {

using Geometry = DeviceTest;
FOR_ALL_DEVICES(Geometry);

const Vector slope{2, -3, 6}; // of length 7

using Placement = std::function<Vector(double, double, double)>;

Volume linearField(const Placement &place, const Dims &dims = {9, 8, 7}) {
  return {dims, ISOSLAB_FLOAT64, [&](int x, int y, int z) { return dot(slope, place(x, y, z)); }};
}

// The surface of a linear field is known exactly, on any grid.
void expectPlane(Context &context, const Volume &volume) {
  double isovalue =
      valueAt(volume.c.samples, ISOSLAB_FLOAT64, volume.sampleCount() / 2 + 40) + 0.0123;
  for (int variant = 0; variant < 4; variant++) {
    Options options({isovalue}, bothMethods[variant % 2]);
    options.normals = variant / 2 ? ISOSLAB_NORMALS_FACES : ISOSLAB_NORMALS_GRADIENT;
    options.precision = ISOSLAB_PRECISION_DOUBLE;
    options.slices_per_slab = variant;
    Mesh mesh = context.contour(volume.c, options.withEverything());
    ASSERT_TRUE(isSound(mesh));
    ASSERT_GT(mesh.triangleCount, 20U);
    for (size_t i = 0; i < mesh.pointCount; i++) {
      ASSERT_NEAR(dot(slope, mesh.point(i)), isovalue, 1e-9);
      ASSERT_NEAR(dot(slope, mesh.normal(i)), -7, 1e-5);
      for (int axis = 0; axis < 3; axis++)
        ASSERT_NEAR(valueAt(mesh.gradients.data(), ISOSLAB_FLOAT32, 3 * i + axis), slope[axis],
                    1e-5);
    }
    for (size_t i = 0; i < mesh.triangleCount; i++)
      ASSERT_LT(dot(slope, mesh.areaVector(i)), 0)
          << "triangle " << i << " is wound against its normals";
  }
}

TEST_P(Geometry, OriginSpacingDirectionAndExtentAreHonoured) {
  const std::array<double, 9> directions[] = {{1, 0, 0, 0, 1, 0, 0, 0, 1},
                                              {0, 1, 0, 1, 0, 0, 0, 0, 1},
                                              {0.6, -0.8, 0, 0.8, 0.6, 0, 0, 0, 1},
                                              {1, 0.3, 0, 0, 1, 0.4, 0.2, 0, -1}};
  for (const auto &d : directions) {
    for (Vector spacing : {Vector{0.5, 2, 1.25}, {-0.5, 2, 1.25}, {-0.5, -2, 1.25}}) {
      Volume volume = linearField([&](double x, double y, double z) {
        Vector step{(x - 4) * spacing[0], (y + 10) * spacing[1], (z + 3) * spacing[2]};
        return Vector{1 + dot({d[0], d[1], d[2]}, step), 2 + dot({d[3], d[4], d[5]}, step),
                      3 + dot({d[6], d[7], d[8]}, step)};
      });
      std::copy(d.begin(), d.end(), volume.c.direction);
      std::copy(spacing.begin(), spacing.end(), volume.c.spacing);
      std::copy_n(Vector{1, 2, 3}.begin(), 3, volume.c.origin);
      std::copy_n(Dims{-4, 10, 3}.begin(), 3, volume.c.start);
      expectPlane(context, volume);
    }
  }
}

TEST_P(Geometry, RectilinearGridsUseTheirCoordinates) {
  for (double sign : {1, -1}) {
    std::vector<double> axes[3];
    for (int i = 0; i < 9; i++) {
      axes[0].push_back(i * i / 4.0);
      axes[1].push_back(sign * std::sqrt(i));
      axes[2].push_back(std::exp(i / 4.0));
    }
    Volume volume = linearField([&](int x, int y, int z) {
      return Vector{axes[0][x], axes[1][y], axes[2][z]};
    });
    for (int axis = 0; axis < 3; axis++)
      volume.c.coordinates[axis] = axes[axis].data();
    volume.c.position_type = ISOSLAB_FLOAT64;
    expectPlane(context, volume);
  }
}

TEST_P(Geometry, CurvilinearGridsUseTheirPositions) {
  for (double sign : {1, -1}) {
    std::vector<Vector> positions;
    Volume volume = linearField([&](double x, double y, double z) {
      return positions.emplace_back(
          Vector{(9 + x) * std::cos(y / 9), sign * (9 + x) * std::sin(y / 9), z + x / 5});
    });
    volume.c.positions = positions.data();
    volume.c.position_type = ISOSLAB_FLOAT64;
    expectPlane(context, volume);
    EXPECT_EQ(context.contour(volume.c, Options({20})).pointType, ISOSLAB_FLOAT64);
  }
}

TEST_P(Geometry, CellsAroundAPositionThatIsNotFiniteEmitNothing) {
  std::vector<Vector> positions;
  Volume volume({5, 5, 4}, ISOSLAB_UINT8, [&](double x, double y, double z) {
    return positions.emplace_back(Vector{x, y, z})[2];
  });
  volume.c.position_type = ISOSLAB_FLOAT64;
  volume.c.handle = isoslab_new_handle();
  auto expectCells = [&](uint64_t count) {
    for (int slices : {0, 0, 1}) {
      Options options({1.5});
      options.slices_per_slab = slices;
      Mesh mesh = context.contour(volume.c, options.withEverything());
      EXPECT_TRUE(isSound(mesh));
      EXPECT_EQ(mesh.triangleCount, 2 * count);
    }
    volume.c.handle = isoslab_new_handle();
  };
  volume.c.positions = positions.data();
  expectCells(16);
  positions[2 + 5 * (2 + 5 * 1)][1] = NAN;
  expectCells(12);
  const double even[] = {0, 1, 2, 3, 4}, endless[] = {0, 1, 2, 3, INFINITY};
  volume.c.positions = nullptr;
  volume.c.coordinates[0] = volume.c.coordinates[2] = even;
  volume.c.coordinates[1] = endless;
  expectCells(12);
}

TEST_P(Geometry, NormalsAreInterpolatedCentralDifferences) {
  // x^2 + 5y: central differences give 2x exactly, and the one-sided one at x = 0 gives 1.
  Volume volume({6, 2, 2}, ISOSLAB_INT32, [](int x, int y, int) { return x * x + 5 * y; });
  Mesh mesh = context.contour(volume.c, Options({10.75, 0.25}));
  for (auto [x, gradient] : {std::pair{3.25, 6.5}, {0.25, 1.25}}) {
    size_t at = 0;
    while (at < mesh.pointCount && mesh.point(at) != Vector{x, 0, 0})
      at++;
    ASSERT_LT(at, mesh.pointCount);
    EXPECT_NEAR(mesh.normal(at)[0], -gradient / std::hypot(gradient, 5), 1e-6);
    EXPECT_NEAR(mesh.normal(at)[1], -5 / std::hypot(gradient, 5), 1e-6);
  }
}

TEST_P(Geometry, AZeroGradientGivesTheEdgeDirection) {
  Volume stripes({6, 2, 2}, ISOSLAB_UINT8, [](int x, int, int) { return x % 2; });
  stripes.c.spacing[0] = -2;
  Mesh mesh = context.contour(stripes.c, Options({0.5}));
  EXPECT_EQ(mesh.normal(1), (Vector{-1, 0, 0})); // falls from sample 1 to sample 2
  EXPECT_EQ(mesh.normal(2), (Vector{1, 0, 0}));
}

TEST_P(Geometry, FaceNormalsAverageTheAdjacentTrianglesAcrossSeams) {
  for (isoslab_method method : bothMethods) {
    Volume volume = ballVolume(14, 7); // cut open by the border
    volume.c.spacing[1] = -1.5;
    Options options({0}, method);
    options.normals = ISOSLAB_NORMALS_FACES;
    options.precision = ISOSLAB_PRECISION_DOUBLE;
    options.slices_per_slab = 2;
    Mesh mesh = context.contour(volume.c, options);
    EXPECT_TRUE(normalsAverageFaces(mesh));
  }
}

TEST_P(Geometry, PrecisionIsDoubleOnlyWhereFloatCannotSeparateSamples) {
  Volume volume = ballVolume(10, 3);
  auto typeAt = [&](double origin, double spacing, isoslab_precision precision) {
    std::fill_n(volume.c.origin, 3, origin);
    std::fill_n(volume.c.spacing, 3, spacing);
    Options options({0});
    options.precision = precision;
    Mesh mesh = context.contour(volume.c, options);
    EXPECT_TRUE(isClosed(mesh));
    if (precision != ISOSLAB_PRECISION_FLOAT) {
      EXPECT_NEAR(mesh.enclosedVolume() / std::pow(spacing, 3), 36 * M_PI, 10);
    }
    return mesh.pointType;
  };
  EXPECT_EQ(typeAt(0, 1e-9, ISOSLAB_PRECISION_AUTO), ISOSLAB_FLOAT32);
  EXPECT_EQ(typeAt(1000, 0.01, ISOSLAB_PRECISION_AUTO), ISOSLAB_FLOAT32);
  EXPECT_EQ(typeAt(5e6, 0.01, ISOSLAB_PRECISION_AUTO), ISOSLAB_FLOAT64);
  EXPECT_EQ(typeAt(0, 1e-60, ISOSLAB_PRECISION_AUTO), ISOSLAB_FLOAT64);
  EXPECT_EQ(typeAt(0, 1e60, ISOSLAB_PRECISION_AUTO), ISOSLAB_FLOAT64);
  EXPECT_EQ(typeAt(5e6, 0.01, ISOSLAB_PRECISION_FLOAT), ISOSLAB_FLOAT32);
  EXPECT_EQ(typeAt(0, 1, ISOSLAB_PRECISION_DOUBLE), ISOSLAB_FLOAT64);

  volume.c.whole_dims[0] = 1 << 24; // the whole extent decides
  volume.c.whole_dims[1] = volume.c.whole_dims[2] = 10;
  EXPECT_EQ(typeAt(0, 1, ISOSLAB_PRECISION_AUTO), ISOSLAB_FLOAT64);
}

using Triangle = std::array<Vector, 6>;

void appendTriangles(const Mesh &mesh, std::vector<Triangle> &all) {
  for (size_t i = 0; i < mesh.triangleCount; i++) {
    Triangle &triangle = all.emplace_back();
    for (int corner = 0; corner < 3; corner++) {
      triangle[corner] = mesh.point(mesh.id(i, corner));
      triangle[3 + corner] = mesh.normal(mesh.id(i, corner));
    }
  }
  std::sort(all.begin(), all.end());
}

TEST_P(Geometry, PiecesWithGhostCellsGiveTheWholesTriangles) {
  Volume whole = randomVolume({20, 6, 5}, ISOSLAB_FLOAT32, 11);
  std::fill_n(whole.c.spacing, 3, 0.37);
  for (isoslab_normals normals : {ISOSLAB_NORMALS_GRADIENT, ISOSLAB_NORMALS_FACES}) {
    Options options({50.5});
    options.normals = normals;
    std::vector<Triangle> expected, actual;
    appendTriangles(context.contour(whole.c, options), expected);
    for (int first : {0, 9}) { // cells 0 to 9 and 10 to 18, each with one ghost layer
      int length = first ? 11 : 12;
      Volume piece({length, 6, 5}, ISOSLAB_FLOAT32, [&](int x, int y, int z) {
        return whole.as<float>()[first + x + 20 * (y + 6 * z)];
      });
      Volume flags({length - 1, 5, 4}, ISOSLAB_UINT8,
                   [&](int x, int, int) { return x == (first ? 0 : 10); });
      std::fill_n(piece.c.spacing, 3, 0.37);
      std::copy_n(whole.c.dims, 3, piece.c.whole_dims);
      piece.c.start[0] = first;
      piece.c.cell_flags = flags.bytes.data();
      appendTriangles(context.contour(piece.c, options), actual);
    }
    EXPECT_GT(expected.size(), 500U);
    EXPECT_TRUE(actual == expected);
  }
}

} // namespace
