/* The flags that prepare a scan, and the threshold that splits it into two phases. */
#ifndef ISOSLAB_COMMAND_PREPARATION_H
#define ISOSLAB_COMMAND_PREPARATION_H

#include "flags.h"

#include <isoslab_source.h>

/* --crop, --downsample, --cylinder, --beam-hardening, --median and --smooth. Also sets the
 * defaults. A step_reader applies the result. */
flag_group preparation_flag_group(isoslab_preparation *preparation);

/* --crop alone. Also sets the defaults. */
flag_group crop_flag_group(isoslab_preparation *preparation);

typedef struct crop_problem {
  char text[160];
} crop_problem;
/* Narrows a selection of a source to the crop. Returns 0 if that leaves nothing. */
int preparation_select_crop(const isoslab_preparation *steps, const isoslab_source *source,
                            isoslab_selection *selection, crop_problem *problem);

/* Whether any step is asked for, other than cropping. */
int preparation_alters_samples(const isoslab_preparation *preparation);
/* Leaves the hash alone if no step is asked for. */
uint64_t preparation_hash(uint64_t hash, const isoslab_preparation *preparation);

typedef struct threshold_choice {
  int is_given;
  isoslab_threshold_rule rule;
  double value; /* if the rule is the given one */
} threshold_choice;

/* Any text but "auto" and "otsu" is a given threshold. */
isoslab_threshold_rule threshold_rule_named(const char *text);
/* For the `take` of --iso V|auto|otsu. Returns NULL, or what it expected. */
const char *take_threshold(threshold_choice *threshold, const char *value);

#endif
