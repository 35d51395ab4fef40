#include "locate.h"

#include "formats.h"
#include "paths.h"
#include "stack_names.h"

static bool is_raw(const isoslab_source_options *options) {
  return options->raw_dims[0] || options->raw_dims[1] || options->raw_dims[2];
}

static bool names_raw_slice(const char *path) {
  return *path_name(path) != '.' &&
         !text_is_one_of(path_extension(path), "txt|log|xml|json|ini|db|csv|mhd|nhdr");
}

/* `volume_open` stays NULL for a 2-D picture. */
static isoslab_status classify(const char *path, isoslab_status (**volume_open)(isoslab_source *),
                               source_failure *failure) {
  input_file file;
  SOURCE_TRY(input_open(&file, path, failure));
  const source_format *format = NULL;
  picture_info picture = {.is_volume = true};
  isoslab_status status = format_of_file(&file, &format, failure);
  if (!status && format->codec)
    status = format->codec->inspect(&file, &picture, failure);
  *volume_open = !status && picture.is_volume ? format->open : NULL;
  input_close(&file);
  return status;
}

static isoslab_status open_files(isoslab_source *source) {
  if (source->files.out_of_memory)
    return FAIL_MEMORY(&source->failure, NULL);
  if (is_raw(&source->options))
    return raw_open(source);
  isoslab_status (*volume_open)(isoslab_source *) = NULL;
  if (source->files.count == 1)
    SOURCE_TRY(classify(source->files.items[0], &volume_open, &source->failure));
  return volume_open ? volume_open(source) : picture_stack_open(source);
}

static isoslab_status open_alone(isoslab_source *source, const char *path) {
  text_list_add(&source->files, "%s", path);
  return open_files(source);
}

/* `origin` names the whole in messages. `member` is NULL, or one of the wanted stack's slices. */
static isoslab_status open_stack(isoslab_source *source, const text_list *paths, const char *origin,
                                 const char *member) {
  const stack_search search = {paths, origin, member,
                               is_raw(&source->options) ? names_raw_slice : format_names_picture};
  SOURCE_TRY(stack_find(source, &search));
  if (!source->files.count && !source->files.out_of_memory)
    return FAIL_FILE(&source->failure, origin, "%s",
                     is_raw(&source->options)
                         ? "no raw slices there"
                         : "no BMP, TIFF or PNG slices there; name a volume's own file, or give "
                           "the dimensions and type of raw slices");
  return open_files(source);
}

static isoslab_status open_file(isoslab_source *source, const char *path, text_list *siblings) {
  bool is_slice = !source->options.single_file && strpbrk(path_name(path), TEXT_DIGITS);
  if (is_slice && is_raw(&source->options)) {
    is_slice = raw_is_slice(path, &source->options);
  } else if (is_slice) {
    isoslab_status (*volume_open)(isoslab_source *) = NULL;
    SOURCE_TRY(classify(path, &volume_open, &source->failure));
    is_slice = !volume_open;
  }
  if (!is_slice)
    return open_alone(source, path);
  SOURCE_TRY(paths_beside(path, siblings, &source->failure));
  return open_stack(source, siblings, path, path);
}

static isoslab_status open_path(isoslab_source *source, const char *path, text_list *found) {
  if (path_is_folder(path)) {
    SOURCE_TRY(paths_in_folder(path, found, &source->failure));
    return open_stack(source, found, path, NULL);
  }
  if (path_exists(path))
    return open_file(source, path, found);
  if (!path_is_pattern(path))
    return open_alone(source, path); /* which says why it cannot be found */
  SOURCE_TRY(paths_matching(path, found, &source->failure));
  return found->count == 1 ? open_alone(source, found->items[0])
                           : open_stack(source, found, path, NULL);
}

isoslab_status locate_path(isoslab_source *source, const text_list *paths) {
  text_list found = {0};
  const isoslab_status status = open_path(source, paths->items[0], &found);
  text_list_clear(&found);
  return status;
}

isoslab_status locate_slices(isoslab_source *source, const text_list *paths) {
  return paths->count == 1 ? open_alone(source, paths->items[0])
                           : open_stack(source, paths, paths->items[0], NULL);
}

/* A majority decides, so that a stray or a damaged file does not. */
static bool are_mostly_slices(const text_list *candidates, const isoslab_source_options *options) {
  if (!candidates->items)
    return false;
  const size_t probes[] = {0, candidates->count / 2, candidates->count - 1};
  int slice_count = 0;
  for (size_t i = 0; i < SOURCE_COUNT(probes); ++i) {
    const char *path = candidates->items[probes[i]];
    isoslab_status (*volume_open)(isoslab_source *) = NULL;
    source_failure ignored;
    slice_count += is_raw(options) ? raw_is_slice(path, options)
                                   : classify(path, &volume_open, &ignored) || !volume_open;
  }
  return slice_count >= 2;
}

int isoslab_paths_are_slices(const char *const *paths, size_t path_count,
                             const isoslab_source_options *options) {
  isoslab_source_options given = isoslab_source_defaults();
  source_failure ignored;
  if (!paths || path_count < 2 || source_copy_struct(&given, sizeof given, options, &ignored))
    return 0;
  text_list candidates = {0};
  size_t volume_count = 0;
  for (size_t i = 0; i < path_count && paths[i]; ++i) {
    const bool named = is_raw(&given) ? names_raw_slice(paths[i]) : format_names_picture(paths[i]);
    if (named && path_exists(paths[i]) && !path_is_folder(paths[i]))
      text_list_add(&candidates, "%s", paths[i]);
    else
      volume_count += isoslab_source_can_read(paths[i]);
  }
  const bool are_slices = candidates.count > volume_count && are_mostly_slices(&candidates, &given);
  text_list_clear(&candidates);
  return are_slices;
}
