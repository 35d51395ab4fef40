/* VTK XML PolyData, with inline base64, because Debian's ParaView 5.11 cannot read appended data.
 * An array is one base64 stream of its size in 64 bits followed by its tuples. */
#include "common/base64.h"
#include "common/decimal.h"
#include "meshes/writing/mesh_file.h"
#include "platform/extensions.h"

#include <inttypes.h>
#include <stdlib.h>

enum { PREFIX_SIZE = sizeof(uint64_t), GROUPS_PER_BATCH = 8192 };

typedef struct vtp_array vtp_array;
struct vtp_array {
  const mesh_file *file;
  const char *name;
  int component_count;
  size_t tuple_size;
  uint64_t tuple_count;
  /* `tuples` has room for twice as many, so that 64-bit values can be narrowed in place. */
  void (*fetch)(const vtp_array *array, uint64_t first, size_t count, void *tuples);
  mesh_element element;
  size_t offset; /* within a row, for one of the caller's arrays */
};

static void fetch_positions(const vtp_array *array, uint64_t first, size_t count, void *tuples) {
  mesh_store_read_points(&array->file->store, first, count, tuples, NULL);
}

static void fetch_normals(const vtp_array *array, uint64_t first, size_t count, void *tuples) {
  mesh_store_read_points(&array->file->store, first, count, NULL, tuples);
}

/* Gives each element the tuple of its surface, which is the first bytes of a 64-bit value. Without
 * such values it gives the number of its group. */
