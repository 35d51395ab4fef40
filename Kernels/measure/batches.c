/* Labels a slab on threads or on a GPU. Both run the same steps over the same arrays. */
#include "measure/components.h"
#include "measure/parts.h"

typedef struct labelling {
  isoslab_component_search *search;
  const isoslab_slab_visit *visited;
  isoslab_gpu *gpu;
  isoslab_pores slab; /* on a GPU, its arrays are buffers */
} labelling;

void isoslab_state_labelling_needs(const isoslab_component_search *search, bool on_gpu,
                                   uint64_t slice_count, isoslab_needs *needs) {
  const isoslab_pore_rule *pore_rule = &search->segmenter.pore_rule;
  uint64_t held = isoslab_held_slices(pore_rule, slice_count);
  uint64_t capacity = isoslab_batch_capacity(pore_rule, slice_count);
  uint64_t *sizes = on_gpu ? needs->buffers : needs->blocks;
  sizes[ISOSLAB_SEARCH_PORES] = sizes[ISOSLAB_SEARCH_COUNTED] = isoslab_plane_size(pore_rule, held);
  sizes[ISOSLAB_SEARCH_ROW_RUNS] = sizes[ISOSLAB_SEARCH_ROW_PARTS] =
      isoslab_scan_buffer_size(held * pore_rule->ny + 1);
  sizes[ISOSLAB_SEARCH_SLICE_COUNTS] = held * sizeof(isoslab_slice_counts);
  sizes[ISOSLAB_SEARCH_PARENTS] = capacity * sizeof(uint32_t);
  sizes[ISOSLAB_SEARCH_PARTS] = capacity * sizeof(isoslab_part);
  if (!on_gpu)
    return;
  sizes[ISOSLAB_SEARCH_TABLE] = sizeof(isoslab_cell_tables);
  for (int array = ISOSLAB_SEARCH_SLICE_COUNTS; array <= ISOSLAB_SEARCH_PARTS; array++)
    needs->blocks[array] = sizes[array];
  needs->blocks[ISOSLAB_SEARCH_PORES] = search->needs_pores ? sizes[ISOSLAB_SEARCH_PORES] : 0;
}

static void *on_host(const labelling *task, int array) {
  return task->visited->blocks[array]->data;
}

static void *on_device(const labelling *task, int array) {
  return task->gpu ? task->gpu->buffers[array].handle : on_host(task, array);
}

/* Each step is compiled for processors with and without an instruction that counts bits. */
#define DEFINE_LOOP(target, loop, name)                                                            \
  target static void loop(void *user, uint64_t begin, uint64_t end) {                              \
    const isoslab_pores slab = *(const isoslab_pores *)user;                                       \
    isoslab_##name(&slab, slab.rows.begin + (uint32_t)begin, slab.rows.begin + (uint32_t)end);     \
  }
