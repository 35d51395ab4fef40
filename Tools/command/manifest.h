/* The record of a series' finished steps, from which a rerun resumes.
 *
 * It is text: the line "isoslab-manifest 1", and then a line for each step as it finishes,
 *
 *   STEP FINGERPRINT OUTPUT_SIZE OUTPUT_TIME DEVICE TALLY TALLY TALLY TALLY
 *
 * with the fingerprint in hexadecimal and the time in nanoseconds. Later releases must go on
 * reading version 1. They may add to the end of a line.
 */
#ifndef ISOSLAB_COMMAND_MANIFEST_H
#define ISOSLAB_COMMAND_MANIFEST_H

#include "command.h"

#include <stdio.h>

enum { TALLY_COUNT = 4 };

/* Plain data, so that it can travel between ranks. */
typedef struct step_record {
  uint64_t fingerprint; /* of the input and of every option that shapes the output */
  int must_redo;        /* whatever the manifest says */
  int is_done;
  uint64_t output_size;
  uint64_t output_time;
  char device[256];              /* one word */
  uint64_t tallies[TALLY_COUNT]; /* what the subcommand counts */
} step_record;

/* Sets output_size and output_time. Returns 0 if the file is missing. */
int step_record_stamp(step_record *record, const char *output);

/* Fills in the records whose fingerprints match, whose outputs are untouched and that need no
 * redoing, and rewrites the manifest with only those. Returns it open for manifest_add(), or NULL
 * after a failure. */
FILE *manifest_resume(const char *path, step_record *records, char *const *outputs,
                      size_t step_count);
outcome manifest_add(FILE *manifest, const char *path, size_t step, const step_record *record);

#endif
