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

enum { WORD_SIZE = 512, READ_NAME_SIZE = ISOSLAB_MAX_NAME_LENGTH + 1 };

typedef struct read_array {
  char name[READ_NAME_SIZE];
  bool is_on_cells;
  isoslab_type type;
  int component_count;
  growing_array values;
} read_array;

typedef struct mesh_attributes {
  growing_array arrays;
  growing_array groups;            /* a uint16_t for each triangle before the open group */
  growing_array group_names;       /* of READ_NAME_SIZE */
  char group_name[READ_NAME_SIZE]; /* of the open group */
  char space[4], unit[48];
  bool has_normals;
  /* What the contents point to. */
  isoslab_array_info *described;
  void **pointers;
} mesh_attributes;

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

  bool wants_attributes;
  mesh_attributes attributes;

  isoslab_mesh mesh;
  isoslab_mesh_contents contents;
  isoslab_fault fault;
};

#define FAIL_MESH(reader, ...) FAIL_FILE(&(reader)->fault, (reader)->file.path, __VA_ARGS__)
#define FAIL_LINE(reader, format, ...)                                                             \
  FAIL_MESH(reader, "damaged: line %" PRId64 " " format, (reader)->line_number, ##__VA_ARGS__)

isoslab_status reader_append(isoslab_mesh_reader *reader, growing_array *array, const void *item,
                             size_t size);
isoslab_status reader_add_point(isoslab_mesh_reader *reader, const double point[3]);
/* Ids count from 0, and may name points that are still to come. */
isoslab_status reader_add_corner(isoslab_mesh_reader *reader, int64_t id);
/* A face of fewer than three corners adds nothing. */
isoslab_status reader_end_face(isoslab_mesh_reader *reader);
/* Cuts a fan up again if it reaches outside its face. */
isoslab_status reader_mend_fan(isoslab_mesh_reader *reader, const mesh_fan *fan);

/* ---- attributes.c ---- */

void reader_clear_attributes(isoslab_mesh_reader *reader);
/* Takes the space and the unit from the start of a file. */
void reader_note_title(isoslab_mesh_reader *reader, const char *title);
/* It has one component, and is the last of the arrays. */
isoslab_status reader_add_array(isoslab_mesh_reader *reader, bool is_on_cells, const char *name,
                                isoslab_type type);
/* Gives the tuple to all points or triangles so far that lack one. */
isoslab_status reader_fill_array(isoslab_mesh_reader *reader, size_t index, const void *tuple);
/* For the triangles from here on. */
isoslab_status reader_start_group(isoslab_mesh_reader *reader, const char *name);
/* For a file that has listed its group_names: puts the triangles so far that have no group in one.
 */
isoslab_status reader_fill_group(isoslab_mesh_reader *reader, double number);
/* Fills in `contents`, once `mesh` has its points and triangles. */
isoslab_status reader_describe_contents(isoslab_mesh_reader *reader);

static inline read_array *reader_array(const isoslab_mesh_reader *reader, size_t index) {
  return (read_array *)reader->attributes.arrays.items + index;
}

/* ---- words.c ---- */

/* Starts at the top of the file, after any byte order mark. */
isoslab_status words_start(isoslab_mesh_reader *reader);
/* Each returns `word`, or NULL if the line, or the file, has no more. A word that is too long or is
 * not text comes with question marks, and matches nothing. */
const char *word_on_line(isoslab_mesh_reader *reader);
const char *word_in_file(isoslab_mesh_reader *reader);
/* Returns `word` with the rest of the line as it is, but for the blanks around it. It may be "". */
const char *words_name_on_line(isoslab_mesh_reader *reader);
void words_skip_line(isoslab_mesh_reader *reader);
/* Adds the point whose three coordinates come next on the line. */
isoslab_status words_add_point(isoslab_mesh_reader *reader);

isoslab_status read_stl(isoslab_mesh_reader *reader);
isoslab_status read_ply(isoslab_mesh_reader *reader);
isoslab_status read_obj(isoslab_mesh_reader *reader);
isoslab_status read_vtp(isoslab_mesh_reader *reader);

#endif
