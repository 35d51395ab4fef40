// Components, Euler numbers, borders and defects, from a sorted list of the triangles' edges.
#include "geometry.h"

#include <numeric>
#include <tuple>

namespace checker {
namespace {

struct Sets {
  std::vector<size_t> parents;

  explicit Sets(size_t count) : parents(count) { std::iota(parents.begin(), parents.end(), 0); }
  size_t find(size_t i) {
    while (parents[i] != i)
      i = parents[i] = parents[parents[i]];
    return i;
  }
  void join(size_t a, size_t b) {
    a = find(a);
    b = find(b);
    parents[std::max(a, b)] = std::min(a, b);
  }
};

struct Edge {
  int64_t low, high;
  size_t low_corner, high_corner; // each is 3 * triangle + corner
  bool rises;
};

struct Shell {
  int64_t euler = 0;
  double volume = 0;
  bool is_used = false, is_open = false;
};

std::vector<Edge> sorted_edges(const Mesh &mesh) {
  std::vector<Edge> edges;
  for (size_t corner = 0; corner < 3 * mesh.triangles.size(); corner++) {
    const size_t next = corner / 3 * 3 + (corner + 1) % 3;
    const int64_t from = mesh.triangles[corner / 3][corner % 3],
                  to = mesh.triangles[next / 3][next % 3];
    edges.push_back(from < to ? Edge{from, to, corner, next, true}
                              : Edge{to, from, next, corner, false});
  }
  std::sort(edges.begin(), edges.end(), [](const Edge &a, const Edge &b) {
    return std::tie(a.low, a.high) < std::tie(b.low, b.high);
  });
  return edges;
}

} // namespace

Topology topology_of(const Mesh &mesh) {
  Topology found;
  Sets components(mesh.points.size()), fans(3 * mesh.triangles.size());
  for (const Triangle &t : mesh.triangles) {
    for (int64_t id : t)
      (void)mesh.points.at(id);
    components.join(t[0], t[1]);
    components.join(t[0], t[2]);
    found.collapsed_triangles += t[0] == t[1] || t[1] == t[2] || t[2] == t[0];
  }

  std::vector<Shell> shells(mesh.points.size());
  const std::vector<Edge> edges = sorted_edges(mesh);
  for (size_t begin = 0, end = 0; begin < edges.size(); begin = end) {
    const Edge &first = edges[begin];
    for (; end < edges.size() && edges[end].low == first.low && edges[end].high == first.high;
         end++) {
      fans.join(first.low_corner, edges[end].low_corner);
      fans.join(first.high_corner, edges[end].high_corner);
    }
    const auto [low, high] = std::minmax(mesh.points[first.low], mesh.points[first.high]);
    const bool is_paired = end - begin == 2 && first.rises != edges[begin + 1].rises;
    if (!is_paired)
      (end - begin == 1 ? found.open_edges : found.branching_edges).push_back({low, high});
    Shell &shell = shells[components.find(first.low)];
    shell.is_open |= !is_paired;
    shell.euler--;
  }

  std::vector<int> fan_counts(mesh.points.size());
  for (size_t i = 0; i < mesh.triangles.size(); i++) {
    const Triangle &t = mesh.triangles[i];
    const size_t root = components.find(t[0]);
    const Corners corners = {mesh.points[t[0]], mesh.points[t[1]], mesh.points[t[2]]};
    shells[root].volume += dot(normal_of(corners), minus(corners[0], mesh.points[root]));
    shells[root].is_used = true;
    shells[root].euler++;
    for (size_t corner = 0; corner < 3; corner++)
      fan_counts[t[corner]] += fans.find(3 * i + corner) == 3 * i + corner;
  }
  for (size_t i = 0; i < mesh.points.size(); i++) {
    shells[components.find(i)].euler += fan_counts[i] > 0;
    found.unused_points += fan_counts[i] == 0;
    if (fan_counts[i] > 1)
      found.pinched_points.push_back(mesh.points[i]);
  }
  for (const Shell &shell : shells)
    if (shell.is_used) {
      found.euler += shell.euler;
      found.shells.push_back(
          {shell.euler, shell.is_open ? 0 : (shell.volume > 0) - (shell.volume < 0)});
    }
  std::sort(found.shells.begin(), found.shells.end());
  std::sort(found.branching_edges.begin(), found.branching_edges.end());
  std::sort(found.pinched_points.begin(), found.pinched_points.end());
  return found;
}

} // namespace checker
