/* The GPU's kernels for the eikonal solver and the exact transform. */
#ifndef ISOSLAB_DISTANCE_KERNELS_H
#define ISOSLAB_DISTANCE_KERNELS_H

#include "distance/transform.h"
#include "distance/update.h"
#if defined(__CUDACC__)
#include "distance/in_place.h"
#endif

/* The flags start with two words about the sweep. A word for each tile follows. */
enum { ISOSLAB_NEWS_WORD, ISOSLAB_VISITS_WORD, ISOSLAB_FIRST_FLAG };

/* Bits of the first word, which tells the host what the sweep has done. */
#define ISOSLAB_LEFT_DIRTY 1U /* a tile behind the sweep is dirty */
#define ISOSLAB_WOKE_BELOW 2U
#define ISOSLAB_WOKE_ABOVE 4U
#define ISOSLAB_BOX_CHANGED 8U

/* The tiles whose indices, counted in the sweep's direction, add up to `sum`. */
typedef struct isoslab_level {
  uint32_t backwards;
  int32_t sum, first_y, first_z, y_count;
} isoslab_level;

#if ISOSLAB_ON_GPU

/* Sets `count` words from `first` on. */
ISOSLAB_KERNEL void set_flags(ISOSLAB_GLOBAL uint32_t *flags, uint64_t first, uint64_t count,
                              uint32_t value) {
  if (isoslab_item() < count)
    flags[first + isoslab_item()] = value;
}

/* A tile as its sweep sees it: index 0 is the first node met along each axis. */
typedef struct tile_view {
  int32_t index[3], extent[3], first[3], step[3];
} tile_view;

/* `field` starts with the fixed slice below, if there is one. */
ISOSLAB_INLINE uint64_t node_at(isoslab_box box, int32_t x, int32_t y, int32_t z) {
  return ((uint64_t)(z + box.has_below) * (uint64_t)box.dims[1] + (uint64_t)y) *
             (uint64_t)box.dims[0] +
         (uint64_t)x;
}

ISOSLAB_INLINE float load_node(isoslab_box box, ISOSLAB_GLOBAL const float *field, tile_view tile,
                               int32_t i, int32_t j, int32_t k) {
  int32_t x = tile.first[0] + i * tile.step[0], y = tile.first[1] + j * tile.step[1],
          z = tile.first[2] + k * tile.step[2];
  /* The edges of the tile's copy are never used, and may lie in tiles that other groups are
   * writing. */
  int32_t beyond = ((uint32_t)i >= (uint32_t)tile.extent[0]) +
                   ((uint32_t)j >= (uint32_t)tile.extent[1]) +
                   ((uint32_t)k >= (uint32_t)tile.extent[2]);
  if (beyond > 1 || i > tile.extent[0] || j > tile.extent[1] || k > tile.extent[2] || x < 0 ||
      x >= box.dims[0] || y < 0 || y >= box.dims[1] || z < -box.has_below ||
      z >= box.dims[2] + box.has_above)
    return isoslab_float_from_bits(ISOSLAB_WALL);
  return field[node_at(box, x, y, z)];
}

ISOSLAB_INLINE void load_tile(isoslab_box box, ISOSLAB_GLOBAL const float *field, tile_view tile,
                              ISOSLAB_IN_SHARED float *nodes) {
  int32_t lane = (int32_t)isoslab_lane();
  ISOSLAB_UNROLL
  for (int32_t first = 0; first < ISOSLAB_HALO_NODES; first += ISOSLAB_GROUP) {
    int32_t at = first + lane;
    if (at < ISOSLAB_HALO_NODES)
      nodes[at] =
          load_node(box, field, tile, at % ISOSLAB_HALO_ROW - 1,
                    at % ISOSLAB_HALO_SLICE / ISOSLAB_HALO_ROW - 1, at / ISOSLAB_HALO_SLICE - 1);
  }
}

