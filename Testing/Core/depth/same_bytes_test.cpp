// Devices, instruction sets, threads, chunks and budgets change no byte.
#include "scans.h"

#include <random>

namespace {

class DepthBytes : public DeviceTest {};
FOR_DEVICES(DepthBytes, "cpu", "cuda", "opencl");

isoslab_depth_options everything(Scan &scan) {
  for (int64_t entry = 0; entry < scan.c.dims[2] + 2; entry++)
    scan.monitor.push_back(1 + 0.1 * double(entry % 4));
  scan.c.monitor = scan.monitor.data();
  scan.c.monitor_count = scan.monitor.size();
  isoslab_depth_options options = depths(-30, 60, 10);
  options.edge = ISOSLAB_EDGE_BOTH;
  options.percent = 80;
  options.exponent = 0.5;
  options.remove_cosmic_rays = 1;
  return options;
}

TEST_P(DepthBytes, WithEveryFeatureAtOnce) {
  Scan scan = randomScan({21, 5, 12}, ISOSLAB_UINT16, 1);
  isoslab_depth_options options = everything(scan);
  options.rows_per_chunk = 2;
  for (int compatible : {0, 1}) {
    options.compatible = compatible;
    EXPECT_TRUE(sameBytes(resolve(context, scan, options), referenceStack(scan, options)));
  }
}

TEST_P(DepthBytes, OfRandomJobs) {
  const isoslab_type outputs[] = {ISOSLAB_INT8,    ISOSLAB_UINT8,   ISOSLAB_INT16,
                                  ISOSLAB_UINT16,  ISOSLAB_INT32,   ISOSLAB_UINT32,
                                  ISOSLAB_FLOAT32, ISOSLAB_FLOAT64, ISOSLAB_FLOAT32};
  const int64_t widths[] = {1, 15, 16, 17, 255, 256, 257, 530};
  std::minstd_rand random(7);
  for (unsigned seed = 0; seed < 60; seed++) {
    const Dims dims = {widths[random() % 8], int64_t(1 + random() % 6), int64_t(5 + random() % 20)};
    Scan scan = randomScan(dims, isoslab_type(seed % 10), seed);
    isoslab_depth_options options = random() % 2 ? everything(scan) : depths(-50, 100, 2.5);
    for (double &position : scan.positions)
      position += double(random() % 200) / 10;
    options.edge = isoslab_wire_edge(random() % 3);
    options.compatible = random() % 4 == 0;
    options.precision = isoslab_precision(random() % 3);
    options.output_type = outputs[seed % 9];
    const Stack expected = referenceStack(scan, options);
    options.rows_per_chunk = random() % 4;
    isoslab_set_threads(context, int(1 + random() % 3));
    if (random() % 2)
      scan.served();
    ASSERT_TRUE(sameBytes(resolve(context, scan, options, Delivery(random() % 2)), expected))
        << seed;
  }
}

TEST(DepthSimd, EveryLevelGivesTheSameBytes) {
  Scan scan = randomScan({300, 2, 30}, ISOSLAB_UINT16, 2);
  isoslab_depth_options options = everything(scan);
  for (auto type : {ISOSLAB_FLOAT32, ISOSLAB_INT16, ISOSLAB_FLOAT64}) {
    options.output_type = type;
    const Stack expected = referenceStack(scan, options);
    forEachInstructionSet(
        [&] { EXPECT_TRUE(sameBytes(resolve(Context("cpu"), scan, options), expected)); });
  }
}

TEST_P(DepthBytes, WhenDevicesShareTheChunks) {
  Scan scan = randomScan({40, 61, 20}, ISOSLAB_UINT8, 3);
  isoslab_depth_options options = depths(-30, 60, 5);
  const Stack expected = referenceStack(scan, options);
  options.rows_per_chunk = 2;
  Context shared(GetParam() + ",cpu," + GetParam());
  EXPECT_TRUE(sameBytes(resolve(shared, scan, options), expected));
  EXPECT_TRUE(sameBytes(resolve(shared, scan.served(), options, Delivery::ByRows), expected));
}

TEST_P(DepthBytes, WithinBudgetsOfATenthOfTheScan) {
  Scan scan = randomScan({256, 210, 100}, ISOSLAB_UINT16, 4);
  isoslab_depth_options options = depths(-30, 60, 2);
  options.percent = 10;
  const Stack expected = resolve(Context("cpu"), scan, options);
  ASSERT_GT(scan.images.bytes.size(), 10 * MiB);
  isoslab_set_host_budget(context, MiB);
  isoslab_set_device_budget(context, MiB);
  const Stack stack = resolve(context, scan.served(), options, Delivery::ByRows);
  EXPECT_TRUE(sameBytes(stack, expected));
  EXPECT_GT(stack.report.slab_count, 10u);
  EXPECT_LE(stack.report.peak_host_bytes, MiB);
  EXPECT_LE(stack.report.peak_device_bytes, MiB);
  EXPECT_EQ(stack.report.peak_device_bytes > 0, onGpu());
}

TEST_P(DepthBytes, WithinTheSmallestBudgetsThatTheErrorStates) {
  Scan scan = randomScan({90, 70, 9}, ISOSLAB_INT16, 5);
  const isoslab_depth_options options = everything(scan);
  const Stack expected = referenceStack(scan, options);
  auto within = [&](uint64_t host, uint64_t device) {
    isoslab_set_host_budget(context, host);
    isoslab_set_device_budget(context, device);
    return resolve(context, scan.served(), options, Delivery::ByRows);
  };
  const isoslab_report least = within(1, 1).report;
  EXPECT_TRUE(failsWith(within(least.needed_host_bytes - 1, least.needed_device_bytes),
                        ISOSLAB_ERROR_BUDGET, "host memory budget"));
  const Stack stack = within(least.needed_host_bytes, least.needed_device_bytes);
  EXPECT_TRUE(sameBytes(stack, expected));
  EXPECT_LE(stack.report.peak_host_bytes, least.needed_host_bytes);
  EXPECT_LE(stack.report.peak_device_bytes, least.needed_device_bytes);
}

TEST_P(DepthBytes, OfAResidentVolumeSurviveAScan) {
  Volume ball = ballVolume(20, 7);
  ball.c.handle = isoslab_new_handle();
  const Mesh expected = context.contour(ball.c, Options({0}));
  ASSERT_EQ(resolve(context, randomScan({20, 9, 9}, ISOSLAB_UINT8, 6), depths(0, 9)).status,
            ISOSLAB_OK);
  EXPECT_TRUE(sameBytes(context.contour(ball.c, Options({0})), expected));
}

} // namespace
