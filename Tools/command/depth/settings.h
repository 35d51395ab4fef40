/* What a command line asks of isoslab depth. */
#ifndef ISOSLAB_COMMAND_DEPTH_SETTINGS_H
#define ISOSLAB_COMMAND_DEPTH_SETTINGS_H

#include "resources.h"

#include <isoslab_wire.h>

extern const subcommand depth_command;

enum { MOST_SUMMARY_BYTES = 1 << 16 };

typedef struct depth_settings {
  const char **scans;
  size_t scan_count;
  const char *geometry, *output;
  isoslab_wire_options reading;
  isoslab_depth_options options;
  int has_output_type;
  resource_settings resources;
  int json;
  uint64_t verbosity;

  /* Only while parsing. */
  int has_end;
  uint64_t file_numbers[2];
  const char *scan_of_summary;
  int has_summary_type;
  isoslab_type summary_type;
  isoslab_wire_edge summary_edge;
  char summary_text[MOST_SUMMARY_BYTES + 1]; /* which the names above may point into */
} depth_settings;

/* The settings must be zeros. Free `scans` after a failure too. */
outcome depth_settings_parse(depth_settings *settings, int count, char **arguments);
/* Acts as the flag with this alias would. Returns NULL, or what it expected. */
const char *depth_settings_take(depth_settings *settings, const char *alias, const char *value);
/* Reads the value of --type. The same return. */
const char *depth_parse_type(const char *value, isoslab_type *type);
/* Takes the options that a summary file records. The same return. */
const char *depth_settings_read_summary(void *settings, const char *path);

/* With the output type that a scan gets. */
isoslab_depth_options depth_options_for(const depth_settings *settings,
                                        const isoslab_wire_scan *scan);
/* Of what shapes the output, apart from the files. */
uint64_t depth_settings_hash(uint64_t hash, const depth_settings *settings);

#endif
