/* This process, with its signals, limits and terminal, and the programs that it starts. */
#ifndef ISOSLAB_PLATFORM_PROCESS_H
#define ISOSLAB_PLATFORM_PROCESS_H

#include <stdbool.h>
#include <stdint.h>

int64_t isoslab_process_id(void);
/* As getenv(), but NULL in a program that has more rights than the user who set the variable. */
const char *isoslab_trusted_variable(const char *name);
void isoslab_set_variable(const char *name, const char *value);
/* When called on the main thread, has `function` run as that thread calls exit(), before every
 * handler from atexit(). On other threads it does nothing. */
void isoslab_before_exit_handlers(void (*function)(void *unused));

/* ---- Signals and limits. Only programs change these, and libraries never do. ---- */

/* Makes Ctrl-C and its kin only set a flag, so that the work can stop and clean up. A second one
 * ends the process at once. */
void isoslab_catch_interrupts(void);
bool isoslab_is_interrupted(void);
/* Dies of the signal that was caught, if any, so that a calling script stops too. */
void isoslab_pass_on_interrupt(void);
/* Makes a write beyond the limit on file sizes fail as on a full disk, without a signal. */
void isoslab_survive_file_size_limit(void);
void isoslab_forbid_core_dumps(void);

/* ---- The terminal ---- */

bool isoslab_stderr_is_terminal(void);
/* In columns; 0 if unknown. */
int isoslab_terminal_width(void);

/* ---- Other programs ---- */

enum { ISOSLAB_PROGRAM_CRASHED = -1, ISOSLAB_PROGRAM_DID_NOT_FINISH = -2 };

/* Runs the program at the path arguments[0], without input or output, and returns its exit code or
 * one of the values above. The list ends with NULL. */
int isoslab_run_program(const char *const *arguments);

#endif
