/* One run of isoslab_flow(). docs/flow-method.md explains the method.
 *
 * The host numbers the pores and builds the coarse levels, once for all axes. The solvers are
 * written once, as series of operations that run on the job's device.
 *
 * A failure sticks in job->fault. Whatever returns nothing then keeps in step with the other ranks
 * but does no work, and the next function that returns a status tells them all. */
#ifndef ISOSLAB_FLOW_JOB_H
#define ISOSLAB_FLOW_JOB_H

#include "flow/operations.h"
#include "isoslab_flow.h"
#include "runtime/calls.h"
#include "runtime/planner.h"
#include "runtime/system.h"

/* The shares of the progress that reading takes, and of the rest that building the levels does. */
#define FLOW_READING_PROGRESS 0.05
#define FLOW_BUILDING_PROGRESS 0.05

#define FLOW_MOST_LEVELS 32
/* No level from this one on is split among ranks. */
#define FLOW_MOST_SPLIT_LEVELS 5

/* It may have a copy on the host, on the GPU, or both. */
typedef struct flow_array {
  uint64_t size;
  void *host;
  isoslab_block *block;
  isoslab_device_array *device;
} flow_array;

/* Level 0 has the voxels. A node of the next is a connected part of 2 x 2 x 2 blocks of this one.
 * Blocks are coloured like a chessboard, so that every edge joins a red node to a black one. The
 * red nodes come first, layer by layer along z, and then the black ones, `half` further on. A rank
 * holds its own layers and one more on either side, or else the whole level. */
typedef struct flow_level {
  int64_t layer_count, first, end; /* the last two bound this rank's own layers */
  bool is_whole;
  int32_t half;
  flow_array starts;  /* int32: each layer's first red node; those not held are empty */
  flow_array places;  /* uint32: x | y << x_bits, of a voxel in the node */
  flow_array parents; /* int32: 0 for a component that is complete at this level */

  /* Coarse levels only. */
  flow_array reach; /* uint8: a bit for each face of the image that the node's component touches */
  flow_array rows, edges, weights, child_rows, children;
  flow_array ground, start_factors; /* for the present axis */
  flow_array rhs, x;
} flow_level;

/* A bit for each pore voxel of the slices that this rank needs. It is refined along x alone. */
typedef struct flow_mask {
  flow_array bits;
  uint64_t row_words;
  int64_t first_slice, end_slice;
  /* Before refining. The corners are those of each slice. */
  uint64_t pore_count, counted_count, corner_pore_count, corner_counted_count;
} flow_mask;

typedef struct flow_job {
  isoslab_calls calls;
  isoslab_context *context;
  isoslab_fault *fault;
  isoslab_volume volume, image; /* the second is the prepared one, without samples */
  isoslab_preparation fitted;
  isoslab_flow_options options;
  isoslab_ranks ranks;
  bool is_over;          /* all ranks know of the failure */
  isoslab_fault verdict; /* a failure that another attempt cannot mend */
  uint64_t needed_host_bytes;
  isoslab_flow_result *result;

  int axes, refine[3];
  int64_t dims[3];                /* after refining */
  int64_t first_slice, end_slice; /* this rank's, before refining */
  int split_levels;               /* at most so many are split among the ranks */
  int x_bits;
  double unit;         /* the finest spacing after refining */
  flow_step constants; /* its slopes and weights */
  flow_mask mask;

  isoslab_worker *worker;
  isoslab_gpu *gpu; /* NULL on the host */
  isoslab_simd simd;
  uint64_t host_bytes, foreseen_bytes;
  bool is_built;

  int level_count, dense_level;
  flow_level levels[FLOW_MOST_LEVELS];
  flow_array links; /* int32: six planes, with each voxel's neighbour on that side */
  flow_array faces, walls, inverse, matrix;
  flow_array slice_starts, group_sums, slice_sums;
  flow_array potential, scalars[3], residual, velocities[2][3];
  flow_array solution[3], directions[2][4];  /* for fields */
  flow_array staging, sets, messages, words; /* on the host alone */

  int axis; /* that is being solved */
  double progress_from, progress_to;
  double cycle_quality; /* the least eigenvalue of the preconditioned Laplacian, as far as seen */
} flow_job;

static inline int64_t flow_node_count(const flow_level *level) {
  return 2 * (int64_t)level->half;
}

static inline int32_t flow_layer_start(const flow_level *level, int64_t layer) {
  return ((const int32_t *)level->starts.host)[isoslab_min(layer, level->layer_count)];
}

/* Runs over the nodes of the layers from `first` up to `end`, in rising order. */
#define FLOW_FOR_NODES(node, level, first, end)                                                    \
  for (int32_t base = 0, begin = flow_layer_start(level, first),                                   \
               stop = flow_layer_start(level, end);                                                \
       base <= (level)->half; base += (level)->half)                                               \
    for (int32_t(node) = base + begin; (node) < base + stop; (node)++)

/* At the top levels most nodes would be scraps that a block's face has cut off. There, one that has
 * a single neighbour joins that neighbour's parent, in whichever block that lies. */
