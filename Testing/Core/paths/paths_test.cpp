// What isoslab_measure_paths() promises beyond its figures, which the command's tests check against
// SciPy and scikit-fmm.
#include "../support.h"
#include "../watcher.h"

#include <algorithm>

namespace {

isoslab_path_options poresBelow(double threshold) {
  isoslab_path_options options = isoslab_path_defaults();
  options.threshold = threshold;
  return options;
}

// The bytes of the figures; none after a failure.
Bytes pathsOf(isoslab_context *context, const isoslab_volume &volume,
              isoslab_status expected = ISOSLAB_OK, double threshold = 60) {
  const isoslab_path_options options = poresBelow(threshold);
  isoslab_paths *paths = nullptr;
  EXPECT_EQ(isoslab_measure_paths(context, &volume, &options, &paths), expected)
      << isoslab_error(context);
  EXPECT_EQ(paths != nullptr, expected == ISOSLAB_OK);
  const auto *first = reinterpret_cast<const unsigned char *>(paths);
  Bytes bytes(first, first + (paths ? sizeof *paths : 0));
  isoslab_paths_destroy(paths);
  return bytes;
}

constexpr Dims dims = {19, 14, 17};

class Paths : public DeviceTest {};
FOR_DEVICES(Paths, "cpu", "cuda", "opencl");

} // namespace

TEST_P(Paths, KeepATightBudgetWithEveryFeatureAtOnce) {
  const Volume volume = randomVolume(dims, ISOSLAB_UINT8, 1);
  const Bytes expected = pathsOf(Context("reference"), volume.c);
  EXPECT_EQ(pathsOf(context, volume.c), expected);
  isoslab_set_host_budget(context, 1);
  pathsOf(context, volume.c, ISOSLAB_ERROR_BUDGET);
  isoslab_set_host_budget(context, isoslab_last_report(context)->needed_host_bytes);
  pathsOf(context, volume.c, ISOSLAB_ERROR_BUDGET); // the solver wants room as well
  const uint64_t budget = isoslab_last_report(context)->needed_host_bytes + (64 << 10);
  isoslab_set_host_budget(context, budget);
  EXPECT_EQ(pathsOf(context, volume.c), expected);
  EXPECT_LE(isoslab_last_report(context)->peak_host_bytes, budget);
  EXPECT_GT(isoslab_last_report(context)->peak_host_bytes, 9 * volume.sampleCount());
  EXPECT_EQ(isoslab_host_budget(context), budget);
}

TEST(PathInputs, NarrowImagesAreChargedForWholeWordsOfSides) {
  const Volume volume = randomVolume({2, 300, 300}, ISOSLAB_UINT8, 1);
  const Context context("cpu");
  isoslab_set_host_budget(context, 1);
  pathsOf(context, volume.c, ISOSLAB_ERROR_BUDGET);
  EXPECT_GT(isoslab_last_report(context)->needed_host_bytes, 11 * volume.sampleCount());
}

TEST(PathInputs, HiddenAndCroppedComponentsOfAnyTypeAreAsNaN) {
  Volume values = randomVolume(dims, ISOSLAB_UINT8, 2);
  const Bytes flags = randomFlags(values.sampleCount(), 3);
  const auto at = [](int x, int y, int z) { return (z * dims[1] + y) * dims[0] + x; };
  const Context context("cpu");
  for (const int border : {0, 2}) {
    const Volume plain({dims[0] - 2 * border, dims[1] - 2 * border, dims[2] - 2 * border},
                       ISOSLAB_FLOAT64, [&](int x, int y, int z) -> double {
                         const auto index = at(x + border, y + border, z + border);
                         return flags[index] & ISOSLAB_POINT_HIDDEN ? NAN : values.bytes[index];
                       });
    isoslab_preparation crop = isoslab_preparation_defaults();
    std::fill_n(crop.border, 3, border);
    for (const isoslab_type type : {ISOSLAB_INT16, ISOSLAB_UINT64, ISOSLAB_FLOAT32}) {
      Volume pairs({2 * dims[0], dims[1], dims[2]}, type,
                   [&](int x, int y, int z) { return x % 2 ? values.bytes[at(x / 2, y, z)] : 0; });
      pairs.c.dims[0] = dims[0];
      pairs.c.start[2] = -5;
      pairs.c.component_count = 2;
      pairs.c.component = 1;
      pairs.c.point_flags = flags.data();
      pairs.c.preparation = border ? &crop : nullptr;
      EXPECT_EQ(pathsOf(context, pairs.c), pathsOf(context, plain.c)) << type << " " << border;
    }
  }
}

TEST(PathInputs, ProgressRisesAndCanCancel) {
  const Volume volume = randomVolume(dims, ISOSLAB_UINT8, 1);
  const Context context("cpu");
  Watcher watcher;
  isoslab_set_progress(context, Watcher::look, &watcher);
  const std::vector<double> &fractions = watcher.fractions;
  pathsOf(context, volume.c);
  EXPECT_TRUE(std::is_sorted(fractions.begin(), fractions.end()));
  EXPECT_EQ(fractions.back(), 1);
  isoslab_set_progress(
      context, [](void *, double fraction) -> int { return fraction < 0.3; }, nullptr);
  pathsOf(context, volume.c, ISOSLAB_CANCELLED);
}

TEST(PathInputs, BadOnesAreRefused) {
  Volume volume = randomVolume(dims, ISOSLAB_UINT8, 1);
  const Context context("cpu");
  pathsOf(context, volume.c, ISOSLAB_ERROR_ARGUMENT, NAN);
  volume.c.samples = nullptr;
  pathsOf(context, volume.c, ISOSLAB_ERROR_ARGUMENT);
  volume.c.read = [](void *, int64_t, int64_t, void *) { return ISOSLAB_ERROR_IO; };
  pathsOf(context, volume.c, ISOSLAB_ERROR_IO);
  std::fill_n(volume.c.dims, 3, 30000);
  pathsOf(context, volume.c, ISOSLAB_ERROR_BUDGET);
}

TEST(PathInputs, TheDefaultSideIsBelowUnlessAMaskWouldBeMostlyPore) {
  const Context context("cpu");
  isoslab_path_options options = poresBelow(60);
  options.pore = ISOSLAB_PHASE_DEFAULT;
  isoslab_paths *paths = nullptr;
  const Volume slit({10, 6, 6}, ISOSLAB_UINT8, [](int x, int, int) { return x < 2 ? 0 : 255; });
  ASSERT_EQ(isoslab_measure_paths(context, &slit.c, &options, &paths), ISOSLAB_OK);
  EXPECT_EQ(paths->wall_maximum, 2);
  isoslab_paths_destroy(paths);
  const Volume wall({10, 6, 6}, ISOSLAB_UINT8, [](int x, int, int) { return x < 8 ? 0 : 255; });
  EXPECT_TRUE(failsWith(isoslab_measure_paths(context, &wall.c, &options, &paths), context,
                        ISOSLAB_ERROR_ARGUMENT, "80.0%"));
}
