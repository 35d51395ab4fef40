/* Reads a caller's isoslab_id_lists. */
#ifndef ISOSLAB_CELLS_ID_LISTS_H
#define ISOSLAB_CELLS_ID_LISTS_H

#include "isoslab.h"
#include "runtime/dialect.h"

/* The ids [first, end) of an array. */
typedef struct isoslab_id_list {
  const void *ids;
  bool is_wide;
  uint64_t first, end;
} isoslab_id_list;

static inline uint64_t isoslab_id_at(const void *ids, bool is_wide, uint64_t at) {
  return (uint64_t)(is_wide ? ISOSLAB_AT(int64_t, ids, at) : ISOSLAB_AT(int32_t, ids, at));
}

/* False if there is no such list, or if its offsets are wrong. */
static inline bool isoslab_find_list(const isoslab_id_lists *lists, uint64_t index,
                                     isoslab_id_list *list) {
  *list = (isoslab_id_list){lists->ids, lists->index_type == ISOSLAB_INT64, 0, 0};
  if (index >= lists->list_count)
    return false;
  if (lists->offsets) {
    list->first = isoslab_id_at(lists->offsets, list->is_wide, index);
    list->end = isoslab_id_at(lists->offsets, list->is_wide, index + 1);
  } else {
    uint64_t length = lists->id_count / lists->list_count;
    list->first = index * length;
    list->end = list->first + length;
  }
  return list->first <= list->end && list->end <= lists->id_count;
}

#endif
