/* Checks a caller's volume against the limits, before anything large is allocated. */
#include "volume/inputs.h"

#include <inttypes.h>
#include <stdbool.h>

static isoslab_status check_extent(isoslab_volume *volume, isoslab_fault *fault) {
  if (!volume->whole_dims[0] && !volume->whole_dims[1] && !volume->whole_dims[2]) {
    memcpy(volume->whole_dims, volume->dims, sizeof volume->dims);
    memcpy(volume->whole_start, volume->start, sizeof volume->start);
  }
  for (int axis = 0; axis < 3; axis++) {
    int64_t length = volume->dims[axis], whole_length = volume->whole_dims[axis];
    int64_t start = volume->start[axis], whole_start = volume->whole_start[axis];
    if (length < 0 || length > ISOSLAB_MAX_AXIS_LENGTH || whole_length > ISOSLAB_MAX_AXIS_LENGTH)
      return ISOSLAB_FAIL(fault, length < 0 ? ISOSLAB_ERROR_ARGUMENT : ISOSLAB_ERROR_LIMIT,
                          "the %c axis has %" PRId64 " samples; it may have from 0 to %" PRId64,
                          "xyz"[axis], length < 0 || length > whole_length ? length : whole_length,
                          ISOSLAB_MAX_AXIS_LENGTH);
    if (start < -ISOSLAB_INDEX_LIMIT || start > ISOSLAB_INDEX_LIMIT ||
        whole_start < -ISOSLAB_INDEX_LIMIT || whole_start > ISOSLAB_INDEX_LIMIT)
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_LIMIT, "the %c extent starts beyond 2^52",
                          "xyz"[axis]);
    if (length > 0 && (start < whole_start || start - whole_start + length > whole_length))
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                          "the piece's %c extent, %" PRId64 " samples from %" PRId64
                          ", is not within the whole, %" PRId64 " from %" PRId64,
                          "xyz"[axis], length, start, whole_length, whole_start);
  }
  int64_t slice = volume->dims[0] * volume->dims[1];
  if (slice > ISOSLAB_MAX_SLICE_SAMPLES || slice * volume->dims[2] > ISOSLAB_MAX_SAMPLES)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_LIMIT,
                        "the volume is %" PRId64 " x %" PRId64 " x %" PRId64
                        "; the limits are 2^32 samples in a slice and 2^48 in all",
                        volume->dims[0], volume->dims[1], volume->dims[2]);
  return ISOSLAB_OK;
}

isoslab_status isoslab_check_volume_data(const isoslab_volume *volume, isoslab_fault *fault) {
  if (volume->is_on_device && (volume->read || volume->component_count > 1))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "samples on a device must have one component, and no read function");
  ISOSLAB_TRY(isoslab_check_tuples(volume->samples, volume->type, volume->component_count,
                                   "the samples", fault));
  ISOSLAB_TRY(isoslab_check_component(volume->component, volume->component_count, fault));
  bool is_empty = !volume->dims[0] || !volume->dims[1] || !volume->dims[2];
  if (!is_empty && !volume->samples == !volume->read)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the volume needs either samples or a read function, and has %s",
                        volume->samples ? "both" : "neither");
  if (volume->read && (volume->point_flags || volume->cell_flags || volume->point_array_count ||
                       volume->cell_array_count || volume->coordinates[0] || volume->positions))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "a volume with a read function cannot have flags, arrays or positions");
  return ISOSLAB_OK;
}

isoslab_status isoslab_adopt_extent(isoslab_volume *own, const isoslab_volume *given,
                                    isoslab_fault *fault) {
  *own = isoslab_volume_defaults();
  ISOSLAB_TRY(isoslab_adopt_struct(own, sizeof *own, given,
                                   ISOSLAB_SIZE_THROUGH(isoslab_volume, is_on_device), "volume",
                                   fault));
  return check_extent(own, fault);
}
