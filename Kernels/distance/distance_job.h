/* One call of isoslab_distance(), and the steps that it goes through.
 *
 * Indices count from the whole grid's first node. Lengths are in units of the least spacing. */
#ifndef ISOSLAB_DISTANCE_JOB_H
#define ISOSLAB_DISTANCE_JOB_H

#include "distance/level_set.h"
#include "distance/transform.h"
#include "distance/update.h"
#include "runtime/planner.h"
#include "runtime/system.h"

enum {
  ISOSLAB_DISTANCE_WINDOW, /* slices from a read function */
  ISOSLAB_DISTANCE_TOTALS, /* each row's winding beyond its last node */
  ISOSLAB_DISTANCE_TREE,   /* over a mesh that is signed or leaves the grid */
  ISOSLAB_DISTANCE_FACES,  /* this and the next two: see solid.h */
  ISOSLAB_DISTANCE_HALF_EDGES,
  ISOSLAB_DISTANCE_PATCHES,
  ISOSLAB_DISTANCE_GHOSTS,  /* the slices below and above this rank's, and one that arrives */
  ISOSLAB_DISTANCE_NEWS,    /* a byte for each tile that another rank has woken */
  ISOSLAB_DISTANCE_FLAGS,   /* a flag or a key for each tile, or a flag for each slab of a GPU */
  ISOSLAB_DISTANCE_LEVEL,   /* the tiles that are being visited */
  ISOSLAB_DISTANCE_QUEUE,   /* all dirty tiles; see eikonal_queue.c */
  ISOSLAB_DISTANCE_LINES,   /* each thread's lines and sites */
  ISOSLAB_DISTANCE_COLUMNS, /* whole columns along z, from all ranks */
  ISOSLAB_DISTANCE_PACKED   /* this rank's part of another's columns */
};

/* A GPU's buffers. The work buffer holds the sites of the exact transform, or the tiles' flags. */
enum {
  ISOSLAB_FIELD_BUFFER,
  ISOSLAB_SIDES_BUFFER,
  ISOSLAB_WORK_BUFFER,
  ISOSLAB_SPEEDS_BUFFER,
  ISOSLAB_SURVEY_BUFFER
};

typedef struct isoslab_distance_job {
  isoslab_context *context;
  isoslab_distance_options options;
  isoslab_volume volume, speed, inside;
  isoslab_ranks ranks;
  isoslab_distance_report report;

  int64_t dims[3];
  int64_t first_slice, slice_count; /* this rank's */
  uint64_t slice, node_count;       /* nodes in a slice, and on this rank */
  double unit, steps[3];            /* the least spacing, and each axis's over it */
  bool is_signed;
  isoslab_metric metric;
  bool seeds_border; /* the mesh leaves the grid */

  uint32_t *field; /* the caller's floats */
  /* A bit for each node that is inside before `invert`, with room for a slice on each side. */
  uint32_t *sides;
  uint64_t row_words;
  const float *speeds;
  float *own_speeds;
  atomic_bool has_seed, has_side[2];

  isoslab_worker *worker;
  isoslab_provision provision;
  isoslab_simd simd;
  uint64_t thread_count;
  double stage_start;

  int64_t *first_slices; /* of each rank, and the grid's end */
  bool asks_restart;     /* this rank's GPU failed, and it goes on with its CPU */
  bool is_restarting;
  bool is_over;          /* the ranks exchange nothing more */
  isoslab_fault verdict; /* the failure that the ranks have agreed on, if any */
} isoslab_distance_job;

/* Returns a block that the job's needs include. */
static inline void *isoslab_distance_block(const isoslab_distance_job *job, int index) {
  return job->provision.blocks[0][index]->data;
}

/* The field as the GPU's kernels take it. */
static inline void *isoslab_device_field(const isoslab_distance_job *job) {
  return job->options.keep_on_device ? job->field
                                     : job->worker->gpu->buffers[ISOSLAB_FIELD_BUFFER].handle;
}

/* `row` counts from this rank's first, and may lie a slice beyond either end. */
static inline uint32_t *isoslab_row_sides(const isoslab_distance_job *job, int64_t row) {
  return job->sides + (uint64_t)(row + job->dims[1]) * job->row_words;
}

/* Rows for one range of a parallel loop. */
static inline uint64_t isoslab_row_grain(const isoslab_distance_job *job) {
  return isoslab_divide_up(32768, (uint64_t)job->dims[0]);
}

static inline bool isoslab_has_samples(const isoslab_distance_job *job) {
  return job->options.source != ISOSLAB_FROM_POINTS && job->options.source != ISOSLAB_FROM_MESH;
}

/* Sets a flag that many threads may set. Reading it first keeps them from competing for its
 * cache line. */
static inline void isoslab_set_flag(atomic_bool *flag) {
  if (!atomic_load_explicit(flag, memory_order_relaxed))
    atomic_store(flag, true);
}

/* ---- distance.c ---- */

/* Charges the time since the last stage to a member of the report. */
void isoslab_end_distance_stage(isoslab_distance_job *job, double *seconds);

/* ---- input.c ---- */

