// Checks what smoothing and simplifying guarantee. It shares no code with the core.
#ifndef ISOSLAB_TESTING_CHECKER_H
#define ISOSLAB_TESTING_CHECKER_H

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace checker {

using Point = std::array<double, 3>;
using Triangle = std::array<int64_t, 3>;

struct Mesh {
  std::vector<Point> points;
  std::vector<Triangle> triangles;
  // Empty, or one for each triangle. Surfaces with different labels may touch, and are not welded.
  std::vector<int64_t> labels;
};

template <class Real, class Id>
Mesh mesh_of(const Real *points, uint64_t point_count, const Id *ids, uint64_t triangle_count) {
  Mesh mesh;
  for (uint64_t i = 0; i < 3 * point_count; i += 3)
    mesh.points.push_back({points[i], points[i + 1], points[i + 2]});
  for (uint64_t i = 0; i < 3 * triangle_count; i += 3)
    mesh.triangles.push_back({int64_t(ids[i]), int64_t(ids[i + 1]), int64_t(ids[i + 2])});
  return mesh;
}

struct Topology {
  // Of each component: its Euler number, and if it is closed the sign of its volume. Sorted.
  std::vector<std::array<int64_t, 2>> shells;
  int64_t euler = 0, unused_points = 0, collapsed_triangles = 0;
  std::vector<std::array<Point, 2>> open_edges;
  // Edges with more than two triangles or with two of one direction, and points with several fans.
  std::vector<std::array<Point, 2>> branching_edges;
  std::vector<Point> pinched_points;
};

struct Facts {
  Topology topology;
  Topology welded;             // after points that are equal in float32 have been merged
  int64_t crossings = 0;       // pairs of one label that meet beyond the corners that they share
  int64_t label_crossings = 0; // pairs of different labels that pass through each other
  int64_t flat_triangles = 0;  // without area
  int64_t slivers = 0;         // with an angle below 10 degrees
  double area = 0, volume = 0;
};

// Each distance but the last is the largest both ways. It is one that occurs, and the true one
// exceeds it by at most 1%, or by a hundredth of the first mesh's mean edge.
struct Change {
  Facts before, after;
  double distance = 0;
  double border_distance = 0;   // between the open edges
  double cap_distance = 0;      // between what lies in each face of the box
  double box_edge_distance = 0; // from the first's edges on the box's edges to the second's
  bool leaves_box = false;      // only if the box is given
  // Triangles that face away from all of the first mesh that is within `distance` of their centre.
  int64_t flips = 0;
};

Topology topology_of(const Mesh &mesh);
Facts facts_of(const Mesh &mesh);
// `box` has the lowest and the highest corner of the volume. Without them, the first mesh's bounds
// stand in, and whatever lies flat in one of those counts as a cap.
Change compare(const Mesh &before, const Mesh &after, const std::vector<Point> &box = {});
// Gives a line for each guarantee that is broken, or "".
std::string violations(const Change &change, double tolerance);

} // namespace checker

#endif
