/* Frames of one series that are alike, and so can make a volume. */
#ifndef ISOSLAB_IO_DICOM_STACK_H
#define ISOSLAB_IO_DICOM_STACK_H

#include "volumes/dicom/dicom_file.h"

typedef struct dicom_stack {
  const char *origin, *name; /* for messages: what the user gave, and its dataset */
  const dicom_file *model;   /* any of its files */
  dicom_frame **frames;
  size_t count;
  int64_t first, last; /* the slices to read, in order of position; last may be INT64_MAX */
} dicom_stack;

/* Keeps the wanted frames, in the order of planes, and sets the source's shape and geometry. */
isoslab_status dicom_arrange(isoslab_source *source, dicom_stack *stack);
/* Sets the source's type and installs the reader. The frames' files count among the source's. */
isoslab_status dicom_start_reading(isoslab_source *source, const dicom_stack *stack);

#endif
