/* What the command says: messages and the progress bar on stderr, from any thread. */
#ifndef ISOSLAB_COMMAND_TERMINAL_H
#define ISOSLAB_COMMAND_TERMINAL_H

#include "command.h"

#include <stdio.h>

void say(const char *kind, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define complain(result, ...) (say("error", __VA_ARGS__), (result))
#define warn(...) say("warning", __VA_ARGS__)
#define out_of_memory() complain(FAILED, "out of memory")
#define complain_of_change(path) complain(FAILED, "%s changed or was replaced during the run", path)

/* The bar shows only if stderr is a terminal. `total` is in any unit. */
void progress_start(double total);
void progress_advance(double amount);
void progress_stop(void);

double seconds_now(void);

typedef struct short_text {
  char text[32];
} short_text;
/* "1.5 GiB" */
short_text size_for_people(double bytes);
/* "1,234,567" */
short_text count_for_people(uint64_t count);

/* On stdout, with the quotes. */
void print_json_string(const char *text);
/* The fewest digits that keep the value, or null if it is not finite. */
void print_json_number(double value);
/* An array as a further member of an object, so it starts with a comma. */
void print_json_numbers(const char *key, const double *values, size_t count);

#endif
