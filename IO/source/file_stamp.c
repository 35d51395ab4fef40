#include "file_stamp.h"

#include <sys/stat.h>

static uint64_t nanoseconds(struct timespec time) {
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static bool read_stamp(const char *path, file_stamp *stamp) {
  struct stat status;
  if (stat(path, &status))
    return false;
  *stamp = (file_stamp){status.st_dev, status.st_ino, (uint64_t)status.st_size,
                        nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
  return true;
}

isoslab_status stamp_take(const char *path, file_stamp *stamp, source_failure *failure) {
  return read_stamp(path, stamp) ? ISOSLAB_OK : FAIL_ERRNO(failure, path);
}

isoslab_status stamp_check(const char *path, const file_stamp *stamp, source_failure *failure) {
  file_stamp now;
  if (!read_stamp(path, &now))
    return FAIL_FILE(failure, path, "it changed while it was being read: %m");
  if (memcmp(&now, stamp, sizeof now) != 0)
    return FAIL_FILE(failure, path,
                     "it changed or was replaced while it was being read; run again once nothing "
                     "writes to it");
  return ISOSLAB_OK;
}
