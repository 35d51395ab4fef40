/* What files.c, folders.c and drafts.c share. */
#ifndef ISOSLAB_PLATFORM_POSIX_FILES_H
#define ISOSLAB_PLATFORM_POSIX_FILES_H

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

static inline bool still_has_name(int file, int folder, const char *name) {
  struct stat opened, named;
  return fstat(file, &opened) == 0 && fstatat(folder, name, &named, 0) == 0 &&
         opened.st_ino == named.st_ino;
}

/* False if another holds the lock, or renamed or replaced the file just before it let go. A file
 * system without locks counts as success. */
static inline bool lock_named_file(int file, int folder, const char *name) {
  return (flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
         still_has_name(file, folder, name);
}

enum { HIDDEN_NAME_SIZE = 48 };

/* It is a hash, because the final name may already be as long as names can be. */
static inline void hidden_name_for(const char *name, char hidden[HIDDEN_NAME_SIZE]) {
  uint64_t hash = UINT64_C(0xCBF29CE484222325);
  for (const char *c = name; *c; ++c)
    hash = (hash ^ (unsigned char)*c) * UINT64_C(0x100000001B3);
  snprintf(hidden, HIDDEN_NAME_SIZE, ".isoslab-%016" PRIx64 ".partial", hash);
}

#endif
