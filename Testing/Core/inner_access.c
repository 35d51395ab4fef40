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
