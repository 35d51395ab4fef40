/* The CPU's way from triangles to keys, in loops that vectorise.
 *
 * A batch of consecutive triangles uses few points, which in a contour lie in two runs: one for
 * each slice. They are projected once. Most triangles then turn out to lie between two rows or
 * columns of pixels. The others get a mask of the up to 4 x 4 pixels that they cover. */
#include "draw/host.h"
#include "runtime/loops.h"

#include <math.h>

enum { BATCH = ISOSLAB_BATCH_TRIANGLES, MOST_POINTS = 3 * BATCH, LANES = 16, MASK_SIDE = 4 };

/* A point's x if it is not plain, and a triangle's mask if that cannot hold it. */
#define NOT_PLAIN INT32_MIN
#define NO_MASK (UINT32_C(1) << 16)
/* A box is held against the keys if it has at most so many pixels. */
#define MOST_TESTED_PIXELS (12 * BATCH)

typedef struct batch {
  uint32_t first, count; /* of the piece's triangles */
  uint32_t point_count;
  uintptr_t upcoming[3]; /* where the next batch's ids and two runs of points are likely to start */
  _Alignas(64) uint32_t corners[3 * BATCH]; /* among the batch's points */
  float relative[3][MOST_POINTS + LANES];
  int32_t x[MOST_POINTS], y[MOST_POINTS];
  float depths[MOST_POINTS];
  uint32_t cells[MOST_POINTS]; /* each point's next column and row, 16 bits each */

  /* The triangles that may cover a pixel. */
  uint32_t listed[BATCH];
  int32_t listed_x[3][BATCH], listed_y[3][BATCH];
  uint32_t masks[BATCH], places[BATCH]; /* a place is the first column and row of the mask */
} batch;

/* ---- Loading ---- */

/* Ids [firsts[i], firsts[i] + counts[i]). */
typedef struct id_runs {
  uint64_t firsts[2], counts[2];
} id_runs;

/* Finds two runs that hold the batch's ids, and numbers the corners within them. False if an id is
 * not below `limit`. */
#define DEFINE_FIND_RUNS(T)                                                                        \
  ISOSLAB_INLINE bool find_runs_##T(batch *own, const T *ids, uint64_t limit, id_runs *runs) {     \
    const size_t count = 3 * (size_t)own->count;                                                   \
    T lowest = (T)-1, highest = 0;                                                                 \
    for (size_t i = 0; i < count; i++) {                                                           \
      lowest = ids[i] < lowest ? ids[i] : lowest;                                                  \
      highest = ids[i] > highest ? ids[i] : highest;                                               \
    }                                                                                              \
    if (highest >= limit)                                                                          \
      return false;                                                                                \
    /* Differences wrap round, so each least one is that of the nearest id on its side. */         \
    const T middle = lowest + (highest - lowest) / 2;                                              \
    T below = middle - lowest, above = highest - middle;                                           \
    for (size_t i = 0; i < count; i++) {                                                           \
      const T down = middle - ids[i], up = ids[i] - middle - 1;                                    \
      below = down < below ? down : below;                                                         \
      above = up < above ? up : above;                                                             \
    }                                                                                              \
    *runs = (id_runs){{lowest, middle + 1 + above},                                                \
                      {middle - below - lowest + 1, highest - middle - above}};                    \
    for (size_t i = 0; i < count; i++)                                                             \
      own->corners[i] = (uint32_t)(ids[i] - lowest - (ids[i] > middle ? above + below : 0));       \
    return true;                                                                                   \
  }
DEFINE_FIND_RUNS(uint32_t)
DEFINE_FIND_RUNS(uint64_t)

ISOSLAB_INLINE void load_run(batch *own, const isoslab_projection *view, const void *points,
                             uint64_t first, size_t count) {
  float *restrict x = own->relative[0] + own->point_count;
  float *restrict y = own->relative[1] + own->point_count;
  float *restrict z = own->relative[2] + own->point_count;
  own->point_count += (uint32_t)count;
  for (size_t i = 0; i < count; i++) {
    float point[3];
    isoslab_load_relative(view, points, first + i, point);
    x[i] = point[0], y[i] = point[1], z[i] = point[2];
  }
}

