/* What the command says: messages and the progress bar on stderr, from any thread. */
#ifndef ISOSLAB_COMMAND_TERMINAL_H
#define ISOSLAB_COMMAND_TERMINAL_H

#include "command.h"
#include "platform/process.h"
#include "platform/threads.h"

#include <isoslab.h>

#include <stdio.h>

void say(const char *kind, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define complain(result, ...) (say("error", __VA_ARGS__), (result))
#define warn(...) say("warning", __VA_ARGS__)
#define out_of_memory() complain(FAILED, "out of memory")
#define complain_of_change(path) complain(FAILED, "%s changed or was replaced during the run", path)
/* Shows the warning of the context's latest call, if it has one. */
void show_warning(const isoslab_context *context);
/* Keeps back the first error and the warnings, so that ranks can agree on who tells them. */
void messages_hold(void);
int messages_hold_error(void);
uint64_t messages_warning_hash(void);
void messages_release(int with_error, int with_warnings);

/* The bar shows only if stderr is a terminal. `total` is in any unit. */
void progress_start(double total);
void progress_advance(double amount);
/* An isoslab_progress_fn that advances the bar by 1 in all. `shown` is a double that starts at 0.
 */
int progress_follow(void *shown, double fraction);
/* The same for several calls in a row, each of which advances it by 1. */
int progress_follow_calls(void *shown, double fraction);
void progress_stop(void);

typedef struct short_text {
  char text[32];
} short_text;
/* "1.5 GiB" */
short_text size_for_people(double bytes);
/* "1,234,567" */
short_text count_for_people(uint64_t count);

#endif
