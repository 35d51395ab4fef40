/* The picture of a mesh that is in memory. */
#include "mesh/builder.h"
#include "picture/picture.h"
#include "runtime/planner.h"
#include "runtime/system.h"
#include "volume/inputs.h"

#include <inttypes.h>
#include <stdlib.h>

enum { POINTS_A_TASK = 1 << 18 };
#define DRAWING_PROGRESS 0.6

typedef struct mesh_job {
  isoslab_calls calls;
  isoslab_picture_options options;
  isoslab_drawn_mesh mesh;
  size_t surface_count;
  uint64_t *surface_ends; /* NULL for a single surface */
  /* Nested surfaces are drawn one by one, each at its own offset. */
  double *depth_offsets;
  isoslab_drawn_mesh *surfaces;
  isoslab_images *images;

  isoslab_mutex frame_mutex;
  isoslab_frame frame;
} mesh_job;

static isoslab_status adopt_mesh(mesh_job *job, const isoslab_drawn_mesh *given) {
  isoslab_fault *fault = &job->calls.fault;
  isoslab_drawn_mesh *mesh = &job->mesh;
  const isoslab_drawn_mesh plain = *mesh = isoslab_drawn_mesh_defaults();
  ISOSLAB_TRY(isoslab_adopt_struct(mesh, sizeof *mesh, given,
                                   ISOSLAB_SIZE_THROUGH(isoslab_drawn_mesh, model_to_world), "mesh",
                                   fault));
  mesh->values = NULL;
  memcpy(mesh->model_to_world, plain.model_to_world, sizeof plain.model_to_world);
  if (mesh->point_type != ISOSLAB_FLOAT32 && mesh->point_type != ISOSLAB_FLOAT64)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "the points must be float32 or float64");
  return mesh->point_count > 0
             ? isoslab_check_tuples(mesh->points, mesh->point_type, 3, "points", fault)
             : ISOSLAB_OK;
}

static isoslab_status find_surface_ends(mesh_job *job, const uint64_t *sizes) {
  isoslab_fault *fault = &job->calls.fault;
  if (job->surface_count > ISOSLAB_MAX_ISOVALUES)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_LIMIT, "there are %zu surfaces, more than %d",
                        job->surface_count, ISOSLAB_MAX_ISOVALUES);
  const size_t size = job->surface_count * sizeof *sizes;
  if (job->surface_count > 1 && !(job->surface_ends = malloc(size)))
    return isoslab_out_of_memory(fault, size);
  uint64_t end = 0;
  bool overflows = false;
  for (size_t i = 0; i < job->surface_count; i++) {
    overflows |= __builtin_add_overflow(end, sizes[i], &end);
    if (job->surface_ends)
      job->surface_ends[i] = end;
  }
  if (job->surface_count > 0 && (overflows || end != job->mesh.triangle_count))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the surfaces' sizes do not add up to the mesh's %" PRIu64 " triangles",
                        job->mesh.triangle_count);
  return ISOSLAB_OK;
}

static isoslab_status split_nested_surfaces(mesh_job *job, const double *levels) {
  if (!levels || !job->surface_ends || !job->mesh.triangles)
    return ISOSLAB_OK;
  job->depth_offsets = isoslab_offset_levels(levels, job->surface_count, 1);
  job->surfaces = calloc(job->surface_count, sizeof *job->surfaces);
  if (!job->depth_offsets || !job->surfaces)
    return isoslab_out_of_memory(&job->calls.fault, job->surface_count * sizeof *job->surfaces);
  for (size_t i = 0; i < job->surface_count; i++) {
    const uint64_t first = i > 0 ? job->surface_ends[i - 1] : 0;
    isoslab_drawn_mesh *surface = &job->surfaces[i];
    *surface = job->mesh;
    surface->triangle_count = job->surface_ends[i] - first;
    surface->triangles =
        (const char *)surface->triangles + 3 * first * isoslab_type_size(surface->index_type);
    surface->triangles_handle = 0;
    if (surface->normals && surface->has_cell_normals) {
      surface->normals += 3 * first;
      surface->normals_handle = 0;
    }
  }
  return ISOSLAB_OK;
}

