/* The reference back end: floods the pores of two slices at a time, voxel by voxel, on one thread.
 * It shares the area of a cell and the joiner with the others, and none of their bit tricks. */
#include "measure/area.h"
#include "measure/components.h"
#include "measure/runs.h"

#include <math.h>
#include <stdlib.h>

enum {
  BLOCK_KINDS = ISOSLAB_SEARCH_COUNTED,
  BLOCK_LABELS = ISOSLAB_SEARCH_ROW_RUNS,
  BLOCK_STACK = ISOSLAB_SEARCH_ROW_PARTS
};
enum { UNCOUNTED, SOLID, PORE };
#define UNLABELLED UINT32_MAX

typedef struct flood {
  const isoslab_segmenter *segmenter;
  const isoslab_cell_tables *tables;
  isoslab_cell_counts *cells;
  const void *samples;
  int nx, ny, nz;  /* of the slices held */
  int first_slice; /* within the volume */
  int repeated;    /* slices that the slab before has counted */
  uint8_t *kinds;  /* these three have an element for each voxel */
  uint32_t *labels, *stack;
  isoslab_part *parts;
} flood;

#define FOR_EACH_VOXEL(slab)                                                                       \
  for (int z = 0; z < (slab)->nz; z++)                                                             \
    for (int y = 0; y < (slab)->ny; y++)                                                           \
      for (int x = 0; x < (slab)->nx; x++)

void isoslab_state_flood_needs(const isoslab_component_search *search, uint64_t slice_count,
                               isoslab_needs *needs) {
  const isoslab_pore_rule *pore_rule = &search->segmenter.pore_rule;
  uint64_t voxels = 2 * isoslab_slice_voxels(pore_rule),
           runs = 2 * isoslab_most_slice_runs(pore_rule);
  needs->is_impossible |= slice_count > 1;
  needs->blocks[ISOSLAB_SEARCH_PORES] = isoslab_plane_size(pore_rule, 2);
  needs->blocks[BLOCK_KINDS] = voxels;
  needs->blocks[BLOCK_LABELS] = needs->blocks[BLOCK_STACK] = voxels * sizeof(uint32_t);
  needs->blocks[ISOSLAB_SEARCH_PARENTS] = runs * sizeof(uint32_t);
  needs->blocks[ISOSLAB_SEARCH_PARTS] = runs * sizeof(isoslab_part);
}

static uint32_t index_of(const flood *slab, int x, int y, int z) {
  return ((uint32_t)z * slab->ny + y) * slab->nx + x;
}

static int kind_at(const flood *slab, int x, int y, int z) {
  bool is_held = x >= 0 && x < slab->nx && y >= 0 && y < slab->ny && z >= 0 && z < slab->nz;
  return is_held ? slab->kinds[index_of(slab, x, y, z)] : UNCOUNTED;
}

/* A long double holds every sample, even the 64-bit integers. */
static long double sample_at(const flood *slab, uint32_t at) {
#define SAMPLE_CASE(code, T)                                                                       \
  case code: return ISOSLAB_AT(T, slab->samples, at);
  switch (slab->segmenter->pore_rule.type) { ISOSLAB_ALL_TYPES(SAMPLE_CASE) }
  return NAN;
}

static void find_kinds(const flood *slab) {
  const isoslab_segmenter *segmenter = slab->segmenter;
  FOR_EACH_VOXEL(slab) {
    uint32_t at = index_of(slab, x, y, z);
    long double sample = sample_at(slab, at);
    bool is_pore = (sample >= segmenter->threshold) == (segmenter->phase == ISOSLAB_PHASE_ABOVE);
    bool counts = !isnan(sample) && isoslab_is_shown(segmenter, x, y, slab->first_slice + z);
    slab->kinds[at] = !counts ? UNCOUNTED : is_pore ? PORE : SOLID;
    slab->labels[at] = UNLABELLED;
  }
}

