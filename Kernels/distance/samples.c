/* Reads speeds and known values, and sorts a volume's samples into the two sides. */
#include "distance/distance_job.h"
#include "runtime/loops.h"
#include "runtime/reading.h"

#include <inttypes.h>

/* Nodes between two reports of progress. */
#define STEP_NODES (UINT64_C(1) << 25)
#define NO_NODE UINT64_MAX

typedef struct scan {
  isoslab_distance_job *job;
  isoslab_window window;
  int64_t first; /* the slice that the loop starts at */
  bool is_seeding;
  atomic_uint_least64_t bad_node; /* the first, counted in the whole grid */
} scan;

static uint64_t read_slice_size(const isoslab_distance_job *job, const isoslab_volume *volume) {
  return volume->read ? job->slice * isoslab_type_size(volume->type) : 0;
}

uint64_t isoslab_window_size(const isoslab_distance_job *job, isoslab_plan plan) {
  uint64_t least = isoslab_has_samples(job) ? read_slice_size(job, &job->volume) : 0;
  least = isoslab_max(
      least * isoslab_min(3, (uint64_t)job->dims[2]),
      isoslab_max(read_slice_size(job, &job->speed), read_slice_size(job, &job->inside)));
  return least ? least + 2 * plan.chunk_size : 0;
}

static int64_t slices_per_window(const isoslab_distance_job *job, const isoslab_volume *volume) {
  if (!volume->read)
    return (int64_t)isoslab_max(STEP_NODES / job->slice, 3);
  return (int64_t)(isoslab_window_size(job, job->provision.plan) / read_slice_size(job, volume));
}

static isoslab_window window_in_place(const isoslab_distance_job *job, const isoslab_volume *volume,
                                      int64_t first, int64_t end) {
  uint64_t stride = (uint64_t)volume->component_count;
  uint64_t slice = (uint64_t)(first - (volume->start[2] - volume->whole_start[2]));
  uint64_t skipped = slice * job->slice * stride + (uint64_t)volume->component;
  return (isoslab_window){(const char *)volume->samples + skipped * isoslab_type_size(volume->type),
                          volume->type, stride, first, end};
}

/* Moves on to slices [first, end), and reads only those that the window does not have. */
static isoslab_status move_window(isoslab_distance_job *job, const isoslab_volume *volume,
                                  isoslab_window *window, int64_t first, int64_t end) {
  int64_t lead = volume->start[2] - volume->whole_start[2];
  if (!volume->read) {
    *window = window_in_place(job, volume, first, end);
    return ISOSLAB_OK;
  }
  char *samples = isoslab_distance_block(job, ISOSLAB_DISTANCE_WINDOW);
  int64_t kept = window->end > first ? window->end - first : 0;
  uint64_t size = read_slice_size(job, volume);
  if (kept > 0)
    memmove(samples, samples + (uint64_t)(first - window->first) * size, (uint64_t)kept * size);
  ISOSLAB_TRY(isoslab_read_slices(volume, first + kept - lead, end - first - kept,
                                  samples + (uint64_t)kept * size, &job->worker->fault));
  *window = (isoslab_window){samples, volume->type, 1, first, end};
  return ISOSLAB_OK;
}

static void note_bad_node(scan *task, uint64_t node) {
  uint64_t old = atomic_load(&task->bad_node);
  while (node < old && !atomic_compare_exchange_weak(&task->bad_node, &old, node))
    ;
}

const isoslab_node_rule isoslab_sample_rule = {"sample", "distances need a number at every node"};
const isoslab_node_rule isoslab_speed_rule = {
    "speed", "it cannot be negative or NaN, and must be 0 or from 2^-30 to 2^30"};
static const isoslab_node_rule value_rule = {
    "known value",
    "it must be a number below 1e30 spacings, and negative only with an inside mask"};

isoslab_status isoslab_refuse_node(const isoslab_distance_job *job, uint64_t node, double value,
                                   const isoslab_node_rule *rule) {
  const int64_t at = (int64_t)node, slice = (int64_t)job->slice, *start = job->volume.whole_start;
  return ISOSLAB_FAIL(&job->worker->fault, ISOSLAB_ERROR_ARGUMENT,
                      "the %s at (%" PRId64 ", %" PRId64 ", %" PRId64 ") is %g; %s", rule->name,
                      start[0] + at % job->dims[0], start[1] + at % slice / job->dims[0],
                      start[2] + at / slice, isnan(value) ? NAN : value, rule->rule);
}

