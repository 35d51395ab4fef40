/* Gives the points that blocks share the mean of all their cells.
 *
 * Each block posts the points that lie in another block's box, and a hash table gathers them into
 * sites: the copies of one point. For the sites with several copies, each block then posts its
 * cells around them. A cell that two blocks have, as a ghost or otherwise, counts once. */
#include "average/average_job.h"

#include <math.h>

#define NONE UINT64_MAX
/* What the order of a cell's points may change of its centre, as a share of their coordinates. */
#define CENTRE_ROUNDING 0x1p-45
#define HEAVIEST 65536.0

enum { MARK_GRAIN = 1 << 14 };

typedef struct copy {
  double position[3];
  uint64_t point;
  uint32_t rank, block;
  /* The rest is filled on arrival. The first copy stands for its site. */
  uint32_t is_shared;
  uint64_t next_copy, first_cell;
} copy;

typedef struct site_cell {
  double position[3]; /* of the site */
  double centre[3];
  double size; /* see isoslab_outline */
  isoslab_term term;
  uint32_t rank, block, is_duplicate;
  uint64_t next;
} site_cell;

/* Of the blocks of one dimension. */
typedef struct joining {
  isoslab_average_job *job;
  uint32_t dimension;
  double tolerance, bin_size;
  isoslab_list copies, cells, neighbours;
  isoslab_list table; /* the first copy of each site */
  isoslab_list marks; /* a byte for each point of `block` */
  const isoslab_source_block *block;
} joining;

static bool touches(const isoslab_outline *outline, const double *low, const double *high,
                    double tolerance) {
  bool meets = true;
  for (int axis = 0; axis < 3; axis++)
    meets &= low[axis] <= outline->high[axis] + tolerance &&
             high[axis] >= outline->low[axis] - tolerance;
  return meets;
}

void isoslab_list_neighbours(isoslab_average_job *job, size_t block, isoslab_list *neighbours) {
  const isoslab_outline *own = isoslab_list_at(&job->outlines, block);
  neighbours->count = 0;
  for (uint64_t i = 0; i < job->outlines.count; i++) {
    const isoslab_outline *other = isoslab_list_at(&job->outlines, i);
    if (i != block && other->dimension == own->dimension &&
        touches(other, own->low, own->high, fmin(own->tolerance, other->tolerance)))
      isoslab_append(job, neighbours, other);
  }
}

/* ---- Points that may be shared ---- */

/* A volume's point can be shared only where the block's own cells end. */
static bool may_be_on_border(const isoslab_source_block *block, const uint32_t index[3]) {
  uint32_t count = 0;
  for (uint32_t corner = 0; corner < 8; corner++) {
    uint64_t cell =
        isoslab_cell_around(&block->lattice, block->flags, index[0], index[1], index[2], corner);
    count +=
        cell != ISOSLAB_NO_CELL && !(block->flags && block->flags[cell] & ISOSLAB_CELL_DUPLICATE);
  }
  return count > 0 && count < 1U << block->dimension;
}

static void mark_points(void *user, uint64_t begin, uint64_t end) {
  const joining *task = user;
  const isoslab_source_block *block = task->block;
  uint8_t *marks = isoslab_list_at(&task->marks, 0);
  for (uint64_t point = begin; point < end; point++) {
    uint32_t index[3];
    double position[3];
    marks[point] = false;
    if (block->is_volume)
      isoslab_indices_of(block, point, index);
    if (block->is_volume && !may_be_on_border(block, index))
      continue;
    isoslab_place_point(block, point, position);
    for (uint64_t i = 0; i < task->neighbours.count && !marks[point]; i++)
      marks[point] =
          touches(isoslab_list_at(&task->neighbours, i), position, position, task->tolerance);
  }
}

static isoslab_status poll(const isoslab_average_job *job) {
  isoslab_worker *worker = job->context->workers;
  if (isoslab_progress(worker, ISOSLAB_POLL) != ISOSLAB_OK)
    isoslab_forward_fault(&job->context->fault, &worker->fault);
  return job->context->fault.status;
}

/* The blocks of one rank follow each other among the neighbours. */
static void post_points(joining *task, size_t index) {
  isoslab_average_job *job = task->job;
  const isoslab_source_block *block = task->block = &job->blocks[index];
  isoslab_list_neighbours(job, index, &task->neighbours);
  if (task->neighbours.count == 0 || !isoslab_reserve(job, &task->marks, block->point_count) ||
      poll(job) != ISOSLAB_OK)
    return;
  isoslab_parallel_for(job->context->workers->team, block->point_count, MARK_GRAIN, mark_points,
                       task);
  const uint8_t *marks = isoslab_list_at(&task->marks, 0);
  for (uint64_t point = 0; point < block->point_count; point++) {
    if (!marks[point])
      continue;
    copy found = {.point = point, .rank = (uint32_t)job->ranks.rank, .block = (uint32_t)index};
    isoslab_place_point(block, point, found.position);
    isoslab_post(job, found.rank, &found, sizeof found);
    uint32_t latest = found.rank;
    for (uint64_t i = 0; i < task->neighbours.count; i++) {
      const isoslab_outline *other = isoslab_list_at(&task->neighbours, i);
      if (other->rank != latest && touches(other, found.position, found.position, task->tolerance))
        isoslab_post(job, latest = other->rank, &found, sizeof found);
    }
  }
}

