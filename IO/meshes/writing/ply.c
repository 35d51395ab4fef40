/* Binary PLY. The header is written last, over a gap of fixed size that a comment pads.
 *
 * Surfaces share no points, so a label can be a property of the vertices. meshio cannot read a
 * binary file whose faces have any property beside their corners. */
#include "meshes/writing/mesh_file.h"
#include "platform/extensions.h"

#include <inttypes.h>

enum { HEADER_SIZE = 313, NORMAL_SIZE = 12, FACE_SIZE = 13 };

/* Inlined once for each size, so that the copies become plain moves. */
static inline char *interleave(const char *positions, size_t position_size, const float *normals,
                               size_t count, char *out) {
  for (size_t i = 0; i < count; ++i, out += position_size + NORMAL_SIZE) {
    memcpy(out, positions + i * position_size, position_size);
    memcpy(out + position_size, normals + 3 * i, NORMAL_SIZE);
  }
  return out;
}

/* PLY proper has no 64-bit integers, and VTK reads no file with one, so they are the last resort.
 */
static isoslab_type label_type(const label_list *labels) {
  return isoslab_type_size(labels->type) == sizeof(double) && labels->fit_doubles ? ISOSLAB_FLOAT64
                                                                                  : labels->type;
}

static char *encode_any_vertices(const mesh_file *file, point_batch batch, char *out) {
  const isoslab_type type = label_type(&file->labels);
  const size_t position_size = mesh_position_size(&file->store);
  const size_t label_size = file->labels.values ? isoslab_type_size(type) : 0;
  const row_span row = {0, file->arrays.row_sizes[MESH_POINTS]};
  const size_t size = position_size + (batch.normals ? NORMAL_SIZE : 0) + label_size + row.size;
  const int64_t whole = file->labels.values ? file->labels.values[batch.surface] : 0;
  const double real = (double)whole;
  const void *label = type == ISOSLAB_FLOAT64 ? (const void *)&real : &whole;
  mesh_store_read_rows(&file->store, MESH_POINTS, batch.first, batch.count, row,
                       out + size - row.size, size);
  for (size_t i = 0; i < batch.count; ++i, out += row.size) {
    out = isoslab_mempcpy(out, (const char *)batch.positions + i * position_size, position_size);
    if (batch.normals)
      out = isoslab_mempcpy(out, batch.normals + 3 * i, NORMAL_SIZE);
    out = isoslab_mempcpy(out, label, label_size);
  }
  return out;
}

static char *encode_vertices(const mesh_file *file, point_batch batch, char *out) {
  if (file->labels.values || file->arrays.counts[MESH_POINTS] > 0)
    return encode_any_vertices(file, batch, out);
  if (!batch.normals)
    return isoslab_mempcpy(out, batch.positions, batch.count * mesh_position_size(&file->store));
  return file->store.point_type == ISOSLAB_FLOAT64
             ? interleave(batch.positions, 3 * sizeof(double), batch.normals, batch.count, out)
             : interleave(batch.positions, 3 * sizeof(float), batch.normals, batch.count, out);
}

static size_t group_size(const mesh_file *file) {
  return file->arrays.group_count > 0 ? isoslab_type_size(mesh_group_type(&file->arrays)) : 0;
}

static size_t face_size(const mesh_file *file) {
  return FACE_SIZE + group_size(file) + file->arrays.row_sizes[MESH_TRIANGLES];
}

static char *encode_faces(const mesh_file *file, triangle_batch batch, char *out) {
  const size_t size = face_size(file), group_bytes = group_size(file);
  const row_span row = {0, file->arrays.row_sizes[MESH_TRIANGLES]};
  mesh_store_read_rows(&file->store, MESH_TRIANGLES, batch.first, batch.count, row,
                       out + size - row.size, size);
  for (size_t i = 0; i < batch.count; ++i, out += size) {
    *out = 3;
    for (int corner = 0; corner < 3; ++corner) {
      const int32_t id = (int32_t)batch.ids[3 * i + corner];
      memcpy(out + 1 + corner * sizeof id, &id, sizeof id);
    }
    if (group_bytes > 0)
      memcpy(out + FACE_SIZE, &batch.group, group_bytes);
  }
  return out;
}

