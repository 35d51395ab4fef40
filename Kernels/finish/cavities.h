/* Drops the cavities of a mesh in host memory. An image's are filled before it is contoured. */
#ifndef ISOSLAB_FINISH_CAVITIES_H
#define ISOSLAB_FINISH_CAVITIES_H

#include "runtime/context.h"

typedef struct isoslab_shells {
  const void *points;
  bool has_double_points;
  uint32_t point_count;
  uint32_t *triangles; /* any may have gone, as in simplify.h, and those of cavities go */
  uint32_t triangle_count;
  const uint32_t *groups; /* may be NULL; a shell counts only for those of its own group */
  /* A cavity is a closed shell inside another. If the triangles are known to face outward, it is a
   * closed shell that faces inward or lies inside such a one, and the outer surface may be open. */
  bool faces_outward;
  uint64_t held_host_bytes;
} isoslab_shells;

/* Runs within a begun call, and leaves a failure in context->fault. */
isoslab_status isoslab_drop_cavities(isoslab_context *context, const isoslab_shells *mesh);

#endif
