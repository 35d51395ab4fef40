/* Sweeps once through each of a few tiles on the CPU.
 *
 * Within a tile each node waits for the one before, so vectors run across tiles instead: a batch is
 * copied side by side, one tile to a lane. */
#include "distance/cpu_tiles.h"
#include "runtime/loops.h"

#define LANES ISOSLAB_TILE_LANES
#define TILE_NODES (ISOSLAB_TILE_X * ISOSLAB_TILE_Y * ISOSLAB_TILE_Z)

/* Keeps a loop over the lanes whole, for the vectoriser to find. */
#define FOR_LANES _Pragma("GCC unroll 1") for (int32_t lane = 0; lane < lanes; lane++)

typedef struct visit {
  const isoslab_solver *solver;
  isoslab_tile *tiles;
  uint32_t backwards;
} visit;

/* Node n of lane l is at n * lanes + l. Nodes beyond the box are fixed. */
typedef struct batch {
  _Alignas(64) float nodes[ISOSLAB_HALO_NODES * LANES];
  float speeds[TILE_NODES * LANES];
  uint32_t wakes[LANES];
  float earliest[LANES];
  int32_t extent[3]; /* the largest of any lane */
} batch;

static const int32_t tile_sides[3] = {ISOSLAB_TILE_X, ISOSLAB_TILE_Y, ISOSLAB_TILE_Z};

ISOSLAB_INLINE int32_t extent_of(const isoslab_box *box, isoslab_tile at, int axis) {
  int32_t left = box->dims[axis] - at.index[axis] * tile_sides[axis];
  return left < tile_sides[axis] ? left : tile_sides[axis];
}

/* Counted from the box's first node. */
ISOSLAB_INLINE int64_t row_at(const isoslab_box *box, isoslab_tile at, int32_t j, int32_t k) {
  return ((int64_t)(at.index[2] * ISOSLAB_TILE_Z + k) * box->dims[1] +
          at.index[1] * ISOSLAB_TILE_Y + j) *
             box->dims[0] +
         at.index[0] * ISOSLAB_TILE_X;
}

/* Gives a row of a tile with one more node at each end. It is read in place if all of that lies in
 * the box, and else copied to `spare`. */
ISOSLAB_INLINE const uint32_t *halo_row(const isoslab_solver *solver, isoslab_tile at, int32_t j,
                                        int32_t k, uint32_t spare[ISOSLAB_HALO_ROW]) {
  const isoslab_box *box = &solver->box;
  int32_t x = at.index[0] * ISOSLAB_TILE_X, y = at.index[1] * ISOSLAB_TILE_Y + j,
          z = at.index[2] * ISOSLAB_TILE_Z + k;
  bool is_own = z >= 0 && z < box->dims[2];
  const uint32_t *slice = is_own    ? solver->job->field + (uint64_t)z * solver->job->slice
                          : z == -1 ? solver->ghosts[ISOSLAB_BELOW]
                          : z == box->dims[2] ? solver->ghosts[ISOSLAB_ABOVE]
                                              : NULL;
  const uint32_t *row =
      slice && y >= 0 && y < box->dims[1] ? slice + (int64_t)y * box->dims[0] : NULL;
  if (row && is_own && x > 0 && x + ISOSLAB_TILE_X < box->dims[0])
    return row + x - 1;
  /* The ends of a row beside the tile belong to tiles that other threads may be writing. */
  int32_t reach = j >= 0 && j < ISOSLAB_TILE_Y && k >= 0 && k < ISOSLAB_TILE_Z;
  for (int32_t i = -1; i <= ISOSLAB_TILE_X; i++)
    spare[i + 1] =
        row && x + i >= 0 && x + i < box->dims[0] && i >= -reach && i < ISOSLAB_TILE_X + reach
            ? row[x + i] | (is_own ? 0 : ISOSLAB_FIXED)
            : ISOSLAB_WALL;
  return spare;
}

/* A tile's rows lie too far apart for the hardware to prefetch. The row need not exist. */
ISOSLAB_INLINE void prefetch_row(const void *nodes, int64_t first) {
  uintptr_t address = (uintptr_t)nodes + (uintptr_t)first * sizeof(float);
  __builtin_prefetch((const void *)(address - sizeof(float)), 0, 2);
  __builtin_prefetch((const void *)(address + ISOSLAB_TILE_X / 2 * sizeof(float)), 0, 2);
  __builtin_prefetch((const void *)(address + ISOSLAB_TILE_X * sizeof(float)), 0, 2);
}

/* Transposes one row of each lane's tile, so that the lanes of each node lie side by side. */
ISOSLAB_INLINE void interleave(const float *rows, const int32_t lanes, float *nodes) {
  FOR_LANES {
#pragma GCC unroll 16
    for (int32_t i = 0; i < ISOSLAB_TILE_X; i++)
      nodes[i * lanes + lane] = rows[lane * ISOSLAB_TILE_X + i];
  }
}

