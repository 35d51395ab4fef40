/* Finds what is final in a store, gives it normals, and passes it on to the builder or the held
 * store. A point goes once all its triangles are final, and a triangle with its last point. */
#include "draw/canvas.h"
#include "finish/finisher.h"
#include "finish/normals.h"
#include "mesh/ranges.h"
#include "mesh/stage.h"

#include <math.h>
#include <stdlib.h>

#define DRAWN_AT_ONCE 16384
#define LARGEST_PIECE (16 * ISOSLAB_MIB)

/* Bits of a point's zone. */
enum { IS_FINAL = 1, IS_NEWLY_FINAL = 2, IS_HIGH = 4 };

typedef struct passing {
  isoslab_finisher *own;
  isoslab_store *store;
  isoslab_sieve sieve;
  double was_final, final, kept;
  bool makes_normals;
  uint32_t counts[2]; /* of the sieve's lists */
} passing;

/* A column with a value for each side has this index for an element's side in a surface. */
static size_t side_of(const passing *task, uint32_t point, uint32_t surface) {
  if (task->own->sides == 1)
    return point;
  return 2 * (size_t)point +
         (isoslab_surface_on(ISOSLAB_STORED(task->store, uint32_t, POINT_SURFACES)[point], 0) !=
          surface);
}

/* ---- What is final ---- */

static void find_zones(void *user, uint64_t begin, uint64_t end) {
  const passing task = *(const passing *)user;
  const void *places = ISOSLAB_STORED(task.store, void, PLACES);
  for (uint64_t point = begin; point < end; point++) {
    const double height = isoslab_height_of(task.own, places, point);
    const bool is_final = !(height >= task.final), is_high = height >= task.kept;
    task.sieve.zones[point] =
        (uint8_t)(IS_FINAL * is_final | IS_NEWLY_FINAL * (is_final && !(height < task.was_final)) |
                  IS_HIGH * is_high);
    task.sieve.is_kept[0][point] = is_high;
    task.sieve.is_due[0][point] = 0;
  }
}

static void add_to_normals(const passing *task, uint32_t triangle, const uint32_t *ids) {
  const uint32_t surfaces =
      task->own->sides > 1 ? ISOSLAB_STORED(task->store, uint32_t, SURFACES)[triangle] : 0;
  int32_t share[3];
  isoslab_face_share(ISOSLAB_STORED(task->store, void, PLACES), task->own->has_double_points, ids,
                     share);
  for (uint32_t side = 0; side < isoslab_side_count(surfaces); side++)
    for (int i = 0; i < 3; i++)
      if (task->sieve.zones[ids[i]] & IS_NEWLY_FINAL)
        isoslab_add_share(ISOSLAB_STORED(task->store, isoslab_vector, NORMALS) +
                              side_of(task, ids[i], isoslab_surface_on(surfaces, side)),
                          share, side ? -1 : 1);
}

/* Most marks are set already, and reading them leaves other threads' caches alone. */
static void mark(uint8_t *marks, uint32_t point) { /* NOLINT(readability-non-const-parameter) */
  if (!__atomic_load_n(marks + point, __ATOMIC_RELAXED))
    __atomic_store_n(marks + point, 1, __ATOMIC_RELAXED);
}

static void keep_corners(const passing *task, const uint32_t *ids) {
  const uint8_t *zones = task->sieve.zones;
  if (!(zones[ids[0]] & zones[ids[1]] & zones[ids[2]] & IS_HIGH))
    for (int i = 0; i < 3; i++)
      mark(task->sieve.is_kept[0], ids[i]);
}