/* ---- Sites ---- */

static copy *copy_at(const joining *task, uint64_t index) {
  return index == NONE ? NULL : isoslab_list_at(&task->copies, index);
}

/* The offset keeps the bins' edges away from round coordinates. */
static uint64_t bin_of(const joining *task, double coordinate) {
  return (uint64_t)(int64_t)floor(coordinate / task->bin_size + 0.37);
}

static uint64_t slot_of(const joining *task, const uint64_t bins[3]) {
  uint64_t hash = 0;
  for (int axis = 0; axis < 3; axis++) {
    hash = (hash ^ bins[axis]) * UINT64_C(0x9E3779B97F4A7C15);
    hash ^= hash >> 29;
  }
  return hash & (task->table.count - 1);
}

static bool is_near(const double *a, const double *b, double tolerance) {
  return fabs(a[0] - b[0]) <= tolerance && fabs(a[1] - b[1]) <= tolerance &&
         fabs(a[2] - b[2]) <= tolerance;
}

/* Looks in each bin that is within the tolerance, which is mostly one. */
static copy *find_site(const joining *task, const double *position) {
  const uint64_t *table = isoslab_list_at(&task->table, 0);
  uint64_t low[3];
  uint32_t straddles = 0;
  for (int axis = 0; axis < 3; axis++) {
    low[axis] = bin_of(task, position[axis] - task->tolerance);
    straddles |= (uint32_t)(low[axis] != bin_of(task, position[axis] + task->tolerance)) << axis;
  }
  for (uint32_t step = 0; step < 8; step++) {
    if (step & ~straddles)
      continue;
    const uint64_t bins[3] = {low[0] + (step & 1), low[1] + (step >> 1 & 1), low[2] + (step >> 2)};
    for (uint64_t slot = slot_of(task, bins); table[slot] != NONE;
         slot = (slot + 1) & (task->table.count - 1)) {
      copy *site = isoslab_list_at(&task->copies, table[slot]);
      if (is_near(site->position, position, task->tolerance))
        return site;
    }
  }
  return NULL;
}

/* A block that has two points in one place means to keep them apart, as on a thin wall. */
static bool is_shared(const joining *task, const copy *site) {
  for (const copy *a = site; a; a = copy_at(task, a->next_copy))
    for (const copy *b = copy_at(task, a->next_copy); b; b = copy_at(task, b->next_copy))
      if (a->rank == b->rank && a->block == b->block)
        return false;
  return site->next_copy != NONE;
}

static void gather_sites(joining *task) {
  uint64_t size = 1;
  while (size <= 2 * task->copies.count)
    size *= 2;
  if (!isoslab_reserve(task->job, &task->table, size))
    return;
  task->table.count = size;
  uint64_t *table = memset(isoslab_list_at(&task->table, 0), 0xff, size * sizeof *table);
  for (uint64_t i = 0; i < task->copies.count; i++) {
    copy *next = isoslab_list_at(&task->copies, i);
    copy *site = find_site(task, next->position);
    next->first_cell = NONE;
    next->next_copy = site ? site->next_copy : NONE;
    if (site) {
      site->next_copy = i;
      continue;
    }
    const double *at = next->position;
    uint64_t slot =
        slot_of(task, (uint64_t[]){bin_of(task, at[0]), bin_of(task, at[1]), bin_of(task, at[2])});
    while (table[slot] != NONE)
      slot = (slot + 1) & (size - 1);
    table[slot] = i;
  }
  for (uint64_t slot = 0; slot < size; slot++) {
    copy *site = copy_at(task, table[slot]);
    bool is_joined = site && is_shared(task, site);
    for (; is_joined && site; site = copy_at(task, site->next_copy))
      site->is_shared = true;
  }
}

/* ---- The cells around them ---- */

static site_cell describe_cell(const joining *task, uint64_t cell) {
  const isoslab_source_block *block = task->block;
  size_t index = (size_t)(block - task->job->blocks);
  site_cell found;
  memset(&found, 0, sizeof found);
  found.size = ((const isoslab_outline *)isoslab_list_at(&task->job->outlines, index))->cell_size;
  found.term = isoslab_cell_term(block, cell);
  found.rank = (uint32_t)task->job->ranks.rank;
  found.block = (uint32_t)index;
  found.is_duplicate = block->flags && block->flags[cell] & ISOSLAB_CELL_DUPLICATE;
  return found;
}

