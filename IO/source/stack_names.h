/* Picks the slices of one stack out of a list of files, by their names alone. */
#ifndef ISOSLAB_SOURCE_STACK_NAMES_H
#define ISOSLAB_SOURCE_STACK_NAMES_H

#include "source.h"

typedef struct stack_search {
  const text_list *paths;
  const char *origin; /* what the user named, for messages */
  const char *member; /* one of `paths` that must be in the stack, or NULL for the largest stack */
  bool (*may_be_slice)(const char *path);
} stack_search;

/* Fills source->files in z order, and source->skipped_files with the rest. */
isoslab_status stack_find(isoslab_source *source, const stack_search *search);

#endif
