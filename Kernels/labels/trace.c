/* Step z lists the cells of layer z that have a corner on the label, and marks the points that
 * their triangles use. That completes slice z, so it emits those points and the triangles of layer
 * z - 1. A point's id is its rank among the marks. */
#include "labels/trace.h"

#include "labels/index_set.h"
#include "labels/islands.h"
#include "volume/inputs.h"

#define HELD_SLICES 4
/* The value of a dropped component, as isoslab_select_components() leaves it. */
#define DROPPED 127
#define LARGEST_PIECE (256 * ISOSLAB_KIB)

/* A mark is 8 * sample + rank, within a slice. */
typedef struct marks {
  isoslab_index_set set;
  uint64_t *word_ids; /* of each word's first mark, counted from the surface's first point */
} marks;

typedef struct scratch {
  uint8_t *samples; /* zero but for the runs that are painted */
  uint8_t *shown;
  isoslab_index_set cells[2]; /* by layer, in turn */
  marks points[3];            /* by slice, in turn */
} scratch;

typedef struct tracer {
  const isoslab_job *job;
  isoslab_builder *builder;
  isoslab_run_list runs;
  isoslab_band *band;     /* if not NULL, it has the samples */
  const int64_t *is_kept; /* for each run; NULL if all are */
  int32_t corner[3];      /* the job's first sample, counted as runs are */
  scratch room;

  uint32_t z;
  isoslab_slab slab;
  isoslab_pass pass;
  isoslab_field field;
  uint64_t point_count; /* of the steps before */
  uint64_t next_mark, next_cell;
  uint32_t next_triangle; /* of that cell */
} tracer;

typedef struct cell {
  uint32_t x, y, z, count;
  uint8_t codes[ISOSLAB_MAX_CAPPED_TRIANGLES][3];
  uint8_t caps[ISOSLAB_MAX_CAPPED_TRIANGLES]; /* 0, or one more than the face */
} cell;

/* ---- Memory ---- */

static void *take(char *base, uint64_t *used, uint64_t size) {
  *used += isoslab_round_up(size, 8);
  return base ? base + *used - isoslab_round_up(size, 8) : NULL;
}

static void lay_out_set(isoslab_index_set *set, char *base, uint64_t *used, uint64_t range) {
  for (int level = 0; level < ISOSLAB_SET_LEVELS; level++)
    set->levels[level] = take(base, used, 8 * isoslab_set_level_length(range, level));
}

/* Gives the size. `base` may be NULL. */
static uint64_t lay_out(scratch *room, char *base, uint64_t slice) {
  uint64_t used = 0;
  room->samples = take(base, &used, HELD_SLICES * slice + 8);
  room->shown = take(base, &used, HELD_SLICES * slice / 8 + 1);
  for (int i = 0; i < 2; i++)
    lay_out_set(&room->cells[i], base, &used, slice);
  for (int i = 0; i < 3; i++)
    lay_out_set(&room->points[i].set, base, &used, 8 * slice);
  /* Only two slices have ids at a time, but taking turns by three is simpler. */
  for (int i = 0; i < 3; i++)
    room->points[i].word_ids = take(base, &used, 8 * isoslab_set_level_length(8 * slice, 0));
  return used;
}

uint64_t isoslab_trace_size(uint64_t slice) {
  return lay_out(&(scratch){0}, NULL, slice);
}

/* ---- Cells, in the job's indices ---- */

/* As borders.h has it. Indices may have wrapped below 0. */
static bool is_solid(const isoslab_job *job, uint32_t x, uint32_t y, uint32_t z) {
  const isoslab_grid *grid = &job->grid;
  if (isoslab_is_beyond(x, grid->ox, grid->wx) || isoslab_is_beyond(y, grid->oy, grid->wy) ||
      isoslab_is_beyond(z, grid->oz, grid->wz))
    return false;
  if (!grid->has_flags || x >= grid->nx - 1 || y >= grid->ny - 1 || z >= job->top)
    return true;
  const uint8_t *flags = job->volume.cell_flags;
  bool is_hidden = flags && flags[isoslab_cell_index(grid, x, y, z)] &
                                (ISOSLAB_CELL_HIDDEN | ISOSLAB_CELL_REFINED);
  for (uint32_t corner = 0; corner < 8 && !is_hidden; corner++)
    is_hidden = isoslab_is_hidden_sample(job, isoslab_sample_index(grid, x, y, z) +
                                                  isoslab_step_offset(grid, corner));
  return !is_hidden;
}

