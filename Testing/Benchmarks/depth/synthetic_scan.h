// The benchmark's scan: the whole main detector, with noise in every sample so that no step can be
// skipped. Each patch of 64 x 64 pixels sees a source at a depth of its own.
#pragma once

#include "../../Core/depth/forward_model.h"
#include "../files/parallel.h"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string>
#include <sys/mman.h>
#include <vector>

template <class Work> void parallelFor(size_t count, const Work &work) {
  RunJobs(int(std::thread::hardware_concurrency()), count, 0, [&](size_t i, uint8_t *) {
    work(i);
    return true;
  });
}

template <class T> using Array = std::unique_ptr<T[], void (*)(void *)>;

// In huge pages, as NumPy and Isoslab hold large arrays, with every page in place.
template <class T> Array<T> largeArray(size_t count) {
  const size_t page = 2 << 20, pageCount = count * sizeof(T) / page + 1;
  char *bytes = static_cast<char *>(std::aligned_alloc(page, pageCount * page));
  if (!bytes)
    throw std::bad_alloc();
  madvise(bytes, pageCount * page, MADV_HUGEPAGE);
  parallelFor(pageCount, [&](size_t i) { std::memset(bytes + i * page, 0xff, page); });
  return {reinterpret_cast<T *>(bytes), std::free};
}

struct SyntheticScan {
  SyntheticScan(int64_t length, int64_t imageCount)
      : images(largeArray<uint16_t>(length * length * imageCount)) {
    c.images = images.get();
    c.dims[0] = c.dims[1] = length;
    c.dims[2] = imageCount;
    c.binning[0] = c.binning[1] = std::max<int64_t>(2048 / length, 1);
    // Far enough for every pixel to see depths -100 to 99 go dark.
    for (int64_t entry = 0; entry < imageCount + 2; entry++)
      positions.insert(positions.end(), {0, 450, -350 + 600.0 * entry / imageCount});
    c.wire_positions = positions.data();
    c.wire_position_count = imageCount + 2;
    parallelFor(length, [&](size_t row) { makeRow(row); });
  }

  static double sourceDepth(int64_t row, int64_t column) {
    return (row / 64 * 37 + column / 64 * 101) % 180 - 90;
  }

  void makeRow(int64_t row) {
    const forward::Rays rays(geometry, c);
    const int64_t width = c.dims[0];
    const forward::Point start = rays.wireCentre(&positions[3]),
                         next = rays.wireCentre(&positions[6]);
    std::vector<float> misses(width), steps(width);
    for (int64_t column = 0; column < width; column++) {
      const double depth = sourceDepth(row, column);
      const forward::Point normal = rays.normal(row, column, depth);
      misses[column] = forward::Rays::miss(normal, start, depth);
      steps[column] = forward::Rays::miss(normal, next, depth) - misses[column];
    }
    const float radius = geometry.wire_diameter / 2;
    for (int64_t image = 0; image < c.dims[2]; image++) {
      const size_t first = (image * c.dims[1] + row) * width;
      for (int64_t column = 0; column < width; column++) {
        uint32_t noise = uint32_t(first + column) * 0x9E3779B1u;
        noise = (noise ^ noise >> 15) * 0x846CA68Bu;
        const bool isLit = std::fabs(misses[column] + image * steps[column]) >= radius;
        images[first + column] = 200 + (noise >> 26) + 3000 * isLit;
      }
    }
  }

  size_t pixelCount() const { return c.dims[0] * c.dims[1]; }

  isoslab_wire_geometry geometry = forward::beamline();
  isoslab_wire_scan c = isoslab_wire_scan_defaults();
  Array<uint16_t> images;
  std::vector<double> positions;
};

struct Request {
  std::vector<std::string> devices;
  isoslab_depth_options options;
  int64_t depthCount;
  int runCount;
};

// False if results disagree.
bool benchmarkFiles(const SyntheticScan &scan, const Request &request, const float *expected,
                    const std::string &command, const std::string &folder, int batchLength);
