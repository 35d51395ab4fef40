#include "prepare/slicer.h"

#include "prepare/cutout.h"
#include "prepare/layout.h"
#include "prepare/slice_reader.h"
#include "prepare/steps.h"
#include "runtime/system.h"

#include <math.h>
#include <stdlib.h>

/* Slice indices count from the start of the working box. */
struct isoslab_slicer {
  const isoslab_recipe *recipe;
  isoslab_worker *worker;
  isoslab_block *const *blocks;
  isoslab_layout layout;
  isoslab_slice_reader reader;
  isoslab_conversion conversion;
  void *module;
  float weights[ISOSLAB_MAX_BLUR_RADIUS + 1];
  int64_t made_ends[3]; /* for each link */
  int64_t held_begin;   /* of the last link */
};

static void *store(const isoslab_slicer *slicer, int index) {
  const isoslab_gpu *gpu = slicer->worker->gpu;
  return gpu ? gpu->buffers[index].handle : isoslab_block_data(slicer->blocks[index]);
}

/* ---- The source ---- */

/* Cuts *count down to the slices that are at hand. */
static isoslab_status find_source(isoslab_slicer *slicer, int64_t first, int64_t *count,
                                  isoslab_cutout *cut) {
  const isoslab_recipe *recipe = slicer->recipe;
  const isoslab_box *box = &slicer->layout.source;
  int64_t side = recipe->steps.downsample, source_count = *count * side;
  size_t stride = isoslab_sample_stride(&recipe->source);
  *cut = (isoslab_cutout){.width = (uint64_t)(box->dims[0] * side),
                          .height = (uint64_t)(box->dims[1] * side),
                          .size = isoslab_type_size(recipe->source.type),
                          .stride = stride,
                          .row_pitch = stride * (size_t)recipe->source.dims[0]};
  cut->slice_pitch = cut->row_pitch * (size_t)recipe->source.dims[1];
  ISOSLAB_TRY(isoslab_slice_reader_get(&slicer->reader, slicer->worker,
                                       isoslab_held_index(recipe, 2, box->start[2] + first),
                                       &source_count, &cut->corner));
  cut->corner += ((size_t)isoslab_held_index(recipe, 1, box->start[1]) * cut->row_pitch +
                  (size_t)isoslab_held_index(recipe, 0, box->start[0]) * stride) *
                 cut->size;
  cut->depth = (uint64_t)source_count;
  cut->is_on_device = recipe->source.is_on_device;
  *count = source_count / side;
  return ISOSLAB_OK;
}

/* ---- The steps ---- */

static void run(const isoslab_slicer *slicer, isoslab_step *step) {
  isoslab_worker *worker = slicer->worker;
  if (worker->gpu)
    isoslab_step_on_gpu(step, worker->gpu, slicer->module);
  else if (worker->device->kind == ISOSLAB_DEVICE_REFERENCE)
    isoslab_step_by_reference(step);
  else
    isoslab_step_on_cpu(step, worker->team);
}

static void convert(const isoslab_slicer *slicer, isoslab_step *step, isoslab_cutout *cut) {
  isoslab_conversion *how = &step->conversion;
  bool is_packed = slicer->worker->gpu && !cut->is_on_device;
  step->from_offset = is_packed ? ISOSLAB_SOURCE_OFFSET : 0;
  step->kind = ISOSLAB_STEP_CONVERT;
  step->from = is_packed ? store(slicer, ISOSLAB_STORE_SOURCE) : cut->corner;
  *how = slicer->conversion;
  how->stride = is_packed ? 1 : (uint32_t)cut->stride;
  how->row_pitch = is_packed ? cut->width : cut->row_pitch;
  how->slice_pitch = is_packed ? cut->width * cut->height : cut->slice_pitch;
  if (is_packed)
    isoslab_pack_cutout(slicer->worker, cut, store(slicer, ISOSLAB_STORE_SOURCE),
                        ISOSLAB_SOURCE_OFFSET);
  run(slicer, step);
}

static void blur(const isoslab_slicer *slicer, isoslab_step *step) {
  step->weights = slicer->worker->gpu ? store(slicer, ISOSLAB_STORE_SOURCE) : slicer->weights;
  isoslab_step across = *step;
  isoslab_sweep *sweep = &across.sweep;
  sweep->left = sweep->top = 0;
  sweep->width = sweep->nx;
  sweep->height = sweep->ny;
  step->sweep.from = sweep->to = (isoslab_window){sweep->first, sweep->count};
  step->from = across.to = store(slicer, slicer->layout.scratch_store);
  across.kind = ISOSLAB_STEP_BLUR_ACROSS;
  step->kind = ISOSLAB_STEP_BLUR_WITHIN;
  run(slicer, &across);
  run(slicer, step);
}

