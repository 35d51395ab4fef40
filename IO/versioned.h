/* A caller's struct that starts with struct_size, and may be from another release. */
#ifndef ISOSLAB_IO_VERSIONED_H
#define ISOSLAB_IO_VERSIONED_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define STRUCT_REFUSAL "struct_size is wrong: start from this library's _defaults() function"

#define SIZE_THROUGH(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))

/* Copies `given`, unless it is NULL, over the defaults in `own`. What an older struct lacks keeps
 * its default. A newer one is refused, or else loses the members that this release does not know.
 * One below `least_size` is from no release. */
static inline bool adopt_struct(void *own, size_t own_size, const void *given, size_t least_size,
                                bool may_be_newer) {
  if (!given)
    return true;
  const size_t size = *(const size_t *)given;
  if (size < least_size || (size > own_size && !may_be_newer))
    return false;
  memcpy(own, given, size < own_size ? size : own_size);
  *(size_t *)own = own_size;
  return true;
}

#endif
