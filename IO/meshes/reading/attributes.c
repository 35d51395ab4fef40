/* What a mesh file has besides its shape: arrays, groups, the space and the unit. */
#include "meshes/reading/reader.h"

#include "common/decimal.h"

#include <isoslab_patches.h>

#include <stdlib.h>

void reader_clear_attributes(isoslab_mesh_reader *reader) {
  mesh_attributes *own = &reader->attributes;
  for (size_t i = 0; i < own->arrays.count; ++i)
    free(reader_array(reader, i)->values.items);
  free(own->arrays.items);
  free(own->groups.items);
  free(own->group_names.items);
  free(own->described);
  free(own->pointers);
  *own = (mesh_attributes){.has_normals = false};
}

void reader_note_title(isoslab_mesh_reader *reader, const char *title) {
  mesh_attributes *own = &reader->attributes;
  const char *space = strstr(title, "SPACE="), *unit = strstr(title, "UNIT=");
  if (space)
    sscanf(space, "SPACE=%3[A-Z]", own->space);
  if (unit)
    sscanf(unit, "UNIT=%47[!-~]", own->unit);
}

/* ---- Arrays ---- */

isoslab_status reader_add_array(isoslab_mesh_reader *reader, bool is_on_cells, const char *name,
                                isoslab_type type) {
  read_array array = {.is_on_cells = is_on_cells, .type = type, .component_count = 1};
  snprintf(array.name, sizeof array.name, "%.*s", ISOSLAB_MAX_NAME_LENGTH, name);
  return reader_append(reader, &reader->attributes.arrays, &array, sizeof array);
}

isoslab_status reader_fill_array(isoslab_mesh_reader *reader, size_t index, const void *tuple) {
  read_array *array = reader_array(reader, index);
  const size_t count = array->is_on_cells ? reader->triangles.count : reader->points.count;
  while (array->values.count < count)
    ISOSLAB_TRY(reader_append(reader, &array->values, tuple,
                              isoslab_type_size(array->type) * array->component_count));
  return ISOSLAB_OK;
}

/* ---- Groups ---- */

static char *name_of_group(const mesh_attributes *own, size_t group) {
  return (char *)own->group_names.items + group * READ_NAME_SIZE;
}

/* The triangles so far keep the latest group. Those before the first are of "default". */
static isoslab_status close_group(isoslab_mesh_reader *reader) {
  mesh_attributes *own = &reader->attributes;
  if (own->groups.count == reader->triangles.count)
    return ISOSLAB_OK;
  const char *name = *own->group_name ? own->group_name : "default";
  size_t group = own->group_names.count;
  while (group > 0 && strcmp(name_of_group(own, group - 1), name) != 0)
    --group;
  if (group == 0) {
    char padded[READ_NAME_SIZE] = "";
    snprintf(padded, sizeof padded, "%s", name);
    if (own->group_names.count == ISOSLAB_MAX_GROUP_NAMES)
      return FAIL_LIMIT(&reader->fault, reader->file.path, "it exceeds the limit of %d groups",
                        ISOSLAB_MAX_GROUP_NAMES);
    ISOSLAB_TRY(reader_append(reader, &own->group_names, padded, sizeof padded));
    group = own->group_names.count;
  }
  while (own->groups.count < reader->triangles.count)
    ISOSLAB_TRY(reader_append(reader, &own->groups, &(uint16_t){group - 1}, sizeof(uint16_t)));
  return ISOSLAB_OK;
}

isoslab_status reader_start_group(isoslab_mesh_reader *reader, const char *name) {
  mesh_attributes *own = &reader->attributes;
  if (!reader->wants_attributes || strncmp(own->group_name, name, ISOSLAB_MAX_NAME_LENGTH) == 0)
    return ISOSLAB_OK;
  ISOSLAB_TRY(close_group(reader));
  snprintf(own->group_name, sizeof own->group_name, "%.*s", ISOSLAB_MAX_NAME_LENGTH, name);
  return ISOSLAB_OK;
}

isoslab_status reader_fill_group(isoslab_mesh_reader *reader, double number) {
  mesh_attributes *own = &reader->attributes;
  if (!(number >= 0 && number < (double)own->group_names.count))
    return FAIL_MESH(reader, "damaged: a face is of patch %g, which has no name", number);
  while (own->groups.count < reader->triangles.count)
    ISOSLAB_TRY(
        reader_append(reader, &own->groups, &(uint16_t){(uint16_t)number}, sizeof(uint16_t)));
  return ISOSLAB_OK;
}

