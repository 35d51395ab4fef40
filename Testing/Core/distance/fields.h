// Calls of isoslab_distance() for the tests, alone or with threads as ranks.
#pragma once

#include "Core/support.h"

#include <cmath>

constexpr float inf = INFINITY;

// A result, or the error.
struct Field {
  float at(int64_t x, int64_t y = 0, int64_t z = 0) const {
    return values.at((z * dims[1] + y) * dims[0] + x);
  }

  isoslab_status status = ISOSLAB_OK;
  std::string error, warning;
  Dims dims{};
  std::vector<float> values;
  isoslab_report report{};
  isoslab_distance_report work = isoslab_distance_report_defaults();
};

inline isoslab_distance_options from(isoslab_distance_source source, double isovalue = 0) {
  isoslab_distance_options options = isoslab_distance_defaults();
  options.source = source;
  options.isovalue = isovalue;
  return options;
}

isoslab_volume gridOf(Dims dims, Vector spacing = {1, 1, 1});
inline void setSpacing(isoslab_volume &volume, Vector spacing) {
  std::copy(spacing.begin(), spacing.end(), volume.spacing);
}
Volume oneNode(Dims dims, Dims at);

struct Surface {
  isoslab_distance_options options() const;
  // Outward triangles; the last two are the face at the highest z.
  void addBox(Vector low, Vector high);

  std::vector<Vector> points;
  std::vector<std::array<int32_t, 3>> triangles;
};
Surface sphereSurface(Vector centre, double radius, int rings);

// A seeded random job, of any source and with any options. It points into itself.
struct Problem {
  Problem(unsigned seed, Dims dims);
  Problem(const Problem &) = delete;

  Volume volume, speed, inside;
  Surface surface;
  std::vector<double> startTimes;
  isoslab_distance_options options;
};
// So many seeds in a row cover every source, exact or not.
constexpr unsigned problemKinds = 8;

Field distanceOf(isoslab_context *context, const isoslab_volume &volume,
                 isoslab_distance_options options);
Field referenceField(const isoslab_volume &volume, const isoslab_distance_options &options);

// What one rank is about to call with.
struct RankCall {
  int rank;
  isoslab_context *context;
  isoslab_volume volume;
  isoslab_distance_options options;
  isoslab_ranks ranks;
};
// Each rank gets a copy of only the slices that it needs. All must end alike; their parts are
// joined.
Field distanceOnRanks(const std::string &device, const std::vector<int64_t> &sliceCounts,
                      const isoslab_volume &volume, const isoslab_distance_options &options,
                      const std::function<void(RankCall &)> &adjust = {});

testing::AssertionResult sameField(const Field &actual, const Field &expected);
