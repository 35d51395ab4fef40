/* Measures one volume, and writes its report and its thickness image. */
#ifndef ISOSLAB_COMMAND_MEASUREMENT_H
#define ISOSLAB_COMMAND_MEASUREMENT_H

#include "findings.h"
#include "resources.h"
#include "step_reader.h"

#include <isoslab_pores.h>
#include <isoslab_volume_sink.h>

/* Set the members before `reader`, and zero the rest. */
typedef struct measurement {
  const input_set *inputs;
  isoslab_preparation preparation;
  const worker_share *share;
  isoslab_measure_options options;
  isoslab_pore_size_options sizes;
  const char *report_path, *thickness_path; /* either may be NULL */
  int skips_paths, with_sizes, by_label;

  step_reader reader;
  isoslab_reader decoding;
  isoslab_phase_options phases;
  isoslab_chain chain;
  isoslab_result *result;
  isoslab_output *report;
  isoslab_volume_sink *thickness;
  uint64_t held_bytes; /* for those two; the chain gets the rest of the budget */
  double progress;     /* of the running call */
  findings found;
} measurement;

/* Rank 0 gets the findings and writes the files. Close the job whatever the outcome. */
outcome measurement_run(measurement *job);
void measurement_close(measurement *job);

#endif
