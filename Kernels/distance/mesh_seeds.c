/* Seeds the nodes within two cells of a mesh's exposed parts with their exact distances. */
#include "distance/solid.h"

/* A layer is the set of points whose dot product with `direction` lies between two bounds. */
typedef struct layer {
  const double *direction;
  double low, high;
} layer;

/* Returns a layer that holds all points within `reach` of the triangle. */
static layer layer_around(const isoslab_triangle *triangle, const double *direction, double reach) {
  double a = isoslab_dot(direction, triangle->corners[0]),
         b = isoslab_dot(direction, triangle->corners[1]),
         c = isoslab_dot(direction, triangle->corners[2]);
  double margin = 1.001 * reach * sqrt(isoslab_dot(direction, direction));
  double low = a < b ? a : b, high = a < b ? b : a;
  return (layer){direction, (c < low ? c : low) - margin, (c > high ? c : high) + margin};
}

/* Narrows a range of x indices to the part of a row that lies in the layer. */
static void clip_row(layer bounds, const double point[3], double step, double range[2]) {
  double rest = bounds.direction[1] * point[1] + bounds.direction[2] * point[2];
  double rate = bounds.direction[0] * step;
  if (rate == 0) {
    if (rest < bounds.low || rest > bounds.high)
      range[1] = -1;
    return;
  }
  double low = ((rate > 0 ? bounds.low : bounds.high) - rest) / rate;
  double high = ((rate > 0 ? bounds.high : bounds.low) - rest) / rate;
  range[0] = low > range[0] ? low : range[0];
  range[1] = high < range[1] ? high : range[1];
}

static void seed_row(isoslab_distance_job *job, const isoslab_triangle *triangle, double point[3],
                     int64_t row, const double range[2], double reach, bool is_buried) {
  for (int64_t x = (int64_t)ceil(range[0]); (double)x <= range[1]; x++) {
    point[0] = (double)x * job->steps[0];
    double square = isoslab_square_distance(triangle, point);
    if (square <= reach * reach && is_buried)
      __atomic_fetch_or(&isoslab_row_sides(job, row)[x / 32], 1U << x % 32, __ATOMIC_RELAXED);
    else if (square <= reach * reach)
      isoslab_seed_node(job, (uint64_t)(row * job->dims[0] + x), 0, sqrt(square));
  }
}

/* A buried part seeds nothing. The nodes on it are marked as inside, since rounding can leave
 * them in the gap between two walls. */
static void seed_part(void *user, const isoslab_triangle *triangle, bool is_buried) {
  isoslab_distance_job *job = user;
  static const double axes[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  const double *steps = job->steps,
               reach = (is_buried ? ISOSLAB_CONTACT : 2) * fmax(fmax(steps[0], steps[1]), steps[2]);
  int64_t first[3] = {0, 0, job->first_slice};
  int64_t last[3] = {job->dims[0] - 1, job->dims[1] - 1, first[2] + job->slice_count - 1};
  for (int axis = 0; axis < 3; axis++) {
    layer bounds = layer_around(triangle, axes[axis], reach);
    first[axis] = (int64_t)fmax(ceil(bounds.low / steps[axis]), (double)first[axis]);
    last[axis] = (int64_t)fmin(floor(bounds.high / steps[axis]), (double)last[axis]);
  }
  /* Most of the box around a large, slanting triangle is far from it, so rows are clipped to
   * these. */
  layer layers[4];
  int layer_count = last[0] - first[0] > 6 ? 4 : 0;
  for (int i = 0; i < layer_count; i++)
    layers[i] = layer_around(triangle, i < 3 ? triangle->inward[i] : triangle->normal, reach);
  for (int64_t z = first[2]; z <= last[2]; z++)
    for (int64_t y = first[1]; y <= last[1]; y++) {
      double point[3] = {0, (double)y * steps[1], (double)z * steps[2]};
      double range[2] = {(double)first[0], (double)last[0]};
      for (int i = 0; i < layer_count; i++)
        clip_row(layers[i], point, steps[0], range);
      if (range[0] <= range[1])
        seed_row(job, triangle, point, (z - job->first_slice) * job->dims[1] + y, range, reach,
                 is_buried);
    }
}

static void seed_triangle(isoslab_distance_job *job, uint64_t index) {
  isoslab_carve_face(job, (uint32_t)index, &(isoslab_carving){NULL, seed_part, job});
}

void isoslab_state_mesh_needs(const isoslab_distance_job *job, isoslab_needs *needs) {
  if (job->is_signed) {
    needs->blocks[ISOSLAB_DISTANCE_TOTALS] =
        (uint64_t)(job->slice_count * job->dims[1]) * sizeof(uint32_t);
    isoslab_state_solid_needs(job, needs);
  }
  if (job->is_signed || job->seeds_border)
    needs->blocks[ISOSLAB_DISTANCE_TREE] = isoslab_tree_size(job->options.triangle_count);
}

isoslab_status isoslab_seed_mesh(isoslab_distance_job *job) {
  if (job->is_signed || job->seeds_border)
    ISOSLAB_TRY(isoslab_build_tree(job));
  if (job->is_signed) {
    ISOSLAB_TRY(isoslab_find_solid(job));
    ISOSLAB_TRY(isoslab_find_mesh_sides(job));
  }
  isoslab_blank_field(job);
  ISOSLAB_TRY(isoslab_for_triangles(job, seed_triangle));
  return job->seeds_border ? isoslab_seed_border(job) : ISOSLAB_OK;
}
