/* Device arrays outside any plan, which take only what a worker's budget has to spare. */
#ifndef ISOSLAB_SPARE_H
#define ISOSLAB_SPARE_H

#include "runtime/context.h"

/* Drops the kept arrays that count against the worker's budget, if they exceed `room`. Returns the
 * bytes of those that are left. A budget that is set covers the context's own, and an automatic one
 * those of all contexts. */
uint64_t isoslab_fit_kept_arrays(const isoslab_worker *worker, uint64_t room);
/* Gives an array of at least this size beside `used` bytes, or NULL if there is no room. */
isoslab_device_array *isoslab_spare_array(const isoslab_worker *worker, uint64_t size,
                                          uint64_t used);
/* Call with all that the worker holds, once it has its spare arrays. */
void isoslab_note_spare_arrays(const isoslab_worker *worker, uint64_t used);

#endif
