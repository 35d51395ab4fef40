// Results against known values, analytic shapes and brute force.
#include "fields.h"

#include <algorithm>
#include <random>

namespace {

class Distance : public DeviceTest {
protected:
  Field of(const isoslab_volume &volume, const isoslab_distance_options &options) {
    Field field = distanceOf(context, volume, options);
    EXPECT_EQ(field.error, "");
    return field;
  }
};
FOR_ALL_DEVICES(Distance);

using Floats = std::vector<float>;

uint32_t bitsOf(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

Volume listed(Dims dims, const std::vector<double> &values) {
  return {dims, ISOSLAB_FLOAT64,
          [&](int x, int y, int z) { return values.at((z * dims[1] + y) * dims[0] + x); }};
}

#define EXPECT_CLOSE(actual, expected) EXPECT_NEAR(actual, expected, 1e-6 * std::abs(expected))

TEST_P(Distance, UpdatesOneNodeToTheKnownBits) {
  const struct {
    Vector neighbours, spacing;
    double speed;
    uint32_t bits;
  } cases[] = {
      {{0, inf, inf}, {1, 1, 1}, 1, 0x3f800000},  {{0, 0, inf}, {1, 1, 1}, 1, 0x3f3504f4},
      {{0, 0, 0}, {1, 1, 1}, 1, 0x3f13cd3b},      {{0, 0.5, 2}, {1, 1, 1}, 1, 0x3f6953fe},
      {{0, 0.5, 0.75}, {1, 1, 1}, 1, 0x3f670f71}, {{1, 0, inf}, {1, 2, 4}, 1, 0x3fcccccd},
      {{0, 0, inf}, {1, 1, 1}, 2, 0x3eb504f4},    {{1 << 24, inf, inf}, {1, 1, 1}, 1, 0x4b800001}};
  for (const auto &[neighbours, spacing, speed, bits] : cases) {
    // The first node of a 2x2x2 grid, between seeds and walls.
    Surface seeds;
    std::vector<double> times, speeds(8);
    speeds[0] = speed;
    for (int axis = 0; axis < 3; axis++)
      if (neighbours[axis] < inf) {
        seeds.points.emplace_back()[axis] = spacing[axis];
        times.push_back(neighbours[axis]);
        speeds[1 << axis] = 1;
      }
    Volume walls = listed({2, 2, 2}, speeds);
    setSpacing(walls.c, spacing);
    isoslab_distance_options options = seeds.options();
    options.start_times = times.data();
    options.speed = &walls.c;
    EXPECT_EQ(bitsOf(of(gridOf({2, 2, 2}, spacing), options).at(0)), bits);
  }
}

TEST_P(Distance, SpreadsFromANode) {
  const Field flat = of(oneNode({3, 3, 1}, {1, 1, 0}).c, from(ISOSLAB_FROM_NODES));
  EXPECT_EQ(flat.at(1, 1), 0);
  EXPECT_EQ(flat.at(1, 0), 1);
  EXPECT_CLOSE(flat.at(2, 2), 1.7071068);
  const Field cube = of(oneNode({5, 5, 5}, {2, 2, 2}).c, from(ISOSLAB_FROM_NODES));
  EXPECT_CLOSE(cube.at(4, 3, 2), 2.545329);
  EXPECT_CLOSE(cube.at(1, 1, 1), 2.284457);
  EXPECT_CLOSE(cube.at(0, 4, 0), 4.243559);
}

TEST_P(Distance, FollowsSpeedsAndWalls) {
  isoslab_distance_options options = from(ISOSLAB_FROM_NODES);
  const Volume walls = listed({3, 3, 1}, {1, 0, 1, 1, 0, 1, 1, 1, 1}),
               corner = oneNode({3, 3, 1}, {});
  options.speed = &walls.c;
  EXPECT_EQ(of(corner.c, options).values, (Floats{0, inf, 6, 1, inf, 5, 2, 3, 4}));
  options.unreached = -1;
  EXPECT_EQ(of(corner.c, options).values, (Floats{0, -1, 6, 1, -1, 5, 2, 3, 4}));
  options.maximum_distance = 4.5;
  EXPECT_EQ(of(corner.c, options).values, (Floats{0, 4.5, 4.5, 1, 4.5, 4.5, 2, 3, 4}));
  const Volume speeds = listed({4, 1, 1}, {1, 2, 4, 0.5});
  options.speed = &speeds.c;
  EXPECT_EQ(of(oneNode({4, 1, 1}, {}).c, options).values, (Floats{0, 0.5, 0.75, 2.75}));
}

TEST_P(Distance, GivesTheKnownChecksum) {
  Volume seed = oneNode({19, 13, 11}, {3, 4, 2});
  Volume speed({19, 13, 11}, ISOSLAB_FLOAT32,
               [](int i, int j, int k) { return (i + 2 * j + 3 * k) % 5 / 2.0; });
  setSpacing(seed.c, {1, 2, 4});
  setSpacing(speed.c, {1, 2, 4});
  isoslab_distance_options options = from(ISOSLAB_FROM_NODES);
  options.speed = &speed.c;
  const Field field = of(seed.c, options);
  uint64_t sum = 0;
  for (float value : field.values)
    sum += bitsOf(value);
  EXPECT_EQ(std::count(field.values.begin(), field.values.end(), inf), 544);
  EXPECT_CLOSE(field.at(18, 12, 10), 52.12488);
  EXPECT_EQ(sum, 3557772403550U);
}

TEST_P(Distance, SignsALevelSet) {
  const Volume line = listed({4, 1, 1}, {7, 9, 13, 15});
  isoslab_distance_options options = from(ISOSLAB_FROM_LEVEL_SET, 10);
  EXPECT_EQ(of(line.c, options).values, (Floats{-1.25, -0.25, 0.75, 1.75}));
  options.invert = 1;
  EXPECT_EQ(of(line.c, options).values, (Floats{1.25, 0.25, -0.75, -1.75}));
  options.isovalue = 7; // touched, not crossed
  EXPECT_EQ(of(line.c, options).values, (Floats{0, -1, -2, -3}));
  EXPECT_EQ(bitsOf(of(line.c, options).at(0)), 0U);
  options.is_unsigned = 1;
  EXPECT_EQ(of(line.c, options).values, (Floats{0, 1, 2, 3}));
}

TEST_P(Distance, TakesSamplesOfAnySize) {
  const auto options = from(ISOSLAB_FROM_LEVEL_SET);
  EXPECT_EQ(of(listed({3, 1, 1}, {-1e-300, 3e-300, 1}).c, options).values,
            (Floats{-0.25, 0.75, 1.75}));
  EXPECT_EQ(of(listed({3, 1, 1}, {-inf, inf, 1}).c, options).values, (Floats{-0.5, 0.5, 1.5}));
}

TEST_P(Distance, MeasuresAMaskToItsFaces) {
  const Field field = of(oneNode({5, 5, 1}, {2, 2, 0}).c, from(ISOSLAB_FROM_MASK));
  EXPECT_CLOSE(field.at(2, 2), -0.3535534);
  EXPECT_EQ(field.at(1, 2), 0.5);
  EXPECT_CLOSE(field.at(3, 1), 1.2071068);
}

TEST_P(Distance, KeepsKnownValues) {
  const Volume known = listed({1, 6, 1}, {0, 0, -0.25, 0.75, inf, 9});
  const Volume inside = listed({1, 6, 1}, {1, 1, 1, 0, 0, 0});
  isoslab_distance_options options = from(ISOSLAB_FROM_VALUES);
  options.inside = &inside.c;
  EXPECT_EQ(of(known.c, options).values, (Floats{-2.25, -1.25, -0.25, 0.75, 1.75, 9}));
}

TEST_P(Distance, SeedsAPlaneExactly) {
  const Vector normal = {2 / 7.0, 3 / 7.0, -6 / 7.0}, spacing = {0.5, 1, 0.25};
  auto exact = [&](int x, int y, int z) {
    return dot(normal, {x * spacing[0], y * spacing[1], z * spacing[2]}) - 2.01;
  };
  Volume plane({67, 9, 30}, ISOSLAB_FLOAT64,
               [&](int x, int y, int z) { return 5 * exact(x, y, z); });
  setSpacing(plane.c, spacing);
  const Field field = of(plane.c, from(ISOSLAB_FROM_LEVEL_SET));
  int seedCount = 0;
  for (int x = 0; x < 67; x++)
    for (int y = 0; y < 8; y++)
      for (int z = 0; z < 30; z++)
        if ((exact(x, y, z) < 0) != (exact(x, y + 1, z) < 0)) {
          ASSERT_NEAR(field.at(x, y, z), exact(x, y, z), 1e-6);
          seedCount++;
        }
  EXPECT_GT(seedCount, 500);
}

TEST_P(Distance, StartsAroundPointsBetweenNodes) {
  isoslab_volume grid = gridOf({4, 3, 1}, {2, 1, 1e-9});
  grid.origin[0] = 100;
  grid.start[1] = 10;
  const float point[] = {103, 11, 0};
  isoslab_distance_options options = from(ISOSLAB_FROM_POINTS);
  options.points = point;
  options.point_count = 1;
  const Field field = of(grid, options);
  EXPECT_EQ(Floats(&field.values[4], &field.values[8]), (Floats{3, 1, 1, 3}));
}

TEST_P(Distance, MatchesTheTableOfErrors) {
  const struct {
    int length;
    double pointMost, pointMean, sphereMost, sphereMean, bandMost;
  } rows[] = {{33, 0.1049, 0.0644, 0.0581, 0.0178, 0.21},
              {65, 0.0635, 0.0394, 0.0361, 0.0088, 0.10},
              {129, 0.0376, 0.0236, 0.0219, 0.0044, 0.05}};
  for (const auto &row : rows) {
    const int n = row.length;
    if (n > 65 && GetParam() != "cpu" && GetParam() != "cuda")
      break; // other tests show the same bytes
    const double h = 2.0 / (n - 1);
    auto square = [&](int x, int y, int z) {
      const Vector at = {x * h - 1, y * h - 1, z * h - 1};
      return dot(at, at);
    };
    Volume levels({n, n, n}, ISOSLAB_FLOAT64, square);
    setSpacing(levels.c, {h, h, h});
    for (const double radius : {0.0, 0.5}) {
      const Field field = of(levels.c, from(ISOSLAB_FROM_LEVEL_SET, radius * radius));
      double most = 0, sum = 0, bandMost = 0;
      for (size_t i = 0; i < field.values.size(); i++) {
        const double exact = std::sqrt(levels.as<double>()[i]) - radius;
        const double error = std::abs(field.values[i] - exact);
        most = std::max(most, error);
        sum += error;
        bandMost = std::max(bandMost, std::abs(exact) <= 3 * h ? error / h : 0);
      }
      EXPECT_NEAR(most, radius ? row.sphereMost : row.pointMost, 6e-5) << n;
      EXPECT_NEAR(sum / field.values.size(), radius ? row.sphereMean : row.pointMean, 6e-5) << n;
      if (radius) {
        EXPECT_NEAR(bandMost, row.bandMost, 6e-3) << n;
      }
    }
  }
}

TEST_P(Distance, FindsItsWayThroughAMaze) {
  // One corridor that turns 40 times, in each plane of the grid.
  for (int plane = 0; plane < 3; plane++) {
    Dims dims = {1, 1, 1}, goal = {};
    const int along = plane, across = (plane + 1) % 3;
    dims[along] = 35;
    dims[across] = 81;
    const Volume maze(dims, ISOSLAB_UINT8, [&](int x, int y, int z) {
      const Dims at = {x, y, z};
      return at[across] % 2 == 0 || at[along] == (at[across] % 4 == 1 ? 34 : 0);
    });
    isoslab_distance_options options = from(ISOSLAB_FROM_NODES);
    options.speed = &maze.c;
    const Field field = of(oneNode(dims, {}).c, options);
    goal[along] = 34;
    goal[across] = 80;
    EXPECT_EQ(field.at(goal[0], goal[1], goal[2]), 41 * 34 + 80);
    EXPECT_GT(field.work.sweep_count, 40U);
    // Where the corridor runs along z, the front crosses each seam 41 times.
    if (dims[2] == 1)
      continue;
    const Volume start = oneNode(dims, {});
    EXPECT_TRUE(
        sameField(distanceOnRanks(GetParam(), {9, 1, dims[2] - 10}, start.c, options), field));
    isoslab_set_device_budget(context, 1);
    isoslab_set_device_budget(context,
                              distanceOf(context, start.c, options).report.needed_device_bytes);
    const Field inSlabs = of(start.c, options);
    EXPECT_TRUE(sameField(inSlabs, field));
    EXPECT_EQ(inSlabs.report.slab_count > 1, onGpu());
    isoslab_set_device_budget(context, 0);
  }
}

TEST_P(Distance, ClampsWithoutChangingNearerValues) {
  Volume ball = ballVolume(30, 9);
  setSpacing(ball.c, {0.3, 0.3, 0.7});
  for (const int exact : {0, 1}) {
    isoslab_distance_options options = from(ISOSLAB_FROM_LEVEL_SET);
    options.exact = exact;
    Field expected = of(ball.c, options);
    options.maximum_distance = 1.1;
    for (float &value : expected.values)
      value = std::clamp(value, -1.1F, 1.1F);
    EXPECT_TRUE(sameField(of(ball.c, options), expected));
  }
}

TEST_P(Distance, TransformsExactlyAsBruteForceDoes) {
  std::mt19937 random(5);
  for (unsigned round = 0; round < 24; round++) {
    Dims dims = {4, 3, 5};
    dims[round % 3] = 33 + random() % 40;
    const unsigned rarity = round % 4 ? 2 + random() % 200 : 2;
    std::vector<Dims> nodes;
    Volume mask(dims, ISOSLAB_UINT8, [&](int x, int y, int z) {
      nodes.push_back({x, y, z});
      return nodes.size() == 77 || random() % rarity == 0;
    });
    const Vector spacing = round % 2 ? Vector{0.7, 1.9, 0.013} : Vector{1, 1, 1};
    setSpacing(mask.c, spacing);
    isoslab_distance_options options = from(ISOSLAB_FROM_MASK);
    options.exact = 1;
    options.is_unsigned = round / 6 % 2;
    options.invert = round >= 12;
    const Field field = of(mask.c, options);
    for (size_t i = 0; i < nodes.size(); i++) {
      double least = inf;
      for (size_t other = 0; other < nodes.size(); other++)
        if (mask.bytes[other] != mask.bytes[i]) {
          Vector offset;
          for (int axis = 0; axis < 3; axis++)
            offset[axis] = static_cast<double>(nodes[other][axis] - nodes[i][axis]) * spacing[axis];
          least = std::min(least, dot(offset, offset));
        }
      const bool isInside = mask.bytes[i] != options.invert;
      const auto expected = static_cast<float>(std::sqrt(least) * (!isInside             ? 1
                                                                   : options.is_unsigned ? 0
                                                                                         : -1));
      ASSERT_NEAR(field.values[i], expected, round % 2 * 3e-7 * std::abs(expected))
          << round << " " << i;
    }
  }
}

TEST_P(Distance, TransformsAxesWhoseSquaresExceed32Bits) {
  if (GetParam() == "reference")
    GTEST_SKIP() << "its search takes the square of the length";
  for (int axis = 0; axis < 3; axis++) {
    Dims dims = {2, 2, 2}, at = {};
    dims[axis] = 70001;
    at[axis] = 70000;
    isoslab_distance_options options = from(ISOSLAB_FROM_NODES);
    options.exact = 1;
    const Field field = of(oneNode(dims, at).c, options);
    EXPECT_CLOSE(field.at(0), 70000);
    EXPECT_CLOSE(field.values.back(), std::sqrt(2));
  }
}

TEST_P(Distance, SignsACubeWhoseFacesLieOnNodes) {
  Surface cube;
  cube.addBox({2, 2, 2}, {6, 6, 6});
  const Field field = of(gridOf({9, 9, 9}), cube.options());
  EXPECT_EQ(std::count_if(field.values.begin(), field.values.end(),
                          [](float v) { return std::signbit(v); }),
            27);
  EXPECT_EQ(std::count(field.values.begin(), field.values.end(), 0), 98);
  EXPECT_EQ(field.at(4, 4, 4), -2);
  EXPECT_CLOSE(field.at(1, 1, 1), 1.7320508);
  EXPECT_CLOSE(field.at(0, 0, 0), 3.90165);
}

} // namespace
