/* The ways in which a header names its data files. */
#include "common/paths.h"
#include "volumes/text_header.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static isoslab_status add_file(const text_header *header, char *name) {
  const size_t length = strlen(name);
  if (length >= 2 && name[0] == '"' && name[length - 1] == '"') {
    name[length - 1] = '\0';
    ++name;
  }
  return paths_add_named(header->file.path, name, &header->source->files, &header->source->fault);
}

/* The word may be followed by the number of axes in each file, as "2" or "2D". */
bool header_starts_list(const char *value) {
  if (!value || !text_starts_with(value, "LIST"))
    return false;
  const char *rest = value + strlen("LIST");
  return !*rest || (text_is_blank(*rest) && !rest[strspn(rest, TEXT_BLANKS TEXT_DIGITS "Dd")]);
}

static isoslab_status add_listed_files(text_header *header) {
  for (;;) {
    char *line;
    ISOSLAB_TRY(header_next_line(header, &line));
    if (!line)
      return ISOSLAB_OK;
    if (*line)
      ISOSLAB_TRY(add_file(header, line));
  }
}

/* The header's text never reaches printf() as a format. */
typedef struct name_pattern {
  const char *prefix, *suffix;
  int prefix_length, suffix_length, width;
  bool zero_padded;
  int64_t first, last, step;
} name_pattern;

/* Cuts the last word off `text` if it is a number that a printf() pattern could take. */
static bool take_last_number(char *text, int64_t *number) {
  char *word = text + strlen(text);
  while (word > text && !text_is_blank(word[-1]))
    --word;
  if (word == text || !text_to_integer(word, number) || *number < INT_MIN || *number > INT_MAX)
    return false;
  *word = '\0';
  text_trim(text);
  return true;
}

static bool parse_conversion(char *text, name_pattern *pattern) {
  char *percent = strchr(text, '%');
  if (!percent)
    return false;
  char *digits = percent + 1 + (percent[1] == '.');
  char *letter = digits + strspn(digits, TEXT_DIGITS);
  if (!*letter || !strchr("diu", *letter) || letter - digits > 3)
    return false;
  const bool quoted = *text == '"' && text[strlen(text) - 1] == '"';
  pattern->prefix = text + quoted;
  pattern->prefix_length = (int)(percent - pattern->prefix);
  pattern->suffix = letter + 1;
  pattern->suffix_length = (int)strlen(pattern->suffix) - quoted;
  pattern->zero_padded = percent[1] == '0' || percent[1] == '.';
  pattern->width = (int)strtol(digits, NULL, 10);
  return true;
}

/* After the name come FIRST, LAST, STEP and the number of axes in each file. MetaImage may leave
 * out all of them. */
static bool parse_pattern(char *text, int64_t slice_count, name_pattern *pattern) {
  int64_t reversed[4];
  int count = 0;
  while (count < 4 && take_last_number(text, &reversed[count]))
    ++count;
  pattern->first = count >= 1 ? reversed[count - 1] : 1;
  pattern->last = count >= 2 ? reversed[count - 2] : pattern->first + slice_count - 1;
  pattern->step = count >= 3 ? reversed[count - 3] : 1;
  return parse_conversion(text, pattern);
}

static isoslab_status add_numbered_files(const text_header *header, int field,
                                         const name_pattern *pattern) {
  const int64_t range = pattern->last - pattern->first;
  if (!pattern->step || (range && (range < 0) != (pattern->step < 0)))
    return FAIL_FIELD(header, field,
                      "a pattern whose step leads from its first to its last number");
  const int64_t count = range / pattern->step + 1;
  if (count >= ISOSLAB_MAX_FILES)
    return FAIL_LIMIT(&header->source->fault, header->file.path, "more than %" PRId64 " files",
                      ISOSLAB_MAX_FILES);
  for (int64_t i = 0; i < count; ++i) {
    char name[ISOSLAB_PATH_SIZE + 1]; /* one that is cut short here is still refused as too long */
    snprintf(name, sizeof name,
             pattern->zero_padded ? "%.*s%0*" PRId64 "%.*s" : "%.*s%*" PRId64 "%.*s",
             pattern->prefix_length, pattern->prefix, pattern->width,
             pattern->first + i * pattern->step, pattern->suffix_length, pattern->suffix);
    ISOSLAB_TRY(add_file(header, name));
  }
  return ISOSLAB_OK;
}

isoslab_status header_add_data_files(text_header *header, int field) {
  char *value = header->values[field];
  if (!*value)
    return FAIL_FIELD(header, field, "a file's name");
  if (header_starts_list(value))
    return add_listed_files(header);
  /* A name such as "50%done #2.raw" has no pattern and no comment if that file exists. */
  char *copy = strdup(value);
  if (!copy)
    return FAIL_MEMORY(&header->source->fault, header->file.path);
  isoslab_status status = add_file(header, copy);
  if (status) {
    header_without_comment(value);
    memcpy(copy, value, strlen(value) + 1);
    name_pattern pattern;
    status = parse_pattern(copy, header->source->info.dims[2], &pattern)
                 ? add_numbered_files(header, field, &pattern)
                 : add_file(header, value);
  }
  free(copy);
  return status;
}
