/* The search notes the name of each run's component. Once it is known which components are kept,
 * the notes shrink to one bit for each run. The recipe's last step then finds the same runs
 * again in the slices that it is given. */
#include "measure/selection.h"

#include "measure/components.h"
#include "measure/runs.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { ARRAY_PORES, ARRAY_ROW_RUNS, ARRAY_KEPT };

struct isoslab_selection {
  isoslab_segmenter segmenter;
  isoslab_last_step earlier; /* of another selection, with the same needs; may be empty */
  uint64_t eraser;           /* the bits of the value that dropped samples get */
  isoslab_block *block;      /* holds the next two */
  uint64_t *first_runs;      /* of each slice, and past the last */
  uint8_t *kept;
};

void isoslab_note_names(isoslab_component_search *search, const isoslab_labelled_batch *batch,
                        const uint32_t *names, isoslab_team *team) {
  (void)team;
  for (uint32_t run = batch->repeated_slices ? batch->slice_counts[0].runs : 0;
       run < batch->run_count;) {
    uint32_t first = run, name = names[isoslab_part_of(batch->parents, run++)];
    while (run < batch->run_count && names[isoslab_part_of(batch->parents, run)] == name)
      run++;
    isoslab_paged_list_append(&search->notes, (uint64_t)(run - first) << 32 | name);
  }
}

/* Gives whether any of this rank's runs is dropped. */
static bool mark_kept_runs(isoslab_component_search *search, const isoslab_selection *selection) {
  uint8_t *kept = selection->kept;
  bool drops_any = false;
  for (uint64_t i = 0, run = selection->first_runs[search->own.begin]; i < search->notes.length;
       i++) {
    uint64_t note = *isoslab_paged_list_at(&search->notes, i), end = run + (note >> 32);
    bool is_kept = *isoslab_paged_list_at(&search->names, (uint32_t)note);
    for (; is_kept && run < end; run++)
      kept[run / 8] |= (uint8_t)(1u << run % 8);
    run = end;
    drops_any |= !is_kept;
  }
  return drops_any;
}

static uint64_t value_across(const isoslab_pore_rule *pore_rule) {
  if (pore_rule->is_below)
    return pore_rule->threshold;
  if (pore_rule->type == ISOSLAB_FLOAT32)
    return isoslab_bits_of_float(
        nextafterf(isoslab_threshold_float(pore_rule->threshold), -INFINITY));
  if (pore_rule->type == ISOSLAB_FLOAT64)
    return isoslab_bits_of_double(
        nextafter(isoslab_threshold_double(pore_rule->threshold), -INFINITY));
  return pore_rule->threshold - 1;
}

static void state_needs(const void *user, const isoslab_worker *worker, uint64_t slice_count,
                        isoslab_needs *needs) {
  const isoslab_pore_rule *pore_rule = &((const isoslab_selection *)user)->segmenter.pore_rule;
  uint64_t *sizes = worker->gpu ? needs->buffers + ISOSLAB_LAST_STEP_BUFFER
                                : needs->blocks + ISOSLAB_LAST_STEP_BLOCK;
  needs->is_impossible |= !isoslab_can_segment(pore_rule, slice_count);
  sizes[ARRAY_PORES] = isoslab_plane_size(pore_rule, slice_count);
  sizes[ARRAY_ROW_RUNS] = isoslab_scan_buffer_size(slice_count * pore_rule->ny + 1);
  if (worker->gpu)
    sizes[ARRAY_KEPT] = slice_count * isoslab_most_slice_runs(pore_rule) / 8 + 2;
}

typedef struct erasure {
  const isoslab_selection *selection;
  uint64_t *pores, *row_runs;
  uint64_t first_run;
  void *samples;
} erasure;

static void count_runs(void *user, uint64_t begin, uint64_t end) {
  const erasure *task = user;
  for (uint64_t row = begin; row < end; row++)
    task->row_runs[row] =
        isoslab_runs_of_row(&task->selection->segmenter.pore_rule, task->pores, row);
}

static void erase_runs(void *user, uint64_t begin, uint64_t end) {
  const erasure *task = user;
  const isoslab_selection *selection = task->selection;
  for (uint64_t row = begin; row < end; row++)
    isoslab_erase_row(&selection->segmenter.pore_rule, task->pores, row, selection->kept,
                      task->first_run + task->row_runs[row], selection->eraser, task->samples);
}

/* The runs must be those that the search found, or they would get the wrong bits, or bits past
 * the end. */
static isoslab_status check_runs(isoslab_worker *worker, uint64_t found, uint64_t expected) {
  if (found == expected)
    return ISOSLAB_OK;
  return ISOSLAB_FAIL(&worker->fault, ISOSLAB_ERROR_IO,
                      "the volume has changed since its components were found");
}

