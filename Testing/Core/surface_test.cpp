// What the surface is: which samples are inside, its topology and order, and what emits nothing.
#include "support.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace {

using Surface = DeviceTest;
FOR_ALL_DEVICES(Surface);

Volume oneCube(int inside) {
  return {{2, 2, 2}, ISOSLAB_UINT8, [=](int x, int y, int z) {
            return inside >> (x + 2 * y + 4 * z) & 1;
          }};
}

// Two slices of 2 x 2 equal samples, so that the surface is one square.
template <class T>
Mesh between(Context &context, isoslab_type type, T low, T high, double isovalue) {
  Volume volume({2, 2, 2}, type, [](int, int, int) { return 0; });
  std::fill_n(std::fill_n(volume.as<T>(), 4, low), 4, high);
  Options options({isovalue});
  Mesh mesh = context.contour(volume.c, options.withEverything());
  EXPECT_TRUE(isSound(mesh));
  return mesh;
}

TEST_P(Surface, TheCubeTableHas820TrianglesAndAtMostFive) {
  uint64_t total = 0, most = 0;
  for (int inside = 0; inside < 256; inside++) {
    Mesh mesh = context.contour(oneCube(inside).c, Options({0.5}));
    total += mesh.triangleCount;
    most = std::max(most, mesh.triangleCount);
  }
  EXPECT_EQ(total, 820U);
  EXPECT_EQ(most, 5U);
  EXPECT_EQ(context.contour(oneCube(0x09).c, Options({0.5})).triangleCount,
            2U); // corners cut off singly
}

TEST_P(Surface, AllCasesCloseAndFaceOutwards) {
  for (isoslab_method method : bothMethods) {
    for (int inside = 1; inside < 256; inside++) {
      Volume volume({4, 4, 4}, ISOSLAB_UINT8, [=](int x, int y, int z) {
        return x % 3 && y % 3 && z % 3 && inside >> (x - 1 + 2 * (y - 1) + 4 * (z - 1)) & 1;
      });
      Mesh mesh = context.contour(volume.c, Options({0.5}, method));
      ASSERT_TRUE(isClosed(mesh)) << "case " << inside << ", method " << method;
      ASSERT_GT(mesh.enclosedVolume(), 0.1) << "case " << inside << ", method " << method;
    }
  }
}

TEST_P(Surface, RandomFieldsCloseEvenWhereSamplesEqualTheIsovalue) {
  for (unsigned seed = 0; seed < 8; seed++) {
    Volume volume =
        randomVolume({35, 14, 12}, seed % 2 ? ISOSLAB_FLOAT32 : ISOSLAB_INT8, seed, true);
    Options options({50, 20.5}, bothMethods[seed / 4]);
    options.slices_per_slab = seed % 4;
    Mesh mesh = context.contour(volume.c, options);
    EXPECT_GT(mesh.triangleCount, 10000U);
    EXPECT_TRUE(isClosed(mesh)) << "seed " << seed;
  }
}

TEST_P(Surface, HasFlyingEdgesCountsOnAParaboloid) {
  Volume volume({21, 21, 21}, ISOSLAB_FLOAT32, [](int x, int y, int z) {
    return 100 - (x - 10) * (x - 10) - (y - 10) * (y - 10) - (z - 10) * (z - 10);
  });
  Mesh apart = context.contour(volume.c, Options({75.5})),
       touching = context.contour(volume.c, Options({75}));
  EXPECT_EQ(std::pair(apart.pointCount, apart.triangleCount), std::pair(414UL, 824UL));
  EXPECT_EQ(std::pair(touching.pointCount, touching.triangleCount), std::pair(486UL, 968UL));
}

