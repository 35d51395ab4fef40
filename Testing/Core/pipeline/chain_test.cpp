// A chain against the separate calls that it stands for.
#include "../support.h"
#include "isoslab_pipeline.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

namespace {

using Result = std::unique_ptr<isoslab_result, decltype(&isoslab_result_destroy)>;

// A bright plug with pores, in noisy air.
Volume plugVolume() {
  std::mt19937 random(7);
  return Volume({44, 42, 20}, ISOSLAB_UINT16, [&](int x, int y, int z) {
    bool isSolid = std::hypot(x - 21.5, y - 20.5) < 18 &&
                   std::sin(0.7 * x) * std::sin(0.6 * y) + 0.2 * std::sin(0.5 * z) < 0.45;
    return (isSolid ? 900 : 200) + random() % 40;
  });
}

// A chain that fits, thresholds and contours, with a reader and a writer that take notes.
class Chain : public DeviceTest {
protected:
  static Chain &self(void *user) { return *static_cast<Chain *>(user); }

  Chain() {
    steps.cylinder = ISOSLAB_CYLINDER_AUTO;
    steps.smooth_sigma = 0.6;
    volume.preparation = &steps;
    options.cap = ISOSLAB_CAP_BELOW;
    chain.volume = &volume;
    chain.threshold_rule = ISOSLAB_THRESHOLD_OTSU;
    chain.contour = &options;
  }

  void addReader() {
    volume.samples = nullptr;
    volume.read_user = reader.user = this;
    volume.read = [](void *user, int64_t first, int64_t count, void *samples) {
      Chain &test = self(user);
      size_t sliceSize = test.plug.bytes.size() / test.volume.dims[2];
      memcpy(samples, test.plug.bytes.data() + first * sliceSize, count * sliceSize);
      test.readSliceCount += count;
      return test.visit("read", test.readerError);
    };
    reader.least_bytes = 3000;
    reader.check = [](void *user) { return self(user).visit("check", self(user).readerError); };
    reader.error = [](void *user) { return self(user).readerError.c_str(); };
    chain.reader = &reader;
  }

  void addWriter() {
    writer.user = this;
    writer.least_bytes = [](size_t surfaceCount) -> uint64_t { return 5000 * surfaceCount; };
    writer.open = [](void *user, const isoslab_contour_options *given, isoslab_type, uint64_t) {
      self(user).written = {};
      self(user).openedCounts.push_back(given->isovalue_count);
      return self(user).visit("open", self(user).writerError);
    };
    writer.write = [](void *user, size_t, const isoslab_mesh *piece) {
      self(user).written.append(*piece, 0, {});
      return self(user).visit("write", self(user).writerError);
    };
    writer.finish = [](void *user, isoslab_progress_fn progress, void *progressUser) {
      if (!progress(progressUser, 0.5))
        return ISOSLAB_CANCELLED;
      return self(user).visit("finish", self(user).writerError);
    };
    writer.error = [](void *user) { return self(user).writerError.c_str(); };
    chain.writer = &writer;
  }

  isoslab_status visit(const std::string &name, std::string &error) {
    if (visits.empty() || visits.back() != name)
      visits.push_back(name);
    if (name != failingVisit)
      return ISOSLAB_OK;
    error = "cannot " + name;
    return failure;
  }

  void measureInstead() {
    chain.contour = nullptr;
    chain.measure = &measure;
  }

  void distanceInstead() {
    volume.preparation = nullptr;
    chain.contour = nullptr;
    chain.distance = &distance;
    field.resize(plug.sampleCount());
    chain.distances = field.data();
  }

  // Asks to cancel once, when the progress first reaches `fraction`.
  void watchProgress(double fraction = INFINITY) {
    fractions.clear();
    cancelAt = fraction;
    isoslab_set_progress(
        context,
        [](void *user, double reached) -> int {
          Chain &test = self(user);
          bool wasAsked = !test.fractions.empty() && test.fractions.back() >= test.cancelAt;
          test.fractions.push_back(reached);
          return wasAsked || reached < test.cancelAt;
        },
        this);
  }