static void add_to_centre(const joining *task, uint64_t point, uint64_t count, site_cell *cell) {
  double position[3];
  isoslab_place_point(task->block, point, position);
  for (int axis = 0; axis < 3; axis++)
    cell->centre[axis] += position[axis] / (double)count;
}

/* Once to each rank that has a copy of the point. Those of one rank follow each other, but for the
 * first copy. */
static void post_cell(const joining *task, uint64_t point, site_cell *cell) {
  isoslab_place_point(task->block, point, cell->position);
  const copy *site = find_site(task, cell->position);
  uint32_t latest = site->rank;
  isoslab_post(task->job, latest, cell, sizeof *cell);
  for (const copy *other = site; other; other = copy_at(task, other->next_copy))
    if (other->rank != latest && other->rank != site->rank)
      isoslab_post(task->job, latest = other->rank, cell, sizeof *cell);
}

static void post_volume_cells(const joining *task, uint64_t point) {
  const isoslab_source_block *block = task->block;
  uint32_t index[3];
  isoslab_indices_of(block, point, index);
  for (uint32_t corner = 0; corner < 8; corner++) {
    uint64_t cell =
        isoslab_cell_around(&block->lattice, block->flags, index[0], index[1], index[2], corner);
    if (cell == ISOSLAB_NO_CELL)
      continue;
    site_cell found = describe_cell(task, cell);
    for (uint32_t other = 0; other < 8; other++) {
      uint32_t at[3];
      for (int axis = 0; axis < 3; axis++)
        at[axis] = index[axis] - (corner >> axis & 1) +
                   (other >> axis & 1 && block->volume.dims[axis] > 1);
      add_to_centre(task, isoslab_point_of(block, at), 8, &found);
    }
    post_cell(task, point, &found);
  }
}

static void post_grid_cells(const joining *task, const uint8_t *marks) {
  const isoslab_source_block *block = task->block;
  const isoslab_unstructured *grid = &block->grid;
  for (uint64_t cell = 0; cell < block->cell_count; cell++) {
    uint64_t first = isoslab_first_corner(grid, cell), end = isoslab_first_corner(grid, cell + 1);
    uint8_t is_marked = 0;
    for (uint64_t at = first; at < end; at++)
      is_marked |= marks[isoslab_grid_index(grid, grid->connectivity, at)];
    if (!is_marked || (block->flags && block->flags[cell] & ISOSLAB_LEAVES_CELL_OUT))
      continue;
    site_cell found = describe_cell(task, cell);
    for (uint64_t at = first; at < end; at++)
      add_to_centre(task, isoslab_grid_index(grid, grid->connectivity, at), end - first, &found);
    for (uint64_t at = first; at < end; at++) {
      uint64_t point = isoslab_grid_index(grid, grid->connectivity, at);
      if (marks[point])
        post_cell(task, point, &found);
    }
  }
}

/* This rank's copies come first, by block. */
static void post_cells(joining *task, uint64_t own_count) {
  for (uint64_t i = 0; i < own_count && poll(task->job) == ISOSLAB_OK;) {
    uint32_t index = ((const copy *)isoslab_list_at(&task->copies, i))->block;
    const isoslab_source_block *block = task->block = &task->job->blocks[index];
    uint8_t *marks = isoslab_list_at(&task->marks, 0);
    memset(marks, 0, block->is_volume ? 0 : block->point_count);
    for (; i < own_count; i++) {
      const copy *own = isoslab_list_at(&task->copies, i);
      if (own->block != index)
        break;
      marks[own->point] = (uint8_t)own->is_shared;
      if (own->is_shared && block->is_volume)
        post_volume_cells(task, own->point);
    }
    if (!block->is_volume)
      post_grid_cells(task, marks);
  }
}

/* ---- Their mean ---- */

static site_cell *cell_at(const joining *task, uint64_t index) {
  return index == NONE ? NULL : isoslab_list_at(&task->cells, index);
}

/* The cells' length is no measure here: those of a boundary layer are far thinner. */
static bool are_one_cell(const joining *task, const site_cell *a, const site_cell *b) {
  double reach = 0;
  for (int axis = 0; axis < 3; axis++)
    reach += fabs(a->centre[axis]) + fabs(a->position[axis]);
  return (a->rank != b->rank || a->block != b->block) &&
         is_near(a->centre, b->centre, 2 * task->tolerance + CENTRE_ROUNDING * reach);
}

/* Adds a cell to its site, unless it is there. Blocks that give one cell two values are not
 * neighbours but lie on top of each other, and their site is not joined. */
