#include "finish/enclosure.h"

#include "isoslab_patches.h"

#include <float.h>
#include <math.h>

#define NO_FACE 1e30F

typedef isoslab_vector_double vector;

isoslab_enclosure isoslab_enclosure_of_image(vector origin, const vector steps[3],
                                             const int64_t dims[3]) {
  isoslab_enclosure box = {.faces = 63};
  for (int axis = 0; axis < 3; axis++) {
    vector normal = isoslab_cross_double(steps[(axis + 1) % 3], steps[(axis + 2) % 3]);
    isoslab_normalize_double(&normal);
    const double rise = isoslab_dot_double(normal, steps[axis]);
    const double first = isoslab_dot_double(normal, origin),
                 last = first + rise * ((double)dims[axis] - 1);
    box.normals[axis] = normal;
    box.edges[axis] = isoslab_times_double(steps[axis], 1 / rise);
    box.low[axis] = fmin(first, last);
    box.high[axis] = fmax(first, last);
  }
  return box;
}

isoslab_enclosure isoslab_enclosure_of_caps(const double low[3], const double high[3],
                                            const uint8_t *patches, uint32_t triangle_count) {
  isoslab_enclosure box = {.normals = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  memcpy(box.edges, box.normals, sizeof box.edges);
  memcpy(box.low, low, sizeof box.low);
  memcpy(box.high, high, sizeof box.high);
  for (int face = 0; face < 6; face++)
    box.faces |= memchr(patches, ISOSLAB_PATCH_XMIN + face, triangle_count) ? 1U << face : 0;
  return box;
}

static isoslab_vector narrow(vector wide) {
  return ISOSLAB_VECTOR((float)wide.x, (float)wide.y, (float)wide.z);
}

/* The faces move inwards by more than floats can be off. */
isoslab_confines isoslab_confines_of(const isoslab_enclosure *box, vector first_point,
                                     double scale) {
  isoslab_confines confines = {0};
  double margin = 0;
  for (int axis = 0; axis < 3; axis++)
    margin += 2 * FLT_EPSILON * (box->high[axis] - box->low[axis]);
  for (int axis = 0; axis < 3 && box->faces; axis++) {
    const double first = isoslab_dot_double(box->normals[axis], first_point);
    const unsigned faces = box->faces >> 2 * axis;
    confines.normals[axis] = narrow(box->normals[axis]);
    confines.edges[axis] = narrow(box->edges[axis]);
    confines.low[axis] = faces & 1 ? (float)((box->low[axis] + margin - first) * scale) : -NO_FACE;
    confines.high[axis] = faces & 2 ? (float)((box->high[axis] - margin - first) * scale) : NO_FACE;
  }
  return confines;
}
