#include "Core/face_normals.h"
#include "isoslab_patches.h"
#include "shells.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace {

using Caps = DeviceTest;
FOR_ALL_DEVICES(Caps);
using FastCaps = DeviceTest;
FOR_DEVICES(FastCaps, "cpu", "cuda", "opencl");

double boxVolume(const Dims &dims) {
  return double((dims[0] - 1) * (dims[1] - 1) * (dims[2] - 1));
}

testing::AssertionResult normalsFaceOutward(const Mesh &mesh) {
  for (size_t i = 0; i < 3 * mesh.triangleCount; i++)
    if (!(dot(mesh.areaVector(i / 3), mesh.normal(mesh.id(i / 3, i % 3))) > 0))
      return testing::AssertionFailure() << "a normal of triangle " << i / 3 << " faces inward";
  return testing::AssertionSuccess();
}

TEST_P(Caps, CloseRandomVolumesIntoManifoldsThatFillTheBox) {
  unsigned seed = 0;
  for (Dims dims : {Dims{2, 2, 2}, {2, 7, 3}, {9, 2, 5}, {7, 6, 5}, {31, 4, 2}, {64, 3, 4}})
    for (isoslab_method method : bothMethods) {
      Volume volume = randomVolume(dims, ISOSLAB_UINT8, seed++);
      Options options({49.5}, method);
      double filled = 0;
      for (isoslab_cap cap : bothCaps) {
        options.cap = cap;
        options.connectivity = (cap == ISOSLAB_CAP_ABOVE) == (seed % 4 == 1) ? 6 : 26;
        Mesh mesh = context.contour(volume.c, options);
        ASSERT_TRUE(isManifold(mesh)) << "seed " << seed << ", cap " << cap;
        EXPECT_GT(mesh.enclosedVolume(), 0);
        filled += mesh.enclosedVolume();
        for (size_t i = 0; i < mesh.triangleCount; i++)
          ASSERT_GT(dot(mesh.areaVector(i), mesh.areaVector(i)), 0);
      }
      EXPECT_NEAR(filled, boxVolume(dims), 1e-4);
    }
}

// Tells from positions alone where each triangle lies: in a face of the box, in another plane of
// samples, or within a cell.
void expectPatchesByPlace(Context &context, const isoslab_volume &volume, Options &options) {
  options.with_patches = 1;
  isoslab_mesh *made = nullptr;
  const isoslab_status status = isoslab_contour(context, &volume, &options, &made);
  ASSERT_EQ(status, ISOSLAB_OK) << isoslab_error(context);
  ASSERT_EQ(made->cell_array_count, volume.cell_array_count + 1);
  const auto *patches = static_cast<const uint8_t *>(made->cell_arrays[volume.cell_array_count]);
  const auto *points = static_cast<const float *>(made->points);
  const auto *ids = static_cast<const int32_t *>(made->triangles);
  std::vector<size_t> counts(ISOSLAB_PATCH_COUNT);
  for (size_t i = 0; i < made->triangle_count; i++) {
    int expected = ISOSLAB_PATCH_WALL;
    for (int axis = 0; axis < 3; axis++) {
      const auto place = [&](int corner) { return points[3 * ids[3 * i + corner] + axis]; };
      if (place(0) == place(1) && place(0) == place(2) && place(0) == std::floor(place(0)))
        expected = place(0) == 0   ? ISOSLAB_PATCH_XMIN + 2 * axis
                   : place(0) == 7 ? ISOSLAB_PATCH_XMAX + 2 * axis
                                   : ISOSLAB_PATCH_CYLINDER;
    }
    counts[expected] += 1;
    EXPECT_EQ(patches[i], expected) << "triangle " << i;
  }
  EXPECT_EQ(std::count(counts.begin(), counts.end(), 0), 0);
  isoslab_mesh_destroy(made);
}

