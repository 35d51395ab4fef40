/* The distance to the pore wall and the tortuosity among the findings. */
#ifndef ISOSLAB_COMMAND_MEASURE_LENGTHS_H
#define ISOSLAB_COMMAND_MEASURE_LENGTHS_H

#include "findings.h"

/* For the pores that found->measures describes. */
isoslab_path_options lengths_options(const findings *found);
/* Adds the figures of found->paths, if there are any. */
void lengths_add(findings *found);
/* On stdout: the distribution, and null for each figure that was left out. */
void lengths_print_json(const findings *found);

#endif
