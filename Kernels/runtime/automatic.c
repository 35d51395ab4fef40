/* Opens the GPU for "auto" in the background, and keeps the process's exit safe meanwhile. */
#include "runtime/devices.h"
#include "runtime/system.h"

#include <stdlib.h>
#include <unistd.h>

/* The outcome of getting one program ready. */
typedef struct opening {
  const isoslab_program *program;
  isoslab_device *gpu;
  isoslab_fault problem;
  bool is_done;
} opening;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t opening_done = PTHREAD_COND_INITIALIZER;
static opening openings[ISOSLAB_MAX_PROGRAMS];
static size_t opening_count;
static pid_t opening_process;
static atomic_bool exiting;

/* A driver must not shut down under a thread that is still starting it. */
static void on_process_exit(void) {
  atomic_store(&exiting, true);
  pthread_mutex_lock(&mutex);
  for (size_t i = 0; i < opening_count && opening_process == getpid(); i++)
    while (!openings[i].is_done)
      pthread_cond_wait(&opening_done, &mutex);
  pthread_mutex_unlock(&mutex);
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
  static const char *const nodes[] = {"/dev/nvidiactl", "/dev/dri",   "/dev/kfd",
                                      "/dev/dxg",       "/dev/mali0", "/dev/nvgpu"};
  for (size_t i = 0; i < sizeof nodes / sizeof *nodes; i++)
    if (access(nodes[i], F_OK) == 0)
      return true;
  return getenv("ISOSLAB_OPENCL_LIBRARY") || getenv("ISOSLAB_CUDA_LIBRARY");
}

static void *open_gpu(void *argument) {
  opening *task = argument;
  isoslab_device *gpus[ISOSLAB_MAX_DEVICES];
  size_t count = isoslab_best_gpus(gpus);
  isoslab_device *gpu = count ? gpus[(size_t)isoslab_local_rank() % count] : NULL;
  if (gpu && (isoslab_drivers_gone() || !isoslab_device_module(gpu, task->program, &task->problem)))
    gpu = NULL;
  pthread_mutex_lock(&mutex);
  task->gpu = gpu;
  task->is_done = true;
  pthread_cond_broadcast(&opening_done);
  pthread_mutex_unlock(&mutex);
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
  opening_process = getpid();
  isoslab_guard_exit();
  pthread_t thread;
  task->is_done = !may_have_gpu() || pthread_create(&thread, NULL, open_gpu, task) != 0;
  if (!task->is_done)
    pthread_detach(thread);
  return task;
}

isoslab_device *isoslab_automatic_gpu(const isoslab_program *program, bool wait,
                                      isoslab_fault *problem) {
  isoslab_device *gpu = NULL;
  pthread_mutex_lock(&mutex);
  const opening *task = start_opening(program);
  while (task && wait && !task->is_done)
    pthread_cond_wait(&opening_done, &mutex);
  if (task && task->is_done) {
    gpu = task->gpu;
    isoslab_forward_fault(problem, &task->problem);
  }
  pthread_mutex_unlock(&mutex);
  return gpu;
}
