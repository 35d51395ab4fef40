/* Picks the slices of one stack out of a list of files, and reports every file that it leaves
 * out. */
#ifndef ISOSLAB_IO_STACK_NAMES_H
#define ISOSLAB_IO_STACK_NAMES_H

#include "volumes/source.h"

/* How the user gave the files. */
typedef enum stack_scope {
  SCOPE_MEMBER, /* one slice, which is `origin`; the others lie beside it */
  SCOPE_FOLDER,
  SCOPE_PATTERN,
  SCOPE_LIST
} stack_scope;

typedef struct stack_search {
  const text_list *paths;
  const char *origin; /* what the user named, for messages */
  stack_scope scope;
  bool (*may_be_slice)(const char *path); /* by its name */
  /* Whether a file has the size and type of a slice. */
  bool (*is_like)(const char *path, const char *slice);
} stack_search;

/* Fills source->files in z order, and source->skipped_files with the rest. */
isoslab_status stack_find(isoslab_source *source, const stack_search *search);

#endif