/* Of a sample of the slab. */
static bool is_inside(const tracer *task, uint64_t at) {
  return task->band ? ((const float *)task->field.samples)[at] >= (float)ISOSLAB_LABEL_ISOVALUE
                    : task->room.samples[at] > DROPPED;
}

static void add_codes(cell *own, const uint8_t *codes, uint32_t count, uint32_t cap) {
  memset(own->caps + own->count, (int)cap, count);
  memcpy(own->codes + own->count, codes, count * sizeof *own->codes);
  own->count += count;
}

/* Lists the triangles of the cell at sample `at` of slice z: the surface's, then the caps'. */
static void cut_cell(const tracer *task, uint64_t at, uint32_t z, cell *own) {
  const isoslab_job *job = task->job;
  const isoslab_grid *grid = &job->grid;
  const uint32_t x = own->x = (uint32_t)at % grid->nx, y = own->y = (uint32_t)at / grid->nx;
  own->z = z;
  own->count = 0;
  const uint8_t *flags = job->volume.cell_flags;
  if (!is_solid(job, x, y, z) ||
      (flags && flags[isoslab_cell_index(grid, x, y, z)] & ISOSLAB_CELL_DUPLICATE))
    return;
  at += (z - task->slab.held_begin) * grid->slice;
  uint32_t inside = 0;
  for (uint32_t corner = 0; corner < 8; corner++)
    inside |= (uint32_t)is_inside(task, at + isoslab_step_offset(grid, corner)) << corner;
  add_codes(own, job->table + isoslab_case_start(inside), job->table[inside], 0);
  bool is_deep = !grid->has_flags && x > 0 && x + 2 < grid->nx && y > 0 && y + 2 < grid->ny &&
                 z > 0 && z + 1 < job->top;
  for (uint32_t face = 0; face < 6 && !is_deep; face++) {
    const uint8_t *cap = job->table + isoslab_cap_start(false, face, inside);
    const uint32_t step = face % 2 ? 1 : UINT32_MAX, axis = face / 2;
    if (cap[0] &&
        !is_solid(job, x + step * (axis == 0), y + step * (axis == 1), z + step * (axis == 2)))
      add_codes(own, cap + 1, cap[0], face + 1);
  }
}

/* The marks that hold a corner of a cell's triangle, and its index there. */
static const marks *find_mark(const tracer *task, const cell *own, uint32_t code, uint64_t *mark) {
  *mark = 8 * isoslab_sample_index(&task->job->grid, own->x + (code >> 3 & 1),
                                   own->y + (code >> 4 & 1), 0) +
          (code & 7);
  return &task->room.points[(own->z + (code >> 5)) % 3];
}

/* ---- A step ---- */

static isoslab_label_run run_in_job(const tracer *task, uint64_t index) {
  isoslab_label_run run = isoslab_run_of(&task->runs, index);
  const int32_t *corner = task->corner;
  return (isoslab_label_run){run.begin - corner[0], run.end - corner[0], run.y - corner[1],
                             run.z - corner[2]};
}

static void list_cells(const tracer *task, isoslab_label_run run) {
  const isoslab_grid *grid = &task->job->grid;
  for (int32_t y = run.y - (run.y > 0); y <= run.y && y + 1 < (int32_t)grid->ny; y++)
    for (int32_t x = run.begin - (run.begin > 0); x < run.end && x + 1 < (int32_t)grid->nx; x++)
      isoslab_set_add(&task->room.cells[task->z % 2], (uint64_t)y * grid->nx + (uint64_t)x);
}

