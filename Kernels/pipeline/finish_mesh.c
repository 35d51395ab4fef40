/* The order of the steps that finish any triangle mesh. */
#include "pipeline/finish_job.h"

#include "finish/cavities.h"
#include "finish/normals.h"
#include "finish/smooth.h"
#include "runtime/planner.h"
#include "runtime/system.h"

#include <math.h>
#include <stdlib.h>

enum { BLOCK_MESH, BLOCK_WALLS, BLOCK_INPUT };

static bool simplifies(const isoslab_finish_job *job) {
  return job->options.simplify > 0 || job->options.target_triangles > 0;
}

static uint64_t points_size(const isoslab_finish_job *job) {
  return job->given.point_count * 3 * isoslab_type_size(job->given.point_type);
}

static uint64_t triangles_size(const isoslab_finish_job *job) {
  return job->given.triangle_count * 3 * sizeof(uint32_t);
}

/* A mesh whose own lists take hundreds of megabytes can afford tiles of twice the usual size. A GPU
 * has fewer rounds to wait for then. */
static uint32_t tile_points(const isoslab_finish_job *job) {
  return job->given.point_count > UINT64_C(6) << 20 ? 2 * ISOSLAB_TILE_POINTS : ISOSLAB_TILE_POINTS;
}

/* The steps to come cannot tell their needs before they have the mesh. So a budget that is refused
 * early is raised to one that suits them too. */
static isoslab_status widen_refusal(const isoslab_finish_job *job, isoslab_status status) {
  isoslab_context *context = job->context;
  uint64_t host_bytes = context->report.needed_host_bytes;
  uint64_t device_bytes = context->report.needed_device_bytes;
  if (status != ISOSLAB_ERROR_BUDGET)
    return status;
  const isoslab_triangle_mesh *mesh = &job->given;
  uint64_t pass_bytes = isoslab_ample_pass_bytes(mesh->point_count, mesh->triangle_count) *
                        (tile_points(job) / ISOSLAB_TILE_POINTS);
  uint64_t later_bytes = pass_bytes + triangles_size(job) +
                         isoslab_walls_size(mesh->point_count, mesh->triangle_count);
  isoslab_clear_fault(&context->fault);
  return isoslab_refuse_budgets(context, host_bytes ? host_bytes + later_bytes : 0,
                                device_bytes ? isoslab_max(device_bytes, pass_bytes) : 0);
}

static isoslab_status hold(isoslab_finish_job *job, int index, uint64_t size, char **data) {
  ISOSLAB_TRY(isoslab_budgeted_block(job->context, size + 1, job->held_bytes, &job->blocks[index]));
  job->held_bytes += isoslab_working_cost(size + 1);
  isoslab_block_touch(job->blocks[index], isoslab_team_of(job));
  *data = job->blocks[index]->data;
  return ISOSLAB_OK;
}

static isoslab_status allocate(isoslab_finish_job *job) {
  const isoslab_triangle_mesh *given = &job->given;
  uint64_t point_count = given->point_count, word = sizeof(uint32_t);
  enum { SMOOTHED, TRIANGLES, SCRATCH, FIRSTS, ERRORS, NORMALS, LOCKS, PATCHES, END };
  const uint64_t sizes[END] = {[SMOOTHED] = job->options.smooth_steps ? points_size(job) : 0,
                               [TRIANGLES] = triangles_size(job),
                               [SCRATCH] =
                                   isoslab_join_words(point_count, given->triangle_count) * word,
                               [FIRSTS] = point_count * word,
                               [ERRORS] = point_count * word,
                               [NORMALS] = job->options.with_normals ? 3 * point_count * word : 0,
                               [LOCKS] = point_count,
                               [PATCHES] = given->triangle_count};
  uint64_t starts[END + 1] = {0};
  for (int i = 0; i < END; i++)
    starts[i + 1] = starts[i] + sizes[i];
  char *data;
  ISOSLAB_TRY(hold(job, BLOCK_MESH, starts[END], &data));
  job->mesh = (isoslab_host_mesh){.points = given->points,
                                  .has_double_points = given->point_type == ISOSLAB_FLOAT64,
                                  .point_count = (uint32_t)point_count,
                                  .triangle_count = (uint32_t)given->triangle_count,
                                  .triangles = (uint32_t *)(data + starts[TRIANGLES]),
                                  .locks = (uint8_t *)data + starts[LOCKS],
                                  .team = isoslab_team_of(job),
                                  .firsts = (uint32_t *)(data + starts[FIRSTS]),
                                  .scratch = (uint32_t *)(data + starts[SCRATCH])};
  job->smoothed = sizes[SMOOTHED] ? data : NULL;
  job->errors = (float *)(data + starts[ERRORS]);
  job->normals = sizes[NORMALS] ? (float *)(data + starts[NORMALS]) : NULL;
  job->patches = (uint8_t *)data + starts[PATCHES];
  return ISOSLAB_OK;
}

