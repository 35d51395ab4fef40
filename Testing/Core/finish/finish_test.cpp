// Contours that are smoothed, simplified or rid of their cavities while they are made.
#include "Core/cells/grids.h"
#include "Core/closing/shells.h"
#include "Finishing/checker.h"

#include "isoslab_draw.h"

#include <random>
#include <set>
#include <utility>

extern "C" uint32_t isoslab_window_points;

namespace {

// Small windows give small volumes several.
class Finish : public DeviceTest {
  void TearDown() override { isoslab_window_points = usual; }
  const uint32_t usual = std::exchange(isoslab_window_points, 400);
};
class EveryFinish : public Finish {};
FOR_DEVICES(Finish, "cpu");
FOR_ALL_DEVICES(EveryFinish);

// Waves of about `length` samples, between 0 and 100.
std::function<double(int, int, int)> waves(unsigned seed, double length) {
  std::mt19937 random(seed);
  std::vector<std::array<double, 4>> all(7);
  for (auto &wave : all)
    for (double &part : wave)
      part = (double(random() % 2001) - 1000) / 1000 * 2 * M_PI;
  return [=](int x, int y, int z) {
    double sum = 0;
    for (const auto &wave : all)
      sum += std::sin((wave[0] * x + wave[1] * y + wave[2] * z) / length + wave[3]);
    return 50 + 7 * sum;
  };
}

Volume rock(Dims dims, unsigned seed, bool isBinary = false) {
  const auto field = waves(seed, 9);
  return {dims, ISOSLAB_FLOAT32, [&](int x, int y, int z) {
            return isBinary ? 100.0 * (field(x, y, z) > 50) : field(x, y, z);
          }};
}

// Labels 1 to 4, and a background.
Volume grains(Dims dims, unsigned seed) {
  const auto first = waves(seed, 18), second = waves(seed + 1, 18);
  return {dims, ISOSLAB_UINT8, [&](int x, int y, int z) {
            const double a = first(x, y, z);
            return a < 38 ? 0 : 1 + (a > 54) + 2 * (second(x, y, z) > 50);
          }};
}

checker::Mesh checked(const Mesh &mesh) {
  checker::Mesh copy;
  for (size_t i = 0; i < mesh.pointCount; i++)
    copy.points.push_back(mesh.point(i));
  for (size_t i = 0; i < mesh.triangleCount; i++) {
    copy.triangles.push_back({mesh.id(i, 0), mesh.id(i, 1), mesh.id(i, 2)});
    if (!mesh.labels.empty())
      copy.labels.push_back(int64_t(valueAt(mesh.labels.data(), ISOSLAB_INT32, i)));
    else if (!mesh.scalars.empty())
      copy.labels.push_back(int64_t(valueAt(mesh.scalars.data(), ISOSLAB_FLOAT32, mesh.id(i, 0))));
  }
  return copy;
}

std::string violations(const Mesh &before, const Mesh &after, double tolerance,
                       const std::vector<Vector> &box = {}) {
  if (after.status != ISOSLAB_OK)
    return after.error;
  return checker::violations(checker::compare(checked(before), checked(after), box), tolerance);
}

std::vector<Vector> boxOf(const isoslab_volume &volume) {
  return {{0, 0, 0},
          {volume.spacing[0] * double(volume.dims[0] - 1),
           volume.spacing[1] * double(volume.dims[1] - 1),
           volume.spacing[2] * double(volume.dims[2] - 1)}};
}

// Makes the plain, the smooth and the simplified mesh, and checks each against the one before.
std::array<Mesh, 3> checkedSteps(const std::function<Mesh()> &contour, Options &options,
                                 double voxel, const std::vector<Vector> &box = {}) {
  options.smooth_steps = 0;
  options.simplify = 0;
  const Mesh plain = contour();
  options.smooth_steps = 12;
  const Mesh smooth = contour();
  options.simplify = 0.4;
  const Mesh simple = contour();
  EXPECT_EQ(violations(plain, smooth, voxel, box), "");
  EXPECT_EQ(violations(smooth, simple, simple.report.error_bound * voxel, box), "");
  EXPECT_EQ(smooth.triangleCount, plain.triangleCount);
  EXPECT_NE(smooth.points, plain.points);
  EXPECT_LT(simple.triangleCount, plain.triangleCount * 3 / 4);
  EXPECT_LE(simple.report.error_bound, 0.4);
  EXPECT_EQ(simple.report.point_count_before, plain.pointCount);
  EXPECT_EQ(simple.report.triangle_count_before, plain.triangleCount);
  return {plain, smooth, simple};
}

// Each triangle from its least corner on, by position.
std::multiset<std::array<Vector, 3>> trianglesOf(const Mesh &mesh) {
  std::multiset<std::array<Vector, 3>> all;
  for (size_t i = 0; i < mesh.triangleCount; i++) {
    std::array<Vector, 3> corners = {mesh.point(mesh.id(i, 0)), mesh.point(mesh.id(i, 1)),
                                     mesh.point(mesh.id(i, 2))};
    std::rotate(corners.begin(), std::min_element(corners.begin(), corners.end()), corners.end());
    all.insert(corners);
  }
  return all;
}

// The area of the triangles that have no twin facing the other way.
double areaWithoutTwins(const Mesh &mesh) {
  const auto all = trianglesOf(mesh);
  double area = 0;
  for (const auto &[a, b, c] : all)
    area += all.count({a, c, b}) ? 0 : std::sqrt(dot(cross(b - a, c - a), cross(b - a, c - a))) / 2;
  return area;
}

// ---- Smoothing ----

TEST_P(Finish, SmoothsABinaryBallToItsAreaAndVolume) {
  isoslab_window_points = 8000;
  Volume ball({85, 85, 85}, ISOSLAB_UINT8,
              [](int x, int y, int z) { return std::hypot(x - 42.2, y - 41.9, z - 42.0) <= 40; });
  Options options({0.5});
  EXPECT_GT(context.contour(ball.c, options).area() / (4 * M_PI * 1600), 1.07);
  options.smooth_steps = 20;
  const Mesh mesh = context.contour(ball.c, options);
  EXPECT_NEAR(mesh.area() / (4 * M_PI * 1600), 1, 0.004);
  EXPECT_NEAR(mesh.enclosedVolume() / (4 * M_PI * 64000 / 3), 1, 0.002);
  for (size_t i = 0; i < mesh.pointCount; i++) {
    const Vector radius = mesh.point(i) - Vector{42.2, 41.9, 42.0};
    ASSERT_GT(dot(mesh.normal(i), radius) / std::sqrt(dot(radius, radius)), 0.93) << i;
  }
}

TEST_P(Finish, LeavesASingleVoxelAndAThinRodTheirSize) {
  Volume volume({7, 5, 12}, ISOSLAB_UINT8,
                [](int x, int y, int z) { return y == 2 && (x == 1 ? z == 2 : x == 4 && z % 11); });
  Options options({0.5});
  const Mesh plain = context.contour(volume.c, options);
  options.smooth_steps = 200;
  const Mesh smooth = context.contour(volume.c, options);
  EXPECT_EQ(violations(plain, smooth, 1, boxOf(volume.c)), "");
  EXPECT_GT(smooth.enclosedVolume(), 0.8 * plain.enclosedVolume());
}

TEST_P(Finish, SmoothsNoiseWithoutACrossing) {
  for (unsigned seed = 0; seed < 4; seed++) {
    Volume volume = randomVolume({7, 6, 26}, ISOSLAB_FLOAT32, seed);
    Options options({49.99}, seed == 3 ? ISOSLAB_MARCHING_TETRAHEDRA : ISOSLAB_MARCHING_CUBES);
    options.cap = isoslab_cap(seed % 3);
    const Mesh plain = context.contour(volume.c, options);
    options.smooth_steps = seed ? 30 : 1;
    const Mesh smooth = context.contour(volume.c, options);
    EXPECT_EQ(violations(plain, smooth, 1, boxOf(volume.c)), "") << "seed " << seed;
    EXPECT_LT(smooth.area(), plain.area());
  }
}

// Half of the boxes are sheared, and one is a rectilinear grid's.
TEST_P(Finish, SmoothsNoPointOutOfTheBoxOrIntoAFace) {
  for (unsigned seed = 0; seed < 6; seed++) {
    Volume volume = randomVolume({9, 8, 7}, ISOSLAB_FLOAT32, seed);
    const double shear = volume.c.direction[1] = seed < 3 ? 0 : 0.5;
    const double steps[] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
    Options options({49.99});
    options.cap = isoslab_cap(seed % 3);
    options.precision = ISOSLAB_PRECISION_DOUBLE;
    if (seed == 2) {
      std::fill_n(volume.c.coordinates, 3, steps);
      volume.c.position_type = ISOSLAB_FLOAT64;
    }
    const Mesh plain = context.contour(volume.c, options);
    options.smooth_steps = 20;
    const Mesh smooth = context.contour(volume.c, options);
    ASSERT_EQ(smooth.pointCount, plain.pointCount);
    for (size_t i = 0; i < 3 * plain.pointCount; i++) {
      const auto room = [&, axis = i % 3](const Mesh &mesh) {
        const double at = mesh.point(i / 3)[axis] - (axis ? 0 : shear * mesh.point(i / 3)[1]);
        return std::min(at, 8 - double(axis) - at);
      };
      ASSERT_GT(room(smooth), 0.24 * room(plain) - 1e-6) << "seed " << seed;
      ASSERT_TRUE(room(plain) > 1e-9 || room(smooth) < 1e-6) << "seed " << seed;
    }
  }
}

// Windows change the order of the points, so each carries its place in the plain mesh.
TEST_P(Finish, MovesPointsLessThanAVoxelAndAsIfThereWereNoWindows) {
  Volume volume = rock({20, 18, 60}, 3, true);
  volume.c.spacing[0] = 0.5;
  Volume places(
      {20, 18, 60}, ISOSLAB_FLOAT32,
      [axis = 0](int x, int y, int z) mutable {
        return Vector{0.5 * x, double(y), double(z)}[axis++ % 3];
      },
      3);
  const isoslab_array carried = arrayOf(places.c.samples, ISOSLAB_FLOAT32, 3);
  volume.c.point_arrays = &carried;
  volume.c.point_array_count = 1;
  Options options({50});
  options.smooth_steps = 20;
  std::map<Vector, Vector> ends[2];
  for (auto &found : ends) {
    const Mesh mesh = context.contour(volume.c, options);
    Mesh before = mesh;
    before.points = mesh.arrays.at(0);
    for (size_t i = 0; i < mesh.pointCount; i++) {
      const Vector move = (found[before.point(i)] = mesh.point(i)) - before.point(i);
      ASSERT_LE(dot(move, move), 0.25);
    }
    isoslab_window_points = UINT32_MAX;
  }
  double sum = 0;
  for (const auto &[start, end] : ends[0])
    sum += std::sqrt(dot(end - ends[1].at(start), end - ends[1].at(start)));
  EXPECT_GT(sum, 0);
  EXPECT_LT(sum / double(ends[0].size()), 0.005);
}

// ---- The guarantees on every route ----

TEST_P(Finish, KeepsTheGuaranteesOnImages) {
  for (unsigned seed = 0; seed < 6; seed++) {
    SCOPED_TRACE(seed);
    Volume volume = rock({11, 9, 40}, seed, seed % 2);
    const double voxel = seed == 4 ? 0x1p-20 : 1;
    std::copy_n(Vector{voxel, voxel, (seed == 2 ? 2 : 1) * voxel}.begin(), 3, volume.c.spacing);
    Options options(seed == 2 ? std::vector<double>{45, 47, 60} : std::vector<double>{50},
                    seed == 5 ? ISOSLAB_MARCHING_TETRAHEDRA : ISOSLAB_MARCHING_CUBES);
    options.with_scalars = 1;
    options.cap = isoslab_cap((seed + 2) % 3);
    options.precision = seed == 3 ? ISOSLAB_PRECISION_DOUBLE : ISOSLAB_PRECISION_AUTO;
    const auto meshes = checkedSteps([&] { return context.contour(volume.c, options); }, options,
                                     voxel, boxOf(volume.c));
    EXPECT_TRUE(options.cap ? isManifold(meshes[2]) : isSound(meshes[2]));
  }
}

TEST_P(Finish, KeepsTheGuaranteesOnOtherGrids) {
  Volume volume = rock({14, 13, 12}, 8);
  std::vector<float> positions;
  for (int i = 0; i < 14 * 13 * 12; i++)
    for (const int index : {i % 14, i / 14 % 13, i / 14 / 13})
      positions.push_back(float(index + 0.7 * std::sin(0.3 * (i % 14))));
  volume.c.positions = positions.data();
  Options options({50});
  options.cap = ISOSLAB_CAP_ABOVE;
  EXPECT_TRUE(
      isManifold(checkedSteps([&] { return context.contour(volume.c, options); }, options, 1)[2]));

  Input grid(randomGrid(Kind::Mixed, 10, 1).withField([](const Vector &at) {
    return 4 - std::hypot(at[0] - 5, at[1] - 5, at[2] - 5);
  }));
  Options level({0});
  EXPECT_TRUE(isManifold(
      checkedSteps([&] { return contour(context, grid.withArrays().c, level); }, level, 1)[2]));
}

TEST_P(Finish, GivesTouchingLabelsOneWallAndKeepsIt) {
  const std::vector<Vector> noBox = {{-9, -9, -9}, {99, 99, 99}}; // Areas check the caps sooner.
  // Two labels fill the box and meet in no ambiguous cell, so only the caps have no twins.
  Volume halves({14, 12, 44}, ISOSLAB_UINT8,
                [](int x, int y, int z) { return 3 + (x + 0.6 * y > 10 + 3 * std::sin(0.2 * z)); });
  for (const isoslab_method method : bothMethods) {
    Options options({}, method);
    options.by_label = 1;
    for (const Mesh &mesh :
         checkedSteps([&] { return context.contour(halves.c, options); }, options, 1, noBox))
      EXPECT_NEAR(areaWithoutTwins(mesh), 2 * (13 * 11 + 13 * 43 + 11 * 43), 0.01);
  }
  Volume volume = grains({13, 11, 40}, 1);
  Options options({4, 2, 9, 1, 3});
  options.by_label = options.with_gradients = 1;
  const auto meshes =
      checkedSteps([&] { return context.contour(volume.c, options); }, options, 1, noBox);
  EXPECT_TRUE(isManifold(meshes[2]));
  EXPECT_NEAR(areaWithoutTwins(meshes[2]) / areaWithoutTwins(meshes[1]), 1, 0.05);
  size_t agreeing = 0;
  Mesh slopes = meshes[1];
  slopes.normals = slopes.gradients;
  for (size_t i = 0; i < slopes.pointCount; i++)
    agreeing += dot(slopes.normal(i), meshes[1].normal(i)) <= 0;
  EXPECT_GT(agreeing, slopes.pointCount * 9 / 10);
}

TEST(LabelWalls, AreTheSameFromBothSidesInEveryCellThatIsNotAmbiguous) {
  Context context("cpu");
  Options options({});
  options.by_label = 1;
  int equalCount = 0;
  for (int corners = 1; corners < 255; corners++) {
    Volume cell({2, 2, 2}, ISOSLAB_UINT8,
                [&](int x, int y, int z) { return 1 + (corners >> (x + 2 * y + 4 * z) & 1); });
    const Mesh mesh = context.contour(cell.c, options);
    if (shellCount(mesh) == 2 && mesh.triangleCount == 2 * mesh.pointCount - 8 &&
        std::abs(mesh.enclosedVolume() - 1) < 1e-6) {
      EXPECT_NEAR(areaWithoutTwins(mesh), 6, 1e-5) << "case " << corners;
      equalCount++;
    }
  }
  EXPECT_EQ(equalCount, 126); // Of 256 cases, 128 are ambiguous and 2 have one label.
}

TEST_P(Finish, FinishesSmoothedLabelsEachByItself) {
  Volume volume = grains({14, 12, 40}, 2);
  isoslab_preparation steps = isoslab_preparation_defaults();
  steps.smooth_sigma = 0.8;
  volume.c.preparation = &steps;
  Options options({1, 2, 3, 4});
  options.by_label = 1;
  const std::vector<Mesh> plain = surfacesOf(context, volume.c, options);
  options.simplify = 0.3;
  const std::vector<Mesh> simple = surfacesOf(context, volume.c, options);
  for (size_t i = 0; i < 4; i++) {
    EXPECT_EQ(violations(plain[i], simple[i], 0.3, boxOf(volume.c)), "");
    EXPECT_LT(simple[i].triangleCount, plain[i].triangleCount / 3);
  }
}

// ---- Sources, ends and budgets ----

TEST_P(EveryFinish, WithEveryFeatureAtOnce) {
  isoslab_window_points = 10;
  Volume volume = rock({3, 2, 21}, 1);
  Options options({46, 54});
  options.withEverything().cap = ISOSLAB_CAP_BELOW;
  options.smooth_steps = 1;
  options.precision = ISOSLAB_PRECISION_DOUBLE;
  EXPECT_TRUE(sameBytes(context.contour(volume.c, options), referenceMesh(volume.c, options)));
}

TEST_P(EveryFinish, GivesTheSameBytesUnderAnyBudgetThatItNames) {
  for (int route = 0; route < 3; route++) {
    SCOPED_TRACE(route);
    Volume volume = route == 2 ? grains({24, 20, 70}, 5) : rock({16, 14, 60}, 5, route == 0);
    Options options(route == 0   ? std::vector<double>{50}
                    : route == 1 ? std::vector<double>{44, 56}
                                 : std::vector<double>{});
    options.withEverything().cap = ISOSLAB_CAP_ABOVE;
    options.by_label = route == 2;
    options.smooth_steps = 5;
    options.simplify = 0.3;
    const Mesh expected = Context("cpu").contour(volume.c, options);
    options.slices_per_slab = 1 + route;
    isoslab_set_threads(context, 1 + route);
    isoslab_set_host_budget(context, 1200000);
    isoslab_set_device_budget(context, 300000);
    Mesh mesh = context.contour(volume.c, options);
    ASSERT_TRUE(failsWith(mesh, ISOSLAB_ERROR_BUDGET, "budget is too small"));
    const uint64_t host = std::max<uint64_t>(mesh.report.needed_host_bytes, 1200000);
    const uint64_t device = std::max<uint64_t>(mesh.report.needed_device_bytes, 300000);
    isoslab_set_host_budget(context, host);
    isoslab_set_device_budget(context, device);
    mesh = context.contour(Reader(volume).volume, options);
    EXPECT_TRUE(sameBytes(mesh, expected));
    EXPECT_LE(mesh.report.peak_host_bytes, host);
    EXPECT_LE(mesh.report.peak_device_bytes, device);
  }
}

TEST_P(Finish, NeedsLessMemoryThanThePlainMesh) {
  for (const bool byLabel : {false, true}) {
    Volume volume = byLabel ? grains({16, 16, 900}, 6) : rock({16, 16, 900}, 6);
    Options options(byLabel ? std::vector<double>{1, 2, 3, 4} : std::vector<double>{50});
    options.by_label = byLabel;
    options.smooth_steps = 1;
    const std::vector<Mesh> expected = surfacesOf(context, volume.c, options);
    isoslab_set_host_budget(context, 3 * MiB);
    const std::vector<Mesh> surfaces = surfacesOf(context, volume.c, options);
    isoslab_set_host_budget(context, 0);
    size_t size = 0;
    for (size_t i = 0; i < surfaces.size(); i++) {
      EXPECT_TRUE(sameBytes(surfaces[i], expected[i]));
      size += surfaces[i].points.size() + surfaces[i].normals.size() + surfaces[i].triangles.size();
    }
    EXPECT_GT(size, 3 * MiB);
  }
}

TEST_P(Finish, GivesOneMeshToEveryEnd) {
  Volume volume = rock({14, 12, 60}, 7),
         layers({13, 11, 59}, ISOSLAB_INT16, [](int, int, int z) { return z; });
  const isoslab_array carried = arrayOf(layers.c.samples, ISOSLAB_INT16);
  Options options({50});
  options.cap = ISOSLAB_CAP_ABOVE;
  options.smooth_steps = 4;
  options.simplify = 0.2;
  const Mesh expected = context.contour(volume.c, options);
  EXPECT_TRUE(sameBytes(surfacesOf(context, volume.c, options).at(0), expected));

  isoslab_contour_stream *stream = nullptr;
  ASSERT_EQ(isoslab_contour_begin(context, &options, 0, 59, &stream), ISOSLAB_OK);
  for (const int64_t layerCount : {30, 1, 28})
    isoslab_contour_add(stream, &volume.c, layerCount);
  isoslab_mesh *mesh = nullptr;
  const isoslab_status status = isoslab_contour_end(stream, &mesh);
  EXPECT_TRUE(sameBytes(context.collect(status, mesh, volume.c), expected));

  isoslab_view view = isoslab_view_defaults();
  view.width = view.height = 200;
  view.with_triangle_ids = 1;
  std::copy_n(
      std::array<double, 12>{0.03, 0, 0.02, -0.8, 0, 0.1, 0.005, -0.7, 0.02, 0.01, -0.005, 0}
          .begin(),
      12, view.eye_to_clip);
  options.view = &view;
  options.with_ranges = options.with_patches = 1;
  volume.c.cell_arrays = &carried;
  volume.c.cell_array_count = 1;
  ASSERT_EQ(isoslab_contour(context, &volume.c, &options, &mesh), ISOSLAB_OK);
  isoslab_drawn_mesh drawn = isoslab_drawn_mesh_defaults();
  drawn.point_count = mesh->point_count;
  drawn.triangle_count = mesh->triangle_count;
  drawn.points = mesh->points;
  drawn.triangles = mesh->triangles;
  drawn.normals = mesh->normals;
  isoslab_images *images = nullptr;
  ASSERT_EQ(isoslab_draw(context, &view, &drawn, 1, &images), ISOSLAB_OK);
  EXPECT_GT(std::count_if(images->normals, images->normals + 40000,
                          [](uint32_t pixel) { return pixel & ISOSLAB_PIXEL_COVERED; }),
            5000);
  EXPECT_TRUE(std::equal(images->normals, images->normals + 40000, mesh->images->normals));
  EXPECT_TRUE(
      std::equal(images->triangle_ids, images->triangle_ids + 40000, mesh->images->triangle_ids));
  EXPECT_EQ(isoslab_mesh_ranges(mesh, mesh->points)[5], 59);
  for (size_t i = 0; i < expected.triangleCount; i++) {
    const int patch = static_cast<const uint8_t *>(mesh->cell_arrays[1])[i] - 1;
    const double layer = valueAt(mesh->cell_arrays[0], ISOSLAB_INT16, i);
    ASSERT_NEAR(layer, expected.point(expected.id(i, 0))[2], 16);
    for (int corner = 0; corner < 3 && patch >= 0; corner++)
      ASSERT_EQ(expected.point(expected.id(i, corner))[patch / 2],
                boxOf(volume.c)[patch % 2][patch / 2]);
  }
  isoslab_images_destroy(images);
  isoslab_mesh_destroy(mesh);
}

TEST_P(Finish, LeavesThePiecesOfAVolumeTheirSeam) {
  Volume volume = rock({12, 11, 40}, 9);
  Options options({50});
  options.cap = ISOSLAB_CAP_ABOVE;
  options.smooth_steps = 8;
  options.simplify = 0.5;
  std::vector<std::array<Vector, 2>> borders[2];
  for (int half = 0; half < 2; half++) {
    isoslab_contour_stream *stream = nullptr;
    ASSERT_EQ(isoslab_contour_begin(context, &options, half ? 25 : 0, half ? 14 : 25, &stream),
              ISOSLAB_OK);
    isoslab_contour_add(stream, &volume.c, half ? 14 : 25);
    isoslab_mesh *mesh = nullptr;
    const isoslab_status status = isoslab_contour_end(stream, &mesh);
    borders[half] =
        checker::topology_of(checked(context.collect(status, mesh, volume.c))).open_edges;
    for (auto &edge : borders[half])
      std::sort(edge.begin(), edge.end());
    std::sort(borders[half].begin(), borders[half].end());
  }
  EXPECT_GT(borders[0].size(), 20u);
  EXPECT_EQ(borders[0], borders[1]);
}

TEST_P(Finish, GoesOverSmoothSurfacesAgain) {
  isoslab_window_points = 1500;
  Volume box({20, 20, 120}, ISOSLAB_UINT8, [](int, int, int) { return 1; });
  Options options({0.5});
  options.cap = ISOSLAB_CAP_ABOVE;
  options.simplify = 0.1;
  const Mesh mesh = context.contour(box.c, options);
  EXPECT_TRUE(isManifold(mesh));
  EXPECT_LT(mesh.triangleCount, 100u);
  EXPECT_NEAR(mesh.enclosedVolume(), 19 * 19 * 119, 1e-6);

  // What was held while little was left goes on once the surface turns rough.
  const auto rough = waves(1, 4);
  Volume mixed({20, 20, 120}, ISOSLAB_FLOAT32,
               [&](int x, int y, int z) { return z < 80 ? 100 : rough(x, y, z); });
  options.values[0] = 50;
  EXPECT_TRUE(isManifold(context.contour(mixed.c, options)));
}

TEST_P(Finish, ReachesATargetOrSaysWhyNot) {
  for (const bool byLabel : {false, true}) {
    Volume volume = byLabel ? grains({14, 12, 20}, 3) : rock({14, 12, 50}, 3);
    Options options(byLabel ? std::vector<double>{} : std::vector<double>{50});
    options.cap = ISOSLAB_CAP_ABOVE;
    options.by_label = byLabel;
    const Mesh plain = context.contour(volume.c, options);
    options.smooth_steps = 3;
    options.target_triangles = byLabel ? plain.triangleCount * 2 / 3 : plain.triangleCount / 8;
    const Mesh mesh = context.contour(volume.c, options);
    EXPECT_TRUE(isManifold(mesh));
    EXPECT_EQ(shellCount(mesh), shellCount(plain));
    const uint64_t target = std::exchange(options.target_triangles, 0);
    if (!byLabel) { // This one is too large to hold, so it has gone through windows first.
      EXPECT_EQ(violations(context.contour(volume.c, options), mesh, mesh.report.error_bound,
                           boxOf(volume.c)),
                "");
    }
    EXPECT_GT(mesh.triangleCount, target / 2);
    EXPECT_LE(mesh.triangleCount, target);
    options.target_triangles = 4;
    EXPECT_TRUE(failsWith(context.contour(volume.c, options), ISOSLAB_ERROR_TOO_MANY_TRIANGLES,
                          "4 triangles are too few"));
  }
}

TEST_P(Finish, StopsOnBadOptionsFailuresAndCancelling) {
  Volume volume = rock({12, 11, 60}, 2);
  Options options({50});
  for (const double tolerance : {-1.0, double(NAN), double(INFINITY)}) {
    options.simplify = tolerance;
    EXPECT_TRUE(failsWith(context.contour(volume.c, options), ISOSLAB_ERROR_ARGUMENT, "tolerance"));
  }
  options.simplify = 0.2;
  options.smooth_steps = -1;
  EXPECT_TRUE(
      failsWith(context.contour(volume.c, options), ISOSLAB_ERROR_ARGUMENT, "smoothing steps"));
  options.smooth_steps = 3;
  Reader reader(volume);
  reader.failFrom = 50;
  options.slices_per_slab = 4;
  EXPECT_EQ(context.contour(reader.volume, options).status, ISOSLAB_ERROR_IO);
  isoslab_set_progress(
      context, [](void *, double fraction) { return int(fraction < 0.5); }, nullptr);
  EXPECT_EQ(context.contour(volume.c, options).status, ISOSLAB_CANCELLED);
  isoslab_set_progress(context, nullptr, nullptr);
  options.values[0] = 1000;
  EXPECT_TRUE(
      sameBytes(context.contour(volume.c, options), context.contour(volume.c, Options({1000}))));
  options.values[0] = 50;
  Writer writer(options, volume.c.type);
  writer.failAt = 3;
  EXPECT_TRUE(
      failsWith(context.contour(volume.c, options), ISOSLAB_ERROR_IO, "could not be written"));
}

// ---- Cavities ----

// An image's are found among its samples, and a rectilinear grid's among the shells of its mesh.
TEST_P(EveryFinish, DropsTheSameCavitiesFromSamplesAndFromShells) {
  std::vector<float> axis(15);
  std::iota(axis.begin(), axis.end(), 0);
  for (unsigned seed = 0; seed < 12; seed++) {
    SCOPED_TRACE(seed);
    Volume volume = randomVolume({15, 13, 11}, ISOSLAB_UINT8, seed);
    const isoslab_cap cap = isoslab_cap(seed % 3);
    Options options({cap == ISOSLAB_CAP_BELOW ? 87.5 : 11.5},
                    seed / 3 == 3 ? ISOSLAB_MARCHING_TETRAHEDRA : ISOSLAB_MARCHING_CUBES);
    options.cap = cap;
    options.connectivity = seed / 3 == 1 ? 26 : 6;
    const size_t shellsBefore = shellCount(context.contour(volume.c, options));
    options.fill_cavities = 1;
    options.slices_per_slab = seed % 4;
    const Mesh image = context.contour(volume.c, options);
    std::fill_n(volume.c.coordinates, 3, axis.data());
    const Mesh grid = context.contour(volume.c, options);
    EXPECT_LT(shellCount(image), shellsBefore);
    EXPECT_EQ(shellCount(image), shellCount(grid));
    EXPECT_EQ(image.triangleCount, grid.triangleCount);
    EXPECT_NEAR(image.area(), grid.area(), 0.01);
  }
}

TEST_P(EveryFinish, FillsACavityWithAllThatItHolds) {
  // A ball in the cavity of a larger one, and beside them a solid box with fewer samples than both.
  Volume volume({30, 17, 17}, ISOSLAB_UINT8, [](int x, int y, int z) {
    const double radius = std::hypot(x - 8, y - 8, z - 8);
    return radius < 2.5 || (radius > 5.5 && radius < 7.5) || (x > 18 && y > 5 && z > 5);
  });
  for (const bool byLabel : {false, true}) {
    Options options({byLabel ? 1 : 0.5});
    options.cap = ISOSLAB_CAP_ABOVE;
    options.by_label = byLabel;
    EXPECT_EQ(shellCount(context.contour(volume.c, options)), 4u);
    options.fill_cavities = 1;
    EXPECT_EQ(shellCount(context.contour(Reader(volume).volume, options)), 2u);
    options.largest_component = 1; // Components are measured as they were.
    EXPECT_NEAR(context.contour(volume.c, options).enclosedVolume(), 10.5 * 10.5 * 10.5, 5);
    options.largest_component = 0;
    options.smallest_component_size = 200;
    EXPECT_EQ(shellCount(context.contour(volume.c, options)), 2u);
  }
}

} // namespace
