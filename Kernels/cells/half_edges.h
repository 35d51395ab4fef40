/* Makes the outline of a cell from its faces, on the host. */
#ifndef ISOSLAB_CELLS_HALF_EDGES_H
#define ISOSLAB_CELLS_HALF_EDGES_H

#include "cells/outline.h"

#define ISOSLAB_NO_TWIN UINT16_MAX

/* Room for the largest cell. A small one touches little of it, so it goes on a thread's stack. */
typedef struct isoslab_face_list {
  uint32_t count, point_count;
  uint16_t starts[ISOSLAB_MOST_HALF_EDGES]; /* the low half of each half-edge */
  uint16_t twins[ISOSLAB_MOST_HALF_EDGES];
  uint16_t scratch[2 * ISOSLAB_MOST_HALF_EDGES];
  uint32_t half_edges[ISOSLAB_MOST_HALF_EDGES];
} isoslab_face_list;

typedef enum isoslab_closure { ISOSLAB_CLOSED, ISOSLAB_OPEN, ISOSLAB_ONE_SIDED } isoslab_closure;

/* Ends the face whose corners are in `starts` from `first` on. A corner that repeats the one before
 * it is dropped, and so is a face that this leaves without area. */
void isoslab_end_face(isoslab_face_list *list, uint32_t first);

/* Finds the twins, winds all faces as the first is wound, and fills `half_edges`. If the faces are
 * open, some twins are ISOSLAB_NO_TWIN, and `half_edges` still has the corners and flags. */
isoslab_closure isoslab_link_faces(isoslab_face_list *list);

static inline isoslab_cell_outline isoslab_outline_in(const isoslab_face_list *list) {
  return (isoslab_cell_outline){list->half_edges, list->count};
}

static inline uint32_t isoslab_head(isoslab_cell_outline outline, uint32_t half_edge) {
  bool is_last = outline.half_edges[half_edge] & ISOSLAB_ENDS_FACE;
  return isoslab_tail(outline, is_last ? isoslab_face_of(outline, half_edge).first : half_edge + 1);
}

#endif
