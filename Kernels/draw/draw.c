/* The public call: plans a drawing, and takes its meshes in turn. */
#include "draw/resident.h"
#include "runtime/system.h"

#include <stdlib.h>

#define SMALLEST_CHUNK (16 * ISOSLAB_KIB)
#define LARGEST_CHUNK (4 * ISOSLAB_MIB)
/* What one core takes for a triangle or a pixel. */
#define CORE_SECONDS 15e-9

typedef struct drawing {
  isoslab_context *context;
  isoslab_canvas canvas;
  isoslab_listed_mesh *meshes;
  size_t mesh_count;
  uint64_t triangle_count;
  isoslab_handle input; /* tells "auto" whether the meshes were drawn before */
  isoslab_provision provision;
  isoslab_block *boxes; /* a box_list, or NULL */
} drawing;

/* The boxes of the batches of all meshes that have handles. */
typedef struct box_list {
  uint64_t digest; /* of those meshes, or 0 until the boxes are filled in */
  isoslab_box boxes[];
} box_list;

static atomic_bool process_draws;

bool isoslab_process_draws(void) {
  return atomic_load(&process_draws);
}

static uint64_t box_count(const isoslab_drawn_mesh *mesh) {
  return mesh->points_handle && mesh->triangles_handle
             ? isoslab_divide_up(mesh->triangle_count, ISOSLAB_BATCH_TRIANGLES)
             : 0;
}

/* Leaves room for the boxes, if the budget has it, and returns the digest that they must have. */
static uint64_t provide_boxes(drawing *own) {
  isoslab_context *context = own->context;
  uint64_t digest = ISOSLAB_DIGEST_START, size = sizeof(box_list);
  for (size_t i = 0; i < own->mesh_count; i++) {
    const isoslab_drawn_mesh *mesh = &own->meshes[i].mesh;
    const isoslab_key keys[] = {isoslab_drawn_key(mesh, ISOSLAB_DRAWN_POINTS),
                                isoslab_drawn_key(mesh, ISOSLAB_DRAWN_TRIANGLES)};
    digest = isoslab_digest(digest, keys, sizeof keys);
    size += box_count(mesh) * sizeof(isoslab_box);
  }
  if (own->boxes && ((const box_list *)own->boxes->data)->digest == digest)
    return digest;
  isoslab_block_release(own->boxes);
  own->boxes = NULL;
  isoslab_fault ignored = {0};
  if (size > sizeof(box_list) &&
      isoslab_working_cost(isoslab_host_work_size(&own->canvas)) + isoslab_working_cost(size) <=
          context->host_allowance &&
      isoslab_working_block(context->pool, size, &own->boxes, &ignored) == ISOSLAB_OK)
    ((box_list *)own->boxes->data)->digest = 0;
  return digest;
}

static double share_of(const drawing *own, uint64_t triangle_count) {
  return (double)triangle_count / (double)isoslab_max(own->triangle_count, 1);
}

static isoslab_status work_on_host(isoslab_worker *worker, void *user) {
  drawing *own = user;
  const uint64_t digest = worker->device->kind == ISOSLAB_DEVICE_CPU ? provide_boxes(own) : 0;
  box_list *list = isoslab_block_data(own->boxes);
  isoslab_clear_images(&own->canvas, worker->team);
  for (uint64_t i = 0, done = 0, first_box = 0; i < own->mesh_count; i++) {
    const isoslab_drawn_mesh *mesh = &own->meshes[i].mesh;
    const bool is_boxed = list && box_count(mesh) > 0;
    ISOSLAB_TRY(isoslab_draw_on_host(
        &own->canvas, worker,
        &(isoslab_host_drawing){.mesh = mesh,
                                .mesh_number = i,
                                .work = own->provision.blocks[0][0]->data,
                                .boxes = is_boxed ? list->boxes + first_box : NULL,
                                .has_boxes = is_boxed && list->digest == digest,
                                .progress_from = share_of(own, done),
                                .progress_to = share_of(own, done + mesh->triangle_count)}));
    done += mesh->triangle_count;
    first_box += box_count(mesh);
  }
  if (list)
    list->digest = digest;
  isoslab_end_stage(worker, ISOSLAB_STAGE_EMIT);
  return ISOSLAB_OK;
}

static isoslab_status work_on_gpu(isoslab_worker *worker, void *user) {
  drawing *own = user;
  isoslab_gpu *gpu = worker->gpu;
  for (size_t i = 0; i < ISOSLAB_IMAGE_COUNT; i++)
    isoslab_pin_output(worker, own->canvas.images[i]);
  isoslab_place_meshes(worker, own->meshes, own->mesh_count);
  isoslab_open_gpu_canvas(&own->canvas, gpu, gpu->buffers[0].handle, (uint32_t)gpu->chunk_size,
                          false);
  for (uint64_t i = 0, done = 0; i < own->mesh_count;
       done += own->meshes[i++].mesh.triangle_count) {
    ISOSLAB_TRY(isoslab_progress(worker, share_of(own, done)));
    ISOSLAB_TRY(isoslab_draw_listed_mesh(&own->canvas, worker, &own->meshes[i], i));
    isoslab_end_stage(worker, ISOSLAB_STAGE_EMIT);
  }
  isoslab_download_images(&own->canvas, gpu);
  isoslab_end_stage(worker, ISOSLAB_STAGE_DOWNLOAD);
  return ISOSLAB_OK;
}