  isoslab_status run() {
    visits.clear();
    readerError = writerError = "";
    isoslab_result *made = nullptr;
    isoslab_status status = isoslab_run(context, &chain, &made);
    EXPECT_EQ(status == ISOSLAB_OK, made != nullptr);
    result.reset(made);
    return status;
  }

  Mesh runForMesh() {
    isoslab_status status = run();
    return context.collect(status, result ? std::exchange(result->mesh, nullptr) : nullptr, volume);
  }

  isoslab_status runWithin(uint64_t hostBytes, uint64_t deviceBytes) {
    isoslab_set_host_budget(context, hostBytes);
    isoslab_set_device_budget(context, deviceBytes);
    return run();
  }

  void checkNeeds() {
    uint64_t host = 0, device = 0;
    visits.clear();
    ASSERT_EQ(isoslab_chain_needs(context, &chain, &host, &device), ISOSLAB_OK) << error();
    EXPECT_TRUE(visits.empty());
    EXPECT_STREQ(isoslab_warning(context), "");
    EXPECT_EQ(device > 0, onGpu());
    ASSERT_EQ(runWithin(host, device), ISOSLAB_OK) << error();
    EXPECT_LE(report().peak_host_bytes, host);
    EXPECT_LE(report().peak_device_bytes, device);
    for (uint64_t less : {host - 1, uint64_t{1}}) {
      ASSERT_EQ(runWithin(less, device), ISOSLAB_ERROR_BUDGET);
      EXPECT_EQ(report().needed_host_bytes, host);
      EXPECT_EQ(report().needed_device_bytes, 0u);
      EXPECT_NE(error().find(std::to_string(host)), std::string::npos) << error();
    }
    if (!onGpu())
      return;
    for (uint64_t less : {device - 1, uint64_t{1}}) {
      ASSERT_EQ(runWithin(host, less), ISOSLAB_ERROR_BUDGET);
      EXPECT_EQ(report().needed_device_bytes, device);
      EXPECT_EQ(report().needed_host_bytes, 0u);
    }
  }

  std::string error() const { return isoslab_error(context); }
  const isoslab_report &report() const { return *isoslab_last_report(context); }

  Volume plug = plugVolume();
  isoslab_volume volume = plug.c;
  isoslab_preparation steps = isoslab_preparation_defaults();
  Options options{{}};
  isoslab_measure_options measure = isoslab_measure_defaults();
  isoslab_distance_options distance = isoslab_distance_defaults();
  isoslab_reader reader = isoslab_reader_defaults();
  isoslab_writer writer = isoslab_writer_defaults();
  isoslab_chain chain = isoslab_chain_defaults();