TEST_P(Surface, AreaAndVolumeOfABallConvergeAtSecondOrder) {
  for (isoslab_method method : bothMethods) {
    double lastArea = 0.03 * 3, lastVolume = 0.05 * 3;
    for (int radius : {6, 12, 24}) {
      Mesh mesh = context.contour(ballVolume(2 * radius + 4, radius).c, Options({0}, method));
      double area = std::abs(mesh.area() / (4 * M_PI * radius * radius) - 1);
      double volume = std::abs(mesh.enclosedVolume() / (4 * M_PI / 3 * std::pow(radius, 3)) - 1);
      EXPECT_LT(area, lastArea / 3);
      EXPECT_LT(volume, lastVolume / 3);
      lastArea = area;
      lastVolume = volume;
    }
    EXPECT_LT(lastArea, 1e-3);
  }
}

TEST_P(Surface, IntegersAreComparedExactly) {
  EXPECT_EQ(between<uint8_t>(context, ISOSLAB_UINT8, 127, 128, 127).triangleCount, 0U);
  EXPECT_EQ(between<uint8_t>(context, ISOSLAB_UINT8, 127, 128, 127.0000001).triangleCount, 2U);
  EXPECT_NEAR(between<uint8_t>(context, ISOSLAB_UINT8, 127, 128, 128).point(0)[2], 1, 1e-6);
  EXPECT_EQ(between<uint8_t>(context, ISOSLAB_UINT8, 0, 255, 255).triangleCount, 2U);
  EXPECT_EQ(between<int8_t>(context, ISOSLAB_INT8, -128, -127, -127.75).point(0)[2], 0.25);
  EXPECT_EQ(between<uint32_t>(context, ISOSLAB_UINT32, 4000000000U, 4000000002U, 4000000000.5)
                .point(0)[2],
            0.25);
  const int64_t big = int64_t(1) << 60; // its neighbours are not doubles
  EXPECT_EQ(between<int64_t>(context, ISOSLAB_INT64, big - 1, big + 3, double(big)).point(0)[2],
            0.25);
  EXPECT_EQ(between<int64_t>(context, ISOSLAB_INT64, INT64_MIN, INT64_MAX, 0).point(0)[2], 0.5);
  EXPECT_EQ(between<uint64_t>(context, ISOSLAB_UINT64, UINT64_MAX, 0, 0x1p62).point(0)[2], 0.75);
  EXPECT_EQ(between<uint64_t>(context, ISOSLAB_UINT64, 0, UINT64_MAX, 0x1p64).triangleCount, 0U);
}

TEST_P(Surface, FloatsAreComparedExactly) {
  float above = std::nextafter(1.0F, 2.0F);
  EXPECT_EQ(between<float>(context, ISOSLAB_FLOAT32, 1, above, 1).triangleCount, 0U);
  EXPECT_EQ(between<float>(context, ISOSLAB_FLOAT32, 1, above, 1 + 0x1p-25).point(0)[2], 0.25);
  EXPECT_EQ(between<float>(context, ISOSLAB_FLOAT32, -1, -0.0F, 0).triangleCount, 2U);
  EXPECT_EQ(between<double>(context, ISOSLAB_FLOAT64, 1, 1 + 0x1p-50, 1 + 0x1p-52).point(0)[2],
            0.25);
}

TEST_P(Surface, ExtremeSamplesGiveFinitePointsAndNormals) {
  const float most = std::numeric_limits<float>::max();
  const Vector down{0, 0, -1};
  const std::tuple<float, float, double, double> cases[] = {
      {0, INFINITY, 5, 0},       {-INFINITY, 9, 5, 1},           {-INFINITY, INFINITY, 5, 0.5},
      {-most, most, 0, 0.5},     {0, 0x1p-140F, 0x1p-142, 0.25}, {0, INFINITY, 1e300, 0},
      {0, INFINITY, INFINITY, 0}};
  for (auto [low, high, isovalue, height] : cases) {
    Mesh mesh = between(context, ISOSLAB_FLOAT32, low, high, isovalue);
    ASSERT_EQ(mesh.pointCount, 4U);
    EXPECT_NEAR(mesh.point(0)[2], height, 1e-6);
    EXPECT_EQ(mesh.normal(0), down);
  }
  EXPECT_EQ(between(context, ISOSLAB_FLOAT64, -1e308, 1e308, 0).normal(0), down);
}

