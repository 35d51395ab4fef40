/* The indices of a series. A job without one has none, and these do nothing. */
#ifndef ISOSLAB_COMMAND_INDICES_H
#define ISOSLAB_COMMAND_INDICES_H

#include "outputs.h"

/* Refuses to replace a write-protected index, or one that the user did not name and that lists
 * anything but the series' numbered steps. */
outcome indices_check(const output_set *outputs);
/* Before a step is replaced, so that no index plays a mix of two runs. */
void indices_remove(const output_set *outputs);
outcome indices_write(const output_set *outputs, const input_set *inputs);

#endif