TEST_P(Caps, AreNamedForTheirPlaceInSpace) {
  Volume volume({8, 8, 8}, ISOSLAB_UINT8, [](int x, int y, int z) { return (x * y + z) % 3; });
  Bytes flags(volume.cellCount());
  flags[3 + 7 * 3 + 49 * 3] = ISOSLAB_CELL_HIDDEN;
  volume.c.cell_flags = flags.data();
  const isoslab_array carried = arrayOf(flags.data(), ISOSLAB_UINT8);
  volume.c.cell_arrays = &carried;
  volume.c.cell_array_count = 1;
  for (isoslab_method method : bothMethods)
    for (isoslab_cap cap : bothCaps) {
      Options options({0.7}, method);
      options.cap = cap;
      options.slices_per_slab = 3;
      expectPatchesByPlace(context, volume.c, options);
    }
  Options options({0.7}), labels({1, 2});
  options.cap = ISOSLAB_CAP_ABOVE;
  labels.by_label = 1;
  expectPatchesByPlace(context, volume.c, labels);

  isoslab_volume turned = volume.c;
  const double direction[9] = {0, 0, -1, 1, 0, 0, 0, 1, 0};
  std::copy_n(direction, 9, turned.direction);
  turned.origin[0] = 7;
  expectPatchesByPlace(context, turned, options);

  isoslab_volume rectilinear = volume.c, curvilinear = volume.c;
  const float rising[] = {0, 1, 2, 3, 4, 5, 6, 7}, falling[] = {7, 6, 5, 4, 3, 2, 1, 0};
  rectilinear.coordinates[0] = rectilinear.coordinates[2] = rising;
  rectilinear.coordinates[1] = falling;
  expectPatchesByPlace(context, rectilinear, options);
  std::vector<float> positions;
  for (int i = 0; i < 512; i++)
    positions.insert(positions.end(), {rising[i % 8], rising[i / 8 % 8], rising[i / 64]});
  curvilinear.positions = positions.data();
  expectPatchesByPlace(context, curvilinear, options);
}

Mesh cappedCell(Context &context, int corners, isoslab_cap cap, isoslab_method method,
                int connectivity) {
  Volume cell({2, 2, 2}, ISOSLAB_UINT8, [=](int x, int y, int z) {
    return (corners >> (x + 2 * y + 4 * z) & 1) == (cap == ISOSLAB_CAP_ABOVE);
  });
  Options options({0.5}, method);
  options.cap = cap;
  options.connectivity = connectivity;
  return context.contour(cell.c, options);
}

TEST_P(Caps, JoinEveryCaseOfOneCellAsTheConnectivitySays) {
  for (isoslab_cap cap : bothCaps)
    for (int corners = 1; corners < 255; corners++) {
      auto count = [=](int part) { return int((corners & part) == part); };
      int euler = 0; // corners less edges plus faces
      for (int corner = 0; corner < 8; corner++) {
        euler += count(1 << corner);
        for (int step : {1, 2, 4})
          euler -= corner & step ? 0 : count(1 << corner | 1 << (corner + step));
      }
      for (int face : {0x0f, 0xf0, 0x33, 0xcc, 0x55, 0xaa})
        euler += count(face);
      for (int connectivity : {6, 26}) {
        Mesh mesh = cappedCell(context, corners, cap, ISOSLAB_MARCHING_CUBES, connectivity);
        ASSERT_TRUE(isManifold(mesh)) << corners;
        ASSERT_EQ(int(mesh.pointCount) - int(mesh.triangleCount / 2),
                  connectivity == 6 ? 2 * euler : 2)
            << corners << ", cap " << cap << ", connectivity " << connectivity;
      }
    }
}

TEST_P(Caps, CloseEveryCaseOfOneCell) {
  for (isoslab_method method : bothMethods)
    for (isoslab_cap cap : bothCaps)
      for (int inside = 1; inside < 255; inside++) {
        Mesh mesh = cappedCell(context, inside, cap, method, 26);
        ASSERT_TRUE(isManifold(mesh)) << inside;
        ASSERT_LE(mesh.triangleCount, 36u) << "more than the lists have room for";
      }
}