ISOSLAB_INLINE uint32_t relax_node(isoslab_box box, tile_view tile, ISOSLAB_IN_SHARED float *nodes,
                                   float speed, int32_t i, int32_t j, int32_t k) {
  ISOSLAB_IN_SHARED float *node = nodes + isoslab_halo_at(i, j, k);
  float x0 = node[-1], x1 = node[1], y0 = node[-ISOSLAB_HALO_ROW], y1 = node[ISOSLAB_HALO_ROW],
        z0 = node[-ISOSLAB_HALO_SLICE], z1 = node[ISOSLAB_HALO_SLICE];
  isoslab_stencil s = {isoslab_nearer(x0, x1), isoslab_nearer(y0, y1), isoslab_nearer(z0, z1),
                       box.rates[0] * speed,   box.rates[1] * speed,   box.rates[2] * speed};
  if (!isoslab_can_fall(s, *node))
    return 0;
  float time = isoslab_exact_time(s);
  if (time > box.limit)
    return 0;
  *node = time;
  return ISOSLAB_HAS_CHANGED |
         isoslab_wakes(time, x0, x1, 0, i == 0, i == tile.extent[0] - 1, ISOSLAB_WAKES_ITSELF) |
         isoslab_wakes(time, y0, y1, 1, j == 0, j == tile.extent[1] - 1, ISOSLAB_WAKES_ITSELF) |
         isoslab_wakes(time, z0, z1, 2, k == 0, k == tile.extent[2] - 1, ISOSLAB_WAKES_ITSELF);
}

ISOSLAB_INLINE uint64_t flag_at(isoslab_box box, int32_t x, int32_t y, int32_t z) {
  return ISOSLAB_FIRST_FLAG +
         ((uint64_t)z * (uint64_t)box.tiles[1] + (uint64_t)y) * (uint64_t)box.tiles[0] +
         (uint64_t)x;
}

/* One work item for each bit of `wakes`. */
ISOSLAB_INLINE void wake_neighbour(isoslab_box box, tile_view tile, uint32_t backwards,
                                   uint32_t bit, ISOSLAB_GLOBAL uint32_t *flags) {
  int32_t step = isoslab_neighbour_step(bit, backwards);
  int32_t x = tile.index[0] + (bit / 2 == 0 ? step : 0),
          y = tile.index[1] + (bit / 2 == 1 ? step : 0),
          z = tile.index[2] + (bit / 2 == 2 ? step : 0);
  uint32_t news = bit % 2 ? 0 : ISOSLAB_LEFT_DIRTY;
  if (1U << bit == ISOSLAB_HAS_CHANGED)
    news = ISOSLAB_BOX_CHANGED;
  else if (z < 0 || z == box.tiles[2])
    news = z < 0 ? ISOSLAB_WOKE_BELOW : ISOSLAB_WOKE_ABOVE;
  else
    isoslab_atomic_or(flags + flag_at(box, x, y, z), 1U);
  if (news)
    isoslab_atomic_or(flags + ISOSLAB_NEWS_WORD, news);
}

/* A group for each tile of a level; those share no face. Within the tile, a work item has a column
 * along z, and nodes are updated by hyperplanes too (Detrixhe, Gibou and Min, 2013). */
