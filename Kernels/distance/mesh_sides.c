/* Finds the nodes inside a mesh, by the winding number along each row.
 *
 * The tests are in integers and break ties alike for all triangles, so a row that passes through an
 * edge or a vertex still crosses the surface once. */
#include "distance/solid.h"

static int sign_of(int64_t value) {
  return (value > 0) - (value < 0);
}

void isoslab_cast_projection(const isoslab_distance_job *job, uint64_t triangle,
                             isoslab_projected_triangle *projection) {
  double corners[3][3];
  isoslab_locate_corners(job, triangle, corners);
  for (int i = 0; i < 3; i++) {
    projection->xs[i] = corners[i][0];
    projection->ys[i] = llrint(corners[i][1] * ISOSLAB_SUBCELLS);
    projection->zs[i] = llrint(corners[i][2] * ISOSLAB_SUBCELLS);
  }
}

int isoslab_cross_projection(const isoslab_projected_triangle *projection, int64_t y, int64_t z,
                             double *x) {
  const int64_t *ys = projection->ys, *zs = projection->zs;
  int turn = 0;
  double total = 0, moment = 0;
  for (int from = 0; from < 3; from++) {
    int to = (from + 1) % 3;
    int64_t dy = ys[to] - ys[from], dz = zs[to] - zs[from];
    int64_t area = dy * (z - zs[from]) - dz * (y - ys[from]);
    int sign = area ? sign_of(area) : dz ? -sign_of(dz) : sign_of(dy);
    if (sign == 0 || sign == -turn)
      return 0;
    turn = sign;
    total += (double)area;
    moment += (double)area * projection->xs[(from + 2) % 3];
  }
  *x = moment / total;
  return turn;
}

/* Adds the row's crossing of the triangle, if it has one, to the first node beyond it. */
static void cross_row(isoslab_distance_job *job, const isoslab_projected_triangle *projection,
                      int32_t weight, int64_t y, int64_t z) {
  double crossing;
  int turn =
      isoslab_cross_projection(projection, y * ISOSLAB_SUBCELLS, z * ISOSLAB_SUBCELLS, &crossing);
  if (turn == 0)
    return;
  int64_t x = (int64_t)fmax(floor(crossing) + 1, 0);
  int64_t row = (z - job->first_slice) * job->dims[1] + y;
  uint32_t *totals = isoslab_distance_block(job, ISOSLAB_DISTANCE_TOTALS);
  isoslab_atomic_add(x < job->dims[0] ? &job->field[row * job->dims[0] + x] : &totals[row],
                     (uint32_t)(-turn * weight));
}

/* Narrows [first, end) to the nodes between the least and the greatest of three rounded
 * coordinates. */
static void clip_range(const int64_t values[3], int64_t *first, int64_t *end) {
  double low = fmin(fmin((double)values[0], (double)values[1]), (double)values[2]);
  double high = fmax(fmax((double)values[0], (double)values[1]), (double)values[2]);
  *first = (int64_t)fmax(ceil(low / ISOSLAB_SUBCELLS), (double)*first);
  *end = (int64_t)fmin(floor(high / ISOSLAB_SUBCELLS) + 1, (double)*end);
}

static void cross_rows(isoslab_distance_job *job, uint64_t triangle) {
  const int32_t weight = isoslab_faces_of(job)[triangle].weight;
  if (weight == 0)
    return;
  isoslab_projected_triangle projection;
  isoslab_cast_projection(job, triangle, &projection);
  int64_t first_y = 0, end_y = job->dims[1];
  int64_t first_z = job->first_slice, end_z = first_z + job->slice_count;
  clip_range(projection.ys, &first_y, &end_y);
  clip_range(projection.zs, &first_z, &end_z);
  for (int64_t z = first_z; z < end_z; z++)
    for (int64_t y = first_y; y < end_y; y++)
      cross_row(job, &projection, weight, y, z);
}

static void clear_rows(void *user, uint64_t begin, uint64_t end) {
  const isoslab_distance_job *job = user;
  uint32_t *totals = isoslab_distance_block(job, ISOSLAB_DISTANCE_TOTALS);
  uint64_t width = (uint64_t)job->dims[0];
  memset(job->field + begin * width, 0, (end - begin) * width * sizeof *job->field);
  memset(totals + begin, 0, (end - begin) * sizeof *totals);
}

typedef struct summing {
  const isoslab_distance_job *job;
  atomic_bool is_open;
} summing;

static void sum_rows(void *user, uint64_t begin, uint64_t end) {
  summing *task = user;
  const isoslab_distance_job *job = task->job;
  const uint32_t *totals = isoslab_distance_block(job, ISOSLAB_DISTANCE_TOTALS);
  const uint64_t width = (uint64_t)job->dims[0];
  for (uint64_t row = begin; row < end; row++) {
    uint32_t winding = 0, *sides = isoslab_row_sides(job, (int64_t)row);
    for (uint64_t x = 0; x < width; x += 32) {
      uint32_t bits = 0;
      for (uint64_t i = 0; i < isoslab_min(width - x, 32); i++) {
        winding += job->field[row * width + x + i];
        bits |= (uint32_t)(winding != 0) << i;
      }
      sides[x / 32] = bits;
    }
    if (winding + totals[row] != 0)
      isoslab_set_flag(&task->is_open);
  }
}

isoslab_status isoslab_find_mesh_sides(isoslab_distance_job *job) {
  uint64_t row_count = (uint64_t)(job->slice_count * job->dims[1]);
  summing task = {.job = job};
  isoslab_parallel_for(job->worker->team, row_count, isoslab_row_grain(job), clear_rows, job);
  ISOSLAB_TRY(isoslab_for_triangles(job, cross_rows));
  isoslab_parallel_for(job->worker->team, row_count, isoslab_row_grain(job), sum_rows, &task);
  return task.is_open ? isoslab_refuse_open_mesh(&job->worker->fault) : ISOSLAB_OK;
}
