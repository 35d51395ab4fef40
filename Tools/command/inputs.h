/* The volumes that a command line names, and the flags that describe them. */
#ifndef ISOSLAB_COMMAND_INPUTS_H
#define ISOSLAB_COMMAND_INPUTS_H

#include "flags.h"

#include <isoslab_source.h>

/* One volume to work on: an input, or one time step of it. */
typedef struct input_step {
  size_t input;
  int64_t time_step;
  double time;
  uint64_t fingerprint; /* changes with the files and with the flags that describe them */
} input_step;

typedef struct file_identity {
  uint64_t device;
  uint64_t inode;
} file_identity;

typedef struct input_set {
  isoslab_source_options options;
  const char *raw_only_flag; /* one that was given and needs --dims */
  int has_step;
  uint64_t step; /* from --step */
  const char *const *paths;
  size_t path_count;
  int paths_are_slices; /* then they make up input 0 */
  input_step *steps;
  size_t step_count;
  file_identity *files; /* sorted; on rank 0 only */
  size_t file_count;
} input_set;

/* Also sets the defaults. */
flag_group input_flag_group(input_set *inputs);
/* --step, for a subcommand that works on one time step. */
flag_group step_flag_group(input_set *inputs);
/* After the flags: checks them, and takes the paths. */
outcome inputs_accept(input_set *inputs, char **paths, int path_count);
void inputs_free(input_set *inputs);

/* Of the paths and the flags, which ranks must agree on. */
uint64_t inputs_hash(uint64_t hash, const input_set *inputs);

size_t inputs_count(const input_set *inputs);
/* `memory_bytes` and `thread_count` may be 0, as in isoslab_source_options. */
isoslab_status inputs_open(const input_set *inputs, size_t input, int thread_count,
                           uint64_t memory_bytes, isoslab_source *source);
/* Says why a source failed. */
outcome inputs_complain(const isoslab_source *source, isoslab_status status);

/* Fails if a file has changed since the source was opened. */
outcome inputs_check_unchanged(isoslab_source *source);

/* Warns of what the source has guessed or left out. */
void inputs_show_notes(const char *name, const isoslab_source_info *info);

/* Rank 0 opens every input, so that a bad one shows before any work is done, and shows their notes.
 * All ranks get the steps. */
outcome inputs_survey(input_set *inputs);
/* On rank 0: fails if any input has changed since the survey. */
outcome inputs_check_survey(const input_set *inputs);
/* Instead of a survey: adds one or more files to those that inputs_check_output() knows. */
outcome inputs_note_files(input_set *inputs, const char *const *paths, size_t path_count);
/* Refuses a path that is one of the input files, under any name. */
outcome inputs_check_output(const input_set *inputs, const char *path);

#endif
