#include "measure/labels.h"

#include "measure/runs.h"

typedef struct painting {
  const isoslab_component_search *search;
  const isoslab_labelled_batch *batch;
  const uint32_t *names;
} painting;

static void paint_row(const painting *task, const uint64_t *pores, isoslab_cursor *cursor,
                      uint32_t *labels) {
  const isoslab_pore_rule *pore_rule = &task->search->segmenter.pore_rule;
  memset(labels, 0, pore_rule->nx * sizeof *labels);
  for (uint32_t w = 0; w < isoslab_row_words(pore_rule); w++) {
    isoslab_advance(cursor, pores[w]);
    for (uint64_t left = cursor->word, rest; left; left = rest) {
      rest = isoslab_after_stretch(left);
      uint32_t first = isoslab_lowest_bit(left), last = isoslab_highest_bit(left ^ rest);
      uint32_t name =
          task->names[isoslab_part_of(task->batch->parents, isoslab_run_at(cursor, first))];
      for (uint32_t bit = first; bit <= last; bit++)
        labels[64 * w + bit] = name;
    }
  }
  isoslab_advance(cursor, 0); /* ends the row's last run */
}

static void paint_slices(void *user, uint64_t begin, uint64_t end) {
  const painting *task = user;
  const isoslab_labelled_batch *batch = task->batch;
  const isoslab_pore_rule *pore_rule = &task->search->segmenter.pore_rule;
  uint32_t *labels = task->search->labels + batch->first_slice * isoslab_slice_voxels(pore_rule);
  isoslab_cursor cursor = isoslab_cursor_at(0);
  begin += batch->repeated_slices;
  end += batch->repeated_slices;
  for (uint64_t z = 0; z < begin; z++)
    cursor.runs_before += batch->slice_counts[z].runs;
  for (uint64_t row = begin * pore_rule->ny; row < end * pore_rule->ny; row++)
    paint_row(task, batch->pores + row * isoslab_row_words(pore_rule), &cursor,
              labels + row * pore_rule->nx);
}

static void paint(isoslab_component_search *search, const isoslab_labelled_batch *batch,
                  const uint32_t *names, isoslab_team *team) {
  painting task = {search, batch, names};
  uint64_t count = batch->slice_count - batch->repeated_slices;
  isoslab_parallel_for(team, count, isoslab_divide_up(count, 256), paint_slices, &task);
}

void isoslab_ask_for_labels(isoslab_component_search *search, uint32_t *labels) {
  search->take_names = paint;
  search->needs_pores = true;
  search->labels = labels;
}

static void rename_voxels(void *user, uint64_t begin, uint64_t end) {
  isoslab_component_search *search = user;
  uint32_t *labels = search->labels, name = 0, label = 0;
  for (uint64_t i = begin; i < end; i++) {
    if (labels[i] != name) {
      name = labels[i];
      label = (uint32_t)*isoslab_paged_list_at(&search->names, name);
    }
    labels[i] = label;
  }
}

isoslab_status isoslab_finish_labels(isoslab_context *context, isoslab_component_search *search) {
  uint64_t label_count;
  ISOSLAB_TRY(isoslab_label_names(context, search, &label_count));
  const isoslab_pore_rule *pore_rule = &search->segmenter.pore_rule;
  if (label_count + 1 < search->names.length) /* else each name is its label already */
    isoslab_parallel_for(context->workers->team, isoslab_slice_voxels(pore_rule) * pore_rule->nz,
                         256 * ISOSLAB_KIB, rename_voxels, search);
  return ISOSLAB_OK;
}
