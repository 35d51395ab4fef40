// Calls of isoslab/measure.h, and a plain flood fill of a whole volume to check them against.
#pragma once

#include "Core/prepare/prepared.h"

#include <cmath>
#include <random>

struct Pores : isoslab_measure_options {
  explicit Pores(double level, isoslab_phase side = ISOSLAB_PHASE_BELOW, int neighbours = 6)
      : isoslab_measure_options(isoslab_measure_defaults()) {
    threshold = level;
    pore = side;
    connectivity = neighbours;
  }
};

struct Measured {
  Measured(isoslab_context *on, const isoslab_volume &volume, Pores options,
           bool withLabels = false)
      : context(on), labels(withLabels * volume.dims[0] * volume.dims[1] * volume.dims[2], ~0u) {
    options.labels = withLabels ? labels.data() : nullptr;
    isoslab_measures *result = nullptr;
    status = isoslab_measure(context, &volume, &options, &result);
    measures.reset(result, isoslab_measures_destroy);
  }
  const isoslab_measures *operator->() const {
    if (!measures)
      throw std::runtime_error(isoslab_error(context));
    return measures.get();
  }
  testing::AssertionResult failsWith(isoslab_status expected, const std::string &words) const {
    EXPECT_EQ(measures, nullptr);
    return ::failsWith(status, context, expected, words);
  }
  // Every number, to compare exactly.
  std::vector<double> all() const {
    const isoslab_measures &m = *operator->();
    std::vector<double> numbers{m.threshold,
                                m.porosity,
                                m.surface_area,
                                m.percolating_surface_area,
                                m.isolated_porosity,
                                m.mesh_area,
                                double(m.euler_number),
                                double(m.component_count),
                                double(m.largest_component_voxels)};
    numbers.insert(numbers.end(), m.connected_porosity, m.connected_porosity + 3);
    for (const uint64_t *list : {m.slice_counted_voxels, m.slice_pore_voxels})
      numbers.insert(numbers.end(), list, list + m.slice_count);
    for (const uint64_t *list : {m.size_class_components, m.size_class_voxels})
      numbers.insert(numbers.end(), list, list + m.size_class_count);
    return numbers;
  }

  isoslab_context *context;
  isoslab_status status;
  std::vector<uint32_t> labels;
  std::shared_ptr<isoslab_measures> measures;
};

struct Flooded {
  struct Component {
    uint64_t voxels = 0;
    unsigned faces = 0;
    bool isExposed = false;
  };

  Flooded(const Volume &volume, const Pores &pores) : labels(volume.sampleCount()) {
    const isoslab_volume &c = volume.c;
    int thin = 2;
    while (thin >= 0 && c.dims[thin] > 1)
      thin--;
    auto counts = [&](size_t i) {
      return !std::isnan(valueAt(c.samples, c.type, i)) &&
             !(c.point_flags && c.point_flags[i] & ISOSLAB_POINT_HIDDEN);
    };
    auto isNewPore = [&](size_t i) {
      return !labels[i] && counts(i) &&
             (valueAt(c.samples, c.type, i) >= pores.threshold) ==
                 (pores.pore == ISOSLAB_PHASE_ABOVE);
    };
    for (size_t seed = 0; seed < labels.size(); seed++) {
      counted += counts(seed);
      if (!isNewPore(seed))
        continue;
      Component &found = components.emplace_back();
      labels[seed] = components.size();
      for (std::vector<size_t> stack{seed}; !stack.empty(); found.voxels++) {
        const int64_t at = stack.back(), slice = c.dims[0] * c.dims[1];
        stack.pop_back();
        for (int n = 0; n < 27; n++) {
          const Dims step{n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1};
          const Dims to{at % c.dims[0] + step[0], at % slice / c.dims[0] + step[1],
                        at / slice + step[2]};
          const bool byFace = std::abs(step[0]) + std::abs(step[1]) + std::abs(step[2]) == 1;
          if (thin >= 0 && step[thin] != 0)
            continue;
          unsigned past = 0;
          for (int axis = 0; axis < 3; axis++)
            past |= ((to[axis] < 0) | (to[axis] == c.dims[axis]) << 1) << 2 * axis;
          const size_t next = to[2] * slice + to[1] * c.dims[0] + to[0];
          found.faces |= past;
          found.isExposed |= past || (byFace && !counts(next));
          if (!past && (byFace || pores.connectivity == 26) && isNewPore(next)) {
            labels[next] = components.size();
            stack.push_back(next);
          }
        }
      }
    }
  }
  double share(const std::function<bool(const Component &)> &isWanted) const {
    uint64_t voxels = 0;
    for (const Component &each : components)
      voxels += isWanted(each) ? each.voxels : 0;
    return double(voxels) / double(counted);
  }

  std::vector<uint32_t> labels;
  std::vector<Component> components;
  uint64_t counted = 0;
};

// Values from 0 to 99 that repeat along x now and then, so that runs cross words.
inline Volume streakyVolume(Dims dims, isoslab_type type, unsigned seed, unsigned streak) {
  std::mt19937 random(seed);
  double value = 0;
  return Volume(dims, type, [&](int, int, int) {
    return random() % streak == 0 ? value = double(random() % 100) : value;
  });
}

constexpr isoslab_phase bothPhases[] = {ISOSLAB_PHASE_BELOW, ISOSLAB_PHASE_ABOVE};
