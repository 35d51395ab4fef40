/* Counts and cuts the cells that are not linear, on the host. A polyhedron's outline is made anew
 * each time that it is wanted, so that it takes no memory. */
#include "cells/cell_job.h"

/* How many crossed cells ahead memory is asked for. */
enum { CELLS_AHEAD = 4 };

/* Each link of the chain from a cell to its points is asked for one step later than the last. */
static inline void prefetch_cells(const isoslab_cell_job *job, uint64_t number, uint64_t end) {
  if (number + 2 * CELLS_AHEAD >= end)
    return;
  const isoslab_cell_pass *pass = &job->pass;
  const isoslab_cell_arrays *arrays = &job->arrays;
  size_t size = pass->has_wide_indices ? sizeof(int64_t) : sizeof(int32_t);
  isoslab_cell later = isoslab_crossed_cell(pass, arrays, (uint32_t)number + 2 * CELLS_AHEAD);
  __builtin_prefetch((const char *)arrays->connectivity + later.first * size);
  __builtin_prefetch((const char *)arrays->connectivity + later.first * size + 64);
  uint64_t index = isoslab_entry_index(arrays->crossed[number + CELLS_AHEAD]);
  isoslab_cell soon = isoslab_cell_at(pass, arrays, index);
  uint32_t count =
      isoslab_is_other_type(soon.type) ? isoslab_point_count(pass, arrays, soon, index) : 0;
  for (uint32_t corner = 0; corner < count; corner++)
    isoslab_prefetch_point(job, isoslab_corner_id(pass, arrays, soon, corner));
}

/* A polyhedron whose faces have gone bad since the survey is left without any. */
static isoslab_cell read_cell(isoslab_cell_job *job, uint64_t index, isoslab_face_list *list) {
  isoslab_cell cell = isoslab_cell_at(&job->pass, &job->arrays, index);
  list->count = list->point_count = 0;
  if (cell.type == ISOSLAB_POLYHEDRON) {
    isoslab_fault fault;
    isoslab_clear_fault(&fault);
    if (isoslab_read_polyhedron(job, index, list, &fault) != ISOSLAB_OK)
      job->found_bad_faces = true;
  }
  return cell;
}

/* A slice that is measured for a refusal may have had no room for its distances. */
enum { MOST_LENT_POINTS = 256 };
typedef struct lent_points {
  double positions[3 * MOST_LENT_POINTS], distances[MOST_LENT_POINTS];
  int64_t global_ids[MOST_LENT_POINTS];
} lent_points;

/* Makes the cell a batch of its own. False if it is too large. */
static bool lend_points(const isoslab_cell_job *job, uint64_t index, isoslab_cell *cell,
                        lent_points *lent, isoslab_cell_arrays *arrays) {
  uint32_t count = isoslab_point_count(&job->pass, &job->arrays, *cell, index);
  if (count > MOST_LENT_POINTS)
    return false;
  for (uint32_t corner = 0; corner < count; corner++) {
    uint64_t id = isoslab_corner_id(&job->pass, &job->arrays, *cell, corner);
    memcpy((char *)lent->positions + corner * job->position_size,
           (const char *)arrays->positions + id * job->position_size, job->position_size);
    lent->distances[corner] = isoslab_distance_at(job, id);
    lent->global_ids[corner] = arrays->global_ids ? arrays->global_ids[id] : (int64_t)id;
  }
  arrays->connectivity =
      (const char *)arrays->connectivity + cell->first * isoslab_type_size(job->grid.index_type);
  arrays->positions = lent->positions;
  arrays->samples = lent->distances;
  arrays->global_ids = lent->global_ids;
  cell->first = 0;
  return true;
}

uint32_t isoslab_count_other_on_host(isoslab_cell_job *job, uint64_t index,
                                     isoslab_face_list *list) {
  isoslab_cell_pass pass = job->pass;
  isoslab_cell_arrays arrays = job->arrays;
  isoslab_cell cell = read_cell(job, index, list);
  lent_points lent;
  pass.is_batch = !arrays.samples;
  if (pass.is_batch && !lend_points(job, index, &cell, &lent, &arrays))
    return list->count; /* more than enough */
  isoslab_other_cell other =
      isoslab_read_other(&pass, &arrays, cell, isoslab_outline_in(list), list->point_count);
  return isoslab_count_other(&pass, &arrays, &other);
}

static uint32_t type_of(const isoslab_cell_job *job, uint64_t number) {
  return isoslab_entry_type(job->arrays.crossed[number]);
}

void isoslab_count_others_on_cpu(void *user, uint64_t begin, uint64_t end) {
  isoslab_cell_job *job = user;
  isoslab_face_list list;
  for (uint64_t number = begin; number < end; number++) {
    prefetch_cells(job, number, end);
    if (isoslab_is_other_type(type_of(job, number)))
      job->arrays.first_triangles[number] =
          isoslab_count_other_on_host(job, isoslab_entry_index(job->arrays.crossed[number]), &list);
  }
}

static void cut_range(isoslab_cell_job *job, uint64_t begin, uint64_t end, bool are_polyhedra) {
  isoslab_cell_pass pass = job->pass;
  const isoslab_cell_arrays arrays = job->arrays;
  pass.is_batch = false;
  isoslab_face_list list;
  for (uint64_t number = begin; number < end; number++) {
    uint32_t type = type_of(job, number);
    if (!isoslab_is_other_type(type) || (type == ISOSLAB_POLYHEDRON) != are_polyhedra)
      continue;
    prefetch_cells(job, number, end);
    isoslab_cell cell = read_cell(job, isoslab_entry_index(arrays.crossed[number]), &list);
    isoslab_other_cell other =
        isoslab_read_other(&pass, &arrays, cell, isoslab_outline_in(&list), list.point_count);
    if (job->uses_double)
      isoslab_cut_other_double(&pass, &arrays, &other, number);
    else
      isoslab_cut_other_float(&pass, &arrays, &other, number);
  }
}

void isoslab_cut_layouts_on_cpu(void *user, uint64_t begin, uint64_t end) {
  cut_range(user, begin, end, false);
}

void isoslab_cut_polyhedra_on_cpu(void *user, uint64_t begin, uint64_t end) {
  cut_range(user, begin, end, true);
}
