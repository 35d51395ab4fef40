/* What a mesh format sees of a reader. Arrays grow as data arrives, never from a header's counts.
 */
#ifndef ISOSLAB_IO_READER_H
#define ISOSLAB_IO_READER_H

#include "common/input_file.h"
#include "common/text.h"
#include "isoslab_mesh_reader.h"

typedef struct growing_array {
  void *items;
  size_t count, capacity;
} growing_array;

/* A face of more than three corners, stored as a fan of triangles. */
typedef struct mesh_fan {
  size_t first_triangle, corner_count;
} mesh_fan;

enum { WORD_SIZE = 512 };

struct isoslab_mesh_reader {
  input_file file;
  input_cursor cursor;

  bool has_comments; /* "#" starts one, and a backslash continues a line */
  int ahead;         /* the character after the latest word; -1 at the end of the file */
  int64_t line_number;
  char word[WORD_SIZE];

  growing_array points, triangles, fans;
  size_t corner_count; /* of the open face */
  int64_t first_corner, last_corner;

  isoslab_mesh mesh;
  isoslab_fault fault;
};

#define FAIL_MESH(reader, ...) FAIL_FILE(&(reader)->fault, (reader)->file.path, __VA_ARGS__)
#define FAIL_LINE(reader, format, ...)                                                             \
  FAIL_MESH(reader, "damaged: line %" PRId64 " " format, (reader)->line_number, ##__VA_ARGS__)

isoslab_status reader_add_point(isoslab_mesh_reader *reader, const double point[3]);
/* Ids count from 0, and may name points that are still to come. */
isoslab_status reader_add_corner(isoslab_mesh_reader *reader, int64_t id);
/* A face of fewer than three corners adds nothing. */
isoslab_status reader_end_face(isoslab_mesh_reader *reader);
/* Cuts a fan up again if it reaches outside its face. */
isoslab_status reader_mend_fan(isoslab_mesh_reader *reader, const mesh_fan *fan);

/* Starts at the top of the file, after any byte order mark. */
isoslab_status words_start(isoslab_mesh_reader *reader);
/* Each returns `word`, or NULL if the line, or the file, has no more. A word that is too long or is
 * not text comes with question marks, and matches nothing. */
const char *word_on_line(isoslab_mesh_reader *reader);
const char *word_in_file(isoslab_mesh_reader *reader);
void words_skip_line(isoslab_mesh_reader *reader);
/* Adds the point whose three coordinates come next on the line. */
isoslab_status words_add_point(isoslab_mesh_reader *reader);

isoslab_status read_stl(isoslab_mesh_reader *reader);
isoslab_status read_ply(isoslab_mesh_reader *reader);
isoslab_status read_obj(isoslab_mesh_reader *reader);

#endif
