/* Tells whether a source is still the one that was opened, or that an earlier run read. */
#include "volumes/source.h"

#include <stdlib.h>

/* Up to this many files are all checked at each read. */
#define FEW_FILES 16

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
  ISOSLAB_TRY(source_begin_call(source, fingerprint));
  const isoslab_source_info *info = &source->info;
  uint64_t hash = UINT64_C(0xcbf29ce484222325);
  mix_text(&hash, info->array_name);
  mix_text(&hash, info->unit);
  if (source->choice)
    mix_number(&hash, source->choice);
  mix_number(&hash, info->type);
  mix_number(&hash, source->options.has_channel ? (uint64_t)source->options.channel : 0);
  mix_number(&hash, source->options.raw_big_endian != 0);
  mix_number(&hash, source->options.raw_offset);
  for (int axis = 0; axis < 3; ++axis) {
    mix_number(&hash, (uint64_t)info->dims[axis]);
    mix_real(&hash, info->origin[axis]);
    mix_real(&hash, info->spacing[axis]);
  }
  for (size_t i = 0; i < info->file_count; ++i) {
    char path[ISOSLAB_PATH_SIZE];
    if (!isoslab_absolute_path(info->files[i], path))
      return FAIL_ERRNO(&source->fault, info->files[i]);
    /* The device is left out, since each machine of a cluster has its own number for it. */
    const isoslab_file_info *stamp = &source->stamps[i];
    mix_text(&hash, path);
    mix_number(&hash, stamp->inode);
    mix_number(&hash, stamp->size);
    mix_number(&hash, stamp->modified);
    mix_number(&hash, stamp->changed);
  }
  *fingerprint = hash;
  return ISOSLAB_OK;
}

static isoslab_status check_files(isoslab_source *source, size_t first, size_t end) {
  for (size_t i = first; i < end; ++i)
    ISOSLAB_TRY(stamp_check(source->files.items[i], &source->stamps[i], &source->fault));
  return ISOSLAB_OK;
}

isoslab_status isoslab_source_check_unchanged(isoslab_source *source) {
  ISOSLAB_TRY(source_begin_call(source, source));
  return check_files(source, 0, source->files.count);
}

/* Data files are in z order and equally long, so the files of a region follow from its slices. A
 * header file before them shifts their indices by at most one. */
isoslab_status source_check_region(isoslab_source *source, const source_region *region) {
  const size_t count = source->files.count;
  const int64_t plane_count = region->dims[2] * source->info.time_step_count;
  const int64_t first = region_plane(region);
  const int64_t end = first + region_last(region, 2) - region->first[2] + 1;
  if (count == (size_t)plane_count)
    return check_files(source, (size_t)first, (size_t)end);
  if (count <= FEW_FILES)
    return check_files(source, 0, count);
  const double share = (double)count / (double)plane_count;
  return check_files(source, (size_t)((double)first * share),
                     IO_MIN(count, (size_t)((double)end * share) + 2));
}