static isoslab_window ring_from(const isoslab_layout_link *link, int64_t lowest) {
  return (isoslab_window){lowest - lowest % link->ring_length, link->ring_length};
}

static isoslab_step step_of(const isoslab_slicer *slicer, size_t index, int64_t first,
                            int64_t count) {
  const isoslab_layout *layout = &slicer->layout;
  const isoslab_layout_link *link = &layout->links[index];
  bool is_last = index + 1 == layout->link_count;
  const isoslab_box *work = &layout->work, *written = is_last ? &layout->result : work;
  isoslab_step step = {.sweep = {.nx = work->dims[0],
                                 .ny = work->dims[1],
                                 .nz = work->dims[2],
                                 .left = written->start[0] - work->start[0],
                                 .top = written->start[1] - work->start[1],
                                 .width = written->dims[0],
                                 .height = written->dims[1],
                                 .first = first,
                                 .count = count,
                                 .radius = link->reach,
                                 .to = is_last ? (isoslab_window){slicer->held_begin, work->dims[2]}
                                               : ring_from(link, first)},
                       .to = store(slicer, link->store)};
  if (index > 0) {
    step.sweep.from = ring_from(link - 1, first > link->reach ? first - link->reach : 0);
    step.from = store(slicer, link[-1].store);
  }
  return step;
}

/* Has a link make those of the slices [begin, end) that exist and that it has not made yet. */
static isoslab_status supply(isoslab_slicer *slicer, size_t index, int64_t begin, int64_t end) {
  const isoslab_layout *layout = &slicer->layout;
  const isoslab_layout_link *link = &layout->links[index];
  int64_t first = begin > slicer->made_ends[index] ? begin : slicer->made_ends[index];
  end = (int64_t)isoslab_min(end, layout->work.dims[2]);
  for (int64_t count; first < end; slicer->made_ends[index] = first += count) {
    ISOSLAB_TRY(isoslab_progress(slicer->worker, ISOSLAB_POLL));
    count = (int64_t)isoslab_min(layout->batch_length, end - first);
    isoslab_cutout cut = {0};
    ISOSLAB_TRY(index == 0
                    ? find_source(slicer, first, &count, &cut)
                    : supply(slicer, index - 1, first - link->reach, first + count + link->reach));
    isoslab_step step = step_of(slicer, index, first, count);
    switch (link->kind) {
    case ISOSLAB_LINK_COPY:
      isoslab_pack_cutout(slicer->worker, &cut, step.to,
                          (uint64_t)(first - slicer->held_begin) * layout->slice_size);
      break;
    case ISOSLAB_LINK_CONVERT: convert(slicer, &step, &cut); break;
    case ISOSLAB_LINK_MEDIAN:
      step.kind = ISOSLAB_STEP_MEDIAN;
      run(slicer, &step);
      break;
    case ISOSLAB_LINK_BLUR: blur(slicer, &step); break;
    }
  }
  return ISOSLAB_OK;
}

/* ---- Slabs ---- */

/* Copies slices to slice `to_slice` of a store. The two ranges must not overlap. */
static void copy_slices(const isoslab_slicer *slicer, int to, int64_t to_slice, int from,
                        int64_t from_slice, int64_t count) {
  isoslab_gpu *gpu = slicer->worker->gpu;
  size_t size = slicer->layout.slice_size;
  if (gpu)
    gpu->backend->copy(gpu->link, gpu->queues[ISOSLAB_KERNELS], store(slicer, to), to_slice * size,
                       store(slicer, from), from_slice * size, count * size);
  else
    isoslab_parallel_gather(slicer->worker->team, (char *)store(slicer, to) + to_slice * size,
                            (char *)store(slicer, from) + from_slice * size, count * size, 1, 1);
}

/* Moves the slices that the slab before shares to the front of the store, and makes the others. */
static isoslab_status advance(isoslab_slicer *slicer, int target, int64_t begin, int64_t count) {
  size_t last = slicer->layout.link_count - 1;
  int64_t shift = begin - slicer->held_begin, shared = slicer->made_ends[last] - begin;
  for (int64_t done = 0; shift > 0 && done < shared; done += shift)
    copy_slices(slicer, target, done, target, done + shift,
                (int64_t)isoslab_min(shift, shared - done));
  slicer->held_begin = begin;
  return supply(slicer, last, begin, begin + count);
}

static isoslab_status make_slab(isoslab_slicer *slicer, int64_t begin, int64_t count) {
  isoslab_gpu *gpu = slicer->worker->gpu;
  int target = slicer->layout.links[slicer->layout.link_count - 1].store;
  if (gpu)
    isoslab_gpu_order(gpu, ISOSLAB_DOWNLOADS, ISOSLAB_KERNELS);
  if (!gpu || !gpu->buffers[target].is_filled)
    ISOSLAB_TRY(advance(slicer, target, begin, count));
  if (gpu)
    isoslab_gpu_mark_filled(gpu, (size_t)target);
  if (target != ISOSLAB_STORE_RESULT)
    copy_slices(slicer, ISOSLAB_STORE_RESULT, 0, target, 0, count);
  return ISOSLAB_OK;
}

