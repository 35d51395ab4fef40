#include "paths.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

const char *path_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

const char *path_extension(const char *path) {
  const char *dot = strrchr(path_name(path), '.');
  return dot ? dot + 1 : "";
}

bool path_exists(const char *path) {
  struct stat status;
  return !stat(path, &status);
}

bool path_is_folder(const char *path) {
  struct stat status;
  return !stat(path, &status) && S_ISDIR(status.st_mode);
}

uint64_t path_size(const char *path) {
  struct stat status;
  return stat(path, &status) ? 0 : (uint64_t)status.st_size;
}

static isoslab_status add_path(text_list *paths, const char *prefix, const char *name,
                               const char *origin, source_failure *failure) {
  if (paths->count >= ISOSLAB_MAX_FILES)
    return FAIL_LIMIT(failure, origin, "more than %" PRId64 " files", ISOSLAB_MAX_FILES);
  text_list_add(paths, "%s%s", prefix, name);
  return paths->out_of_memory ? FAIL_MEMORY(failure, origin) : ISOSLAB_OK;
}

/* `prefix` is empty or ends in a slash. */
static isoslab_status list_folder(const char *prefix, text_list *paths, source_failure *failure) {
  const char *folder = *prefix ? prefix : ".";
  DIR *listing = opendir(folder);
  if (!listing)
    return FAIL_ERRNO(failure, folder);
  isoslab_status status = ISOSLAB_OK;
  while (!status) {
    errno = 0;
    const struct dirent *entry = readdir(listing);
    if (!entry) {
      status = errno ? FAIL_ERRNO(failure, folder) : ISOSLAB_OK;
      break;
    }
    struct stat target;
    if (entry->d_type == DT_REG || fstatat(dirfd(listing), entry->d_name, &target, 0) ||
        !S_ISDIR(target.st_mode))
      status = add_path(paths, prefix, entry->d_name, folder, failure);
  }
  closedir(listing);
  return status;
}

isoslab_status paths_in_folder(const char *folder, text_list *paths, source_failure *failure) {
  char prefix[PATH_MAX + 1];
  snprintf(prefix, sizeof prefix, "%s%s", folder, *path_name(folder) ? "/" : "");
  return list_folder(prefix, paths, failure);
}

isoslab_status paths_beside(const char *path, text_list *paths, source_failure *failure) {
  char prefix[PATH_MAX];
  snprintf(prefix, sizeof prefix, "%.*s", (int)(path_name(path) - path), path);
  return list_folder(prefix, paths, failure);
}

/* A leading folder that exists is meant literally, even if it is called "scan [2]". */
static size_t existing_folder_length(const char *path) {
  char folder[PATH_MAX];
  snprintf(folder, sizeof folder, "%s", path);
  for (char *slash; (slash = strrchr(folder, '/'));) {
    *slash = '\0';
    if (path_is_folder(folder))
      return strlen(folder);
  }
  return 0;
}

bool path_is_pattern(const char *path) {
  return strpbrk(path + existing_folder_length(path), "*?[");
}

isoslab_status paths_matching(const char *pattern, text_list *paths, source_failure *failure) {
  char escaped[2 * PATH_MAX];
  if (strlen(pattern) >= PATH_MAX)
    return FAIL_FILE(failure, pattern, "the name is too long");
  const size_t literal_length = existing_folder_length(pattern);
  size_t used = 0;
  for (size_t i = 0; pattern[i]; ++i) {
    if (i < literal_length && strchr("*?[\\", pattern[i]))
      escaped[used++] = '\\';
    escaped[used++] = pattern[i];
  }
  escaped[used] = '\0';

  glob_t matches = {0};
  const int result = glob(escaped, GLOB_NOSORT | GLOB_MARK, NULL, &matches);
  isoslab_status status = result == GLOB_NOSPACE ? FAIL_MEMORY(failure, pattern) : ISOSLAB_OK;
  for (size_t i = 0; i < matches.gl_pathc && !status; ++i)
    if (*path_name(matches.gl_pathv[i]))
      status = add_path(paths, "", matches.gl_pathv[i], pattern, failure);
  globfree(&matches);
  if (!status && !paths->count)
    return FAIL_FILE(failure, pattern, "no file matches");
  return status;
}

/* Respells the name in `path` as the one file that differs from it only in case. */
static bool find_other_case(char *path) {
  text_list siblings = {0};
  source_failure ignored;
  size_t match_count = 0;
  if (!paths_beside(path, &siblings, &ignored))
    for (size_t i = 0; i < siblings.count; ++i)
      if (text_equal(siblings.items[i], path) && !match_count++)
        memcpy(path, siblings.items[i], strlen(path) + 1);
  text_list_clear(&siblings);
  return match_count == 1;
}

isoslab_status paths_add_named(const char *header, const char *name, text_list *paths,
                               source_failure *failure) {
  char path[PATH_MAX];
  const int folder_length = *name == '/' ? 0 : (int)(path_name(header) - header);
  if (snprintf(path, sizeof path, "%.*s%s", folder_length, header, name) >= (int)sizeof path)
    return FAIL_FILE(failure, header, "the name of its data file is too long");
  if (!path_exists(path)) {
    for (char *slash = path + folder_length; (slash = strchr(slash, '\\'));)
      *slash = '/';
    if (!path_exists(path) && !find_other_case(path))
      return FAIL_FILE(failure, header, "its data file %s is missing", path);
  }
  return add_path(paths, "", path, header, failure);
}