/* Paints the slab's runs, from run `first` on. Any value but 0 also lists the layer's cells. */
static void paint(const tracer *task, uint64_t first, uint8_t value) {
  for (uint64_t i = first; i < task->runs.region->run_count; i++) {
    isoslab_label_run run = run_in_job(task, i);
    uint32_t held = (uint32_t)(run.z - task->slab.held_begin);
    if (held >= task->slab.grid.nz)
      return;
    bool is_dropped = value && task->is_kept && !task->is_kept[i];
    memset(task->room.samples + isoslab_sample_index(&task->slab.grid, run.begin, run.y, held),
           is_dropped ? DROPPED : value, (size_t)(run.end - run.begin));
    if (value && !is_dropped && (uint32_t)run.z - task->z < 2 && task->z < task->job->top)
      list_cells(task, run);
  }
}

static void list_filtered_cells(const tracer *task) {
  const isoslab_grid *grid = &task->slab.grid;
  for (uint64_t i = 0; i < task->band->tile_count; i++) {
    const uint32_t left = task->band->tiles[2 * i], top = task->band->tiles[2 * i + 1];
    const uint32_t right = (uint32_t)isoslab_min(left + ISOSLAB_TILE_SIDE, grid->nx);
    for (uint32_t z = grid->first; z <= grid->stop; z++)
      for (uint32_t y = top; y < top + ISOSLAB_TILE_SIDE && y < grid->ny; y++)
        for (uint32_t x = left; x < right; x++)
          if (is_inside(task, isoslab_sample_index(grid, x, y, z)))
            list_cells(task, (isoslab_label_run){(int32_t)x, (int32_t)x + 1, (int32_t)y, 0});
  }
}

#define FOR_EACH_INDEX(index, set)                                                                 \
  for (uint64_t index = isoslab_set_next(set, 0); (index) != ISOSLAB_NO_INDEX;                     \
       (index) = isoslab_set_next(set, (index) + 1))

/* Normals from faces ask which of the cells around a point are shown. */
static void show_cells(const tracer *task, uint32_t z) {
  const isoslab_grid *grid = &task->job->grid;
  FOR_EACH_INDEX(at, &task->room.cells[z % 2]) {
    uint64_t bit = (z - task->slab.held_begin) * grid->slice + at;
    uint8_t *byte = &task->room.shown[bit / 8];
    bool is_shown = is_solid(task->job, at % grid->nx, at / grid->nx, z);
    *byte = (uint8_t)((*byte & ~(1u << bit % 8)) | (unsigned)is_shown << bit % 8);
  }
}

/* Gives the number of the layer's triangles. */
static uint64_t mark_points(const tracer *task) {
  uint64_t count = 0, mark;
  cell own;
  FOR_EACH_INDEX(at, &task->room.cells[task->z % 2]) {
    cut_cell(task, at, task->z, &own);
    for (uint32_t i = 0; i < 3 * own.count; i++) {
      const marks *slice = find_mark(task, &own, own.codes[i / 3][i % 3], &mark);
      isoslab_set_add(&slice->set, mark);
    }
    count += own.count;
  }
  return count;
}

/* Gives the number of the slice's points. */
static uint64_t number_points(const tracer *task) {
  const marks *slice = &task->room.points[task->z % 3];
  uint64_t count = 0;
  FOR_EACH_INDEX(mark, &slice->set) {
    slice->word_ids[mark / 64] = task->point_count + count;
    count += (uint64_t)__builtin_popcountll(slice->set.levels[0][mark / 64]);
    mark |= 63;
  }
  return count;
}

static void emit_point(tracer *task, uint64_t at) {
  const isoslab_job *job = task->job;
  const isoslab_pass *pass = &task->pass;
  uint64_t mark = isoslab_set_next(&task->room.points[task->z % 3].set, task->next_mark);
  task->next_mark = mark + 1;
  uint32_t x = (uint32_t)(mark / 8) % job->grid.nx, y = (uint32_t)(mark / 8) / job->grid.nx;
  uint32_t gaps = 0, held = (uint32_t)(task->z - task->slab.held_begin);
  for (uint32_t back = 0; back < 8; back++)
    gaps |= (uint32_t)!is_solid(job, x - back % 2, y - back / 2 % 2, task->z - back / 4) << back;
  isoslab_origin origin;
  const isoslab_point_outputs outputs = isoslab_outputs_at(job, at, &origin);
  if (job->uses_double)
    isoslab_emit_point_double(&pass->grid, &pass->frame_double, &task->field, false, x, y, held,
                              mark % 8, gaps, &outputs, 0);
  else
    isoslab_emit_point_float(&pass->grid, &pass->frame_float, &task->field, false, x, y, held,
                             mark % 8, gaps, &outputs, 0);
  isoslab_fill_point_arrays(job, task->slab.held_begin, &origin, 1, at);
}

