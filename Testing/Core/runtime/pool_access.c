#include "pool_access.h"

#include "runtime/context.h"

static isoslab_device *first_device(void) {
  size_t count;
  return isoslab_devices_of(ISOSLAB_DEVICE_OPENCL, &count);
}

isoslab_device_array *take_pooled_array(uint64_t size) {
  return isoslab_pooled_device_array(first_device(), size);
}

uint64_t idle_array_bytes(void) {
  return isoslab_idle_array_bytes(first_device());
}

uint64_t allocated_array_bytes(void) {
  return atomic_load(&first_device()->allocated_bytes);
}

int is_pinned(const void *host, uint64_t size) {
  return isoslab_pinned_run(host, first_device()) >= size;
}

void hold_array(isoslab_device_array *array) {
  isoslab_hold_device_array(array);
}

void release_array(isoslab_device_array *array) {
  isoslab_release_device_array(array);
}
