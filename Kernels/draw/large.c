/* Triangles of many pixels on the CPU. All threads share each of the largest, by bands of rows. */
#include "draw/host.h"

#define LARGE_RECTANGLE 2048
#define BAND_ROWS 8
/* Shorter rows are not worth three divisions. */
#define WIDE_ROW 24

/* Narrows [*begin, *end) to the pixels of a row that the triangle covers. */
static void narrow_row(const isoslab_edges *edges, int32_t y, int32_t *begin, int32_t *end) {
  int64_t first = 0, last = *end - *begin - 1;
  for (int i = 0; i < 3; i++) {
    const int64_t fall = (int64_t)edges->dy[i] * ISOSLAB_SUBPIXELS;
    const int64_t spare =
        isoslab_edge_value(edges, i, *begin, y) - isoslab_least_value(edges->dx[i], edges->dy[i]);
    if (spare < 0 && fall >= 0)
      last = -1;
    else if (spare < 0 && spare < first * fall)
      first = spare < (last + 1) * fall ? last + 1 : (spare + fall + 1) / fall;
    else if (fall > 0 && spare < last * fall)
      last = spare / fall;
  }
  *end = *begin + (int32_t)last + 1;
  *begin += (int32_t)first;
}

static void fill_rows(const isoslab_host_piece *work, uint32_t triangle,
                      const isoslab_image_point *outline, int corner_count, int32_t y_begin,
                      int32_t y_end) {
  const isoslab_projection view = work->piece.view;
  for (int i = 2; i < corner_count; i++) {
    const isoslab_image_point corners[3] = {outline[0], outline[i - 1], outline[i]};
    const isoslab_rectangle box = isoslab_bound(&view, corners, 3);
    isoslab_edges edges;
    if (isoslab_pixel_count(box) == 0 ||
        !isoslab_set_edges(&view, corners[0], corners[1], corners[2], &edges))
      continue;
    for (int32_t y = isoslab_greater(box.y_begin, y_begin); y < isoslab_lesser(box.y_end, y_end);
         y++) {
      int32_t begin = box.x_begin, end = box.x_end;
      if (end - begin >= WIDE_ROW)
        narrow_row(&edges, y, &begin, &end);
      isoslab_fill_row(&view, &edges, (isoslab_pen){work->keys, triangle, 0}, y, begin, end, 1);
    }
  }
}

/* Rounding may put a pixel's depth a little below those of all corners. */
static uint32_t least_rank(const isoslab_image_point *outline, int corner_count) {
  float least = outline[0].depth, greatest = least;
  for (int i = 1; i < corner_count; i++) {
    least = outline[i].depth < least ? outline[i].depth : least;
    greatest = outline[i].depth > greatest ? outline[i].depth : greatest;
  }
  return isoslab_rank(isoslab_clamp(least - 2e-6F * greatest, 0, 1), 0);
}

void isoslab_draw_or_list(isoslab_host_piece *work, uint32_t triangle,
                          const isoslab_image_point *outline, int corner_count) {
  if (corner_count < 3)
    return;
  const isoslab_rectangle box = isoslab_bound(&work->piece.view, outline, corner_count);
  if (isoslab_is_hidden(work, box, least_rank(outline, corner_count)))
    return;
  if (isoslab_pixel_count(box) > LARGE_RECTANGLE) {
    const unsigned place = atomic_fetch_add(&work->large_count, 1);
    if (place < ISOSLAB_MOST_LARGE_TRIANGLES) {
      work->large[place] =
          (isoslab_large_triangle){triangle, (uint16_t)box.y_begin, (uint16_t)box.y_end};
      return;
    }
  }
  fill_rows(work, triangle, outline, corner_count, box.y_begin, box.y_end);
}

static void draw_band(void *user, uint64_t begin, uint64_t end) {
  isoslab_host_piece *work = user;
  const uint64_t count = isoslab_min(atomic_load(&work->large_count), ISOSLAB_MOST_LARGE_TRIANGLES);
  for (const isoslab_large_triangle *large = work->large; large < work->large + count; large++) {
    if (large->y_begin >= end || large->y_end <= begin)
      continue;
    float points[9];
    isoslab_image_point outline[ISOSLAB_MOST_CORNERS];
    isoslab_gather_points(work->mesh, &work->piece.view, work->first + large->triangle, points);
    int corner_count = isoslab_outline(&work->piece.view, points, outline);
    fill_rows(work, large->triangle, outline, corner_count, (int32_t)begin, (int32_t)end);
  }
}

void isoslab_draw_listed(isoslab_host_piece *work, isoslab_team *team) {
  if (atomic_load(&work->large_count) > 0)
    isoslab_parallel_for(team, (uint64_t)work->piece.view.height, BAND_ROWS, draw_band, work);
}
