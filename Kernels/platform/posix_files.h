/* What files.c and drafts.c share. */
#ifndef ISOSLAB_PLATFORM_POSIX_FILES_H
#define ISOSLAB_PLATFORM_POSIX_FILES_H

#include <errno.h>
#include <stdbool.h>
#include <sys/file.h>
#include <sys/stat.h>

/* False if another holds the lock; a file system without locks counts as success. Comparing the
 * inodes catches a holder that renamed or replaced the file just before it let go. */
static inline bool lock_named_file(int file, int folder, const char *name) {
  struct stat opened, named;
  return (flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
         fstat(file, &opened) == 0 && fstatat(folder, name, &named, 0) == 0 &&
         opened.st_ino == named.st_ino;
}

#endif