ISOSLAB_INLINE void load_nodes(const isoslab_solver *solver, const isoslab_tile *tiles,
                               int32_t count, const int32_t lanes, batch *work) {
  for (int32_t k = -1; k <= work->extent[2]; k++)
    for (int32_t j = -1; j <= work->extent[1]; j++) {
      int32_t outside = (j < 0 || j == work->extent[1]) + (k < 0 || k == work->extent[2]);
      if (outside == 2)
        continue;
      float *nodes = work->nodes + isoslab_halo_at(-1, j, k) * lanes;
      float rows[LANES * ISOSLAB_TILE_X];
      for (int32_t lane = 0; lane < lanes; lane++) {
        uint32_t spare[ISOSLAB_HALO_ROW];
        isoslab_tile at = tiles[lane < count ? lane : 0];
        const uint32_t *row = halo_row(solver, at, j, k, spare);
        memcpy(rows + lane * ISOSLAB_TILE_X, row + 1, ISOSLAB_TILE_X * sizeof *row);
        if (!outside) {
          nodes[lane] = isoslab_float_from_bits(row[0]);
          nodes[(ISOSLAB_TILE_X + 1) * lanes + lane] =
              isoslab_float_from_bits(row[ISOSLAB_TILE_X + 1]);
        }
        prefetch_row(solver->job->field, row_at(&solver->box, at, j, k + 1));
      }
      interleave(rows, lanes, nodes + lanes);
    }
}

ISOSLAB_INLINE void load_speeds(const isoslab_solver *solver, const isoslab_tile *tiles,
                                int32_t count, const int32_t lanes, batch *work) {
  const isoslab_box *box = &solver->box;
  const float *speeds = solver->job->speeds;
  float rows[LANES * ISOSLAB_TILE_X] = {0}; /* what is left here goes to fixed nodes */
  for (int32_t k = 0; k < work->extent[2]; k++)
    for (int32_t j = 0; j < work->extent[1]; j++) {
      for (int32_t lane = 0; lane < lanes; lane++) {
        isoslab_tile at = tiles[lane < count ? lane : 0];
        if (j >= extent_of(box, at, 1) || k >= extent_of(box, at, 2))
          continue;
        const float *row = speeds + row_at(box, at, j, k);
        size_t width = (size_t)extent_of(box, at, 0);
        if (width == ISOSLAB_TILE_X) /* a constant size needs no call */
          memcpy(rows + lane * ISOSLAB_TILE_X, row, ISOSLAB_TILE_X * sizeof *row);
        else
          memcpy(rows + lane * ISOSLAB_TILE_X, row, width * sizeof *row);
        prefetch_row(speeds, row_at(box, at, j, k + 1));
      }
      interleave(rows, lanes, work->speeds + (k * ISOSLAB_TILE_Y + j) * ISOSLAB_TILE_X * lanes);
    }
}

ISOSLAB_INLINE void store_lane(const isoslab_solver *solver, isoslab_tile at, const float *nodes,
                               const int32_t lanes) {
  const isoslab_box *box = &solver->box;
  int32_t width = extent_of(box, at, 0);
  for (int32_t k = 0; k < extent_of(box, at, 2); k++)
    for (int32_t j = 0; j < extent_of(box, at, 1); j++) {
      uint32_t *row = solver->job->field + row_at(box, at, j, k);
      for (int32_t i = 0; i < width; i++)
        row[i] = isoslab_bits_of_float(nodes[isoslab_halo_at(i, j, k) * lanes]);
    }
}

/* One node of every lane. `steps` lead to the next node along each axis. */
typedef struct cursor {
  float *nodes;
  const float *speeds;
  int32_t steps[3];
  bool is_first[3], is_last[3];
} cursor;

ISOSLAB_INLINE isoslab_stencil stencil_at(const isoslab_box *box, const cursor *at, int32_t lane) {
  const float *node = at->nodes + lane, speed = at->speeds[lane];
  return (isoslab_stencil){isoslab_nearer(node[-at->steps[0]], node[at->steps[0]]),
                           isoslab_nearer(node[-at->steps[1]], node[at->steps[1]]),
                           isoslab_nearer(node[-at->steps[2]], node[at->steps[2]]),
                           box->rates[0] * speed,
                           box->rates[1] * speed,
                           box->rates[2] * speed};
}

