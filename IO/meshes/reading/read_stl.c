/* STL, binary and ASCII. Stored normals are ignored: the corners' order gives the side. */
#include "meshes/reading/reader.h"

enum { HEADER_SIZE = 84, RECORD_SIZE = 50, SNIFFED_SIZE = 512 };

static isoslab_status read_binary(isoslab_mesh_reader *reader, uint64_t count) {
  ISOSLAB_TRY(input_require(&reader->file, HEADER_SIZE, count * RECORD_SIZE, &reader->fault));
  const uint64_t room = (reader->file.size - HEADER_SIZE) / RECORD_SIZE;
  if (count == 0) /* a program that streams its output cannot go back to fill it in */
    count = room;
  if (room > count)
    return FAIL_MESH(reader, "damaged: it declares %" PRIu64 " triangles and holds %" PRIu64, count,
                     room);
  cursor_start(&reader->cursor, &reader->file, HEADER_SIZE);
  bool has_labels = false;
  ISOSLAB_TRY(reader_add_array(reader, true, "Label", ISOSLAB_UINT16));
  for (uint64_t i = 0; i < count; ++i) {
    float record[13]; /* the normal, three corners, and two bytes of attributes */
    if (!cursor_read(&reader->cursor, record, RECORD_SIZE))
      return FAIL_CURSOR(&reader->cursor, &reader->fault);
    for (const float *corner = record + 3; corner < record + 12; corner += 3) {
      ISOSLAB_TRY(reader_add_corner(reader, (int64_t)reader->points.count));
      ISOSLAB_TRY(reader_add_point(reader, (const double[]){corner[0], corner[1], corner[2]}));
    }
    ISOSLAB_TRY(reader_end_face(reader));
    uint16_t label;
    memcpy(&label, record + 12, sizeof label);
    has_labels |= label != 0;
    if (reader->wants_attributes)
      ISOSLAB_TRY(reader_fill_array(reader, 0, &label));
  }
  if (!has_labels)
    reader_array(reader, 0)->values.count = 0;
  return ISOSLAB_OK;
}

static isoslab_status read_facet(isoslab_mesh_reader *reader) {
  int normal_words = 0; /* they may be anything, such as -1.#IND00 */
  for (const char *word; (word = word_in_file(reader));) {
    if (text_equal(word, "vertex")) {
      normal_words = 0;
      ISOSLAB_TRY(reader_add_corner(reader, (int64_t)reader->points.count));
      ISOSLAB_TRY(words_add_point(reader));
    } else if (text_equal(word, "endfacet")) {
      return reader->corner_count < 3
                 ? FAIL_LINE(reader, "ends a facet with only %zu corners", reader->corner_count)
                 : reader_end_face(reader);
    } else if (text_equal(word, "normal")) {
      normal_words = 3;
    } else if (normal_words > 0) {
      --normal_words;
    } else if (!text_is_one_of(word, "outer|loop|outerloop|endloop")) {
      return FAIL_LINE(reader, "has \"%.40s\" within a facet", word);
    }
  }
  return FAIL_MESH(reader, "truncated: it ends within a facet");
}

static isoslab_status read_text(isoslab_mesh_reader *reader) {
  bool has_ended = false;
  ISOSLAB_TRY(words_start(reader));
  for (const char *word; (word = word_in_file(reader));) {
    has_ended = text_starts_with(word, "endsolid") || text_equal(word, "end");
    if (text_equal(word, "facet"))
      ISOSLAB_TRY(read_facet(reader));
    else if (text_equal(word, "solid"))
      ISOSLAB_TRY(reader_start_group(reader, words_name_on_line(reader)));
    else if (has_ended || text_starts_with(word, "solid") || text_equal(word, "color"))
      words_skip_line(reader);
    else
      return FAIL_LINE(reader, "has \"%.40s\" where a facet belongs", word);
  }
  return has_ended ? ISOSLAB_OK : FAIL_MESH(reader, "truncated: it ends before \"endsolid\"");
}

/* Binary files may start with "solid" too, so the size and the bytes after that decide. */
isoslab_status read_stl(isoslab_mesh_reader *reader) {
  uint8_t header[SNIFFED_SIZE] = {0};
  const size_t size = IO_MIN(reader->file.size, sizeof header);
  ISOSLAB_TRY(input_read(&reader->file, 0, size, header, &reader->fault));
  uint32_t count;
  memcpy(&count, header + HEADER_SIZE - sizeof count, sizeof count);
  if (reader->file.size == HEADER_SIZE + (uint64_t)count * RECORD_SIZE)
    return read_binary(reader, count);
  const bool is_text = input_is_utf16(&reader->file) || !memchr(header, 0, size);
  return is_text ? read_text(reader) : read_binary(reader, count);
}
