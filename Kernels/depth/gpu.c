/* The launches and transfers of a wire scan, for CUDA and OpenCL alike.
 *
 * In each round one chunk goes up, the one before is swept and the one before that comes down, all
 * at once. A round ends when all three have, so two sets of buffers are enough. */
#include "depth/conveyor.h"

enum { BUFFER_FRAMES, BUFFER_IMAGES, BUFFER_WEIGHTS, BUFFER_BINS, SET_LENGTH = 3 };

void isoslab_state_gpu_sweep_needs(const isoslab_depth_job *job, uint64_t chunk_rows,
                                   isoslab_needs *needs) {
  uint64_t plane_size = chunk_rows * job->sweep.pitch * job->real_size;
  needs->buffers[BUFFER_FRAMES] = isoslab_frame_table_size(job);
  for (int set = 0; set < (chunk_rows < job->row_count ? 2 : 1); set++) {
    needs->buffers[BUFFER_IMAGES + set * SET_LENGTH] = chunk_rows * isoslab_input_row_size(job);
    needs->buffers[BUFFER_WEIGHTS + set * SET_LENGTH] = plane_size;
    needs->buffers[BUFFER_BINS + set * SET_LENGTH] = plane_size * job->sweep.bin_count;
  }
}

/* A chunk on its way through the device. */
typedef struct passage {
  isoslab_depth_job *job;
  isoslab_depth_chunk chunk;
  void *images, *weights, *bins;
} passage;

static uint64_t run_count_of(const passage *self) {
  return (uint64_t)self->chunk.row_count * self->job->run_count;
}

static size_t line_size_of(const isoslab_depth_job *job) {
  return job->run_length * job->real_size;
}

static void pack_weights(void *user, void *lines, uint64_t begin, uint64_t end) {
  passage *self = user;
  for (uint64_t run = begin; run < end; run++)
    isoslab_weigh_run(self->job, &self->chunk, run,
                      (char *)lines + (run - begin) * line_size_of(self->job));
}

/* Gathers the chunk's rows from whole images. */
static void pack_images(void *user, void *bytes, uint64_t begin, uint64_t end) {
  const passage *self = user;
  size_t sample_size = isoslab_type_size(self->job->scan.type);
  uint64_t part_size =
      (uint64_t)self->chunk.row_count * self->job->sweep.column_count * sample_size;
  for (uint64_t at = begin, step; at < end; at += step) {
    step = isoslab_min(end - at, part_size - at % part_size);
    memcpy((char *)bytes + (at - begin),
           self->chunk.images + at / part_size * self->chunk.image_stride * sample_size +
               at % part_size,
           step);
  }
}

static void unpack_bins(const isoslab_unpacking *unpacking, const void *lines, uint64_t begin,
                        uint64_t end) {
  const passage *self = unpacking->user;
  for (uint64_t i = begin; i < end; i++) {
    uint64_t line = unpacking->source + i;
    isoslab_deliver_run(self->job, &self->chunk, line % run_count_of(self),
                        (uint32_t)(line / run_count_of(self)),
                        (const char *)lines + i * line_size_of(self->job));
  }
}

static void launch(isoslab_gpu *gpu, const passage *self) {
  const isoslab_depth_job *job = self->job;
  isoslab_argument optics = job->uses_double
                                ? (isoslab_argument)ISOSLAB_ARGUMENT(job->optics_double)
                                : (isoslab_argument)ISOSLAB_ARGUMENT(job->optics_float);
  ISOSLAB_LAUNCH(
      gpu, job->uses_double ? "isoslab_sweep_pixels_double" : "isoslab_sweep_pixels_float",
      (uint64_t)self->chunk.row_count * job->sweep.pitch, ISOSLAB_ARGUMENT(job->sweep), optics,
      ISOSLAB_ARGUMENT(self->chunk.first_row), ISOSLAB_ARGUMENT(self->chunk.row_count),
      ISOSLAB_ARGUMENT(gpu->buffers[BUFFER_FRAMES].handle), ISOSLAB_ARGUMENT(self->images),
      ISOSLAB_ARGUMENT(self->weights), ISOSLAB_ARGUMENT(self->bins));
  /* OpenCL may hold a launch back until its queue is flushed, as marking it does. */
  gpu->backend->record(gpu->link, gpu->queues[ISOSLAB_KERNELS], &gpu->marks[ISOSLAB_KERNELS]);
}