TEST_P(Surface, NothingToCrossIsAnEmptyMeshAndNoError) {
  for (isoslab_type type : {ISOSLAB_UINT8, ISOSLAB_FLOAT32}) {
    Mesh mesh = context.contour(randomVolume({9, 9, 9}, type, 1).c,
                                Options({-1, 0, 100, 1e300, -HUGE_VAL, HUGE_VAL}).withEverything());
    EXPECT_EQ(mesh.status, ISOSLAB_OK);
    EXPECT_EQ(mesh.pointCount + mesh.triangleCount + mesh.offsets.size(), 0U);
  }
  for (Dims dims : {Dims{1, 5, 5}, {5, 1, 5}, {5, 5, 1}, {0, 0, 0}, {5, 5, 0}}) {
    Mesh mesh = context.contour(randomVolume(dims, ISOSLAB_UINT8, 1).c, Options({50}));
    EXPECT_EQ(mesh.status, ISOSLAB_OK) << mesh.error;
    EXPECT_EQ(mesh.pointCount, 0U);
  }
  EXPECT_EQ(context.contour(oneCube(1).c, Options({})).status, ISOSLAB_OK);
}

TEST_P(Surface, PointsGoBySampleThenAxisAndTrianglesByCell) {
  Volume volume = randomVolume({70, 5, 4}, ISOSLAB_INT32, 2);
  Volume cellIds({69, 4, 3}, ISOSLAB_INT32,
                 [](int x, int y, int z) { return x + 69 * (y + 4 * z); });
  isoslab_array array = arrayOf(cellIds.c.samples, ISOSLAB_INT32);
  volume.c.cell_arrays = &array;
  volume.c.cell_array_count = 1;
  Mesh mesh = context.contour(volume.c, Options({49.5}));
  std::vector<std::array<double, 4>> keys;
  for (size_t i = 0; i < mesh.pointCount; i++) {
    auto [x, y, z] = mesh.point(i);
    keys.push_back({std::floor(z), std::floor(y), std::floor(x),
                    x != std::floor(x)   ? 0.0
                    : y != std::floor(y) ? 1
                                         : 2});
  }
  ASSERT_GT(keys.size(), 1000U);
  EXPECT_EQ(std::adjacent_find(keys.begin(), keys.end(), std::greater_equal<>()), keys.end());
  for (size_t i = 0; i < mesh.triangleCount; i++) {
    int cell = int(valueAt(mesh.arrays[0].data(), ISOSLAB_INT32, i)), row = cell / 69,
        layer = row / 4;
    ASSERT_GE(cell, valueAt(mesh.arrays[0].data(), ISOSLAB_INT32, i ? i - 1 : 0));
    for (double within :
         mesh.point(mesh.id(i, 0)) - Vector{double(cell % 69), double(row % 4), double(layer)})
      ASSERT_TRUE(within >= 0 && within <= 1) << "triangle " << i << " is not in its cell";
  }
}

TEST_P(Surface, IsovaluesFollowEachOtherInTheOrderGiven) {
  Volume volume = randomVolume({20, 9, 8}, ISOSLAB_INT16, 4);
  Options options({70.5, 500, 10, 70.5});
  options.slices_per_slab = 3;
  Mesh all = context.contour(volume.c, options.withEverything());
  size_t point = 0, triangle = 0;
  for (double isovalue : options.values) {
    Mesh one = context.contour(volume.c, Options({isovalue}));
    for (size_t i = 0; i < one.triangleCount; i++, triangle++) {
      ASSERT_EQ(all.id(triangle, 1), one.id(i, 1) + int64_t(point));
      ASSERT_EQ(valueAt(all.offsets.data(), all.indexType, triangle + 1), 3 * triangle + 3);
    }
    for (size_t i = 0; i < one.pointCount; i++, point++) {
      ASSERT_EQ(all.point(point), one.point(i));
      ASSERT_EQ(valueAt(all.scalars.data(), ISOSLAB_INT16, point), std::trunc(isovalue));
    }
  }
  EXPECT_EQ(std::pair(point, triangle), std::pair(all.pointCount, all.triangleCount));
}

