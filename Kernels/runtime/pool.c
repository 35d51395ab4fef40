#include "runtime/pool.h"

#include "platform/memory.h"
#include "platform/process.h"
#include "runtime/system.h"

#include <stdlib.h>

#define SMALL_BLOCK_LIMIT (256 * ISOSLAB_KIB)
/* Smaller arrays come from malloc(). A mapped array is rounded up to huge pages, and there may
 * be thousands of small meshes. */
#define SMALL_ARRAY_LIMIT ISOSLAB_HUGE_PAGE
#define PIN_STEP (32 * ISOSLAB_MIB)
#define WORKING_ROLE (-1)
/* This keeps the arrays of a filter's previous mesh and of the one before it. */
#define IDLE_ARRAYS_PER_ROLE 2

struct isoslab_pool {
  uint64_t budget, peak;
  bool expects_many_sizes;
  atomic_uint_least64_t small_bytes; /* of working blocks from malloc() */
  atomic_size_t mapped_count;
};

/* The mapped blocks of all pools, since isoslab_free() is given nothing but an address. Small jobs
 * have none and never take the lock, for which many contexts at once would queue. */
static isoslab_mutex mutex = ISOSLAB_MUTEX_INIT;
static isoslab_block *all_blocks;

#define FOR_EACH_BLOCK(block, owner)                                                               \
  for (isoslab_block * (block) = all_blocks, *following;                                           \
       (block) && (following = (block)->next, true); (block) = following)                          \
    if ((block)->pool == (owner))

/* The pin that is being made in the background. The thread takes pin_mutex while it has the other,
 * and keeps it until it has set the handle. */
static isoslab_mutex pin_mutex = ISOSLAB_MUTEX_INIT;
static struct {
  int64_t process; /* that has the thread, or 0; a forked child has none */
  isoslab_block *block;
  struct isoslab_pin pin;
} background;
static atomic_bool pins_no_more;

/* ---- Single blocks; the lock is held ---- */

static size_t pinned_size(const isoslab_block *block) {
  return block->pin_count ? block->pins[block->pin_count - 1].end : 0;
}

/* There is room for it in the list. */
static void add_pin(isoslab_block *block, struct isoslab_pin pin) {
  block->pin_failed = !pin.handle;
  if (pin.handle)
    block->pins[block->pin_count++] = pin;
}

static void await_background_pin(isoslab_block *block) {
  if (!block || background.block != block)
    return;
  background.block = NULL;
  if (background.process != isoslab_process_id())
    return;
  isoslab_lock(&pin_mutex);
  add_pin(block, background.pin);
  isoslab_unlock(&pin_mutex);
}

static void unpin_beyond(isoslab_block *block, size_t size) {
  await_background_pin(block);
  block->pin_goal = isoslab_min(block->pin_goal, size);
  while (pinned_size(block) > size) {
    void *handle = block->pins[--block->pin_count].handle;
    isoslab_fault ignored = {0};
    if (!isoslab_drivers_gone())
      block->pinned_for->backend->unpin((isoslab_link){block->pinned_for, &ignored}, handle);
  }
}

static void destroy(isoslab_block *block) {
  unpin_beyond(block, 0);
  isoslab_unmap_memory(block->data, block->reserved);
  isoslab_block **link = &all_blocks;
  while (*link != block)
    link = &(*link)->next;
  *link = block->next;
  if (block->pool)
    atomic_fetch_sub(&block->pool->mapped_count, 1);
  free(block->pins);
  free(block);
}

static size_t slack(const isoslab_block *block) {
  size_t needed = isoslab_round_up(block->size, ISOSLAB_HUGE_PAGE);
  return block->committed - isoslab_min(block->committed, needed);
}

static void trim(isoslab_block *block) {
  size_t excess = slack(block);
  if (excess == 0)
    return;
  block->committed -= excess;
  block->touched = isoslab_min(block->touched, block->committed);
  unpin_beyond(block, block->committed);
  isoslab_discard_pages(block->data + block->committed, excess);
}

