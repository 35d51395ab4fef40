/* Chooses the workers for a task, runs them, and falls back to the CPU for "auto". */
#include "runtime/context.h"
#include "runtime/system.h"

#include <stdio.h>

/* A job that would take the CPU longer than this waits for CUDA to start. */
#define START_UP_SECONDS 0.6

/* A job of at most this size runs on one thread, since handing it out would take longer. */
#define LARGEST_SERIAL_JOB (UINT64_C(1) << 16)

enum { AUTO_CPU, AUTO_GPU };

static void close_gpu(isoslab_worker *worker) {
  isoslab_gpu_destroy(worker->gpu);
  worker->gpu = NULL;
  worker->device_reading_time = 0;
}

void isoslab_dismiss_workers(isoslab_context *context) {
  for (size_t i = 0; i < ISOSLAB_MAX_DEVICES; i++) {
    close_gpu(&context->all_workers[i]);
    isoslab_team_destroy(context->teams[i]);
    context->teams[i] = NULL;
  }
  context->worker_count = 0;
}

/* Four fifths of what is free leave room for rendering and for other filters. */
static uint64_t automatic_device_budget(isoslab_worker *worker) {
  isoslab_gpu *gpu = worker->gpu;
  uint64_t allocated = atomic_load(&worker->device->allocated_bytes);
  if (isoslab_now() > worker->device_reading_time + ISOSLAB_READING_SECONDS) {
    worker->usable_device_bytes = gpu->backend->free_memory(gpu->link) + allocated;
    worker->device_reading_time = isoslab_now();
  }
  uint64_t available = worker->usable_device_bytes -
                       isoslab_min(allocated, worker->usable_device_bytes) +
                       isoslab_gpu_held_alone(gpu) + isoslab_idle_array_bytes(worker->device) +
                       isoslab_kept_array_bytes(worker->device, NULL);
  uint64_t sharers = (uint64_t)isoslab_local_rank_count();
  if (sharers > 1) {
    isoslab_device *gpus[ISOSLAB_MAX_DEVICES];
    sharers = (uint64_t)isoslab_ranks_per_gpu((int)isoslab_best_gpus(gpus));
  }
  return available / 5 * 4 / sharers;
}

static isoslab_status open_gpu(isoslab_worker *worker, const isoslab_task *task) {
  isoslab_context *context = worker->context;
  isoslab_device *device = worker->device;
  if (task->needs_float64 && !device->info.has_float64)
    return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_DEVICE,
                        "device %s has no double precision, which this data or output needs",
                        device->name);
  void *module = isoslab_device_module(device, task->program, &context->fault);
  if (!module)
    return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_DEVICE, "%s did not open", device->name);
  if (!worker->gpu && !(worker->gpu = isoslab_gpu_create(device)))
    return isoslab_out_of_memory(&context->fault, sizeof *worker->gpu);
  worker->gpu->module = module;
  worker->gpu->team = worker->team;
  worker->device_budget =
      context->device_budget ? context->device_budget : automatic_device_budget(worker);
  worker->device_share = 1;
  for (size_t i = 0; i < context->worker_count; i++)
    worker->device_share += i != worker->index && context->workers[i].device == device;
  worker->device_budget /= worker->device_share;
  worker->may_pin = context->worker_count == 1; /* a block is pinned for one device at a time */
  return isoslab_forward_fault(&context->fault, &worker->gpu->fault);
}

