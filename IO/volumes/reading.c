/* Selections, and the division of a read among threads. */
#include "volumes/source.h"

#include "platform/machine.h"

/* Large enough to hide the cost of opening a file, small enough to share out a read of 8 MB. */
#define TASK_BYTES (512 * 1024)
/* More threads than this only contend for the memory bus and the file system. */
#define MOST_AUTOMATIC_THREADS 32
/* The stack that a decoding thread touches. */
#define THREAD_STACK_BYTES (96 * 1024)

int source_thread_count(const isoslab_source *source) {
  const source_reader *reader = &source->reader;
  if (reader->split == SPLIT_NEVER)
    return 1;
  int64_t count = source->options.thread_count;
  if (!count)
    count = IO_MIN(isoslab_visible_core_count(), MOST_AUTOMATIC_THREADS);
  const uint64_t allowance = source->options.memory_bytes;
  if (allowance) {
    const uint64_t spare = allowance - IO_MIN(allowance, reader->shared_bytes);
    count = IO_MIN(count, (int64_t)(spare / (reader->thread_bytes + THREAD_STACK_BYTES)));
  }
  return (int)IO_MAX(count, 1);
}

uint64_t isoslab_source_working_bytes(const isoslab_source *source) {
  if (!source || !source->is_open)
    return 0;
  return source->reader.shared_bytes +
         source_thread_count(source) * (source->reader.thread_bytes + THREAD_STACK_BYTES);
}

static isoslab_status select_axis(isoslab_source *source, const isoslab_selection *selection,
                                  int axis, source_region *region) {
  const int64_t length = source->info.dims[axis], rate = selection->rate[axis];
  const int64_t first = IO_MAX(selection->first[axis], 0);
  const int64_t last = IO_MIN(selection->last[axis], length - 1);
  if (rate < 1)
    return FAIL_ARGUMENT(&source->fault, NULL,
                         "the sample rate along %c is %" PRId64 "; it must be at least 1",
                         "xyz"[axis], rate);
  if (first > last)
    return FAIL_ARGUMENT(&source->fault, source->info.files[0],
                         "the range %" PRId64 " to %" PRId64
                         " along %c selects none of its samples, 0 to %" PRId64,
                         selection->first[axis], selection->last[axis], "xyz"[axis], length - 1);
  region->dims[axis] = length;
  region->first[axis] = first;
  region->count[axis] = (last - first) / rate + 1;
  region->rate[axis] = IO_MIN(rate, length); /* the same samples, and no overflow later */
  return ISOSLAB_OK;
}

isoslab_status isoslab_source_select(isoslab_source *source, const isoslab_selection *selection) {
  isoslab_selection wanted = isoslab_selection_defaults();
  ISOSLAB_TRY(source_begin_call(source, &wanted));
  ISOSLAB_TRY(ADOPT_IF_GIVEN(&wanted, selection, rate, "selection", &source->fault));
  if (wanted.time_step < 0 || wanted.time_step >= source->info.time_step_count)
    return FAIL_ARGUMENT(&source->fault, source->info.files[0],
                         "it has no time step %" PRId64 ", only 0 to %" PRId64, wanted.time_step,
                         source->info.time_step_count - 1);
  source_region region = {.time_step = wanted.time_step,
                          .sample_size = isoslab_type_size(source->info.type)};
  for (int axis = 0; axis < 3; ++axis)
    ISOSLAB_TRY(select_axis(source, &wanted, axis, &region));
  source->selection = region;
  return ISOSLAB_OK;
}

/* A task is several slices, or several rows of one slice. */
typedef struct read_plan {
  const isoslab_source *source;
  source_region region;
  int64_t task_slices, task_rows, tasks_per_slice;
} read_plan;

static read_plan plan_read(const isoslab_source *source, const source_region *region) {
  read_plan plan = {source, *region, region->count[2], region->count[1], 1};
  /* The work depends on the rows that are decoded, however few of their samples are kept. */
  const int64_t row_size = region->dims[0] * (int64_t)region->sample_size;
  const int64_t rows = source->reader.split == SPLIT_ROWS ? region->count[1] : region->dims[1];
  plan.task_slices = IO_MAX(1, TASK_BYTES / (row_size * rows));
  if (source->reader.split == SPLIT_ROWS) {
    const int64_t parts = IO_MAX(1, row_size * rows / TASK_BYTES);
    plan.task_rows = (rows + parts - 1) / parts;
    plan.tasks_per_slice = (rows + plan.task_rows - 1) / plan.task_rows;
  }
  return plan;
}