/* Sets job->ranks first, so that any later failure can be shared. */
isoslab_status isoslab_adopt_distance(isoslab_distance_job *job, const isoslab_volume *volume,
                                      const isoslab_distance_options *options);

/* ---- ranks.c ----
 *
 * Every run of messages starts with isoslab_agree(), and nothing may fail within one. So a rank
 * that fails anywhere else can meet the others there, through isoslab_share_failure(). */

/* Checks that all ranks were given the same job and that their parts make up the grid. */
isoslab_status isoslab_meet_ranks(isoslab_distance_job *job);
/* Takes the minimum of at most two values over all ranks. It gives ISOSLAB_CANCELLED, and records
 * no fault, if job->is_over or job->is_restarting. */
isoslab_status isoslab_agree(isoslab_distance_job *job, int64_t *values, size_t count);
void isoslab_share_failure(isoslab_distance_job *job, const isoslab_fault *fault);
/* Sends to one rank and receives from another. Either half is skipped if its rank is -1 or its
 * size is 0. */
isoslab_status isoslab_exchange(isoslab_distance_job *job, int to_rank, const void *sent,
                                uint64_t sent_size, int from_rank, void *received,
                                uint64_t received_size);

/* ---- field.c ---- */

/* Touches all pages of the field, which destroys its contents. */
void isoslab_touch_field(isoslab_distance_job *job);
/* Resets nodes to unreached, or to walls where the speed is 0. */
void isoslab_blank_nodes(const isoslab_distance_job *job, uint64_t first, uint64_t count);
void isoslab_blank_field(isoslab_distance_job *job);
/* Lowers a node to time + distance / speed and fixes it, unless it is a wall. Any thread may. */
void isoslab_seed_node(isoslab_distance_job *job, uint64_t node, double time, double distance);
/* Turns the solver's values for nodes [first, first + count) into results in the field. */
void isoslab_finish_nodes(const isoslab_distance_job *job, const uint32_t *values, uint64_t first,
                          uint64_t count);
void isoslab_finish_field(isoslab_distance_job *job);

/* ---- samples.c, crossings.c, points.c ---- */

/* Slices [first, end) of a volume. */
typedef struct isoslab_window {
  const char *samples;
  isoslab_type type;
  uint64_t stride; /* in elements */
  int64_t first, end;
} isoslab_window;

ISOSLAB_INLINE double isoslab_window_value(const isoslab_window *window, uint64_t node) {
  return isoslab_value_at(window->samples, window->type, node * window->stride);
}

#define ISOSLAB_LATEST_START 1e30 /* of a seed; later ones could overflow */
#define ISOSLAB_SEEDED 0.15       /* progress */

/* What a volume's values are called, and which ones it may have. */
typedef struct isoslab_node_rule {
  const char *name, *rule;
} isoslab_node_rule;
extern const isoslab_node_rule isoslab_sample_rule, isoslab_speed_rule;
/* `node` counts in the whole grid. */
isoslab_status isoslab_refuse_node(const isoslab_distance_job *job, uint64_t node, double value,
                                   const isoslab_node_rule *rule);

isoslab_level_set isoslab_level_set_in(const isoslab_distance_job *job, isoslab_window window);
uint64_t isoslab_window_size(const isoslab_distance_job *job, isoslab_plan plan);
isoslab_status isoslab_load_speeds(isoslab_distance_job *job);
/* Fills in the sides and, unless the transform is exact, the field. */
isoslab_status isoslab_seed_samples(isoslab_distance_job *job);
/* Seeds the nodes beside the other side in slices [first, end), given those and their neighbours.
 */
void isoslab_seed_crossings(isoslab_distance_job *job, isoslab_window window, int64_t first,
                            int64_t end);
/* Where point `id` lies, in indices. */
void isoslab_locate_point(const isoslab_distance_job *job, uint64_t id, double index[3]);
isoslab_status isoslab_seed_points(isoslab_distance_job *job);

/* ---- in_place.c: the same for a field that stays on the device ---- */

isoslab_status isoslab_check_in_place(isoslab_distance_job *job);
/* Changes the needs of a whole field on a GPU. */
void isoslab_state_in_place_needs(const isoslab_distance_job *job, isoslab_needs *needs);
isoslab_status isoslab_seed_in_place(isoslab_distance_job *job);
void isoslab_finish_in_place(isoslab_distance_job *job);

/* ---- mesh_survey.c, mesh_seeds.c ---- */

isoslab_status isoslab_survey_mesh(isoslab_distance_job *job);
void isoslab_state_mesh_needs(const isoslab_distance_job *job, isoslab_needs *needs);
isoslab_status isoslab_seed_mesh(isoslab_distance_job *job);

/* ---- eikonal.c, exact.c: each takes the seeded field or the sides to the result ---- */

void isoslab_state_eikonal_needs(const isoslab_distance_job *job, isoslab_plan plan,
                                 isoslab_needs *needs);
isoslab_status isoslab_solve_eikonal(isoslab_distance_job *job);

isoslab_status isoslab_choose_metric(isoslab_distance_job *job);
void isoslab_state_exact_needs(const isoslab_distance_job *job, isoslab_plan plan,
                               isoslab_needs *needs);
isoslab_status isoslab_transform_exactly(isoslab_distance_job *job);

#endif
