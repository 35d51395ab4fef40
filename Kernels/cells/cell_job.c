/* What the host's and the GPU's way through a job share: surfaces, sizes and progress. */
#include "cells/cell_job.h"

#include "mesh/stage.h"
#include "volume/threshold.h"

#include <inttypes.h>

/* Ranges between two looks at progress and cancellation. */
#define ROUND_RANGES 4096

bool isoslab_seek_surface(isoslab_cell_job *job) {
  isoslab_type type = job->grid.type;
  for (; job->surface < job->options.isovalue_count; job->surface++) {
    double isovalue = job->options.isovalues[job->surface];
    isoslab_threshold threshold = isoslab_threshold_of(type, isovalue);
    if (!threshold.can_cross)
      continue;
    isoslab_level_double wide = isoslab_wide_level(type, isovalue);
    isoslab_level_float narrow = isoslab_narrow_level(type, isovalue);
    job->pass.threshold = threshold.bits;
    job->pass.level_bits[0] =
        job->uses_double ? isoslab_bits_of_double(wide.high) : isoslab_bits_of_float(narrow.high);
    job->pass.level_bits[1] =
        job->uses_double ? isoslab_bits_of_double(wide.low) : isoslab_bits_of_float(narrow.low);
    job->size = (isoslab_surface_size){0, 0};
    return true;
  }
  return false;
}

static isoslab_status check_count(const isoslab_cell_job *job, isoslab_worker *worker,
                                  uint64_t count, const char *things) {
  if (count > ISOSLAB_MOST_SURFACE_TRIANGLES)
    return ISOSLAB_FAIL(&worker->fault, ISOSLAB_ERROR_LIMIT,
                        "the surface at %g has %" PRIu64
                        " %s; the limit for one isovalue on an unstructured grid is %u",
                        job->options.isovalues[job->surface], count, things,
                        ISOSLAB_MOST_SURFACE_TRIANGLES);
  return ISOSLAB_OK;
}

isoslab_status isoslab_set_crossed_count(isoslab_cell_job *job, isoslab_worker *worker,
                                         uint64_t count) {
  job->size.crossed_count = count;
  job->pass.crossed_count = (uint32_t)count;
  return check_count(job, worker, count, "crossed cells");
}

isoslab_status isoslab_set_triangle_counts(isoslab_cell_job *job, isoslab_worker *worker,
                                           uint64_t own_count, uint64_t count) {
  job->size.triangle_count = count;
  job->pass.use_count = (uint32_t)(3 * count);
  job->pass.own_use_count = (uint32_t)(3 * own_count);
  return check_count(job, worker, count, "triangles");
}

uint64_t isoslab_most_cell_triangles(const isoslab_cell_job *job) {
  if (job->survey.only_type == ISOSLAB_CELL_TETRAHEDRON)
    return 2;
  if (isoslab_has_other_cells(job))
    return isoslab_max(ISOSLAB_MOST_LAYOUT_TRIANGLES, job->survey.most_half_edges);
  return job->pass.splits_cells ? ISOSLAB_MOST_SPLIT_TRIANGLES : ISOSLAB_MOST_WHOLE_TRIANGLES;
}

/* The arrays that are scanned have one more element, for the total. */
void isoslab_size_working_arrays(const isoslab_cell_job *job, isoslab_surface_size size,
                                 uint64_t *sizes) {
  uint64_t word_count = job->pass.mask_count * job->pass.word_count;
  uint64_t triangle_count = size.triangle_count, use_count = 3 * triangle_count;
#define SET_SIZE(name, count) sizes[ISOSLAB_ARRAY_##name] = (count) * sizeof *job->arrays.name
  SET_SIZE(sides, job->grid.point_count);
  SET_SIZE(first_slots, job->grid.point_count + 2); /* see count_use() in kernels.h */
  SET_SIZE(masks, word_count);
  SET_SIZE(first_crossed, word_count + 1);
  SET_SIZE(crossed, size.crossed_count);
  SET_SIZE(first_triangles, size.crossed_count + 1);
  SET_SIZE(normals, job->with_normals ? triangle_count : 0);
  SET_SIZE(gradients, job->with_gradients ? triangle_count : 0);
  SET_SIZE(edges, use_count);
  SET_SIZE(numbers, use_count + 1);
  SET_SIZE(sorted_uses, use_count);
  sizes[ISOSLAB_ARRAY_scratch] = use_count * sizeof(uint64_t);
}

/* The points are counted only after the plan is made, so each corner is taken to be one. */
void isoslab_state_part_needs(const isoslab_cell_job *job, uint64_t triangle_count, bool is_on_gpu,
                              isoslab_needs *needs) {
  const uint64_t counts[2] = {3 * triangle_count, triangle_count};
  if (triangle_count > 0)
    isoslab_state_stage_needs(&job->builder, counts, is_on_gpu, needs);
}

isoslab_workload isoslab_cell_workload(const isoslab_cell_job *job) {
  uint64_t smallest = isoslab_builder_smallest_chunk(&job->builder), largest = smallest;
  while (largest < 16 * ISOSLAB_MIB && largest < 32 * job->grid.cell_count)
    largest *= 2;
  return (isoslab_workload){
      .unit_count = 1, .unit_limit = 1, .smallest_chunk = smallest, .largest_chunk = largest};
}

double isoslab_job_share(const isoslab_cell_job *job, isoslab_share share, double done) {
  return ((double)job->surface + share.from + done * (share.to - share.from)) /
         (double)job->options.isovalue_count;
}

typedef struct shifted_loop {
  isoslab_cell_job *job;
  isoslab_range_fn body;
  uint64_t first;
} shifted_loop;

static void run_shifted(void *user, uint64_t begin, uint64_t end) {
  const shifted_loop *loop = user;
  loop->body(loop->job, loop->first + begin, loop->first + end);
}

isoslab_status isoslab_run_loop(isoslab_cell_job *job, isoslab_worker *worker,
                                isoslab_cell_loop loop) {
  bool is_sequential = worker->device->kind == ISOSLAB_DEVICE_REFERENCE;
  for (uint64_t done = 0, step; done < loop.count; done += step) {
    ISOSLAB_TRY(isoslab_progress(
        worker, isoslab_job_share(job, loop.share, (double)done / (double)loop.count)));
    step = isoslab_min(loop.count - done, ROUND_RANGES * loop.grain);
    isoslab_parallel_for(worker->team, step, is_sequential ? step : loop.grain, run_shifted,
                         &(shifted_loop){job, loop.body, loop.first + done});
  }
  return ISOSLAB_OK;
}
