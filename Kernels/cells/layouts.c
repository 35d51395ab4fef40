/* How prisms and quadratic cells are taken apart, with VTK's order of points.
 *
 * No point is added, and a face is divided by its own points alone, so neighbours agree on it. A
 * triangle of 6 points gives four triangles, a quadrilateral of 9 gives four quadrilaterals, and
 * one of 8 gives a triangle at each corner and a quadrilateral between them. The centres of a
 * triquadratic pyramid's triangles are not used, since no other type of cell has them. */
#include "cells/cell_job.h"

#include <stdlib.h>

_Static_assert(ISOSLAB_FIRST_OTHER_TYPE == ISOSLAB_CELL_PENTAGONAL_PRISM &&
                   ISOSLAB_QUADRATIC_TETRAHEDRON == ISOSLAB_CELL_QUADRATIC_TETRAHEDRON &&
                   ISOSLAB_POLYHEDRON == ISOSLAB_CELL_POLYHEDRON,
               "kernels and the public header must agree");

/* In the order of their types. A part is a right-handed linear cell. The faces enclose what the
 * parts leave, and the first of them is counter-clockwise from outside. */
/* clang-format off */
static const struct {
  const char *name;
  uint32_t point_count, corner_type;
  const char *parts, *faces;
} descriptions[ISOSLAB_OTHER_TYPE_COUNT] = {
    {"pentagonal prism", 10, 0,
     "",
     "0 4 3 2 1, 5 6 7 8 9, 0 1 6 5, 1 2 7 6, 2 3 8 7, 3 4 9 8, 4 0 5 9"},
    {"hexagonal prism", 12, 0,
     "",
     "0 5 4 3 2 1, 6 7 8 9 10 11, 0 1 7 6, 1 2 8 7, 2 3 9 8, 3 4 10 9, 4 5 11 10, 5 0 6 11"},
    {"quadratic tetrahedron", 10, ISOSLAB_CELL_TETRAHEDRON,
     "0 4 6 7, 1 5 4 8, 2 6 5 9, 3 8 7 9, 6 8 4 5, 6 8 5 9, 6 8 9 7, 6 8 7 4, 4 9 8 5, 4 9 5 6,"
     "4 9 6 7, 4 9 7 8, 5 7 4 8, 5 7 8 9, 5 7 9 6, 5 7 6 4",
     ""},
    {"quadratic hexahedron", 20, ISOSLAB_CELL_HEXAHEDRON,
     "0 8 11 16, 1 9 8 17, 2 10 9 18, 3 11 10 19, 4 15 12 16, 5 12 13 17, 6 13 14 18, 7 14 15 19",
     "8 11 10 9, 12 13 14 15, 8 17 12 16, 9 18 13 17, 10 19 14 18, 11 16 15 19, 8 11 16, 9 8 17,"
     "10 9 18, 11 10 19, 15 12 16, 12 13 17, 13 14 18, 14 15 19"},
    {"quadratic wedge", 15, ISOSLAB_CELL_WEDGE,
     "0 6 8 12, 1 7 6 13, 2 8 7 14, 3 11 9 12, 4 9 10 13, 5 10 11 14",
     "6 8 7, 9 10 11, 6 13 9 12, 7 14 10 13, 8 12 11 14, 6 8 12, 7 6 13, 8 7 14, 11 9 12,"
     "9 10 13, 10 11 14"},
    {"quadratic pyramid", 13, ISOSLAB_CELL_PYRAMID,
     "0 5 8 9, 1 6 5 10, 2 7 6 11, 3 8 7 12, 9 10 11 12 4",
     "5 8 7 6, 9 10 11 12, 5 10 9, 6 11 10, 7 12 11, 8 9 12, 5 8 9, 6 5 10, 7 6 11, 8 7 12"},
    {"triquadratic hexahedron", 27, ISOSLAB_CELL_HEXAHEDRON,
     "0 8 24 11 16 22 26 20, 8 1 9 24 22 17 21 26, 24 9 2 10 26 21 18 23,"
     "11 24 10 3 20 26 23 19, 16 22 26 20 4 12 25 15, 22 17 21 26 12 5 13 25,"
     "26 21 18 23 25 13 6 14, 20 26 23 19 15 25 14 7",
     ""},
    {"quadratic-linear wedge", 12, ISOSLAB_CELL_WEDGE,
     "0 6 8 3 9 11, 6 1 7 9 4 10, 8 7 2 11 10 5, 6 7 8 9 10 11",
     ""},
    {"biquadratic-quadratic wedge", 18, ISOSLAB_CELL_WEDGE,
     "0 6 8 12 15 17, 6 1 7 15 13 16, 8 7 2 17 16 14, 6 7 8 15 16 17, 12 15 17 3 9 11,"
     "15 13 16 9 4 10, 17 16 14 11 10 5, 15 16 17 9 10 11",
     ""},
    {"biquadratic-quadratic hexahedron", 24, ISOSLAB_CELL_HEXAHEDRON,
     "0 8 11 16 22 20, 1 9 8 17 21 22, 2 10 9 18 23 21, 3 11 10 19 20 23, 8 9 10 11 22 21 23 20,"
     "16 22 20 4 12 15, 17 21 22 5 13 12, 18 23 21 6 14 13, 19 20 23 7 15 14,"
     "22 21 23 20 12 13 14 15",
     ""},
    {"triquadratic pyramid", 19, ISOSLAB_CELL_PYRAMID,
     "0 5 13 8 18, 5 1 6 13 18, 13 6 2 7 18, 8 13 7 3 18, 0 9 5 18, 5 10 1 18, 9 4 10 18,"
     "5 9 10 18, 1 10 6 18, 6 11 2 18, 10 4 11 18, 6 10 11 18, 2 11 7 18, 7 12 3 18, 11 4 12 18,"
     "7 11 12 18, 3 12 8 18, 8 9 0 18, 12 4 9 18, 8 12 9 18",
     ""},
    {"polyhedron", 0, 0,
     "",
     ""}};
