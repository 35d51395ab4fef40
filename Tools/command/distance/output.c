/* Every rank writes its own slices into one file, which rank 0 names once all are done. */
#include "field.h"

#include "ranks.h"
#include "replacing.h"
#include "terminal.h"

#include <isoslab_field_sink.h>

/* Samples between two looks at Ctrl-C. */
enum { STRETCH = 16 << 20 };

static outcome check(const isoslab_output *output, isoslab_status status) {
  return ranks_agree(status == ISOSLAB_OK ? SUCCEEDED
                     : status == ISOSLAB_CANCELLED
                         ? FAILED
                         : complain(FAILED, "%s", isoslab_output_error(output)));
}

static outcome open_together(isoslab_output *output, const char *path) {
  if (ranks_agree(output ? SUCCEEDED : out_of_memory()) != SUCCEEDED)
    return FAILED;
  if (rank_count() == 1)
    return check(output, isoslab_output_open(output, path));
  uint64_t ticket = 0;
  const bool is_first = rank_index() == 0;
  if (check(output, is_first ? isoslab_output_open_shared(output, path, &ticket) : ISOSLAB_OK))
    return FAILED;
  ranks_broadcast(&ticket, sizeof ticket);
  return check(output, is_first ? ISOSLAB_OK : isoslab_output_join(output, path, ticket));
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
    result = inputs_check_output(&files, path);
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
  isoslab_output *output = isoslab_output_create();
  if (result == SUCCEEDED)
    result = open_together(output, path);
  isoslab_output_destroy(output);
  return result;
}

/* Ranks without slices come last, so the next slice is the next rank's first. */
static float fetch_following(const distance_job *job) {
  const isoslab_ranks *ranks = &job->ranks;
  const bool has_slices = ranks->slice_count > 0;
  const bool has_next = has_slices && ranks->first_slice + ranks->slice_count < job->grid.dims[2];
  float following = 0;
  if (ranks->rank_count > 1)
    ranks->exchange(ranks->user, has_slices ? ranks->rank - 1 : -1, job->field, sizeof following,
                    has_next ? ranks->rank + 1 : -1, &following, sizeof following);
  return following;
}

static isoslab_status write_slices(const distance_job *job, isoslab_output *output) {
  isoslab_field_file field = isoslab_field_file_defaults();
  field.format = isoslab_field_format_of(job->settings->output);
  field.grid = &job->grid;
  field.name = "Distance";
  field.unit = job->unit;
  field.space = job->space;
  const float following = fetch_following(job);
  const int64_t slice_size = job->grid.dims[0] * job->grid.dims[1];
  const int64_t total = job->ranks.slice_count, most = STRETCH / slice_size + 1;
  isoslab_status status = ISOSLAB_OK;
  for (int64_t done = 0; done < total && status == ISOSLAB_OK; done += most) {
    const int64_t count = total - done < most ? total - done : most;
    const float *samples = job->field + done * slice_size;
    status = isoslab_write_field(output, &field, job->ranks.first_slice + done, count, samples,
                                 done + count < total ? samples[count * slice_size] : following);
    if (isoslab_is_interrupted())
      status = ISOSLAB_CANCELLED;
  }
  return status;
}

outcome distance_write_output(const distance_job *job) {
  isoslab_catch_interrupts(); /* until now there was nothing to clean up */
  isoslab_output *output = isoslab_output_create();
  const bool is_first = rank_index() == 0;
  outcome result = open_together(output, job->settings->output);
  if (result == SUCCEEDED)
    result = check(output, write_slices(job, output));
  if (result == SUCCEEDED)
    result = ranks_agree(distance_check_inputs(job));
  if (result == SUCCEEDED)
    result = check(output, is_first ? ISOSLAB_OK : isoslab_output_commit(output));
  if (result == SUCCEEDED)
    result = check(output, is_first ? isoslab_output_commit(output) : ISOSLAB_OK);
  isoslab_output_destroy(output);
  return result;
}