static void judge_triangles(void *user, uint64_t begin, uint64_t end) {
  const passing task = *(const passing *)user;
  const uint8_t *zones = task.sieve.zones;
  const uint32_t *triangles = ISOSLAB_STORED(task.store, uint32_t, TRIANGLES);
  const uint32_t *raw_triangles =
      task.kept < INFINITY ? ISOSLAB_STORED(task.store, uint32_t, RAW_TRIANGLES) : NULL;
  for (uint64_t triangle = begin; triangle < end; triangle++) {
    const uint32_t *ids = triangles + 3 * triangle,
                   *raw = raw_triangles ? raw_triangles + 3 * triangle : NULL;
    const bool is_left = ids[0] != ISOSLAB_GONE;
    uint32_t any = is_left ? zones[ids[0]] | zones[ids[1]] | zones[ids[2]] : 0;
    task.sieve.is_due[1][triangle] =
        any & IS_NEWLY_FINAL && zones[ids[0]] & zones[ids[1]] & zones[ids[2]] & IS_FINAL;
    if (any & IS_NEWLY_FINAL) {
      for (int i = 0; i < 3; i++)
        if (zones[ids[i]] & IS_NEWLY_FINAL)
          mark(task.sieve.is_due[0], ids[i]);
      if (task.makes_normals)
        add_to_normals(&task, (uint32_t)triangle, ids);
    }
    any |= raw ? zones[raw[0]] | zones[raw[1]] | zones[raw[2]] : 0;
    task.sieve.is_kept[1][triangle] = any & IS_HIGH;
    if (any & IS_HIGH && is_left)
      keep_corners(&task, ids);
    if (any & IS_HIGH && raw)
      keep_corners(&task, raw);
  }
}

static void convert_normals(void *user, uint64_t begin, uint64_t end) {
  const passing *task = user;
  const size_t sides = task->own->sides;
  for (uint64_t i = begin * sides; i < end * sides; i++)
    isoslab_sums_to_normal(
        ISOSLAB_STORED(task->store, isoslab_vector, NORMALS) +
        (sides > 1 ? 2 * (size_t)task->sieve.lists[0][i / 2] + i % 2 : task->sieve.lists[0][i]));
}

/* Release the sieve's block afterwards. */
static isoslab_status find_final(passing *task) {
  isoslab_team *team = isoslab_team_of(task->own);
  const uint32_t *counts = task->store->counts;
  ISOSLAB_TRY(isoslab_open_sieve(task->own, task->store->room, &task->sieve));
  task->makes_normals &= ISOSLAB_STORED(task->store, void, NORMALS) != NULL;
  isoslab_parallel_for(team, counts[0], ISOSLAB_FINISH_GRAIN, find_zones, task);
  isoslab_parallel_for(team, counts[1], ISOSLAB_FINISH_GRAIN, judge_triangles, task);
  for (int kind = 0; kind < 2; kind++)
    task->counts[kind] =
        isoslab_list_marked(team, task->sieve.is_due[kind], counts[kind], task->sieve.lists[kind]);
  if (task->makes_normals)
    isoslab_parallel_for(team, task->counts[0], ISOSLAB_FINISH_GRAIN / 4, convert_normals, task);
  return ISOSLAB_OK;
}

/* ---- To the builder ---- */

/* The final elements of one surface. */
typedef struct batch {
  const passing *from;
  uint32_t surface;
  const uint32_t *lists[2];
  uint64_t counts[2];
  uint64_t point_count; /* of the surface, with these */
  const isoslab_element_range *run;
} batch;

static void number_points(void *user, uint64_t begin, uint64_t end) {
  const batch *task = user;
  for (uint64_t i = begin; i < end; i++)
    ISOSLAB_STORED(task->from->store, uint32_t, NUMBERS)
  [side_of(task->from, task->lists[0][i], task->surface)] =
      (uint32_t)(task->point_count - task->counts[0] + i);
}

/* A wall's second side faces the other way. */
static void find_corners(const batch *task, uint64_t index, uint32_t corners[3]) {
  const isoslab_store *store = task->from->store;
  const uint32_t triangle = task->lists[1][index],
                 *ids = ISOSLAB_STORED(store, uint32_t, TRIANGLES) + 3 * (size_t)triangle;
  const bool is_second =
      task->from->own->sides > 1 &&
      isoslab_surface_on(ISOSLAB_STORED(store, uint32_t, SURFACES)[triangle], 0) != task->surface;
  corners[0] = ids[0];
  corners[1] = ids[1 + is_second];
  corners[2] = ids[2 - is_second];
}

