/* The launches and transfers of a wire scan, for CUDA and OpenCL alike.
 *
 * In each round one chunk goes up, the one before is swept and the one before that comes down, all
 * at once. A round ends when all three have, so two sets of buffers are enough. */
#include "depth/chunks.h"

enum { BUFFER_FRAMES, BUFFER_BINS, FIRST_SET };
enum { SET_IMAGES, SET_WEIGHTS, SET_OUTPUT, SET_SUMS, SET_LENGTH };

void isoslab_state_gpu_sweep_needs(const isoslab_depth_job *job, uint64_t chunk_rows,
                                   isoslab_needs *needs) {
  uint64_t plane_size = chunk_rows * job->sweep.run_count * isoslab_line_size(job);
  needs->buffers[BUFFER_FRAMES] = isoslab_frame_table_size(job);
  needs->buffers[BUFFER_BINS] = plane_size * job->sweep.bin_count;
  for (size_t i = 0; i < (chunk_rows < job->row_count ? 2 : 1); i++) {
    uint64_t *set = needs->buffers + FIRST_SET + i * SET_LENGTH;
    set[SET_IMAGES] = chunk_rows * isoslab_input_row_size(job);
    set[SET_WEIGHTS] = plane_size;
    set[SET_OUTPUT] = chunk_rows * isoslab_output_row_size(job);
    set[SET_SUMS] = chunk_rows * isoslab_sums_row_size(job);
  }
}

/* A chunk on its way through the device. */
typedef struct device_chunk {
  isoslab_depth_job *job;
  isoslab_depth_chunk chunk;
  const isoslab_buffer *set;
} device_chunk;

static uint64_t run_count_of(const device_chunk *self) {
  return (uint64_t)self->chunk.row_count * self->job->sweep.run_count;
}

static void launch(isoslab_gpu *gpu, const device_chunk *self) {
  const isoslab_depth_job *job = self->job;
  const isoslab_argument optics[] = {ISOSLAB_ARGUMENT(job->optics_float),
                                     ISOSLAB_ARGUMENT(job->optics_double)};
  const uint64_t line_count = run_count_of(self) * job->sweep.bin_count;
  ISOSLAB_LAUNCH(
      gpu, job->uses_double ? "isoslab_sweep_pixels_double" : "isoslab_sweep_pixels_float",
      run_count_of(self) * job->sweep.run_length, ISOSLAB_ARGUMENT(job->sweep),
      optics[job->uses_double], ISOSLAB_ARGUMENT(self->chunk.first_row),
      ISOSLAB_ARGUMENT(self->chunk.row_count), ISOSLAB_ARGUMENT(gpu->buffers[BUFFER_FRAMES].handle),
      ISOSLAB_ARGUMENT(self->set[SET_IMAGES].handle),
      ISOSLAB_ARGUMENT(self->set[SET_WEIGHTS].handle),
      ISOSLAB_ARGUMENT(gpu->buffers[BUFFER_BINS].handle));
  ISOSLAB_LAUNCH(
      gpu, job->uses_double ? "isoslab_sweep_deliver_double" : "isoslab_sweep_deliver_float",
      line_count * ISOSLAB_DEPTH_LANES, ISOSLAB_ARGUMENT(job->sweep), ISOSLAB_ARGUMENT(line_count),
      ISOSLAB_ARGUMENT(gpu->buffers[BUFFER_BINS].handle),
      ISOSLAB_ARGUMENT(self->set[SET_OUTPUT].handle), ISOSLAB_ARGUMENT(self->set[SET_SUMS].handle));
  /* OpenCL may hold a launch back until its queue is flushed. Recording an event flushes it. */
  gpu->backend->record(gpu->link, gpu->queues[ISOSLAB_KERNELS], &gpu->marks[ISOSLAB_KERNELS]);
}

static void pack_weights(void *user, void *lines, uint64_t begin, uint64_t end) {
  device_chunk *self = user;
  for (uint64_t run = begin; run < end; run++)
    isoslab_weigh_run(self->job, &self->chunk, run,
                      (char *)lines + (run - begin) * isoslab_line_size(self->job));
}

/* Where byte `at` of a packed chunk lies among whole images. *size is reduced so that it ends with
 * the chunk's rows in that image. */
static uint64_t offset_in_images(const device_chunk *self, isoslab_type type, uint64_t at,
                                 uint64_t *size) {
  uint64_t row_size = self->job->sweep.column_count * isoslab_type_size(type);
  uint64_t part_size = self->chunk.row_count * row_size;
  *size = isoslab_min(*size, part_size - at % part_size);
  return at / part_size * self->job->row_count * row_size + at % part_size;
}

static void pack_images(void *user, void *bytes, uint64_t begin, uint64_t end) {
  const device_chunk *self = user;
  for (uint64_t at = begin, size; (size = end - at) > 0; at += size) {
    uint64_t offset = offset_in_images(self, self->job->scan.type, at, &size);
    memcpy((char *)bytes + (at - begin), self->chunk.images + offset, size);
  }
}

static void unpack_stack(const isoslab_unpacking *piece, const void *bytes, uint64_t begin,
                         uint64_t end) {
  const device_chunk *self = piece->user;
  for (uint64_t at = begin, size; (size = end - at) > 0; at += size) {
    uint64_t offset =
        offset_in_images(self, self->job->options.output_type, piece->source + at, &size);
    memcpy(self->chunk.output + offset, (const char *)bytes + at, size);
  }
}

