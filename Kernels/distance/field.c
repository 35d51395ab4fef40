/* The field before and after the eikonal solver. */
#include "distance/distance_job.h"
#include "platform/memory.h"
#include "runtime/loops.h"

#define NODE_GRAIN 32768

static void touch_pages(void *user, uint64_t begin, uint64_t end) {
  for (uint64_t offset = begin; offset < end; offset += 4 * ISOSLAB_KIB)
    ((char *)user)[offset] = 0;
}

/* Each huge page is touched by one thread. If several touched it at once, the system would clear
 * a page for each. */
void isoslab_touch_field(isoslab_distance_job *job) {
  uint64_t size = job->node_count * sizeof *job->field;
  if (size < 4 * ISOSLAB_HUGE_PAGE)
    return;
  uint64_t lead =
      isoslab_round_up((uintptr_t)job->field, ISOSLAB_HUGE_PAGE) - (uintptr_t)job->field;
  char *start = (char *)job->field + lead;
  size = (size - lead) / ISOSLAB_HUGE_PAGE * ISOSLAB_HUGE_PAGE;
  isoslab_prefer_huge_pages(start, size);
  isoslab_parallel_for(job->worker->team, size, ISOSLAB_HUGE_PAGE, touch_pages, start);
}

void isoslab_blank_nodes(const isoslab_distance_job *job, uint64_t first, uint64_t count) {
  uint32_t *nodes = job->field + first;
  const float *speeds = job->speeds;
  for (uint64_t i = 0; i < count; i++)
    nodes[i] = speeds && speeds[first + i] == 0 ? ISOSLAB_WALL : ISOSLAB_UNREACHED;
}

static void blank_range(void *user, uint64_t begin, uint64_t end) {
  isoslab_blank_nodes(user, begin, end - begin);
}

void isoslab_blank_field(isoslab_distance_job *job) {
  isoslab_parallel_for(job->worker->team, job->node_count, NODE_GRAIN, blank_range, job);
}

void isoslab_seed_node(isoslab_distance_job *job, uint64_t node, double time, double distance) {
  double speed = job->speeds ? job->speeds[node] : 1;
  if (speed == 0)
    return;
  uint32_t seed = isoslab_bits_of_float((float)(time + distance / speed)) | ISOSLAB_FIXED;
  uint32_t old = __atomic_load_n(&job->field[node], __ATOMIC_RELAXED);
  while ((old | ISOSLAB_FIXED) > seed &&
         !__atomic_compare_exchange_n(&job->field[node], &old, seed, true, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED))
    ;
  isoslab_set_flag(&job->has_seed);
}

typedef struct finishing {
  const isoslab_distance_job *job;
  const uint32_t *values; /* from node `first` on */
  uint64_t first;
} finishing;

ISOSLAB_INLINE void finish_run(const finishing *task, uint64_t node, uint32_t count) {
  const isoslab_distance_job *job = task->job;
  const double unit = job->unit;
  const float maximum = (float)job->options.maximum_distance;
  const uint32_t unreached = isoslab_bits_of_float(job->options.unreached);
  const uint64_t width = (uint64_t)job->dims[0], end = node + count;
  for (uint64_t row = node / width, x = node % width; node < end;) {
    uint32_t run = (uint32_t)isoslab_min(isoslab_min(32 - x % 32, width - x), end - node);
    uint32_t inside = 0;
    if (job->is_signed)
      inside = (isoslab_row_sides(job, (int64_t)row)[x / 32] ^ (job->options.invert ? ~0U : 0)) >>
               x % 32;
    const uint32_t *values = task->values + (node - task->first);
    uint32_t *results = job->field + node;
    for (uint32_t i = 0; i < run; i++) {
      float length = (float)(isoslab_float_from_bits(values[i] & ~ISOSLAB_FIXED) * unit);
      results[i] = isoslab_result_bits(length, maximum, unreached, inside >> i & 1);
    }
    node += run;
    if ((x += run) == width) {
      x = 0;
      row++;
    }
  }
}

static isoslab_range_fn finish_loop(isoslab_simd simd);
ISOSLAB_DEFINE_LOOP(finish_loop, finish_run, finish_run)

void isoslab_finish_nodes(const isoslab_distance_job *job, const uint32_t *values, uint64_t first,
                          uint64_t count) {
  finish_loop(job->simd)(&(finishing){job, values, first}, first, first + count);
}

void isoslab_finish_field(isoslab_distance_job *job) {
  isoslab_parallel_for(job->worker->team, job->node_count, NODE_GRAIN, finish_loop(job->simd),
                       &(finishing){job, job->field, 0});
}
