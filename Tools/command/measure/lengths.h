/* The distance to the pore wall and the tortuosity among the findings. */
#ifndef ISOSLAB_COMMAND_MEASURE_LENGTHS_H
#define ISOSLAB_COMMAND_MEASURE_LENGTHS_H

#include "findings.h"
#include "json_output.h"

/* Adds the figures of found->paths, if there are any. */
void lengths_add(findings *found);
/* Adds the distribution, and null for each figure that was left out. */
void lengths_add_json(json_object *map, const findings *found);

#endif