static void emit_ids(const batch *task, uint64_t begin, uint64_t end) {
  const isoslab_builder *builder = &task->from->own->builder;
  const uint32_t *numbers = ISOSLAB_STORED(task->from->store, uint32_t, NUMBERS);
  void *to = isoslab_column_at(builder, ISOSLAB_COLUMN_TRIANGLES, task->run->at);
  for (uint64_t i = begin; i < end; i++) {
    uint32_t corners[3];
    find_corners(task, task->run->first + i, corners);
    for (uint64_t j = 0; j < 3; j++) {
      const uint32_t back =
          (uint32_t)task->point_count - numbers[side_of(task->from, corners[j], task->surface)];
      isoslab_store_id(to, builder->has_wide_ids, 3 * i + j, task->point_count - back);
    }
  }
}

static void emit_column(const batch *task, size_t column, size_t stored, uint64_t begin,
                        uint64_t end) {
  const isoslab_builder *builder = &task->from->own->builder;
  const isoslab_column *from = &task->from->store->columns[stored];
  const size_t size = builder->columns[column].element_size;
  const uint32_t *list = task->lists[from->kind] + task->run->first;
  char *to = isoslab_column_at(builder, column, task->run->at);
  for (uint64_t i = begin; i < end && size > 0; i++)
    memcpy(to + i * size,
           from->data + size * (size < from->element_size
                                    ? side_of(task->from, list[i], task->surface)
                                    : list[i]),
           size);
  isoslab_note_ranges(builder, column, task->run->at + begin, end - begin);
}

static void emit_arrays(const batch *task, int kind, uint64_t begin, uint64_t end) {
  const isoslab_builder *builder = &task->from->own->builder;
  for (size_t i = ISOSLAB_COLUMN_ARRAYS; i < builder->column_count; i++)
    if (builder->columns[i].kind == kind)
      emit_column(task, i, ISOSLAB_STORED_ARRAYS + i - ISOSLAB_COLUMN_ARRAYS, begin, end);
}

static void emit_points(void *user, uint64_t begin, uint64_t end) {
  emit_column(user, ISOSLAB_COLUMN_POINTS, ISOSLAB_STORED_PLACES, begin, end);
  emit_column(user, ISOSLAB_COLUMN_NORMALS, ISOSLAB_STORED_NORMALS, begin, end);
  emit_column(user, ISOSLAB_COLUMN_GRADIENTS, ISOSLAB_STORED_GRADIENTS, begin, end);
  emit_arrays(user, 0, begin, end);
}

static void emit_triangles(void *user, uint64_t begin, uint64_t end) {
  emit_ids(user, begin, end);
  emit_arrays(user, 1, begin, end);
}

static void emit(void *user, int kind, const isoslab_element_range *run) {
  batch *task = user;
  task->run = run;
  isoslab_parallel_for(isoslab_team_of(task->from->own), run->count, ISOSLAB_FINISH_GRAIN / 4,
                       kind ? emit_triangles : emit_points, task);
}

static uint64_t corners_size(const isoslab_finisher *own) {
  return (own->store.columns[ISOSLAB_STORED_PLACES].element_size + sizeof(isoslab_vector) +
          sizeof(uint32_t)) *
         3 * DRAWN_AT_ONCE;
}

/* Corners may have gone to the mesh with earlier batches, so each triangle is drawn with its own.
 */
