/* Finds the cells that isovalues cross, for a caller that has other code contour those that Isoslab
 * does not take. These run on the calling thread. */
#ifndef ISOSLAB_CROSSED_H
#define ISOSLAB_CROSSED_H

#include "isoslab.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Hidden and refined cells are never crossed, nor are those with a hidden point or a NaN. */
typedef struct isoslab_crossing {
  const void *samples; /* a tuple for each point, components interleaved */
  isoslab_type type;
  int component_count;
  int component;
  const uint8_t *point_flags; /* may be NULL, as may the next */
  const uint8_t *cell_flags;
  const double *isovalues; /* sorted */
  size_t isovalue_count;
} isoslab_crossing;

/* The index of the first list whose offsets do not rise within the ids, or that has an id of no
 * point. list_count if all are sound. */
ISOSLAB_API uint64_t isoslab_find_bad_list(const isoslab_id_lists *cells, uint64_t point_count);

/* Looks at `count` of the cells, which must be sound: those in `chosen`, or the first if that is
 * NULL. Stores the indices of the crossed ones, and returns their number. */
ISOSLAB_API uint64_t isoslab_find_crossed_cells(const isoslab_crossing *crossing,
                                                const isoslab_id_lists *cells,
                                                const int64_t *chosen, uint64_t count,
                                                int64_t *crossed);

/* The same for all squares of a flat grid of points, or for the segments of one of height 1. */
ISOSLAB_API uint64_t isoslab_find_crossed_squares(const isoslab_crossing *crossing, uint64_t width,
                                                  uint64_t height, int64_t *crossed);

/* Raises each sample that equals the isovalue by a millionth of the way to the nearest that does
 * not. Other code then gives each of its edges a point, as Isoslab does, and not one for all. */
ISOSLAB_API void isoslab_lift_ties(double *samples, uint64_t count, double isovalue);

#ifdef __cplusplus
}
#endif

#endif
