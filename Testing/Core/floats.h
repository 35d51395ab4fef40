// What becomes of a mesh in an STL file, whose reader merges points that are equal as floats.
#pragma once

#include "support.h"

#include <map>

inline testing::AssertionResult hasDistinctFloats(const Mesh &mesh) {
  if (mesh.pointCount == 0)
    return testing::AssertionFailure() << "there are no points. " << mesh.error;
  std::map<std::array<float, 3>, size_t> seen;
  for (size_t i = 0; i < mesh.pointCount; i++) {
    auto [x, y, z] = mesh.point(i);
    auto [first, isNew] = seen.insert({{float(x), float(y), float(z)}, i});
    if (!isNew)
      return testing::AssertionFailure() << "points " << first->second << " and " << i << " are at "
                                         << x << " " << y << " " << z;
  }
  return testing::AssertionSuccess();
}
