/* The distance from a point to a triangle. */
#include "distance/mesh.h"

void isoslab_locate_corners(const isoslab_distance_job *job, uint64_t triangle,
                            double corners[3][3]) {
  for (uint64_t i = 0; i < 3; i++)
    isoslab_locate_point(job, (uint64_t)isoslab_corner_id(job, 3 * triangle + i), corners[i]);
}

double isoslab_area_vector(double corners[3][3], double vector[3]) {
  double first[3], half[3];
  for (int axis = 0; axis < 3; axis++) {
    first[axis] = corners[1][axis] - corners[0][axis];
    half[axis] = (corners[2][axis] - corners[0][axis]) / 2;
  }
  isoslab_cross(first, half, vector);
  return sqrt(isoslab_dot(vector, vector));
}

void isoslab_load_triangle(const isoslab_distance_job *job, uint64_t index,
                           isoslab_triangle *triangle) {
  isoslab_locate_corners(job, index, triangle->corners);
  isoslab_shape_triangle(job, triangle);
}

void isoslab_shape_triangle(const isoslab_distance_job *job, isoslab_triangle *triangle) {
  for (int i = 0; i < 9; i++)
    triangle->corners[i / 3][i % 3] *= job->steps[i % 3];
  double perimeter_square = 0;
  for (int i = 0; i < 3; i++) {
    for (int axis = 0; axis < 3; axis++)
      triangle->edges[i][axis] = triangle->corners[(i + 1) % 3][axis] - triangle->corners[i][axis];
    double square = isoslab_dot(triangle->edges[i], triangle->edges[i]);
    triangle->inverse_squares[i] = square > 1e-100 ? 1 / square : 0;
    perimeter_square += square;
  }
  isoslab_cross(triangle->edges[0], triangle->edges[1], triangle->normal);
  double area = sqrt(isoslab_dot(triangle->normal, triangle->normal));
  /* The normal of a needle-shaped triangle is rounding noise. Its edges alone give the distance. */
  triangle->has_normal = area > 1e-10 * perimeter_square;
  for (int axis = 0; axis < 3; axis++)
    triangle->normal[axis] = triangle->has_normal ? triangle->normal[axis] / area : 0;
  for (int i = 0; i < 3; i++)
    isoslab_cross(triangle->normal, triangle->edges[i], triangle->inward[i]);
}

double isoslab_square_distance(const isoslab_triangle *triangle, const double point[3]) {
  double least = INFINITY, offset[3];
  bool is_over_face = triangle->has_normal;
  for (int i = 0; i < 3; i++) {
    const double *edge = triangle->edges[i];
    for (int axis = 0; axis < 3; axis++)
      offset[axis] = point[axis] - triangle->corners[i][axis];
    is_over_face &= isoslab_dot(offset, triangle->inward[i]) >= 0;
    double along = isoslab_dot(offset, edge) * triangle->inverse_squares[i], rest[3];
    along = along < 0 ? 0 : along > 1 ? 1 : along;
    for (int axis = 0; axis < 3; axis++)
      rest[axis] = offset[axis] - along * edge[axis];
    double square = isoslab_dot(rest, rest);
    least = square < least ? square : least;
  }
  double height = isoslab_dot(offset, triangle->normal);
  return is_over_face && height * height < least ? height * height : least;
}

typedef struct batch {
  isoslab_distance_job *job;
  void (*body)(isoslab_distance_job *job, uint64_t triangle);
  uint64_t first;
} batch;

static void run_batch(void *user, uint64_t begin, uint64_t end) {
  const batch *task = user;
  for (uint64_t i = begin; i < end; i++)
    task->body(task->job, task->first + i);
}

isoslab_status isoslab_for_triangles(isoslab_distance_job *job,
                                     void (*body)(isoslab_distance_job *job, uint64_t triangle)) {
  uint64_t count = job->options.triangle_count;
  uint64_t grain = isoslab_min(isoslab_divide_up(count, 4096), 256), step = 512 * grain;
  for (batch task = {job, body, 0}; task.first < count; task.first += step) {
    ISOSLAB_TRY(isoslab_progress(job->worker, ISOSLAB_POLL));
    isoslab_parallel_for(job->worker->team, isoslab_min(step, count - task.first), grain, run_batch,
                         &task);
  }
  return ISOSLAB_OK;
}
