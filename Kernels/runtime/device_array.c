#include "runtime/device_array.h"

#include <stdlib.h>

enum { MAX_IDLE_ARRAYS = 64 };

typedef struct array_lists {
  isoslab_device_array *shared; /* the oldest first */
  isoslab_device_array *idle;   /* the newest first */
  uint64_t idle_limit;
  /* Pooled arrays are numbered as they are released. The application is known to be done with
   * those up to settled_count. */
  uint64_t release_count, settled_count;
} array_lists;

/* This guards all lists, and must be held to lower a holder count. No driver is called while it
 * is locked. */
static isoslab_mutex mutex = ISOSLAB_MUTEX_INIT;

static array_lists *lists_of(const isoslab_device *device) {
  static array_lists lists[ISOSLAB_DEVICE_KINDS][ISOSLAB_MAX_DEVICES];
  size_t count;
  return &lists[device->kind][device - isoslab_devices_of(device->kind, &count)];
}

/* ---- The application's streams ---- */

void isoslab_wait_for_application(isoslab_link link) {
  if (!link.device->backend->finish_all)
    return;
  array_lists *lists = lists_of(link.device);
  isoslab_lock(&mutex);
  uint64_t release_count = lists->release_count;
  isoslab_unlock(&mutex);
  link.device->backend->finish_all(link);
  isoslab_lock(&mutex);
  if (link.fault->status == ISOSLAB_OK)
    lists->settled_count = isoslab_max(lists->settled_count, release_count);
  isoslab_unlock(&mutex);
}

/* Returns once the application's streams are done with a released array. */
static void settle(const isoslab_device_array *array) {
  const array_lists *lists = lists_of(array->device);
  isoslab_fault ignored = {0};
  isoslab_lock(&mutex);
  bool is_settled = array->release_number <= lists->settled_count;
  isoslab_unlock(&mutex);
  if (!is_settled)
    isoslab_wait_for_application((isoslab_link){array->device, &ignored});
}

/* ---- Freeing ---- */

/* Frees an array and those that follow it. */
static void free_arrays(isoslab_device_array *array) {
  for (isoslab_device_array *next; array; array = next) {
    isoslab_fault ignored = {0};
    next = array->next;
    if (!isoslab_drivers_gone()) {
      settle(array);
      array->device->backend->release_buffer((isoslab_link){array->device, &ignored},
                                             array->handle);
    }
    atomic_fetch_sub(&array->device->allocated_bytes, array->size);
    free(array);
  }
}

/* Takes off and returns the oldest idle arrays, so that at most `bytes` are left. Hold the lock. */
static isoslab_device_array *take_surplus(array_lists *lists, uint64_t bytes) {
  isoslab_device_array **place = &lists->idle;
  for (int count = 0; *place && (*place)->size <= bytes && count < MAX_IDLE_ARRAYS; count++) {
    bytes -= (*place)->size;
    place = &(*place)->next;
  }
  isoslab_device_array *surplus = *place;
  *place = NULL;
  return surplus;
}

/* Hold the lock. */
static void end_sharing(array_lists *lists, isoslab_device_array *array) {
  if (!array->key.handle)
    return;
  isoslab_device_array **place = &lists->shared;
  while (*place != array)
    place = &(*place)->next;
  *place = array->next;
  array->next = NULL;
  array->key = (isoslab_key){0};
}

void isoslab_release_device_array(isoslab_device_array *array) {
  if (!array)
    return;
  array_lists *lists = lists_of(array->device);
  isoslab_device_array *unwanted = NULL;
  isoslab_lock(&mutex);
  if (--array->holder_count == 0) {
    end_sharing(lists, array);
    unwanted = array;
    array->release_number = array->is_pooled ? ++lists->release_count : 0;
    if (array->is_pooled && array->size <= lists->idle_limit) {
      array->next = lists->idle;
      lists->idle = array;
      unwanted = take_surplus(lists, lists->idle_limit);
    }
  }
  isoslab_unlock(&mutex);
  free_arrays(unwanted);
}

void isoslab_limit_idle_arrays(isoslab_device *device, uint64_t bytes) {
  array_lists *lists = lists_of(device);
  isoslab_lock(&mutex);
  lists->idle_limit = isoslab_min(bytes, device->info.memory_bytes / 16);
  isoslab_device_array *surplus = take_surplus(lists, lists->idle_limit);
  isoslab_unlock(&mutex);
  free_arrays(surplus);
}

uint64_t isoslab_idle_array_bytes(isoslab_device *device) {
  const array_lists *lists = lists_of(device);
  uint64_t bytes = 0;
  isoslab_lock(&mutex);
  for (const isoslab_device_array *array = lists->idle; array; array = array->next)
    bytes += array->size;
  isoslab_unlock(&mutex);
  return bytes;
}

/* ---- Keeping ---- */

static bool is_kept_by(const isoslab_device_array *array, const void *keeper) {
  return array->keeper && (!keeper || array->keeper == keeper);
}

void isoslab_keep_device_array(isoslab_device_array *array, isoslab_key key, const void *keeper) {
  isoslab_share_device_array(array, key);
  isoslab_lock(&mutex);
  bool has_keeper = array->keeper != NULL;
  if (!has_keeper)
    array->keeper = keeper;
  isoslab_unlock(&mutex);
  if (has_keeper)
    isoslab_release_device_array(array);
}

