/* The operations as GPU kernels. */
#ifndef ISOSLAB_FLOW_KERNELS_H
#define ISOSLAB_FLOW_KERNELS_H

#include "flow/operations.h"

#if defined(__CUDACC__)
/* It converts to any pointer, as void * does in C. */
struct flow_address {
  void *address;
  template <typename T> __device__ operator T *() const { return static_cast<T *>(address); }
};
#else
typedef ISOSLAB_GLOBAL void *flow_address;
#endif

ISOSLAB_INLINE void flow_sum_group(ISOSLAB_IN_SHARED float *terms, float term, flow_out sums) {
  const uint32_t lane = isoslab_lane();
  terms[lane] = term;
  isoslab_barrier();
  if (lane < FLOW_LANES) {
    ISOSLAB_UNROLL
    for (uint32_t k = FLOW_LANES; k < ISOSLAB_GROUP; k += FLOW_LANES)
      term += terms[lane + k];
    terms[lane] = term;
  }
  isoslab_barrier();
  if (lane == 0) {
    ISOSLAB_UNROLL
    for (uint32_t k = 1; k < FLOW_LANES; k++)
      term += terms[k];
    sums[isoslab_group()] = term;
  }
}

#define FLOW_PARAMETER(k) flow_address array##k
#define FLOW_ARGUMENT(k) array##k
#define FLOW_KERNEL(name, array_count, has_sum)                                                    \
  ISOSLAB_KERNEL void run_##name(flow_step step, flow_out sums,                                    \
                                 FLOW_LIST_##array_count(FLOW_PARAMETER)) {                        \
    ISOSLAB_SHARED float terms[ISOSLAB_GROUP];                                                     \
    const int32_t offset = flow_group_offset(&step, isoslab_group()) + (int32_t)isoslab_lane();    \
    float term = 0;                                                                                \
    if (offset < step.count)                                                                       \
      term = flow_##name(&step, flow_group_base(&step, isoslab_group()) + offset,                  \
                         FLOW_LIST_##array_count(FLOW_ARGUMENT));                                  \
    if (has_sum)                                                                                   \
      flow_sum_group(terms, term, sums);                                                           \
  }
FLOW_OPERATIONS(FLOW_KERNEL)

ISOSLAB_KERNEL void sum_slices(flow_items starts, flow_in group_sums, flow_out slice_sums) {
  ISOSLAB_SHARED float terms[ISOSLAB_GROUP];
  flow_sum_group(
      terms, flow_slice_term(starts, (int32_t)isoslab_group(), (int32_t)isoslab_lane(), group_sums),
      slice_sums);
}

#endif
