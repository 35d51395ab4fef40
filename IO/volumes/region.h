/* The samples that a read wants and the place where they go. Decoders hand over what they decode
 * and this keeps the wanted part, so none of them needs a buffer for a whole slice. */
#ifndef ISOSLAB_IO_REGION_H
#define ISOSLAB_IO_REGION_H

#include "common/input_file.h"
#include "platform/machine.h"

typedef struct source_region {
  int64_t time_step;
  int64_t first[3], count[3], rate[3];
  int64_t dims[3]; /* of the whole volume */
  size_t sample_size;
  uint8_t *samples;
} source_region;

static inline int64_t region_last(const source_region *region, int axis) {
  return region->first[axis] + (region->count[axis] - 1) * region->rate[axis];
}

static inline bool region_spans(const source_region *region, int axis) {
  return region->count[axis] == region->dims[axis];
}

static inline size_t region_sample_count(const source_region *region) {
  return (size_t)(region->count[0] * region->count[1] * region->count[2]);
}

/* The number of its first slice among the slices of all time steps. */
static inline int64_t region_plane(const source_region *region) {
  return region->time_step * region->dims[2] + region->first[2];
}

/* Some of its slices (axis 2), or some rows of its only slice (axis 1). */
source_region region_part(const source_region *region, int axis, int64_t first, int64_t count);
/* How many wanted indices lie below `index`. */
int64_t region_count_below(const source_region *region, int axis, int64_t index);
/* Whether it wants any of the `count` indices from `first` on. */
bool region_wants(const source_region *region, int axis, int64_t first, int64_t count);

/* These two are for a region of one slice. */
/* Where whole rows can be decoded in place; NULL unless it wants all of their samples. */
uint8_t *region_rows(const source_region *region, int64_t y, int64_t row_count);
/* Keeps the wanted ones of the `count` samples that start at (x, y). */
void region_put(const source_region *region, int64_t x, int64_t y, int64_t count,
                const uint8_t *samples);

/* The size of the buffer through which rows pass in bands. */
#define REGION_BAND_BYTES (128 * 1024)

/* Stored samples with no gaps, x fastest. `fetch` is asked for rising offsets. */
typedef struct packed_samples {
  isoslab_status (*fetch)(void *user, uint64_t offset, size_t size, void *bytes,
                          isoslab_fault *fault);
  void *user;
  uint64_t offset; /* of the region's first slice */
  bool swapped;    /* in the other byte order than the host's */
} packed_samples;

packed_samples packed_samples_in_file(input_file *file, uint64_t offset, bool swapped);
isoslab_status region_fetch(const source_region *region, const packed_samples *stored,
                            isoslab_fault *fault);
/* The memory that region_fetch() may take. */
uint64_t region_fetch_bytes(int64_t width, size_t sample_size);

void region_swap_bytes(uint8_t *bytes, size_t count, size_t size);

#endif
