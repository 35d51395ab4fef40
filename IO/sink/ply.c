/* Binary PLY. The head is written last, over a gap of fixed size that a comment pads. */
#include "mesh_file.h"

#include <inttypes.h>

enum { HEAD_SIZE = 320, NORMAL_SIZE = 12, FACE_SIZE = 13 };

/* Inlined once for each size, so that the copies become plain moves. */
static inline char *interleave(const char *positions, size_t position_size, const float *normals,
                               size_t count, char *out) {
  for (size_t i = 0; i < count; ++i, out += position_size + NORMAL_SIZE) {
    memcpy(out, positions + i * position_size, position_size);
    memcpy(out + position_size, normals + 3 * i, NORMAL_SIZE);
  }
  return out;
}

static char *encode_vertices(const mesh_store *store, const void *positions, const float *normals,
                             size_t count, char *out) {
  if (!normals)
    return mempcpy(out, positions, count * mesh_position_size(store));
  return store->point_type == ISOSLAB_FLOAT64
             ? interleave(positions, 3 * sizeof(double), normals, count, out)
             : interleave(positions, 3 * sizeof(float), normals, count, out);
}

static char *encode_faces(const mesh_store *store, triangle_batch batch, char *out) {
  (void)store;
  const int64_t *ids = batch.ids;
  for (size_t i = 0; i < batch.count; ++i) {
    *out++ = 3;
    for (int corner = 0; corner < 3; ++corner, out += sizeof(int32_t)) {
      const int32_t id = (int32_t)*ids++;
      memcpy(out, &id, sizeof id);
    }
    if (batch.label)
      out = mempcpy(out, batch.label, sizeof *batch.label);
  }
  return out;
}

static void finish(mesh_file *file) {
  static const char opening[] = "ply\nformat binary_little_endian 1.0\ncomment Isoslab";
  const mesh_store *store = &file->store;
  const int with_labels = file->options.labels != NULL;
  mesh_file_put_lists(file, encode_faces, FACE_SIZE + with_labels * sizeof(int32_t));

  const char *type = store->point_type == ISOSLAB_FLOAT64 ? "double" : "float";
  char elements[HEAD_SIZE];
  const int length = snprintf(
      elements, sizeof elements,
      "\nelement vertex %" PRIu64 "\nproperty %s x\nproperty %s y\nproperty %s z\n%s"
      "element face %" PRIu64 "\nproperty list uchar int vertex_indices\n%send_header\n",
      store->count[MESH_POINTS], type, type, type,
      store->with_normals ? "property float nx\nproperty float ny\nproperty float nz\n" : "",
      store->count[MESH_TRIANGLES], with_labels ? "property int Label\n" : "");
  block_writer_seek(file->writer, 0);
  mesh_file_print(file, "%-*s%s", HEAD_SIZE - length, opening, elements);
}

const mesh_format mesh_format_ply = {.extension = ".ply",
                                     .limit = {INT32_MAX, UINT32_MAX},
                                     .has_point_normals = 1,
                                     .encode_points = encode_vertices,
                                     .point_size = 3 * sizeof(double) + NORMAL_SIZE,
                                     .head_size = HEAD_SIZE,
                                     .finish = finish};
