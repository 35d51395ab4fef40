/* isoslab info */
#include "inputs.h"
#include "json_output.h"
#include "terminal.h"

#include <inttypes.h>

enum { SKIPPED_FILES_SHOWN = 10 };

/* 15 digits show 0.1 as 0.1. */
static void print_row(const char *label, const double *values, size_t count, const char *unit) {
  printf("%-12s", label);
  for (size_t i = 0; i < count; ++i)
    printf("%s%.15g", i ? " " : "", values[i]);
  printf("%s%s\n", *unit ? " " : "", unit);
}

static int is_identity(const double matrix[9]) {
  for (int i = 0; i < 9; ++i)
    if (matrix[i] != (i % 4 == 0))
      return 0;
  return 1;
}

static void print_text(const isoslab_source_info *info) {
  const int64_t *dims = info->dims;
  const double size =
      (double)dims[0] * (double)dims[1] * (double)dims[2] * (double)isoslab_type_size(info->type);
  printf("format      %s\n", info->format);
  printf("dimensions  %" PRId64 " x %" PRId64 " x %" PRId64 "\n", dims[0], dims[1], dims[2]);
  printf("type        %s\n", isoslab_type_name(info->type));
  printf("size        %s\n", size_for_people(size).text);
  printf("array       %s\n", info->array_name);
  print_row("spacing", info->spacing, 3, info->unit);
  print_row("origin", info->origin, 3, info->unit);
  if (!is_identity(info->direction))
    print_row("direction", info->direction, 9, "");
  if (*info->space)
    printf("space       %s\n", info->space);
  if (info->channel_count > 1)
    printf("channels    %" PRId64 "\n", info->channel_count);
  if (info->time_step_count > 1)
    printf("time steps  %" PRId64 ", from %g to %g\n", info->time_step_count, info->times[0],
           info->times[info->time_step_count - 1]);
  if (info->file_count == 1)
    printf("file        %s\n", info->files[0]);
  else
    printf("files       %zu, from %s to %s\n", info->file_count, info->files[0],
           info->files[info->file_count - 1]);
  for (size_t i = 0; i < info->skipped_file_count && i < SKIPPED_FILES_SHOWN; ++i)
    printf("skipped     %s\n", info->skipped_files[i]);
  if (info->skipped_file_count > SKIPPED_FILES_SHOWN)
    printf("skipped     and %zu more\n", info->skipped_file_count - SKIPPED_FILES_SHOWN);
  for (size_t i = 0; i < info->note_count; ++i)
    printf("note        %s\n", info->notes[i]);
}

static json_object *json_texts(const char *const *texts, size_t count) {
  json_object *list = json_list();
  for (size_t i = 0; i < count; ++i)
    json_append(list, json_text(texts[i]));
  return list;
}

static void print_json(const isoslab_source_info *info) {
  json_object *map = json_map();
  json_add(map, "dims", json_dims(info->dims));
  json_add(map, "type", json_text(isoslab_type_name(info->type)));
  json_add(map, "format", json_text(info->format));
  json_add(map, "array", json_text(info->array_name));
  json_add(map, "unit", json_text(info->unit));
  json_add(map, "space", json_text(info->space));
  json_add(map, "channels", json_count(info->channel_count));
  json_add(map, "spacing", json_numbers(info->spacing, 3));
  json_add(map, "origin", json_numbers(info->origin, 3));
  json_add(map, "direction", json_numbers(info->direction, 9));
  json_add(map, "times", json_numbers(info->times, info->time_step_count));
  json_add(map, "files", json_texts(info->files, info->file_count));
  json_add(map, "skipped_files", json_texts(info->skipped_files, info->skipped_file_count));
  json_add(map, "notes", json_texts(info->notes, info->note_count));
  json_print(map);
}

static outcome run(int count, char **arguments) {
  input_set inputs;
  int json = 0;
  const flag_group groups[] = {input_flag_group(&inputs), json_flag_group(&json)};
  outcome result = flags_parse(&info_command, groups, COUNT_OF(groups), &count, arguments);
  if (result == SUCCEEDED)
    result = inputs_accept(&inputs, arguments, count);
  if (result != SUCCEEDED)
    return result;
  if (inputs_count(&inputs) > 1)
    return complain(MISUSED, "'isoslab info' describes one volume, but got %d", count);

  isoslab_source *source = isoslab_source_create();
  if (!source)
    return out_of_memory();
  const isoslab_status status = inputs_open(&inputs, 0, 0, 0, source);
  if (status != ISOSLAB_OK)
    result = inputs_complain(source, status);
  else if (json)
    print_json(isoslab_source_describe(source));
  else
    print_text(isoslab_source_describe(source));
  isoslab_source_destroy(source);
  return result;
}

const subcommand info_command = {
    .name = "info",
    .summary = "describe a volume without reading its samples",
    .usage = " INPUT [FLAGS]",
    .description = "Shows how Isoslab reads a file, a folder of slices, a glob, or any one slice\n"
                   "of a stack, and which files it skips.\n",
    .examples = "  isoslab info slices/\n"
                "  isoslab info run.h5 --dataset density --json\n",
    .run = run};
