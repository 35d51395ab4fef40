/* The flags for devices, memory and threads, and how a process's workers divide those. */
#ifndef ISOSLAB_COMMAND_RESOURCES_H
#define ISOSLAB_COMMAND_RESOURCES_H

#include "flags.h"
#include "platform/sizes.h"

#include <isoslab_pipeline.h>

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

/* What each of a chain's sources may take for decoding. It is never 0, which would mean no limit.
 */
static inline uint64_t decoding_budget(uint64_t chain_bytes, uint64_t source_count) {
  return isoslab_max(chain_bytes / ISOSLAB_READER_SHARE / source_count, 1);
}

/* What remains of a budget, but at least 1, since the core takes 0 for automatic. */
static inline uint64_t budget_left(uint64_t bytes, uint64_t taken) {
  return bytes > taken ? bytes - taken : 1;
}

/* States the smallest --host-memory that gives each worker so many bytes. */
outcome complain_of_host_memory(uint64_t worker_bytes, size_t worker_count);

#endif
