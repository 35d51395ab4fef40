/* Checks a caller's grid against the limits and its own lengths, before any of it is read. */
#include "cells/cell_job.h"
#include "volume/inputs.h"

#include <inttypes.h>

static isoslab_status check_length(const char *name, uint64_t length, uint64_t wanted,
                                   const char *reason, isoslab_fault *fault) {
  if (length != wanted)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "%s: the length is %" PRIu64 " and must be %" PRIu64 ", %s", name, length,
                        wanted, reason);
  return ISOSLAB_OK;
}

static isoslab_status check_array(const char *name, const void *data, uint64_t length,
                                  isoslab_type type, int component_count, isoslab_fault *fault) {
  if (length > 0 && !data)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "%s: the address is NULL", name);
  return isoslab_check_tuples(data, type, component_count, name, fault);
}

static const char per_point[] = "one for each point", per_cell[] = "one for each cell";

static isoslab_status check_points(const isoslab_unstructured *grid, bool with_samples,
                                   isoslab_fault *fault) {
  if (grid->position_type != ISOSLAB_FLOAT32 && grid->position_type != ISOSLAB_FLOAT64)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "positions must be float32 or float64");
  ISOSLAB_TRY(check_array("the positions", grid->positions, grid->point_count, grid->position_type,
                          3, fault));
  if (with_samples)
    ISOSLAB_TRY(
        check_length("the samples", grid->sample_count, grid->point_count, per_point, fault));
  ISOSLAB_TRY(check_array("the samples", grid->samples, grid->sample_count, grid->type,
                          grid->component_count, fault));
  ISOSLAB_TRY(isoslab_check_component(grid->component, grid->component_count, fault));
  if (grid->global_ids) {
    ISOSLAB_TRY(
        check_length("the global ids", grid->global_id_count, grid->point_count, per_point, fault));
    ISOSLAB_TRY(isoslab_check_tuples(grid->global_ids, ISOSLAB_INT64, 1, "the global ids", fault));
  }
  if (grid->point_flags)
    ISOSLAB_TRY(check_length("the point flags", grid->point_flag_count, grid->point_count,
                             per_point, fault));
  return ISOSLAB_OK;
}

static isoslab_status check_cell_lists(const isoslab_unstructured *grid, isoslab_fault *fault) {
  if (grid->index_type != ISOSLAB_INT32 && grid->index_type != ISOSLAB_INT64)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the connectivity and the offsets must be int32 or int64");
  ISOSLAB_TRY(check_array("the connectivity", grid->connectivity, grid->connectivity_count,
                          grid->index_type, 1, fault));
  if (grid->cell_flags)
    ISOSLAB_TRY(
        check_length("the cell flags", grid->cell_flag_count, grid->cell_count, per_cell, fault));
  if (grid->cell_types)
    ISOSLAB_TRY(
        check_length("the cell types", grid->cell_type_count, grid->cell_count, per_cell, fault));
  if (grid->cell_count == 0)
    return ISOSLAB_OK;
  if (grid->offsets) {
    ISOSLAB_TRY(isoslab_check_tuples(grid->offsets, grid->index_type, 1, "the offsets", fault));
    return check_length("the offsets", grid->offset_count, grid->cell_count + 1,
                        "one more than there are cells", fault);
  }
  uint64_t least = grid->cell_count * isoslab_type_point_count((uint32_t)grid->cell_type);
  if (!grid->cell_types && grid->connectivity_count < least)
    return check_length("the connectivity", grid->connectivity_count, least,
                        "one for each corner of each cell", fault);
  if (grid->connectivity_count % grid->cell_count != 0 ||
      grid->connectivity_count / grid->cell_count > UINT32_MAX)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the offsets are NULL; only cells of one size can do without them");
  return ISOSLAB_OK;
}

static isoslab_status check_id_lists(const char *name, const isoslab_id_lists *lists,
                                     isoslab_fault *fault) {
  if (lists->list_count == 0)
    return ISOSLAB_OK;
  if (lists->index_type != ISOSLAB_INT32 && lists->index_type != ISOSLAB_INT64)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "%s must be int32 or int64", name);
  if (!lists->offsets && lists->id_count % lists->list_count != 0)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "%s: the offsets are NULL; only lists of one length can do without them",
                        name);
  ISOSLAB_TRY(check_array(name, lists->ids, lists->id_count, lists->index_type, 1, fault));
  return isoslab_check_tuples(lists->offsets, lists->index_type, 1, name, fault);
}

static isoslab_status check_faces(const isoslab_unstructured *grid, isoslab_fault *fault) {
  if (!grid->face_stream) {
    ISOSLAB_TRY(check_id_lists("the faces", &grid->faces, fault));
    return check_id_lists("the cells' faces", &grid->cell_faces, fault);
  }
  ISOSLAB_TRY(isoslab_check_tuples(grid->face_stream, ISOSLAB_INT64, 1, "the face stream", fault));
  return check_array("the face locations", grid->face_locations, grid->face_location_count,
                     ISOSLAB_INT64, 1, fault);
}

