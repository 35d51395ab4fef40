// Pore space against a flood fill, the contour's mesh and shapes with known answers.
#include "measured.h"

namespace {

class Measure : public DeviceTest {
protected:
  void expectAsFlooded(const Volume &volume, Pores pores) {
    Measured found(context, volume.c, pores, true);
    Flooded truth(volume, pores);
    ASSERT_EQ(found->component_count, truth.components.size());
    EXPECT_TRUE(found.labels == truth.labels);
    EXPECT_EQ(found->counted_voxels, truth.counted);
    EXPECT_EQ(found->porosity, truth.share([](auto &) { return true; }));
    EXPECT_EQ(found->isolated_porosity, truth.share([](auto &c) { return !c.isExposed; }));
    for (int axis = 0; axis < 3; axis++)
      EXPECT_EQ(found->connected_porosity[axis],
                truth.share([&](auto &c) { return (c.faces >> 2 * axis & 3) == 3; }));
    for (size_t k = 0; k < ISOSLAB_SIZE_CLASSES; k++)
      EXPECT_EQ(double(found->size_class_voxels[k]) / double(truth.counted),
                truth.share([&](auto &c) { return c.voxels >> k == 1; }));
    pores.slices_per_slab = 0;
    EXPECT_EQ(found.all(), Measured(Context("reference"), volume.c, pores).all());
    EXPECT_EQ(found.all(), Measured(context, volume.c, pores).all());
  }
};
FOR_ALL_DEVICES(Measure);

TEST_P(Measure, RandomVolumesEqualAFloodFill) {
  const int64_t widths[] = {1, 2, 31, 32, 33, 63, 64, 65, 129};
  std::mt19937 random(5);
  for (unsigned seed = 0; seed < 60; seed++) {
    SCOPED_TRACE(seed);
    Dims dims{widths[seed % 9], int64_t(1 + random() % 9), int64_t(1 + random() % 12)};
    Volume volume = streakyVolume(dims, isoslab_type(seed % 10), seed, seed % 4 ? 1 : 20);
    Bytes flags = randomFlags(volume.sampleCount(), seed);
    flags[0] = 0;
    volume.c.point_flags = seed % 7 < 2 ? flags.data() : nullptr;
    for (size_t i = 1; volume.c.type == ISOSLAB_FLOAT32 && i < volume.sampleCount(); i += 37)
      volume.as<float>()[i] = i % 3 ? NAN : INFINITY;
    Pores pores(double(5 + random() % 90), bothPhases[random() % 2], random() % 2 ? 6 : 26);
    pores.slices_per_slab = random() % 4;
    expectAsFlooded(volume, pores);
  }
}

TEST_P(Measure, SegmentedScansAndSlicesEqualTheReference) {
  unsigned seed = 0;
  for (Dims dims : {Dims{70, 9, 8}, Dims{70, 21, 1}, Dims{70, 1, 21}, Dims{1, 30, 21}}) {
    std::mt19937 random(++seed);
    Volume volume(dims, isoslab_type(2 * seed), [&](int, int, int) { return random() % 5 < 2; });
    volume.c.spacing[1] = 1.5;
    Pores pores(0.25, bothPhases[seed % 2], seed % 3 ? 6 : 26);
    pores.slices_per_slab = 3;
    expectAsFlooded(volume, pores);
    Measured found(context, volume.c, pores);
    EXPECT_EQ(found->dimension, seed == 1 ? 3 : 2);
    EXPECT_NE(found->surface_area, found->mesh_area);
    EXPECT_TRUE(std::isnan(found->reserved));
  }
}

TEST_P(Measure, WithEveryFeatureAtOnce) {
  Volume volume = streakyVolume({37, 5, 5}, ISOSLAB_FLOAT32, 1, 2);
  Bytes flags = randomFlags(volume.sampleCount(), 2);
  volume.c.point_flags = flags.data();
  Pores pores(0, ISOSLAB_PHASE_BELOW, 26);
  pores.use_otsu = 1;
  pores.slices_per_slab = 3;
  Measured found(context, volume.c, pores, true),
      expected(Context("reference"), volume.c, pores, true);
  EXPECT_EQ(found.all(), expected.all());
  EXPECT_EQ(found.labels, expected.labels);
}

TEST(MeasureOnCpu, MatchesTheReferenceForEveryInstructionSet) {
  const Context reference("reference"), cpu("cpu");
  for (unsigned seed = 0; seed < 10; seed++) {
    const Volume volume = streakyVolume({150, 7, 6}, isoslab_type(seed), seed, 2);
    const Pores pores(40, bothPhases[seed % 2], seed % 3 ? 6 : 26);
    const auto expected = Measured(reference, volume.c, pores).all();
    forEachInstructionSet([&] { EXPECT_EQ(Measured(cpu, volume.c, pores).all(), expected); });
  }
}

TEST_P(Measure, ThreadsShareLargeAndWindingComponents) {
  ASSERT_EQ(isoslab_set_threads(context, 5), ISOSLAB_OK);
  expectAsFlooded(streakyVolume({24, 90, 90}, ISOSLAB_UINT8, 3, 1), Pores(32));
  // Sheets that join only in the last slice, and a checkerboard, which has the most runs.
  Pores thin(0.5, ISOSLAB_PHASE_ABOVE);
  thin.slices_per_slab = 4;
  expectAsFlooded(
      Volume({70, 3, 11}, ISOSLAB_UINT8, [](int x, int, int z) { return x % 2 || z == 10; }), thin);
  expectAsFlooded(
      Volume({65, 7, 9}, ISOSLAB_UINT8, [](int x, int y, int z) { return (x + y + z + 1) % 2; }),
      thin);
}

TEST_P(Measure, EulerNumbersOfKnownShapes) {
  auto euler = [&](int connectivity, const std::function<double(int, int, int)> &shape) {
    Volume volume({21, 21, 21}, ISOSLAB_UINT8,
                  [&](int x, int y, int z) { return shape(x - 10, y - 10, z - 10); });
    return Measured(context, volume.c, Pores(0.5, ISOSLAB_PHASE_ABOVE, connectivity))->euler_number;
  };
  for (int c : {6, 26}) {
    EXPECT_EQ(euler(c, [](int, int, int) { return 1; }), 1);
    EXPECT_EQ(euler(c, [](int x, int y, int z) { return std::hypot(x, y, z) > 4; }), 2);
    EXPECT_EQ(euler(c, [](int x, int y, int z) { return std::hypot(std::hypot(x, z) - 7, y) < 3; }),
              0);
    EXPECT_EQ(euler(c, [](int x, int y, int z) { return x == y && y == z; }), c == 6 ? 21 : 1);
  }
}

TEST_P(Measure, TheAreaIsTheContoursInEveryType) {
  for (int type = 0; type < 10; type++) {
    Volume volume = streakyVolume({67, 9, 8}, isoslab_type(type), type, 2);
    const double spacing[] = {0.3, -2, 1.1}, sheared[] = {0.8, -0.6, 0.3, 0.6, 0.8, 0, 0, 0, 1};
    std::copy_n(spacing, 3, volume.c.spacing);
    std::copy_n(sheared, type % 2 ? 9 : 0, volume.c.direction);
    Bytes flags = randomFlags(volume.sampleCount(), type);
    volume.c.point_flags = type % 3 ? nullptr : flags.data();
    const double level = type % 4 ? 40.3 : 40;
    const double area = referenceMesh(volume.c, Options({level})).area();
    for (isoslab_phase phase : bothPhases) {
      Measured found(context, volume.c, Pores(level, phase));
      EXPECT_NEAR(found->surface_area, area, 1e-6 * area) << type;
      EXPECT_NEAR(found->specific_surface * double(found->counted_voxels) * 0.66, area,
                  1e-6 * area);
    }
  }
}

TEST_P(Measure, OnlyPoresThatGoThroughPercolate) {
  const double radius = 9, side = 48, length = 30, step = 1e-5;
  for (bool withCavity : {false, true}) {
    Volume volume({48, 48, 30}, ISOSLAB_FLOAT32, [&](int x, int y, int z) {
      double tube = std::hypot(x - 14.3, y - 15.1) - radius;
      return withCavity ? std::min(tube, std::hypot(x - 36, y - 36, z - 15) - 7.0) : tube;
    });
    std::fill_n(volume.c.spacing, 3, step);
    Measured found(context, volume.c, Pores(0));
    const double porosity = M_PI * radius * radius / (side * side);
    const double surface = 2 * M_PI * radius * (length - 1) * step * step;
    EXPECT_NEAR(found->percolating_porosity, porosity, 0.02 * porosity);
    EXPECT_NEAR(found->percolating_surface_area, surface, 0.01 * surface);
    EXPECT_EQ(found->connected_porosity[0] + found->connected_porosity[1], 0);
    EXPECT_EQ(found->connected_porosity[2], found->percolating_porosity);
    EXPECT_EQ(found->isolated_porosity > 0, withCavity);
  }
}

TEST_P(Measure, AThresholdBeyondTheTypeLeavesOnePhase) {
  for (isoslab_type type : {ISOSLAB_INT8, ISOSLAB_UINT8, ISOSLAB_INT64, ISOSLAB_FLOAT32})
    for (double level : {-1e300, 1e300})
      for (isoslab_phase phase : bothPhases)
        expectAsFlooded(randomVolume({66, 3, 3}, type, 1), Pores(level, phase));
}

TEST_P(Measure, APreparationEqualsItsOutputWithHiddenPoints) {
  Volume raw = streakyVolume({75, 40, 12}, ISOSLAB_UINT16, 4, 3);
  Steps steps = Steps().within(40.5, 18.25, 17).cropped({3, 1, 2}, {70, 38, 9});
  steps.smooth_sigma = 0.7;
  Prepared made(context, raw.c, steps);
  made.image.samples = made.samples.data();
  made.image.point_flags = made.flags.data();
  Served served(raw);
  served.c.preparation = &steps;
  Pores pores(0);
  pores.use_otsu = 1;
  pores.slices_per_slab = 2;
  Measured direct(context, served.c, pores);
  EXPECT_EQ(direct.all(), Measured(context, made.image, pores).all());
  EXPECT_NEAR(double(direct->counted_voxels), 9 * M_PI * 17 * 17, 50);
  EXPECT_EQ(direct->first_slice, 2);
}

TEST_P(Measure, FlagsFollowACrop) {
  Volume raw = randomVolume({20, 9, 7}, ISOSLAB_UINT8, 4);
  Volume cut({15, 6, 4}, ISOSLAB_FLOAT32, [&](int x, int y, int z) {
    int at = x + 2 + 20 * (y + 1 + 9 * (z + 3));
    return at % 11 ? float(raw.bytes[at]) : NAN;
  });
  Bytes flags(raw.sampleCount());
  for (size_t at = 0; at < flags.size(); at += 11)
    flags[at] = ISOSLAB_POINT_HIDDEN;
  Steps steps = Steps().cropped({2, 1, 3}, {15, 6, 4});
  raw.c.point_flags = flags.data();
  raw.c.preparation = &steps;
  EXPECT_EQ(Measured(context, raw.c, Pores(30)).all(), Measured(context, cut.c, Pores(30)).all());
  steps.downsample = 2;
  EXPECT_TRUE(Measured(context, raw.c, Pores(30)).failsWith(ISOSLAB_ERROR_ARGUMENT, "downsampled"));
}

TEST_P(Measure, TheSmallestBudgetsWorkAndAreKept) {
  for (isoslab_type type : {ISOSLAB_UINT8, ISOSLAB_FLOAT32}) {
    Volume volume = streakyVolume({100, 90, 14}, type, 6, 30);
    Pores pores(0);
    pores.use_otsu = 1;
    const bool withLabels = type == ISOSLAB_FLOAT32;
    Measured expected(context, volume.c, pores, withLabels);
    Context tight(GetParam());
    Served served(volume);
    isoslab_set_host_budget(tight, 1);
    isoslab_set_device_budget(tight, 1);
    ASSERT_TRUE(
        Measured(tight, served.c, pores, withLabels).failsWith(ISOSLAB_ERROR_BUDGET, "smallest"));
    const isoslab_report need = *isoslab_last_report(tight);
    isoslab_set_device_budget(tight, need.needed_device_bytes);
    isoslab_set_host_budget(tight, need.needed_host_bytes - 1);
    EXPECT_EQ(Measured(tight, served.c, pores, withLabels).status, ISOSLAB_ERROR_BUDGET);
    isoslab_set_host_budget(tight, need.needed_host_bytes);
    Measured found(tight, served.c, pores, withLabels);
    EXPECT_EQ(found.all(), expected.all());
    EXPECT_TRUE(found.labels == expected.labels);
    const isoslab_report *report = isoslab_last_report(tight);
    EXPECT_GT(report->slab_count, 4u);
    EXPECT_LE(report->peak_host_bytes, need.needed_host_bytes);
    EXPECT_LE(report->peak_device_bytes, need.needed_device_bytes);
  }
}

TEST_P(Measure, TooManyLabelsForTheBudgetTellOneThatWorks) {
  Volume board({40, 40, 200}, ISOSLAB_UINT8, [](int x, int y, int z) { return (x + y + z) % 2; });
  isoslab_set_host_budget(context, 2 * MiB);
  EXPECT_EQ(Measured(context, board.c, Pores(0.5))->component_count, 160000u);
  ASSERT_TRUE(Measured(context, board.c, Pores(0.5), true)
                  .failsWith(ISOSLAB_ERROR_BUDGET, "this many components"));
  EXPECT_LE(isoslab_last_report(context)->peak_host_bytes, 2 * MiB);
  isoslab_set_host_budget(context, isoslab_last_report(context)->needed_host_bytes);
  EXPECT_EQ(Measured(context, board.c, Pores(0.5), true).labels.end()[-2], 160000u);
}

TEST_P(Measure, BadInputIsRefusedAndTheContextStaysUsable) {
  Volume volume = randomVolume({8, 8, 8}, ISOSLAB_FLOAT32, 1);
  auto refuses = [&](const isoslab_volume &c, const Pores &pores, const char *words,
                     isoslab_status status = ISOSLAB_ERROR_ARGUMENT) {
    EXPECT_TRUE(Measured(context, c, pores).failsWith(status, words));
  };
  refuses(volume.c, Pores(NAN), "finite");
  refuses(volume.c, Pores(1, ISOSLAB_PHASE_BELOW, 18), "6 or 26");
  isoslab_volume changed = volume.c;
  changed.spacing[1] = 0;
  refuses(changed, Pores(1), "spacing");
  changed = volume.c;
  changed.dims[0] = changed.dims[1] = 40000;
  refuses(changed, Pores(1), "2^30", ISOSLAB_ERROR_LIMIT);
  refuses(Volume({3, 3, 3}, ISOSLAB_FLOAT32, [](int, int, int) { return NAN; }).c, Pores(1),
          "nothing to measure");
  Served broken(volume);
  broken.readable = 5;
  refuses(broken.c, Pores(1), "", ISOSLAB_ERROR_IO);
  EXPECT_EQ(isoslab_measure(context, &volume.c, nullptr, nullptr), ISOSLAB_ERROR_ARGUMENT);

  Pores sliced(50);
  sliced.slices_per_slab = 1;
  isoslab_set_progress(
      context, [](void *, double done) { return int(done < 0.5); }, nullptr);
  refuses(volume.c, sliced, "cancelled", ISOSLAB_CANCELLED);
  isoslab_set_progress(context, nullptr, nullptr);
  expectAsFlooded(volume, sliced);
}

} // namespace
