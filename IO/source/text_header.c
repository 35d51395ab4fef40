#include "text_header.h"

#include <stdio.h>
#include <stdlib.h>

isoslab_status header_run(isoslab_source *source, const char *const *field_names,
                          isoslab_status (*read)(text_header *header)) {
  text_header header = {.source = source, .field_names = field_names};
  SOURCE_TRY(input_open(&header.file, source->files.items[0], &source->failure));
  header.encoding = cursor_start_text(&header.cursor, &header.file);
  const isoslab_status status = read(&header);
  for (int field = 0; field < HEADER_MAX_FIELDS; ++field)
    free(header.values[field]);
  free(header.line);
  input_close(&header.file);
  return status;
}

/* A byte or a UTF-16 unit; -1 at the end. */
static int next_unit(text_header *header) {
  const int first = cursor_byte(&header->cursor);
  if (header->encoding == UTF8 || first < 0)
    return first;
  const int second = cursor_byte(&header->cursor);
  if (second < 0)
    return -1;
  return header->encoding == UTF16_BIG ? first << 8 | second : second << 8 | first;
}

/* The first line shows whether a lone CR ends lines. After that a CR is never looked past, as the
 * byte after it may be a sample. */
static bool ends_line(text_header *header, int unit) {
  if (!header->line_end && (unit == '\n' || unit == '\r')) {
    const uint64_t offset = cursor_offset(&header->cursor);
    int next = unit;
    for (int i = 0; i < 2 && next == '\r'; ++i)
      next = next_unit(header);
    header->line_end = next == '\n' ? '\n' : '\r';
    cursor_start(&header->cursor, &header->file, offset);
  }
  return unit < 0 || unit == header->line_end;
}

static isoslab_status reserve_line(text_header *header, size_t size) {
  if (size <= header->line_capacity)
    return ISOSLAB_OK;
  char *line = realloc(header->line, 2 * size);
  if (!line)
    return FAIL_MEMORY(&header->source->failure, header->file.path);
  header->line = line;
  header->line_capacity = 2 * size;
  return ISOSLAB_OK;
}

/* Returns the size of a UTF-16 unit as UTF-8. */
static size_t encode_utf8(int unit, char *bytes) {
  const size_t size = unit < 0x80 ? 1 : unit < 0x800 ? 2 : 3;
  for (size_t i = size - 1; i > 0; --i, unit >>= 6)
    bytes[i] = (char)(0x80 | (unit & 0x3f));
  bytes[0] = (char)(size == 1 ? unit : (size == 2 ? 0xc0 : 0xe0) | unit);
  return size;
}

isoslab_status header_next_line(text_header *header, char **line) {
  size_t length = 0;
  int unit;
  ++header->line_number;
  for (;;) {
    SOURCE_TRY(reserve_line(header, length + 4));
    if (cursor_offset(&header->cursor) > ISOSLAB_MAX_HEADER_BYTES)
      return FAIL_LIMIT(&header->source->failure, header->file.path,
                        "its header exceeds the limit of %" PRId64 " bytes",
                        ISOSLAB_MAX_HEADER_BYTES);
    unit = next_unit(header);
    if (!unit)
      return FAIL_HEADER(header, "line %" PRId64 " of its header is not text", header->line_number);
    if (ends_line(header, unit))
      break;
    if (header->encoding == UTF8)
      header->line[length++] = (char)unit;
    else
      length += encode_utf8(unit, header->line + length);
  }
  if (header->cursor.error)
    return FAIL_CURSOR(&header->cursor, &header->source->failure);
  header->line[length] = '\0';
  *line = unit < 0 && !length ? NULL : text_trim(header->line);
  return ISOSLAB_OK;
}

/* Text pasted from a web page has no-break spaces. */
static char *with_plain_spaces(char *text) {
  for (char *space = text; (space = strstr(space, "\xc2\xa0"));)
    memset(space, ' ', 2);
  return text_trim(text);
}

char *header_without_comment(char *value) {
  for (char *mark = value; (mark = strchr(mark, '#')); ++mark)
    if (mark > value && text_is_blank(mark[-1])) {
      *mark = '\0';
      break;
    }
  return text_trim(value);
}

