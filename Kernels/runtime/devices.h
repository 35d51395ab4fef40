/* The process's devices. Each is found, opened and given its programs once, and stays open. */
#ifndef ISOSLAB_DEVICES_H
#define ISOSLAB_DEVICES_H

#include "runtime/backend.h"

#include "platform/threads.h"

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
  char model[256];
  char description[1024];
  bool is_integrated; /* it shares the host's memory */
  bool is_nvidia;
  uint64_t driver_digest; /* of an OpenCL driver's versions */
  /* Two OpenCL platforms may list one card. The address is 0 if the driver does not tell it. */
  void *platform;
  uint64_t bus_address;
  _Atomic(const char *) refusal;

  /* Only the back end uses these. */
  int ordinal;
  void *handle, *context;

  isoslab_mutex check_mutex; /* guards passed_trials */
  unsigned passed_trials;    /* a bit for each trial */

  isoslab_mutex mutex; /* guards what follows */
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
/* Lists all devices of a kind, including the refused ones. */
isoslab_device *isoslab_devices_of(isoslab_device_kind kind, size_t *count);

/* Why the device can never be used; NULL if nothing is known against it. */
static inline const char *isoslab_refusal(isoslab_device *device) {
  return atomic_load(&device->refusal);
}
void isoslab_refuse_device(isoslab_device *device, const char *reason);
/* Records the device's refusal, if it has one. */
isoslab_status isoslab_require_usable(isoslab_device *device, isoslab_fault *fault);

/* ---- choice.c ---- */

/* The device that "cuda" or "opencl" means without a number. Ranks take the best ones in turn. */
isoslab_device *isoslab_default_device(isoslab_device_kind kind);
/* For "auto": the best GPUs that give exact bytes, from the first back end that has any. */
size_t isoslab_best_gpus(isoslab_device *gpus[ISOSLAB_MAX_DEVICES]);
void isoslab_explain_refused_gpus(isoslab_fault *problem);
/* For "all": lists each card once, and names those that are left out in `notes`. */
size_t isoslab_all_gpus(isoslab_device *gpus[ISOSLAB_MAX_DEVICES], isoslab_fault *notes);
void isoslab_pass_over(const isoslab_device *gpu, const char *reason, isoslab_fault *notes);

/* ---- Kernels/check defines these two, since its trials need the algorithms. ---- */

/* Refuses an OpenCL device whose driver has failed a trial before. */
void isoslab_recall_verdicts(isoslab_device *device);
/* Tries the program on an OpenCL device, unless that is done, and refuses a device that fails. */
isoslab_status isoslab_check_driver(isoslab_device *device, const isoslab_program *program,
                                    isoslab_fault *fault);

/* ---- Opening ---- */

/* Opens the device and builds the program, unless that is done. NULL after a failure. */
void *isoslab_device_module(isoslab_device *device, const isoslab_program *program,
                            isoslab_fault *fault);

/* The GPU for "auto" if it is ready to run the program, or is waited for. `problem` is set when a
 * GPU exists but failed to open. */
isoslab_device *isoslab_automatic_gpu(const isoslab_program *program, bool wait,
                                      isoslab_fault *problem);
/* Call after a job for which isoslab_automatic_gpu() gave NULL. The GPU then starts in the
 * background. */
void isoslab_went_without_gpu(const isoslab_program *program, double seconds);

/* True once exit() has begun, when a driver may be gone and must not be called. */
bool isoslab_drivers_gone(void);
/* Call after each step that may load a driver: exit handlers run in reverse order. */
void isoslab_guard_exit(void);

#endif
