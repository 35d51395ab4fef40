// Contouring with a preparation, and with components chosen.
#include "shells.h"

#include <random>

namespace {

using Prepared = DeviceTest;
FOR_ALL_DEVICES(Prepared);

// What the call must equal: the image prepared beforehand, with the cylinder as hidden points.
Mesh inTwoSteps(const isoslab_volume &volume, const isoslab_contour_options &options) {
  Context context("cpu");
  isoslab_volume prepared = isoslab_volume_defaults();
  EXPECT_EQ(isoslab_describe_prepared(context, &volume, &prepared), ISOSLAB_OK);
  Bytes flags(prepared.dims[0] * prepared.dims[1] * prepared.dims[2]);
  Bytes samples(flags.size() * isoslab_type_size(prepared.type));
  EXPECT_EQ(isoslab_prepare(context, &volume, prepared.start, prepared.dims, samples.data(),
                            flags.data()),
            ISOSLAB_OK)
      << isoslab_error(context);
  prepared.samples = samples.data();
  prepared.point_flags = flags.data();
  return referenceMesh(prepared, options);
}

void setCylinder(isoslab_preparation &steps, double x, double y, double radius) {
  steps.cylinder = ISOSLAB_CYLINDER_GIVEN;
  steps.cylinder_centre[0] = x;
  steps.cylinder_centre[1] = y;
  steps.cylinder_radius = radius;
}

TEST_P(Prepared, EqualsPreparingFirstOnRandomJobs) {
  std::mt19937 random(2);
  for (unsigned seed = 0; seed < 24; seed++) {
    Dims dims = {int64_t(10 + random() % 70), int64_t(10 + random() % 6), 10};
    Volume volume = randomVolume(dims, seed % 2 ? ISOSLAB_UINT8 : ISOSLAB_FLOAT32, seed);
    isoslab_preparation steps = isoslab_preparation_defaults();
    steps.border[random() % 3] = random() % 3;
    steps.downsample = 1 + (random() % 4 == 0);
    steps.median = random() % 3 == 0;
    steps.smooth_sigma = random() % 3 ? 0 : 0.6;
    if (random() % 3)
      setCylinder(steps, double(random() % dims[0]) * 0.37 + 4, 5.3, 4.1 + double(random() % 40));
    volume.c.preparation = &steps;
    Options options({49.5, 45}, bothMethods[random() % 2]);
    options.cap = isoslab_cap(random() % 3);
    options.normals = isoslab_normals(random() % 3);
    options.slices_per_slab = random() % 4;
    Reader reader(volume);
    ASSERT_TRUE(sameBytes(context.contour(random() % 2 ? volume.c : reader.volume, options),
                          inTwoSteps(volume.c, options)))
        << "seed " << seed;
  }
}

TEST_P(Prepared, ClosesAlongTheCylinder) {
  Volume volume = randomVolume({40, 20, 4}, ISOSLAB_UINT8, 4);
  isoslab_preparation steps = isoslab_preparation_defaults();
  setCylinder(steps, 28.25, 7.5, 9.625); // it runs out of the image along y
  volume.c.preparation = &steps;
  int cellCount = 0;
  for (int y = 0; y < 19; y++)
    for (int x = 0; x < 39; x++)
      cellCount += std::hypot(std::abs(x + 0.5 - 28.25) + 0.5, std::abs(y + 0.5 - 7.5) + 0.5) <=
                   steps.cylinder_radius;
  Options options({49.5});
  double filled = 0;
  for (isoslab_cap cap : bothCaps) {
    options.cap = cap;
    options.connectivity = cap == ISOSLAB_CAP_ABOVE ? 6 : 26;
    Mesh mesh = context.contour(volume.c, options);
    EXPECT_TRUE(isManifold(mesh));
    filled += mesh.enclosedVolume();
  }
  EXPECT_NEAR(filled, 3 * cellCount, 1e-3);
}

TEST_P(Prepared, KeepsToTheSmallestBudgetsThatItNames) {
  Volume volume = randomVolume({40, 30, 24}, ISOSLAB_UINT8, 7);
  isoslab_preparation steps = isoslab_preparation_defaults();
  steps.smooth_sigma = 0.7;
  setCylinder(steps, 20, 15, 14);
  volume.c.preparation = &steps;
  Options options({49.5});
  options.cap = ISOSLAB_CAP_BELOW;
  Reader reader(volume);
  isoslab_set_host_budget(context, 1);
  isoslab_set_device_budget(context, 1);
  Mesh refused = context.contour(reader.volume, options);
  ASSERT_TRUE(failsWith(refused, ISOSLAB_ERROR_BUDGET, "smallest"));
  isoslab_set_host_budget(context, refused.report.needed_host_bytes);
  isoslab_set_device_budget(context, refused.report.needed_device_bytes);
  Mesh mesh = context.contour(reader.volume, options);
  EXPECT_TRUE(sameBytes(mesh, inTwoSteps(volume.c, options)));
  EXPECT_GT(mesh.report.slab_count, 1u);
  EXPECT_LE(mesh.report.peak_host_bytes, refused.report.needed_host_bytes);
  EXPECT_LE(mesh.report.peak_device_bytes, refused.report.needed_device_bytes);
}

TEST_P(Prepared, TakesTurnsWithPlainCallsOnOneHandle) {
  Volume volume = randomVolume({20, 12, 9}, ISOSLAB_UINT8, 8);
  volume.c.handle = isoslab_new_handle();
  isoslab_preparation steps = isoslab_preparation_defaults();
  steps.median = 1;
  setCylinder(steps, 9, 6, 6);
  isoslab_volume prepared = volume.c;
  prepared.preparation = &steps;
  Options options({49.5});
  for (int round = 0; round < 2; round++) {
    EXPECT_TRUE(sameBytes(context.contour(volume.c, options), referenceMesh(volume.c, options)));
    EXPECT_TRUE(sameBytes(context.contour(prepared, options), inTwoSteps(prepared, options)));
    Mesh again = context.contour(prepared, options);
    EXPECT_TRUE(sameBytes(again, inTwoSteps(prepared, options)));
    EXPECT_EQ(again.report.uploaded_bytes, 0u);
  }
}

// Cubes of side 4, 3 and 2; the last two touch at a corner, and the first lies on a face.
Volume cubes(bool areBright, int first = 0, int last = 2) {
  const int corners[3][4] = {{0, 2, 2, 4}, {7, 1, 1, 3}, {10, 4, 4, 2}};
  return {{14, 8, 9}, ISOSLAB_UINT8, [=](int x, int y, int z) {
            bool isWithin = false;
            for (int i = first; i <= last; i++) {
              const int *at = corners[i];
              isWithin |= std::min({x - at[0], y - at[1], z - at[2]}) >= 0 &&
                          std::max({x - at[0], y - at[1], z - at[2]}) < at[3];
            }
            return isWithin == areBright ? 200 : 0;
          }};
}

TEST_P(Prepared, KeepsTheLargestOrTheLargeComponents) {
  for (isoslab_cap cap : {ISOSLAB_CAP_NONE, ISOSLAB_CAP_ABOVE, ISOSLAB_CAP_BELOW}) {
    const bool areBright = cap != ISOSLAB_CAP_BELOW;
    Volume volume = cubes(areBright);
    auto keeps = [&](int largest, uint64_t size, int connectivity, int last) {
      Options options({100.5, 20.5});
      options.cap = cap;
      options.normals = ISOSLAB_NORMALS_FACES;
      options.connectivity = connectivity;
      Mesh expected = referenceMesh(cubes(areBright, 0, last).c, options);
      options.largest_component = largest;
      options.smallest_component_size = size;
      options.slices_per_slab = 2;
      return sameBytes(context.contour(Reader(volume).volume, options), expected);
    };
    EXPECT_TRUE(keeps(1, 0, 0, 0));
    EXPECT_TRUE(keeps(0, 8, 6, 2));
    EXPECT_TRUE(keeps(0, 9, 6, 1));
    EXPECT_TRUE(keeps(0, 35, 26, 2));
    EXPECT_TRUE(keeps(0, 36, 26, 0));
    EXPECT_TRUE(keeps(0, 65, 6, -1));
  }
}

TEST_P(Prepared, LeavesHiddenSamplesOutOfComponents) {
  Volume volume = cubes(true);
  Volume hidden({14, 8, 9}, ISOSLAB_UINT8,
                [](int x, int, int) { return x < 3 ? ISOSLAB_POINT_HIDDEN : 0; });
  volume.c.point_flags = hidden.bytes.data();
  Options options({100.5});
  options.cap = ISOSLAB_CAP_ABOVE;
  options.normals = ISOSLAB_NORMALS_NONE;
  Mesh expected = referenceMesh(cubes(true, 1, 1).c, options);
  options.largest_component = 1;
  EXPECT_TRUE(sameBytes(context.contour(volume.c, options), expected));
}

TEST_P(Prepared, WithEveryFeatureAtOnce) {
  Volume volume = randomVolume({9, 7, 5}, ISOSLAB_FLOAT32, 9);
  volume.as<float>()[100] = NAN;
  isoslab_preparation steps = isoslab_preparation_defaults();
  setCylinder(steps, 4, 3, 4.2);
  volume.c.preparation = &steps;
  Options options({49.5});
  options.withEverything().cap = ISOSLAB_CAP_BELOW;
  options.slices_per_slab = 2;
  EXPECT_TRUE(sameBytes(context.contour(volume.c, options), inTwoSteps(volume.c, options)));
}

TEST(PreparedCalls, RefuseWhatTheyCannotDo) {
  Context context("cpu");
  Volume volume = randomVolume({8, 8, 8}, ISOSLAB_UINT8, 0);
  Options options({49.5});
  auto refuses = [&](const isoslab_volume &input, const char *words) {
    return failsWith(context.contour(input, options), ISOSLAB_ERROR_ARGUMENT, words);
  };
  isoslab_preparation steps = isoslab_preparation_defaults();
  steps.downsample = 2;
  isoslab_volume flagged = volume.c, piece = volume.c;
  flagged.preparation = &steps;
  flagged.point_flags = volume.bytes.data();
  EXPECT_TRUE(refuses(flagged, "flags"));
  options.largest_component = 1;
  piece.whole_dims[0] = piece.whole_dims[1] = piece.whole_dims[2] = 9;
  EXPECT_TRUE(refuses(piece, "whole image"));

  isoslab_contour_stream *stream = nullptr;
  ASSERT_EQ(isoslab_contour_begin(context, &options, 0, 7, &stream), ISOSLAB_OK);
  EXPECT_EQ(isoslab_contour_add(stream, &volume.c, 7), ISOSLAB_ERROR_ARGUMENT);
  isoslab_contour_end(stream, nullptr);
  options.connectivity = 18;
  EXPECT_TRUE(refuses(volume.c, "6 or 26"));
}

TEST(PreparedCalls, WorkOnTheFirstDeviceOfAList) {
  Volume volume = randomVolume({8, 8, 12}, ISOSLAB_UINT8, 0);
  isoslab_preparation steps = isoslab_preparation_defaults();
  steps.median = 1;
  volume.c.preparation = &steps;
  Options options({49.5});
  Mesh mesh = Context("cpu,reference").contour(volume.c, options);
  EXPECT_TRUE(sameBytes(mesh, inTwoSteps(volume.c, options)));
  EXPECT_EQ(mesh.device, "cpu");
}

} // namespace