static uint64_t touches_of(const flood *slab, int x, int y, int z) {
  const int place[3] = {x, y, slab->first_slice + z};
  const int lengths[3] = {slab->nx, slab->ny, (int)slab->segmenter->pore_rule.nz};
  uint64_t touches = 0;
  for (int face = 0; face < 6; face++) {
    int axis = face / 2, step = face % 2 ? 1 : -1, next[3] = {x, y, z};
    next[axis] += step;
    if (!slab->segmenter->pore_rule.strides[axis])
      continue;
    if (place[axis] + step < 0 || place[axis] + step == lengths[axis])
      touches |= ISOSLAB_TOUCHES_OUTSIDE | 1u << face;
    else if (next[2] >= 0 && next[2] < slab->nz &&
             kind_at(slab, next[0], next[1], next[2]) == UNCOUNTED)
      touches |= ISOSLAB_TOUCHES_OUTSIDE;
  }
  return touches << ISOSLAB_TOUCH_SHIFT;
}

static void fill_part(const flood *slab, uint32_t seed, uint32_t label) {
  isoslab_part part = {0};
  int reach = slab->segmenter->pore_rule.joins_corners ? 3 : 1;
  slab->labels[slab->stack[0] = seed] = label;
  for (uint32_t height = 1; height > 0;) {
    uint32_t at = slab->stack[--height];
    int x = at % slab->nx, y = at / slab->nx % slab->ny, z = at / slab->nx / slab->ny;
    part.voxels = (part.voxels + (z >= slab->repeated)) | touches_of(slab, x, y, z);
    for (int dz = -1; dz <= 1; dz++)
      for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
          uint32_t next = index_of(slab, x + dx, y + dy, z + dz);
          if (abs(dx) + abs(dy) + abs(dz) <= reach &&
              !(slab->segmenter->pore_rule.unjoined & isoslab_step_bit(dx, dy, dz)) &&
              kind_at(slab, x + dx, y + dy, z + dz) == PORE && slab->labels[next] == UNLABELLED)
            slab->labels[slab->stack[height++] = next] = label;
        }
  }
  slab->parts[label] = part;
}

/* Which corners of the cell below and before (x, y, z) are of a kind. Corner 7 is that voxel. */
static uint32_t corners_of(const flood *slab, int x, int y, int z, int kind) {
  uint32_t corners = 0;
  for (int c = 0; c < 8; c++)
    corners |= (uint32_t)(kind_at(slab, x - 1 + c % 2, y - 1 + c / 2 % 2, z - 1 + c / 4) == kind)
               << c;
  return corners;
}

/* Counts vertices - edges + faces - cubes, over the elements that end at corner 7. Pores that
 * join by faces are vertices, and an element exists if all its corners are pores. Pores that
 * join by corners are cubes, and an element exists if any cube around it is a pore. */
static int euler_share(uint32_t pores, bool joins_corners) {
  int share = 0;
  for (uint32_t axes = 0; axes < 8 && pores; axes++) {
    uint32_t around = 0;
    for (uint32_t corner = 0; corner < 8; corner++)
      around |= (uint32_t)((corner | axes) == 7) << corner;
    int sign = isoslab_popcount(axes) % 2 ? -1 : 1;
    share += joins_corners ? -sign * ((pores & around) != 0) : sign * ((pores & around) == around);
  }
  return share;
}

/* Across a plane image, both sides of a cell are the same voxels. */
static void add_cell(const flood *slab, int x, int y, int z) {
  const isoslab_pore_rule *pore_rule = &slab->segmenter->pore_rule;
  int dx = pore_rule->strides[0] > 0, dy = pore_rule->strides[1] > 0,
      dz = pore_rule->strides[2] > 0;
  uint32_t pores = 0;
  for (int c = 0; c < 8; c++) {
    int kind = kind_at(slab, c & 1 ? x : x - dx, c & 2 ? y : y - dy, c & 4 ? z : z - dz);
    if (kind == UNCOUNTED)
      return;
    pores |= (uint32_t)(kind == PORE) << c;
  }
  if (pores == 0 || pores == 255)
    return;
  uint32_t at = index_of(slab, x - dx, y - dy, z - dz);
  uint32_t label = slab->labels[at + isoslab_corner_offset(pore_rule, isoslab_lowest_bit(pores))];
  isoslab_add_cell(pore_rule, slab->samples, slab->tables, at,
                   slab->segmenter->phase == ISOSLAB_PHASE_ABOVE ? pores : pores ^ 255,
                   &slab->parts[label].areas, slab->cells);
}

