/* What a mesh format is, and the steps that formats share. Failures go to the output, and turn the
 * later steps into no-ops. */
#ifndef ISOSLAB_IO_MESH_FILE_H
#define ISOSLAB_IO_MESH_FILE_H

#include "common/frame.h"
#include "common/text.h"
#include "meshes/writing/labels.h"
#include "meshes/writing/mesh_store.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the formats write numbers as they are");

/* Elements that an encoder holds on its stack at a time. */
enum { MESH_BATCH = 2048 };

typedef struct mesh_file mesh_file;

/* Consecutive points of one surface. */
typedef struct point_batch {
  const void *positions;
  const float *normals; /* NULL for a mesh without */
  size_t count;
  size_t surface;
} point_batch;

/* Consecutive triangles of one surface. */
typedef struct triangle_batch {
  const int64_t *ids;
  size_t count;
  size_t surface;
  int starts_surface;
} triangle_batch;

/* Encoders return the end of what they wrote. */
typedef char *(*point_encode_fn)(const mesh_file *file, point_batch batch, char *out);
typedef char *(*triangle_encode_fn)(const mesh_file *file, triangle_batch batch, char *out);

typedef struct mesh_encoder {
  uint64_t limit[2]; /* by mesh_element */
  int has_point_normals;
  int has_short_labels; /* unsigned, of 16 bits */
  /* A format with a list of points right after a header of fixed size gives these three. The first
   * surface's points then go to the file as they come. */
  point_encode_fn encode_points;
  size_t point_size;  /* at most */
  size_t header_size; /* without the title */
  void (*finish)(mesh_file *file);
} mesh_encoder;

extern const mesh_encoder ply_encoder, stl_encoder, obj_encoder, vtp_encoder;

struct mesh_file {
  const mesh_encoder *encoder;
  isoslab_sink_options options; /* owns its isovalues; the next two replace its other pointers */
  label_list labels;
  frame_words frame;
  isoslab_output *output;
  isoslab_team *team;
  block_writer *writer;
  mesh_store store;
  uint64_t items_expected; /* of all mesh_file_put_items() calls, for progress */
  uint64_t items_done;
};

#define mesh_file_print(file, ...) TEXT_PRINT(block_writer_copy, (file)->writer, __VA_ARGS__)
/* As block_writer_encode(), with progress and cancellation. */
void mesh_file_put_items(mesh_file *file, block_encode_fn encode, const void *user, uint64_t first,
                         uint64_t count, size_t item_size);
/* Writes the points of a piece of the first surface. */
void mesh_file_put_piece_points(mesh_file *file, const isoslab_mesh *piece);
/* Writes the points of the later surfaces, and then all triangles. */
void mesh_file_put_lists(mesh_file *file, triangle_encode_fn encode, size_t triangle_size);

static inline size_t mesh_file_header_size(const mesh_file *file) {
  return file->encoder->encode_points ? file->encoder->header_size + strlen(file->frame.title) : 0;
}

static inline size_t mesh_batch(size_t left) {
  return left < MESH_BATCH ? left : MESH_BATCH;
}

#endif