/* Gives an array `reserved` bytes of address space. The kernel moves its pages without a copy. */
static bool remap(isoslab_block *block, size_t reserved) {
  char *data = isoslab_reserve_memory(reserved);
  if (!data)
    return false;
  if (block->reserved) {
    unpin_beyond(block, 0);
    if (!isoslab_move_pages(block->data, block->reserved, data, reserved)) {
      isoslab_unmap_memory(data, reserved);
      return false;
    }
  } else {
    if (block->data)
      memcpy(data, block->data, block->size);
    free(block->data);
    block->next = all_blocks;
    all_blocks = block;
    atomic_fetch_add(&block->pool->mapped_count, 1);
  }
  block->data = data;
  block->reserved = reserved;
  return true;
}

/* ---- The budget; the lock is held ---- */

static uint64_t charged(const isoslab_pool *pool) {
  uint64_t total = atomic_load(&pool->small_bytes);
  FOR_EACH_BLOCK(block, pool) {
    bool in_full = block->state == ISOSLAB_BLOCK_WORKING || block->state == ISOSLAB_BLOCK_IDLE;
    total += in_full ? block->committed : slack(block);
  }
  return total;
}

static void note_peak(isoslab_pool *pool) {
  pool->peak = isoslab_max(pool->peak, charged(pool));
}

static void make_room(isoslab_pool *pool, uint64_t extra) {
  uint64_t total = charged(pool) + extra;
  FOR_EACH_BLOCK(block, pool) {
    if (total > pool->budget && block->state == ISOSLAB_BLOCK_IDLE) {
      total -= block->committed;
      destroy(block);
    }
  }
  FOR_EACH_BLOCK(block, pool) {
    if (total > pool->budget && block->state != ISOSLAB_BLOCK_WORKING) {
      total -= slack(block);
      trim(block);
    }
  }
}

static void retire(isoslab_block *block) {
  isoslab_pool *pool = block->pool;
  if (!pool) {
    destroy(block);
    return;
  }
  int idle_count = 0;
  FOR_EACH_BLOCK(other, pool) {
    idle_count += other->state == ISOSLAB_BLOCK_IDLE && other->role == block->role;
  }
  block->state = ISOSLAB_BLOCK_IDLE;
  block->pin_failed = false;
  if (charged(pool) > pool->budget ||
      (block->role != WORKING_ROLE && idle_count >= IDLE_ARRAYS_PER_ROLE))
    destroy(block);
}

/* ---- Pools ---- */

isoslab_pool *isoslab_pool_create(void) {
  return calloc(1, sizeof(isoslab_pool));
}

void isoslab_pool_destroy(isoslab_pool *pool) {
  if (!pool)
    return;
  isoslab_pool_set_budget(pool, 0);
  isoslab_lock(&mutex);
  FOR_EACH_BLOCK(block, pool) {
    unpin_beyond(block, 0);
    block->pool = NULL;
  }
  isoslab_unlock(&mutex);
  free(pool);
}

/* No other thread can reach a pool that has only small blocks, so it needs no lock. */
static bool has_only_small_blocks(const isoslab_pool *pool) {
  return atomic_load(&pool->mapped_count) == 0;
}

void isoslab_pool_set_budget(isoslab_pool *pool, uint64_t budget) {
  if (has_only_small_blocks(pool)) {
    pool->budget = budget;
    return;
  }
  isoslab_lock(&mutex);
  pool->budget = budget;
  make_room(pool, 0);
  note_peak(pool);
  isoslab_unlock(&mutex);
}

void isoslab_pool_expect_many_sizes(isoslab_pool *pool, bool is_expected) {
  pool->expects_many_sizes = is_expected;
}

uint64_t isoslab_pool_charged(const isoslab_pool *pool) {
  if (has_only_small_blocks(pool))
    return atomic_load(&pool->small_bytes);
  isoslab_lock(&mutex);
  uint64_t total = charged(pool);
  isoslab_unlock(&mutex);
  return total;
}

uint64_t isoslab_pool_take_peak(isoslab_pool *pool) {
  uint64_t peak = pool->peak;
  pool->peak = 0;
  return peak;
}

static isoslab_block *new_block(isoslab_pool *pool, int role) {
  isoslab_block *block = malloc(sizeof *block);
  if (block)
    *block = (isoslab_block){.pool = pool,
                             .role = role,
                             .state = role == WORKING_ROLE ? ISOSLAB_BLOCK_WORKING
                                                           : ISOSLAB_BLOCK_FILLING};
  return block;
}

/* ---- Working blocks ---- */

uint64_t isoslab_working_cost(uint64_t size) {
  return size < SMALL_BLOCK_LIMIT ? size : isoslab_round_up(size, isoslab_page_size());
}