ISOSLAB_INLINE void relax_lanes(const isoslab_box *box, const cursor *at, const int32_t lanes,
                                uint32_t *restrict wakes, float *restrict earliest) {
  int32_t falls[LANES], any = 0;
  float times[LANES];
  FOR_LANES {
    falls[lane] = -isoslab_can_fall(stencil_at(box, at, lane), at->nodes[lane]);
    any |= falls[lane];
  }
  if (!any)
    return;
  FOR_LANES times[lane] = isoslab_guess_time(stencil_at(box, at, lane));
  while (any) {
    any = 0;
    FOR_LANES {
      int32_t step = isoslab_correction(stencil_at(box, at, lane), times[lane]) & falls[lane];
      times[lane] = isoslab_step_float(times[lane], step);
      any |= step;
    }
  }
  FOR_LANES {
    const float *node = at->nodes + lane, time = times[lane], old = *node;
    uint32_t bits = ISOSLAB_HAS_CHANGED;
    ISOSLAB_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++)
      bits |= isoslab_wakes(time, node[-at->steps[axis]], node[at->steps[axis]], axis,
                            at->is_first[axis], at->is_last[axis],
                            ISOSLAB_WAKES_ITSELF | 1U << (ISOSLAB_TURN_SHIFT + axis));
    uint32_t kept = (uint32_t)(falls[lane] & -(time <= box->limit));
    wakes[lane] |= bits & kept;
    earliest[lane] =
        isoslab_lesser(bits & kept & ~ISOSLAB_HAS_CHANGED ? time : INFINITY, earliest[lane]);
    times[lane] = kept ? time : old;
  }
  memcpy(at->nodes, times, (size_t)lanes * sizeof *times);
}

ISOSLAB_INLINE void sweep_batch(const isoslab_box box, uint32_t backwards, const int32_t lanes,
                                batch *work) {
  static const float unit_speeds[LANES] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
  const int32_t *extent = work->extent, pitches[3] = {1, ISOSLAB_HALO_ROW, ISOSLAB_HALO_SLICE};
  cursor at = {.speeds = unit_speeds};
  for (int axis = 0; axis < 3; axis++)
    at.steps[axis] = (backwards >> axis & 1 ? -lanes : lanes) * pitches[axis];
  for (int32_t k = 0; k < extent[2]; k++)
    for (int32_t j = 0; j < extent[1]; j++)
      for (int32_t i = 0; i < extent[0]; i++) {
        const int32_t order[3] = {i, j, k};
        int32_t place[3];
        ISOSLAB_UNROLL
        for (uint32_t axis = 0; axis < 3; axis++) {
          place[axis] = isoslab_mirror(order[axis], extent[axis], backwards, axis);
          at.is_first[axis] = order[axis] == 0;
          at.is_last[axis] = order[axis] == extent[axis] - 1;
        }
        at.nodes = work->nodes + isoslab_halo_at(place[0], place[1], place[2]) * lanes;
        if (box.has_speeds)
          at.speeds = work->speeds +
                      ((place[2] * ISOSLAB_TILE_Y + place[1]) * ISOSLAB_TILE_X + place[0]) * lanes;
        relax_lanes(&box, &at, lanes, work->wakes, work->earliest);
      }
}

ISOSLAB_INLINE void visit_batch(const visit *task, isoslab_tile *tiles, int32_t count,
                                const int32_t lanes, batch *work) {
  const isoslab_solver *solver = task->solver;
  FOR_LANES {
    work->wakes[lane] = 0;
    work->earliest[lane] = INFINITY;
  }
  for (int axis = 0; axis < 3; axis++) {
    work->extent[axis] = 0;
    for (int32_t lane = 0; lane < count; lane++)
      if (extent_of(&solver->box, tiles[lane], axis) > work->extent[axis])
        work->extent[axis] = extent_of(&solver->box, tiles[lane], axis);
  }
  load_nodes(solver, tiles, count, lanes, work);
  if (solver->box.has_speeds)
    load_speeds(solver, tiles, count, lanes, work);
  sweep_batch(solver->box, task->backwards, lanes, work);
  for (int32_t lane = 0; lane < count; lane++) {
    if (work->wakes[lane])
      store_lane(solver, tiles[lane], work->nodes + lane, lanes);
    tiles[lane].wakes = work->wakes[lane];
    tiles[lane].earliest = work->earliest[lane];
  }
}

ISOSLAB_INLINE void visit_tiles(const visit *task, uint64_t first, uint32_t count) {
  batch work;
  if (count >= ISOSLAB_FEWEST_IN_BATCH)
    visit_batch(task, task->tiles + first, (int32_t)count, LANES, &work);
  else
    for (uint32_t i = 0; i < count; i++)
      visit_batch(task, task->tiles + first + i, 1, 1, &work);
}

static isoslab_range_fn visit_loop(isoslab_simd simd);
ISOSLAB_DEFINE_LOOP(visit_loop, visit_tiles, visit_tiles)

void isoslab_visit_tiles(const isoslab_solver *solver, isoslab_tile *tiles, uint64_t count,
                         uint32_t backwards) {
  visit_loop(solver->job->simd)(&(visit){solver, tiles, backwards}, 0, count);
}
