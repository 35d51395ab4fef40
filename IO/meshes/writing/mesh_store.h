/* Takes the interleaved pieces of several surfaces, and gives them back as one mesh. */
#ifndef ISOSLAB_IO_MESH_STORE_H
#define ISOSLAB_IO_MESH_STORE_H

#include "meshes/writing/spool.h"

typedef enum mesh_element { MESH_POINTS = 0, MESH_TRIANGLES = 1 } mesh_element;

typedef struct stored_surface {
  uint64_t count[2]; /* by mesh_element */
  uint64_t first[2]; /* in the whole mesh, once it is sealed */
  spool positions;
  spool normals;
  spool narrow_ids; /* the triangles that came before the first with 64-bit ids */
  spool wide_ids;
} stored_surface;

typedef struct mesh_store {
  spool_space space;
  stored_surface *surfaces;
  size_t surface_count;
  uint64_t count[2];
  isoslab_type point_type;
  int with_normals;
} mesh_store;

static inline size_t mesh_position_size(const mesh_store *store) {
  return store->point_type == ISOSLAB_FLOAT64 ? 3 * sizeof(double) : 3 * sizeof(float);
}

/* Points that are not kept are only counted, and cannot be read. */
void mesh_store_add_points(mesh_store *store, size_t surface, const isoslab_mesh *piece, int keep);
void mesh_store_add_triangles(mesh_store *store, size_t surface, const isoslab_mesh *piece);
/* Ends adding. After it, any thread may read. */
void mesh_store_seal(mesh_store *store);
void mesh_store_close(mesh_store *store);

/* The longest run of elements from `first` on, up to `count`, that belong to one surface. */
typedef struct surface_run {
  const stored_surface *surface;
  uint64_t start; /* within the surface */
  size_t count;
} surface_run;
surface_run mesh_store_first_run(const mesh_store *store, mesh_element element, uint64_t first,
                                 size_t count);

/* Either array may be NULL. */
void mesh_store_read_points(const mesh_store *store, uint64_t first, size_t count, void *positions,
                            float *normals);
/* Ids count from the whole mesh's first point. One that names no point fails the output. */
void mesh_store_read_triangles(const mesh_store *store, uint64_t first, size_t count, int64_t *ids);

#endif
