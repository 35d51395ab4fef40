/* Finds crossed cells for other code to contour. A sample's band is the number of isovalues that it
 * is inside of, and a cell is crossed if its samples are in more than one. */
#include "isoslab_crossed.h"

#include "cells/id_lists.h"

#include <math.h>

enum { UNUSABLE = -1 };

typedef struct bands {
  int64_t lowest, highest;
} bands;

static inline double sample_of(const isoslab_crossing *crossing, uint64_t point) {
  uint64_t at = point * (uint64_t)crossing->component_count + (uint64_t)crossing->component;
#define SAMPLE_CASE(code, T)                                                                       \
  case code: return (double)ISOSLAB_AT(T, crossing->samples, at);
  switch ((int)crossing->type) {
    ISOSLAB_ALL_TYPES(SAMPLE_CASE)
  default: return NAN;
  }
}

static inline bands band_of(const isoslab_crossing *crossing, uint64_t point) {
  double sample = sample_of(crossing, point);
  if (isnan(sample) ||
      (crossing->point_flags && crossing->point_flags[point] & ISOSLAB_POINT_HIDDEN))
    return (bands){UNUSABLE, UNUSABLE};
  size_t low = 0;
  for (size_t high = crossing->isovalue_count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (crossing->isovalues[middle] <= sample)
      low = middle + 1;
    else
      high = middle;
  }
  return (bands){(int64_t)low, (int64_t)low};
}

static inline bands join(bands a, bands b) {
  return (bands){a.lowest < b.lowest ? a.lowest : b.lowest,
                 a.highest > b.highest ? a.highest : b.highest};
}

static inline bool is_crossed(const isoslab_crossing *crossing, uint64_t cell, bands found) {
  return found.lowest != UNUSABLE && found.lowest < found.highest &&
         !(crossing->cell_flags &&
           crossing->cell_flags[cell] & (ISOSLAB_CELL_HIDDEN | ISOSLAB_CELL_REFINED));
}

uint64_t isoslab_find_bad_list(const isoslab_id_lists *cells, uint64_t point_count) {
  for (uint64_t index = 0; index < cells->list_count; index++) {
    isoslab_id_list list;
    if (!isoslab_find_list(cells, index, &list))
      return index;
    for (uint64_t at = list.first; at < list.end; at++)
      if (isoslab_id_at(list.ids, list.is_wide, at) >= point_count)
        return index;
  }
  return cells->list_count;
}

uint64_t isoslab_find_crossed_cells(const isoslab_crossing *crossing, const isoslab_id_lists *cells,
                                    const int64_t *chosen, uint64_t count, int64_t *crossed) {
  uint64_t crossed_count = 0;
  for (uint64_t i = 0; i < count; i++) {
    uint64_t cell = chosen ? (uint64_t)chosen[i] : i;
    isoslab_id_list list;
    if (!isoslab_find_list(cells, cell, &list))
      continue;
    bands found = {INT64_MAX, UNUSABLE};
    for (uint64_t at = list.first; at < list.end; at++)
      found = join(found, band_of(crossing, isoslab_id_at(list.ids, list.is_wide, at)));
    if (is_crossed(crossing, cell, found))
      crossed[crossed_count++] = (int64_t)cell;
  }
  return crossed_count;
}

uint64_t isoslab_find_crossed_squares(const isoslab_crossing *crossing, uint64_t width,
                                      uint64_t height, int64_t *crossed) {
  uint64_t crossed_count = 0, cell = 0, step = height > 1 ? width : 0;
  for (uint64_t row = 0; row + step < width * height; row += width) {
    bands before = {0, 0};
    for (uint64_t x = 0; x < width; x++) {
      bands column = join(band_of(crossing, row + x), band_of(crossing, row + step + x));
      if (x > 0 && is_crossed(crossing, cell, join(before, column)))
        crossed[crossed_count++] = (int64_t)cell;
      cell += x > 0;
      before = column;
    }
  }
  return crossed_count;
}

void isoslab_lift_ties(double *samples, uint64_t count, double isovalue) {
  double gap = INFINITY;
  for (uint64_t i = 0; i < count; i++)
    if (samples[i] != isovalue)
      gap = fmin(gap, fabs(samples[i] - isovalue));
  for (uint64_t i = 0; i < count && isfinite(gap); i++)
    if (samples[i] == isovalue)
      samples[i] = fmax(isovalue + gap / 1e6, nextafter(isovalue, INFINITY));
}