static isoslab_status erase_on_host(erasure *task, isoslab_worker *worker, uint32_t row_count,
                                    uint64_t run_count) {
  uint64_t grain = isoslab_row_grain(&task->selection->segmenter.pore_rule);
  isoslab_parallel_for(worker->team, row_count, grain, count_runs, task);
  isoslab_scan_rows(NULL, task->row_runs, row_count);
  ISOSLAB_TRY(check_runs(worker, task->row_runs[row_count], run_count));
  isoslab_parallel_for(worker->team, row_count, grain, erase_runs, task);
  return ISOSLAB_OK;
}

static isoslab_status erase_on_gpu(const erasure *task, isoslab_worker *worker, uint32_t row_count,
                                   uint64_t run_count) {
  const isoslab_selection *selection = task->selection;
  isoslab_gpu *gpu = worker->gpu;
  void *kept = gpu->buffers[ISOSLAB_LAST_STEP_BUFFER + ARRAY_KEPT].handle;
  uint64_t first_bit = task->first_run % 8, found = 0;
  const isoslab_argument arguments[] = {ISOSLAB_ARGUMENT(selection->segmenter.pore_rule),
                                        ISOSLAB_ARGUMENT(row_count),
                                        ISOSLAB_ARGUMENT(task->pores),
                                        ISOSLAB_ARGUMENT(task->row_runs),
                                        ISOSLAB_ARGUMENT(kept),
                                        ISOSLAB_ARGUMENT(first_bit),
                                        ISOSLAB_ARGUMENT(selection->eraser),
                                        ISOSLAB_ARGUMENT(task->samples)};
  isoslab_gpu_launch(gpu, "count_runs", row_count, arguments, 4);
  isoslab_scan_rows(gpu, task->row_runs, row_count);
  isoslab_gpu_fetch(gpu, &found, task->row_runs, row_count * sizeof found, sizeof found);
  ISOSLAB_TRY(isoslab_forward_fault(&worker->fault, &gpu->fault));
  ISOSLAB_TRY(check_runs(worker, found, run_count));
  isoslab_gpu_send_table(gpu, kept, selection->kept + task->first_run / 8,
                         isoslab_divide_up(first_bit + run_count, 8));
  isoslab_gpu_launch(gpu, "erase_runs", row_count, arguments, 8);
  return isoslab_forward_fault(&worker->fault, &gpu->fault);
}

static isoslab_status apply(const void *user, isoslab_worker *worker, isoslab_block *const *blocks,
                            int64_t first, int64_t count, void *slices) {
  const isoslab_selection *selection = user;
  isoslab_gpu *gpu = worker->gpu;
  if (selection->earlier.apply)
    ISOSLAB_TRY(
        selection->earlier.apply(selection->earlier.user, worker, blocks, first, count, slices));
  void *arrays[2];
  for (int i = 0; i < 2; i++)
    arrays[i] = gpu ? gpu->buffers[ISOSLAB_LAST_STEP_BUFFER + i].handle
                    : isoslab_block_data(blocks[ISOSLAB_LAST_STEP_BLOCK + i]);
  erasure task = {selection, arrays[ARRAY_PORES], arrays[ARRAY_ROW_RUNS],
                  selection->first_runs[first], slices};
  uint32_t row_count = (uint32_t)count * selection->segmenter.pore_rule.ny;
  uint64_t run_count = selection->first_runs[first + count] - task.first_run;
  void *callers_module = gpu ? gpu->module : NULL;
  if (gpu)
    gpu->module = isoslab_device_module(worker->device, &isoslab_measure_program, &gpu->fault);
  isoslab_segment(&selection->segmenter, worker, first, count, slices, task.pores, NULL);
  isoslab_status status = gpu ? erase_on_gpu(&task, worker, row_count, run_count)
                              : erase_on_host(&task, worker, row_count, run_count);
  if (gpu)
    gpu->module = callers_module;
  return status;
}

static uint64_t bit_word_count(const isoslab_component_search *search) {
  return search->slice_runs[search->segmenter.pore_rule.nz] / 64 + 1;
}

/* The search's lists and the bits are held together for a moment. */
static isoslab_status make_room(isoslab_context *context, const isoslab_component_search *search,
                                isoslab_selection *selection) {
  uint32_t nz = selection->segmenter.pore_rule.nz;
  isoslab_scan_rows(NULL, search->slice_runs, nz);
  uint64_t list_size = (nz + UINT64_C(1)) * sizeof(uint64_t);
  uint64_t bits_size = bit_word_count(search) * sizeof(uint64_t);
  uint64_t cost = isoslab_working_cost(list_size + bits_size);
  if (search->page_budget.wanted_bytes + cost > context->host_allowance)
    return isoslab_refuse_components(context, 2 * cost);
  ISOSLAB_TRY(isoslab_working_block(context->pool, list_size + bits_size, &selection->block,
                                    &context->fault));
  selection->first_runs = memcpy(selection->block->data, search->slice_runs, list_size);
  selection->kept = memset(selection->block->data + list_size, 0, bits_size);
  return ISOSLAB_OK;
}

