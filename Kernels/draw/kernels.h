/* The kernels that draw, for CUDA and OpenCL.
 *
 * One work item takes each triangle, and most cover no pixel. It lists a triangle that is larger or
 * needs clipping for 32 work items, which in turn list one that is larger still for 4096. */
#ifndef ISOSLAB_DRAW_KERNELS_H
#define ISOSLAB_DRAW_KERNELS_H

#include "draw/pixels.h"

/* The most pixels in the rectangle of a triangle that is not passed on. */
#define ISOSLAB_SMALL_RECTANGLE 96
#define ISOSLAB_MEDIUM_RECTANGLE 16384
#define ISOSLAB_MEDIUM_ITEMS 32
#define ISOSLAB_LARGE_ITEMS 4096
/* The image is divided into so many runs of pixels, to tell which were drawn on. */
#define ISOSLAB_BAND_COUNT 64

/* What starts a canvas's buffer. */
typedef struct isoslab_canvas_head {
  uint32_t listed_counts[2][2]; /* by the parity of the launch, and by list */
  uint32_t is_band_drawn[ISOSLAB_BAND_COUNT];
  uint32_t needs_second_pass;
} isoslab_canvas_head;

/* Starts are in bytes, and 0 for an image that is not wanted. */
typedef struct isoslab_canvas_layout {
  uint64_t keys, lists[2], images[ISOSLAB_IMAGE_COUNT];
  uint32_t pixel_count, band_length;
} isoslab_canvas_layout;

/* The arrays of a mesh on a GPU. Ids and values have 32 bits. */
enum {
  ISOSLAB_DRAWN_POINTS,
  ISOSLAB_DRAWN_TRIANGLES,
  ISOSLAB_DRAWN_NORMALS,
  ISOSLAB_DRAWN_VALUES,
  ISOSLAB_DRAWN_ARRAYS
};

typedef struct isoslab_draw_launch {
  isoslab_drawn_piece piece;
  isoslab_canvas_layout canvas;
  uint64_t starts[ISOSLAB_DRAWN_ARRAYS]; /* in their buffers, in bytes */
  uint32_t first, count;                 /* of the piece's triangles; all fit in a list */
  uint32_t parity, is_second_pass;
} isoslab_draw_launch;

#if ISOSLAB_ON_GPU

#define ISOSLAB_DRAW_PARAMETERS                                                                    \
  ISOSLAB_GLOBAL uint8_t *canvas, ISOSLAB_GLOBAL const uint8_t *points,                            \
      ISOSLAB_GLOBAL const uint8_t *triangles
#define ISOSLAB_HEAD ((ISOSLAB_GLOBAL isoslab_canvas_head *)canvas)

ISOSLAB_INLINE uint32_t corner_id(const isoslab_draw_launch *launch,
                                  ISOSLAB_GLOBAL const uint8_t *triangles, uint32_t triangle,
                                  int corner) {
  return ISOSLAB_AT(uint32_t, triangles + launch->starts[ISOSLAB_DRAWN_TRIANGLES],
                    3 * (uint64_t)triangle + corner);
}

ISOSLAB_INLINE void load_points(const isoslab_draw_launch *launch,
                                ISOSLAB_GLOBAL const uint8_t *points,
                                ISOSLAB_GLOBAL const uint8_t *triangles, uint32_t triangle,
                                float loaded[9]) {
  if (launch->piece.is_gathered) {
    ISOSLAB_UNROLL
    for (int i = 0; i < 9; i++)
      loaded[i] = ISOSLAB_AT(isoslab_corners, points, triangle).points[i];
    return;
  }
  ISOSLAB_UNROLL
  for (int i = 0; i < 3; i++)
    isoslab_load_relative(&launch->piece.view, points + launch->starts[ISOSLAB_DRAWN_POINTS],
                          corner_id(launch, triangles, triangle, i), loaded + 3 * i);
}

ISOSLAB_INLINE isoslab_pen pen_for(const isoslab_draw_launch *launch,
                                   ISOSLAB_GLOBAL uint8_t *canvas, uint32_t triangle) {
  const isoslab_pen pen = {(ISOSLAB_GLOBAL uint64_t *)(canvas + launch->canvas.keys), triangle,
                           launch->is_second_pass};
  return pen;
}

