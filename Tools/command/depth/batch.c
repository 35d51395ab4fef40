#include "depth/batch.h"

#include "inputs.h"
#include "platform/extensions.h"
#include "platform/files.h"
#include "ranks.h"
#include "replacing.h"
#include "terminal.h"

static outcome count_depths(depth_batch *batch) {
  isoslab_context *context = isoslab_context_create();
  outcome result = context ? SUCCEEDED : out_of_memory();
  if (context &&
      isoslab_count_depths(context, &batch->settings->options, &batch->depth_count) != ISOSLAB_OK)
    result = complain(MISUSED, "%s", isoslab_error(context));
  isoslab_context_destroy(context);
  return result;
}

static outcome name_outputs(depth_batch *batch, size_t step) {
  const depth_settings *settings = batch->settings;
  const char *output = settings->output, *scan = settings->scans[step];
  const char *stem = strrchr(scan, '/') ? strrchr(scan, '/') + 1 : scan, *dot = strrchr(stem, '.');
  const int stem_length = (int)(dot && dot > stem ? (size_t)(dot - stem) : strlen(stem));
  const int is_stack = isoslab_depth_output_is_stack(output);
  const char *extension = strrchr(output, '.');
  char name[ISOSLAB_PATH_SIZE], summary[ISOSLAB_PATH_SIZE];
  if (settings->scan_count == 1)
    snprintf(name, sizeof name, "%s", output);
  else if (is_stack)
    snprintf(name, sizeof name, "%.*s_%.*s%s", (int)(extension - output), output, stem_length, stem,
             extension);
  else
    snprintf(name, sizeof name, "%s%.*s_", output, stem_length, stem);
  if (isoslab_depth_file_name(summary, sizeof summary, name, -1) >= ISOSLAB_PATH_SIZE)
    return complain(MISUSED, "the name of the output is too long");
  batch->outputs[step] = strdup(name);
  batch->last_files[step] = strdup(is_stack ? name : summary);
  return batch->outputs[step] && batch->last_files[step] ? SUCCEEDED : out_of_memory();
}

static int compare_names(const void *left, const void *right) {
  return strcmp(*(char *const *)left, *(char *const *)right);
}

static outcome check_outputs_differ(const depth_batch *batch) {
  const size_t count = batch->settings->scan_count;
  char **names = calloc(count, sizeof(char *));
  if (!names)
    return out_of_memory();
  memcpy(names, batch->outputs, count * sizeof(char *));
  qsort(names, count, sizeof(char *), compare_names);
  outcome result = SUCCEEDED;
  for (size_t i = 1; i < count && result == SUCCEEDED; ++i)
    if (strcmp(names[i - 1], names[i]) == 0)
      result = complain(MISUSED, "two scans have the same name, so both would go to %s", names[i]);
  free(names);
  return result;
}

static outcome name_files(depth_batch *batch) {
  const depth_settings *settings = batch->settings;
  batch->outputs = calloc(settings->scan_count, sizeof(char *));
  batch->last_files = calloc(settings->scan_count, sizeof(char *));
  batch->records = calloc(settings->scan_count, sizeof *batch->records);
  if (!batch->outputs || !batch->last_files || !batch->records)
    return out_of_memory();
  const char *ending = isoslab_depth_output_is_stack(settings->output) ? "" : "depth";
  if (settings->scan_count > 1 &&
      isoslab_asprintf(&batch->manifest, "%s%s.manifest", settings->output, ending) < 0) {
    batch->manifest = NULL;
    return out_of_memory();
  }
  outcome result = SUCCEEDED;
  for (size_t step = 0; step < settings->scan_count && result == SUCCEEDED; ++step)
    result = name_outputs(batch, step);
  return result == SUCCEEDED ? check_outputs_differ(batch) : result;
}

/* The manifest watches only the summary. So a scan whose depths are missing or changed after it
 * is done again. */
static outcome check_files(depth_batch *batch, size_t step, const input_set *inputs) {
  const char *last_file = batch->last_files[step], *prefix = batch->outputs[step];
  if (inputs_check_output(inputs, last_file) != SUCCEEDED)
    return MISUSED;
  if (isoslab_depth_output_is_stack(batch->settings->output))
    return SUCCEEDED;
  step_record summary = {0}, depth = {0};
  step_record_stamp(&summary, last_file);
  char name[ISOSLAB_PATH_SIZE];
  for (int64_t index = 0; index < batch->depth_count; ++index) {
    isoslab_depth_file_name(name, sizeof name, prefix, index);
    const int exists = step_record_stamp(&depth, name);
    if (exists && inputs_check_output(inputs, name) != SUCCEEDED)
      return MISUSED;
    batch->records[step].must_redo |=
        !exists || depth.output_change_time > summary.output_change_time;
  }
  isoslab_depth_file_name(name, sizeof name, prefix, batch->depth_count);
  if (isoslab_path_exists(name))
    warn("%s is not one of this run's depths, and stays as it is", name);
  return SUCCEEDED;
}

static outcome take_fingerprint(const depth_settings *settings, size_t step,
                                isoslab_wire_source *source, uint64_t *fingerprint) {
  if (isoslab_wire_open(source, settings->scans[step], settings->geometry, &settings->reading))
    return complain(FAILED, "%s", isoslab_wire_error(source));
  *fingerprint = depth_settings_hash(isoslab_wire_describe(source)->fingerprint, settings);
  return SUCCEEDED;
}

