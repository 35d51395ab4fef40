/* Finds where a tile's collapses have moved a surface past a whole shell, such as a small cavity
 * under it. No triangles cross then, but the shell has changed sides.
 *
 * A line along z runs through one point of each shell, its probe. The other shells' new triangles,
 * less their old ones, enclose what they have swept. If the probe is in there, they do not cancel
 * on either half of the line. A border that has moved leaves a gap, which shows on one half only.
 */
#include "simplify/pass.h"

#include "runtime/union_find.h"

#include <math.h>

enum { GRAIN = 1 << 14, POINTS_FOR_CELL = 4, CELLS_FOR_PROBE = 256 };

typedef struct probe {
  uint64_t nearest; /* the bits of the least distance along the line, and the triangle there */
  uint32_t point, next;
  int32_t windings[2]; /* below and above */
} probe;

typedef struct nesting {
  const isoslab_place *places;
  const uint32_t *old_ids;
  const isoslab_result *results;
  uint32_t *parents;
  uint8_t *is_used;
  probe *probes;
  uint32_t probe_count;
  /* A square grid over the probes' x and y. Each cell has the first of its probes. */
  uint32_t *cells;
  int side;
  float low[2], high[2], inverse_size[2];
} nesting;

static uint64_t probe_bytes(uint64_t point_count) {
  return point_count / 3 * sizeof(probe);
}

static int grid_side(uint64_t point_count, uint64_t probe_count) {
  uint64_t cell_count = isoslab_min(point_count / POINTS_FOR_CELL, probe_count * CELLS_FOR_PROBE);
  return (int)sqrt((double)cell_count) + 1;
}

uint64_t isoslab_nesting_size(uint64_t point_count) {
  uint64_t side = (uint64_t)grid_side(point_count, point_count);
  return isoslab_round_up(5 * point_count, 8) + probe_bytes(point_count) +
         side * side * sizeof(uint32_t);
}

static void clear_points(void *user, uint64_t begin, uint64_t end) {
  const nesting *task = user;
  uint32_t *parents = task->parents;
  for (uint64_t point = begin; point < end; point++)
    parents[point] = (uint32_t)point;
  memset(task->is_used + begin, 0, end - begin);
}

/* Only triangles with three corners count, so each shell has at least three points. */
static void join_corners(void *user, uint64_t begin, uint64_t end) {
  const nesting task = *(const nesting *)user;
  for (uint64_t triangle = begin; triangle < end; triangle++) {
    const uint32_t *ids = task.results[triangle].ids;
    if (ids[0] == ISOSLAB_NO_POINT || ids[0] == ids[1] || ids[1] == ids[2] || ids[2] == ids[0])
      continue;
    isoslab_unite(task.parents, ids[0], ids[1]);
    isoslab_unite(task.parents, ids[0], ids[2]);
    for (int corner = 0; corner < 3; corner++)
      isoslab_set_byte(task.is_used + ids[corner], 1);
  }
}

static void list_probes(void *user, uint64_t begin, uint64_t end) {
  nesting *task = user;
  const uint32_t *parents = task->parents;
  const uint8_t *is_used = task->is_used;
  for (uint64_t point = begin; point < end; point++)
    if (is_used[point] & (parents[point] == point))
      task->probes[isoslab_atomic_increment(&task->probe_count)] =
          (probe){.nearest = UINT64_MAX, .point = (uint32_t)point};
}

ISOSLAB_INLINE int cell_of(const nesting *task, float coordinate, int axis) {
  float cell = (coordinate - task->low[axis]) * task->inverse_size[axis];
  return (int)SMALLER(LARGER(cell, 0), (float)(task->side - 1));
}

static void file_probes(nesting *task) {
  for (int axis = 0; axis < 2; axis++) {
    task->low[axis] = INFINITY;
    task->high[axis] = -INFINITY;
    for (uint32_t i = 0; i < task->probe_count; i++) {
      isoslab_place place = task->places[task->probes[i].point];
      task->low[axis] = SMALLER(task->low[axis], axis ? place.y : place.x);
      task->high[axis] = LARGER(task->high[axis], axis ? place.y : place.x);
    }
    task->inverse_size[axis] = (float)task->side / (task->high[axis] - task->low[axis] + 1e-6F);
  }
  memset(task->cells, 0xff, (size_t)task->side * task->side * sizeof *task->cells);
  for (uint32_t i = 0; i < task->probe_count; i++) {
    isoslab_place place = task->places[task->probes[i].point];
    uint32_t *cell =
        &task->cells[cell_of(task, place.y, 1) * task->side + cell_of(task, place.x, 0)];
    task->probes[i].next = *cell;
    *cell = i;
  }
}

/* Notes the triangle if the probe's line passes through it. A line that meets an edge counts as
 * moved a little along x, and less along y. */
