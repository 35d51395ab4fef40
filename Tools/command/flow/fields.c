/* The fields of -o. Each rank holds and writes those of its own slices. */
#include "job.h"

#include "platform/memory.h"
#include "ranks.h"

/* Only the rank where the sink has failed knows why. */
static outcome check_sink(const flow_run *run, isoslab_status status) {
  const char *error = isoslab_volume_sink_error(run->sink);
  if (status != ISOSLAB_OK && *error)
    say("error", "%s", error);
  return ranks_agree(status == ISOSLAB_OK ? SUCCEEDED : FAILED);
}

/* Linux would grant too much, and kill the process once the pages are touched. */
static outcome make_room(flow_run *run, int axes) {
  isoslab_flow_field fields[ISOSLAB_MAX_FLOW_FIELDS];
  const size_t count = isoslab_list_flow_fields(&run->options, axes, fields);
  const size_t size = run->image.dims[0] * run->image.dims[1] * run->ranks.slice_count * 4;
  run->fields_size = sizeof(float); /* a mapping cannot be empty */
  for (size_t i = 0; i < count; ++i)
    run->fields_size += size * fields[i].component_count;
  const uint64_t needed = ranks_sum_on_machine(run->fields_size);
  if (needed > isoslab_available_memory() / 2)
    return complain(FAILED,
                    "the fields need %s, which is over half of this machine's free memory; choose "
                    "one axis with --axes, crop the scan, or share it among machines with mpirun",
                    size_for_people((double)needed).text);
  char *next = run->fields = isoslab_map_memory(run->fields_size);
  for (size_t i = 0; i < count && next; next += size * fields[i++].component_count)
    *fields[i].place = (float *)next;
  return run->fields && (run->sink = isoslab_volume_sink_create()) ? SUCCEEDED : out_of_memory();
}

outcome flow_open_fields(flow_run *run) {
  isoslab_context *context = run->share->context;
  int axes = 0;
  if (isoslab_plan_flow(context, &run->reader.volume, &run->options, &axes, &run->ranks.first_slice,
                        &run->ranks.slice_count) != ISOSLAB_OK)
    return rank_index() == 0 ? complain(FAILED, "%s", isoslab_error(context)) : FAILED;
  run->ranks.first_slice += run->image.start[2];
  if (ranks_agree(make_room(run, axes)) != SUCCEEDED)
    return FAILED;
  isoslab_volume image = run->image;
  image.type = ISOSLAB_FLOAT32;
  isoslab_volume_sink_options options = isoslab_volume_sink_defaults();
  options.thread_count = run->share->thread_count;
  options.ranks = &run->ranks;
  return check_sink(
      run, isoslab_volume_sink_open(run->sink, run->settings->output, &image, &options, 0));
}

outcome flow_write_fields(flow_run *run) {
  isoslab_flow_field fields[ISOSLAB_MAX_FLOW_FIELDS];
  isoslab_named_array arrays[ISOSLAB_MAX_FLOW_FIELDS];
  const size_t count = isoslab_list_flow_fields(&run->options, run->result->flow->axes, fields);
  for (size_t i = 0; i < count; ++i)
    arrays[i] = (isoslab_named_array){fields[i].name, fields[i].component_count, *fields[i].place};
  isoslab_volume_sink_write_arrays(run->sink, arrays, count);
  if (isoslab_is_interrupted())
    isoslab_volume_sink_cancel(run->sink);
  const outcome result = check_sink(run, isoslab_volume_sink_finish(run->sink));
  flow_close_fields(run);
  return result;
}

void flow_close_fields(flow_run *run) {
  isoslab_volume_sink_destroy(run->sink);
  isoslab_unmap_memory(run->fields, run->fields_size);
  run->sink = NULL;
  run->fields = NULL;
}
