/* Finds the weights of a shell whose faces do not say where its inside is. The order of the
 * faces around each edge tells which sides of patches bound the same cell of space. All cells
 * but the outer one are solid, unless their faces were written as those of a cavity. */
#include "distance/solid.h"

static isoslab_cell *cell_at(const isoslab_solid *solid, uint64_t side) {
  return &solid->patches[side / 2].cells[side % 2];
}

static uint64_t root_of(const isoslab_solid *solid, uint64_t side) {
  while (cell_at(solid, side)->parent != side)
    side = cell_at(solid, side)->parent = cell_at(solid, cell_at(solid, side)->parent)->parent;
  return side;
}

static isoslab_cell *cell_beside(const isoslab_solid *solid, const isoslab_patch *patch, int side) {
  return cell_at(solid, root_of(solid, 2 * (uint64_t)(patch - solid->patches) + side));
}

/* Gives the edge's direction, and the face's area vector as if it went that way. */
static void locate_half_edge(const isoslab_solid *solid, const isoslab_half_edge *half_edge,
                             double along[3], double vector[3]) {
  const uint32_t *vertices = solid->faces[half_edge->face].vertices;
  double corners[3][3], sorted[3][3];
  isoslab_locate_corners(solid->job, half_edge->face, corners);
  for (int i = 0; i < 3; i++) {
    int place = vertices[i] == half_edge->low ? 0 : vertices[i] == half_edge->high ? 1 : 2;
    memcpy(sorted[place], corners[i], sizeof *sorted);
  }
  isoslab_area_vector(sorted, vector);
  for (int axis = 0; axis < 3; axis++)
    along[axis] = sorted[1][axis] - sorted[0][axis];
}

/* Goes counter-clockwise about the edge. A face that runs along the edge then has the next face
 * in front of it. */
static void join_around(isoslab_solid *solid, isoslab_half_edge *half_edges, uint64_t count) {
  double along[3], first[3], vector[3], sine[3];
  locate_half_edge(solid, half_edges, along, first);
  for (uint64_t i = 0; i < count && count > 2; i++) {
    locate_half_edge(solid, &half_edges[i], along, vector);
    isoslab_cross(first, vector, sine);
    double angle = atan2(isoslab_dot(sine, along),
                         isoslab_dot(first, vector) * sqrt(isoslab_dot(along, along)));
    half_edges[i].rank = (uint32_t)((angle + 4) * 0x1p28);
  }
  isoslab_sort_half_edges(half_edges, count);
  for (uint64_t i = 0; i < count; i++) {
    const isoslab_half_edge *from = &half_edges[i], *to = &half_edges[(i + 1) % count];
    uint64_t ahead =
        UINT64_C(2) * solid->faces[from->face].patch + (isoslab_patch_direction(solid, from) < 0);
    uint64_t behind =
        UINT64_C(2) * solid->faces[to->face].patch + (isoslab_patch_direction(solid, to) > 0);
    behind = root_of(solid, behind);
    cell_at(solid, root_of(solid, ahead))->parent = behind;
  }
}

static bool is_solid(const isoslab_cell *cell, const isoslab_cell *outside) {
  double vote = outside->vote > 0 ? -cell->vote : cell->vote;
  return cell != outside && (cell->is_beside_outside || vote > -cell->area / 2);
}

static void weigh_shell(const isoslab_solid *solid, isoslab_patch *shell) {
  ISOSLAB_FOR_EACH_PATCH(solid, shell, patch) {
    /* The shell is open, one-sided like a Moebius strip, or passes through itself. */
    if (cell_beside(solid, patch, 0) == cell_beside(solid, patch, 1))
      return;
    for (int side = 0; side < 2; side++) {
      isoslab_cell *cell = cell_beside(solid, patch, side);
      cell->volume += side ? patch->volume : -patch->volume;
      cell->vote += side ? patch->vote : -patch->vote;
      cell->area += patch->area;
    }
  }
  const isoslab_cell *outside = cell_beside(solid, shell, 0);
  ISOSLAB_FOR_EACH_PATCH(solid, shell, patch) {
    for (int side = 0; side < 2; side++)
      if (cell_beside(solid, patch, side)->volume < outside->volume)
        outside = cell_beside(solid, patch, side);
  }
  ISOSLAB_FOR_EACH_PATCH(solid, shell, patch) {
    for (int side = 0; side < 2; side++)
      cell_beside(solid, patch, side)->is_beside_outside |=
          cell_beside(solid, patch, !side) == outside;
  }
  ISOSLAB_FOR_EACH_PATCH(solid, shell, patch) {
    patch->weight = is_solid(cell_beside(solid, patch, 1), outside) -
                    is_solid(cell_beside(solid, patch, 0), outside);
  }
  shell->is_unbalanced = false;
}

void isoslab_weigh_by_cells(isoslab_solid *solid) {
  for (uint64_t side = 0; side < UINT64_C(2) * solid->patch_count; side++)
    cell_at(solid, side)->parent = side;
  ISOSLAB_FOR_EACH_EDGE(solid, first, end) {
    if (solid->patches[isoslab_patch_at(solid, first)->shell].wants_cells)
      join_around(solid, solid->half_edges + first, end - first);
  }
  for (uint32_t i = 0; i < solid->patch_count; i++)
    if (solid->patches[i].wants_cells)
      weigh_shell(solid, &solid->patches[i]);
}