static isoslab_block *small_working_block(isoslab_pool *pool, size_t size) {
  isoslab_block *block = new_block(pool, WORKING_ROLE);
  if (!block || !(block->data = malloc(size))) {
    free(block);
    return NULL;
  }
  block->committed = size;
  pool->peak = isoslab_max(pool->peak, atomic_fetch_add(&pool->small_bytes, size) + size);
  isoslab_pool_set_budget(pool, pool->budget); /* this frees idle blocks that no longer fit */
  return block;
}

/* The lock is held. */
static isoslab_block *mapped_working_block(isoslab_pool *pool, size_t cost) {
  FOR_EACH_BLOCK(idle, pool) {
    if (idle->state == ISOSLAB_BLOCK_IDLE && idle->role == WORKING_ROLE &&
        idle->committed == cost) {
      idle->state = ISOSLAB_BLOCK_WORKING;
      return idle;
    }
  }
  /* A new size means that the job has a new shape. The idle blocks of the old shape are freed,
   * or they would pile up. */
  FOR_EACH_BLOCK(idle, pool) {
    if (idle->state == ISOSLAB_BLOCK_IDLE && idle->role == WORKING_ROLE &&
        !pool->expects_many_sizes)
      destroy(idle);
  }
  make_room(pool, cost);
  isoslab_block *block = new_block(pool, WORKING_ROLE);
  if (!block || !remap(block, cost)) {
    free(block);
    return NULL;
  }
  block->committed = cost;
  note_peak(pool);
  return block;
}

isoslab_status isoslab_working_block(isoslab_pool *pool, size_t size, isoslab_block **block,
                                     isoslab_fault *fault) {
  *block = NULL;
  if (size == 0)
    return ISOSLAB_OK;
  if (size < SMALL_BLOCK_LIMIT) {
    if ((*block = small_working_block(pool, size)))
      (*block)->size = size;
  } else {
    isoslab_lock(&mutex);
    if ((*block = mapped_working_block(pool, isoslab_working_cost(size))))
      (*block)->size = size;
    isoslab_unlock(&mutex);
  }
  return *block ? ISOSLAB_OK : isoslab_out_of_memory(fault, size);
}

void isoslab_block_release(isoslab_block *block) {
  if (block && block->reserved) {
    isoslab_lock(&mutex);
    retire(block);
    isoslab_unlock(&mutex);
  } else if (block) {
    if (block->role == WORKING_ROLE)
      atomic_fetch_sub(&block->pool->small_bytes, block->committed);
    free(block->data);
    free(block);
  }
}

/* ---- Mesh arrays ---- */

/* The smallest idle array that holds `size`, or else the largest. */
static isoslab_block *best_idle_array(isoslab_pool *pool, int role, size_t size) {
  isoslab_block *best = NULL;
  FOR_EACH_BLOCK(block, pool) {
    if (block->state != ISOSLAB_BLOCK_IDLE || block->role != role)
      continue;
    if (!best ||
        (best->committed < size ? block->committed > best->committed
                                : block->committed >= size && block->committed < best->committed))
      best = block;
  }
  return best;
}

static bool extend(isoslab_block *block, size_t size, size_t expected_size) {
  if (!block->reserved && size < SMALL_ARRAY_LIMIT) {
    if (size <= block->committed)
      return true;
    size_t capacity = expected_size ? isoslab_min(2 * size, SMALL_ARRAY_LIMIT - 1) : size;
    char *data = realloc(block->data, capacity);
    if (!data)
      return false;
    block->data = data;
    block->committed = capacity;
    return true;
  }
  size_t needed = isoslab_round_up(size, ISOSLAB_HUGE_PAGE);
  if (needed > block->reserved) {
    /* Spare address space lets the array grow in place and keep its pins. */
    bool is_scarce = isoslab_address_space_is_limited();
    size_t ample = 4 * isoslab_round_up(isoslab_max(size, expected_size), ISOSLAB_HUGE_PAGE);
    if ((is_scarce || !remap(block, ample)) && !remap(block, needed))
      return false;
  }
  block->committed = isoslab_max(block->committed, needed);
  return true;
}

