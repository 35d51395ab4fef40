// The largest distance between two sets of triangles, by branch and bound.
#include "geometry.h"

namespace checker {
namespace {

double squared_to_edge(const Point &point, const Point &a, const Point &b) {
  const Point along = minus(b, a);
  const double square = dot(along, along);
  const double t = square > 0 ? std::clamp(dot(minus(point, a), along) / square, 0.0, 1.0) : 0;
  const Point gap = minus(point, mix(a, b, t));
  return dot(gap, gap);
}

double squared_to(const Point &point, const Corners &t) {
  const Point normal = normal_of(t);
  const double square = dot(normal, normal);
  double nearest = HUGE_VAL;
  for (int i = 0; i < 3; i++) {
    const Point &a = t[i], &b = t[(i + 1) % 3];
    if (square == 0 || dot(cross(minus(b, a), minus(point, a)), normal) < 0)
      nearest = std::min(nearest, squared_to_edge(point, a, b));
  }
  const double height = dot(minus(point, t[0]), normal);
  return nearest < HUGE_VAL ? nearest : height * height / square;
}

Point centre_of(const Corners &t) {
  return mix(mix(t[0], t[1], 0.5), t[2], 1.0 / 3);
}

struct Search {
  const Tree *target;
  double resolution, largest = 0;
  size_t nearest = 0; // to the latest point, and so a good guess for the next

  double measure(const Point &point) {
    double best = squared_to(point, target->triangles[nearest]);
    target->search({point, point}, best, [&](size_t i) {
      const double square = squared_to(point, target->triangles[i]);
      if (square < best) {
        best = square;
        nearest = i;
      }
    });
    largest = std::max(largest, std::sqrt(best));
    return std::sqrt(best);
  }

  // The distance to one triangle is convex, so over a piece it is largest at a corner.
  void refine(const Corners &piece) {
    measure(centre_of(piece));
    double bound = 0, longest = 0;
    int cut = 0;
    for (int i = 0; i < 3; i++) {
      bound = std::max(bound, squared_to(piece[i], target->triangles[nearest]));
      const double edge = length(minus(piece[i], piece[(i + 1) % 3]));
      if (edge > longest) {
        longest = edge;
        cut = i;
      }
    }
    if (std::sqrt(bound) <= largest + std::max(0.01 * largest, resolution) || longest <= resolution)
      return;
    const Point middle = mix(piece[cut], piece[(cut + 1) % 3], 0.5), &apex = piece[(cut + 2) % 3];
    const bool is_edge = piece[1] == piece[2];
    refine({piece[cut], middle, is_edge ? middle : apex});
    refine({piece[(cut + 1) % 3], middle, is_edge ? middle : apex});
  }
};

} // namespace

double distance_between(const Tree &first, const Tree &second, double resolution, bool both_ways) {
  if (first.triangles.empty() || second.triangles.empty())
    return first.triangles.size() == second.triangles.size() ? 0 : HUGE_VAL;
  double largest = 0;
  // Corners come first, since a large distance early on saves most of the cutting.
  for (bool refines : {false, true})
    for (const Tree *source : {&first, &second}) {
      if (source == &second && !both_ways)
        continue;
      Search search = {source == &first ? &second : &first, resolution, largest};
      for (const Corners &triangle : source->triangles)
        if (refines)
          search.refine(triangle);
        else
          search.measure(triangle[0]);
      largest = search.largest;
    }
  return largest;
}

int64_t count_flips(const Tree &before, const std::vector<Corners> &after, double reach) {
  int64_t flips = 0;
  for (const Corners &triangle : after) {
    const Point centre = centre_of(triangle), normal = normal_of(triangle);
    double square = reach * reach; // below 0 once a triangle agrees
    before.search({centre, centre}, square, [&](size_t i) {
      const Corners &near = before.triangles[i];
      if (dot(normal_of(near), normal) > 0 && squared_to(centre, near) <= square)
        square = -1;
    });
    flips += square >= 0 && dot(normal, normal) > 0;
  }
  return flips;
}

} // namespace checker
