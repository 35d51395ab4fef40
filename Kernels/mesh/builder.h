/* Collects an algorithm's output into a mesh in memory, or passes it on in pieces.
 *
 * The algorithm adds batches: the points and triangles that one slab gives one surface. Batches of
 * a surface must come in order, and one at a time. The builder finds them a place, has the
 * algorithm emit into it, and sees to limits, id width, offsets, scalars and the order of surfaces.
 * If the options ask for stages, each batch passes through them first; see stage.h.
 */
#ifndef ISOSLAB_BUILDER_H
#define ISOSLAB_BUILDER_H

#include "runtime/context.h"

/* Elements between two looks at progress and cancellation. */
#define ISOSLAB_RUN_ELEMENTS (UINT64_C(1) << 22)
#define ISOSLAB_MAX_MESH_STAGES 8

/* The mesh's arrays. The input's point arrays and then its cell arrays follow. */
enum {
  ISOSLAB_COLUMN_POINTS,
  ISOSLAB_COLUMN_NORMALS,
  ISOSLAB_COLUMN_GRADIENTS,
  ISOSLAB_COLUMN_SCALARS,
  ISOSLAB_COLUMN_TRIANGLES,
  ISOSLAB_COLUMN_OFFSETS,
  ISOSLAB_COLUMN_LABELS,
  ISOSLAB_COLUMN_WIDE_LABELS,
  ISOSLAB_COLUMN_ARRAYS
};

/* Pairs of counts are indexed by kind: 0 for points, 1 for triangles. */
typedef struct isoslab_column {
  int kind;
  size_t element_size; /* 0 if the array is not wanted */
  char *data;
  isoslab_block *block;
  isoslab_device_array *array; /* if `data` is Isoslab's own memory on a device */
  uint64_t device_size;        /* bytes at `data`, if that is on a device */
} isoslab_column;

/* Elements [first, first + count) of a batch, to be stored in the columns from `at` on. */
typedef struct isoslab_element_range {
  uint64_t first, count, at;
  uint64_t id_base; /* the id of the batch's first point */
} isoslab_element_range;

typedef struct isoslab_mesh_batch {
  size_t surface;
  uint64_t counts[2];
  uint64_t reach;    /* its triangles use ids below id_base + reach */
  double share_done; /* of the whole job after this batch, to guess the final size; 1 if last */
  double progress_from, progress_to;
  /* Fills all columns of the kind but scalars, offsets and labels. May only queue the work. */
  void (*emit)(void *user, int kind, const isoslab_element_range *run);
  void *user;

  /* Only stages need the rest. For them, `emit` must make any of the points below `reach`. */
  bool is_on_gpu;               /* `emit` calls isoslab_builder_download() */
  isoslab_block *const *blocks; /* the worker's, as isoslab_state_stage_needs() asked for them */
} isoslab_mesh_batch;

typedef struct isoslab_mesh_counts {
  uint64_t counts[2];
  uint64_t saved[2]; /* at the checkpoint */
  uint64_t sent[2];  /* to the write function, which must not get them again after a rewind */
} isoslab_mesh_counts;

typedef struct isoslab_logged_batch {
  size_t surface;
  uint64_t counts[2];
} isoslab_logged_batch;

typedef struct isoslab_builder {
  isoslab_context *context;
  const isoslab_contour_options *options;
  isoslab_type point_type, scalar_type;
  bool has_wide_ids;
  size_t point_array_count, cell_array_count, column_count;
  isoslab_column *columns;
  /* Set these before the first batch. */
  bool interleaves;     /* surfaces take turns, rather than follow each other */
  isoslab_block *piece; /* room for one piece for the write function */

  isoslab_mesh_counts total, *surfaces;
  size_t changed_begin, changed_end; /* the surfaces with batches since the checkpoint */
  uint64_t memory_limit;
  enum { ISOSLAB_BUILDING, ISOSLAB_COUNTING, ISOSLAB_OUT_OF_ROOM } state;
  isoslab_logged_batch *log; /* if it interleaves */
  size_t log_count, log_capacity, saved_log_count;
  void **piece_arrays;
  isoslab_device *device;                  /* that the columns are on; NULL for the host */
  struct isoslab_device_copy *device_copy; /* NULL unless it is wanted; see device_copy.h */
  struct isoslab_canvas *canvas;           /* NULL unless the mesh is drawn */

  const struct isoslab_mesh_stage *stages[ISOSLAB_MAX_MESH_STAGES];
  size_t stage_count;
  isoslab_column *part_columns;             /* of the part that is with the stages */
  const struct isoslab_mesh_part *receiver; /* that part, while the algorithm emits into it */

  struct isoslab_ranges *ranges; /* NULL unless they are wanted; see ranges.h */
} isoslab_builder;