static inline bool flow_adopts_scraps(int level) {
  return level > FLOW_MOST_SPLIT_LEVELS;
}

static inline bool flow_has_axis(const flow_job *job, int axis) {
  return job->image.dims[axis] > 1;
}

/* Of a voxel in slice z. It is dims[axis] for a phantom beyond that face. */
static inline int64_t flow_coordinate(const flow_job *job, uint32_t place, int64_t z, int axis) {
  return axis == 0 ? place & ((1U << job->x_bits) - 1) : axis == 1 ? place >> job->x_bits : z;
}

static inline int flow_parts_per_voxel(const flow_job *job) {
  return job->refine[0] * job->refine[1] * job->refine[2];
}

/* Of all ranks, after refining. */
static inline uint64_t flow_pore_count(const flow_job *job) {
  return job->mask.pore_count * flow_parts_per_voxel(job);
}

/* Both indices are those before refining. */
static inline uint64_t *flow_mask_row(const flow_job *job, int64_t y, int64_t z) {
  const flow_mask *mask = &job->mask;
  return (uint64_t *)mask->bits.host +
         ((z - mask->first_slice) * job->image.dims[1] + y) * mask->row_words;
}

static inline const int32_t *flow_links(const flow_job *job, int side) {
  return (const int32_t *)job->links.host + side * flow_node_count(job->levels);
}

/* The side along this axis on which a voxel faces the next block. */
static inline int flow_outer_side(const flow_job *job, uint32_t place, bool is_upper, int axis) {
  return 2 * axis + (int)(flow_coordinate(job, place, is_upper, axis) & 1);
}

static inline bool flow_has_stokes(const flow_job *job) {
  return job->options.only != ISOSLAB_FLOW_CONDUCTION;
}

static inline bool flow_wants_stokes_fields(const flow_job *job, int axis) {
  return job->options.velocity[axis] || job->options.pressure[axis];
}

/* ---- input.c ---- */

/* Checks the arguments, and fills in the job as far as its mask. */
isoslab_status flow_describe(flow_job *job, const isoslab_volume *volume,
                             const isoslab_flow_options *options);

/* A plug that was cut out beforehand shows only once it is read, by corners that do not count. */
isoslab_status flow_choose_axes(flow_job *job, bool lacks_corners);

/* ---- mask.c ---- */

isoslab_status flow_read_mask(flow_job *job);
/* Warns of a round plug without a cylinder. It stands within a call. */
isoslab_status flow_warn_of_plug(flow_job *job);

/* ---- ranks.c ---- */

/* Fails on all ranks if any has failed. */
isoslab_status flow_agree(flow_job *job);
/* These replace each value by its sum or its minimum over the ranks. */
void flow_add_up(flow_job *job, int64_t *values, size_t count);
void flow_take_least(flow_job *job, int64_t *values, size_t count);
isoslab_status flow_check_ranks(flow_job *job);

typedef enum flow_colours { FLOW_RED = 1, FLOW_BLACK = 2, FLOW_BOTH = 3 } flow_colours;
/* Fetches the layers next to this rank's own, for the host's copy or for the operations. */
void flow_exchange_on_host(flow_job *job, const flow_level *level, flow_array *array,
                           size_t element_size);
void flow_exchange(flow_job *job, const flow_level *level, flow_array *array, flow_colours colours);
/* At the first whole level, each rank makes a part of an array and leaves the rest zero. This joins
 * the host's copies, and does nothing at other levels. */
void flow_join(flow_job *job, const flow_level *level, flow_array *array);
static inline bool flow_is_joined(const flow_level *level) {
  return level->is_whole && !level[-1].is_whole;
}

/* ---- memory.c ---- */

/* Allocates the host's copy within the budget, filled with zeros or not. */
void flow_take(flow_job *job, flow_array *array, uint64_t size, bool is_zeroed);
void flow_zero_on_host(flow_job *job, flow_array *array);
void flow_drop(flow_job *job, flow_array *array);
/* A generous estimate of all that the job will take on the host, if it has so many voxels. */
uint64_t flow_foresee_bytes(flow_job *job, uint64_t voxel_count);
void flow_refuse_host_budget(flow_job *job, uint64_t bytes, uint64_t *needed_bytes);
/* Gives all that the operations use a place on the job's device. No other rank is involved. */
isoslab_status flow_place(flow_job *job, isoslab_provision *provision);
void flow_unplace(flow_job *job);
void flow_drop_tables(flow_job *job);

/* ---- device.c ---- */

#define FLOW_ENUMERATOR(name, array_count, has_sum) FLOW_DO_##name,
typedef enum flow_operation { FLOW_OPERATIONS(FLOW_ENUMERATOR) } flow_operation;

