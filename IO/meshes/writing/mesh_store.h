/* Takes the interleaved pieces of several surfaces, and gives them back as one mesh. Its points are
 * ordered by surface, and its triangles by surface and then by group. */
#ifndef ISOSLAB_IO_MESH_STORE_H
#define ISOSLAB_IO_MESH_STORE_H

#include "meshes/writing/mesh_arrays.h"
#include "meshes/writing/spool.h"

/* The points of one surface, or the triangles of one of its groups. */
typedef struct stored_list {
  uint64_t count;
  uint64_t first; /* in the whole mesh, once it is sealed */
  spool spools[3];
} stored_list;

typedef struct mesh_store {
  spool_space space;
  stored_list *lists[2]; /* by mesh_element */
  size_t surface_count;
  size_t group_count;        /* at least 1 */
  const mesh_arrays *arrays; /* which are kept with the elements */
  uint64_t count[2];
  isoslab_type point_type;
  int with_normals;
} mesh_store;

static inline size_t mesh_position_size(const mesh_store *store) {
  return store->point_type == ISOSLAB_FLOAT64 ? 3 * sizeof(double) : 3 * sizeof(float);
}

static inline const stored_list *mesh_points_of(const mesh_store *store, size_t surface) {
  return &store->lists[MESH_POINTS][surface];
}

static inline const stored_list *mesh_triangles_of(const mesh_store *store, size_t surface,
                                                   size_t group) {
  return &store->lists[MESH_TRIANGLES][surface * store->group_count + group];
}

/* In all of a surface's groups, once the store is sealed. */
static inline uint64_t mesh_triangle_count(const mesh_store *store, size_t surface) {
  const stored_list *last = mesh_triangles_of(store, surface, store->group_count - 1);
  return last->first + last->count - mesh_triangles_of(store, surface, 0)->first;
}

/* Points that are not kept are only counted, and cannot be read. */
void mesh_store_add_points(mesh_store *store, size_t surface, const isoslab_mesh *piece, int keep);
void mesh_store_add_triangles(mesh_store *store, size_t surface, const isoslab_mesh *piece);
/* Ends adding. After it, any thread may read. */
void mesh_store_seal(mesh_store *store);
void mesh_store_close(mesh_store *store);

/* The longest run of elements from `first` on, up to `count`, that belong to one list. */
typedef struct list_run {
  const stored_list *list;
  size_t surface, group;
  uint64_t start; /* within the list */
  size_t count;
} list_run;
list_run mesh_store_first_run(const mesh_store *store, mesh_element element, uint64_t first,
                              size_t count);

/* Either array may be NULL. */
void mesh_store_read_points(const mesh_store *store, uint64_t first, size_t count, void *positions,
                            float *normals);
/* Ids count from the whole mesh's first point. One that names no point fails the output. */
void mesh_store_read_triangles(const mesh_store *store, uint64_t first, size_t count, int64_t *ids);
/* Copies a span of each element's row of arrays to `out`, one every `stride` bytes. */
void mesh_store_read_rows(const mesh_store *store, mesh_element element, uint64_t first,
                          size_t count, row_span span, char *out, size_t stride);

#endif
