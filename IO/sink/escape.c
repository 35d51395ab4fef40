/* Users' text inside XML and JSON. */
#include "isoslab_sink.h"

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

static int xml_has(uint32_t code) {
  return code < 0x20 ? code == '\t' || code == '\n' || code == '\r'
                     : code != 0xFFFE && code != 0xFFFF;
}

int isoslab_print_escaped(FILE *stream, const char *text, isoslab_markup markup) {
  const int is_xml = markup == ISOSLAB_MARKUP_XML;
  int is_exact = 1;
  while (*text) {
    uint32_t code = 0;
    const size_t size = decode((const unsigned char *)text, &code);
    const int fits = size > 0 && (!is_xml || xml_has(code));
    is_exact &= fits;
    if (stream && !fits)
      fputs("\xEF\xBF\xBD", stream);
    else if (stream && (code < 0x20 || strchr(is_xml ? "<>&\"'" : "\"\\", *text)))
      fprintf(stream, is_xml ? "&#%u;" : "\\u%04x", (unsigned)code);
    else if (stream)
      fwrite(text, 1, size, stream);
    text += size ? size : 1;
  }
  return is_exact;
}