static void emit_triangle(const tracer *task, const cell *own, uint64_t id_base, uint64_t at) {
  void *ids = isoslab_column_at(task->builder, ISOSLAB_COLUMN_TRIANGLES, at);
  for (int i = 0; i < 3; i++) {
    uint64_t mark;
    const marks *slice = find_mark(
        task, own, own->codes[task->next_triangle][task->pass.grid.is_mirrored ? 2 - i : i], &mark);
    uint64_t below = slice->set.levels[0][mark / 64] & isoslab_below(mark % 64);
    isoslab_store_id(ids, task->builder->has_wide_ids, i,
                     id_base + slice->word_ids[mark / 64] + (uint64_t)__builtin_popcountll(below));
  }
  uint64_t index = isoslab_cell_index(&task->job->grid, own->x, own->y, own->z);
  index |= (uint64_t)own->caps[task->next_triangle] << ISOSLAB_FACE_SHIFT;
  isoslab_fill_cell_arrays(task->job, 0, &index, 1, at);
}

/* The builder asks for the runs of a batch in order. */
static void emit(void *user, int kind, const isoslab_element_range *run) {
  tracer *task = user;
  uint64_t at = run->at;
  const uint64_t end = at + run->count;
  while (kind == ISOSLAB_POINTS && at < end)
    emit_point(task, at++);
  if (kind == ISOSLAB_POINTS)
    isoslab_note_point_ranges(task->builder, run->at, run->count);
  while (at < end) {
    cell own;
    task->next_cell = isoslab_set_next(&task->room.cells[(task->z - 1) % 2], task->next_cell);
    cut_cell(task, task->next_cell, task->z - 1, &own);
    for (; task->next_triangle < own.count && at < end; task->next_triangle++)
      emit_triangle(task, &own, run->id_base - task->point_count, at++);
    if (task->next_triangle == own.count) {
      task->next_triangle = 0;
      task->next_cell++;
    }
  }
}

/* *waiting counts the triangles of the layer before, and then those of this one. */
static isoslab_status take_step(tracer *task, isoslab_worker *worker, uint64_t *waiting) {
  const isoslab_job *job = task->job;
  for (uint32_t back = 0; back < 2 && job->grid.has_flags && job->grid.has_face_normals; back++)
    show_cells(task, task->z - back);
  uint64_t triangle_count = mark_points(task), point_count = number_points(task);
  double done = job->share_from + (job->share_to - job->share_from) * task->z / (double)job->top;
  isoslab_mesh_batch batch = {.surface = job->first_surface,
                              .counts = {point_count, *waiting},
                              .reach = point_count,
                              .share_done = job->share_to * (1 - 0x1p-20), /* more may follow */
                              .progress_from = done,
                              .progress_to = done,
                              .emit = emit,
                              .user = task};
  task->next_mark = task->next_cell = task->next_triangle = 0;
  if (point_count + *waiting > 0)
    ISOSLAB_TRY(isoslab_builder_add(task->builder, worker, &batch));
  task->point_count += point_count;
  *waiting = triangle_count;
  isoslab_set_clear(&task->room.cells[(task->z + 1) % 2]);
  isoslab_set_clear(&task->room.points[(task->z + 2) % 3].set);
  return isoslab_progress(worker, done);
}

/* The last step, which has no layer, shares the slab of the one before. */
static int64_t layer_of_step(const tracer *task) {
  return (int64_t)isoslab_min(task->z, task->job->top - 1);
}

static void cut_slab(tracer *task) {
  task->slab = isoslab_cut_slab(task->job, 1, (uint64_t)layer_of_step(task));
  isoslab_set_pass(&task->pass, task->job, &task->slab, ISOSLAB_LABEL_ISOVALUE);
}

