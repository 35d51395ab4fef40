// What this machine's memory and bus can move, and so the least time that a contour can take.
#pragma once

#include "../Core/cuda_memory.h"
#include "image_cases.h"
#include "timing.h"

#include <atomic>

// Bytes in a millisecond: the best of a few runs. Those of the GPU are NaN without CUDA.
struct Ceilings {
  Ceilings(double scale, bool withCuda) {
    const size_t size = size_t(1024 * std::pow(scale, 3) + 1) << 20;
    std::vector<uint64_t> words(size / sizeof(uint64_t), 1);
    std::atomic<uint64_t> sum{0};
    hostRead = rateOf(size, [&] {
      onAllCores(int64_t(words.size()), [&](int64_t begin, int64_t end) {
        uint64_t own = 0;
        for (int64_t i = begin; i < end; i += 8) // a word of each cache line fetches all of it
          own += words[i];
        sum += own;
      });
    });
    std::printf("ceilings, GB/s: host read %.0f", hostRead / 1e6);
    if (withCuda) {
      CudaMemory from(size), to(size);
      CudaMemory::call("cuMemHostRegister_v2", words.data(), size, 0u);
      upload = rateOf(size, [&] { CudaMemory::copy(from.data, words.data(), size); });
      download = rateOf(size, [&] { CudaMemory::copy(words.data(), from.data, size); });
      deviceCopy = rateOf(2 * size, [&] { CudaMemory::copy(to.data, from.data, size); });
      CudaMemory::call("cuMemHostUnregister", words.data());
      std::printf(", bus up %.1f, bus down %.1f, device copy %.0f", upload / 1e6, download / 1e6,
                  deviceCopy / 1e6);
    }
    std::printf("\n");
  }

  // Milliseconds to read the volume and write the mesh, or to move them.
  double onHost(double volumeSize, double meshSize) const {
    return (volumeSize + meshSize) / hostRead;
  }
  double onDevice(double volumeSize, double meshSize) const {
    return (volumeSize + meshSize) / deviceCopy;
  }
  double overBus(double volumeSize, double meshSize) const {
    return volumeSize / upload + meshSize / download;
  }

  // Points, normals and 32-bit triangles.
  static double meshSize(uint64_t pointCount, uint64_t triangleCount) {
    return 24 * double(pointCount) + 12 * double(triangleCount);
  }

  double hostRead, upload = NAN, download = NAN, deviceCopy = NAN;

private:
  template <class Work> static double rateOf(size_t size, const Work &work) {
    double best = INFINITY;
    for (int run = 0; run < 5; run++)
      best = std::min(best, millisecondsOf(work));
    return double(size) / best;
  }
};
