/* Isoslab: surfaces from volumes of any size, with the same bytes on every device.
 *
 * Conventions
 * - Names that end in _count are elements; _size and _bytes are bytes.
 * - Structs that the caller fills start with struct_size and only ever grow at the end. Get them
 *   from their _defaults() function. Structs that the library fills are handed out by pointer.
 * - A context serves one call at a time. Different contexts may run in different threads.
 * - The library never prints or exits. A failed call leaves its reason in isoslab_error(), returns
 *   no mesh, and leaves the context usable.
 */
#ifndef ISOSLAB_H
#define ISOSLAB_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The version of these headers. isoslab_version() gives that of the library. */
#define ISOSLAB_VERSION_MAJOR 0
#define ISOSLAB_VERSION_MINOR 2
#define ISOSLAB_VERSION_PATCH 0
/* For comparisons in #if: 200 is 0.2.0, and 10304 would be 1.3.4. */
#define ISOSLAB_VERSION_NUMBER                                                                     \
  (ISOSLAB_VERSION_MAJOR * 10000 + ISOSLAB_VERSION_MINOR * 100 + ISOSLAB_VERSION_PATCH)

#define ISOSLAB_API __attribute__((visibility("default")))

/* Input beyond these limits is refused with ISOSLAB_ERROR_LIMIT before anything is allocated. */
#define ISOSLAB_MAX_AXIS_LENGTH (INT64_C(1) << 24)
#define ISOSLAB_MAX_SLICE_SAMPLES (INT64_C(1) << 32)
#define ISOSLAB_MAX_SAMPLES (INT64_C(1) << 48)
#define ISOSLAB_MAX_GRID_POINTS ((INT64_C(1) << 32) - 1) /* of an unstructured grid */
#define ISOSLAB_MAX_GRID_CELLS (INT64_C(1) << 40)
#define ISOSLAB_MAX_ISOVALUES 65536
#define ISOSLAB_MAX_COMPONENTS 4096
#define ISOSLAB_MAX_ARRAYS 4096
#define ISOSLAB_MAX_DEVICES 16
#define ISOSLAB_MAX_THREADS 1024
#define ISOSLAB_MAX_SMOOTH_STEPS 1000

typedef enum isoslab_status {
  ISOSLAB_OK = 0,
  ISOSLAB_CANCELLED = 1,
  ISOSLAB_ERROR_ARGUMENT = 2,
  ISOSLAB_ERROR_LIMIT = 3,
  ISOSLAB_ERROR_BUDGET = 4, /* the message states the smallest budget that works */
  ISOSLAB_ERROR_MEMORY = 5,
  ISOSLAB_ERROR_DEVICE = 6,
  ISOSLAB_ERROR_TOO_MANY_TRIANGLES = 7, /* the message and the report hold the true count */
  ISOSLAB_ERROR_IO = 8,
  ISOSLAB_ERROR_NOT_CONVERGED = 9
} isoslab_status;

typedef enum isoslab_type {
  ISOSLAB_INT8 = 0,
  ISOSLAB_UINT8 = 1,
  ISOSLAB_INT16 = 2,
  ISOSLAB_UINT16 = 3,
  ISOSLAB_INT32 = 4,
  ISOSLAB_UINT32 = 5,
  ISOSLAB_INT64 = 6,
  ISOSLAB_UINT64 = 7,
  ISOSLAB_FLOAT32 = 8,
  ISOSLAB_FLOAT64 = 9
} isoslab_type;

ISOSLAB_API const char *isoslab_version(void);
/* 0 for a value that is no type. */
ISOSLAB_API size_t isoslab_type_size(isoslab_type type);
/* "uint8", "float32" and so on; NULL for a value that is no type. */
ISOSLAB_API const char *isoslab_type_name(isoslab_type type);
/* Free RAM in bytes, container limits included. */
ISOSLAB_API uint64_t isoslab_available_memory(void);

/* How many processes a launcher such as mpirun or srun started for this job, and which of them this
 * one is, from the launcher's variables. Without a launcher they are 1 and 0. */
