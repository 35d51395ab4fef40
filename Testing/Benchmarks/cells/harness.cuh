// Runs the library's kernels for unstructured grids through CUDA's runtime, so that other schemes
// can be timed beside them.
#pragma once

#include "../timing.h"
#include "lattice.h"

#include "cells/kernels.h"

#include <cub/device/device_scan.cuh>

#include <cstdlib>

extern "C" const isoslab_shape *isoslab_shapes(void);

inline void check(cudaError_t status) {
  if (status != cudaSuccess) {
    std::printf("CUDA failed: %s\n", cudaGetErrorString(status));
    std::exit(1);
  }
}

// The median of nine runs, after one more. `prepare` is not timed.
template <class Work, class Prepare> double deviceMilliseconds(Work work, Prepare prepare) {
  cudaEvent_t start, stop;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  std::vector<double> times;
  for (int run = 0; run < 10; run++) {
    prepare();
    check(cudaEventRecord(start));
    work();
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    float time;
    check(cudaEventElapsedTime(&time, start, stop));
    times.push_back(time);
  }
  check(cudaGetLastError());
  return median({times.begin() + 1, times.end()});
}

template <class Work> double deviceMilliseconds(Work work) {
  return deviceMilliseconds(work, [] {});
}

inline unsigned groupsFor(uint64_t itemCount) {
  return unsigned((itemCount + ISOSLAB_GROUP - 1) / ISOSLAB_GROUP);
}

// Float tetrahedra on the device. Memory is held until the program ends.
struct Harness {
  explicit Harness(const Lattice &lattice) {
    pass.cell_count = lattice.types.size();
    pass.word_count = (pass.cell_count + ISOSLAB_WORD_CELLS - 1) / ISOSLAB_WORD_CELLS;
    pass.mask_count = pass.sample_stride = 1;
    pass.point_count = uint32_t(lattice.samples.size());
    pass.type = ISOSLAB_FLOAT32;
    pass.cell_type = ISOSLAB_CELL_TETRAHEDRON;
    pass.cell_stride = 4;
    const float isovalue = float(latticeIsovalue);
    std::memcpy(&pass.threshold, &isovalue, sizeof isovalue);
    pass.level_bits[0] = pass.threshold;
    const std::vector<uint32_t> ids(lattice.connectivity.begin(), lattice.connectivity.end());
    arrays.shapes = upload(isoslab_shapes(), ISOSLAB_SHAPE_COUNT);
    arrays.positions = upload(lattice.positions.data(), lattice.positions.size());
    arrays.samples = upload(lattice.samples.data(), lattice.samples.size());
    arrays.connectivity = upload(ids.data(), ids.size());
    inputBytes = allocatedBytes;
    cubSpace = allocate<char>(cubSpaceSize);
  }

  template <class T> T *allocate(size_t count) {
    T *memory;
    check(cudaMalloc(&memory, count * sizeof(T)));
    allocatedBytes += count * sizeof(T);
    return memory;
  }

  template <class T> T *upload(const T *values, size_t count) {
    T *memory = allocate<T>(count);
    check(cudaMemcpy(memory, values, count * sizeof(T), cudaMemcpyHostToDevice));
    return memory;
  }

  template <class Kernel, class... Extra>
  void launch(Kernel kernel, uint64_t itemCount, Extra... extra) {
#define ARRAY_ARGUMENT(type, name) , arrays.name
    kernel<<<groupsFor(itemCount), ISOSLAB_GROUP>>>(pass ISOSLAB_CELL_ARRAYS(ARRAY_ARGUMENT),
                                                    extra...);
  }

  // `call` takes CUB's first two arguments.
  template <class Call> void cub(Call call) {
    size_t size = cubSpaceSize;
    check(call(cubSpace, size));
  }

  void scan(uint32_t *counts, uint64_t count) {
    cub([&](void *space, size_t &size) {
      return cub::DeviceScan::ExclusiveSum(space, size, counts, int(count + 1));
    });
  }

  static uint32_t fetch(const uint32_t *value) {
    uint32_t copy;
    check(cudaMemcpy(&copy, value, sizeof copy, cudaMemcpyDeviceToHost));
    return copy;
  }

  void allocateTriangles(size_t count) {
    arrays.first_slots =
        arrays.first_slots ? arrays.first_slots : allocate<uint32_t>(pass.point_count + 1);
    arrays.normals = allocate<isoslab_fixed_vector>(count);
    arrays.edges = allocate<isoslab_edge>(3 * count);
    arrays.scratch = allocate<uint64_t>(3 * count);
    arrays.numbers = allocate<uint32_t>(3 * count + 1);
    arrays.sorted_uses = allocate<uint32_t>(3 * count);
    pass.use_count = pass.own_use_count = uint32_t(3 * count);
  }

  void clearBuckets() {
    check(cudaMemsetAsync(arrays.first_slots, 0, pass.point_count * sizeof(uint32_t)));
  }

  // Sorts the uses by edge.
  void sortInBuckets() {
    clearBuckets();
    launch(tally_uses, pass.use_count);
    scan(arrays.first_slots, pass.point_count);
    launch(file_uses, pass.use_count);
    launch(rank_keys, pass.use_count);
  }

  isoslab_cell_pass pass = {};
  isoslab_cell_arrays arrays = {};
  size_t allocatedBytes = 0, inputBytes = 0, cubSpaceSize = 16 << 20;
  void *cubSpace;
};
