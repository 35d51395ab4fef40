// Vectors, and the questions about a mesh's shape that the checker's files ask of each other.
#ifndef ISOSLAB_TESTING_CHECKER_GEOMETRY_H
#define ISOSLAB_TESTING_CHECKER_GEOMETRY_H

#include "checker.h"

#include <algorithm>
#include <cmath>

namespace checker {

using Corners = std::array<Point, 3>; // of a triangle, or with two equal ones of an edge

inline Point minus(const Point &a, const Point &b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

inline Point mix(const Point &a, const Point &b, double t) {
  return {a[0] + t * (b[0] - a[0]), a[1] + t * (b[1] - a[1]), a[2] + t * (b[2] - a[2])};
}

inline Point cross(const Point &a, const Point &b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

inline double dot(const Point &a, const Point &b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

inline double length(const Point &a) {
  return std::sqrt(dot(a, a));
}

inline Point normal_of(const Corners &t) {
  return cross(minus(t[1], t[0]), minus(t[2], t[0]));
}

struct Box {
  Point low = {HUGE_VAL, HUGE_VAL, HUGE_VAL}, high = {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};

  void add(const Corners &corners) {
    for (const Point &point : corners)
      for (int axis = 0; axis < 3; axis++) {
        low[axis] = std::min(low[axis], point[axis]);
        high[axis] = std::max(high[axis], point[axis]);
      }
  }

  double squared_gap(const Box &other) const {
    double sum = 0;
    for (int axis = 0; axis < 3; axis++) {
      const double gap =
          std::max(0.0, std::max(low[axis] - other.high[axis], other.low[axis] - high[axis]));
      sum += gap * gap;
    }
    return sum;
  }
};

// A hierarchy of boxes around triangles.
class Tree {
public:
  explicit Tree(const std::vector<Corners> &given) : triangles(given), order(given.size()) {
    for (size_t i = 0; i < order.size(); i++)
      order[i] = i;
    nodes.push_back({{}, 0, order.size(), 0});
    for (size_t i = 0; i < nodes.size(); i++)
      split(i);
  }

  // Visits all triangles within a distance of the box, and some others. A visit may lower it.
  template <class Visit>
  void search(const Box &box, const double &squared_distance, const Visit &visit,
              size_t at = 0) const {
    const Node &node = nodes[at];
    if (!node.children) {
      for (size_t i = node.begin; i < node.end; i++)
        visit(order[i]);
      return;
    }
    const double gaps[2] = {nodes[node.children].box.squared_gap(box),
                            nodes[node.children + 1].box.squared_gap(box)};
    const size_t nearer = gaps[1] < gaps[0];
    for (size_t child : {nearer, 1 - nearer})
      if (gaps[child] <= squared_distance)
        search(box, squared_distance, visit, node.children + child);
  }

  const Box &box() const { return nodes[0].box; }
  const std::vector<Corners> &triangles;

private:
  struct Node {
    Box box;
    size_t begin, end, children;
  };

  void split(size_t at) {
    const size_t begin = nodes[at].begin, end = nodes[at].end, middle = (begin + end) / 2;
    for (size_t i = begin; i < end; i++)
      nodes[at].box.add(triangles[order[i]]);
    if (end - begin <= 4)
      return;
    const Point size = minus(nodes[at].box.high, nodes[at].box.low);
    const size_t axis = std::max_element(size.begin(), size.end()) - size.begin();
    const auto place = [&](size_t i) {
      return triangles[i][0][axis] + triangles[i][1][axis] + triangles[i][2][axis];
    };
    std::nth_element(order.data() + begin, order.data() + middle, order.data() + end,
                     [&](size_t a, size_t b) { return place(a) < place(b); });
    nodes[at].children = nodes.size();
    nodes.push_back({{}, begin, middle, 0});
    nodes.push_back({{}, middle, end, 0});
  }

  std::vector<size_t> order;
  std::vector<Node> nodes;
};

// crossings.cpp
void count_crossings(const Tree &tree, const std::vector<int64_t> &labels, Facts &facts);

// distances.cpp
double distance_between(const Tree &first, const Tree &second, double resolution,
                        bool both_ways = true);
int64_t count_flips(const Tree &before, const std::vector<Corners> &after, double reach);

} // namespace checker

#endif