isoslab_status isoslab_slicer_make(isoslab_slicer *slicer, int64_t first, int64_t count,
                                   const void **slices) {
  const isoslab_layout *layout = &slicer->layout;
  if (layout->link_count == 0) {
    isoslab_cutout cut;
    ISOSLAB_TRY(find_source(slicer, first, &count, &cut));
    *slices = cut.corner;
    return ISOSLAB_OK;
  }
  int64_t begin = layout->result.start[2] - layout->work.start[2] + first;
  ISOSLAB_TRY(make_slab(slicer, begin, count));
  void *result = store(slicer, ISOSLAB_STORE_RESULT);
  const isoslab_last_step *last_step = &slicer->recipe->last_step;
  if (last_step->apply)
    ISOSLAB_TRY(
        last_step->apply(last_step->user, slicer->worker, slicer->blocks, first, count, result));
  *slices = result;
  return isoslab_progress(slicer->worker, ISOSLAB_POLL);
}

static void set_weights(isoslab_slicer *slicer) {
  double sigma = slicer->recipe->steps.smooth_sigma, total = 1;
  int64_t radius = isoslab_blur_radius(&slicer->recipe->steps);
  double weights[ISOSLAB_MAX_BLUR_RADIUS + 1] = {1};
  for (int64_t tap = 1; tap <= radius; tap++)
    total += 2 * (weights[tap] = exp(-0.5 * (double)(tap * tap) / (sigma * sigma)));
  for (int64_t tap = 0; tap <= radius; tap++)
    slicer->weights[tap] = (float)(weights[tap] / total);
}

isoslab_status isoslab_slicer_open(const isoslab_recipe *recipe, isoslab_worker *worker,
                                   isoslab_block *const *blocks, uint64_t slice_count,
                                   isoslab_slicer **slicer) {
  isoslab_slicer *own = *slicer = calloc(1, sizeof *own);
  if (!own)
    return isoslab_out_of_memory(&worker->fault, sizeof *own);
  own->recipe = recipe;
  own->worker = worker;
  own->blocks = blocks;
  own->layout = isoslab_layout_of(recipe, worker, isoslab_min(slice_count, recipe->result.dims[2]));
  const isoslab_box *box = &own->layout.source;
  for (int axis = 0; axis < 3; axis++)
    if (isoslab_held_index(recipe, axis, box->start[axis]) < 0 ||
        isoslab_held_index(recipe, axis, box->start[axis] + box->dims[axis]) >
            recipe->source.dims[axis])
      return ISOSLAB_FAIL(&worker->fault, ISOSLAB_ERROR_ARGUMENT,
                          "the piece lacks samples along %c that preparing it needs; "
                          "isoslab_prepared_source() says which",
                          "xyz"[axis]);
  own->reader =
      (isoslab_slice_reader){.volume = &recipe->source,
                             .end = isoslab_held_index(recipe, 2, box->start[2] + box->dims[2]),
                             .batch_length = own->layout.batch_length * recipe->steps.downsample,
                             .buffers = {isoslab_block_data(blocks[ISOSLAB_STORE_SOURCE]),
                                         isoslab_block_data(blocks[ISOSLAB_STORE_SOURCE + 1])}};
  own->conversion = isoslab_conversion_of(recipe);
  own->conversion.source_x = (uint32_t)box->start[0];
  own->conversion.source_y = (uint32_t)box->start[1];
  set_weights(own);
  if (recipe->source.is_on_device)
    isoslab_wait_for_application(worker->gpu->link); /* which may still be writing it */
  if (!worker->gpu || own->layout.links[0].kind == ISOSLAB_LINK_COPY)
    return ISOSLAB_OK;
  own->module = isoslab_device_module(worker->device, &isoslab_prepare_program, &worker->fault);
  isoslab_gpu_send_table(worker->gpu, store(own, ISOSLAB_STORE_SOURCE), own->weights,
                         sizeof own->weights);
  return worker->fault.status;
}

void isoslab_slicer_end_at(isoslab_slicer *slicer, int64_t end) {
  const isoslab_recipe *recipe = slicer->recipe;
  const int64_t reach =
      slicer->layout.result.start[2] + end + isoslab_source_margin(&recipe->steps, 2);
  slicer->reader.end =
      (int64_t)isoslab_min(slicer->reader.end, isoslab_held_index(recipe, 2, reach));
}

void isoslab_slicer_close(isoslab_slicer *slicer) {
  if (!slicer)
    return;
  isoslab_slice_reader_close(&slicer->reader);
  isoslab_drain(slicer->worker);
  free(slicer);
}