/* `arrays` is a list from isoslab_adopt_arrays(). Under by_label, the options must have
 * wide_labels, and scalar_type is that of the samples. Destroy the builder whatever the outcome. */
isoslab_status isoslab_builder_init(isoslab_builder *builder, isoslab_context *context,
                                    const isoslab_contour_options *options, isoslab_type point_type,
                                    isoslab_type scalar_type, const isoslab_array *arrays,
                                    size_t point_array_count, size_t cell_array_count);
void isoslab_builder_destroy(isoslab_builder *builder);

/* Before the first batch: has the columns be on the context's CUDA device, as the options say. */
isoslab_status isoslab_builder_use_device(isoslab_builder *builder);
/* Fails unless the context is set to one CUDA device, and that holds these bytes, called `name`. */
isoslab_status isoslab_check_on_device(isoslab_context *context, const void *data, uint64_t size,
                                       const char *name);

/* The smallest chunk size, a power of two, with which pieces can be made. */
uint64_t isoslab_builder_smallest_chunk(const isoslab_builder *builder);
/* The size of the block that `piece` needs; 0 without a write function. */
uint64_t isoslab_builder_piece_size(const isoslab_builder *builder, uint64_t chunk_size);

/* Leaves a failure in worker->fault. Drain the worker before another one adds a batch. */
isoslab_status isoslab_builder_add(isoslab_builder *builder, isoslab_worker *worker,
                                   const isoslab_mesh_batch *batch);
/* A rewind forgets the batches since the checkpoint, so that another device can add them again. */
void isoslab_builder_checkpoint(isoslab_builder *builder);
void isoslab_builder_rewind(isoslab_builder *builder);
/* All workers must be drained. Leaves a failure in context->fault. */
isoslab_status isoslab_builder_finish(isoslab_builder *builder, isoslab_mesh **mesh);

static inline char *isoslab_column_at(const isoslab_builder *builder, size_t column, uint64_t at) {
  const isoslab_column *found = &builder->columns[column];
  return found->element_size ? found->data + at * found->element_size : NULL;
}

/* Whether a GPU's kernels write straight into the columns. */
static inline bool isoslab_emits_in_place(const isoslab_builder *builder) {
  return builder->device && !builder->receiver;
}

/* Queues the transfer of elements [at, at + count) of a column from a GPU's buffer. If they are for
 * the stages, they stay on the GPU. */
void isoslab_builder_download(const isoslab_builder *builder, isoslab_gpu *gpu, size_t column,
                              uint64_t at, uint64_t count, void *buffer, uint64_t offset);

/* ---- Between the builder's own files ---- */

static inline bool isoslab_is_made_on_host(size_t column) {
  return column == ISOSLAB_COLUMN_SCALARS || column >= ISOSLAB_COLUMN_OFFSETS;
}

/* Takes a batch that has been through the stages, if there are any. */
isoslab_status isoslab_builder_keep(isoslab_builder *builder, isoslab_worker *worker,
                                    const isoslab_mesh_batch *batch);

void isoslab_fill_scalars(const isoslab_builder *builder, isoslab_team *team, size_t surface,
                          uint64_t at, uint64_t count);
void isoslab_fill_labels(const isoslab_builder *builder, isoslab_team *team, size_t surface,
                         uint64_t at, uint64_t count);
void isoslab_fill_offsets(const isoslab_builder *builder, isoslab_team *team, uint64_t at,
                          uint64_t count);
/* Puts logged batches in the order of their surfaces, and makes their ids count from the mesh's
 * start. */
isoslab_status isoslab_sort_surfaces(isoslab_builder *builder, isoslab_team *team);
isoslab_status isoslab_write_batch(isoslab_builder *builder, isoslab_worker *worker,
                                   const isoslab_mesh_batch *batch);
isoslab_status isoslab_batch_progress(isoslab_worker *worker, const isoslab_mesh_batch *batch,
                                      int kind, uint64_t done);
/* False if a column cannot get `size` bytes. It keeps its contents. */
bool isoslab_grow_on_device(isoslab_builder *builder, isoslab_worker *worker,
                            isoslab_column *column, uint64_t size, bool is_final);

/* What the library hands out as a mesh. */
typedef struct isoslab_whole_mesh {
  isoslab_mesh mesh;
  size_t surface_count;
  uint64_t *surface_sizes; /* in triangles; they lie behind `arrays` */
  /* By column. Each is NULL unless the column is Isoslab's own memory on a device. */
  isoslab_device_array *device_arrays[ISOSLAB_COLUMN_ARRAYS];
  struct isoslab_ranges *ranges; /* may be NULL */
  isoslab_handle handle;
  void *arrays[];
} isoslab_whole_mesh;

/* The member of a mesh that holds a column. */
void **isoslab_mesh_member(isoslab_mesh *mesh, size_t column);
isoslab_mesh isoslab_empty_mesh(const isoslab_builder *builder, void **arrays);

#endif
