/* The box that a smoothed mesh must stay in: a volume's, or the one that a mesh's caps lie in. */
#ifndef ISOSLAB_FINISH_ENCLOSURE_H
#define ISOSLAB_FINISH_ENCLOSURE_H

#include "finish/inside.h"

/* Along each axis it has low <= dot(normal, point) <= high. Normals have the length 1, as has their
 * product with the edge of the same axis. */
typedef struct isoslab_enclosure {
  isoslab_vector_double normals[3], edges[3];
  double low[3], high[3];
  unsigned faces; /* a bit for each that holds the mesh in, from xmin to zmax */
} isoslab_enclosure;

isoslab_enclosure isoslab_enclosure_of_image(isoslab_vector_double origin,
                                             const isoslab_vector_double steps[3],
                                             const int64_t dims[3]);
/* Has those of a mesh's bounds whose patch some triangle has. */
isoslab_enclosure isoslab_enclosure_of_caps(const double low[3], const double high[3],
                                            const uint8_t *patches, uint32_t triangle_count);

isoslab_confines isoslab_confines_of(const isoslab_enclosure *box,
                                     isoslab_vector_double first_point, double scale);

#endif