static isoslab_status read_part(void *user, int64_t task, isoslab_fault *fault) {
  const read_plan *plan = user;
  const int64_t slice = task / plan->tasks_per_slice * plan->task_slices;
  const int64_t row = task % plan->tasks_per_slice * plan->task_rows;
  source_region part = region_part(&plan->region, 2, slice,
                                   IO_MIN(plan->task_slices, plan->region.count[2] - slice));
  part = region_part(&part, 1, row, IO_MIN(plan->task_rows, part.count[1] - row));
  return plan->source->reader.read(plan->source, &part, fault);
}

static isoslab_status read_region(isoslab_source *source, const source_region *region) {
  if (source->reader.split == SPLIT_NEVER || source->reader.split == SPLIT_OWN)
    return source->reader.read(source, region, &source->fault);
  read_plan plan = plan_read(source, region);
  const int64_t group_count = (region->count[2] + plan.task_slices - 1) / plan.task_slices;
  return isoslab_run_tasks(source->team, source_thread_count(source),
                           group_count * plan.tasks_per_slice, read_part, &plan, &source->fault);
}

isoslab_status isoslab_source_read(isoslab_source *source, int64_t first_slice, int64_t slice_count,
                                   void *samples) {
  ISOSLAB_TRY(source_begin_call(source, samples));
  source_region region = source->selection;
  if (first_slice < 0 || slice_count < 0 || slice_count > region.count[2] - first_slice)
    return FAIL_ARGUMENT(&source->fault, source->info.files[0],
                         "cannot read %" PRId64 " slices from slice %" PRId64 " of %" PRId64,
                         slice_count, first_slice, region.count[2]);
  if (!slice_count)
    return ISOSLAB_OK;
  region.first[2] += first_slice * region.rate[2];
  region.count[2] = slice_count;
  region.samples = samples;
  ISOSLAB_TRY(source_check_written(source, &region));
  const isoslab_status status = read_region(source, &region);
  /* If a file has changed, that also explains a failed read better than the read's own error. */
  ISOSLAB_TRY(source_check_region(source, &region));
  return status;
}

static isoslab_status read_for_core(void *source, int64_t first_slice, int64_t slice_count,
                                    void *samples) {
  return isoslab_source_read(source, first_slice, slice_count, samples);
}

isoslab_status isoslab_source_volume(isoslab_source *source, isoslab_volume *volume) {
  ISOSLAB_TRY(source_begin_call(source, volume));
  if (volume->struct_size < ISOSLAB_SIZE_THROUGH(isoslab_volume, is_on_device))
    return FAIL_ARGUMENT(&source->fault, NULL, "start from isoslab_volume_defaults()");
  const isoslab_source_info *info = &source->info;
  const source_region *region = &source->selection;
  volume->samples = NULL;
  volume->read = read_for_core;
  volume->read_user = source;
  volume->type = info->type;
  memcpy(volume->origin, info->origin, sizeof volume->origin);
  memcpy(volume->direction, info->direction, sizeof volume->direction);
  for (int axis = 0; axis < 3; ++axis) {
    volume->dims[axis] = region->count[axis];
    volume->start[axis] = region->first[axis] / region->rate[axis];
    volume->spacing[axis] = info->spacing[axis] * (double)region->rate[axis];
    const double shift = info->spacing[axis] * (double)(region->first[axis] % region->rate[axis]);
    for (int row = 0; row < 3; ++row)
      volume->origin[row] += info->direction[3 * row + axis] * shift;
  }
  return ISOSLAB_OK;
}

static isoslab_status check_for_chain(void *source) {
  return isoslab_source_check_unchanged(source);
}

static const char *error_for_chain(void *source) {
  return isoslab_source_error(source);
}

isoslab_status isoslab_source_reader(isoslab_source *source, isoslab_reader *reader) {
  ISOSLAB_TRY(source_begin_call(source, reader));
  if (reader->struct_size < ISOSLAB_SIZE_THROUGH(isoslab_reader, user))
    return FAIL_ARGUMENT(&source->fault, NULL, "start from isoslab_reader_defaults()");
  reader->least_bytes = isoslab_source_working_bytes(source);
  reader->check = check_for_chain;
  reader->error = error_for_chain;
  reader->user = source;
  return ISOSLAB_OK;
}
