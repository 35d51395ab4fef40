#include "flags.h"

#include "platform/text.h"
#include "terminal.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { HELP_COLUMN = 32, HELP_WIDTH = 100 };

/* Goes on from `column`, and keeps the words to the right of HELP_COLUMN. */
static void print_wrapped(const char *text, int column) {
  while (*text) {
    const int length = (int)strcspn(text, " ");
    if (column + 1 + length > HELP_WIDTH) {
      putchar('\n');
      column = 0;
    }
    column += printf("%*s %.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 0, "", length, text);
    text += length + (text[length] == ' ');
  }
  putchar('\n');
}

static void print_help(const subcommand *command, const flag_group *groups, size_t group_count) {
  printf("Usage: isoslab %s%s\n\n%s", command->name, command->usage, command->description);
  for (size_t i = 0; i < group_count; ++i) {
    printf("\n%s:\n", groups[i].title);
    for (const flag *each = groups[i].flags; each->name; ++each) {
      const int width = printf("  %s%s%s %s", each->alias ? each->alias : "",
                               each->alias ? ", " : "", each->name, each->value ? each->value : "");
      print_wrapped(each->help, width);
    }
  }
  printf("\nExamples:\n%s", command->examples);
}

static int is_named(const char *name, const char *argument, size_t length) {
  return name && strlen(name) == length && strncmp(name, argument, length) == 0;
}

static const flag *find_flag(const flag_group *groups, size_t group_count, const char *argument,
                             size_t length, void **settings) {
  for (size_t i = 0; i < group_count; ++i) {
    *settings = groups[i].settings;
    for (const flag *each = groups[i].flags; each->name; ++each)
      if (is_named(each->name, argument, length) || is_named(each->alias, argument, length))
        return each;
  }
  return NULL;
}

static void store_whole(void *member, size_t size, uint64_t value) {
  const uint32_t narrow = (uint32_t)value;
  memcpy(member, size == sizeof narrow ? (const void *)&narrow : &value, size);
}

/* Returns 0 for a bad value. */
static int set_member(const flag *row, void *member, const char *value) {
  uint64_t whole = 1;
  double *number = member;
  switch (row->type) {
  case FLAG_TEXT: *(const char **)member = value; return 1;
  case FLAG_SIZE: return parse_size(value, member);
  case FLAG_NUMBER:
    return parse_numbers(value, number, 1) && *number >= row->least && *number <= row->most;
  case FLAG_CHOICE:
    for (size_t i = 0; i < COUNT_OF(row->choices); ++i)
      if (is_named(row->choices[i].word, value, strlen(value))) {
        store_whole(member, row->size, row->choices[i].value);
        return 1;
      }
    return 0;
  case FLAG_WHOLE:
  case FLAG_COUNT:
    if (!parse_integer(value, 0, row->type == FLAG_WHOLE ? INT32_MAX : INT64_MAX, &whole) ||
        (double)whole < row->least || (double)whole > row->most)
      return 0;
    break;
  case FLAG_SWITCH: break;
  }
  store_whole(member, row->size, whole);
  return 1;
}

const char *flag_take(const flag *row, void *settings, const char *value) {
  if (row->size > 0 && !set_member(row, (char *)settings + row->offset, value))
    return row->expected;
  return row->take ? row->take(settings, value) : NULL;
}

outcome flags_parse(const subcommand *command, const flag_group *groups, size_t group_count,
                    int *count, char **arguments) {
  int kept = 0;
  int flags_ended = 0;
  for (int i = 0; i < *count; ++i) {
    char *argument = arguments[i];
    if (flags_ended || argument[0] != '-' || argument[1] == '\0') {
      arguments[kept++] = argument;
      continue;
    }
    if (strcmp(argument, "--") == 0) {
      flags_ended = 1;
      continue;
    }
    if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0) {
      print_help(command, groups, group_count);
      return SHOWED_HELP;
    }
    const size_t length = strcspn(argument, "=");
    void *settings = NULL;
    const flag *found = find_flag(groups, group_count, argument, length, &settings);
    if (!found)
      return complain(MISUSED, "there is no flag %.*s; see 'isoslab %s --help'", (int)length,
                      argument, command->name);
    const char *value = argument[length] ? argument + length + 1 : NULL;
    if (value && !found->value)
      return complain(MISUSED, "%s takes no value", found->name);
    if (!value && found->value) {
      if (++i == *count)
        return complain(MISUSED, "%s needs a value: %s", found->name, found->value);
      value = arguments[i];
    }
    const char *expected = flag_take(found, settings, value ? value : "");
    if (expected)
      return complain(MISUSED, "%s takes %s, not '%.200s'", found->name, expected, value);
  }
  *count = kept;
  return SUCCEEDED;
}

uint64_t flags_hash(uint64_t hash, const flag *flags, const void *settings, const void *baseline) {
  for (const flag *row = flags; row->name; ++row) {
    const void *member = (const char *)settings + row->offset;
    if (memcmp(member, (const char *)baseline + row->offset, row->size) == 0)
      continue;
    hash = hash_text(hash, row->name);
    hash = row->type == FLAG_TEXT ? hash_text(hash, *(const char *const *)member)
                                  : hash_bytes(hash, member, row->size);
  }
  return hash;
}

const char *take_switch(void *enabled, const char *value) {
  (void)value;
  *(int *)enabled = 1;
  return NULL;
}

flag_group json_flag_group(int *enabled) {
  static const flag flags[] = {
      {"--json", NULL, NULL, "Prints one JSON object instead of text.", .take = take_switch}, {0}};
  return (flag_group){"Report", flags, enabled};
}

int parse_integer(const char *text, uint64_t low, uint64_t high, uint64_t *value) {
  char *end = NULL;
  errno = 0;
  *value = strtoull(text, &end, 10);
  return isdigit((unsigned char)*text) && !*end && errno == 0 && *value >= low && *value <= high;
}

int parse_size(const char *text, uint64_t *bytes) {
  static const char prefixes[] = "KMGT";
  char *unit = NULL;
  double size = strtod(text, &unit);
  if (unit == text || (size_t)(unit - text) != strspn(text, "0123456789."))
    return 0;
  const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
  if (prefix) {
    size = ldexp(size, 10 * (int)(prefix - prefixes + 1));
    unit += strcasecmp(unit + 1, "iB") == 0 ? 2 : 1;
  }
  if ((*unit && strcasecmp(unit, "B") != 0) || size > 0x1p62)
    return 0;
  *bytes = (uint64_t)ceil(size);
  return 1;
}

size_t parse_numbers(const char *text, double *values, size_t capacity) {
  for (size_t count = 0; count < capacity;) {
    char *end = NULL;
    values[count] = strtod(text, &end);
    if (end == text || !isfinite(values[count++]) || (*end && *end != ','))
      return 0;
    if (!*end)
      return count;
    text = end + 1;
  }
  return 0;
}

int parse_choice(const char *text, const char *const *names, size_t name_count) {
  for (size_t i = 0; i < name_count; ++i)
    if (strcmp(text, names[i]) == 0)
      return (int)i;
  return -1;
}
