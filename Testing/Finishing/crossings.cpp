// Finds triangles that meet, in exact integer arithmetic. Coordinates become multiples of 2^-40 of
// the mesh's size, which holds every float32 but those very near to 0.
#include "geometry.h"

namespace checker {
namespace {

using Whole = std::array<int64_t, 3>;
using Face = std::array<Whole, 3>;
using Wide = __int128;

int sign(Wide value) {
  return (value > 0) - (value < 0);
}

Wide normal_part(const Whole &a, const Whole &b, const Whole &c, int axis) {
  const int u = (axis + 1) % 3, v = (axis + 2) % 3;
  return Wide(b[u] - a[u]) * (c[v] - a[v]) - Wide(b[v] - a[v]) * (c[u] - a[u]);
}

int side(const Whole &a, const Whole &b, const Whole &c, const Whole &point) {
  Wide sum = 0;
  for (int axis = 0; axis < 3; axis++)
    sum += normal_part(a, b, c, axis) * (point[axis] - a[axis]);
  return sign(sum);
}

// An axis along which the triangle has an area, or -1.
int viewing_axis(const Face &face) {
  for (int axis = 0; axis < 3; axis++)
    if (normal_part(face[0], face[1], face[2], axis) != 0)
      return axis;
  return -1;
}

// In one plane, they are apart if the line through an edge of either separates them.
bool touches_in_plane(const Whole &p, const Whole &q, const Face &face) {
  const int axis = viewing_axis(face), turn = sign(normal_part(face[0], face[1], face[2], axis));
  int sides = 0;
  for (int i = 0; i < 3; i++) {
    const Whole &a = face[i], &b = face[(i + 1) % 3];
    if (sign(normal_part(a, b, p, axis)) == -turn && sign(normal_part(a, b, q, axis)) == -turn)
      return false;
    sides += sign(normal_part(p, q, a, axis));
  }
  return std::abs(sides) < 3;
}

bool edge_meets(const Whole &p, const Whole &q, const Face &face, bool must_pierce) {
  const int from = side(face[0], face[1], face[2], p), to = side(face[0], face[1], face[2], q);
  if (from * to > 0 || (must_pierce && from * to == 0))
    return false;
  if (from == 0 && to == 0)
    return touches_in_plane(p, q, face);
  int left = 0, right = 0;
  for (int i = 0; i < 3; i++) {
    const int turn = side(p, q, face[i], face[(i + 1) % 3]);
    left += turn > 0;
    right += turn < 0;
  }
  return must_pierce ? left == 3 || right == 3 : left == 0 || right == 0;
}

// Moves the corners that both have to the front of each, and counts them.
int align(Face &a, Face &b) {
  int shared = 0;
  for (int i = 0; i < 3; i++)
    for (int j = shared; j < 3; j++)
      if (a[i] == b[j]) {
        std::swap(a[i], a[shared]);
        std::swap(b[j], b[shared++]);
        break;
      }
  return shared;
}

bool meet(Face a, Face b, bool must_pierce) {
  const int shared = align(a, b);
  if (shared >= 2) {
    const int axis = viewing_axis(a);
    return !must_pierce && side(a[0], a[1], a[2], b[2]) == 0 &&
           sign(normal_part(a[0], a[1], a[2], axis)) == sign(normal_part(a[0], a[1], b[2], axis));
  }
  // With a corner in common, any more of an overlap reaches an edge opposite to it.
  for (int i = 0; i < (shared ? 1 : 3); i++)
    if (edge_meets(a[(i + 1) % 3], a[(i + 2) % 3], b, must_pierce) ||
        edge_meets(b[(i + 1) % 3], b[(i + 2) % 3], a, must_pierce))
      return true;
  return false;
}

} // namespace

void count_crossings(const Tree &tree, const std::vector<int64_t> &labels, Facts &facts) {
  const size_t count = tree.triangles.size();
  const Point low = tree.box().low, size = minus(tree.box().high, low);
  int exponent = 0;
  std::frexp(count ? std::max({size[0], size[1], size[2]}) : 1, &exponent);
  const double scale = std::ldexp(1, 40 - exponent);
  std::vector<Face> faces(count);
  std::vector<Box> boxes(count);
  std::vector<bool> is_flat(count);
  for (size_t i = 0; i < count; i++) {
    for (int k = 0; k < 9; k++)
      faces[i][k / 3][k % 3] = std::llround((tree.triangles[i][k / 3][k % 3] - low[k % 3]) * scale);
    boxes[i].add(tree.triangles[i]);
    is_flat[i] = viewing_axis(faces[i]) < 0;
    facts.flat_triangles += is_flat[i];
  }
  for (size_t i = 0; i < count; i++)
    tree.search(boxes[i], 0, [&](size_t j) {
      if (j <= i || is_flat[i] || is_flat[j] || boxes[i].squared_gap(boxes[j]) > 0)
        return;
      const bool differ = !labels.empty() && labels[i] != labels[j];
      (differ ? facts.label_crossings : facts.crossings) += meet(faces[i], faces[j], differ);
    });
}

} // namespace checker
