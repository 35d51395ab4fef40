#include "runtime/spare.h"

uint64_t isoslab_fit_kept_arrays(const isoslab_worker *worker, uint64_t room) {
  const void *keeper = worker->context->device_budget > 0 ? worker->gpu : NULL;
  uint64_t kept = isoslab_kept_array_bytes(worker->device, keeper);
  if (kept <= room)
    return kept;
  isoslab_drop_kept_arrays(worker->device, keeper);
  return 0;
}

static void leave_room_for(const isoslab_worker *worker, uint64_t used) {
  uint64_t room = worker->device_budget - isoslab_min(used, worker->device_budget);
  isoslab_limit_idle_arrays(worker->device, room - isoslab_fit_kept_arrays(worker, room));
}

isoslab_device_array *isoslab_spare_array(const isoslab_worker *worker, uint64_t size,
                                          uint64_t used) {
  if (used + size > worker->device_budget || size > worker->device->largest_buffer)
    return NULL;
  /* The pool saves an allocation, but may give twice the size. */
  const uint64_t most = 2 * size + 128 * ISOSLAB_KIB;
  const bool is_pooled = used + most <= worker->device_budget;
  leave_room_for(worker, used + (is_pooled ? most : size));
  isoslab_fault ignored = {0};
  return is_pooled ? isoslab_pooled_device_array(worker->device, size)
                   : isoslab_new_device_array((isoslab_link){worker->device, &ignored}, size);
}

void isoslab_note_spare_arrays(const isoslab_worker *worker, uint64_t used) {
  isoslab_report *report = &worker->context->report;
  leave_room_for(worker, used);
  report->peak_device_bytes = isoslab_max(report->peak_device_bytes, used);
}
