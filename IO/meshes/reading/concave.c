/* A fan covers a convex face exactly. A concave one is cut up by clipping ears (Meisters, "Polygons
 * have ears", 1975), since a triangle outside the face would be taken for surface. */
#include "meshes/reading/reader.h"

#include <math.h>

/* A face, seen along the axis that is nearest its normal, so that its corners run anticlockwise. */
typedef struct flat_face {
  const double *points;
  int u, v;
} flat_face;

static double turn(const flat_face *face, int64_t first, int64_t second, int64_t third) {
  const double *a = face->points + 3 * first, *b = face->points + 3 * second,
               *c = face->points + 3 * third;
  return (b[face->u] - a[face->u]) * (c[face->v] - a[face->v]) -
         (b[face->v] - a[face->v]) * (c[face->u] - a[face->u]);
}

static flat_face flatten(const double *points, const int64_t *ids, size_t triangle_count) {
  flat_face best = {points, 0, 1};
  double largest = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const flat_face face = {points, axis, (axis + 1) % 3};
    double area = 0;
    for (size_t i = 0; i < 3 * triangle_count; i += 3)
      area += turn(&face, ids[i], ids[i + 1], ids[i + 2]);
    if (fabs(area) > largest) {
      largest = fabs(area);
      best = area > 0 ? face : (flat_face){points, face.v, face.u};
    }
  }
  return best;
}

/* A face with a hole visits the ends of its bridge twice. */
static bool coincide(const flat_face *face, int64_t first, int64_t second) {
  const double *a = face->points + 3 * first, *b = face->points + 3 * second;
  return a[face->u] == b[face->u] && a[face->v] == b[face->v];
}

static bool is_ear(const flat_face *face, const int64_t ear[3], const int64_t *corners,
                   size_t count) {
  if (!(turn(face, ear[0], ear[1], ear[2]) > 0))
    return false;
  for (size_t i = 0; i < count; ++i) {
    bool is_within = true;
    for (int side = 0; side < 3 && is_within; ++side)
      is_within = turn(face, ear[side], ear[(side + 1) % 3], corners[i]) >= 0 &&
                  !coincide(face, ear[side], corners[i]);
    if (is_within)
      return false;
  }
  return true;
}

/* A face that crosses itself may have no ear. Then any corner is clipped, which still keeps the
 * surface closed. */
static void clip_ears(const flat_face *face, int64_t *corners, size_t count, int64_t *triangle) {
  bool has_ears = true;
  for (size_t at = 0, misses = 0; count >= 3; at %= count) {
    const int64_t ear[3] = {corners[(at + count - 1) % count], corners[at],
                            corners[(at + 1) % count]};
    if (has_ears && !is_ear(face, ear, corners, count)) {
      has_ears = ++misses < count;
      ++at;
      continue;
    }
    memcpy(triangle, ear, sizeof ear);
    triangle += 3;
    memmove(corners + at, corners + at + 1, (--count - at) * sizeof *corners);
    misses = 0;
  }
}

isoslab_status reader_mend_fan(isoslab_mesh_reader *reader, const mesh_fan *fan) {
  int64_t *ids = (int64_t *)reader->triangles.items + 3 * fan->first_triangle;
  const size_t triangle_count = fan->corner_count - 2;
  const flat_face face = flatten(reader->points.items, ids, triangle_count);
  bool is_folded = false;
  for (size_t i = 0; i < 3 * triangle_count; i += 3)
    is_folded |= turn(&face, ids[i], ids[i + 1], ids[i + 2]) < 0;
  if (!is_folded)
    return ISOSLAB_OK;
  if (fan->corner_count > ISOSLAB_MAX_CONCAVE_FACE_CORNERS)
    return FAIL_LIMIT(&reader->fault, reader->file.path,
                      "a concave face exceeds the limit of %d corners; export it as triangles",
                      ISOSLAB_MAX_CONCAVE_FACE_CORNERS);
  int64_t corners[ISOSLAB_MAX_CONCAVE_FACE_CORNERS] = {ids[0], ids[1]};
  for (size_t i = 0; i < triangle_count; ++i)
    corners[i + 2] = ids[3 * i + 2];
  clip_ears(&face, corners, fan->corner_count, ids);
  return ISOSLAB_OK;
}
