/* Gives a volume's slices in batches, which a thread reads ahead if they are not in memory. */
#ifndef ISOSLAB_INTAKE_H
#define ISOSLAB_INTAKE_H

#include "runtime/context.h"

/* Slices count from the volume's first. */
typedef struct isoslab_intake {
  const isoslab_volume *volume;
  int64_t end, batch_length;
  char *buffers[2]; /* each for a batch, if the volume has a read function */

  int64_t begin; /* the first slice that was asked for */
  isoslab_thread reader;
  bool has_reader;
  isoslab_mutex mutex; /* guards what follows */
  isoslab_condition changed;
  int64_t read_count, batch_in_use;
  bool is_stopped;
  isoslab_fault fault;
} isoslab_intake;

/* The elements from one sample of the volume's slices to the next. */
static inline size_t isoslab_sample_stride(const isoslab_volume *volume) {
  return volume->read ? 1 : (size_t)volume->component_count;
}

/* The members before `begin` must be set, and the others zero. `first` never falls. It cuts *count
 * down to the slices that follow *samples in memory, which are valid until the next call. */
isoslab_status isoslab_intake_get(isoslab_intake *intake, isoslab_worker *worker, int64_t first,
                                  int64_t *count, const char **samples);
void isoslab_intake_close(isoslab_intake *intake);

#endif
