/* Resolves a scan into its output files. They stay without names until all are whole. */
#include "common/output.h"
#include "platform/extensions.h"
#include "wire/result.h"

#include <stdlib.h>

typedef struct depth_files {
  wire_result result;
  wire_template template_file;
  isoslab_team *writers;
  int64_t file_count;
  isoslab_output **outputs; /* the files of images, and then the summary */
  double *depths;
  isoslab_fault fault; /* the source's belongs to the reading thread */

  /* The rows that are being written. */
  uint64_t offset, size;
  const char *samples;
} depth_files;

static isoslab_status checked(const isoslab_output *output, isoslab_fault *fault) {
  if (output_status(output) != ISOSLAB_OK)
    file_fault(fault, output_status(output), NULL, "%s", isoslab_output_error(output));
  return output_status(output);
}

static isoslab_status on_all_threads(depth_files *self, int64_t count, isoslab_task_fn task) {
  return isoslab_run_tasks(self->writers, self->result.source->thread_count, count, task, self,
                           &self->fault);
}

static isoslab_status open_output(depth_files *self, int64_t index, isoslab_fault *fault) {
  const wire_result *result = &self->result;
  const isoslab_wire_source *source = result->source;
  char name[ISOSLAB_PATH_SIZE + 32];
  if (result->is_stack)
    snprintf(name, sizeof name, "%s", result->output);
  else
    isoslab_depth_file_name(name, sizeof name, result->output,
                            index < self->file_count ? index : -1);
  if (isoslab_is_same_file(name, source->scan_path) ||
      isoslab_is_same_file(name, source->images_path) ||
      isoslab_is_same_file(name, source->geometry_path))
    return FAIL_ARGUMENT(fault, name, "the output would replace this input");
  if (!(self->outputs[index] = isoslab_output_create()))
    return FAIL_MEMORY(fault, name);
  isoslab_output_open(self->outputs[index], name);
  return checked(self->outputs[index], fault);
}

static void copy_template(const wire_template *template_file, isoslab_output *output,
                          uint64_t begin, uint64_t end) {
  char bytes[16384];
  for (uint64_t at = begin; at < end && output_status(output) == ISOSLAB_OK; at += sizeof bytes) {
    const size_t size = IO_MIN(sizeof bytes, end - at);
    output_read_from(output, template_file->handle, at, bytes, size);
    isoslab_output_write(output, at, bytes, size);
  }
}

static isoslab_status start_file(void *user, int64_t index, isoslab_fault *fault) {
  depth_files *self = user;
  const wire_template *template_file = &self->template_file;
  ISOSLAB_TRY(open_output(self, index, fault));
  isoslab_output *output = self->outputs[index];
  /* Writes into reserved blocks are faster, and a full disk shows before the work is done. */
  if (!isoslab_reserve_file(output_handle(output), template_file->size))
    output_fail_with_errno(output);
  copy_template(template_file, output, 0, template_file->images_offset);
  copy_template(template_file, output, template_file->images_offset + template_file->images_size,
                template_file->size);
  return checked(output, fault);
}

static isoslab_status write_depth(void *user, int64_t depth, isoslab_fault *fault) {
  const depth_files *self = user;
  const bool is_stack = self->result.is_stack;
  const uint64_t before =
      is_stack ? self->template_file.images_size / self->result.depth_count * depth : 0;
  isoslab_output *output = self->outputs[is_stack ? 0 : depth];
  isoslab_output_write(output, self->template_file.images_offset + before + self->offset,
                       self->samples + depth * self->size, self->size);
  return checked(output, fault);
}

static isoslab_status write_rows(void *user, int64_t first_row, int64_t row_count,
                                 const void *samples) {
  depth_files *self = user;
  const wire_result *result = &self->result;
  const uint64_t row_size =
      (uint64_t)result->source->scan.dims[0] * isoslab_type_size(result->options.output_type);
  self->offset = (uint64_t)first_row * row_size;
  self->size = (uint64_t)row_count * row_size;
  self->samples = samples;
  /* File systems let one thread at a time write to a file. */
  return isoslab_run_tasks(self->writers, result->is_stack ? 1 : result->source->thread_count,
                           result->depth_count, write_depth, self, &self->fault);
}

static isoslab_status complete_file(void *user, int64_t index, isoslab_fault *fault) {
  const depth_files *self = user;
  const wire_result *result = &self->result;
  const wire_template *template_file = &self->template_file;
  const size_t size = sizeof(double) * (size_t)(result->is_stack ? result->depth_count : 1);
  const struct {
    uint64_t offset;
    const double *values;
  } parts[] = {{template_file->depth_offset, self->depths + index},
               {template_file->profile_offset, result->options.profile},
               {template_file->threshold_offset, &result->summary->threshold},
               {template_file->rescale_offset, &result->summary->rescale}};
  for (size_t i = 0; i < IO_COUNT(parts); ++i)
    if (parts[i].offset)
      isoslab_output_write(self->outputs[index], parts[i].offset, parts[i].values, size);
  return checked(self->outputs[index], fault);
}

