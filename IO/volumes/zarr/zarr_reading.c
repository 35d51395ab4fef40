/* Decodes the chunks of a read on all threads. A read that ends within a layer of chunks goes
 * through a window of slices, so that the next one need not decode that layer again. */
#include "volumes/zarr/zarr_array.h"

#include "platform/memory.h"

#include <stdlib.h>

#define DEFAULT_WINDOW_LIMIT (UINT64_C(1) << 30)
#define COPY_BYTES ((size_t)1 << 20)
/* What a thread takes beside its chunk: a stack, and the fixed part of a codec's state. */
#define SMALL_STATE_BYTES (UINT64_C(256) << 10)

/* A thread borrows one for each chunk. Its pages are touched once, not at each read. */
typedef struct chunk_buffer {
  atomic_bool is_taken;
  uint8_t *bytes;
} chunk_buffer;

typedef struct zarr_reader {
  zarr_array array;
  source_region window; /* its samples are mapped on first use */
  size_t window_size, buffer_size;
  int64_t window_layers;
  int thread_count;
  chunk_buffer buffers[ISOSLAB_MAX_THREADS];
} zarr_reader;

typedef struct decoding {
  zarr_reader *reader;
  const source_region *region;
  int64_t first[3], count[3]; /* chunks, or the wanted samples where those lie further apart */
} decoding;

static bool is_sparse(const zarr_array *array, const source_region *region, int axis) {
  return region->rate[axis] >= array->axes[axis].chunk;
}

static void fill_row(uint8_t *row, int64_t count, const uint8_t *value, size_t size) {
  memcpy(row, value, size);
  for (size_t done = size, total = count * size; done < total; done *= 2)
    memcpy(row + done, row, IO_MIN(done, total - done));
}

/* `chunk` starts at `corner`. NULL stands for the fill value. */
static void scatter(const zarr_array *array, const source_region *region, const int64_t corner[3],
                    const uint8_t *chunk) {
  const zarr_axis *axes = array->axes;
  const size_t size = region->sample_size;
  int64_t begin[3], end[3], step[3];
  int64_t start = region->time_step % axes[ROLE_TIME].chunk * axes[ROLE_TIME].stride +
                  array->channel % axes[ROLE_CHANNEL].chunk * axes[ROLE_CHANNEL].stride;
  for (int axis = 0; axis < 3; ++axis) {
    begin[axis] = region_count_below(region, axis, corner[axis]);
    end[axis] = region_count_below(region, axis, corner[axis] + axes[axis].chunk);
    step[axis] = region->rate[axis] * axes[axis].stride;
    start += (region->first[axis] - corner[axis]) * axes[axis].stride;
  }
  const int64_t count = end[0] - begin[0];
  for (int64_t z = begin[2]; z < end[2] && count > 0; ++z)
    for (int64_t y = begin[1]; y < end[1]; ++y) {
      uint8_t *to =
          region->samples + ((z * region->count[1] + y) * region->count[0] + begin[0]) * size;
      const int64_t from = start + z * step[2] + y * step[1] + begin[0] * step[0];
      if (!chunk)
        fill_row(to, count, array->fill, size);
      else if (step[0] == 1)
        memcpy(to, chunk + from * size, count * size);
      else
        isoslab_gather(to, chunk + from * size, count, size, step[0]);
    }
}

static isoslab_status decode_one(void *user, int64_t task, isoslab_fault *fault) {
  const decoding *job = user;
  zarr_reader *reader = job->reader;
  const zarr_array *array = &reader->array;
  const source_region *region = job->region;
  int64_t corner[4] = {[ROLE_TIME] = region->time_step};
  for (int axis = 0; axis < 3; task /= job->count[axis++]) {
    const int64_t index = task % job->count[axis], chunk = array->axes[axis].chunk;
    corner[axis] = is_sparse(array, region, axis)
                       ? (region->first[axis] + index * region->rate[axis]) / chunk * chunk
                       : (job->first[axis] + index) * chunk;
  }
  int index = 0;
  while (atomic_exchange(&reader->buffers[index].is_taken, true))
    index = (index + 1) % reader->thread_count;
  chunk_buffer *buffer = &reader->buffers[index];
  if (!buffer->bytes)
    buffer->bytes = isoslab_map_memory(reader->buffer_size);
  bool is_stored = false;
  const isoslab_status status =
      buffer->bytes ? zarr_decode_chunk(array, corner, buffer->bytes, &is_stored, fault)
                    : FAIL_MEMORY(fault, array->folder);
  if (!status)
    scatter(array, region, corner, is_stored ? buffer->bytes : NULL);
  atomic_store(&buffer->is_taken, false);
  return status;
}

