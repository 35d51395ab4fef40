/* Several arrays of floats in one VTI file. Each has a fixed place, so threads and ranks write
 * their slices side by side. */
#include "volumes/fields/sink.h"

#include "platform/sizes.h"

#include <stdlib.h>

enum { TASK_SIZE = 4 << 20 };

static isoslab_status write_task(void *user, int64_t task, isoslab_fault *fault) {
  (void)fault;
  const field_part *all = user; /* this rank's slices */
  const uint64_t skipped = (uint64_t)task * TASK_SIZE;
  field_part part = *all;
  part.first += skipped;
  part.count = isoslab_min(TASK_SIZE, part.count - skipped);
  part.samples = (const char *)part.samples + skipped;
  if (skipped + part.count < all->count)
    memcpy(&part.following, (const char *)part.samples + part.count, sizeof part.following);
  field_write_part(&part, write_vti);
  return output_status(part.output);
}

/* The first sample of the next rank that has slices. */
static float fetch_following(isoslab_volume_sink *sink, const float *samples) {
  int64_t own[2] = {sink->next_slice < sink->end_slice, 0};
  if (own[0] && samples)
    memcpy(&own[1], samples, sizeof *samples);
  int64_t *all = sink_gather(sink, own, 2);
  float following = 0;
  for (int64_t rank = sink->ranks.rank_count - 1; all && rank > sink->ranks.rank; --rank)
    if (all[2 * rank])
      memcpy(&following, &all[2 * rank + 1], sizeof following);
  free(all);
  return following;
}

static const char *first_name(const isoslab_named_array *arrays, size_t count, int components) {
  for (size_t i = 0; i < count; ++i)
    if (arrays[i].component_count == components)
      return arrays[i].name;
  return NULL;
}

static void check_arrays(isoslab_volume_sink *sink, const isoslab_named_array *arrays,
                         size_t count) {
  bool is_sound = arrays && count > 0 && sink->format->write_part == write_vti &&
                  sink->image.type == ISOSLAB_FLOAT32;
  for (size_t i = 0; i < count && is_sound; ++i) {
    const isoslab_field_file field = {.grid = &sink->image, .name = arrays[i].name};
    is_sound = !field_find_problem(&field) && arrays[i].component_count > 0 &&
               arrays[i].component_count <= ISOSLAB_MAX_COMPONENTS &&
               (arrays[i].samples || sink->next_slice == sink->end_slice);
  }
  if (!is_sound)
    sink_fail(sink, ISOSLAB_ERROR_ARGUMENT,
              "several arrays need a .vti file of floats, names of letters, and samples");
}

isoslab_status isoslab_volume_sink_write_arrays(isoslab_volume_sink *sink,
                                                const isoslab_named_array *arrays, size_t count) {
  ISOSLAB_TRY(sink_check_open(sink));
  check_arrays(sink, arrays, count);
  uint64_t offset = 0;
  for (size_t i = 0; sink_agree(sink) && i < count; ++i) {
    const uint64_t slice_size = sink->slice_size * (uint64_t)arrays[i].component_count;
    const vti_array layout = {
        arrays[i].name, arrays[i].component_count,    i == 0,
        i + 1 == count, first_name(arrays, count, 1), first_name(arrays, count, 3)};
    field_part all = {.output = sink->output,
                      .field = &sink->field,
                      .array = &layout,
                      .type = ISOSLAB_FLOAT32,
                      .first = sink->next_slice * slice_size,
                      .count = (sink->end_slice - sink->next_slice) * slice_size,
                      .total = sink->image.dims[2] * slice_size,
                      .samples = arrays[i].samples,
                      .following = fetch_following(sink, arrays[i].samples),
                      .offset = offset};
    isoslab_run_tasks(sink->team, sink->thread_count,
                      (int64_t)isoslab_divide_up(all.count, TASK_SIZE), write_task, &all, NULL);
    sink_check(sink, sink->output);
    offset = vti_end_of_array(all);
  }
  sink->next_slice = sink->end_slice;
  return sink->fault.status;
}
