/* From the triangle that has won a pixel to what the images hold there, for all back ends. */
#ifndef ISOSLAB_DRAW_PIXELS_H
#define ISOSLAB_DRAW_PIXELS_H

#include "draw/raster.h"

#define ISOSLAB_NAN_BITS 0x7fc00000u /* devices make NaNs with different bits */

/* The images, in the order of isoslab_images. */
enum {
  ISOSLAB_IMAGE_DEPTHS,
  ISOSLAB_IMAGE_NORMALS,
  ISOSLAB_IMAGE_VALUES,
  ISOSLAB_IMAGE_MESHES,
  ISOSLAB_IMAGE_TRIANGLES,
  ISOSLAB_IMAGE_COUNT
};

/* The last three may be null. */
typedef struct isoslab_planes {
  ISOSLAB_GLOBAL float *depths;
  ISOSLAB_GLOBAL uint32_t *normals, *values, *meshes;
  ISOSLAB_GLOBAL uint64_t *triangles;
} isoslab_planes;

/* Triangles that are drawn together. Keys count them from the first. */
typedef struct isoslab_drawn_piece {
  isoslab_projection view;
  uint64_t first_id; /* in its mesh */
  uint32_t triangle_count, mesh_number;
  uint32_t has_normals, has_cell_normals, has_values, has_cell_values, has_colours;
  uint32_t is_gathered; /* on a GPU: it is a list of isoslab_corners */
} isoslab_drawn_piece;

/* All that is known of one triangle. Normals and values that a mesh lacks are 0. */
typedef struct isoslab_corners {
  float points[9]; /* relative */
  float normals[9];
  uint32_t values[3]; /* floats or colours */
} isoslab_corners;

/* The corners' weights at a pixel's centre, with perspective, and also for corners behind the eye.
 * Snapping can put the centre just outside the triangle; it then counts as on the border. */
ISOSLAB_INLINE void isoslab_weigh(const isoslab_projection *view, const float points[9], int32_t x,
                                  int32_t y, float weights[3]) {
  float across[3], up[3];
  ISOSLAB_UNROLL
  for (int i = 0; i < 3; i++) {
    const isoslab_clip_point point =
        isoslab_project(view, points[3 * i], points[3 * i + 1], points[3 * i + 2]);
    across[i] = point.x - (float)(x * ISOSLAB_SUBPIXELS) * point.w;
    up[i] = point.y - (float)(y * ISOSLAB_SUBPIXELS) * point.w;
  }
  ISOSLAB_UNROLL
  for (int i = 0; i < 3; i++)
    weights[i] = across[(i + 1) % 3] * up[(i + 2) % 3] - across[(i + 2) % 3] * up[(i + 1) % 3];
  const float sign = weights[0] + weights[1] + weights[2] < 0 ? -1.0f : 1.0f;
  ISOSLAB_UNROLL
  for (int i = 0; i < 3; i++)
    weights[i] = isoslab_clamp(sign * weights[i], 1 / ISOSLAB_HUGE, 1e7f * ISOSLAB_HUGE);
  const float scale = 1.0f / (weights[0] + weights[1] + weights[2]);
  ISOSLAB_UNROLL
  for (int i = 0; i < 3; i++)
    weights[i] *= scale;
}

ISOSLAB_INLINE float isoslab_blend_corners(const float weights[3], float a, float b, float c) {
  return a + (weights[1] * (b - a) + weights[2] * (c - a));
}

ISOSLAB_INLINE uint32_t isoslab_blend_values(const isoslab_drawn_piece *piece,
                                             const float weights[3], const uint32_t values[3]) {
  if (values[0] == values[1] && values[0] == values[2])
    return values[0];
  if (!piece->has_colours) {
    const float value = isoslab_blend_corners(weights, isoslab_float_from_bits(values[0]),
                                              isoslab_float_from_bits(values[1]),
                                              isoslab_float_from_bits(values[2]));
    return value == value ? isoslab_bits_of_float(value) : ISOSLAB_NAN_BITS;
  }
  uint32_t colour = 0;
  ISOSLAB_UNROLL
  for (uint32_t shift = 0; shift < 32; shift += 8)
    colour |= (uint32_t)(0.5f + isoslab_blend_corners(weights, (float)(values[0] >> shift & 255),
                                                      (float)(values[1] >> shift & 255),
                                                      (float)(values[2] >> shift & 255)))
              << shift;
  return colour;
}

/* ---- Normals ---- */

ISOSLAB_INLINE float isoslab_sum_of_magnitudes(const float vector[3]) {
  return isoslab_magnitude(vector[0]) + isoslab_magnitude(vector[1]) + isoslab_magnitude(vector[2]);
}