TEST_P(Surface, NanAndHiddenCellsEmitNothing) {
  // A plane through the middle layer of 4 x 4 x 3 cells, of which each has two triangles.
  auto plane = [] { return Volume({5, 5, 4}, ISOSLAB_FLOAT32, [](int, int, int z) { return z; }); };
  auto expectCounts = [&](const Volume &volume, uint64_t points, uint64_t cells) {
    Mesh mesh = context.contour(volume.c, Options({1.5}).withEverything());
    EXPECT_TRUE(isSound(mesh));
    EXPECT_EQ(std::pair(mesh.pointCount, mesh.triangleCount), std::pair(points, 2 * cells));
  };
  const size_t middleSample = 2 + 5 * (2 + 5 * 1), cornerCell = 16;
  Volume withNan = plane(), flagged = plane();
  withNan.as<float>()[middleSample] = NAN;
  expectCounts(withNan, 24, 12);

  Bytes flags(flagged.sampleCount());
  flagged.c.point_flags = flags.data();
  flags[middleSample] = ISOSLAB_POINT_HIDDEN;
  expectCounts(flagged, 24, 12);
  flags[middleSample] = 1; // a duplicate point
  expectCounts(flagged, 25, 16);

  std::swap(flagged.c.point_flags, flagged.c.cell_flags);
  flags[middleSample] = 0;
  for (int flag : {ISOSLAB_CELL_HIDDEN, ISOSLAB_CELL_REFINED, ISOSLAB_CELL_DUPLICATE}) {
    flags[cornerCell] = flag;
    expectCounts(flagged, 24, 15);
  }
}

TEST_P(Surface, TheChosenComponentIsContoured) {
  Volume three = randomVolume({11, 6, 5}, ISOSLAB_INT16, 7, false, 3);
  three.c.component = 2;
  Volume one({11, 6, 5}, ISOSLAB_INT16, [&](int x, int y, int z) {
    return three.as<int16_t>()[3 * (x + 11 * (y + 6 * z)) + 2];
  });
  EXPECT_TRUE(
      sameBytes(context.contour(three.c, Options({50})), referenceMesh(one.c, Options({50}))));
}

TEST_P(Surface, PointArraysAreInterpolated) {
  Volume volume = ballVolume(12, 4);
  auto linear = [](double x, double y, double z) { return 100 * x - 30 * y + 7 * z; };
  Volume reals({12, 12, 12}, ISOSLAB_FLOAT64, linear, 2),
      integers({12, 12, 12}, ISOSLAB_INT16, linear);
  std::vector<int64_t> large(volume.sampleCount(), INT64_MAX - 1);
  std::vector<isoslab_array> arrays = {
      arrayOf(reals.c.samples, ISOSLAB_FLOAT64, 2), arrayOf(integers.c.samples, ISOSLAB_INT16),
      arrayOf(integers.c.samples, ISOSLAB_INT16), arrayOf(large.data(), ISOSLAB_INT64)};
  arrays[2].nearest = 1;
  volume.c.point_arrays = arrays.data();
  volume.c.point_array_count = arrays.size();
  Options options({0}, ISOSLAB_MARCHING_TETRAHEDRA);
  options.slices_per_slab = 4;
  Mesh mesh = context.contour(volume.c, options);
  ASSERT_GT(mesh.pointCount, 500U);
  for (size_t i = 0; i < mesh.pointCount; i++) {
    auto [x, y, z] = mesh.point(i);
    ASSERT_NEAR(valueAt(mesh.arrays[0].data(), ISOSLAB_FLOAT64, 2 * i + 1), linear(x, y, z), 1e-3);
    ASSERT_NEAR(valueAt(mesh.arrays[1].data(), ISOSLAB_INT16, i), linear(x, y, z), 0.501);
    ASSERT_EQ(valueAt(mesh.arrays[2].data(), ISOSLAB_INT16, i),
              linear(std::round(x), std::round(y), std::round(z)));
    ASSERT_EQ(reinterpret_cast<const int64_t *>(mesh.arrays[3].data())[i], INT64_MAX - 1);
  }
}

} // namespace
