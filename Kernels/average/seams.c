/* Keeps the coarse faces, and moves a fine surface's points in them onto the coarse surface. */
#include "average/average_job.h"
#include "volume/plane.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* Sorted by block, axis, plane, and then the two other coordinates. */
struct isoslab_seams {
  size_t count;
  isoslab_coarse_face faces[];
};

/* Where a face stands in that order. */
typedef struct place {
  double keys[5];
} place;

static place place_of(const isoslab_coarse_face *face) {
  uint32_t axis = face->axis;
  return (place){
      {face->block, axis, face->low[axis], face->low[(axis + 1) % 3], face->low[(axis + 2) % 3]}};
}

static int compare_places(place a, place b) {
  for (int i = 0; i < 5; i++)
    if (a.keys[i] != b.keys[i])
      return a.keys[i] < b.keys[i] ? -1 : 1;
  return 0;
}

static int compare_faces(const void *a, const void *b) {
  return compare_places(place_of(a), place_of(b));
}

/* Under marching tetrahedra both surfaces are straight between the same points already. */
isoslab_status isoslab_keep_seams(const isoslab_average_job *job, const isoslab_list *faces,
                                  isoslab_seams **seams) {
  if (faces->count == 0 || job->method == ISOSLAB_MARCHING_TETRAHEDRA)
    return ISOSLAB_OK;
  size_t size = faces->count * faces->element_size;
  if (!(*seams = malloc(sizeof **seams + size)))
    return isoslab_out_of_memory(&job->context->fault, size);
  (*seams)->count = faces->count;
  memcpy((*seams)->faces, isoslab_list_at(faces, 0), size);
  qsort((*seams)->faces, faces->count, faces->element_size, compare_faces);
  return ISOSLAB_OK;
}

void isoslab_seams_destroy(isoslab_seams *seams) {
  free(seams);
}

