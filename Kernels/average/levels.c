/* Interpolates the points of a fine image that hang on a coarser image's faces.
 *
 * Both sides of such a face then cross its edges in the same places. Levels go from coarse to fine,
 * since a face's corners may themselves hang on a coarser one. */
#include "average/average_job.h"

#include <math.h>

/* Cells of one level differ in size by less than this factor. */
#define LEVEL_STEP 1.01
/* In fine cells: how far a coarse corner may be from a fine point. */
#define ALIGNMENT 1e-2

static double between(double from, double to, double share) {
  return share <= 0 ? from : share >= 1 ? to : from + share * (to - from);
}

/* Linear on two triangles. Marching tetrahedra has a diagonal of its own. Marching cubes keeps the
 * inside corners of an ambiguous face apart, and so does the diagonal with the lower values. */
double isoslab_face_value(const isoslab_coarse_face *face, isoslab_method method, double u,
                          double v) {
  const double *at = face->values;
  if (v <= 0 || v >= 1)
    return v <= 0 ? between(at[0], at[1], u) : between(at[2], at[3], u);
  if (u <= 0 || u >= 1)
    return u <= 0 ? between(at[0], at[2], v) : between(at[1], at[3], v);
  if (method == ISOSLAB_MARCHING_TETRAHEDRA || at[0] + at[3] <= at[1] + at[2])
    return u >= v ? at[0] + u * (at[1] - at[0]) + v * (at[3] - at[1])
                  : at[0] + v * (at[2] - at[0]) + u * (at[3] - at[2]);
  return u + v <= 1 ? at[0] + u * (at[1] - at[0]) + v * (at[2] - at[0])
                    : at[3] + (1 - u) * (at[2] - at[3]) + (1 - v) * (at[1] - at[3]);
}

static double average_at(const isoslab_source_block *block, uint64_t point) {
#define READ_CASE(code, T)                                                                         \
  case code: return (double)ISOSLAB_AT(T, block->averages, point);
  switch (block->type) {
    ISOSLAB_ALL_TYPES(READ_CASE)
  default: return 0;
  }
}

static bool is_own(const isoslab_source_block *block, const uint32_t cell[3]) {
  uint64_t at = isoslab_cell_around(&block->lattice, block->flags, cell[0], cell[1], cell[2], 0);
  return at != ISOSLAB_NO_CELL && !(block->flags && block->flags[at] & ISOSLAB_CELL_DUPLICATE);
}

static isoslab_coarse_face face_of(const isoslab_source_block *block, const uint32_t cell[3],
                                   uint32_t axis, uint32_t side) {
  isoslab_coarse_face face = {.axis = axis};
  uint32_t u = (axis + 1) % 3, v = (axis + 2) % 3;
  for (uint32_t corner = 0; corner < 4; corner++) {
    uint32_t index[3] = {cell[0], cell[1], cell[2]};
    index[axis] += side;
    index[u] += corner & 1 && block->volume.dims[u] > 1;
    index[v] += corner & 2 && block->volume.dims[v] > 1;
    uint64_t point = isoslab_point_of(block, index);
    face.values[corner] = average_at(block, point);
    isoslab_place_point(block, point, corner == 0 ? face.low : face.high);
  }
  return face;
}

/* Whether a block touches the face, and reaches beyond it on that side. */
static bool lies_behind(const isoslab_outline *other, const isoslab_coarse_face *face,
                        uint32_t side) {
  double slack = ALIGNMENT * other->cell_size, plane = face->low[face->axis];
  bool touches =
      side ? other->high[face->axis] > plane + slack : other->low[face->axis] < plane - slack;
  for (int axis = 0; axis < 3; axis++)
    touches &= face->low[axis] <= other->high[axis] + slack &&
               face->high[axis] >= other->low[axis] - slack;
  return touches;
}

static void post_cell_faces(isoslab_average_job *job, const isoslab_source_block *block,
                            const uint32_t cell[3], const isoslab_list *finer) {
  for (uint32_t number = 0; number < 6; number++) {
    uint32_t axis = number / 2, side = number % 2, next[3] = {cell[0], cell[1], cell[2]};
    next[axis] += side ? 1 : UINT32_MAX;
    if (block->volume.dims[axis] == 1 || is_own(block, next))
      continue;
    isoslab_coarse_face face = face_of(block, cell, axis, side);
    for (uint64_t i = 0; i < finer->count; i++) {
      const isoslab_outline *other = isoslab_list_at(finer, i);
      face.block = other->index;
      if (lies_behind(other, &face, side))
        isoslab_post(job, other->rank, &face, sizeof face);
    }
  }
}

