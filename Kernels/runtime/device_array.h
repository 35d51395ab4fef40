/* Counted arrays in a GPU's memory, for CUDA and OpenCL alike. Any thread may call these functions.
 *
 * An array lives while anybody holds it. One that is shared under a key can be found by every
 * context, and nobody writes to it. A mesh's arrays come from a pool and return to it, since
 * allocating and freeing them takes longer than a small contour does. */
#ifndef ISOSLAB_DEVICE_ARRAY_H
#define ISOSLAB_DEVICE_ARRAY_H

#include "runtime/devices.h"
#include "runtime/system.h"

/* Names an array's contents. A handle of 0 names nothing. */
typedef struct isoslab_key {
  isoslab_handle handle; /* of the input that the contents are made from */
  uint64_t digest;       /* of all else that they depend on */
} isoslab_key;

static inline bool isoslab_same_key(isoslab_key a, isoslab_key b) {
  return a.handle == b.handle && a.digest == b.digest;
}

/* Tells apart the arrays that are made from one input. */
static inline isoslab_key isoslab_derived_key(isoslab_key key, uint64_t number) {
  return (isoslab_key){key.handle, isoslab_digest(key.digest, &number, sizeof number)};
}

typedef struct isoslab_device_array {
  void *handle; /* the back end's buffer, which for CUDA is an address */
  uint64_t size;
  isoslab_device *device;
  atomic_size_t holder_count;

  /* The rest is private to device_array.c. */
  isoslab_key key;
  bool is_pooled;
  const void *keeper; /* if not NULL, one of the holds is this one's, and gives way */
  uint64_t release_number;
  struct isoslab_device_array *next;
} isoslab_device_array;

/* Gives a new array of exactly this size, or NULL with the reason in the link's fault. */
isoslab_device_array *isoslab_new_device_array(isoslab_link link, uint64_t size);
/* Gives an array of at least this size for a mesh, or NULL if the device has no room. */
isoslab_device_array *isoslab_pooled_device_array(isoslab_device *device, uint64_t size);
/* Adds a holder to an array that the caller holds, and returns the array. */
isoslab_device_array *isoslab_hold_device_array(isoslab_device_array *array);
/* Accepts NULL. The holder's own queues must be done with the array. The application's CUDA streams
 * may still use a pooled one. */
void isoslab_release_device_array(isoslab_device_array *array);

/* ---- Sharing ---- */

/* Lets others find the array. All writes to it must be complete. */
void isoslab_share_device_array(isoslab_device_array *array, isoslab_key key);
/* Holds and returns the smallest shared array with this key and at least this size, if any. */
isoslab_device_array *isoslab_find_device_array(isoslab_device *device, isoslab_key key,
                                                uint64_t size);
/* Ends the sharing, so that the caller may write. Returns false if others hold the array. */
bool isoslab_claim_device_array(isoslab_device_array *array);

/* ---- Keeping ----
 *
 * A kept array only saves an upload, so it gives way to whatever needs the memory. */

/* Shares the array, and hands the caller's hold to `keeper`, unless the array has a keeper. */
void isoslab_keep_device_array(isoslab_device_array *array, isoslab_key key, const void *keeper);
/* For these two, a keeper of NULL stands for all. */
uint64_t isoslab_kept_array_bytes(isoslab_device *device, const void *keeper);
void isoslab_drop_kept_arrays(isoslab_device *device, const void *keeper);

/* ---- The pool ---- */

/* Keeps the idle arrays within `bytes` from here on, and within a sixteenth of the device. */
void isoslab_limit_idle_arrays(isoslab_device *device, uint64_t bytes);
uint64_t isoslab_idle_array_bytes(isoslab_device *device);
/* Waits for all work on a CUDA device, the application's included. Idle arrays are then reused
 * without another wait. */
void isoslab_wait_for_application(isoslab_link link);

#endif