static isoslab_status refuse_node(const scan *task, const isoslab_node_rule *rule) {
  const uint64_t node = task->bad_node, first = (uint64_t)task->window.first * task->job->slice;
  return isoslab_refuse_node(task->job, node, isoslab_window_value(&task->window, node - first),
                             rule);
}

static void take_speeds(void *user, uint64_t begin, uint64_t end) {
  scan *task = user;
  const isoslab_distance_job *job = task->job;
  const isoslab_window window = task->window;
  uint64_t first = (uint64_t)(window.first - job->first_slice) * job->slice;
  for (uint64_t i = begin; i < end; i++) {
    double speed = isoslab_window_value(&window, i);
    if (speed != 0 && !(speed >= 1 / ISOSLAB_MAX_SPEED && speed <= ISOSLAB_MAX_SPEED)) {
      note_bad_node(task, (uint64_t)window.first * job->slice + i);
      return;
    }
    if (job->own_speeds)
      job->own_speeds[first + i] = (float)speed;
  }
}

static void take_values(void *user, uint64_t begin, uint64_t end) {
  scan *task = user;
  isoslab_distance_job *job = task->job;
  const isoslab_window window = task->window;
  uint64_t first = (uint64_t)(window.first - job->first_slice) * job->slice;
  isoslab_blank_nodes(job, first + begin, end - begin);
  for (uint64_t i = begin; i < end; i++) {
    double value = isoslab_window_value(&window, i), time = fabs(value) / job->unit;
    if (value == 0 || isinf(value))
      continue;
    if (!(time <= ISOSLAB_LATEST_START) ||
        (value < 0 && !job->options.inside && !job->options.is_unsigned)) {
      note_bad_node(task, (uint64_t)window.first * job->slice + i);
      return;
    }
    isoslab_seed_node(job, first + i, time, 0);
  }
}

/* Runs `body` over this rank's nodes. `rule` says what it takes. */
static isoslab_status take_nodes(isoslab_distance_job *job, const isoslab_volume *volume,
                                 isoslab_range_fn body, const isoslab_node_rule *rule) {
  scan task = {.job = job, .bad_node = NO_NODE};
  int64_t end = job->first_slice + job->slice_count, step = slices_per_window(job, volume);
  for (int64_t first = job->first_slice; first < end; first += step) {
    step = step < end - first ? step : end - first;
    ISOSLAB_TRY(isoslab_progress(job->worker, ISOSLAB_POLL));
    ISOSLAB_TRY(move_window(job, volume, &task.window, first, first + step));
    isoslab_parallel_for(job->worker->team, (uint64_t)step * job->slice, 32768, body, &task);
    if (task.bad_node != NO_NODE)
      return refuse_node(&task, rule);
  }
  return ISOSLAB_OK;
}

isoslab_status isoslab_load_speeds(isoslab_distance_job *job) {
  job->speeds = job->own_speeds
                    ? job->own_speeds
                    : (const float *)window_in_place(job, &job->speed, job->first_slice, 0).samples;
  return take_nodes(job, &job->speed, take_speeds, &isoslab_speed_rule);
}

/* A bit for each of up to 32 samples. */
typedef struct sorted {
  uint32_t inside, level, nan;
} sorted;

ISOSLAB_INLINE sorted sort_word(isoslab_type type, const void *samples, uint64_t stride,
                                uint32_t count, bool is_mask, double isovalue) {
  sorted bits = {0, 0, 0};
#define SORT_CASE(code, T)                                                                         \
  case code:                                                                                       \
    for (uint32_t i = 0; i < count; i++) {                                                         \
      T sample = ((const T *)samples)[i * stride];                                                 \
      bits.inside |= (uint32_t)(is_mask ? sample != 0 : (double)sample < isovalue) << i;           \
      bits.level |= (uint32_t)(!is_mask && (double)sample == isovalue) << i;                       \
      bits.nan |= (uint32_t)((code) >= ISOSLAB_FLOAT32 && isnan((double)sample)) << i;             \
    }                                                                                              \
    break;
  switch (type) { ISOSLAB_ALL_TYPES(SORT_CASE) }
  return bits;
}

