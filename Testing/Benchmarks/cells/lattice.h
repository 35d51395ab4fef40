// The grids of the unstructured benchmarks: cubes with the noise at their corners.
#pragma once

#include "../noise.h"

#include <isoslab.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

constexpr double latticeIsovalue = 1.0 / 3;

// The isovalue of a run: a different one each time, around latticeIsovalue.
inline double isovalueOfRun(int run) {
  const int steps = (run + 1) / 2 * (run % 2 ? 1 : -1);
  return latticeIsovalue + steps * 0.002;
}

// In VTK's usual types. Each cube is a hexahedron, or six tetrahedra around its main diagonal.
struct Lattice {
  Lattice(int64_t cubes, int cellType, bool isShuffled) {
    const bool hasTetrahedra = cellType == ISOSLAB_CELL_TETRAHEDRON;
    const std::vector<int> corners = hasTetrahedra
                                         ? std::vector<int>{0, 1, 3, 7, 0, 3, 2, 7, 0, 2, 6, 7,
                                                            0, 6, 4, 7, 0, 4, 5, 7, 0, 5, 1, 7}
                                         : std::vector<int>{0, 1, 3, 2, 4, 5, 7, 6};
    const int64_t n = cubes + 1, stride = hasTetrahedra ? 4 : 8, perCube = hasTetrahedra ? 6 : 1;
    const std::vector<uint32_t> ids = order(n * n * n, isShuffled);
    positions.resize(3 * ids.size());
    samples.resize(ids.size());
    for (size_t i = 0; i < ids.size(); i++) {
      const uint32_t at[3] = {uint32_t(i % n), uint32_t(i / n % n), uint32_t(i / n / n)};
      std::copy_n(at, 3, &positions[3 * size_t(ids[i])]);
      samples[ids[i]] = noise_at(at[0], at[1], at[2]);
    }
    types.assign(cubes * cubes * cubes * perCube, uint8_t(cellType));
    connectivity.reserve(types.size() * stride);
    offsets.reserve(types.size() + 1);
    for (uint32_t cell : order(types.size(), isShuffled)) {
      const uint32_t cube = cell / uint32_t(perCube), row = cube / uint32_t(cubes);
      const int64_t lowest = (row / cubes * n + row % cubes) * n + (cube - row * cubes);
      offsets.push_back(int64_t(connectivity.size()));
      for (int64_t i = 0; i < stride; i++) {
        const int corner = corners[(cell - cube * perCube) * stride + i];
        connectivity.push_back(
            ids[lowest + (corner & 1) + ((corner >> 1 & 1) + (corner >> 2) * n) * n]);
      }
    }
    offsets.push_back(int64_t(connectivity.size()));
  }

  static std::vector<uint32_t> order(size_t count, bool isShuffled) {
    std::vector<uint32_t> values(count);
    std::iota(values.begin(), values.end(), 0);
    if (isShuffled)
      std::shuffle(values.begin(), values.end(), std::mt19937(count));
    return values;
  }

  std::vector<float> positions, samples;
  std::vector<int64_t> connectivity, offsets;
  std::vector<uint8_t> types;
};
