/* Measures one volume, and writes its report. */
#ifndef ISOSLAB_COMMAND_MEASUREMENT_H
#define ISOSLAB_COMMAND_MEASUREMENT_H

#include "findings.h"
#include "resources.h"
#include "step_reader.h"

/* Set the first five members and found.options, and zero the rest. */
typedef struct measurement {
  const input_set *inputs;
  isoslab_preparation preparation;
  const worker_share *share;
  const char *report_path; /* may be NULL */
  int skips_paths;

  step_reader reader;
  isoslab_result *result;
  uint64_t scratch_bytes; /* for the report's pictures; the chain gets the rest of the budget */
  double progress;        /* of the running call */
  findings found;
} measurement;

/* Fills in the findings and writes the report. Close the job whatever the outcome. */
outcome measurement_run(measurement *job);
void measurement_close(measurement *job);

#endif