ISOSLAB_INLINE ISOSLAB_GLOBAL uint32_t *listed_count(ISOSLAB_GLOBAL uint8_t *canvas,
                                                     uint32_t parity, int list) {
  return &ISOSLAB_HEAD->listed_counts[parity][list];
}

ISOSLAB_INLINE void pass_on(const isoslab_draw_launch *launch, ISOSLAB_GLOBAL uint8_t *canvas,
                            int list, uint32_t triangle) {
  const uint32_t place = isoslab_atomic_increment(listed_count(canvas, launch->parity, list));
  ((ISOSLAB_GLOBAL uint32_t *)(canvas + launch->canvas.lists[list]))[place] = triangle;
}

ISOSLAB_KERNEL void draw_small(isoslab_draw_launch launch, ISOSLAB_DRAW_PARAMETERS) {
  const uint32_t item = (uint32_t)isoslab_item(), triangle = launch.first + item;
  if (item < 2)
    *listed_count(canvas, 1 - launch.parity, (int)item) = 0;
  if (item >= launch.count)
    return;
  const isoslab_projection *view = &launch.piece.view;
  float loaded[9];
  isoslab_clip_point corners[3];
  isoslab_image_point snapped[3];
  load_points(&launch, points, triangles, triangle, loaded);
  if (!isoslab_project_corners(view, loaded, corners, snapped)) {
    if (isoslab_may_be_seen(view, corners))
      pass_on(&launch, canvas, 0, triangle);
  } else if (isoslab_pixel_count(isoslab_bound(view, snapped, 3)) > ISOSLAB_SMALL_RECTANGLE) {
    pass_on(&launch, canvas, 0, triangle);
  } else {
    isoslab_fill(view, snapped, pen_for(&launch, canvas, triangle), 0, 1, 1);
  }
}

/* The work items form crews of columns * rows, which take the list's triangles in turn. */
ISOSLAB_INLINE void draw_listed(const isoslab_draw_launch *launch, ISOSLAB_DRAW_PARAMETERS,
                                uint32_t crew_count, int list, int32_t columns, int32_t rows) {
  const isoslab_projection *view = &launch->piece.view;
  const uint32_t count = *listed_count(canvas, launch->parity, list);
  const uint32_t crew = (uint32_t)isoslab_item() / (uint32_t)(columns * rows);
  const int32_t item = (int32_t)isoslab_item() % (columns * rows);
  for (uint32_t place = crew; place < count && crew < crew_count; place += crew_count) {
    const uint32_t triangle = ISOSLAB_AT(uint32_t, canvas + launch->canvas.lists[list], place);
    float loaded[9];
    isoslab_image_point outline[ISOSLAB_MOST_CORNERS];
    load_points(launch, points, triangles, triangle, loaded);
    const int corner_count = isoslab_outline(view, loaded, outline);
    if (list == 1 || corner_count < 3 ||
        isoslab_pixel_count(isoslab_bound(view, outline, corner_count)) <= ISOSLAB_MEDIUM_RECTANGLE)
      isoslab_fill_outline(view, outline, corner_count, pen_for(launch, canvas, triangle), item,
                           columns, rows);
    else if (item == 0)
      pass_on(launch, canvas, 1, triangle);
  }
}

ISOSLAB_KERNEL void draw_medium(isoslab_draw_launch launch, ISOSLAB_DRAW_PARAMETERS,
                                uint32_t crew_count) {
  draw_listed(&launch, canvas, points, triangles, crew_count, 0, 8, ISOSLAB_MEDIUM_ITEMS / 8);
}

ISOSLAB_KERNEL void draw_large(isoslab_draw_launch launch, ISOSLAB_DRAW_PARAMETERS,
                               uint32_t crew_count) {
  draw_listed(&launch, canvas, points, triangles, crew_count, 1, 32, ISOSLAB_LARGE_ITEMS / 32);
}

