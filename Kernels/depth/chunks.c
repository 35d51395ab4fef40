#include "depth/chunks.h"

#include <inttypes.h>

/* A GPU works on this many chunks at once: one is uploaded, one is swept and one is downloaded. */
#define CHUNKS_UNDER_WAY 3

/* Sizes the chunks and rings, without opening the rings. */
static isoslab_chunks laid_out(const isoslab_depth_job *job, uint64_t chunk_rows,
                               size_t worker_count) {
  uint64_t chunk_count = isoslab_divide_up(job->row_count, chunk_rows);
  uint64_t under_way =
      worker_count > 1 ? isoslab_min(CHUNKS_UNDER_WAY * worker_count, (uint64_t)ISOSLAB_MAX_SLOTS)
                       : 2;
  /* The rings keep all their slots even for few chunks, since the planner needs the memory to
   * grow with the number of rows. */
  return (isoslab_chunks){.chunk_rows = chunk_rows,
                          .chunk_count = chunk_count,
                          .input_slot_count = chunk_count > 1 ? worker_count + 1 : 1,
                          .output_slot_count = chunk_count > 1 ? under_way : 1};
}

void isoslab_state_chunk_needs(const isoslab_depth_job *job, uint64_t chunk_rows,
                               size_t worker_count, isoslab_needs *needs) {
  isoslab_chunks layout = laid_out(job, chunk_rows, worker_count);
  uint64_t output_rows = layout.output_slot_count * chunk_rows;
  needs->blocks[ISOSLAB_DEPTH_FRAMES] = isoslab_frame_table_size(job);
  needs->blocks[ISOSLAB_DEPTH_PROFILE] = job->sweep.bin_count * sizeof(double);
  needs->blocks[ISOSLAB_DEPTH_SUMS] = output_rows * isoslab_sums_row_size(job);
  if (job->scan.read)
    needs->blocks[ISOSLAB_DEPTH_INPUT] =
        layout.input_slot_count * chunk_rows * isoslab_input_row_size(job);
  if (job->options.write)
    needs->blocks[ISOSLAB_DEPTH_OUTPUT] = output_rows * isoslab_output_row_size(job);
}

static isoslab_depth_chunk chunk_at(const isoslab_chunks *self, uint64_t index) {
  const isoslab_depth_job *job = self->job;
  uint64_t first_row = index * self->chunk_rows, width = job->sweep.column_count;
  uint64_t row_count = isoslab_min(self->chunk_rows, job->row_count - first_row);
  uint64_t input_row = index % self->input_slot_count * self->chunk_rows;
  uint64_t output_row = index % self->output_slot_count * self->chunk_rows;
  isoslab_depth_chunk chunk = {
      .index = index,
      .first_row = (uint32_t)first_row,
      .row_count = (uint32_t)row_count,
      .image_stride = width * (job->scan.read ? row_count : job->row_count),
      .output_stride = width * (job->options.write ? row_count : job->row_count),
      .sums = self->blocks[ISOSLAB_DEPTH_SUMS]->data + output_row * isoslab_sums_row_size(job)};
  if (job->scan.read)
    chunk.images =
        self->blocks[ISOSLAB_DEPTH_INPUT]->data + input_row * isoslab_input_row_size(job);
  else
    chunk.images = (const char *)job->scan.images +
                   (job->row_count + first_row) * width * isoslab_type_size(job->scan.type);
  if (job->options.write)
    chunk.output =
        self->blocks[ISOSLAB_DEPTH_OUTPUT]->data + output_row * isoslab_output_row_size(job);
  else if (job->options.stack)
    chunk.output = (char *)job->options.stack +
                   first_row * width * isoslab_type_size(job->options.output_type);
  return chunk;
}

static isoslab_status name_failure(isoslab_status status, const isoslab_depth_chunk *chunk,
                                   const char *verb, isoslab_fault *fault) {
  if (status != ISOSLAB_OK)
    isoslab_record_fault(fault, status, "rows %" PRIu32 " to %" PRIu32 " could not be %s",
                         chunk->first_row, chunk->first_row + chunk->row_count - 1, verb);
  return status;
}

static isoslab_status read_chunk(void *user, uint64_t index, isoslab_fault *fault) {
  const isoslab_chunks *self = user;
  isoslab_depth_job *job = self->job;
  isoslab_depth_chunk chunk = chunk_at(self, index);
  double start = isoslab_now();
  isoslab_status status = job->scan.read(job->scan.read_user, 1, job->sweep.frame_count,
                                         chunk.first_row, chunk.row_count, (char *)chunk.images);
  job->summary.read_seconds += isoslab_now() - start;
  return name_failure(status, &chunk, "read", fault);
}

