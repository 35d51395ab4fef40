/* VTK XML PolyData, with inline base64, because Debian's ParaView 5.11 cannot read appended data.
 * An array is one base64 stream of its size in 64 bits followed by its tuples. */
#include "common/base64.h"
#include "meshes/writing/mesh_file.h"

#include <inttypes.h>

enum { PREFIX_SIZE = sizeof(uint64_t), MAX_TUPLE_SIZE = 24, GROUPS_PER_BATCH = 8192 };

typedef struct vtp_array vtp_array;
struct vtp_array {
  const mesh_file *file;
  const char *name;
  const char *type;
  int component_count;
  size_t tuple_size;
  uint64_t tuple_count;
  /* `tuples` has room for twice as many, so that 64-bit values can be narrowed in place. */
  void (*fetch)(const vtp_array *array, uint64_t first, size_t count, void *tuples);
};

static void fetch_positions(const vtp_array *array, uint64_t first, size_t count, void *tuples) {
  mesh_store_read_points(&array->file->store, first, count, tuples, NULL);
}

static void fetch_normals(const vtp_array *array, uint64_t first, size_t count, void *tuples) {
  mesh_store_read_points(&array->file->store, first, count, NULL, tuples);
}

/* Gives each element the tuple of its surface, which is the first bytes of a 64-bit value. */
static void repeat(const vtp_array *array, mesh_element element, const void *by_surface,
                   uint64_t first, size_t count, void *tuples) {
  const mesh_store *store = &array->file->store;
  const size_t size = array->tuple_size;
  for (size_t done = 0; done < count;) {
    const surface_run run = mesh_store_first_run(store, element, first + done, count - done);
    const char *tuple =
        (const char *)by_surface + (run.surface - store->surfaces) * sizeof(int64_t);
    for (const size_t end = done + run.count; done < end; ++done)
      memcpy((char *)tuples + done * size, tuple, size);
  }
}

static void fetch_isovalues(const vtp_array *array, uint64_t first, size_t count, void *tuples) {
  repeat(array, MESH_POINTS, array->file->options.isovalues, first, count, tuples);
}

static void fetch_labels(const vtp_array *array, uint64_t first, size_t count, void *tuples) {
  repeat(array, MESH_TRIANGLES, array->file->labels.values, first, count, tuples);
}

/* Little-endian, so a narrow id is the start of the wide one. */
static void narrow(char *ids, size_t count) {
  for (size_t i = 1; i < count; ++i)
    memcpy(ids + i * sizeof(int32_t), ids + i * sizeof(int64_t), sizeof(int32_t));
}

static void fetch_corners(const vtp_array *array, uint64_t first, size_t count, void *tuples) {
  mesh_store_read_triangles(&array->file->store, first, count, tuples);
  if (array->tuple_size == 3 * sizeof(int32_t))
    narrow(tuples, 3 * count);
}

static void fetch_offsets(const vtp_array *array, uint64_t first, size_t count, void *tuples) {
  for (size_t i = 0; i < count; ++i)
    ((int64_t *)tuples)[i] = (int64_t)(3 * (first + i + 1));
  if (array->tuple_size == sizeof(int32_t))
    narrow(tuples, count);
}

static uint64_t stream_size(const vtp_array *array) {
  return PREFIX_SIZE + array->tuple_count * array->tuple_size;
}

/* A group is three bytes of the stream, which become four characters. */
static uint64_t group_count(const vtp_array *array) {
  return (stream_size(array) + 2) / 3;
}

/* Bytes `from` up to `to` of the stream, which may start and end within tuples. */
static char *encode_range(const vtp_array *array, uint64_t from, uint64_t to, char *out) {
  int64_t buffer[1 + 2 * (3 * GROUPS_PER_BATCH + 2 * MAX_TUPLE_SIZE) / sizeof(int64_t)];
  const size_t size = array->tuple_size;
  const uint64_t first = from < PREFIX_SIZE ? 0 : (from - PREFIX_SIZE) / size;
  const uint64_t end = to < PREFIX_SIZE ? 0 : (to - PREFIX_SIZE + size - 1) / size;
  buffer[0] = (int64_t)(stream_size(array) - PREFIX_SIZE);
  array->fetch(array, first, end - first, buffer + 1);
  return base64_put((const unsigned char *)buffer + (from - first * size), to - from, out);
}

static char *encode_groups(const void *user, uint64_t first, size_t count, char *out) {
  const vtp_array *array = user;
  const uint64_t end =
      first + count < group_count(array) ? 3 * (first + count) : stream_size(array);
  for (uint64_t from = 3 * first; from < end; from += 3 * GROUPS_PER_BATCH) {
    const uint64_t to = from + 3 * GROUPS_PER_BATCH;
    out = encode_range(array, from, to < end ? to : end, out);
  }
  return out;
}