TEST_P(Caps, GiveAnEighthOfABallItsVolumeAndArea) {
  const double radius = 19.3;
  Volume corner({22, 22, 22}, ISOSLAB_FLOAT32,
                [=](int x, int y, int z) { return radius - std::hypot(x, y, z); });
  const double ball = M_PI * std::pow(radius, 3) / 6, quarter = M_PI * radius * radius / 4;
  for (isoslab_normals normals : {ISOSLAB_NORMALS_GRADIENT, ISOSLAB_NORMALS_FACES}) {
    Options options({0});
    options.normals = normals;
    options.cap = ISOSLAB_CAP_ABOVE;
    Mesh above = context.contour(corner.c, options);
    EXPECT_NEAR(above.enclosedVolume() / ball, 1, 0.003);
    EXPECT_NEAR(above.area() / (5 * quarter), 1, 0.003);
    EXPECT_TRUE(normalsFaceOutward(above));
    options.cap = ISOSLAB_CAP_BELOW;
    Mesh below = context.contour(corner.c, options);
    EXPECT_NEAR(below.enclosedVolume() / (21 * 21 * 21 - ball), 1, 0.003);
    EXPECT_NEAR(below.area() / (6 * 21 * 21 - quarter), 1, 0.003);
    EXPECT_TRUE(normalsFaceOutward(below));
  }
}

TEST_P(Caps, GiveTheBoxOrNothingWhenAllIsOnePhase) {
  for (isoslab_type type : {ISOSLAB_UINT8, ISOSLAB_INT8, ISOSLAB_INT64, ISOSLAB_FLOAT32})
    for (double isovalue : {-HUGE_VAL, -1e30, -1.0, 0.0, 100.0, 1e30})
      for (isoslab_cap cap : bothCaps) {
        Volume volume = randomVolume({5, 4, 3}, type, 1);
        Options options({isovalue});
        options.withEverything().cap = cap;
        Mesh mesh = context.contour(volume.c, options);
        ASSERT_TRUE(isManifold(mesh));
        bool is_filled = (isovalue <= 0) == (cap == ISOSLAB_CAP_ABOVE);
        EXPECT_NEAR(mesh.enclosedVolume(), is_filled ? 24 : 0, 1e-9) << type << " " << isovalue;
        EXPECT_NEAR(mesh.area(), is_filled ? 52 : 0, 1e-9);
        EXPECT_TRUE(normalsFaceOutward(mesh));
      }
}

// Only its equally short diagonals may be others, since they are then the same from both sides.
TEST_P(Caps, LeaveAnInnerSurfaceItsPoints) {
  Volume ball = ballVolume(12, 4);
  Options options({0});
  Mesh open = context.contour(ball.c, options);
  options.cap = ISOSLAB_CAP_ABOVE;
  const Mesh closed = context.contour(ball.c, options);
  EXPECT_EQ(closed.points, open.points);
  EXPECT_EQ(closed.normals, open.normals);
  EXPECT_EQ(closed.triangleCount, open.triangleCount);
  EXPECT_NEAR(closed.enclosedVolume() / open.enclosedVolume(), 1, 0.005);
}

TEST_P(Caps, FaceOutwardOnMirroredAndCurvedGrids) {
  Volume wedge({7, 6, 5}, ISOSLAB_FLOAT32, [](int x, int y, int z) { return x + 0.3 * y - z; });
  Options options({1.45});
  Volume positions(
      {7, 6, 5}, ISOSLAB_FLOAT32, [](int, int, int) { return 0; }, 3);
  for (int i = 0; i < 7 * 6 * 5; i++) {
    const int index[3] = {i % 7, i / 7 % 6, i / 42};
    for (int axis = 0; axis < 3; axis++)
      positions.as<float>()[3 * i + axis] = float(index[axis] * (axis == 0 ? -2 : 1));
  }
  isoslab_volume mirrored = wedge.c, curved = wedge.c;
  mirrored.spacing[0] = -2;
  curved.positions = positions.c.samples;
  for (isoslab_cap cap : bothCaps)
    for (isoslab_normals normals : {ISOSLAB_NORMALS_GRADIENT, ISOSLAB_NORMALS_FACES}) {
      options.cap = cap;
      options.normals = normals;
      double plain = context.contour(wedge.c, options).enclosedVolume();
      for (const isoslab_volume &volume : {mirrored, curved}) {
        Mesh mesh = context.contour(volume, options);
        EXPECT_TRUE(isManifold(mesh));
        EXPECT_NEAR(mesh.enclosedVolume(), 2 * plain, 1e-3);
        for (size_t i = 0; i < mesh.pointCount; i++) { // both phases are convex
          const Vector within = cap == ISOSLAB_CAP_ABOVE ? Vector{-9, 3, 1} : Vector{-2, 2, 3};
          ASSERT_GT(dot(mesh.normal(i), mesh.point(i) - within), 0);
        }
      }
    }
}

