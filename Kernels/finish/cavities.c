/* A ray rises along z from one place of each closed shell. The triangles of other closed shells
 * that it passes, counted by the way they face, tell how many of those enclose it. */
#include "finish/cavities.h"

#include "finish/places.h"
#include "runtime/planner.h"
#include "simplify/simplify.h"

#include <math.h>
#include <stdlib.h>

typedef isoslab_vector_double vector;

typedef struct shell {
  vector start;    /* of its ray: the middle of its first triangle */
  double volume;   /* six times, with a sign */
  uint64_t border; /* a hash of its edges, in which those with a partner cancel */
  uint32_t group;
  int32_t depth;
  bool is_started;
} shell;

/* The rays are sorted into rows of equal length by y, and within each row by x. */
typedef struct ray {
  double x, y;
  uint32_t shell;
} ray;

typedef struct search {
  const isoslab_shells *mesh;
  uint32_t *shell_of; /* by point */
  shell *shells;
  ray *rays;
  double *row_tops; /* the greatest y of each row */
  uint32_t shell_count, ray_count, row_length, row_count;
} search;

static uint32_t root_of(uint32_t *parents, uint32_t point) {
  while (parents[point] != point)
    point = parents[point] = parents[parents[point]];
  return point;
}

static void number_shells(search *own) {
  const isoslab_shells *mesh = own->mesh;
  uint32_t *parents = own->shell_of;
  for (uint32_t point = 0; point < mesh->point_count; point++)
    parents[point] = point;
  for (const uint32_t *ids = mesh->triangles;
       ids < mesh->triangles + 3 * (size_t)mesh->triangle_count; ids += 3)
    for (int corner = 1; corner < 3 && ids[0] != ISOSLAB_GONE; corner++) {
      const uint32_t a = root_of(parents, ids[0]), b = root_of(parents, ids[corner]);
      parents[isoslab_max(a, b)] = (uint32_t)isoslab_min(a, b);
    }
  for (uint32_t point = 0; point < mesh->point_count; point++) /* A parent has its number by now. */
    parents[point] = parents[point] == point ? own->shell_count++ : parents[parents[point]];
}

/* NULL for a triangle that has gone. */
static shell *find_corners(const search *own, uint32_t triangle, vector corners[3]) {
  const isoslab_shells *mesh = own->mesh;
  const uint32_t *ids = mesh->triangles + 3 * (size_t)triangle;
  if (ids[0] == ISOSLAB_GONE)
    return NULL;
  for (int i = 0; i < 3; i++)
    corners[i] = isoslab_place_of(mesh->points, mesh->has_double_points, ids[i]);
  return own->shells + own->shell_of[ids[0]];
}

static uint64_t hash_edge(uint64_t from, uint64_t to) {
  const uint64_t hash = (from << 32 | to) * UINT64_C(0x9e3779b97f4a7c15);
  return (hash ^ hash >> 32) * UINT64_C(0xbf58476d1ce4e5b9);
}

static void measure_shells(const search *own) {
  const isoslab_shells *mesh = own->mesh;
  for (uint32_t triangle = 0; triangle < mesh->triangle_count; triangle++) {
    vector corners[3];
    shell *found = find_corners(own, triangle, corners);
    if (!found)
      continue;
    if (!found->is_started)
      *found = (shell){.start = isoslab_blend_double(
                           isoslab_blend_double(corners[0], corners[1], 0.5), corners[2], 1.0 / 3),
                       .group = mesh->groups ? mesh->groups[triangle] : 0,
                       .is_started = true};
    const uint32_t *ids = mesh->triangles + 3 * (size_t)triangle;
    for (int i = 0; i < 3; i++) {
      corners[i] = isoslab_minus_double(corners[i], found->start);
      found->border += hash_edge(ids[i], ids[(i + 1) % 3]) - hash_edge(ids[(i + 1) % 3], ids[i]);
    }
    found->volume += isoslab_dot_double(corners[0], isoslab_cross_double(corners[1], corners[2]));
  }
}

static int compare_x(const void *a, const void *b) {
  return (((const ray *)a)->x > ((const ray *)b)->x) - (((const ray *)a)->x < ((const ray *)b)->x);
}

static int compare_y(const void *a, const void *b) {
  return (((const ray *)a)->y > ((const ray *)b)->y) - (((const ray *)a)->y < ((const ray *)b)->y);
}

static void sort_rays(search *own) {
  for (uint32_t i = 0; i < own->shell_count; i++)
    if (own->shells[i].is_started && own->shells[i].border == 0)
      own->rays[own->ray_count++] = (ray){own->shells[i].start.x, own->shells[i].start.y, i};
  qsort(own->rays, own->ray_count, sizeof *own->rays, compare_y);
  own->row_length = 1 + (uint32_t)sqrt(own->ray_count);
  for (uint32_t first = 0; first < own->ray_count; first += own->row_length) {
    const size_t count = isoslab_min(own->row_length, own->ray_count - first);
    own->row_tops[own->row_count++] = own->rays[first + count - 1].y;
    qsort(own->rays + first, count, sizeof *own->rays, compare_x);
  }
}