ISOSLAB_INLINE bool load(batch *own, const isoslab_host_piece *work,
                         const isoslab_projection *view) {
  const isoslab_drawn_mesh *mesh = work->mesh;
  const uint64_t start = 3 * (work->first + own->first);
  id_runs runs;
  if (mesh->index_type == ISOSLAB_INT32
          ? !find_runs_uint32_t(own, (const uint32_t *)mesh->triangles + start,
                                isoslab_min(mesh->point_count, UINT64_C(1) << 31), &runs)
          : !find_runs_uint64_t(own, (const uint64_t *)mesh->triangles + start, mesh->point_count,
                                &runs))
    return false;
  own->point_count = 0;
  const uint64_t id_size = mesh->index_type == ISOSLAB_INT32 ? 4 : 8;
  own->upcoming[2] = (uintptr_t)mesh->triangles +
                     (start + (work->is_reversed ? -3 : 3) * (int64_t)BATCH) * id_size;
  for (int i = 0; i < 2; i++)
    own->upcoming[i] =
        (uintptr_t)mesh->points +
        (runs.firsts[i] + (work->is_reversed ? -(uint64_t)(BATCH / 2) : runs.counts[i])) *
            (view->has_double_points ? 24 : 12);
  if (runs.counts[0] + runs.counts[1] <= 3 * (uint64_t)own->count) {
    for (int i = 0; i < 2; i++)
      load_run(own, view, mesh->points, runs.firsts[i], runs.counts[i]);
    return true;
  }
  for (uint32_t i = 0; i < 3 * own->count; i++) {
    own->corners[i] = i;
    load_run(own, view, mesh->points, isoslab_id_at(mesh, start + i), 1);
  }
  return true;
}

/* ---- Skipping ---- */

ISOSLAB_INLINE isoslab_box box_of(batch *own, const isoslab_projection *view) {
  isoslab_box box;
  for (int axis = 0; axis < 3; axis++) {
    float *values = own->relative[axis], lows[LANES], highs[LANES];
    for (size_t lane = 0; lane < LANES; lane++) {
      values[own->point_count + lane] = NAN;
      lows[lane] = INFINITY;
      highs[lane] = -INFINITY;
    }
    for (size_t i = 0; i < own->point_count; i += LANES)
#pragma GCC unroll 1
      for (size_t lane = 0; lane < LANES; lane++) {
        lows[lane] = values[i + lane] < lows[lane] ? values[i + lane] : lows[lane];
        highs[lane] = values[i + lane] > highs[lane] ? values[i + lane] : highs[lane];
      }
    double low = INFINITY, high = -INFINITY;
    for (size_t lane = 0; lane < LANES; lane++) {
      low = lows[lane] < low ? lows[lane] : low;
      high = highs[lane] > high ? highs[lane] : high;
    }
    /* The box must hold the points as they were before they were rounded. */
    const double origin = isoslab_double_from_bits(view->origin_bits[axis]);
    const double margin = 0x1p-23 * (fabs(low) + fabs(high)) + 0x1p-51 * fabs(origin);
    box.low[axis] = origin + low - margin;
    box.high[axis] = origin + high + margin;
  }
  return box;
}

static bool is_hidden(const isoslab_host_piece *work, const isoslab_box *box) {
  uint32_t rank;
  isoslab_rectangle area = isoslab_bound_box(&work->piece.view, box, &rank);
  area = (isoslab_rectangle){isoslab_greater(area.x_begin, work->area.x_begin),
                             isoslab_lesser(area.x_end, work->area.x_end),
                             isoslab_greater(area.y_begin, work->area.y_begin),
                             isoslab_lesser(area.y_end, work->area.y_end)};
  return isoslab_pixel_count(area) <= MOST_TESTED_PIXELS && isoslab_is_hidden(work, area, rank);
}

/* ---- Finding the pixels ---- */

/* Points before the near plane share one cell, and each other point that is not plain has its own.
 */
ISOSLAB_INLINE void project(batch *own, const isoslab_projection *view) {
  const size_t count = own->point_count;
  for (size_t i = 0; i < count; i++) {
    const isoslab_clip_point point =
        isoslab_project(view, own->relative[0][i], own->relative[1][i], own->relative[2][i]);
    isoslab_image_point snapped;
    const bool is_plain = isoslab_snap(point, &snapped);
    const uint32_t column =
        (uint32_t)isoslab_lesser(isoslab_greater(isoslab_pixel_from(snapped.x), 0), view->width);
    const uint32_t row =
        (uint32_t)isoslab_lesser(isoslab_greater(isoslab_pixel_from(snapped.y), 0), view->height);
    const uint32_t apart = point.z < 0 ? 0xffff : 0xc000 + (uint32_t)i;
    own->x[i] = is_plain ? snapped.x : NOT_PLAIN;
    own->y[i] = snapped.y;
    own->depths[i] = snapped.depth;
    own->cells[i] = is_plain ? row << 16 | column : apart << 16 | apart;
  }
}

