/* What a GPU back end provides. It knows memory, queues and launches, and no algorithm. */
#ifndef ISOSLAB_BACKEND_H
#define ISOSLAB_BACKEND_H

#include "runtime/fault.h"

#include <stdbool.h>

/* Work items in a group, for every kernel. Equals ISOSLAB_GROUP in dialect.h. */
#define ISOSLAB_GROUP_SIZE 128

typedef struct isoslab_device isoslab_device;

/* Kernels in both forms, made from one header by isoslab_add_gpu_program() in CMake. */
typedef struct isoslab_program {
  const char *name;
  const char *opencl_source;
  const void *cuda_image; /* NULL in a build without CUDA */
} isoslab_program;

typedef struct isoslab_argument {
  const void *value;
  size_t size;
} isoslab_argument;
#define ISOSLAB_ARGUMENT(variable)                                                                 \
  { &(variable), sizeof(__typeof__(variable)) }

/* A device and the place for its errors. Calls do nothing once the fault is set, so that callers
 * may queue a run of them and check once. Calls that wait or release always run. */
typedef struct isoslab_link {
  isoslab_device *device;
  isoslab_fault *fault;
} isoslab_link;

/* Buffers, queues, events, modules, kernels and pins are opaque; NULL is none. */
typedef struct isoslab_backend {
  /* Loads the driver and describes up to `capacity` devices, or records why there are none. */
  size_t (*discover)(isoslab_device *devices, size_t capacity, isoslab_fault *fault);
  void (*open)(isoslab_link link);
  uint64_t (*free_memory)(isoslab_link link);
  void *(*build)(isoslab_link link, const isoslab_program *program);

  void *(*create_kernel)(isoslab_link link, void *module, const char *name);
  void (*release_kernel)(isoslab_link link, void *kernel);
  void *(*create_queue)(isoslab_link link);
  void (*release_queue)(isoslab_link link, void *queue);
  void *(*allocate)(isoslab_link link, size_t size);
  void (*release_buffer)(isoslab_link link, void *buffer);
  /* Makes whole pages of host memory reachable by DMA. */
  void *(*pin)(isoslab_link link, void *host, size_t size);
  void (*unpin)(isoslab_link link, void *pin);

  /* These return at once. Host memory must stay as it is until the queue has passed them. */
  void (*write)(isoslab_link link, void *queue, void *buffer, size_t offset, const void *host,
                size_t size);
  void (*read)(isoslab_link link, void *queue, void *host, void *buffer, size_t offset,
               size_t size);
  void (*copy)(isoslab_link link, void *queue, void *to, size_t to_offset, void *from,
               size_t from_offset, size_t size);
  void (*launch)(isoslab_link link, void *queue, void *kernel, size_t group_count,
                 const isoslab_argument *arguments, size_t argument_count);
  /* Marks the queue's present end in *event, which it creates or replaces. */
  void (*record)(isoslab_link link, void *queue, void **event);
  void (*queue_wait)(isoslab_link link, void *queue, void *event);

  void (*host_wait)(isoslab_link link, void *event);
  void (*finish)(isoslab_link link, void *queue);
  void (*release_event)(isoslab_link link, void *event);

  /* For memory that is shared with the application; NULL unless buffers are plain addresses. */
  int (*locate)(const void *address);    /* the ordinal of the device that has it, or -1 */
  void (*finish_all)(isoslab_link link); /* waits for the application's queues too */
} isoslab_backend;

/* One small kernel, for finding out what a driver can do; see probe.h. */
extern const isoslab_program isoslab_probe_program;

extern const isoslab_backend isoslab_cuda_backend;
extern const isoslab_backend isoslab_opencl_backend;

/* A driver call by its exported name, and where to store its address. */
typedef struct isoslab_symbol {
  const char *name;
  void *address;
  bool is_optional; /* the address is then NULL if the driver lacks it */
} isoslab_symbol;

/* Loads the library that `variable` names, or else `default_name`. It is never unloaded. */
bool isoslab_load_driver(const char *variable, const char *default_name,
                         const isoslab_symbol *symbols, size_t symbol_count, isoslab_fault *fault);

#endif
