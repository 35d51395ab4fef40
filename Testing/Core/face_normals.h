// Checks normals from faces against a mesh's own triangles.
#pragma once

#include "support.h"

#include <cmath>

inline testing::AssertionResult normalsAverageFaces(const Mesh &mesh) {
  if (mesh.pointCount < 500)
    return testing::AssertionFailure() << "there are too few points to tell. " << mesh.error;
  std::vector<Vector> sums(mesh.pointCount);
  for (size_t i = 0; i < 3 * mesh.triangleCount; i++) {
    Vector area = mesh.areaVector(i / 3);
    for (int axis = 0; axis < 3; axis++)
      sums[mesh.id(i / 3, i % 3)][axis] += area[axis] / std::sqrt(dot(area, area));
  }
  for (size_t i = 0; i < sums.size(); i++)
    if (!(dot(mesh.normal(i), sums[i]) / std::sqrt(dot(sums[i], sums[i])) > 1 - 1e-6))
      return testing::AssertionFailure() << "the normal of point " << i << " is not the average";
  return testing::AssertionSuccess();
}
