/* All that `isoslab measure` has found, as its text and its JSON show it. */
#ifndef ISOSLAB_COMMAND_FINDINGS_H
#define ISOSLAB_COMMAND_FINDINGS_H

#include "terminal.h"

#include <isoslab_findings.h>

typedef struct findings {
  isoslab_findings public;
  isoslab_volume image; /* the prepared one's extent and geometry */
  char device[64];
  uint64_t slab_count;
  double seconds;
} findings;

/* On stdout. */
void findings_print_text(const findings *found);
outcome findings_print_json(const findings *found);

#endif
