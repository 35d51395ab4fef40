/* Joins a surface that other code has contoured to Isoslab's own.
 *
 * Both put a point on each crossed edge of the faces between their cells, and the two differ only
 * by rounding, or near a sample by Isoslab's margin. The other surface's points are sorted along a
 * slanted line, where each of Isoslab's looks for its partners. Triangles are joined only where
 * both surfaces are open. */
#include <isoslab.h>

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

/* How many roundings of a coordinate may lie between partners. Isoslab keeps its points up to 160
 * from the ends of their edges while that is a slight share of them, and otherwise about 3. */
#define MOST_ROUNDINGS 192
#define FEWEST_ROUNDINGS 12
/* That share is at most 3/1024 of an edge, which may be longer than any side of a triangle. */
#define SLIGHT_SHARE (1.0 / 128)

typedef struct placed {
  double along;
  uint64_t point;
} placed;

typedef struct point_state {
  double largest;       /* of its triangles' coordinates */
  uint64_t open_sides;  /* a hash of its sides, in which those with two triangles cancel */
  uint32_t equal_count; /* of the other surface's open points that only rounding parts from it */
  bool is_on_triangle;  /* the others end lines */
} point_state;

typedef struct seam {
  const void *points;
  bool is_double;
  double longest_side; /* of any triangle, along an axis */
  point_state *states;
  placed *others;
  uint64_t other_count;
  float *normals;
  int64_t *merged;
} seam;

static double coordinate(const seam *join, uint64_t point, uint64_t axis) {
  return join->is_double ? ((const double *)join->points)[3 * point + axis]
                         : ((const float *)join->points)[3 * point + axis];
}

/* The weights add up to less than 1, and no row of a regular grid is at right angles to them. */
static double place_along(const seam *join, uint64_t point) {
  return 0.2718281828 * coordinate(join, point, 0) + 0.3141592654 * coordinate(join, point, 1) +
         0.3535533906 * coordinate(join, point, 2);
}

static int compare_places(const void *left, const void *right) {
  const placed *a = left, *b = right;
  if (a->along != b->along)
    return a->along < b->along ? -1 : 1;
  return (a->point > b->point) - (a->point < b->point);
}

static double longest_side(const seam *join, const int64_t *triangles, uint64_t triangle_count) {
  double longest = 0;
  for (uint64_t i = 0; i < 3 * triangle_count; i++)
    for (uint64_t axis = 0; axis < 3 && i % 3 > 0; axis++)
      longest = fmax(longest, fabs(coordinate(join, (uint64_t)triangles[i], axis) -
                                   coordinate(join, (uint64_t)triangles[i - 1], axis)));
  return longest;
}

static uint64_t hash_of(int64_t point) {
  uint64_t hash = ((uint64_t)point + 1) * UINT64_C(0x9E3779B97F4A7C15);
  return hash ^ hash >> 29;
}

/* A point is rounded as coarsely as its edge's ends, for which its triangles' corners stand in. */
static void note_triangle(const seam *join, const int64_t *corners) {
  double largest = 0;
  for (uint64_t i = 0; i < 9; i++) {
    double size = fabs(coordinate(join, (uint64_t)corners[i / 3], i % 3));
    largest = size > largest ? size : largest;
  }
  for (int i = 0; i < 3; i++) {
    point_state *state = join->states + corners[i];
    state->is_on_triangle = true;
    state->largest = largest > state->largest ? largest : state->largest;
    state->open_sides ^= hash_of(corners[(i + 1) % 3]) ^ hash_of(corners[(i + 2) % 3]);
  }
}

/* How far away a point's partner may be along any axis: by rounding alone, and at most. */
static double rounding_of(const seam *join, uint64_t point) {
  return join->states[point].largest *
         (join->is_double ? MOST_ROUNDINGS * DBL_EPSILON : FEWEST_ROUNDINGS * FLT_EPSILON);
}

static double margin_of(const seam *join, uint64_t point) {
  return fmax(fmin(join->states[point].largest * MOST_ROUNDINGS * FLT_EPSILON,
                   join->longest_side * SLIGHT_SHARE),
              rounding_of(join, point));
}

static const placed *first_from(const seam *join, double along) {
  uint64_t low = 0, high = join->other_count;
  while (low < high) {
    uint64_t middle = low + (high - low) / 2;
    if (join->others[middle].along < along)
      low = middle + 1;
    else
      high = middle;
  }
  return join->others + low;
}

static double distance_between(const seam *join, uint64_t own, uint64_t other) {
  double distance = 0;
  for (uint64_t axis = 0; axis < 3; axis++)
    distance = fmax(distance, fabs(coordinate(join, own, axis) - coordinate(join, other, axis)));
  return distance;
}

