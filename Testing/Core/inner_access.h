/* Reaches the core's insides for tests in C++, which cannot include its C11 headers. */
#ifndef INNER_ACCESS_H
#define INNER_ACCESS_H

#include "isoslab.h"

#ifdef __cplusplus
extern "C" {
#endif

void set_narrow_limit(isoslab_context *context, uint64_t limit);
void pretend_free_memory(isoslab_context *context, uint64_t bytes);
uint64_t charged_bytes(const isoslab_context *context);
uint64_t available_memory_under(const char *root);
uint64_t core_quota_under(const char *root);
/* Of this node: how many ranks, which one this is, and how many share each visible GPU. */
void local_figures(int visible_gpu_count, int figures[3]);

#ifdef __cplusplus
}
#endif

#endif
