/* The command line of isoslab prepare. */
#ifndef ISOSLAB_COMMAND_PREPARE_SETTINGS_H
#define ISOSLAB_COMMAND_PREPARE_SETTINGS_H

#include "inputs.h"
#include "preparation.h"
#include "resources.h"

#include <isoslab_image.h>

typedef struct prepare_settings {
  input_set inputs;
  resource_settings resources;
  isoslab_preparation preparation;
  isoslab_image_options options;
  threshold_choice threshold;
  const char *output;
  const char *phase_flag; /* one that was given and needs a threshold */
  int wants_components, json;
} prepare_settings;

extern const subcommand prepare_command;

/* Also refuses flags that do not go together. */
outcome prepare_parse(prepare_settings *settings, int count, char **arguments);

#endif
