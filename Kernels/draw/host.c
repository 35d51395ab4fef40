/* Draws a mesh in host memory, piece by piece: sets the keys, lowers them, and stores the winners.
 */
#include "draw/host.h"

#include <math.h>

#define GRAIN_PIXELS 8192
#define GRAIN_BATCHES 16
#define ROUND_BATCHES 16384 /* between two looks at progress and cancellation */
#define STORED_AT_ONCE 64

uint64_t isoslab_host_work_size(const isoslab_canvas *canvas) {
  return canvas->pixel_count * sizeof(uint64_t) +
         ISOSLAB_MOST_LARGE_TRIANGLES * sizeof(isoslab_large_triangle);
}

/* A small mesh is worth a look at its points, to leave most of the pixels alone. */
static isoslab_rectangle area_of(const isoslab_canvas *canvas, const isoslab_drawn_mesh *mesh,
                                 const isoslab_projection *view) {
  if (mesh->point_count > canvas->pixel_count / 32)
    return (isoslab_rectangle){0, view->width, 0, view->height};
  isoslab_box box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
  for (uint64_t i = 0; i < 3 * mesh->point_count; i += 3)
    for (uint64_t axis = 0; axis < 3; axis++) {
      double value = view->has_double_points ? ISOSLAB_AT(double, mesh->points, i + axis)
                                             : ISOSLAB_AT(float, mesh->points, i + axis);
      box.low[axis] = value < box.low[axis] ? value : box.low[axis];
      box.high[axis] = value > box.high[axis] ? value : box.high[axis];
    }
  return isoslab_bound_box(view, &box, &(uint32_t){0});
}

static void for_each_row(isoslab_host_piece *work, isoslab_worker *worker, isoslab_range_fn body) {
  const isoslab_rectangle area = work->area;
  if (isoslab_pixel_count(area) == 0)
    return;
  const uint64_t row_count = (uint64_t)(area.y_end - area.y_begin);
  isoslab_parallel_for(worker->team, row_count,
                       worker->device->kind == ISOSLAB_DEVICE_REFERENCE
                           ? row_count
                           : isoslab_divide_up(GRAIN_PIXELS, (uint64_t)(area.x_end - area.x_begin)),
                       body, work);
}

static void set_keys(void *user, uint64_t begin, uint64_t end) {
  const isoslab_host_piece *work = user;
  const isoslab_rectangle area = work->area;
  for (uint64_t y = area.y_begin + begin; y < area.y_begin + end; y++) {
    const uint64_t row = y * (uint64_t)work->piece.view.width;
    const isoslab_planes planes = {.depths = work->canvas->planes.depths + row,
                                   .normals = work->canvas->planes.normals + row};
    uint64_t *keys = work->keys + row;
    for (int32_t x = area.x_begin; x < area.x_end; x++)
      keys[x] = isoslab_pixel_key(isoslab_rank_in(&planes, (uint32_t)x), ISOSLAB_NO_TRIANGLE);
  }
}

static void prefetch_corners(const isoslab_drawn_mesh *mesh, uint64_t triangle) {
  const size_t point_size = mesh->point_type == ISOSLAB_FLOAT64 ? 24 : 12;
  for (uint64_t i = 0; i < 3; i++) {
    const uint64_t id = isoslab_id_at(mesh, 3 * triangle + i);
    __builtin_prefetch((const char *)mesh->points + id * point_size);
    if (mesh->normals)
      __builtin_prefetch(mesh->normals + 3 * (mesh->has_cell_normals ? triangle : id));
  }
}

/* In loops of their own, the cache misses of many pixels overlap. */
static void store_run(const isoslab_host_piece *work, int32_t y, int32_t x_begin, int32_t x_end) {
  const isoslab_drawn_mesh *mesh = work->mesh;
  const isoslab_planes planes = work->canvas->planes;
  const uint32_t row = (uint32_t)(y * work->piece.view.width);
  const uint64_t *keys = work->keys + row;
  const size_t triangle_size = mesh->index_type == ISOSLAB_INT64 ? 24 : 12;
  int32_t won[STORED_AT_ONCE], count = 0;
  for (int32_t x = x_begin; x < x_end; x++) {
    if ((uint32_t)keys[x] == ISOSLAB_NO_TRIANGLE ||
        !isoslab_takes_pixel(&planes, row + x, keys[x] >> 32, work->piece.mesh_number))
      continue;
    won[count++] = x;
    __builtin_prefetch((const char *)mesh->triangles +
                       (work->first + (uint32_t)keys[x]) * triangle_size);
  }
  for (int32_t i = 0; i < count; i++)
    prefetch_corners(mesh, work->first + (uint32_t)keys[won[i]]);
  isoslab_corners corners;
  for (int32_t i = 0; i < count; i++) {
    const uint64_t key = keys[won[i]];
    if (i == 0 || (uint32_t)key != (uint32_t)keys[won[i - 1]])
      isoslab_gather_corners(mesh, &work->piece.view, work->first + (uint32_t)key, &corners);
    isoslab_store_pixel(&planes, &work->piece, &corners, won[i], y, key);
  }
}

