/* Leaves a finished mesh on a CUDA device. It is small by then, so it is made on the host first. */
#include "finish/finisher.h"

#include "finish/smooth.h"

typedef struct transfer {
  isoslab_finisher *own;
  isoslab_mesh *mesh;
  isoslab_builder builder;
  isoslab_worker *worker;
} transfer;

static void emit(void *user, int kind, const isoslab_element_range *run) {
  const transfer *task = user;
  isoslab_gpu *gpu = task->worker->gpu;
  for (size_t i = 0; i < task->builder.column_count; i++) {
    const isoslab_column *column = &task->builder.columns[i];
    if (column->kind == kind && column->element_size > 0)
      isoslab_gpu_upload(gpu, column->data, run->at * column->element_size,
                         (const char *)*isoslab_mesh_member(task->mesh, i) +
                             run->first * column->element_size,
                         run->count * column->element_size, 1, 1);
  }
}

static isoslab_status upload(isoslab_worker *worker, void *user) {
  transfer *task = user;
  task->worker = worker;
  isoslab_wait_for_application(worker->gpu->link);
  return isoslab_builder_keep(
      &task->builder, worker,
      &(isoslab_mesh_batch){.counts = {task->mesh->point_count, task->mesh->triangle_count},
                            .reach = task->mesh->point_count,
                            .share_done = 1,
                            .progress_from = ISOSLAB_POLL,
                            .progress_to = ISOSLAB_POLL,
                            .emit = emit,
                            .user = task});
}

static void state_needs(const void *user, const isoslab_worker *worker, isoslab_plan plan,
                        isoslab_needs *needs) {
  (void)user, (void)worker, (void)plan, (void)needs; /* The runtime adds the staging ring. */
}

static isoslab_status attempt(void *user) {
  const isoslab_finisher *own = ((transfer *)user)->own;
  const isoslab_workload workload = {.unit_count = 1,
                                     .unit_limit = 1,
                                     .smallest_chunk = 4 * ISOSLAB_KIB,
                                     .largest_chunk = ISOSLAB_WINDOW_CHUNK,
                                     .state_needs = state_needs,
                                     .held_host_bytes = own->held_bytes};
  isoslab_provision provision;
  if (isoslab_provide(own->context, &workload, &provision) == ISOSLAB_OK)
    isoslab_run_workers(own->context, upload, NULL, user);
  isoslab_release_provision(own->context, &provision);
  return own->context->fault.status;
}

static isoslab_status move(transfer *task, isoslab_contour_options *options, isoslab_mesh **mesh) {
  isoslab_finisher *own = task->own;
  options->view = NULL;
  options->with_ranges = 0;
  options->wide_indices = task->mesh->index_type == ISOSLAB_INT64;
  ISOSLAB_TRY(isoslab_builder_init(&task->builder, own->context, options, task->mesh->point_type,
                                   own->scalar_type, own->arrays, own->array_counts[0],
                                   own->array_counts[1]));
  ISOSLAB_TRY(isoslab_builder_use_device(&task->builder));
  ISOSLAB_TRY(isoslab_dispatch(
      own->context,
      &(isoslab_task){.program = &isoslab_smooth_program, .attempt = attempt, .user = task}));
  memcpy(task->builder.surfaces, own->builder.surfaces,
         options->isovalue_count * sizeof *own->builder.surfaces);
  ISOSLAB_TRY(isoslab_builder_finish(&task->builder, mesh));
  (*mesh)->images = task->mesh->images;
  task->mesh->images = NULL;
  return ISOSLAB_OK;
}

isoslab_status isoslab_move_to_device(isoslab_finisher *own, isoslab_mesh **mesh) {
  transfer task = {.own = own, .mesh = *mesh};
  isoslab_contour_options options = own->options;
  *mesh = NULL;
  const isoslab_status status = move(&task, &options, mesh);
  isoslab_builder_destroy(&task.builder);
  isoslab_mesh_destroy(task.mesh);
  return status;
}
