/* A device makes the prepared slices and their bit planes. Only those planes leave a GPU for a
 * segmentation or for labels, which the host paints from them. */
#include "measure/image.h"

#include "measure/run_labels.h"
#include "prepare/steps.h"

#include <math.h>

enum { BLOCK_PORES = ISOSLAB_SEARCH_PORES, BLOCK_SLICES, BLOCK_CURSORS };

/* Thicker slabs only take more fresh pages. */
#define SLAB_SAMPLES (32 * ISOSLAB_MIB)
#define LEAST_SLAB_SLICES 16

typedef struct image_job {
  const isoslab_image_options *options;
  uint64_t writer_bytes;
  isoslab_recipe recipe;
  isoslab_volume image;
  isoslab_run_labels labels; /* its search has the segmenter, also if it does not run */
  /* Of the current slab. */
  uint64_t *pores;
  char *slices;
  bool has_written;
} image_job;

static bool is_prepared(const image_job *job) {
  return job->options->content == ISOSLAB_IMAGE_PREPARED;
}

static bool has_cylinder(const image_job *job) {
  return job->recipe.steps.cylinder != ISOSLAB_CYLINDER_NONE;
}

static bool needs_components(const image_job *job) {
  const isoslab_image_options *options = job->options;
  return !is_prepared(job) && (options->content == ISOSLAB_IMAGE_COMPONENTS ||
                               options->largest_component || options->smallest_component_size > 1);
}

static uint64_t slice_size(const image_job *job) {
  return (uint64_t)(job->image.dims[0] * job->image.dims[1]) * isoslab_type_size(job->image.type);
}

static void state_needs(void *user, const isoslab_worker *worker, uint64_t slice_count,
                        isoslab_needs *needs) {
  const image_job *job = user;
  if (!is_prepared(job) || has_cylinder(job) || worker->gpu)
    needs->blocks[BLOCK_SLICES] = slice_count * slice_size(job);
  if (is_prepared(job))
    return;
  const isoslab_pore_rule *pore_rule = &job->labels.search.segmenter.pore_rule;
  needs->is_impossible |= !isoslab_can_segment(pore_rule, slice_count);
  needs->blocks[BLOCK_PORES] = isoslab_plane_size(pore_rule, slice_count);
  if (worker->gpu)
    needs->buffers[BLOCK_PORES] = needs->blocks[BLOCK_PORES];
  if (needs_components(job))
    needs->blocks[BLOCK_CURSORS] = slice_count * sizeof(isoslab_note_cursor);
}

static isoslab_status download(isoslab_worker *worker, void *host, void *buffer, uint64_t size) {
  isoslab_gpu_order(worker->gpu, ISOSLAB_KERNELS, ISOSLAB_DOWNLOADS);
  isoslab_gpu_download(worker->gpu, host, buffer, 0, size);
  isoslab_gpu_finish(worker->gpu);
  isoslab_end_stage(worker, ISOSLAB_STAGE_DOWNLOAD);
  return isoslab_forward_fault(&worker->fault, &worker->gpu->fault);
}

static void blank(isoslab_type type, char *row, uint32_t begin, uint32_t end) {
  const size_t size = isoslab_type_size(type);
  if (type < ISOSLAB_FLOAT32)
    memset(row + begin * size, 0, (end - begin) * size);
  for (uint32_t x = begin; x < end && type == ISOSLAB_FLOAT32; x++)
    ((float *)row)[x] = NAN;
  for (uint32_t x = begin; x < end && type == ISOSLAB_FLOAT64; x++)
    ((double *)row)[x] = NAN;
}

static void blank_outside(void *user, uint64_t begin, uint64_t end) {
  const image_job *job = user;
  const uint32_t nx = (uint32_t)job->image.dims[0], ny = (uint32_t)job->image.dims[1];
  for (uint64_t row = begin; row < end; row++) {
    const isoslab_chord chord = isoslab_chord_of(job->recipe.footprint, nx, row % ny);
    char *samples = job->slices + row * nx * isoslab_type_size(job->image.type);
    blank(job->image.type, samples, 0, chord.begin);
    blank(job->image.type, samples, chord.end, nx);
  }
}

static isoslab_status copy_prepared(image_job *job, const isoslab_slab_visit *visited) {
  isoslab_worker *worker = visited->worker;
  const uint64_t count = (uint64_t)(visited->end - visited->begin);
  if (worker->gpu)
    ISOSLAB_TRY(download(worker, job->slices, (void *)visited->slices, count * slice_size(job)));
  else
    isoslab_parallel_gather(worker->team, job->slices, visited->slices, count * slice_size(job), 1,
                            1);
  if (has_cylinder(job))
    isoslab_parallel_for(worker->team, count * (uint64_t)job->image.dims[1], 256, blank_outside,
                         job);
  return ISOSLAB_OK;
}

/* Turns each of eight bits into a byte of 0 or 255. */
static uint64_t spread_bits(uint8_t bits) {
  const uint64_t ones = UINT64_C(0x0101010101010101);
  return ((((bits * ones) & UINT64_C(0x8040201008040201)) + 0x7f * ones) >> 7 & ones) * 255;
}

static void paint_phase(void *user, uint64_t begin, uint64_t end) {
  const image_job *job = user;
  const isoslab_pore_rule *pore_rule = &job->labels.search.segmenter.pore_rule;
  const uint32_t nx = pore_rule->nx;
  for (uint64_t row = begin; row < end; row++) {
    const uint8_t *bits = (const uint8_t *)job->pores + row * pore_rule->row_size;
    char *bytes = job->slices + row * nx;
    for (uint32_t x = 0; x < nx; x += 8) {
      const uint64_t eight = spread_bits(bits[x / 8]);
      if (nx - x >= 8)
        memcpy(bytes + x, &eight, 8);
      else
        memcpy(bytes + x, &eight, nx - x);
    }
  }
}