ISOSLAB_API int isoslab_task_count(void);
ISOSLAB_API int isoslab_task_index(void);

/* ---- Devices ---- */

typedef struct isoslab_device_info {
  const char *name;        /* "reference", "cpu", "cuda:0", "opencl:1" */
  const char *description; /* the model, or the SIMD level and thread count */
  const char *caveat;      /* why its bytes may differ from other devices'; NULL if they cannot */
  uint64_t memory_bytes;   /* 0 for devices that work in host memory */
  int is_gpu;
  int has_float64;
} isoslab_device_info;

/* The first call loads the GPU drivers, which can take a second. */
ISOSLAB_API size_t isoslab_device_count(void);
/* Valid for the life of the process; NULL past the end. */
ISOSLAB_API const isoslab_device_info *isoslab_device_at(size_t index);
/* Why the back end "cuda" or "opencl" has no device; NULL if it has one. */
ISOSLAB_API const char *isoslab_backend_problem(const char *backend);
/* The CUDA device that an address belongs to, such as "cuda:0"; NULL if there is none. A call that
 * is given such memory first waits for all work that is queued on the device. */
ISOSLAB_API const char *isoslab_device_holding(const void *address);

/* ---- Contexts ---- */

/* Holds settings, threads, open devices, the resident volume and a pool of mesh buffers. */
typedef struct isoslab_context isoslab_context;

/* Called on the calling thread with a fraction that rises from 0 to 1. Return 0 to cancel. */
typedef int (*isoslab_progress_fn)(void *user, double fraction);

/* Cheap: starts no thread and opens no device. NULL if out of memory. */
ISOSLAB_API isoslab_context *isoslab_context_create(void);
/* Meshes stay valid afterwards. Accepts NULL. */
ISOSLAB_API void isoslab_context_destroy(isoslab_context *context);

/* "auto" (the default; also NULL or ""), "reference", "cpu", "cuda[:N]", "opencl[:N]", a
 * comma-separated list of named devices that share the slabs, or "all" (every GPU, else "cpu").
 * Without :N, an MPI rank takes a GPU by its rank within the node. Only "auto" falls back. This
 * checks the spelling; a device that is missing is reported by the call that needs it. */
ISOSLAB_API isoslab_status isoslab_set_device(isoslab_context *context, const char *device);
/* Bytes on each device, the resident volume included. 0 is automatic. */
ISOSLAB_API void isoslab_set_device_budget(isoslab_context *context, uint64_t bytes);
/* Bytes of working memory and idle pooled buffers, not the input or the mesh. 0 is automatic. */
ISOSLAB_API void isoslab_set_host_budget(isoslab_context *context, uint64_t bytes);
/* The host budget that a call would get now. */
ISOSLAB_API uint64_t isoslab_host_budget(const isoslab_context *context);
/* 0 is every core that the process may use, shared among the node's MPI ranks. */
ISOSLAB_API isoslab_status isoslab_set_threads(isoslab_context *context, int thread_count);
/* The number of threads that a call would get now. */
ISOSLAB_API int isoslab_thread_count(const isoslab_context *context);
ISOSLAB_API void isoslab_set_progress(isoslab_context *context, isoslab_progress_fn progress,
                                      void *user);
/* Waits for the device after each stage, so that the report's stage times are real. Slower. */
ISOSLAB_API void isoslab_set_profiling(isoslab_context *context, int enabled);

/* Opens the chosen devices now, so that the next call does not pay for it. Optional. Only the
 * contours' kernels are loaded; OpenCL compiles the others on first use. */
ISOSLAB_API isoslab_status isoslab_open_devices(isoslab_context *context);
/* Frees working memory, idle pooled buffers, and resident input that no other context keeps. */
ISOSLAB_API void isoslab_release_memory(isoslab_context *context);

/* Both describe the latest call and are "" when there is nothing to say. */
ISOSLAB_API const char *isoslab_error(const isoslab_context *context);
ISOSLAB_API const char *isoslab_warning(const isoslab_context *context);

