#include "platform/files.h"

#include "platform/posix_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

_Static_assert(ISOSLAB_PATH_SIZE >= PATH_MAX, "realpath() may fill PATH_MAX bytes");

static uint64_t nanoseconds(struct timespec time) {
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static bool translate(const struct stat *status, isoslab_file_info *info) {
  *info = (isoslab_file_info){.device = status->st_dev,
                              .inode = status->st_ino,
                              .size = (uint64_t)status->st_size,
                              .modified = nanoseconds(status->st_mtim),
                              .changed = nanoseconds(status->st_ctim),
                              .is_regular = S_ISREG(status->st_mode),
                              .is_folder = S_ISDIR(status->st_mode),
                              .is_protected = !(status->st_mode & S_IWUSR),
                              .is_own = status->st_uid == geteuid()};
  return true;
}

bool isoslab_describe_path(const char *path, isoslab_file_info *info) {
  struct stat status;
  return stat(path, &status) == 0 && translate(&status, info);
}

bool isoslab_describe_file(isoslab_file file, isoslab_file_info *info) {
  struct stat status;
  return fstat(file, &status) == 0 && translate(&status, info);
}

bool isoslab_describe_stream(FILE *stream, isoslab_file_info *info) {
  return isoslab_describe_file(fileno(stream), info);
}

bool isoslab_path_exists(const char *path) {
  struct stat status;
  return stat(path, &status) == 0;
}

bool isoslab_is_regular_file(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool isoslab_is_folder(const char *path) {
  struct stat status;
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool isoslab_is_same_file(const char *path, const char *other) {
  struct stat first, second;
  return stat(path, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

bool isoslab_absolute_path(const char *path, char absolute[ISOSLAB_PATH_SIZE]) {
  return realpath(path, absolute) != NULL;
}

bool isoslab_remove_file(const char *path) {
  return unlink(path) == 0;
}

bool isoslab_rename_file(const char *from, const char *to) {
  return rename(from, to) == 0;
}

void isoslab_make_folders_above(const char *path) {
  char folder[ISOSLAB_PATH_SIZE];
  for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
    snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
    mkdir(folder, 0700);
  }
}

static bool is_folder_entry(DIR *listing, const struct dirent *entry) {
  struct stat target;
  return entry->d_type != DT_REG && fstatat(dirfd(listing), entry->d_name, &target, 0) == 0 &&
         S_ISDIR(target.st_mode);
}

bool isoslab_list_folder(const char *folder, isoslab_name_fn visit, void *user) {
  DIR *listing = opendir(folder);
  if (!listing)
    return false;
  const struct dirent *entry;
  do {
    errno = 0;
    entry = readdir(listing);
  } while (entry && (is_folder_entry(listing, entry) || visit(user, entry->d_name)));
  const int cause = entry ? 0 : errno;
  closedir(listing);
  errno = cause;
  return cause == 0;
}

bool isoslab_list_matches(const char *pattern, size_t literal_length, isoslab_name_fn visit,
                          void *user) {
  if (strlen(pattern) >= ISOSLAB_PATH_SIZE) {
    errno = ENAMETOOLONG;
    return false;
  }
  char escaped[2 * ISOSLAB_PATH_SIZE];
  size_t used = 0;
  for (size_t i = 0; pattern[i]; ++i) {
    if (i < literal_length && strchr("*?[\\", pattern[i]))
      escaped[used++] = '\\';
    escaped[used++] = pattern[i];
  }
  escaped[used] = '\0';

  glob_t matches = {0};
  const bool has_memory = glob(escaped, GLOB_NOSORT | GLOB_MARK, NULL, &matches) != GLOB_NOSPACE;
  for (size_t i = 0; has_memory && i < matches.gl_pathc; ++i) {
    const char *path = matches.gl_pathv[i];
    if (path[strlen(path) - 1] != '/' && !visit(user, path))
      break;
  }
  globfree(&matches);
  if (!has_memory)
    errno = ENOMEM;
  return has_memory;
}

isoslab_file isoslab_open_to_read(const char *path) {
  return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

isoslab_file isoslab_open_temporary(char *path) {
  return mkostemp(path, O_CLOEXEC);
}

isoslab_file isoslab_open_in_memory(void) {
  return memfd_create("isoslab", MFD_CLOEXEC);
}

bool isoslab_close_file(isoslab_file file) {
  return file == ISOSLAB_NO_FILE || close(file) == 0;
}

void isoslab_path_of_file(isoslab_file file, char path[32]) {
  snprintf(path, 32, "/proc/self/fd/%d", file);
}

int64_t isoslab_read_some(isoslab_file file, uint64_t offset, void *data, size_t size) {
  return TEMP_FAILURE_RETRY(pread(file, data, size, (off_t)offset));
}

static bool transfer(isoslab_file file, uint64_t offset, char *data, size_t size, bool is_write) {
  while (size > 0) {
    const int64_t done = is_write ? TEMP_FAILURE_RETRY(pwrite(file, data, size, (off_t)offset))
                                  : isoslab_read_some(file, offset, data, size);
    if (done == 0)
      errno = EIO;
    if (done <= 0)
      return false;
    data += done;
    offset += (uint64_t)done;
    size -= (size_t)done;
  }
  return true;
}

bool isoslab_read_at(isoslab_file file, uint64_t offset, void *data, size_t size) {
  return transfer(file, offset, data, size, false);
}

bool isoslab_write_at(isoslab_file file, uint64_t offset, const void *data, size_t size) {
  return transfer(file, offset, (char *)data, size, true);
}

bool isoslab_resize_file(isoslab_file file, uint64_t size) {
  return ftruncate(file, (off_t)size) == 0;
}

bool isoslab_reserve_file(isoslab_file file, uint64_t size) {
  return fallocate(file, 0, 0, (off_t)size) == 0 ||
         (errno != ENOSPC && errno != EDQUOT && errno != EFBIG);
}

bool isoslab_flush_file(isoslab_file file) {
  return fdatasync(file) == 0 || errno == EINVAL;
}

FILE *isoslab_open_locked(const char *path) {
  FILE *stream = fopen(path, "a+e");
  if (!stream || lock_named_file(fileno(stream), AT_FDCWD, path))
    return stream;
  fclose(stream);
  errno = EWOULDBLOCK;
  return NULL;
}

uint64_t isoslab_open_file_limit(void) {
  struct rlimit limit;
  return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

void isoslab_raise_open_file_limit(void) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

bool isoslab_can_open_another_file(void) {
  const int spare = open("/", O_PATH | O_CLOEXEC);
  return spare >= 0 && close(spare) == 0;
}
