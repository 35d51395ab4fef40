#include "runtime/ring.h"

/* Workers poll this often as they wait, so that a slow disk does not delay cancelling. */
#define POLL_SECONDS 0.05

static void *transfer_items(void *argument) {
  isoslab_ring *ring = argument;
  const isoslab_ring_setup *setup = &ring->setup;
  isoslab_fault fault = {0};
  isoslab_lock(&ring->mutex);
  while (!ring->is_stopped && ring->transferred_count < setup->item_count) {
    uint64_t item = ring->transferred_count;
    int *missing_releases = &ring->missing_releases[item % setup->slot_count];
    if (*missing_releases > 0) {
      isoslab_wait(&ring->changed, &ring->mutex);
      continue;
    }
    isoslab_unlock(&ring->mutex);
    isoslab_status status = setup->transfer(setup->user, item, &fault);
    isoslab_lock(&ring->mutex);
    if (status == ISOSLAB_OK) {
      *missing_releases = setup->release_count;
      ring->transferred_count++;
    } else {
      isoslab_record_fault(&ring->fault, status, "%s", fault.message);
      ring->is_stopped = true;
    }
    isoslab_wake_all(&ring->changed);
  }
  isoslab_unlock(&ring->mutex);
  return NULL;
}

isoslab_status isoslab_ring_open(isoslab_ring *ring, isoslab_ring_setup setup,
                                 isoslab_fault *fault) {
  *ring = (isoslab_ring){.setup = setup,
                         .transferred_count = setup.transfer ? 0 : setup.item_count,
                         .mutex = ISOSLAB_MUTEX_INIT,
                         .changed = ISOSLAB_CONDITION_INIT};
  if (!setup.transfer)
    return ISOSLAB_OK;
  for (uint64_t slot = 0; setup.is_output && slot < setup.slot_count; slot++)
    ring->missing_releases[slot] = setup.release_count;
  ring->has_thread = isoslab_start_thread(&ring->thread, transfer_items, ring);
  if (!ring->has_thread)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_MEMORY, "could not start a thread for %s",
                        setup.is_output ? "writing" : "reading");
  return ISOSLAB_OK;
}

static void announce_and_unlock(isoslab_ring *ring) {
  isoslab_wake_all(&ring->changed);
  isoslab_unlock(&ring->mutex);
}

void isoslab_ring_stop(isoslab_ring *ring) {
  isoslab_lock(&ring->mutex);
  ring->is_stopped = true;
  announce_and_unlock(ring);
}

void isoslab_ring_close(isoslab_ring *ring) {
  isoslab_ring_stop(ring);
  if (ring->has_thread)
    isoslab_join_thread(ring->thread);
  isoslab_condition_destroy(&ring->changed);
  isoslab_mutex_destroy(&ring->mutex);
}

/* The lock is held, but not while the user's progress function runs. */
static isoslab_status await_change(isoslab_ring *ring, isoslab_worker *worker) {
  ISOSLAB_TRY(isoslab_forward_fault(&worker->fault, &ring->fault));
  if (!atomic_load(&worker->context->is_stopping))
    isoslab_wait_at_most(&ring->changed, &ring->mutex, POLL_SECONDS);
  isoslab_unlock(&ring->mutex);
  isoslab_status status = isoslab_progress(worker, ISOSLAB_POLL);
  isoslab_lock(&ring->mutex);
  return status;
}

isoslab_status isoslab_ring_take(isoslab_ring *ring, isoslab_worker *worker, bool wait,
                                 uint64_t *item) {
  isoslab_status status = ISOSLAB_OK;
  isoslab_lock(&ring->mutex);
  while (wait && status == ISOSLAB_OK && ring->taken_count < ring->setup.item_count &&
         ring->taken_count == ring->transferred_count)
    status = await_change(ring, worker);
  bool is_ready = status == ISOSLAB_OK && ring->taken_count < ring->transferred_count;
  *item = is_ready ? ring->taken_count++ : ISOSLAB_NO_ITEM;
  isoslab_unlock(&ring->mutex);
  return status;
}

void isoslab_ring_release(isoslab_ring *ring, uint64_t item) {
  if (!ring->setup.transfer)
    return;
  isoslab_lock(&ring->mutex);
  ring->missing_releases[item % ring->setup.slot_count]--;
  announce_and_unlock(ring);
}

isoslab_status isoslab_ring_await(isoslab_ring *ring, isoslab_worker *worker,
                                  const uint64_t *counter, uint64_t least) {
  isoslab_status status = ISOSLAB_OK;
  isoslab_lock(&ring->mutex);
  while (status == ISOSLAB_OK && *counter < least)
    status = await_change(ring, worker);
  isoslab_unlock(&ring->mutex);
  return status;
}

uint64_t isoslab_ring_advance(isoslab_ring *ring, uint64_t *counter) {
  isoslab_lock(&ring->mutex);
  uint64_t before = (*counter)++;
  announce_and_unlock(ring);
  return before;
}

uint64_t isoslab_ring_transferred_count(isoslab_ring *ring) {
  isoslab_lock(&ring->mutex);
  uint64_t count = ring->transferred_count;
  isoslab_unlock(&ring->mutex);
  return count;
}
