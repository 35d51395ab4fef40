/* Keeps compiled GPU programs and verdicts on disk. Any failure only means that they are made
 * again. */
#ifndef ISOSLAB_PROGRAM_CACHE_H
#define ISOSLAB_PROGRAM_CACHE_H

#include "isoslab.h"

#include <limits.h>
#include <stdbool.h>

typedef struct isoslab_cache_entry {
  char path[PATH_MAX];
  uint64_t key;
} isoslab_cache_entry;

/* One file serves a program on a device, so that a new driver replaces what the old one left. `key`
 * covers all that the binary depends on. False if there is to be no cache. Without `by_default`,
 * there is one only in a folder that the user names. */
bool isoslab_find_cache_entry(isoslab_cache_entry *entry, const char *program, const char *model,
                              bool by_default, uint64_t key);
/* NULL unless the entry holds a whole binary with its key. The caller frees it. */
unsigned char *isoslab_load_cached(const isoslab_cache_entry *entry, size_t *size);
void isoslab_store_cached(const isoslab_cache_entry *entry, const void *binary, size_t size);

#endif
