/* One run of isoslab flow, on this rank. */
#ifndef ISOSLAB_COMMAND_FLOW_JOB_H
#define ISOSLAB_COMMAND_FLOW_JOB_H

#include "resources.h"
#include "step_reader.h"

#include <isoslab_findings.h>
#include <isoslab_flow.h>
#include <isoslab_volume_sink.h>

typedef struct flow_settings {
  input_set inputs;
  isoslab_preparation preparation;
  resource_settings resources;
  threshold_choice threshold;
  isoslab_flow_options options;
  const char *output, *report; /* may be NULL */
  int json;
} flow_settings;

typedef struct flow_run {
  const flow_settings *settings;
  const worker_share *share;
  step_reader reader;
  isoslab_reader decoding;
  isoslab_volume image; /* as prepared */
  isoslab_flow_options options;
  isoslab_chain chain;
  isoslab_result *first_result, *result; /* the first is that of the ranks' threshold */
  double progress;

  isoslab_output *report;
  isoslab_volume_sink *sink;
  isoslab_ranks ranks; /* with this one's slices */
  char *fields;
  size_t fields_size;
} flow_run;

extern const subcommand flow_command;

outcome flow_parse(flow_settings *settings, int count, char **arguments);
uint64_t flow_hash(const flow_settings *settings);

/* All ranks call these two together. The first makes room for the fields, and opens their file. */
outcome flow_open_fields(flow_run *run);
outcome flow_write_fields(flow_run *run);
void flow_close_fields(flow_run *run);

/* On stdout. */
void flow_print_summary(const flow_run *run, const isoslab_findings *findings, const char *device,
                        double seconds);

#endif
