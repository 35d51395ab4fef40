#include "volumes/locate.h"

#include "common/paths.h"
#include "volumes/companions.h"
#include "volumes/detection.h"
#include "volumes/skyscan_log.h"
#include "volumes/stack_names.h"

#include <stdlib.h>

static bool is_raw(const isoslab_source_options *options) {
  return options->raw_dims[0] || options->raw_dims[1] || options->raw_dims[2];
}

static bool names_raw_slice(const char *path) {
  return *path_name(path) != '.' &&
         !text_is_one_of(path_extension(path), "txt|log|xml|json|ini|db|csv|mhd|nhdr");
}

/* A format that is not a picture's counts as having pages. */
static isoslab_status inspect(const char *path, const file_format **format, picture_info *picture,
                              isoslab_fault *fault) {
  input_file file;
  ISOSLAB_TRY(input_open(&file, path, fault));
  *picture = (picture_info){.has_pages = true};
  isoslab_status status = format_of_file(&file, format, fault);
  if (!status && (*format)->codec)
    status = (*format)->codec->inspect(&file, picture, fault);
  input_close(&file);
  return status;
}

static bool can_inspect(const char *path, picture_info *picture) {
  const file_format *format;
  isoslab_fault ignored;
  return !inspect(path, &format, picture, &ignored);
}

static bool is_like_picture(const char *path, const char *slice) {
  picture_info own, model;
  return can_inspect(path, &own) && can_inspect(slice, &model) && !own.has_pages &&
         own.width == model.width && own.height == model.height && own.type == model.type;
}

static bool is_like_raw_slice(const char *path, const char *slice) {
  return path_size(path) == path_size(slice);
}

/* `volume_open` stays NULL for a 2-D picture. */
static isoslab_status classify(isoslab_source *source, const char *path,
                               isoslab_status (**volume_open)(isoslab_source *)) {
  const file_format *format;
  picture_info picture;
  ISOSLAB_TRY(inspect(path, &format, &picture, &source->fault));
  if (picture.has_pages || (picture.is_in_set && !source->options.single_file))
    *volume_open = format->open_volume;
  return ISOSLAB_OK;
}

static isoslab_status open_files(isoslab_source *source) {
  if (source->files.out_of_memory)
    return FAIL_MEMORY(&source->fault, NULL);
  if (is_raw(&source->options))
    return raw_open(source);
  isoslab_status (*volume_open)(isoslab_source *) = NULL;
  if (source->files.count == 1)
    ISOSLAB_TRY(classify(source, source->files.items[0], &volume_open));
  return volume_open ? volume_open(source) : picture_stack_open(source);
}

static isoslab_status open_alone(isoslab_source *source, const char *path) {
  text_list_add(&source->files, "%s", path);
  return open_files(source);
}

static int by_name(const void *left, const void *right) {
  return isoslab_natural_compare(*(char *const *)left, *(char *const *)right);
}

static void list_names(const text_list *paths, text_list *names) {
  for (size_t i = 0; i < paths->count; ++i)
    text_list_add(names, "%s", path_name(paths->items[i]));
  text_list_sort(names);
}

static bool has_name(const text_list *names, const char *path) {
  const char *name = path_name(path);
  return names->count && bsearch(&name, names->items, names->count, sizeof name, by_name);
}

/* The first TIFF among the paths, if it names the other files of its volume. */
static const char *first_of_set(const text_list *paths) {
  const char *first = NULL;
  for (size_t i = 0; i < paths->count; ++i) {
    const char *path = paths->items[i];
    if (format_names_picture(path) && format_by_extension(path)->open_volume &&
        (!first || isoslab_natural_compare(path, first) < 0))
      first = path;
  }
  picture_info picture;
  return first && can_inspect(first, &picture) && picture.is_in_set ? first : NULL;
}

/* The user must have named all files of the set that was opened, and no other slices. */
static isoslab_status check_set(isoslab_source *source, const text_list *paths, const char *first,
                                const text_list *given, const text_list *known) {
  for (size_t i = 0; i < source->files.count; ++i) {
    const char *path = source->files.items[i];
    if (i && !has_name(given, path))
      return FAIL_ARGUMENT(&source->fault, first,
                           "its OME-TIFF set also has %s; name one file to read the whole set",
                           path_name(path));
  }
  for (size_t i = 0; i < paths->count; ++i) {
    const char *path = paths->items[i];
    picture_info picture;
    if (has_name(known, path))
      continue;
    if (format_names_picture(path) &&
        (is_like_picture(path, first) || (can_inspect(path, &picture) && picture.is_in_set)))
      return FAIL_ARGUMENT(&source->fault, path,
                           "it is not in the OME-TIFF set of %s; name one file of the set to read",
                           path_name(first));
    text_list_add(&source->skipped_files, "%s", path_name(path));
  }
  return ISOSLAB_OK;
}

