/* The flags that say which surfaces `contour` makes. */
#ifndef ISOSLAB_COMMAND_CONTOUR_FLAGS_H
#define ISOSLAB_COMMAND_CONTOUR_FLAGS_H

#include "flags.h"

#include <isoslab.h>

typedef struct surface_choice {
  isoslab_contour_options options; /* has no isovalues for a threshold to find, or all labels */
  isoslab_threshold_rule rule;
  const char *output;

  int has_iso_flag, has_cap_flag, has_all_labels, has_two_rules;
  int has_negative_label, has_huge_label; /* which only uint64 holds; their bits look alike */
  double isovalues[ISOSLAB_MAX_ISOVALUES];
  int64_t labels[ISOSLAB_MAX_ISOVALUES];
} surface_choice;

/* Also sets the defaults. */
flag_group surface_flag_group(surface_choice *surface);
/* After the flags: checks that they go together. */
outcome surface_accept(surface_choice *surface, int is_drawn);
uint64_t surface_hash(uint64_t hash, const surface_choice *surface);

#endif
