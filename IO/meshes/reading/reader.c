/* The mesh reader's public functions, and the arrays that the formats fill. */
#include "meshes/reading/reader.h"

#include "common/file_stamp.h"
#include "common/formats.h"
#include "platform/extensions.h"

#include <math.h>
#include <stdlib.h>

/* Free memory is checked only when an array grows by more than this. */
#define UNCHECKED_BYTES (64 << 20)

isoslab_mesh_reader *isoslab_mesh_reader_create(void) {
  return calloc(1, sizeof(isoslab_mesh_reader));
}

static void clear(isoslab_mesh_reader *reader) {
  free(reader->points.items);
  free(reader->triangles.items);
  free(reader->fans.items);
  reader->points = reader->triangles = reader->fans = (growing_array){0};
  reader->corner_count = 0;
  reader_clear_attributes(reader);
}

void isoslab_mesh_reader_destroy(isoslab_mesh_reader *reader) {
  if (reader)
    clear(reader);
  free(reader);
}

const char *isoslab_mesh_reader_error(const isoslab_mesh_reader *reader) {
  return reader->fault.message;
}

isoslab_status reader_append(isoslab_mesh_reader *reader, growing_array *array, const void *item,
                             size_t size) {
  if (array->count == array->capacity) {
    const size_t added = array->capacity / 2 + 1024;
    const bool fits = added * size < UNCHECKED_BYTES || added * size < isoslab_available_memory();
    void *items = fits ? isoslab_reallocarray(array->items, array->capacity + added, size) : NULL;
    if (!items)
      return FAIL_WITH(ISOSLAB_ERROR_MEMORY, &reader->fault, reader->file.path,
                       "the mesh does not fit in free memory");
    array->items = items;
    array->capacity += added;
  }
  memcpy((char *)array->items + array->count++ * size, item, size);
  return ISOSLAB_OK;
}

isoslab_status reader_add_point(isoslab_mesh_reader *reader, const double point[3]) {
  return reader_append(reader, &reader->points, point, 3 * sizeof *point);
}

isoslab_status reader_add_corner(isoslab_mesh_reader *reader, int64_t id) {
  const int64_t triangle[3] = {reader->first_corner, reader->last_corner, id};
  if (reader->corner_count == 0)
    reader->first_corner = id;
  reader->last_corner = id;
  if (++reader->corner_count > ISOSLAB_MAX_FACE_CORNERS)
    return FAIL_LIMIT(&reader->fault, reader->file.path, "a face exceeds the limit of %d corners",
                      ISOSLAB_MAX_FACE_CORNERS);
  return reader->corner_count < 3
             ? ISOSLAB_OK
             : reader_append(reader, &reader->triangles, triangle, sizeof triangle);
}

isoslab_status reader_end_face(isoslab_mesh_reader *reader) {
  const size_t count = reader->corner_count;
  reader->corner_count = 0;
  if (count <= 3)
    return ISOSLAB_OK;
  const mesh_fan fan = {reader->triangles.count - (count - 2), count};
  return reader_append(reader, &reader->fans, &fan, sizeof fan);
}

/* Scanners mark points that they missed with NaN, so only the corners of faces must be finite. */
static isoslab_status check_corners(isoslab_mesh_reader *reader) {
  const int64_t *ids = reader->triangles.items;
  double *points = reader->points.items;
  if (reader->triangles.count == 0)
    return FAIL_MESH(reader, "it has no faces, so it is not a surface");
  for (size_t i = 0; i < 3 * reader->triangles.count; ++i) {
    if ((uint64_t)ids[i] >= reader->points.count)
      return FAIL_MESH(reader, "damaged: triangle %zu names a vertex that is not among its %zu",
                       i / 3 + 1, reader->points.count);
    const double *point = points + 3 * ids[i];
    if (!isfinite(point[0]) || !isfinite(point[1]) || !isfinite(point[2]))
      return FAIL_MESH(reader, "damaged: a corner of triangle %zu is NaN or infinite", i / 3 + 1);
  }
  for (size_t i = 0; i < 3 * reader->points.count; ++i)
    if (!isfinite(points[i]))
      points[i] = points[3 * ids[0] + i % 3];
  return ISOSLAB_OK;
}

static isoslab_status read_file(isoslab_mesh_reader *reader) {
  if (reader->file.size == 0)
    return FAIL_MESH(reader, "truncated: the file is empty");
  char start[256];
  input_read_start(&reader->file, start, sizeof start);
  reader_note_title(reader, start);
  reader->has_comments = false;
  cursor_start(&reader->cursor, &reader->file, 0);
  const isoslab_status status = format_by_extension(reader->file.path)->read_mesh(reader);
  if (reader->cursor.error)
    return FAIL_CURSOR(&reader->cursor, &reader->fault);
  ISOSLAB_TRY(status);
  ISOSLAB_TRY(check_corners(reader));
  for (size_t i = 0; i < reader->fans.count; ++i)
    ISOSLAB_TRY(reader_mend_fan(reader, (const mesh_fan *)reader->fans.items + i));
  return ISOSLAB_OK;
}

static isoslab_status read_path(isoslab_mesh_reader *reader, const char *path,
                                bool wants_attributes) {
  clear(reader);
  reader->wants_attributes = wants_attributes;
  isoslab_clear_fault(&reader->fault);
  const file_format *format = format_by_extension(path);
  if (format->mesh_id == ISOSLAB_MESH_VTP && !format->read_mesh)
    return FAIL_ABSENT(&reader->fault, path, format->name, format->library);
  if (!format->read_mesh)
    return FAIL_ARGUMENT(&reader->fault, path,
                         "a mesh's name must end in .stl, .ply, .obj or .vtp");
  isoslab_file_info stamp;
  ISOSLAB_TRY(stamp_take(path, &stamp, &reader->fault));
  ISOSLAB_TRY(input_open(&reader->file, path, &reader->fault));
  isoslab_status status = read_file(reader);
  input_close(&reader->file);
  if (stamp_check(path, &stamp, &reader->fault))
    status = ISOSLAB_ERROR_IO;
  if (status != ISOSLAB_OK) {
    clear(reader);
    return status;
  }
  reader->mesh = (isoslab_mesh){.point_count = reader->points.count,
                                .triangle_count = reader->triangles.count,
                                .point_type = ISOSLAB_FLOAT64,
                                .index_type = ISOSLAB_INT64,
                                .points = reader->points.items,
                                .triangles = reader->triangles.items};
  return ISOSLAB_OK;
}

isoslab_status isoslab_mesh_reader_read(isoslab_mesh_reader *reader, const char *path,
                                        const isoslab_mesh **mesh) {
  if (!reader || !mesh)
    return ISOSLAB_ERROR_ARGUMENT;
  *mesh = NULL;
  ISOSLAB_TRY(read_path(reader, path, false));
  *mesh = &reader->mesh;
  return ISOSLAB_OK;
}

isoslab_status isoslab_mesh_reader_read_all(isoslab_mesh_reader *reader, const char *path,
                                            const isoslab_mesh_contents **contents) {
  if (!reader || !contents)
    return ISOSLAB_ERROR_ARGUMENT;
  *contents = NULL;
  ISOSLAB_TRY(read_path(reader, path, true));
  ISOSLAB_TRY(reader_describe_contents(reader));
  *contents = &reader->contents;
  return ISOSLAB_OK;
}