  Result result{nullptr, isoslab_result_destroy};
  Mesh written;
  std::vector<float> field;
  std::vector<size_t> openedCounts;
  int64_t readSliceCount = 0;
  std::vector<std::string> visits;
  std::string failingVisit, readerError, writerError;
  isoslab_status failure = ISOSLAB_ERROR_IO;
  std::vector<double> fractions;
  double cancelAt = INFINITY;
};

TEST_P(Chain, ContoursAsTheSeparateCalls) {
  Mesh mesh = runForMesh();
  ASSERT_TRUE(result) << error();
  double threshold = 0;
  isoslab_preparation fitted = isoslab_preparation_defaults();
  ASSERT_EQ(isoslab_otsu(context, &volume, &threshold), ISOSLAB_OK);
  ASSERT_EQ(isoslab_fit_preparation(context, &volume, &fitted), ISOSLAB_OK);
  EXPECT_EQ(result->threshold, threshold);
  EXPECT_EQ(result->preparation->cylinder_radius, fitted.cylinder_radius);
  EXPECT_NEAR(fitted.cylinder_radius, 18, 2);
  options.isovalues = &threshold;
  options.isovalue_count = 1;
  Mesh expected = context.contour(volume, options);
  EXPECT_GT(expected.triangleCount, 1000u);
  EXPECT_TRUE(sameBytes(mesh, expected));
  EXPECT_EQ(mesh.device, expected.device);
  EXPECT_EQ(mesh.report.triangle_count, expected.triangleCount);
  EXPECT_EQ(mesh.report.slab_count, expected.report.slab_count);

  addReader();
  addWriter();
  ASSERT_EQ(run(), ISOSLAB_OK) << error();
  EXPECT_EQ(written.points, expected.points);
  EXPECT_EQ(written.triangles, expected.triangles);
  EXPECT_EQ(openedCounts, (std::vector<size_t>{0, 1}));
  EXPECT_EQ(visits.front(), "open");
  EXPECT_EQ(visits.end()[-2], "check");
  EXPECT_EQ(visits.back(), "finish");
}

TEST_P(Chain, ContoursSomeLayers) {
  volume.preparation = nullptr;
  options.cap = ISOSLAB_CAP_NONE;
  uint64_t all = runForMesh().triangleCount;
  chain.layer_count = 7;
  uint64_t lower = runForMesh().triangleCount;
  chain.first_layer = 7;
  chain.layer_count = 12;
  EXPECT_GT(lower, 0u);
  EXPECT_EQ(lower + runForMesh().triangleCount, all);
}

TEST_P(Chain, ListsLabelsForItsWriter) {
  Volume labels({9, 8, 7}, ISOSLAB_UINT8, [](int x, int, int) { return x / 3 * 5; });
  volume = labels.c;
  chain.threshold_rule = ISOSLAB_THRESHOLD_GIVEN;
  options.by_label = 1;
  Mesh expected = context.contour(volume, options);
  addWriter();
  ASSERT_EQ(run(), ISOSLAB_OK) << error();
  EXPECT_EQ(openedCounts, (std::vector<size_t>{0, 2}));
  EXPECT_EQ(result->surface_count, 2u);
  EXPECT_EQ(written.points, expected.points);
}

TEST_P(Chain, SearchesForLabelsOnlyOnce) {
  volume.preparation = nullptr;
  chain.threshold_rule = ISOSLAB_THRESHOLD_GIVEN;
  options.by_label = 1;
  addReader();
  ASSERT_EQ(run(), ISOSLAB_OK) << error();
  const int64_t withoutWriter = std::exchange(readSliceCount, 0);
  addWriter();
  ASSERT_EQ(run(), ISOSLAB_OK) << error();
  EXPECT_EQ(readSliceCount, withoutWriter);
}

TEST_P(Chain, PreparesAsTheSeparateCall) {
  std::vector<float> samples(size_t{30} * 20 * 10), expected(samples.size());
  std::vector<uint8_t> flags(samples.size()), expectedFlags(samples.size());
  const int64_t start[3] = {2, 3, 4}, dims[3] = {30, 20, 10};
  ASSERT_EQ(isoslab_prepare(context, &volume, start, dims, expected.data(), expectedFlags.data()),
            ISOSLAB_OK);
  addReader();
  chain.contour = nullptr;
  chain.threshold_rule = ISOSLAB_THRESHOLD_GIVEN;
  chain.prepared_samples = samples.data();
  chain.prepared_flags = flags.data();
  std::copy_n(start, 3, chain.prepared_start);
  std::copy_n(dims, 3, chain.prepared_dims);
  checkNeeds();
  EXPECT_EQ(memcmp(samples.data(), expected.data(), samples.size() * sizeof(float)), 0);
  EXPECT_EQ(flags, expectedFlags);
}

TEST_P(Chain, TakesZeroOnlyForSamplesOfBothSigns) {
  chain.contour = nullptr;
  for (isoslab_type type : {ISOSLAB_INT16, ISOSLAB_FLOAT32})
    for (int dark : {-10, 0}) {
      Volume halves({8, 8, 8}, type, [&](int x, int, int) { return x < 4 ? dark : 100; });
      volume = halves.c;
      chain.threshold_rule = ISOSLAB_THRESHOLD_ZERO_OR_AUTO;
      ASSERT_EQ(run(), ISOSLAB_OK) << error();
      EXPECT_EQ(result->threshold, dark < 0 ? 0 : 50);
    }
}

TEST_P(Chain, MeasuresAsTheSeparateCalls) {
  measureInstead();
  chain.with_paths = 1;
  watchProgress();
  ASSERT_EQ(run(), ISOSLAB_OK) << error();
  EXPECT_TRUE(std::is_sorted(fractions.begin(), fractions.end()));
  measure.threshold_rule = ISOSLAB_THRESHOLD_OTSU;
  isoslab_measures *measures = nullptr;
  ASSERT_EQ(isoslab_measure(context, &volume, &measure, &measures), ISOSLAB_OK);
  EXPECT_EQ(result->threshold, measures->threshold);
  EXPECT_EQ(result->measures->pore_voxels, measures->pore_voxels);
  EXPECT_EQ(result->measures->surface_area, measures->surface_area);
  isoslab_path_options pathOptions = isoslab_path_defaults();
  pathOptions.threshold = measures->threshold;
  isoslab_measures_destroy(measures);
  isoslab_paths *paths = nullptr;
  ASSERT_EQ(isoslab_measure_paths(context, &volume, &pathOptions, &paths), ISOSLAB_OK);
  EXPECT_EQ(result->paths->wall_mean, paths->wall_mean);
  EXPECT_EQ(result->paths->tortuosity[2], paths->tortuosity[2]);
  isoslab_paths_destroy(paths);
}

TEST_P(Chain, KeepsTheWarningsOfAllSteps) {
  // Without a cylinder, measuring warns of the air around the plug.
  volume.preparation = nullptr;
  measureInstead();
  ASSERT_EQ(run(), ISOSLAB_OK) << error();
  std::string ofAir = isoslab_warning(context);
  ASSERT_NE(ofAir, "");
  chain.with_paths = 1;
  volume.spacing[2] = 1e6; // Distances refuse such voxels.
  ASSERT_EQ(run(), ISOSLAB_OK) << error();
  EXPECT_EQ(result->paths, nullptr);
  ASSERT_NE(result->why_no_paths, nullptr);
  EXPECT_EQ(isoslab_warning(context),
            ofAir +
                "; the wall distances and the tortuosity are left out: " + result->why_no_paths);
}

TEST_P(Chain, GivesTheDistancesOfTheSeparateCalls) {
  distanceInstead();
  ASSERT_EQ(run(), ISOSLAB_OK) << error();
  std::vector<float> expected(field.size());
  ASSERT_EQ(isoslab_otsu(context, &volume, &distance.isovalue), ISOSLAB_OK);
  ASSERT_EQ(isoslab_distance(context, &volume, &distance, expected.data()), ISOSLAB_OK);
  EXPECT_EQ(field, expected);
}

TEST_P(Chain, HasOneRisingProgress) {
  addWriter();
  watchProgress();
  ASSERT_EQ(run(), ISOSLAB_OK) << error();
  EXPECT_TRUE(std::is_sorted(fractions.begin(), fractions.end()));
  EXPECT_GE(fractions.front(), 0);
  EXPECT_LT(fractions.end()[-2], 1);
  EXPECT_EQ(fractions.back(), 1);
}

TEST_P(Chain, StopsWhereverItIsCancelled) {
  addWriter();
  // The second and the third fall on the ends of steps, and the fourth on the writer's finish.
  for (double fraction : {0.0, 0.1, 0.7, 0.8}) {
    watchProgress(fraction);
    EXPECT_TRUE(failsWith(run(), context, ISOSLAB_CANCELLED, "cancelled")) << fraction;
    EXPECT_NE(visits.back(), "finish");
    EXPECT_LT(fractions.back(), 1);
  }
  watchProgress(1);
  EXPECT_EQ(run(), ISOSLAB_OK) << error();
}

TEST_P(Chain, FailsInTheWordsOfItsReaderAndWriter) {
  addReader();
  addWriter();
  for (isoslab_status status : {ISOSLAB_ERROR_IO, ISOSLAB_ERROR_BUDGET})
    for (const char *name : {"open", "read", "write", "check", "finish"}) {
      failingVisit = name;
      failure = status;
      EXPECT_EQ(run(), status);
      EXPECT_EQ(error(), "cannot " + failingVisit);
      EXPECT_EQ(std::count(visits.begin(), visits.end(), "finish"), failingVisit == "finish");
    }
  failingVisit = "";
  EXPECT_EQ(run(), ISOSLAB_OK) << error();
}

TEST_P(Chain, RefusesWhatCannotBeChained) {
  chain.measure = &measure;
  EXPECT_TRUE(failsWith(run(), context, ISOSLAB_ERROR_ARGUMENT, "not in several"));
  chain.measure = nullptr;
  options.by_label = 1;
  EXPECT_TRUE(failsWith(run(), context, ISOSLAB_ERROR_ARGUMENT, "no threshold"));
  chain.volume = nullptr;
  EXPECT_TRUE(failsWith(run(), context, ISOSLAB_ERROR_ARGUMENT, "no volume"));
  chain.struct_size += 8;
  EXPECT_TRUE(failsWith(run(), context, ISOSLAB_ERROR_ARGUMENT, "newer"));
}

TEST_P(Chain, StatesTheNeedsOfAContour) {
  addReader();
  checkNeeds();
  addWriter();
  checkNeeds();
  volume.preparation = nullptr;
  checkNeeds();
}

TEST_P(Chain, StatesTheNeedsOfMeasures) {
  addReader();
  measureInstead();
  checkNeeds();
}

TEST_P(Chain, StatesTheNeedsOfADistanceField) {
  addReader();
  distanceInstead();
  checkNeeds();
}

TEST_P(Chain, KeepsItsInputThroughAPlan) {
  Volume ball = ballVolume(48, 20);
  Options level({0});
  volume = ball.c;
  volume.handle = isoslab_new_handle();
  chain.threshold_rule = ISOSLAB_THRESHOLD_GIVEN;
  chain.contour = &level;
  Mesh first = runForMesh();
  EXPECT_EQ(first.report.uploaded_bytes > 0, onGpu());
  uint64_t host = 0, device = 0;
  ASSERT_EQ(isoslab_chain_needs(context, &chain, &host, &device), ISOSLAB_OK);
  Mesh second = runForMesh();
  EXPECT_TRUE(sameBytes(second, first));
  EXPECT_EQ(second.report.uploaded_bytes, 0u);
}

FOR_ALL_DEVICES(Chain);

// A ball that is a speck in its volume, and the options for a small picture of it.
class ChainPicture : public testing::Test {
protected:
  ChainPicture() {
    picture.width = 40;
    picture.height = 30;
    chain.volume = &volume;
    chain.contour = &options;
    chain.picture = &picture;
  }

