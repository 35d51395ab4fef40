/* Checks a mesh that is to be finished, and makes the working copy of it. */
#include "pipeline/finish_job.h"

#include "isoslab_patches.h"
#include "runtime/dialect.h"
#include "runtime/system.h"
#include "volume/inputs.h"

#include <inttypes.h>
#include <math.h>

enum { GRAIN = 1 << 15 };

static isoslab_status check_arrays(const isoslab_finish_job *job) {
  const isoslab_triangle_mesh *mesh = &job->given;
  for (size_t i = 0; i < mesh->point_array_count + mesh->cell_array_count; i++) {
    bool is_on_points = i < mesh->point_array_count;
    uint64_t count = is_on_points ? mesh->point_count : mesh->triangle_count;
    if (job->arrays[i].tuple_count != count && job->arrays[i].tuple_count != 0)
      return ISOSLAB_FAIL(&job->context->fault, ISOSLAB_ERROR_ARGUMENT,
                          "%s array %zu has %" PRIu64 " tuples, but the mesh has %" PRIu64 " %s",
                          is_on_points ? "point" : "cell",
                          is_on_points ? i : i - mesh->point_array_count,
                          job->arrays[i].tuple_count, count, is_on_points ? "points" : "triangles");
  }
  return ISOSLAB_OK;
}

isoslab_status isoslab_adopt_finish_job(isoslab_finish_job *job, const isoslab_triangle_mesh *mesh,
                                        const isoslab_finish_options *options) {
  isoslab_fault *fault = &job->context->fault;
  job->given = isoslab_triangle_mesh_defaults();
  job->options = isoslab_finish_defaults();
  ISOSLAB_TRY(isoslab_adopt_struct(&job->given, sizeof job->given, mesh,
                                   ISOSLAB_SIZE_THROUGH(isoslab_triangle_mesh, groups), "mesh",
                                   fault));
  ISOSLAB_TRY(isoslab_adopt_struct(&job->options, sizeof job->options, options,
                                   ISOSLAB_SIZE_THROUGH(isoslab_finish_options, with_patches),
                                   "options", fault));
  mesh = &job->given;
  options = &job->options;
  ISOSLAB_TRY(isoslab_check_finishing(options->smooth_steps, options->simplify, fault));
  if (!(options->smooth_limit >= 0) || isinf(options->smooth_limit))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the limit for smoothing is %g; it must be finite and not negative",
                        options->smooth_limit);
  if (isoslab_max(mesh->point_count, mesh->triangle_count) > ISOSLAB_MAX_FINISHED_ELEMENTS)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_LIMIT,
                        "the mesh has %" PRIu64 " points and %" PRIu64
                        " triangles; the limit is %" PRId64 " of each",
                        mesh->point_count, mesh->triangle_count, ISOSLAB_MAX_FINISHED_ELEMENTS);
  if (mesh->point_type != ISOSLAB_FLOAT32 && mesh->point_type != ISOSLAB_FLOAT64)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "points must be float32 or float64");
  if (mesh->index_type != ISOSLAB_INT32 && mesh->index_type != ISOSLAB_INT64)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "point ids must be int32 or int64");
  if ((mesh->point_count > 0 && !mesh->points) || (mesh->triangle_count > 0 && !mesh->triangles))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the mesh's points or triangles are missing");
  ISOSLAB_TRY(isoslab_check_tuples(mesh->points, mesh->point_type, 3, "points", fault));
  ISOSLAB_TRY(isoslab_check_tuples(mesh->triangles, mesh->index_type, 3, "triangles", fault));
  ISOSLAB_TRY(isoslab_check_tuples(mesh->groups, ISOSLAB_UINT32, 1, "groups", fault));
  ISOSLAB_TRY(isoslab_adopt_arrays(&job->arrays, mesh->point_arrays, mesh->point_array_count,
                                   mesh->cell_arrays, mesh->cell_array_count, fault));
  return check_arrays(job);
}

typedef struct reading {
  isoslab_finish_job *job;
  isoslab_mutex mutex;
  uint64_t first_bad;
} reading;

static int64_t corner_of(const isoslab_triangle_mesh *mesh, uint64_t triangle, int corner) {
  return mesh->index_type == ISOSLAB_INT64
             ? ((const int64_t *)mesh->triangles)[3 * triangle + corner]
             : ((const int32_t *)mesh->triangles)[3 * triangle + corner];
}

static void read_points(void *user, uint64_t begin, uint64_t end) {
  reading *task = user;
  isoslab_finish_job *job = task->job;
  const isoslab_host_mesh mesh = job->mesh;
  double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
  for (uint64_t point = begin; point < end; point++) {
    for (int axis = 0; axis < 3; axis++) {
      double value = isoslab_host_coordinate(&mesh, point, axis);
      if (!isfinite(value))
        isoslab_atomic_wide_min(&task->first_bad, point);
      low[axis] = value < low[axis] ? value : low[axis];
      high[axis] = value > high[axis] ? value : high[axis];
    }
  }
  memset(job->errors + begin, 0, (end - begin) * sizeof *job->errors);
  memset(mesh.locks + begin, 0, end - begin);
  isoslab_lock(&task->mutex);
  for (int axis = 0; axis < 3; axis++) {
    job->low[axis] = fmin(job->low[axis], low[axis]);
    job->high[axis] = fmax(job->high[axis], high[axis]);
  }
  isoslab_unlock(&task->mutex);
}

