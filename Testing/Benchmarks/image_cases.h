// The images that the contour is timed on.
#pragma once

#include "noise.h"

#include <isoslab.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <thread>
#include <vector>

// Calls work(begin, end) for a share of [0, count) on each core.
template <class Work> void onAllCores(int64_t count, const Work &work) {
  isoslab_context *context = isoslab_context_create();
  const int64_t threadCount = isoslab_thread_count(context);
  isoslab_context_destroy(context);
  std::vector<std::thread> threads(threadCount);
  for (int64_t i = 0; i < threadCount; i++)
    threads[i] = std::thread(work, count * i / threadCount, count * (i + 1) / threadCount);
  for (std::thread &thread : threads)
    thread.join();
}

struct ImageCase {
  const char *name;
  isoslab_type type;
  std::array<int, 3> dims;
  double isovalue, step;

  std::array<int, 3> dimsAt(double scale) const {
    return {int(dims[0] * scale), int(dims[1] * scale), int(dims[2] * scale)};
  }

  // Each run has another, close to the case's own.
  double isovalueOf(int run) const {
    const int steps = (run + 1) / 2 * (run % 2 ? 1 : -1);
    return isovalue + steps * step;
  }

  void fill(void *samples, double scale) const {
    const int nx = dimsAt(scale)[0], ny = dimsAt(scale)[1];
    onAllCores(int64_t(ny) * dimsAt(scale)[2], [&](int64_t first, int64_t last) {
      std::vector<float> noise(nx);
      for (int64_t row = first; row < last; row++) {
        const int y = int(row % ny), z = int(row / ny);
        if (type != ISOSLAB_FLOAT32)
          noise_row(noise.data(), nx, y, z);
        const double dy = y / scale - 512, dz = z / scale - 512;
        for (int64_t x = 0, at = row * nx; x < nx; x++, at++) {
          if (type == ISOSLAB_UINT8)
            static_cast<uint8_t *>(samples)[at] = uint8_t(255 * noise[x]);
          else if (type == ISOSLAB_UINT16)
            static_cast<uint16_t *>(samples)[at] = uint16_t(4095 * noise[x]);
          else
            static_cast<float *>(samples)[at] =
                float(std::sqrt(std::pow(double(x) / scale - 512, 2) + dy * dy + dz * dz));
        }
      }
    });
  }
};

constexpr ImageCase rockCase = {"rock", ISOSLAB_UINT8, {1000, 1000, 570}, 85.5, 1};
constexpr ImageCase sphereCase = {"sphere", ISOSLAB_FLOAT32, {1024, 1024, 1024}, 409.85, 1};
constexpr ImageCase smallCase = {"small", ISOSLAB_UINT16, {256, 256, 256}, 1365.5, 8};
