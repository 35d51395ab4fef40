// The command's tests compare these steps with SciPy.
#include "Core/cuda_memory.h"
#include "prepared.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace {

class Preparing : public DeviceTest {
protected:
  Context reference{"reference"};

  // Lowers both budgets to the least that the call accepts.
  Prepared withLeastMemory(const isoslab_volume &volume, const Steps &steps, double slack = 1) {
    isoslab_set_host_budget(context, 1);
    isoslab_set_device_budget(context, 1);
    Prepared refused(context, volume, steps);
    if (refused.status != ISOSLAB_ERROR_BUDGET)
      return refused;
    uint64_t host = isoslab_last_report(context)->needed_host_bytes * slack;
    uint64_t device = isoslab_last_report(context)->needed_device_bytes * slack;
    isoslab_set_host_budget(context, host);
    isoslab_set_device_budget(context, device);
    Prepared result(context, volume, steps);
    EXPECT_LE(isoslab_last_report(context)->peak_host_bytes, host);
    EXPECT_LE(isoslab_last_report(context)->peak_device_bytes, device);
    return result;
  }
};
FOR_ALL_DEVICES(Preparing);

Steps everyStep() {
  Steps steps;
  steps.cropped({1, 0, 2}, {100, 17, 100}).within(8.3, 9.1, 6.4);
  steps.downsample = 2;
  steps.beam_hardening = steps.median = 1;
  steps.cupping = {{8, 9}, 7, 0.2, 0.1, 5};
  steps.smooth_sigma = 0.6;
  return steps;
}

Steps randomSteps(std::mt19937 &random, const Dims &dims) {
  Steps steps;
  auto chance = [&](unsigned in) { return random() % in == 0; };
  steps.downsample = chance(3) ? 2 + random() % 3 : 1;
  if (chance(2))
    steps.cropped({int64_t(random() % 3), int64_t(random() % 3), int64_t(random() % 3)},
                  {dims[0] - 3, dims[1], dims[2] - 2});
  if (chance(2))
    steps.within(dims[0] * 0.45, dims[1] * 0.55, 4.1 + random() % 9);
  steps.has_label = chance(4);
  steps.label = 7;
  steps.beam_hardening = !steps.has_label && chance(3);
  steps.cupping = {{5.5, 6}, 9, 0.3, -0.1, 2};
  steps.median = chance(3);
  steps.smooth_sigma = chance(2) ? 0.1 + (random() % 16) / 10.0 : 0;
  return steps;
}

TEST_P(Preparing, MatchesTheReferenceWithEveryFeatureAtOnce) {
  Volume volume = randomVolume({19, 18, 14}, ISOSLAB_INT16, 1);
  Prepared expected(reference, volume.c, everyStep());
  ASSERT_EQ(expected.error, "");
  EXPECT_EQ(Prepared(context, volume.c, everyStep()).samples, expected.samples);
  EXPECT_EQ(withLeastMemory(Served(volume).c, everyStep()).samples, expected.samples);
}

TEST_P(Preparing, RandomStepsGiveTheSameBytesUnderAnyBudget) {
  std::mt19937 random(2);
  for (unsigned round = 0; round < 60; round++) {
    SCOPED_TRACE(round);
    Dims dims = {int64_t(8 + random() % (round % 6 ? 40 : 300)), int64_t(8 + random() % 12),
                 int64_t(8 + random() % 14)};
    int components = round % 4 ? 1 : 3;
    Volume volume = randomVolume(dims, isoslab_type(round % 10), round, false, components);
    volume.c.component = components - 1;
    if (volume.c.type == ISOSLAB_FLOAT32)
      for (float odd : {NAN, -NAN, INFINITY, -INFINITY, -0.0F, 1e-42F})
        volume.as<float>()[random() % volume.sampleCount()] = odd;
    Steps steps = randomSteps(random, dims);
    Prepared expected(reference, volume.c, steps);
    ASSERT_EQ(expected.error, "");
    isoslab_release_memory(context);
    Served served(volume);
    Prepared actual = withLeastMemory(components == 1 && round % 3 ? served.c : volume.c, steps,
                                      round % 5 ? 1 : 1.3);
    ASSERT_EQ(actual.error, "");
    ASSERT_TRUE(actual.samples == expected.samples);
    ASSERT_EQ(actual.flags, expected.flags);
    EXPECT_LE(*std::max_element(served.reads.begin(), served.reads.end()), 1);
  }
}

