/* The linear cells, with VTK's order of corners, and their case tables. */
#include "cells/cell_job.h"
#include "volume/cases.h"

#include "platform/threads.h"

_Static_assert(ISOSLAB_FIRST_SHAPE == ISOSLAB_CELL_TETRAHEDRON &&
                   ISOSLAB_FIRST_SHAPE + ISOSLAB_SHAPE_COUNT == ISOSLAB_CELL_PYRAMID + 1 &&
                   ISOSLAB_HIDES_POINT == ISOSLAB_POINT_HIDDEN &&
                   ISOSLAB_DUPLICATES_CELL == ISOSLAB_CELL_DUPLICATE &&
                   ISOSLAB_HIDES_CELL == (ISOSLAB_CELL_HIDDEN | ISOSLAB_CELL_REFINED),
               "kernels and the public header must agree");

/* clang-format off */
static const struct {
  const char *name;
  isoslab_cell_shape outline;
  int8_t weights[3][8];
} descriptions[ISOSLAB_SHAPE_COUNT] = {
    {"tetrahedron",
     {4, {{0, 2, 1, -1}, {0, 1, 3, -1}, {1, 2, 3, -1}, {0, 3, 2, -1}},
      {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
      false},
     {{-1, 1, 0, 0}, {-1, 0, 1, 0}, {-1, 0, 0, 1}}},
    {"voxel",
     {6, {{0, 2, 3, 1}, {4, 5, 7, 6}, {0, 1, 5, 4}, {2, 6, 7, 3}, {0, 4, 6, 2}, {1, 3, 7, 5}},
      {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {1, 1, 0}, {0, 0, 1}, {1, 0, 1}, {0, 1, 1}, {1, 1, 1}},
      false},
     {{-1, 1, -1, 1, -1, 1, -1, 1}, {-1, -1, 1, 1, -1, -1, 1, 1}, {-1, -1, -1, -1, 1, 1, 1, 1}}},
    {"hexahedron",
     {6, {{0, 3, 2, 1}, {4, 5, 6, 7}, {0, 1, 5, 4}, {3, 7, 6, 2}, {0, 4, 7, 3}, {1, 2, 6, 5}},
      {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}, {0, 0, 1}, {1, 0, 1}, {1, 1, 1}, {0, 1, 1}},
      false},
     {{-1, 1, 1, -1, -1, 1, 1, -1}, {-1, -1, 1, 1, -1, -1, 1, 1}, {-1, -1, -1, -1, 1, 1, 1, 1}}},
    {"wedge",
     {5, {{0, 2, 1, -1}, {3, 4, 5, -1}, {0, 1, 4, 3}, {1, 2, 5, 4}, {2, 0, 3, 5}},
      {{0, 0, 0}, {1, 0, 0}, {0.5, 0.875, 0}, {0, 0, 1}, {1, 0, 1}, {0.5, 0.875, 1}},
      false},
     {{-1, 1, 0, -1, 1, 0}, {-1, 0, 1, -1, 0, 1}, {-1, -1, -1, 1, 1, 1}}},
    {"pyramid",
     {5, {{0, 3, 2, 1}, {0, 1, 4, -1}, {1, 2, 4, -1}, {2, 3, 4, -1}, {3, 0, 4, -1}},
      {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}, {0.5, 0.5, 0.75}},
      false},
     {{-1, 1, 1, -1, 0}, {-1, -1, 1, 1, 0}, {-1, -1, -1, -1, 4}}}};
/* clang-format on */

static isoslab_type_tables tables;

static void fill_case(const isoslab_cell_shape *outline, unsigned inside, uint8_t *row) {
  isoslab_cut_point triangles[ISOSLAB_MAX_CELL_TRIANGLES][3];
  row[0] = (uint8_t)isoslab_cut_cell(outline, inside, triangles);
  for (size_t i = 0; i < 3 * row[0]; i++) {
    isoslab_cut_point point = triangles[i / 3][i % 3];
    row[1 + i] = (uint8_t)(inside >> point.low & 1 ? point.low << 4 | point.high
                                                   : point.high << 4 | point.low);
  }
}

static void generate_shapes(void) {
  for (uint32_t index = 0; index < ISOSLAB_SHAPE_COUNT; index++) {
    const isoslab_cell_shape *outline = &descriptions[index].outline;
    isoslab_shape *shape = &tables.shapes[index];
    shape->face_count = (uint32_t)outline->face_count;
    for (int corner = 0; corner < ISOSLAB_MAX_CORNERS; corner++)
      for (int axis = 0; axis < 3; axis++)
        shape->weights[corner][axis] = descriptions[index].weights[axis][corner];
    for (int i = 0; i < 4 * outline->face_count; i++) {
      int corner = outline->faces[i / 4][i % 4];
      shape->faces[i / 4][i % 4] = (uint8_t)(corner < 0 ? ISOSLAB_NO_CORNER : corner);
    }
    for (unsigned inside = 0; inside >> isoslab_corner_count(ISOSLAB_FIRST_SHAPE + index) == 0;
         inside++)
      fill_case(outline, inside, shape->cases[inside]);
  }
  isoslab_generate_layouts(tables.layouts);
}

const isoslab_shape *isoslab_shapes(void) {
  static isoslab_once once = ISOSLAB_ONCE_INIT;
  isoslab_call_once(&once, generate_shapes);
  return tables.shapes;
}

const char *isoslab_shape_name(uint32_t type) {
  return isoslab_is_other_type(type) ? isoslab_layout_name(type)
                                     : descriptions[type - ISOSLAB_FIRST_SHAPE].name;
}

int isoslab_contours_cell_type(int type) {
  return isoslab_corner_count((uint32_t)type) > 0 || isoslab_is_other_type((uint32_t)type);
}
