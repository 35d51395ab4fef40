/* Tells each triangle's patch from the cell and the face that it came from. */
#include "contour/contour_job.h"
#include "isoslab_patches.h"

#include <math.h>

const char *const *isoslab_patch_names(void) {
  static const char *const names[ISOSLAB_PATCH_COUNT] = {"wall", "xmin", "xmax", "ymin",
                                                         "ymax", "zmin", "zmax", "cylinder"};
  return names;
}

static double coordinate(const isoslab_volume *volume, int axis, int64_t index) {
  return volume->position_type == ISOSLAB_FLOAT64
             ? ((const double *)volume->coordinates[axis])[index]
             : ((const float *)volume->coordinates[axis])[index];
}

/* Gives for each index the direction in space in which it grows, across its own faces. */
static void find_directions(const isoslab_job *job, double directions[3][3]) {
  const isoslab_volume *volume = &job->volume;
  for (int axis = 0; axis < 3; axis++) {
    isoslab_vector_double way = isoslab_of_step_double(1u << axis, 1);
    if (job->grid.layout == ISOSLAB_LAYOUT_IMAGE)
      way = job->frame.duals[axis];
    else if (job->grid.layout == ISOSLAB_LAYOUT_RECTILINEAR && volume->dims[axis] > 1 &&
             coordinate(volume, axis, volume->dims[axis] - 1) < coordinate(volume, axis, 0))
      way = isoslab_times_double(way, -1);
    isoslab_normalize_double(&way);
    memcpy(directions[axis], (double[]){way.x, way.y, way.z}, sizeof directions[axis]);
  }
}

/* The index and the axis of space that agree best are paired first, so no name is given twice. */
void isoslab_name_faces(isoslab_job *job) {
  double directions[3][3];
  find_directions(job, directions);
  unsigned used_indices = 0, used_axes = 0;
  for (int round = 0; round < 3; round++) {
    int best = -1;
    for (int i = 0; i < 9; i++)
      if (!(used_indices >> i / 3 & 1) && !(used_axes >> i % 3 & 1) &&
          (best < 0 || fabs(directions[i / 3][i % 3]) > fabs(directions[best / 3][best % 3])))
        best = i;
    const int index = best / 3, axis = best % 3, falls = directions[index][axis] < 0;
    used_indices |= 1u << index;
    used_axes |= 1u << axis;
    for (int side = 0; side < 2; side++)
      job->face_patches[2 * index + side] = ISOSLAB_PATCH_XMIN + 2 * axis + (side ^ falls);
  }
}

uint8_t isoslab_patch_of(const isoslab_job *job, uint64_t cell, uint32_t face) {
  const isoslab_grid *grid = &job->grid;
  const uint64_t row = cell / (grid->nx - 1);
  const uint64_t places[3] = {grid->ox + cell % (grid->nx - 1), grid->oy + row % (grid->ny - 1),
                              grid->oz + row / (grid->ny - 1)};
  const uint64_t last_places[3] = {grid->wx - 2, grid->wy - 2, grid->wz - 2};
  const bool is_on_box = places[face / 2] == (face % 2 ? last_places[face / 2] : 0);
  return is_on_box ? job->face_patches[face] : ISOSLAB_PATCH_CYLINDER;
}
