#include "depth/conveyor.h"

#include "runtime/reading.h"

#include <inttypes.h>

/* The layout of the rings, without threads. */
static isoslab_conveyor laid_out(const isoslab_depth_job *job, uint64_t chunk_rows,
                                 size_t worker_count) {
  uint64_t chunk_count = isoslab_divide_up(job->row_count, chunk_rows);
  uint64_t under_way = worker_count > 1 ? ISOSLAB_CHUNKS_UNDER_WAY * worker_count : 2;
  /* Not fewer for few chunks, or a taller chunk could need less than a lower one. */
  return (isoslab_conveyor){.chunk_rows = chunk_rows,
                            .chunk_count = chunk_count,
                            .input_slot_count = chunk_count > 1 ? worker_count + 1 : 1,
                            .output_slot_count = chunk_count > 1 ? under_way : 1,
                            .mutex = ISOSLAB_MUTEX_INIT,
                            .changed = ISOSLAB_CONDITION_INIT};
}

void isoslab_state_conveyor_needs(const isoslab_depth_job *job, uint64_t chunk_rows,
                                  size_t worker_count, isoslab_needs *needs) {
  isoslab_conveyor layout = laid_out(job, chunk_rows, worker_count);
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

static isoslab_depth_chunk chunk_at(const isoslab_conveyor *self, uint64_t index) {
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

static void announce_and_unlock(isoslab_conveyor *self) {
  isoslab_wake_all(&self->changed);
  isoslab_unlock(&self->mutex);
}

/* Waits until the flag has the value. False if the conveyor has stopped. */
static bool await_flag(isoslab_conveyor *self, const bool *flag, bool value) {
  isoslab_lock(&self->mutex);
  while (!self->is_stopped && *flag != value)
    isoslab_wait(&self->changed, &self->mutex);
  bool goes_on = !self->is_stopped;
  isoslab_unlock(&self->mutex);
  return goes_on;
}

/* Ends the reading or writing of a chunk: flips its slot's flag and counts it. */
static void conclude(isoslab_conveyor *self, const isoslab_depth_chunk *chunk,
                     isoslab_status status, const char *verb, bool *flag, uint64_t *count) {
  isoslab_lock(&self->mutex);
  if (status == ISOSLAB_OK) {
    *flag = !*flag;
    ++*count;
  } else {
    isoslab_record_fault(&self->fault, status, "rows %" PRIu32 " to %" PRIu32 " could not be %s",
                         chunk->first_row, chunk->first_row + chunk->row_count - 1, verb);
    self->is_stopped = true;
  }
  announce_and_unlock(self);
}

static void *read_chunks(void *argument) {
  isoslab_conveyor *self = argument;
  isoslab_depth_job *job = self->job;
  for (uint64_t index = 0; index < self->chunk_count; index++) {
    bool *is_used = &self->input_is_used[index % self->input_slot_count];
    if (!await_flag(self, is_used, false))
      break;
    isoslab_depth_chunk chunk = chunk_at(self, index);
    double start = isoslab_now();
    isoslab_status status = job->scan.read(job->scan.read_user, 1, job->sweep.frame_count,
                                           chunk.first_row, chunk.row_count, (char *)chunk.images);
    job->summary.read_seconds += isoslab_now() - start;
    conclude(self, &chunk, status, "read", is_used, &self->read_count);
  }
  return NULL;
}

/* Run after run in the image's order, so that the cut into chunks changes no bit. */
static void add_to_profile(const isoslab_conveyor *self, const isoslab_depth_chunk *chunk) {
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

static void *write_chunks(void *argument) {
  isoslab_conveyor *self = argument;
  isoslab_depth_job *job = self->job;
  for (uint64_t index = 0; index < self->chunk_count; index++) {
    bool *is_ready = &self->output_is_ready[index % self->output_slot_count];
    if (!await_flag(self, is_ready, true))
      break;
    isoslab_depth_chunk chunk = chunk_at(self, index);
    add_to_profile(self, &chunk);
    isoslab_status status = ISOSLAB_OK;
    if (job->options.write) {
      double start = isoslab_now();
      status = job->options.write(job->options.write_user, chunk.first_row, chunk.row_count,
                                  chunk.output);
      job->summary.write_seconds += isoslab_now() - start;
    }
    conclude(self, &chunk, status, "written", is_ready, &self->written_count);
  }
  return NULL;
}

isoslab_status isoslab_conveyor_open(isoslab_conveyor *conveyor, isoslab_depth_job *job,
                                     isoslab_context *context, const isoslab_provision *provision) {
  *conveyor = laid_out(job, provision->plan.unit_count, context->worker_count);
  conveyor->job = job;
  conveyor->blocks = provision->blocks[context->worker_count];
  conveyor->read_count = job->scan.read ? 0 : conveyor->chunk_count;
  for (size_t i = 0; i < (job->scan.read ? 2 : 1); i++, conveyor->thread_count++)
    if (!isoslab_start_thread(&conveyor->threads[i], i ? read_chunks : write_chunks, conveyor))
      return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_MEMORY,
                          "could not start a thread for reading or writing");
  return ISOSLAB_OK;
}

void isoslab_conveyor_stop(void *conveyor) {
  isoslab_conveyor *self = conveyor;
  isoslab_lock(&self->mutex);
  self->is_stopped = true;
  announce_and_unlock(self);
}

void isoslab_conveyor_close(isoslab_conveyor *conveyor) {
  isoslab_conveyor_stop(conveyor);
  for (size_t i = 0; i < conveyor->thread_count; i++)
    isoslab_join_thread(conveyor->threads[i]);
  isoslab_condition_destroy(&conveyor->changed);
  isoslab_mutex_destroy(&conveyor->mutex);
}

/* The lock is held, but not during the user's function. */
static isoslab_status report_progress(isoslab_conveyor *self, isoslab_worker *worker) {
  ISOSLAB_TRY(isoslab_forward_fault(&worker->fault, &self->fault));
  double fraction = (double)self->written_count / (double)self->chunk_count;
  isoslab_unlock(&self->mutex);
  isoslab_status status = isoslab_progress(worker, fraction);
  isoslab_lock(&self->mutex);
  return status;
}

/* The lock is held. */
static isoslab_status await_news(isoslab_conveyor *self, isoslab_worker *worker) {
  ISOSLAB_TRY(isoslab_forward_fault(&worker->fault, &self->fault));
  ISOSLAB_TRY(isoslab_await_news(worker, &self->changed, &self->mutex));
  return isoslab_forward_fault(&worker->fault, &self->fault);
}

isoslab_status isoslab_take_chunk(isoslab_conveyor *conveyor, isoslab_worker *worker, bool wait,
                                  isoslab_depth_chunk *chunk) {
  *chunk = (isoslab_depth_chunk){0};
  isoslab_lock(&conveyor->mutex);
  isoslab_status status = report_progress(conveyor, worker);
  while (wait && status == ISOSLAB_OK && conveyor->taken_count < conveyor->chunk_count &&
         conveyor->taken_count == conveyor->read_count)
    status = await_news(conveyor, worker);
  if (status == ISOSLAB_OK && conveyor->taken_count < conveyor->read_count)
    *chunk = chunk_at(conveyor, conveyor->taken_count++);
  isoslab_unlock(&conveyor->mutex);
  return status;
}

void isoslab_release_images(isoslab_conveyor *conveyor, const isoslab_depth_chunk *chunk) {
  isoslab_lock(&conveyor->mutex);
  conveyor->input_is_used[chunk->index % conveyor->input_slot_count] = false;
  announce_and_unlock(conveyor);
}

static isoslab_status await_written(isoslab_conveyor *self, isoslab_worker *worker,
                                    uint64_t count) {
  isoslab_status status = ISOSLAB_OK;
  isoslab_lock(&self->mutex);
  while (status == ISOSLAB_OK && self->written_count < count)
    status = await_news(self, worker);
  isoslab_unlock(&self->mutex);
  return status;
}

isoslab_status isoslab_await_output(isoslab_conveyor *conveyor, isoslab_worker *worker,
                                    const isoslab_depth_chunk *chunk) {
  uint64_t count = chunk->index + 1;
  return await_written(conveyor, worker, count - isoslab_min(count, conveyor->output_slot_count));
}

void isoslab_submit_output(isoslab_conveyor *conveyor, const isoslab_depth_chunk *chunk) {
  isoslab_lock(&conveyor->mutex);
  conveyor->output_is_ready[chunk->index % conveyor->output_slot_count] = true;
  announce_and_unlock(conveyor);
}

isoslab_status isoslab_await_end(isoslab_conveyor *conveyor, isoslab_worker *worker) {
  return await_written(conveyor, worker, conveyor->chunk_count);
}
