/* Carries the input's other arrays over to a mesh, on the host, whichever device made the mesh. */
#ifndef ISOSLAB_TUPLES_H
#define ISOSLAB_TUPLES_H

#include "isoslab.h"

typedef struct isoslab_blend {
  uint64_t from, to; /* tuple indices */
  double weight;     /* 0 gives `from`, 1 gives `to` */
} isoslab_blend;

static inline size_t isoslab_tuple_size(const isoslab_array *array) {
  return isoslab_type_size(array->type) * (size_t)array->component_count;
}

/* Integers are rounded to the nearest. */
void isoslab_blend_tuples(const isoslab_array *array, const isoslab_blend *blends, size_t count,
                          void *output);
/* Copies tuples base + indices[i]. */
void isoslab_copy_tuples(const isoslab_array *array, uint64_t base, const uint64_t *indices,
                         size_t count, void *output);

#endif