/* The sides are scaled first, so that their product neither vanishes nor overflows. */
ISOSLAB_INLINE void isoslab_plane_normal(const float points[9], float normal[3]) {
  float a[3], b[3];
  ISOSLAB_UNROLL
  for (int i = 0; i < 3; i++) {
    a[i] = points[3 + i] - points[i];
    b[i] = points[6 + i] - points[i];
  }
  const float scale = 1.0f / (isoslab_sum_of_magnitudes(a) + isoslab_sum_of_magnitudes(b));
  ISOSLAB_UNROLL
  for (int i = 0; i < 3; i++)
    normal[i] = (scale * a[(i + 1) % 3]) * (scale * b[(i + 2) % 3]) -
                (scale * a[(i + 2) % 3]) * (scale * b[(i + 1) % 3]);
}

/* Turns a normal into eye coordinates, and packs it. False if it has no direction. */
ISOSLAB_INLINE bool isoslab_pack_normal(const isoslab_projection *view, const float normal[3],
                                        uint32_t *packed) {
  float eye[3];
  ISOSLAB_UNROLL
  for (int i = 0; i < 3; i++)
    eye[i] = view->normal_rows[i][0] * normal[0] + view->normal_rows[i][1] * normal[1] +
             view->normal_rows[i][2] * normal[2];
  const float size = isoslab_sum_of_magnitudes(eye);
  if (!(size > 1 / ISOSLAB_HUGE && size < ISOSLAB_HUGE))
    return false;
  const float scale = 16383.0f / size;
  *packed = 0;
  ISOSLAB_UNROLL
  for (int i = 0; i < 2; i++) {
    const float folded = 16383.0f - isoslab_magnitude(scale * eye[1 - i]);
    const float place = eye[2] >= 0 ? scale * eye[i] : eye[i] < 0 ? -folded : folded;
    *packed |= (uint32_t)(place + 16383.5f) << 15 * i;
  }
  return true;
}

ISOSLAB_INLINE uint32_t isoslab_normal_at(const isoslab_projection *view,
                                          const isoslab_corners *corners, const float weights[3]) {
  uint32_t packed = 16383u << 15 | 16383u; /* towards the eye */
  float normal[3];
  ISOSLAB_UNROLL
  for (int i = 0; i < 3; i++)
    normal[i] = isoslab_blend_corners(weights, corners->normals[i], corners->normals[3 + i],
                                      corners->normals[6 + i]);
  if (!isoslab_pack_normal(view, normal, &packed)) {
    isoslab_plane_normal(corners->points, normal);
    isoslab_pack_normal(view, normal, &packed);
  }
  return packed;
}

/* ---- The images ---- */

ISOSLAB_INLINE void isoslab_clear_pixel(const isoslab_planes *planes, uint32_t pixel) {
  planes->depths[pixel] = 1.0f;
  planes->normals[pixel] = 0;
  if (planes->values)
    planes->values[pixel] = 0;
  if (planes->meshes)
    planes->meshes[pixel] = 0;
  if (planes->triangles)
    planes->triangles[pixel] = 0;
}

ISOSLAB_INLINE uint32_t isoslab_rank_in(const isoslab_planes *planes, uint32_t pixel) {
  return isoslab_rank(planes->depths[pixel], planes->normals[pixel] >> 31);
}

/* A mesh's pieces come in order, but those of a contour's surfaces take turns. */
ISOSLAB_INLINE bool isoslab_takes_pixel(const isoslab_planes *planes, uint32_t pixel, uint32_t rank,
                                        uint32_t mesh_number) {
  const uint32_t held = isoslab_rank_in(planes, pixel);
  return rank < held || (rank == held && planes->meshes && mesh_number < planes->meshes[pixel]);
}

ISOSLAB_INLINE void isoslab_store_pixel(const isoslab_planes *planes,
                                        const isoslab_drawn_piece *piece,
                                        const isoslab_corners *corners, int32_t x, int32_t y,
                                        uint64_t key) {
  const uint32_t pixel = (uint32_t)(y * piece->view.width + x), rank = (uint32_t)(key >> 32);
  float weights[3];
  isoslab_weigh(&piece->view, corners->points, x, y, weights);
  planes->depths[pixel] = isoslab_float_from_bits(rank >> 1);
  planes->normals[pixel] =
      rank << 31 | 1u << 30 | isoslab_normal_at(&piece->view, corners, weights);
  if (planes->values)
    planes->values[pixel] = isoslab_blend_values(piece, weights, corners->values);
  if (planes->meshes)
    planes->meshes[pixel] = piece->mesh_number;
  if (planes->triangles)
    planes->triangles[pixel] = piece->first_id + (uint32_t)key;
}

#endif
