/* Overlaps a user's read or write function with the workers.
 *
 * Numbered items, such as slabs, pass through a few buffers: item i uses slot i % slot_count. One
 * thread transfers the items in order. A slot belongs either to that thread or to the workers, and
 * changes hands only under the lock. The buffers themselves are the caller's. */
#ifndef ISOSLAB_RING_H
#define ISOSLAB_RING_H

#include "runtime/context.h"

#define ISOSLAB_MAX_SLOTS (3 * ISOSLAB_MAX_DEVICES)

typedef struct isoslab_ring_setup {
  uint64_t item_count, slot_count;
  /* Reads or writes one item. If it is NULL, there is no thread and all items count as read. */
  isoslab_status (*transfer)(void *user, uint64_t item, isoslab_fault *fault);
  void *user;
  int release_count; /* how many releases give a slot back to the thread */
  bool is_output;    /* the workers have the slots first */
} isoslab_ring_setup;

typedef struct isoslab_ring {
  isoslab_ring_setup setup;
  isoslab_thread thread;
  bool has_thread;

  isoslab_mutex mutex; /* guards what follows */
  isoslab_condition changed;
  uint64_t transferred_count, taken_count;
  int missing_releases[ISOSLAB_MAX_SLOTS];
  bool is_stopped;
  isoslab_fault fault; /* of the transfer that failed */
} isoslab_ring;

/* Close the ring whatever the outcome. */
isoslab_status isoslab_ring_open(isoslab_ring *ring, isoslab_ring_setup setup,
                                 isoslab_fault *fault);
/* Starts no further transfer, and wakes all who wait. */
void isoslab_ring_stop(isoslab_ring *ring);
/* Also waits for the transfer that is under way. */
void isoslab_ring_close(isoslab_ring *ring);

/* Hands out each item that was read to one worker, in order. *item is ISOSLAB_NO_ITEM if none is
 * left or, without `wait`, if none is ready. */
#define ISOSLAB_NO_ITEM UINT64_MAX
isoslab_status isoslab_ring_take(isoslab_ring *ring, isoslab_worker *worker, bool wait,
                                 uint64_t *item);
void isoslab_ring_release(isoslab_ring *ring, uint64_t item);

/* Waits until *counter is at least `least`. The counter is the ring's transferred_count, or one by
 * which workers take turns. The wait ends early, with the reason in the worker's fault, if a
 * transfer has failed or the call is cancelled. */
isoslab_status isoslab_ring_await(isoslab_ring *ring, isoslab_worker *worker,
                                  const uint64_t *counter, uint64_t least);
/* Adds one under the ring's lock, and returns the value before. */
uint64_t isoslab_ring_advance(isoslab_ring *ring, uint64_t *counter);
uint64_t isoslab_ring_transferred_count(isoslab_ring *ring);

#endif
