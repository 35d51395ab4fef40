/* Escapes users' text for XML and JSON. */
#include "isoslab_sink.h"

#include <json.h>
#include <limits.h>
#include <stdbool.h>

/* The size of the well-formed UTF-8 sequence at `text`, or 0. */
static size_t decode(const unsigned char *text, uint32_t *code) {
  static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
  *code = text[0];
  if (text[0] < 0x80)
    return 1;
  if (text[0] < 0xC0 || text[0] >= 0xF8)
    return 0;
  const size_t size = text[0] < 0xE0 ? 2 : text[0] < 0xF0 ? 3 : 4;
  *code &= 0x7FU >> size;
  for (size_t i = 1; i < size; ++i) {
    if ((text[i] & 0xC0) != 0x80)
      return 0;
    *code = *code << 6 | (text[i] & 0x3F);
  }
  const int is_surrogate = *code >= 0xD800 && *code <= 0xDFFF;
  return *code < smallest[size] || *code > 0x10FFFF || is_surrogate ? 0 : size;
}

static bool xml_has(uint32_t code) {
  return code < 0x20 ? code == '\t' || code == '\n' || code == '\r'
                     : code != 0xFFFE && code != 0xFFFF;
}

/* Returns the length of the longest prefix of `text` that the markup can hold. *bad_size gets
 * the size of the character that follows it. */
static size_t measure_run(const char *text, isoslab_markup markup, size_t *bad_size) {
  size_t length = 0;
  for (*bad_size = 0; text[length] && !*bad_size && length < INT_MAX / 8;) {
    uint32_t code = 0;
    const size_t size = decode((const unsigned char *)text + length, &code);
    if (size > 0 && (markup != ISOSLAB_MARKUP_XML || xml_has(code)))
      length += size;
    else
      *bad_size = size ? size : 1;
  }
  return length;
}

static bool print_xml(FILE *stream, const char *text, size_t length) {
  for (size_t i = 0; i < length; ++i)
    fprintf(stream, strchr("<>&\"'\t\n\r", text[i]) ? "&#%d;" : "%c", text[i]);
  return true;
}

static bool print_json(FILE *stream, const char *text, size_t length) {
  json_object *string = json_object_new_string_len(text, (int)length);
  const char *quoted =
      string ? json_object_to_json_string_length(string, JSON_C_TO_STRING_NOSLASHESCAPE, &length)
             : NULL;
  if (quoted)
    fwrite(quoted + 1, 1, length - 2, stream);
  json_object_put(string);
  return quoted != NULL;
}

int isoslab_print_escaped(FILE *stream, const char *text, isoslab_markup markup) {
  bool is_exact = true;
  while (*text) {
    size_t bad_size;
    const size_t length = measure_run(text, markup, &bad_size);
    if (stream)
      is_exact &= (markup == ISOSLAB_MARKUP_XML ? print_xml : print_json)(stream, text, length);
    if (stream && bad_size)
      fputs("\xEF\xBF\xBD", stream);
    is_exact &= bad_size == 0;
    text += length + bad_size;
  }
  return is_exact;
}