#if defined(__x86_64__)
#define DEFINE_LOOPS(name)                                                                         \
  DEFINE_LOOP(, name##_plain, name) DEFINE_LOOP(ISOSLAB_TARGET_AVX2, name##_avx2, name)
#define LOOP(name) (isoslab_simd_level() >= ISOSLAB_SIMD_AVX2 ? name##_avx2 : name##_plain)
#else
#define DEFINE_LOOPS(name) DEFINE_LOOP(, name##_plain, name)
#define LOOP(name) name##_plain
#endif
ISOSLAB_ROW_STEPS(DEFINE_LOOPS)

static void run_step(labelling *task, const char *kernel, isoslab_range_fn loop) {
  isoslab_pores *slab = &task->slab;
  uint64_t row_count = slab->rows.end - slab->rows.begin;
  if (!task->gpu) {
    isoslab_parallel_for(task->visited->worker->team, row_count,
                         isoslab_row_grain(&slab->pore_rule), loop, slab);
    return;
  }
  ISOSLAB_LAUNCH(task->gpu, kernel, row_count, ISOSLAB_ARGUMENT(slab->pore_rule),
                 ISOSLAB_ARGUMENT(slab->rows), ISOSLAB_ARGUMENT(slab->samples),
                 ISOSLAB_ARGUMENT(slab->pores), ISOSLAB_ARGUMENT(slab->counted),
                 ISOSLAB_ARGUMENT(slab->row_runs), ISOSLAB_ARGUMENT(slab->row_parts),
                 ISOSLAB_ARGUMENT(slab->slice_counts), ISOSLAB_ARGUMENT(slab->parents),
                 ISOSLAB_ARGUMENT(slab->parts), ISOSLAB_ARGUMENT(slab->tables));
}
#define RUN_STEP(task, name) run_step(task, #name, LOOP(name))

static void bring_to_host(const labelling *task, int array, uint64_t offset, uint64_t size) {
  if (!task->gpu)
    return;
  isoslab_gpu_order(task->gpu, ISOSLAB_KERNELS, ISOSLAB_DOWNLOADS);
  isoslab_gpu_download(task->gpu, (char *)on_host(task, array) + offset, on_device(task, array),
                       offset, size);
}

static isoslab_status count_slab(labelling *task) {
  const isoslab_slab_visit *visited = task->visited;
  isoslab_pores *slab = &task->slab;
  int64_t held = visited->held_end - visited->held_begin;
  uint64_t size = (uint64_t)held * sizeof(isoslab_slice_counts);
  isoslab_segment(&task->search->segmenter, visited->worker, visited->held_begin, held,
                  slab->samples, slab->pores, slab->counted);
  isoslab_end_stage(visited->worker, ISOSLAB_STAGE_CLASSIFY);
  if (task->gpu)
    isoslab_clear_words(task->gpu, slab->slice_counts, 0, (uint32_t)(size / sizeof(uint32_t)));
  else
    memset(slab->slice_counts, 0, size);
  slab->rows =
      (isoslab_rows){(uint32_t)visited->held_begin, 0, 0, (uint32_t)held * slab->pore_rule.ny};
  RUN_STEP(task, count_rows);
  isoslab_scan_rows(task->gpu, slab->row_runs, slab->rows.end);
  bring_to_host(task, ISOSLAB_SEARCH_SLICE_COUNTS, 0, size);
  if (task->search->needs_pores)
    bring_to_host(task, ISOSLAB_SEARCH_PORES, 0,
                  isoslab_plane_size(&slab->pore_rule, (uint64_t)held));
  isoslab_end_stage(visited->worker, ISOSLAB_STAGE_COUNT);
  return isoslab_drain(visited->worker);
}

static isoslab_status label_batch(labelling *task, isoslab_labelled_batch *batch) {
  isoslab_worker *worker = task->visited->worker;
  isoslab_pores *slab = &task->slab;
  uint32_t row_count = slab->rows.end - slab->rows.begin;
  RUN_STEP(task, start_runs);
  RUN_STEP(task, join_runs);
  RUN_STEP(task, count_roots);
  isoslab_scan_rows(task->gpu, slab->row_parts, row_count);
  RUN_STEP(task, number_roots);
  isoslab_end_stage(worker, ISOSLAB_STAGE_WELD);
  ISOSLAB_TRY(isoslab_progress(worker, ISOSLAB_POLL));
  RUN_STEP(task, sum_parts);
  isoslab_end_stage(worker, ISOSLAB_STAGE_EMIT);

  uint64_t part_count = task->gpu ? 0 : slab->row_parts[row_count];
  if (task->gpu)
    isoslab_gpu_fetch(task->gpu, &part_count, slab->row_parts, row_count * sizeof part_count,
                      sizeof part_count);
  batch->part_count = (uint32_t)part_count;
  bring_to_host(task, ISOSLAB_SEARCH_PARTS, 0, part_count * sizeof(isoslab_part));
  if (slab->pore_rule.with_area)
    bring_to_host(task, ISOSLAB_SEARCH_SLICE_COUNTS,
                  slab->rows.begin / slab->pore_rule.ny * sizeof(isoslab_slice_counts),
                  batch->slice_count * sizeof(isoslab_slice_counts));
  /* Unless components get names, the joiner reads only the slices that another batch shares. */
  if (task->search->take_names || batch->repeated_slices || batch->slice_count < slab->pore_rule.nz)
    bring_to_host(task, ISOSLAB_SEARCH_PARENTS, 0, batch->run_count * sizeof(uint32_t));
  isoslab_end_stage(worker, ISOSLAB_STAGE_DOWNLOAD);
  return isoslab_drain(worker);
}

isoslab_status isoslab_label_batches(isoslab_component_search *search,
                                     const isoslab_slab_visit *visited) {
  const isoslab_pore_rule *pore_rule = &search->segmenter.pore_rule;
  labelling task = {search, visited, .gpu = visited->worker->gpu};
  task.slab =
      (isoslab_pores){.pore_rule = *pore_rule,
                      .samples = visited->slices,
                      .pores = on_device(&task, ISOSLAB_SEARCH_PORES),
                      .counted = on_device(&task, ISOSLAB_SEARCH_COUNTED),
                      .row_runs = on_device(&task, ISOSLAB_SEARCH_ROW_RUNS),
                      .row_parts = on_device(&task, ISOSLAB_SEARCH_ROW_PARTS),
                      .slice_counts = on_device(&task, ISOSLAB_SEARCH_SLICE_COUNTS),
                      .parents = on_device(&task, ISOSLAB_SEARCH_PARENTS),
                      .parts = on_device(&task, ISOSLAB_SEARCH_PARTS),
                      .tables = task.gpu ? on_device(&task, ISOSLAB_SEARCH_TABLE) : search->tables};
  if (task.gpu && search->tables && visited->is_first)
    isoslab_gpu_send_table(task.gpu, on_device(&task, ISOSLAB_SEARCH_TABLE), search->tables,
                           sizeof *search->tables);
  ISOSLAB_TRY(count_slab(&task));

  const isoslab_slice_counts *slice_counts = on_host(&task, ISOSLAB_SEARCH_SLICE_COUNTS);
  uint64_t capacity = isoslab_batch_capacity(pore_rule, visited->plan.unit_count);
  uint32_t base = (uint32_t)visited->held_begin, held = (uint32_t)visited->held_end - base;
  for (uint32_t own = (uint32_t)visited->begin - base, end; own < held; own = end) {
    uint32_t first = own - (own > 0), runs = 0;
    for (end = first; end < held && runs + slice_counts[end].runs <= capacity; end++)
      runs += slice_counts[end].runs;
    task.slab.rows =
        (isoslab_rows){base, first * pore_rule->ny, own * pore_rule->ny, end * pore_rule->ny};
    isoslab_labelled_batch batch = {.first_slice = base + first,
                                    .slice_count = end - first,
                                    .repeated_slices = own - first,
                                    .run_count = runs,
                                    .slice_counts = slice_counts + first,
                                    .parents = on_host(&task, ISOSLAB_SEARCH_PARENTS),
                                    .parts = on_host(&task, ISOSLAB_SEARCH_PARTS)};
    if (search->needs_pores)
      batch.pores =
          isoslab_row(pore_rule, on_host(&task, ISOSLAB_SEARCH_PORES), first * pore_rule->ny);
    ISOSLAB_TRY(label_batch(&task, &batch));
    ISOSLAB_TRY(isoslab_join_batch(search, visited, &batch));
  }
  return ISOSLAB_OK;
}
