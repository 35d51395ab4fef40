/* Decodes compressed chunks on several threads. Chunks are thicker than many reads, so they are
 * decoded into a window of whole layers, from which the reads are served. */
#include "volumes/hdf5/hdf5_dataset.h"
#include "volumes/hdf5/hdf5_filters.h"

#include <stdlib.h>

#if H5_VERSION_GE(1, 10, 3)

struct hdf5_inflater {
  hdf5_filter filter;
  bool is_shuffled, swapped;
  size_t chunk_size;
  int64_t layer_limit;
  source_region window; /* empty until filled */
};

/* No codec expands a chunk beyond this. */
static size_t largest_stored_size(size_t chunk_size) {
  return chunk_size + chunk_size / 32 + 64;
}

/* The chunk's bytes as stored; NULL if it was never written or skipped a filter. */
static uint8_t *read_stored_chunk(const hdf5_dataset *hdf5, const source_region *chunk,
                                  hsize_t *size) {
  source_region corner = *chunk;
  corner.time_step -= corner.time_step % hdf5->shape.chunk[3];
  const container_slab slab = container_slab_of(&hdf5->shape, &corner);
  hsize_t start[CONTAINER_MAX_RANK];
  for (int axis = 0; axis < hdf5->shape.rank; ++axis)
    start[axis] = slab.start[axis];
  uint8_t *bytes = NULL;
  uint32_t skipped_filters = 0;
  hdf5_enter();
  if (H5Dget_chunk_storage_size(hdf5->dataset, start, size) >= 0 && *size &&
      *size <= largest_stored_size(hdf5->inflater->chunk_size))
    bytes = malloc(*size);
  if (bytes && (H5Dread_chunk(hdf5->dataset, H5P_DEFAULT, start, &skipped_filters, bytes) < 0 ||
                skipped_filters)) {
    free(bytes);
    bytes = NULL;
  }
  hdf5_leave();
  return bytes;
}

/* Shuffling stores the first bytes of all samples, then all second bytes, and so on. */
static void unshuffle(const uint8_t *restrict shuffled, size_t count, size_t size,
                      uint8_t *restrict samples) {
  for (size_t byte = 0; byte < size; ++byte)
    for (size_t i = 0; i < count; ++i)
      samples[i * size + byte] = shuffled[byte * count + i];
}

/* `bytes` has room for two chunks. Returns the samples of the chunk's time step, or NULL. */
static uint8_t *inflate_chunk(const hdf5_dataset *hdf5, const source_region *chunk,
                              uint8_t *bytes) {
  const hdf5_inflater *inflater = hdf5->inflater;
  hsize_t stored_size = 0;
  const size_t size = inflater->chunk_size;
  uint8_t *stored = read_stored_chunk(hdf5, chunk, &stored_size);
  const bool is_whole =
      stored && hdf5_filter_decode(&inflater->filter, stored, stored_size, bytes, size);
  free(stored);
  if (!is_whole)
    return NULL;
  if (inflater->is_shuffled) {
    unshuffle(bytes, size / chunk->sample_size, chunk->sample_size, bytes + size);
    bytes += size;
  }
  if (inflater->swapped)
    region_swap_bytes(bytes, size / chunk->sample_size, chunk->sample_size);
  return bytes + chunk->time_step % hdf5->shape.chunk[3] * (size / hdf5->shape.chunk[3]);
}

/* `samples` is an array whose x and y lengths are `lengths`. */
static void put_chunk(const source_region *window, const source_region *chunk,
                      const uint8_t *samples, const int64_t *lengths) {
  for (int64_t z = 0; z < chunk->count[2]; ++z) {
    const source_region slice = region_part(window, 2, chunk->first[2] - window->first[2] + z, 1);
    for (int64_t y = 0; y < chunk->count[1]; ++y)
      region_put(&slice, chunk->first[0], chunk->first[1] + y, chunk->count[0],
                 samples + (z * lengths[1] + y) * lengths[0] * chunk->sample_size);
  }
}

static int64_t chunks_along(const hdf5_dataset *hdf5, const source_region *window, int axis) {
  return (window->count[axis] - 1) / hdf5->shape.chunk[axis] + 1;
}

static isoslab_status fill_chunk(void *user, int64_t task, isoslab_fault *fault) {
  const isoslab_source *source = user;
  const hdf5_dataset *hdf5 = source->reader.state;
  const source_region *window = &hdf5->inflater->window;
  source_region chunk = *window;
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t offset = task % chunks_along(hdf5, window, axis) * hdf5->shape.chunk[axis];
    task /= chunks_along(hdf5, window, axis);
    chunk.first[axis] += offset;
    chunk.count[axis] = IO_MIN(hdf5->shape.chunk[axis], window->count[axis] - offset);
  }
  chunk.samples = malloc(2 * hdf5->inflater->chunk_size);
  if (!chunk.samples)
    return FAIL_MEMORY(fault, source->files.items[0]);
  /* Whatever is unusual, fill values and damage included, is left to the library. */
  const uint8_t *samples = inflate_chunk(hdf5, &chunk, chunk.samples);
  const isoslab_status status = samples ? ISOSLAB_OK : hdf5_read_region(source, &chunk, fault);
  if (!status)
    put_chunk(window, &chunk, samples ? samples : chunk.samples,
              samples ? hdf5->shape.chunk : chunk.count);
  free(chunk.samples);
  return status;
}

