/* Every rank writes its own slices into one file, which rank 0 names once all are done. */
#include "field.h"

#include "outputs.h"
#include "ranks.h"
#include "replacing.h"
#include "terminal.h"

#include <isoslab_volume_sink.h>

/* Samples between two looks at Ctrl-C. */
enum { STRETCH = 16 << 20 };

/* All ranks have the same status, and those that failed have a message. */
static outcome check(const isoslab_volume_sink *sink, isoslab_status status) {
  if (status != ISOSLAB_OK && status != ISOSLAB_CANCELLED && *isoslab_volume_sink_error(sink))
    say("error", "%s", isoslab_volume_sink_error(sink));
  return status == ISOSLAB_OK ? SUCCEEDED : FAILED;
}

static outcome open_together(const distance_job *job, isoslab_volume_sink *sink) {
  if (ranks_agree(sink ? SUCCEEDED : out_of_memory()) != SUCCEEDED)
    return FAILED;
  isoslab_volume image = job->grid;
  image.type = ISOSLAB_FLOAT32;
  isoslab_volume_sink_options options = isoslab_volume_sink_defaults();
  options.name = "Distance";
  options.unit = job->unit;
  options.space = job->space;
  options.thread_count = job->share->thread_count;
  options.ranks = &job->ranks;
  return check(sink, isoslab_volume_sink_open(sink, job->settings->output, &image, &options,
                                              job->share->host_bytes / ISOSLAB_WRITER_SHARE));
}

static outcome check_against_inputs(const distance_job *job, const char *path) {
  input_set files = {0};
  outcome result = job->settings->is_mesh
                       ? inputs_note_files(&files, job->settings->inputs.paths, 1)
                       : SUCCEEDED;
  for (int which = 0; which < SOURCE_COUNT && result == SUCCEEDED; ++which) {
    const isoslab_source_info *info = isoslab_source_describe(job->sources[which]);
    if (info)
      result = inputs_note_files(&files, info->files, info->file_count);
  }
  if (result == SUCCEEDED)
    result = outputs_check_volume(&files, path);
  inputs_free(&files);
  return result;
}

/* A field that Isoslab wrote has no global attribute, and four variables. */
static bool is_own_netcdf(const file_head *head) {
  enum { DIMENSIONS_END = 52 };
  static const char lists[] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 11, 0, 0, 0, 4};
  return head->size > DIMENSIONS_END + sizeof lists && file_head_starts_with(head, "CDF\2") &&
         memcmp(head->bytes + DIMENSIONS_END, lists, sizeof lists) == 0 &&
         file_head_holds(head, "delta") && file_head_holds(head, "Distance");
}

/* A shell turns -o scan*.nrrd into an output and an input. */
static outcome check_against_glob(const distance_settings *settings) {
  if (!settings->output_starts_glob)
    return SUCCEEDED;
  file_head head;
  file_head_read(&head, settings->output);
  if (!head.exists || file_head_starts_with(&head, "NRRD0004\ncontent: Distance\n") ||
      is_own_netcdf(&head))
    return SUCCEEDED;
  return complain(MISUSED,
                  "the output %s is no field that Isoslab wrote, and may be the first file of a "
                  "glob after -o; to replace it, put the input before -o",
                  settings->output);
}

outcome distance_check_output(const distance_job *job) {
  const char *path = job->settings->output;
  outcome result = ranks_agree(rank_index() == 0 ? check_against_inputs(job, path) : SUCCEEDED);
  if (result == SUCCEEDED)
    result = ranks_agree(rank_index() == 0 ? check_against_glob(job->settings) : SUCCEEDED);
  isoslab_volume_sink *sink = isoslab_volume_sink_create();
  if (result == SUCCEEDED)
    result = open_together(job, sink);
  isoslab_volume_sink_destroy(sink);
  return result;
}

static void write_slices(const distance_job *job, isoslab_volume_sink *sink) {
  const int64_t slice_size = job->grid.dims[0] * job->grid.dims[1];
  const int64_t total = job->ranks.slice_count, most = STRETCH / slice_size + 1;
  for (int64_t done = 0; done < total; done += most) {
    isoslab_volume_sink_write(sink, total - done < most ? total - done : most,
                              job->field + done * slice_size);
    if (isoslab_is_interrupted())
      isoslab_volume_sink_cancel(sink);
  }
}

outcome distance_write_output(const distance_job *job) {
  isoslab_catch_interrupts(); /* until now there was nothing to clean up */
  isoslab_volume_sink *sink = isoslab_volume_sink_create();
  outcome result = open_together(job, sink);
  if (result == SUCCEEDED) {
    write_slices(job, sink);
    if (distance_check_inputs(job) != SUCCEEDED)
      isoslab_volume_sink_cancel(sink);
    result = check(sink, isoslab_volume_sink_finish(sink));
  }
  isoslab_volume_sink_destroy(sink);
  return result;
}
