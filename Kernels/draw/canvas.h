/* The images that meshes are drawn into, and the ways to draw into them. */
#ifndef ISOSLAB_DRAW_CANVAS_H
#define ISOSLAB_DRAW_CANVAS_H

#include "draw/kernels.h"
#include "isoslab_draw.h"
#include "runtime/planner.h"

extern const isoslab_program isoslab_draw_program;

/* The most triangles in a piece. */
#define ISOSLAB_PIECE_TRIANGLES (UINT64_C(1) << 31)

typedef struct isoslab_canvas {
  isoslab_view view;
  uint32_t pixel_count;
  bool has_image[ISOSLAB_IMAGE_COUNT];
  isoslab_block *images[ISOSLAB_IMAGE_COUNT]; /* on the host */
  isoslab_planes planes;                      /* their addresses, once they are there */

  /* From isoslab_open_gpu_canvas() on, a GPU has images of its own. */
  void *buffer;
  isoslab_canvas_layout layout;
  uint32_t list_length, parity;
  bool needs_second_pass;
} isoslab_canvas;

static inline size_t isoslab_pixel_size(size_t image) {
  return image == ISOSLAB_IMAGE_TRIANGLES ? sizeof(uint64_t) : sizeof(uint32_t);
}

/* ---- draw.c ---- */

/* Whether isoslab_draw() has been called in this process. */
bool isoslab_process_draws(void);

/* ---- canvas.c ---- */

/* Checks the caller's view of so many meshes. Allocates nothing. */
isoslab_status isoslab_canvas_init(isoslab_canvas *canvas, const isoslab_view *view,
                                   size_t mesh_count, isoslab_fault *fault);
void isoslab_canvas_destroy(isoslab_canvas *canvas);
/* Gives the host's images their memory, unless they have it. The contents are undefined. */
isoslab_status isoslab_allocate_images(isoslab_canvas *canvas, isoslab_pool *pool,
                                       isoslab_team *team, isoslab_fault *fault);
void isoslab_clear_images(const isoslab_canvas *canvas, isoslab_team *team);
isoslab_status isoslab_lend_images(isoslab_canvas *canvas, isoslab_images **images,
                                   isoslab_fault *fault);

/* ---- projection.c ---- */

isoslab_status isoslab_check_matrix(const double matrix[16], const char *name,
                                    isoslab_fault *fault);
/* With no triangles yet. */
isoslab_drawn_piece isoslab_piece_of(const isoslab_canvas *canvas, const isoslab_drawn_mesh *mesh,
                                     size_t mesh_number);

/* The lowest and highest x, y and z of some points, in their mesh's coordinates. */
typedef struct isoslab_box {
  double low[3], high[3];
} isoslab_box;

/* Gives pixels that include all which triangles within the box cover, and a rank that none of those
 * is below. */
isoslab_rectangle isoslab_bound_box(const isoslab_projection *view, const isoslab_box *box,
                                    uint32_t *rank);

/* ---- corners.c ---- */

/* Copies and checks mesh number `index` of the caller's list, all but its ids. */
isoslab_status isoslab_adopt_drawn_mesh(isoslab_drawn_mesh *own, const isoslab_drawn_mesh *list,
                                        size_t index, isoslab_fault *fault);
/* Fails, and names the first triangle with an id that is out of range. */
isoslab_status isoslab_refuse_ids(const isoslab_drawn_mesh *mesh, size_t mesh_number,
                                  isoslab_fault *fault);
/* Stores the floats or colours of tuples [begin, end). */
void isoslab_convert_values(const isoslab_drawn_mesh *mesh, uint64_t begin, uint64_t end,
                            uint32_t *values);
/* The triangle's ids must be in range. */
void isoslab_gather_corners(const isoslab_drawn_mesh *mesh, const isoslab_projection *view,
                            uint64_t triangle, isoslab_corners *corners);

/* A negative id comes out larger than any count. */
static inline uint64_t isoslab_id_at(const isoslab_drawn_mesh *mesh, uint64_t place) {
  return (uint64_t)(mesh->index_type == ISOSLAB_INT32 ? ((const int32_t *)mesh->triangles)[place]
                                                      : ((const int64_t *)mesh->triangles)[place]);
}

static inline bool isoslab_has_valid_ids(const isoslab_drawn_mesh *mesh, uint64_t triangle) {
  return isoslab_id_at(mesh, 3 * triangle) < mesh->point_count &&
         isoslab_id_at(mesh, 3 * triangle + 1) < mesh->point_count &&
         isoslab_id_at(mesh, 3 * triangle + 2) < mesh->point_count;
}

static inline void isoslab_gather_points(const isoslab_drawn_mesh *mesh,
                                         const isoslab_projection *view, uint64_t triangle,
                                         float points[9]) {
  for (uint64_t i = 0; i < 3; i++)
    isoslab_load_relative(view, mesh->points, isoslab_id_at(mesh, 3 * triangle + i),
                          points + 3 * i);
}

/* ---- host.c ---- */

/* The CPU takes so many consecutive triangles at a time, and skips them by their box. */
#define ISOSLAB_BATCH_TRIANGLES 1024

/* One mesh, or one part of a contour, to be drawn into the host's images. */
typedef struct isoslab_host_drawing {
  const isoslab_drawn_mesh *mesh;
  size_t mesh_number;
  uint64_t first_id;
  void *work;         /* of isoslab_host_work_size() */
  isoslab_box *boxes; /* may be NULL; one for each batch */
  bool has_boxes;     /* otherwise they are filled in */
  double progress_from, progress_to;
} isoslab_host_drawing;

uint64_t isoslab_host_work_size(const isoslab_canvas *canvas);
/* Leaves a failure in worker->fault. */
isoslab_status isoslab_draw_on_host(const isoslab_canvas *canvas, isoslab_worker *worker,
                                    const isoslab_host_drawing *drawing);

/* ---- gpu.c ---- */

/* One launch takes at most `list_length` triangles. */
uint64_t isoslab_gpu_canvas_size(const isoslab_canvas *canvas, uint32_t list_length);
/* Clears a canvas in a buffer of that size. gpu->module must be the draw program's, here and for
 * the next. */
void isoslab_open_gpu_canvas(isoslab_canvas *canvas, isoslab_gpu *gpu, void *buffer,
                             uint32_t list_length, bool tracks_bands);
/* Queues a piece whose arrays lie in these buffers. One that it lacks may be any other. */
void isoslab_draw_on_gpu(isoslab_canvas *canvas, isoslab_gpu *gpu, const isoslab_drawn_piece *piece,
                         void *const buffers[ISOSLAB_DRAWN_ARRAYS],
                         const uint64_t starts[ISOSLAB_DRAWN_ARRAYS]);
/* Both only queue their work. The first replaces the host's images. The second, which needs the
 * bands, adds to them as if the pieces had been drawn there. */
void isoslab_download_images(const isoslab_canvas *canvas, isoslab_gpu *gpu);
void isoslab_merge_images(const isoslab_canvas *canvas, isoslab_gpu *gpu);

#endif