static void meet_line(const nesting *task, probe *line, uint32_t triangle, const uint32_t *ids,
                      int sign) {
  isoslab_place at = task->places[line->point];
  double height = 0, area = 0;
  int left_count = 0;
  for (int corner = 0; corner < 3; corner++) {
    isoslab_place a = task->places[ids[(corner + 1) % 3]], b = task->places[ids[(corner + 2) % 3]];
    double weight =
        ((double)a.x - at.x) * ((double)b.y - at.y) - ((double)a.y - at.y) * ((double)b.x - at.x);
    left_count += weight != 0 ? weight > 0 : a.y != b.y ? a.y > b.y : a.x < b.x;
    height += weight * ((double)task->places[ids[corner]].z - at.z);
    area += weight;
  }
  /* Even a triangle that has gone has a point of its shell there. */
  if (left_count % 3 != 0 || area == 0 ||
      isoslab_find_root(task->parents, task->results[triangle].ids[1]) == line->point)
    return;
  height /= area;
  isoslab_atomic_add(&line->windings[height > 0], left_count ? sign : -sign);
  isoslab_atomic_wide_min(&line->nearest,
                          (uint64_t)isoslab_bits_of_float((float)fabs(height)) << 32 | triangle);
}

ISOSLAB_INLINE void meet_lines(const nesting *task, uint32_t triangle, const uint32_t *ids,
                               int sign) {
  isoslab_place a = task->places[ids[0]], b = task->places[ids[1]], c = task->places[ids[2]];
  const float bounds[4] = {SMALLER(SMALLER(a.x, b.x), c.x), SMALLER(SMALLER(a.y, b.y), c.y),
                           LARGER(LARGER(a.x, b.x), c.x), LARGER(LARGER(a.y, b.y), c.y)};
  int first_x = cell_of(task, bounds[0], 0), first_y = cell_of(task, bounds[1], 1);
  int last_x = cell_of(task, bounds[2], 0), last_y = cell_of(task, bounds[3], 1);
  /* Most triangles reach at most four cells, which are empty. */
  const uint32_t *below = task->cells + (ptrdiff_t)first_y * task->side;
  const uint32_t *above = task->cells + (ptrdiff_t)last_y * task->side;
  if (((last_x - first_x) | (last_y - first_y)) < 2 &&
      (below[first_x] & below[last_x] & above[first_x] & above[last_x]) == ISOSLAB_NO_POINT)
    return;
  if ((uint32_t)((last_x - first_x) * (last_y - first_y)) > 16 * (uint64_t)task->probe_count) {
    for (uint32_t i = 0; i < task->probe_count; i++)
      meet_line(task, &task->probes[i], triangle, ids, sign);
    return;
  }
  for (int y = first_y; y <= last_y; y++)
    for (int x = first_x; x <= last_x; x++)
      for (uint32_t i = task->cells[y * task->side + x]; i != ISOSLAB_NO_POINT;
           i = task->probes[i].next)
        meet_line(task, &task->probes[i], triangle, ids, sign);
}

static void wind_changes(void *user, uint64_t begin, uint64_t end) {
  const nesting task = *(const nesting *)user;
  for (uint64_t triangle = begin; triangle < end; triangle++) {
    const isoslab_result *result = &task.results[triangle];
    if (result->error < 0)
      continue;
    meet_lines(&task, (uint32_t)triangle, task.old_ids + 3 * triangle, -1);
    if (result->ids[0] != ISOSLAB_NO_POINT)
      meet_lines(&task, (uint32_t)triangle, result->ids, 1);
  }
}

uint32_t isoslab_find_passing_triangles(const isoslab_pass *pass, uint32_t *scratch) {
  const isoslab_tile *tile = &pass->tile;
  uint8_t *memory = pass->memory;
  uint64_t point_count = tile->point_count;
  if (tile->groups_may_cross)
    return 0;
  uint8_t *probes = (uint8_t *)scratch + isoslab_round_up(5 * point_count, 8);
  nesting task = {.places = ISOSLAB_IN_TILE(isoslab_place, PLACES),
                  .old_ids = ISOSLAB_IN_TILE(uint32_t, TRIANGLES),
                  .results = ISOSLAB_IN_TILE(isoslab_result, RESULTS),
                  .parents = scratch,
                  .is_used = (uint8_t *)(scratch + point_count),
                  .probes = (probe *)probes,
                  .cells = (uint32_t *)(probes + probe_bytes(point_count))};
  isoslab_parallel_for(pass->team, point_count, 4 * GRAIN, clear_points, &task);
  isoslab_parallel_for(pass->team, tile->triangle_count, GRAIN, join_corners, &task);
  isoslab_parallel_for(pass->team, point_count, 4 * GRAIN, list_probes, &task);
  if (task.probe_count < 2)
    return 0;
  task.side = grid_side(point_count, task.probe_count);
  file_probes(&task);
  isoslab_parallel_for(pass->team, tile->triangle_count, GRAIN, wind_changes, &task);
  uint32_t count = 0;
  for (uint32_t i = 0; i < task.probe_count; i++)
    if (task.probes[i].windings[0] != 0 && task.probes[i].windings[1] != 0)
      scratch[count++] = (uint32_t)task.probes[i].nearest;
  return count;
}
