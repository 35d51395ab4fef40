#include "labels/run_store.h"

#include "runtime/system.h"

/* Enough for the numbers below `count`. */
static unsigned bits_for(uint64_t count) {
  return count > 1 ? 64 - (unsigned)__builtin_clzll(count - 1) : 0;
}

isoslab_run_list isoslab_runs_of(const isoslab_region *region) {
  isoslab_run_list list = {.region = region};
  uint64_t longest = isoslab_min(region->end[0] - region->begin[0], ISOSLAB_LONGEST_RUN);
  unsigned total = list.bits[0] =
      bits_for(isoslab_min(longest, region->sample_count - region->run_count + 1));
  for (int axis = 0; axis < 3; axis++)
    total += list.bits[axis + 1] = bits_for((uint64_t)(region->end[axis] - region->begin[axis]));
  list.run_size = total ? (total + 7) / 8 : 1;
  return list;
}

uint64_t isoslab_stored_size(const isoslab_region *region) {
  return region->run_count * isoslab_runs_of(region).run_size;
}

isoslab_label_run isoslab_run_of(const isoslab_run_list *list, uint64_t index) {
  const uint8_t *bytes = list->region->runs + index * list->run_size;
  uint64_t code = 0;
  for (unsigned i = 0; i < list->run_size; i++)
    code |= (uint64_t)bytes[i] << 8 * i;
  int32_t fields[4];
  for (int i = 0; i < 4; code >>= list->bits[i++])
    fields[i] = (int32_t)(code & ((UINT64_C(1) << list->bits[i]) - 1));
  const int32_t *corner = list->region->begin;
  int32_t x = corner[0] + fields[1];
  return (isoslab_label_run){x, x + fields[0] + 1, corner[1] + fields[2], corner[2] + fields[3]};
}

uint64_t isoslab_first_run_from(const isoslab_run_list *list, int64_t z, int64_t y) {
  uint64_t low = 0, high = list->region->run_count;
  while (low < high) {
    uint64_t middle = low + (high - low) / 2;
    isoslab_label_run run = isoslab_run_of(list, middle);
    if (run.z < z || (run.z == z && run.y < y))
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

typedef struct filling {
  const isoslab_regions *regions;
  bool has_changed;
} filling;

static bool store_run(void *user, const int64_t *label, double value, isoslab_label_run run) {
  (void)value;
  filling *task = user;
  isoslab_region *region = label ? isoslab_region_of(task->regions, *label) : NULL;
  if (!region || !region->runs)
    return true;
  const int32_t *corner = region->begin, *end = region->end;
  task->has_changed |= region->stored_count == region->run_count || run.begin < corner[0] ||
                       run.end > end[0] || run.y < corner[1] || run.y >= end[1] ||
                       run.z < corner[2] || run.z >= end[2];
  const isoslab_run_list list = isoslab_runs_of(region);
  const int32_t fields[4] = {run.end - run.begin - 1, run.begin - corner[0], run.y - corner[1],
                             run.z - corner[2]};
  task->has_changed |= fields[0] >> list.bits[0] != 0;
  if (task->has_changed)
    return false;
  uint64_t code = 0;
  for (int i = 4; i-- > 0;)
    code = code << list.bits[i] | (uint64_t)fields[i];
  uint8_t *bytes = region->runs + region->stored_count++ * list.run_size;
  for (unsigned i = 0; i < list.run_size; i++)
    bytes[i] = (uint8_t)(code >> 8 * i);
  return true;
}

static void store_rows(void *user, uint64_t begin, uint64_t end) {
  const isoslab_label_pass *pass = user;
  isoslab_find_runs(pass, begin, end, store_run, pass->user);
}

isoslab_status isoslab_store_runs(isoslab_context *context, isoslab_label_pass pass,
                                  const isoslab_regions *regions) {
  filling task = {regions, false};
  pass.is_in_order = true;
  pass.take_rows = store_rows;
  pass.user = &task;
  ISOSLAB_TRY(isoslab_pass_over_labels(context, &pass));
  for (const isoslab_region *at = regions->slots; at < regions->slots + regions->capacity; at++)
    task.has_changed |= at->runs && at->stored_count != at->run_count;
  return task.has_changed ? ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_IO,
                                         "the volume has changed since its labels were found")
                          : ISOSLAB_OK;
}
