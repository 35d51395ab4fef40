#include "volumes/detection.h"

#include "common/paths.h"

#define HDF5_SIGNATURE "\x89HDF\r\n\x1a\n"

static bool is_hidden(const char *path) {
  return *path_name(path) == '.';
}

bool format_names_picture(const char *path) {
  return !is_hidden(path) && format_by_extension(path)->kind == FORMAT_PICTURE;
}

const char *format_of_foreign_slice(const char *path) {
  const file_format *format = format_by_extension(path);
  const bool is_foreign = format->kind == FORMAT_FOREIGN || format->kind == FORMAT_RAW;
  return is_foreign && !is_hidden(path) ? format->name : NULL;
}

typedef struct file_start {
  size_t size;
  char bytes[16];
} file_start;

static isoslab_status read_start(const input_file *file, file_start *start, isoslab_fault *fault) {
  start->size = IO_MIN(file->size, sizeof start->bytes);
  return input_read(file, 0, start->size, start->bytes, fault);
}

/* NULL if no signature of at least `least_size` bytes fits. */
static const file_format *by_signature(const file_start *start, size_t least_size) {
  for (const file_format *format = file_formats; format->name; ++format) {
    for (size_t i = 0; i < IO_COUNT(format->signatures); ++i) {
      const format_signature *signature = &format->signatures[i];
      if (signature->size >= least_size && signature->size <= start->size &&
          !memcmp(start->bytes, signature->bytes, signature->size))
        return format;
    }
  }
  return NULL;
}

static const file_format *by_keyword(const input_file *file) {
  char text[256];
  input_read_start(file, text, sizeof text);
  const char *start = text_trim(text);
  for (const file_format *format = file_formats; format->name; ++format) {
    for (size_t i = 0; i < IO_COUNT(format->keywords); ++i)
      if (format->keywords[i] && text_starts_with(start, format->keywords[i]))
        return format;
  }
  return NULL;
}

/* A user block of 512 bytes or a higher power of two may come first, as in MATLAB's files. */
static bool is_hdf5(const input_file *file) {
  char bytes[sizeof HDF5_SIGNATURE - 1];
  for (uint64_t offset = 0; isoslab_read_at(file->handle, offset, bytes, sizeof bytes);
       offset = offset ? 2 * offset : 512)
    if (!memcmp(bytes, HDF5_SIGNATURE, sizeof bytes))
      return true;
  return false;
}

/* Returns NULL unless the file has a format that some build of Isoslab can read. */
static const file_format *recognise(const input_file *file, const file_start *start) {
  const file_format *named = format_by_extension(file->path);
  /* Raw samples match a signature of two bytes too easily. */
  const file_format *format = by_signature(start, named->kind == FORMAT_RAW ? 3 : 1);
  if (format && format->kind != FORMAT_FOREIGN)
    return format;
  format = by_keyword(file);
  if (format || named->keywords[0])
    return format ? format : named;
  if (is_hdf5(file))
    return named->may_be_hdf5 ? named : format_by_extension(".h5");
  return NULL;
}

static isoslab_status refuse_unknown(const input_file *file, const file_start *start,
                                     isoslab_fault *fault) {
  const file_format *named = format_by_extension(file->path), *signed_as = by_signature(start, 1);
  if (!file->size)
    return FAIL_FILE(fault, file->path, "truncated: the file is empty");
  if (named->kind == FORMAT_RAW)
    return FAIL_ARGUMENT(fault, file->path,
                         "raw data has no header, so give its dimensions and type, or open the "
                         ".mhd or .nhdr file that describes it");
  if (signed_as || named->kind == FORMAT_FOREIGN)
    return FAIL_FILE(fault, file->path,
                     "it is %s, which Isoslab does not read; save it as TIFF or PNG",
                     (signed_as ? signed_as : named)->name);
  if (named->kind != FORMAT_NO_VOLUME)
    return FAIL_FILE(fault, file->path, "damaged or truncated: it does not start as a .%s file",
                     path_extension(file->path));
  return FAIL_FILE(fault, file->path,
                   "unknown format; this Isoslab reads %s. If it is raw, give its dimensions and "
                   "type",
                   isoslab_source_formats());
}

isoslab_status format_of_file(const input_file *file, const file_format **format,
                              isoslab_fault *fault) {
  file_start start;
  ISOSLAB_TRY(read_start(file, &start, fault));
  *format = start.size ? recognise(file, &start) : NULL;
  if (!*format)
    return refuse_unknown(file, &start, fault);
  if (!(*format)->codec && !(*format)->open_volume)
    return FAIL_ABSENT(fault, file->path, (*format)->name, (*format)->library);
  return ISOSLAB_OK;
}

static bool holds_picture(isoslab_status (*list)(const char *, text_list *, isoslab_fault *),
                          const char *path) {
  text_list paths = {0};
  isoslab_fault ignored;
  bool found = false;
  if (!list(path, &paths, &ignored))
    for (size_t i = 0; i < paths.count && !found; ++i)
      found = format_names_picture(paths.items[i]);
  text_list_clear(&paths);
  return found;
}

int isoslab_source_can_read(const char *path) {
  if (!path)
    return 0;
  if (zarr_is_store(path))
    return 1;
  if (isoslab_is_folder(path))
    return holds_picture(paths_in_folder, path);
  isoslab_fault ignored;
  input_file file;
  if (input_open(&file, path, &ignored))
    return !isoslab_path_exists(path) && holds_picture(paths_matching, path);
  file_start start;
  const bool known = !read_start(&file, &start, &ignored) && recognise(&file, &start);
  input_close(&file);
  return known || format_by_extension(path)->kind == FORMAT_RAW;
}
