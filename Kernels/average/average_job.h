/* The averaging of cells as its files see it.
 *
 * Each block is first averaged by itself, on a device (volumes.c, grids.c). The host then corrects
 * the points on the seams: those that blocks share (joins.c), and those that hang on a coarser
 * block's face (levels.c). Blocks of other ranks take part through post.c. */
#ifndef ISOSLAB_AVERAGE_JOB_H
#define ISOSLAB_AVERAGE_JOB_H

#include "isoslab_average.h"

#include "average/kernels.h"
#include "runtime/planner.h"
#include "runtime/system.h"

/* A caller's block, checked. */
typedef struct isoslab_source_block {
  bool is_volume;
  isoslab_volume volume;
  isoslab_lattice lattice;
  isoslab_unstructured grid;
  uint64_t point_count, cell_count;
  uint32_t type, stride, dimension;
  const void *values; /* from the chosen component on */
  const uint8_t *flags;
  void *averages;
} isoslab_source_block;

/* What all ranks know of a block. */
typedef struct isoslab_outline {
  double low[3], high[3];
  double tolerance; /* within which its points are taken to coincide with others */
  double cell_size; /* of an image whose axes are those of space; otherwise 0 */
  uint32_t rank, index, dimension, unused;
} isoslab_outline;

/* A list that grows within the host budget. */
typedef struct isoslab_list {
  size_t element_size;
  uint64_t count;
  isoslab_block *block;
} isoslab_list;

#define ISOSLAB_LIST_OF(type) ((isoslab_list){.element_size = sizeof(type)})

typedef struct isoslab_average_job {
  isoslab_context *context;
  isoslab_method method;
  isoslab_ranks ranks;
  isoslab_source_block *blocks;
  size_t block_count;
  double share_from, share_to; /* of the progress, for the running block */

  isoslab_list outlines;  /* of all ranks' blocks, with this rank's first */
  isoslab_list *outboxes; /* one for each rank */
  uint64_t held_bytes;
  bool is_over; /* all ranks know of a failure, or cannot be reached */
} isoslab_average_job;

/* Where a coarse cell meets a finer image. */
typedef struct isoslab_coarse_face {
  double low[3], high[3];
  double values[4]; /* at its corners, by the two axes that follow `axis` */
  uint32_t axis;
  uint32_t block; /* the finer one's index on its rank */
} isoslab_coarse_face;

extern const isoslab_program isoslab_average_program;

static inline uint64_t isoslab_grid_index(const isoslab_unstructured *grid, const void *indices,
                                          uint64_t at) {
  return (uint64_t)(grid->index_type == ISOSLAB_INT64 ? ISOSLAB_AT(int64_t, indices, at)
                                                      : ISOSLAB_AT(int32_t, indices, at));
}

static inline uint64_t isoslab_first_corner(const isoslab_unstructured *grid, uint64_t cell) {
  return grid->offsets ? isoslab_grid_index(grid, grid->offsets, cell)
                       : cell * (grid->connectivity_count / grid->cell_count);
}

static inline isoslab_term isoslab_cell_term(const isoslab_source_block *block, uint64_t cell) {
  return isoslab_term_at(block->type, block->values, cell * block->stride);
}

/* ---- average.c ---- */

isoslab_status isoslab_block_progress(const isoslab_average_job *job, isoslab_worker *worker,
                                      double done);
/* Sends a range of a block's values and flags to a GPU's buffers. */
void isoslab_upload_cells(isoslab_gpu *gpu, const isoslab_source_block *block, uint64_t first,
                          uint64_t count, void *values, void *flags);
/* Plans for the workload, with chunks to suit the block, and runs `work` on the one worker. */
isoslab_status isoslab_run_block(isoslab_average_job *job, const isoslab_source_block *block,
                                 isoslab_workload workload, isoslab_provision *provision,
                                 isoslab_status (*work)(isoslab_worker *worker, void *user));

/* ---- blocks.c ---- */

isoslab_status isoslab_adopt_block(isoslab_source_block *own, const isoslab_cell_block *given,
                                   isoslab_fault *fault);
void isoslab_place_point(const isoslab_source_block *block, uint64_t point, double position[3]);
/* The point at these indices of a volume, and the reverse. */
uint64_t isoslab_point_of(const isoslab_source_block *block, const uint32_t index[3]);
void isoslab_indices_of(const isoslab_source_block *block, uint64_t point, uint32_t index[3]);
isoslab_outline isoslab_outline_of(const isoslab_source_block *block);

/* ---- volumes.c and grids.c. Both work on context->workers, and fail in context->fault. ---- */

isoslab_status isoslab_average_volume(isoslab_average_job *job, const isoslab_source_block *block);
isoslab_status isoslab_average_grid(isoslab_average_job *job, const isoslab_source_block *block);

/* ---- post.c. After a failure, which stays in context->fault, lists no longer grow. ---- */

static inline void *isoslab_list_at(const isoslab_list *list, uint64_t index) {
  return list->block->data + index * list->element_size;
}

bool isoslab_reserve(isoslab_average_job *job, isoslab_list *list, uint64_t count);
void isoslab_append(isoslab_average_job *job, isoslab_list *list, const void *element);
void isoslab_clear_list(isoslab_average_job *job, isoslab_list *list);
void isoslab_post(isoslab_average_job *job, uint32_t rank, const void *element, size_t size);
/* All ranks call this together. It gives each what it has posted to itself, followed by what the
 * others have. If any rank has failed, it fails on all. Clear the inbox whatever the outcome. */
isoslab_status isoslab_deliver(isoslab_average_job *job, isoslab_list *inbox);
/* Makes one rank's failure that of all. */
isoslab_status isoslab_agree_on_failure(isoslab_average_job *job);

/* ---- joins.c and levels.c. All ranks call them together. ---- */

/* The blocks of any rank that a block of this one may share points with, as isoslab_outline. */
void isoslab_list_neighbours(isoslab_average_job *job, size_t block, isoslab_list *neighbours);
isoslab_status isoslab_join_blocks(isoslab_average_job *job);
/* Adds to `faces` those that this rank's blocks hang on. */
isoslab_status isoslab_join_levels(isoslab_average_job *job, isoslab_list *faces);
/* The value at (u, v), each from 0 to 1. */
double isoslab_face_value(const isoslab_coarse_face *face, isoslab_method method, double u,
                          double v);

/* ---- seams.c ---- */

isoslab_status isoslab_keep_seams(const isoslab_average_job *job, const isoslab_list *faces,
                                  isoslab_seams **seams);

#endif