/* Visits the cells that end in the slab's own slice, and past the volume's ends. Gives its share of
 * the Euler number. */
static int visit_cells(const flood *slab) {
  bool is_last = slab->first_slice + slab->nz == (int)slab->segmenter->pore_rule.nz;
  int euler = 0;
  for (int z = slab->repeated; z < slab->nz + is_last; z++)
    for (int y = 0; y <= slab->ny; y++)
      for (int x = 0; x <= slab->nx; x++) {
        uint32_t pores = corners_of(slab, x, y, z, PORE);
        euler += euler_share(pores, slab->segmenter->pore_rule.joins_corners);
        if (pores && slab->segmenter->pore_rule.with_area)
          add_cell(slab, x, y, z);
      }
  return euler;
}

isoslab_status isoslab_flood_slab(isoslab_component_search *search,
                                  const isoslab_slab_visit *visited) {
  const isoslab_pore_rule *pore_rule = &search->segmenter.pore_rule;
  isoslab_slice_counts slice_counts[2] = {{0}};
  const flood slab = {.segmenter = &search->segmenter,
                      .tables = search->tables,
                      .cells = &slice_counts[visited->begin - visited->held_begin].cells,
                      .samples = visited->slices,
                      .nx = (int)pore_rule->nx,
                      .ny = (int)pore_rule->ny,
                      .nz = (int)(visited->held_end - visited->held_begin),
                      .first_slice = (int)visited->held_begin,
                      .repeated = (int)(visited->begin - visited->held_begin),
                      .kinds = (void *)visited->blocks[BLOCK_KINDS]->data,
                      .labels = (void *)visited->blocks[BLOCK_LABELS]->data,
                      .stack = (void *)visited->blocks[BLOCK_STACK]->data,
                      .parts = (void *)visited->blocks[ISOSLAB_SEARCH_PARTS]->data};
  uint64_t *pores = (void *)visited->blocks[ISOSLAB_SEARCH_PORES]->data;
  uint32_t *parents = (void *)visited->blocks[ISOSLAB_SEARCH_PARENTS]->data;
  isoslab_labelled_batch batch = {.first_slice = slab.first_slice,
                                  .slice_count = slab.nz,
                                  .repeated_slices = slab.repeated,
                                  .slice_counts = slice_counts,
                                  .pores = pores,
                                  .parents = parents,
                                  .parts = slab.parts};
  memset(pores, 0, isoslab_plane_size(pore_rule, 2));
  find_kinds(&slab);
  FOR_EACH_VOXEL(&slab) {
    uint32_t at = index_of(&slab, x, y, z);
    slice_counts[z].counted += slab.kinds[at] != UNCOUNTED;
    bool is_in_corner =
        isoslab_is_near_end(x, pore_rule->nx) && isoslab_is_near_end(y, pore_rule->ny);
    slice_counts[z].corner_counted += is_in_corner && slab.kinds[at] != UNCOUNTED;
    if (slab.kinds[at] != PORE)
      continue;
    slice_counts[z].pores++;
    slice_counts[z].corner_pores += is_in_corner;
    isoslab_row(pore_rule, pores, z * slab.ny + y)[x / 64] |= UINT64_C(1) << x % 64;
    if (slab.labels[at] == UNLABELLED)
      fill_part(&slab, at, batch.part_count++);
    if (kind_at(&slab, x - 1, y, z) != PORE) {
      parents[batch.run_count++] = ISOSLAB_ROOT | slab.labels[at];
      slice_counts[z].runs++;
    }
  }
  slice_counts[slab.repeated].euler = (uint32_t)visit_cells(&slab);
  return isoslab_join_batch(search, visited, &batch);
}