ISOSLAB_INLINE uint32_t list_candidates(batch *own) {
  uint32_t count = 0;
  const uint32_t *corners = own->corners;
  for (uint32_t i = 0, end = own->count; i < end;) {
    /* This loop waits for no memory, so the next batch is fetched meanwhile. */
    for (uintptr_t line = 0; line < 3; line++) {
      __builtin_prefetch((const void *)(own->upcoming[2] + 12 * (uintptr_t)i + 64 * line), 0, 2);
      __builtin_prefetch(
          (const void *)(own->upcoming[i / LANES % 2] + 6 * (uintptr_t)(i & ~LANES) + 64 * line), 0,
          2);
    }
    for (const uint32_t stop = i + LANES < end ? i + LANES : end; i < stop; i++, corners += 3) {
      const uint32_t cell = own->cells[corners[0]];
      const uint32_t changes = (cell ^ own->cells[corners[1]]) | (cell ^ own->cells[corners[2]]);
      own->listed[count] = i;
      /* The product is not 0 if both the column and the row change. */
      count += (changes & 0xffff) * (changes >> 16) != 0;
    }
  }
  for (size_t i = 0; i < count; i++)
    for (size_t corner = 0; corner < 3; corner++) {
      const uint32_t point = own->corners[3 * (size_t)own->listed[i] + corner];
      own->listed_x[corner][i] = own->x[point];
      own->listed_y[corner][i] = own->y[point];
    }
  return count;
}

/* Bit 4 y + x is set for each pixel that a small triangle covers. Its corners count from the first
 * pixel's centre, so the values of raster.h fit 32 bits. */
ISOSLAB_INLINE uint32_t mask_of(const int32_t x[3], const int32_t y[3]) {
  const int32_t area = (x[1] - x[0]) * (y[2] - y[0]) - (y[1] - y[0]) * (x[2] - x[0]);
  int32_t values[3], across[3], up[3];
  ISOSLAB_UNROLL
  for (int i = 0; i < 3; i++) {
    const int32_t dx = area < 0 ? x[i] - x[(i + 1) % 3] : x[(i + 1) % 3] - x[i];
    const int32_t dy = area < 0 ? y[i] - y[(i + 1) % 3] : y[(i + 1) % 3] - y[i];
    values[i] = dy * x[i] - dx * y[i] - isoslab_least_value(dx, dy);
    across[i] = -dy * ISOSLAB_SUBPIXELS;
    up[i] = dx * ISOSLAB_SUBPIXELS;
  }
  uint32_t mask = 0;
  ISOSLAB_UNROLL
  for (int row = 0; row < MASK_SIDE; row++) {
    int32_t a = values[0], b = values[1], c = values[2];
    ISOSLAB_UNROLL
    for (int column = 0; column < MASK_SIDE; column++) {
      mask |= (a | b | c) >= 0 ? 1U << (MASK_SIDE * row + column) : 0;
      a += across[0], b += across[1], c += across[2];
    }
    values[0] += up[0], values[1] += up[1], values[2] += up[2];
  }
  return area != 0 ? mask : 0;
}

ISOSLAB_INLINE void find_masks(batch *own, const isoslab_projection *view, size_t count) {
  for (size_t i = 0; i < count; i++) {
    int32_t x[3], y[3];
    ISOSLAB_UNROLL
    for (int corner = 0; corner < 3; corner++)
      x[corner] = own->listed_x[corner][i], y[corner] = own->listed_y[corner][i];
    const int32_t left = isoslab_pixel_from(isoslab_lesser(x[0], isoslab_lesser(x[1], x[2])));
    const int32_t right = isoslab_pixel_from(isoslab_greater(x[0], isoslab_greater(x[1], x[2])));
    const int32_t bottom = isoslab_pixel_from(isoslab_lesser(y[0], isoslab_lesser(y[1], y[2])));
    const int32_t top = isoslab_pixel_from(isoslab_greater(y[0], isoslab_greater(y[1], y[2])));
    const bool fits = (left >= 0) & (bottom >= 0) & (right <= view->width) & (top <= view->height) &
                      (right - left <= MASK_SIDE) & (top - bottom <= MASK_SIDE);
    ISOSLAB_UNROLL
    for (int corner = 0; corner < 3; corner++) {
      x[corner] = fits ? x[corner] - left * ISOSLAB_SUBPIXELS : 0;
      y[corner] = fits ? y[corner] - bottom * ISOSLAB_SUBPIXELS : 0;
    }
    own->masks[i] = mask_of(x, y) | (fits ? 0 : NO_MASK);
    own->places[i] = (uint32_t)bottom << 16 | (uint32_t)left;
  }
}

/* ---- Plotting ---- */

ISOSLAB_INLINE isoslab_image_point corner_of(const batch *own, uint32_t triangle, size_t corner) {
  const uint32_t point = own->corners[3 * (size_t)triangle + corner];
  return (isoslab_image_point){own->x[point], own->y[point], own->depths[point]};
}

