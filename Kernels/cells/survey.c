/* Checks the cells, and learns whether their types and offsets need to be read again. */
#include "cells/cell_job.h"

#include <inttypes.h>

enum { EMPTY_CELL = 0, SURVEY_GRAIN = 1 << 16 };

typedef enum flaw { NO_FLAW, BAD_OFFSETS, BAD_TYPE, BAD_CORNER_COUNT } flaw;

typedef struct examined {
  flaw flaw;
  isoslab_cell cell;
  uint64_t end;
} examined;

/* Some writers give quadratic cells the linear type's code. Their corners come first, and VTK
 * contours them by those. */
static bool suits_type(uint32_t type, uint64_t point_count) {
  static const uint8_t quadratic_counts[ISOSLAB_SHAPE_COUNT] = {10, 8, 20, 15, 13};
  return point_count == isoslab_corner_count(type) ||
         point_count == quadratic_counts[type - ISOSLAB_FIRST_SHAPE];
}

static inline examined examine(const isoslab_cell_job *job, uint64_t index) {
  examined found = {NO_FLAW, isoslab_cell_at(&job->pass, &job->arrays, index),
                    isoslab_cell_start(&job->pass, &job->arrays, index + 1)};
  uint32_t corner_count = isoslab_corner_count(found.cell.type);
  if (found.cell.first > found.end || found.end > job->grid.connectivity_count)
    found.flaw = BAD_OFFSETS;
  else if (corner_count == 0 && found.cell.type != EMPTY_CELL && !job->grid.skip_other_cells)
    found.flaw = BAD_TYPE;
  else if (corner_count > 0 && !suits_type(found.cell.type, found.end - found.cell.first))
    found.flaw = BAD_CORNER_COUNT;
  return found;
}

static isoslab_status check_cell(const isoslab_cell_job *job, uint64_t index,
                                 isoslab_fault *fault) {
  examined found = examine(job, index);
  isoslab_cell cell = found.cell;
  if (found.flaw == BAD_OFFSETS)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "cell %" PRIu64 " has offsets %" PRId64 " and %" PRId64
                        "; they must rise within the connectivity, from 0 to %" PRIu64,
                        index, (int64_t)cell.first, (int64_t)found.end,
                        job->grid.connectivity_count);
  if (found.flaw == BAD_TYPE)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "cell %" PRIu64 " has type %d; only tetrahedra, voxels, hexahedra, wedges "
                        "and pyramids (10 to 14) can be contoured",
                        index, (int)cell.type);
  if (found.flaw == BAD_CORNER_COUNT)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "cell %" PRIu64 " is a %s with %" PRIu64 " points; it must have %u", index,
                        isoslab_shape_name(cell.type), found.end - cell.first,
                        isoslab_corner_count(cell.type));
  for (uint32_t corner = 0; corner < isoslab_corner_count(cell.type); corner++) {
    uint64_t id = isoslab_index_at(&job->pass, job->arrays.connectivity, cell.first + corner);
    if (id >= job->grid.point_count)
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                          "cell %" PRIu64 " has point id %" PRId64 ", and the grid has %" PRIu64
                          " points, with ids from 0",
                          index, (int64_t)id, job->grid.point_count);
  }
  return ISOSLAB_OK;
}

isoslab_status isoslab_check_cells(const isoslab_cell_job *job, isoslab_fault *fault) {
  for (uint64_t index = 0; index < job->grid.cell_count; index++)
    ISOSLAB_TRY(check_cell(job, index, fault));
  return ISOSLAB_OK;
}

typedef struct surveyor {
  const isoslab_cell_job *job;
  uint32_t first_type;
  atomic_uint_least64_t linear_count, skipped_count;
  atomic_bool is_irregular, found_flaw;
} surveyor;

/* Whether cells [begin, end) have the first cell's type and lie where that puts them. These loops
 * have no branches, so that the usual grid is checked at the speed of memory. */
static bool are_regular(const surveyor *task, uint64_t begin, uint64_t end) {
  const isoslab_cell_arrays *arrays = &task->job->arrays;
  uint64_t stride = isoslab_corner_count(task->first_type), offsets_differ = 0;
  if (stride == 0 || end * stride > task->job->grid.connectivity_count)
    return false;
  uint8_t type = (uint8_t)task->first_type, types_differ = 0;
  for (uint64_t i = arrays->types ? begin : end; i < end; i++)
    types_differ |= arrays->types[i] ^ type;
  if (types_differ || !arrays->offsets)
    return !types_differ;
  if (task->job->pass.has_wide_indices)
    for (uint64_t i = begin, start = begin * stride; i <= end; i++, start += stride)
      offsets_differ |= ISOSLAB_AT(uint64_t, arrays->offsets, i) ^ start;
  else
    for (uint64_t i = begin, start = begin * stride; i <= end; i++, start += stride)
      offsets_differ |= (uint64_t)ISOSLAB_AT(int32_t, arrays->offsets, i) ^ start;
  return !offsets_differ;
}

static void survey_range(void *user, uint64_t begin, uint64_t end) {
  surveyor *task = user;
  uint64_t linear_count = end - begin, skipped_count = 0;
  if (!are_regular(task, begin, end)) {
    bool found_flaw = false;
    for (uint64_t index = begin; index < end; index++) {
      examined found = examine(task->job, index);
      bool is_other = isoslab_corner_count(found.cell.type) == 0;
      found_flaw |= found.flaw != NO_FLAW;
      linear_count -= is_other;
      skipped_count += is_other && found.cell.type != EMPTY_CELL;
    }
    task->is_irregular = true;
    if (found_flaw)
      task->found_flaw = true;
  }
  task->linear_count += linear_count;
  task->skipped_count += skipped_count;
}

isoslab_status isoslab_survey_cells(isoslab_cell_job *job, isoslab_team *team,
                                    isoslab_fault *fault) {
  if (job->is_surveyed || job->grid.cell_count == 0)
    return ISOSLAB_OK;
  surveyor task = {.job = job, .first_type = isoslab_cell_at(&job->pass, &job->arrays, 0).type};
  isoslab_parallel_for(team, job->grid.cell_count, SURVEY_GRAIN, survey_range, &task);
  if (task.found_flaw)
    ISOSLAB_TRY(isoslab_check_cells(job, fault));
  isoslab_adopt_survey(job, (isoslab_survey){task.linear_count, task.skipped_count,
                                             task.is_irregular ? 0 : task.first_type});
  return ISOSLAB_OK;
}

void isoslab_adopt_survey(isoslab_cell_job *job, isoslab_survey survey) {
  job->is_surveyed = true;
  job->survey = survey;
  job->context->report.skipped_cell_count = survey.skipped_count;
  if (survey.only_type) {
    job->pass.cell_type = (uint32_t)survey.only_type;
    job->pass.cell_stride = isoslab_corner_count(job->pass.cell_type);
    job->arrays.offsets = job->arrays.types = NULL;
  }
}
