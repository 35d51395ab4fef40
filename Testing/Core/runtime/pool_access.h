/* Lets C++ tests reach the pool of device arrays, whose header is C alone. */
#ifndef ISOSLAB_POOL_ACCESS_H
#define ISOSLAB_POOL_ACCESS_H

#include "isoslab.h"

#ifdef __cplusplus
extern "C" {
#endif

struct isoslab_device_array;

/* These four are for the first OpenCL device, which must be open. */
struct isoslab_device_array *take_pooled_array(uint64_t size);
uint64_t idle_array_bytes(void);
uint64_t allocated_array_bytes(void);
int is_pinned(const void *host, uint64_t size);

void hold_array(struct isoslab_device_array *array);
void release_array(struct isoslab_device_array *array);

#ifdef __cplusplus
}
#endif

#endif