static isoslab_status open_set(isoslab_source *source, const text_list *paths, const char *first) {
  source->options.single_file = 0;
  ISOSLAB_TRY(open_alone(source, first));
  text_list given = {0}, known = {0};
  list_names(paths, &given);
  list_names(&source->files, &known);
  list_names(&source->skipped_files, &known);
  const isoslab_status status = given.out_of_memory || known.out_of_memory
                                    ? FAIL_MEMORY(&source->fault, first)
                                    : check_set(source, paths, first, &given, &known);
  text_list_clear(&given);
  text_list_clear(&known);
  text_list_sort(&source->skipped_files);
  return status;
}

/* A few preview pictures must not be taken for the volume if its real slices lie beside them in
 * a format that cannot be read. */
static isoslab_status check_foreign_slices(isoslab_source *source, const char *origin) {
  const char *example = NULL;
  size_t count = 0;
  for (size_t i = 0; i < source->skipped_files.count; ++i) {
    const char *name = source->skipped_files.items[i];
    if (format_of_foreign_slice(name) && strpbrk(name, TEXT_DIGITS) && !count++)
      example = name;
  }
  if (count < 2 || count <= source->files.count)
    return ISOSLAB_OK;
  const char *format = format_of_foreign_slice(example);
  return FAIL_FILE(&source->fault, origin, "its slices are %s, such as %s; %s", format, example,
                   text_equal(format, "raw")
                       ? "give their dimensions and type, or name a volume's own file"
                       : "Isoslab does not read those, so save them as TIFF or PNG");
}

static size_t count_paths(const text_list *paths, bool (*counts)(const char *path)) {
  size_t count = 0;
  for (size_t i = 0; i < paths->count; ++i)
    count += counts(paths->items[i]);
  return count;
}

static bool names_numbered_preview(const char *path) {
  return format_names_preview(path) && strpbrk(path_name(path), TEXT_DIGITS);
}

static bool names_any_picture(const char *path) {
  return format_names_picture(path) || format_names_preview(path);
}

/* JPEG files beside other pictures are usually their previews. */
static bool are_previews_slices(const text_list *paths) {
  const size_t other_count = count_paths(paths, format_names_picture);
  return !other_count || count_paths(paths, names_numbered_preview) > other_count;
}

/* Whether there are DICOM files, and no fewer than pictures. It opens no more than it must. */
static bool are_mostly_dicom(const text_list *paths) {
  size_t lacking = IO_MAX(count_paths(paths, names_any_picture), 1);
  for (size_t i = 0; i < paths->count && lacking; ++i) {
    const char *path = paths->items[i];
    lacking -= !names_any_picture(path) && *path_name(path) != '.' &&
               (format_by_extension(path)->open_volume == dicom_open || format_is_dicom(path));
  }
  return !lacking;
}

static bool names_scanner_header(const char *path) {
  return *path_name(path) != '.' && text_is_one_of(path_extension(path), "vgi|pcr|xtekct");
}

static bool names_scanner_volume(const char *path) {
  return *path_name(path) != '.' && text_equal(path_extension(path), "vol");
}

/* Opens the header that lies beside a file of bare samples. */
static isoslab_status open_companion(isoslab_source *source, const char *path) {
  ISOSLAB_TRY(open_files(source));
  if (isoslab_is_same_file(path, source->files.items[source->files.count - 1]))
    return ISOSLAB_OK;
  return FAIL_ARGUMENT(&source->fault, path,
                       "%s describes other samples than these, so give their dimensions and type",
                       path_name(source->files.items[0]));
}

/* The file that stands for a folder with one reconstruction and no stack; NULL for any other. */
static const char *scanner_file(const text_list *paths) {
  if (count_paths(paths, names_any_picture) > 1)
    return NULL;
  bool (*names)(const char *) =
      count_paths(paths, names_scanner_volume) ? names_scanner_volume : names_scanner_header;
  if (count_paths(paths, names) != 1 || !count_paths(paths, names_scanner_header))
    return NULL;
  size_t index = 0;
  while (!names(paths->items[index]))
    ++index;
  return paths->items[index];
}

