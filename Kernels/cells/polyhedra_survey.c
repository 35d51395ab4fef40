/* Checks all polyhedra of a grid.
 *
 * That takes far longer than a contour, which reads the faces of crossed cells alone. So the
 * outcome is kept for the latest grids that have handles. No read relies on it for its safety. */
#include "cells/cell_job.h"
#include "platform/threads.h"

enum { KEPT_COUNT = 256, CHECK_GRAIN = 1 << 12 };

typedef struct findings {
  uint64_t half_edge_count, most_half_edges;
  bool has_mended_faces;
} findings;

static isoslab_mutex mutex = ISOSLAB_MUTEX_INIT;
static struct {
  isoslab_key key;
  findings found;
} kept[KEPT_COUNT];
static size_t next_kept;

typedef struct checker {
  const isoslab_cell_job *job;
  findings found;
  bool found_flaw;
} checker;

static void check_range(void *user, uint64_t begin, uint64_t end) {
  checker *task = user;
  const isoslab_cell_job *job = task->job;
  isoslab_face_list list;
  isoslab_fault fault = {0};
  findings found = {0};
  for (uint64_t index = begin; index < end && fault.status == ISOSLAB_OK; index++) {
    if (!isoslab_is_polyhedron(job, index))
      continue;
    isoslab_read_polyhedron(job, index, &list, &fault);
    found.half_edge_count += list.count;
    found.most_half_edges = isoslab_max(found.most_half_edges, list.count);
    found.has_mended_faces |= list.count != isoslab_count_face_points(job, index, &fault);
  }
  isoslab_lock(&mutex);
  task->found.half_edge_count += found.half_edge_count;
  task->found.most_half_edges = isoslab_max(task->found.most_half_edges, found.most_half_edges);
  task->found.has_mended_faces |= found.has_mended_faces;
  task->found_flaw |= fault.status != ISOSLAB_OK;
  isoslab_unlock(&mutex);
}

static bool recall(isoslab_key key, findings *found) {
  bool is_known = false;
  isoslab_lock(&mutex);
  for (size_t i = 0; i < KEPT_COUNT && !is_known; i++) {
    is_known = isoslab_same_key(kept[i].key, key);
    *found = is_known ? kept[i].found : *found;
  }
  isoslab_unlock(&mutex);
  return is_known;
}

static void keep(isoslab_key key, findings found) {
  isoslab_lock(&mutex);
  kept[next_kept].key = key;
  kept[next_kept].found = found;
  next_kept = (next_kept + 1) % KEPT_COUNT;
  isoslab_unlock(&mutex);
}

isoslab_status isoslab_survey_polyhedra(const isoslab_cell_job *job, isoslab_team *team,
                                        isoslab_survey *survey, isoslab_fault *fault) {
  checker task = {.job = job};
  isoslab_key key = isoslab_grid_key(job);
  if (!recall(key, &task.found)) {
    isoslab_parallel_for(team, job->grid.cell_count, CHECK_GRAIN, check_range, &task);
    if (task.found_flaw)
      ISOSLAB_TRY(isoslab_check_cells(job, fault));
    if (job->grid.handle)
      keep(key, task.found);
  }
  survey->half_edge_count = task.found.half_edge_count;
  survey->most_half_edges = (uint16_t)task.found.most_half_edges;
  survey->has_mended_faces = task.found.has_mended_faces;
  return ISOSLAB_OK;
}