static isoslab_status draw(const batch *task, uint64_t first_id) {
  isoslab_finisher *own = task->from->own;
  const isoslab_column *places = &task->from->store->columns[ISOSLAB_STORED_PLACES];
  const isoslab_vector *stored_normals = ISOSLAB_STORED(task->from->store, isoslab_vector, NORMALS);
  char *points = own->drawing_work->data;
  isoslab_vector *normals = (isoslab_vector *)(points + places->element_size * 3 * DRAWN_AT_ONCE);
  uint32_t *ids = (uint32_t *)(normals + 3 * (size_t)DRAWN_AT_ONCE);
  isoslab_drawn_mesh mesh = isoslab_drawn_mesh_defaults();
  mesh.point_type = own->builder.point_type;
  mesh.points = points;
  mesh.normals = stored_normals ? &normals->x : NULL;
  mesh.triangles = ids;
  for (uint64_t done = 0; done < task->counts[1]; done += mesh.triangle_count) {
    mesh.triangle_count = isoslab_min(task->counts[1] - done, DRAWN_AT_ONCE);
    mesh.point_count = 3 * mesh.triangle_count;
    for (uint32_t i = 0, corners[3]; i < mesh.point_count; i++) {
      if (i % 3 == 0)
        find_corners(task, done + i / 3, corners);
      ids[i] = i;
      memcpy(points + i * places->element_size,
             places->data + corners[i % 3] * places->element_size, places->element_size);
      if (stored_normals)
        normals[i] = stored_normals[side_of(task->from, corners[i % 3], task->surface)];
    }
    ISOSLAB_TRY(isoslab_draw_from_host(&own->builder, &own->host, &mesh, task->surface,
                                       first_id + done, points + corners_size(own)));
  }
  return ISOSLAB_OK;
}

static isoslab_status build(batch *task) {
  isoslab_finisher *own = task->from->own;
  const uint64_t *before = own->builder.surfaces[task->surface].counts;
  task->point_count = before[0] + task->counts[0];
  own->host.team = isoslab_team_of(own);
  isoslab_parallel_for(own->host.team, task->counts[0], ISOSLAB_FINISH_GRAIN, number_points, task);
  if (!own->builder.canvas || draw(task, before[1]) == ISOSLAB_OK)
    isoslab_builder_keep(&own->builder, &own->host,
                         &(isoslab_mesh_batch){.surface = task->surface,
                                               .counts = {task->counts[0], task->counts[1]},
                                               .reach = task->counts[0],
                                               .share_done = fmax(own->progress, 0.01),
                                               .progress_from = ISOSLAB_POLL,
                                               .progress_to = ISOSLAB_POLL,
                                               .emit = emit,
                                               .user = task});
  return isoslab_forward_fault(&own->context->fault, &own->host.fault);
}

/* Lists each final element once for each side, in the order of the surfaces. `ends` then has where
 * each surface's end. */
static void sort_by_surface(const passing *task, int kind, uint32_t *ends, uint32_t *sorted) {
  const size_t surface_count = task->own->options.isovalue_count;
  const uint32_t *list = task->sieve.lists[kind];
  const uint32_t *surfaces = kind ? ISOSLAB_STORED(task->store, uint32_t, SURFACES)
                                  : ISOSLAB_STORED(task->store, uint32_t, POINT_SURFACES);
  memset(ends, 0, (surface_count + 1) * sizeof *ends);
  for (uint32_t i = 0; i < task->counts[kind]; i++)
    for (uint32_t side = 0; side < isoslab_side_count(surfaces[list[i]]); side++)
      ends[isoslab_surface_on(surfaces[list[i]], side) + 1]++;
  for (size_t surface = 0; surface < surface_count; surface++)
    ends[surface + 1] += ends[surface];
  for (uint32_t i = 0; i < task->counts[kind]; i++)
    for (uint32_t side = 0; side < isoslab_side_count(surfaces[list[i]]); side++)
      sorted[ends[isoslab_surface_on(surfaces[list[i]], side)]++] = list[i];
}

