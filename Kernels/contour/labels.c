#include "contour/labels.h"

#include "contour/job.h"
#include "mesh/inputs.h"
#include "runtime/reading.h"

#include <stdlib.h>

/* Bytes between two looks at cancellation. */
#define ROUND_SIZE (32 * ISOSLAB_MIB)
/* Boxes that a thread gathers by itself before it takes the lock. */
#define CACHE_LENGTH 256

typedef struct isoslab_label_slot {
  bool is_taken;
  isoslab_label_box box;
} slot;

typedef struct census {
  isoslab_context *context;
  const isoslab_volume *source;
  int32_t begin[3], end[3]; /* the crop */
  bool takes_all;
  int32_t first_slice; /* of the round */
  const char *samples; /* from that slice on, of the chosen component */
  size_t stride;
  pthread_mutex_t mutex; /* guards what follows */
  isoslab_label_boxes *boxes;
  isoslab_fault *fault;
} census;

static slot *slot_for(const isoslab_label_boxes *boxes, int32_t label) {
  size_t last = boxes->capacity - 1; /* of a power of two */
  size_t at = (size_t)((uint32_t)label * UINT64_C(0x9E3779B97F4A7C15) >> 40) & last;
  while (boxes->slots[at].is_taken && boxes->slots[at].box.label != label)
    at = (at + 1) & last;
  return &boxes->slots[at];
}

const isoslab_label_box *isoslab_box_of(const isoslab_label_boxes *boxes, int32_t label) {
  const slot *found = boxes->count ? slot_for(boxes, label) : NULL;
  return found && found->box.end[0] > 0 ? &found->box : NULL;
}

static isoslab_status add_label(isoslab_label_boxes *boxes, int32_t label, isoslab_fault *fault) {
  if (boxes->count && slot_for(boxes, label)->is_taken)
    return ISOSLAB_OK;
  if (boxes->count == ISOSLAB_MAX_ISOVALUES)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_LIMIT, "the volume has more than %d labels",
                        ISOSLAB_MAX_ISOVALUES);
  if (2 * boxes->count >= boxes->capacity) {
    size_t capacity = isoslab_max(2 * boxes->capacity, 64);
    isoslab_label_boxes grown = {boxes->count, capacity, calloc(capacity, sizeof(slot))};
    if (!grown.slots)
      return isoslab_out_of_memory(fault, capacity * sizeof(slot));
    for (size_t i = 0; i < boxes->capacity; i++)
      if (boxes->slots[i].is_taken)
        *slot_for(&grown, boxes->slots[i].box.label) = boxes->slots[i];
    free(boxes->slots);
    boxes->slots = grown.slots;
    boxes->capacity = capacity;
  }
  *slot_for(boxes, label) = (slot){true, {.label = label}};
  boxes->count++;
  return ISOSLAB_OK;
}

static void widen(isoslab_label_box *box, const isoslab_label_box *more) {
  if (box->end[0] == 0)
    *box = *more;
  for (int axis = 0; axis < 3; axis++) {
    box->begin[axis] = more->begin[axis] < box->begin[axis] ? more->begin[axis] : box->begin[axis];
    box->end[axis] = more->end[axis] > box->end[axis] ? more->end[axis] : box->end[axis];
  }
}

static void hand_in(census *task, isoslab_label_box *box) {
  if (box->end[0] == 0)
    return;
  pthread_mutex_lock(&task->mutex);
  if (task->takes_all)
    add_label(task->boxes, box->label, task->fault);
  slot *found = task->boxes->count ? slot_for(task->boxes, box->label) : NULL;
  if (found && found->is_taken)
    widen(&found->box, box);
  pthread_mutex_unlock(&task->mutex);
  box->end[0] = 0;
}

/* Samples of one row with one value. False if that should be a label and is none. */
static bool note_run(census *task, isoslab_label_box *cache, double value, isoslab_label_box run) {
  const isoslab_volume *source = task->source;
  int64_t row = ((int64_t)run.begin[2] * source->dims[1] + run.begin[1]) * source->dims[0];
  while (source->point_flags && run.begin[0] < run.end[0] &&
         source->point_flags[row + run.begin[0]] & ISOSLAB_POINT_HIDDEN)
    run.begin[0]++;
  if (run.begin[0] == run.end[0] || value != value || (value == 0 && task->takes_all))
    return true;
  if (!isoslab_is_label(value)) {
    if (!task->takes_all)
      return true;
    pthread_mutex_lock(&task->mutex);
    isoslab_record_fault(task->fault, ISOSLAB_ERROR_ARGUMENT,
                         "the volume holds %.17g, which is no label: labels are whole numbers "
                         "within 32 bits",
                         value);
    pthread_mutex_unlock(&task->mutex);
    return false;
  }
  run.label = (int32_t)value;
  isoslab_label_box *cached = &cache[(uint32_t)run.label % CACHE_LENGTH];
  if (cached->label != run.label)
    hand_in(task, cached);
  widen(cached, &run);
  return true;
}

static bool survey_row(census *task, isoslab_label_box *cache, int32_t y, int32_t z) {
  const isoslab_volume *source = task->source;
  const size_t stride = task->stride;
  const size_t skipped = (size_t)((z - task->first_slice) * source->dims[1] + y) * source->dims[0];
  const int32_t stop = task->end[0];
#define SURVEY_CASE(code, T)                                                                       \
  case code:                                                                                       \
    for (int32_t x = task->begin[0], end; x < stop; x = end) {                                     \
      const T *row = (const T *)task->samples + skipped * stride, value = row[x * stride];         \
      for (end = x + 1; end < stop && row[end * stride] == value;)                                 \
        end++;                                                                                     \
      isoslab_label_box run = {0, {x, y, z}, {end, y + 1, z + 1}};                                 \
      if (!note_run(task, cache, (double)value, run))                                              \
        return false;                                                                              \
    }                                                                                              \
    break;
  switch (source->type) { ISOSLAB_ALL_TYPES(SURVEY_CASE) }
  return true;
}

