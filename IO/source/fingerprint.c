/* Tells whether a source is still the one that an earlier run read. */
#include "source.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

/* FNV-1a. */
static void mix_number(uint64_t *hash, uint64_t number) {
  for (int shift = 0; shift < 64; shift += 8)
    *hash = (*hash ^ (number >> shift & 0xff)) * UINT64_C(0x100000001b3);
}

static void mix_real(uint64_t *hash, double real) {
  uint64_t bits;
  memcpy(&bits, &real, sizeof bits);
  mix_number(hash, bits);
}

static void mix_text(uint64_t *hash, const char *text) {
  do
    mix_number(hash, (uint8_t)*text);
  while (*text++);
}

isoslab_status isoslab_source_fingerprint(isoslab_source *source, uint64_t *fingerprint) {
  SOURCE_TRY(source_begin_call(source, fingerprint));
  const isoslab_source_info *info = &source->info;
  uint64_t hash = UINT64_C(0xcbf29ce484222325);
  mix_text(&hash, info->array_name);
  mix_number(&hash, info->type);
  mix_number(&hash, source->options.raw_big_endian != 0);
  mix_number(&hash, source->options.raw_offset);
  for (int axis = 0; axis < 3; ++axis) {
    mix_number(&hash, (uint64_t)info->dims[axis]);
    mix_real(&hash, info->origin[axis]);
    mix_real(&hash, info->spacing[axis]);
  }
  for (size_t i = 0; i < info->file_count; ++i) {
    char path[PATH_MAX];
    struct stat status;
    if (!realpath(info->files[i], path) || stat(path, &status))
      return FAIL_ERRNO(&source->failure, info->files[i]);
    mix_text(&hash, path);
    mix_number(&hash, (uint64_t)status.st_size);
    mix_number(&hash, (uint64_t)status.st_mtim.tv_sec);
    mix_number(&hash, (uint64_t)status.st_mtim.tv_nsec);
  }
  *fingerprint = hash;
  return ISOSLAB_OK;
}