TEST_P(Preparing, RowsOfLargeWidthsMatchTheReference) {
  Volume volume = randomVolume({2101, 6, 3}, ISOSLAB_UINT8, 3);
  for (int side : {1, 3}) {
    Steps steps;
    steps.downsample = side;
    steps.median = 1;
    steps.smooth_sigma = 1.4;
    const Prepared expected(reference, volume.c, steps);
    ASSERT_EQ(expected.error, "");
    EXPECT_TRUE(Prepared(context, volume.c, steps).samples == expected.samples);
  }
}

TEST(PreparingOnCpu, MatchesTheReferenceForEveryInstructionSet) {
  std::mt19937 random(3);
  const Dims dims = {90, 14, 11};
  for (unsigned round = 0; round < 20; round++) {
    const Volume volume = randomVolume(dims, isoslab_type(round % 10), round);
    const Steps steps = round ? randomSteps(random, dims) : everyStep();
    const Prepared expected(Context("reference"), volume.c, steps);
    ASSERT_EQ(expected.error, "");
    forEachInstructionSet([&] {
      EXPECT_TRUE(Prepared(Context("cpu"), volume.c, steps).samples == expected.samples) << round;
    });
  }
}

TEST_P(Preparing, RandomPiecesGiveTheBytesOfTheWhole) {
  std::mt19937 random(4);
  Dims dims = {61, 47, 25};
  Volume volume = randomVolume(dims, ISOSLAB_UINT8, 5);
  for (unsigned round = 0; round < 30; round++) {
    SCOPED_TRACE(round);
    Steps steps = randomSteps(random, dims);
    Prepared whole(context, volume.c, steps);
    Dims offset, start, size, from, length;
    for (int axis = 0; axis < 3; axis++) {
      offset[axis] = random() % whole.image.dims[axis];
      start[axis] = whole.image.start[axis] + offset[axis];
      size[axis] = 1 + random() % (whole.image.dims[axis] - offset[axis]);
    }
    isoslab_volume described = volume.c;
    described.preparation = &steps;
    described.samples = nullptr;
    ASSERT_EQ(isoslab_prepared_source(context, &described, start.data(), size.data(), from.data(),
                                      length.data()),
              ISOSLAB_OK);
    Volume piece(length, ISOSLAB_UINT8, [&](int x, int y, int z) {
      return volume.bytes.at(((z + from[2]) * dims[1] + y + from[1]) * dims[0] + x + from[0]);
    });
    std::copy(from.begin(), from.end(), piece.c.start);
    std::copy(dims.begin(), dims.end(), piece.c.whole_dims);
    Prepared part(context, piece.c, steps, &start, &size);
    ASSERT_EQ(part.error, "");
    for (size_t i = 0; i < part.flags.size(); i++) {
      int64_t x = i % size[0], y = i / size[0] % size[1], z = i / size[0] / size[1];
      ASSERT_EQ(part.at(x, y, z), whole.at(x + offset[0], y + offset[1], z + offset[2]));
      ASSERT_EQ(part.flags[i],
                whole.flags[whole.index(x + offset[0], y + offset[1], z + offset[2])]);
    }
  }
}

TEST_P(Preparing, DownsamplingKeepsALinearFieldInPlace) {
  Volume volume({20, 13, 11}, ISOSLAB_FLOAT64, [](int x, int y, int z) {
    return 2 * (7 - 0.25 * (y - 4)) + 3 * (8 + 0.5 * (x + 3)) + 5 * (9 + 2.0 * z);
  });
  isoslab_volume &c = volume.c;
  c.start[0] = 3, c.start[1] = -4;
  c.origin[0] = 7, c.origin[1] = 8, c.origin[2] = 9;
  c.spacing[0] = 0.5, c.spacing[1] = 0.25, c.spacing[2] = 2;
  c.direction[0] = c.direction[4] = 0, c.direction[1] = -1, c.direction[3] = 1;
  Steps steps;
  steps.border[0] = steps.border[2] = 1;
  steps.downsample = 4;
  Prepared small(context, c, steps);
  const isoslab_volume &image = small.image;
  ASSERT_EQ((Dims{image.dims[0], image.dims[1], image.dims[2]}), (Dims{4, 3, 2}));
  for (int i = 0; i < 24; i++) {
    int x = i % 4, y = i / 4 % 3, z = i / 12;
    EXPECT_EQ(small.at(x, y, z), 2 * (image.origin[0] - image.spacing[1] * y) +
                                     3 * (image.origin[1] + image.spacing[0] * x) +
                                     5 * (image.origin[2] + image.spacing[2] * z));
  }
}

TEST_P(Preparing, ASmoothedPointIsTheGaussian) {
  Volume point({15, 15, 15}, ISOSLAB_UINT8,
               [](int x, int y, int z) { return x == 7 && y == 7 && z == 7; });
  Steps steps;
  steps.smooth_sigma = 1.5;
  Prepared blurred(context, point.c, steps);
  for (int x = 1; x < 14; x++)
    EXPECT_NEAR(blurred.at(x, 5, 8),
                std::exp(-((x - 7) * (x - 7) + 5) / 4.5) / std::pow(4.5 * M_PI, 1.5), 1e-6);
}