static void repeat(const vtp_array *array, mesh_element element, const void *by_surface,
                   uint64_t first, size_t count, void *tuples) {
  const mesh_store *store = &array->file->store;
  const size_t size = array->tuple_size;
  for (size_t done = 0; done < count;) {
    const list_run run = mesh_store_first_run(store, element, first + done, count - done);
    const void *tuple = by_surface ? (const char *)by_surface + run.surface * sizeof(int64_t)
                                   : (const void *)&run.group;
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

static void fetch_groups(const vtp_array *array, uint64_t first, size_t count, void *tuples) {
  repeat(array, MESH_TRIANGLES, NULL, first, count, tuples);
}

static void fetch_carried(const vtp_array *array, uint64_t first, size_t count, void *tuples) {
  mesh_store_read_rows(&array->file->store, array->element, first, count,
                       (row_span){array->offset, array->tuple_size}, tuples, array->tuple_size);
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
  int64_t buffer[1 + 2 * (3 * GROUPS_PER_BATCH + 2 * ISOSLAB_MAX_ROW_SIZE) / sizeof(int64_t)];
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

static void put_name(mesh_file *file, const char *name) {
  char *text = NULL;
  size_t size = 0;
  FILE *stream = isoslab_open_memstream(&text, &size);
  if (stream)
    isoslab_print_escaped(stream, name, ISOSLAB_MARKUP_XML);
  if (output_close_stream(stream))
    block_writer_copy(file->writer, text, size);
  else
    output_fail(file->output, ISOSLAB_ERROR_MEMORY, "out of memory");
  free(text);
}

/* The XML is walked twice, first only to count its items for the progress. */
typedef struct vtp_pass {
  mesh_file *file;
  bool only_counts;
} vtp_pass;

#define PRINT(pass, ...)                                                                           \
  do {                                                                                             \
    if (!(pass).only_counts)                                                                       \
      mesh_file_print((pass).file, __VA_ARGS__);                                                   \
  } while (0)

static void put_array(vtp_pass pass, vtp_array array, isoslab_type type) {
  static const char *const type_names[] = {"Int8",   "UInt8", "Int16",  "UInt16",  "Int32",
                                           "UInt32", "Int64", "UInt64", "Float32", "Float64"};
  mesh_file *file = pass.file;
  array.file = file;
  array.tuple_count = file->store.count[array.element];
  if (array.tuple_size == 0)
    array.tuple_size = isoslab_type_size(type) * array.component_count;
  if (pass.only_counts) {
    file->items_expected += group_count(&array);
    return;
  }
  mesh_file_print(file, "<DataArray type=\"%s\" Name=\"", type_names[type]);
  put_name(file, array.name);
  mesh_file_print(file, "\" NumberOfComponents=\"%d\" format=\"binary\">\n", array.component_count);
  mesh_file_put_items(file, encode_groups, &array, 0, group_count(&array), 4);
  mesh_file_print(file, "\n</DataArray>\n");
}

#define OF_POINTS(text, count, function)                                                           \
  (vtp_array) {                                                                                    \
    .name = (text), .component_count = (count), .fetch = (function)                                \
  }
#define OF_TRIANGLES(text, function)                                                               \
  (vtp_array) {                                                                                    \
    .name = (text), .component_count = 1, .fetch = (function), .element = MESH_TRIANGLES           \
  }

static void put_carried(vtp_pass pass, mesh_element element) {
  const mesh_arrays *arrays = &pass.file->arrays;
  for (size_t i = 0; i < arrays->counts[element]; ++i) {
    const mesh_array *own = &arrays->lists[element][i];
    put_array(pass,
              (vtp_array){.name = own->name,
                          .component_count = own->component_count,
                          .fetch = fetch_carried,
                          .element = element,
                          .offset = own->span.offset},
              own->type);
  }
}

/* VTK keeps a string as the numbers of its bytes, up to a zero. Words lie `stride` bytes apart. */
static void put_words(mesh_file *file, const char *name, const char *words, size_t count,
                      size_t stride) {
  if (count == 0 || !*words)
    return;
  mesh_file_print(file,
                  "<Array type=\"String\" Name=\"%s\" NumberOfTuples=\"%zu\" format=\"ascii\">\n",
                  name, count);
  for (size_t i = 0; i < count; ++i) {
    char line[4 * MESH_NAME_SIZE + DECIMAL_ROOM], *out = line;
    for (const char *c = words + i * stride; *c; ++c)
      out = isoslab_stpcpy(decimal_from_integer((unsigned char)*c, out), " ");
    block_writer_copy(file->writer, line, isoslab_stpcpy(out, "0\n") - line);
  }
  mesh_file_print(file, "</Array>\n");
}

static void put_field_data(mesh_file *file) {
  if (!*file->frame.space && !*file->frame.unit && file->arrays.group_count == 0)
    return;
  mesh_file_print(file, "<FieldData>\n");
  put_words(file, "SPACE", file->frame.space, 1, 0);
  put_words(file, "UNIT", file->frame.unit, 1, 0);
  put_words(file, "PatchNames", *file->arrays.group_words, file->arrays.group_count,
            MESH_NAME_SIZE);
  mesh_file_print(file, "</FieldData>\n");
}

static void put_point_data(vtp_pass pass) {
  const mesh_file *file = pass.file;
  PRINT(pass, "<PointData%s%s>\n", file->store.with_normals ? " Normals=\"Normals\"" : "",
        file->options.isovalues ? " Scalars=\"Isovalue\"" : "");
  if (file->store.with_normals)
    put_array(pass, OF_POINTS("Normals", 3, fetch_normals), ISOSLAB_FLOAT32);
  if (file->options.isovalues)
    put_array(pass, OF_POINTS("Isovalue", 1, fetch_isovalues), ISOSLAB_FLOAT64);
  put_carried(pass, MESH_POINTS);
  PRINT(pass, "</PointData>\n");
}

static void put_cell_data(vtp_pass pass) {
  const mesh_file *file = pass.file;
  const bool has_groups = file->arrays.group_count > 0;
  if (!file->labels.values && !has_groups && file->arrays.counts[MESH_TRIANGLES] == 0)
    return;
  PRINT(pass, "<CellData%s>\n",
        file->labels.values ? " Scalars=\"Label\""
        : has_groups        ? " Scalars=\"Patch\""
                            : "");
  if (file->labels.values)
    put_array(pass, OF_TRIANGLES("Label", fetch_labels), file->labels.type);
  if (has_groups)
    put_array(pass, OF_TRIANGLES("Patch", fetch_groups), mesh_group_type(&file->arrays));
  put_carried(pass, MESH_TRIANGLES);
  PRINT(pass, "</CellData>\n");
}

static void put_piece(vtp_pass pass) {
  const mesh_store *store = &pass.file->store;
  const uint64_t points = store->count[MESH_POINTS], triangles = store->count[MESH_TRIANGLES];
  const bool is_wide =
      pass.file->options.wide_indices || points > INT32_MAX || triangles > INT32_MAX / 3;
  const isoslab_type id_type = is_wide ? ISOSLAB_INT64 : ISOSLAB_INT32;
  PRINT(pass,
        "<Piece NumberOfPoints=\"%" PRIu64 "\" NumberOfVerts=\"0\" NumberOfLines=\"0\" "
        "NumberOfStrips=\"0\" NumberOfPolys=\"%" PRIu64 "\">\n",
        points, triangles);
  put_point_data(pass);
  put_cell_data(pass);
  PRINT(pass, "<Points>\n");
  put_array(pass, OF_POINTS("Points", 3, fetch_positions), store->point_type);
  PRINT(pass, "</Points>\n<Polys>\n");
  vtp_array corners = OF_TRIANGLES("connectivity", fetch_corners);
  corners.tuple_size = 3 * isoslab_type_size(id_type);
  put_array(pass, corners, id_type);
  put_array(pass, OF_TRIANGLES("offsets", fetch_offsets), id_type);
  PRINT(pass, "</Polys>\n</Piece>\n");
}

static void finish(mesh_file *file) {
  put_piece((vtp_pass){file, true});
  mesh_file_print(file, "<?xml version=\"1.0\"?>\n<VTKFile type=\"PolyData\" version=\"1.0\" "
                        "byte_order=\"LittleEndian\" header_type=\"UInt64\">\n<PolyData>\n");
  put_field_data(file);
  put_piece((vtp_pass){file, false});
  mesh_file_print(file, "</PolyData>\n</VTKFile>\n");
}

/* The limits keep array sizes in bytes within 63 bits. */
const mesh_encoder vtp_encoder = {
    .limit = {INT64_MAX / ISOSLAB_MAX_ROW_SIZE, INT64_MAX / ISOSLAB_MAX_ROW_SIZE},
    .has_point_normals = 1,
    .has_arrays = 1,
    .finish = finish};
