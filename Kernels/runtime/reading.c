#include "runtime/reading.h"

#include <inttypes.h>

isoslab_status isoslab_read_slices(const isoslab_volume *volume, int64_t first, int64_t count,
                                   void *samples, isoslab_fault *fault) {
  isoslab_status status = volume->read(volume->read_user, first, count, samples);
  if (status != ISOSLAB_OK)
    isoslab_record_fault(fault, status, "slices %" PRId64 " to %" PRId64 " could not be read",
                         first, first + count - 1);
  return status;
}