static void post_faces(isoslab_average_job *job, size_t index, double size, isoslab_list *finer) {
  const isoslab_source_block *block = &job->blocks[index];
  isoslab_list_neighbours(job, index, finer);
  uint64_t count = 0;
  for (uint64_t i = 0; i < finer->count; i++) {
    const isoslab_outline *other = isoslab_list_at(finer, i);
    if (other->cell_size > 0 && other->cell_size * LEVEL_STEP < size)
      *(isoslab_outline *)isoslab_list_at(finer, count++) = *other;
  }
  finer->count = count;
  uint32_t cell[3];
  for (cell[2] = 0; count > 0 && cell[2] < isoslab_cells_along(block->lattice.nz); cell[2]++)
    for (cell[1] = 0; cell[1] < isoslab_cells_along(block->lattice.ny); cell[1]++)
      for (cell[0] = 0; cell[0] < isoslab_cells_along(block->lattice.nx); cell[0]++)
        if (is_own(block, cell))
          post_cell_faces(job, block, cell, finer);
}

/* The indices of the face's corners in the fine block, which may lie outside it. False if they are
 * not on the block's lattice. */
static bool find_corners(const isoslab_volume *fine, const isoslab_coarse_face *face,
                         int64_t corners[2][3]) {
  for (int i = 0; i < 6; i++) {
    int axis = i % 3;
    double coordinate = i < 3 ? face->low[axis] : face->high[axis];
    double index =
        (coordinate - fine->origin[axis]) / fine->spacing[axis] - (double)fine->start[axis];
    index = fine->dims[axis] == 1 && face->low[axis] == face->high[axis] ? 0 : index;
    if (!(fabs(index - round(index)) <= ALIGNMENT && fabs(index) <= INT32_MAX))
      return false;
    corners[i / 3][axis] = (int64_t)round(index);
  }
  return true;
}

static double share_of(int64_t index, int64_t low, int64_t high) {
  return high > low ? (double)(index - low) / (double)(high - low) : 0;
}

static bool hang_points(const isoslab_average_job *job, const isoslab_coarse_face *face) {
  const isoslab_source_block *block = &job->blocks[face->block];
  int64_t corners[2][3];
  if (!find_corners(&block->volume, face, corners))
    return false;
  const int64_t *low = corners[0], *high = corners[1], *dims = block->volume.dims;
  uint32_t w = face->axis, u = (w + 1) % 3, v = (w + 2) % 3, index[3];
  if (low[w] < 0 || low[w] >= dims[w])
    return false;
  index[w] = (uint32_t)low[w];
  for (int64_t j = low[v] < 0 ? 0 : low[v]; j <= high[v] && j < dims[v]; j++) {
    for (int64_t i = low[u] < 0 ? 0 : low[u]; i <= high[u] && i < dims[u]; i++) {
      double value = isoslab_face_value(face, job->method, share_of(i, low[u], high[u]),
                                        share_of(j, low[v], high[v]));
      /* The mean of one value rounds it to the block's type. */
      isoslab_term term = isoslab_term_at(ISOSLAB_FLOAT64, &value, 0);
      isoslab_tally tally = {0};
      isoslab_count_term(&tally, term, 1);
      isoslab_add_term(&tally, term, 1);
      index[u] = (uint32_t)i;
      index[v] = (uint32_t)j;
      isoslab_store_mean(block->type, tally, block->averages, isoslab_point_of(block, index));
    }
  }
  return true;
}

static double size_of(const isoslab_average_job *job, uint64_t block) {
  return ((const isoslab_outline *)isoslab_list_at(&job->outlines, block))->cell_size;
}

/* The largest size of the level after this one, or 0. */
static double next_level(const isoslab_average_job *job, double size) {
  double next = 0;
  for (uint64_t i = 0; i < job->outlines.count; i++)
    if (size_of(job, i) * LEVEL_STEP < size)
      next = fmax(next, size_of(job, i));
  return next;
}

isoslab_status isoslab_join_levels(isoslab_average_job *job, isoslab_list *faces) {
  isoslab_status status = ISOSLAB_OK;
  for (double size = next_level(job, INFINITY), next;
       status == ISOSLAB_OK && (next = next_level(job, size)) > 0; size = next) {
    isoslab_list finer = ISOSLAB_LIST_OF(isoslab_outline);
    isoslab_list inbox = ISOSLAB_LIST_OF(isoslab_coarse_face);
    for (size_t i = 0; i < job->block_count; i++)
      if (size_of(job, i) > next && size_of(job, i) <= size)
        post_faces(job, i, size, &finer);
    status = isoslab_deliver(job, &inbox);
    for (uint64_t i = 0; i < inbox.count && status == ISOSLAB_OK; i++)
      if (hang_points(job, isoslab_list_at(&inbox, i)))
        isoslab_append(job, faces, isoslab_list_at(&inbox, i));
    isoslab_clear_list(job, &finer);
    isoslab_clear_list(job, &inbox);
  }
  return job->context->fault.status;
}
