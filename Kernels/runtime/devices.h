/* The process's devices. Each is found, opened and given its programs once, and stays open. */
#ifndef ISOSLAB_DEVICES_H
#define ISOSLAB_DEVICES_H

#include "runtime/backend.h"

#include <pthread.h>
#include <stdatomic.h>

typedef enum isoslab_device_kind {
  ISOSLAB_DEVICE_REFERENCE,
  ISOSLAB_DEVICE_CPU,
  ISOSLAB_DEVICE_CUDA,
  ISOSLAB_DEVICE_OPENCL,
  ISOSLAB_DEVICE_KINDS
} isoslab_device_kind;

#define ISOSLAB_MAX_PROGRAMS 16

struct isoslab_device {
  isoslab_device_info info;
  isoslab_device_kind kind;
  const isoslab_backend *backend; /* NULL for devices that work in host memory */
  uint64_t largest_buffer;
  atomic_uint_least64_t allocated_bytes; /* by all contexts */
  char name[32];
  char description[256];

  /* The back end's own. */
  int ordinal;
  void *handle, *context;

  pthread_mutex_t mutex; /* guards what follows */
  bool is_open;
  size_t module_count;
  struct {
    const isoslab_program *program;
    void *module;
  } modules[ISOSLAB_MAX_PROGRAMS];
};

typedef struct isoslab_device_name {
  isoslab_device_kind kind;
  int index; /* -1 chooses by MPI rank */
} isoslab_device_name;

/* What a device string asks for. */
typedef struct isoslab_device_choice {
  enum { ISOSLAB_CHOICE_AUTO, ISOSLAB_CHOICE_ALL, ISOSLAB_CHOICE_NAMED } mode;
  size_t count;
  isoslab_device_name names[ISOSLAB_MAX_DEVICES];
} isoslab_device_choice;

isoslab_status isoslab_parse_devices(const char *text, isoslab_device_choice *choice,
                                     isoslab_fault *fault);
/* NULL, with the reason, if there is no such device. */
isoslab_device *isoslab_find_device(isoslab_device_name name, isoslab_fault *fault);
/* The GPUs of the best back end that has any which give exact bytes. */
size_t isoslab_best_gpus(isoslab_device *gpus[ISOSLAB_MAX_DEVICES]);

/* Opens the device and builds the program, unless that is done. NULL after a failure. */
void *isoslab_device_module(isoslab_device *device, const isoslab_program *program,
                            isoslab_fault *fault);

/* The GPU for "auto" if it is ready to run the program, or is waited for. `problem` is set when a
 * GPU exists but failed to open. */
isoslab_device *isoslab_automatic_gpu(const isoslab_program *program, bool wait,
                                      isoslab_fault *problem);
/* Call after a job for which that gave none. The GPU then gets ready in the background. */
void isoslab_went_without_gpu(const isoslab_program *program, double seconds);

/* True once exit() has begun, when a driver may be gone and must not be called. */
bool isoslab_drivers_gone(void);
/* Call after each step that may load a driver: exit handlers run in reverse order. */
void isoslab_guard_exit(void);

#endif
