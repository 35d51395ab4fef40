/* Wavefront OBJ. Each point's normal follows it, and has its number. */
#include "common/decimal.h"
#include "meshes/writing/mesh_file.h"
#include "platform/extensions.h"

enum { GROUP_SIZE = sizeof "g \n" + sizeof(mesh_name) };
enum { LINE_SIZE = 3 + 3 * (1 + DECIMAL_ROOM), FACE_SIZE = 2 + 3 * (3 + 20 + 20) + DECIMAL_ROOM };

static char *put_floats(const float *values, char *out) {
  for (int axis = 0; axis < 3; ++axis) {
    *out++ = ' ';
    out = decimal_from_float(values[axis], out);
  }
  return out;
}

static char *encode_vertices(const mesh_file *file, point_batch batch, char *out) {
  for (size_t i = 0; i < 3 * batch.count; i += 3) {
    *out++ = 'v';
    if (file->store.point_type == ISOSLAB_FLOAT64) {
      for (int axis = 0; axis < 3; ++axis) {
        *out++ = ' ';
        out = decimal_from_double(((const double *)batch.positions)[i + axis], out);
      }
    } else {
      out = put_floats((const float *)batch.positions + i, out);
    }
    if (batch.normals)
      out = put_floats(batch.normals + i, isoslab_mempcpy(out, "\nvn", 3));
    *out++ = '\n';
  }
  return out;
}

/* Turns "7" into "7//7". A copy of fixed size is much faster, and most ids fit one word. */
static char *repeat_for_normal(const char *number, char *end) {
  const size_t length = end - number;
  if (length <= sizeof(uint64_t))
    memmove(end + 2, number, sizeof(uint64_t));
  else
    memcpy(end + 2, number, length);
  end[0] = end[1] = '/';
  return end + 2 + length;
}

static bool has_groups(const mesh_file *file) {
  return file->labels.values || file->arrays.group_count > 0;
}

static char *encode_faces(const mesh_file *file, triangle_batch batch, char *out) {
  if (has_groups(file) && batch.starts_group) {
    const mesh_name name = mesh_group_name(file, batch.surface, batch.group);
    out = isoslab_stpcpy(isoslab_stpcpy(out, "g "), name.text);
    *out++ = '\n';
  }
  const int64_t *ids = batch.ids;
  for (size_t i = 0; i < batch.count; ++i) {
    *out++ = 'f';
    for (int corner = 0; corner < 3; ++corner) {
      *out++ = ' ';
      char *number = out;
      out = decimal_from_integer((uint64_t)*ids++ + 1, number);
      if (file->store.with_normals)
        out = repeat_for_normal(number, out);
    }
    *out++ = '\n';
  }
  return out;
}

static size_t header_size(const mesh_file *file) {
  return strlen("# \n") + strlen(file->frame.title);
}

static void finish(mesh_file *file) {
  mesh_file_put_lists(file, encode_faces, FACE_SIZE + (has_groups(file) ? GROUP_SIZE : 0));
  block_writer_seek(file->writer, 0);
  mesh_file_print(file, "# %s\n", file->frame.title);
}

const mesh_encoder obj_encoder = {.limit = {INT64_MAX, INT64_MAX},
                                  .has_point_normals = 1,
                                  .encode_points = encode_vertices,
                                  .point_size = 2 * LINE_SIZE,
                                  .header_size = header_size,
                                  .finish = finish};
