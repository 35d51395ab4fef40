/* The plain way: visit every cell, and weld by sorting all uses of edges. */
#include "cells/cell_job.h"
#include "platform/extensions.h"

#include <stdlib.h>

enum { PROGRESS_CELLS = 1 << 16 };

/* Sets a linear cell's inside corners. False if it is not crossed or must emit nothing. */
static bool is_crossed(const isoslab_cell_job *job, uint64_t index, isoslab_cell *cell) {
  const isoslab_cell_pass *pass = &job->pass;
  const isoslab_cell_arrays *arrays = &job->arrays;
  *cell = isoslab_cell_at(pass, arrays, index);
  uint32_t corner_count = isoslab_point_count(pass, arrays, *cell, index), inside_count = 0;
  for (uint32_t corner = 0; corner < corner_count; corner++) {
    uint64_t id = isoslab_corner_id(pass, arrays, *cell, corner);
    int side = job->options.by_plane ? isoslab_side_of_plane(job, id)
                                     : isoslab_side_of(pass->type, arrays->samples,
                                                       id * pass->sample_stride, pass->threshold);
    if (side < 0 || !isoslab_is_shown(pass, arrays, id))
      return false;
    inside_count += (uint32_t)side;
    if (!isoslab_is_other_type(cell->type))
      cell->inside |= (uint32_t)side << corner;
  }
  cell->repeats_id = true; /* so that every triangle is checked for a repeated point */
  return inside_count > 0 && inside_count < corner_count;
}

/* Adds the crossed cells among [begin, end) that are duplicates, or those that are not, to `size`.
 * Lists them too if `lists`. */
static void visit(isoslab_cell_job *job, uint64_t begin, uint64_t end, bool duplicates, bool lists,
                  isoslab_surface_size *size) {
  isoslab_face_list list;
  for (uint64_t index = begin; index < end; index++) {
    uint8_t flags = job->arrays.cell_flags ? job->arrays.cell_flags[index] : 0;
    isoslab_cell cell;
    if (flags & (ISOSLAB_CELL_HIDDEN | ISOSLAB_CELL_REFINED) ||
        (bool)(flags & ISOSLAB_CELL_DUPLICATE) != duplicates || !is_crossed(job, index, &cell))
      continue;
    if (lists) {
      job->arrays.crossed[size->crossed_count] = isoslab_crossed_entry(index, cell);
      job->arrays.first_triangles[size->crossed_count] = (uint32_t)size->triangle_count;
    }
    size->crossed_count++;
    size->triangle_count += isoslab_is_other_type(cell.type)
                                ? isoslab_count_other_on_host(job, index, &list)
                                : isoslab_count_cell_triangles(&job->pass, &job->arrays, cell);
  }
}

isoslab_surface_size isoslab_measure_surface(isoslab_cell_job *job) {
  isoslab_surface_size size = {0, 0};
  for (uint32_t mask = 0; mask < job->pass.mask_count; mask++)
    visit(job, 0, job->grid.cell_count, mask, false, &size);
  return size;
}

static isoslab_status select_cells(isoslab_cell_job *job, isoslab_worker *worker) {
  ISOSLAB_TRY(isoslab_check_cells(job, &worker->fault));
  return isoslab_set_crossed_count(job, worker, isoslab_measure_surface(job).crossed_count);
}

static isoslab_status count_triangles(isoslab_cell_job *job, isoslab_worker *worker) {
  isoslab_surface_size size = {0, 0};
  uint64_t cell_count = job->grid.cell_count;
  for (uint64_t index = 0; index < cell_count; index += PROGRESS_CELLS) {
    ISOSLAB_TRY(isoslab_progress(
        worker, isoslab_job_share(job, ISOSLAB_COUNT_SHARE, (double)index / (double)cell_count)));
    visit(job, index, isoslab_min(index + PROGRESS_CELLS, cell_count), false, true, &size);
  }
  uint64_t own_count = size.triangle_count;
  if (job->pass.mask_count > 1)
    visit(job, 0, cell_count, true, true, &size);
  job->arrays.first_triangles[size.crossed_count] = (uint32_t)size.triangle_count;
  return isoslab_set_triangle_counts(job, worker, own_count, size.triangle_count);
}

static int compare_uses(const void *left, const void *right, void *edges) {
  uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
  isoslab_edge of_a = ((const isoslab_edge *)edges)[a], of_b = ((const isoslab_edge *)edges)[b];
  if (of_a.inside != of_b.inside)
    return of_a.inside < of_b.inside ? -1 : 1;
  if (of_a.outside != of_b.outside)
    return of_a.outside < of_b.outside ? -1 : 1;
  return (a > b) - (a < b);
}

/* qsort_r() may take a copy of the uses. The budget is charged that much for `numbers`, which only
 * the cutting of outlines touches here. */
static isoslab_status weld(isoslab_cell_job *job, isoslab_worker *worker, uint64_t *point_count) {
  const isoslab_cell_arrays *arrays = &job->arrays;
  uint32_t *uses = arrays->sorted_uses, count = 0;
  for (uint32_t use = 0; use < job->pass.use_count; use++)
    uses[use] = use;
  isoslab_qsort_r(uses, job->pass.use_count, sizeof *uses, compare_uses, arrays->edges);
  for (uint32_t slot = 0; slot < job->pass.use_count; slot++) {
    if (uses[slot] >= job->pass.own_use_count)
      continue;
    if (slot == 0 || !isoslab_same_edge(arrays->edges[uses[slot]], arrays->edges[uses[slot - 1]]))
      isoslab_point_slots(&job->pass, arrays)[count++] = slot;
    isoslab_use_points(arrays)[uses[slot]] = count - 1;
  }
  *point_count = count;
  return isoslab_progress(worker, isoslab_job_share(job, ISOSLAB_WELD_SHARE, 1));
}

const isoslab_cell_engine isoslab_reference_cell_engine = {select_cells, count_triangles, weld};
