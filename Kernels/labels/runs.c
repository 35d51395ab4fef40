#include "labels/runs.h"

#include "contour/contour_job.h"
#include "prepare/slice_reader.h"
#include "runtime/reading.h"

/* Bytes between two looks at cancellation. */
#define ROUND_SIZE (32 * ISOSLAB_MIB)
/* Samples that are compared at once. */
#define STRETCH 16

/* A stretch is uniform if it equals itself moved by one sample. */
#define FIND_CASE(code, T)                                                                         \
  case code:                                                                                       \
    for (; run.begin < stop; run.begin = run.end) {                                                \
      const T *row = (const T *)pass->samples + skipped * stride, value = row[run.begin * stride]; \
      int32_t limit = (int32_t)isoslab_min(stop, run.begin + ISOSLAB_LONGEST_RUN);                 \
      run.end = run.begin + 1;                                                                     \
      while (stride == 1 && run.end + STRETCH <= limit &&                                          \
             memcmp((const char *)(row + run.end - 1), (const char *)(row + run.end),              \
                    STRETCH * sizeof(T)) == 0)                                                     \
        run.end += STRETCH;                                                                        \
      while (run.end < limit && row[run.end * stride] == value)                                    \
        run.end++;                                                                                 \
      int64_t label = (code) < ISOSLAB_FLOAT32 ? (int64_t)value : 0;                               \
      bool is_label = (code) < ISOSLAB_FLOAT32 || isoslab_label_of(code, (double)value, &label);   \
      if (!take(user, is_label ? &label : NULL, (double)value, run))                               \
        return;                                                                                    \
    }                                                                                              \
    break;

void isoslab_find_runs(const isoslab_label_pass *pass, uint64_t begin, uint64_t end,
                       isoslab_run_fn take, void *user) {
  const isoslab_recipe *recipe = pass->recipe;
  const isoslab_volume *source = &recipe->source;
  const size_t stride = isoslab_sample_stride(source);
  const uint64_t height = (uint64_t)recipe->steps.crop_dims[1];
  const int32_t stop = isoslab_crop_begin(recipe, 0) + (int32_t)recipe->steps.crop_dims[0];
  for (uint64_t index = begin; index < end; index++) {
    isoslab_label_run run = {.begin = isoslab_crop_begin(recipe, 0),
                             .y = isoslab_crop_begin(recipe, 1) + (int32_t)(index % height),
                             .z = pass->held_slice + (int32_t)(index / height)};
    const size_t skipped = (index / height * source->dims[1] + run.y) * source->dims[0];
    switch (source->type) { ISOSLAB_ALL_TYPES(FIND_CASE) }
  }
}

static uint64_t slice_size(const isoslab_volume *source) {
  return (uint64_t)(source->dims[0] * source->dims[1]) * isoslab_type_size(source->type);
}

static isoslab_status take_slices(isoslab_label_pass *pass, isoslab_worker *worker,
                                  int32_t slice_count, void *buffer) {
  const isoslab_volume *source = &pass->recipe->source;
  isoslab_fault *fault = &worker->context->fault;
  for (int32_t first = pass->first_slice; first < pass->end_slice; first += slice_count) {
    ISOSLAB_TRY(isoslab_progress(worker, ISOSLAB_POLL));
    int32_t count = (int32_t)isoslab_min(pass->end_slice - first, slice_count);
    if (source->read)
      ISOSLAB_TRY(isoslab_read_slices(source, first, count, buffer, fault));
    pass->held_slice = first;
    pass->samples = source->read ? buffer
                                 : (const char *)source->samples +
                                       first * slice_size(source) * source->component_count +
                                       source->component * isoslab_type_size(source->type);
    uint64_t row_count = (uint64_t)count * pass->recipe->steps.crop_dims[1];
    isoslab_parallel_for(worker->team, row_count,
                         pass->is_in_order ? row_count
                                           : isoslab_divide_up(256 * ISOSLAB_KIB, source->dims[0]),
                         pass->take_rows, pass);
    ISOSLAB_TRY(fault->status);
  }
  return ISOSLAB_OK;
}

static void state_needs(const void *user, const isoslab_worker *worker, isoslab_plan plan,
                        isoslab_needs *needs) {
  const isoslab_volume *source = &((const isoslab_label_pass *)user)->recipe->source;
  if (!worker && source->read)
    needs->blocks[0] = plan.unit_count * slice_size(source);
}

static isoslab_status run_pass(isoslab_worker *worker, void *user) {
  isoslab_label_pass *pass = user;
  isoslab_workload workload = {.unit_count = (uint64_t)(pass->end_slice - pass->first_slice),
                               .unit_limit =
                                   isoslab_divide_up(ROUND_SIZE, slice_size(&pass->recipe->source)),
                               .smallest_chunk = 1,
                               .largest_chunk = 1,
                               .state_needs = state_needs,
                               .user = pass,
                               .held_host_bytes = pass->held_host_bytes};
  isoslab_provision provision;
  isoslab_status status = isoslab_provide(worker->context, &workload, &provision);
  if (status == ISOSLAB_OK)
    status = take_slices(pass, worker, (int32_t)provision.plan.unit_count,
                         isoslab_block_data(provision.blocks[1][0]));
  isoslab_release_provision(worker->context, &provision);
  return status;
}

isoslab_status isoslab_pass_over_labels(isoslab_context *context, isoslab_label_pass *pass) {
  return isoslab_work_on_host(context, run_pass, pass);
}

isoslab_status isoslab_work_on_host(isoslab_context *context,
                                    isoslab_status (*body)(isoslab_worker *worker, void *user),
                                    void *user) {
  ISOSLAB_TRY(isoslab_select_workers(
      context, &(isoslab_task){.program = &isoslab_contour_program, .is_for_one_device = true},
      false));
  isoslab_worker *worker = context->workers;
  isoslab_gpu *gpu = worker->gpu;
  worker->gpu = NULL;
  worker->stage_start = isoslab_now();
  isoslab_status status = body(worker, user);
  worker->gpu = gpu;
  isoslab_forward_fault(&context->fault, &worker->fault);
  return status;
}