static isoslab_status decode_region(const isoslab_source *source, const source_region *region,
                                    isoslab_fault *fault) {
  decoding job = {.reader = source->reader.state, .region = region};
  const zarr_array *array = &job.reader->array;
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t chunk = array->axes[axis].chunk;
    job.first[axis] = region->first[axis] / chunk;
    job.count[axis] = is_sparse(array, region, axis)
                          ? region->count[axis]
                          : region_last(region, axis) / chunk - job.first[axis] + 1;
  }
  return isoslab_run_tasks(source->team, job.reader->thread_count,
                           job.count[0] * job.count[1] * job.count[2], decode_one, &job, fault);
}

static size_t slice_size(const source_region *region) {
  return (size_t)(region->count[0] * region->count[1]) * region->sample_size;
}

/* How many of the region's first slices the window holds. */
static int64_t held_slices(const source_region *window, const source_region *region) {
  const int64_t distance = region->first[2] - window->first[2];
  if (window->time_step != region->time_step ||
      memcmp(window->rate, region->rate, sizeof window->rate) != 0 ||
      memcmp(window->first, region->first, 2 * sizeof *window->first) != 0 ||
      memcmp(window->count, region->count, 2 * sizeof *window->count) != 0 || distance < 0 ||
      distance % region->rate[2])
    return 0;
  return IO_MAX(0, IO_MIN(window->count[2] - distance / region->rate[2], region->count[2]));
}

/* The window takes whole layers from the region's first slice on, as far as it has room. */
static isoslab_status move_window(const isoslab_source *source, const source_region *region,
                                  isoslab_fault *fault) {
  zarr_reader *reader = source->reader.state;
  source_region *window = &reader->window;
  uint8_t *samples = window->samples ? window->samples : isoslab_map_memory(reader->window_size);
  if (!samples)
    return FAIL_MEMORY(fault, reader->array.folder);
  const int64_t depth = reader->array.axes[ROLE_Z].chunk;
  const int64_t end = IO_MIN((region->first[2] / depth + reader->window_layers) * depth,
                             region_last(&source->selection, 2) + 1);
  *window = *region;
  window->samples = samples;
  window->count[2] = (int64_t)(reader->window_size / slice_size(region));
  window->count[2] = region_count_below(window, 2, end);
  const isoslab_status status = decode_region(source, window, fault);
  if (status)
    window->count[2] = 0;
  return status;
}

/* How many of the region's first slices to decode in place: all if nothing would be gained by the
 * window, and else its whole layers, if they keep the threads busy. */
static int64_t direct_slices(const isoslab_source *source, const source_region *region) {
  const zarr_reader *reader = source->reader.state;
  const int64_t depth = reader->array.axes[ROLE_Z].chunk;
  const int64_t next = region_last(region, 2) + region->rate[2];
  if (reader->window_size / slice_size(region) < 2 || !source->is_open ||
      next > region_last(&source->selection, 2))
    return region->count[2];
  const int64_t layer_count = next / depth - region->first[2] / depth;
  const int64_t whole = region_count_below(region, 2, next / depth * depth);
  if (layer_count >= reader->window_layers)
    return whole;
  return region->count[2] * slice_size(region) >= reader->window_size ? region->count[2] : 0;
}

typedef struct copying {
  uint8_t *to;
  const uint8_t *from;
  size_t size;
} copying;

static isoslab_status copy_piece(void *user, int64_t task, isoslab_fault *fault) {
  const copying *job = user;
  const size_t offset = (size_t)task * COPY_BYTES;
  (void)fault;
  memcpy(job->to + offset, job->from + offset, IO_MIN(COPY_BYTES, job->size - offset));
  return ISOSLAB_OK;
}

