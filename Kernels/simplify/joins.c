/* Finds equal points in a hash table, and welds those on open borders. */
#include "simplify/joins.h"

#include "runtime/dialect.h"
#include "runtime/system.h"
#include "simplify/borders.h"

enum { GRAIN = 1 << 14, BATCH = 64 };

typedef struct matching {
  const isoslab_host_mesh *mesh;
  uint32_t *table;
  uint64_t slot_count;
  uint32_t id_mask; /* a slot's other bits come from the hash, and spare most comparisons */
  const uint32_t *takes_part; /* may be NULL, or is 0 for the points that do not */
  bool has_equals;
} matching;

/* Enough for either table with its lists, and for numbering what is left of the mesh. */
uint64_t isoslab_join_words(uint64_t point_count, uint64_t triangle_count) {
  return isoslab_max(3 * point_count, 2 * point_count + triangle_count + triangle_count / 4) + 1;
}

/* Adding 0 makes the two zeros one. */
static uint32_t hash_of(const matching *task, uint64_t point) {
  uint64_t key = 0;
  for (int axis = 0; axis < 3; axis++)
    key = (key ^ key >> 32 ^
           isoslab_bits_of_double(isoslab_host_coordinate(task->mesh, point, axis) + 0.0)) *
          UINT64_C(0xc2b2ae3d27d4eb4f);
  return isoslab_scramble(key);
}

static bool are_equal(const isoslab_host_mesh *mesh, uint64_t a, uint64_t b) {
  return isoslab_host_coordinate(mesh, a, 0) == isoslab_host_coordinate(mesh, b, 0) &&
         isoslab_host_coordinate(mesh, a, 1) == isoslab_host_coordinate(mesh, b, 1) &&
         isoslab_host_coordinate(mesh, a, 2) == isoslab_host_coordinate(mesh, b, 2);
}

static void clear_slots(void *user, uint64_t begin, uint64_t end) {
  memset(((matching *)user)->table + begin, 0xff, (end - begin) * sizeof(uint32_t));
}

static uint64_t first_slot(const matching *task, uint32_t hash) {
  return hash * task->slot_count >> 32;
}

/* A slot ends up with the first of the points in one place. Returns the slot. */
static uint32_t enter(matching *task, uint32_t point, uint32_t hash) {
  const uint32_t mask = task->id_mask, entry = hash * (mask + 1) | point;
  for (uint64_t slot = first_slot(task, hash);; slot = slot + 1 < task->slot_count ? slot + 1 : 0) {
    uint32_t held = __atomic_load_n(&task->table[slot], __ATOMIC_RELAXED);
    if (held == ISOSLAB_GONE && __atomic_compare_exchange_n(&task->table[slot], &held, entry, false,
                                                            __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      return (uint32_t)slot;
    if ((held ^ entry) > mask || !are_equal(task->mesh, held & mask, point))
      continue;
    while (entry < held && !__atomic_compare_exchange_n(&task->table[slot], &held, entry, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
    if (!__atomic_load_n(&task->has_equals, __ATOMIC_RELAXED))
      __atomic_store_n(&task->has_equals, true, __ATOMIC_RELAXED);
    return (uint32_t)slot;
  }
}

static void enter_points(void *user, uint64_t begin, uint64_t end) {
  matching *task = user;
  for (; begin < end; begin += BATCH) {
    uint32_t hashes[BATCH];
    uint64_t count = isoslab_min(BATCH, end - begin);
    for (uint64_t i = 0; i < count; i++)
      __builtin_prefetch(&task->table[first_slot(task, hashes[i] = hash_of(task, begin + i))], 1);
    for (uint64_t i = 0; i < count; i++)
      task->mesh->firsts[begin + i] = task->takes_part && !task->takes_part[begin + i]
                                          ? ISOSLAB_GONE
                                          : enter(task, (uint32_t)(begin + i), hashes[i]);
  }
}

static void read_firsts(void *user, uint64_t begin, uint64_t end) {
  const matching *task = user;
  uint32_t *firsts = task->mesh->firsts;
  for (uint64_t i = begin; i < end; i++)
    firsts[i] = task->has_equals && firsts[i] != ISOSLAB_GONE
                    ? task->table[firsts[i]] & task->id_mask
                    : (uint32_t)i;
}

static bool match(const isoslab_host_mesh *mesh, const uint32_t *takes_part) {
  matching task = {mesh,
                   mesh->scratch,
                   2 * (uint64_t)mesh->point_count,
                   (2U << isoslab_highest_bit(mesh->point_count | 1)) - 1,
                   takes_part,
                   false};
  isoslab_parallel_for(mesh->team, task.slot_count, 16 * GRAIN, clear_slots, &task);
  isoslab_parallel_for(mesh->team, mesh->point_count, GRAIN, enter_points, &task);
  isoslab_parallel_for(mesh->team, mesh->point_count, GRAIN, read_firsts, &task);
  return task.has_equals;
}

bool isoslab_find_equal_points(const isoslab_host_mesh *mesh) {
  return match(mesh, NULL);
}

static void weld_corners(void *user, uint64_t begin, uint64_t end) {
  const isoslab_host_mesh *mesh = user;
  for (uint32_t *ids = mesh->triangles + 3 * begin; ids < mesh->triangles + 3 * end; ids += 3) {
    for (int corner = 0; corner < 3; corner++)
      ids[corner] = mesh->firsts[ids[corner]];
    if (ids[0] == ids[1] || ids[1] == ids[2] || ids[2] == ids[0])
      ids[0] = ISOSLAB_GONE;
  }
}

bool isoslab_weld_borders(const isoslab_host_mesh *mesh) {
  uint32_t *sums = mesh->scratch + 2 * (uint64_t)mesh->point_count;
  isoslab_mark_borders(mesh->team, mesh->triangles, mesh->triangle_count, sums, mesh->point_count);
  match(mesh, sums);
  isoslab_parallel_for(mesh->team, mesh->triangle_count, GRAIN, weld_corners, (void *)mesh);
  for (uint32_t i = 0; i < mesh->point_count; i++)
    sums[i] = mesh->firsts[i] == i;
  return match(mesh, sums);
}
