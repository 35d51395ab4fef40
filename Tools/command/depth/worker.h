/* Resolves one scan after another on a share of the process's devices, threads and memory. */
#ifndef ISOSLAB_COMMAND_DEPTH_WORKER_H
#define ISOSLAB_COMMAND_DEPTH_WORKER_H

#include "depth/batch.h"
#include "queue.h"

/* Set the first three members and zero the rest. */
typedef struct depth_worker {
  const depth_batch *batch;
  const worker_share *share;
  size_t worker_count; /* of this process */
  isoslab_wire_source *sources[QUEUE_SLOTS];
} depth_worker;

/* The two functions of a queue_job. */
void depth_worker_load(void *worker, int slot, size_t step, int is_early);
outcome depth_worker_run(void *worker, queue_task *task);
void depth_worker_close(depth_worker *worker);

#endif