/* Transfers the arrays that are contiguous on the host. For a lone GPU, the chunks of files are
 * pinned, so this only queues the transfers. */
static void transfer_packed(isoslab_worker *worker, device_chunk *up, const device_chunk *down) {
  isoslab_gpu *gpu = worker->gpu;
  const isoslab_depth_job *job = up->job;
  isoslab_gpu_download(gpu, down->chunk.sums, down->set[SET_SUMS].handle, 0,
                       down->chunk.row_count * isoslab_sums_row_size(job));
  if (job->options.write)
    isoslab_gpu_download(gpu, down->chunk.output, down->set[SET_OUTPUT].handle, 0,
                         down->chunk.row_count * isoslab_output_row_size(job));
  isoslab_end_stage(worker, ISOSLAB_STAGE_DOWNLOAD);
  if (job->scan.read)
    isoslab_gpu_upload(gpu, up->set[SET_IMAGES].handle, 0, up->chunk.images,
                       up->chunk.row_count * isoslab_input_row_size(job), 1, 1);
  /* Short pieces are packed on this thread. Waking the team for so little would leave it
   * spinning on the cores that read and write. */
  const size_t line_size = isoslab_line_size(job);
  const uint64_t count = run_count_of(up);
  const uint64_t step =
      job->scan.read && job->options.exponent == 0 ? 128 * ISOSLAB_KIB / line_size : count;
  for (uint64_t run = 0; run < count; run += step)
    isoslab_gpu_pack(
        gpu, up->set[SET_WEIGHTS].handle, run * line_size, run,
        (isoslab_packing){pack_weights, isoslab_min(step, count - run), line_size, up});
  isoslab_end_stage(worker, ISOSLAB_STAGE_UPLOAD);
}

/* Rows of images in memory pass through the staging ring. Pieces take turns there, so that the bus
 * works in both directions. */
static void transfer_scattered(isoslab_worker *worker, device_chunk *up, const device_chunk *down) {
  isoslab_gpu *gpu = worker->gpu;
  const isoslab_depth_job *job = up->job;
  const uint64_t up_size = job->scan.read ? 0 : up->chunk.row_count * isoslab_input_row_size(job);
  const uint64_t down_size =
      job->options.stack ? down->chunk.row_count * isoslab_output_row_size(job) : 0;
  uint64_t sent = 0, fetched = 0;
  while ((sent < up_size || fetched < down_size) && gpu->fault.status == ISOSLAB_OK) {
    bool lags = (double)sent * (double)down_size <= (double)fetched * (double)up_size;
    if (sent < up_size && (lags || fetched == down_size)) {
      uint64_t size = isoslab_min(gpu->chunk_size, up_size - sent);
      isoslab_gpu_pack(gpu, up->set[SET_IMAGES].handle, sent, sent,
                       (isoslab_packing){pack_images, size, 1, up});
      isoslab_end_stage(worker, ISOSLAB_STAGE_UPLOAD);
      sent += size;
    } else {
      uint64_t size = isoslab_min(gpu->chunk_size, down_size - fetched);
      isoslab_gpu_unpack(gpu, down->set[SET_OUTPUT].handle, fetched,
                         (isoslab_unpacking){unpack_stack, size, 1, down, 0, fetched});
      isoslab_end_stage(worker, ISOSLAB_STAGE_DOWNLOAD);
      fetched += size;
    }
  }
}

isoslab_status isoslab_sweep_on_gpu(isoslab_chunks *chunks, isoslab_worker *worker) {
  isoslab_gpu *gpu = worker->gpu;
  isoslab_depth_job *job = chunks->job;
  isoslab_gpu_upload(gpu, gpu->buffers[BUFFER_FRAMES].handle, 0, job->frames,
                     isoslab_frame_table_size(job), 1, 1);
  device_chunk up = {.job = job, .set = gpu->buffers + FIRST_SET}, swept = up, down = up;
  for (size_t taken_count = 0;; down = swept, swept = up) {
    bool is_idle = swept.chunk.row_count == 0 && down.chunk.row_count == 0;
    if (down.chunk.row_count > 0)
      ISOSLAB_TRY(isoslab_await_output(chunks, worker, &down.chunk));
    ISOSLAB_TRY(isoslab_take_chunk(chunks, worker, is_idle, &up.chunk));
    if (is_idle && up.chunk.row_count == 0)
      return ISOSLAB_OK;
    up.set = gpu->buffers + FIRST_SET + taken_count % 2 * SET_LENGTH;
    taken_count += up.chunk.row_count > 0;

    worker->stage_start = isoslab_now();
    launch(gpu, &swept);
    isoslab_end_stage(worker, ISOSLAB_STAGE_EMIT);
    transfer_packed(worker, &up, &down);
    transfer_scattered(worker, &up, &down);
    ISOSLAB_TRY(isoslab_drain(worker));
    if (up.chunk.row_count > 0)
      isoslab_release_images(chunks, &up.chunk);
    if (down.chunk.row_count > 0)
      isoslab_submit_output(chunks, &down.chunk);
  }
}
