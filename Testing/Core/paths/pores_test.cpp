// What pore sizes and phases promise beyond their figures, which Python's tests check against SciPy
// and PoreSpy.
#include "../support.h"
#include "isoslab_pipeline.h"
#include "isoslab_pores.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace {

// Overlapping solid balls are 1, 2 or 3, and the pores between them 0.
Volume grains(Dims dims, unsigned seed, int count, isoslab_type type = ISOSLAB_UINT8) {
  std::mt19937 random(seed);
  std::vector<Vector> centres(count);
  for (Vector &centre : centres)
    for (int axis = 0; axis < 3; axis++)
      centre[axis] = static_cast<double>(random() % dims[axis]);
  return Volume(dims, type, [&](int x, int y, int z) {
    for (int i = 0; i < count; i++) {
      const Vector offset = Vector{1.0 * x, 1.0 * y, 1.0 * z} - centres[i];
      if (dot(offset, offset) < 1 + i % 5 * 4)
        return 1 + i % 3;
    }
    return 0;
  });
}

template <class T> void append(Bytes &bytes, const T *values, size_t count = 1) {
  const auto *first = reinterpret_cast<const unsigned char *>(values);
  bytes.insert(bytes.end(), first, first + count * sizeof *values);
}

isoslab_pore_size_options sizeOptions() {
  isoslab_pore_size_options options = isoslab_pore_size_defaults();
  options.threshold = 0.5;
  return options;
}

// The bytes of the figures and of the image; none after a failure.
Bytes sizesOf(isoslab_context *context, const Volume &volume,
              isoslab_pore_size_options options = sizeOptions(),
              isoslab_status expected = ISOSLAB_OK) {
  std::vector<float> image(volume.sampleCount(), -1);
  options.thickness = image.data();
  isoslab_pore_sizes *sizes = nullptr;
  EXPECT_EQ(isoslab_measure_pore_sizes(context, &volume.c, &options, &sizes), expected)
      << isoslab_error(context);
  Bytes bytes;
  if (sizes) {
    append(bytes, &sizes->radius_median);
    append(bytes, &sizes->breakthrough_radius);
    append(bytes, sizes->voxels, sizes->radius_count);
    append(bytes, sizes->drained_voxels, sizes->radius_count);
    append(bytes, image.data(), image.size());
  }
  isoslab_pore_sizes_destroy(sizes);
  return bytes;
}

Bytes phasesOf(isoslab_context *context, const Volume &volume,
               isoslab_status expected = ISOSLAB_OK) {
  const isoslab_phase_options options = isoslab_phase_defaults();
  isoslab_phases *phases = nullptr;
  EXPECT_EQ(isoslab_measure_phases(context, &volume.c, &options, &phases), expected)
      << isoslab_error(context);
  Bytes bytes;
  if (phases) {
    append(bytes, phases->phases, phases->phase_count);
    append(bytes, phases->contacts, phases->contact_count);
  }
  isoslab_phases_destroy(phases);
  return bytes;
}

// Sets the budgets that a refusal states, and checks that the call keeps them.
template <class Call> void expectSmallestBudgetsToServe(isoslab_context *context, Call call) {
  const Bytes expected = call(ISOSLAB_OK);
  isoslab_set_host_budget(context, 1);
  isoslab_set_device_budget(context, 1);
  call(ISOSLAB_ERROR_BUDGET);
  const isoslab_report needs = *isoslab_last_report(context);
  isoslab_set_host_budget(context, needs.needed_host_bytes);
  isoslab_set_device_budget(context, needs.needed_device_bytes);
  EXPECT_EQ(call(ISOSLAB_OK), expected);
  EXPECT_LE(isoslab_last_report(context)->peak_host_bytes, needs.needed_host_bytes);
  EXPECT_LE(isoslab_last_report(context)->peak_device_bytes, needs.needed_device_bytes);
  isoslab_set_host_budget(context, needs.needed_host_bytes - 1);
  call(ISOSLAB_ERROR_BUDGET);
}

