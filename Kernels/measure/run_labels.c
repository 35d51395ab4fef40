#include "measure/run_labels.h"

#include "measure/runs.h"

#include <stdatomic.h>
#include <stdlib.h>

isoslab_status isoslab_find_run_labels(isoslab_context *context, const isoslab_recipe *recipe,
                                       isoslab_run_labels *labels) {
  isoslab_component_search *search = &labels->search;
  const size_t size = search->segmenter.pore_rule.nz * sizeof *search->slice_runs;
  search->take_names = isoslab_note_names;
  search->slice_runs = calloc(1, size);
  if (!search->slice_runs)
    return isoslab_out_of_memory(&context->fault, size);
  isoslab_status status = isoslab_find_components(context, recipe, search);
  if (status == ISOSLAB_OK)
    status = isoslab_label_names(context, search, &labels->count);
  if (status == ISOSLAB_OK && labels->count > UINT32_MAX)
    status = ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_LIMIT,
                          "there are too many components to number in 32 bits");
  if (status != ISOSLAB_OK)
    isoslab_release_search(search);
  return status;
}

void isoslab_release_run_labels(isoslab_run_labels *labels) {
  isoslab_release_search(&labels->search);
  free(labels->search.slice_runs);
}

static void skip_runs(isoslab_paged_list *notes, isoslab_note_cursor *cursor, uint64_t count) {
  cursor->run += count;
  for (; cursor->note < notes->length; cursor->note++) {
    const uint64_t length = *isoslab_paged_list_at(notes, cursor->note) >> 32;
    if (cursor->run < length)
      return;
    cursor->run -= length;
  }
}

typedef struct painting {
  isoslab_component_search *search;
  const uint64_t *pores, *slice_runs;
  const isoslab_note_cursor *cursors;
  size_t size; /* of a sample */
  char *slices;
  atomic_bool has_changed;
} painting;

static void paint_stretch(const painting *task, uint64_t first, uint64_t end, uint32_t label) {
  if (task->size == 1)
    memset(task->slices + first, label ? 255 : 0, end - first);
  else
    for (uint64_t i = first; i < end; i++)
      ((uint32_t *)task->slices)[i] = label;
}

static uint32_t take_label(isoslab_component_search *search, isoslab_note_cursor *cursor) {
  if (cursor->note == search->notes.length)
    return 0;
  const uint32_t name = (uint32_t)*isoslab_paged_list_at(&search->notes, cursor->note);
  skip_runs(&search->notes, cursor, 1);
  return (uint32_t)*isoslab_paged_list_at(&search->names, name);
}

/* Returns the number of its runs. */
static uint64_t paint_row(const painting *task, uint64_t row, isoslab_note_cursor *cursor) {
  const isoslab_pore_rule *pore_rule = &task->search->segmenter.pore_rule;
  const uint64_t *words = task->pores + row * isoslab_row_words(pore_rule);
  uint64_t run_count = 0, at = row * pore_rule->nx;
  uint32_t label = 0;
  memset(task->slices + at * task->size, 0, pore_rule->nx * task->size);
  for (uint32_t w = 0; w < isoslab_row_words(pore_rule); w++, at += 64)
    for (uint64_t left = words[w], rest; left; left = rest) {
      rest = isoslab_after_stretch(left);
      const uint32_t first = isoslab_lowest_bit(left);
      if (first > 0 || w == 0 || !(words[w - 1] >> 63)) {
        label = take_label(task->search, cursor);
        run_count++;
      }
      paint_stretch(task, at + first, at + isoslab_highest_bit(left ^ rest) + 1, label);
    }
  return run_count;
}

static void paint_slices(void *user, uint64_t begin, uint64_t end) {
  painting *task = user;
  const uint64_t ny = task->search->segmenter.pore_rule.ny;
  for (uint64_t z = begin; z < end; z++) {
    isoslab_note_cursor cursor = task->cursors[z];
    uint64_t run_count = 0;
    for (uint64_t row = z * ny; row < (z + 1) * ny; row++)
      run_count += paint_row(task, row, &cursor);
    if (run_count != task->slice_runs[z])
      atomic_store(&task->has_changed, true);
  }
}

isoslab_status isoslab_paint_run_labels(isoslab_run_labels *labels,
                                        const isoslab_slab_visit *visited, const uint64_t *pores,
                                        isoslab_note_cursor *cursors, isoslab_type type,
                                        void *slices) {
  painting task = {.search = &labels->search,
                   .pores = pores,
                   .slice_runs = labels->search.slice_runs + visited->begin,
                   .cursors = cursors,
                   .size = isoslab_type_size(type),
                   .slices = slices};
  const uint64_t count = (uint64_t)(visited->end - visited->begin);
  if (visited->is_first)
    labels->next = (isoslab_note_cursor){0};
  for (uint64_t z = 0; z < count; z++) {
    cursors[z] = labels->next;
    skip_runs(&labels->search.notes, &labels->next, task.slice_runs[z]);
  }
  isoslab_parallel_for(visited->worker->team, count, isoslab_divide_up(count, 256), paint_slices,
                       &task);
  return atomic_load(&task.has_changed)
             ? ISOSLAB_FAIL(&visited->worker->fault, ISOSLAB_ERROR_IO,
                            "the volume has changed since its components were found")
             : ISOSLAB_OK;
}
