// Checks of closed meshes that go beyond their edges.
#pragma once

#include "Core/streams.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

constexpr isoslab_cap bothCaps[] = {ISOSLAB_CAP_ABOVE, ISOSLAB_CAP_BELOW};

// Closed, and the triangles at each point form one fan.
inline testing::AssertionResult isManifold(const Mesh &mesh) {
  if (auto closed = isClosed(mesh); !closed)
    return closed;
  std::vector<std::map<int64_t, int64_t>> fans(mesh.pointCount);
  for (size_t i = 0; i < mesh.triangleCount; i++)
    for (int corner = 0; corner < 3; corner++)
      fans[mesh.id(i, corner)][mesh.id(i, (corner + 1) % 3)] = mesh.id(i, (corner + 2) % 3);
  for (const auto &fan : fans) {
    size_t length = 1;
    for (int64_t at = fan.begin()->second; at != fan.begin()->first; at = fan.at(at))
      length++;
    if (length != fan.size())
      return testing::AssertionFailure() << "two fans meet at point " << &fan - fans.data();
  }
  return testing::AssertionSuccess();
}

// Every edge is used as often in one direction as in the other.
inline testing::AssertionResult isWatertight(const Mesh &mesh) {
  if (auto sound = isSound(mesh); !sound)
    return sound;
  std::map<std::pair<int64_t, int64_t>, int> balance;
  for (size_t i = 0; i < 3 * mesh.triangleCount; i++) {
    int64_t from = mesh.id(i / 3, i % 3), to = mesh.id(i / 3, (i + 1) % 3);
    balance[std::minmax(from, to)] += from < to ? 1 : -1;
  }
  for (auto [edge, sum] : balance)
    if (sum != 0)
      return testing::AssertionFailure() << "open from " << edge.first << " to " << edge.second;
  return testing::AssertionSuccess();
}

inline size_t shellCount(const Mesh &mesh) {
  std::vector<int64_t> parents(mesh.pointCount);
  std::iota(parents.begin(), parents.end(), 0);
  auto root = [&](int64_t at) {
    while (parents[at] != at)
      at = parents[at] = parents[parents[at]];
    return at;
  };
  size_t count = mesh.pointCount;
  for (size_t i = 0; i < 2 * mesh.triangleCount; i++) {
    int64_t a = root(mesh.id(i / 2, 2)), b = root(mesh.id(i / 2, i % 2));
    count -= a != b;
    parents[a] = b;
  }
  return count;
}

// The surfaces of a call as meshes of their own, through a write function.
inline std::vector<Mesh> surfacesOf(Context &context, const isoslab_volume &volume,
                                    isoslab_contour_options options) {
  Writer writer(options, volume.type);
  Mesh counts = context.contour(volume, options);
  EXPECT_EQ(counts.status, ISOSLAB_OK) << counts.error;
  return writer.surfaces;
}