uint64_t isoslab_kept_array_bytes(isoslab_device *device, const void *keeper) {
  const array_lists *lists = lists_of(device);
  uint64_t bytes = 0;
  isoslab_lock(&mutex);
  for (const isoslab_device_array *array = lists->shared; array; array = array->next)
    bytes += is_kept_by(array, keeper) ? array->size : 0;
  isoslab_unlock(&mutex);
  return bytes;
}

/* Gives the caller the hold of one of the keeper's arrays, or NULL if it has none. */
static isoslab_device_array *take_kept(const array_lists *lists, const void *keeper) {
  isoslab_lock(&mutex);
  isoslab_device_array *array = lists->shared;
  while (array && !is_kept_by(array, keeper))
    array = array->next;
  if (array)
    array->keeper = NULL;
  isoslab_unlock(&mutex);
  return array;
}

void isoslab_drop_kept_arrays(isoslab_device *device, const void *keeper) {
  for (isoslab_device_array *array; (array = take_kept(lists_of(device), keeper));)
    isoslab_release_device_array(array);
}

/* ---- Allocating ---- */

/* A device that is out of memory gets the kept and the idle arrays back, and another try. */
static void *allocate(isoslab_link link, uint64_t size) {
  isoslab_fault first_failure = {0};
  void *handle = link.device->backend->allocate((isoslab_link){link.device, &first_failure}, size);
  if (handle)
    return handle;
  isoslab_drop_kept_arrays(link.device, NULL);
  array_lists *lists = lists_of(link.device);
  isoslab_lock(&mutex);
  isoslab_device_array *idle = take_surplus(lists, 0);
  isoslab_unlock(&mutex);
  free_arrays(idle);
  return link.device->backend->allocate(link, size);
}

isoslab_device_array *isoslab_new_device_array(isoslab_link link, uint64_t size) {
  if (link.fault->status != ISOSLAB_OK)
    return NULL;
  isoslab_device_array *array = malloc(sizeof *array);
  if (!array) {
    isoslab_out_of_memory(link.fault, sizeof *array);
    return NULL;
  }
  *array = (isoslab_device_array){
      .handle = allocate(link, size), .size = size, .device = link.device, .holder_count = 1};
  if (!array->handle) {
    free(array);
    return NULL;
  }
  atomic_fetch_add(&link.device->allocated_bytes, size);
  return array;
}

/* Returns the place in a list of the smallest array with this key and at least this size. */
static isoslab_device_array **best_fit(isoslab_device_array **place, isoslab_key key,
                                       uint64_t size) {
  isoslab_device_array **best = NULL;
  for (; *place; place = &(*place)->next)
    if (isoslab_same_key((*place)->key, key) && (*place)->size >= size &&
        (!best || (*place)->size < (*best)->size))
      best = place;
  return best;
}

static isoslab_device_array *take_idle(isoslab_device *device, uint64_t size) {
  array_lists *lists = lists_of(device);
  isoslab_device_array *array = NULL;
  isoslab_lock(&mutex);
  isoslab_device_array **place = best_fit(&lists->idle, (isoslab_key){0}, size);
  if (place && (*place)->size / 2 <= size + 32 * ISOSLAB_KIB) {
    array = *place;
    *place = array->next;
    array->next = NULL;
    array->holder_count = 1;
  }
  isoslab_unlock(&mutex);
  if (array)
    settle(array);
  return array;
}

isoslab_device_array *isoslab_pooled_device_array(isoslab_device *device, uint64_t size) {
  isoslab_device_array *array = size <= device->largest_buffer ? take_idle(device, size) : NULL;
  /* An eighth to spare lets the next, slightly larger mesh use the same array. */
  const uint64_t sizes[] = {size + size / 8, size};
  for (size_t i = 0; i < 2 && !array; i++) {
    isoslab_fault ignored = {0};
    if (size <= sizes[i] && sizes[i] <= device->largest_buffer)
      array = isoslab_new_device_array((isoslab_link){device, &ignored}, sizes[i]);
  }
  if (array)
    array->is_pooled = true;
  return array;
}

isoslab_device_array *isoslab_hold_device_array(isoslab_device_array *array) {
  array->holder_count++;
  return array;
}

/* ---- Sharing ---- */

void isoslab_share_device_array(isoslab_device_array *array, isoslab_key key) {
  isoslab_device_array **place = &lists_of(array->device)->shared;
  isoslab_lock(&mutex);
  if (!array->key.handle) {
    while (*place)
      place = &(*place)->next;
    *place = array;
    array->key = key;
  }
  isoslab_unlock(&mutex);
}

isoslab_device_array *isoslab_find_device_array(isoslab_device *device, isoslab_key key,
                                                uint64_t size) {
  if (!key.handle || size == 0)
    return NULL;
  array_lists *lists = lists_of(device);
  isoslab_lock(&mutex);
  isoslab_device_array **place = best_fit(&lists->shared, key, size);
  isoslab_device_array *array = place ? isoslab_hold_device_array(*place) : NULL;
  isoslab_unlock(&mutex);
  return array;
}

bool isoslab_claim_device_array(isoslab_device_array *array) {
  array_lists *lists = lists_of(array->device);
  isoslab_lock(&mutex);
  bool is_alone = array->holder_count == 1;
  if (is_alone)
    end_sharing(lists, array);
  isoslab_unlock(&mutex);
  return is_alone;
}
