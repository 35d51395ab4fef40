#include "common/file_stamp.h"

isoslab_status stamp_take(const char *path, isoslab_file_info *stamp, isoslab_fault *fault) {
  return isoslab_describe_path(path, stamp) ? ISOSLAB_OK : FAIL_ERRNO(fault, path);
}

isoslab_status stamp_check(const char *path, const isoslab_file_info *stamp, isoslab_fault *fault) {
  isoslab_file_info now;
  if (!isoslab_describe_path(path, &now))
    return FAIL_FILE(fault, path, "it changed while it was being read: %s", strerror(errno));
  if (now.device != stamp->device || now.inode != stamp->inode || now.size != stamp->size ||
      now.modified != stamp->modified || now.changed != stamp->changed)
    return FAIL_FILE(fault, path,
                     "it changed or was replaced while it was being read; run again once nothing "
                     "writes to it");
  return ISOSLAB_OK;
}
