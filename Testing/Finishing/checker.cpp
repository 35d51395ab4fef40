// Gathers the facts about one mesh and the change between two, and judges them.
#include "geometry.h"

#include <sstream>
#include <tuple>

namespace checker {
namespace {

std::vector<Corners> corners_of(const Mesh &mesh) {
  std::vector<Corners> all;
  all.reserve(mesh.triangles.size());
  for (const Triangle &t : mesh.triangles)
    all.push_back({mesh.points.at(t[0]), mesh.points.at(t[1]), mesh.points.at(t[2])});
  return all;
}

// Gives the mesh that a reader of its STL file would make, label by label.
Mesh weld(const Mesh &mesh) {
  std::vector<int64_t> labels(mesh.points.size()), new_ids(mesh.points.size());
  for (size_t i = 0; i < mesh.labels.size(); i++)
    for (int64_t id : mesh.triangles[i])
      labels[id] = mesh.labels[i];
  using Key = std::tuple<int64_t, float, float, float>;
  std::vector<std::pair<Key, size_t>> keys;
  for (size_t i = 0; i < mesh.points.size(); i++) {
    const Point &p = mesh.points[i];
    keys.emplace_back(Key{labels[i], float(p[0]), float(p[1]), float(p[2])}, i);
  }
  std::sort(keys.begin(), keys.end());
  Mesh welded;
  for (size_t i = 0; i < keys.size(); i++) {
    if (i == 0 || keys[i].first != keys[i - 1].first)
      welded.points.push_back(mesh.points[keys[i].second]);
    new_ids[keys[i].second] = int64_t(welded.points.size()) - 1;
  }
  for (const Triangle &t : mesh.triangles)
    welded.triangles.push_back({new_ids[t[0]], new_ids[t[1]], new_ids[t[2]]});
  return welded;
}

bool is_sliver(const Corners &t) {
  const double limit = std::cos(10 * M_PI / 180);
  for (int i = 0; i < 3; i++) {
    const Point u = minus(t[(i + 1) % 3], t[i]), v = minus(t[(i + 2) % 3], t[i]);
    if (dot(u, v) >= limit * length(u) * length(v))
      return true;
  }
  return false;
}

Facts gather_facts(const Mesh &mesh, const Tree &tree) {
  Facts facts;
  facts.topology = topology_of(mesh);
  facts.welded = topology_of(weld(mesh));
  count_crossings(tree, mesh.labels, facts);
  for (const Corners &t : tree.triangles) {
    facts.area += length(normal_of(t)) / 2;
    facts.volume += dot(normal_of(t), minus(t[0], tree.box().low)) / 6;
    facts.slivers += is_sliver(t);
  }
  return facts;
}

// Gives a bit for each face of the box that holds the point.
unsigned faces_at(const Box &box, const Point &point) {
  unsigned faces = 0;
  for (int axis = 0; axis < 3; axis++)
    faces |= ((point[axis] == box.low[axis]) | (point[axis] == box.high[axis]) << 1) << 2 * axis;
  return faces;
}

// Lists 0 to 5 are the triangles in the box's faces, 6 the edges on its edges and 7 the borders.
using Features = std::array<std::vector<Corners>, 8>;

Features features_of(const Tree &tree, const Facts &facts, const Box &box) {
  Features lists;
  for (const Corners &t : tree.triangles) {
    const unsigned at[3] = {faces_at(box, t[0]), faces_at(box, t[1]), faces_at(box, t[2])};
    for (int face = 0; face < 6; face++)
      if ((at[0] & at[1] & at[2]) >> face & 1)
        lists[face].push_back(t);
    for (int i = 0; i < 3; i++) {
      const unsigned common = at[i] & at[(i + 1) % 3];
      if (__builtin_popcount((common | common >> 1) & 0x15) >= 2)
        lists[6].push_back({t[i], t[(i + 1) % 3], t[(i + 1) % 3]});
    }
  }
  for (const auto &edge : facts.topology.open_edges)
    lists[7].push_back({edge[0], edge[1], edge[1]});
  return lists;
}

size_t defects_of(const Topology &topology) {
  return topology.branching_edges.size() + topology.pinched_points.size() +
         topology.collapsed_triangles;
}

} // namespace

Facts facts_of(const Mesh &mesh) {
  const std::vector<Corners> triangles = corners_of(mesh);
  return gather_facts(mesh, Tree(triangles));
}

Change compare(const Mesh &before, const Mesh &after, const std::vector<Point> &box) {
  const std::vector<Corners> triangles[2] = {corners_of(before), corners_of(after)};
  const Tree first(triangles[0]), second(triangles[1]);
  Change change = {gather_facts(before, first), gather_facts(after, second)};
  double resolution = 0;
  for (const Corners &t : first.triangles)
    resolution += length(minus(t[0], t[1])) / double(100 * first.triangles.size());
  change.distance = distance_between(first, second, resolution);
  change.flips = count_flips(first, second.triangles, 1.01 * change.distance + resolution);
  const Box faces = box.empty() ? first.box() : Box{box.at(0), box.at(1)};
  const Features old = features_of(first, change.before, faces),
                 now = features_of(second, change.after, faces);
  for (int axis = 0; axis < 3 && !box.empty() && !second.triangles.empty(); axis++)
    change.leaves_box |=
        second.box().low[axis] < std::min(faces.low[axis], first.box().low[axis]) ||
        second.box().high[axis] > std::max(faces.high[axis], first.box().high[axis]);
  // The rim of a shallow notch may be straightened onto an edge of the box, so new ones may come.
  for (size_t i = 0; i < old.size(); i++) {
    double &distance = i < 6    ? change.cap_distance
                       : i == 6 ? change.box_edge_distance
                                : change.border_distance;
    if (!old[i].empty() || i == 7)
      distance =
          std::max(distance, distance_between(Tree(old[i]), Tree(now[i]), resolution, i != 6));
  }
  return change;
}

std::string violations(const Change &change, double tolerance) {
  std::ostringstream text;
  const Facts &before = change.before, &after = change.after;
  const auto compare_counts = [&](const char *what, bool is_broken, int64_t old, int64_t now) {
    if (is_broken)
      text << what << ": " << old << " before, " << now << " after\n";
  };
  const auto no_more = [&](const char *what, int64_t old, int64_t now) {
    compare_counts(what, now > old, old, now);
  };
  const auto within = [&](const char *what, double distance) {
    if (!(distance <= tolerance * (1 + 1e-9) + 1e-12))
      text << what << " moved by " << distance << ", more than " << tolerance << "\n";
  };
  const Topology &old = before.topology, &now = after.topology;
  compare_counts("components", old.shells.size() != now.shells.size(), old.shells.size(),
                 now.shells.size());
  compare_counts("Euler number", old.euler != now.euler, old.euler, now.euler);
  if (old.shells != now.shells)
    text << "a shell has changed its topology or turned inside out\n";
  if (old.branching_edges != now.branching_edges || old.pinched_points != now.pinched_points)
    text << "the places that are not manifold have changed\n";
  no_more("defects after welding", defects_of(before.welded), defects_of(after.welded));
  no_more("open edges after welding", before.welded.open_edges.size(),
          after.welded.open_edges.size());
  no_more("unused points", old.unused_points, now.unused_points);
  no_more("triangles without area", before.flat_triangles, after.flat_triangles);
  no_more("crossings", before.crossings, after.crossings);
  no_more("crossings between labels", before.label_crossings, after.label_crossings);
  no_more("flipped triangles", 0, change.flips);
  if (change.leaves_box)
    text << "a point has left the box\n";
  within("the surface", change.distance);
  within("a border", change.border_distance);
  within("a cap", change.cap_distance);
  within("an edge of the box", change.box_edge_distance);
  return text.str();
}

} // namespace checker
