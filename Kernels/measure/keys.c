#include "measure/keys.h"

#include "measure/segmenter.h"

enum { BLOCK_SHARES = ISOSLAB_SLICER_BLOCKS, BLOCK_DOWNLOAD };
enum { BUFFER_SHOWN = ISOSLAB_SLICER_BUFFERS, BUFFER_RESULT };

#define MOST_GROUPS 2048
/* Neighbours tend to share a bin, and an increment waits for the one before. So bytes are counted
 * in several tables by turns. */
#define BYTE_TABLES 4

/* Each thread has a share of each slab, with sums of its own that last through the walk. */
typedef struct key_walk {
  isoslab_key_pass *pass;
  isoslab_segmenter segmenter;
  const isoslab_slab_visit *visited;
  uint64_t share_count;
} key_walk;

/* Both passes take the same memory, so a budget that is enough for the first is enough for the
 * second. */
static uint64_t share_size(const key_walk *task) {
  return sizeof(uint64_t) *
         (task->segmenter.pore_rule.type < 2 ? BYTE_TABLES * ISOSLAB_BYTE_BINS : ISOSLAB_BIN_LIMIT);
}

static uint64_t share_count_of(const key_walk *task, const isoslab_worker *worker,
                               uint64_t slice_count) {
  uint64_t voxels = slice_count * isoslab_slice_voxels(&task->segmenter.pore_rule);
  return worker->device->kind != ISOSLAB_DEVICE_CPU
             ? 1
             : isoslab_min(isoslab_divide_up(voxels, 256 * ISOSLAB_KIB),
                           (uint64_t)isoslab_thread_count(worker->context));
}

static void *share_at(const key_walk *task, uint64_t share) {
  return task->visited->blocks[BLOCK_SHARES]->data + share * share_size(task);
}

static void state_needs(void *user, const isoslab_worker *worker, uint64_t slice_count,
                        isoslab_needs *needs) {
  const key_walk *task = user;
  const isoslab_pore_rule *pore_rule = &task->segmenter.pore_rule;
  needs->is_impossible |= !isoslab_can_segment(pore_rule, slice_count);
  needs->blocks[BLOCK_SHARES] = share_count_of(task, worker, slice_count) * share_size(task);
  if (!worker->gpu)
    return;
  needs->buffers[BUFFER_SHOWN] =
      pore_rule->has_flags ? isoslab_plane_size(pore_rule, slice_count) : 0;
  needs->buffers[BUFFER_RESULT] = needs->blocks[BLOCK_DOWNLOAD] =
      sizeof(uint32_t) * (pore_rule->type < 2 ? ISOSLAB_BYTE_BINS : ISOSLAB_BIN_LIMIT);
}

/* `type` is a constant, so each type gets loops of its own. */
ISOSLAB_INLINE void take_row(const isoslab_key_pass *pass, uint32_t type, const void *samples,
                             isoslab_chord chord, const uint8_t *flags, void *share) {
  uint64_t key;
#define FOR_EACH_KEY                                                                               \
  ISOSLAB_UNROLL                                                                                   \
  for (uint32_t x = chord.begin; x < chord.end; x++)                                               \
    if (!(flags && flags[x] & ISOSLAB_POINT_HIDDEN) && isoslab_key_of(type, samples, x, &key))
  if (pass->counts) {
    const isoslab_binning binning = pass->binning;
    uint64_t *counts = share;
    FOR_EACH_KEY {
      counts[isoslab_bin_of(type, &binning, key) +
             (type < 2 ? x % BYTE_TABLES * ISOSLAB_BYTE_BINS : 0)]++;
    }
  } else if (type >= 4) {
    isoslab_key_range found = *(isoslab_key_range *)share;
    FOR_EACH_KEY {
      isoslab_note_key(&found, pass->limits, key);
    }
    *(isoslab_key_range *)share = found;
  }
}

static void take_share(void *user, uint64_t share, uint64_t next_share) {
  const key_walk *task = user;
  const isoslab_pore_rule *pore_rule = &task->segmenter.pore_rule;
  const isoslab_slab_visit *visited = task->visited;
  uint64_t rows = (uint64_t)(visited->end - visited->begin) * pore_rule->ny;
  for (uint64_t row = rows * share / task->share_count; row < rows * next_share / task->share_count;
       row++) {
    isoslab_chord chord =
        isoslab_chord_of(pore_rule->footprint, pore_rule->nx, row % pore_rule->ny);
    const uint8_t *flags =
        isoslab_row_flags(&task->segmenter, visited->begin * pore_rule->ny + row);
#define ROW_CASE(code, T)                                                                          \
  case code:                                                                                       \
    take_row(task->pass, code, (const T *)visited->slices + row * pore_rule->nx, chord, flags,     \
             share_at(task, share));                                                               \
    break;
    switch (pore_rule->type) { ISOSLAB_ALL_TYPES(ROW_CASE) }
  }
}

static void take_plainly(const key_walk *task) {
  const isoslab_pore_rule *pore_rule = &task->segmenter.pore_rule;
  const isoslab_slab_visit *visited = task->visited;
  uint64_t at = 0, key;
  for (int64_t row = visited->begin * pore_rule->ny; row < visited->end * pore_rule->ny; row++)
    for (uint32_t x = 0; x < pore_rule->nx; x++, at++) {
      if (!isoslab_is_shown(&task->segmenter, x, row % pore_rule->ny, row / pore_rule->ny) ||
          !isoslab_key_of(pore_rule->type, visited->slices, at, &key))
        continue;
      if (task->pass->counts)
        ((uint64_t *)share_at(task,
                              0))[isoslab_bin_of(pore_rule->type, &task->pass->binning, key)]++;
      else
        isoslab_note_key(share_at(task, 0), task->pass->limits, key);
    }
}