  // Empty after a failure.
  std::vector<uint8_t> draw() {
    isoslab_result *made = nullptr;
    isoslab_run(context, &chain, &made);
    Result result(made, isoslab_result_destroy);
    return made ? pixelsOf(*made->picture) : std::vector<uint8_t>();
  }

  static std::vector<uint8_t> pixelsOf(const isoslab_picture &made) {
    return {made.pixels, made.pixels + size_t{3} * made.width * made.height};
  }

  Context context{"cpu"};
  Volume ball{{30, 30, 30}, ISOSLAB_FLOAT32, [](int x, int y, int z) {
                return 4 - std::hypot(x - 6.2, y - 20.4, z - 7.7);
              }};
  isoslab_volume volume = ball.c;
  Options options{{0}};
  isoslab_picture_options picture = isoslab_picture_defaults();
  isoslab_chain chain = isoslab_chain_defaults();
};

TEST_F(ChainPicture, IsThatOfItsMeshAlsoOnAGridThatIsNoImage) {
  std::vector<float> places(30);
  for (size_t i = 0; i < places.size(); i++)
    places[i] = 100 + static_cast<float>(i * i);
  volume.coordinates[0] = volume.coordinates[1] = volume.coordinates[2] = places.data();
  isoslab_mesh *mesh = nullptr;
  ASSERT_EQ(isoslab_contour(context, &volume, &options, &mesh), ISOSLAB_OK);
  isoslab_drawn_mesh drawn = isoslab_drawn_mesh_defaults();
  drawn.point_count = mesh->point_count;
  drawn.triangle_count = mesh->triangle_count;
  drawn.points = mesh->points;
  drawn.triangles = mesh->triangles;
  drawn.normals = mesh->normals;
  isoslab_picture *expected = nullptr;
  const uint64_t tooFew = drawn.triangle_count - 1;
  EXPECT_EQ(isoslab_make_picture(context, &drawn, &tooFew, nullptr, 1, &picture, &expected),
            ISOSLAB_ERROR_ARGUMENT);
  ASSERT_EQ(isoslab_make_picture(context, &drawn, nullptr, nullptr, 0, &picture, &expected),
            ISOSLAB_OK);
  options.count_only = 1;
  const std::vector<uint8_t> pixels = draw();
  EXPECT_EQ(pixels, pixelsOf(*expected));
  EXPECT_LT(std::count(pixels.begin(), pixels.end(), 255), 3 * 40 * 30 * 3 / 4);
  EXPECT_EQ(isoslab_last_report(context)->triangle_count, drawn.triangle_count);
  isoslab_picture_destroy(expected);
  isoslab_mesh_destroy(mesh);
}

TEST_F(ChainPicture, ColoursTheLabelsThatItsContourFinds) {
  const Volume halves({8, 8, 8}, ISOSLAB_UINT8, [](int x, int, int) { return 1 + x / 4; });
  volume = halves.c;
  options.by_label = options.count_only = 1;
  options.isovalue_count = 0;
  const std::vector<uint8_t> counted = draw();
  ASSERT_FALSE(counted.empty()) << isoslab_error(context);
  options.count_only = 0;
  options.write = [](void *, size_t, const isoslab_mesh *) { return ISOSLAB_OK; };
  EXPECT_EQ(draw(), counted);
}

TEST_F(ChainPicture, KeepsToItsStatedNeedsAndLimits) {
  EXPECT_TRUE(draw().empty());
  EXPECT_NE(strstr(isoslab_error(context), "written or only counted"), nullptr);
  options.count_only = 1;
  uint64_t host = 0, device = 0;
  ASSERT_EQ(isoslab_chain_needs(context, &chain, &host, &device), ISOSLAB_OK);
  isoslab_set_host_budget(context, host);
  EXPECT_FALSE(draw().empty()) << isoslab_error(context);
  EXPECT_LE(isoslab_last_report(context)->peak_host_bytes, host);
  picture.width = ISOSLAB_MAX_PICTURE_LENGTH + 1;
  EXPECT_EQ(isoslab_chain_needs(context, &chain, &host, &device), ISOSLAB_ERROR_LIMIT);
}

TEST(AutomaticChain, NeedsNoMoreThanTheCpu) {
  isoslab_volume volume = isoslab_volume_defaults();
  volume.dims[0] = volume.dims[1] = volume.dims[2] = 2000;
  volume.read = [](void *, int64_t, int64_t, void *) { return ISOSLAB_ERROR_IO; };
  Options options({1});
  isoslab_chain chain = isoslab_chain_defaults();
  chain.volume = &volume;
  chain.contour = &options;
  Context automatic("auto"), cpu("cpu");
  uint64_t host = 0, cpuHost = 0, device = 1;
  ASSERT_EQ(isoslab_chain_needs(cpu, &chain, &cpuHost, &device), ISOSLAB_OK);
  ASSERT_EQ(isoslab_chain_needs(automatic, &chain, &host, &device), ISOSLAB_OK);
  EXPECT_GT(host, 2000u * 2000);
  EXPECT_EQ(host, cpuHost);
  EXPECT_EQ(device, 0u);
  EXPECT_STREQ(isoslab_warning(automatic), "");
}

} // namespace