typedef struct isoslab_report {
  const char *device; /* what did the work: "cpu", "cuda:0", "cuda:0,cuda:1" */
  uint64_t point_count;
  uint64_t triangle_count;
  uint64_t slab_count;
  uint64_t peak_device_bytes; /* on any one device */
  uint64_t peak_host_bytes;   /* what the host budget covers */
  uint64_t uploaded_bytes;    /* of input; 0 when it was resident */
  double total_seconds;
  double open_seconds; /* device start-up */
  /* Stages, measured only under isoslab_set_profiling(). */
  double upload_seconds;
  double classify_seconds;
  double count_seconds; /* with the scan */
  double emit_seconds;
  double download_seconds;
  double finish_seconds; /* offsets, scalars and reordering on the host */
  /* After ISOSLAB_ERROR_BUDGET, the smallest budgets that work; 0 for one that was enough. */
  uint64_t needed_host_bytes;
  uint64_t needed_device_bytes;
  uint64_t skipped_cell_count;      /* see isoslab_unstructured.skip_other_cells */
  double cut_seconds, weld_seconds; /* an unstructured grid's stages between count and emit */
  /* These three are 0 unless a mesh was smoothed or simplified; see isoslab_finish.h. No place of
   * it is further than error_bound from the surface that was simplified, nor the other way round.
   * That is in the units of the option `simplify`. */
  double error_bound;
  uint64_t point_count_before, triangle_count_before;
} isoslab_report;

/* Describes the latest call, failed or not. Valid until the next one. */
ISOSLAB_API const isoslab_report *isoslab_last_report(const isoslab_context *context);

/* ---- Volumes ---- */

/* Tuples of interleaved components, one tuple for each sample or cell, x fastest. */
typedef struct isoslab_array {
  size_t struct_size;
  const void *data;
  isoslab_type type;
  int component_count;
  int nearest;          /* take the nearer sample's tuple instead of blending: for labels and ids */
  uint64_t tuple_count; /* an unstructured grid checks it; a volume does not read it */
} isoslab_array;

static inline isoslab_array isoslab_array_defaults(void) {
  isoslab_array array;
  memset(&array, 0, sizeof array);
  array.struct_size = sizeof array;
  array.component_count = 1;
  return array;
}

/* Bits of point_flags and cell_flags. They have the values of VTK's ghost arrays. */
enum {
  ISOSLAB_POINT_HIDDEN = 2,   /* hides every cell around the sample */
  ISOSLAB_CELL_DUPLICATE = 1, /* another piece emits this cell; it still shapes normals */
  ISOSLAB_CELL_REFINED = 8,   /* as hidden */
  ISOSLAB_CELL_HIDDEN = 32
};

/* Stores slice_count packed slices of one component at `samples`. It is called from one thread at
 * a time, which may not be the caller's, in rising order and ahead of the devices. A slice is asked
 * for once, unless "auto" has to start again after a GPU failed. Any status but ISOSLAB_OK ends the
 * job with that status. */
typedef isoslab_status (*isoslab_read_fn)(void *user, int64_t first_slice, int64_t slice_count,
                                          void *samples);

/* Names the contents of an input. A context keeps its latest one on its GPU, if it fits the budget,
 * and no context uploads it again while one keeps it. Take a new handle whenever the contents
 * change. 0 keeps nothing, and neither does a volume with a read function. */
typedef uint64_t isoslab_handle;
ISOSLAB_API isoslab_handle isoslab_new_handle(void);