static isoslab_status open_worker(isoslab_context *context, size_t index,
                                  const isoslab_task *task) {
  isoslab_worker *worker = &context->workers[index];
  if (!context->teams[index] || context->team_shares[index] != context->worker_count) {
    size_t threads = (size_t)isoslab_thread_count(context);
    isoslab_team_destroy(context->teams[index]);
    context->team_shares[index] = context->worker_count;
    context->teams[index] =
        isoslab_team_create((int)isoslab_max((threads + index) / context->worker_count, 1));
    if (!context->teams[index])
      return isoslab_out_of_memory(&context->fault, threads * sizeof(isoslab_thread));
  }
  worker->context = context;
  worker->index = index;
  worker->team = context->teams[index];
  isoslab_team_rest(worker->team, task->is_comparable && task->element_count <= LARGEST_SERIAL_JOB);
  if (worker->gpu && worker->gpu->link.device != worker->device)
    close_gpu(worker); /* the list of "all" depends on the task */
  isoslab_clear_fault(&worker->fault);
  return worker->device->backend ? open_gpu(worker, task) : ISOSLAB_OK;
}

static isoslab_device *cpu_device(isoslab_context *context) {
  return isoslab_find_device((isoslab_device_name){ISOSLAB_DEVICE_CPU, 0}, &context->fault);
}

static void warn_of_fallback(isoslab_context *context, const char *reason) {
  isoslab_record_fault(&context->warning, ISOSLAB_ERROR_DEVICE, "%s; using cpu instead", reason);
}

static bool may_suit_gpu(const isoslab_context *context, const isoslab_task *task) {
  return task->element_count >=
         (context->timings ? ISOSLAB_SMALLEST_TRIED_JOB : ISOSLAB_SMALLEST_GPU_JOB);
}

static bool repays_start_up(const isoslab_context *context, const isoslab_task *task) {
  /* Counting the cores reads files, which short jobs would notice. */
  return task->core_seconds > START_UP_SECONDS &&
         task->core_seconds > START_UP_SECONDS * isoslab_thread_count(context) &&
         !isoslab_backend_problem("cuda");
}

static void choose_automatically(isoslab_context *context, const isoslab_task *task, bool wait) {
  isoslab_fault problem = {0};
  isoslab_device *gpu = NULL;
  if (may_suit_gpu(context, task) && !context->gpu_failed && !context->is_planning &&
      (!context->timings || isoslab_gpu_is_next(context->timings, context->cpu_guess)))
    gpu = isoslab_automatic_gpu(task->program, wait || repays_start_up(context, task), &problem);
  if (problem.status != ISOSLAB_OK && !context->warned_of_gpu) {
    warn_of_fallback(context, problem.message);
    context->warned_of_gpu = true;
  }
  if (gpu && task->needs_float64 && !gpu->info.has_float64)
    gpu = NULL;
  context->workers = &context->all_workers[gpu ? AUTO_GPU : AUTO_CPU];
  context->workers->device = gpu ? gpu : cpu_device(context);
  context->worker_count = 1;
}

/* Why "all" cannot give the task to a GPU of its list, after `taken` others; NULL if it can. */
static const char *reason_to_skip(isoslab_device *gpu, const isoslab_task *task, size_t taken) {
  if (task->is_for_one_device && taken > 0)
    return "this work runs on one device";
  if (task->needs_float64 && !gpu->info.has_float64)
    return "it has no double precision";
  isoslab_fault later = {0}; /* opening the worker meets any other failure again */
  isoslab_device_module(gpu, task->program, &later);
  return isoslab_refusal(gpu);
}

static size_t choose_all(isoslab_context *context, const isoslab_task *task,
                         isoslab_device *gpus[ISOSLAB_MAX_DEVICES]) {
  size_t listed, count;
  bool is_outdated;
  do { /* a GPU that is refused now may have a stand-in */
    isoslab_clear_fault(&context->passed_over);
    listed = isoslab_all_gpus(gpus, &context->passed_over);
    count = 0;
    is_outdated = false;
    for (size_t i = 0; i < listed; i++) {
      const char *reason = reason_to_skip(gpus[i], task, count);
      is_outdated |= isoslab_refusal(gpus[i]) != NULL;
      if (reason)
        isoslab_pass_over(gpus[i], reason, &context->passed_over);
      else
        gpus[count++] = gpus[i];
    }
  } while (is_outdated);
  return count;
}

