// The same bytes on every device, budget, thread count, instruction set and number of ranks.
#include "fields.h"

#include "Core/cuda_memory.h"

#include <algorithm>

namespace {

class DistanceBytes : public DeviceTest {};
FOR_ALL_DEVICES(DistanceBytes);
class DistanceOnGpu : public DeviceTest {};
FOR_DEVICES(DistanceOnGpu, "cuda", "opencl");

uint64_t smallestDeviceBudget(isoslab_context *context, const isoslab_volume &volume,
                              const isoslab_distance_options &options) {
  isoslab_set_device_budget(context, 1);
  const Field refusal = distanceOf(context, volume, options);
  EXPECT_TRUE(failsWith(refusal, ISOSLAB_ERROR_BUDGET, "the smallest that works"));
  return refusal.report.needed_device_bytes;
}

TEST_P(DistanceBytes, ForRandomProblems) {
  const Dims shapes[] = {{37, 19, 21}, {64, 16, 8}, {70, 45, 1}, {1, 30, 17}, {33, 1, 9}};
  for (unsigned seed = 0; seed < 5 * problemKinds; seed++) {
    const Problem problem(seed, shapes[seed % 5]);
    const Field field = distanceOf(context, problem.volume.c, problem.options);
    ASSERT_TRUE(sameField(field, referenceField(problem.volume.c, problem.options))) << seed;
  }
}

TEST_P(DistanceBytes, AtTheLimitsOfSpeedAndSpacing) {
  Volume seed = oneNode({20, 12, 10}, {9, 3, 4});
  Volume speed({20, 12, 10}, ISOSLAB_FLOAT64, [](int x, int y, int z) {
    return std::ldexp(1, (x / 3 * 7 + y / 2 * 3 + z / 4) % 7 * 10 - 30);
  });
  isoslab_distance_options options = from(ISOSLAB_FROM_MASK);
  options.speed = &speed.c;
  for (const Vector spacing : {Vector{1000, 1, 1}, {1e-9, 1e-6, 1e-6}, {3e7, 1e6, 1e9}}) {
    setSpacing(seed.c, spacing);
    setSpacing(speed.c, spacing);
    const Field field = distanceOf(context, seed.c, options);
    EXPECT_TRUE(sameField(field, referenceField(seed.c, options)));
    EXPECT_LT(*std::max_element(field.values.begin(), field.values.end()), inf);
  }
}

TEST_P(DistanceBytes, ForAnyNumberOfRanks) {
  const std::vector<int64_t> splits[] = {{19}, {9, 10}, {8, 1, 10}, {0, 3, 0, 7, 9, 0}, {19, 0}};
  for (unsigned seed = 0; seed < (onGpu() ? 2 : 5) * problemKinds; seed++) {
    Problem problem(100 + seed, {21, 13, 19});
    problem.volume.c.start[2] = problem.options.points ? 0 : -4;
    ASSERT_TRUE(
        sameField(distanceOnRanks(GetParam(), splits[seed % 5], problem.volume.c, problem.options),
                  referenceField(problem.volume.c, problem.options)))
        << seed;
  }
}

TEST_P(DistanceBytes, WhenRanksDealOutColumnsInManyRounds) {
  const Problem problem(7, {90, 70, 12});
  const Field field =
      distanceOnRanks(GetParam(), {5, 3, 4}, problem.volume.c, problem.options, [](RankCall &call) {
        if (call.rank == 1)
          isoslab_set_host_budget(call.context, 100000);
      });
  EXPECT_TRUE(sameField(field, referenceField(problem.volume.c, problem.options)));
  EXPECT_GT(field.work.exchange_count, 6U);
}

// Rocks have short distances and lone seeds long ones, which the host finds in different ways.
TEST_P(DistanceBytes, ForExactTransformsNearAndFar) {
  for (unsigned seed = 0; seed < 8; seed++) {
    const Dims dims = seed % 2 ? Dims{37, 210, 3} : Dims{37, 3, 210};
    Volume volume = seed < 4 ? oneNode(dims, {30, 2, 1}) : randomVolume(dims, ISOSLAB_UINT8, seed);
    volume.c.spacing[seed % 3] = 1 + seed % 2;
    isoslab_distance_options options =
        from(seed < 4 ? ISOSLAB_FROM_MASK : ISOSLAB_FROM_LEVEL_SET, 2);
    options.exact = 1;
    options.is_unsigned = seed % 4 < 2;
    ASSERT_TRUE(
        sameField(distanceOf(context, volume.c, options), referenceField(volume.c, options)))
        << seed;
  }
}

class DistanceInPlace : public DeviceTest {};
FOR_DEVICES(DistanceInPlace, "cuda");

// Takes the first component.
isoslab_volume uploaded(isoslab_volume volume, const CudaMemory &memory) {
  const size_t size = isoslab_type_size(volume.type);
  Bytes packed(memory.size);
  for (size_t i = 0; i < static_cast<size_t>(volume.dims[0] * volume.dims[1] * volume.dims[2]); i++)
    std::copy_n(static_cast<const unsigned char *>(volume.samples) +
                    (i * volume.component_count + volume.component) * size,
                size, &packed[i * size]);
  CudaMemory::copy(memory.data, packed.data(), packed.size());
  volume.samples = memory.data;
  volume.is_on_device = volume.component_count = 1;
  volume.component = 0;
  return volume;
}

Field distanceInPlace(isoslab_context *context, const isoslab_volume &volume,
                      isoslab_distance_options options) {
  Field field;
  std::copy_n(volume.dims, 3, field.dims.begin());
  const size_t count = volume.dims[0] * volume.dims[1] * volume.dims[2];
  const CudaMemory samples(8 * count), speeds(8 * count), result(4 * count);
  const isoslab_volume onDevice = uploaded(volume, samples);
  const isoslab_volume speed = options.speed ? uploaded(*options.speed, speeds) : onDevice;
  options.speed = options.speed ? &speed : nullptr;
  options.keep_on_device = 1;
  field.status =
      isoslab_distance(context, &onDevice, &options, reinterpret_cast<float *>(result.data));
  field.error = isoslab_error(context);
  EXPECT_EQ(isoslab_last_report(context)->uploaded_bytes, 0U);
  if (field.status == ISOSLAB_OK) {
    field.values.resize(count);
    CudaMemory::copy(field.values.data(), result.data, result.size);
  }
  return field;
}

TEST_P(DistanceInPlace, GivesTheSameBytesWithEveryFeatureAtOnce) {
  const Dims shapes[] = {{37, 19, 11}, {64, 16, 8}, {70, 45, 1}, {1, 30, 17}, {33, 1, 9}};
  for (unsigned seed = 0; seed < 5 * problemKinds; seed++) {
    const Problem problem(seed, shapes[seed % 5]);
    if (problem.options.source <= ISOSLAB_FROM_NODES) {
      ASSERT_TRUE(sameField(distanceInPlace(context, problem.volume.c, problem.options),
                            referenceField(problem.volume.c, problem.options)))
          << seed;
    }
  }
}

TEST_P(DistanceInPlace, RefusesWhatTheHostRefusesInTheSameWords) {
  const Dims dims = {40, 5, 3};
  const auto spoilt = [&](double value) {
    return Volume(dims, ISOSLAB_FLOAT64,
                  [=](int x, int y, int) { return x > 33 && y ? value : x; });
  };
  const Volume ramp = spoilt(1), holed = spoilt(NAN), backwards = spoilt(-2);
  isoslab_distance_options beyond = from(ISOSLAB_FROM_LEVEL_SET, 99),
                           slowed = from(ISOSLAB_FROM_MASK);
  slowed.speed = &backwards.c;
  for (const auto &[volume, options] : {std::pair{holed.c, from(ISOSLAB_FROM_MASK)},
                                        std::pair{ramp.c, beyond}, std::pair{ramp.c, slowed}}) {
    const Field refusal = referenceField(volume, options);
    EXPECT_NE(refusal.error, "");
    EXPECT_TRUE(
        failsWith(distanceInPlace(context, volume, options), refusal.status, refusal.error));
  }
  beyond.keep_on_device = 1;
  EXPECT_TRUE(failsWith(distanceOf(context, ramp.c, beyond), ISOSLAB_ERROR_ARGUMENT, "must be on"));
}

TEST_P(DistanceOnGpu, GoesThroughInSlabs) {
  for (unsigned seed = 0; seed < 2 * problemKinds; seed++) {
    const Problem problem(200 + seed, {35, 18, 43});
    const uint64_t least = smallestDeviceBudget(context, problem.volume.c, problem.options);
    const uint64_t budget = least + (seed < problemKinds ? 0 : 70000);
    isoslab_set_device_budget(context, budget);
    const Field field = distanceOf(context, problem.volume.c, problem.options);
    ASSERT_TRUE(sameField(field, referenceField(problem.volume.c, problem.options))) << seed;
    EXPECT_GT(field.report.slab_count, 1U);
    EXPECT_LE(field.report.peak_device_bytes, budget);
  }
}

TEST_P(DistanceOnGpu, WorksBesideRanksWithSlabsAndOtherDevices) {
  for (const unsigned seed : {0, 3, 6}) {
    const Problem problem(seed, {35, 18, 43});
    const uint64_t least = smallestDeviceBudget(context, problem.volume.c, problem.options);
    const Field field = distanceOnRanks(
        GetParam(), {10, 20, 5, 8}, problem.volume.c, problem.options, [&](RankCall &call) {
          isoslab_set_device_budget(call.context, call.rank == 1 ? least + 15000 : 0);
          if (call.rank >= 2)
            isoslab_set_device(call.context, call.rank == 2 ? "cpu" : "reference");
        });
    EXPECT_TRUE(sameField(field, referenceField(problem.volume.c, problem.options))) << seed;
    EXPECT_GT(field.report.slab_count, 1U);
  }
}

TEST_P(DistanceOnGpu, TakesFourBytesANodeOrEightWithSpeeds) {
  const Volume seed = oneNode({128, 64, 64}, {}),
               speed = randomVolume({128, 64, 64}, ISOSLAB_UINT8, 1);
  isoslab_distance_options options = from(ISOSLAB_FROM_NODES);
  options.maximum_distance = 1e-3;
  for (const uint64_t bytes : {4, 8}) {
    options.speed = bytes == 8 ? &speed.c : nullptr;
    isoslab_set_device_budget(context, seed.sampleCount() * bytes * 21 / 20);
    const Field field = distanceOf(context, seed.c, options);
    EXPECT_EQ(field.error, "");
    EXPECT_EQ(field.report.slab_count, 1U);
  }
}

TEST_P(DistanceOnGpu, WithEveryFeatureAtOnce) {
  Volume ball = ballVolume(6, 2);
  const Volume speed({18, 9, 3}, ISOSLAB_FLOAT32,
                     [](int x, int y, int) { return x == 5 && y < 5 ? 0 : 2; });
  const Volume seed = oneNode({18, 9, 3}, {0, 0, 0});
  isoslab_distance_options times = from(ISOSLAB_FROM_NODES), exact = from(ISOSLAB_FROM_LEVEL_SET);
  times.speed = &speed.c;
  exact.exact = 1;
  EXPECT_TRUE(sameField(distanceOf(context, seed.c, times), referenceField(seed.c, times)));
  EXPECT_TRUE(sameField(distanceOf(context, ball.c, exact), referenceField(ball.c, exact)));
  isoslab_set_device_budget(context, smallestDeviceBudget(context, seed.c, times));
  EXPECT_TRUE(sameField(distanceOf(context, seed.c, times), referenceField(seed.c, times)));
}

// Large enough for whole batches of tiles.
TEST(DistanceOnCpu, IsTheSameForAnyThreadsAndInstructions) {
  for (const unsigned seed : {0, 1, 6}) {
    Problem problem(seed, {83, 60, 53});
    problem.options.speed = seed == 1 ? &problem.speed.c : nullptr;
    problem.options.maximum_distance = 0;
    const Field expected = referenceField(problem.volume.c, problem.options);
    for (const auto &[threads, simd] : {std::pair{1, ""}, {2, "avx2"}, {3, "plain"}}) {
      Context context("cpu");
      isoslab_set_threads(context, threads);
      setenv("ISOSLAB_SIMD", simd, 1);
      EXPECT_TRUE(sameField(distanceOf(context, problem.volume.c, problem.options), expected))
          << seed << simd;
      unsetenv("ISOSLAB_SIMD");
    }
  }
}

TEST(DistanceOnCpu, SkipsCleanTiles) {
  const Field field =
      distanceOf(Context("cpu"), oneNode({128, 64, 64}, {60, 30, 30}).c, from(ISOSLAB_FROM_NODES));
  EXPECT_GE(field.work.sweep_count, 8U);
  EXPECT_LT(field.work.tile_visit_count, field.work.sweep_count * 8 * 8 * 8 / 2);
}

TEST(DistanceOnCpu, VisitsTilesInPoresLessOftenThanSweepsDo) {
  const Dims dims = {128, 64, 96};
  const Volume pores(dims, ISOSLAB_UINT8, [](int x, int y, int z) {
    return std::sin(0.31 * x + 2 * std::sin(0.17 * z)) +
               std::sin(0.37 * y + 2 * std::sin(0.13 * x)) +
               std::sin(0.29 * z + 2 * std::sin(0.19 * y)) >
           0.6;
  });
  const Volume inlet(dims, ISOSLAB_UINT8, [](int x, int, int) { return x == 0; });
  isoslab_distance_options options = from(ISOSLAB_FROM_NODES);
  options.speed = &pores.c;
  Context context("cpu");
  isoslab_set_threads(context, 2);
  const Field field = distanceOf(context, inlet.c, options);
  // Ranks sweep over the whole grid, and here the first has all of it.
  const Field swept = distanceOnRanks("cpu", {dims[2], 0}, inlet.c, options);
  EXPECT_TRUE(sameField(field, swept));
  EXPECT_LT(field.work.tile_visit_count, swept.work.tile_visit_count);
}

// Hands out a volume's slices, each once and in order.
struct Reader {
  explicit Reader(const Volume &volume) : source(volume), c(volume.c) {
    c.samples = nullptr;
    c.read_user = this;
    c.read = [](void *user, int64_t first, int64_t count, void *samples) {
      auto *self = static_cast<Reader *>(user);
      const size_t size = self->source.bytes.size() / self->c.dims[2];
      EXPECT_EQ(first, self->next);
      self->next = first + count;
      self->calls++;
      memcpy(samples, &self->source.bytes[first * size], count * size);
      return ISOSLAB_OK;
    };
  }