/* Runs are added in the image's order, so that the size of the chunks changes no bit. */
static void add_to_profile(const isoslab_chunks *self, const isoslab_depth_chunk *chunk) {
  double *profile = (double *)self->blocks[ISOSLAB_DEPTH_PROFILE]->data;
  uint64_t run_count = (uint64_t)chunk->row_count * self->job->sweep.run_count;
  for (uint64_t bin = 0; bin < self->job->sweep.bin_count; bin++) {
    double sum = chunk->index > 0 ? profile[bin] : 0;
    for (uint64_t line = bin * run_count; line < (bin + 1) * run_count; line++)
      sum += self->job->uses_double ? ISOSLAB_AT(double, chunk->sums, line)
                                    : ISOSLAB_AT(float, chunk->sums, line);
    profile[bin] = sum;
  }
}

static isoslab_status write_chunk(void *user, uint64_t index, isoslab_fault *fault) {
  const isoslab_chunks *self = user;
  isoslab_depth_job *job = self->job;
  isoslab_depth_chunk chunk = chunk_at(self, index);
  add_to_profile(self, &chunk);
  if (!job->options.write)
    return ISOSLAB_OK;
  double start = isoslab_now();
  isoslab_status status =
      job->options.write(job->options.write_user, chunk.first_row, chunk.row_count, chunk.output);
  job->summary.write_seconds += isoslab_now() - start;
  return name_failure(status, &chunk, "written", fault);
}

isoslab_status isoslab_chunks_open(isoslab_chunks *chunks, isoslab_depth_job *job,
                                   isoslab_context *context, const isoslab_provision *provision) {
  *chunks = laid_out(job, provision->plan.unit_count, context->worker_count);
  chunks->job = job;
  chunks->blocks = provision->blocks[context->worker_count];
  isoslab_ring_setup input = {.item_count = chunks->chunk_count,
                              .slot_count = chunks->input_slot_count,
                              .transfer = job->scan.read ? read_chunk : NULL,
                              .user = chunks,
                              .release_count = 1};
  isoslab_ring_setup output = input;
  output.slot_count = chunks->output_slot_count;
  output.transfer = write_chunk;
  output.is_output = true;
  isoslab_status reading = isoslab_ring_open(&chunks->input, input, &context->fault);
  isoslab_status writing = isoslab_ring_open(&chunks->output, output, &context->fault);
  return reading != ISOSLAB_OK ? reading : writing;
}

void isoslab_chunks_stop(isoslab_chunks *chunks) {
  isoslab_ring_stop(&chunks->input);
  isoslab_ring_stop(&chunks->output);
}

void isoslab_chunks_close(isoslab_chunks *chunks) {
  isoslab_chunks_stop(chunks);
  isoslab_ring_close(&chunks->input);
  isoslab_ring_close(&chunks->output);
}

isoslab_status isoslab_take_chunk(isoslab_chunks *chunks, isoslab_worker *worker, bool wait,
                                  isoslab_depth_chunk *chunk) {
  *chunk = (isoslab_depth_chunk){0};
  uint64_t written_count = isoslab_ring_transferred_count(&chunks->output), index;
  ISOSLAB_TRY(isoslab_progress(worker, (double)written_count / (double)chunks->chunk_count));
  ISOSLAB_TRY(isoslab_ring_take(&chunks->input, worker, wait, &index));
  if (index != ISOSLAB_NO_ITEM)
    *chunk = chunk_at(chunks, index);
  return ISOSLAB_OK;
}

void isoslab_release_images(isoslab_chunks *chunks, const isoslab_depth_chunk *chunk) {
  isoslab_ring_release(&chunks->input, chunk->index);
}

static isoslab_status await_written(isoslab_chunks *self, isoslab_worker *worker, uint64_t count) {
  return isoslab_ring_await(&self->output, worker, &self->output.transferred_count, count);
}

isoslab_status isoslab_await_output(isoslab_chunks *chunks, isoslab_worker *worker,
                                    const isoslab_depth_chunk *chunk) {
  uint64_t count = chunk->index + 1;
  return await_written(chunks, worker, count - isoslab_min(count, chunks->output_slot_count));
}

void isoslab_submit_output(isoslab_chunks *chunks, const isoslab_depth_chunk *chunk) {
  isoslab_ring_release(&chunks->output, chunk->index);
}

isoslab_status isoslab_await_end(isoslab_chunks *chunks, isoslab_worker *worker) {
  return await_written(chunks, worker, chunks->chunk_count);
}
