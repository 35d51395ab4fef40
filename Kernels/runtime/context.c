#include "runtime/context.h"

#include "runtime/planner.h"
#include "runtime/system.h"

#include <stdlib.h>

isoslab_context *isoslab_context_create(void) {
  isoslab_context *context = calloc(1, sizeof *context);
  isoslab_pool *pool = context ? isoslab_pool_create() : NULL;
  if (!pool) {
    free(context);
    return NULL;
  }
  context->pool = pool;
  context->narrow_limit = INT32_MAX;
  context->report.device = context->device_names;
  return context;
}

static void release_kept_bounds(isoslab_context *context) {
  isoslab_block_release(context->kept_bounds);
  context->kept_bounds = NULL;
}

isoslab_block *isoslab_take_kept_bounds(isoslab_context *context) {
  if (!context || context->is_busy)
    return NULL;
  isoslab_block *bounds = context->kept_bounds;
  context->kept_bounds = NULL;
  return bounds;
}

void isoslab_context_destroy(isoslab_context *context) {
  if (!context)
    return;
  isoslab_dismiss_workers(context);
  release_kept_bounds(context);
  isoslab_pool_destroy(context->pool);
  free(context);
}

void isoslab_release_memory(isoslab_context *context) {
  if (context->is_busy)
    return;
  isoslab_dismiss_workers(context);
  release_kept_bounds(context);
  isoslab_pool_set_budget(context->pool, 0);
}

static isoslab_status require_idle(isoslab_context *context) {
  if (context->is_busy)
    return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_ARGUMENT,
                        "the context is in use by another call or an open stream");
  isoslab_clear_fault(&context->fault);
  isoslab_clear_fault(&context->warning);
  return ISOSLAB_OK;
}

static bool same_choice(const isoslab_device_choice *a, const isoslab_device_choice *b) {
  return a->mode == b->mode && a->count == b->count &&
         memcmp(a->names, b->names, a->count * sizeof *a->names) == 0;
}

isoslab_status isoslab_set_device(isoslab_context *context, const char *device) {
  isoslab_device_choice choice;
  ISOSLAB_TRY(require_idle(context));
  ISOSLAB_TRY(isoslab_parse_devices(device, &choice, &context->fault));
  if (!same_choice(&choice, &context->choice))
    isoslab_dismiss_workers(context);
  context->choice = choice;
  return ISOSLAB_OK;
}

isoslab_status isoslab_set_threads(isoslab_context *context, int thread_count) {
  ISOSLAB_TRY(require_idle(context));
  if (thread_count < 0 || thread_count > ISOSLAB_MAX_THREADS)
    return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_LIMIT,
                        "the thread count is %d; it must be from 0 (automatic) to %d", thread_count,
                        ISOSLAB_MAX_THREADS);
  if (thread_count != context->thread_count)
    isoslab_dismiss_workers(context);
  context->thread_count = thread_count;
  return ISOSLAB_OK;
}

int isoslab_thread_count(const isoslab_context *context) {
  return context->thread_count ? context->thread_count : isoslab_core_count();
}

void isoslab_set_device_budget(isoslab_context *context, uint64_t bytes) {
  /* The next call may not use the GPU, and so not bring it under the new budget. */
  for (size_t i = 0; i < ISOSLAB_MAX_DEVICES && bytes > 0 && !context->is_busy; i++) {
    const isoslab_gpu *gpu = context->all_workers[i].gpu;
    if (!gpu)
      continue;
    uint64_t held = isoslab_gpu_held(gpu);
    if (held + isoslab_kept_array_bytes(gpu->link.device, gpu) > bytes)
      isoslab_drop_kept_arrays(gpu->link.device, gpu);
    held += isoslab_kept_array_bytes(gpu->link.device, gpu);
    if (held > bytes)
      isoslab_dismiss_workers(context);
    else
      isoslab_limit_idle_arrays(gpu->link.device, bytes - held);
  }
  context->device_budget = bytes;
}

void isoslab_set_host_budget(isoslab_context *context, uint64_t bytes) {
  context->host_budget = bytes;
  if (bytes > 0 && !context->is_busy)
    isoslab_pool_set_budget(context->pool, bytes);
}

static bool reading_is_stale(const isoslab_context *context) {
  return context->free_host_time == 0 ||
         isoslab_now() > context->free_host_time + ISOSLAB_READING_SECONDS;
}

/* Each context takes half of what it finds, which leaves room for the mesh and for other filters.
 */
static uint64_t host_allowance(const isoslab_context *context, uint64_t free_bytes) {
  if (context->host_budget > 0)
    return context->host_budget;
  return (free_bytes + isoslab_pool_charged(context->pool)) / 2 /
         (uint64_t)isoslab_local_rank_count();
}

uint64_t isoslab_host_budget(const isoslab_context *context) {
  bool must_read = context->host_budget == 0 && reading_is_stale(context);
  return host_allowance(context, must_read ? isoslab_available_memory() : context->free_host_bytes);
}