/* Welds, fills cavities and joins walls. Leaves walls->shells NULL if no two points are equal. */
static isoslab_status join(isoslab_finish_job *job, isoslab_walls *walls) {
  isoslab_host_mesh *mesh = &job->mesh;
  isoslab_report *report = &job->context->report;
  uint64_t counts[2] = {mesh->point_count, mesh->triangle_count};
  bool has_equals = isoslab_find_equal_points(mesh);
  job->is_as_given &= !has_equals && !job->options.fill_cavities;
  if (has_equals && job->options.welds) {
    has_equals = isoslab_weld_borders(mesh);
    isoslab_list_what_is_left(job, counts);
  }
  report->point_count_before = counts[0];
  report->triangle_count_before = counts[1];
  if (job->options.fill_cavities)
    ISOSLAB_TRY(isoslab_drop_cavities(
        job->context, &(isoslab_shells){.points = mesh->points,
                                        .has_double_points = mesh->has_double_points,
                                        .point_count = mesh->point_count,
                                        .triangles = mesh->triangles,
                                        .triangle_count = mesh->triangle_count,
                                        .held_host_bytes = job->held_bytes}));
  if (!has_equals || !(simplifies(job) || job->smoothed))
    return ISOSLAB_OK;
  char *data;
  ISOSLAB_TRY(
      hold(job, BLOCK_WALLS, isoslab_walls_size(mesh->point_count, mesh->triangle_count), &data));
  walls->patches = job->patches;
  walls->groups = job->given.groups;
  isoslab_join_walls(mesh, data, walls);
  return ISOSLAB_OK;
}

/* Of an even sample of the triangles. */
static double mean_edge(const isoslab_host_mesh *mesh) {
  double sum = 0, count = 0;
  for (uint64_t i = 0; i < mesh->triangle_count; i += mesh->triangle_count >> 16 | 1) {
    const uint32_t *ids = mesh->triangles + 3 * i;
    for (int corner = 0; corner < 3 && ids[0] != ISOSLAB_GONE; corner++, count++) {
      double square = 0;
      for (int axis = 0; axis < 3; axis++)
        square += pow(isoslab_host_coordinate(mesh, ids[corner], axis) -
                          isoslab_host_coordinate(mesh, ids[(corner + 1) % 3], axis),
                      2);
      sum += sqrt(square);
    }
  }
  return count > 0 ? sum / count : 0;
}

static isoslab_status smooth(isoslab_finish_job *job, double progress_to) {
  isoslab_host_mesh *mesh = &job->mesh;
  double limit = job->options.smooth_limit;
  ISOSLAB_TRY(isoslab_smooth(
      job->context,
      &(isoslab_smoothing){
          .points = mesh->points,
          .has_double_points = mesh->has_double_points,
          .point_count = mesh->point_count,
          .triangles = mesh->triangles,
          .triangle_count = mesh->triangle_count,
          .patches = job->patches,
          .groups = job->given.groups,
          .step_count = job->options.smooth_steps,
          .limit = limit > 0 ? limit : mean_edge(mesh),
          .box = isoslab_enclosure_of_caps(job->low, job->high, job->patches, mesh->triangle_count),
          .locks = mesh->locks,
          .result = job->smoothed,
          .held_host_bytes = job->held_bytes,
          .progress_to = progress_to}));
  mesh->points = job->smoothed;
  return ISOSLAB_OK;
}