class PoreSizes : public DeviceTest {};
FOR_DEVICES(PoreSizes, "cpu", "cuda", "opencl");
class Phases : public DeviceTest {};
FOR_DEVICES(Phases, "cpu", "cuda", "opencl");

} // namespace

TEST_P(PoreSizes, AreThoseOfReferenceForRandomJobs) {
  const Dims shapes[] = {{70, 21, 18}, {32, 30, 25}, {97, 60, 1}, {1, 40, 33}, {64, 1, 30}};
  const Vector spacings[] = {{1, 1, 1}, {0.3, 0.3, 0.3}, {1, 1, 2.5}, {0.7, -0.2, 0.31}};
  for (unsigned seed = 0; seed < 24; seed++) {
    Volume volume = grains(shapes[seed % 5], seed, seed % 3 ? 90 : 25);
    std::copy_n(spacings[seed % 4].begin(), 3, volume.c.spacing);
    const Bytes flags = randomFlags(volume.sampleCount(), seed);
    volume.c.point_flags = seed % 7 == 0 ? flags.data() : nullptr;
    isoslab_pore_size_options options = sizeOptions();
    options.radius_step = seed % 6 == 0 ? 0.25 : seed == 7 ? 0.01 : seed == 9 ? 2 : 1;
    options.inlet = static_cast<isoslab_inlet>(seed % 8);
    if (seed % 8 > 0 && seed % 8 < 7 && volume.c.dims[(seed % 8 - 1) / 2] == 1)
      options.inlet = ISOSLAB_INLET_ALL;
    ASSERT_EQ(sizesOf(context, volume, options), sizesOf(Context("reference"), volume, options))
        << seed;
  }
}

TEST_P(PoreSizes, KeepTheSmallestBudgetsWithEveryFeatureAtOnce) {
  const Volume volume = grains({35, 12, 11}, 1, 16);
  EXPECT_EQ(sizesOf(context, volume), sizesOf(Context("reference"), volume));
  expectSmallestBudgetsToServe(context, [&](isoslab_status status) {
    return sizesOf(context, volume, sizeOptions(), status);
  });
}

TEST(PoreSizeInputs, EveryInstructionSetGivesTheSameBytes) {
  const Volume volume = grains({70, 33, 20}, 2, 120);
  const Bytes expected = sizesOf(Context("reference"), volume);
  forEachInstructionSet([&] { EXPECT_EQ(sizesOf(Context("cpu"), volume), expected); });
}

TEST(PoreSizeInputs, RadiiBeyondTheTableLieFurtherApartAndReachTheLargest) {
  const Volume slit({801, 2, 1}, ISOSLAB_UINT8, [](int x, int, int) { return x % 800 == 0; });
  const isoslab_pore_size_options options = sizeOptions();
  isoslab_pore_sizes *sizes = nullptr;
  ASSERT_EQ(isoslab_measure_pore_sizes(Context("cpu"), &slit.c, &options, &sizes), ISOSLAB_OK);
  EXPECT_EQ(sizes->radius_count, size_t{ISOSLAB_MAX_RADII});
  EXPECT_EQ(sizes->radii[127], 128);
  EXPECT_EQ(sizes->radius_percentile_10, 400);
  EXPECT_EQ(sizes->breakthrough_radius, 400);
  isoslab_pore_sizes_destroy(sizes);
}

TEST(PoreSizeInputs, AChainStatesBudgetsThatServeItsMeasuresAndSizes) {
  const Volume volume = grains({40, 30, 50}, 3, 200);
  const isoslab_pore_size_options sizes = sizeOptions();
  isoslab_measure_options measure = isoslab_measure_defaults();
  measure.threshold = 0.5;
  isoslab_chain chain = isoslab_chain_defaults();
  chain.volume = &volume.c;
  chain.measure = &measure;
  chain.pore_sizes = &sizes;
  const Context context("cpu");
  expectSmallestBudgetsToServe(context, [&](isoslab_status status) {
    isoslab_result *result = nullptr;
    EXPECT_EQ(isoslab_run(context, &chain, &result), status) << isoslab_error(context);
    Bytes bytes;
    if (result)
      append(bytes, result->pore_sizes->voxels, result->pore_sizes->radius_count);
    isoslab_result_destroy(result);
    return bytes;
  });
}

