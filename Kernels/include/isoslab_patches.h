/* The names of a closed surface's parts, which a mesher takes as inlets, outlets and walls. */
#ifndef ISOSLAB_PATCHES_H
#define ISOSLAB_PATCHES_H

#include "isoslab.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A face of an image or a rectilinear grid is named for the direction in space that it faces most,
 * so that xmin has the lower x under a negative spacing too. On a curvilinear grid, x, y and z
 * stand for the three indices. */
typedef enum isoslab_patch {
  ISOSLAB_PATCH_WALL = 0, /* the isosurface itself */
  ISOSLAB_PATCH_XMIN = 1,
  ISOSLAB_PATCH_XMAX = 2,
  ISOSLAB_PATCH_YMIN = 3,
  ISOSLAB_PATCH_YMAX = 4,
  ISOSLAB_PATCH_ZMIN = 5,
  ISOSLAB_PATCH_ZMAX = 6,
  ISOSLAB_PATCH_CYLINDER = 7 /* caps within the box: along a cylinder, hidden cells or NaN */
} isoslab_patch;

#define ISOSLAB_PATCH_COUNT 8

/* "wall", "xmin" and so on, by isoslab_patch. */
ISOSLAB_API const char *const *isoslab_patch_names(void);

#ifdef __cplusplus
}
#endif

#endif