static isoslab_status select_runs(isoslab_context *context, isoslab_recipe *recipe,
                                  const isoslab_selection_rule *rule,
                                  isoslab_component_search *search, isoslab_selection *selection) {
  const isoslab_last_step erasing = {.state_needs = state_needs, .apply = apply, .user = selection};
  isoslab_status status = isoslab_find_components(context, recipe, search);
  if (context->is_planning)
    recipe->last_step = erasing; /* The caller's plan must count this step. */
  ISOSLAB_TRY(status);
  ISOSLAB_TRY(make_room(context, search, selection));
  uint64_t kept_count;
  ISOSLAB_TRY(isoslab_label_names(context, search, &kept_count));
  uint64_t drops_any = mark_kept_runs(search, selection);
  ISOSLAB_TRY(isoslab_most_of_ranks(context, &drops_any));
  if (!drops_any)
    return ISOSLAB_OK;
  /* A rank's contour reaches into its neighbours' slices. No two ranks set the same bit. */
  ISOSLAB_TRY(isoslab_sum_over_ranks(context, (uint64_t *)selection->kept, bit_word_count(search)));
  if (!selection->segmenter.can_cross)
    return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_ARGUMENT,
                        "components cannot be dropped at %g: all %s values lie on one side of it",
                        rule->threshold, isoslab_type_name(recipe->result.type));
  selection->eraser = value_across(&selection->segmenter.pore_rule);
  recipe->last_step = erasing;
  return ISOSLAB_OK;
}

/* The diagonal neighbours that a connectivity does not join. */
static uint32_t unjoined_by(int connectivity) {
  uint32_t unjoined = 0;
  for (int i = 0; i < 27; i++) {
    const int dx = i % 3 - 1, dy = i / 3 % 3 - 1, dz = i / 9 - 1;
    const bool has_both_signs = dx * dy < 0 || dy * dz < 0 || dx * dz < 0;
    if (connectivity == 14 ? has_both_signs : connectivity == 18 && dx * dy * dz != 0)
      unjoined |= isoslab_step_bit(dx, dy, dz);
  }
  return unjoined;
}

isoslab_status isoslab_select_components(isoslab_context *context, isoslab_recipe *recipe,
                                         const isoslab_selection_rule *rule,
                                         isoslab_selection **selection) {
  *selection = NULL;
  isoslab_component_search search = {.progress_from = rule->progress_from,
                                     .progress_to = rule->progress_to,
                                     .take_names = isoslab_note_names,
                                     .smallest_named =
                                         rule->drops_enclosed ? 1 : rule->minimum_voxels,
                                     .sizes_by_touch = rule->drops_enclosed,
                                     .names_only_largest = rule->only_largest};
  const isoslab_pore_rule *pore_rule = &search.segmenter.pore_rule;
  const int connectivity = rule->connectivity == 6 ? 6 : 26;
  ISOSLAB_TRY(isoslab_check_pores(rule->threshold, rule->phase, connectivity, &context->fault));
  ISOSLAB_TRY(isoslab_make_segmenter(&search.segmenter, recipe, &context->fault));
  if (isoslab_is_empty(pore_rule))
    return ISOSLAB_OK;
  isoslab_set_pores(&search.segmenter, rule->threshold, rule->phase, connectivity);
  search.segmenter.pore_rule.unjoined = unjoined_by(rule->connectivity);
  *selection = calloc(1, sizeof **selection);
  search.slice_runs = calloc(pore_rule->nz + 1, sizeof *search.slice_runs);
  isoslab_status status;
  if (*selection && search.slice_runs) {
    (*selection)->segmenter = search.segmenter;
    (*selection)->earlier = recipe->last_step;
    status = select_runs(context, recipe, rule, &search, *selection);
  } else {
    status = isoslab_out_of_memory(&context->fault, (pore_rule->nz + 1) * sizeof(uint64_t));
  }
  isoslab_release_search(&search);
  free(search.slice_runs);
  return status;
}

uint64_t isoslab_selection_bytes(const isoslab_selection *selection) {
  return selection && selection->block ? isoslab_working_cost(selection->block->size) : 0;
}

void isoslab_selection_destroy(isoslab_selection *selection) {
  if (selection)
    isoslab_block_release(selection->block);
  free(selection);
}
