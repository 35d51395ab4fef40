/* The library's version, sample types and handles. */
#include "isoslab.h"

#include <stdatomic.h>

static const struct {
  const char *name;
  size_t size;
} types[] = {{"int8", 1},   {"uint8", 1}, {"int16", 2},  {"uint16", 2},  {"int32", 4},
             {"uint32", 4}, {"int64", 8}, {"uint64", 8}, {"float32", 4}, {"float64", 8}};

#define QUOTED(number) #number
#define DOTTED(major, minor, patch) QUOTED(major) "." QUOTED(minor) "." QUOTED(patch)

const char *isoslab_version(void) {
  return DOTTED(ISOSLAB_VERSION_MAJOR, ISOSLAB_VERSION_MINOR, ISOSLAB_VERSION_PATCH);
}

size_t isoslab_type_size(isoslab_type type) {
  return (unsigned)type <= ISOSLAB_FLOAT64 ? types[type].size : 0;
}

const char *isoslab_type_name(isoslab_type type) {
  return (unsigned)type <= ISOSLAB_FLOAT64 ? types[type].name : NULL;
}

isoslab_handle isoslab_new_handle(void) {
  static atomic_uint_least64_t latest;
  return atomic_fetch_add(&latest, 1) + 1;
}