static isoslab_status build_all(const passing *task) {
  isoslab_finisher *own = task->own;
  const size_t surface_count = own->options.isovalue_count;
  if (surface_count == 1)
    return build(&(batch){.from = task,
                          .lists = {task->sieve.lists[0], task->sieve.lists[1]},
                          .counts = {task->counts[0], task->counts[1]}});
  const size_t lengths[2] = {(size_t)own->sides * task->store->room[0],
                             (size_t)own->sides * task->store->room[1]};
  isoslab_block *block;
  ISOSLAB_TRY(isoslab_budgeted_block(
      own->context, (lengths[0] + lengths[1] + 2 * (surface_count + 1)) * sizeof(uint32_t),
      own->held_bytes + isoslab_working_cost(task->sieve.block->size), &block));
  uint32_t *sorted[2] = {(uint32_t *)block->data, (uint32_t *)block->data + lengths[0]};
  uint32_t *ends[2] = {sorted[1] + lengths[1], sorted[1] + lengths[1] + surface_count + 1};
  for (int kind = 0; kind < 2; kind++)
    sort_by_surface(task, kind, ends[kind], sorted[kind]);
  isoslab_status status = ISOSLAB_OK;
  for (uint32_t surface = 0; surface < surface_count && status == ISOSLAB_OK; surface++) {
    batch part = {.from = task, .surface = surface};
    for (int kind = 0; kind < 2; kind++) {
      const uint32_t first = surface ? ends[kind][surface - 1] : 0;
      part.lists[kind] = sorted[kind] + first;
      part.counts[kind] = ends[kind][surface] - first;
    }
    status = part.counts[0] + part.counts[1] > 0 ? build(&part) : ISOSLAB_OK;
  }
  isoslab_block_release(block);
  return status;
}

/* ---- To the held store. Until it is passed on, a point's number is its id there. ---- */

static isoslab_status hold(const passing *task) {
  isoslab_finisher *own = task->own;
  isoslab_store *held = &own->held;
  ISOSLAB_TRY(isoslab_widen_store(own, held, (const uint64_t[]){task->counts[0], task->counts[1]}));
  for (size_t i = 0; i < own->column_count; i++) {
    const isoslab_column *to = &held->columns[i];
    if (to->data)
      isoslab_gather_listed(isoslab_team_of(own),
                            to->data + held->counts[to->kind] * to->element_size,
                            task->store->columns[i].data, task->sieve.lists[to->kind],
                            task->counts[to->kind], to->element_size);
  }
  uint32_t *numbers = ISOSLAB_STORED(task->store, uint32_t, NUMBERS),
           *ids = ISOSLAB_STORED(held, uint32_t, TRIANGLES);
  for (uint32_t i = 0; i < task->counts[0]; i++)
    numbers[(size_t)task->sieve.lists[0][i] * own->sides] = held->counts[0]++;
  for (size_t i = 3 * (size_t)held->counts[1]; i < 3 * ((size_t)held->counts[1] + task->counts[1]);
       i++)
    ids[i] = numbers[(size_t)ids[i] * own->sides];
  held->counts[1] += task->counts[1];
  return ISOSLAB_OK;
}

/* Triangles that are still to come need the numbers that the held points have got. */
static void take_held_numbers(const isoslab_finisher *own) {
  uint32_t *numbers = ISOSLAB_STORED(&own->store, uint32_t, NUMBERS);
  for (size_t at = 0; at < (size_t)own->store.counts[0] * own->sides; at += own->sides)
    if (numbers[at] < own->held.counts[0])
      memcpy(numbers + at,
             ISOSLAB_STORED(&own->held, uint32_t, NUMBERS) + (size_t)numbers[at] * own->sides,
             own->sides * sizeof *numbers);
}

isoslab_status isoslab_pass_on_held(isoslab_finisher *own, bool has_changed) {
  isoslab_store *held = &own->held;
  own->front.is_holding = false;
  if (held->counts[0] == 0)
    return ISOSLAB_OK;
  const isoslab_column *normals = &held->columns[ISOSLAB_STORED_NORMALS];
  if (has_changed && normals->data)
    memset(normals->data, 0, held->counts[0] * normals->element_size);
  passing task = {.own = own,
                  .store = held,
                  .was_final = -INFINITY,
                  .final = INFINITY,
                  .kept = INFINITY,
                  .makes_normals = has_changed};
  isoslab_status status = find_final(&task);
  if (status == ISOSLAB_OK && !has_changed) { /* Some points have no triangle yet. */
    task.counts[0] = held->counts[0];
    for (uint32_t point = 0; point < held->counts[0]; point++)
      task.sieve.lists[0][point] = point;
  }
  if (status == ISOSLAB_OK && (status = build_all(&task)) == ISOSLAB_OK)
    take_held_numbers(own);
  isoslab_block_release(task.sieve.block);
  isoslab_empty_store(own, held);
  return status;
}

