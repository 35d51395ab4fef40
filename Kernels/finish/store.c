/* The arrays that hold a window of the mesh, and the finisher's share of the host budget. */
#include "finish/finisher.h"

#include "isoslab_finish.h"
#include "mesh/tuples.h"
#include "platform/memory.h"

#include <inttypes.h>
#include <stdlib.h>

/* The pool's roles of a store's arrays lie beyond those of a mesh's. */
#define FIRST_ROLE (1 << 20)
#define LARGEST_PASSAGE (4 * ISOSLAB_MIB)
#define LIST_PARTS 128

/* ---- The budget ---- */

static void note_peak(isoslab_finisher *own) {
  isoslab_context *context = own->context;
  const uint64_t bytes =
      own->held_bytes - own->inner->host_budget + isoslab_pool_charged(own->inner->pool);
  context->report.peak_host_bytes =
      isoslab_max(context->report.peak_host_bytes, bytes + isoslab_pool_take_peak(context->pool));
}

isoslab_status isoslab_hold_bytes(isoslab_finisher *own, uint64_t size, bool is_freed) {
  isoslab_context *context = own->context;
  if (!is_freed && own->held_bytes + size > context->host_allowance)
    return isoslab_refuse_budgets(context, own->held_bytes + size, 0);
  note_peak(own);
  own->held_bytes = is_freed ? own->held_bytes - size : own->held_bytes + size;
  if (!context->is_planning)
    isoslab_pool_set_budget(context->pool, context->host_allowance - own->held_bytes);
  return ISOSLAB_OK;
}

/* ---- Columns ---- */

static void size_columns(const isoslab_finisher *own, bool is_held, isoslab_column *columns) {
  const isoslab_contour_options *options = &own->options;
  const bool simplifies = isoslab_simplifies(own);
  const size_t place_size = 3 * (own->has_double_points ? sizeof(double) : sizeof(float));
  const size_t vectors_size = 3 * sizeof(float) * own->sides, word = sizeof(uint32_t);
  const size_t surfaces_size = options->isovalue_count > 1 ? word : 0;
  const size_t sizes[ISOSLAB_STORED_ARRAYS] = {
      [ISOSLAB_STORED_PLACES] = place_size,
      [ISOSLAB_STORED_RAW_PLACES] = options->smooth_steps > 0 && !is_held ? place_size : 0,
      [ISOSLAB_STORED_ERRORS] = simplifies ? sizeof(float) : 0,
      [ISOSLAB_STORED_NORMALS] = options->normals != ISOSLAB_NORMALS_NONE ? vectors_size : 0,
      [ISOSLAB_STORED_GRADIENTS] = options->with_gradients ? vectors_size : 0,
      [ISOSLAB_STORED_NUMBERS] = word * own->sides,
      [ISOSLAB_STORED_POINT_SURFACES] = surfaces_size,
      [ISOSLAB_STORED_TRIANGLES] = 3 * word,
      [ISOSLAB_STORED_RAW_TRIANGLES] = simplifies ? 3 * word : 0,
      [ISOSLAB_STORED_SURFACES] = surfaces_size};
  for (size_t i = 0; i < ISOSLAB_STORED_ARRAYS; i++)
    columns[i] = (isoslab_column){.kind = i >= ISOSLAB_STORED_TRIANGLES, .element_size = sizes[i]};
  for (size_t i = 0; ISOSLAB_STORED_ARRAYS + i < own->column_count; i++)
    columns[ISOSLAB_STORED_ARRAYS + i] = (isoslab_column){
        .kind = i >= own->array_counts[0], .element_size = isoslab_tuple_size(&own->arrays[i])};
}

isoslab_status isoslab_open_stores(isoslab_finisher *own) {
  const size_t count = ISOSLAB_STORED_ARRAYS + own->array_counts[0] + own->array_counts[1] +
                       (own->has_patches && !own->options.with_patches);
  if (!(own->store.columns = calloc(2 * count, sizeof(isoslab_column))))
    return isoslab_out_of_memory(&own->context->fault, 2 * count * sizeof(isoslab_column));
  own->column_count = count;
  own->held.columns = own->store.columns + count;
  size_columns(own, false, own->store.columns);
  size_columns(own, true, own->held.columns);
  return ISOSLAB_OK;
}

