/* The public questions about the machine. They are not in platform/, because other libraries link
 * that too, and only this one may export them. */
#include "runtime/system.h"

_Static_assert(ISOSLAB_MAX_CORES <= ISOSLAB_MAX_THREADS, "a context starts a thread for each core");

uint64_t isoslab_available_memory(void) {
  return isoslab_available_memory_under("");
}

int isoslab_task_count(void) {
  return isoslab_launched_count();
}

int isoslab_task_index(void) {
  return isoslab_launched_index();
}
