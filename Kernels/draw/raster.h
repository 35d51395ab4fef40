/* From a triangle's corners to the pixels that it covers, for all back ends.
 *
 * Corners are snapped to 256ths of a pixel, so edges are exact integers, and a pixel's centre on an
 * edge belongs to one side. Each pixel has a key, of which the least wins: its high word is the
 * rank, which is the depth and then the facing, and its low word is the triangle. */
#ifndef ISOSLAB_DRAW_RASTER_H
#define ISOSLAB_DRAW_RASTER_H

#include "runtime/dialect.h"

/* Pixel x has its centre at x * ISOSLAB_SUBPIXELS. */
#define ISOSLAB_SUBPIXEL_BITS 8
#define ISOSLAB_SUBPIXELS (1 << ISOSLAB_SUBPIXEL_BITS)
/* A corner within so many subpixels needs no clipping at the sides. */
#define ISOSLAB_GUARD 134217728.0f
#define ISOSLAB_HUGE 1e30f
#define ISOSLAB_NO_TRIANGLE 0xffffffffu
/* Five planes leave eight corners of a triangle, and rounding may add a few. */
#define ISOSLAB_MOST_CORNERS 12

/* Most loops over pixels make one turn, and unrolled they would take a GPU's registers. */
#if ISOSLAB_ON_GPU
#define ISOSLAB_ROLLED _Pragma("unroll 1")
#else
#define ISOSLAB_ROLLED
#endif

/* One mesh's way into the image. Points are first taken relative to an origin in the view, so that
 * floats serve however far that is from 0. */
typedef struct isoslab_projection {
  uint64_t origin_bits[3]; /* as doubles, for double points */
  float origin[3];
  float rows[4][4]; /* give an isoslab_clip_point */
  float normal_rows[3][3];
  int32_t width, height;
  uint32_t culled_sides; /* bit 0 for fronts, and bit 1 for backs */
  uint32_t has_double_points;
} isoslab_projection;

/* Divided by w, these are the subpixel and the depth. */
typedef struct isoslab_clip_point {
  float x, y, z, w;
} isoslab_clip_point;

typedef struct isoslab_image_point {
  int32_t x, y;
  float depth;
} isoslab_image_point;

/* The ends are left out. */
typedef struct isoslab_rectangle {
  int32_t x_begin, x_end, y_begin, y_end;
} isoslab_rectangle;

ISOSLAB_INLINE float isoslab_magnitude(float value) {
  return isoslab_float_from_bits(isoslab_bits_of_float(value) & 0x7fffffffu);
}

/* NaN gives `low`. */
ISOSLAB_INLINE float isoslab_clamp(float value, float low, float high) {
  return value > low ? (value < high ? value : high) : low;
}

ISOSLAB_INLINE int32_t isoslab_lesser(int32_t a, int32_t b) {
  return a < b ? a : b;
}

ISOSLAB_INLINE int32_t isoslab_greater(int32_t a, int32_t b) {
  return a > b ? a : b;
}

/* ---- Points ---- */

ISOSLAB_INLINE void isoslab_load_relative(const isoslab_projection *view,
                                          ISOSLAB_GLOBAL const void *points, uint64_t id,
                                          float point[3]) {
#if ISOSLAB_HAS_DOUBLE
  if (view->has_double_points) {
    ISOSLAB_UNROLL
    for (int axis = 0; axis < 3; axis++)
      point[axis] = (float)(ISOSLAB_AT(double, points, 3 * id + axis) -
                            isoslab_double_from_bits(view->origin_bits[axis]));
    return;
  }
#endif
  ISOSLAB_UNROLL
  for (int axis = 0; axis < 3; axis++)
    point[axis] = ISOSLAB_AT(float, points, 3 * id + axis) - view->origin[axis];
}

ISOSLAB_INLINE isoslab_clip_point isoslab_project(const isoslab_projection *view, float x, float y,
                                                  float z) {
#define ISOSLAB_ROW(i)                                                                             \
  (view->rows[i][0] * x + view->rows[i][1] * y + (view->rows[i][2] * z + view->rows[i][3]))
  const isoslab_clip_point point = {ISOSLAB_ROW(0), ISOSLAB_ROW(1), ISOSLAB_ROW(2), ISOSLAB_ROW(3)};
  return point;
}

