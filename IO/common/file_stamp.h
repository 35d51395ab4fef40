/* Tells whether a name still leads to the same file with the same contents. */
#ifndef ISOSLAB_IO_FILE_STAMP_H
#define ISOSLAB_IO_FILE_STAMP_H

#include "common/errors.h"

isoslab_status stamp_take(const char *path, isoslab_file_info *stamp, isoslab_fault *fault);
/* Leaves `fault` as it is if the file is unchanged. */
isoslab_status stamp_check(const char *path, const isoslab_file_info *stamp, isoslab_fault *fault);

#endif