static void draw_unmasked(const batch *own, isoslab_host_piece *work, uint32_t triangle) {
  isoslab_image_point outline[ISOSLAB_MOST_CORNERS];
  int count = 3;
  for (size_t corner = 0; corner < 3; corner++)
    outline[corner] = corner_of(own, triangle, corner);
  if (outline[0].x == NOT_PLAIN || outline[1].x == NOT_PLAIN || outline[2].x == NOT_PLAIN) {
    float points[9];
    isoslab_gather_points(work->mesh, &work->piece.view, work->first + own->first + triangle,
                          points);
    count = isoslab_outline(&work->piece.view, points, outline);
  }
  isoslab_draw_or_list(work, own->first + triangle, outline, count);
}

/* Each round takes one pixel of each mask, so that no branch depends on how many there are. The
 * keys are fetched while the ranks are worked out. */
ISOSLAB_INLINE void plot_masks(batch *own, isoslab_host_piece *work, const isoslab_projection *view,
                               uint32_t listed_count) {
  uint32_t pending[BATCH], pixels[BATCH], ranks[BATCH], triangles[BATCH], count = 0;
  uint64_t *keys = work->keys;
  for (uint32_t i = 0; i < listed_count; i++) {
    if (own->masks[i] == NO_MASK) {
      draw_unmasked(own, work, own->listed[i]);
      continue;
    }
    pending[count] = i;
    count += own->masks[i] != 0;
  }
  while (count > 0) {
    uint32_t left_count = 0, found_count = 0, nearer_count = 0;
    for (uint32_t turn = 0; turn < count; turn++) {
      const uint32_t i = pending[turn], triangle = own->listed[i];
      const uint32_t bit = isoslab_lowest_bit(own->masks[i]);
      const int32_t x = (int32_t)((own->places[i] & 0xffff) + bit % MASK_SIDE);
      const int32_t y = (int32_t)((own->places[i] >> 16) + bit / MASK_SIDE);
      isoslab_edges edges;
      const bool is_shown =
          isoslab_set_edges(view, corner_of(own, triangle, 0), corner_of(own, triangle, 1),
                            corner_of(own, triangle, 2), &edges);
      pixels[found_count] = (uint32_t)(y * view->width + x);
      __builtin_prefetch(keys + pixels[found_count]);
      ranks[found_count] = isoslab_rank_at(&edges, isoslab_edge_value(&edges, 1, x, y),
                                           isoslab_edge_value(&edges, 2, x, y));
      triangles[found_count] = own->first + triangle;
      found_count += is_shown;
      pending[left_count] = i;
      left_count += (own->masks[i] &= own->masks[i] - 1) != 0;
    }
    for (uint32_t i = 0; i < found_count; i++) {
      const uint32_t pixel = pixels[i], rank = ranks[i];
      pixels[nearer_count] = pixel;
      ranks[nearer_count] = rank;
      triangles[nearer_count] = triangles[i];
      nearer_count += rank <= __atomic_load_n(keys + pixel, __ATOMIC_RELAXED) >> 32;
    }
    for (uint32_t i = 0; i < nearer_count; i++)
      /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): the loop above has set so many */
      isoslab_plot((isoslab_pen){keys, triangles[i], 0}, pixels[i], ranks[i]);
    count = left_count;
  }
}

ISOSLAB_INLINE void draw_batches(isoslab_host_piece *work, uint64_t begin, uint32_t count) {
  const isoslab_projection view = work->piece.view;
  const uint64_t last = (work->piece.triangle_count - 1) / BATCH;
  batch own;
  for (uint64_t turn = work->first_batch + begin; count > 0; turn++, count--) {
    const uint64_t index = work->is_reversed ? last - turn : turn;
    if (work->has_boxes && is_hidden(work, &work->boxes[index]))
      continue;
    own.first = (uint32_t)(index * BATCH);
    own.count = (uint32_t)isoslab_min(work->piece.triangle_count - own.first, BATCH);
    if (!load(&own, work, &view)) {
      atomic_store(&work->has_bad_id, true);
      return;
    }
    if (!work->has_boxes) {
      const isoslab_box box = box_of(&own, &view);
      if (work->boxes)
        work->boxes[index] = box;
      if (is_hidden(work, &box))
        continue;
    }
    project(&own, &view);
    const uint32_t listed_count = list_candidates(&own);
    find_masks(&own, &view, listed_count);
    plot_masks(&own, work, &view, listed_count);
  }
}

ISOSLAB_DEFINE_LOOP(isoslab_batch_loop, draw_batches, draw_batches)
