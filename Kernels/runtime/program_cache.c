#include "runtime/program_cache.h"

#include "runtime/system.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_BINARY (256 * ISOSLAB_MIB)

/* A file is the binary, then its digest, which starts from the key. Drivers may crash on a binary
 * that is damaged. */

bool isoslab_find_cache_entry(isoslab_cache_entry *entry, const char *program, const char *model,
                              bool by_default, uint64_t key) {
  const char *root = secure_getenv("ISOSLAB_CACHE_DIR"), *below = "";
  if (!root && by_default) {
    const char *shared = secure_getenv("XDG_CACHE_HOME");
    root = shared && *shared ? shared : secure_getenv("HOME");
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
  int file = open(entry->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0)
    return NULL;
  struct stat status;
  unsigned char *binary = NULL;
  uint64_t digest = 0;
  /* It is code, so it must be the user's own. */
  if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
      (size_t)status.st_size > sizeof digest && (size_t)status.st_size <= LARGEST_BINARY) {
    *size = (size_t)status.st_size - sizeof digest;
    binary = malloc(*size);
  }
  bool is_whole = binary && read(file, binary, *size) == (ssize_t)*size &&
                  read(file, &digest, sizeof digest) == sizeof digest &&
                  digest == isoslab_digest(entry->key, binary, *size);
  close(file);
  if (is_whole)
    return binary;
  free(binary);
  return NULL;
}

static void make_folders(char *path) {
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
}

void isoslab_store_cached(const isoslab_cache_entry *entry, const void *binary, size_t size) {
  char temporary[sizeof entry->path + 8];
  snprintf(temporary, sizeof temporary, "%s.XXXXXX", entry->path);
  make_folders(temporary);
  int file = mkostemp(temporary, O_CLOEXEC);
  if (file < 0)
    return;
  uint64_t digest = isoslab_digest(entry->key, binary, size);
  bool is_whole = write(file, binary, size) == (ssize_t)size &&
                  write(file, &digest, sizeof digest) == sizeof digest;
  if (close(file) != 0 || !is_whole || rename(temporary, entry->path) != 0)
    unlink(temporary);
}
