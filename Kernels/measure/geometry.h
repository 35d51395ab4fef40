/* The sizes of an image's voxels, and the areas that a search adds up in them. */
#ifndef ISOSLAB_MEASURE_GEOMETRY_H
#define ISOSLAB_MEASURE_GEOMETRY_H

#include "measure/area.h"
#include "measure/components.h"

/* An image that is one sample thick is a plane figure. Its cells are taken as prisms of height 1,
 * so volumes come out as areas, and areas as lengths. */
typedef struct isoslab_geometry {
  int dimension;
  double voxel_volume, area_unit;
  double faces[3]; /* a cell's, across each axis, in units of area */
  isoslab_cell_tables tables;
} isoslab_geometry;

/* Makes the search add up areas. It keeps a pointer into `geometry`. */
isoslab_status isoslab_ask_for_areas(isoslab_geometry *geometry, const isoslab_volume *image,
                                     isoslab_component_search *search, isoslab_fault *fault);

/* Tests whether the surface nearly everywhere separates just two values, as in a segmented scan.
 * The samples then do not tell where it lies between them, and the mesh has stair-steps. */
bool isoslab_is_segmented(const struct isoslab_sums *sums);

/* Sets the whole and the percolating surface area, and the mesh's. */
void isoslab_convert_areas(const isoslab_geometry *geometry, const struct isoslab_sums *sums,
                           isoslab_measures *measures);

#endif