static bool window_holds(const source_region *window, const source_region *slice) {
  for (int axis = 0; axis < 3; ++axis)
    if (slice->first[axis] < window->first[axis] ||
        region_last(slice, axis) > region_last(window, axis))
      return false;
  return window->time_step == slice->time_step;
}

/* Moves the window to the layer of chunks that holds the slice. If a layer has few chunks, the
 * window takes the following layers too. */
static isoslab_status move_window(const isoslab_source *source, const source_region *slice,
                                  isoslab_fault *fault) {
  const hdf5_dataset *hdf5 = source->reader.state;
  source_region *window = &hdf5->inflater->window;
  const int64_t layer_count =
      slice->rate[2] > hdf5->shape.chunk[2] ? 1 : hdf5->inflater->layer_limit;
  int64_t task_count = 1;
  window->time_step = slice->time_step;
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t length = hdf5->shape.chunk[axis];
    const int64_t end =
        (region_last(slice, axis) / length + (axis == 2 ? layer_count : 1)) * length;
    window->first[axis] = slice->first[axis] / length * length;
    window->count[axis] = IO_MIN(end, window->dims[axis]) - window->first[axis];
    task_count *= chunks_along(hdf5, window, axis);
  }
  const isoslab_status status = isoslab_run_tasks(source->team, source_thread_count(source),
                                                  task_count, fill_chunk, (void *)source, fault);
  if (status)
    window->count[2] = 0;
  return status;
}

static isoslab_status read_through_window(const isoslab_source *source, const source_region *region,
                                          isoslab_fault *fault) {
  const hdf5_dataset *hdf5 = source->reader.state;
  const source_region *window = &hdf5->inflater->window;
  for (int64_t z = 0; z < region->count[2]; ++z) {
    const source_region slice = region_part(region, 2, z, 1);
    if (!window_holds(window, &slice))
      ISOSLAB_TRY(move_window(source, &slice, fault));
    const source_region held = region_part(window, 2, slice.first[2] - window->first[2], 1);
    for (int64_t y = 0; y < held.count[1]; ++y)
      region_put(&slice, held.first[0], held.first[1] + y, held.count[0],
                 region_part(&held, 1, y, 1).samples);
  }
  return ISOSLAB_OK;
}

void hdf5_try_inflater(isoslab_source *source, hid_t properties, bool swapped) {
  hdf5_dataset *hdf5 = source->reader.state;
  const int filter_count = H5Pget_nfilters(properties);
  const bool is_shuffled =
      filter_count == 2 && hdf5_filter_at(properties, 0).id == H5Z_FILTER_SHUFFLE;
  if (filter_count != 1 && !is_shuffled)
    return;
  const hdf5_filter filter = hdf5_filter_at(properties, filter_count - 1);
  const block_codec *codec = hdf5_filter_codec(&filter);
  if (!codec || !codec->decode)
    return;
  const int64_t *dims = source->info.dims;
  const size_t sample_size = isoslab_type_size(source->info.type);
  const container_cache layer = container_plan_cache(source, &hdf5->shape, sample_size, true);
  if (!layer.holds_layer)
    return;
  source_reader reader = source->reader;
  source->reader.split = SPLIT_OWN;
  source->reader.thread_bytes = 2 * layer.chunk_size + largest_stored_size(layer.chunk_size) +
                                IO_MIN(codec->working_bytes, 3 * layer.chunk_size);
  /* Enough layers to give each thread two chunks. */
  const uint64_t wanted = 2 * source_thread_count(source) * layer.chunk_size;
  const int64_t layer_limit =
      (int64_t)IO_MAX(1, IO_MIN(wanted, container_cache_limit(source)) / layer.size);
  const size_t window_size =
      IO_MIN(layer_limit * hdf5->shape.chunk[2], dims[2]) * dims[1] * dims[0] * sample_size;
  hdf5->inflater = malloc(sizeof *hdf5->inflater + window_size);
  if (!hdf5->inflater) {
    source->reader = reader;
    return;
  }
  *hdf5->inflater = (hdf5_inflater){filter,
                                    is_shuffled,
                                    swapped,
                                    layer.chunk_size,
                                    layer_limit,
                                    {.rate = {1, 1, 1},
                                     .dims = {dims[0], dims[1], dims[2]},
                                     .sample_size = sample_size,
                                     .samples = (uint8_t *)(hdf5->inflater + 1)}};
  source->reader.read = read_through_window;
  source->reader.shared_bytes += window_size;
}

#else

void hdf5_try_inflater(isoslab_source *source, hid_t properties, bool swapped) {
  (void)source;
  (void)properties;
  (void)swapped;
}

#endif
