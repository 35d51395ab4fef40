#include "scans.h"

#include <random>

Scan::Scan(Dims dims, isoslab_type type, const std::function<double(int, int, int)> &value)
    : images(dims, type, value) {
  for (int64_t entry = 0; entry < dims[2] + 2; entry++) {
    const double done = double(entry) / double(dims[2]);
    positions.insert(positions.end(), {0, 500 + 240 * done, -160 + 240 * done});
  }
  c.images = images.bytes.data();
  c.type = type;
  std::copy(dims.begin(), dims.end(), c.dims);
  c.roi_start[0] = 700;
  c.roi_start[1] = 1200;
  c.binning[0] = 2;
  c.binning[1] = 3;
  c.wire_positions = positions.data();
  c.wire_position_count = dims[2] + 2;
}

Scan &Scan::served() {
  c.images = nullptr;
  c.read_user = this;
  c.read = [](void *user, int64_t firstImage, int64_t imageCount, int64_t firstRow,
              int64_t rowCount, void *samples) {
    const Scan &self = *static_cast<const Scan *>(user);
    const size_t rowSize = self.c.dims[0] * isoslab_type_size(self.c.type);
    for (int64_t image = 0; image < imageCount; image++)
      std::copy_n(&self.images.bytes[((firstImage + image) * self.c.dims[1] + firstRow) * rowSize],
                  rowCount * rowSize,
                  static_cast<unsigned char *>(samples) + image * rowCount * rowSize);
    return ISOSLAB_OK;
  };
  return *this;
}

Scan randomScan(Dims dims, isoslab_type type, unsigned seed) {
  std::minstd_rand random(seed + 1);
  return {dims, type, [&](int, int, int) { return random() % 50 ? random() % 100 : 120; }};
}

void shine(Scan &scan, const std::vector<Source> &sources) {
  constexpr int rayCount = 32;
  const forward::Rays rays(scan.geometry, scan.c);
  const int64_t *dims = scan.c.dims;
  std::vector<forward::Point> wires(dims[2]);
  for (int64_t image = 0; image < dims[2]; image++)
    wires[image] = rays.wireCentre(&scan.positions[3 * (image + 1)]);
  double *values = scan.images.as<double>();
  std::fill_n(values, scan.images.sampleCount(), 10.0);
  for (const Source &source : sources)
    for (int pixel = 0; pixel < dims[0] * dims[1]; pixel++) {
      const int row = int(pixel / dims[0]), column = int(pixel % dims[0]);
      const double share = source.amplitude(column, row) / rayCount;
      for (int ray = 0; ray < rayCount; ray++) {
        const auto normal = rays.normal(row, column - 0.5 + (ray + 0.5) / rayCount, source.depth);
        for (int64_t image = 0; image < dims[2]; image++)
          if (std::fabs(forward::Rays::miss(normal, wires[image], source.depth)) >=
              scan.geometry.wire_diameter / 2)
            values[image * dims[0] * dims[1] + pixel] += share;
      }
    }
}

isoslab_depth_options depths(double start, double end, double resolution) {
  isoslab_depth_options options = isoslab_depth_defaults();
  options.start = start;
  options.end = end;
  options.resolution = resolution;
  return options;
}

namespace {

struct Collector {
  Stack &stack;
  size_t rowSize;
  int64_t nextRow;
};

isoslab_status collectRows(void *user, int64_t firstRow, int64_t rowCount, const void *samples) {
  Collector &self = *static_cast<Collector *>(user);
  EXPECT_TRUE(firstRow == self.nextRow || firstRow == 0);
  self.nextRow = firstRow + rowCount;
  const size_t size = rowCount * self.rowSize, depthCount = self.stack.profile.size();
  for (size_t depth = 0; depth < depthCount; depth++)
    std::copy_n(
        static_cast<const unsigned char *>(samples) + depth * size, size,
        &self.stack.bytes[self.stack.bytes.size() / depthCount * depth + firstRow * self.rowSize]);
  return ISOSLAB_OK;
}

} // namespace

Stack resolve(isoslab_context *context, const Scan &scan, isoslab_depth_options options,
              Delivery delivery) {
  Stack stack;
  int64_t depthCount = 0;
  isoslab_count_depths(context, &options, &depthCount);
  const size_t size = isoslab_type_size(stack.type = options.output_type);
  stack.pixelCount = scan.images.c.dims[0] * scan.images.c.dims[1];
  stack.bytes.assign(stack.pixelCount * depthCount * size, 0xff);
  stack.profile.assign(depthCount, NAN);
  Collector collector{stack, scan.c.dims[0] * size, 0};
  options.profile = stack.profile.data();
  if (delivery == Delivery::ByRows) {
    options.write = collectRows;
    options.write_user = &collector;
  } else if (!options.write) {
    options.stack = stack.bytes.data();
  }
  stack.status = isoslab_resolve_depths(context, &scan.geometry, &scan.c, &options, &stack.summary);
  stack.error = isoslab_error(context);
  stack.warning = isoslab_warning(context);
  stack.report = *isoslab_last_report(context);
  return stack;
}

Stack referenceStack(const Scan &scan, const isoslab_depth_options &options) {
  return resolve(Context("reference"), scan, options);
}

testing::AssertionResult sameBytes(const Stack &actual, const Stack &expected) {
  if (actual.status != ISOSLAB_OK || expected.status != ISOSLAB_OK)
    return testing::AssertionFailure() << actual.error << expected.error;
  if (actual.bytes != expected.bytes)
    return testing::AssertionFailure() << "the images differ";
  if (actual.profile != expected.profile)
    return testing::AssertionFailure() << "the profiles differ";
  if (actual.summary.kept_pixel_count != expected.summary.kept_pixel_count ||
      actual.summary.threshold != expected.summary.threshold)
    return testing::AssertionFailure() << "the summaries differ";
  return testing::AssertionSuccess();
}
