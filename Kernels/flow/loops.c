/* The operations on the host: a plain loop for "reference", and vectors on all threads for "cpu".
 */
#include "flow/flow_job.h"

#include "runtime/loops.h"

/* A launch is cut into about so many ranges, which have from the least to the most groups. */
enum { RANGES = 64, LEAST_GRAIN = 2, MOST_GRAIN = 64 };

typedef struct launch {
  flow_step step;
  void *arrays[FLOW_MOST_ARRAYS];
  float *sums;
} launch;

static inline float sum_group(const float terms[ISOSLAB_GROUP]) {
  float partial[FLOW_LANES];
  memcpy(partial, terms, sizeof partial);
  for (int k = FLOW_LANES; k < ISOSLAB_GROUP; k += FLOW_LANES)
    for (int lane = 0; lane < FLOW_LANES; lane++)
      partial[lane] += terms[k + lane];
  float sum = partial[0];
  for (int lane = 1; lane < FLOW_LANES; lane++)
    sum += partial[lane];
  return sum;
}

/* No item reads what another one of its launch writes. */
#if defined(__clang__)
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

#define ARRAY(k) own.arrays[k]
/* NOLINTBEGIN(bugprone-macro-parentheses): the hint is a pragma */
/* Operations with a sum run on the voxels, whose groups are all full. */
#define DEFINE_BODY(function, hint, name, array_count, has_sum)                                    \
  ISOSLAB_INLINE void function(void *user, uint64_t begin, uint32_t group_count) {                 \
    const launch own = *(const launch *)user;                                                      \
    for (uint32_t group = (uint32_t)begin; group < begin + group_count; group++) {                 \
      const int32_t offset = flow_group_offset(&own.step, group);                                  \
      const int32_t first = flow_group_base(&own.step, group) + offset;                            \
      const int32_t count = (has_sum)                                                              \
                                ? ISOSLAB_GROUP                                                    \
                                : (int32_t)isoslab_min(own.step.count - offset, ISOSLAB_GROUP);    \
      float terms[ISOSLAB_GROUP];                                                                  \
      hint for (int32_t k = 0; k < count; k++) terms[k] =                                          \
          flow_##name(&own.step, first + k, FLOW_LIST_##array_count(ARRAY));                       \
      if (has_sum)                                                                                 \
        own.sums[group] = sum_group(terms);                                                        \
    }                                                                                              \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

#define DEFINE_LOOPS(name, array_count, has_sum)                                                   \
  DEFINE_BODY(name##_in_order, , name, array_count, has_sum)                                       \
  DEFINE_BODY(name##_in_vectors, INDEPENDENT, name, array_count, has_sum)                          \
  ISOSLAB_LOOP_VARIANT(name##_reference, , name##_in_order)                                        \
  static isoslab_range_fn choose_##name(isoslab_simd simd);                                        \
  ISOSLAB_DEFINE_LOOP(choose_##name, name##_in_vectors, name##_in_vectors)
FLOW_OPERATIONS(DEFINE_LOOPS)

void flow_run_on_host(const flow_job *job, flow_operation operation, const flow_step *step,
                      void *const *arrays) {
  const isoslab_worker *worker = job->worker;
#define LIST_LOOPS(name, array_count, has_sum) {name##_reference, choose_##name},
  static const struct {
    isoslab_range_fn reference;
    isoslab_range_fn (*choose)(isoslab_simd simd);
  } loops[] = {FLOW_OPERATIONS(LIST_LOOPS)};
  launch work = {.step = *step, .sums = job->group_sums.host};
  memcpy(work.arrays, arrays, sizeof work.arrays);
  const uint64_t group_count = step->colour_count * isoslab_divide_up(step->count, ISOSLAB_GROUP);
  if (worker->device->kind == ISOSLAB_DEVICE_REFERENCE)
    loops[operation].reference(&work, 0, group_count);
  else
    isoslab_parallel_for(worker->team, group_count,
                         isoslab_min(isoslab_max(group_count / RANGES, LEAST_GRAIN), MOST_GRAIN),
                         loops[operation].choose(job->simd), &work);
}

void flow_sum_slices_on_host(const flow_job *job) {
  float *sums = job->slice_sums.host;
  for (int32_t slice = 0; slice < job->levels->end - job->levels->first; slice++) {
    float terms[ISOSLAB_GROUP];
    for (int32_t lane = 0; lane < ISOSLAB_GROUP; lane++)
      terms[lane] = flow_slice_term(job->slice_starts.host, slice, lane, job->group_sums.host);
    sums[slice] = sum_group(terms);
  }
}
