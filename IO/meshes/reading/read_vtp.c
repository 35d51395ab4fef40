/* VTK XML PolyData of one piece: its polygons and strips, in every encoding that VTK writes. */
#include "common/typed_value.h"
#include "meshes/reading/reader.h"
#include "volumes/region.h"
#include "volumes/vtk/vti_data.h"

#include <stdlib.h>

typedef struct vtp_file {
  isoslab_mesh_reader *reader;
  vti_document document;
  /* The values of each array that has been read, or NULL. */
  void **values;
  const vti_array *patches;
} vtp_file;

static const vti_array *find_array(const vtp_file *vtp, vtk_section section, const char *name) {
  for (size_t i = 0; i < vtp->document.array_count; ++i) {
    const vti_array *array = &vtp->document.arrays[i];
    if (array->section == section && (!name || strcmp(array->name, name) == 0))
      return array;
  }
  return NULL;
}

static void **values_of(const vtp_file *vtp, const vti_array *array) {
  return &vtp->values[array - vtp->document.arrays];
}

/* The file is seen to hold the values before they get any memory. */
static isoslab_status load(vtp_file *vtp, const vti_array *array, int64_t tuple_count) {
  isoslab_fault *fault = &vtp->reader->fault;
  const char *path = vtp->reader->file.path;
  const size_t width = isoslab_type_size(array->type);
  if (tuple_count < 0 || tuple_count > INT64_C(1) << 40 || array->is_appended)
    return FAIL_MESH(vtp->reader, "damaged: its array %.80s has no data or no size", array->name);
  vti_data data = {.path = path,
                   .type = array->type,
                   .size = (uint64_t)(tuple_count * array->component_count) * width,
                   .storage = array->storage};
  void **values = values_of(vtp, array);
  if (data.size == 0)
    return (*values = calloc(1, width)) ? ISOSLAB_OK : FAIL_MEMORY(fault, path);
  vti_cursor cursor = {0};
  isoslab_status status = vti_index_data(&data, fault);
  if (status == ISOSLAB_OK &&
      (data.size > isoslab_available_memory() || !(*values = malloc(data.size))))
    status = FAIL_MEMORY(fault, path);
  if (status == ISOSLAB_OK)
    status = vti_cursor_turn(&cursor, &data, fault);
  if (status == ISOSLAB_OK)
    status = vti_cursor_fetch(&cursor, 0, data.size, *values, fault);
  if (status == ISOSLAB_OK && data.storage.big_endian && data.storage.encoding != VTI_TEXT)
    region_swap_bytes(*values, data.size / width, width);
  vti_cursor_close(&cursor);
  free(data.block_starts);
  return status;
}

static double number_at(const vtp_file *vtp, const vti_array *array, int64_t index) {
  return typed_value(*values_of(vtp, array), array->type, index);
}

/* Gives -1 for what cannot be an index. */
static int64_t index_at(const vtp_file *vtp, const vti_array *array, int64_t index) {
  const double number = number_at(vtp, array, index);
  return number >= 0 && number < 0x1p53 ? (int64_t)number : -1;
}

/* ---- Attributes ---- */

/* In text, a string array has the numbers of its bytes. */
static isoslab_status parse_bytes(isoslab_mesh_reader *reader, uint64_t offset,
                                  growing_array *bytes) {
  cursor_start(&reader->cursor, &reader->file, offset);
  reader->ahead = ' ';
  for (int64_t code; word_in_file(reader) && text_to_integer(reader->word, &code);)
    ISOSLAB_TRY(reader_append(reader, bytes, &(uint8_t){(uint8_t)code}, 1));
  return ISOSLAB_OK;
}

/* A zero ends each string. */
typedef struct string_list {
  const char *next;
  size_t size;
} string_list;

/* The list is empty if the field data lacks the array. */
static isoslab_status load_strings(vtp_file *vtp, const char *name, string_list *list) {
  const vti_array *array = find_array(vtp, VTK_STRINGS, name);
  *list = (string_list){NULL, 0};
  if (!array)
    return ISOSLAB_OK;
  if (array->storage.encoding == VTI_TEXT) {
    growing_array bytes = {0};
    const isoslab_status status = parse_bytes(vtp->reader, array->storage.offset, &bytes);
    *list = (string_list){*values_of(vtp, array) = bytes.items, bytes.count};
    return status;
  }
  vti_data data = {.storage = array->storage};
  ISOSLAB_TRY(vti_find_size(&data, &vtp->reader->file, &vtp->reader->fault));
  ISOSLAB_TRY(load(vtp, array, (int64_t)data.size));
  *list = (string_list){*values_of(vtp, array), data.size};
  return ISOSLAB_OK;
}