TEST_P(Preparing, TheWidestGaussianMirrorsAShortAxisManyTimes) {
  Volume ramp({3, 2, 1}, ISOSLAB_UINT8, [](int x, int y, int) { return x + 4 * y; });
  Steps steps;
  steps.smooth_sigma = ISOSLAB_MAX_SIGMA;
  Prepared blurred(context, ramp.c, steps);
  for (int i = 0; i < 6; i++)
    EXPECT_NEAR(blurred.at(i % 3, i / 3, 0), 3, 1e-3);
}

TEST_P(Preparing, NoStepSeesWhatLiesOutsideTheCylinder) {
  auto isInside = [](double x, double y) { return std::hypot(x - 20.3, y - 17.7) <= 14.2; };
  Volume plug({40, 36, 9}, ISOSLAB_UINT8,
              [&](int x, int y, int) { return isInside(x, y) ? 200 : 0; });
  for (int side : {1, 2, 3}) {
    Steps steps;
    steps.within(20.3, 17.7, 14.2).downsample = side;
    steps.median = 1;
    steps.smooth_sigma = 2;
    Prepared result(context, plug.c, steps);
    for (int y = 0; y < 36 / side; y++) {
      for (int x = 0; x < 40 / side; x++) {
        bool inside = isInside(x * side + (side - 1) / 2.0, y * side + (side - 1) / 2.0);
        ASSERT_TRUE(!inside || std::abs(result.at(x, y, 1) - 200) < 1e-3);
        ASSERT_EQ(result.flags[result.index(x, y, 1)], inside ? 0 : ISOSLAB_POINT_HIDDEN);
      }
    }
  }
}

TEST_P(Preparing, ALabelThatTheTypeCannotHoldMatchesNothing) {
  Volume volume({256, 1, 1}, ISOSLAB_INT8, [](int x, int, int) { return x - 128; });
  for (auto [label, count] : {std::pair{-128.0, 1}, {127, 1}, {128, 0}, {261, 0}, {0.5, 0}}) {
    Steps steps;
    steps.has_label = 1;
    steps.label = label;
    Bytes found = Prepared(context, volume.c, steps).samples;
    EXPECT_EQ(std::count(found.begin(), found.end(), 255), count) << label;
  }
}

TEST_P(Preparing, ACropReadsOnlyItsSlices) {
  Volume volume = randomVolume({9, 8, 8}, ISOSLAB_UINT16, 6);
  Served served(volume);
  Prepared part(context, served.c, Steps().cropped({2, 1, 3}, {4, 99, 2}));
  EXPECT_EQ(served.reads, (std::vector<int>{0, 0, 0, 1, 1, 0, 0, 0}));
  EXPECT_EQ(part.image.dims[1], 7);
  EXPECT_EQ(part.at(3, 6, 1), volume.as<uint16_t>()[(4 * 8 + 7) * 9 + 5]);
}

TEST_P(Preparing, AResidentResultServesOnlyTheSameSteps) {
  Volume volume = randomVolume({19, 18, 14}, ISOSLAB_UINT8, 7);
  volume.c.handle = isoslab_new_handle();
  std::vector<Steps> variants(7, everyStep());
  variants[1].smooth_sigma = 0.55;
  variants[2].median = 0;
  variants[3].crop_start[2] = 1, variants[3].crop_dims[2] = 12;
  variants[4].cupping.a = 0.3;
  variants[5].cylinder_radius = 5;
  variants[6] = Steps();
  for (const Steps &steps : variants) {
    for (const Steps &next : {everyStep(), steps, steps})
      ASSERT_EQ(Prepared(context, volume.c, next).samples,
                Prepared(reference, volume.c, next).samples);
    EXPECT_EQ(isoslab_last_report(context)->uploaded_bytes, 0U);
  }
}

TEST_P(Preparing, AFailedReadOrACancelLeavesTheContextUsable) {
  Volume volume = randomVolume({19, 18, 14}, ISOSLAB_UINT8, 8);
  Served served(volume);
  served.readable = 9;
  EXPECT_TRUE(
      withLeastMemory(served.c, everyStep()).failsWith(ISOSLAB_ERROR_IO, "could not be read"));
  served.readable = 14;
  isoslab_set_progress(
      context, [](void *, double done) -> int { return done < 0.3; }, nullptr);
  EXPECT_EQ(Prepared(context, served.c, everyStep()).status, ISOSLAB_CANCELLED);
  isoslab_set_progress(context, nullptr, nullptr);
  EXPECT_EQ(Prepared(context, served.c, everyStep()).samples,
            Prepared(reference, volume.c, everyStep()).samples);
}

