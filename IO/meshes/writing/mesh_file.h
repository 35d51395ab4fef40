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
  uint64_t first; /* in the whole mesh, if the points have arrays */
} point_batch;

/* Consecutive triangles of one surface and group. */
typedef struct triangle_batch {
  const int64_t *ids;
  size_t count;
  size_t surface, group;
  uint64_t first; /* in the whole mesh */
  bool starts_group, ends_group;
} triangle_batch;

/* Encoders return the end of what they wrote. */
typedef char *(*point_encode_fn)(const mesh_file *file, point_batch batch, char *out);
typedef char *(*triangle_encode_fn)(const mesh_file *file, triangle_batch batch, char *out);

typedef struct mesh_encoder {
  uint64_t limit[2]; /* by mesh_element */
  int has_point_normals;
  int has_short_labels; /* unsigned, of 16 bits, unless there are groups */
  int has_arrays;
  /* A format with a list of points right after a header of fixed size gives these three. The first
   * surface's points then go to the file as they come, unless they have arrays. */
  point_encode_fn encode_points;
  size_t point_size; /* at most, without the arrays */
  size_t (*header_size)(const mesh_file *file);
  void (*finish)(mesh_file *file);
} mesh_encoder;

extern const mesh_encoder ply_encoder, stl_encoder, obj_encoder, vtp_encoder, glb_encoder,
    three_mf_encoder;

struct mesh_file {
  const mesh_encoder *encoder;
  isoslab_sink_options options; /* owns its isovalues; the next three replace its other pointers */
  label_list labels;
  frame_words frame;
  mesh_arrays arrays;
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
void mesh_file_put_triangles(mesh_file *file, triangle_encode_fn encode, size_t triangle_size);
/* Writes the points that were not streamed, and then all triangles. */
void mesh_file_put_lists(mesh_file *file, triangle_encode_fn encode, size_t triangle_size);

static inline bool mesh_file_streams(const mesh_file *file, size_t surface) {
  return surface == 0 && file->encoder->encode_points && file->arrays.counts[MESH_POINTS] == 0;
}

/* A word that needs no escapes in any format. */
typedef struct mesh_name {
  char text[MESH_NAME_SIZE + 64];
} mesh_name;

/* "label_3", "isovalue_0.5" or "surface". */
mesh_name mesh_surface_name(const mesh_file *file, size_t surface);
/* "xmin" or "label_3_xmin". Without groups, it is the surface's name. */
mesh_name mesh_group_name(const mesh_file *file, size_t surface, size_t group);

static inline size_t mesh_batch(size_t left) {
  return left < MESH_BATCH ? left : MESH_BATCH;
}

#endif
