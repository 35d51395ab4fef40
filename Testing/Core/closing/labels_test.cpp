#include "shells.h"

#include "isoslab_source.h"

#include <cstdlib>
#include <random>
#include <unistd.h>

namespace {

using Labels = DeviceTest;
FOR_ALL_DEVICES(Labels);
using RealScans = DeviceTest;
FOR_DEVICES(RealScans, "cpu", "cuda");

std::vector<double> labelsOf(Context &context, const isoslab_volume &volume) {
  double *labels = nullptr;
  size_t count = 0;
  EXPECT_EQ(isoslab_list_labels(context, &volume, &labels, &count), ISOSLAB_OK)
      << isoslab_error(context);
  std::vector<double> copy(labels, labels + count);
  isoslab_free(labels);
  return copy;
}

// Boxes of the labels 1, 5, -3 and 77, which overlap each other and run into the faces.
Volume boxes(isoslab_type type, unsigned seed) {
  Volume labels({26, 19, 17}, ISOSLAB_INT8, [](int, int, int) { return 0; });
  std::mt19937 random(seed);
  for (int label : {1, 5, -3, 77}) {
    const int x0 = int(random() % 24), y0 = int(random() % 17), z0 = int(random() % 15);
    for (int z = z0; z < std::min(z0 + 6, 17); z++)
      for (int y = y0; y < std::min(y0 + 7, 19); y++)
        std::fill_n(labels.as<int8_t>() + x0 + 26 * (y + 19 * z), std::min(9, 26 - x0), label);
  }
  return {{26, 19, 17}, type, [&](int x, int y, int z) {
            return labels.as<int8_t>()[x + 26 * (y + 19 * z)];
          }};
}

TEST_P(Labels, EachGetTheSurfaceOfTheirOwnImage) {
  for (unsigned seed = 0; seed < 8; seed++) {
    Volume volume = boxes(seed % 2 ? ISOSLAB_INT16 : ISOSLAB_FLOAT32, seed);
    volume.c.start[1] = -4;
    isoslab_preparation steps = isoslab_preparation_defaults();
    steps.smooth_sigma = seed & 2 ? 0.7 : 0;
    steps.median = seed == 3;
    steps.downsample = seed == 4 || seed == 7 ? 2 : 1;
    steps.border[0] = steps.border[2] = seed > 4;
    volume.c.preparation = &steps;
    Options options({77, 1, 2, -3, 5});
    options.by_label = 1;
    options.slices_per_slab = seed % 3;
    std::vector<Mesh> surfaces =
        surfacesOf(context, seed % 3 ? volume.c : Reader(volume).volume, options);
    for (size_t i = 0; i < surfaces.size(); i++) {
      Volume image({26, 19, 17}, ISOSLAB_UINT8, [&](int x, int y, int z) {
        double label = valueAt(volume.c.samples, volume.c.type, x + 26 * (y + 19 * z));
        return label == options.values[i] ? 255 : 0;
      });
      image.c.start[1] = -4;
      image.c.preparation = &steps;
      Options capped({127.5});
      capped.cap = ISOSLAB_CAP_ABOVE;
      Mesh expected = Context("cpu").contour(image.c, capped);
      std::vector<int32_t> labels(expected.triangleCount, int32_t(options.values[i]));
      expected.labels.assign(reinterpret_cast<unsigned char *>(labels.data()),
                             reinterpret_cast<unsigned char *>(labels.data() + labels.size()));
      ASSERT_TRUE(sameBytes(surfaces[i], expected)) << "seed " << seed << ", surface " << i;
      ASSERT_TRUE(isManifold(surfaces[i]));
    }
  }
}

TEST_P(Labels, ThatTouchShareAWallAndNothingLiesBetween) {
  Volume halves({8, 4, 5}, ISOSLAB_UINT16, [](int x, int, int) { return x < 3 ? 1 : 5; });
  Volume depths({8, 4, 5}, ISOSLAB_FLOAT32, [](int, int, int z) { return z; });
  isoslab_array carried = arrayOf(depths.c.samples, ISOSLAB_FLOAT32);
  halves.c.point_arrays = &carried;
  halves.c.point_array_count = 1;
  Options options({});
  options.withEverything().by_label = 1;
  Mesh mesh = context.contour(halves.c, options);
  ASSERT_TRUE(isManifold(mesh));
  EXPECT_EQ(shellCount(mesh), 2u);
  EXPECT_NEAR(mesh.enclosedVolume(), 7 * 3 * 4, 1e-9);
  for (size_t i = 0; i < 3 * mesh.triangleCount; i++) {
    size_t id = mesh.id(i / 3, i % 3);
    double label = valueAt(mesh.labels.data(), ISOSLAB_INT32, i / 3), x = mesh.point(id)[0];
    ASSERT_TRUE(label == 1 ? x <= 2.5 : label == 5 && x >= 2.5);
    ASSERT_EQ(valueAt(mesh.scalars.data(), ISOSLAB_UINT16, id), label);
    ASSERT_EQ(valueAt(mesh.arrays[0].data(), ISOSLAB_FLOAT32, id), mesh.point(id)[2]);
  }
}

TEST_P(Labels, CarryFlagsAndArraysFromHighSlices) {
  Volume volume({6, 5, 14}, ISOSLAB_UINT8, [](int, int, int z) { return z >= 9 ? 4 : 0; });
  Volume depths({6, 5, 14}, ISOSLAB_FLOAT32, [](int, int, int z) { return z; });
  Volume flags({5, 4, 13}, ISOSLAB_UINT8,
               [](int, int, int z) { return z == 12 ? ISOSLAB_CELL_HIDDEN : 0; });
  isoslab_array carried = arrayOf(depths.c.samples, ISOSLAB_FLOAT32);
  volume.c.point_arrays = &carried;
  volume.c.point_array_count = 1;
  volume.c.cell_flags = flags.bytes.data();
  Options options({4});
  options.by_label = 1;
  Mesh mesh = context.contour(volume.c, options);
  ASSERT_TRUE(isManifold(mesh));
  EXPECT_NEAR(mesh.enclosedVolume(), 5 * 4 * 3.5, 1e-9);
  for (size_t i = 0; i < mesh.pointCount; i++)
    ASSERT_EQ(valueAt(mesh.arrays[0].data(), ISOSLAB_FLOAT32, i), mesh.point(i)[2]);
}

TEST_P(Labels, EachKeepTheirLargestComponent) {
  const int row[] = {1, 0, 1, 1, 2, 2, 2, 0, 2};
  Volume volume({9, 3, 3}, ISOSLAB_UINT8, [&](int x, int, int) { return row[x]; });
  Options options({});
  options.by_label = options.largest_component = 1;
  Mesh mesh = context.contour(volume.c, options);
  EXPECT_EQ(shellCount(mesh), 2u);
  EXPECT_NEAR(mesh.enclosedVolume(), 4 * (2 + 3), 1e-5);
}

TEST_P(Labels, NameBudgetsThatSufficeForAllTheirPasses) {
  Volume volume({100, 96, 12}, ISOSLAB_UINT8, [](int x, int y, int) {
    return x < 9 ? 1 : y < 30 ? 2 : 3;
  });
  Reader reader(volume);
  for (const isoslab_volume &input : {volume.c, reader.volume})
    for (int largest : {0, 1}) {
      Options options({});
      options.by_label = 1;
      options.largest_component = largest;
      isoslab_set_host_budget(context, 1);
      isoslab_set_device_budget(context, 1);
      Mesh refused = context.contour(input, options);
      ASSERT_TRUE(failsWith(refused, ISOSLAB_ERROR_BUDGET, "smallest"));
      isoslab_set_host_budget(context, refused.report.needed_host_bytes);
      isoslab_set_device_budget(context, refused.report.needed_device_bytes);
      Mesh mesh = context.contour(input, options);
      EXPECT_TRUE(sameBytes(mesh, Context("cpu").contour(volume.c, options)));
      EXPECT_LE(mesh.report.peak_host_bytes, refused.report.needed_host_bytes);
    }
}

// Single samples and short rods of many labels all over the volume, around one large body.
Volume scattered(Dims dims, isoslab_type type, unsigned seed, int labelCount) {
  std::mt19937 random(seed);
  int label = 0;
  return {dims, type, [&](int x, int y, int z) {
            label = random() % 3 == 0 ? label : int(random() % 400);
            return x > 9 && x < 20 && y > 12 && z > 3 ? 1 : label <= labelCount ? label : 0;
          }};
}

TEST_P(Labels, ThatAreScatteredGetTheSurfaceOfTheirOwnImage) {
  const Dims dims = {37, 30, 21};
  for (unsigned seed = 0; seed < 24; seed++) {
    Volume volume = scattered(dims, seed % 2 ? ISOSLAB_UINT16 : ISOSLAB_FLOAT64, seed, 400);
    volume.c.start[2] = 5;
    volume.c.spacing[1] = seed % 5 ? 0.7 : -2;
    isoslab_preparation steps = isoslab_preparation_defaults();
    steps.border[2] = seed % 5 == 1;
    steps.border[0] = seed % 4 == 1 ? 2 : 0;
    steps.cylinder = seed % 7 == 3 ? ISOSLAB_CYLINDER_GIVEN : ISOSLAB_CYLINDER_NONE;
    steps.cylinder_centre[0] = steps.cylinder_centre[1] = steps.cylinder_radius = 16;
    volume.c.preparation = &steps;
    Bytes pointFlags = randomFlags(volume.sampleCount(), seed),
          cellFlags = randomFlags(volume.cellCount(), seed + 1);
    const bool hasFlags = seed % 4 == 2;
    volume.c.point_flags = hasFlags ? pointFlags.data() : nullptr;
    volume.c.cell_flags = hasFlags ? cellFlags.data() : nullptr;
    Options options({7, 1, 399, 7, 500, 2, 3});
    options.normals = seed % 3 ? ISOSLAB_NORMALS_FACES : ISOSLAB_NORMALS_GRADIENT;
    options.method = seed % 8 < 5 ? ISOSLAB_MARCHING_CUBES : ISOSLAB_MARCHING_TETRAHEDRA;
    options.precision = seed % 11 == 4 ? ISOSLAB_PRECISION_DOUBLE : ISOSLAB_PRECISION_AUTO;
    options.connectivity = seed % 16 < 8 ? 6 : 26;
    options.largest_component = seed == 0 || seed == 13 || seed == 18;
    options.smallest_component_size = seed == 4 || seed == 9 || seed == 14 || seed == 23 ? 2 : 0;
    options.cap = ISOSLAB_CAP_ABOVE;
    isoslab_contour_options capped = options;
    const double middle = 127.5;
    capped.isovalues = &middle;
    capped.isovalue_count = 1;
    options.by_label = 1;
    std::vector<Mesh> surfaces =
        surfacesOf(context, seed % 2 ? Reader(volume).volume : volume.c, options);
    for (size_t i = 0; i < surfaces.size(); i++) {
      Volume image(dims, ISOSLAB_UINT8, [&](int x, int y, int z) {
        double label = valueAt(volume.c.samples, volume.c.type, x + 37 * (y + 30 * z));
        return label == options.values[i] ? 255 : 0;
      });
      image.c = volume.c;
      image.c.samples = image.bytes.data();
      image.c.type = ISOSLAB_UINT8;
      Mesh expected = Context("cpu").contour(image.c, capped);
      surfaces[i].labels.clear();
      if (expected.triangleCount + surfaces[i].triangleCount > 0) {
        ASSERT_TRUE(sameBytes(surfaces[i], expected)) << "seed " << seed << ", surface " << i;
      }
    }
  }
}

TEST_P(Labels, InDistantPartsAreFilteredAsTheirOwnImage) {
  for (int seed = 0; seed < 6; seed++) {
    const int side = seed == 2 ? 2 : 1;
    const Dims dims = {150 * side + 1, 140 * side + 1, 40 * side};
    Volume volume(dims, ISOSLAB_UINT8, [&](int x, int y, int z) {
      const auto isNear = [&](Vector centre) {
        const Vector offset = Vector{double(x), double(y), double(z)} -
                              Vector{centre[0] * side, centre[1] * side, centre[2] * side};
        return dot(offset, offset) < 11 * side * side;
      };
      return isNear({1, 70, 1}) || isNear({150, 64, 39}) || isNear({80, 139, 9.0 + seed}) ||
                     (x == 70 && y == 0 && z == 20)
                 ? 255
                 : 0;
    });
    isoslab_preparation steps = isoslab_preparation_defaults();
    steps.smooth_sigma = seed == 1 || seed == 2 ? 0 : 0.6;
    steps.median = seed == 1 || seed == 3;
    steps.downsample = side;
    steps.cylinder = seed == 4 ? ISOSLAB_CYLINDER_GIVEN : ISOSLAB_CYLINDER_NONE;
    steps.cylinder_centre[0] = steps.cylinder_radius = 75;
    steps.cylinder_centre[1] = 70;
    volume.c.preparation = &steps;
    Bytes flags = randomFlags(volume.cellCount(), seed);
    volume.c.cell_flags = seed == 5 ? flags.data() : nullptr;
    Options capped({127.5}), options({255});
    capped.cap = ISOSLAB_CAP_ABOVE;
    capped.normals = options.normals = seed % 2 ? ISOSLAB_NORMALS_FACES : ISOSLAB_NORMALS_GRADIENT;
    options.by_label = options.slices_per_slab = 1;
    Mesh mesh = context.contour(seed == 3 ? Reader(volume).volume : volume.c, options);
    mesh.labels.clear();
    EXPECT_GT(mesh.triangleCount, 100u);
    EXPECT_EQ(mesh.report.slab_count, 1u) << "the whole box was passed over, with seed " << seed;
    EXPECT_TRUE(sameBytes(mesh, Context("cpu").contour(volume.c, capped))) << "seed " << seed;
  }
}

TEST_P(Labels, AreReadAFewTimesUnderAnyBudget) {
  const Dims dims = {48, 40, 32};
  Volume grains(dims, ISOSLAB_UINT16, [](int x, int y, int z) {
    return (x / 8 + 6 * (y / 8) + 30 * (z / 8)) * 37 % 120 + 1;
  });
  Volume specks = scattered(dims, ISOSLAB_UINT16, 1, 150);
  for (const Volume *volume : {&grains, &specks}) {
    Options options({});
    options.withEverything().by_label = 1;
    const Mesh expected = Context("reference").contour(volume->c, options);
    ASSERT_GT(expected.triangleCount, 50000u);
    for (const auto &[budget, mostReads] : {std::pair{0, 2u}, std::pair{96 << 10, 6u}}) {
      Reader reader(*volume);
      isoslab_set_host_budget(context, budget);
      const Mesh mesh = context.contour(reader.volume, options);
      EXPECT_TRUE(sameBytes(mesh, expected));
      EXPECT_LE(reader.slicesRead.size(), mostReads * dims[2]);
      EXPECT_LE(mesh.report.peak_host_bytes, budget ? uint64_t(budget) : UINT64_MAX);
    }
  }
}

TEST_P(Labels, SpanTheSamplesWholeType) {
  const std::pair<isoslab_type, std::vector<int64_t>> cases[] = {
      {ISOSLAB_UINT32, {1, 4000000000}},
      {ISOSLAB_INT64, {INT64_MIN, INT64_MAX - 1, INT64_MAX}},
      {ISOSLAB_UINT64, {(INT64_C(1) << 53) + 1, INT64_MIN, -2, -1}}};
  for (const auto &[type, labels] : cases)
    for (const bool hasFlags : {false, true}) {
      Volume volume({64, 64, 16}, type, [](int, int, int) { return 0; });
      const size_t size = isoslab_type_size(type), slice = size_t{64} * 64;
      for (size_t i = 0; i < slice * 3 * labels.size(); i++)
        memcpy(&volume.bytes[(i + slice) * size], &labels[i / slice / 3], size);
      Bytes flags(volume.sampleCount());
      volume.c.point_flags = hasFlags ? flags.data() : nullptr;
      int64_t *listed = nullptr;
      size_t count = 0;
      ASSERT_EQ(isoslab_list_wide_labels(context, &volume.c, &listed, &count), ISOSLAB_OK);
      EXPECT_EQ(std::vector<int64_t>(listed, listed + count), labels);
      isoslab_free(listed);

      isoslab_contour_options options = isoslab_contour_defaults();
      options.by_label = options.with_scalars = 1;
      options.wide_labels = hasFlags ? labels.data() : nullptr;
      options.isovalue_count = hasFlags ? count : 0;
      isoslab_mesh *mesh = nullptr;
      ASSERT_EQ(isoslab_contour(context, &volume.c, &options, &mesh), ISOSLAB_OK);
      ASSERT_TRUE(mesh->wide_labels && !mesh->labels);
      for (size_t i = 0; i < mesh->triangle_count; i++) {
        const size_t index = i / (mesh->triangle_count / count);
        const size_t id = static_cast<int32_t *>(mesh->triangles)[3 * i];
        ASSERT_EQ(mesh->wide_labels[i], labels.at(index));
        ASSERT_EQ(memcmp(static_cast<char *>(mesh->scalars) + id * size, &labels[index], size), 0);
        ASSERT_NEAR(static_cast<float *>(mesh->points)[3 * id + 2], 2 + 3.0 * double(index), 1.5);
      }
      isoslab_mesh_destroy(mesh);
    }
}

TEST(LabelLists, AreDoublesOnlyWhereThoseAreExact) {
  Context context("cpu");
  Volume volume({2, 2, 2}, ISOSLAB_UINT64, [](int x, int, int) { return x * 0x1p63; });
  EXPECT_EQ(labelsOf(context, volume.c), std::vector<double>{0x1p63});
  Options chosen({-0x1p63, 0x1p63}); // the same bits, and only the second is a uint64
  chosen.by_label = 1;
  const std::vector<Mesh> surfaces = surfacesOf(context, volume.c, chosen);
  EXPECT_EQ(surfaces[0].triangleCount, 0u);
  EXPECT_NEAR(surfaces[1].enclosedVolume(), 0.5, 1e-9);
  volume.as<uint64_t>()[1]++;
  double *labels = nullptr;
  size_t count = 0;
  EXPECT_TRUE(failsWith(isoslab_list_labels(context, &volume.c, &labels, &count), context,
                        ISOSLAB_ERROR_LIMIT, "isoslab_list_wide_labels"));
}

TEST(LabelLists, HoldWhatTheCropShows) {
  Context context("cpu");
  Volume many({40, 30, 3}, ISOSLAB_INT32,
              [](int x, int y, int z) { return (x + 40 * y - 600) * 1000 * (z == 1); });
  std::vector<double> labels = labelsOf(context, Reader(many).volume);
  ASSERT_EQ(labels.size(), 1199u);
  EXPECT_TRUE(std::is_sorted(labels.begin(), labels.end()));
  EXPECT_EQ(labels.front(), -600000);

  isoslab_preparation steps = isoslab_preparation_defaults();
  steps.border[0] = 19;
  steps.border[1] = 14;
  many.c.preparation = &steps;
  Bytes flags(many.sampleCount());
  flags[1200 + 619] = ISOSLAB_POINT_HIDDEN;
  many.c.point_flags = flags.data();
  EXPECT_EQ(labelsOf(context, many.c), (std::vector<double>{-21000, -20000, 20000}));
}

TEST(LabelLists, RefuseWhatIsNoLabel) {
  Context context("cpu");
  Volume volume({3, 3, 3}, ISOSLAB_FLOAT32, [](int x, int, int) { return x / 2.0; });
  Options all({}), half({0.5}), one({1});
  all.by_label = half.by_label = one.by_label = 1;
  EXPECT_TRUE(failsWith(context.contour(volume.c, all), ISOSLAB_ERROR_ARGUMENT, "holds 0.5"));
  EXPECT_TRUE(failsWith(context.contour(volume.c, half), ISOSLAB_ERROR_ARGUMENT, "no label"));
  EXPECT_NEAR(context.contour(volume.c, one).enclosedVolume(), 2, 1e-9);
  Volume countless({300, 300, 2}, ISOSLAB_INT32, [](int x, int y, int) { return x + 300 * y; });
  EXPECT_TRUE(failsWith(context.contour(countless.c, all), ISOSLAB_ERROR_LIMIT, "65536 labels"));
  Reader broken(volume);
  broken.failFrom = 1;
  EXPECT_TRUE(failsWith(context.contour(broken.volume, one), ISOSLAB_ERROR_IO, "not be read"));
}

TEST_P(RealScans, GiveEachOrganOfTheFrogAClosedSurface) {
  const char *folder = std::getenv("ISOSLAB_DATA_DIR");
  const std::string path = std::string(folder ? folder : "") + "/volumes/frogtissue.mhd";
  if (access(path.c_str(), R_OK) != 0)
    GTEST_SKIP() << "ISOSLAB_DATA_DIR does not hold the frog";
  std::unique_ptr<isoslab_source, void (*)(isoslab_source *)> source(isoslab_source_create(),
                                                                     isoslab_source_destroy);
  ASSERT_EQ(isoslab_source_open(source.get(), path.c_str(), nullptr), ISOSLAB_OK);
  isoslab_volume volume = isoslab_volume_defaults();
  ASSERT_EQ(isoslab_source_volume(source.get(), &volume), ISOSLAB_OK);
  Bytes samples(volume.dims[0] * volume.dims[1] * volume.dims[2]);
  ASSERT_EQ(isoslab_source_read(source.get(), 0, volume.dims[2], samples.data()), ISOSLAB_OK);
  // A label has a point towards each neighbour that differs, and one on each voxel at a face.
  std::array<uint64_t, 256> counts{}, pointCounts{};
  const int64_t *dims = volume.dims, steps[3] = {1, dims[0], dims[0] * dims[1]};
  for (int64_t at = 0; at < int64_t(samples.size()); at++) {
    bool isAtFace = false;
    for (int axis = 0; axis < 3 && samples[at]; axis++) {
      const int64_t index = at / steps[axis] % dims[axis];
      isAtFace |= index == 0 || index + 1 == dims[axis];
      pointCounts[samples[at]] +=
          (index > 0 && samples[at - steps[axis]] != samples[at]) +
          (index + 1 < dims[axis] && samples[at + steps[axis]] != samples[at]);
    }
    pointCounts[samples[at]] += isAtFace;
    counts[samples[at]]++;
  }

  Options options(labelsOf(context, volume));
  ASSERT_EQ(options.values.size(), size_t(255 - std::count(counts.begin(), counts.end(), 0)));
  options.by_label = 1;
  std::vector<Mesh> organs = surfacesOf(context, volume, options);
  for (size_t i = 0; i < organs.size(); i++) {
    const auto label = size_t(options.values[i]);
    SCOPED_TRACE(label);
    EXPECT_EQ(organs[i].pointCount, pointCounts[label]);
    if (organs[i].triangleCount < 100000) { // sorting the largest ones' edges takes long
      EXPECT_TRUE(isClosed(organs[i]));
    }
    if (counts[label] > 5000) { // specks lose most of their volume with their corners
      EXPECT_NEAR(organs[i].enclosedVolume() / 1.5 / double(counts[label]), 1, 0.1);
    }
  }
}

} // namespace
