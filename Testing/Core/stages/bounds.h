// A mesh's bounds as the library states them, and as its points have them.
#pragma once

#include "../support.h"

#include <algorithm>

using Bounds = std::array<double, 6>;

inline Bounds boundsOf(const Mesh &mesh) {
  Bounds bounds{};
  for (size_t i = 0; i < mesh.pointCount; i++) {
    for (size_t axis = 0; axis < 3; axis++) {
      const double value = mesh.point(i)[axis];
      bounds[2 * axis] = i ? std::min(bounds[2 * axis], value) : value;
      bounds[2 * axis + 1] = i ? std::max(bounds[2 * axis + 1], value) : value;
    }
  }
  return bounds;
}

inline Bounds statedBounds(const isoslab_mesh *mesh) {
  Bounds bounds{};
  if (mesh)
    std::copy_n(mesh->bounds, bounds.size(), bounds.begin());
  return bounds;
}

inline std::pair<Mesh, Bounds> contourWithBounds(Context &context, const isoslab_volume &volume,
                                                 isoslab_contour_options options) {
  options.with_bounds = 1;
  isoslab_mesh *mesh = nullptr;
  const isoslab_status status = isoslab_contour(context, &volume, &options, &mesh);
  const Bounds bounds = statedBounds(mesh);
  return {context.collect(status, mesh, volume), bounds};
}
