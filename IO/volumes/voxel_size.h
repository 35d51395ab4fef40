/* The size of a voxel as a picture's writer recorded it, perhaps only in part. */
#ifndef ISOSLAB_IO_VOXEL_SIZE_H
#define ISOSLAB_IO_VOXEL_SIZE_H

#include "volumes/source.h"

typedef struct voxel_size {
  double lengths[3]; /* 0 where there is none */
  char units[3][64]; /* "" for y or z means x's */
} voxel_size;

/* A length that is not positive and finite counts as none. */
void voxel_size_set(voxel_size *voxel, int axis, double length, const char *unit);
/* Gives the source its spacing, in x's unit. The source's shape must be set. */
void voxel_size_apply(isoslab_source *source, const voxel_size *voxel);

#endif