static void copy_from_window(const isoslab_source *source, const source_region *region,
                             int64_t count) {
  const zarr_reader *reader = source->reader.state;
  const source_region *window = &reader->window;
  const int64_t first = (region->first[2] - window->first[2]) / window->rate[2];
  copying job = {region->samples, window->samples + first * slice_size(window),
                 count * slice_size(window)};
  isoslab_run_tasks(source->team, reader->thread_count, (int64_t)((job.size - 1) / COPY_BYTES + 1),
                    copy_piece, &job, NULL);
}

static isoslab_status read_region(const isoslab_source *source, const source_region *region,
                                  isoslab_fault *fault) {
  const source_region *window = &((const zarr_reader *)source->reader.state)->window;
  for (int64_t done = 0, count; done < region->count[2]; done += count) {
    source_region rest = region_part(region, 2, done, region->count[2] - done);
    if ((count = held_slices(window, &rest))) {
      copy_from_window(source, &rest, count);
    } else if ((count = direct_slices(source, &rest))) {
      rest.count[2] = count;
      ISOSLAB_TRY(decode_region(source, &rest, fault));
    } else {
      ISOSLAB_TRY(move_window(source, &rest, fault));
    }
  }
  return ISOSLAB_OK;
}

static void close_reader(void *state) {
  zarr_reader *reader = state;
  for (int i = 0; i < reader->thread_count; ++i)
    isoslab_unmap_memory(reader->buffers[i].bytes, reader->buffer_size);
  isoslab_unmap_memory(reader->window.samples, reader->window_size);
  free((void *)reader->array.file_states);
  free(reader);
}

isoslab_status zarr_create_reader(isoslab_source *source, zarr_array **array) {
  zarr_reader *reader = calloc(1, sizeof *reader);
  if (!reader)
    return FAIL_MEMORY(&source->fault, NULL);
  source->reader = (source_reader){
      .read = read_region, .close = close_reader, .state = reader, .split = SPLIT_OWN};
  *array = &reader->array;
  return ISOSLAB_OK;
}

/* The window gets what one thread leaves of the allowance, but at most three quarters of it: a
 * layer that does not fit is decoded several times, which costs more than fewer threads do. */
void zarr_plan_reading(isoslab_source *source) {
  zarr_reader *reader = source->reader.state;
  const zarr_array *array = &reader->array;
  const zarr_axis *axes = array->axes;
  const block_codec *codec = array->codecs.compressor;
  reader->buffer_size = zarr_chunk_size(array) + zarr_packed_limit(array);
  source->reader.thread_bytes =
      reader->buffer_size +
      (codec ? IO_MIN(codec->working_bytes, 4 * reader->buffer_size + SMALL_STATE_BYTES) : 0);
  const uint64_t allowance = source->options.memory_bytes;
  const uint64_t spare =
      allowance - IO_MIN(allowance, source->reader.thread_bytes + SMALL_STATE_BYTES);
  const uint64_t limit = allowance ? IO_MIN(spare, allowance / 4 * 3) : DEFAULT_WINDOW_LIMIT;

  const uint64_t size =
      (uint64_t)(axes[0].length * axes[1].length) * isoslab_type_size(array->type);
  const int64_t layer_chunks =
      ((axes[0].length - 1) / axes[0].chunk + 1) * ((axes[1].length - 1) / axes[1].chunk + 1);
  const int64_t depth = IO_MIN(axes[2].chunk, axes[2].length);
  const int64_t busy_layers = (source_thread_count(source) - 1) / layer_chunks + 1;
  reader->window_layers = IO_MAX(1, IO_MIN(busy_layers, (int64_t)(limit / 2 / (size * depth))));
  const int64_t slice_count = IO_MIN(reader->window_layers * depth, axes[2].length);
  reader->window_size = slice_count > 1 ? IO_MIN(slice_count * size, limit) : 0;
  source->reader.shared_bytes = reader->window_size;
  reader->thread_count = source_thread_count(source);
}
