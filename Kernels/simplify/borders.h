/* Finds the points on a mesh's open borders without listing its edges. */
#ifndef ISOSLAB_SIMPLIFY_BORDERS_H
#define ISOSLAB_SIMPLIFY_BORDERS_H

#include "runtime/team.h"

/* Gives each point a mark that is 0 where the surface is closed around it. */
void isoslab_mark_borders(isoslab_team *team, const uint32_t *triangles, uint32_t triangle_count,
                          uint32_t *marks, uint32_t point_count);

#endif