static void frame_range(void *user, uint64_t begin, uint64_t end) {
  mesh_job *job = user;
  isoslab_frame frame = isoslab_start_frame(&job->options);
  isoslab_frame_points(&frame, job->mesh.points, job->mesh.point_type, begin, end);
  isoslab_lock(&job->frame_mutex);
  isoslab_join_frames(&job->frame, &frame);
  isoslab_unlock(&job->frame_mutex);
}

static isoslab_status frame_mesh(mesh_job *job) {
  isoslab_team *team = isoslab_team_create(isoslab_thread_count(job->calls.context));
  if (!team)
    return isoslab_out_of_memory(&job->calls.fault, sizeof *job);
  job->frame = isoslab_start_frame(&job->options);
  isoslab_mutex_init(&job->frame_mutex);
  isoslab_parallel_for(team, job->mesh.point_count, POINTS_A_TASK, frame_range, job);
  isoslab_mutex_destroy(&job->frame_mutex);
  isoslab_team_destroy(team);
  return ISOSLAB_OK;
}

/* The drawing's refusal states its own need, without the picture's. */
static void restate_budget(isoslab_calls *calls) {
  isoslab_report *report = &calls->report;
  report->needed_host_bytes += calls->held_bytes;
  isoslab_clear_fault(&calls->context->fault);
  isoslab_refuse_budgets(calls->context, report->needed_host_bytes, report->needed_device_bytes);
  calls->fault = calls->context->fault;
}

static isoslab_status draw_and_shade(mesh_job *job, isoslab_picture **picture) {
  isoslab_calls *calls = &job->calls;
  isoslab_camera camera = isoslab_place_camera(&job->frame, &job->options);
  camera.view.depth_offsets = job->depth_offsets;
  camera.view.with_mesh_numbers = job->surfaces != NULL;
  camera.view.with_triangle_ids = job->surface_ends && !job->surfaces;
  const uint64_t held_bytes =
      isoslab_picture_bytes(&job->options, job->surface_ends ? sizeof(uint64_t) : 0);
  const isoslab_status status =
      isoslab_draw(isoslab_next_call(calls, DRAWING_PROGRESS, held_bytes), &camera.view,
                   job->surfaces ? job->surfaces : &job->mesh,
                   job->surfaces ? job->surface_count : 1, &job->images);
  isoslab_note_call(calls, status);
  if (status == ISOSLAB_ERROR_BUDGET && calls->report.needed_host_bytes > 0)
    restate_budget(calls);
  ISOSLAB_TRY(status);
  isoslab_next_call(calls, 1, held_bytes);
  return isoslab_finish_picture(calls,
                                (isoslab_scene){.options = &job->options,
                                                .camera = &camera,
                                                .images = job->images,
                                                .surface_count = job->surface_count,
                                                .surface_ends = job->surface_ends},
                                picture);
}

isoslab_status isoslab_make_picture(isoslab_context *context, const isoslab_drawn_mesh *mesh,
                                    const uint64_t *surface_sizes, const double *levels,
                                    size_t surface_count, const isoslab_picture_options *options,
                                    isoslab_picture **picture) {
  if (picture)
    *picture = NULL;
  if (!mesh || !picture || (surface_count > 0 && !surface_sizes))
    return isoslab_refuse_call(
        context, "the mesh, its surfaces' sizes or the place for the picture is NULL");
  mesh_job job = {.surface_count = surface_count};
  ISOSLAB_TRY(isoslab_begin_calls(&job.calls, context));
  if (isoslab_adopt_picture_options(&job.options, options, &job.calls.fault) == ISOSLAB_OK &&
      adopt_mesh(&job, mesh) == ISOSLAB_OK &&
      find_surface_ends(&job, surface_sizes) == ISOSLAB_OK &&
      split_nested_surfaces(&job, levels) == ISOSLAB_OK && frame_mesh(&job) == ISOSLAB_OK)
    draw_and_shade(&job, picture);
  isoslab_images_destroy(job.images);
  free(job.surface_ends);
  free(job.depth_offsets);
  free(job.surfaces);
  return isoslab_end_calls(&job.calls);
}

const uint64_t *isoslab_surface_sizes(const isoslab_mesh *mesh, size_t *surface_count) {
  const isoslab_whole_mesh *whole = (const isoslab_whole_mesh *)mesh;
  *surface_count = whole->surface_count;
  return whole->surface_sizes;
}
