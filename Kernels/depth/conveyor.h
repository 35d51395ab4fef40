/* Carries chunks from a reading thread past the workers to a writing thread, through one ring of
 * slots for input and one for output. Chunks are read, taken and written in order. */
#ifndef ISOSLAB_DEPTH_CONVEYOR_H
#define ISOSLAB_DEPTH_CONVEYOR_H

#include "depth/depth_job.h"

/* A GPU has this many chunks under way: going up, being swept and coming down. */
#define ISOSLAB_CHUNKS_UNDER_WAY 3
#define ISOSLAB_MAX_SLOTS (ISOSLAB_CHUNKS_UNDER_WAY * ISOSLAB_MAX_DEVICES)

/* The shared blocks of the plan. */
enum {
  ISOSLAB_DEPTH_FRAMES,
  ISOSLAB_DEPTH_PROFILE,
  ISOSLAB_DEPTH_INPUT,
  ISOSLAB_DEPTH_OUTPUT,
  ISOSLAB_DEPTH_SUMS
};

typedef struct isoslab_conveyor {
  isoslab_depth_job *job;
  isoslab_block *const *blocks;
  uint64_t chunk_rows, chunk_count, input_slot_count, output_slot_count;
  isoslab_thread threads[2];
  size_t thread_count;

  isoslab_mutex mutex; /* guards what follows */
  isoslab_condition changed;
  uint64_t read_count, taken_count, written_count;
  bool input_is_used[ISOSLAB_MAX_SLOTS], output_is_ready[ISOSLAB_MAX_SLOTS];
  bool is_stopped;
  isoslab_fault fault;
} isoslab_conveyor;

void isoslab_state_conveyor_needs(const isoslab_depth_job *job, uint64_t chunk_rows,
                                  size_t worker_count, isoslab_needs *needs);
/* Close it whatever the outcome. */
isoslab_status isoslab_conveyor_open(isoslab_conveyor *conveyor, isoslab_depth_job *job,
                                     isoslab_context *context, const isoslab_provision *provision);
void isoslab_conveyor_close(isoslab_conveyor *conveyor);
/* Wakes all who wait, for good. */
void isoslab_conveyor_stop(void *conveyor);

/* Gives the next chunk with its images, or none if none is left. A worker that holds an earlier
 * chunk must not wait, since others may be waiting for that one; it gets none if none is ready. */
isoslab_status isoslab_take_chunk(isoslab_conveyor *conveyor, isoslab_worker *worker, bool wait,
                                  isoslab_depth_chunk *chunk);
void isoslab_release_images(isoslab_conveyor *conveyor, const isoslab_depth_chunk *chunk);
/* Waits until the chunk's output and sums may be filled in. */
isoslab_status isoslab_await_output(isoslab_conveyor *conveyor, isoslab_worker *worker,
                                    const isoslab_depth_chunk *chunk);
void isoslab_submit_output(isoslab_conveyor *conveyor, const isoslab_depth_chunk *chunk);
/* Waits until everything is written. */
isoslab_status isoslab_await_end(isoslab_conveyor *conveyor, isoslab_worker *worker);

/* ---- host.c and gpu.c: what a worker needs, and its work until no chunk is left ---- */

void isoslab_state_host_sweep_needs(const isoslab_depth_job *job, const isoslab_worker *worker,
                                    uint64_t chunk_rows, isoslab_needs *needs);
isoslab_status isoslab_sweep_on_host(isoslab_conveyor *conveyor, isoslab_worker *worker,
                                     isoslab_block *const *blocks);
void isoslab_state_gpu_sweep_needs(const isoslab_depth_job *job, uint64_t chunk_rows,
                                   isoslab_needs *needs);
isoslab_status isoslab_sweep_on_gpu(isoslab_conveyor *conveyor, isoslab_worker *worker);

#endif