static isoslab_status paint(image_job *job, const isoslab_slab_visit *visited) {
  isoslab_worker *worker = visited->worker;
  const isoslab_segmenter *segmenter = &job->labels.search.segmenter;
  const int64_t count = visited->end - visited->begin;
  job->pores = isoslab_block_data(visited->blocks[BLOCK_PORES]);
  void *plane = worker->gpu ? worker->gpu->buffers[BLOCK_PORES].handle : job->pores;
  isoslab_segment(segmenter, worker, visited->begin, count, visited->slices, plane, NULL);
  if (worker->gpu)
    ISOSLAB_TRY(download(worker, job->pores, plane,
                         isoslab_plane_size(&segmenter->pore_rule, (uint64_t)count)));
  if (needs_components(job))
    return isoslab_paint_run_labels(&job->labels, visited, job->pores,
                                    isoslab_block_data(visited->blocks[BLOCK_CURSORS]),
                                    job->image.type, job->slices);
  isoslab_parallel_for(worker->team, (uint64_t)count * segmenter->pore_rule.ny, 256, paint_phase,
                       job);
  return ISOSLAB_OK;
}

static isoslab_status visit(void *user, const isoslab_slab_visit *visited) {
  image_job *job = user;
  const isoslab_image_writer *writer = job->options->writer;
  job->slices = isoslab_block_data(visited->blocks[BLOCK_SLICES]);
  if (job->slices)
    ISOSLAB_TRY(is_prepared(job) ? copy_prepared(job, visited) : paint(job, visited));
  /* Ranks open their file together, which the chain has done, and one alone cannot start again. */
  const bool is_shared = visited->worker->context->ranks != NULL;
  if (is_shared && visited->is_first && job->has_written)
    return ISOSLAB_FAIL(&visited->worker->fault, ISOSLAB_ERROR_DEVICE,
                        "this rank's GPU failed after a part of the file was written");
  job->has_written = true;
  isoslab_status status = visited->is_first && writer->open && !is_shared
                              ? writer->open(writer->user, &job->image, job->writer_bytes)
                              : ISOSLAB_OK;
  if (status == ISOSLAB_OK)
    status = writer->write(writer->user, visited->end - visited->begin,
                           job->slices ? job->slices : visited->slices);
  isoslab_end_stage(visited->worker, ISOSLAB_STAGE_FINISH);
  return status == ISOSLAB_OK
             ? ISOSLAB_OK
             : ISOSLAB_FAIL(&visited->worker->fault, status, "%s",
                            status == ISOSLAB_CANCELLED ? "cancelled" : "the writer failed");
}

static isoslab_status set_phase(isoslab_context *context, image_job *job) {
  const isoslab_image_options *options = job->options;
  isoslab_segmenter *segmenter = &job->labels.search.segmenter;
  ISOSLAB_TRY(isoslab_check_pores(options->threshold, options->phase, options->connectivity,
                                  &context->fault));
  ISOSLAB_TRY(isoslab_make_segmenter(segmenter, &job->recipe, &context->fault));
  isoslab_set_pores(segmenter, options->threshold, options->phase, options->connectivity);
  if (!needs_components(job))
    return ISOSLAB_OK;
  job->labels.search.progress_to = 0.5;
  job->labels.search.smallest_named = options->smallest_component_size;
  job->labels.search.names_only_largest = options->largest_component;
  return isoslab_defer_refusal(context,
                               isoslab_find_run_labels(context, &job->recipe, &job->labels));
}

static isoslab_status stream(isoslab_context *context, const isoslab_volume *volume,
                             image_job *job) {
  ISOSLAB_TRY(isoslab_make_recipe(context, volume, &job->recipe));
  job->image = job->recipe.result;
  job->image.type = isoslab_image_type(job->options->content, job->image.type);
  const uint64_t area = (uint64_t)(job->image.dims[0] * job->image.dims[1]);
  if (area == 0 || job->image.dims[2] == 0)
    return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_ARGUMENT,
                        "there is nothing to write: the volume has no voxels");
  if (!is_prepared(job))
    ISOSLAB_TRY(set_phase(context, job));
  const isoslab_walk walk = {
      .program = is_prepared(job) ? &isoslab_prepare_program : &isoslab_measure_program,
      .needs_float64 = !is_prepared(job) && job->recipe.result.type == ISOSLAB_FLOAT64,
      .slice_limit = isoslab_max(SLAB_SAMPLES / area, LEAST_SLAB_SLICES),
      .held_host_bytes = job->labels.search.page_budget.wanted_bytes,
      .progress_from = job->labels.search.progress_to,
      .progress_to = 1,
      .state_needs = state_needs,
      .visit = visit,
      .user = job};
  context->report.slab_count = 0; /* The slabs to report are those that are written. */
  return isoslab_walk_slices(context, &job->recipe, &walk);
}

isoslab_status isoslab_stream_image(isoslab_context *context, const isoslab_volume *volume,
                                    const isoslab_image_options *options, uint64_t writer_bytes) {
  ISOSLAB_TRY(isoslab_begin_call(context));
  image_job job = {.options = options, .writer_bytes = writer_bytes};
  if (stream(context, volume, &job) == ISOSLAB_OK && options->component_count &&
      options->content == ISOSLAB_IMAGE_COMPONENTS)
    *options->component_count = job.labels.count;
  isoslab_release_run_labels(&job.labels);
  return isoslab_end_call(context);
}
