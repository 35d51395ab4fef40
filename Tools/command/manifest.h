/* The record of a series' finished steps, from which a rerun resumes.
 *
 * It is text: the line "isoslab-manifest 1", and then a line for each step as it finishes,
 *
 *   STEP FINGERPRINT OUTPUT_SIZE OUTPUT_TIME DEVICE RESULT RESULT RESULT RESULT OUTPUT_CHANGE_TIME
 *   RESULT RESULT RESULT
 *
 * with the fingerprint in hexadecimal and the times in nanoseconds. The last four may be missing.
 * Later releases must go on reading version 1. They may add to the end of a line.
 *
 * A run holds a lock on the manifest for as long as it lives, which keeps a second one out.
 */
#ifndef ISOSLAB_COMMAND_MANIFEST_H
#define ISOSLAB_COMMAND_MANIFEST_H

#include "command.h"

#include <stdio.h>

enum { RESULT_COUNT = 7 };

/* Plain data, so that it can travel between ranks. */
typedef struct step_record {
  uint64_t fingerprint; /* of the input and of every option that shapes the output */
  int must_redo;        /* whatever the manifest says */
  int is_done;
  uint64_t output_size;
  uint64_t output_time;
  uint64_t output_change_time;    /* the inode's, which no copy or `touch` can carry over */
  char device[256];               /* one word */
  uint64_t results[RESULT_COUNT]; /* numbers for the summary, which each subcommand names */
} step_record;

/* Sets the output's size and times. Returns 0 if the file is missing. */
int step_record_stamp(step_record *record, const char *output);

/* Locks the manifest, and fills in the records whose fingerprints match, whose outputs are
 * untouched and that need no redoing. It refuses a file that is no manifest. Close it after a
 * failure too. */
outcome manifest_open(FILE **manifest, const char *path, step_record *records, char *const *outputs,
                      size_t step_count);
/* Leaves only the finished steps in it. */
outcome manifest_rewrite(FILE **manifest, const char *path, const step_record *records,
                         size_t step_count);
void manifest_close(FILE *manifest, const char *path);
outcome manifest_add(FILE *manifest, const char *path, size_t step, const step_record *record);

#endif