TEST_P(Caps, HaveFaceNormalsThatFollowTheConnectivity) {
  Volume volume = randomVolume({9, 8, 7}, ISOSLAB_UINT8, 4);
  for (isoslab_cap cap : bothCaps)
    for (int connectivity : {6, 26}) {
      Options options({29.5, 69.5});
      options.cap = cap;
      options.connectivity = connectivity;
      options.normals = ISOSLAB_NORMALS_FACES;
      options.precision = ISOSLAB_PRECISION_DOUBLE;
      EXPECT_TRUE(normalsAverageFaces(context.contour(volume.c, options)));
    }
}

TEST_P(Caps, CloseAroundNanAndHiddenCells) {
  Volume solid({9, 9, 9}, ISOSLAB_FLOAT32, [](int, int, int) { return 1; });
  solid.as<float>()[2 + 9 * 2 + 81 * 3] = NAN;
  Bytes cellFlags(solid.cellCount()), pointFlags(solid.sampleCount());
  cellFlags[5 + 8 * 5 + 64 * 5] = ISOSLAB_CELL_HIDDEN;
  pointFlags[8] = ISOSLAB_POINT_HIDDEN;
  Options options({0});
  options.cap = ISOSLAB_CAP_ABOVE;
  options.slices_per_slab = 2;
  EXPECT_NEAR(context.contour(solid.c, options).enclosedVolume(), 512 - 8, 1e-9);
  solid.c.cell_flags = cellFlags.data();
  solid.c.point_flags = pointFlags.data();
  Mesh mesh = context.contour(solid.c, options);
  EXPECT_TRUE(isManifold(mesh));
  EXPECT_TRUE(normalsFaceOutward(mesh));
  EXPECT_EQ(shellCount(mesh), 3u);
  EXPECT_NEAR(mesh.enclosedVolume(), 512 - 8 - 1 - 1, 1e-9);
}

TEST_P(Caps, StayWatertightUnderRandomMasks) {
  for (isoslab_method method : bothMethods)
    for (isoslab_cap cap : bothCaps) {
      Volume volume = randomVolume({12, 9, 8}, ISOSLAB_FLOAT32, 3);
      for (size_t i = 0; i < volume.sampleCount(); i += 37)
        volume.as<float>()[i] = NAN;
      Options options({49.5}, method);
      options.cap = cap;
      EXPECT_TRUE(isWatertight(context.contour(volume.c, options)));
    }
}

TEST_P(Caps, CarryArraysOntoTheirPoints) {
  Volume volume = randomVolume({6, 5, 4}, ISOSLAB_UINT8, 2);
  Volume heights({6, 5, 4}, ISOSLAB_FLOAT32, [](int, int, int z) { return z; });
  Volume layers({5, 4, 3}, ISOSLAB_INT32, [](int, int, int z) { return z; });
  isoslab_array onPoints = arrayOf(heights.c.samples, ISOSLAB_FLOAT32),
                onCells = arrayOf(layers.c.samples, ISOSLAB_INT32);
  volume.c.point_arrays = &onPoints;
  volume.c.cell_arrays = &onCells;
  volume.c.point_array_count = volume.c.cell_array_count = 1;
  Options options({49.5});
  options.cap = ISOSLAB_CAP_BELOW;
  Mesh mesh = context.contour(volume.c, options);
  ASSERT_TRUE(isManifold(mesh));
  for (size_t i = 0; i < 3 * mesh.triangleCount; i++) {
    size_t id = mesh.id(i / 3, i % 3);
    double z = mesh.point(id)[2];
    EXPECT_NEAR(valueAt(mesh.arrays[0].data(), ISOSLAB_FLOAT32, id), z, 1e-6);
    EXPECT_NEAR(valueAt(mesh.arrays[1].data(), ISOSLAB_INT32, i / 3) + 0.5, z, 0.5);
  }
}