/* Sample (i, j, k) lies at origin + direction * (spacing * (start + (i, j, k))). */
typedef struct isoslab_volume {
  size_t struct_size;
  const void *samples;  /* x fastest, components interleaved; NULL if `read` is given */
  isoslab_read_fn read; /* for volumes that are not in memory; no flags or arrays with it */
  void *read_user;
  isoslab_handle handle;
  isoslab_type type;
  int component_count;
  int component;
  int64_t dims[3]; /* an axis shorter than 2 has no cells and gives an empty mesh */
  int64_t start[3];
  /* If this is a piece of a larger volume, that volume's extent; whole_dims is zero otherwise.
   * Pieces of one volume agree on precision and on every bit of a shared point. */
  int64_t whole_start[3];
  int64_t whole_dims[3];
  double origin[3];
  double spacing[3];
  double direction[9];               /* row-major */
  const uint8_t *point_flags;        /* may be NULL */
  const uint8_t *cell_flags;         /* may be NULL */
  const isoslab_array *point_arrays; /* interpolated onto the mesh's points */
  size_t point_array_count;
  const isoslab_array *cell_arrays; /* copied onto its triangles */
  size_t cell_array_count;
  /* Grids that are not images give their positions here, instead of origin, spacing and direction,
   * and cannot use `read`. A rectilinear grid has dims[a] values in coordinates[a]. A curvilinear
   * one has x, y and z for each sample in `positions`. Automatic precision is position_type. */
  const void *coordinates[3];
  const void *positions;
  isoslab_type position_type; /* ISOSLAB_FLOAT32 or ISOSLAB_FLOAT64 */
  /* May be NULL. Steps that an image's samples go through first; see isoslab/prepare.h. */
  const struct isoslab_preparation *preparation;
  /* `samples` is memory of the CUDA device that the context is set to by name, and has one
   * component. All other pointers are still the host's. Labels do not take it. */
  int is_on_device;
} isoslab_volume;

static inline isoslab_volume isoslab_volume_defaults(void) {
  isoslab_volume volume;
  memset(&volume, 0, sizeof volume);
  volume.struct_size = sizeof volume;
  volume.component_count = 1;
  volume.spacing[0] = volume.spacing[1] = volume.spacing[2] = 1.0;
  volume.direction[0] = volume.direction[4] = volume.direction[8] = 1.0;
  volume.position_type = ISOSLAB_FLOAT32;
  return volume;
}

/* ---- Meshes ---- */

/* Arrays that were not asked for, or would be empty, are NULL. To keep an array beyond
 * isoslab_mesh_destroy(), set its member to NULL and release it later with isoslab_free(). */
typedef struct isoslab_mesh {
  uint64_t point_count;
  uint64_t triangle_count;
  isoslab_type point_type; /* ISOSLAB_FLOAT32 or ISOSLAB_FLOAT64 */
  isoslab_type index_type; /* ISOSLAB_INT32, or ISOSLAB_INT64 once ids or offsets need it */
  void *points;            /* 3 a point */
  float *normals;          /* 3 a point, unit length, towards lower values */
  float *gradients;        /* 3 a point */
  void *scalars;           /* each point's isovalue, cast to the input's type */
  void *triangles;         /* 3 point ids a triangle */
  void *offsets;           /* 0, 3, 6, ...: triangle_count + 1 of index_type */
  void **point_arrays;     /* one for each of the input's, with its type and components */
  size_t point_array_count;
  void **cell_arrays;
  size_t cell_array_count;
  int32_t *labels; /* each triangle's label, under by_label, if all labels fit */
  /* NULL, or the device that the arrays are on. Only isoslab_mesh_destroy() releases those, and it
   * leaves the caller's own buffers alone. */
  const char *device;
  int64_t *wide_labels; /* instead of `labels` if one does not fit; unsigned for uint64 samples */
  /* NULL unless the options have a view. To keep them, set this to NULL and release them later with
   * isoslab_images_destroy(). */
  struct isoslab_images *images;
} isoslab_mesh;

/* Under with_ranges, gives for one of a contour's arrays, such as mesh->points, the least and the
 * greatest of each component, and then of the tuples' lengths. They live as long as the mesh, also
 * if the array has been taken from it. Gives NULL for triangles and offsets, for an array that is
 * empty or not finite throughout, and for what a GPU without float64 has made. Not for pieces. */
ISOSLAB_API const double *isoslab_mesh_ranges(const isoslab_mesh *mesh, const void *array);

