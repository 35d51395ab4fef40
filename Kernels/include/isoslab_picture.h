/* Finished pictures of surfaces: framed, lit, with ambient occlusion and smooth edges, on white.
 * They need no OpenGL, and have the same bytes on every device, budget and thread count. A chain
 * (isoslab_pipeline.h) gives one without holding the mesh. isoslab.h has the conventions. */
#ifndef ISOSLAB_PICTURE_H
#define ISOSLAB_PICTURE_H

#include "isoslab_draw.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Of each side, in pixels. */
#define ISOSLAB_MAX_PICTURE_LENGTH 8192

typedef struct isoslab_picture_options {
  size_t struct_size;
  uint32_t width, height;
  /* In degrees. At azimuth 0 the camera is on the side of low y, and at 90 on that of high x. At
   * elevation 0 it is level with z up, at 90 it looks down, and at 180 it is upside down. It stands
   * where the surfaces just fill the picture. */
  double azimuth, elevation;
  /* For a chain: frames the volume's box instead, so that the pictures of a series line up. */
  int frames_volume;
  /* The red, green and blue of the front of a single surface. Several get a colour each. */
  uint8_t colour[3];
} isoslab_picture_options;

static inline isoslab_picture_options isoslab_picture_defaults(void) {
  isoslab_picture_options options;
  memset(&options, 0, sizeof options);
  options.struct_size = sizeof options;
  options.width = 1600;
  options.height = 1200;
  options.azimuth = 30;
  options.elevation = 25;
  options.colour[0] = 238;
  options.colour[1] = 206;
  options.colour[2] = 160;
  return options;
}

typedef struct isoslab_picture {
  uint32_t width, height;
  uint8_t *pixels; /* red, green and blue, packed, top row first */
} isoslab_picture;

/* Takes the mesh's points, triangles and normals, and none of its values or its matrix. Its
 * triangles are surface_count surfaces in a row, of surface_sizes triangles each; with a count of 0
 * they are one. `levels` is NULL, or for capped surfaces a number each that rises inwards: where
 * caps coincide, the innermost shows. An empty mesh gives a white picture. All memory that this
 * takes is part of the host budget. *picture is NULL after a failure. */
ISOSLAB_API isoslab_status isoslab_make_picture(isoslab_context *context,
                                                const isoslab_drawn_mesh *mesh,
                                                const uint64_t *surface_sizes, const double *levels,
                                                size_t surface_count,
                                                const isoslab_picture_options *options,
                                                isoslab_picture **picture);
/* Accepts NULL. */
ISOSLAB_API void isoslab_picture_destroy(isoslab_picture *picture);

/* The number of triangles of each isovalue or label, for a mesh that a contour has returned. The
 * list lasts as long as the mesh. */
ISOSLAB_API const uint64_t *isoslab_surface_sizes(const isoslab_mesh *mesh, size_t *surface_count);

#ifdef __cplusplus
}
#endif

#endif