/* Pieces of the two take turns in the staging ring, so that the bus works in both directions. */
static void exchange(isoslab_worker *worker, passage *up, const passage *down) {
  isoslab_gpu *gpu = worker->gpu;
  const isoslab_depth_job *job = up->job;
  const size_t line_size = line_size_of(job);
  const uint64_t up_size = up->chunk.row_count * isoslab_input_row_size(job);
  const uint64_t line_count = run_count_of(down) * job->sweep.bin_count;
  uint64_t sent = 0, fetched = 0;
  if (job->scan.read) /* packed already, and for a lone GPU pinned */
    isoslab_gpu_upload(gpu, up->images, 0, up->chunk.images, sent = up_size, 1, 1);
  isoslab_gpu_pack(gpu, up->weights, 0, 0,
                   (isoslab_packing){pack_weights, run_count_of(up), line_size, up});
  isoslab_end_stage(worker, ISOSLAB_STAGE_UPLOAD);
  while ((sent < up_size || fetched < line_count) && gpu->fault.status == ISOSLAB_OK) {
    bool lags = (double)sent * (double)line_count <= (double)fetched * (double)up_size;
    if (sent < up_size && (lags || fetched == line_count)) {
      uint64_t size = isoslab_min(gpu->chunk_size, up_size - sent);
      isoslab_gpu_pack(gpu, up->images, sent, sent, (isoslab_packing){pack_images, size, 1, up});
      isoslab_end_stage(worker, ISOSLAB_STAGE_UPLOAD);
      sent += size;
    } else {
      uint64_t count = isoslab_min(gpu->chunk_size / line_size, line_count - fetched);
      isoslab_gpu_unpack(gpu, down->bins, fetched * line_size,
                         (isoslab_unpacking){unpack_bins, count, line_size, down, 0, fetched});
      isoslab_end_stage(worker, ISOSLAB_STAGE_DOWNLOAD);
      fetched += count;
    }
  }
}

isoslab_status isoslab_sweep_on_gpu(isoslab_conveyor *conveyor, isoslab_worker *worker) {
  isoslab_gpu *gpu = worker->gpu;
  isoslab_depth_job *job = conveyor->job;
  isoslab_gpu_recall(gpu, "", 0); /* another algorithm's resident input is overwritten */
  isoslab_gpu_upload(gpu, gpu->buffers[BUFFER_FRAMES].handle, 0, job->frames,
                     isoslab_frame_table_size(job), 1, 1);
  passage up = {.job = job}, swept = up, down = up;
  for (size_t taken_count = 0;; down = swept, swept = up) {
    bool is_idle = swept.chunk.row_count == 0 && down.chunk.row_count == 0;
    if (down.chunk.row_count > 0)
      ISOSLAB_TRY(isoslab_await_output(conveyor, worker, &down.chunk));
    ISOSLAB_TRY(isoslab_take_chunk(conveyor, worker, is_idle, &up.chunk));
    if (is_idle && up.chunk.row_count == 0)
      return ISOSLAB_OK;
    const isoslab_buffer *set = gpu->buffers + taken_count % 2 * SET_LENGTH;
    taken_count += up.chunk.row_count > 0;
    up.images = set[BUFFER_IMAGES].handle;
    up.weights = set[BUFFER_WEIGHTS].handle;
    up.bins = set[BUFFER_BINS].handle;

    worker->stage_start = isoslab_now();
    launch(gpu, &swept);
    isoslab_end_stage(worker, ISOSLAB_STAGE_EMIT);
    exchange(worker, &up, &down);
    ISOSLAB_TRY(isoslab_drain(worker));
    if (up.chunk.row_count > 0)
      isoslab_release_images(conveyor, &up.chunk);
    if (down.chunk.row_count > 0)
      isoslab_submit_output(conveyor, &down.chunk);
  }
}
