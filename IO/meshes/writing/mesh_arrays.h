/* The arrays and the groups of a mesh file. An element's tuples are kept together, as one row. */
#ifndef ISOSLAB_IO_MESH_ARRAYS_H
#define ISOSLAB_IO_MESH_ARRAYS_H

#include "common/output.h"

typedef enum mesh_element { MESH_POINTS = 0, MESH_TRIANGLES = 1 } mesh_element;

enum { MESH_NAME_SIZE = ISOSLAB_MAX_NAME_LENGTH + 1 };

typedef struct row_span {
  size_t offset, size;
} row_span;

typedef struct mesh_array {
  char name[MESH_NAME_SIZE]; /* as it was given */
  char word[MESH_NAME_SIZE]; /* with "_" for all that a header could take amiss */
  isoslab_type type;
  int component_count;
  row_span span;
} mesh_array;

typedef struct mesh_arrays {
  mesh_array *lists[2]; /* by mesh_element */
  size_t counts[2];
  size_t row_sizes[2];
  char (*group_words)[MESH_NAME_SIZE];
  size_t group_count; /* 0 for a mesh without groups */
  size_t group_array; /* its place among a piece's cell arrays */
} mesh_arrays;

/* Checks and copies what the options list, but the arrays only if they are kept. Failures go to the
 * output. Free the copy whatever the outcome. */
void mesh_arrays_adopt(mesh_arrays *arrays, const isoslab_sink_options *options, bool are_kept,
                       isoslab_output *output);
void mesh_arrays_free(mesh_arrays *arrays);

/* Whether a piece has all that its elements of one kind need. */
bool mesh_arrays_are_in(const mesh_arrays *arrays, mesh_element element, const isoslab_mesh *piece);
void mesh_arrays_pack_row(const mesh_arrays *arrays, mesh_element element,
                          const isoslab_mesh *piece, uint64_t index, char *row);

static inline isoslab_type mesh_group_type(const mesh_arrays *arrays) {
  return arrays->group_count <= 256 ? ISOSLAB_UINT8 : ISOSLAB_UINT16;
}

static inline size_t mesh_arrays_group_of(const mesh_arrays *arrays, const isoslab_mesh *piece,
                                          uint64_t triangle) {
  const void *groups = piece->cell_arrays[arrays->group_array];
  return mesh_group_type(arrays) == ISOSLAB_UINT8 ? ((const uint8_t *)groups)[triangle]
                                                  : ((const uint16_t *)groups)[triangle];
}

#endif