ISOSLAB_KERNEL void sweep_level(isoslab_box box, isoslab_level level, ISOSLAB_GLOBAL float *field,
                                ISOSLAB_GLOBAL const float *speeds,
                                ISOSLAB_GLOBAL uint32_t *flags) {
  ISOSLAB_SHARED float nodes[ISOSLAB_HALO_NODES], tile_speeds[ISOSLAB_TILE_Z * ISOSLAB_GROUP];
  ISOSLAB_SHARED uint32_t all_wakes;
  int32_t order[3];
  order[1] = level.first_y + (int32_t)(isoslab_group() % (uint32_t)level.y_count);
  order[2] = level.first_z + (int32_t)(isoslab_group() / (uint32_t)level.y_count);
  order[0] = level.sum - order[1] - order[2];
  if (order[0] < 0 || order[0] >= box.tiles[0])
    return;
  tile_view tile;
  ISOSLAB_UNROLL
  for (uint32_t axis = 0; axis < 3; axis++) {
    int32_t side = axis == 0 ? ISOSLAB_TILE_X : axis == 1 ? ISOSLAB_TILE_Y : ISOSLAB_TILE_Z;
    tile.index[axis] = isoslab_mirror(order[axis], box.tiles[axis], level.backwards, axis);
    int32_t low = tile.index[axis] * side, left = box.dims[axis] - low;
    tile.extent[axis] = left < side ? left : side;
    tile.first[axis] = low + isoslab_mirror(0, tile.extent[axis], level.backwards, axis);
    tile.step[axis] = level.backwards >> axis & 1 ? -1 : 1;
  }
  uint64_t flag = flag_at(box, tile.index[0], tile.index[1], tile.index[2]);
  if (!flags[flag])
    return;

  uint32_t lane = isoslab_lane();
  int32_t i = (int32_t)lane % ISOSLAB_TILE_X, j = (int32_t)lane / ISOSLAB_TILE_X;
  int32_t depth = i < tile.extent[0] && j < tile.extent[1] ? tile.extent[2] : 0;
  int32_t x = tile.first[0] + i * tile.step[0], y = tile.first[1] + j * tile.step[1];
  load_tile(box, field, tile, nodes);
  ISOSLAB_UNROLL
  for (int32_t k = 0; k < ISOSLAB_TILE_Z; k++)
    tile_speeds[k * ISOSLAB_GROUP + lane] =
        box.has_speeds && k < depth
            ? speeds[node_at(box, x, y, tile.first[2] + k * tile.step[2] - box.has_below)]
            : 1.0F;
  if (lane == 0)
    all_wakes = 0;
  isoslab_global_barrier();
  if (lane == 0) {
    flags[flag] = 0;
    isoslab_atomic_increment(flags + ISOSLAB_VISITS_WORD);
  }

  uint32_t wakes = 0;
  int32_t plane_count = tile.extent[0] + tile.extent[1] + tile.extent[2] - 2;
  for (int32_t plane = 0; plane < plane_count; plane++) {
    int32_t k = plane - i - j;
    if (k >= 0 && k < depth)
      wakes |= relax_node(box, tile, nodes, tile_speeds[k * ISOSLAB_GROUP + lane], i, j, k);
    isoslab_barrier();
  }
  if (wakes) {
    isoslab_atomic_or(&all_wakes, wakes);
    for (int32_t k = 0; k < depth; k++)
      field[node_at(box, x, y, tile.first[2] + k * tile.step[2])] = nodes[isoslab_halo_at(i, j, k)];
  }
  isoslab_global_barrier();
  if (lane < 8 && all_wakes >> lane & 1)
    wake_neighbour(box, tile, level.backwards, lane, flags);
  /* Without this, PoCL merges that branch with the early returns and lets one item decide it. */
  isoslab_barrier();
}

/* 32 work items share a row, so that their stores lie side by side. Each looks for the ends of
 * a run only when it enters one. */
ISOSLAB_KERNEL void transform_rows(isoslab_metric metric, ISOSLAB_GLOBAL const uint32_t *sides,
                                   uint64_t row_count, int32_t length,
                                   ISOSLAB_GLOBAL uint32_t *codes) {
  uint64_t row = isoslab_item() / 32;
  if (row >= row_count)
    return;
  sides += row * (uint64_t)((length + 31) / 32);
  codes += row * (uint64_t)length;
  uint32_t side = 0;
  for (int32_t x = (int32_t)isoslab_lane() % 32, begin = 0, end = 0; x < length; x += 32) {
    if (x >= end) {
      side = sides[x / 32] >> (x % 32) & 1;
      begin = isoslab_run_begin(sides, x, side);
      end = isoslab_run_end(sides, length, x, side);
    }
    codes[x] = isoslab_row_code(metric, length, side, begin, end, x);
  }
}

