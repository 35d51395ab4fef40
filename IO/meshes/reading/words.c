/* Text meshes as a stream of words, so that no line has to be held. */
#include "meshes/reading/reader.h"

static bool ends_line(int character) {
  return character == '\n' || character == '\r';
}

static void advance(isoslab_mesh_reader *reader) {
  const int previous = reader->ahead;
  reader->ahead = cursor_byte(&reader->cursor);
  reader->line_number += previous == '\n' || (previous == '\r' && reader->ahead != '\n');
}

isoslab_status words_start(isoslab_mesh_reader *reader) {
  if (input_is_utf16(&reader->file))
    ISOSLAB_TRY(input_convert_utf16(&reader->file, &reader->fault));
  cursor_start_text(&reader->cursor, &reader->file);
  reader->line_number = 1;
  reader->ahead = ' ';
  return ISOSLAB_OK;
}

void words_skip_line(isoslab_mesh_reader *reader) {
  while (reader->ahead >= 0 && !ends_line(reader->ahead))
    advance(reader);
}

/* DOS programs end a file with Ctrl-Z. */
static bool is_gap(int character) {
  return text_is_blank(character) || character == 0x1a;
}

static void skip_gaps_on_line(isoslab_mesh_reader *reader) {
  while (is_gap(reader->ahead) && !ends_line(reader->ahead))
    advance(reader);
}

static bool is_mark(const isoslab_mesh_reader *reader, int mark) {
  return reader->has_comments && reader->ahead == mark;
}

const char *word_on_line(isoslab_mesh_reader *reader) {
  for (skip_gaps_on_line(reader); is_mark(reader, '\\'); skip_gaps_on_line(reader)) {
    advance(reader);
    skip_gaps_on_line(reader);
    for (const int64_t line = reader->line_number;
         ends_line(reader->ahead) && reader->line_number == line;)
      advance(reader);
  }
  if (is_mark(reader, '#'))
    words_skip_line(reader);
  size_t length = 0;
  for (; reader->ahead >= 0 && !is_gap(reader->ahead) && !is_mark(reader, '#') &&
         !is_mark(reader, '\\');
       advance(reader)) {
    const bool is_text = reader->ahead >= ' ' && reader->ahead <= '~';
    if (length + 1 < WORD_SIZE)
      reader->word[length++] = (char)(is_text ? reader->ahead : '?');
    else
      reader->word[0] = '?';
  }
  reader->word[length] = '\0';
  return length ? reader->word : NULL;
}

const char *words_name_on_line(isoslab_mesh_reader *reader) {
  size_t length = 0;
  for (skip_gaps_on_line(reader); reader->ahead >= 0 && !ends_line(reader->ahead); advance(reader))
    if (length + 1 < WORD_SIZE)
      reader->word[length++] = (char)reader->ahead;
  while (length > 0 && is_gap(reader->word[length - 1]))
    --length;
  reader->word[length] = '\0';
  return reader->word;
}

const char *word_in_file(isoslab_mesh_reader *reader) {
  while (!word_on_line(reader)) {
    if (reader->ahead < 0)
      return NULL;
    advance(reader);
  }
  return reader->word;
}

isoslab_status words_add_point(isoslab_mesh_reader *reader) {
  double point[3];
  for (int axis = 0; axis < 3; ++axis) {
    if (!word_on_line(reader))
      return FAIL_LINE(reader, "has a vertex with only %d of its 3 coordinates", axis);
    /* Exporters that follow the locale write decimal commas. */
    char *comma = strchr(reader->word, ',');
    if (comma && text_is_digit(comma[1]) && !strchr(reader->word, '.') && !strchr(comma + 1, ','))
      *comma = '.';
    if (!text_to_double(reader->word, &point[axis]))
      return FAIL_LINE(reader, "has \"%.40s\" where a coordinate belongs", reader->word);
  }
  return reader_add_point(reader, point);
}