static void blend_normals(float *own, const float *other) {
  float sum[3] = {own[0] + other[0], own[1] + other[1], own[2] + other[2]};
  float length = sqrtf(sum[0] * sum[0] + sum[1] * sum[1] + sum[2] * sum[2]);
  for (int axis = 0; axis < 3 && length > 0; axis++)
    own[axis] = sum[axis] / length;
}

typedef void pair_visitor(const seam *join, uint64_t own, uint64_t other);

/* Visits the other surface's points within the reach of an own one. */
static void visit_near(const seam *join, uint64_t own, double reach, pair_visitor *visit) {
  double along = place_along(join, own);
  for (const placed *next = first_from(join, along - reach);
       next < join->others + join->other_count && next->along <= along + reach; next++)
    if (distance_between(join, own, next->point) <= reach)
      visit(join, own, next->point);
}

static void count_equals(const seam *join, uint64_t own, uint64_t other) {
  if (join->states[other].open_sides) {
    join->states[own].equal_count++;
    join->states[other].equal_count++;
  }
}

/* Where a sample equals the isovalue, the points of all its edges are partners. They all become
 * the first. */
static void join_open(const seam *join, uint64_t own, uint64_t other) {
  if (!join->states[other].open_sides)
    return;
  if (join->merged[other] != (int64_t)other) {
    join->merged[own] = join->merged[other];
    return;
  }
  join->merged[other] = (int64_t)own;
  if (join->normals)
    blend_normals(join->normals + 3 * own, join->normals + 3 * other);
}

/* Two points that are equal to each other alone need no further partners. */
static void join_only_equals(const seam *join, uint64_t own, uint64_t other) {
  if (join->states[own].equal_count == 1 && join->states[other].equal_count == 1) {
    join_open(join, own, other);
    join->states[own].open_sides = join->states[other].open_sides = 0;
  }
}

static void offer_to_line(const seam *join, uint64_t own, uint64_t other) {
  uint64_t nearest = (uint64_t)join->merged[other];
  if (!join->states[other].is_on_triangle &&
      (nearest == other ||
       distance_between(join, own, other) < distance_between(join, nearest, other)))
    join->merged[other] = (int64_t)own;
}

/* A margin may be wider than the finest cells of a graded mesh, so it is the last resort. */
static void join_partners(const seam *join, uint64_t own_count) {
  pair_visitor *const steps[] = {count_equals, join_only_equals, join_open};
  for (int step = 0; step < 3; step++)
    for (uint64_t own = 0; own < own_count; own++)
      if (join->states[own].open_sides)
        visit_near(join, own,
                   steps[step] == join_open ? margin_of(join, own) : rounding_of(join, own),
                   steps[step]);
  for (uint64_t own = 0; own < own_count; own++)
    visit_near(join, own, margin_of(join, own), offer_to_line);
}

isoslab_status isoslab_weld_seam(const void *points, isoslab_type point_type, uint64_t point_count,
                                 uint64_t own_count, const int64_t *triangles,
                                 uint64_t triangle_count, float *normals, int64_t *merged) {
  bool is_sound =
      own_count <= point_count && (point_type == ISOSLAB_FLOAT32 || point_type == ISOSLAB_FLOAT64);
  for (uint64_t i = 0; i < 3 * triangle_count; i++)
    is_sound &= (uint64_t)triangles[i] < point_count;
  if (!is_sound)
    return ISOSLAB_ERROR_ARGUMENT;
  seam join = {.points = points,
               .is_double = point_type == ISOSLAB_FLOAT64,
               .states = calloc(point_count + 1, sizeof *join.states),
               .others = calloc(point_count - own_count + 1, sizeof *join.others)};
  join.normals = normals;
  join.merged = merged;
  bool has_memory = join.states && join.others;
  if (has_memory) {
    join.longest_side = longest_side(&join, triangles, triangle_count);
    for (uint64_t i = 0; i < triangle_count; i++)
      note_triangle(&join, triangles + 3 * i);
    for (uint64_t point = 0; point < point_count; point++) {
      merged[point] = (int64_t)point;
      if (point >= own_count && isfinite(place_along(&join, point)))
        join.others[join.other_count++] = (placed){place_along(&join, point), point};
    }
    qsort(join.others, join.other_count, sizeof *join.others, compare_places);
    join_partners(&join, own_count);
    for (uint64_t point = 0; point < point_count; point++)
      merged[point] = merged[merged[point]];
  }
  free(join.states);
  free(join.others);
  return has_memory ? ISOSLAB_OK : ISOSLAB_ERROR_MEMORY;
}
