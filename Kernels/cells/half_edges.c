#include "cells/half_edges.h"

#include <string.h>

enum { UNSEEN, KEPT, TURNED };

void isoslab_end_face(isoslab_face_list *list, uint32_t first) {
  uint16_t *starts = list->starts;
  uint32_t end = first + 1;
  for (uint32_t i = end; i < list->count; i++)
    if (starts[i] != starts[end - 1])
      starts[end++] = starts[i];
  end -= starts[end - 1] == starts[first];
  list->count = end - first < 3 ? first : end;
  if (list->count > first) {
    starts[first] |= ISOSLAB_STARTS_FACE;
    starts[end - 1] |= ISOSLAB_ENDS_FACE;
  }
}

/* Pairs the half-edges that have no twin yet with those that run the other way, or the same way.
 * Those that wait are listed by their tail, and their `twins` hold their head meanwhile.
 * Returns how many are left. */
static inline uint32_t pair_up(isoslab_face_list *list, bool is_same_way) {
  isoslab_cell_outline outline = isoslab_outline_in(list);
  uint16_t *heads = list->scratch, *links = heads + list->point_count, *twins = list->twins;
  memset(heads, 0xff, list->point_count * sizeof *heads);
  uint32_t left = 0;
  for (uint32_t i = 0, first = 0; i < list->count; i++) {
    uint32_t next = list->starts[i] & ISOSLAB_ENDS_FACE ? first : i + 1;
    first = next == first ? i + 1 : first;
    if (twins[i] != ISOSLAB_NO_TWIN)
      continue;
    uint32_t from = isoslab_tail(outline, i), to = isoslab_tail(outline, next);
    uint16_t *link = heads + (is_same_way ? from : to);
    while (*link != ISOSLAB_NO_TWIN && twins[*link] != (is_same_way ? to : from))
      link = links + *link;
    if (*link == ISOSLAB_NO_TWIN) {
      twins[i] = (uint16_t)to;
      links[i] = heads[from];
      heads[from] = (uint16_t)i;
      left++;
    } else {
      twins[i] = *link;
      twins[*link] = (uint16_t)i;
      *link = links[*link];
      left--;
    }
  }
  for (uint32_t corner = 0; corner < list->point_count && left > 0; corner++)
    for (uint32_t i = heads[corner]; i != ISOSLAB_NO_TWIN; i = links[i])
      twins[i] = ISOSLAB_NO_TWIN;
  return left;
}

static uint32_t pair_afresh(isoslab_face_list *list) {
  for (uint32_t i = 0; i < list->count; i++) {
    list->half_edges[i] = list->starts[i];
    list->twins[i] = ISOSLAB_NO_TWIN;
  }
  return pair_up(list, false);
}

static void turn_face(isoslab_face_list *list, isoslab_cell_face face) {
  for (uint32_t i = face.first; i < face.end; i++)
    list->starts[i] =
        (uint16_t)((list->starts[i] & (ISOSLAB_STARTS_FACE | ISOSLAB_ENDS_FACE)) |
                   isoslab_tail(isoslab_outline_in(list), face.first + face.end - 1 - i));
}

/* Spreads from face to face. Twins that run the same way lie on faces of which one must turn. */
static void wind_alike(isoslab_face_list *list) {
  isoslab_cell_outline outline = isoslab_outline_in(list);
  uint16_t *states = list->scratch, *waiting = states + list->count;
  memset(states, UNSEEN, list->count * sizeof *states);
  for (uint32_t seed = 0; seed < list->count; seed++) {
    if (states[seed] != UNSEEN || !(list->starts[seed] & ISOSLAB_STARTS_FACE))
      continue;
    states[seed] = KEPT;
    waiting[0] = (uint16_t)seed;
    for (uint32_t waiting_count = 1; waiting_count > 0;) {
      isoslab_cell_face face = isoslab_face_of(outline, waiting[--waiting_count]);
      bool is_turned = states[face.first] == TURNED;
      if (is_turned)
        turn_face(list, face);
      for (uint32_t i = face.first; i < face.end; i++) {
        uint32_t twin = list->twins[i], beyond = isoslab_face_of(outline, twin).first;
        if (states[beyond] != UNSEEN)
          continue;
        bool is_same_way = isoslab_tail(outline, twin) == isoslab_tail(outline, i);
        states[beyond] = is_turned != is_same_way ? TURNED : KEPT;
        waiting[waiting_count++] = (uint16_t)beyond;
      }
    }
  }
}

isoslab_closure isoslab_link_faces(isoslab_face_list *list) {
  if (pair_afresh(list) > 0) {
    if (pair_up(list, true) > 0)
      return ISOSLAB_OPEN;
    wind_alike(list);
    if (pair_afresh(list) > 0)
      return ISOSLAB_ONE_SIDED;
  }
  for (uint32_t i = 0; i < list->count; i++)
    list->half_edges[i] |= (uint32_t)list->twins[i] << 16;
  return ISOSLAB_CLOSED;
}