uint64_t isoslab_store_bytes(const isoslab_finisher *own, const isoslab_store *store,
                             const uint64_t counts[2]) {
  uint64_t bytes = 0;
  for (size_t i = 0; i < own->column_count; i++) {
    const uint64_t size = counts[store->columns[i].kind] * store->columns[i].element_size;
    bytes += size < ISOSLAB_HUGE_PAGE ? size : isoslab_round_up(size, ISOSLAB_HUGE_PAGE);
  }
  return bytes;
}

static uint64_t room_bytes(const isoslab_finisher *own, const isoslab_store *store) {
  return isoslab_store_bytes(own, store, (const uint64_t[]){store->room[0], store->room[1]});
}

isoslab_status isoslab_widen_store(isoslab_finisher *own, isoslab_store *store,
                                   const uint64_t more[2]) {
  isoslab_fault *fault = &own->context->fault;
  const uint64_t counts[2] = {store->counts[0] + more[0], store->counts[1] + more[1]};
  if (counts[0] <= store->room[0] && counts[1] <= store->room[1])
    return ISOSLAB_OK;
  if (isoslab_max(counts[0], counts[1]) > ISOSLAB_MAX_FINISHED_ELEMENTS)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_LIMIT,
                        "%" PRIu64 " points and %" PRIu64
                        " triangles would be finished at once; the limit is 2^30 of each",
                        counts[0], counts[1]);
  uint64_t room[2];
  for (int kind = 0; kind < 2; kind++)
    room[kind] = isoslab_max(store->room[kind], counts[kind] + counts[kind] / 16);
  ISOSLAB_TRY(isoslab_hold_bytes(
      own, isoslab_store_bytes(own, store, room) - room_bytes(own, store), false));
  store->room[0] = (uint32_t)room[0];
  store->room[1] = (uint32_t)room[1];
  for (size_t i = 0; i < own->column_count; i++) {
    isoslab_column *column = &store->columns[i];
    ISOSLAB_TRY(isoslab_grow_array(own->context->pool, &column->block, FIRST_ROLE + (int)i,
                                   room[column->kind] * column->element_size, 0, fault));
    column->data = isoslab_block_data(column->block);
    if (column->block)
      isoslab_block_touch(column->block, isoslab_team_of(own));
  }
  return ISOSLAB_OK;
}

void isoslab_empty_store(isoslab_finisher *own, isoslab_store *store) {
  isoslab_hold_bytes(own, room_bytes(own, store), true);
  for (size_t i = 0; i < own->column_count; i++) {
    isoslab_block_release(store->columns[i].block);
    store->columns[i].block = NULL;
    store->columns[i].data = NULL;
  }
  *store = (isoslab_store){.columns = store->columns};
}

void isoslab_empty_stores(isoslab_finisher *own) {
  if (!own->store.columns)
    return;
  isoslab_empty_queues(own);
  isoslab_empty_store(own, &own->store);
  isoslab_empty_store(own, &own->held);
}

/* ---- Sieves ---- */

static uint64_t passage_size(const isoslab_finisher *own, const uint32_t counts[2]) {
  uint64_t size = 0;
  for (size_t i = 0; i < own->column_count; i++)
    size = isoslab_max(size, (counts[own->store.columns[i].kind] + UINT64_C(1)) *
                                 own->store.columns[i].element_size);
  return isoslab_min(size, LARGEST_PASSAGE);
}

uint64_t isoslab_sieve_bytes(const isoslab_finisher *own, const uint32_t counts[2]) {
  return (2 * sizeof(uint32_t) + 3) * counts[0] + (sizeof(uint32_t) + 2) * counts[1] +
         passage_size(own, counts);
}

