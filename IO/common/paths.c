#include "common/paths.h"

const char *path_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

const char *path_extension(const char *path) {
  const char *dot = strrchr(path_name(path), '.');
  return dot ? dot + 1 : "";
}

uint64_t path_size(const char *path) {
  isoslab_file_info info;
  return isoslab_describe_path(path, &info) ? info.size : 0;
}

typedef struct path_listing {
  text_list *paths;
  const char *prefix; /* is put before each name */
  const char *origin; /* names the whole in messages */
  isoslab_fault *fault;
  isoslab_status status;
} path_listing;

static bool add_path(void *user, const char *name) {
  path_listing *listing = user;
  if (listing->paths->count >= ISOSLAB_MAX_FILES) {
    listing->status = FAIL_LIMIT(listing->fault, listing->origin, "more than %" PRId64 " files",
                                 ISOSLAB_MAX_FILES);
    return false;
  }
  text_list_add(listing->paths, "%s%s", listing->prefix, name);
  if (listing->paths->out_of_memory)
    listing->status = FAIL_MEMORY(listing->fault, listing->origin);
  return listing->status == ISOSLAB_OK;
}

/* `prefix` is empty or ends in a slash. */
static isoslab_status list_folder(const char *prefix, text_list *paths, isoslab_fault *fault) {
  const char *folder = *prefix ? prefix : ".";
  path_listing listing = {paths, prefix, folder, fault, ISOSLAB_OK};
  return isoslab_list_folder(folder, add_path, &listing) ? listing.status
                                                         : FAIL_ERRNO(fault, folder);
}

isoslab_status paths_in_folder(const char *folder, text_list *paths, isoslab_fault *fault) {
  char prefix[ISOSLAB_PATH_SIZE + 1];
  snprintf(prefix, sizeof prefix, "%s%s", folder, *path_name(folder) ? "/" : "");
  return list_folder(prefix, paths, fault);
}

isoslab_status paths_beside(const char *path, text_list *paths, isoslab_fault *fault) {
  char prefix[ISOSLAB_PATH_SIZE];
  snprintf(prefix, sizeof prefix, "%.*s", (int)(path_name(path) - path), path);
  return list_folder(prefix, paths, fault);
}

/* A leading folder that exists is meant literally, even if it is called "scan [2]". */
static size_t existing_folder_length(const char *path) {
  char folder[ISOSLAB_PATH_SIZE];
  snprintf(folder, sizeof folder, "%s", path);
  for (char *slash; (slash = strrchr(folder, '/'));) {
    *slash = '\0';
    if (isoslab_is_folder(folder))
      return strlen(folder);
  }
  return 0;
}

bool path_is_pattern(const char *path) {
  return strpbrk(path + existing_folder_length(path), "*?[");
}

isoslab_status paths_matching(const char *pattern, text_list *paths, isoslab_fault *fault) {
  if (strlen(pattern) >= ISOSLAB_PATH_SIZE)
    return FAIL_FILE(fault, pattern, "the name is too long");
  path_listing listing = {paths, "", pattern, fault, ISOSLAB_OK};
  if (!isoslab_list_matches(pattern, existing_folder_length(pattern), add_path, &listing))
    return FAIL_MEMORY(fault, pattern);
  ISOSLAB_TRY(listing.status);
  return paths->count ? ISOSLAB_OK : FAIL_FILE(fault, pattern, "no file matches");
}

/* Respells the name in `path` as the one file that differs from it only in case. */
static bool find_other_case(char *path) {
  text_list siblings = {0};
  isoslab_fault ignored;
  size_t match_count = 0;
  if (!paths_beside(path, &siblings, &ignored))
    for (size_t i = 0; i < siblings.count; ++i)
      if (text_equal(siblings.items[i], path) && !match_count++)
        memcpy(path, siblings.items[i], strlen(path) + 1);
  text_list_clear(&siblings);
  return match_count == 1;
}

isoslab_status paths_add_named(const char *header, const char *name, text_list *paths,
                               isoslab_fault *fault) {
  char path[ISOSLAB_PATH_SIZE];
  const int folder_length = *name == '/' ? 0 : (int)(path_name(header) - header);
  if (snprintf(path, sizeof path, "%.*s%s", folder_length, header, name) >= (int)sizeof path)
    return FAIL_FILE(fault, header, "the name of its data file is too long");
  if (!isoslab_path_exists(path)) {
    for (char *slash = path + folder_length; (slash = strchr(slash, '\\'));)
      *slash = '/';
    if (!isoslab_path_exists(path) && !find_other_case(path))
      return FAIL_FILE(fault, header, "its data file %s is missing", path);
  }
  path_listing listing = {paths, "", header, fault, ISOSLAB_OK};
  add_path(&listing, path);
  return listing.status;
}