static outcome survey_scan(depth_batch *batch, size_t step, isoslab_wire_source *source) {
  if (take_fingerprint(batch->settings, step, source, &batch->records[step].fingerprint))
    return FAILED;
  const isoslab_wire_info *info = isoslab_wire_describe(source);
  for (size_t i = 0; i < info->note_count; ++i)
    warn("%s: %s", batch->settings->scans[step], info->notes[i]);
  return SUCCEEDED;
}

static outcome check_is_no_scan(const char *path) {
  if (!isoslab_path_exists(path) || !isoslab_is_wire_scan(path))
    return SUCCEEDED;
  return complain(MISUSED,
                  "the output %s is a wire scan; give -o a name of its own, and mind that it takes "
                  "the first file of a glob that follows it",
                  path);
}

static outcome check_replaceable(const char *path) {
  const outcome result = check_is_no_scan(path);
  return result == SUCCEEDED ? replacing_check_allowed(path) : result;
}

/* The numbered files of a prefix count as named, and a summary of such files goes with them. */
static outcome check_last_file(const depth_batch *batch, const char *path) {
  const outcome result = check_replaceable(path);
  file_head head;
  file_head_read(&head, path);
  if (result != SUCCEEDED || !head.exists || strcmp(path, batch->settings->output) == 0)
    return result;
  if (!isoslab_depth_output_is_stack(batch->settings->output))
    return file_head_holds(&head, "$ws_outfile") ? SUCCEEDED
                                                 : replacing_refuse(path, "the summary");
  const bool is_stack = file_head_starts_with(&head, "\x89HDF") &&
                        file_head_holds(&head, "profile") && file_head_holds(&head, "micron");
  return is_stack ? SUCCEEDED : replacing_refuse(path, "a stack of the batch");
}

outcome depth_batch_check_step(const void *batch, size_t step) {
  const depth_batch *self = batch;
  outcome result = check_last_file(self, self->last_files[step]);
  if (isoslab_depth_output_is_stack(self->settings->output))
    return result;
  char name[ISOSLAB_PATH_SIZE];
  for (int64_t index = 0; index < self->depth_count && result == SUCCEEDED; ++index) {
    isoslab_depth_file_name(name, sizeof name, self->outputs[step], index);
    result = check_replaceable(name);
  }
  return result;
}

outcome depth_batch_finish(const void *batch) {
  const depth_batch *self = batch;
  const depth_settings *settings = self->settings;
  if (settings->scan_count == 1) /* it was watched while it was read */
    return SUCCEEDED;
  isoslab_wire_source *source = isoslab_wire_create();
  outcome result = source ? SUCCEEDED : out_of_memory();
  for (size_t step = 0; step < settings->scan_count && result == SUCCEEDED; ++step) {
    uint64_t fingerprint = 0;
    result = take_fingerprint(settings, step, source, &fingerprint);
    if (result == SUCCEEDED && fingerprint != self->records[step].fingerprint)
      result = complain(FAILED, "%s or %s changed during the run", settings->scans[step],
                        settings->geometry);
  }
  isoslab_wire_destroy(source);
  return result;
}

static outcome survey(depth_batch *batch) {
  const depth_settings *settings = batch->settings;
  input_set inputs = {0};
  isoslab_wire_source *source = isoslab_wire_create();
  outcome result =
      source ? inputs_note_files(&inputs, settings->scans, settings->scan_count) : out_of_memory();
  if (result == SUCCEEDED)
    result = inputs_note_files(&inputs, &settings->geometry, 1);
  for (size_t step = 0; step < settings->scan_count && result == SUCCEEDED; ++step)
    result = survey_scan(batch, step, source);
  for (size_t step = 0; step < settings->scan_count && result == SUCCEEDED; ++step)
    result = check_files(batch, step, &inputs);
  if (result == SUCCEEDED) /* also where it is only the start of the names */
    result = check_is_no_scan(settings->output);
  isoslab_wire_destroy(source);
  inputs_free(&inputs);
  return result;
}

static uint64_t hash_job(const depth_settings *settings) {
  uint64_t hash = depth_settings_hash(HASH_START, settings);
  for (size_t i = 0; i < settings->scan_count; ++i)
    hash = hash_text(hash, settings->scans[i]);
  return hash_text(hash_text(hash, settings->geometry), settings->output);
}

outcome depth_batch_plan(depth_batch *batch) {
  outcome result =
      ranks_check_match(hash_job(batch->settings), "scans, geometry, depths and output");
  if (result == SUCCEEDED)
    result = count_depths(batch);
  if (result == SUCCEEDED)
    result = name_files(batch);
  if (result == SUCCEEDED && rank_index() == 0)
    result = survey(batch);
  return ranks_agree(result);
}

void depth_batch_free(depth_batch *batch) {
  for (size_t step = 0; batch->outputs && batch->last_files && step < batch->settings->scan_count;
       ++step) {
    free(batch->outputs[step]);
    free(batch->last_files[step]);
  }
  free(batch->outputs);
  free(batch->last_files);
  free(batch->manifest);
  free(batch->records);
}
