/* The copy of a mesh that a GPU keeps for drawing, under the options' mesh_handle.
 *
 * Each piece is copied on the GPU while it is downloaded. The copy is made only by one job on one
 * GPU, and is given up without a failure whenever it cannot be had. */
#ifndef ISOSLAB_MESH_DEVICE_COPY_H
#define ISOSLAB_MESH_DEVICE_COPY_H

#include "mesh/builder.h"

/* In a new builder. The context lets go of the copy that it has kept. */
isoslab_status isoslab_start_device_copy(isoslab_builder *builder);
/* Before a batch is stored. `counts` are the mesh's with it. */
void isoslab_grow_device_copy(const isoslab_builder *builder, isoslab_worker *worker,
                              const uint64_t counts[2], double share_done);
/* For elements [at, at + count) of a column, which the kernels queued so far leave in `buffer`. */
void isoslab_add_to_device_copy(const isoslab_builder *builder, size_t column, uint64_t at,
                                uint64_t count, void *buffer, uint64_t offset);
/* The workers must be drained, here and for the next. Call it before a new plan is made. */
void isoslab_drop_device_copy(const isoslab_builder *builder);
/* Has the GPU keep the arrays that are complete. */
void isoslab_keep_device_copy(const isoslab_builder *builder);

#endif