isoslab_status isoslab_grow_array(isoslab_pool *pool, isoslab_block **block, int role, size_t size,
                                  size_t expected_size, isoslab_fault *fault) {
  if (size == 0)
    return ISOSLAB_OK;
  bool may_be_mapped =
      size >= SMALL_ARRAY_LIMIT || (*block ? (*block)->reserved > 0 : expected_size > 0);
  if (may_be_mapped)
    isoslab_lock(&mutex);
  if (!*block && may_be_mapped &&
      (*block = best_idle_array(pool, role, expected_size ? SIZE_MAX : size)))
    (*block)->state = ISOSLAB_BLOCK_FILLING;
  if (!*block)
    *block = new_block(pool, role);
  bool grown = *block && extend(*block, size, expected_size);
  if (grown)
    (*block)->size = size;
  if (may_be_mapped)
    isoslab_unlock(&mutex);
  return grown ? ISOSLAB_OK : isoslab_out_of_memory(fault, size);
}

bool isoslab_array_would_move(const isoslab_block *block, size_t size) {
  return block && size > (block->reserved ? block->reserved : block->committed);
}

void isoslab_discard_front(isoslab_block *block, size_t size) {
  isoslab_lock(&mutex);
  unpin_beyond(block, 0);
  block->touched = 0;
  isoslab_unlock(&mutex);
  if (block->reserved)
    isoslab_discard_pages(block->data, size / ISOSLAB_HUGE_PAGE * ISOSLAB_HUGE_PAGE);
}

void *isoslab_lend_array(isoslab_block *block) {
  if (!block)
    return NULL;
  void *data = block->data;
  if (!block->reserved) {
    free(block);
    return data;
  }
  isoslab_lock(&mutex);
  block->state = ISOSLAB_BLOCK_LENT;
  isoslab_unlock(&mutex);
  return data;
}

void isoslab_free(void *array) {
  /* Every mapped block starts on a huge page. */
  if (!array || (uintptr_t)array % ISOSLAB_HUGE_PAGE != 0) {
    free(array);
    return;
  }
  isoslab_lock(&mutex);
  isoslab_block *block = all_blocks;
  while (block && block->data != array)
    block = block->next;
  if (block)
    retire(block);
  else
    free(array);
  isoslab_unlock(&mutex);
}

/* ---- Pins ---- */

static uint64_t pool_pinned(const isoslab_pool *pool, const isoslab_device *device) {
  uint64_t total = 0;
  FOR_EACH_BLOCK(block, pool) {
    total += block->pinned_for == device ? isoslab_max(pinned_size(block), block->pin_goal) : 0;
  }
  return total;
}

/* Pinning is limited, since pinned pages cannot be swapped and a caller may keep any number of
 * meshes. */
static uint64_t pin_allowance(void) {
  return isoslab_installed_memory() / 4;
}

static void populate(void *start, uint64_t begin, uint64_t end) {
  for (volatile char *page = (char *)start + begin; page < (char *)start + end; page += 4096)
    __atomic_fetch_or(page, 0, __ATOMIC_RELAXED); /* a write that keeps the contents */
}

static void touch(isoslab_block *block, size_t end, isoslab_team *team) {
  if (end <= block->touched)
    return;
  isoslab_parallel_for(team, end - block->touched, ISOSLAB_HUGE_PAGE, populate,
                       block->data + block->touched);
  block->touched = end;
}

void isoslab_block_touch(isoslab_block *block, isoslab_team *team) {
  if (block && block->reserved)
    touch(block, isoslab_min(isoslab_round_up(block->size, ISOSLAB_HUGE_PAGE), block->committed),
          team);
}

/* Where the next pin ends. An array gets an eighth more, for the next isovalue's larger mesh. One
 * that is reused gets all that it has, since it may fill that slab by slab. */
static size_t pin_end(isoslab_block *block) {
  if (block->role == WORKING_ROLE)
    return block->committed;
  isoslab_pool *pool = block->pool;
  size_t wanted = isoslab_min(isoslab_round_up(block->size + block->size / 8, ISOSLAB_HUGE_PAGE),
                              block->reserved);
  if (wanted > block->committed && charged(pool) + wanted - block->committed <= pool->budget)
    block->committed = wanted;
  note_peak(pool);
  return block->committed;
}

static bool make_room_for_pin(isoslab_block *block) {
  struct isoslab_pin *pins = realloc(block->pins, (block->pin_count + 1) * sizeof *pins);
  block->pins = pins ? pins : block->pins;
  block->pin_failed = !pins;
  return pins;
}