TEST(PoreSizeInputs, BadOnesAreRefusedAndACallCanBeCancelled) {
  Volume volume = grains({20, 20, 1}, 1, 5);
  const Context context("cpu");
  const auto expectRefusal = [&](auto member, auto value, const char *words) {
    isoslab_pore_size_options options = sizeOptions();
    options.*member = value;
    sizesOf(context, volume, options, ISOSLAB_ERROR_ARGUMENT);
    EXPECT_NE(std::string(isoslab_error(context)).find(words), std::string::npos) << words;
  };
  expectRefusal(&isoslab_pore_size_options::radius_step, 0, "step between radii");
  expectRefusal(&isoslab_pore_size_options::contact_angle, 40, "does not wet");
  expectRefusal(&isoslab_pore_size_options::surface_tension, NAN, "surface tension");
  expectRefusal(&isoslab_pore_size_options::inlet, ISOSLAB_INLET_Z_MAX, "one voxel thick along z");
  isoslab_set_progress(
      context, [](void *, double fraction) -> int { return fraction < 0.5; }, nullptr);
  sizesOf(context, volume, sizeOptions(), ISOSLAB_CANCELLED);

  std::fill_n(volume.c.dims, 3, 1700);
  const isoslab_pore_size_options options = sizeOptions();
  isoslab_pore_sizes *sizes = nullptr;
  EXPECT_TRUE(failsWith(isoslab_measure_pore_sizes(context, &volume.c, &options, &sizes), context,
                        ISOSLAB_ERROR_LIMIT, "2^32"));
}

TEST_P(Phases, AreThoseOfReferenceForRandomJobs) {
  const Dims shapes[] = {{70, 11, 9}, {65, 40, 1}, {1, 20, 23}, {33, 1, 30}};
  for (unsigned seed = 0; seed < 10; seed++) {
    Volume volume = grains(shapes[seed % 4], seed, 60, static_cast<isoslab_type>(seed));
    volume.c.spacing[seed % 3] = 1.5;
    const Bytes flags = randomFlags(volume.sampleCount(), seed);
    volume.c.point_flags = seed % 3 == 0 ? flags.data() : nullptr;
    ASSERT_EQ(phasesOf(context, volume), phasesOf(Context("reference"), volume)) << seed;
  }
}

TEST_P(Phases, KeepTheSmallestBudgetsWithEveryFeatureAtOnce) {
  const Volume volume = grains({35, 6, 5}, 1, 12);
  EXPECT_EQ(phasesOf(context, volume), phasesOf(Context("reference"), volume));
  expectSmallestBudgetsToServe(
      context, [&](isoslab_status status) { return phasesOf(context, volume, status); });
}

TEST(Fronts, GiveTheTortuosityOfReferenceUnderEveryInstructionSet) {
  for (unsigned seed = 0; seed < 4; seed++) {
    Volume volume = grains(seed == 3 ? Dims{90, 70, 1} : Dims{30, 26, 22}, seed, 130);
    volume.c.spacing[seed % 3] = seed ? 0.13 : 1;
    const auto tortuosity = [&](const char *device) {
      isoslab_path_options options = isoslab_path_defaults();
      options.threshold = 0.5;
      isoslab_paths *paths = nullptr;
      const Context context(device);
      isoslab_set_threads(context, 1 + static_cast<int>(seed));
      EXPECT_EQ(isoslab_measure_paths(context, &volume.c, &options, &paths), ISOSLAB_OK);
      EXPECT_GT(paths->tortuosity[0], 1);
      Bytes bytes;
      append(bytes, paths);
      isoslab_paths_destroy(paths);
      return bytes;
    };
    const Bytes expected = tortuosity("reference");
    forEachInstructionSet([&] { EXPECT_EQ(tortuosity("cpu"), expected) << seed; });
  }
}