static uint64_t count_sides(const passing *task) {
  uint64_t count = task->counts[1];
  for (uint32_t i = 0; i < task->counts[1] && task->own->sides > 1; i++)
    count += isoslab_side_count(
                 ISOSLAB_STORED(task->store, uint32_t, SURFACES)[task->sieve.lists[1][i]]) -
             1;
  return count;
}

/* Towards a target, a run that leaves too many to hold only counts them. */
isoslab_status isoslab_pass_on(isoslab_finisher *own, double final, double kept) {
  isoslab_frontier *front = &own->front;
  passing task = {.own = own,
                  .store = &own->store,
                  .was_final = front->final,
                  .final = final,
                  .kept = kept,
                  .makes_normals = isoslab_reshapes(&own->options)};
  front->final = final;
  ISOSLAB_TRY(find_final(&task));
  front->final_count += count_sides(&task);
  const bool has_too_many = front->final_count > isoslab_most_held(own),
             has_target = own->options.target_triangles > 0;
  const uint64_t sieve_bytes = isoslab_working_cost(task.sieve.block->size);
  isoslab_status status = ISOSLAB_OK;
  own->held_bytes += sieve_bytes;
  if (front->is_holding && !has_too_many)
    status = hold(&task);
  else if (front->is_holding && !has_target)
    status = isoslab_pass_on_held(own, false);
  own->held_bytes -= sieve_bytes;
  if (status == ISOSLAB_OK && !front->is_holding)
    status = build_all(&task);
  if (status == ISOSLAB_OK && kept < INFINITY)
    isoslab_compact_store(own, &own->store, (const uint32_t[]){0, 0}, &task.sieve, NULL);
  isoslab_block_release(task.sieve.block);
  ISOSLAB_TRY(status);
  const uint64_t passed_count =
      front->counts_before[1] - (kept < INFINITY ? own->store.counts[1] : 0);
  const bool gains_no_more =
      front->final_count > 0 && !isoslab_needs_another_pass(passed_count, front->final_count);
  const double share = (fmin(front->cut, own->top) - own->bottom) / (own->top - own->bottom);
  const bool will_have_too_many =
      (double)front->final_count > 2 * share * (double)isoslab_most_held(own);
  return front->is_holding && !has_target && (will_have_too_many || gains_no_more)
             ? isoslab_pass_on_held(own, false)
             : ISOSLAB_OK;
}

/* ---- The builder ---- */

/* These blocks count as held, so the context's pool must not charge them too. */
static isoslab_status lasting_block(isoslab_finisher *own, uint64_t size, isoslab_block **block) {
  ISOSLAB_TRY(isoslab_hold_bytes(own, isoslab_working_cost(size), false));
  return isoslab_working_block(own->lasting_pool, size, block, &own->context->fault);
}

isoslab_status isoslab_open_output(isoslab_finisher *own) {
  isoslab_builder *builder = &own->builder;
  own->outer_options = own->options;
  own->outer_options.keep_on_device = 0;
  ISOSLAB_TRY(isoslab_builder_init(builder, own->context, &own->outer_options,
                                   own->has_double_points ? ISOSLAB_FLOAT64 : ISOSLAB_FLOAT32,
                                   own->scalar_type, own->arrays, own->array_counts[0],
                                   own->array_counts[1]));
  builder->interleaves = own->options.isovalue_count > 1;
  const uint64_t chunk_size =
      isoslab_max(isoslab_builder_smallest_chunk(builder),
                  isoslab_min(own->context->host_allowance / 128, LARGEST_PIECE));
  ISOSLAB_TRY(lasting_block(own, isoslab_builder_piece_size(builder, chunk_size), &builder->piece));
  return lasting_block(
      own, builder->canvas ? corners_size(own) + isoslab_host_work_size(builder->canvas) : 0,
      &own->drawing_work);
}