/* clang-format on */

/* Reads the numbers up to the next comma, moves *text past that, and counts them. */
static uint32_t read_nodes(const char **text, uint16_t *nodes) {
  uint32_t count = 0;
  for (char *end = NULL; **text && **text != ','; *text = end)
    nodes[count++] = (uint16_t)strtol(*text, &end, 10);
  *text += **text == ',';
  return count;
}

static void add_part(isoslab_cell_layout *layout, const uint16_t *nodes, uint32_t count) {
  uint64_t type = ISOSLAB_CELL_PYRAMID;
  while (isoslab_corner_count((uint32_t)type) != count)
    type--;
  uint32_t part = layout->part_count++;
  layout->parts[part] = type << ISOSLAB_PART_TYPE_SHIFT;
  for (uint32_t corner = 0; corner < count; corner++) {
    layout->parts[part] |= (uint64_t)nodes[corner] << ISOSLAB_NODE_BITS * corner;
    layout->part_nodes[part] |= 1U << nodes[corner];
  }
}

void isoslab_generate_layouts(isoslab_cell_layout *layouts) {
  isoslab_face_list list;
  for (size_t index = 0; index < ISOSLAB_OTHER_TYPE_COUNT; index++) {
    isoslab_cell_layout *layout = &layouts[index];
    layout->point_count = list.point_count = descriptions[index].point_count;
    layout->corner_type = descriptions[index].corner_type;
    for (const char *text = descriptions[index].parts; *text;)
      add_part(layout, list.starts, read_nodes(&text, list.starts));
    list.count = 0;
    for (const char *text = descriptions[index].faces; *text;) {
      uint32_t first = list.count;
      list.count += read_nodes(&text, list.starts + first);
      isoslab_end_face(&list, first);
    }
    isoslab_link_faces(&list);
    layout->half_edge_count = list.count;
    memcpy(layout->half_edges, list.half_edges, list.count * sizeof *list.half_edges);
  }
}

const char *isoslab_layout_name(uint32_t type) {
  return descriptions[isoslab_layout_index(type)].name;
}

uint32_t isoslab_type_point_count(uint32_t type) {
  return isoslab_is_other_type(type) ? descriptions[isoslab_layout_index(type)].point_count
                                     : isoslab_corner_count(type);
}