/* ---- The header ---- */

static const char *const type_names[] = {"char", "uchar", "short",  "ushort", "int",
                                         "uint", "int64", "uint64", "float",  "double"};

/* Lines are measured before the data, and written after it. */
typedef struct header_lines {
  block_writer *writer; /* NULL while they are measured */
  size_t size;
} header_lines;

static void put_line(header_lines *lines, const char *text, size_t size) {
  lines->size += size;
  if (lines->writer)
    block_writer_copy(lines->writer, text, size);
}

static void put_properties(const mesh_arrays *arrays, mesh_element element, header_lines *lines) {
  if (element == MESH_TRIANGLES && arrays->group_count > 0)
    TEXT_PRINT(put_line, lines, "property %s Patch\n", type_names[mesh_group_type(arrays)]);
  for (size_t i = 0; i < arrays->counts[element]; ++i) {
    const mesh_array *array = &arrays->lists[element][i];
    if (array->component_count == 1)
      TEXT_PRINT(put_line, lines, "property %s %s\n", type_names[array->type], array->word);
    for (int c = 0; c < array->component_count && array->component_count > 1; ++c)
      TEXT_PRINT(put_line, lines, "property %s %s_%d\n", type_names[array->type], array->word, c);
  }
}

static void put_group_names(const mesh_arrays *arrays, header_lines *lines) {
  for (size_t i = 0; i < arrays->group_count; ++i)
    TEXT_PRINT(put_line, lines, "comment Patch %zu %s\n", i, arrays->group_words[i]);
}

static size_t header_size(const mesh_file *file) {
  header_lines lines = {NULL, HEADER_SIZE + strlen(file->frame.title)};
  put_group_names(&file->arrays, &lines);
  put_properties(&file->arrays, MESH_POINTS, &lines);
  put_properties(&file->arrays, MESH_TRIANGLES, &lines);
  return lines.size;
}

static void finish(mesh_file *file) {
  static const char opening[] = "ply\nformat binary_little_endian 1.0\ncomment ";
  static const char closing[] = "end_header\n";
  const mesh_store *store = &file->store;
  mesh_file_put_lists(file, encode_faces, face_size(file));

  const char *type = type_names[store->point_type];
  char label[32] = "", vertices[HEADER_SIZE], faces[HEADER_SIZE];
  if (file->labels.values)
    snprintf(label, sizeof label, "property %s Label\n", type_names[label_type(&file->labels)]);
  snprintf(vertices, sizeof vertices,
           "element vertex %" PRIu64 "\nproperty %s x\nproperty %s y\nproperty %s z\n%s%s",
           store->count[MESH_POINTS], type, type, type,
           store->with_normals ? "property float nx\nproperty float ny\nproperty float nz\n" : "",
           label);
  snprintf(faces, sizeof faces,
           "element face %" PRIu64 "\nproperty list uchar int vertex_indices\n",
           store->count[MESH_TRIANGLES]);
  const size_t used = strlen(opening) + 1 + strlen(vertices) + strlen(faces) + strlen(closing);
  header_lines lines = {file->writer, 0};
  block_writer_seek(file->writer, 0);
  mesh_file_print(file, "%s%s%*s\n", opening, file->frame.title, HEADER_SIZE - (int)used, "");
  put_group_names(&file->arrays, &lines);
  mesh_file_print(file, "%s", vertices);
  put_properties(&file->arrays, MESH_POINTS, &lines);
  mesh_file_print(file, "%s", faces);
  put_properties(&file->arrays, MESH_TRIANGLES, &lines);
  mesh_file_print(file, "%s", closing);
}

const mesh_encoder ply_encoder = {.limit = {INT32_MAX, UINT32_MAX},
                                  .has_point_normals = 1,
                                  .has_arrays = 1,
                                  .encode_points = encode_vertices,
                                  .point_size = 3 * sizeof(double) + NORMAL_SIZE + sizeof(int64_t),
                                  .header_size = header_size,
                                  .finish = finish};
