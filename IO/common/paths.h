/* File names and folders. */
#ifndef ISOSLAB_IO_PATHS_H
#define ISOSLAB_IO_PATHS_H

#include "common/errors.h"
#include "common/text.h"

/* What follows the last slash. */
const char *path_name(const char *path);
/* What follows the name's last dot; "" without one. */
const char *path_extension(const char *path);
bool path_is_pattern(const char *path);
/* 0 if it cannot be found. */
uint64_t path_size(const char *path);

/* These add to `paths`, leaving out folders. */
isoslab_status paths_in_folder(const char *folder, text_list *paths, isoslab_fault *fault);
isoslab_status paths_beside(const char *path, text_list *paths, isoslab_fault *fault);
isoslab_status paths_matching(const char *pattern, text_list *paths, isoslab_fault *fault);

/* Adds the file that a header names. A header from Windows may use backslashes or another case. */
isoslab_status paths_add_named(const char *header, const char *name, text_list *paths,
                               isoslab_fault *fault);

#endif