static bool next_string(string_list *list, char *text, size_t size) {
  const char *end = list->size > 0 ? memchr(list->next, 0, list->size) : NULL;
  if (!end)
    return false;
  snprintf(text, size, "%s", list->next);
  *list = (string_list){end + 1, list->size - (size_t)(end + 1 - list->next)};
  return true;
}

static isoslab_status read_field_data(vtp_file *vtp) {
  mesh_attributes *own = &vtp->reader->attributes;
  string_list list;
  ISOSLAB_TRY(load_strings(vtp, "SPACE", &list));
  next_string(&list, own->space, sizeof own->space);
  const char *unit_name = find_array(vtp, VTK_STRINGS, "UNIT") ? "UNIT" : "IsoslabUnit";
  ISOSLAB_TRY(load_strings(vtp, unit_name, &list));
  next_string(&list, own->unit, sizeof own->unit);
  const vti_array *patches = find_array(vtp, VTK_CELL_DATA, "Patch");
  ISOSLAB_TRY(load_strings(vtp, "PatchNames", &list));
  char name[READ_NAME_SIZE] = "";
  while (patches && own->group_names.count < ISOSLAB_MAX_GROUP_NAMES &&
         next_string(&list, name, sizeof name))
    ISOSLAB_TRY(reader_append(vtp->reader, &own->group_names, name, sizeof name));
  vtp->patches = own->group_names.count > 0 ? patches : NULL;
  return ISOSLAB_OK;
}

/* Normals are made anew, and a mesh of its own has no ghosts. */
static bool is_carried(const vtp_file *vtp, const vti_array *array) {
  return vtp->reader->wants_attributes &&
         (array->section == VTK_POINT_DATA || array->section == VTK_CELL_DATA) &&
         !text_is_one_of(array->name, "Normals|vtkGhostType") && array != vtp->patches;
}

static isoslab_status read_attributes(vtp_file *vtp) {
  isoslab_mesh_reader *reader = vtp->reader;
  const int64_t *counts = vtp->document.counts;
  const int64_t cell_count =
      counts[VTK_VERTS] + counts[VTK_LINES] + counts[VTK_POLYS] + counts[VTK_STRIPS];
  reader->attributes.has_normals = find_array(vtp, VTK_POINT_DATA, "Normals");
  ISOSLAB_TRY(read_field_data(vtp));
  if (vtp->patches)
    ISOSLAB_TRY(load(vtp, vtp->patches, cell_count));
  for (size_t i = 0; i < vtp->document.array_count; ++i) {
    const vti_array *array = &vtp->document.arrays[i];
    const bool is_on_cells = array->section == VTK_CELL_DATA;
    if (!is_carried(vtp, array))
      continue;
    ISOSLAB_TRY(load(vtp, array, is_on_cells ? cell_count : counts[VTK_POINTS]));
    ISOSLAB_TRY(reader_add_array(reader, is_on_cells, array->name, array->type));
    reader_array(reader, reader->attributes.arrays.count - 1)->component_count =
        (int)array->component_count;
  }
  return ISOSLAB_OK;
}

/* Gives the latest point, or the triangles of the latest cell, their tuples. */
static isoslab_status carry(vtp_file *vtp, vtk_section section, int64_t index) {
  for (size_t i = 0, carried = 0; i < vtp->document.array_count; ++i) {
    const vti_array *array = &vtp->document.arrays[i];
    const size_t size = isoslab_type_size(array->type) * array->component_count;
    if (!vtp->values[i] || array->section > VTK_CELL_DATA || array == vtp->patches)
      continue;
    if (array->section == section)
      ISOSLAB_TRY(reader_fill_array(vtp->reader, carried, (char *)vtp->values[i] + index * size));
    ++carried;
  }
  return section == VTK_CELL_DATA && vtp->patches
             ? reader_fill_group(
                   vtp->reader, number_at(vtp, vtp->patches, index * vtp->patches->component_count))
             : ISOSLAB_OK;
}

