/* The report's picture of the pore space. It shows the scan's centre at full resolution, so that
 * its cost does not grow with the scan and the pores can still be told apart. */
#ifndef ISOSLAB_COMMAND_PORE_PICTURE_H
#define ISOSLAB_COMMAND_PORE_PICTURE_H

#include "findings.h"
#include "step_reader.h"

#include <isoslab_picture.h>

/* Zeros are a report that needs none, such as one of a plane image. */
typedef struct pore_picture {
  isoslab_picture *picture;
  int64_t dims[3]; /* of the box that it shows, in prepared voxels */
  int is_empty;
  char why_missing[512];
} pore_picture;

/* The reader's volume has its fitted preparation. A failure is left in the context. */
isoslab_status pore_picture_draw(pore_picture *drawn, isoslab_context *context,
                                 const step_reader *reader, const findings *found);

#endif