static isoslab_status choose_listed(isoslab_context *context, const isoslab_task *task) {
  isoslab_device *devices[ISOSLAB_MAX_DEVICES];
  size_t count = context->choice.count;
  for (size_t i = 0; i < count; i++)
    if (!(devices[i] = isoslab_find_device(context->choice.names[i], &context->fault)))
      return ISOSLAB_ERROR_DEVICE;
  if (count == 0)
    count = choose_all(context, task, devices);
  if (count == 0)
    devices[count++] = cpu_device(context);
  if (task->is_for_one_device)
    count = 1;
  context->workers = context->all_workers;
  context->worker_count = count;
  for (size_t i = 0; i < count; i++)
    context->workers[i].device = devices[i];
  return ISOSLAB_OK;
}

/* A job in parts can move from the CPU to a GPU that has opened meanwhile; the latest is named. */
static void name_workers(isoslab_context *context) {
  size_t length = 0;
  for (size_t i = 0; i < context->worker_count; i++)
    length +=
        (size_t)snprintf(context->device_names + length, sizeof context->device_names - length,
                         "%s%s", i ? "," : "", context->workers[i].device->name);
}

isoslab_status isoslab_select_workers(isoslab_context *context, const isoslab_task *task,
                                      bool wait) {
  double start = isoslab_now();
  context->worker_count = 0;
  atomic_store(&context->is_stopping, false);
  if (context->choice.mode == ISOSLAB_CHOICE_AUTO)
    choose_automatically(context, task, wait);
  else
    ISOSLAB_TRY(choose_listed(context, task));
  name_workers(context);
  isoslab_status status = ISOSLAB_OK;
  for (size_t i = 0; i < context->worker_count && status == ISOSLAB_OK; i++)
    status = open_worker(context, i, task);
  for (size_t i = 0; i < context->worker_count && status != ISOSLAB_OK; i++)
    close_gpu(&context->workers[i]);
  context->report.open_seconds += isoslab_now() - start;
  return status;
}

static isoslab_status attempt(isoslab_context *context, const isoslab_task *task) {
  ISOSLAB_TRY(isoslab_select_workers(context, task, false));
  isoslab_status status = task->attempt(task->user);
  /* After a failure, queues and buffers are in an unknown state. The next call starts afresh. */
  for (size_t i = 0; i < context->worker_count; i++)
    if (context->workers[i].gpu && context->workers[i].gpu->fault.status != ISOSLAB_OK)
      close_gpu(&context->workers[i]);
  return status;
}

static isoslab_status attempt_and_learn(isoslab_context *context, const isoslab_task *task) {
  uint64_t size = UINT64_C(1) << (63 - __builtin_clzll(task->element_count | 1));
  double scale = (double)size / (double)isoslab_max(task->element_count, 1);
  isoslab_job_kind kind = {task->program, size, task->input && task->input == context->latest_input,
                           task->variant};
  context->latest_input = task->input;
  if (size >= (task->is_comparable ? ISOSLAB_SMALLEST_TRIED_JOB : ISOSLAB_SMALLEST_GPU_JOB))
    context->timings = isoslab_timings_of(&context->timing_table, kind);
  context->cpu_guess = context->timings && task->core_seconds > 0
                           ? scale * task->core_seconds / isoslab_thread_count(context)
                           : 0;
  double start = isoslab_now() - context->report.open_seconds;
  isoslab_status status = attempt(context, task);
  double seconds = isoslab_now() - context->report.open_seconds - start;
  bool on_gpu = context->workers == &context->all_workers[AUTO_GPU];
  if (!on_gpu && may_suit_gpu(context, task))
    isoslab_went_without_gpu(task->program, seconds);
  if (context->timings && status == ISOSLAB_OK)
    isoslab_note_run(context->timings, on_gpu, scale * seconds);
  context->timings = NULL;
  return status;
}

