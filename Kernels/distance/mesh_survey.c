/* Checks a mesh's ids and vertices, and whether it is closed, without storing anything. */
#include "distance/mesh.h"

#include <inttypes.h>

/* The mesh is cut into this many parts whatever the threads, so that sums always round alike. */
#define PART_COUNT 64

typedef struct tally {
  /* Hashes of the edges. Opposite ones cancel in the sum, and any two of a kind in the parity. */
  uint64_t edge_sum, edge_parity;
  /* Area vectors times 1, x, y and z, and the sizes of their terms. */
  double moments[4][3], area, area_reach;
  uint64_t bad_triangle; /* plus 1 */
  bool leaves_grid;
} tally;

typedef struct survey {
  const isoslab_distance_job *job;
  uint64_t grain;
  tally parts[PART_COUNT];
} survey;

/* The finaliser of SplitMix64. */
static uint64_t mix(uint64_t bits) {
  bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
  return bits ^ bits >> 31;
}

/* By position, since formats such as STL do not share vertices. */
static uint64_t hash_vertex(const double index[3]) {
  uint64_t hash = 1;
  for (int axis = 0; axis < 3; axis++)
    hash = mix(hash + (uint64_t)llrint(index[axis] * ISOSLAB_SUBCELLS)) + 1;
  return hash;
}

static void tally_closure(tally *sums, double corners[3][3]) {
  uint64_t hashes[3] = {hash_vertex(corners[0]), hash_vertex(corners[1]), hash_vertex(corners[2])};
  for (int i = 0; i < 3; i++) {
    uint64_t from = hashes[i], to = hashes[(i + 1) % 3];
    uint64_t edge = from == to ? 0 : mix(from + to);
    sums->edge_sum += from < to ? edge : 0 - edge;
    sums->edge_parity ^= edge;
  }
  double first[3], second[3], centre[3], normal[3];
  for (int axis = 0; axis < 3; axis++) {
    first[axis] = corners[1][axis] - corners[0][axis];
    second[axis] = corners[2][axis] - corners[0][axis];
    centre[axis] = corners[0][axis] + (first[axis] + second[axis]) / 3;
  }
  isoslab_cross(first, second, normal);
  for (int i = 0; i < 12; i++)
    sums->moments[i / 3][i % 3] += normal[i % 3] * (i < 3 ? 1 : centre[i / 3 - 1]);
  double area = sqrt(isoslab_dot(normal, normal));
  sums->area += area;
  sums->area_reach += area * sqrt(isoslab_dot(centre, centre));
}

static isoslab_status check_triangle(const isoslab_distance_job *job, uint64_t triangle,
                                     double corners[3][3], isoslab_fault *fault) {
  for (uint64_t i = 0; i < 3; i++) {
    int64_t id = isoslab_corner_id(job, 3 * triangle + i);
    if (id < 0 || (uint64_t)id >= job->options.point_count)
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                          "triangle %" PRIu64 " names point %" PRId64 ", and the mesh has %" PRIu64
                          " points",
                          triangle, id, job->options.point_count);
    isoslab_locate_point(job, (uint64_t)id, corners[i]);
    for (int axis = 0; axis < 3; axis++) {
      if (!isfinite(corners[i][axis]))
        return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                            "point %" PRId64 " of the mesh is not finite", id);
      if (fabs(corners[i][axis]) > ISOSLAB_MAX_MESH_REACH - 1)
        return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_LIMIT,
                            "point %" PRId64 " of the mesh lies %g cells from the grid's first "
                            "node; the limit is 2^20",
                            id, fabs(corners[i][axis]));
    }
  }
  return ISOSLAB_OK;
}

static void survey_part(void *user, uint64_t begin, uint64_t end) {
  survey *task = user;
  const isoslab_distance_job *job = task->job;
  tally sums = {0};
  isoslab_fault unused = {0};
  for (uint64_t triangle = begin; triangle < end; triangle++) {
    double corners[3][3];
    if (check_triangle(job, triangle, corners, &unused) != ISOSLAB_OK) {
      sums.bad_triangle = triangle + 1;
      break;
    }
    for (int i = 0; i < 9; i++)
      sums.leaves_grid |=
          corners[i / 3][i % 3] < 0 || corners[i / 3][i % 3] > (double)(job->dims[i % 3] - 1);
    if (job->is_signed)
      tally_closure(&sums, corners);
  }
  task->parts[begin / task->grain] = sums;
}

/* By the divergence theorem, the area vectors of a closed surface cancel, and their moments are its
 * volume times the identity. That also holds where a vertex lies on another triangle's edge. */
static bool encloses_volume(const tally *sums) {
  bool is_closed = true;
  for (int i = 0; i < 12; i++) {
    double expected = i / 3 == i % 3 + 1 ? sums->moments[1][0] : 0;
    is_closed &= fabs(sums->moments[i / 3][i % 3] - expected) <=
                 1e-6 * (i < 3 ? sums->area : sums->area_reach);
  }
  return is_closed;
}

isoslab_status isoslab_refuse_open_mesh(isoslab_fault *fault) {
  return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                      "the mesh is open, so it has no inside: close its holes, or ask for unsigned "
                      "distances");
}

isoslab_status isoslab_survey_mesh(isoslab_distance_job *job) {
  uint64_t count = job->options.triangle_count;
  survey task = {.job = job, .grain = isoslab_max(isoslab_divide_up(count, PART_COUNT), 1024)};
  isoslab_parallel_for(job->worker->team, count, task.grain, survey_part, &task);
  tally sums = {0};
  for (const tally *part = task.parts; part < task.parts + PART_COUNT; part++) {
    double corners[3][3];
    if (part->bad_triangle)
      return check_triangle(job, part->bad_triangle - 1, corners, &job->context->fault);
    sums.edge_sum += part->edge_sum;
    sums.edge_parity ^= part->edge_parity;
    sums.area += part->area;
    sums.area_reach += part->area_reach;
    sums.leaves_grid |= part->leaves_grid;
    for (int i = 0; i < 12; i++)
      sums.moments[i / 3][i % 3] += part->moments[i / 3][i % 3];
  }
  /* With speeds, the straight way from the mesh to a face says nothing: it may cross a wall. */
  job->survey = (isoslab_mesh_survey){sums.leaves_grid && !job->options.speed,
                                      sums.edge_sum && !sums.edge_parity};
  if (sums.edge_parity && !encloses_volume(&sums))
    return isoslab_refuse_open_mesh(&job->context->fault);
  return ISOSLAB_OK;
}
