/* Turns a welded surface into the mesh's arrays on the host. */
#include "cells/cell_job.h"
#include "mesh/ranges.h"
#include "mesh/tuples.h"

enum { AT_ONCE = 256, EMIT_GRAIN = 4096 };

void isoslab_carry_point_arrays(const isoslab_cell_job *job, const isoslab_edge_origin *origins,
                                uint64_t count, uint64_t at) {
  for (uint64_t done = 0; done < count; done += AT_ONCE) {
    isoslab_blend blends[AT_ONCE];
    size_t step = isoslab_min(count - done, AT_ONCE);
    for (size_t i = 0; i < step; i++) {
      isoslab_edge_origin origin = origins[done + i];
      blends[i] =
          (isoslab_blend){origin.edge.inside, origin.edge.outside,
                          job->uses_double ? isoslab_double_from_bits(origin.weight)
                                           : isoslab_float_from_bits((uint32_t)origin.weight)};
    }
    for (size_t i = 0; i < job->grid.point_array_count; i++)
      isoslab_blend_tuples(&job->carried[i], blends, step,
                           isoslab_column_at(&job->builder, ISOSLAB_COLUMN_ARRAYS + i, at + done));
  }
  for (size_t i = 0; i < job->grid.point_array_count; i++)
    isoslab_note_ranges(&job->builder, ISOSLAB_COLUMN_ARRAYS + i, at, count);
}

void isoslab_carry_cell_arrays(const isoslab_cell_job *job, const uint64_t *cells, uint64_t count,
                               uint64_t at) {
  size_t first = job->grid.point_array_count;
  for (size_t i = first; i < first + job->grid.cell_array_count; i++) {
    isoslab_copy_tuples(&job->carried[i], 0, cells, count,
                        isoslab_column_at(&job->builder, ISOSLAB_COLUMN_ARRAYS + i, at));
    isoslab_note_ranges(&job->builder, ISOSLAB_COLUMN_ARRAYS + i, at, count);
  }
}

static void emit_on_host(void *user, int kind, const isoslab_element_range *run);

isoslab_status
isoslab_add_surface(isoslab_cell_job *job, isoslab_worker *worker, uint64_t point_count,
                    void (*emit)(void *user, int kind, const isoslab_element_range *run),
                    void *user) {
  double done = isoslab_job_share(job, ISOSLAB_EMIT_SHARE, 1);
  isoslab_mesh_batch batch = {.surface = job->surface,
                              .counts = {point_count, job->pass.own_use_count / 3},
                              .reach = point_count,
                              .share_done =
                                  job->surface + 1 < job->options.isovalue_count ? done : 1,
                              .progress_from = isoslab_job_share(job, ISOSLAB_EMIT_SHARE, 0),
                              .progress_to = done,
                              .emit = emit,
                              .user = user,
                              .is_on_gpu = emit != emit_on_host,
                              .blocks = job->provision.blocks[worker->index]};
  ISOSLAB_TRY(isoslab_builder_add(&job->builder, worker, &batch));
  return isoslab_collect_ranges(&job->builder, worker);
}

typedef struct emission {
  const isoslab_cell_job *job;
  isoslab_worker *worker;
  const isoslab_element_range *run;
} emission;

/* In a loop of their own, the cache misses of many points overlap. */
static inline void prefetch_edge(const isoslab_cell_job *job, uint64_t point) {
  const isoslab_cell_arrays *arrays = &job->arrays;
  isoslab_edge edge =
      arrays->edges[arrays->sorted_uses[isoslab_point_slots(&job->pass, arrays)[point]]];
  isoslab_prefetch_point(job, edge.inside);
  isoslab_prefetch_point(job, edge.outside);
}

static void emit_points(void *user, uint64_t begin, uint64_t end) {
  const emission *task = user;
  const isoslab_cell_job *job = task->job;
  const isoslab_cell_pass pass = job->pass;
  const isoslab_cell_arrays arrays = job->arrays;
  for (; begin < end; begin += AT_ONCE) {
    isoslab_edge_origin origins[AT_ONCE];
    uint64_t count = isoslab_min(end - begin, AT_ONCE), first = task->run->first + begin;
    uint64_t at = task->run->at + begin;
    isoslab_edge_outputs outputs = {
        isoslab_column_at(&job->builder, ISOSLAB_COLUMN_POINTS, at),
        (float *)isoslab_column_at(&job->builder, ISOSLAB_COLUMN_NORMALS, at),
        (float *)isoslab_column_at(&job->builder, ISOSLAB_COLUMN_GRADIENTS, at), origins};
    for (uint64_t i = 0; i < count; i++)
      prefetch_edge(job, first + i);
    for (uint64_t i = 0; i < count; i++) {
      if (job->uses_double)
        isoslab_emit_edge_point_double(&pass, &arrays, first + i, &outputs, i);
      else
        isoslab_emit_edge_point_float(&pass, &arrays, first + i, &outputs, i);
    }
    isoslab_note_point_ranges(&job->builder, at, count);
    if (job->grid.point_array_count > 0)
      isoslab_carry_point_arrays(job, origins, count, at);
  }
}

static void emit_cell_arrays(const emission *task, uint64_t begin, uint64_t end) {
  const isoslab_cell_arrays *arrays = &task->job->arrays;
  uint64_t triangle = task->run->first + begin;
  uint32_t number = isoslab_find_crossed(&task->job->pass, arrays, triangle);
  for (; begin < end; begin += AT_ONCE) {
    uint64_t cells[AT_ONCE], count = isoslab_min(end - begin, AT_ONCE);
    for (uint64_t i = 0; i < count; i++, triangle++) {
      while (arrays->first_triangles[number + 1] <= triangle)
        number++;
      cells[i] = isoslab_entry_index(arrays->crossed[number]);
    }
    isoslab_carry_cell_arrays(task->job, cells, count, task->run->at + begin);
  }
}

static void emit_triangles(void *user, uint64_t begin, uint64_t end) {
  const emission *task = user;
  const isoslab_builder *builder = &task->job->builder;
  const uint32_t *points = isoslab_use_points(&task->job->arrays) + 3 * task->run->first;
  void *ids = isoslab_column_at(builder, ISOSLAB_COLUMN_TRIANGLES, task->run->at);
  uint64_t id_base = task->run->id_base;
  bool is_wide = builder->has_wide_ids;
  for (uint64_t use = 3 * begin; use < 3 * end; use++)
    isoslab_store_id(ids, is_wide, use, id_base + points[use]);
  if (builder->cell_array_count > 0)
    emit_cell_arrays(task, begin, end);
}

static void emit_on_host(void *user, int kind, const isoslab_element_range *run) {
  emission *task = user;
  task->run = run;
  bool is_sequential = task->worker->device->kind == ISOSLAB_DEVICE_REFERENCE;
  isoslab_parallel_for(task->worker->team, run->count, is_sequential ? run->count : EMIT_GRAIN,
                       kind == 0 ? emit_points : emit_triangles, task);
  isoslab_end_stage(task->worker, ISOSLAB_STAGE_EMIT);
}

isoslab_status isoslab_emit_from_host(isoslab_cell_job *job, isoslab_worker *worker,
                                      uint64_t point_count) {
  return isoslab_add_surface(job, worker, point_count, emit_on_host,
                             &(emission){job, worker, NULL});
}