/* Accepts NULL. */
ISOSLAB_API void isoslab_mesh_destroy(isoslab_mesh *mesh);
/* Releases one array of a mesh, on any thread and at any time, even after its context is gone.
 * Also accepts NULL and memory from malloc(), which VTK passes after it has resized an array. */
ISOSLAB_API void isoslab_free(void *array);

/* ---- Contouring ---- */

typedef enum isoslab_method {
  ISOSLAB_MARCHING_CUBES = 0,
  ISOSLAB_MARCHING_TETRAHEDRA = 1
} isoslab_method;

typedef enum isoslab_normals {
  ISOSLAB_NORMALS_GRADIENT = 0, /* interpolated central differences */
  ISOSLAB_NORMALS_NONE = 1,
  ISOSLAB_NORMALS_FACES = 2 /* the average of the adjacent triangles' unit normals */
} isoslab_normals;

typedef enum isoslab_precision {
  ISOSLAB_PRECISION_AUTO = 0, /* float, or double when float could not separate the samples */
  ISOSLAB_PRECISION_FLOAT = 1,
  ISOSLAB_PRECISION_DOUBLE = 2
} isoslab_precision;

/* Which phase to close, where it meets the volume's faces or cells that emit nothing. */
typedef enum isoslab_cap {
  ISOSLAB_CAP_NONE = 0,
  ISOSLAB_CAP_ABOVE = 1, /* the samples that are >= the isovalue */
  ISOSLAB_CAP_BELOW = 2  /* the others; winding and normals then point to higher values */
} isoslab_cap;

/* Receives the surface of isovalue number `surface` in pieces, each with either points or
 * triangles, valid during the call. A surface's points come in order and so do its triangles;
 * surfaces interleave. Point ids count from the surface's own first point, and may name points that
 * are still to come, up to one slice ahead. index_type can widen from one piece to the next. Calls
 * never overlap, but may come from any thread. Any status but ISOSLAB_OK ends the job with that
 * status. If the job fails, the pieces so far are not a whole mesh: discard them. */
typedef isoslab_status (*isoslab_write_fn)(void *user, size_t surface, const isoslab_mesh *piece);

/* The caller's memory on a CUDA device, with sizes in bytes. If one is too small, the call fails
 * with ISOSLAB_ERROR_MEMORY and the report holds the mesh's counts. */
typedef struct isoslab_device_buffers {
  size_t struct_size;
  void *points, *normals, *gradients, *triangles; /* as in isoslab_mesh; NULL if not asked for */
  uint64_t points_size, normals_size, gradients_size, triangles_size;
} isoslab_device_buffers;

static inline isoslab_device_buffers isoslab_device_buffers_defaults(void) {
  isoslab_device_buffers buffers;
  memset(&buffers, 0, sizeof buffers);
  buffers.struct_size = sizeof buffers;
  return buffers;
}

