// Histograms and Otsu's threshold, against a search over the sorted samples.
#include "measured.h"

#include <algorithm>
#include <numeric>

namespace {

class Histogram : public DeviceTest {
protected:
  double otsu(const isoslab_volume &volume) {
    double threshold = 0;
    EXPECT_EQ(isoslab_otsu(context, &volume, &threshold), ISOSLAB_OK) << isoslab_error(context);
    return threshold;
  }
  std::shared_ptr<isoslab_histogram> histogramOf(const isoslab_volume &volume) {
    isoslab_histogram *made = nullptr;
    if (isoslab_make_histogram(context, &volume, &made) != ISOSLAB_OK)
      throw std::runtime_error(isoslab_error(context));
    return {made, isoslab_histogram_destroy};
  }
};
FOR_ALL_DEVICES(Histogram);

double exactOtsu(const Volume &volume) {
  std::vector<double> values;
  for (size_t i = 0; i < volume.sampleCount(); i++)
    values.push_back(valueAt(volume.c.samples, volume.c.type, i));
  std::sort(values.begin(), values.end());
  double total = std::accumulate(values.begin(), values.end(), 0.0), sum = 0, best = -1, found = 0;
  for (size_t n = 1; n < values.size(); n++) {
    sum += values[n - 1];
    double rest = double(values.size() - n), gap = (total - sum) / rest - sum / double(n);
    if (values[n - 1] < values[n] && double(n) * rest * gap * gap > best) {
      best = double(n) * rest * gap * gap;
      found = (values[n - 1] + values[n]) / 2;
    }
  }
  return found;
}

Volume twoPeaks(Dims dims, isoslab_type type, double scale, double offset) {
  std::mt19937 random(type);
  std::normal_distribution<double> noise(0, 9);
  return Volume(dims, type, [&](int, int, int) {
    return offset + scale * std::clamp((random() % 3 ? 85 : 35) + noise(random), 0.0, 120.0);
  });
}

TEST_P(Histogram, OtsuLiesMidwayBetweenTheClassesInEveryType) {
  const double scales[] = {2, 2, 500, 500, 1e7, 3e7, 1e13, 1e13, 1e-3, 1e100};
  for (int type = 0; type < 10; type++) {
    Volume volume =
        twoPeaks({35, 9, 7}, isoslab_type(type), scales[type], type % 2 ? 0 : -60 * scales[type]);
    EXPECT_EQ(otsu(volume.c), exactOtsu(volume)) << type;
    auto histogram = histogramOf(volume.c);
    const uint64_t *counts = histogram->counts;
    EXPECT_EQ(std::accumulate(counts, counts + histogram->bin_count, uint64_t(0)), 35u * 9 * 7);
    EXPECT_TRUE(counts[0] > 0 && counts[histogram->bin_count - 1] > 0);
    EXPECT_NEAR(histogram->lowest + (double(histogram->bin_count) - 0.5) * histogram->bin_width,
                histogram->highest, 0.51 * histogram->bin_width);
  }
}

TEST_P(Histogram, TwoValuesSplitInTheMiddle) {
  auto between = [&](isoslab_type type, double low, double high) {
    return otsu(Volume({9, 3, 3}, type, [&](int x, int, int) { return x % 3 ? low : high; }).c);
  };
  for (isoslab_type type : {ISOSLAB_UINT8, ISOSLAB_INT16, ISOSLAB_UINT32, ISOSLAB_FLOAT32})
    EXPECT_EQ(between(type, 0, 255), 127.5);
  EXPECT_EQ(between(ISOSLAB_FLOAT32, -0x1p127, 0x1p127), 0);
  EXPECT_EQ(between(ISOSLAB_FLOAT32, 0, 0x1p-148), 0x1p-149);
  EXPECT_EQ(between(ISOSLAB_FLOAT64, -1.7e308, 1.7e308), 0);
  EXPECT_EQ(between(ISOSLAB_INT64, -0x1p63, 0x1p62), -0x1p61);
  EXPECT_EQ(between(ISOSLAB_FLOAT32, 1, 1 + 0x1p-23), 1 + 0x1p-24);
  EXPECT_EQ(between(ISOSLAB_FLOAT64, 1, 1 + 0x1p-52), 1 + 0x1p-52);
}

TEST_P(Histogram, WholeNumbersFallIntoEvenStepsAsFloats) {
  auto whole = histogramOf(randomVolume({20, 9, 9}, ISOSLAB_UINT8, 3).c);
  auto real = histogramOf(randomVolume({20, 9, 9}, ISOSLAB_FLOAT32, 3).c);
  ASSERT_EQ(real->bin_count, 99u * 512 + 1);
  for (size_t value = 0; value < whole->bin_count; value++)
    EXPECT_EQ(real->counts[512 * value], whole->counts[value]);
  EXPECT_EQ(real->threshold, whole->threshold);
}

TEST_P(Histogram, CountsEachValueOverThreadsAndSlabs) {
  ASSERT_EQ(isoslab_set_threads(context, 3), ISOSLAB_OK);
  Volume volume = streakyVolume({131, 100, 70}, ISOSLAB_INT8, 1, 2);
  std::vector<uint64_t> expected(100);
  for (unsigned char value : volume.bytes)
    expected[value]++;
  for (uint64_t budget : {uint64_t(0), MiB / 2}) {
    isoslab_set_host_budget(context, budget);
    auto histogram = histogramOf(Served(volume).c);
    EXPECT_EQ(std::vector<uint64_t>(histogram->counts, histogram->counts + histogram->bin_count),
              expected);
  }
}

TEST_P(Histogram, LeavesOutWhatIsHiddenOrNotFinite) {
  const double values[] = {1, 3, NAN, INFINITY, -INFINITY, 1000};
  Volume volume({6, 4, 4}, ISOSLAB_FLOAT32, [&](int x, int, int) { return values[x]; });
  Bytes flags(volume.sampleCount(), 1);
  for (size_t i = 5; i < flags.size(); i += 6)
    flags[i] = ISOSLAB_POINT_HIDDEN;
  volume.c.point_flags = flags.data();
  EXPECT_EQ(otsu(volume.c), 2);
  EXPECT_EQ(histogramOf(volume.c)->voxel_count, 32u);
}

TEST_P(Histogram, AConstantOrEmptyVolumeHasNoThreshold) {
  double threshold = 0;
  for (isoslab_type type : {ISOSLAB_UINT8, ISOSLAB_INT32, ISOSLAB_FLOAT32}) {
    Volume zeros({5, 4, 3}, type, [](int x, int, int) { return x % 2 ? 0.0 : -0.0; });
    EXPECT_TRUE(failsWith(isoslab_otsu(context, &zeros.c, &threshold), context,
                          ISOSLAB_ERROR_ARGUMENT, "constant"));
    EXPECT_EQ(histogramOf(zeros.c)->bin_count, 1u);
    Bytes flags(zeros.sampleCount(), ISOSLAB_POINT_HIDDEN);
    zeros.c.point_flags = flags.data();
    EXPECT_TRUE(failsWith(isoslab_otsu(context, &zeros.c, &threshold), context,
                          ISOSLAB_ERROR_ARGUMENT, "no voxel"));
  }
}

TEST_P(Histogram, PartsGiveTheThresholdOfTheWhole) {
  for (isoslab_type type : {ISOSLAB_UINT8, ISOSLAB_FLOAT32}) {
    struct Job {
      Volume volume;
      int combined = 0;
    } job{twoPeaks({20, 10, 6}, type, 1, 0)};
    isoslab_parts parts = isoslab_parts_defaults();
    parts.type = type;
    parts.count = 3;
    parts.user = &job;
    parts.get = [](void *user, size_t index, isoslab_volume *part) {
      const Volume &whole = static_cast<Job *>(user)->volume;
      *part = whole.c;
      part->dims[2] = 2;
      part->samples = whole.bytes.data() + index * whole.bytes.size() / 3;
      return index < 3 ? ISOSLAB_OK : ISOSLAB_ERROR_IO;
    };
    // As if a second rank had the same voxels.
    isoslab_ranks ranks = isoslab_ranks_defaults();
    ranks.rank_count = 2;
    ranks.user = &job;
    ranks.minimum = [](void *user, int64_t *, size_t) {
      static_cast<Job *>(user)->combined++;
      return ISOSLAB_OK;
    };
    ranks.sum = [](void *user, int64_t *values, size_t count) {
      static_cast<Job *>(user)->combined++;
      for (size_t i = 0; i < count; i++)
        values[i] *= 2;
      return ISOSLAB_OK;
    };
    parts.ranks = &ranks;
    double threshold = 0;
    ASSERT_EQ(isoslab_otsu_of_parts(context, &parts, &threshold), ISOSLAB_OK);
    EXPECT_EQ(threshold, exactOtsu(job.volume));
    double whole = 0;
    ASSERT_EQ(isoslab_find_threshold(context, &job.volume.c, ISOSLAB_THRESHOLD_AUTO, &whole),
              ISOSLAB_OK);
    isoslab_parts alone = parts;
    alone.ranks = nullptr;
    ASSERT_EQ(isoslab_find_threshold_of_parts(context, &alone, ISOSLAB_THRESHOLD_AUTO, &threshold),
              ISOSLAB_OK);
    EXPECT_EQ(threshold, whole);
    EXPECT_TRUE(failsWith(
        isoslab_find_threshold_of_parts(context, &alone, ISOSLAB_THRESHOLD_GIVEN, &threshold),
        context, ISOSLAB_ERROR_ARGUMENT, "rule"));
    job.combined = 0;
    parts.count = 4;
    EXPECT_TRUE(failsWith(isoslab_otsu_of_parts(context, &parts, &threshold), context,
                          ISOSLAB_ERROR_IO, "part 3"));
    EXPECT_EQ(job.combined, 1) << "the other ranks wait for this one";
    ranks.sum = nullptr;
    EXPECT_TRUE(failsWith(isoslab_otsu_of_parts(context, &parts, &threshold), context,
                          ISOSLAB_ERROR_ARGUMENT, "`sum`"));
  }
}

TEST(JoinedBins, AreFewAndWideEnough) {
  const uint64_t fine[] = {1, 2, 3, 4, 5};
  const isoslab_histogram histogram{15, 0, 1, 0.25, 5, fine, 0.5};
  const auto join = [&](size_t mostBins, double leastWidth, double expectedWidth) {
    std::vector<uint64_t> counts(mostBins);
    isoslab_histogram joined;
    isoslab_join_bins(&histogram, mostBins, leastWidth, counts.data(), &joined);
    EXPECT_EQ(joined.bin_width, expectedWidth);
    return std::vector<uint64_t>(joined.counts, joined.counts + joined.bin_count);
  };
  EXPECT_EQ(join(5, 0, 0.25), (std::vector<uint64_t>{1, 2, 3, 4, 5}));
  EXPECT_EQ(join(4, 0, 0.5), (std::vector<uint64_t>{3, 7, 5}));
  EXPECT_EQ(join(5, 1, 1), (std::vector<uint64_t>{10, 5}));
  EXPECT_EQ(join(5, 0x1p70, 0x1p70), (std::vector<uint64_t>{15}));
}

} // namespace