/* Returns whether the point is plain: finite, and cut off by no clipping plane. */
ISOSLAB_INLINE bool isoslab_snap(isoslab_clip_point point, isoslab_image_point *snapped) {
  const float scale = 1.0f / point.w;
  const float x = point.x * scale, y = point.y * scale, depth = point.z * scale;
  snapped->x = (int32_t)isoslab_clamp(x + 0.5f, -4 * ISOSLAB_GUARD, 4 * ISOSLAB_GUARD);
  snapped->y = (int32_t)isoslab_clamp(y + 0.5f, -4 * ISOSLAB_GUARD, 4 * ISOSLAB_GUARD);
  snapped->depth = depth;
  return (point.w > 0) & (point.z >= 0) & (depth <= ISOSLAB_HUGE) &
         (isoslab_magnitude(x) <= ISOSLAB_GUARD) & (isoslab_magnitude(y) <= ISOSLAB_GUARD);
}

/* The first pixel whose centre is not before a subpixel. */
ISOSLAB_INLINE int32_t isoslab_pixel_from(int32_t subpixel) {
  return (subpixel + (ISOSLAB_SUBPIXELS - 1)) >> ISOSLAB_SUBPIXEL_BITS;
}

/* ---- Clipping ---- */

/* False if a corner is not finite, or all lie beyond one side of the view. */
ISOSLAB_INLINE bool isoslab_may_be_seen(const isoslab_projection *view,
                                        const isoslab_clip_point corners[3]) {
  const float low = -ISOSLAB_SUBPIXELS, right = (float)(view->width * ISOSLAB_SUBPIXELS),
              top = (float)(view->height * ISOSLAB_SUBPIXELS);
  uint32_t beyond = 31;
  bool is_finite = true;
  ISOSLAB_UNROLL
  for (int i = 0; i < 3; i++) {
    const isoslab_clip_point p = corners[i];
    beyond &= (p.z < 0 ? 1u : 0u) | (p.x < low * p.w ? 2u : 0u) | (p.x > right * p.w ? 4u : 0u) |
              (p.y < low * p.w ? 8u : 0u) | (p.y > top * p.w ? 16u : 0u);
    is_finite = is_finite && (p.x - p.x) + (p.y - p.y) + (p.z - p.z) + (p.w - p.w) == 0;
  }
  return is_finite && beyond == 0;
}

/* Plane 0 is the near one. The others lie well outside the guard, and so spare plain points. */
ISOSLAB_INLINE float isoslab_height_over(isoslab_clip_point point, int plane) {
  const float along = plane <= 2 ? point.x : point.y;
  return plane == 0 ? point.z : 2 * ISOSLAB_GUARD * point.w + (plane % 2 ? along : -along);
}

/* Both triangles of an edge get the same bits, whichever way they pass along it. */
ISOSLAB_INLINE isoslab_clip_point isoslab_crossing(isoslab_clip_point inside,
                                                   isoslab_clip_point outside, int plane) {
  const float above = isoslab_height_over(inside, plane),
              below = -isoslab_height_over(outside, plane);
  const isoslab_clip_point from = above <= below ? inside : outside,
                           to = above <= below ? outside : inside;
  const float share = (above <= below ? above : below) / (above + below);
  const isoslab_clip_point point = {
      from.x + share * (to.x - from.x), from.y + share * (to.y - from.y),
      plane == 0 ? 0.0f : from.z + share * (to.z - from.z), from.w + share * (to.w - from.w)};
  return point;
}

ISOSLAB_INLINE int isoslab_clip(isoslab_clip_point *corners, int count, int plane) {
  isoslab_clip_point kept[ISOSLAB_MOST_CORNERS];
  int kept_count = 0;
  for (int i = 0; i < count && kept_count + 2 <= ISOSLAB_MOST_CORNERS; i++) {
    const isoslab_clip_point a = corners[i], b = corners[i + 1 < count ? i + 1 : 0];
    const bool has_a = isoslab_height_over(a, plane) >= 0,
               has_b = isoslab_height_over(b, plane) >= 0;
    if (has_a)
      kept[kept_count++] = a;
    if (has_a != has_b)
      kept[kept_count++] = isoslab_crossing(has_a ? a : b, has_a ? b : a, plane);
  }
  for (int i = 0; i < kept_count; i++)
    corners[i] = kept[i];
  return kept_count;
}

/* Projects three relative points. Returns whether all are plain. */
ISOSLAB_INLINE bool isoslab_project_corners(const isoslab_projection *view, const float points[9],
                                            isoslab_clip_point *corners,
                                            isoslab_image_point *snapped) {
  bool is_plain = true;
  ISOSLAB_UNROLL
  for (int i = 0; i < 3; i++) {
    corners[i] = isoslab_project(view, points[3 * i], points[3 * i + 1], points[3 * i + 2]);
    is_plain = isoslab_snap(corners[i], &snapped[i]) && is_plain;
  }
  return is_plain;
}

