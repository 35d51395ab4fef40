/* The flags for devices, memory and threads, and how a process's workers divide those. */
#ifndef ISOSLAB_COMMAND_RESOURCES_H
#define ISOSLAB_COMMAND_RESOURCES_H

#include "flags.h"

#include <isoslab.h>

/* Zeros are the defaults. */
typedef struct resource_settings {
  const char *devices;
  uint64_t device_bytes;
  uint64_t host_bytes;
  int thread_count;
} resource_settings;

flag_group resource_flag_group(resource_settings *settings);

typedef struct worker_share {
  isoslab_context *context; /* with its device, device budget and threads set */
  int thread_count;
  uint64_t host_bytes; /* for the context and all else that the worker holds */
} worker_share;

typedef struct worker_shares {
  worker_share of[ISOSLAB_MAX_DEVICES];
  size_t count;
} worker_shares;

/* A single step gets one worker, whose context has all devices. Otherwise each listed device is a
 * worker. Free the shares after a failure too. */
outcome resources_divide(const resource_settings *settings, size_t step_count,
                         worker_shares *shares);
void resources_free(worker_shares *shares);

/* In huge pages where the system has them, for munmap(). NULL if out of memory. */
void *map_memory(size_t size);

/* What remains of a budget, but at least 1, since the core takes 0 for automatic. */
static inline uint64_t budget_left(uint64_t bytes, uint64_t taken) {
  return bytes > taken ? bytes - taken : 1;
}

/* The core's part of a worker's host budget. It must not shrink as the budget grows. */
typedef uint64_t (*core_bytes_fn)(const void *user, uint64_t host_bytes);
/* The core knows only its own need. This tells the smallest --host-memory that meets it. */
outcome complain_of_host_memory(uint64_t core_need, core_bytes_fn core_bytes, const void *user,
                                size_t worker_count);

#endif
