/* Gives a volume's slices in batches, which a thread reads ahead if they are not in memory. */
#ifndef ISOSLAB_SLICE_READER_H
#define ISOSLAB_SLICE_READER_H

#include "runtime/ring.h"

/* Slices count from the volume's first. */
typedef struct isoslab_slice_reader {
  const isoslab_volume *volume;
  int64_t end, batch_length;
  char *buffers[2]; /* each for a batch, if the volume has a read function */

  int64_t begin; /* the first slice that was asked for */
  int64_t batch_in_use;
  bool is_reading; /* the ring is open */
  isoslab_ring ring;
} isoslab_slice_reader;

/* The elements from one sample of the volume's slices to the next. */
static inline size_t isoslab_sample_stride(const isoslab_volume *volume) {
  return volume->read ? 1 : (size_t)volume->component_count;
}

/* Before the first call, set the members above `begin` and zero the others. `first` must never be
 * less than in the call before. *count is reduced to the slices that lie together at *samples,
 * which are valid until the next call. */
isoslab_status isoslab_slice_reader_get(isoslab_slice_reader *reader, isoslab_worker *worker,
                                        int64_t first, int64_t *count, const char **samples);
void isoslab_slice_reader_close(isoslab_slice_reader *reader);

#endif
