/* Where a surface is closed around a point, each neighbour comes once after the point in a triangle
 * and once before it. So a hash of the corner after, less that of the corner before, sums to 0. No
 * two ids have the same hash, so the sum is never 0 where one border passes. Where several borders
 * meet in one point, it is 0 by chance once in 2^32 times. */
#include "simplify/borders.h"

#include "runtime/dialect.h"
#include "simplify/simplify.h"

#define GRAIN 16384

typedef struct marking {
  const uint32_t *triangles;
  uint32_t *sums;
} marking;

static uint32_t hash_of(uint32_t id) {
  id *= 0x9e3779b1U;
  id = (id ^ id >> 15) * 0x85ebca6bU;
  return id ^ id >> 13;
}

static void sum_neighbours(void *user, uint64_t begin, uint64_t end) {
  const marking task = *(const marking *)user;
  for (const uint32_t *ids = task.triangles + 3 * begin; ids < task.triangles + 3 * end; ids += 3)
    for (int i = 0; i < 3 && ids[0] != ISOSLAB_GONE; i++)
      isoslab_atomic_add(task.sums + ids[i], hash_of(ids[(i + 1) % 3]) - hash_of(ids[(i + 2) % 3]));
}

void isoslab_mark_borders(isoslab_team *team, const uint32_t *triangles, uint32_t triangle_count,
                          uint32_t *marks, uint32_t point_count) {
  marking task = {triangles, memset(marks, 0, point_count * sizeof *marks)};
  isoslab_parallel_for(team, triangle_count, GRAIN, sum_neighbours, &task);
}
