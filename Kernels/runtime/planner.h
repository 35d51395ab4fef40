/* Splits a job to fit the budgets. An algorithm states the memory that it needs for a given number
 * of layers, cells or rows at a time, and the planner picks the largest number that fits. */
#ifndef ISOSLAB_PLANNER_H
#define ISOSLAB_PLANNER_H

#include "runtime/context.h"

#define ISOSLAB_MAX_BLOCKS 24

typedef struct isoslab_plan {
  uint64_t unit_count; /* layers, cells or rows at a time */
  uint64_t chunk_size; /* bytes in a staging chunk and in an output piece */
} isoslab_plan;

/* Sizes are in bytes. The runtime adds a GPU's staging ring and output pieces by itself. */
typedef struct isoslab_needs {
  uint64_t blocks[ISOSLAB_MAX_BLOCKS];   /* on the host */
  uint64_t buffers[ISOSLAB_MAX_BUFFERS]; /* on the worker's GPU */
  /* For buffers whose contents stay on the GPU, for later jobs and other contexts. The algorithm
   * writes to such a buffer only if it is not filled, and then marks it as filled. */
  isoslab_key keys[ISOSLAB_MAX_BUFFERS];
  bool is_impossible; /* too many units for any budget; never set for a single unit */
} isoslab_needs;

typedef struct isoslab_workload {
  uint64_t unit_count;
  uint64_t unit_limit;     /* at most this many at a time */
  uint64_t smallest_chunk; /* a power of two, as is the next */
  uint64_t largest_chunk;
  /* Fills in zeroed needs, for one worker or, if that is NULL, for what all workers share. Needs
   * must not shrink as unit_count grows, except when it covers the whole workload. */
  void (*state_needs)(const void *user, const isoslab_worker *worker, isoslab_plan plan,
                      isoslab_needs *needs);
  const void *user;
  uint64_t held_host_bytes; /* working blocks that the algorithm has taken already */
} isoslab_workload;

/* The memory of a plan. Index worker_count of `blocks` holds the shared ones. */
typedef struct isoslab_provision {
  isoslab_plan plan;
  isoslab_block *blocks[ISOSLAB_MAX_DEVICES + 1][ISOSLAB_MAX_BLOCKS];
} isoslab_provision;

/* Plans for context->workers and allocates all that the plan needs. If nothing fits, the error
 * states the smallest budget that would. Release the provision whatever the outcome. */
isoslab_status isoslab_provide(isoslab_context *context, const isoslab_workload *workload,
                               isoslab_provision *provision);
/* The workers must be drained. Also shares their filled buffers, and notes their peak memory and
 * uploads in the report. */
void isoslab_release_provision(isoslab_context *context, isoslab_provision *provision);

/* Allocates a working block outside any plan. It fails unless the block fits the host budget
 * together with the `held_bytes` that the caller already uses. */
isoslab_status isoslab_budgeted_block(isoslab_context *context, uint64_t size, uint64_t held_bytes,
                                      isoslab_block **block);

/* Fails with the smallest budgets that work; 0 stands for one that is enough. */
isoslab_status isoslab_refuse_budgets(isoslab_context *context, uint64_t host_bytes,
                                      uint64_t device_bytes);
/* A budget that is too small for one step may be too small for later ones too. If `status` refuses
 * the budgets, this notes the needs, returns ISOSLAB_OK and has the rest of the call only planned.
 * The call must still fail. isoslab_end_call() then states budgets that serve all its steps. */
isoslab_status isoslab_defer_refusal(isoslab_context *context, isoslab_status status);

static inline void *isoslab_block_data(const isoslab_block *block) {
  return block ? block->data : NULL;
}

#endif
