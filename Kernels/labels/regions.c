#include "labels/regions.h"

#include "contour/passes.h"

#include <stdlib.h>

/* Regions that a thread gathers by itself before it takes the lock. */
#define CACHE_LENGTH 256

typedef struct region_search {
  bool takes_all;
  const isoslab_volume *source;
  isoslab_mutex mutex; /* guards what follows */
  isoslab_regions *regions;
  isoslab_fault *fault;
} region_search;

typedef struct cache {
  region_search *task;
  isoslab_region regions[CACHE_LENGTH];
} cache;

static size_t hash_of(int64_t label) {
  uint64_t bits = (uint64_t)label * UINT64_C(0x9E3779B97F4A7C15);
  return (size_t)((bits ^ bits >> 32) * UINT64_C(0x9E3779B97F4A7C15) >> 40);
}

static isoslab_region *slot_for(const isoslab_regions *regions, int64_t label) {
  size_t last = regions->capacity - 1; /* of a power of two */
  size_t at = hash_of(label) & last;
  while (regions->slots[at].is_taken && regions->slots[at].label != label)
    at = (at + 1) & last;
  return &regions->slots[at];
}

isoslab_region *isoslab_region_of(const isoslab_regions *regions, int64_t label) {
  isoslab_region *found = regions->count ? slot_for(regions, label) : NULL;
  return found && found->is_taken ? found : NULL;
}

isoslab_status isoslab_add_region(isoslab_regions *regions, int64_t label, isoslab_fault *fault) {
  if (isoslab_region_of(regions, label))
    return ISOSLAB_OK;
  if (regions->count == ISOSLAB_MAX_ISOVALUES)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_LIMIT, "the volume has more than %d labels",
                        ISOSLAB_MAX_ISOVALUES);
  if (2 * regions->count >= regions->capacity) {
    size_t capacity = isoslab_max(2 * regions->capacity, 64);
    isoslab_regions grown = {regions->count, capacity, calloc(capacity, sizeof *grown.slots)};
    if (!grown.slots)
      return isoslab_out_of_memory(fault, capacity * sizeof *grown.slots);
    for (size_t i = 0; i < regions->capacity; i++)
      if (regions->slots[i].is_taken)
        *slot_for(&grown, regions->slots[i].label) = regions->slots[i];
    free(regions->slots);
    regions->slots = grown.slots;
    regions->capacity = capacity;
  }
  *slot_for(regions, label) = (isoslab_region){.label = label, .is_taken = true};
  regions->count++;
  return ISOSLAB_OK;
}

static void widen(isoslab_region *region, const isoslab_region *more) {
  for (int axis = 0; axis < 3; axis++) {
    if (!region->run_count || more->begin[axis] < region->begin[axis])
      region->begin[axis] = more->begin[axis];
    if (!region->run_count || more->end[axis] > region->end[axis])
      region->end[axis] = more->end[axis];
  }
  region->run_count += more->run_count;
  region->sample_count += more->sample_count;
}

static void hand_in(region_search *task, isoslab_region *part) {
  if (part->run_count == 0)
    return;
  isoslab_lock(&task->mutex);
  if (task->takes_all)
    isoslab_add_region(task->regions, part->label, task->fault);
  isoslab_region *found = isoslab_region_of(task->regions, part->label);
  if (found)
    widen(found, part);
  isoslab_unlock(&task->mutex);
  part->run_count = part->sample_count = 0;
}

static bool is_hidden(const isoslab_volume *source, isoslab_label_run run) {
  int64_t row = ((int64_t)run.z * source->dims[1] + run.y) * source->dims[0];
  while (source->point_flags && run.begin < run.end &&
         source->point_flags[row + run.begin] & ISOSLAB_POINT_HIDDEN)
    run.begin++;
  return run.begin == run.end;
}

