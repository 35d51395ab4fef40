// Seeds and sides from meshes, which the host finds for every device.
#include "fields.h"

namespace {

TEST(DistanceToMesh, DoesNotDependOnHowTheSurfaceIsWritten) {
  Surface box;
  box.addBox({2.3, 1.5, 2}, {12.5, 7.1, 6.7});
  const isoslab_volume grid = gridOf({16, 10, 9});
  const Field expected = referenceField(grid, box.options());
  auto expectAlike = [&](const isoslab_distance_options &options) {
    const Field field = referenceField(grid, options);
    ASSERT_EQ(field.error, "");
    for (size_t i = 0; i < field.values.size(); i++)
      ASSERT_NEAR(field.values[i], expected.values[i], 1e-5) << i;
  };

  Surface flipped = box;
  for (size_t i = 0; i < 12; i++) { // one more at a time, until it is inside out
    std::swap(flipped.triangles[i][0], flipped.triangles[i][1]);
    expectAlike(flipped.options());
  }

  Surface split = box; // a vertex on a neighbour's edge, and two triangles without area
  split.points.push_back({7.4, 7.1, 6.7});
  split.triangles.back() = {4, 7, 8};
  split.triangles.insert(split.triangles.end(), {{4, 8, 6}, {0, 0, 1}, {3, 3, 3}});
  expectAlike(split.options());

  std::vector<float> soup;
  std::vector<int64_t> wideIds;
  for (const auto &triangle : box.triangles)
    for (const int32_t id : triangle) {
      soup.insert(soup.end(), box.points[id].begin(), box.points[id].end());
      wideIds.push_back(id);
    }
  isoslab_distance_options options = box.options();
  options.triangles = wideIds.data();
  options.index_type = ISOSLAB_INT64;
  expectAlike(options);
  options.triangles = nullptr;
  options.points = soup.data();
  options.point_type = ISOSLAB_FLOAT32;
  options.point_count = 36;
  expectAlike(options);
}

TEST(DistanceToMesh, JoinsOverlappingBodies) {
  Surface boxes;
  boxes.addBox({0.5, 0.5, 0.5}, {5.5, 3.5, 3.5});
  boxes.addBox({2.5, 0.7, 0.7}, {8.5, 3.3, 3.3});
  const Field field = referenceField(gridOf({10, 5, 5}), boxes.options());
  for (int x = 0; x < 10; x++)
    EXPECT_EQ(field.at(x, 2, 2) < 0, x >= 1 && x <= 8) << x;
}

TEST(DistanceToMesh, FollowsASphereInAnyFrame) {
  // Within the grid, partly beyond it, all around it and far from it.
  const std::pair<Vector, double> spheres[] = {
      {{-5, 26, 1}, 4}, {{0, 20, 0}, 7}, {{-5, 26, 1}, 14}, {{30, 0, 0}, 5}};
  isoslab_volume grid = gridOf({30, 24, 20}, {0.5, 0.6, -0.7});
  const double quarterTurn[] = {0, -1, 0, 1, 0, 0, 0, 0, 1};
  std::copy_n(quarterTurn, 9, grid.direction);
  grid.origin[0] = 2;
  grid.origin[1] = 19;
  grid.start[2] = -11;
  for (const auto &[centre, radius] : spheres) {
    const Field field = referenceField(grid, sphereSurface(centre, radius, 32).options());
    ASSERT_EQ(field.error, "");
    for (int i = 0; i < 30 * 24 * 20; i++) {
      const int x = i % 30, y = i / 30 % 24, z = i / 720;
      const Vector offset = Vector{2 - 0.6 * y, 19 + 0.5 * x, -0.7 * (z - 11)} - centre;
      const double exact = std::sqrt(dot(offset, offset)) - radius;
      const bool isSeed = std::abs(exact) < 1.3 || (radius != 4 && (x == 0 || y == 23 || z == 0));
      ASSERT_NEAR(field.values[i], exact, isSeed ? 0.003 * radius : 1.2) << radius << " " << i;
    }
  }
}

TEST(DistanceToMesh, PassesNoWallWhereItLeavesTheGrid) {
  Surface box;
  box.addBox({-5, -5, -5}, {2.5, 15, 15});
  for (const int depth : {1, 6}) {
    const Volume speed({20, 6, depth}, ISOSLAB_FLOAT32, [](int x, int, int) {
      return x == 12 ? 0 : x < 7 ? 1 : 0.5;
    });
    isoslab_distance_options options = box.options();
    options.speed = &speed.c;
    const Field field = referenceField(gridOf({20, 6, depth}), options);
    ASSERT_EQ(field.error, "");
    EXPECT_EQ(field.at(10), 3.5 + 4 * 2);
    EXPECT_EQ(field.at(13), inf);
    EXPECT_EQ(field.at(19, 5, depth - 1), inf);
  }
}

TEST(DistanceToMesh, GetsNoGridAroundAMeshOnADevice) {
  const Context context("cpu");
  float points[] = {0, 0, 0, 1, 1, 1};
  isoslab_mesh mesh{};
  mesh.points = points;
  mesh.point_count = 2;
  mesh.point_type = ISOSLAB_FLOAT32;
  const Dims dims = {4, 4, 4};
  isoslab_volume grid = isoslab_volume_defaults();
  EXPECT_EQ(isoslab_grid_around(context, &mesh, 0, dims.data(), &grid), ISOSLAB_OK);
  mesh.device = "cuda:0";
  EXPECT_TRUE(failsWith(isoslab_grid_around(context, &mesh, 0, dims.data(), &grid), context,
                        ISOSLAB_ERROR_ARGUMENT, "host memory"));
}

TEST(DistanceToMesh, SeedsAllNodesNearALargeSlantingTriangle) {
  Surface slope{{{39, 0, 0}, {0, 39, 0}, {0, 0, 39}}, {{0, 1, 2}}};
  isoslab_distance_options options = slope.options();
  options.is_unsigned = 1;
  const Field field = referenceField(gridOf({40, 40, 40}), options);
  for (int x = 2; x < 37; x++)
    for (int y = 2; x + y < 37; y++)
      for (int height = -3; height <= 3; height++)
        ASSERT_NEAR(field.at(x, y, 39 - x - y + height), std::abs(height) / std::sqrt(3), 1e-6);
}

} // namespace
