/* Passes chunks of rows from a reading thread to the workers, and from them to a writing thread.
 * Chunks are read, taken and written in order. */
#ifndef ISOSLAB_DEPTH_CHUNKS_H
#define ISOSLAB_DEPTH_CHUNKS_H

#include "depth/depth_job.h"
#include "runtime/ring.h"

/* The shared blocks of the plan. */
enum {
  ISOSLAB_DEPTH_FRAMES,
  ISOSLAB_DEPTH_PROFILE,
  ISOSLAB_DEPTH_INPUT,
  ISOSLAB_DEPTH_OUTPUT,
  ISOSLAB_DEPTH_SUMS
};

typedef struct isoslab_chunks {
  isoslab_depth_job *job;
  isoslab_block *const *blocks;
  uint64_t chunk_rows, chunk_count, input_slot_count, output_slot_count;
  isoslab_ring input, output;
} isoslab_chunks;

void isoslab_state_chunk_needs(const isoslab_depth_job *job, uint64_t chunk_rows,
                               size_t worker_count, isoslab_needs *needs);
/* Close it whatever the outcome. */
isoslab_status isoslab_chunks_open(isoslab_chunks *chunks, isoslab_depth_job *job,
                                   isoslab_context *context, const isoslab_provision *provision);
void isoslab_chunks_close(isoslab_chunks *chunks);
/* Reads and writes no further, and wakes all who wait. */
void isoslab_chunks_stop(isoslab_chunks *chunks);

/* Gives the next chunk with its images, or none if none is left. A worker that holds an earlier
 * chunk must not wait, since others may be waiting for that one; it gets none if none is ready. */
isoslab_status isoslab_take_chunk(isoslab_chunks *chunks, isoslab_worker *worker, bool wait,
                                  isoslab_depth_chunk *chunk);
void isoslab_release_images(isoslab_chunks *chunks, const isoslab_depth_chunk *chunk);
/* Waits until the chunk's output and sums may be filled in. */
isoslab_status isoslab_await_output(isoslab_chunks *chunks, isoslab_worker *worker,
                                    const isoslab_depth_chunk *chunk);
void isoslab_submit_output(isoslab_chunks *chunks, const isoslab_depth_chunk *chunk);
/* Waits until everything is written. */
isoslab_status isoslab_await_end(isoslab_chunks *chunks, isoslab_worker *worker);

/* ---- host.c and gpu.c: what a worker needs, and its work until no chunk is left ---- */

void isoslab_state_host_sweep_needs(const isoslab_depth_job *job, const isoslab_worker *worker,
                                    uint64_t chunk_rows, isoslab_needs *needs);
isoslab_status isoslab_sweep_on_host(isoslab_chunks *chunks, isoslab_worker *worker,
                                     isoslab_block *const *blocks);
void isoslab_state_gpu_sweep_needs(const isoslab_depth_job *job, uint64_t chunk_rows,
                                   isoslab_needs *needs);
isoslab_status isoslab_sweep_on_gpu(isoslab_chunks *chunks, isoslab_worker *worker);

#endif
