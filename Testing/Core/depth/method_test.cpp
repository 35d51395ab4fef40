// The method against its reference values and against the forward model.
#include "scans.h"

#include <algorithm>

namespace {

class DepthMethod : public DeviceTest {};
FOR_ALL_DEVICES(DepthMethod);

double zero(int, int, int) {
  return 0;
}

TEST(DepthCheckValues, OfPixelsAndEdges) {
  Scan scan({1, 1, 3}, ISOSLAB_UINT8, zero);
  const double wire[] = {0, 560, -90};
  double point[3], edges[2];
  ASSERT_EQ(isoslab_trace_pixel(Context("cpu"), &scan.geometry, &scan.c, 8, 10, wire, point, edges),
            ISOSLAB_OK);
  EXPECT_NEAR(point[0], 43339.55, 0.005);
  EXPECT_NEAR(point[1], 513104.86, 0.005);
  EXPECT_NEAR(point[2], -29438.94, 0.005);
  EXPECT_NEAR(edges[0], -4.13478, 5e-6);
  EXPECT_NEAR(edges[1], -105.92141, 5e-6);
}

TEST_P(DepthMethod, OneStepGivesTheCheckValues) {
  Scan scan({11, 9, 361}, ISOSLAB_UINT16, [](int x, int y, int image) {
    return 10 + 7500 * (x == 10 && y == 8 && image <= 136);
  });
  for (int entry = 0; entry < 363; entry++) {
    scan.positions[3 * entry + 1] = 500 + 0.5 * entry;
    scan.positions[3 * entry + 2] = -180 + 0.75 * entry;
  }
  isoslab_depth_options options = depths(8, 11);
  for (double factor : {1.0, 1.27449}) {
    options.compatible = factor > 1;
    const Stack stack = resolve(context, scan, options);
    EXPECT_EQ(stack.profile[0], 0);
    EXPECT_NEAR(stack.at(1, 98) / 7500 / factor, 0.43495, 3e-5);
    EXPECT_NEAR(stack.at(2, 98) / 7500 / factor, 0.56505, 3e-5);
    EXPECT_FLOAT_EQ(stack.profile[2], stack.at(2, 98));
    EXPECT_EQ(stack.profile[3], 0);
  }
}

const std::vector<Source> sources = {{-20, [](int x, int y) { return 9000 + 100 * x - 700 * y; }},
                                     {10, [](int x, int) { return 15000 * (x % 3); }},
                                     {25.3, [](int, int y) { return 40 + y; }},
                                     {42.5, [](int x, int y) { return 3000 * ((x + y) % 2); }}};

void expectSources(const Stack &stack, const isoslab_depth_options &options, int width,
                   double factor) {
  ASSERT_EQ(stack.status, ISOSLAB_OK) << stack.error;
  for (const Source &source : sources)
    for (size_t pixel = 0; pixel < stack.pixelCount; pixel++) {
      const double amplitude = factor * source.amplitude(int(pixel % width), int(pixel / width));
      double sum = 0, moment = 0, peak = 0, peakDepth = 0;
      for (size_t bin = 0; bin < stack.profile.size(); bin++) {
        const double depth = isoslab_depth_at(&options, int64_t(bin)), value = stack.at(bin, pixel);
        if (std::fabs(depth - source.depth) > 5)
          continue;
        sum += value;
        moment += value * depth;
        peakDepth = value > peak ? depth : peakDepth;
        peak = std::max(peak, value);
      }
      ASSERT_NEAR(sum, amplitude, 1e-4 * amplitude + 1e-2) << source.depth << " at " << pixel;
      if (amplitude == 0)
        continue;
      ASSERT_NEAR(moment / sum, source.depth, 0.2) << pixel;
      ASSERT_NEAR(peakDepth, source.depth, options.resolution) << pixel;
    }
}

Scan litScan(const std::function<void(Scan &)> &arrange) {
  Scan scan({19, 3, 481}, ISOSLAB_FLOAT64, zero);
  arrange(scan);
  shine(scan, sources);
  return scan;
}

TEST_P(DepthMethod, SourcesComeBackInPlaceAndInFull) {
  const Scan scan = litScan([](Scan &) {});
  Scan single({19, 3, 481}, ISOSLAB_FLOAT32, [&](int x, int y, int image) {
    return valueAt(scan.c.images, ISOSLAB_FLOAT64, (image * 3 + y) * 19 + x);
  });
  for (auto edge : {ISOSLAB_EDGE_LEADING, ISOSLAB_EDGE_TRAILING, ISOSLAB_EDGE_BOTH})
    for (double resolution : {1.0, 0.5}) {
      isoslab_depth_options options = depths(-30, 50, resolution);
      options.edge = edge;
      expectSources(resolve(context, scan, options), options, 19, 1 + (edge == ISOSLAB_EDGE_BOTH));
      expectSources(resolve(context, single, options), options, 19,
                    1 + (edge == ISOSLAB_EDGE_BOTH));
    }
}

TEST_P(DepthMethod, SourcesComeBackFromUnusualScans) {
  const std::function<void(Scan &)> arrangements[] = {
      [](Scan &scan) { // backwards
        std::reverse(scan.positions.begin(), scan.positions.end());
        for (size_t i = 0; i < scan.positions.size(); i += 3)
          std::swap(scan.positions[i], scan.positions[i + 2]);
      },
      [](Scan &scan) { // a wire exactly along x
        std::fill_n(scan.geometry.wire_rotation, 3, 0);
        scan.geometry.wire_axis[0] = 2;
        scan.geometry.wire_axis[2] = 0;
      },
      [](Scan &scan) { scan.geometry.wire_axis[2] = 0.05; },
      [](Scan &scan) { // the wire rests now and then
        for (size_t i = 3; i < scan.positions.size(); i += 150)
          std::copy_backward(&scan.positions[i - 3], &scan.positions.end()[-3],
                             scan.positions.end());
      }};
  for (const auto &arrange : arrangements)
    expectSources(resolve(context, litScan(arrange), depths(-30, 50)), depths(-30, 50), 19, 1);
}

TEST_P(DepthMethod, TheMonitorUndoesAFlickeringBeam) {
  Scan scan = litScan([](Scan &) {});
  for (int entry = 0; entry < 483; entry++)
    scan.monitor.push_back(entry % 3 + 4);
  for (size_t i = 0; i < scan.images.sampleCount(); i++)
    scan.images.as<double>()[i] *= scan.monitor[i / 57 + 1] / 5;
  scan.c.monitor = scan.monitor.data();
  scan.c.monitor_count = scan.monitor.size();
  expectSources(resolve(context, scan, depths(-30, 50)), depths(-30, 50), 19, 1);
}

TEST(DepthCutoff, IsTheRankedValueOfImageOne) {
  for (auto type : {ISOSLAB_INT16, ISOSLAB_INT32, ISOSLAB_FLOAT32, ISOSLAB_FLOAT64})
    for (double percent : {100.0, 99.0, 50.0, 12.5, 1e-9}) {
      const Scan scan({37, 11, 4}, type, [](int x, int y, int image) {
        return (x * 7919 + y * 104729) % 4001 * 7.3 - 900 - image;
      });
      std::vector<double> sorted(407);
      for (size_t i = 0; i < 407; i++)
        sorted[i] = valueAt(scan.c.images, type, 407 + i);
      std::sort(sorted.begin(), sorted.end());
      const double cutoff = std::max(1.0, std::trunc(sorted[size_t(407 * (100 - percent) / 100)]));
      isoslab_depth_options options = depths(-100, 200, 100);
      options.percent = percent;
      const Stack stack = resolve(Context("cpu"), scan, options);
      EXPECT_EQ(stack.summary.cutoff, cutoff);
      EXPECT_EQ(stack.summary.kept_pixel_count,
                sorted.end() - std::lower_bound(sorted.begin(), sorted.end(), cutoff));
    }
}

TEST_P(DepthMethod, WhatIsNotFiniteSpoilsOnlyItsOwnSteps) {
  Scan scan = litScan([](Scan &) {});
  scan.images.as<double>()[57 * 5 + 1] = NAN;
  scan.images.as<double>()[57 * 9 + 2] = INFINITY;
  scan.positions[3 * 12 + 2] = NAN;
  const Stack stack = resolve(context, scan, depths(-100, 50));
  expectSources(stack, depths(-100, 50), 19, 1);
  for (double sum : stack.profile)
    EXPECT_TRUE(std::isfinite(sum));
}

TEST(DepthBins, AreRoundedAwayFromZero) {
  const isoslab_depth_options options = depths(-1.25, 0.75, 0.5);
  int64_t count = 0;
  ASSERT_EQ(isoslab_count_depths(Context("cpu"), &options, &count), ISOSLAB_OK);
  EXPECT_EQ(count, 6);
  EXPECT_EQ(isoslab_depth_at(&options, 0), -1.5);
  EXPECT_FALSE(std::signbit(isoslab_depth_at(&options, 3)));
}

} // namespace