isoslab_status header_store(text_header *header, char *name, char *value) {
  name = with_plain_spaces(name);
  for (int field = 0; header->field_names[field]; ++field) {
    if (!text_is_one_of(name, header->field_names[field]))
      continue;
    const bool names_files = !header->field_names[field + 1];
    value = names_files ? text_trim(value) : header_without_comment(with_plain_spaces(value));
    char **stored = &header->values[field];
    if (*stored && !text_equal(*stored, value))
      return FAIL_HEADER(header, "line %" PRId64 " gives %s as \"%.80s\", after \"%.80s\"",
                         header->line_number, name, value, *stored);
    if (!*stored && !(*stored = strdup(value)))
      return FAIL_MEMORY(&header->source->failure, header->file.path);
  }
  return ISOSLAB_OK;
}

void header_explain(const text_header *header, int field, const char *expected) {
  source_failure *failure = &header->source->failure;
  const char *name = header->field_names[field];
  const int length = (int)strcspn(name, "|");
  if (header->values[field])
    failure_write(failure, header->file.path, "its field \"%.*s\" is \"%.200s\", but must be %s",
                  length, name, header->values[field], expected);
  else
    failure_write(failure, header->file.path, "its header lacks the field \"%.*s\"", length, name);
}

static isoslab_status fail_count(const text_header *header, int field, int count,
                                 const char *what) {
  char expected[96];
  snprintf(expected, sizeof expected, "%d %s", count, what);
  return FAIL_FIELD(header, field, expected);
}

isoslab_status header_words(text_header *header, int field, int count, char **words) {
  const char *value = header->values[field];
  memset(words, 0, count * sizeof *words);
  if (!value)
    return ISOSLAB_OK;
  /* Split a copy, so that a message can still quote the value. */
  SOURCE_TRY(reserve_line(header, strlen(value) + 1));
  char *cursor = memcpy(header->line, value, strlen(value) + 1);
  int found = 0;
  while (found < count && (words[found] = text_next_word(&cursor)))
    ++found;
  if (found < count || text_next_word(&cursor))
    return fail_count(header, field, count, count == 1 ? "value" : "values with spaces between");
  return ISOSLAB_OK;
}

isoslab_status header_numbers(text_header *header, int field, int count, double *numbers) {
  char *words[HEADER_MAX_AXES * HEADER_MAX_AXES];
  SOURCE_TRY(header_words(header, field, count, words));
  for (int i = 0; i < count; ++i)
    if (words[i] && !text_to_double(words[i], &numbers[i]))
      return fail_count(header, field, count, "numbers such as 1.5");
  return ISOSLAB_OK;
}

isoslab_status header_integers(text_header *header, int field, int count, int64_t *integers) {
  char *words[HEADER_MAX_AXES];
  SOURCE_TRY(header_words(header, field, count, words));
  for (int i = 0; i < count; ++i)
    if (words[i] && !text_to_integer(words[i], &integers[i]))
      return fail_count(header, field, count, count == 1 ? "whole number" : "whole numbers");
  return ISOSLAB_OK;
}

isoslab_status header_axes(text_header *header, int rank_field, int lengths_field, int *rank,
                           int64_t lengths[HEADER_MAX_AXES]) {
  int64_t count = 0;
  SOURCE_TRY(header_integers(header, rank_field, 1, &count));
  if (count < 2 || count > HEADER_MAX_AXES)
    return FAIL_FIELD(header, rank_field, "2, 3 or 4");
  *rank = (int)count;
  for (int axis = 0; axis < HEADER_MAX_AXES; ++axis)
    lengths[axis] = 1;
  if (!header->values[lengths_field])
    return FAIL_FIELD(header, lengths_field, "given");
  return header_integers(header, lengths_field, *rank, lengths);
}

isoslab_status header_type(const text_header *header, int field, const char *const *type_names,
                           isoslab_type *type) {
  for (*type = ISOSLAB_INT8; *type <= ISOSLAB_FLOAT64; ++*type)
    if (text_is_one_of(header->values[field], type_names[*type]))
      return ISOSLAB_OK;
  return FAIL_FIELD(header, field, "one of the format's integer or floating-point types");
}