typedef struct isoslab_contour_options {
  size_t struct_size;
  const double *isovalues; /* a sample is inside when it is >= the isovalue */
  size_t isovalue_count;
  isoslab_method method;
  isoslab_normals normals;
  isoslab_precision precision;
  int with_gradients;
  int with_scalars;
  int with_offsets;
  int wide_indices;           /* ISOSLAB_INT64 ids however small the mesh */
  int count_only;             /* the mesh has counts and no arrays */
  uint64_t slices_per_slab;   /* at most this many cell layers a slab; 0 is automatic */
  uint64_t maximum_triangles; /* 0 is no limit */
  isoslab_write_fn write;     /* takes the mesh in pieces; the result has counts and no arrays */
  void *write_user;

  /* An unstructured grid takes none of what follows. */
  /* A piece of a volume is closed only at the whole's faces, so that the pieces' meshes together
   * are closed. */
  isoslab_cap cap;
  /* These two keep some components of the phase that `cap` names, or without caps of the one
   * above: the largest, or those with at least so many samples. Each surface has its own. They need
   * a whole image, and so does by_label. */
  int largest_component;
  uint64_t smallest_component_size;
  /* How the samples of a component, a capped phase or a label are joined: 6 (also 0) or 26. */
  int connectivity;
  /* The isovalues are labels, which are whole numbers. Each gets a closed surface around the
   * samples that equal it, whatever `cap` is. No isovalues stand for the list that
   * isoslab_list_labels() gives. A preparation's filters smooth each label by itself. */
  int by_label;

  /* Leaves the mesh on the CUDA device that the context is set to by name: in device_buffers if
   * they are given, else in new memory, which no budget covers. It is complete when the call
   * returns. It has no scalars, offsets, labels or other arrays, and isoslab_contour() alone makes
   * it. */
  int keep_on_device;
  const isoslab_device_buffers *device_buffers;

  /* May be NULL. Under by_label, isovalue_count labels that replace `isovalues`, since a double
   * cannot hold every 64-bit integer. They are unsigned for uint64 samples. */
  const int64_t *wide_labels;

  /* Finds the ranges of the mesh's arrays, and so its bounds, while they are made; see
   * isoslab_mesh_ranges(). An unstructured grid takes this too. A mesh that is only counted or goes
   * to a write function has no arrays, and so no ranges. */
  int with_ranges;

  /* An unstructured grid takes these two as well; see isoslab_draw.h. */
  /* May be NULL. Draws the mesh into its `images` as it is made, on the first of the context's
   * devices, also if it is only counted or goes to a write function. That needs working memory for
   * the mesh of one cell layer, or of one isovalue of an unstructured grid. If a layer is denser
   * than was planned for, the job starts again, and a read function is asked for its slices again.
   */
  const struct isoslab_view *view;
  /* If not 0, a new handle. A GPU then keeps a copy of the points, normals and triangles under it,
   * so that any context draws them without an upload. The copy takes only what the device budget
   * has to spare, and lasts until the context's next contour or drawing, or until the memory is
   * needed. */
  isoslab_handle mesh_handle;

  /* Slices any grid: the value at a point p is dot(plane_normal, p - plane_origin), in double, and
   * the isovalues are offsets of the plane. The input needs no samples, and its handle names the
   * rest of it. Points keep no margin from their edges' ends. The mesh has no normals, gradients or
   * scalars, and there are no caps, components, labels or preparation. */
  int by_plane;
  double plane_origin[3], plane_normal[3];

  /* Finishing, in the order of these members; isoslab_finish.h has its guarantees. Lengths are in
   * voxels, which is the smallest spacing, or for any grid but an image in its positions' units. */
  /* Drops the shells that float inside the phase that `cap` names, or without caps inside the one
   * above, or inside a label. It needs a whole image. */
  int fill_cavities;
  /* The mesh gets one more cell array, after the input's: each triangle's isoslab_patch as uint8;
   * see isoslab_patches.h. */
  int with_patches;
  int smooth_steps; /* from 0 to ISOSLAB_MAX_SMOOTH_STEPS */
  double simplify;  /* the largest distance that simplifying may add; 0 does not simplify */
  /* If not 0, simplifies until there are at most so many, and fails with
   * ISOSLAB_ERROR_TOO_MANY_TRIANGLES if that takes a distance beyond a `simplify` that is not 0, or
   * a change of the topology. */
  uint64_t target_triangles;
} isoslab_contour_options;

static inline isoslab_contour_options isoslab_contour_defaults(void) {
  isoslab_contour_options options;
  memset(&options, 0, sizeof options);
  options.struct_size = sizeof options;
  return options;
}

/* Gives a welded mesh: points ordered by sample and then axis, triangles by cell, and one surface
 * after another. *mesh is NULL after a failure. */
ISOSLAB_API isoslab_status isoslab_contour(isoslab_context *context, const isoslab_volume *volume,
                                           const isoslab_contour_options *options,
                                           isoslab_mesh **mesh);

/* The values other than 0 that a whole image holds within its preparation's crop, in rising order.
 * Fails if one is no label, or there are more than ISOSLAB_MAX_ISOVALUES. Release *labels with
 * isoslab_free(). */
ISOSLAB_API isoslab_status isoslab_list_labels(isoslab_context *context,
                                               const isoslab_volume *volume, double **labels,
                                               size_t *label_count);