/* Of faces [low, high), the first that is not before the place. */
static size_t find_face(const isoslab_seams *seams, size_t low, size_t high, place wanted) {
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (compare_places(place_of(&seams->faces[middle]), wanted) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* A position within a face, from 0 to 1 along both of its axes. */
typedef struct spot {
  double u, v;
} spot;

static double squared_distance(spot a, spot b) {
  return (a.u - b.u) * (a.u - b.u) + (a.v - b.v) * (a.v - b.v);
}

static spot nearest_between(spot from, spot to, spot at) {
  double along = ((at.u - from.u) * (to.u - from.u) + (at.v - from.v) * (to.v - from.v)) /
                 squared_distance(from, to);
  along = along > 0 ? fmin(along, 1) : 0;
  return (spot){from.u + along * (to.u - from.u), from.v + along * (to.v - from.v)};
}

/* Goes round the face. Marching cubes joins the crossing where that leaves the inside to the one
 * where it last came in. A spot on the face's border goes to a crossing. False if there is none. */
static bool move_to_contour(const isoslab_coarse_face *face, double isovalue, bool is_on_border,
                            spot *at) {
  static const int ring[4] = {0, 1, 3, 2};
  spot entry = {0, 0}, best = *at;
  double least = INFINITY;
  bool has_entered = false;
  for (int edge = 0; edge < 8; edge++) {
    int from = ring[edge % 4], to = ring[(edge + 1) % 4];
    bool enters = face->values[to] >= isovalue;
    if (enters == (face->values[from] >= isovalue))
      continue;
    int low = from & to, high = from | to;
    double share = (isovalue - face->values[low]) / (face->values[high] - face->values[low]);
    spot crossing = {high - low == 1 ? share : low & 1, high - low == 2 ? share : low >> 1};
    spot near =
        is_on_border || enters || !has_entered ? crossing : nearest_between(entry, crossing, *at);
    if (squared_distance(near, *at) < least) {
      least = squared_distance(near, *at);
      best = near;
    }
    entry = enters ? crossing : entry;
    has_entered |= enters;
  }
  *at = best;
  return least < INFINITY;
}

typedef struct closing {
  const isoslab_seams *seams;
  size_t block;
  const double *isovalues;
  size_t isovalue_count;
  double rounding; /* of a coordinate */
} closing;

static bool move_in_face(const closing *task, const isoslab_coarse_face *face, double *position) {
  double shares[2];
  bool is_on_border = false;
  for (uint32_t i = 0; i < 2; i++) {
    uint32_t axis = (face->axis + 1 + i) % 3;
    double from_low = position[axis] - face->low[axis], to_high = face->high[axis] - position[axis];
    if (!(fmin(from_low, to_high) >= -task->rounding && face->high[axis] > face->low[axis]))
      return false;
    is_on_border |= fmin(from_low, to_high) <= task->rounding;
    shares[i] = from_low / (face->high[axis] - face->low[axis]);
  }
  double value = isoslab_face_value(face, ISOSLAB_MARCHING_CUBES, shares[0], shares[1]);
  double isovalue = task->isovalues[0];
  for (size_t i = 1; i < task->isovalue_count; i++)
    if (fabs(task->isovalues[i] - value) < fabs(isovalue - value))
      isovalue = task->isovalues[i];
  spot at = {shares[0], shares[1]};
  if (!move_to_contour(face, isovalue, is_on_border, &at))
    return false;
  for (uint32_t i = 0; i < 2; i++) {
    uint32_t axis = (face->axis + 1 + i) % 3;
    position[axis] = face->low[axis] + (i ? at.v : at.u) * (face->high[axis] - face->low[axis]);
  }
  return true;
}

/* Faces [begin, end) are the block's. */
static bool move_point(const closing *task, size_t begin, size_t end, double widest,
                       double *position) {
  const isoslab_seams *seams = task->seams;
  for (uint32_t axis = 0; axis < 3; axis++) {
    double u = position[(axis + 1) % 3], v = position[(axis + 2) % 3];
    place next = {
        {(double)task->block, axis, position[axis] - task->rounding, -INFINITY, -INFINITY}};
    for (size_t i = find_face(seams, begin, end, next); i < end;) {
      next = place_of(&seams->faces[i]);
      if (next.keys[1] != axis || next.keys[2] > position[axis] + task->rounding)
        break;
      /* Skips to the next face that can hold the point. */
      if (next.keys[3] < u - widest || next.keys[3] > u + task->rounding) {
        next.keys[3] = next.keys[3] < u ? u - widest : INFINITY;
        next.keys[4] = -INFINITY;
      } else if (next.keys[4] < v - widest || next.keys[4] > v + task->rounding) {
        next.keys[4] = next.keys[4] < v ? v - widest : INFINITY;
      } else if (move_in_face(task, &seams->faces[i], position)) {
        return true;
      }
      i = find_face(seams, i + 1, end, next);
    }
  }
  return false;
}

uint64_t isoslab_close_seams(const isoslab_seams *seams, size_t block, const double *isovalues,
                             size_t isovalue_count, void *points, isoslab_type point_type,
                             uint64_t point_count) {
  bool is_double = point_type == ISOSLAB_FLOAT64;
  if (!seams || !isovalues || isovalue_count == 0 || !points ||
      (!is_double && point_type != ISOSLAB_FLOAT32))
    return 0;
  size_t begin = find_face(seams, 0, seams->count, (place){{(double)block, -1}});
  size_t end = find_face(seams, begin, seams->count, (place){{(double)block + 1, -1}});
  double reach = 0, widest = 0;
  for (const isoslab_coarse_face *face = seams->faces + begin; face < seams->faces + end; face++) {
    for (int axis = 0; axis < 3; axis++) {
      reach = fmax(reach, fmax(-face->low[axis], face->high[axis]));
      widest = fmax(widest, face->high[axis] - face->low[axis]);
    }
  }
  /* Origins that were once floats are allowed for, as far as that is slight. */
  const closing task = {seams, block, isovalues, isovalue_count,
                        fmax(4 * (is_double ? DBL_EPSILON : FLT_EPSILON) * reach,
                             fmin(4 * FLT_EPSILON * reach, 1e-3 * widest))};
  uint64_t moved_count = 0;
  for (uint64_t point = 0; point < point_count && begin < end; point++) {
    double position[3];
    for (int axis = 0; axis < 3; axis++)
      position[axis] = isoslab_coordinate_at(points, is_double, 3 * point + axis);
    if (!move_point(&task, begin, end, widest + task.rounding, position))
      continue;
    moved_count++;
    for (int axis = 0; axis < 3; axis++) {
      if (is_double)
        ((double *)points)[3 * point + axis] = position[axis];
      else
        ((float *)points)[3 * point + axis] = (float)position[axis];
    }
  }
  return moved_count;
}
