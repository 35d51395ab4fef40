/* Finds the ranges of a mesh's arrays while they are made, if the options ask for that.
 *
 * Whoever fills elements of a column notes them, once each and while they are still in a cache.
 * A column with elements that nobody noted has no ranges. What an algorithm emits for the stages is
 * passed over, since those may still change it. */
#ifndef ISOSLAB_MESH_RANGES_H
#define ISOSLAB_MESH_RANGES_H

#include "mesh/builder.h"
#include "runtime/planner.h"

/* Call once the builder has its columns. `arrays` is as for isoslab_builder_init(). */
isoslab_status isoslab_start_ranges(isoslab_builder *builder, const isoslab_array *arrays);
void isoslab_checkpoint_ranges(isoslab_builder *builder);
void isoslab_rewind_ranges(isoslab_builder *builder);
/* Hands the ranges over to the mesh, which has its arrays by now. */
void isoslab_finish_ranges(isoslab_builder *builder, isoslab_whole_mesh *whole);

/* These take elements [at, at + count) of the columns on the host, from any thread. */
void isoslab_note_ranges(const isoslab_builder *builder, size_t column, uint64_t at,
                         uint64_t count);
/* Notes points, normals and gradients. */
void isoslab_note_point_ranges(const isoslab_builder *builder, uint64_t at, uint64_t count);
/* Notes elements that are all equal. */
void isoslab_note_constant(const isoslab_builder *builder, size_t column, uint64_t at,
                           uint64_t count);

/* Adds to a GPU worker's needs the fifth buffer from the end, where its kernels collect ranges. */
void isoslab_state_range_needs(const isoslab_builder *builder, isoslab_needs *needs);
/* Queues a kernel on `count` elements of a column that lie in a buffer from `offset` on. */
void isoslab_note_gpu_ranges(const isoslab_builder *builder, isoslab_gpu *gpu, size_t column,
                             uint64_t count, void *buffer, uint64_t offset);
/* Waits for the worker's kernels, and takes what they have noted. Call it before the worker's
 * buffers change, and before a checkpoint. */
isoslab_status isoslab_collect_ranges(const isoslab_builder *builder, isoslab_worker *worker);

#endif