/* Gives the polygon that is left of any triangle, and returns the number of its corners. */
ISOSLAB_INLINE int isoslab_outline(const isoslab_projection *view, const float points[9],
                                   isoslab_image_point outline[ISOSLAB_MOST_CORNERS]) {
  isoslab_clip_point corners[ISOSLAB_MOST_CORNERS];
  if (isoslab_project_corners(view, points, corners, outline))
    return 3;
  int count = isoslab_may_be_seen(view, corners) ? 3 : 0;
  for (int plane = 0; plane < 5; plane++)
    count = isoslab_clip(corners, count, plane);
  for (int i = 0; i < count; i++) {
    if (!(corners[i].w > 0))
      return 0;
    isoslab_snap(corners[i], &outline[i]);
    outline[i].depth = isoslab_clamp(outline[i].depth, 0, ISOSLAB_HUGE);
  }
  return count;
}

/* The pixels of the image that a polygon may cover. */
ISOSLAB_INLINE isoslab_rectangle isoslab_bound(const isoslab_projection *view,
                                               const isoslab_image_point *corners, int count) {
  isoslab_rectangle box = {corners[0].x, corners[0].x, corners[0].y, corners[0].y};
  for (int i = 1; i < count; i++) {
    box.x_begin = isoslab_lesser(box.x_begin, corners[i].x);
    box.x_end = isoslab_greater(box.x_end, corners[i].x);
    box.y_begin = isoslab_lesser(box.y_begin, corners[i].y);
    box.y_end = isoslab_greater(box.y_end, corners[i].y);
  }
  box.x_begin = isoslab_greater(isoslab_pixel_from(box.x_begin), 0);
  box.x_end = isoslab_lesser(isoslab_pixel_from(box.x_end), view->width);
  box.y_begin = isoslab_greater(isoslab_pixel_from(box.y_begin), 0);
  box.y_end = isoslab_lesser(isoslab_pixel_from(box.y_end), view->height);
  return box;
}

ISOSLAB_INLINE int32_t isoslab_pixel_count(isoslab_rectangle box) {
  return isoslab_greater(box.x_end - box.x_begin, 0) * isoslab_greater(box.y_end - box.y_begin, 0);
}

/* ---- Covering ---- */

/* Edge i faces corner i. It starts at (x, y), and has the triangle on its left. */
typedef struct isoslab_edges {
  int32_t x[3], y[3], dx[3], dy[3];
  float depth, slopes[2]; /* at corner 0, and by the values of edges 1 and 2 */
  uint32_t is_back;
} isoslab_edges;

/* False if the triangle has no area, or is culled. */
ISOSLAB_INLINE bool isoslab_set_edges(const isoslab_projection *view, isoslab_image_point a,
                                      isoslab_image_point b, isoslab_image_point c,
                                      isoslab_edges *edges) {
  const int64_t area = (int64_t)(b.x - a.x) * (c.y - a.y) - (int64_t)(b.y - a.y) * (c.x - a.x);
  const int32_t sign = area < 0 ? -1 : 1;
  edges->x[0] = b.x, edges->x[1] = c.x, edges->x[2] = a.x;
  edges->y[0] = b.y, edges->y[1] = c.y, edges->y[2] = a.y;
  ISOSLAB_UNROLL
  for (int i = 0; i < 3; i++) {
    edges->dx[i] = sign * (edges->x[(i + 1) % 3] - edges->x[i]);
    edges->dy[i] = sign * (edges->y[(i + 1) % 3] - edges->y[i]);
  }
  const float scale = 1.0f / (float)(sign * area);
  edges->depth = a.depth;
  edges->slopes[0] = (b.depth - a.depth) * scale;
  edges->slopes[1] = (c.depth - a.depth) * scale;
  edges->is_back = area < 0 ? 1u : 0u;
  return (area != 0) & !(view->culled_sides >> edges->is_back & 1);
}

ISOSLAB_INLINE int64_t isoslab_edge_value(const isoslab_edges *edges, int i, int32_t x, int32_t y) {
  return (int64_t)edges->dx[i] * (y * ISOSLAB_SUBPIXELS - edges->y[i]) -
         (int64_t)edges->dy[i] * (x * ISOSLAB_SUBPIXELS - edges->x[i]);
}