/* The same list as wide_labels takes it, which also holds labels beyond 2^53. */
ISOSLAB_API isoslab_status isoslab_list_wide_labels(isoslab_context *context,
                                                    const isoslab_volume *volume, int64_t **labels,
                                                    size_t *label_count);

/* The same mesh from a volume that the caller obtains part by part along z. The context serves
 * nothing else from begin to end; the report covers all parts. It takes caps, but no preparation,
 * components or labels. */
typedef struct isoslab_contour_stream isoslab_contour_stream;

/* The volume has layer_count cell layers, from z index first_layer on. */
ISOSLAB_API isoslab_status isoslab_contour_begin(isoslab_context *context,
                                                 const isoslab_contour_options *options,
                                                 int64_t first_layer, int64_t layer_count,
                                                 isoslab_contour_stream **stream);
/* Contours the next layer_count layers. For layers a to b - 1, `part` must hold slices a - 1 to
 * b + 1; more do no harm. Slices outside the job's own layers only shape normals, and may be
 * missing. The part must give whole_dims unless it is the whole volume, and match the first part in
 * all but its z range and pointers. It is not read after the call returns. */
ISOSLAB_API isoslab_status isoslab_contour_add(isoslab_contour_stream *stream,
                                               const isoslab_volume *part, int64_t layer_count);
/* Always frees the stream. Fails if a part failed or layers are missing. With mesh == NULL it
 * abandons the job. */
ISOSLAB_API isoslab_status isoslab_contour_end(isoslab_contour_stream *stream, isoslab_mesh **mesh);

/* ---- Unstructured grids ---- */

/* The cells that Isoslab contours, with VTK's codes and VTK's order of corners. */
enum {
  ISOSLAB_CELL_TETRAHEDRON = 10,
  ISOSLAB_CELL_VOXEL = 11,
  ISOSLAB_CELL_HEXAHEDRON = 12,
  ISOSLAB_CELL_WEDGE = 13,
  ISOSLAB_CELL_PYRAMID = 14,
  ISOSLAB_CELL_PENTAGONAL_PRISM = 15,
  ISOSLAB_CELL_HEXAGONAL_PRISM = 16,
  ISOSLAB_CELL_QUADRATIC_TETRAHEDRON = 24,
  ISOSLAB_CELL_QUADRATIC_HEXAHEDRON = 25,
  ISOSLAB_CELL_QUADRATIC_WEDGE = 26,
  ISOSLAB_CELL_QUADRATIC_PYRAMID = 27,
  ISOSLAB_CELL_TRIQUADRATIC_HEXAHEDRON = 29,
  ISOSLAB_CELL_QUADRATIC_LINEAR_WEDGE = 31,
  ISOSLAB_CELL_BIQUADRATIC_QUADRATIC_WEDGE = 32,
  ISOSLAB_CELL_BIQUADRATIC_QUADRATIC_HEXAHEDRON = 33,
  ISOSLAB_CELL_TRIQUADRATIC_PYRAMID = 37,
  ISOSLAB_CELL_POLYHEDRON = 42
};

ISOSLAB_API int isoslab_contours_cell_type(int type);

/* Lists of ids, as in a vtkCellArray: list i has the ids from offsets[i] up to offsets[i + 1]. */
typedef struct isoslab_id_lists {
  uint64_t list_count;
  const void *ids;
  uint64_t id_count;
  const void *offsets;     /* list_count + 1 of them, or NULL if all lists are equally long */
  isoslab_type index_type; /* of both: ISOSLAB_INT32 or ISOSLAB_INT64 */
} isoslab_id_lists;

/* The arrays of a vtkUnstructuredGrid, as they are. Each comes with its own length, and the call
 * fails if that does not suit point_count or cell_count. */
