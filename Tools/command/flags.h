/* Flags as tables, which give both the parser and the help. */
#ifndef ISOSLAB_COMMAND_FLAGS_H
#define ISOSLAB_COMMAND_FLAGS_H

#include "command.h"
#include "declared_flags.h"

#include <float.h>
#include <math.h>
#include <stddef.h>

/* The types of Options/model.py. */
typedef enum flag_type {
  FLAG_SWITCH,
  FLAG_CHOICE,
  FLAG_WHOLE,
  FLAG_COUNT,
  FLAG_SIZE,
  FLAG_NUMBER,
  FLAG_TEXT
} flag_type;

typedef struct flag {
  const char *name;  /* "--output" */
  const char *alias; /* "-o", or NULL */
  const char *value; /* what the help calls it; NULL for a switch */
  const char *help;
  /* Is called after the member below is set, if there is one. Returns NULL, or what it expected
   * instead of `value`. */
  const char *(*take)(void *settings, const char *value);

  /* The member of the settings that gets the value; its size is 0 if there is none. */
  flag_type type;
  size_t offset, size;
  const char *expected; /* for the error */
  double least, most;
  struct {
    const char *word;
    int value;
  } choices[10];
} flag;

#define FLAG_SETS(kind, settings, member)                                                          \
  .type = FLAG_##kind, .offset = offsetof(settings, member), .size = sizeof(((settings *)0)->member)

/* Defines a `take` that cannot fail. `setting` may be `value`, the flag's text. */
#define TAKE_AS(function, type, member, setting)                                                   \
  static const char *function(void *settings, const char *value) {                                 \
    (void)value;                                                                                   \
    ((type *)settings)->member = (setting);                                                        \
    return NULL;                                                                                   \
  }

typedef struct flag_group {
  const char *title;
  const flag *flags; /* ends with a NULL name */
  void *settings;
} flag_group;

/* Moves the arguments that are no flags to the front, and leaves their number in *count. */
outcome flags_parse(const subcommand *command, const flag_group *groups, size_t group_count,
                    int *count, char **arguments);

/* Gives a flag its value, which is "" for a switch. Returns NULL, or what it expected instead. */
const char *flag_take(const flag *row, void *settings, const char *value);

/* Adds each member that `flags` set, if it differs from that in `baseline`. */
uint64_t flags_hash(uint64_t hash, const flag *flags, const void *settings, const void *baseline);

/* The `take` of a switch whose settings are one int. */
const char *take_switch(void *enabled, const char *value);
/* --json, which sets *enabled. */
flag_group json_flag_group(int *enabled);

/* These return 0 for a bad value. */
int parse_integer(const char *text, uint64_t low, uint64_t high, uint64_t *value);
/* "512M", "1.5GiB": powers of 1024. */
int parse_size(const char *text, uint64_t *bytes);
/* Finite numbers between commas. Returns their count, which is 0 if it exceeds `capacity`. */
size_t parse_numbers(const char *text, double *values, size_t capacity);
/* The index of `text` among `names`, or -1. */
int parse_choice(const char *text, const char *const *names, size_t name_count);

#endif
