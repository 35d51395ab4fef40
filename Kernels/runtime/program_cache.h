/* Keeps compiled GPU programs and the results of driver trials on disk. After any failure they are
 * simply made again. */
#ifndef ISOSLAB_PROGRAM_CACHE_H
#define ISOSLAB_PROGRAM_CACHE_H

#include "isoslab.h"

#include "platform/files.h"

typedef struct isoslab_cache_entry {
  char path[ISOSLAB_PATH_SIZE];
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
