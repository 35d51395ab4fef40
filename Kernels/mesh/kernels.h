/* The kernels of the mesh stages, for CUDA and OpenCL. Each program that makes meshes includes
 * this, so that the stages run in its module. */
#ifndef ISOSLAB_MESH_KERNELS_H
#define ISOSLAB_MESH_KERNELS_H

#include "mesh/part.h"
#include "mesh/range_kernels.h"
#include "runtime/scan_kernels.h"
#include "volume/reals.h"

/* Some of the kept elements of one of a part's arrays, on their way to the mesh. */
typedef struct isoslab_part_copy {
  uint64_t first, count, id_base;
  uint64_t start;      /* of a point array, in the part's memory */
  uint32_t word_count; /* of 32 bits, in each of that array's elements */
  uint32_t has_wide_ids;
} isoslab_part_copy;

#if ISOSLAB_ON_GPU

#define ISOSLAB_DEFINE_PART_KERNEL(step)                                                           \
  ISOSLAB_KERNEL void part_##step(isoslab_part_layout layout, ISOSLAB_GLOBAL uint8_t *memory,      \
                                  uint64_t count) {                                                \
    if (isoslab_item() < count)                                                                    \
      isoslab_##step(&layout, memory, isoslab_item());                                             \
  }
ISOSLAB_PART_STEPS(ISOSLAB_DEFINE_PART_KERNEL)

/* A work item copies one word. */
ISOSLAB_KERNEL void copy_part_points(isoslab_part_layout layout, ISOSLAB_GLOBAL uint8_t *memory,
                                     isoslab_part_copy copy, ISOSLAB_GLOBAL uint32_t *output) {
  const isoslab_part_layout *part = &layout;
  uint32_t word = (uint32_t)isoslab_item();
  uint64_t point = copy.first + word / copy.word_count;
  if (point >= copy.first + copy.count)
    return;
  if (part->may_have_dropped)
    point = ISOSLAB_PART_ARRAY(uint32_t, KEPT_POINTS)[point];
  output[word] =
      ISOSLAB_AT(uint32_t, memory + copy.start, point * copy.word_count + word % copy.word_count);
}

/* A work item copies one id. */
ISOSLAB_KERNEL void copy_part_triangles(isoslab_part_layout layout, ISOSLAB_GLOBAL uint8_t *memory,
                                        isoslab_part_copy copy, ISOSLAB_GLOBAL uint8_t *output) {
  uint32_t at = (uint32_t)isoslab_item();
  if (at < 3 * copy.count)
    isoslab_store_id(output, copy.has_wide_ids, at,
                     copy.id_base +
                         isoslab_kept_corner(&layout, memory, copy.first + at / 3, at % 3));
}

#endif
#endif
