/* Arrays whose length follows what a file holds, and not what it declares. */
#ifndef ISOSLAB_IO_GROWING_ARRAY_H
#define ISOSLAB_IO_GROWING_ARRAY_H

#include "platform/extensions.h"
#include <stdlib.h>

/* Returns the array with room for one more item than `count`. Only this function may have sized
 * it. If memory runs out it returns NULL, and the caller must still free `items`. */
static inline void *array_with_room(void *items, size_t count, size_t item_size) {
  const int is_full = !(count & (count - 1));
  return is_full ? isoslab_reallocarray(items, count ? 2 * count : 1, item_size) : items;
}

#endif