ISOSLAB_INLINE void sort_rows(scan *task, uint64_t begin, uint32_t count) {
  isoslab_distance_job *job = task->job;
  const isoslab_window window = task->window;
  const uint64_t width = (uint64_t)job->dims[0];
  const uint64_t size = isoslab_type_size(window.type) * window.stride;
  const isoslab_distance_source source = job->options.source;
  const double isovalue = job->options.isovalue;
  const bool is_mask = source != ISOSLAB_FROM_LEVEL_SET;
  uint32_t any_inside = 0, any_outside = 0;
  for (uint64_t index = begin; index < begin + count; index++) {
    int64_t whole_row = task->first * job->dims[1] + (int64_t)index;
    int64_t row = whole_row - job->first_slice * job->dims[1];
    const char *samples =
        window.samples + (uint64_t)(whole_row - window.first * job->dims[1]) * width * size;
    bool is_seeded = task->is_seeding && row >= 0 && row < job->slice_count * job->dims[1];
    if (is_seeded)
      isoslab_blank_nodes(job, (uint64_t)row * width, width);
    uint32_t *sides = isoslab_row_sides(job, row);
    for (uint64_t x = 0; x < width; x += 32) {
      uint32_t run = (uint32_t)isoslab_min(width - x, 32), all = ~0U >> (32 - run);
      const char *at = samples + x * size;
      /* Constants let the compiler vectorise the usual cases. */
      sorted bits = run < 32 || window.stride > 1
                        ? sort_word(window.type, at, window.stride, run, is_mask, isovalue)
                    : is_mask ? sort_word(window.type, at, 1, 32, true, 0)
                              : sort_word(window.type, at, 1, 32, false, isovalue);
      sides[x / 32] = bits.inside;
      any_inside |= bits.inside;
      any_outside |= bits.inside ^ all;
      if (bits.nan)
        note_bad_node(task, (uint64_t)whole_row * width + x + isoslab_lowest_bit(bits.nan));
      if (source == ISOSLAB_FROM_NODES)
        bits.level = job->options.invert ? bits.inside ^ all : bits.inside;
      for (; is_seeded && bits.level; bits.level &= bits.level - 1)
        isoslab_seed_node(job, (uint64_t)row * width + x + isoslab_lowest_bit(bits.level), 0, 0);
    }
  }
  if (any_outside)
    isoslab_set_flag(&job->has_side[0]);
  if (any_inside)
    isoslab_set_flag(&job->has_side[1]);
}

static isoslab_range_fn sort_loop(isoslab_simd simd);
ISOSLAB_DEFINE_LOOP(sort_loop, sort_rows, sort_rows)

static isoslab_status sort_samples(isoslab_distance_job *job, const isoslab_volume *volume,
                                   bool is_seeding) {
  bool has_crossings = is_seeding && job->options.source != ISOSLAB_FROM_NODES;
  int64_t margin = has_crossings, end = job->first_slice + job->slice_count;
  int64_t last_end = end < job->dims[2] ? end + margin : end;
  int64_t capacity = slices_per_window(job, volume);
  scan task = {.job = job, .is_seeding = is_seeding, .bad_node = NO_NODE};
  for (int64_t first = job->first_slice, next; first < end; first = next) {
    int64_t from = first > 0 ? first - margin : 0;
    int64_t to = from + capacity < last_end ? from + capacity : last_end;
    next = to == last_end ? end : to - margin;
    task.first = task.window.end > from ? task.window.end : from;
    double done = (double)(first - job->first_slice) / (double)job->slice_count;
    ISOSLAB_TRY(isoslab_progress(job->worker, ISOSLAB_SEEDED * done));
    ISOSLAB_TRY(move_window(job, volume, &task.window, from, to));
    isoslab_parallel_for(job->worker->team, (uint64_t)((to - task.first) * job->dims[1]),
                         isoslab_row_grain(job), sort_loop(job->simd), &task);
    if (task.bad_node != NO_NODE)
      return refuse_node(&task, &isoslab_sample_rule);
    if (has_crossings)
      isoslab_seed_crossings(job, task.window, first, next);
  }
  return ISOSLAB_OK;
}

isoslab_status isoslab_seed_samples(isoslab_distance_job *job) {
  if (job->options.source != ISOSLAB_FROM_VALUES)
    return sort_samples(job, &job->volume, !job->options.exact);
  if (job->is_signed)
    ISOSLAB_TRY(sort_samples(job, &job->inside, false));
  return take_nodes(job, &job->volume, take_values, &value_rule);
}