isoslab_status isoslab_dispatch(isoslab_context *context, const isoslab_task *task) {
  if (context->choice.mode != ISOSLAB_CHOICE_AUTO || context->is_planning)
    return attempt(context, task);
  isoslab_status status = attempt_and_learn(context, task);
  if (context->workers != &context->all_workers[AUTO_GPU] ||
      (status != ISOSLAB_ERROR_DEVICE && status != ISOSLAB_ERROR_BUDGET))
    return status;
  warn_of_fallback(context, context->fault.message);
  isoslab_clear_fault(&context->fault);
  context->report.needed_host_bytes = context->report.needed_device_bytes = 0;
  context->gpu_failed = true;
  if (task->rewind)
    task->rewind(task->user);
  status = attempt(context, task);
  if (status != ISOSLAB_OK)
    isoslab_clear_fault(&context->warning); /* one failure gets one message */
  return status;
}

typedef struct worker_run {
  isoslab_worker *worker;
  isoslab_status (*body)(isoslab_worker *worker, void *user);
  void (*on_failure)(void *user);
  void *user;
} worker_run;

static void stop_all(const worker_run *work) {
  atomic_store(&work->worker->context->is_stopping, true);
  if (work->on_failure)
    work->on_failure(work->user);
}

static void *run_worker(void *argument) {
  const worker_run *work = argument;
  isoslab_worker *worker = work->worker;
  memset(worker->stage_seconds, 0, sizeof worker->stage_seconds);
  worker->stage_start = isoslab_now();
  isoslab_status status = work->body(worker, work->user);
  if (isoslab_drain(worker) != ISOSLAB_OK || status != ISOSLAB_OK)
    stop_all(work);
  return NULL;
}

static void add_stage_times(isoslab_report *report, const double *seconds) {
  report->upload_seconds += seconds[ISOSLAB_STAGE_UPLOAD];
  report->classify_seconds += seconds[ISOSLAB_STAGE_CLASSIFY];
  report->count_seconds += seconds[ISOSLAB_STAGE_COUNT];
  report->cut_seconds += seconds[ISOSLAB_STAGE_CUT];
  report->weld_seconds += seconds[ISOSLAB_STAGE_WELD];
  report->emit_seconds += seconds[ISOSLAB_STAGE_EMIT];
  report->download_seconds += seconds[ISOSLAB_STAGE_DOWNLOAD];
  report->finish_seconds += seconds[ISOSLAB_STAGE_FINISH];
}

isoslab_status isoslab_run_workers(isoslab_context *context,
                                   isoslab_status (*body)(isoslab_worker *worker, void *user),
                                   void (*on_failure)(void *user), void *user) {
  worker_run runs[ISOSLAB_MAX_DEVICES] = {{context->workers, body, on_failure, user}};
  isoslab_thread threads[ISOSLAB_MAX_DEVICES];
  size_t started = 1;
  for (; started < context->worker_count; started++) {
    runs[started] = (worker_run){&context->workers[started], body, on_failure, user};
    if (!isoslab_start_thread(&threads[started], run_worker, &runs[started])) {
      isoslab_record_fault(&context->fault, ISOSLAB_ERROR_MEMORY, "could not start a thread for %s",
                           context->workers[started].device->name);
      stop_all(&runs[0]);
      break;
    }
  }
  run_worker(&runs[0]);
  for (size_t i = 1; i < started; i++)
    isoslab_join_thread(threads[i]);

  /* Workers that were stopped by another's failure say "cancelled"; the cause comes first. */
  for (size_t i = 0; i < started; i++) {
    add_stage_times(&context->report, context->workers[i].stage_seconds);
    if (context->workers[i].fault.status != ISOSLAB_CANCELLED)
      isoslab_forward_fault(&context->fault, &context->workers[i].fault);
  }
  for (size_t i = 0; i < started; i++)
    isoslab_forward_fault(&context->fault, &context->workers[i].fault);
  return context->fault.status;
}