static bool note_run(void *user, const int64_t *label, double value, isoslab_label_run run) {
  cache *own = user;
  region_search *task = own->task;
  if (task->takes_all ? value == 0 || value != value || is_hidden(task->source, run) : !label)
    return true;
  if (!label) {
    isoslab_lock(&task->mutex);
    isoslab_record_fault(task->fault, ISOSLAB_ERROR_ARGUMENT,
                         "the volume holds %.17g, which is no label: labels are whole numbers "
                         "within 64 bits",
                         value);
    isoslab_unlock(&task->mutex);
    return false;
  }
  isoslab_region *cached = &own->regions[hash_of(*label) % CACHE_LENGTH];
  if (cached->label != *label)
    hand_in(task, cached);
  cached->label = *label;
  widen(cached, &(isoslab_region){.begin = {run.begin, run.y, run.z},
                                  .end = {run.end, run.y + 1, run.z + 1},
                                  .run_count = 1,
                                  .sample_count = (uint64_t)(run.end - run.begin)});
  return true;
}

static void note_rows(void *user, uint64_t begin, uint64_t end) {
  const isoslab_label_pass *pass = user;
  cache own = {.task = pass->user};
  isoslab_find_runs(pass, begin, end, note_run, &own);
  for (size_t i = 0; i < CACHE_LENGTH; i++)
    hand_in(own.task, &own.regions[i]);
}

isoslab_status isoslab_measure_regions(isoslab_context *context, const isoslab_recipe *recipe,
                                       bool takes_all, isoslab_regions *regions) {
  region_search task = {takes_all, &recipe->source, ISOSLAB_MUTEX_INIT, regions, &context->fault};
  int32_t first = isoslab_crop_begin(recipe, 2);
  isoslab_label_pass pass = {.recipe = recipe,
                             .first_slice = first,
                             .end_slice = first + (int32_t)recipe->steps.crop_dims[2],
                             .take_rows = note_rows,
                             .user = &task};
  isoslab_status status = isoslab_pass_over_labels(context, &pass);
  isoslab_mutex_destroy(&task.mutex);
  if (status != ISOSLAB_OK || !takes_all || !recipe->source.point_flags)
    return status;
  /* Hidden samples name no label, but they shape the normals of one that others name. */
  for (size_t i = 0; i < regions->capacity; i++)
    regions->slots[i].run_count = regions->slots[i].sample_count = 0;
  return isoslab_measure_regions(context, recipe, false, regions);
}

isoslab_status isoslab_make_label_recipe(isoslab_context *context, const isoslab_volume *volume,
                                         isoslab_recipe *recipe) {
  ISOSLAB_TRY(isoslab_make_recipe(context, volume, recipe));
  if (recipe->source.is_on_device)
    return ISOSLAB_FAIL(
        &context->fault, ISOSLAB_ERROR_ARGUMENT,
        "labels are looked for on the host, so their samples cannot be on a device");
  if (recipe->steps.has_label || recipe->steps.beam_hardening)
    return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_ARGUMENT,
                        "labels cannot be corrected for beam hardening, or be chosen by the "
                        "preparation too");
  return isoslab_require_whole(&recipe->source, &context->fault);
}

static int compare_signed(const void *a, const void *b) {
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static int compare_unsigned(const void *a, const void *b) {
  return (*(const uint64_t *)a > *(const uint64_t *)b) -
         (*(const uint64_t *)a < *(const uint64_t *)b);
}

isoslab_status isoslab_sort_labels(const isoslab_regions *regions, isoslab_type type,
                                   int64_t **labels, isoslab_fault *fault) {
  size_t size = (regions->count + 1) * sizeof **labels, count = 0;
  if (!(*labels = malloc(size)))
    return isoslab_out_of_memory(fault, size);
  for (size_t i = 0; i < regions->capacity; i++)
    if (regions->slots[i].is_taken)
      (*labels)[count++] = regions->slots[i].label;
  qsort(*labels, count, sizeof **labels,
        type == ISOSLAB_UINT64 ? compare_unsigned : compare_signed);
  return ISOSLAB_OK;
}
