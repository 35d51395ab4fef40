/* A mesh stage of the tests' own. It shows each part to a function, in host memory. */
#ifndef OWN_STAGES_H
#define OWN_STAGES_H

#include "isoslab.h"

#include "mesh/part.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct shown_part {
  uint64_t first_triangle; /* in its surface */
  bool was_on_gpu;
  isoslab_part_layout layout;
  uint8_t *memory;
} shown_part;

/* Puts the stage before all others in the meshes that follow. NULL takes it out. */
void use_own_stage(isoslab_status (*look)(const shown_part *part));
void narrow_ids_up_to(isoslab_context *context, uint64_t limit);

#ifdef __cplusplus
}
#endif

#endif