/* After the last step, or before some are left out. */
static void clear_points(const tracer *task) {
  for (int i = 0; i < 3; i++)
    isoslab_set_clear(&task->room.points[i].set);
}

static isoslab_status trace_runs(isoslab_worker *worker, void *user) {
  tracer *task = user;
  const uint64_t run_count = task->runs.region->run_count;
  uint64_t first_run = 0, waiting = 0;
  for (task->z = 0; task->z <= task->job->top; task->z++) {
    /* A run matters from the step before its slice to the step after. */
    while (first_run < run_count && run_in_job(task, first_run).z < layer_of_step(task) - 1)
      first_run++;
    int64_t next = first_run < run_count ? run_in_job(task, first_run).z : INT32_MAX;
    if (next > task->z + 1) {
      clear_points(task);
      task->z = (uint32_t)next - 2;
      continue;
    }
    cut_slab(task);
    paint(task, first_run, 255);
    ISOSLAB_TRY(take_step(task, worker, &waiting));
    paint(task, first_run, 0);
  }
  clear_points(task);
  return ISOSLAB_OK;
}

static isoslab_status trace_tiles(isoslab_worker *worker, void *user) {
  tracer *task = user;
  isoslab_band *band = task->band;
  uint64_t waiting = 0;
  for (task->z = 0; task->z <= task->job->top; task->z++) {
    ISOSLAB_TRY(isoslab_band_load(band, worker, layer_of_step(task) / ISOSLAB_BAND_LAYERS));
    if (band->tile_count == 0 && waiting == 0) {
      clear_points(task);
      isoslab_set_clear(&task->room.cells[(task->z + 1) % 2]);
      task->z += ISOSLAB_BAND_LAYERS - 1 - task->z % ISOSLAB_BAND_LAYERS;
      continue;
    }
    cut_slab(task);
    task->field.samples =
        band->values + (task->slab.held_begin - band->first_slice) * task->job->grid.slice;
    if (task->z < task->job->top)
      list_filtered_cells(task);
    ISOSLAB_TRY(take_step(task, worker, &waiting));
  }
  clear_points(task);
  return ISOSLAB_OK;
}

isoslab_status isoslab_trace_label(isoslab_context *context, const isoslab_job *job,
                                   isoslab_builder *builder, const isoslab_region *region,
                                   isoslab_band *band, void *memory, uint64_t scratch_slice) {
  if (job->grid.nx < 2 || job->grid.ny < 2 || job->top < 1)
    return ISOSLAB_OK;
  tracer task = {.job = job, .builder = builder, .band = band, .runs = isoslab_runs_of(region)};
  for (int axis = 0; axis < 3; axis++)
    task.corner[axis] = (int32_t)(job->volume.start[axis] - job->recipe->source.start[axis]);
  lay_out(&task.room, memory, scratch_slice);
  task.field =
      (isoslab_field){.samples = task.room.samples, .shown = task.room.shown, .table = job->table};
  uint64_t chunk = isoslab_max(isoslab_builder_smallest_chunk(builder),
                               isoslab_min(context->host_allowance / 16, LARGEST_PIECE));
  uint64_t piece_size = isoslab_builder_piece_size(builder, chunk);
  uint64_t words_size = isoslab_selects_components(job->options) ? 8 * region->run_count : 0;
  isoslab_block *words = NULL, *piece = NULL;
  isoslab_status status = isoslab_budgeted_block(context, words_size, job->held_host_bytes, &words);
  if (status == ISOSLAB_OK)
    status = isoslab_budgeted_block(
        context, piece_size, job->held_host_bytes + isoslab_working_cost(words_size), &piece);
  if (status == ISOSLAB_OK && words)
    isoslab_judge_islands(&task.runs, job->options, isoslab_block_data(words));
  task.is_kept = isoslab_block_data(words);
  builder->piece = piece;
  if (status == ISOSLAB_OK)
    status = isoslab_work_on_host(context, band ? trace_tiles : trace_runs, &task);
  isoslab_block_release(words);
  isoslab_block_release(piece);
  context->report.slab_count++;
  return status;
}