void isoslab_set_progress(isoslab_context *context, isoslab_progress_fn progress, void *user) {
  context->progress = progress;
  context->progress_user = user;
}

void isoslab_set_profiling(isoslab_context *context, int enabled) {
  context->is_profiling = enabled != 0;
}

const char *isoslab_error(const isoslab_context *context) {
  return context ? context->fault.message : "there is no context";
}

const char *isoslab_warning(const isoslab_context *context) {
  return context ? context->warning.message : "";
}

const isoslab_report *isoslab_last_report(const isoslab_context *context) {
  return &context->report;
}

isoslab_status isoslab_begin_call(isoslab_context *context) {
  if (!context)
    return ISOSLAB_ERROR_ARGUMENT;
  ISOSLAB_TRY(require_idle(context));
  context->is_busy = true;
  release_kept_bounds(context);
  context->gpu_failed = false;
  isoslab_clear_fault(&context->passed_over);
  context->worker_count = 0;
  context->start_time = isoslab_now();
  context->progress_fraction = context->progress_time = 0;
  context->device_names[0] = '\0';
  context->report = (isoslab_report){.device = context->device_names};
  if (reading_is_stale(context)) {
    context->free_host_bytes = isoslab_available_memory();
    context->free_host_time = context->start_time;
  }
  context->host_allowance = host_allowance(context, context->free_host_bytes);
  context->deferred_host_bytes = context->deferred_device_bytes = 0;
  isoslab_pool_take_peak(context->pool);
  if (!context->is_planning)
    isoslab_pool_set_budget(context->pool, context->host_allowance);
  return ISOSLAB_OK;
}

isoslab_status isoslab_end_call(isoslab_context *context) {
  if ((context->deferred_host_bytes || context->deferred_device_bytes) &&
      isoslab_defer_refusal(context, context->fault.status) == ISOSLAB_OK)
    isoslab_refuse_budgets(context, context->deferred_host_bytes, context->deferred_device_bytes);
  if (context->fault.status == ISOSLAB_OK && context->progress)
    context->progress(context->progress_user, 1.0); /* too late to cancel */
  if (context->fault.status == ISOSLAB_OK && context->passed_over.status != ISOSLAB_OK)
    isoslab_extend_fault(&context->warning, ISOSLAB_ERROR_DEVICE, "%s",
                         context->passed_over.message);
  context->gpu_call_count +=
      !context->is_planning && context->worker_count > 0 && context->workers[0].gpu;
  context->report.peak_host_bytes =
      isoslab_max(context->report.peak_host_bytes, isoslab_pool_take_peak(context->pool));
  context->report.total_seconds = isoslab_now() - context->start_time;
  context->is_busy = context->is_planning = false;
  return context->fault.status;
}

isoslab_status isoslab_refuse_call(isoslab_context *context, const char *reason) {
  ISOSLAB_TRY(isoslab_begin_call(context));
  isoslab_record_fault(&context->fault, ISOSLAB_ERROR_ARGUMENT, "%s", reason);
  return isoslab_end_call(context);
}

isoslab_status isoslab_progress(isoslab_worker *worker, double fraction) {
  isoslab_context *context = worker->context;
  if (worker->index == 0 && context->progress && !atomic_load(&context->is_stopping)) {
    double now = isoslab_now();
    if (fraction >= context->progress_fraction + 0.02 || now >= context->progress_time + 0.02) {
      if (fraction > context->progress_fraction)
        context->progress_fraction = fraction;
      context->progress_time = now;
      if (!context->progress(context->progress_user, context->progress_fraction))
        atomic_store(&context->is_stopping, true);
    }
  }
  if (atomic_load(&context->is_stopping))
    return ISOSLAB_FAIL(&worker->fault, ISOSLAB_CANCELLED, "cancelled");
  return worker->gpu ? isoslab_forward_fault(&worker->fault, &worker->gpu->fault) : ISOSLAB_OK;
}

isoslab_status isoslab_drain(isoslab_worker *worker) {
  if (!worker->gpu)
    return ISOSLAB_OK;
  isoslab_gpu_finish(worker->gpu);
  return isoslab_forward_fault(&worker->fault, &worker->gpu->fault);
}

void isoslab_end_stage(isoslab_worker *worker, isoslab_stage stage) {
  if (!worker->context->is_profiling)
    return;
  isoslab_drain(worker);
  double now = isoslab_now();
  worker->stage_seconds[stage] += now - worker->stage_start;
  worker->stage_start = now;
}

void isoslab_pin_output(const isoslab_worker *worker, isoslab_block *block) {
  if (worker->context->choice.mode == ISOSLAB_CHOICE_AUTO)
    isoslab_block_pin_later(block, worker->device);
  else
    isoslab_block_pin(block, worker->device, worker->team);
}