typedef struct isoslab_unstructured {
  size_t struct_size;
  /* Names all but the samples and the arrays: positions, cells and flags. While it stays the same,
   * a device keeps them, and a new samples_handle uploads the samples alone. */
  isoslab_handle handle;
  isoslab_handle samples_handle;

  uint64_t point_count;
  const void *positions;      /* x, y and z for each point */
  isoslab_type position_type; /* ISOSLAB_FLOAT32 or ISOSLAB_FLOAT64; the automatic precision */

  uint64_t cell_count;
  const void *connectivity; /* cell i has the point ids from offsets[i] up to offsets[i + 1] */
  uint64_t connectivity_count;
  const void *offsets;       /* may be NULL if all cells have the same number of points */
  uint64_t offset_count;     /* cell_count + 1 */
  isoslab_type index_type;   /* of both: ISOSLAB_INT32 or ISOSLAB_INT64 */
  const uint8_t *cell_types; /* NULL if all cells have cell_type */
  uint64_t cell_type_count;
  int cell_type;
  /* A cell of any other type is an error, unless this is set. Then it emits nothing, and the report
   * counts it in skipped_cell_count, at no extra cost. Empty cells (type 0) are just ignored. */
  int skip_other_cells;

  const void *samples;   /* a tuple for each point, components interleaved */
  uint64_t sample_count; /* tuples */
  isoslab_type type;
  int component_count;
  int component;

  const uint8_t *point_flags; /* may be NULL */
  uint64_t point_flag_count;
  const uint8_t *cell_flags; /* may be NULL */
  uint64_t cell_flag_count;
  const isoslab_array *point_arrays; /* interpolated onto the mesh's points */
  size_t point_array_count;
  const isoslab_array *cell_arrays; /* copied onto its triangles */
  size_t cell_array_count;

  /* Sends the cells to a GPU in batches of at most this many, even if all would fit; 0 is
   * automatic.
   */
  uint64_t cells_per_batch;
  /* May be NULL. Marching tetrahedra then chooses diagonals by these instead of the points' own
   * ids, so that pieces of one grid agree on the faces between them. `handle` names them too. */
  const int64_t *global_ids;
  uint64_t global_id_count;

  /* The faces of polyhedra, each in either winding, in one of VTK's two layouts. `handle` names
   * them too. From VTK 9.4 on there are two sets of lists. */
  isoslab_id_lists faces;      /* the point ids of each face */
  isoslab_id_lists cell_faces; /* the faces of each cell; only those of polyhedra are read */
  /* Before that, a polyhedron's location is where the stream has its number of faces, and then each
   * face's number of points and their ids. These are read if face_stream is not NULL. */
  const int64_t *face_stream;
  uint64_t face_stream_count;
  const int64_t *face_locations; /* one for each cell */
  uint64_t face_location_count;
} isoslab_unstructured;

static inline isoslab_unstructured isoslab_unstructured_defaults(void) {
  isoslab_unstructured grid;
  memset(&grid, 0, sizeof grid);
  grid.struct_size = sizeof grid;
  grid.position_type = grid.type = ISOSLAB_FLOAT32;
  grid.index_type = ISOSLAB_INT64;
  grid.cell_type = ISOSLAB_CELL_TETRAHEDRON;
  grid.component_count = 1;
  return grid;
}

/* Gives a welded mesh with one point for each crossed edge. Points are ordered by the id of their
 * edge's inside end and then of its outside end, triangles by cell, and one surface follows
 * another. Normals always come from faces, and slices_per_slab is not used. A bad cell fails the
 * call with ISOSLAB_ERROR_ARGUMENT, and the message names the first. *mesh is NULL after a failure.
 */
ISOSLAB_API isoslab_status isoslab_contour_unstructured(isoslab_context *context,
                                                        const isoslab_unstructured *grid,
                                                        const isoslab_contour_options *options,
                                                        isoslab_mesh **mesh);

#ifdef __cplusplus
}
#endif

#include "isoslab/depth.h"
#include "isoslab/distance.h"
#include "isoslab/grid.h"
#include "isoslab/measure.h"
#include "isoslab/paths.h"
#include "isoslab/prepare.h"
#include "isoslab/ranks.h"
#include "isoslab/summaries.h"
#include "isoslab/winding.h"

#endif
