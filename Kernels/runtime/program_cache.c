#include "runtime/program_cache.h"

#include "platform/process.h"
#include "runtime/system.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define LARGEST_BINARY (256 * ISOSLAB_MIB)

/* A cache file holds the binary and then its digest, which is seeded with the key. The digest is
 * checked because drivers may crash on a damaged binary. */

bool isoslab_find_cache_entry(isoslab_cache_entry *entry, const char *program, const char *model,
                              bool by_default, uint64_t key) {
  const char *root = isoslab_trusted_variable("ISOSLAB_CACHE_DIR"), *below = "";
  if (!root && by_default) {
    const char *shared = isoslab_trusted_variable("XDG_CACHE_HOME");
    root = shared && *shared ? shared : isoslab_trusted_variable("HOME");
    below = shared && *shared ? "/isoslab" : "/.cache/isoslab";
  }
  if (!root || !*root)
    return false;
  entry->key = key;
  int length = snprintf(entry->path, sizeof entry->path, "%s%s/%s-%s-%016" PRIx64 ".bin", root,
                        below, program, isoslab_version(),
                        isoslab_digest(ISOSLAB_DIGEST_START, model, strlen(model)));
  return length > 0 && (size_t)length + 8 < sizeof entry->path;
}

unsigned char *isoslab_load_cached(const isoslab_cache_entry *entry, size_t *size) {
  isoslab_file file = isoslab_open_to_read(entry->path);
  if (file == ISOSLAB_NO_FILE)
    return NULL;
  isoslab_file_info info;
  unsigned char *binary = NULL;
  uint64_t digest = 0;
  /* The file holds code, so it is used only if it belongs to the user. */
  if (isoslab_describe_file(file, &info) && info.is_regular && info.is_own &&
      info.size > sizeof digest && info.size <= LARGEST_BINARY) {
    *size = info.size - sizeof digest;
    binary = malloc(*size);
  }
  bool is_whole = binary && isoslab_read_at(file, 0, binary, *size) &&
                  isoslab_read_at(file, *size, &digest, sizeof digest) &&
                  digest == isoslab_digest(entry->key, binary, *size);
  isoslab_close_file(file);
  if (is_whole)
    return binary;
  free(binary);
  return NULL;
}

void isoslab_store_cached(const isoslab_cache_entry *entry, const void *binary, size_t size) {
  char temporary[sizeof entry->path + 8];
  snprintf(temporary, sizeof temporary, "%s.XXXXXX", entry->path);
  isoslab_make_folders_above(temporary);
  isoslab_file file = isoslab_open_temporary(temporary);
  if (file == ISOSLAB_NO_FILE)
    return;
  uint64_t digest = isoslab_digest(entry->key, binary, size);
  bool is_whole = isoslab_write_at(file, 0, binary, size) &&
                  isoslab_write_at(file, size, &digest, sizeof digest);
  if (!isoslab_close_file(file) || !is_whole || !isoslab_rename_file(temporary, entry->path))
    isoslab_remove_file(temporary);
}
