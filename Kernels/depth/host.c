/* The work of the devices in host memory: threads take a chunk's runs one by one, each with bins of
 * its own. */
#include "depth/chunks.h"

enum { CACHE_LINE = 64 };

static size_t bins_size(const isoslab_depth_job *job) {
  return job->sweep.bin_count * isoslab_line_size(job);
}

static uint64_t thread_count_of(const isoslab_depth_job *job, const isoslab_worker *worker,
                                uint64_t chunk_rows) {
  if (worker->device->kind == ISOSLAB_DEVICE_REFERENCE)
    return 1;
  uint64_t threads = (uint64_t)isoslab_thread_count(worker->context);
  return isoslab_min(isoslab_divide_up(threads, worker->context->worker_count),
                     chunk_rows * job->sweep.run_count);
}

void isoslab_state_host_sweep_needs(const isoslab_depth_job *job, const isoslab_worker *worker,
                                    uint64_t chunk_rows, isoslab_needs *needs) {
  needs->blocks[0] = thread_count_of(job, worker, chunk_rows) * bins_size(job) + CACHE_LINE;
}

typedef struct shared_chunk {
  isoslab_depth_job *job;
  isoslab_worker *lone_worker; /* if the runs are all swept on its own thread */
  isoslab_sweep_fn sweep;
  char *bins;
  isoslab_depth_chunk chunk;
  atomic_uint_least64_t next_run;
} shared_chunk;

static void sweep_runs(void *user, uint64_t thread, uint64_t end) {
  (void)end;
  shared_chunk *task = user;
  isoslab_depth_job *job = task->job;
  char *bins = task->bins + thread * bins_size(job);
  const uint64_t run_count = (uint64_t)task->chunk.row_count * job->sweep.run_count;
  for (uint64_t run; (run = atomic_fetch_add(&task->next_run, 1)) < run_count;) {
    if (task->lone_worker && isoslab_progress(task->lone_worker, ISOSLAB_POLL) != ISOSLAB_OK)
      return;
    union {
      float floats[ISOSLAB_LONGEST_RUN];
      double doubles[ISOSLAB_LONGEST_RUN];
    } weights;
    isoslab_weigh_run(job, &task->chunk, run, &weights);
    memset(bins, 0, bins_size(job));
    task->sweep(job, &task->chunk, isoslab_locate_run(job, run), &weights, bins);
    isoslab_deliver_run(job, &task->chunk, run, bins);
  }
}

isoslab_status isoslab_sweep_on_host(isoslab_chunks *chunks, isoslab_worker *worker,
                                     isoslab_block *const *blocks) {
  isoslab_depth_job *job = chunks->job;
  const uint64_t thread_count = (blocks[0]->size - CACHE_LINE) / bins_size(job);
  shared_chunk task = {.job = job,
                       .lone_worker = thread_count == 1 ? worker : NULL,
                       .sweep = worker->device->kind == ISOSLAB_DEVICE_REFERENCE
                                    ? isoslab_reference_sweep(job)
                                    : isoslab_cpu_sweep(job),
                       .bins = blocks[0]->data + -(uintptr_t)blocks[0]->data % CACHE_LINE};
  for (;;) {
    ISOSLAB_TRY(isoslab_take_chunk(chunks, worker, true, &task.chunk));
    if (task.chunk.row_count == 0)
      return ISOSLAB_OK;
    ISOSLAB_TRY(isoslab_await_output(chunks, worker, &task.chunk));
    worker->stage_start = isoslab_now();
    atomic_store(&task.next_run, 0);
    isoslab_parallel_for(worker->team, thread_count, 1, sweep_runs, &task);
    ISOSLAB_TRY(worker->fault.status);
    isoslab_end_stage(worker, ISOSLAB_STAGE_EMIT);
    isoslab_release_images(chunks, &task.chunk);
    isoslab_submit_output(chunks, &task.chunk);
  }
}