static isoslab_status check_carried(const isoslab_cell_job *job, isoslab_fault *fault) {
  const isoslab_unstructured *grid = &job->grid;
  for (size_t i = 0; i < grid->point_array_count + grid->cell_array_count; i++) {
    bool on_points = i < grid->point_array_count;
    uint64_t wanted = on_points ? grid->point_count : grid->cell_count;
    if (job->carried[i].tuple_count != wanted)
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                          "%s array %zu: the length is %" PRIu64 " and must be %" PRIu64 ", %s",
                          on_points ? "point" : "cell", on_points ? i : i - grid->point_array_count,
                          job->carried[i].tuple_count, wanted, on_points ? per_point : per_cell);
  }
  return ISOSLAB_OK;
}

static void describe(isoslab_cell_job *job) {
  const isoslab_unstructured *grid = &job->grid;
  const isoslab_contour_options *options = &job->options;
  bool has_double_positions = grid->position_type == ISOSLAB_FLOAT64;
  bool has_double_points = options->precision == ISOSLAB_PRECISION_AUTO
                               ? has_double_positions
                               : options->precision == ISOSLAB_PRECISION_DOUBLE;
  job->uses_double = has_double_positions || has_double_points || grid->type == ISOSLAB_FLOAT64;
  job->with_normals = options->normals != ISOSLAB_NORMALS_NONE && !options->count_only;
  job->with_gradients = options->with_gradients && !options->count_only;
  job->position_size = 3 * isoslab_type_size(grid->position_type);
  job->tuple_size = (size_t)grid->component_count * isoslab_type_size(grid->type);
  job->pass = (isoslab_cell_pass){
      .cell_count = grid->cell_count,
      .word_count = isoslab_divide_up(grid->cell_count, ISOSLAB_WORD_CELLS),
      .mask_count = grid->cell_flags && (job->with_normals || job->with_gradients) ? 2 : 1,
      .point_count = (uint32_t)grid->point_count,
      .type = grid->type,
      .sample_stride = (uint32_t)grid->component_count,
      .cell_type = (uint32_t)grid->cell_type,
      .cell_stride = (uint32_t)(grid->connectivity_count / isoslab_max(grid->cell_count, 1)),
      .has_wide_indices = grid->index_type == ISOSLAB_INT64,
      .has_double_positions = has_double_positions,
      .has_double_points = has_double_points,
      .keeps_no_margin = options->by_plane != 0,
      .splits_cells = options->method == ISOSLAB_MARCHING_TETRAHEDRA};
  size_t sample_offset = (size_t)grid->component * isoslab_type_size(grid->type);
  job->arrays = (isoslab_cell_arrays){
      .shapes = isoslab_shapes(),
      .positions = grid->positions,
      .connectivity = grid->connectivity,
      .offsets = grid->offsets,
      .types = grid->cell_types,
      .global_ids = job->pass.splits_cells ? grid->global_ids : NULL,
      .point_flags = grid->point_flags,
      .cell_flags = grid->cell_flags,
      .samples = grid->samples ? (const char *)grid->samples + sample_offset : NULL};
}

isoslab_status isoslab_adopt_unstructured(isoslab_cell_job *job, const isoslab_unstructured *grid,
                                          isoslab_fault *fault) {
  isoslab_unstructured *own = &job->grid;
  *own = isoslab_unstructured_defaults();
  ISOSLAB_TRY(isoslab_adopt_struct(own, sizeof *own, grid,
                                   ISOSLAB_SIZE_THROUGH(isoslab_unstructured, global_id_count),
                                   "grid", fault));
  if (own->point_count > ISOSLAB_MAX_GRID_POINTS || own->cell_count > ISOSLAB_MAX_GRID_CELLS ||
      own->connectivity_count > ISOSLAB_MAX_SAMPLES)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_LIMIT,
                        "the grid has %" PRIu64 " points, %" PRIu64 " cells and %" PRIu64
                        " corners; the limits are 2^32 - 1, 2^40 and 2^48",
                        own->point_count, own->cell_count, own->connectivity_count);
  if (job->options.by_plane) {
    own->samples = NULL;
    own->sample_count = own->samples_handle = own->component = 0;
    own->type = ISOSLAB_FLOAT64;
    own->component_count = 1;
  }
  ISOSLAB_TRY(check_points(own, !job->options.by_plane, fault));
  ISOSLAB_TRY(check_cell_lists(own, fault));
  ISOSLAB_TRY(check_faces(own, fault));
  ISOSLAB_TRY(isoslab_adopt_arrays(&job->carried, own->point_arrays, own->point_array_count,
                                   own->cell_arrays, own->cell_array_count, fault));
  ISOSLAB_TRY(check_carried(job, fault));
  describe(job);
  return ISOSLAB_OK;
}
