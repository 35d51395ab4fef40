/* Host memory: working buffers and mesh arrays, charged to a budget and reused between calls.
 *
 * Fresh pages and pinning cost more than the whole contour, so large blocks come back here. The
 * budget is charged with working blocks, idle blocks and whatever a mesh array holds beyond its
 * contents. Small blocks are plain malloc() memory and are not reused. */
#ifndef ISOSLAB_POOL_H
#define ISOSLAB_POOL_H

#include "runtime/devices.h"
#include "runtime/team.h"

typedef struct isoslab_pool isoslab_pool;

typedef struct isoslab_block {
  char *data;
  size_t size;

  /* The rest is the pool's own, and guarded by its lock. */
  enum {
    ISOSLAB_BLOCK_WORKING,
    ISOSLAB_BLOCK_FILLING,
    ISOSLAB_BLOCK_LENT,
    ISOSLAB_BLOCK_IDLE
  } state;
  int role;         /* which array of a mesh; negative for working blocks */
  size_t committed; /* bytes that may have pages behind them */
  size_t reserved;  /* bytes of address space; 0 for malloc() memory */
  isoslab_pool *pool;
  struct isoslab_block *next;
  isoslab_device *pinned_for;
  bool pin_failed;
  size_t touched;  /* bytes known to have pages behind them */
  size_t pin_goal; /* bytes that are to be pinned in the background */
  size_t pin_count;
  struct isoslab_pin {
    size_t end; /* each pin starts where the one before ends */
    void *handle;
  } * pins;
} isoslab_block;

isoslab_pool *isoslab_pool_create(void);
/* Lent arrays stay valid, as ordinary memory. */
void isoslab_pool_destroy(isoslab_pool *pool);
/* Frees what exceeds the budget. No transfer may be under way. */
void isoslab_pool_set_budget(isoslab_pool *pool, uint64_t budget);
/* For a job whose working blocks have a few sizes that recur. Idle ones then stay while they fit.
 */
void isoslab_pool_expect_many_sizes(isoslab_pool *pool, bool is_expected);
uint64_t isoslab_pool_charged(const isoslab_pool *pool);
/* The highest charge since the last call. */
uint64_t isoslab_pool_take_peak(isoslab_pool *pool);

/* What a working block of this size is charged. */
uint64_t isoslab_working_cost(uint64_t size);
/* No transfer may be under way. The contents are undefined. */
isoslab_status isoslab_working_block(isoslab_pool *pool, size_t size, isoslab_block **block,
                                     isoslab_fault *fault);
/* Accepts NULL. */
void isoslab_block_release(isoslab_block *block);

/* Creates or extends a mesh array, keeping its contents. `expected_size` is a guess at its final
 * size, or 0 if `size` is final. */
isoslab_status isoslab_grow_array(isoslab_pool *pool, isoslab_block **block, int role, size_t size,
                                  size_t expected_size, isoslab_fault *fault);
/* Whether growing to `size` would move the array. If so, finish all transfers into it first. */
bool isoslab_array_would_move(const isoslab_block *block, size_t size);
/* Gives back the pages of an array's first `size` bytes, which are never read again. */
void isoslab_discard_front(isoslab_block *block, size_t size);
/* Hands an array to the caller, who returns it through isoslab_free(). Accepts NULL. */
void *isoslab_lend_array(isoslab_block *block);

/* Touches every page of the block, each from one thread. If several threads touched a fresh huge
 * page at once, the system would clear a page for each of them and keep only one. */
void isoslab_block_touch(isoslab_block *block, isoslab_team *team);
/* A block that cannot be pinned still works, only slower. Accepts NULL. */
void isoslab_block_pin(isoslab_block *block, isoslab_device *device, isoslab_team *team);
/* As that, but a thread of its own does it, a little at a time. Transfers may be under way if they
 * ask isoslab_pinned_run() first. */
void isoslab_block_pin_later(isoslab_block *block, isoslab_device *device);
/* How many bytes from `address` on lie within one pin for the device. */
size_t isoslab_pinned_run(const void *address, const isoslab_device *device);

#endif
