/* Checks the cells, and learns whether their types and offsets need to be read again. */
#include "cells/cell_job.h"

#include <inttypes.h>

enum { EMPTY_CELL = 0, SURVEY_GRAIN = 1 << 16 };

typedef enum flaw { NO_FLAW, BAD_OFFSETS, BAD_TYPE, BAD_CORNER_COUNT } flaw;

typedef struct examined {
  flaw flaw;
  isoslab_cell cell;
  uint64_t end;
  bool is_contoured;
} examined;

/* Some writers give quadratic cells the linear type's code. Their corners come first, and VTK
 * contours them by those. */
static bool suits_type(uint32_t type, uint64_t point_count) {
  static const uint8_t quadratic_counts[ISOSLAB_SHAPE_COUNT] = {10, 8, 20, 15, 13};
  if (type == ISOSLAB_POLYHEDRON)
    return true;
  if (isoslab_is_other_type(type))
    return point_count == isoslab_type_point_count(type);
  return point_count == isoslab_corner_count(type) ||
         point_count == quadratic_counts[type - ISOSLAB_FIRST_SHAPE];
}

static inline examined examine(const isoslab_cell_job *job, uint64_t index) {
  examined found = {NO_FLAW, isoslab_cell_at(&job->pass, &job->arrays, index),
                    isoslab_cell_start(&job->pass, &job->arrays, index + 1), false};
  found.is_contoured =
      isoslab_corner_count(found.cell.type) || isoslab_is_other_type(found.cell.type);
  if (found.cell.first > found.end || found.end > job->grid.connectivity_count)
    found.flaw = BAD_OFFSETS;
  else if (!found.is_contoured && found.cell.type != EMPTY_CELL && !job->grid.skip_other_cells)
    found.flaw = BAD_TYPE;
  else if (found.is_contoured && !suits_type(found.cell.type, found.end - found.cell.first))
    found.flaw = BAD_CORNER_COUNT;
  return found;
}

isoslab_status isoslab_refuse_point_id(const isoslab_cell_job *job, uint64_t index, uint64_t id,
                                       isoslab_fault *fault) {
  return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                      "cell %" PRIu64 " has point id %" PRId64 ", and the grid has %" PRIu64
                      " points, with ids from 0",
                      index, (int64_t)id, job->grid.point_count);
}

static isoslab_status check_cell(const isoslab_cell_job *job, uint64_t index,
                                 isoslab_face_list *list, isoslab_fault *fault) {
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
                        "cell %" PRIu64 " has type %d; only linear and quadratic cells of three "
                        "dimensions, prisms and polyhedra can be contoured",
                        index, (int)cell.type);
  if (found.flaw == BAD_CORNER_COUNT)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "cell %" PRIu64 " is a %s with %" PRIu64 " points; it must have %u", index,
                        isoslab_shape_name(cell.type), found.end - cell.first,
                        isoslab_type_point_count(cell.type));
  if (cell.type == ISOSLAB_POLYHEDRON)
    return isoslab_read_polyhedron(job, index, list, fault);
  for (uint32_t corner = 0; corner < isoslab_type_point_count(cell.type); corner++) {
    uint64_t id = isoslab_index_at(&job->pass, job->arrays.connectivity, cell.first + corner);
    if (id >= job->grid.point_count)
      return isoslab_refuse_point_id(job, index, id, fault);
  }
  return ISOSLAB_OK;
}

isoslab_status isoslab_check_cells(const isoslab_cell_job *job, isoslab_fault *fault) {
  isoslab_face_list list;
  for (uint64_t index = 0; index < job->grid.cell_count; index++)
    ISOSLAB_TRY(check_cell(job, index, &list, fault));
  return ISOSLAB_OK;
}

isoslab_status isoslab_refuse_changed_faces(const isoslab_cell_job *job, isoslab_fault *fault) {
  ISOSLAB_TRY(isoslab_check_cells(job, fault));
  return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                      "the faces of the polyhedra have changed, so the grid needs a new handle");
}

typedef struct surveyor {
  const isoslab_cell_job *job;
  uint32_t first_type;
  atomic_uint_least64_t contoured_count, skipped_count;
  atomic_uint_least64_t types; /* a bit for each that is contoured */
  atomic_bool is_irregular, found_flaw;
} surveyor;

/* Whether cells [begin, end) have the first cell's type and lie where that puts them. These loops
 * have no branches, so that the usual grid is checked at the speed of memory. */
static bool are_regular(const surveyor *task, uint64_t begin, uint64_t end) {
  const isoslab_cell_arrays *arrays = &task->job->arrays;
  uint64_t stride = isoslab_type_point_count(task->first_type), offsets_differ = 0;
  if (stride == 0 || end * stride > task->job->grid.connectivity_count)
    return false;
  uint8_t type = (uint8_t)task->first_type, types_differ = 0;
  for (uint64_t i = arrays->types ? begin : end; i < end; i++)
    types_differ |= arrays->types[i] ^ type;
  if (types_differ || !arrays->offsets)
    return !types_differ && stride == task->job->pass.cell_stride;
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
  uint64_t contoured_count = end - begin, skipped_count = 0, types = 0;
  if (are_regular(task, begin, end)) {
    types = UINT64_C(1) << task->first_type;
  } else {
    bool found_flaw = false;
    for (uint64_t index = begin; index < end; index++) {
      examined found = examine(task->job, index);
      found_flaw |= found.flaw != NO_FLAW;
      contoured_count -= !found.is_contoured;
      skipped_count += !found.is_contoured && found.cell.type != EMPTY_CELL;
      types |= found.is_contoured ? UINT64_C(1) << found.cell.type % 64 : 0;
    }
    task->is_irregular = true;
    if (found_flaw)
      task->found_flaw = true;
  }
  task->types |= types;
  task->contoured_count += contoured_count;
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
  uint64_t types = task.types;
  isoslab_survey survey = {.contoured_count = task.contoured_count,
                           .skipped_count = task.skipped_count,
                           .only_type = task.is_irregular ? 0 : (uint8_t)task.first_type,
                           .has_polyhedra = types >> ISOSLAB_POLYHEDRON & 1};
  for (uint32_t type = ISOSLAB_FIRST_OTHER_TYPE; type < ISOSLAB_POLYHEDRON; type++)
    if (types >> type & 1)
      survey.most_points = (uint8_t)isoslab_max(survey.most_points, isoslab_type_point_count(type));
  if (survey.has_polyhedra)
    ISOSLAB_TRY(isoslab_survey_polyhedra(job, team, &survey, fault));
  isoslab_adopt_survey(job, survey);
  return ISOSLAB_OK;
}

void isoslab_adopt_survey(isoslab_cell_job *job, isoslab_survey survey) {
  job->is_surveyed = true;
  job->survey = survey;
  job->context->report.skipped_cell_count = survey.skipped_count;
  if (survey.only_type) {
    job->pass.cell_type = survey.only_type;
    job->pass.cell_stride = isoslab_type_point_count(job->pass.cell_type);
    job->arrays.offsets = job->arrays.types = NULL;
  }
}
