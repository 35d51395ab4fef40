/* Samples written as decimal numbers, and bytes written as hexadecimal digits. */
#include "volumes/stream.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

static bool is_separator(int c) {
  return text_is_blank(c) || c == ',';
}

static int next_visible(input_cursor *cursor) {
  int c;
  do
    c = cursor_byte(cursor);
  while (is_separator(c));
  return c;
}

static bool parse_integer(const char *word, isoslab_type type, uint8_t *sample) {
  const size_t size = isoslab_type_size(type);
  const bool is_signed = source_kind_of(type) == SAMPLE_SIGNED;
  const uint64_t highest = UINT64_MAX >> (64 - 8 * size + is_signed);
  int64_t value;
  uint64_t bits;
  if (text_to_integer(word, &value)) {
    bits = (uint64_t)value;
    if (value < 0 ? !is_signed || ~bits > highest : bits > highest)
      return false;
  } else {
    errno = 0;
    bits = strtoull(word, NULL, 10);
    if (errno || word[strspn(word, TEXT_DIGITS)] || bits > highest)
      return false;
  }
  memcpy(sample, (const uint8_t *)&bits + (ISOSLAB_IS_BIG_ENDIAN ? sizeof bits - size : 0), size);
  return true;
}

static bool parse_sample(const char *word, isoslab_type type, uint8_t *sample) {
  if (source_kind_of(type) != SAMPLE_FLOAT)
    return parse_integer(word, type, sample);
  double wide;
  if (!text_to_double(word, &wide))
    return false;
  const float narrow = (float)wide;
  memcpy(sample, type == ISOSLAB_FLOAT32 ? (const void *)&narrow : &wide, isoslab_type_size(type));
  return true;
}

static bool parse_fraction(const char *word, isoslab_type type, uint8_t *sample) {
  double fraction;
  if (type != ISOSLAB_UINT8 || !text_to_double(word, &fraction) ||
      !(fraction >= 0 && fraction <= 1))
    return false;
  *sample = (uint8_t)lround(fraction * UINT8_MAX);
  return true;
}

static isoslab_status decode_text(sample_stream *stream, uint8_t *bytes, size_t size,
                                  size_t *decoded, isoslab_fault *fault) {
  const size_t sample_size = isoslab_type_size(stream->type);
  const int end = stream->codec == &markup_text_codec ? '<' : -1;
  for (*decoded = 0; *decoded + sample_size <= size; *decoded += sample_size) {
    char word[400]; /* the largest double, written in full, has 309 digits */
    size_t length = 0;
    int c = next_visible(&stream->cursor);
    if (c < 0)
      break;
    if (c == end)
      return FAIL_FILE(fault, stream->file.path, "its array ends after %" PRIu64 " samples",
                       (stream->position + *decoded) / sample_size);
    for (; c >= 0 && c != end && !is_separator(c) && length < sizeof word - 1;
         c = cursor_byte(&stream->cursor))
      word[length++] = c >= ' ' && c <= '~' ? (char)c : '?';
    word[length] = '\0';
    stream->cursor.next -= c >= 0 && c == end;
    if (length == sizeof word - 1 ||
        !(stream->codec == &fraction_codec ? parse_fraction : parse_sample)(word, stream->type,
                                                                            bytes + *decoded))
      return FAIL_FILE(fault, stream->file.path, "sample %" PRIu64 ", \"%.40s\", is no %s",
                       (stream->position + *decoded) / sample_size + 1, word,
                       isoslab_type_name(stream->type));
  }
  return ISOSLAB_OK;
}

static int hex_value(int c) {
  c = text_lower((char)c);
  return text_is_digit((char)c) ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

static isoslab_status decode_hex(sample_stream *stream, uint8_t *bytes, size_t size,
                                 size_t *decoded, isoslab_fault *fault) {
  for (*decoded = 0; *decoded < size; ++*decoded) {
    const int high = next_visible(&stream->cursor), low = next_visible(&stream->cursor);
    if (low < 0)
      break;
    if (hex_value(high) < 0 || hex_value(low) < 0)
      return FAIL_FILE(fault, stream->file.path, "no hexadecimal digits before byte %" PRIu64,
                       cursor_offset(&stream->cursor));
    bytes[*decoded] = (uint8_t)(hex_value(high) * 16 + hex_value(low));
  }
  return ISOSLAB_OK;
}

#define TEXT_CODEC                                                                                 \
  { .name = "text", .best_ratio = 8, .decode = decode_text, .gives_numbers = true }
const stream_codec text_codec = TEXT_CODEC;
const stream_codec markup_text_codec = TEXT_CODEC;
const stream_codec fraction_codec = TEXT_CODEC;
const stream_codec hex_codec = {.name = "hex", .best_ratio = 1, .decode = decode_hex};
