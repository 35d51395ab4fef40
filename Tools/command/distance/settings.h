/* The command line of isoslab distance. */
#ifndef ISOSLAB_COMMAND_DISTANCE_SETTINGS_H
#define ISOSLAB_COMMAND_DISTANCE_SETTINGS_H

#include "inputs.h"
#include "preparation.h"
#include "resources.h"

#include <stdbool.h>

enum { MAX_SEEDS = 65536 };

typedef struct distance_settings {
  input_set inputs; /* has no paths if seed points are all there is */
  resource_settings resources;
  isoslab_distance_options options;
  isoslab_preparation crop; /* of the volume and the speeds alike */
  isoslab_threshold_rule rule;
  bool has_isovalue, is_mask, is_mesh, has_padding, has_bounds;
  bool output_starts_glob; /* or so it seems: the input follows it, with the same extension */
  const char *output, *speed, *speed_dataset;
  double padding, bounds[6];
  int json;
  size_t seed_count;
  double seeds[MAX_SEEDS][3], start_times[MAX_SEEDS];
} distance_settings;

extern const subcommand distance_command;

/* Also refuses flags that do not go together. */
outcome distance_parse(distance_settings *settings, int count, char **arguments);
/* Of all that shapes the result, which ranks must agree on. */
uint64_t distance_hash(const distance_settings *settings);

/* Whether the input gives the grid, rather than --dims or the speeds. */
static inline bool has_input_volume(const distance_settings *settings) {
  return settings->inputs.path_count > 0 && !settings->is_mesh;
}

#endif