/* Returns how far the block should be pinned. The lock is held. */
static size_t plan_pins(isoslab_block *block, isoslab_device *device) {
  if (block->pinned_for != device)
    unpin_beyond(block, 0);
  block->pinned_for = device;
  const size_t begin = isoslab_max(pinned_size(block), block->pin_goal);
  if (block->pin_failed || begin >= block->size)
    return begin;
  const size_t end = pin_end(block);
  block->pin_failed = pool_pinned(block->pool, device) + end - begin > pin_allowance();
  return block->pin_failed ? begin : end;
}

static struct isoslab_pin make_pin(isoslab_device *device, char *data, size_t begin, size_t end) {
  isoslab_fault ignored = {0};
  return (struct isoslab_pin){
      end, device->backend->pin((isoslab_link){device, &ignored}, data + begin, end - begin)};
}

void isoslab_block_pin(isoslab_block *block, isoslab_device *device, isoslab_team *team) {
  if (!block || !block->reserved)
    return;
  isoslab_lock(&mutex);
  await_background_pin(block);
  block->pin_goal = 0;
  const size_t end = plan_pins(block, device), begin = pinned_size(block);
  const bool proceed = end > begin && make_room_for_pin(block);
  isoslab_unlock(&mutex);
  if (!proceed)
    return;

  touch(block, end, team); /* the driver would use one thread */
  const struct isoslab_pin pin = make_pin(device, block->data, begin, end);
  isoslab_lock(&mutex);
  add_pin(block, pin);
  isoslab_unlock(&mutex);
}

/* Pins a step of some block that wants it. The lock is held, except while the driver works. */
static bool pin_one_step(void) {
  isoslab_block *block = all_blocks;
  while (block && (block->pin_failed || pinned_size(block) >= block->pin_goal))
    block = block->next;
  if (!block || atomic_load(&pins_no_more) || !make_room_for_pin(block))
    return false;
  const size_t begin = pinned_size(block), end = isoslab_min(begin + PIN_STEP, block->pin_goal);
  isoslab_device *device = block->pinned_for;
  char *data = block->data;
  background.block = block;
  isoslab_lock(&pin_mutex);
  isoslab_unlock(&mutex);
  const double start = isoslab_now();
  background.pin = make_pin(device, data, begin, end);
  isoslab_unlock(&pin_mutex);
  /* The driver may hold up other threads while it pins, so they get as much time again. */
  isoslab_sleep(isoslab_now() - start);
  isoslab_lock(&mutex);
  await_background_pin(background.block);
  return true;
}

static void *pin_in_background(void *unused) {
  isoslab_lock(&mutex);
  while (pin_one_step()) {
  }
  background.process = 0;
  isoslab_unlock(&mutex);
  return unused;
}

/* A driver must not shut down under that thread. */
static void stop_pinning(void) {
  atomic_store(&pins_no_more, true);
  isoslab_lock(&mutex);
  await_background_pin(background.block);
  isoslab_unlock(&mutex);
}

static void stop_pinning_at_exit(void) {
  atexit(stop_pinning);
}

void isoslab_block_pin_later(isoslab_block *block, isoslab_device *device) {
  static isoslab_once once = ISOSLAB_ONCE_INIT;
  if (!block || !block->reserved)
    return;
  isoslab_call_once(&once, stop_pinning_at_exit);
  isoslab_lock(&mutex);
  block->pin_goal = plan_pins(block, device);
  isoslab_thread thread;
  if (block->pin_goal > pinned_size(block) && !background.process &&
      isoslab_start_thread_without_signals(&thread, pin_in_background, NULL)) {
    background.process = isoslab_process_id();
    isoslab_detach_thread(thread);
  }
  isoslab_unlock(&mutex);
}

size_t isoslab_pinned_run(const void *address, const isoslab_device *device) {
  size_t run = 0;
  isoslab_lock(&mutex);
  for (const isoslab_block *block = all_blocks; block && !run; block = block->next) {
    size_t offset = (uintptr_t)address - (uintptr_t)block->data;
    for (size_t i = 0; block->pinned_for == device && i < block->pin_count && !run; i++)
      if (offset < block->pins[i].end)
        run = block->pins[i].end - offset;
  }
  isoslab_unlock(&mutex);
  return run;
}