isoslab_status isoslab_open_sieve(isoslab_finisher *own, const uint32_t counts[2],
                                  isoslab_sieve *sieve) {
  *sieve = (isoslab_sieve){.passage_size = passage_size(own, counts)};
  ISOSLAB_TRY(isoslab_budgeted_block(own->context, isoslab_sieve_bytes(own, counts),
                                     own->held_bytes, &sieve->block));
  sieve->lists[0] = (uint32_t *)sieve->block->data;
  sieve->lists[1] = sieve->lists[0] + counts[0];
  sieve->new_ids = sieve->lists[1] + counts[1];
  uint8_t *next = (uint8_t *)(sieve->new_ids + counts[0]);
  for (int kind = 0; kind < 2; next += 2 * (size_t)counts[kind++]) {
    sieve->is_kept[kind] = next;
    sieve->is_due[kind] = next + counts[kind];
  }
  sieve->zones = next;
  sieve->passage = (char *)next + counts[0];
  return ISOSLAB_OK;
}

typedef struct listing {
  const uint8_t *marks;
  uint32_t *list;
  uint64_t grain;
  uint32_t starts[LIST_PARTS + 1];
} listing;

static void count_marked(void *user, uint64_t begin, uint64_t end) {
  listing *task = user;
  uint32_t count = 0;
  for (uint64_t i = begin; i < end; i++)
    count += task->marks[i] != 0;
  task->starts[begin / task->grain + 1] = count;
}

static void list_marked(void *user, uint64_t begin, uint64_t end) {
  const listing *task = user;
  uint32_t *next = task->list + task->starts[begin / task->grain];
  const uint32_t *stop = task->list + task->starts[begin / task->grain + 1];
  const uint8_t *marks = task->marks;
  for (uint64_t i = begin; i < end && next < stop; next += marks[i++] != 0)
    *next = (uint32_t)i;
}

uint32_t isoslab_list_marked(isoslab_team *team, const uint8_t *marks, uint32_t count,
                             uint32_t *list) {
  listing task = {
      marks, NULL, isoslab_max(isoslab_divide_up(count, LIST_PARTS), ISOSLAB_FINISH_GRAIN), {0}};
  task.list = list;
  isoslab_parallel_for(team, count, task.grain, count_marked, &task);
  for (size_t i = 0; i < LIST_PARTS; i++)
    task.starts[i + 1] += task.starts[i];
  isoslab_parallel_for(team, count, task.grain, list_marked, &task);
  return task.starts[LIST_PARTS];
}

typedef struct gathering {
  char *to;
  const char *from;
  const uint32_t *list;
  size_t size;
} gathering;

ISOSLAB_INLINE void gather_sized(gathering task, uint64_t begin, uint64_t end, size_t size) {
  for (uint64_t i = begin; i < end; i++)
    memcpy(task.to + i * size, task.from + task.list[i] * size, size);
}

static void gather(void *user, uint64_t begin, uint64_t end) {
  const gathering task = *(const gathering *)user;
  switch (task.size) {
  case 1: gather_sized(task, begin, end, 1); break;
  case 4: gather_sized(task, begin, end, 4); break;
  case 12: gather_sized(task, begin, end, 12); break;
  default: gather_sized(task, begin, end, task.size);
  }
}

void isoslab_gather_listed(isoslab_team *team, void *to, const void *from, const uint32_t *list,
                           uint64_t count, size_t size) {
  isoslab_parallel_for(team, size ? count : 0, ISOSLAB_FINISH_GRAIN / 2, gather,
                       &(gathering){to, from, list, size});
}

/* ---- Compacting ---- */

typedef struct renumbering {
  uint32_t *ids;
  const uint32_t *kept;
  uint32_t *new_ids;
  uint32_t first;
} renumbering;

static void number_kept(void *user, uint64_t begin, uint64_t end) {
  const renumbering task = *(const renumbering *)user;
  for (uint64_t i = begin; i < end; i++)
    task.new_ids[task.kept[i]] = task.first + (uint32_t)i;
}

static uint32_t new_id(const renumbering *task, uint32_t id) {
  return id < task->first ? id : task->new_ids[id - task->first];
}

static void renumber_corners(void *user, uint64_t begin, uint64_t end) {
  const renumbering task = *(const renumbering *)user;
  for (uint32_t *ids = task.ids + 3 * begin; ids < task.ids + 3 * end; ids += 3)
    for (int i = 0; i < 3 && ids[0] != ISOSLAB_GONE; i++)
      ids[i] = new_id(&task, ids[i]);
}