static isoslab_status simplify(isoslab_finish_job *job, const isoslab_walls *walls,
                               double progress_from) {
  const isoslab_host_mesh *mesh = &job->mesh;
  char *copy = NULL;
  if (!job->is_as_given) {
    ISOSLAB_TRY(widen_refusal(job, hold(job, BLOCK_INPUT, triangles_size(job), &copy)));
    isoslab_parallel_gather(isoslab_team_of(job), copy, mesh->triangles, triangles_size(job), 1, 1);
  }
  isoslab_simplification work = {.points = mesh->points,
                                 .has_double_points = mesh->has_double_points,
                                 .point_count = mesh->point_count,
                                 .input = copy ? (const uint32_t *)copy : job->given.triangles,
                                 .input_count = mesh->triangle_count,
                                 .triangles = mesh->triangles,
                                 .triangle_count = mesh->triangle_count,
                                 .patches = job->patches,
                                 .groups = job->given.groups,
                                 .doubled = walls->doubled,
                                 .locks = mesh->locks,
                                 .errors = job->errors,
                                 .tolerance = job->options.simplify,
                                 .tile_points = tile_points(job),
                                 .held_host_bytes = job->held_bytes,
                                 .progress_from = progress_from,
                                 .progress_to = 1};
  for (int axis = 0; axis < 3; axis++)
    work.origin[axis] = job->low[axis] / 2 + job->high[axis] / 2;
  ISOSLAB_TRY(isoslab_simplify_whole(job->context, &work, job->options.target_triangles));
  job->context->report.error_bound = work.error_bound;
  return ISOSLAB_OK;
}

static isoslab_status finish(isoslab_finish_job *job, isoslab_mesh **result) {
  isoslab_host_mesh *mesh = &job->mesh;
  isoslab_walls walls = {0};
  ISOSLAB_TRY(isoslab_choose_simplifier(job->context));
  ISOSLAB_TRY(widen_refusal(job, allocate(job)));
  ISOSLAB_TRY(isoslab_read_mesh(job));
  ISOSLAB_TRY(widen_refusal(job, join(job, &walls)));
  double progress = !job->smoothed ? 0 : simplifies(job) ? 0.3 : 1;
  if (job->smoothed)
    ISOSLAB_TRY(widen_refusal(job, smooth(job, progress)));
  if (simplifies(job))
    ISOSLAB_TRY(simplify(job, &walls, progress));
  if (walls.shells)
    isoslab_part_walls(mesh, &walls, job->smoothed);
  if (job->normals)
    isoslab_face_normals(isoslab_team_of(job), mesh->points, mesh->has_double_points,
                         mesh->point_count, mesh->triangles, mesh->triangle_count, job->normals);
  return isoslab_give_mesh(job, result);
}

isoslab_status isoslab_finish_mesh(isoslab_context *context, const isoslab_triangle_mesh *mesh,
                                   const isoslab_finish_options *options, isoslab_mesh **result) {
  if (!result)
    return isoslab_refuse_call(context, "there is no place for the result");
  *result = NULL;
  ISOSLAB_TRY(isoslab_begin_call(context));
  isoslab_finish_job job = {.context = context};
  if (isoslab_adopt_finish_job(&job, mesh, options) == ISOSLAB_OK)
    finish(&job, result);
  for (size_t i = 0; i < sizeof job.blocks / sizeof(void *); i++)
    isoslab_block_release(job.blocks[i]);
  free(job.arrays);
  return isoslab_end_call(context);
}