static bool is_bad(const isoslab_triangle_mesh *mesh, uint64_t triangle) {
  bool has_bad_id = false;
  for (int corner = 0; corner < 3; corner++)
    has_bad_id |= (uint64_t)corner_of(mesh, triangle, corner) >= mesh->point_count;
  return has_bad_id || (mesh->patches && mesh->patches[triangle] >= ISOSLAB_PATCH_COUNT) ||
         (mesh->groups && mesh->groups[triangle] >= ISOSLAB_MAX_GROUPS);
}

/* Gives false if any triangle is bad. Each loop is simple enough for vectors. */
static bool copy_triangles(const isoslab_triangle_mesh mesh, uint64_t begin, uint64_t end,
                           uint32_t *ids) {
  uint32_t faults = 0;
  if (mesh.index_type == ISOSLAB_INT64)
    for (uint64_t i = 3 * begin; i < 3 * end; i++) {
      ids[i] = (uint32_t)ISOSLAB_AT(uint64_t, mesh.triangles, i);
      faults |= ISOSLAB_AT(uint64_t, mesh.triangles, i) >= mesh.point_count;
    }
  else
    for (uint64_t i = 3 * begin; i < 3 * end; i++) {
      ids[i] = ISOSLAB_AT(uint32_t, mesh.triangles, i);
      faults |= ids[i] >= (uint32_t)mesh.point_count;
    }
  for (uint64_t i = begin; mesh.patches && i < end; i++)
    faults |= mesh.patches[i] >= ISOSLAB_PATCH_COUNT;
  for (uint64_t i = begin; mesh.groups && i < end; i++)
    faults |= mesh.groups[i] >= ISOSLAB_MAX_GROUPS;
  return faults == 0;
}

/* Until the triangles are read, the scratch holds a byte for each point, with a bit for each face
 * of the box in which it lies. A flat mesh lies in two faces at once, and is no cap. */
static void find_faces(void *user, uint64_t begin, uint64_t end) {
  const isoslab_finish_job job = *((const reading *)user)->job;
  uint8_t *faces = (uint8_t *)job.mesh.scratch;
  for (uint64_t point = begin; point < end; point++) {
    unsigned bits = 0;
    for (int axis = 0; axis < 3; axis++) {
      double value = isoslab_host_coordinate(&job.mesh, point, axis);
      bool is_low = value <= job.low[axis], is_high = value >= job.high[axis];
      if (__builtin_expect(is_low != is_high, 0))
        bits |= 1U << (2 * axis + is_high);
    }
    faces[point] = (uint8_t)bits;
  }
}

static void read_triangles(void *user, uint64_t begin, uint64_t end) {
  reading *task = user;
  const isoslab_finish_job job = *task->job;
  if (!copy_triangles(job.given, begin, end, job.mesh.triangles)) {
    while (!is_bad(&job.given, begin))
      begin++;
    isoslab_atomic_wide_min(&task->first_bad, begin);
    return;
  }
  if (job.given.patches) {
    memcpy(job.patches + begin, job.given.patches + begin, end - begin);
    return;
  }
  const uint8_t *faces = (const uint8_t *)job.mesh.scratch;
  for (uint64_t triangle = begin; triangle < end; triangle++) {
    const uint32_t *ids = job.mesh.triangles + 3 * triangle;
    const unsigned shared = faces[ids[0]] & faces[ids[1]] & faces[ids[2]];
    job.patches[triangle] =
        shared ? (uint8_t)(ISOSLAB_PATCH_XMIN + isoslab_lowest_bit(shared)) : ISOSLAB_PATCH_WALL;
  }
}

static isoslab_status refuse_triangle(const isoslab_finish_job *job, uint64_t triangle) {
  const isoslab_triangle_mesh *mesh = &job->given;
  isoslab_fault *fault = &job->context->fault;
  for (int corner = 0; corner < 3; corner++)
    if ((uint64_t)corner_of(mesh, triangle, corner) >= mesh->point_count)
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                          "triangle %" PRIu64 " has the point id %" PRId64
                          ", but the mesh has %" PRIu64 " points",
                          triangle, corner_of(mesh, triangle, corner), mesh->point_count);
  if (mesh->groups && mesh->groups[triangle] >= ISOSLAB_MAX_GROUPS)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_LIMIT,
                        "triangle %" PRIu64 " is in group %" PRIu32 "; groups must be below %d",
                        triangle, mesh->groups[triangle], ISOSLAB_MAX_GROUPS);
  return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                      "triangle %" PRIu64 " has a patch that is no isoslab_patch", triangle);
}

isoslab_status isoslab_read_mesh(isoslab_finish_job *job) {
  reading task = {job, ISOSLAB_MUTEX_INIT, UINT64_MAX};
  for (int axis = 0; axis < 3; axis++) {
    job->low[axis] = INFINITY;
    job->high[axis] = -INFINITY;
  }
  isoslab_parallel_for(isoslab_team_of(job), job->given.point_count, GRAIN, read_points, &task);
  if (task.first_bad != UINT64_MAX)
    return ISOSLAB_FAIL(&job->context->fault, ISOSLAB_ERROR_ARGUMENT,
                        "the position of point %" PRIu64 " is not finite", task.first_bad);
  if (!job->given.patches)
    isoslab_parallel_for(isoslab_team_of(job), job->given.point_count, GRAIN, find_faces, &task);
  isoslab_parallel_for(isoslab_team_of(job), job->given.triangle_count, GRAIN, read_triangles,
                       &task);
  job->is_as_given = job->given.index_type == ISOSLAB_INT32;
  return task.first_bad == UINT64_MAX ? ISOSLAB_OK : refuse_triangle(job, task.first_bad);
}