/* `origin` names the whole in messages. */
static isoslab_status open_stack(isoslab_source *source, const text_list *paths, const char *origin,
                                 stack_scope scope) {
  const bool are_raw = is_raw(&source->options);
  if (!are_raw && scope != SCOPE_MEMBER && are_mostly_dicom(paths))
    return dicom_open_files(source, paths, NULL, origin);
  const bool of_previews =
      scope == SCOPE_MEMBER ? format_names_preview(origin) : are_previews_slices(paths);
  const char *first = are_raw || of_previews || scope == SCOPE_MEMBER ? NULL : first_of_set(paths);
  if (first)
    return open_set(source, paths, first);
  const stack_search search = {paths, origin, scope,
                               are_raw       ? names_raw_slice
                               : of_previews ? format_names_preview
                                             : format_names_picture,
                               are_raw ? is_like_raw_slice : is_like_picture};
  ISOSLAB_TRY(stack_find(source, &search));
  if (!are_raw && scope != SCOPE_MEMBER)
    ISOSLAB_TRY(check_foreign_slices(source, origin));
  if (!source->files.count && !source->files.out_of_memory)
    return FAIL_FILE(
        &source->fault, origin, "%s",
        are_raw
            ? "no raw slices there"
            : "no BMP, TIFF, PNG, JPEG or DICOM slices there; name a volume's own file, or give "
              "the dimensions and type of raw slices");
  return open_files(source);
}

/* NULL if the log has none beside it. */
static const char *slice_of_log(const char *log, const text_list *siblings) {
  const char *slice = NULL;
  for (size_t i = 0; i < siblings->count; ++i) {
    const char *path = siblings->items[i];
    if (skyscan_names_slice(log, path) &&
        (format_names_picture(path) || (!slice && format_names_preview(path))))
      slice = path;
  }
  return slice;
}

static isoslab_status open_log(isoslab_source *source, const char *log, text_list *siblings) {
  ISOSLAB_TRY(paths_beside(log, siblings, &source->fault));
  const char *slice = slice_of_log(log, siblings);
  return slice ? open_stack(source, siblings, slice, SCOPE_MEMBER)
               : FAIL_FILE(&source->fault, log,
                           "it is SkyScan's log, but the slices of its name are missing");
}

/* A disc has an index, and its images in up to eight levels of folders below that. */
static isoslab_status open_disc(isoslab_source *source, const char *index, text_list *found) {
  char pattern[ISOSLAB_PATH_SIZE];
  for (int depth = 0; depth < 8; ++depth) {
    snprintf(pattern, sizeof pattern, "%.*s%.*s*", (int)(path_name(index) - index), index,
             2 * depth, "*/*/*/*/*/*/*/");
    const isoslab_status status = paths_matching(pattern, found, &source->fault);
    if (status && status != ISOSLAB_ERROR_IO)
      return status;
  }
  isoslab_clear_fault(&source->fault);
  return dicom_open_files(source, found, NULL, index);
}

static bool names_disc_index(const char *path) {
  return text_equal(path_name(path), "DICOMDIR");
}

static isoslab_status open_file(isoslab_source *source, const char *path, text_list *siblings) {
  if (!is_raw(&source->options)) {
    if (skyscan_names_log(path))
      return open_log(source, path, siblings);
    if (names_disc_index(path))
      return open_disc(source, path, siblings);
    if (!source->options.single_file && format_is_dicom(path) && !dicom_has_frames(path)) {
      ISOSLAB_TRY(paths_beside(path, siblings, &source->fault));
      return dicom_open_files(source, siblings, path, path);
    }
    if (!format_of_path(path) && companion_add_header(path, &source->files))
      return open_companion(source, path);
  }
  bool is_slice = !source->options.single_file && strpbrk(path_name(path), TEXT_DIGITS);
  if (is_slice && is_raw(&source->options)) {
    is_slice = raw_is_slice(path, &source->options);
  } else if (is_slice) {
    isoslab_status (*volume_open)(isoslab_source *) = NULL;
    ISOSLAB_TRY(classify(source, path, &volume_open));
    is_slice = !volume_open;
  }
  if (!is_slice)
    return open_alone(source, path);
  ISOSLAB_TRY(paths_beside(path, siblings, &source->fault));
  return open_stack(source, siblings, path, SCOPE_MEMBER);
}

