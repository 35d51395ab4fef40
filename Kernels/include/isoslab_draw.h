/* Draws triangle meshes to images of depth, normals and values, without OpenGL and with the same
 * bytes on every device. Lights and colour maps are the caller's. isoslab.h has the conventions.
 *
 * The rules are OpenGL's. A pixel shows the nearest triangle at its centre, between the near and
 * the far plane. Triangles that share an edge leave no gap. At equal depth a front wins over a
 * back, then the earlier mesh, and then the earlier triangle. A triangle with a corner that is not
 * finite is left out. */
#ifndef ISOSLAB_DRAW_H
#define ISOSLAB_DRAW_H

#include "isoslab.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ISOSLAB_MAX_IMAGE_SIDE 32768
#define ISOSLAB_MAX_DRAWN_MESHES (1 << 24)

/* The front of a triangle is the side from which its corners run anticlockwise in the image. */
typedef enum isoslab_culling {
  ISOSLAB_CULL_NONE = 0,
  ISOSLAB_CULL_BACK = 1,
  ISOSLAB_CULL_FRONT = 2
} isoslab_culling;

/* Matrices are row-major and multiply column vectors, as vtkMatrix4x4 does. */
typedef struct isoslab_view {
  size_t struct_size;
  int width, height;
  double world_to_eye[16]; /* affine; vtkCamera::GetModelViewTransformMatrix() */
  /* Any projection, also of a tile. What is seen has x, y and z from -w to w, as with
   * vtkCamera::GetProjectionTransformMatrix(aspect, -1, 1). */
  double eye_to_clip[16];
  isoslab_culling culling;
  int with_mesh_numbers;
  int with_triangle_ids;
  /* NULL, or for each mesh or surface a small number that is added to its depths. */
  const double *depth_offsets;
} isoslab_view;

static inline isoslab_view isoslab_view_defaults(void) {
  isoslab_view view;
  memset(&view, 0, sizeof view);
  view.struct_size = sizeof view;
  for (int i = 0; i < 16; i += 5)
    view.world_to_eye[i] = view.eye_to_clip[i] = 1.0;
  return view;
}

/* What a mesh's array of values gives. It is worked out for each tuple first, and is then
 * interpolated. */
typedef enum isoslab_value_rule {
  ISOSLAB_VALUE_COMPONENT = 0,
  ISOSLAB_VALUE_MAGNITUDE = 1,
  /* The tuples are uint8 colours: grey, grey and alpha, RGB or RGBA. */
  ISOSLAB_VALUE_COLOUR = 2
} isoslab_value_rule;

/* The arrays of a vtkPolyData of triangles, as they are, in host memory. */
typedef struct isoslab_drawn_mesh {
  size_t struct_size;
  uint64_t point_count, triangle_count;
  const void *points;      /* x, y and z for each point */
  isoslab_type point_type; /* ISOSLAB_FLOAT32 or ISOSLAB_FLOAT64 */
  const void *triangles;   /* 3 point ids a triangle */
  isoslab_type index_type; /* ISOSLAB_INT32 or ISOSLAB_INT64 */
  const float *normals;    /* 3 a point or triangle; if NULL, each triangle's plane gives its own */
  int has_cell_normals;

  const void *values; /* a tuple for each point or triangle; may be NULL */
  isoslab_type value_type;
  int has_cell_values;
  int component_count, component;
  isoslab_value_rule value_rule;
  /* A value v is drawn as (v - value_shift) * value_scale, which is worked out in double. */
  double value_shift, value_scale;

  /* Each names the contents of one array, and may equal the others. A GPU keeps the named arrays of
   * a context's latest drawing as far as they fit its budget, and no context uploads them again
   * meanwhile. A contour's mesh_handle names its points, triangles and normals. 0 keeps nothing. */
  isoslab_handle points_handle, triangles_handle, normals_handle, values_handle;

  double model_to_world[16]; /* affine */
} isoslab_drawn_mesh;

static inline isoslab_drawn_mesh isoslab_drawn_mesh_defaults(void) {
  isoslab_drawn_mesh mesh;
  memset(&mesh, 0, sizeof mesh);
  mesh.struct_size = sizeof mesh;
  mesh.point_type = mesh.value_type = ISOSLAB_FLOAT32;
  mesh.index_type = ISOSLAB_INT32;
  mesh.component_count = 1;
  mesh.value_scale = 1.0;
  for (int i = 0; i < 16; i += 5)
    mesh.model_to_world[i] = 1.0;
  return mesh;
}

/* The two highest bits of a pixel of `normals`. */
#define ISOSLAB_PIXEL_COVERED 0x40000000u
#define ISOSLAB_PIXEL_BACK 0x80000000u /* the pixel shows the back of its triangle */

/* Each image has width * height pixels, with the bottom row first. Where nothing is drawn, the
 * depth is 1 and all else is 0. Like a mesh, the images are not part of the host budget. */
typedef struct isoslab_images {
  int width, height;
  float *depths; /* as in OpenGL's depth buffer: 0 at the near plane, and below 1 */
  /* The normal in eye coordinates, which is not turned round on a triangle's back. Bits 0 to 14 and
   * 15 to 29 are its place on an octahedron; isoslab_unpack_normal() reads them. */
  uint32_t *normals;
  /* NULL unless a mesh has values. A pixel is NaN if a corner's value is, and 0 if its mesh has
   * none. Under ISOSLAB_VALUE_COLOUR, its four bytes are red, green, blue and alpha instead. */
  float *values;
  /* Under with_mesh_numbers, the place in the list of meshes. A contour's images have its surfaces'
   * numbers here, also without being asked if there are several. */
  uint32_t *mesh_numbers;
  uint64_t *triangle_ids; /* under with_triangle_ids; they count within the mesh or surface */
} isoslab_images;

/* Gives the direction of a covered pixel's normal. Its length is between 0.57 and 1. */
static inline void isoslab_unpack_normal(uint32_t pixel, float normal[3]) {
  const float u = (float)(pixel & 32767) / 16383 - 1, v = (float)(pixel >> 15 & 32767) / 16383 - 1;
  const float z = 1 - (u < 0 ? -u : u) - (v < 0 ? -v : v), fold = z < 0 ? z : 0;
  normal[0] = u < 0 ? u - fold : u + fold;
  normal[1] = v < 0 ? v - fold : v + fold;
  normal[2] = z;
}

/* Draws the meshes into one set of images, on the first of the context's devices. A mesh that does
 * not fit the device budget is drawn in pieces. A point id that is out of range fails the call with
 * ISOSLAB_ERROR_ARGUMENT. Working memory is about 8 bytes a pixel on the CPU, and that and the
 * images on a GPU. *images is NULL after a failure.
 *
 * To draw a contour without holding its mesh, set `view` and count_only in its options. */
ISOSLAB_API isoslab_status isoslab_draw(isoslab_context *context, const isoslab_view *view,
                                        const isoslab_drawn_mesh *meshes, size_t mesh_count,
                                        isoslab_images **images);
/* Accepts NULL, and may be called after the context is gone. If it is called before the next
 * drawing, that one reuses the memory, which a GPU has pinned. */
ISOSLAB_API void isoslab_images_destroy(isoslab_images *images);

/* The mesh_handle of the options that a contour was made with. */
ISOSLAB_API isoslab_handle isoslab_mesh_handle(const isoslab_mesh *mesh);

#ifdef __cplusplus
}
#endif

#endif