static void store_rows(void *user, uint64_t begin, uint64_t end) {
  const isoslab_host_piece *work = user;
  const isoslab_rectangle area = work->area;
  for (int32_t y = area.y_begin + (int32_t)begin; y < area.y_begin + (int32_t)end; y++)
    for (int32_t x = area.x_begin; x < area.x_end; x += STORED_AT_ONCE)
      store_run(work, y, x, isoslab_lesser(x + STORED_AT_ONCE, area.x_end));
}

/* The reference's whole way from triangles to keys. */
static void draw_one_by_one(void *user, uint64_t begin, uint64_t end) {
  isoslab_host_piece *work = user;
  const isoslab_projection *view = &work->piece.view;
  const uint64_t last =
      isoslab_min((work->first_batch + end) * ISOSLAB_BATCH_TRIANGLES, work->piece.triangle_count);
  for (uint64_t i = (work->first_batch + begin) * ISOSLAB_BATCH_TRIANGLES; i < last; i++) {
    if (!isoslab_has_valid_ids(work->mesh, work->first + i)) {
      atomic_store(&work->has_bad_id, true);
      return;
    }
    float points[9];
    isoslab_image_point outline[ISOSLAB_MOST_CORNERS];
    isoslab_gather_points(work->mesh, view, work->first + i, points);
    int count = isoslab_outline(view, points, outline);
    isoslab_fill_outline(view, outline, count, (isoslab_pen){work->keys, (uint32_t)i, 0}, 0, 1, 1);
  }
}

/* The mean depth, times w, of a few points of triangles from `first` on. */
static double sampled_depth(const isoslab_host_piece *work, uint64_t first, uint64_t count) {
  double sum = 0;
  for (uint64_t i = 0; i < 16; i++) {
    const uint64_t id = isoslab_id_at(work->mesh, 3 * (work->first + first + count * i / 16));
    float point[3];
    if (id >= work->mesh->point_count)
      continue;
    isoslab_load_relative(&work->piece.view, work->mesh->points, id, point);
    sum += isoslab_project(&work->piece.view, point[0], point[1], point[2]).z;
  }
  return sum / 16;
}

static isoslab_status lower_keys(isoslab_host_piece *work, isoslab_worker *worker,
                                 const isoslab_host_drawing *drawing) {
  const bool is_reference = worker->device->kind == ISOSLAB_DEVICE_REFERENCE;
  const uint64_t count = work->piece.triangle_count, half = count / 2;
  const uint64_t batch_count = isoslab_divide_up(count, ISOSLAB_BATCH_TRIANGLES);
  /* What is drawn first hides the most if it is the nearer end. */
  work->is_reversed = sampled_depth(work, half, count - half) < sampled_depth(work, 0, half);
  for (uint64_t step; work->first_batch < batch_count; work->first_batch += step) {
    double done = (double)(work->first + work->first_batch * ISOSLAB_BATCH_TRIANGLES) /
                  (double)work->mesh->triangle_count;
    ISOSLAB_TRY(isoslab_progress(
        worker, drawing->progress_from + done * (drawing->progress_to - drawing->progress_from)));
    step = isoslab_min(batch_count - work->first_batch, ROUND_BATCHES);
    if (is_reference)
      draw_one_by_one(work, 0, step);
    else
      isoslab_parallel_for(worker->team, step, isoslab_min(1 + step / 256, GRAIN_BATCHES),
                           isoslab_batch_loop(isoslab_simd_level()), work);
    if (atomic_load(&work->has_bad_id))
      return isoslab_refuse_ids(work->mesh, drawing->mesh_number, &worker->fault);
  }
  isoslab_draw_listed(work, worker->team);
  return ISOSLAB_OK;
}

isoslab_status isoslab_draw_on_host(const isoslab_canvas *canvas, isoslab_worker *worker,
                                    const isoslab_host_drawing *drawing) {
  const isoslab_drawn_mesh *mesh = drawing->mesh;
  for (uint64_t first = 0; first < mesh->triangle_count; first += ISOSLAB_PIECE_TRIANGLES) {
    isoslab_host_piece work = {
        .canvas = canvas,
        .piece = isoslab_piece_of(canvas, mesh, drawing->mesh_number),
        .mesh = mesh,
        .first = first,
        .keys = drawing->work,
        .boxes = drawing->boxes ? drawing->boxes + first / ISOSLAB_BATCH_TRIANGLES : NULL,
        .has_boxes = drawing->has_boxes,
        .large = (void *)((uint64_t *)drawing->work + canvas->pixel_count)};
    work.piece.first_id = drawing->first_id + first;
    work.piece.triangle_count =
        (uint32_t)isoslab_min(mesh->triangle_count - first, ISOSLAB_PIECE_TRIANGLES);
    work.area = worker->device->kind == ISOSLAB_DEVICE_REFERENCE
                    ? (isoslab_rectangle){0, canvas->view.width, 0, canvas->view.height}
                    : area_of(canvas, mesh, &work.piece.view);
    for_each_row(&work, worker, set_keys);
    ISOSLAB_TRY(lower_keys(&work, worker, drawing));
    for_each_row(&work, worker, store_rows);
  }
  return ISOSLAB_OK;
}