static void state_needs(const void *user, const isoslab_worker *worker, isoslab_plan plan,
                        isoslab_needs *needs) {
  const drawing *own = user;
  if (worker && worker->gpu)
    needs->buffers[0] = isoslab_gpu_canvas_size(&own->canvas, (uint32_t)plan.chunk_size);
  else if (worker)
    needs->blocks[0] = isoslab_host_work_size(&own->canvas);
}

/* The latest drawing's boxes must not be what exhausts the budget. */
static void drop_boxes_unless_spare(drawing *own) {
  const isoslab_context *context = own->context;
  if (own->boxes && (context->workers->device->kind != ISOSLAB_DEVICE_CPU ||
                     isoslab_working_cost(isoslab_host_work_size(&own->canvas)) +
                             isoslab_working_cost(own->boxes->size) >
                         context->host_allowance)) {
    isoslab_block_release(own->boxes);
    own->boxes = NULL;
  }
}

static isoslab_status attempt(void *user) {
  drawing *own = user;
  isoslab_context *context = own->context;
  isoslab_worker *worker = context->workers;
  isoslab_workload workload = {.unit_count = 1,
                               .unit_limit = 1,
                               .smallest_chunk = SMALLEST_CHUNK,
                               .largest_chunk = SMALLEST_CHUNK,
                               .state_needs = state_needs,
                               .user = own};
  while (workload.largest_chunk < LARGEST_CHUNK &&
         workload.largest_chunk < 16 * (own->triangle_count + own->canvas.pixel_count))
    workload.largest_chunk *= 2;
  drop_boxes_unless_spare(own);
  if (worker->gpu)
    isoslab_find_resident_arrays(worker, own->meshes, own->mesh_count);
  isoslab_status status = isoslab_provide(context, &workload, &own->provision);
  if (status == ISOSLAB_OK)
    status = isoslab_allocate_images(&own->canvas, context->pool, worker->team, &context->fault);
  if (status == ISOSLAB_OK)
    status = isoslab_run_workers(context, worker->gpu ? work_on_gpu : work_on_host, NULL, own);
  isoslab_release_provision(context, &own->provision);
  if (worker->gpu)
    isoslab_keep_resident_arrays(worker, own->meshes, own->mesh_count);
  if (worker->gpu && status == ISOSLAB_ERROR_BUDGET) /* nothing was held against the budget */
    isoslab_drop_kept_arrays(worker->device, worker->gpu);
  return status;
}

static isoslab_status adopt_meshes(drawing *own, const isoslab_drawn_mesh *meshes) {
  isoslab_fault *fault = &own->context->fault;
  if (!(own->meshes = calloc(own->mesh_count + 1, sizeof *own->meshes)))
    return isoslab_out_of_memory(fault, own->mesh_count * sizeof *own->meshes);
  for (size_t i = 0; i < own->mesh_count; i++) {
    isoslab_drawn_mesh *mesh = &own->meshes[i].mesh;
    ISOSLAB_TRY(isoslab_adopt_drawn_mesh(mesh, meshes, i, fault));
    own->triangle_count += mesh->triangle_count;
    own->input += mesh->points_handle;
    own->canvas.has_image[ISOSLAB_IMAGE_VALUES] |= mesh->values != NULL;
  }
  return ISOSLAB_OK;
}

static isoslab_status run(drawing *own, const isoslab_view *view, const isoslab_drawn_mesh *meshes,
                          isoslab_images **images) {
  isoslab_context *context = own->context;
  if (own->mesh_count > ISOSLAB_MAX_DRAWN_MESHES)
    return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_LIMIT,
                        "there are %zu meshes; the limit is %d", own->mesh_count,
                        ISOSLAB_MAX_DRAWN_MESHES);
  ISOSLAB_TRY(isoslab_canvas_init(&own->canvas, view, own->mesh_count, &context->fault));
  ISOSLAB_TRY(adopt_meshes(own, meshes));
  context->report.triangle_count = own->triangle_count;
  const uint64_t element_count = own->triangle_count + own->canvas.pixel_count;
  ISOSLAB_TRY(isoslab_dispatch(context,
                               &(isoslab_task){.program = &isoslab_draw_program,
                                               .element_count = element_count,
                                               .is_for_one_device = true,
                                               .attempt = attempt,
                                               .user = own,
                                               .core_seconds = CORE_SECONDS * (double)element_count,
                                               .input = own->input}));
  return isoslab_lend_images(&own->canvas, images, &context->fault);
}

isoslab_status isoslab_draw(isoslab_context *context, const isoslab_view *view,
                            const isoslab_drawn_mesh *meshes, size_t mesh_count,
                            isoslab_images **images) {
  if (!images)
    return isoslab_refuse_call(context, "the place for the images is NULL");
  *images = NULL;
  if (!context)
    return ISOSLAB_ERROR_ARGUMENT;
  atomic_store(&process_draws, true);
  drawing own = {
      .context = context, .mesh_count = mesh_count, .boxes = isoslab_take_kept_bounds(context)};
  ISOSLAB_TRY(isoslab_begin_call(context));
  run(&own, view, meshes, images);
  context->kept_bounds = own.boxes;
  isoslab_canvas_destroy(&own.canvas);
  free(own.meshes);
  return isoslab_end_call(context);
}
