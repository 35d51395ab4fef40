/* Finds where a scan stopped. A writer allocates chunks as it reaches them, so all chunks before
 * that place exist and none after it. A sparse mask does not show this pattern. */
#include "volumes/hdf5/hdf5_dataset.h"

#if H5_VERSION_GE(1, 10, 5)

static bool is_written(hid_t dataset, const hsize_t *corner) {
  hsize_t size = 0;
  return H5Dget_chunk_storage_size(dataset, corner, &size) >= 0 && size > 0;
}

/* Steps to the next chunk of a layer, or from one layer to the next. False after the last. */
static bool advance(const container_shape *shape, const hsize_t *chunk, bool by_layer,
                    hsize_t *corner) {
  for (int axis = shape->rank - 1; axis >= 0; --axis) {
    if ((axis == shape->axis_of[2] || axis == shape->axis_of[3]) != by_layer)
      continue;
    corner[axis] += chunk[axis];
    if (corner[axis] < shape->dims[axis])
      return true;
    corner[axis] = 0;
  }
  return false;
}

int64_t hdf5_find_stop(hid_t dataset, hid_t properties, const container_shape *shape) {
  hsize_t chunk[H5S_MAX_RANK], corner[H5S_MAX_RANK], seen = 0, written = 0;
  if (H5Pget_chunk(properties, H5S_MAX_RANK, chunk) != shape->rank)
    return -1;
  for (int axis = 0; axis < shape->rank; ++axis) {
    if (!chunk[axis] || !shape->dims[axis])
      return -1;
    corner[axis] = (shape->dims[axis] - 1) / chunk[axis] * chunk[axis];
  }
  if (is_written(dataset, corner))
    return -1;
  memset(corner, 0, sizeof corner);
  int64_t plane;
  hsize_t before;
  bool is_whole = true, has_more;
  do {
    plane = hdf5_plane_at(shape, corner);
    before = seen;
    do {
      const bool exists = is_written(dataset, corner);
      if (!exists && !plane)
        return -1;
      seen += exists;
      is_whole &= exists;
    } while (advance(shape, chunk, false, corner));
    has_more = advance(shape, chunk, true, corner);
  } while (is_whole && has_more);
  /* A last layer that lacks only some chunks has no unwritten slice. */
  if (!has_more && seen > before)
    return -1;
  SCOPED_ID space = H5Dget_space(dataset);
  return H5Dget_num_chunks(dataset, space, &written) >= 0 && written == seen ? plane : -1;
}

#else

int64_t hdf5_find_stop(hid_t dataset, hid_t properties, const container_shape *shape) {
  (void)dataset, (void)properties, (void)shape;
  return -1;
}

#endif

int64_t hdf5_plane_at(const container_shape *shape, const hsize_t *place) {
  const int z = shape->axis_of[2], time = shape->axis_of[3];
  return (int64_t)((time < 0 ? 0 : place[time] * container_length(shape, 2)) +
                   (z < 0 ? 0 : place[z]));
}