/* For this rank's own nodes. The caller sets the factors and the axis. */
flow_step flow_step_over(const flow_job *job, const flow_level *level, flow_colours colours);
flow_step flow_voxel_step(const flow_job *job, double a, double b, double c);
void flow_run(flow_job *job, flow_operation operation, flow_step step, flow_array *const *arrays);
#define FLOW_RUN(job, name, step, ...)                                                             \
  flow_run(job, FLOW_DO_##name, step, (flow_array *const[FLOW_MOST_ARRAYS]){__VA_ARGS__})
/* Zeroes all of a vector, also the neighbouring ranks' layers. */
void flow_zero(flow_job *job, flow_array *vector);
/* The sum of the latest operation on all voxels, over all ranks. */
isoslab_status flow_total(flow_job *job, double *total);

/* These copy bytes between the host and an array on the GPU. */
void flow_upload(flow_job *job, flow_array *array, uint64_t offset, const void *from,
                 uint64_t size);
void flow_download(flow_job *job, flow_array *array, uint64_t offset, void *to, uint64_t size);
/* Brings the GPU's copy up to date with the host's, if there is one. */
void flow_publish(flow_job *job, flow_array *array);
/* Gives a vector in host memory, until the next is asked for. */
float *flow_view(flow_job *job, flow_array *vector);

/* Calls `body` for each of the layers, on all threads. */
typedef void (*flow_layer_fn)(flow_job *job, int level, int64_t layer, void *user);
void flow_for_layers(flow_job *job, int level, int64_t first, int64_t end, flow_layer_fn body,
                     void *user);
/* The same for the layers of a coarse level that stand on this rank's own layers of the finer.
 * Where a node may have children in other layers, one thread takes them in order. */
void flow_for_made_layers(flow_job *job, int level, flow_layer_fn body, void *user);
/* Reports a fraction of the present stage. */
void flow_progress(flow_job *job, double fraction);

/* ---- loops.c ---- */

void flow_run_on_host(const flow_job *job, flow_operation operation, const flow_step *step,
                      void *const *arrays);
void flow_sum_slices_on_host(const flow_job *job);

/* ---- voxels.c, levels.c, first_level.c and ends.c ---- */

/* Sets a level's starts and its half from job->words, which has the nodes of each colour in the
 * layers that this rank has counted, and else zeros. */
isoslab_status flow_lay_out(flow_job *job, int index);
isoslab_status flow_number_voxels(flow_job *job);
isoslab_status flow_build_levels(flow_job *job);
/* Level 1's rows start with a place for each side. These two are for flow_for_made_layers(). The
 * first counts further places in the level's `rows`, and takes six zeroed int32 for each node. */
void flow_count_further_edges(flow_job *job, int level, int64_t layer, void *first_targets);
void flow_fill_first_rows(flow_job *job, int level, int64_t layer, void *unused);
void flow_find_reach(flow_job *job);
/* Opens the end faces of job->axis, and sets the potential to fall evenly between them. Gives the
 * number of voxels that take part. */
isoslab_status flow_open_ends(flow_job *job, int64_t *voxel_count);

/* ---- The solvers ---- */

/* One multigrid cycle from zero. It leaves the neighbouring ranks' layers of `x` up to date. */
void flow_cycle(flow_job *job, flow_array *rhs, flow_array *x);
/* Solves for job->potential, and gives the conductance. */
isoslab_status flow_solve_conduction(flow_job *job, double *conductance, int *iteration_count);
/* Makes the velocities conserve mass, by the gradient of a potential that it leaves in `scratch`.
 * `square` is about their squared norm. */
isoslab_status flow_remove_inflow(flow_job *job, flow_array velocity[3], flow_array *scratch,
                                  double square);
/* Adds a pressure's force along one axis to the velocities. flow_total() then gives their square.
 */
void flow_add_force(flow_job *job, flow_array *pressure, float inlet, int axis,
                    flow_array *velocity);

typedef struct flow_stokes_outcome {
  int iteration_count;
  double *fluxes; /* the estimate after each iteration, for the caller to free() */
} flow_stokes_outcome;

/* Starts from the potential. With fields, it turns that into the pressure, and leaves the
 * velocities in job->solution, as they are at the viscosity flow_viscosity(). */
isoslab_status flow_solve_stokes(flow_job *job, flow_stokes_outcome *outcome);
float flow_viscosity(const flow_job *job);
/* What that takes on the host besides job->sets. */
uint64_t flow_throat_bytes(const flow_job *job);
isoslab_status flow_find_critical_diameter(flow_job *job, double *diameter);

/* ---- convergence.c ---- */

/* A column of an upper triangular matrix: its diagonal element and the two above that. */
typedef struct flow_column {
  double diagonal, above, top;
} flow_column;

/* Replaces `x` by the solution of R x = x. */
void flow_substitute(const flow_column *columns, int count, double *x);
/* Approaches R's least singular value from above. `x` is a first guess at its vector. */
double flow_least_singular_value(const flow_column *columns, int count, double *x);
/* Reports how far an error has fallen from its first value towards its goal. */
void flow_show_convergence(flow_job *job, double first, double error, double goal);
int flow_iteration_limit(const flow_job *job);
isoslab_status flow_fail_to_converge(flow_job *job, const char *problem, int iteration_count);

/* ---- fields.c ---- */

/* These fill the caller's arrays for job->axis. Each accepts NULL. */
void flow_store_scalars(flow_job *job, flow_array *vector, double scale, float *field);
void flow_store_velocity(flow_job *job, float *field);
void flow_store_zeros(flow_job *job, float *field, int component_count);

#endif
