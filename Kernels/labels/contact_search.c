#include "labels/contact_search.h"

#include "measure/contacts.h"
#include "runtime/loops.h"

#include <stdlib.h>

/* Host blocks, or GPU buffers. */
enum { PORES = ISOSLAB_SEARCH_PORES, COUNTED, SUMS, TABLES, LABELS };

static uint64_t sums_size(const isoslab_contact_search *search) {
  return (isoslab_pair_index(0, search->label_count) + 1) * sizeof(isoslab_contact_sums);
}

static void state_needs(void *user, const isoslab_worker *worker, uint64_t slice_count,
                        isoslab_needs *needs) {
  const isoslab_contact_search *search = user;
  const isoslab_pore_rule *pore_rule = &search->shape.segmenter.pore_rule;
  const uint64_t held = isoslab_held_slices(pore_rule, slice_count);
  uint64_t *sizes = worker->gpu ? needs->buffers : needs->blocks;
  needs->is_impossible |= !isoslab_can_segment(pore_rule, held);
  sizes[PORES] = sizes[COUNTED] = isoslab_plane_size(pore_rule, held);
  sizes[SUMS] = needs->blocks[SUMS] = sums_size(search);
  needs->buffers[TABLES] = sizeof(isoslab_cell_tables);
  needs->buffers[LABELS] = search->label_count * sizeof(int64_t);
}

ISOSLAB_INLINE void sum_rows(const isoslab_contact_slab *shared, uint64_t begin, uint32_t count) {
  const isoslab_contact_slab slab = *shared;
  isoslab_sum_contacts(&slab, (uint32_t)begin, (uint32_t)begin + count, true);
}

static isoslab_range_fn row_loop(isoslab_simd simd);
ISOSLAB_DEFINE_LOOP(row_loop, sum_rows, sum_rows)

static isoslab_status list_contacts(isoslab_contact_search *search,
                                    const isoslab_contact_sums *sums, isoslab_fault *fault) {
  size_t size = sizeof(isoslab_contact);
  for (uint32_t pair = 0; pair < isoslab_pair_index(0, search->label_count); pair++)
    size += sums[pair].area ? sizeof(isoslab_contact) : 0;
  if (!(search->contacts = malloc(size)))
    return isoslab_out_of_memory(fault, size);
  for (uint32_t low = 0; low < search->label_count; low++)
    for (uint32_t high = low + 1; high < search->label_count; high++) {
      const isoslab_contact_sums *own = &sums[isoslab_pair_index(low, high)];
      if (own->area == 0)
        continue;
      struct isoslab_sums pair = {.areas.estimate = own->area};
      memcpy(pair.flat_cells, own->flat_cells, sizeof pair.flat_cells);
      isoslab_measures measures;
      isoslab_convert_areas(&search->geometry, &pair, &measures);
      search->contacts[search->contact_count++] =
          (isoslab_contact){{search->labels[low], search->labels[high]}, measures.surface_area};
    }
  return ISOSLAB_OK;
}

static void *array_of(const isoslab_slab_visit *visited, int array) {
  const isoslab_gpu *gpu = visited->worker->gpu;
  return gpu ? gpu->buffers[array].handle : visited->blocks[array]->data;
}

static void start(isoslab_contact_search *search, const isoslab_slab_visit *visited) {
  isoslab_gpu *gpu = visited->worker->gpu;
  free(search->contacts);
  search->contacts = NULL;
  search->contact_count = 0;
  memset(visited->blocks[SUMS]->data, 0, sums_size(search));
  if (!gpu)
    return;
  isoslab_clear_words(gpu, array_of(visited, SUMS), 0, (uint32_t)(sums_size(search) / 4));
  isoslab_gpu_send_table(gpu, array_of(visited, TABLES), &search->geometry.tables,
                         sizeof search->geometry.tables);
  isoslab_gpu_send_table(gpu, array_of(visited, LABELS), search->labels,
                         search->label_count * sizeof(int64_t));
}

static isoslab_status visit(void *user, const isoslab_slab_visit *visited) {
  isoslab_contact_search *search = user;
  const isoslab_segmenter *segmenter = &search->shape.segmenter;
  isoslab_worker *worker = visited->worker;
  isoslab_gpu *gpu = worker->gpu;
  if (visited->is_first)
    start(search, visited);
  isoslab_contact_slab slab = {segmenter->pore_rule,
                               search->label_count,
                               visited->slices,
                               array_of(visited, COUNTED),
                               gpu ? array_of(visited, TABLES) : &search->geometry.tables,
                               gpu ? array_of(visited, LABELS) : search->labels,
                               array_of(visited, SUMS)};
  const int64_t held = visited->held_end - visited->held_begin;
  isoslab_segment(segmenter, worker, visited->held_begin, held, slab.samples,
                  array_of(visited, PORES), slab.counted);
  uint32_t row_count = (uint32_t)(held - (slab.pore_rule.strides[2] > 0)) * slab.pore_rule.ny;
  if (gpu)
    ISOSLAB_LAUNCH(gpu, "sum_contacts", row_count, ISOSLAB_ARGUMENT(slab.pore_rule),
                   ISOSLAB_ARGUMENT(slab.label_count), ISOSLAB_ARGUMENT(slab.samples),
                   ISOSLAB_ARGUMENT(slab.counted), ISOSLAB_ARGUMENT(slab.tables),
                   ISOSLAB_ARGUMENT(slab.labels), ISOSLAB_ARGUMENT(slab.sums),
                   ISOSLAB_ARGUMENT(row_count));
  else if (worker->device->kind == ISOSLAB_DEVICE_REFERENCE)
    isoslab_sum_contacts(&slab, 0, row_count, false);
  else
    isoslab_parallel_for(worker->team, row_count, isoslab_row_grain(&slab.pore_rule),
                         row_loop(isoslab_simd_level()), &slab);
  const bool is_last = visited->is_last;
  void *sums = visited->blocks[SUMS]->data;
  if (gpu && is_last) {
    isoslab_gpu_order(gpu, ISOSLAB_KERNELS, ISOSLAB_DOWNLOADS);
    isoslab_gpu_download(gpu, sums, slab.sums, 0, sums_size(search));
  }
  ISOSLAB_TRY(isoslab_drain(worker));
  return is_last ? list_contacts(search, sums, &worker->fault) : ISOSLAB_OK;
}

isoslab_status isoslab_find_contacts(isoslab_context *context, const isoslab_recipe *recipe,
                                     isoslab_contact_search *search) {
  ISOSLAB_TRY(isoslab_make_segmenter(&search->shape.segmenter, recipe, &context->fault));
  ISOSLAB_TRY(
      isoslab_ask_for_areas(&search->geometry, &recipe->result, &search->shape, &context->fault));
  isoslab_set_pores(&search->shape.segmenter, 0.5, ISOSLAB_PHASE_ABOVE, 6); /* any would do */
  const isoslab_walk walk = {.program = &isoslab_measure_program,
                             .halo_below = 1,
                             .progress_to = search->progress_to,
                             .state_needs = state_needs,
                             .visit = visit,
                             .user = search};
  return isoslab_walk_slices(context, recipe, &walk);
}