static isoslab_status take_on_gpu(const key_walk *task) {
  const isoslab_slab_visit *visited = task->visited;
  const isoslab_key_pass *pass = task->pass;
  isoslab_gpu *gpu = visited->worker->gpu;
  void *shown = gpu->buffers[BUFFER_SHOWN].handle, *result = gpu->buffers[BUFFER_RESULT].handle;
  int64_t slice_count = visited->end - visited->begin;
  uint32_t word_count = (uint32_t)(isoslab_plane_size(&task->segmenter.pore_rule, slice_count) / 4);
  uint32_t group_count = isoslab_min(isoslab_divide_up(word_count, ISOSLAB_GROUP), MOST_GROUPS);
  uint32_t item_count = group_count * ISOSLAB_GROUP, bin_count = pass->binning.bin_count;
  isoslab_argument binning = ISOSLAB_ARGUMENT(pass->binning),
                   limits = ISOSLAB_ARGUMENT(pass->limits);
  isoslab_upload_shown(&task->segmenter, gpu, visited->begin, slice_count, shown);
  if (pass->counts)
    isoslab_clear_words(gpu, result, 0, bin_count);
  ISOSLAB_LAUNCH(gpu, pass->counts ? "count_keys" : "find_keys", item_count,
                 ISOSLAB_ARGUMENT(task->segmenter.pore_rule), ISOSLAB_ARGUMENT(word_count),
                 ISOSLAB_ARGUMENT(item_count), ISOSLAB_ARGUMENT(visited->slices),
                 ISOSLAB_ARGUMENT(shown), pass->counts ? binning : limits,
                 ISOSLAB_ARGUMENT(result));
  void *arrived = visited->blocks[BLOCK_DOWNLOAD]->data;
  isoslab_gpu_order(gpu, ISOSLAB_KERNELS, ISOSLAB_DOWNLOADS);
  isoslab_gpu_download(gpu, arrived, result, 0,
                       pass->counts ? bin_count * sizeof(uint32_t)
                                    : group_count * sizeof(isoslab_key_range));
  ISOSLAB_TRY(isoslab_drain(visited->worker));
  for (uint32_t i = 0; i < (pass->counts ? bin_count : group_count); i++) {
    if (pass->counts)
      ((uint64_t *)share_at(task, 0))[i] += ((const uint32_t *)arrived)[i];
    else
      isoslab_widen_keys(share_at(task, 0), ((const isoslab_key_range *)arrived)[i]);
  }
  return ISOSLAB_OK;
}

static void collect_share(const key_walk *task, const void *share) {
  isoslab_key_pass *pass = task->pass;
  if (!pass->counts) {
    isoslab_widen_keys(&pass->found, *(const isoslab_key_range *)share);
    return;
  }
  for (uint32_t table = 0; table < (task->segmenter.pore_rule.type < 2 ? BYTE_TABLES : 1); table++)
    for (uint32_t bin = 0; bin < pass->binning.bin_count; bin++)
      pass->counts[bin] += ((const uint64_t *)share)[table * ISOSLAB_BYTE_BINS + bin];
}

static void collect_shares(const key_walk *task) {
  if (task->pass->counts)
    memset(task->pass->counts, 0, task->pass->binning.bin_count * sizeof(uint64_t));
  for (uint64_t share = 0; share < task->share_count; share++)
    collect_share(task, share_at(task, share));
}

static isoslab_status visit(void *user, const isoslab_slab_visit *visited) {
  key_walk *task = user;
  isoslab_worker *worker = visited->worker;
  task->visited = visited;
  task->share_count = share_count_of(task, worker, visited->plan.unit_count);
  for (uint64_t share = 0; share < task->share_count && visited->is_first; share++) {
    if (task->pass->counts)
      memset(share_at(task, share), 0, share_size(task));
    else
      *(isoslab_key_range *)share_at(task, share) = isoslab_no_keys();
  }
  if (worker->gpu)
    ISOSLAB_TRY(take_on_gpu(task));
  else if (worker->device->kind == ISOSLAB_DEVICE_REFERENCE)
    take_plainly(task);
  else
    isoslab_parallel_for(worker->team, task->share_count, 1, take_share, task);
  if (visited->is_last)
    collect_shares(task);
  isoslab_end_stage(worker, ISOSLAB_STAGE_CUT);
  return ISOSLAB_OK;
}

isoslab_status isoslab_pass_over_keys(isoslab_context *context, const isoslab_recipe *recipe,
                                      isoslab_key_pass *pass) {
  key_walk task = {.pass = pass};
  ISOSLAB_TRY(isoslab_make_segmenter(&task.segmenter, recipe, &context->fault));
  if (isoslab_is_empty(&task.segmenter.pore_rule))
    return ISOSLAB_OK;
  return isoslab_walk_slices(
      context, recipe,
      &(isoslab_walk){.program = &isoslab_measure_program,
                      .needs_float64 = recipe->result.type == ISOSLAB_FLOAT64,
                      .progress_from = pass->progress_from,
                      .progress_to = pass->progress_to,
                      .state_needs = state_needs,
                      .visit = visit,
                      .user = &task});
}