static void file_cell(const joining *task, uint64_t index) {
  site_cell *cell = isoslab_list_at(&task->cells, index);
  copy *site = find_site(task, cell->position);
  for (const site_cell *other = site ? cell_at(task, site->first_cell) : NULL; other;
       other = cell_at(task, other->next)) {
    if (!are_one_cell(task, cell, other))
      continue;
    const isoslab_term a = cell->term, b = other->term;
    if (!cell->is_duplicate &&
        (a.digits != b.digits || a.exponent != b.exponent || a.is_negative != b.is_negative))
      site->is_shared = false;
    return;
  }
  if (site) {
    cell->next = site->first_cell;
    site->first_cell = index;
  }
}

/* The centre of a finer cell is nearer, and weighs more by as much. On a flat seam between levels,
 * the mean is then exact for a linear field. */
static uint32_t weight_of(const site_cell *cell, double largest_size) {
  return cell->size > 0 ? (uint32_t)fmin(round(largest_size / cell->size), HEAVIEST) : 1;
}

static void settle(const joining *task, const copy *site) {
  const site_cell *first = cell_at(task, site->first_cell);
  double largest = 0;
  for (const site_cell *cell = first; cell; cell = cell_at(task, cell->next))
    largest = fmax(largest, cell->size);
  isoslab_tally tally = {0};
  for (const site_cell *cell = first; cell; cell = cell_at(task, cell->next))
    isoslab_count_term(&tally, cell->term, weight_of(cell, largest));
  for (const site_cell *cell = first; cell; cell = cell_at(task, cell->next))
    isoslab_add_term(&tally, cell->term, weight_of(cell, largest));
  for (const copy *own = site; own; own = copy_at(task, own->next_copy)) {
    if (own->rank != (uint32_t)task->job->ranks.rank)
      continue;
    const isoslab_source_block *block = &task->job->blocks[own->block];
    isoslab_store_mean(block->type, tally, block->averages, own->point);
  }
}

static isoslab_status join(joining *task) {
  isoslab_average_job *job = task->job;
  for (size_t i = 0; i < job->block_count; i++)
    if (job->blocks[i].dimension == task->dimension)
      post_points(task, i);
  uint64_t own_count = job->outboxes[job->ranks.rank].count;
  ISOSLAB_TRY(isoslab_deliver(job, &task->copies));
  gather_sites(task);
  post_cells(task, own_count);
  ISOSLAB_TRY(isoslab_deliver(job, &task->cells));
  for (uint32_t duplicates = 0; duplicates < 2; duplicates++)
    for (uint64_t i = 0; i < task->cells.count; i++)
      if (((const site_cell *)isoslab_list_at(&task->cells, i))->is_duplicate == duplicates)
        file_cell(task, i);
  for (uint64_t i = 0; i < own_count; i++) {
    const copy *site = isoslab_list_at(&task->copies, i);
    if (site->is_shared && site->first_cell != NONE)
      settle(task, site);
  }
  return ISOSLAB_OK;
}

static isoslab_status join_dimension(isoslab_average_job *job, uint32_t dimension) {
  joining task = {.job = job,
                  .dimension = dimension,
                  .tolerance = INFINITY,
                  .copies = ISOSLAB_LIST_OF(copy),
                  .cells = ISOSLAB_LIST_OF(site_cell),
                  .neighbours = ISOSLAB_LIST_OF(isoslab_outline),
                  .table = ISOSLAB_LIST_OF(uint64_t),
                  .marks = ISOSLAB_LIST_OF(uint8_t)};
  double reach = 0x1p-900;
  uint64_t block_count = 0;
  for (uint64_t i = 0; i < job->outlines.count; i++) {
    const isoslab_outline *outline = isoslab_list_at(&job->outlines, i);
    if (outline->dimension != dimension || outline->low[0] > outline->high[0])
      continue;
    block_count++;
    task.tolerance = fmin(task.tolerance, outline->tolerance);
    for (int axis = 0; axis < 3; axis++)
      reach = fmax(reach, fmax(-outline->low[axis], outline->high[axis]));
  }
  task.bin_size = fmax(64 * task.tolerance, 0x1p-50 * reach);
  isoslab_status status = block_count > 1 ? join(&task) : ISOSLAB_OK;
  isoslab_list *lists[] = {&task.copies, &task.cells, &task.neighbours, &task.table, &task.marks};
  for (size_t i = 0; i < sizeof lists / sizeof(void *); i++)
    isoslab_clear_list(job, lists[i]);
  return status;
}

isoslab_status isoslab_join_blocks(isoslab_average_job *job) {
  for (uint32_t dimension = 0; dimension <= 3; dimension++)
    ISOSLAB_TRY(join_dimension(job, dimension));
  return ISOSLAB_OK;
}
