// Compares the ranges that the library states for a mesh with a plain loop over its arrays.
#pragma once

#include "support.h"

#include <algorithm>
#include <cmath>

// Empty unless there are values, and all of them are finite.
inline std::vector<double> rangesOf(const void *data, isoslab_type type, size_t width,
                                    size_t count) {
  std::vector<double> ranges;
  for (size_t i = 0; data && i < count; i++) {
    std::vector<double> tuple;
    double square = 0;
    for (size_t c = 0; c < width; c++) {
      tuple.push_back(valueAt(data, type, i * width + c));
      square += tuple.back() * tuple.back();
    }
    if (!std::isfinite(square))
      return {};
    tuple.push_back(std::sqrt(square));
    ranges.resize(2 * tuple.size());
    for (size_t c = 0; c < tuple.size(); c++) {
      ranges[2 * c] = i ? std::min(ranges[2 * c], tuple[c]) : tuple[c];
      ranges[2 * c + 1] = i ? std::max(ranges[2 * c + 1], tuple[c]) : tuple[c];
    }
  }
  return ranges;
}

inline std::vector<double> statedRanges(const isoslab_mesh *mesh, const void *data, size_t width) {
  const double *ranges = isoslab_mesh_ranges(mesh, data);
  return ranges ? std::vector<double>(ranges, ranges + 2 * (width + 1)) : std::vector<double>();
}

// The input is a volume or an unstructured grid.
template <class Input> void expectRightRanges(const isoslab_mesh *mesh, const Input &input) {
  const auto check = [mesh](const char *name, const void *data, isoslab_type type, size_t width,
                            size_t count) {
    EXPECT_EQ(statedRanges(mesh, data, width), rangesOf(data, type, width, count)) << name;
  };
  check("points", mesh->points, mesh->point_type, 3, mesh->point_count);
  check("normals", mesh->normals, ISOSLAB_FLOAT32, 3, mesh->point_count);
  check("gradients", mesh->gradients, ISOSLAB_FLOAT32, 3, mesh->point_count);
  check("scalars", mesh->scalars, input.type, 1, mesh->point_count);
  check("labels", mesh->labels, ISOSLAB_INT32, 1, mesh->triangle_count);
  for (size_t i = 0; i < mesh->point_array_count; i++)
    check("point array", mesh->point_arrays[i], input.point_arrays[i].type,
          input.point_arrays[i].component_count, mesh->point_count);
  for (size_t i = 0; i < mesh->cell_array_count; i++)
    check("cell array", mesh->cell_arrays[i], input.cell_arrays[i].type,
          input.cell_arrays[i].component_count, mesh->triangle_count);
  EXPECT_EQ(isoslab_mesh_ranges(mesh, mesh->triangles), nullptr);
}

inline Mesh contourCheckingRanges(Context &context, const isoslab_volume &volume,
                                  isoslab_contour_options options) {
  options.with_ranges = 1;
  isoslab_mesh *mesh = nullptr;
  const isoslab_status status = isoslab_contour(context, &volume, &options, &mesh);
  if (mesh)
    expectRightRanges(mesh, volume);
  return context.collect(status, mesh, volume);
}