ISOSLAB_INLINE isoslab_planes planes_in(const isoslab_canvas_layout *layout,
                                        ISOSLAB_GLOBAL uint8_t *canvas) {
#define ISOSLAB_PLANE(type, name)                                                                  \
  (layout->images[ISOSLAB_IMAGE_##name]                                                            \
       ? (ISOSLAB_GLOBAL type *)(canvas + layout->images[ISOSLAB_IMAGE_##name])                    \
       : (ISOSLAB_GLOBAL type *)0)
  const isoslab_planes planes = {ISOSLAB_PLANE(float, DEPTHS), ISOSLAB_PLANE(uint32_t, NORMALS),
                                 ISOSLAB_PLANE(uint32_t, VALUES), ISOSLAB_PLANE(uint32_t, MESHES),
                                 ISOSLAB_PLANE(uint64_t, TRIANGLES)};
  return planes;
}

/* There is always a whole group of work items. */
ISOSLAB_KERNEL void clear_canvas(isoslab_canvas_layout layout, ISOSLAB_GLOBAL uint8_t *canvas) {
  const uint32_t pixel = (uint32_t)isoslab_item();
  if (pixel < 4)
    *listed_count(canvas, pixel / 2, (int)(pixel % 2)) = 0;
  if (pixel < ISOSLAB_BAND_COUNT)
    ISOSLAB_HEAD->is_band_drawn[pixel] = 0;
  if (pixel == 0)
    ISOSLAB_HEAD->needs_second_pass = !ISOSLAB_HAS_WIDE_ATOMICS;
  if (pixel >= layout.pixel_count)
    return;
  const isoslab_planes planes = planes_in(&layout, canvas);
  isoslab_clear_pixel(&planes, pixel);
  ((ISOSLAB_GLOBAL uint64_t *)(canvas + layout.keys))[pixel] =
      isoslab_pixel_key(isoslab_rank(1.0f, 0), ISOSLAB_NO_TRIANGLE);
}

/* Fills in the pixels that the piece has won, and leaves their keys with the rank alone. */
ISOSLAB_KERNEL void store_pixels(isoslab_draw_launch launch, ISOSLAB_DRAW_PARAMETERS,
                                 ISOSLAB_GLOBAL const uint8_t *normals,
                                 ISOSLAB_GLOBAL const uint8_t *values) {
  const isoslab_drawn_piece *piece = &launch.piece;
  const uint32_t pixel = (uint32_t)isoslab_item();
  ISOSLAB_GLOBAL uint64_t *keys = (ISOSLAB_GLOBAL uint64_t *)(canvas + launch.canvas.keys);
  if (pixel >= launch.canvas.pixel_count)
    return;
  const uint64_t key = keys[pixel];
  const uint32_t triangle = (uint32_t)key;
  if (triangle == ISOSLAB_NO_TRIANGLE)
    return;
  keys[pixel] = key | ISOSLAB_NO_TRIANGLE;
  const isoslab_planes planes = planes_in(&launch.canvas, canvas);
  if (!isoslab_takes_pixel(&planes, pixel, (uint32_t)(key >> 32), piece->mesh_number))
    return;
  isoslab_corners corners;
  if (piece->is_gathered) {
    corners = ISOSLAB_AT(isoslab_corners, points, triangle);
  } else {
    load_points(&launch, points, triangles, triangle, corners.points);
    ISOSLAB_UNROLL
    for (int i = 0; i < 3; i++) {
      const uint64_t id = corner_id(&launch, triangles, triangle, i);
      ISOSLAB_UNROLL
      for (int axis = 0; axis < 3; axis++)
        corners.normals[3 * i + axis] =
            piece->has_normals ? ISOSLAB_AT(float, normals + launch.starts[ISOSLAB_DRAWN_NORMALS],
                                            3 * (piece->has_cell_normals ? triangle : id) + axis)
                               : 0.0f;
      corners.values[i] = piece->has_values
                              ? ISOSLAB_AT(uint32_t, values, piece->has_cell_values ? triangle : id)
                              : 0u;
    }
  }
  const uint32_t width = (uint32_t)piece->view.width;
  isoslab_store_pixel(&planes, piece, &corners, (int32_t)(pixel % width), (int32_t)(pixel / width),
                      key);
  if (launch.canvas.band_length)
    ISOSLAB_HEAD->is_band_drawn[pixel / launch.canvas.band_length] = 1;
}

#endif
#endif
