/* One piece on its way into the host's keys. */
#ifndef ISOSLAB_DRAW_HOST_H
#define ISOSLAB_DRAW_HOST_H

#include "draw/canvas.h"
#include "runtime/system.h"

#define ISOSLAB_MOST_LARGE_TRIANGLES 4096

typedef struct isoslab_large_triangle {
  uint32_t triangle;
  uint16_t y_begin, y_end;
} isoslab_large_triangle;

typedef struct isoslab_host_piece {
  const isoslab_canvas *canvas;
  isoslab_drawn_piece piece;
  const isoslab_drawn_mesh *mesh;
  uint64_t first; /* of the mesh's triangles */
  uint64_t *keys;
  isoslab_rectangle area; /* keys outside it are not set */
  atomic_bool has_bad_id;

  /* The CPU's own. */
  isoslab_box *boxes; /* of this piece's batches */
  bool has_boxes, is_reversed;
  uint64_t first_batch; /* of the running loop */
  isoslab_large_triangle *large;
  atomic_uint large_count; /* also those for which the list had no room */
} isoslab_host_piece;

/* Whether all keys of some pixels within the piece's area are below a rank. */
static inline bool isoslab_is_hidden(const isoslab_host_piece *work, isoslab_rectangle pixels,
                                     uint32_t rank) {
  const uint64_t nearest = isoslab_pixel_key(rank, 0);
  for (int32_t y = pixels.y_begin; y < pixels.y_end; y++) {
    const uint64_t *keys = work->keys + (size_t)y * (size_t)work->piece.view.width;
    for (int32_t x = pixels.x_begin; x < pixels.x_end; x++)
      if (__atomic_load_n(keys + x, __ATOMIC_RELAXED) >= nearest)
        return false;
  }
  return true;
}

/* ---- batches.c ---- */

/* The loop over batches, from first_batch on. It lists large triangles for the next function. */
isoslab_range_fn isoslab_batch_loop(isoslab_simd simd);

/* ---- large.c ---- */

/* Draws a triangle of any size, or lists it. */
void isoslab_draw_or_list(isoslab_host_piece *work, uint32_t triangle,
                          const isoslab_image_point *outline, int corner_count);
void isoslab_draw_listed(isoslab_host_piece *work, isoslab_team *team);

#endif
