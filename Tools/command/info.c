/* isoslab info */
#include "inputs.h"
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

static void print_json_text(const char *key, const char *text) {
  printf(", \"%s\": ", key);
  print_json_string(text);
}

static void print_json_texts(const char *key, const char *const *texts, size_t count) {
  printf(", \"%s\": [", key);
  for (size_t i = 0; i < count; ++i) {
    fputs(i ? ", " : "", stdout);
    print_json_string(texts[i]);
  }
  putchar(']');
}

static void print_json(const isoslab_source_info *info) {
  printf("{\"dims\": [%" PRId64 ", %" PRId64 ", %" PRId64 "]", info->dims[0], info->dims[1],
         info->dims[2]);
  print_json_text("type", isoslab_type_name(info->type));
  print_json_text("format", info->format);
  print_json_text("array", info->array_name);
  print_json_text("unit", info->unit);
  print_json_text("space", info->space);
  printf(", \"channels\": %" PRId64, info->channel_count);
  print_json_numbers("spacing", info->spacing, 3);
  print_json_numbers("origin", info->origin, 3);
  print_json_numbers("direction", info->direction, 9);
  print_json_numbers("times", info->times, info->time_step_count);
  print_json_texts("files", info->files, info->file_count);
  print_json_texts("skipped_files", info->skipped_files, info->skipped_file_count);
  print_json_texts("notes", info->notes, info->note_count);
  puts("}");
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
