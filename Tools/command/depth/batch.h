/* The scans of a job and the names of their outputs. Of several scans, a.h5 gets the prefix OUTa_
 * from -o OUT, or the stack OUT_a.h5 from -o OUT.h5. */
#ifndef ISOSLAB_COMMAND_DEPTH_BATCH_H
#define ISOSLAB_COMMAND_DEPTH_BATCH_H

#include "depth/settings.h"
#include "manifest.h"

/* Set the settings and zero the rest. */
typedef struct depth_batch {
  const depth_settings *settings;
  int64_t depth_count;
  char **outputs;
  char **last_files; /* of each scan, the file that appears last: its stack or its summary */
  char *manifest;    /* NULL for one scan */
  step_record *records;
} depth_batch;

enum { RESULT_PIXELS, RESULT_CHUNKS, RESULT_PEAK };

/* All ranks call it together. Rank 0 opens every scan, so that a bad one shows before any work is
 * done, and sets the fingerprints. Free the batch after a failure too. */
outcome depth_batch_plan(depth_batch *batch);
/* For a queue_job. The first refuses to replace a scan, a write-protected file, or one that is not
 * Isoslab's to replace. The second fails if a scan has changed since the plan. */
outcome depth_batch_check_step(const void *batch, size_t step);
outcome depth_batch_finish(const void *batch);
void depth_batch_free(depth_batch *batch);

#endif
