/* Opens one step after another, and can read a step's first slices before its turn. */
#ifndef ISOSLAB_COMMAND_STEP_READER_H
#define ISOSLAB_COMMAND_STEP_READER_H

#include "inputs.h"
#include "preparation.h"

#include <isoslab_findings.h>

/* Set the first five members and zero the rest. It must not move once it is loaded. */
typedef struct step_reader {
  const input_set *inputs;
  const isoslab_preparation *preparation; /* may be NULL */
  int thread_count;
  uint64_t decoding_bytes;
  uint64_t ahead_bytes;

  isoslab_source *source; /* has the reason if `status`, or a job's read, failed */
  isoslab_status status;
  isoslab_volume volume; /* cropped, and with a preparation if other steps are asked for */

  isoslab_preparation other_steps;
  crop_problem problem;
  size_t open_input;
  char *ahead;
  size_t ahead_size;
  int64_t ahead_slices;
  size_t slice_size;
} step_reader;

/* Sets `status` and `volume`. It prints nothing, since the step's turn may never come. */
void step_reader_load(step_reader *reader, size_t step, int is_early);
/* What a report states of the loaded scan: its name, its unit and its size. */
isoslab_findings step_reader_findings(const step_reader *reader);
/* Says why `status` is a failure. */
outcome step_reader_complain(const step_reader *reader);
void step_reader_close(step_reader *reader);

#endif
