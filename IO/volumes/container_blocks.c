/* Reads a region in blocks of whole chunks. HDF5 keeps several KiB for each chunk that one call
 * touches, which for small chunks is more than their samples. Blocks also bring an array whose axes
 * are stored in another order into x, y, z order. */
#include "volumes/container.h"

#include <stdlib.h>

#define MOST_CHUNKS 256
#define BLOCK_BYTES (1024 * 1024)

/* The roles x, y and z from the fastest in the file to the slowest. */
static void find_order(const container_shape *shape, int order[3]) {
  int count = 0;
  for (int axis = shape->rank - 1; axis >= -1; --axis)
    for (int role = 0; role < 3; ++role)
      if (shape->axis_of[role] == axis)
        order[count++] = role;
}

static bool is_stored_in_order(const container_shape *shape) {
  int previous = shape->rank;
  for (int role = 0; role < 3; ++role) {
    if (shape->axis_of[role] > previous)
      return false;
    if (shape->axis_of[role] >= 0)
      previous = shape->axis_of[role];
  }
  return true;
}

static int64_t chunks_along(const container_shape *shape, const source_region *region, int role) {
  const int64_t length = shape->chunk[role];
  return region_last(region, role) / length - region->first[role] / length + 1;
}

/* A block's lengths, in the array's samples. */
static void plan_block(const container_shape *shape, const source_region *region,
                       const int order[3], int64_t lengths[3]) {
  int64_t chunk_room = shape->is_chunked ? MOST_CHUNKS : INT64_MAX;
  const int64_t layer = chunks_along(shape, region, 0) * chunks_along(shape, region, 1);
  /* Whole slices in order need no buffer. */
  int64_t byte_room = is_stored_in_order(shape) && layer <= chunk_room
                          ? INT64_MAX
                          : BLOCK_BYTES / (int64_t)region->sample_size;
  for (int role = 0; role < 3; ++role)
    byte_room /= shape->chunk[role];
  for (int i = 0; i < 3; ++i) {
    const int role = order[i];
    const int64_t room = IO_MAX(1, IO_MIN(chunk_room, byte_room));
    const int64_t count = IO_MIN(room, chunks_along(shape, region, role));
    lengths[role] = count * shape->chunk[role];
    chunk_room /= count;
    byte_room /= count;
  }
}

/* Sets one axis of `block` to the wanted samples from number `done` up to the end of the block
 * that holds it. */
static void cut_block(const container_shape *shape, const source_region *region, int role,
                      int64_t length, int64_t done, source_region *block) {
  const int64_t first = region->first[role] + done * region->rate[role];
  const int64_t end = first - first % shape->chunk[role] + length;
  block->first[role] = first;
  block->count[role] =
      IO_MIN(region->count[role] - done, (end - 1 - first) / region->rate[role] + 1);
}

/* `corner` is where the block's first sample belongs among the region's. */
static void scatter(const source_region *block, const int order[3], const source_region *region,
                    uint8_t *corner) {
  const size_t size = region->sample_size;
  int64_t strides[3] = {0}, stride = 1;
  for (int i = 0; i < 3; ++i) {
    strides[order[i]] = stride;
    stride *= block->count[order[i]];
  }
  for (int64_t z = 0; z < block->count[2]; ++z)
    for (int64_t y = 0; y < block->count[1]; ++y)
      isoslab_gather(corner + (z * region->count[1] + y) * region->count[0] * size,
                     block->samples + (z * strides[2] + y * strides[1]) * size, block->count[0],
                     size, strides[0]);
}

isoslab_status container_read(const isoslab_source *source, const container_shape *shape,
                              container_fetch fetch, const source_region *region,
                              isoslab_fault *fault) {
  const bool is_in_order = is_stored_in_order(shape);
  if (is_in_order && !shape->is_chunked)
    return fetch(source, region, fault);
  int order[3] = {0};
  int64_t lengths[3] = {1, 1, 1}, done[3] = {0};
  find_order(shape, order);
  plan_block(shape, region, order, lengths);
  source_region block = *region;
  uint8_t *buffer = NULL;
  isoslab_status status = ISOSLAB_OK;
  while (!status && done[2] < region->count[2]) {
    size_t buffer_size = region->sample_size;
    for (int role = 0; role < 3; ++role) {
      cut_block(shape, region, role, lengths[role], done[role], &block);
      buffer_size *= (size_t)IO_MIN(lengths[role], region->count[role]);
    }
    uint8_t *corner =
        region->samples +
        ((done[2] * region->count[1] + done[1]) * region->count[0] + done[0]) * region->sample_size;
    const bool is_direct =
        is_in_order && block.count[0] == region->count[0] && block.count[1] == region->count[1];
    if (!is_direct && !buffer && !(buffer = malloc(buffer_size)))
      return FAIL_MEMORY(fault, source->files.items[0]);
    block.samples = is_direct ? corner : buffer;
    status = fetch(source, &block, fault);
    if (!status && !is_direct)
      scatter(&block, order, region, corner);
    for (int role = 0; (done[role] += block.count[role]) == region->count[role] && role < 2; ++role)
      done[role] = 0;
  }
  free(buffer);
  return status;
}
