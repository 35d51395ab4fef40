#include "inner_access.h"

#include "runtime/context.h"
#include "runtime/system.h"

void set_narrow_limit(isoslab_context *context, uint64_t limit) {
  context->narrow_limit = limit;
}

void pretend_free_memory(isoslab_context *context, uint64_t bytes) {
  context->free_host_bytes = bytes;
  context->free_host_time = isoslab_now() + 1e6;
}

uint64_t charged_bytes(const isoslab_context *context) {
  return isoslab_pool_charged(context->pool);
}

uint64_t available_memory_under(const char *root) {
  return isoslab_available_memory_under(root);
}

uint64_t core_quota_under(const char *root) {
  return isoslab_core_quota_under(root);
}

void local_figures(int visible_gpu_count, int figures[3]) {
  figures[0] = isoslab_local_rank_count();
  figures[1] = isoslab_local_rank();
  figures[2] = isoslab_ranks_per_gpu(visible_gpu_count);
}