/* The file that a folder stands for, if it is a disc or a scanner's output; otherwise NULL. */
static const char *main_file(const text_list *paths) {
  for (size_t i = 0; i < paths->count; ++i)
    if (names_disc_index(paths->items[i]))
      return paths->items[i];
  return scanner_file(paths);
}

static isoslab_status open_folder(isoslab_source *source, const char *folder, text_list *found) {
  ISOSLAB_TRY(paths_in_folder(folder, found, &source->fault));
  const char *main = is_raw(&source->options) ? NULL : main_file(found);
  if (!main)
    return open_stack(source, found, folder, SCOPE_FOLDER);
  text_list others = {0};
  const isoslab_status status = open_file(source, main, &others);
  text_list_clear(&others);
  return status;
}

static isoslab_status open_path(isoslab_source *source, const char *path, text_list *found) {
  if (!is_raw(&source->options) && zarr_is_store(path)) {
    text_list_add(&source->files, "%s", path);
    return source->files.out_of_memory ? FAIL_MEMORY(&source->fault, path) : zarr_open(source);
  }
  if (isoslab_is_folder(path))
    return open_folder(source, path, found);
  if (isoslab_path_exists(path))
    return open_file(source, path, found);
  if (!path_is_pattern(path))
    return open_alone(source, path); /* which says why it cannot be found */
  ISOSLAB_TRY(paths_matching(path, found, &source->fault));
  return found->count == 1 ? open_alone(source, found->items[0])
                           : open_stack(source, found, path, SCOPE_PATTERN);
}

isoslab_status locate_path(isoslab_source *source, const text_list *paths) {
  text_list found = {0};
  const isoslab_status status = open_path(source, paths->items[0], &found);
  text_list_clear(&found);
  return status;
}

isoslab_status locate_slices(isoslab_source *source, const text_list *paths) {
  return paths->count == 1 ? open_alone(source, paths->items[0])
                           : open_stack(source, paths, paths->items[0], SCOPE_LIST);
}

/* The majority of the files decides, so that one stray or damaged file changes nothing. */
static bool are_mostly_slices(const text_list *candidates, const isoslab_source_options *options) {
  if (!candidates->items)
    return false;
  const size_t probes[] = {0, candidates->count / 2, candidates->count - 1};
  int slice_count = 0;
  for (size_t i = 0; i < IO_COUNT(probes); ++i) {
    const char *path = candidates->items[probes[i]];
    picture_info picture;
    slice_count += is_raw(options) ? raw_is_slice(path, options)
                   : format_is_dicom(path)
                       ? !dicom_has_frames(path)
                       : !can_inspect(path, &picture) || !picture.has_pages || picture.is_in_set;
  }
  return slice_count >= 2;
}

static bool holds_volume(isoslab_status (*list)(const char *, text_list *, isoslab_fault *),
                         const char *path) {
  text_list paths = {0};
  isoslab_fault ignored;
  const bool found =
      !list(path, &paths, &ignored) &&
      (count_paths(&paths, names_any_picture) || main_file(&paths) || are_mostly_dicom(&paths));
  text_list_clear(&paths);
  return found;
}

int isoslab_source_can_read(const char *path) {
  if (!path)
    return 0;
  if (zarr_is_store(path))
    return 1;
  if (isoslab_is_folder(path))
    return holds_volume(paths_in_folder, path);
  if (!isoslab_path_exists(path))
    return holds_volume(paths_matching, path);
  return isoslab_is_regular_file(path) && (format_of_path(path) || skyscan_names_log(path) ||
                                           format_by_extension(path)->kind == FORMAT_RAW);
}

int isoslab_paths_are_slices(const char *const *paths, size_t path_count,
                             const isoslab_source_options *options) {
  isoslab_source_options given;
  isoslab_fault ignored = {ISOSLAB_OK};
  if (!paths || path_count < 2 || source_adopt_options(&given, options, &ignored))
    return 0;
  text_list candidates = {0};
  size_t volume_count = 0;
  for (size_t i = 0; i < path_count && paths[i]; ++i) {
    const bool named = is_raw(&given) ? names_raw_slice(paths[i])
                                      : names_any_picture(paths[i]) || format_is_dicom(paths[i]);
    if (named && isoslab_path_exists(paths[i]) && !isoslab_is_folder(paths[i]))
      text_list_add(&candidates, "%s", paths[i]);
    else
      volume_count += isoslab_source_can_read(paths[i]);
  }
  const bool are_slices = candidates.count > volume_count && are_mostly_slices(&candidates, &given);
  text_list_clear(&candidates);
  return are_slices;
}
