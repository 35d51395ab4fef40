#include "volumes/text_header.h"

#include <stdio.h>
#include <stdlib.h>

#define FAIL_SIZE(header)                                                                          \
  FAIL_LIMIT(&(header)->source->fault, (header)->file.path,                                        \
             "its header exceeds the limit of %" PRId64 " bytes", ISOSLAB_MAX_HEADER_BYTES)

static isoslab_status start_text(text_header *header) {
  header->is_converted = input_is_utf16(&header->file);
  if (header->is_converted && header->file.size > ISOSLAB_MAX_HEADER_BYTES)
    return FAIL_SIZE(header);
  if (header->is_converted)
    ISOSLAB_TRY(input_convert_utf16(&header->file, &header->source->fault));
  cursor_start_text(&header->cursor, &header->file);
  return ISOSLAB_OK;
}

isoslab_status header_run(isoslab_source *source, const char *const *field_names,
                          isoslab_status (*read)(text_header *header)) {
  text_header header = {.source = source, .field_names = field_names};
  ISOSLAB_TRY(input_open(&header.file, source->files.items[0], &source->fault));
  isoslab_status status = start_text(&header);
  if (!status)
    status = read(&header);
  for (int field = 0; field < HEADER_MAX_FIELDS; ++field)
    free(header.values[field]);
  free(header.line);
  input_close(&header.file);
  return status;
}

/* The first line shows whether a lone CR ends lines. After that a CR is never looked past, as the
 * byte after it may be a sample. */
static bool ends_line(text_header *header, int byte) {
  if (!header->line_end && (byte == '\n' || byte == '\r')) {
    const uint64_t offset = cursor_offset(&header->cursor);
    int next = byte;
    for (int i = 0; i < 2 && next == '\r'; ++i)
      next = cursor_byte(&header->cursor);
    header->line_end = next == '\n' ? '\n' : '\r';
    cursor_start(&header->cursor, &header->file, offset);
  }
  return byte < 0 || byte == header->line_end;
}

static isoslab_status reserve_line(text_header *header, size_t size) {
  if (size <= header->line_capacity)
    return ISOSLAB_OK;
  char *line = realloc(header->line, 2 * size);
  if (!line)
    return FAIL_MEMORY(&header->source->fault, header->file.path);
  header->line = line;
  header->line_capacity = 2 * size;
  return ISOSLAB_OK;
}

isoslab_status header_next_line(text_header *header, char **line) {
  size_t length = 0;
  int byte;
  ++header->line_number;
  for (;;) {
    ISOSLAB_TRY(reserve_line(header, length + 2));
    if (cursor_offset(&header->cursor) - header->start > ISOSLAB_MAX_HEADER_BYTES)
      return FAIL_SIZE(header);
    byte = cursor_byte(&header->cursor);
    if (!byte)
      return FAIL_HEADER(header, "line %" PRId64 " of its header is not text", header->line_number);
    if (ends_line(header, byte))
      break;
    header->line[length++] = (char)byte;
  }
  if (header->cursor.error)
    return FAIL_CURSOR(&header->cursor, &header->source->fault);
  header->line[length] = '\0';
  *line = byte < 0 && !length ? NULL : text_trim(header->line);
  return ISOSLAB_OK;
}

isoslab_status header_end(const text_header *header, uint64_t *offset) {
  *offset = cursor_offset(&header->cursor);
  return header->is_converted
             ? FAIL_HEADER(header, "it was saved as UTF-16 text, which only a header without "
                                   "samples may be; save it as UTF-8")
             : ISOSLAB_OK;
}

isoslab_status header_skip(text_header *header, uint64_t size) {
  const uint64_t offset = cursor_offset(&header->cursor);
  ISOSLAB_TRY(input_require(&header->file, offset, size, &header->source->fault));
  cursor_start(&header->cursor, &header->file, offset + size);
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
      return FAIL_MEMORY(&header->source->fault, header->file.path);
  }
  return ISOSLAB_OK;
}

void header_explain(const text_header *header, int field, const char *expected) {
  isoslab_fault *fault = &header->source->fault;
  const char *name = header->field_names[field];
  const int length = (int)strcspn(name, "|");
  if (header->values[field])
    file_fault(fault, ISOSLAB_ERROR_IO, header->file.path,
               "its field \"%.*s\" is \"%.200s\", but must be %s", length, name,
               header->values[field], expected);
  else
    file_fault(fault, ISOSLAB_ERROR_IO, header->file.path, "its header lacks the field \"%.*s\"",
               length, name);
}

static isoslab_status fail_count(const text_header *header, int field, int count,
                                 const char *what) {
  char expected[96];
  snprintf(expected, sizeof expected, "%d %s", count, what);
  return FAIL_FIELD(header, field, expected);
}

int header_word_count(const text_header *header, int field) {
  int count = 0;
  for (const char *rest = header->values[field]; rest && *rest; ++count) {
    rest += strcspn(rest, TEXT_BLANKS);
    rest += strspn(rest, TEXT_BLANKS);
  }
  return count;
}

isoslab_status header_words(text_header *header, int field, int count, char **words) {
  const char *value = header->values[field];
  memset(words, 0, count * sizeof *words);
  if (!value)
    return ISOSLAB_OK;
  /* Split a copy, so that a message can still quote the value. */
  ISOSLAB_TRY(reserve_line(header, strlen(value) + 1));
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
  ISOSLAB_TRY(header_words(header, field, count, words));
  for (int i = 0; i < count; ++i)
    if (words[i] && !text_to_double(words[i], &numbers[i]))
      return fail_count(header, field, count, "numbers such as 1.5");
  return ISOSLAB_OK;
}

isoslab_status header_integers(text_header *header, int field, int count, int64_t *integers) {
  char *words[HEADER_MAX_AXES];
  ISOSLAB_TRY(header_words(header, field, count, words));
  for (int i = 0; i < count; ++i)
    if (words[i] && !text_to_integer(words[i], &integers[i]))
      return fail_count(header, field, count, count == 1 ? "whole number" : "whole numbers");
  return ISOSLAB_OK;
}

isoslab_status header_axes(text_header *header, int rank_field, int lengths_field, int *rank,
                           int64_t lengths[HEADER_MAX_AXES]) {
  int64_t count = 0;
  ISOSLAB_TRY(header_integers(header, rank_field, 1, &count));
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
