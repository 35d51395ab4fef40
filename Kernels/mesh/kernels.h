/* The kernels of the mesh stages, for CUDA and OpenCL. Each program that makes meshes includes
 * this, so that the stages run in its module. */
#ifndef ISOSLAB_MESH_KERNELS_H
#define ISOSLAB_MESH_KERNELS_H

#include "mesh/range_kernels.h"
#include "volume/reals.h"

/* Some elements of one of a part's arrays, on their way to the mesh. */
typedef struct isoslab_part_copy {
  uint64_t first, count, id_base;
  uint64_t start;      /* of the array, in the part's memory */
  uint32_t word_count; /* of 32 bits, in each of that array's elements */
  uint32_t has_wide_ids;
} isoslab_part_copy;

#if ISOSLAB_ON_GPU

/* A work item copies one word. */
ISOSLAB_KERNEL void copy_part_points(ISOSLAB_GLOBAL uint8_t *memory, isoslab_part_copy copy,
                                     ISOSLAB_GLOBAL uint32_t *output) {
  uint32_t word = (uint32_t)isoslab_item();
  if (word < copy.count * copy.word_count)
    output[word] = ISOSLAB_AT(uint32_t, memory + copy.start, copy.first * copy.word_count + word);
}

/* A work item copies one id. */
ISOSLAB_KERNEL void copy_part_triangles(ISOSLAB_GLOBAL uint8_t *memory, isoslab_part_copy copy,
                                        ISOSLAB_GLOBAL uint8_t *output) {
  uint32_t at = (uint32_t)isoslab_item();
  if (at < 3 * copy.count)
    isoslab_store_id(output, copy.has_wide_ids, at,
                     copy.id_base + ISOSLAB_AT(uint32_t, memory + copy.start, 3 * copy.first + at));
}

#endif
#endif