/* Gives each group's isoslab_patch, or false if one is no patch. */
static bool find_patches(const mesh_attributes *own, uint8_t patches[ISOSLAB_PATCH_COUNT]) {
  size_t found = 0;
  for (size_t group = 0; group < own->group_names.count && group < ISOSLAB_PATCH_COUNT; ++group)
    for (uint8_t patch = 0; patch < ISOSLAB_PATCH_COUNT; ++patch)
      if (strcmp(name_of_group(own, group), isoslab_patch_names()[patch]) == 0) {
        patches[group] = patch;
        ++found;
      }
  return found == own->group_names.count;
}

/* One name for a whole file, as every STL text has, makes no groups unless it is a patch's. */
static void describe_groups(isoslab_mesh_reader *reader, const char **names) {
  mesh_attributes *own = &reader->attributes;
  isoslab_sink_options *options = &reader->contents.options;
  uint8_t patches[ISOSLAB_PATCH_COUNT];
  const bool has_patches = find_patches(own, patches);
  reader->contents.has_patches = has_patches;
  if (!has_patches && own->group_names.count < 2)
    return;
  for (size_t i = 0; i < own->group_names.count; ++i)
    names[i] = name_of_group(own, i);
  options->group_names = has_patches ? isoslab_patch_names() : names;
  options->group_count = has_patches ? ISOSLAB_PATCH_COUNT : own->group_names.count;
  for (size_t i = 0; i < own->groups.count && options->group_count <= 256; ++i) {
    uint16_t group;
    memcpy(&group, (char *)own->groups.items + i * sizeof group, sizeof group);
    ((uint8_t *)own->groups.items)[i] = has_patches ? patches[group] : (uint8_t)group;
  }
  reader->mesh.cell_arrays[reader->mesh.cell_array_count++] = own->groups.items;
}

/* ---- The whole ---- */

/* Whether it is a float, or what the shortest text of one reads as. */
static bool is_single(double value) {
  char text[DECIMAL_ROOM + 1];
  double parsed = (float)value;
  if (parsed != value) {
    *decimal_from_float((float)value, text) = '\0';
    text_to_double(text, &parsed);
  }
  return parsed == value;
}

static void narrow_points(isoslab_mesh *mesh) {
  const size_t count = 3 * mesh->point_count;
  for (size_t i = 0; i < count; ++i)
    if (!is_single(((const double *)mesh->points)[i]))
      return;
  for (size_t i = 0; i < count; ++i) {
    double wide;
    memcpy(&wide, (char *)mesh->points + i * sizeof wide, sizeof wide);
    memcpy((char *)mesh->points + i * sizeof(float), &(float){(float)wide}, sizeof(float));
  }
  mesh->point_type = ISOSLAB_FLOAT32;
}

/* Lists the arrays of one kind, and gives their number. One that some element lacks is left out. */
static size_t describe_arrays(isoslab_mesh_reader *reader, bool is_on_cells, size_t first) {
  mesh_attributes *own = &reader->attributes;
  size_t end = first;
  for (size_t i = 0; i < own->arrays.count; ++i) {
    const read_array *array = reader_array(reader, i);
    if (array->is_on_cells != is_on_cells ||
        array->values.count != (is_on_cells ? reader->triangles.count : reader->points.count))
      continue;
    own->described[end] = (isoslab_array_info){array->name, array->type, array->component_count};
    own->pointers[end++] = array->values.items;
  }
  return end - first;
}

isoslab_status reader_describe_contents(isoslab_mesh_reader *reader) {
  mesh_attributes *own = &reader->attributes;
  ISOSLAB_TRY(close_group(reader));
  const size_t room = own->arrays.count + 1;
  own->described = calloc(room, sizeof *own->described);
  own->pointers = calloc(room + own->group_names.count, sizeof *own->pointers);
  if (!own->described || !own->pointers)
    return FAIL_MEMORY(&reader->fault, reader->file.path);
  isoslab_mesh *mesh = &reader->mesh;
  narrow_points(mesh);
  mesh->point_arrays = own->pointers;
  mesh->point_array_count = describe_arrays(reader, false, 0);
  mesh->cell_arrays = own->pointers + mesh->point_array_count;
  mesh->cell_array_count = describe_arrays(reader, true, mesh->point_array_count);
  reader->contents = (isoslab_mesh_contents){
      .mesh = mesh, .has_normals = own->has_normals, .options = isoslab_sink_defaults()};
  isoslab_sink_options *options = &reader->contents.options;
  options->space = own->space;
  options->unit = own->unit;
  options->point_arrays = own->described;
  options->point_array_count = mesh->point_array_count;
  options->cell_arrays = own->described + mesh->point_array_count;
  options->cell_array_count = mesh->cell_array_count;
  describe_groups(reader, (const char **)own->pointers + room);
  return ISOSLAB_OK;
}
