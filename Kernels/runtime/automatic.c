/* Opens the GPU for "auto" in the background, and keeps the process's exit safe meanwhile.
 *
 * Starting a driver slows the job on the CPU, and exit must wait for it. So it begins in a pause
 * between jobs, or with the next job once the CPU has worked for longer than that costs. */
#include "platform/process.h"
#include "runtime/devices.h"
#include "runtime/system.h"

#include <math.h>
#include <stdlib.h>

#define PAUSE_SECONDS 0.1
#define PATIENT_SECONDS 1.0

/* The outcome of getting one program ready. */
typedef struct opening {
  const isoslab_program *program;
  isoslab_device *gpu;
  double start_time;
  double cpu_seconds; /* of jobs that went without it */
  int64_t process;    /* a forked child has no thread to wait for */
  isoslab_fault problem;
  bool is_done;
} opening;

static isoslab_mutex mutex = ISOSLAB_MUTEX_INIT;
static isoslab_condition changed = ISOSLAB_CONDITION_INIT;
static opening openings[ISOSLAB_MAX_PROGRAMS];
static size_t opening_count;
static atomic_bool exiting;
static atomic_bool opens_no_more;

/* A driver must not shut down under a thread that is still starting it. */
static void finish_openings(void *unused) {
  (void)unused;
  atomic_store(&opens_no_more, true);
  isoslab_lock(&mutex);
  isoslab_wake_all(&changed);
  for (size_t i = 0; i < opening_count; i++)
    while (!openings[i].is_done && openings[i].process == isoslab_process_id())
      isoslab_wait(&changed, &mutex);
  isoslab_unlock(&mutex);
}

static void on_process_exit(void) {
  atomic_store(&exiting, true);
  finish_openings(NULL);
}

/* A driver's compiler registers destructors as it runs, and exit() calls those before any older
 * handler. Only the exiting thread's own destructors come earlier still. */
__attribute__((constructor)) static void guard_main_thread(void) {
  isoslab_before_exit_handlers(finish_openings);
}

void isoslab_guard_exit(void) {
  if (!isoslab_drivers_gone())
    atexit(on_process_exit);
}

bool isoslab_drivers_gone(void) {
  return atomic_load(&exiting);
}

/* Loading OpenCL only to find a CPU driver costs a tenth of a second and 100 MB. */
static bool may_have_gpu(void) {
  return isoslab_has_gpu_driver() || getenv("ISOSLAB_OPENCL_LIBRARY") ||
         getenv("ISOSLAB_CUDA_LIBRARY");
}

static void await_start(const opening *task) {
  isoslab_lock(&mutex);
  while (!atomic_load(&opens_no_more) && isoslab_now() < task->start_time)
    isoslab_wait_at_most(&changed, &mutex, fmin(task->start_time - isoslab_now(), 60));
  isoslab_unlock(&mutex);
}

/* If a GPU is refused while it opens, the next best one is tried. */
static isoslab_device *first_that_opens(opening *task) {
  while (!atomic_load(&opens_no_more)) {
    isoslab_device *gpus[ISOSLAB_MAX_DEVICES];
    size_t count = isoslab_best_gpus(gpus);
    if (count == 0)
      isoslab_explain_refused_gpus(&task->problem);
    if (count == 0 || atomic_load(&opens_no_more))
      break;
    isoslab_device *gpu = gpus[(size_t)isoslab_local_rank() % count];
    if (isoslab_device_module(gpu, task->program, &task->problem))
      return gpu;
    if (!isoslab_refusal(gpu))
      break;
    isoslab_clear_fault(&task->problem);
  }
  return NULL;
}

static void *open_gpu(void *argument) {
  opening *task = argument;
  await_start(task);
  isoslab_device *gpu = first_that_opens(task);
  isoslab_lock(&mutex);
  task->gpu = gpu;
  task->is_done = true;
  isoslab_wake_all(&changed);
  isoslab_unlock(&mutex);
  return NULL;
}

static opening *start_opening(const isoslab_program *program) {
  for (size_t i = 0; i < opening_count; i++)
    if (openings[i].program == program)
      return &openings[i];
  if (opening_count == ISOSLAB_MAX_PROGRAMS)
    return NULL;
  opening *task = &openings[opening_count++];
  task->program = program;
  task->start_time = INFINITY;
  task->process = isoslab_process_id();
  isoslab_guard_exit();
  isoslab_thread thread;
  task->is_done = !may_have_gpu() || !isoslab_start_thread(&thread, open_gpu, task);
  if (!task->is_done)
    isoslab_detach_thread(thread);
  return task;
}

/* Once CUDA is open, another program loads so quickly that the caller can wait for it. */
static bool cuda_is_open(void) {
  for (size_t i = 0; i < opening_count; i++)
    if (openings[i].gpu && openings[i].gpu->kind == ISOSLAB_DEVICE_CUDA)
      return true;
  return false;
}

static void start_at(opening *task, double time) {
  if (task->start_time > 0)
    task->start_time = time;
  isoslab_wake_all(&changed);
}

isoslab_device *isoslab_automatic_gpu(const isoslab_program *program, bool wait,
                                      isoslab_fault *problem) {
  isoslab_device *gpu = NULL;
  isoslab_lock(&mutex);
  opening *task = start_opening(program);
  wait = wait || cuda_is_open();
  if (task && !task->is_done)
    start_at(task, wait || task->cpu_seconds > PATIENT_SECONDS ? 0 : INFINITY);
  while (task && wait && !task->is_done && task->process == isoslab_process_id())
    isoslab_wait(&changed, &mutex);
  if (task && task->is_done) {
    gpu = task->gpu;
    isoslab_forward_fault(problem, &task->problem);
  }
  isoslab_unlock(&mutex);
  return gpu;
}

void isoslab_went_without_gpu(const isoslab_program *program, double seconds) {
  isoslab_lock(&mutex);
  opening *task = start_opening(program);
  if (task && !task->is_done) {
    task->cpu_seconds += seconds;
    start_at(task, isoslab_now() + PAUSE_SECONDS);
  }
  isoslab_unlock(&mutex);
}
