/* The public call, and the choice between a resident grid and batches. */
#include "cells/word_bounds.h"
#include "finish/finish.h"
#include "volume/inputs.h"

#include <stdlib.h>

/* The first device of a list works alone if it can: batches cost more than they gain. */
static isoslab_status contour_alone(isoslab_cell_job *job) {
  isoslab_context *context = job->context;
  size_t worker_count = context->worker_count;
  context->worker_count = 1;
  if (context->workers->gpu)
    isoslab_yield_word_bounds(job, context->host_allowance);
  isoslab_status status =
      context->workers->gpu ? isoslab_contour_resident(job) : isoslab_contour_on_host(job);
  context->worker_count = worker_count;
  if (status == ISOSLAB_OK && !isoslab_seek_surface(job))
    context->device_names[strcspn(context->device_names, ",")] = '\0';
  return status;
}

static isoslab_status attempt(void *user) {
  isoslab_cell_job *job = user;
  job->surface = 0;
  if (job->grid.cell_count == 0 || !isoslab_seek_surface(job))
    return isoslab_survey_cells(job, job->context->workers->team, &job->context->fault);
  if (job->grid.cells_per_batch == 0)
    ISOSLAB_TRY(contour_alone(job));
  return isoslab_seek_surface(job) ? isoslab_contour_on_host(job) : ISOSLAB_OK;
}

static void rewind_job(void *user) {
  isoslab_cell_job *job = user;
  isoslab_builder_rewind(&job->builder);
  job->context->report.slab_count = 0;
}

static isoslab_status run_finisher(const isoslab_cell_job *job, const isoslab_unstructured *grid,
                                   isoslab_mesh **mesh) {
  isoslab_finisher *finisher;
  isoslab_status status = isoslab_finisher_open(job->context, &job->options, &finisher);
  if (status == ISOSLAB_OK)
    status = isoslab_finish_grid(finisher, grid, mesh);
  isoslab_finisher_close(finisher);
  return status;
}

static isoslab_status run_job(isoslab_cell_job *job, const isoslab_unstructured *grid,
                              const isoslab_contour_options *options, isoslab_mesh **mesh) {
  isoslab_context *context = job->context;
  ISOSLAB_TRY(isoslab_adopt_options(&job->options, options, &context->fault));
  if (job->options.cap || job->options.with_patches || isoslab_selects_by_size(&job->options) ||
      job->options.keep_on_device)
    return ISOSLAB_FAIL(
        &context->fault, ISOSLAB_ERROR_ARGUMENT,
        "an unstructured grid takes no caps, patches, components or labels, and its mesh "
        "cannot stay on a device");
  ISOSLAB_TRY(isoslab_adopt_unstructured(job, grid, &context->fault));
  if (isoslab_reshapes(&job->options) || job->options.fill_cavities)
    return run_finisher(job, grid, mesh);
  ISOSLAB_TRY(isoslab_builder_init(&job->builder, context, &job->options,
                                   job->pass.has_double_points ? ISOSLAB_FLOAT64 : ISOSLAB_FLOAT32,
                                   job->grid.type, job->carried, job->grid.point_array_count,
                                   job->grid.cell_array_count));
  isoslab_task task = {.program = &isoslab_cells_program,
                       .element_count = job->grid.cell_count,
                       .needs_float64 = job->uses_double,
                       .attempt = attempt,
                       .rewind = rewind_job,
                       .user = job};
  ISOSLAB_TRY(isoslab_dispatch(context, &task));
  return isoslab_builder_finish(&job->builder, mesh);
}

isoslab_status isoslab_contour_unstructured(isoslab_context *context,
                                            const isoslab_unstructured *grid,
                                            const isoslab_contour_options *options,
                                            isoslab_mesh **mesh) {
  if (!mesh)
    return isoslab_refuse_call(context, "the place for the mesh is NULL");
  *mesh = NULL;
  isoslab_cell_job job = {.context = context, .bounds = isoslab_take_kept_bounds(context)};
  ISOSLAB_TRY(isoslab_begin_call(context));
  run_job(&job, grid, options, mesh);
  context->kept_bounds = job.bounds;
  isoslab_builder_destroy(&job.builder);
  free(job.carried);
  return isoslab_end_call(context);
}
