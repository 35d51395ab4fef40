/* Tells whether a name still leads to the same file with the same contents. */
#ifndef ISOSLAB_SOURCE_FILE_STAMP_H
#define ISOSLAB_SOURCE_FILE_STAMP_H

#include "failure.h"

/* Copying programs restore a file's time of modification, but none can set its time of change. */
typedef struct file_stamp {
  uint64_t device, inode, size, modified, changed; /* the times are in nanoseconds */
} file_stamp;

isoslab_status stamp_take(const char *path, file_stamp *stamp, source_failure *failure);
/* Leaves `failure` as it is if the file is unchanged. */
isoslab_status stamp_check(const char *path, const file_stamp *stamp, source_failure *failure);

#endif
