/* Headerless samples, described by the caller. */
#include "common/paths.h"
#include "volumes/stored_array.h"

/* 0 if the options are out of range. */
static uint64_t slice_size(const isoslab_source_options *options) {
  isoslab_fault ignored;
  if (source_check_slice(NULL, options->raw_dims[0], options->raw_dims[1], &ignored))
    return 0;
  return options->raw_dims[0] * options->raw_dims[1] * isoslab_type_size(options->raw_type);
}

bool raw_is_slice(const char *path, const isoslab_source_options *options) {
  return options->raw_dims[2] == 1 || path_size(path) - options->raw_offset == slice_size(options);
}

/* The count is rounded up, so that a partial slice is reported as a truncated file. */
static int64_t slices_in_file(const char *path, const isoslab_source_options *options) {
  const uint64_t size = path_size(path), slice = slice_size(options);
  if (!slice || size <= options->raw_offset)
    return 1;
  return (int64_t)((size - options->raw_offset - 1) / slice + 1);
}

isoslab_status raw_open(isoslab_source *source) {
  const isoslab_source_options *options = &source->options;
  const char *path = source->files.items[0];
  int64_t lengths[4] = {options->raw_dims[0], options->raw_dims[1], options->raw_dims[2], 1};
  if (!isoslab_type_size(options->raw_type) || lengths[0] < 1 || lengths[1] < 1 || lengths[2] < 0)
    return FAIL_ARGUMENT(&source->fault, path, "raw data needs a type and positive dimensions");
  ISOSLAB_TRY(source_check_slice(path, lengths[0], lengths[1], &source->fault));
  const int64_t file_count = (int64_t)source->files.count;
  if (file_count > 1) {
    if (lengths[2] > 1 && lengths[2] != file_count)
      return FAIL_FILE(&source->fault, path,
                       "its stack has %" PRId64 " slices, but the dimensions give %" PRId64,
                       file_count, lengths[2]);
    lengths[2] = file_count;
  } else if (!lengths[2]) {
    lengths[2] = slices_in_file(path, options);
  }
  source->info.format = "raw";
  ISOSLAB_TRY(source_set_shape(source, path, options->raw_type, lengths));
  const array_layout layout = {.big_endian = options->raw_big_endian,
                               .offset = options->raw_offset};
  return stored_array_open(source, &layout);
}