using PreparingDeviceMemory = DeviceTest;
FOR_DEVICES(PreparingDeviceMemory, "cuda");

TEST_P(PreparingDeviceMemory, RandomStepsUploadNothing) {
  std::mt19937 random(10);
  Context reference("reference");
  for (unsigned round = 0; round < 40; round++) {
    SCOPED_TRACE(round);
    Dims dims = {33, 21, 12};
    Volume volume = randomVolume(dims, isoslab_type(round % 10), round);
    CudaMemory samples(volume.bytes.size());
    CudaMemory::copy(samples.data, volume.bytes.data(), samples.size);
    isoslab_volume onDevice = volume.c;
    onDevice.samples = samples.data;
    onDevice.is_on_device = 1;
    Steps steps = round == 0   ? Steps()
                  : round == 1 ? Steps().cropped({1, 2, 3}, {9, 9, 9})
                               : randomSteps(random, dims);
    steps.cupping.radius *= round % 2;
    Prepared expected(reference, volume.c, steps), actual(context, onDevice, steps);
    ASSERT_EQ(actual.error, expected.error);
    ASSERT_TRUE(actual.samples == expected.samples);
    EXPECT_EQ(isoslab_last_report(context)->uploaded_bytes, 0U);

    Options options({49.5});
    options.cap = ISOSLAB_CAP_BELOW;
    options.largest_component = round % 3 == 0;
    onDevice.preparation = volume.c.preparation = &steps;
    if (expected.status == ISOSLAB_OK) {
      EXPECT_TRUE(sameBytes(context.contour(onDevice, options), referenceMesh(volume.c, options)));
    }
    options.by_label = 1;
    options.values[0] = 1;
    onDevice.preparation = nullptr;
    EXPECT_TRUE(
        failsWith(context.contour(onDevice, options), ISOSLAB_ERROR_ARGUMENT, "on the host"));
  }
}

TEST(PreparingBadInput, IsRefusedByName) {
  Volume volume = randomVolume({10, 10, 10}, ISOSLAB_UINT8, 9);
  Context context("cpu");
  const std::pair<std::string, std::function<void(Steps &)>> cases[] = {
      {"crop is empty",
       [](Steps &s) {
         s.cropped({10, 0, 0}, {5, 5, 5});
       }},
      {"crop is empty",
       [](Steps &s) {
         s.cropped({0, -5, 0}, {5, 5, 5});
       }},
      {"crop is empty",
       [](Steps &s) {
         s.cropped({0, 0, 0}, {5, 5, 0});
       }},
      {"crop is empty", [](Steps &s) { s.border[1] = 5; }},
      {"crop is empty", [](Steps &s) { s.border[1] = INT64_MAX; }},
      {"negative", [](Steps &s) { s.border[0] = -1; }},
      {"leaves nothing", [](Steps &s) { s.downsample = 11; }},
      {"from 1 to 64", [](Steps &s) { s.downsample = 0; }},
      {"sigma", [](Steps &s) { s.smooth_sigma = NAN; }},
      {"sigma", [](Steps &s) { s.smooth_sigma = 33; }},
      {"outside the image", [](Steps &s) { s.within(13, 13, 5); }},
      {"outside the image", [](Steps &s) { s.within(-1e300, 5, 5); }},
      {"radius", [](Steps &s) { s.within(5, 5, 0); }},
      {"not finite", [](Steps &s) { s.within(NAN, 5, 3); }},
      {"no cylinder was found", [](Steps &s) { s.cylinder = ISOSLAB_CYLINDER_AUTO; }},
      {"gains",
       [](Steps &s) {
         s.beam_hardening = 1, s.cupping = {{5, 5}, 5, -4, 4, 0};
       }},
      {"struct_size", [](Steps &s) { s.struct_size = 8; }}};
  for (const auto &[words, spoil] : cases) {
    Steps steps;
    spoil(steps);
    EXPECT_TRUE(Prepared(context, volume.c, steps).failsWith(ISOSLAB_ERROR_ARGUMENT, words));
  }
  Dims start = {5, 5, 5}, dims = {6, 1, 1};
  EXPECT_TRUE(Prepared(context, volume.c, Steps(), &start, &dims)
                  .failsWith(ISOSLAB_ERROR_ARGUMENT, "not a part"));
  std::fill_n(volume.c.whole_dims, 3, 20);
  EXPECT_TRUE(
      Prepared(context, volume.c, Steps()).failsWith(ISOSLAB_ERROR_ARGUMENT, "piece lacks"));
}

} // namespace
