/* Joins two labels' copies of their wall, so that it is finished once and they stay identical. Its
 * points have equal positions, and its triangles then the same corners in opposite orders. */
#include "finish/finisher.h"

#define EMPTY UINT32_MAX

/* Elements from `first` on share a hash table, whose slots hold the earliest of equal ones. */
typedef struct matching {
  isoslab_finisher *own;
  int kind;
  uint32_t first, first_new;
  uint32_t *table, mask;
  uint32_t *earliest; /* for each new element */
  uint32_t *merged;   /* for each new point, the one that takes its place */
  uint32_t first_new_point;
} matching;

/* A point's position, or a triangle's corners in rising order with whether they turn that way. */
typedef struct key {
  uint64_t words[3];
  bool is_rising;
} key;

static key key_of(const matching *task, uint32_t index) {
  const isoslab_store *store = &task->own->store;
  key found = {0};
  if (task->kind == 0) {
    const void *places = ISOSLAB_STORED(store, void, RAW_PLACES);
    const isoslab_vector_double place = isoslab_place_of(
        places ? places : ISOSLAB_STORED(store, void, PLACES), task->own->has_double_points, index);
    memcpy(found.words, &place, sizeof found.words);
    return found;
  }
  const uint32_t *triangles = ISOSLAB_STORED(store, uint32_t, RAW_TRIANGLES);
  triangles =
      (triangles ? triangles : ISOSLAB_STORED(store, uint32_t, TRIANGLES)) + 3 * (size_t)index;
  uint64_t ids[3];
  for (int i = 0; i < 3; i++)
    ids[i] = triangles[i] < task->first_new_point
                 ? triangles[i]
                 : task->merged[triangles[i] - task->first_new_point];
  found.words[0] = isoslab_min(isoslab_min(ids[0], ids[1]), ids[2]);
  found.words[2] = isoslab_max(isoslab_max(ids[0], ids[1]), ids[2]);
  found.words[1] = ids[0] + ids[1] + ids[2] - found.words[0] - found.words[2];
  found.is_rising = (ids[0] < ids[1]) + (ids[1] < ids[2]) + (ids[2] < ids[0]) == 2;
  return found;
}

/* Gives the element's slot. It takes an empty one, or that of an equal element that is later. */
static uint32_t enter(const matching *task, uint32_t index) {
  const key own = key_of(task, index);
  uint64_t hash = 0;
  for (int i = 0; i < 3; i++) {
    hash = (hash ^ own.words[i]) * UINT64_C(0x9e3779b97f4a7c15);
    hash ^= hash >> 29;
  }
  for (uint32_t slot = (uint32_t)(hash * UINT64_C(0xbf58476d1ce4e5b9) >> 32) & task->mask;;) {
    uint32_t held = __atomic_load_n(task->table + slot, __ATOMIC_RELAXED);
    if (held != EMPTY && memcmp(key_of(task, held).words, own.words, sizeof own.words) != 0)
      slot = (slot + 1) & task->mask;
    else if (held < index || __atomic_compare_exchange_n(task->table + slot, &held, index, false,
                                                         __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      return slot;
  }
}

static void enter_all(void *user, uint64_t begin, uint64_t end) {
  const matching *task = user;
  for (uint32_t index = task->first + (uint32_t)begin; index < task->first + end; index++) {
    const uint32_t slot = enter(task, index);
    if (index >= task->first_new)
      task->earliest[index - task->first_new] = slot;
  }
}

static void look_up(void *user, uint64_t begin, uint64_t end) {
  const matching *task = user;
  for (uint64_t i = begin; i < end; i++) {
    const uint32_t index = task->first_new + (uint32_t)i, found = task->table[task->earliest[i]];
    const bool is_twin = found != index && (task->kind == 0 || key_of(task, found).is_rising !=
                                                                   key_of(task, index).is_rising);
    task->earliest[i] = is_twin ? found : index;
  }
}

/* An element gives its side to its twin, unless that has two. */
static void match(matching *task, uint8_t *is_kept) {
  isoslab_store *store = &task->own->store;
  isoslab_team *team = isoslab_team_of(task->own);
  const uint32_t end = store->counts[task->kind];
  memset(task->table, 0xff, (task->mask + (size_t)1) * sizeof *task->table);
  isoslab_parallel_for(team, end - task->first, ISOSLAB_FINISH_GRAIN / 4, enter_all, task);
  isoslab_parallel_for(team, end - task->first_new, ISOSLAB_FINISH_GRAIN / 4, look_up, task);
  uint32_t *surfaces = task->kind ? ISOSLAB_STORED(store, uint32_t, SURFACES)
                                  : ISOSLAB_STORED(store, uint32_t, POINT_SURFACES);
  isoslab_vector *gradients = task->kind ? NULL : ISOSLAB_STORED(store, isoslab_vector, GRADIENTS);
  for (uint32_t index = task->first_new, i = 0; index < end; index++, i++) {
    const uint32_t twin = task->earliest[i];
    is_kept[i] = surfaces[twin] == surfaces[index] || isoslab_side_count(surfaces[twin]) > 1;
    if (is_kept[i]) {
      task->earliest[i] = index;
      continue;
    }
    surfaces[twin] |= (surfaces[twin] ^ surfaces[index]) << 16;
    if (gradients)
      gradients[2 * (size_t)twin + 1] = gradients[2 * (size_t)index];
  }
}

static uint32_t power_above(uint64_t count) {
  return UINT32_C(2) << isoslab_highest_bit(count | 1);
}

isoslab_status isoslab_join_labels(isoslab_finisher *own, const uint32_t firsts[2]) {
  const uint32_t *counts = own->store.counts;
  uint32_t *earlier = own->front.band_firsts;
  if (counts[0] == firsts[0] && counts[1] == firsts[1])
    return ISOSLAB_OK;
  /* Round sizes let the pool reuse the blocks. */
  const uint32_t room[2] = {power_above(counts[0] - firsts[0]), power_above(counts[1] - firsts[1])};
  const uint64_t most = isoslab_max(counts[0] - earlier[0], counts[1] - earlier[1]);
  const uint32_t slot_count = power_above(most + most / 4);
  isoslab_sieve sieve;
  isoslab_block *block = NULL;
  ISOSLAB_TRY(isoslab_open_sieve(own, room, &sieve));
  const isoslab_status status =
      isoslab_budgeted_block(own->context, ((uint64_t)slot_count + room[0]) * sizeof(uint32_t),
                             own->held_bytes + isoslab_working_cost(sieve.block->size), &block);
  if (status == ISOSLAB_OK) {
    uint32_t *merged = (uint32_t *)block->data;
    for (int kind = 0; kind < 2; kind++)
      match(&(matching){own, kind, earlier[kind], firsts[kind], merged + room[0], slot_count - 1,
                        kind ? sieve.lists[1] : merged, merged, firsts[0]},
            sieve.is_kept[kind]);
    isoslab_compact_store(own, &own->store, firsts, &sieve, merged);
    memcpy(earlier, firsts, 2 * sizeof *firsts);
  }
  isoslab_block_release(block);
  isoslab_block_release(sieve.block);
  return status;
}