/* ---- The shape ---- */

static isoslab_status read_points(vtp_file *vtp) {
  const vti_array *points = find_array(vtp, VTK_POINTS, NULL);
  const int64_t count = vtp->document.counts[VTK_POINTS];
  if (!points || points->component_count != 3)
    return FAIL_MESH(vtp->reader, "damaged: it has no points of three coordinates");
  ISOSLAB_TRY(load(vtp, points, count));
  for (int64_t i = 0; i < count; ++i) {
    const double point[3] = {number_at(vtp, points, 3 * i), number_at(vtp, points, 3 * i + 1),
                             number_at(vtp, points, 3 * i + 2)};
    ISOSLAB_TRY(reader_add_point(vtp->reader, point));
    ISOSLAB_TRY(carry(vtp, VTK_POINT_DATA, i));
  }
  return ISOSLAB_OK;
}

/* Every other triangle of a strip is turned over. */
static isoslab_status add_cell(vtp_file *vtp, const vti_array *ids, int64_t begin, int64_t end) {
  for (int64_t i = begin; i < end && ids->section == VTK_POLYS; ++i)
    ISOSLAB_TRY(reader_add_corner(vtp->reader, index_at(vtp, ids, i)));
  for (int64_t i = begin; i + 2 < end && ids->section == VTK_STRIPS; ++i) {
    for (int corner = 0; corner < 3; ++corner)
      ISOSLAB_TRY(reader_add_corner(
          vtp->reader, index_at(vtp, ids, i + ((i - begin) % 2 ? 2 - corner : corner))));
    ISOSLAB_TRY(reader_end_face(vtp->reader));
  }
  return reader_end_face(vtp->reader);
}

static isoslab_status read_cells(vtp_file *vtp, vtk_section section, int64_t first_cell) {
  const int64_t count = vtp->document.counts[section];
  const vti_array *ends = find_array(vtp, section, "offsets");
  const vti_array *ids = find_array(vtp, section, "connectivity");
  if (count == 0)
    return ISOSLAB_OK;
  if (!ends || !ids)
    return FAIL_MESH(vtp->reader, "damaged: its cells lack their offsets or their connectivity");
  ISOSLAB_TRY(load(vtp, ends, count));
  const int64_t id_count = index_at(vtp, ends, count - 1);
  ISOSLAB_TRY(load(vtp, ids, id_count));
  for (int64_t cell = 0, begin = 0; cell < count; ++cell) {
    const int64_t end = index_at(vtp, ends, cell);
    if (end < begin || end > id_count)
      return FAIL_MESH(vtp->reader, "damaged: the offsets of its cells do not rise");
    ISOSLAB_TRY(add_cell(vtp, ids, begin, end));
    ISOSLAB_TRY(carry(vtp, VTK_CELL_DATA, first_cell + cell));
    begin = end;
  }
  return ISOSLAB_OK;
}

/* Cells count from the vertices on, through the lines and the polygons to the strips. */
static isoslab_status read_piece(vtp_file *vtp) {
  const int64_t *counts = vtp->document.counts, first = counts[VTK_VERTS] + counts[VTK_LINES];
  if (!(vtp->values = calloc(vtp->document.array_count + 1, sizeof *vtp->values)))
    return FAIL_MEMORY(&vtp->reader->fault, vtp->reader->file.path);
  if (counts[VTK_POLYS] + counts[VTK_STRIPS] == 0)
    return ISOSLAB_OK;
  if (vtp->reader->wants_attributes)
    ISOSLAB_TRY(read_attributes(vtp));
  ISOSLAB_TRY(read_points(vtp));
  ISOSLAB_TRY(read_cells(vtp, VTK_POLYS, first));
  return read_cells(vtp, VTK_STRIPS, first + counts[VTK_POLYS]);
}

isoslab_status read_vtp(isoslab_mesh_reader *reader) {
  vtp_file vtp = {.reader = reader};
  isoslab_status status = vtp_read_document(reader->file.path, &vtp.document, &reader->fault);
  if (status == ISOSLAB_OK)
    status = read_piece(&vtp);
  for (size_t i = 0; vtp.values && i < vtp.document.array_count; ++i)
    free(vtp.values[i]);
  free(vtp.values);
  vti_free_document(&vtp.document);
  return status;
}
