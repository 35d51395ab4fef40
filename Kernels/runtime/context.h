/* A context, the workers that run its calls, and the functions that hand work to them. */
#ifndef ISOSLAB_CONTEXT_H
#define ISOSLAB_CONTEXT_H

#include "runtime/gpu.h"
#include "runtime/timings.h"

typedef enum isoslab_stage {
  ISOSLAB_STAGE_UPLOAD,
  ISOSLAB_STAGE_CLASSIFY,
  ISOSLAB_STAGE_COUNT,
  ISOSLAB_STAGE_CUT,
  ISOSLAB_STAGE_WELD,
  ISOSLAB_STAGE_EMIT,
  ISOSLAB_STAGE_DOWNLOAD,
  ISOSLAB_STAGE_FINISH,
  ISOSLAB_STAGES
} isoslab_stage;

/* One device, and the threads that serve it. Worker 0 runs on the caller's thread. */
typedef struct isoslab_worker {
  isoslab_context *context;
  size_t index;
  isoslab_device *device;
  isoslab_gpu *gpu; /* NULL for devices that work in host memory */
  isoslab_team *team;
  isoslab_fault fault;
  uint64_t device_share; /* how many workers divide this device's budget */
  uint64_t device_budget;
  bool may_pin; /* whether host blocks other than the ring may be pinned for this GPU */
  uint64_t usable_device_bytes; /* free memory plus Isoslab's own, at device_reading_time */
  double device_reading_time;
  double stage_start, stage_seconds[ISOSLAB_STAGES];
} isoslab_worker;

struct isoslab_context {
  isoslab_device_choice choice;
  uint64_t device_budget, host_budget; /* as set; 0 is automatic */
  int thread_count;
  bool is_profiling;
  isoslab_progress_fn progress;
  void *progress_user;
  uint64_t narrow_limit; /* the largest id or offset that 32 bits hold; tests lower it */

  isoslab_pool *pool;
  /* One for each named device. For "auto": the CPU and then the GPU, of which one is active. */
  isoslab_worker all_workers[ISOSLAB_MAX_DEVICES];
  isoslab_team *teams[ISOSLAB_MAX_DEVICES];
  size_t team_shares[ISOSLAB_MAX_DEVICES]; /* among how many workers the threads were divided */
  uint64_t gpu_call_count;
  bool warned_of_gpu;
  isoslab_timing_table timing_table;
  isoslab_handle latest_input;
  isoslab_handle placed_handle; /* the latest grid whose positions were all found finite */
  uint64_t free_host_bytes;     /* cached briefly, since reading it costs as much as a small job */
  double free_host_time;
  /* Bounds of triangles or cells that a call leaves for the next, after a digest of its input. */
  isoslab_block *kept_bounds;

  /* The running call. */
  const struct isoslab_ranks *ranks; /* that share it, or NULL; see ranks.h */
  isoslab_worker *workers;
  size_t worker_count;
  uint64_t host_allowance; /* the host budget in bytes, even if it is automatic */
  /* A planned call does no work and gets no memory. Each step fails with ISOSLAB_ERROR_BUDGET, and
   * reports the budgets that it lacks, if any. Pooled and resident memory is kept. "auto" plans for
   * the CPU, which it can always fall back to. isoslab_end_call() clears the flag. */
  bool is_planning;
  uint64_t deferred_host_bytes, deferred_device_bytes; /* see isoslab_defer_refusal() */
  bool is_busy;
  atomic_bool is_stopping;
  bool gpu_failed;
  isoslab_timings *timings; /* of the running task, if "auto" times it */
  double start_time, progress_time, progress_fraction;
  double cpu_guess; /* the task's time on the CPU, scaled like `timings`; 0 if unknown */
  isoslab_fault fault, warning;
  isoslab_fault passed_over; /* names the GPUs that "all" leaves out, for the warning */
  isoslab_report report;
  char device_names[ISOSLAB_MAX_DEVICES * 32];
};

/* How long a reading of free memory is trusted. */
#define ISOSLAB_READING_SECONDS 0.25

/* ---- context.c ---- */

/* Every public function that does work calls these two first and last. */
isoslab_status isoslab_begin_call(isoslab_context *context);
isoslab_status isoslab_end_call(isoslab_context *context);
/* For a call that can use them, before it begins. Any other begins by releasing them. */
isoslab_block *isoslab_take_kept_bounds(isoslab_context *context);
/* Begins a call and ends it with an argument error. */
isoslab_status isoslab_refuse_call(isoslab_context *context, const char *reason);

/* Reports progress if this is worker 0; ISOSLAB_POLL repeats the last fraction. Gives
 * ISOSLAB_CANCELLED once the user has cancelled or another worker has failed. */
isoslab_status isoslab_progress(isoslab_worker *worker, double fraction);
#define ISOSLAB_POLL (-1.0)

/* Under profiling, waits for the device and charges the time since the last stage to this one. */
void isoslab_end_stage(isoslab_worker *worker, isoslab_stage stage);
/* Waits for the worker's queued work, if it has a queue. */
isoslab_status isoslab_drain(isoslab_worker *worker);

/* Pins a block that the worker's GPU downloads a result into. "auto" does not wait for that. */
void isoslab_pin_output(const isoslab_worker *worker, isoslab_block *block);

/* ---- dispatch.c ---- */

typedef struct isoslab_task {
  const isoslab_program *program;
  uint64_t element_count; /* samples or cells; "auto" keeps small jobs on the CPU */
  bool needs_float64;
  bool is_for_one_device; /* it takes only the first device of a list */
  /* Does the work on context->workers, and leaves a failure in context->fault. */
  isoslab_status (*attempt)(void *user);
  /* Undoes an attempt on a GPU that failed, before "auto" repeats it on the CPU. May be NULL. */
  void (*rewind)(void *user);
  void *user;
  /* The rest guides "auto", and may be 0. */
  double core_seconds; /* estimated time on one core; a long job waits for the GPU to start */
  bool is_comparable;  /* small jobs are also timed on a GPU, and tiny ones use one thread */
  uint64_t variant;    /* tells apart tasks of one program and size that do different work */
  isoslab_handle input;
} isoslab_task;

isoslab_status isoslab_dispatch(isoslab_context *context, const isoslab_task *task);
/* Makes context->workers ready for the task. "auto" waits for its GPU only if told to. */
isoslab_status isoslab_select_workers(isoslab_context *context, const isoslab_task *task,
                                      bool wait);
void isoslab_dismiss_workers(isoslab_context *context);

/* Runs `body` on every worker at once, drains them and keeps the first real failure. `body` leaves
 * its own in worker->fault. `on_failure` may wake workers that wait for the one that failed. */
isoslab_status isoslab_run_workers(isoslab_context *context,
                                   isoslab_status (*body)(isoslab_worker *worker, void *user),
                                   void (*on_failure)(void *user), void *user);

#endif