using Facet = std::array<Vector, 6>;
void addFacets(std::vector<Facet> &facets, const Mesh &mesh, bool withNormals) {
  ASSERT_TRUE(isSound(mesh));
  for (size_t i = 0; i < mesh.triangleCount; i++) {
    facets.emplace_back();
    for (int corner = 0; corner < 3; corner++) {
      facets.back()[corner] = mesh.point(mesh.id(i, corner));
      facets.back()[3 + corner] = withNormals ? mesh.normal(mesh.id(i, corner)) : Vector{};
    }
  }
  std::sort(facets.begin(), facets.end());
}

TEST_P(Caps, OfPiecesAddUpToTheWhole) {
  const Dims dims = {9, 8, 7};
  Volume whole = randomVolume(dims, ISOSLAB_UINT8, 5);
  Options options({49.5});
  options.cap = ISOSLAB_CAP_ABOVE;
  for (int ghosts : {0, 1})
    for (int axis = 0; axis < 3; axis++) {
      std::vector<Facet> expected, joined;
      addFacets(expected, context.contour(whole.c, options), ghosts);
      for (bool isUpper : {false, true}) {
        Dims start{}, size = dims;
        start[axis] = isUpper ? 3 - ghosts : 0;
        size[axis] = isUpper ? dims[axis] - start[axis] : 4 + ghosts;
        Volume piece(size, ISOSLAB_UINT8, [&](int x, int y, int z) {
          return whole.bytes[x + start[0] + 9 * (y + start[1] + 8 * (z + start[2]))];
        });
        Volume flags({size[0] - 1, size[1] - 1, size[2] - 1}, ISOSLAB_UINT8,
                     [&](int x, int y, int z) {
                       return (Dims{x, y, z}[axis] + start[axis] >= 3) != isUpper;
                     });
        std::copy(start.begin(), start.end(), piece.c.start);
        std::copy(dims.begin(), dims.end(), piece.c.whole_dims);
        piece.c.cell_flags = ghosts ? flags.bytes.data() : nullptr;
        addFacets(joined, context.contour(piece.c, options), ghosts);
      }
      EXPECT_TRUE(joined == expected) << "axis " << axis << ", " << ghosts << " ghost layers";
    }
}

TEST_P(Caps, AreTheSameWhenStreamedOrCounted) {
  Volume volume = randomVolume({11, 7, 9}, ISOSLAB_UINT16, 6);
  Options options({30.5, 60.5});
  options.cap = ISOSLAB_CAP_BELOW;
  Mesh expected = referenceMesh(volume.c, options);

  isoslab_contour_stream *stream = nullptr;
  ASSERT_EQ(isoslab_contour_begin(context, &options, 0, 8, &stream), ISOSLAB_OK);
  for (int64_t layerCount : {3, 1, 4})
    isoslab_contour_add(stream, &volume.c, layerCount);
  isoslab_mesh *mesh = nullptr;
  isoslab_status status = isoslab_contour_end(stream, &mesh);
  EXPECT_TRUE(sameBytes(context.collect(status, mesh, volume.c), expected));

  options.slices_per_slab = 3;
  Reader reader(volume);
  std::vector<Mesh> surfaces = surfacesOf(context, reader.volume, options);
  options.count_only = 1;
  EXPECT_EQ(context.contour(volume.c, options).triangleCount, expected.triangleCount);
  for (size_t i = 0; i < 2; i++) {
    Options one({options.values[i]});
    one.cap = options.cap;
    EXPECT_TRUE(sameBytes(surfaces[i], referenceMesh(volume.c, one)));
  }
}