/* The index of the first of some sorted doubles, `stride` bytes apart, that is at least `least`. */
static uint32_t first_from(const double *values, size_t stride, uint32_t count, double least) {
  uint32_t low = 0;
  while (low < count) {
    const uint32_t middle = low + (count - low) / 2;
    if (values[middle * (stride / sizeof *values)] < least)
      low = middle + 1;
    else
      count = middle;
  }
  return low;
}

/* 1 if the ray passes the triangle from behind, -1 from the front, and else 0. A ray through an
 * edge counts as beside it, on the same side for both of its triangles. */
static int passage(const vector corners[3], vector start) {
  int sides = 0;
  double height = 0;
  for (int i = 0; i < 3; i++) {
    const vector a = isoslab_minus_double(corners[i], start),
                 b = isoslab_minus_double(corners[(i + 1) % 3], start);
    const double area = a.x * b.y - a.y * b.x;
    const double side = area != 0 ? area : a.y != b.y ? a.y - b.y : b.x - a.x;
    sides += (side > 0) - (side < 0);
    height += area * (corners[(i + 2) % 3].z - start.z);
  }
  return abs(sides) == 3 && height * sides > 0 ? sides / 3 : 0;
}

static void cross_rays(const search *own, const shell *outer, const vector corners[3]) {
  const double left = fmin(fmin(corners[0].x, corners[1].x), corners[2].x);
  const double right = fmax(fmax(corners[0].x, corners[1].x), corners[2].x);
  const double bottom = fmin(fmin(corners[0].y, corners[1].y), corners[2].y);
  const double top = fmax(fmax(corners[0].y, corners[1].y), corners[2].y);
  for (uint32_t row = first_from(own->row_tops, sizeof(double), own->row_count, bottom);
       row < own->row_count && (row == 0 || own->row_tops[row - 1] <= top); row++) {
    const ray *rays = own->rays + (size_t)row * own->row_length;
    const uint32_t count =
        (uint32_t)isoslab_min(own->row_length, own->ray_count - row * own->row_length);
    for (uint32_t i = first_from(&rays->x, sizeof *rays, count, left);
         i < count && rays[i].x <= right; i++) {
      shell *inner = own->shells + rays[i].shell;
      if (rays[i].y >= bottom && rays[i].y <= top && inner != outer && inner->group == outer->group)
        inner->depth += passage(corners, inner->start) * (outer->volume > 0 ? 1 : -1);
    }
  }
}

static void drop_enclosed(search *own) {
  const isoslab_shells *mesh = own->mesh;
  measure_shells(own);
  sort_rays(own);
  vector corners[3];
  for (uint32_t triangle = 0; triangle < mesh->triangle_count && own->ray_count > 1; triangle++) {
    const shell *outer = find_corners(own, triangle, corners);
    if (outer && outer->border == 0 && (!mesh->faces_outward || outer->volume < 0))
      cross_rays(own, outer, corners);
  }
  for (uint32_t triangle = 0; triangle < mesh->triangle_count; triangle++) {
    const shell *found = find_corners(own, triangle, corners);
    if (found && found->border == 0 &&
        (found->depth > 0 || (mesh->faces_outward && found->volume < 0)))
      mesh->triangles[3 * (size_t)triangle] = ISOSLAB_GONE;
  }
}

isoslab_status isoslab_drop_cavities(isoslab_context *context, const isoslab_shells *mesh) {
  if (mesh->triangle_count == 0)
    return ISOSLAB_OK;
  search own = {.mesh = mesh};
  isoslab_block *numbers = NULL, *lists = NULL;
  ISOSLAB_TRY(isoslab_budgeted_block(context, mesh->point_count * sizeof(uint32_t),
                                     mesh->held_host_bytes, &numbers));
  own.shell_of = (uint32_t *)numbers->data;
  number_shells(&own);
  const isoslab_status status = isoslab_budgeted_block(
      context, own.shell_count * (sizeof(shell) + sizeof(ray) + sizeof(double)),
      mesh->held_host_bytes + isoslab_working_cost(numbers->size), &lists);
  if (status == ISOSLAB_OK) {
    own.shells = memset(lists->data, 0, lists->size);
    own.rays = (ray *)(own.shells + own.shell_count);
    own.row_tops = (double *)(own.rays + own.shell_count);
    drop_enclosed(&own);
  }
  isoslab_block_release(lists);
  isoslab_block_release(numbers);
  return status;
}
