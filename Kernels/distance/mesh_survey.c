/* Checks a mesh's ids and vertices, and whether it leaves the grid. */
#include "distance/mesh.h"

#include <inttypes.h>

/* The triangles are checked in a fixed number of parts, and the first part with a bad one
 * reports it. So the message does not depend on the threads. */
#define PART_COUNT 64

typedef struct partial_sums {
  uint64_t bad_triangle; /* its index plus 1, or 0 for none */
  bool leaves_grid;
} partial_sums;

typedef struct survey {
  const isoslab_distance_job *job;
  uint64_t grain;
  partial_sums parts[PART_COUNT];
} survey;

static isoslab_status check_triangle(const isoslab_distance_job *job, uint64_t triangle,
                                     double corners[3][3], isoslab_fault *fault) {
  for (uint64_t i = 0; i < 3; i++) {
    int64_t id = isoslab_corner_id(job, 3 * triangle + i);
    if (id < 0 || (uint64_t)id >= job->options.point_count)
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                          "triangle %" PRIu64 " names point %" PRId64 ", and the mesh has %" PRIu64
                          " points",
                          triangle, id, job->options.point_count);
    isoslab_locate_point(job, (uint64_t)id, corners[i]);
    for (int axis = 0; axis < 3; axis++) {
      if (!isfinite(corners[i][axis]))
        return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                            "point %" PRId64 " of the mesh is not finite", id);
      if (fabs(corners[i][axis]) > ISOSLAB_MAX_MESH_REACH - 1)
        return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_LIMIT,
                            "point %" PRId64 " of the mesh lies %g cells from the grid's first "
                            "node; the limit is 2^20",
                            id, fabs(corners[i][axis]));
    }
  }
  return ISOSLAB_OK;
}

static void survey_part(void *user, uint64_t begin, uint64_t end) {
  survey *task = user;
  const isoslab_distance_job *job = task->job;
  partial_sums sums = {0};
  isoslab_fault unused = {0};
  for (uint64_t triangle = begin; triangle < end; triangle++) {
    double corners[3][3];
    if (check_triangle(job, triangle, corners, &unused) != ISOSLAB_OK) {
      sums.bad_triangle = triangle + 1;
      break;
    }
    for (int i = 0; i < 9; i++)
      sums.leaves_grid |=
          corners[i / 3][i % 3] < 0 || corners[i / 3][i % 3] > (double)(job->dims[i % 3] - 1);
  }
  task->parts[begin / task->grain] = sums;
}

isoslab_status isoslab_refuse_open_mesh(isoslab_fault *fault) {
  return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                      "the mesh is open, so it has no inside: close its holes, or ask for unsigned "
                      "distances");
}

isoslab_status isoslab_survey_mesh(isoslab_distance_job *job) {
  uint64_t count = job->options.triangle_count;
  survey task = {.job = job, .grain = isoslab_max(isoslab_divide_up(count, PART_COUNT), 1024)};
  isoslab_parallel_for(job->worker->team, count, task.grain, survey_part, &task);
  for (const partial_sums *part = task.parts; part < task.parts + PART_COUNT; part++) {
    double corners[3][3];
    if (part->bad_triangle)
      return check_triangle(job, part->bad_triangle - 1, corners, &job->context->fault);
    /* With speeds, the grid's faces cannot be seeded, since the straight way from the mesh may
     * cross a wall. */
    job->seeds_border |= part->leaves_grid && !job->options.speed;
  }
  return ISOSLAB_OK;
}
