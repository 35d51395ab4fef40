/* Wavefront OBJ: its vertices and faces. */
#include "meshes/reading/reader.h"
#include "platform/extensions.h"

/* "v", "v/vt", "v//vn" or "v/vt/vn". Negative numbers count back from the latest vertex. */
static isoslab_status read_face(isoslab_mesh_reader *reader) {
  while (word_on_line(reader)) {
    int64_t number = 0;
    *isoslab_strchrnul(reader->word, '/') = '\0';
    if (!text_to_integer(reader->word, &number) || number == 0)
      return FAIL_LINE(reader, "has \"%.40s\" where a vertex number from 1 belongs", reader->word);
    ISOSLAB_TRY(
        reader_add_corner(reader, number + (number < 0 ? (int64_t)reader->points.count : -1)));
  }
  if (reader->corner_count < 3)
    return FAIL_LINE(reader, "has a face with only %zu corners", reader->corner_count);
  return reader_end_face(reader);
}

isoslab_status read_obj(isoslab_mesh_reader *reader) {
  reader->has_comments = true;
  ISOSLAB_TRY(words_start(reader));
  for (const char *word; (word = word_in_file(reader));) {
    if (text_equal(word, "v"))
      ISOSLAB_TRY(words_add_point(reader));
    else if (text_equal(word, "f") || text_equal(word, "fo"))
      ISOSLAB_TRY(read_face(reader));
    else if (text_is_one_of(word, "g|o") && reader->wants_attributes)
      ISOSLAB_TRY(reader_start_group(reader, words_name_on_line(reader)));
    else if (text_equal(word, "surf"))
      return FAIL_MESH(reader, "it has free-form surfaces; export them as polygons");
    else if (text_lower(*word) < 'a' || text_lower(*word) > 'z' || strchr(word, '?'))
      return FAIL_LINE(reader, "starts with \"%.40s\", which is no OBJ statement", word);
    /* A name may end in a backslash, but a list of numbers may be continued by one. */
    else if (text_is_one_of(word, "vt|vn|vp|l|p|curv|curv2|parm|trim|hole"))
      for (reader->attributes.has_normals |= text_equal(word, "vn"); word_on_line(reader);) {
      }
    words_skip_line(reader);
  }
  return ISOSLAB_OK;
}