TEST_P(FastCaps, EqualTheReferenceOnRandomJobs) {
  std::mt19937 random(1);
  const int widths[] = {2, 3, 29, 30, 31, 32, 33, 61, 62, 63, 64, 65, 93, 126, 130, 200};
  for (unsigned seed = 0; seed < 96; seed++) {
    Dims dims = {widths[seed % 16], int64_t(2 + random() % 6), int64_t(2 + random() % 7)};
    isoslab_type type = random() % 2 ? ISOSLAB_FLOAT32 : isoslab_type(random() % 10);
    Volume volume = randomVolume(dims, type, seed);
    for (int i = 0; i < 2 && type == ISOSLAB_FLOAT32 && seed % 3; i++)
      volume.as<float>()[random() % volume.sampleCount()] = NAN;
    Bytes pointFlags = randomFlags(volume.sampleCount(), seed),
          cellFlags = randomFlags(volume.cellCount(), seed + 1);
    volume.c.point_flags = random() % 4 ? nullptr : pointFlags.data();
    volume.c.cell_flags = random() % 4 ? nullptr : cellFlags.data();
    for (int axis = 0; axis < 3; axis++) {
      volume.c.start[axis] = random() % 4 == 0;
      volume.c.whole_dims[axis] = volume.c.start[axis] + dims[axis] + (random() % 4 == 0);
    }
    Options options({50, random() % 2 ? 0.5 : 98.5}, bothMethods[random() % 2]);
    options.cap = bothCaps[random() % 2];
    options.connectivity = seed / 16 % 2 ? 26 : 6;
    options.normals = isoslab_normals(random() % 3);
    options.with_gradients = random() % 3 == 0;
    options.wide_indices = random() % 4 == 0;
    options.slices_per_slab = random() % 4;
    ASSERT_TRUE(sameBytes(context.contour(volume.c, options), referenceMesh(volume.c, options)))
        << "seed " << seed;
  }
}

// Here no sample's neighbours hint at a cap, and rows start anywhere within a group of spans.
TEST_P(FastCaps, FindEveryFaceOfAWideBox) {
  for (int64_t width : {125, 126, 187, 188, 249, 311, 4100}) {
    Volume solid({width, width > 1000 ? 5 : 23, 6}, ISOSLAB_UINT8, [](int, int, int) { return 9; });
    Options options({5});
    options.cap = ISOSLAB_CAP_ABOVE;
    EXPECT_TRUE(sameBytes(context.contour(solid.c, options), referenceMesh(solid.c, options)))
        << width;
  }
}

// A whole group of spans whose cells have many triangles each.
TEST_P(FastCaps, CountTheDensestRow) {
  Volume row({4100, 2, 2}, ISOSLAB_UINT8, [](int x, int y, int z) { return (x + y + z) % 2; });
  for (isoslab_method method : bothMethods) {
    Options options({0.5}, method);
    options.cap = ISOSLAB_CAP_BELOW;
    options.connectivity = 26;
    Mesh mesh = context.contour(row.c, options);
    EXPECT_GT(mesh.triangleCount, 1u << 16);
    EXPECT_TRUE(isManifold(mesh));
  }
}

TEST(CapOptions, AreChecked) {
  Context context("cpu");
  Volume volume = randomVolume({3, 3, 3}, ISOSLAB_UINT8, 0);
  Options options({1});
  options.cap = isoslab_cap(3);
  EXPECT_TRUE(failsWith(context.contour(volume.c, options), ISOSLAB_ERROR_ARGUMENT, "cap is 3"));
  options.cap = ISOSLAB_CAP_ABOVE;
  isoslab_unstructured grid = isoslab_unstructured_defaults();
  isoslab_mesh *mesh = nullptr;
  isoslab_status status = isoslab_contour_unstructured(context, &grid, &options, &mesh);
  EXPECT_TRUE(failsWith(context.collect(status, mesh, volume.c), ISOSLAB_ERROR_ARGUMENT, "caps"));
}

} // namespace
