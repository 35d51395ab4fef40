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

static char *encode_labelled(const mesh_file *file, point_batch batch, char *out) {
  const isoslab_type type = label_type(&file->labels);
  const size_t position_size = mesh_position_size(&file->store), size = isoslab_type_size(type);
  const int64_t *whole = &file->labels.values[batch.surface];
  const double real = (double)*whole;
  const void *label = type == ISOSLAB_FLOAT64 ? (const void *)&real : whole;
  for (size_t i = 0; i < batch.count; ++i) {
    out = isoslab_mempcpy(out, (const char *)batch.positions + i * position_size, position_size);
    if (batch.normals)
      out = isoslab_mempcpy(out, batch.normals + 3 * i, NORMAL_SIZE);
    out = isoslab_mempcpy(out, label, size);
  }
  return out;
}

static char *encode_vertices(const mesh_file *file, point_batch batch, char *out) {
  if (file->labels.values)
    return encode_labelled(file, batch, out);
  if (!batch.normals)
    return isoslab_mempcpy(out, batch.positions, batch.count * mesh_position_size(&file->store));
  return file->store.point_type == ISOSLAB_FLOAT64
             ? interleave(batch.positions, 3 * sizeof(double), batch.normals, batch.count, out)
             : interleave(batch.positions, 3 * sizeof(float), batch.normals, batch.count, out);
}

static char *encode_faces(const mesh_file *file, triangle_batch batch, char *out) {
  (void)file;
  const int64_t *ids = batch.ids;
  for (size_t i = 0; i < batch.count; ++i) {
    *out++ = 3;
    for (int corner = 0; corner < 3; ++corner, out += sizeof(int32_t)) {
      const int32_t id = (int32_t)*ids++;
      memcpy(out, &id, sizeof id);
    }
  }
  return out;
}

static void finish(mesh_file *file) {
  static const char *const label_lines[] = {[ISOSLAB_INT32] = "property int Label\n",
                                            [ISOSLAB_UINT32] = "property uint Label\n",
                                            [ISOSLAB_INT64] = "property int64 Label\n",
                                            [ISOSLAB_UINT64] = "property uint64 Label\n",
                                            [ISOSLAB_FLOAT64] = "property double Label\n"};
  static const char opening[] = "ply\nformat binary_little_endian 1.0\ncomment ";
  const mesh_store *store = &file->store;
  mesh_file_put_lists(file, encode_faces, FACE_SIZE);

  const char *type = store->point_type == ISOSLAB_FLOAT64 ? "double" : "float";
  char elements[HEADER_SIZE];
  const int length = snprintf(
      elements, sizeof elements,
      "\nelement vertex %" PRIu64 "\nproperty %s x\nproperty %s y\nproperty %s z\n%s%s"
      "element face %" PRIu64 "\nproperty list uchar int vertex_indices\nend_header\n",
      store->count[MESH_POINTS], type, type, type,
      store->with_normals ? "property float nx\nproperty float ny\nproperty float nz\n" : "",
      file->labels.values ? label_lines[label_type(&file->labels)] : "",
      store->count[MESH_TRIANGLES]);
  block_writer_seek(file->writer, 0);
  mesh_file_print(file, "%s%s%*s%s", opening, file->frame.title,
                  HEADER_SIZE - (int)strlen(opening) - length, "", elements);
}

const mesh_encoder ply_encoder = {.limit = {INT32_MAX, UINT32_MAX},
                                  .has_point_normals = 1,
                                  .encode_points = encode_vertices,
                                  .point_size = 3 * sizeof(double) + NORMAL_SIZE + sizeof(int64_t),
                                  .header_size = HEADER_SIZE,
                                  .finish = finish};
