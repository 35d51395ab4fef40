/* The numbers in file names. Paths that differ only in their numbers and in case form a family. One
 * of those numbers counts the slices; the others are constant ("8bit"), vary along with it (a time
 * stamp), or tell several stacks apart ("scan1_", "scan2_"). */
#ifndef ISOSLAB_IO_SLICE_NUMBERS_H
#define ISOSLAB_IO_SLICE_NUMBERS_H

#include "volumes/source.h"

/* With fewer files, an even step cannot be told from missing slices. */
#define FEWEST_FILES_WITH_STEP 4

typedef struct slice_name {
  const char *path;
  int64_t number; /* the one that is being looked at, times 10 to the power of `decimals` */
  int decimals;
  bool is_padded; /* with zeros */
  bool follows_z;
  bool chosen;
} slice_name;

typedef struct slice_span {
  slice_name *items;
  size_t count;
} slice_span;

/* As strcmp(); 0 for paths of one family. */
int slices_compare_families(const char *left, const char *right);
/* Moves the stack that holds `anchor` to the front of its family, in order, and returns it. */
slice_span slices_choose(slice_span family, const char *anchor);
/* Sorts slices by the numbers that they were given. */
void slices_sort(slice_span slices);
/* How far the number of slice i is from that of the one before. */
static inline uint64_t slices_distance(slice_span sorted, size_t i) {
  return (uint64_t)sorted.items[i].number - (uint64_t)sorted.items[i - 1].number;
}
/* The distance that each slice should have from the one before; 0 if a number is used twice. */
uint64_t slices_step(slice_span sorted);
/* The first slice that is not a step after the one before; 0 if there is none. */
size_t slices_find_break(slice_span sorted);

#endif