static void survey_rows(void *user, uint64_t begin, uint64_t end) {
  census *task = user;
  isoslab_label_box cache[CACHE_LENGTH] = {{0}};
  uint64_t height = (uint64_t)(task->end[1] - task->begin[1]);
  for (uint64_t row = begin; row < end; row++)
    if (!survey_row(task, cache, task->begin[1] + (int32_t)(row % height),
                    task->first_slice + (int32_t)(row / height)))
      return;
  for (size_t i = 0; i < CACHE_LENGTH; i++)
    hand_in(task, &cache[i]);
}

static uint64_t slice_size(const isoslab_volume *source) {
  return (uint64_t)(source->dims[0] * source->dims[1]) * isoslab_type_size(source->type);
}

static isoslab_status survey_slices(census *task, int32_t slice_count, void *buffer) {
  const isoslab_volume *source = task->source;
  isoslab_worker *worker = task->context->workers;
  for (int32_t first = task->begin[2]; first < task->end[2]; first += slice_count) {
    if (isoslab_progress(worker, ISOSLAB_POLL) != ISOSLAB_OK)
      return isoslab_forward_fault(task->fault, &worker->fault);
    int32_t count = task->end[2] - first < slice_count ? task->end[2] - first : slice_count;
    if (source->read)
      ISOSLAB_TRY(isoslab_read_slices(source, first, count, buffer, task->fault));
    task->first_slice = first;
    task->samples = source->read ? buffer
                                 : (const char *)source->samples +
                                       first * slice_size(source) * task->stride +
                                       source->component * isoslab_type_size(source->type);
    isoslab_parallel_for(worker->team, (uint64_t)count * (task->end[1] - task->begin[1]),
                         isoslab_divide_up(256 * ISOSLAB_KIB, source->dims[0]), survey_rows, task);
    ISOSLAB_TRY(task->fault->status);
  }
  return ISOSLAB_OK;
}

static void state_needs(const void *user, const isoslab_worker *worker, isoslab_plan plan,
                        isoslab_needs *needs) {
  const census *task = user;
  if (!worker && task->source->read)
    needs->blocks[0] = plan.unit_count * slice_size(task->source);
}

static isoslab_status take_census(census *task) {
  isoslab_context *context = task->context;
  ISOSLAB_TRY(isoslab_select_workers(
      context, &(isoslab_task){.program = &isoslab_contour_program, .is_for_one_device = true},
      false));
  /* Only the threads are wanted: a GPU needs no memory for this, and keeps what it holds. */
  isoslab_gpu *gpu = context->workers->gpu;
  context->workers->gpu = NULL;
  isoslab_workload workload = {.unit_count = (uint64_t)(task->end[2] - task->begin[2]),
                               .unit_limit =
                                   isoslab_divide_up(ROUND_SIZE, slice_size(task->source)),
                               .smallest_chunk = 1,
                               .largest_chunk = 1,
                               .state_needs = state_needs,
                               .user = task};
  isoslab_provision provision;
  isoslab_status status = isoslab_provide(context, &workload, &provision);
  if (status == ISOSLAB_OK)
    status = survey_slices(task, (int32_t)provision.plan.unit_count,
                           isoslab_block_data(provision.blocks[1][0]));
  isoslab_release_provision(context, &provision);
  context->workers->gpu = gpu;
  return status;
}

isoslab_status isoslab_find_labels(isoslab_context *context, const isoslab_recipe *recipe,
                                   const double *chosen, size_t chosen_count,
                                   isoslab_label_boxes *boxes) {
  const isoslab_volume *source = &recipe->source;
  census task = {.context = context,
                 .source = source,
                 .takes_all = chosen_count == 0,
                 .stride = source->read ? 1 : (size_t)source->component_count,
                 .mutex = PTHREAD_MUTEX_INITIALIZER,
                 .boxes = boxes,
                 .fault = &context->fault};
  for (int axis = 0; axis < 3; axis++) {
    task.begin[axis] = (int32_t)(recipe->steps.crop_start[axis] - source->start[axis]);
    task.end[axis] = task.begin[axis] + (int32_t)recipe->steps.crop_dims[axis];
  }
  for (size_t i = 0; i < chosen_count; i++)
    ISOSLAB_TRY(add_label(boxes, (int32_t)chosen[i], task.fault));
  isoslab_status status = take_census(&task);
  pthread_mutex_destroy(&task.mutex);
  return status;
}

static int compare_labels(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

isoslab_status isoslab_sorted_labels(const isoslab_label_boxes *boxes, double **labels,
                                     isoslab_fault *fault) {
  size_t size = (boxes->count + 1) * sizeof **labels, count = 0;
  if (!(*labels = malloc(size)))
    return isoslab_out_of_memory(fault, size);
  for (size_t i = 0; i < boxes->capacity; i++)
    if (boxes->slots[i].is_taken)
      (*labels)[count++] = boxes->slots[i].box.label;
  qsort(*labels, count, sizeof **labels, compare_labels);
  return ISOSLAB_OK;
}