/* The least value of an edge at a covered pixel. Left and bottom edges own the centres on them. */
ISOSLAB_INLINE int32_t isoslab_least_value(int32_t dx, int32_t dy) {
  return (dy > 0) | ((dy == 0) & (dx < 0));
}

/* Depths are not negative, so their bits order them. One from 1 on loses to the background. */
ISOSLAB_INLINE uint32_t isoslab_rank(float depth, uint32_t is_back) {
  return isoslab_bits_of_float(depth) << 1 | is_back;
}

ISOSLAB_INLINE uint32_t isoslab_rank_at(const isoslab_edges *edges, int64_t value_1,
                                        int64_t value_2) {
  const float depth =
      edges->depth + ((float)value_1 * edges->slopes[0] + (float)value_2 * edges->slopes[1]);
  return isoslab_rank(depth > 0 ? depth : 0.0f, edges->is_back);
}

ISOSLAB_INLINE uint64_t isoslab_pixel_key(uint32_t rank, uint32_t triangle) {
  return (uint64_t)rank << 32 | triangle;
}

/* Where a triangle's keys go. A device with only 32-bit atomics takes the ranks of all triangles in
 * one pass, and their ids in a second. */
typedef struct isoslab_pen {
  ISOSLAB_GLOBAL uint64_t *keys;
  uint32_t triangle;
  uint32_t is_second_pass;
} isoslab_pen;

ISOSLAB_INLINE void isoslab_plot(isoslab_pen pen, uint32_t pixel, uint32_t rank) {
#if ISOSLAB_HAS_WIDE_ATOMICS
  isoslab_atomic_wide_min(pen.keys + pixel, isoslab_pixel_key(rank, pen.triangle));
#else
  ISOSLAB_GLOBAL uint32_t *words = (ISOSLAB_GLOBAL uint32_t *)(pen.keys + pixel);
  if (!pen.is_second_pass)
    isoslab_atomic_min(words + 1, rank);
  else if (words[1] == rank)
    isoslab_atomic_min(words, pen.triangle);
#endif
}

/* Plots those of the pixels x, x + step, ... below x_end that the triangle covers. */
ISOSLAB_INLINE void isoslab_fill_row(const isoslab_projection *view, const isoslab_edges *edges,
                                     isoslab_pen pen, int32_t y, int32_t x, int32_t x_end,
                                     int32_t step) {
  int64_t values[3], least[3];
  ISOSLAB_UNROLL
  for (int i = 0; i < 3; i++) {
    values[i] = isoslab_edge_value(edges, i, x, y);
    least[i] = isoslab_least_value(edges->dx[i], edges->dy[i]);
  }
  ISOSLAB_ROLLED
  for (; x < x_end; x += step) {
    if (((values[0] - least[0]) | (values[1] - least[1]) | (values[2] - least[2])) >= 0)
      isoslab_plot(pen, (uint32_t)(y * view->width + x),
                   isoslab_rank_at(edges, values[1], values[2]));
    ISOSLAB_UNROLL
    for (int i = 0; i < 3; i++)
      values[i] -= (int64_t)edges->dy[i] * (step * ISOSLAB_SUBPIXELS);
  }
}

/* Work item `item` of columns * rows does its share of the pixels of a triangle's rectangle. */
ISOSLAB_INLINE void isoslab_fill(const isoslab_projection *view, const isoslab_image_point *corners,
                                 isoslab_pen pen, int32_t item, int32_t columns, int32_t rows) {
  const isoslab_rectangle box = isoslab_bound(view, corners, 3);
  isoslab_edges edges;
  if (box.x_begin >= box.x_end || box.y_begin >= box.y_end ||
      !isoslab_set_edges(view, corners[0], corners[1], corners[2], &edges))
    return;
  ISOSLAB_ROLLED
  for (int32_t y = box.y_begin + item / columns; y < box.y_end; y += rows)
    isoslab_fill_row(view, &edges, pen, y, box.x_begin + item % columns, box.x_end, columns);
}

ISOSLAB_INLINE void isoslab_fill_outline(const isoslab_projection *view,
                                         const isoslab_image_point *outline, int count,
                                         isoslab_pen pen, int32_t item, int32_t columns,
                                         int32_t rows) {
  for (int i = 2; i < count; i++) {
    const isoslab_image_point corners[3] = {outline[0], outline[i - 1], outline[i]};
    isoslab_fill(view, corners, pen, item, columns, rows);
  }
}

#endif