/* A search gives up once it has taken this many more steps than so many for each node. */
#define ISOSLAB_SPARE_STEPS 768
#define ISOSLAB_STEPS_PER_NODE 16

/* The results wait in the room for the line's sites, two to a word, until all are found. */
ISOSLAB_INLINE bool search_line(isoslab_metric metric, uint32_t axis,
                                ISOSLAB_GLOBAL uint32_t *codes, uint64_t stride, int32_t length,
                                ISOSLAB_GLOBAL uint64_t *found, uint64_t pitch) {
  const uint32_t weight = (uint32_t)(axis == 1 ? metric.weights[1] : metric.weights[2]);
  uint64_t pair = 0;
  int32_t allowance = ISOSLAB_SPARE_STEPS / 2;
  for (int32_t i = 0; i < length; i++) {
    ISOSLAB_GLOBAL const uint32_t *before = codes + (uint64_t)i * stride, *after = before;
    const uint32_t side = *before & ~ISOSLAB_NO_OFFSET;
    uint32_t least = isoslab_own_square(metric, *before);
    /* Two steps at a time, so that four loads are under way. At an end, its node is taken again. */
    for (int32_t step = 1; weight * step * step < least && (step <= i || i + step < length);) {
      if ((allowance -= 2) < 0)
        return false;
      ISOSLAB_UNROLL
      for (int32_t turn = 0; turn < 2; turn++, step++) {
        before -= step <= i ? stride : 0;
        after += i + step < length ? stride : 0;
        least = isoslab_lesser_square(least, side, *before, *after, weight * step * step);
      }
    }
    allowance = min(allowance + ISOSLAB_STEPS_PER_NODE, ISOSLAB_SPARE_STEPS);
    pair = pair >> 32 | (uint64_t)isoslab_found_code(metric, axis, side, least) << 32;
    if (i % 2 || i + 1 == length)
      found[(uint64_t)(i / 2) * pitch] = i % 2 ? pair : pair >> 32;
  }
  _Pragma("unroll 4") for (int32_t i = 0; i < length; i += 2) {
    pair = found[(uint64_t)(i / 2) * pitch];
    codes[(uint64_t)i * stride] = (uint32_t)pair;
    if (i + 1 < length)
      codes[(uint64_t)(i + 1) * stride] = (uint32_t)(pair >> 32);
  }
  return true;
}

#define ISOSLAB_LINE_PARAMETERS                                                                    \
  isoslab_metric metric, uint32_t axis, ISOSLAB_GLOBAL uint32_t *codes, uint64_t stride,           \
      int32_t length, uint64_t first, uint64_t count

/* `stride` lines lie side by side, and then the next such bundle follows. */
ISOSLAB_INLINE uint64_t line_start(uint64_t line, uint64_t stride, int32_t length) {
  return line / stride * stride * (uint64_t)length + line % stride;
}

ISOSLAB_KERNEL void transform_lines(ISOSLAB_LINE_PARAMETERS, ISOSLAB_GLOBAL isoslab_site *sites) {
  metric.is_narrow = 0;
  if (isoslab_item() < count)
    isoslab_transform_line(metric, axis, codes + line_start(first + isoslab_item(), stride, length),
                           stride, length, sites + isoslab_item(), count);
}

ISOSLAB_KERNEL void transform_narrow_lines(ISOSLAB_LINE_PARAMETERS,
                                           ISOSLAB_GLOBAL uint64_t *sites) {
  metric.is_narrow = 1;
  codes += line_start(first + isoslab_item(), stride, length);
  sites += isoslab_item();
  if (isoslab_item() < count && !search_line(metric, axis, codes, stride, length, sites, count))
    isoslab_transform_line(metric, axis, codes, stride, length, sites, count);
}

#endif
#endif