  const Volume &source;
  isoslab_volume c;
  int64_t next = 0, calls = 0;
};

TEST(DistanceOnCpu, ReadsVolumesWithinTheSmallestHostBudget) {
  for (unsigned seed = 0; seed < 2 * problemKinds; seed++) {
    const Problem problem(300 + seed, {50, 40, 17});
    Reader volume(problem.volume), speed(problem.speed), inside(problem.inside);
    isoslab_distance_options options = problem.options;
    options.speed = options.speed ? &speed.c : nullptr;
    options.inside = options.inside ? &inside.c : nullptr;
    Context context("cpu");
    isoslab_set_host_budget(context, 1);
    const uint64_t least = distanceOf(context, volume.c, options).report.needed_host_bytes;
    isoslab_set_host_budget(context, least);
    const Field field = distanceOf(context, volume.c, options);
    ASSERT_TRUE(sameField(field, referenceField(problem.volume.c, problem.options))) << seed;
    EXPECT_LE(field.report.peak_host_bytes, least);
    EXPECT_TRUE(options.points || volume.calls > 1) << seed;
  }
}

TEST(DistanceOnCpu, TakesOneComponent) {
  Volume pairs = randomVolume({40, 5, 6}, ISOSLAB_FLOAT32, 3, false, 2);
  pairs.c.component = 1;
  const Volume second({40, 5, 6}, ISOSLAB_FLOAT32, [&](int x, int y, int z) {
    return pairs.as<float>()[((z * 5 + y) * 40 + x) * 2 + 1];
  });
  isoslab_distance_options options = from(ISOSLAB_FROM_LEVEL_SET, 3), plain = options;
  options.speed = &pairs.c;
  plain.speed = &second.c;
  EXPECT_TRUE(
      sameField(distanceOf(Context("cpu"), pairs.c, options), referenceField(second.c, plain)));
}

TEST(DistanceOnCpu, StatesTheFieldsSizeBeforehand) {
  const Volume mask = oneNode({64, 10, 8}, {});
  isoslab_distance_options options = from(ISOSLAB_FROM_MASK);
  options.speed = &mask.c;
  uint64_t size = 0;
  EXPECT_EQ(isoslab_distance_field_size(Context("cpu"), &mask.c, &options, &size), ISOSLAB_OK);
  EXPECT_EQ(size, 640U * 8 * (4 + 4) + 640 * (8 + 2) / 8);
}

} // namespace