static void put_array(mesh_file *file, const vtp_array *array) {
  mesh_file_print(file,
                  "<DataArray type=\"%s\" Name=\"%s\" NumberOfComponents=\"%d\" "
                  "format=\"binary\">\n",
                  array->type, array->name, array->component_count);
  mesh_file_put_items(file, encode_groups, array, 0, group_count(array), 4);
  mesh_file_print(file, "\n</DataArray>\n");
}

/* VTK keeps a string as the numbers of its bytes, up to a zero. */
static void put_word(mesh_file *file, const char *name, const char *word) {
  if (!*word)
    return;
  mesh_file_print(
      file, "<Array type=\"String\" Name=\"%s\" NumberOfTuples=\"1\" format=\"ascii\">\n", name);
  for (; *word; ++word)
    mesh_file_print(file, "%d ", *word);
  mesh_file_print(file, "0\n</Array>\n");
}

static void put_frame(mesh_file *file) {
  if (!*file->frame.space && !*file->frame.unit)
    return;
  mesh_file_print(file, "<FieldData>\n");
  put_word(file, "SPACE", file->frame.space);
  put_word(file, "UNIT", file->frame.unit);
  mesh_file_print(file, "</FieldData>\n");
}

static void finish(mesh_file *file) {
  const mesh_store *store = &file->store;
  const uint64_t points = store->count[MESH_POINTS];
  const uint64_t triangles = store->count[MESH_TRIANGLES];
  const int is_wide = file->options.wide_indices || points > INT32_MAX || triangles > INT32_MAX / 3;
  const char *id_type = is_wide ? "Int64" : "Int32";
  const size_t id_size = is_wide ? 8 : 4;
  const char *real_type = store->point_type == ISOSLAB_FLOAT64 ? "Float64" : "Float32";
  const size_t position_size = mesh_position_size(store);
  const vtp_array normals = {file, "Normals", "Float32", 3, 12, points, fetch_normals};
  const vtp_array isovalues = {file, "Isovalue", "Float64", 1, 8, points, fetch_isovalues};
  const vtp_array positions = {file,          "Points", real_type,      3,
                               position_size, points,   fetch_positions};
  const vtp_array corners = {file,        "connectivity", id_type,      1,
                             3 * id_size, triangles,      fetch_corners};
  const vtp_array offsets = {file, "offsets", id_type, 1, id_size, triangles, fetch_offsets};
  static const char *const label_types[] = {[ISOSLAB_INT32] = "Int32",
                                            [ISOSLAB_UINT32] = "UInt32",
                                            [ISOSLAB_INT64] = "Int64",
                                            [ISOSLAB_UINT64] = "UInt64"};
  const isoslab_type label_type = file->labels.type;
  const vtp_array labels = {
      file,      "Label",     label_types[label_type], 1, isoslab_type_size(label_type),
      triangles, fetch_labels};
  const int with_labels = file->labels.values != NULL;
  const int with_isovalues = file->options.isovalues != NULL;
  file->items_expected = (store->with_normals ? group_count(&normals) : 0) +
                         (with_isovalues ? group_count(&isovalues) : 0) + group_count(&positions) +
                         group_count(&corners) + group_count(&offsets) +
                         (with_labels ? group_count(&labels) : 0);

  mesh_file_print(file, "<?xml version=\"1.0\"?>\n<VTKFile type=\"PolyData\" version=\"1.0\" "
                        "byte_order=\"LittleEndian\" header_type=\"UInt64\">\n<PolyData>\n");
  put_frame(file);
  mesh_file_print(file,
                  "<Piece NumberOfPoints=\"%" PRIu64 "\" NumberOfVerts=\"0\" NumberOfLines=\"0\" "
                  "NumberOfStrips=\"0\" NumberOfPolys=\"%" PRIu64 "\">\n<PointData%s%s>\n",
                  points, triangles, store->with_normals ? " Normals=\"Normals\"" : "",
                  with_isovalues ? " Scalars=\"Isovalue\"" : "");
  if (store->with_normals)
    put_array(file, &normals);
  if (with_isovalues)
    put_array(file, &isovalues);
  mesh_file_print(file, "</PointData>\n");
  if (with_labels) {
    mesh_file_print(file, "<CellData Scalars=\"Label\">\n");
    put_array(file, &labels);
    mesh_file_print(file, "</CellData>\n");
  }
  mesh_file_print(file, "<Points>\n");
  put_array(file, &positions);
  mesh_file_print(file, "</Points>\n<Polys>\n");
  put_array(file, &corners);
  put_array(file, &offsets);
  mesh_file_print(file, "</Polys>\n</Piece>\n</PolyData>\n</VTKFile>\n");
}

/* The limits keep array sizes in bytes within 63 bits. */
const mesh_encoder vtp_encoder = {.limit = {INT64_MAX / MAX_TUPLE_SIZE, INT64_MAX / MAX_TUPLE_SIZE},
                                  .has_point_normals = 1,
                                  .finish = finish};
