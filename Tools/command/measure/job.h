/* Measures one volume, call by call, within the process's budgets. */
#ifndef ISOSLAB_COMMAND_MEASURE_JOB_H
#define ISOSLAB_COMMAND_MEASURE_JOB_H

#include "findings.h"
#include "resources.h"
#include "step_reader.h"

/* Set the first five members and found.options, and zero the rest. */
typedef struct measure_job {
  const input_set *inputs;
  isoslab_preparation preparation; /* as the flags give it; fitted as the job goes */
  const worker_share *share;
  const char *report_path; /* may be NULL */
  int skips_paths;

  step_reader reader;
  isoslab_volume volume;  /* the reader's, with the fitted preparation */
  uint64_t scratch_bytes; /* that the command holds beside the core */
  double progress;        /* of the running call */
  findings found;
} measure_job;

/* Fills in the findings and writes the report. Close the job whatever the outcome. */
outcome measure_job_run(measure_job *job);
void measure_job_close(measure_job *job);

#endif