static isoslab_status commit_file(void *user, int64_t index, isoslab_fault *fault) {
  const depth_files *self = user;
  isoslab_output_commit(self->outputs[index]);
  return checked(self->outputs[index], fault);
}

/* This also removes an older summary, so that none describes files from two different runs. */
static isoslab_status write_summary(depth_files *self) {
  char *text = NULL, name[ISOSLAB_PATH_SIZE + 32];
  size_t size = 0;
  FILE *stream = isoslab_open_memstream(&text, &size);
  if (stream)
    wire_print_summary(stream, &self->result);
  const bool is_printed = output_close_stream(stream);
  isoslab_output *output = self->outputs[self->file_count];
  if (is_printed)
    isoslab_output_write(output, 0, text, size);
  free(text);
  ISOSLAB_TRY(is_printed ? checked(output, &self->fault) : FAIL_MEMORY(&self->fault, NULL));
  isoslab_depth_file_name(name, sizeof name, self->result.output, -1);
  isoslab_remove_file(name);
  return ISOSLAB_OK;
}

static isoslab_status finish(depth_files *self) {
  ISOSLAB_TRY(on_all_threads(self, self->file_count, complete_file));
  if (!self->result.is_stack)
    ISOSLAB_TRY(write_summary(self));
  ISOSLAB_TRY(on_all_threads(self, self->file_count, commit_file));
  return self->result.is_stack ? ISOSLAB_OK : commit_file(self, self->file_count, &self->fault);
}

static isoslab_status start(depth_files *self) {
  wire_result *result = &self->result;
  self->file_count = result->is_stack ? 1 : result->depth_count;
  const uint64_t limit = isoslab_open_file_limit();
  const uint64_t needed = 2 * (uint64_t)self->file_count + 32;
  if (limit < needed)
    return FAIL_LIMIT(&self->fault, NULL,
                      "%" PRId64 " depths need %" PRIu64 " open files, and the limit is %" PRIu64
                      "; raise it with ulimit -n, or write one stack",
                      result->depth_count, needed, limit);
  self->writers = isoslab_team_create(ISOSLAB_MAX_THREADS);
  self->outputs = calloc((size_t)self->file_count + 1, sizeof(isoslab_output *));
  self->depths = calloc(2 * (size_t)result->depth_count, sizeof(double));
  if (!self->writers || !self->outputs || !self->depths)
    return FAIL_MEMORY(&self->fault, NULL);
  if (!result->options.profile)
    result->options.profile = self->depths + result->depth_count;
  for (int64_t index = 0; index < result->depth_count; ++index)
    self->depths[index] = isoslab_depth_at(&result->options, index);
  if (!result->is_stack)
    ISOSLAB_TRY(open_output(self, self->file_count, &self->fault));
  isoslab_status status = wire_make_template(result, &self->template_file, &self->fault);
  if (status == ISOSLAB_OK)
    status = on_all_threads(self, self->file_count, start_file);
  /* No budget covers the template, so it is closed before the core takes its memory. */
  isoslab_close_file(self->template_file.handle);
  return status;
}

static isoslab_status run(depth_files *self, isoslab_wire_source *source, isoslab_context *context,
                          isoslab_depth_summary *summary) {
  wire_result *result = &self->result;
  const double start_time = isoslab_now();
  result->options.stack = NULL;
  result->options.write = write_rows;
  result->options.write_user = self;
  isoslab_status status = isoslab_count_depths(context, &result->options, &result->depth_count);
  if (status != ISOSLAB_OK)
    return FAIL_WITH(status, &self->fault, NULL, "%s", isoslab_error(context));
  ISOSLAB_TRY(start(self));
  status = isoslab_resolve_depths(context, &source->geometry.core, &source->scan, &result->options,
                                  summary);
  if (status != ISOSLAB_OK && self->fault.status == ISOSLAB_OK &&
      source->fault.status == ISOSLAB_OK)
    file_fault(&self->fault, status, source->scan_path, "%s", isoslab_error(context));
  ISOSLAB_TRY(status);
  ISOSLAB_TRY(wire_check_unchanged(source));
  result->summary = summary;
  result->host_budget = isoslab_host_budget(context);
  result->seconds = isoslab_now() - start_time;
  return finish(self);
}

isoslab_status wire_write_depths(isoslab_wire_source *source, isoslab_context *context,
                                 isoslab_depth_options options, const char *output,
                                 isoslab_depth_summary *summary) {
  depth_files self = {.result = {.source = source,
                                 .output = output,
                                 .is_stack = isoslab_depth_output_is_stack(output),
                                 .options = options}};
  const isoslab_status status = run(&self, source, context, summary);
  isoslab_forward_fault(&source->fault, &self.fault);
  for (int64_t index = 0; self.outputs && index <= self.file_count; ++index)
    isoslab_output_destroy(self.outputs[index]);
  isoslab_team_destroy(self.writers);
  free(self.outputs);
  free(self.depths);
  return status;
}