/* The latest band's points are near the top, so all are kept or merged. */
static void renumber_band(void *user, uint64_t begin, uint64_t end) {
  const renumbering task = *(const renumbering *)user;
  for (uint64_t i = begin; i < end; i++)
    task.ids[i] = new_id(&task, task.ids[i]);
}

/* Elements move at once if those that have gone leave them room, and else through the passage. */
static void move_down(isoslab_team *team, const isoslab_column *column, uint32_t first,
                      const isoslab_sieve *sieve, uint32_t count) {
  const size_t size = column->element_size;
  char *data = column->data + first * size;
  const uint32_t *list = sieve->lists[column->kind];
  for (uint64_t done = 0, step; done < count; done += step) {
    const uint64_t gap = list[done] - done;
    const bool is_direct = gap >= 4 * (uint64_t)ISOSLAB_FINISH_GRAIN;
    step = isoslab_min(
        count - done,
        is_direct ? gap : isoslab_min(sieve->passage_size / size, done + ISOSLAB_FINISH_GRAIN));
    isoslab_gather_listed(team, is_direct ? data + done * size : sieve->passage, data, list + done,
                          step, size);
    if (!is_direct)
      isoslab_parallel_gather(team, data + done * size, sieve->passage, step * size, 1, 1);
  }
}

void isoslab_compact_store(isoslab_finisher *own, isoslab_store *store, const uint32_t firsts[2],
                           const isoslab_sieve *sieve, const uint32_t *merged) {
  isoslab_team *team = isoslab_team_of(own);
  const uint32_t point_count = store->counts[0] - firsts[0];
  uint32_t counts[2];
  for (int kind = 0; kind < 2; kind++) {
    counts[kind] = isoslab_list_marked(team, sieve->is_kept[kind],
                                       store->counts[kind] - firsts[kind], sieve->lists[kind]);
    store->counts[kind] = firsts[kind] + counts[kind];
  }
  for (size_t i = 0; i < own->column_count; i++)
    if (store->columns[i].data)
      move_down(team, &store->columns[i], firsts[store->columns[i].kind], sieve,
                counts[store->columns[i].kind]);
  renumbering task = {.kept = sieve->lists[0], .new_ids = sieve->new_ids, .first = firsts[0]};
  isoslab_parallel_for(team, counts[0], ISOSLAB_FINISH_GRAIN, number_kept, &task);
  for (uint32_t i = 0; merged && i < point_count; i++)
    task.new_ids[i] = merged[i] < task.first ? merged[i] : task.new_ids[merged[i] - task.first];
  for (size_t i = ISOSLAB_STORED_TRIANGLES; i <= ISOSLAB_STORED_RAW_TRIANGLES; i++) {
    if (!store->columns[i].data)
      continue;
    task.ids = (uint32_t *)store->columns[i].data + 3 * (size_t)firsts[1];
    isoslab_parallel_for(team, counts[1], ISOSLAB_FINISH_GRAIN, renumber_corners, &task);
  }
  task.ids = own->band_points;
  isoslab_parallel_for(team, own->band_point_count, ISOSLAB_FINISH_GRAIN, renumber_band, &task);
}

isoslab_status isoslab_drop_gone(isoslab_finisher *own, isoslab_store *store) {
  const uint32_t *triangles = ISOSLAB_STORED(store, uint32_t, TRIANGLES);
  isoslab_sieve sieve;
  if (store->counts[1] == 0)
    return ISOSLAB_OK;
  ISOSLAB_TRY(isoslab_open_sieve(own, store->room, &sieve));
  memset(sieve.is_kept[0], 0, store->counts[0]);
  for (size_t i = 0; i < store->counts[1]; i++) {
    sieve.is_kept[1][i] = triangles[3 * i] != ISOSLAB_GONE;
    for (size_t corner = 3 * i; corner < 3 * i + 3 && sieve.is_kept[1][i]; corner++)
      sieve.is_kept[0][triangles[corner]] = 1;
  }
  isoslab_compact_store(own, store, (const uint32_t[]){0, 0}, &sieve, NULL);
  isoslab_block_release(sieve.block);
  return ISOSLAB_OK;
}
