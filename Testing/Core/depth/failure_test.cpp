// Bad input, failing files and cancelling.
#include "scans.h"

namespace {

class DepthFailure : public DeviceTest {};
FOR_ALL_DEVICES(DepthFailure);

TEST(DepthBadInput, IsRefusedWithItsCause) {
  using Change = void (*)(Scan &, isoslab_depth_options &);
#define CASE(words, change)                                                                        \
  {                                                                                                \
    words, [](Scan &scan [[maybe_unused]], isoslab_depth_options &options [[maybe_unused]]) {      \
      change;                                                                                      \
    }                                                                                              \
  }
  const std::pair<const char *, Change> cases[] = {
    CASE("depth range is empty", options.end = -1),
    CASE("depths go from", options.start = NAN),
    CASE("resolution", options.resolution = 0),
    CASE("percentage", options.percent = 0),
    CASE("exponent", options.exponent = 5.5),
    CASE("threshold", options.threshold = -1),
    CASE("edge", options.edge = isoslab_wire_edge(3)),
    CASE("output type", options.output_type = ISOSLAB_INT64),
    CASE("_defaults()", options.struct_size = 8),
    CASE("too few images", scan.c.dims[2] = 2),
    CASE("too few images", options.compatible = 1; scan.c.dims[2] = 4),
    CASE("images are empty", scan.c.dims[0] = 0),
    CASE("images or a read function", scan.c.images = nullptr),
    CASE("9 images need 11 positions, and there are 9", scan.c.wire_position_count = 9),
    CASE("never change", std::fill(scan.positions.begin(), scan.positions.end(), 5)),
    CASE("monitor does not match", scan.c.monitor = scan.positions.data()),
    CASE("entry 3 of the monitor is 0", scan.positions[2] = 1;
         scan.c.monitor = scan.positions.data(); scan.c.monitor_count = 11),
    CASE("binning of 0", scan.c.binning[1] = 0),
    CASE("diameter", scan.geometry.wire_diameter = 0),
    CASE("wire's axis", std::fill_n(scan.geometry.wire_axis, 3, 0)),
    CASE("detector has 0 pixels", scan.geometry.pixel_counts[0] = 0),
    CASE("rotation holds nan", scan.geometry.detector_rotation[1] = NAN)
  };
  Context context("cpu");
  for (const auto &[words, change] : cases) {
    Scan scan = randomScan({4, 3, 9}, ISOSLAB_UINT8, 1);
    isoslab_depth_options options = depths(0, 10);
    change(scan, options);
    EXPECT_TRUE(failsWith(resolve(context, scan, options), ISOSLAB_ERROR_ARGUMENT, words)) << words;
  }
  Scan scan = randomScan({4, 3, 9}, ISOSLAB_UINT8, 1);
  EXPECT_TRUE(failsWith(resolve(context, scan, depths(0, 65536)), ISOSLAB_ERROR_LIMIT, "65537"));
  scan.c.dims[1] = INT64_MAX;
  EXPECT_TRUE(failsWith(resolve(context, scan, depths(0, 1)), ISOSLAB_ERROR_LIMIT, "limits"));
}

TEST(DepthWarnings, TellOfALikelyMistake) {
  Context context("cpu");
  Scan scan = randomScan({4, 3, 9}, ISOSLAB_UINT8, 1);
  EXPECT_EQ(resolve(context, scan, depths(0, 10)).warning, "");
  EXPECT_NE(resolve(context, scan, depths(900, 910)).warning.find("no light"), std::string::npos);
  scan.c.roi_start[1] = 2040;
  EXPECT_NE(resolve(context, scan, depths(0, 10)).warning.find("y = 2048"), std::string::npos);
}

TEST_P(DepthFailure, OfReadingOrWritingEndsTheJob) {
  Scan scan = randomScan({20, 12, 9}, ISOSLAB_UINT8, 2);
  isoslab_depth_options options = depths(0, 50, 5);
  const Stack expected = referenceStack(scan, options);
  options.rows_per_chunk = 2;
  for (int64_t badRow : {0, 4, 10}) {
    isoslab_depth_options failing = options;
    failing.write_user = scan.c.read_user = &badRow;
    failing.write = [](void *row, int64_t first, int64_t, const void *) {
      return first == *static_cast<int64_t *>(row) ? ISOSLAB_ERROR_IO : ISOSLAB_OK;
    };
    const std::string rows = "rows " + std::to_string(badRow);
    EXPECT_TRUE(failsWith(resolve(context, scan.served(), failing), ISOSLAB_ERROR_IO, rows));
    scan.c.read_user = &badRow;
    scan.c.read = [](void *row, int64_t, int64_t count, int64_t first, int64_t rowCount, void *to) {
      memset(to, 1, count * rowCount * 20);
      return first == *static_cast<int64_t *>(row) ? ISOSLAB_ERROR_IO : ISOSLAB_OK;
    };
    EXPECT_TRUE(failsWith(resolve(context, scan, options), ISOSLAB_ERROR_IO, rows));
    EXPECT_TRUE(sameBytes(resolve(context, scan.served(), options), expected));
  }
}

TEST_P(DepthFailure, ByCancellingLeavesTheContextUsable) {
  Scan scan = randomScan({20, 100, 9}, ISOSLAB_UINT8, 3);
  isoslab_depth_options options = depths(0, 50, 5);
  const Stack expected = referenceStack(scan, options);
  options.rows_per_chunk = 1;
  for (double limit : {0.0, 0.5}) {
    isoslab_set_progress(
        context, [](void *user, double done) { return int(done < *static_cast<double *>(user)); },
        &limit);
    EXPECT_EQ(resolve(context, scan.served(), options, Delivery::ByRows).status, ISOSLAB_CANCELLED);
    isoslab_set_progress(context, nullptr, nullptr);
    EXPECT_TRUE(sameBytes(resolve(context, scan, options), expected));
  }
}

} // namespace
