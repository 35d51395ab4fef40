/* The contour of an unstructured grid as its files see it.
 *
 * Each isovalue goes through the same stages: select the crossed cells, count their triangles, cut
 * them, weld, and emit. A GPU that can hold the grid runs them all (resident.c). Otherwise the host
 * does (host.c), and hands the cutting to its devices in batches (batches.c). */
#ifndef ISOSLAB_CELLS_JOB_H
#define ISOSLAB_CELLS_JOB_H

#include "cells/half_edges.h"
#include "cells/other.h"
#include "cells/select.h"
#include "mesh/builder.h"
#include "runtime/planner.h"
#include "runtime/system.h"

/* Uses are numbered in 32 bits. */
#define ISOSLAB_MOST_SURFACE_TRIANGLES (UINT32_MAX / 3)

#define ISOSLAB_ARRAY_INDEX(type, name) ISOSLAB_ARRAY_##name,
enum { ISOSLAB_CELL_ARRAYS(ISOSLAB_ARRAY_INDEX) ISOSLAB_ARRAY_COUNT };

/* What the types, offsets and faces say. */
typedef struct isoslab_survey {
  uint64_t contoured_count, skipped_count;
  uint64_t half_edge_count; /* of all polyhedra */
  uint16_t most_half_edges;
  uint8_t only_type; /* if all have one type and size, and follow each other from 0; otherwise 0 */
  uint8_t most_points; /* of the prisms and quadratic cells; 0 if there are none */
  bool has_polyhedra;
  bool has_mended_faces; /* so that some outline is not as long as its faces */
} isoslab_survey;

/* The size of one surface, with the duplicate cells. */
typedef struct isoslab_surface_size {
  uint64_t crossed_count, triangle_count;
} isoslab_surface_size;

typedef struct isoslab_cell_job {
  isoslab_context *context;
  isoslab_contour_options options;
  isoslab_unstructured grid;
  isoslab_array *carried; /* the grid's point arrays and then its cell arrays */
  isoslab_builder builder;
  bool uses_double, with_normals, with_gradients;
  size_t position_size, tuple_size; /* from one point to the next, in positions and samples */
  bool is_surveyed;
  isoslab_survey survey;
  isoslab_block *bounds; /* an isoslab_word_bounds, or NULL */

  /* The running surface. */
  size_t surface;
  isoslab_cell_pass pass;
  isoslab_cell_arrays arrays; /* in host memory */
  isoslab_surface_size size;
  isoslab_provision provision;
  atomic_bool found_bad_id, found_bad_faces, found_hidden_point;
} isoslab_cell_job;

static inline bool isoslab_has_other_cells(const isoslab_cell_job *job) {
  return job->survey.most_points > 0 || job->survey.has_polyhedra;
}

static inline bool isoslab_is_polyhedron(const isoslab_cell_job *job, uint64_t index) {
  return (job->arrays.types ? job->arrays.types[index] : job->pass.cell_type) == ISOSLAB_POLYHEDRON;
}

ISOSLAB_INLINE void isoslab_prefetch_point(const isoslab_cell_job *job, uint64_t id) {
  __builtin_prefetch((const char *)job->arrays.positions + id * job->position_size);
  __builtin_prefetch((const char *)job->arrays.samples + id * job->tuple_size);
}

/* A part of one surface's progress. */
typedef struct isoslab_share {
  double from, to;
} isoslab_share;

#define ISOSLAB_SELECT_SHARE ((isoslab_share){0, 0.4})
#define ISOSLAB_COUNT_SHARE ((isoslab_share){0.4, 0.5})
#define ISOSLAB_CUT_SHARE ((isoslab_share){0.5, 0.65})
#define ISOSLAB_WELD_SHARE ((isoslab_share){0.65, 0.85})
#define ISOSLAB_EMIT_SHARE ((isoslab_share){0.85, 1})

/* The stages that differ between `reference` and `cpu`. They leave a failure in worker->fault. */
typedef struct isoslab_cell_engine {
  /* Sets size.crossed_count. */
  isoslab_status (*select)(isoslab_cell_job *job, isoslab_worker *worker);
  /* Fills `crossed` and `first_triangles`, and calls isoslab_set_triangle_counts(). */
  isoslab_status (*count)(isoslab_cell_job *job, isoslab_worker *worker);
  /* Fills `sorted_uses`, isoslab_use_points() and isoslab_point_slots(). */
  isoslab_status (*weld)(isoslab_cell_job *job, isoslab_worker *worker, uint64_t *point_count);
} isoslab_cell_engine;

extern const isoslab_cell_engine isoslab_reference_cell_engine, isoslab_cpu_cell_engine;
extern const isoslab_program isoslab_cells_program;

/* ---- cpu.c ---- */

/* The body of a loop over crossed cells, which leaves out polyhedra. `user` is the job. */
void isoslab_cut_on_cpu(void *user, uint64_t begin, uint64_t end);

/* ---- other_host.c. The loops' bodies are as that one, and pass over the cells of other kinds. */

uint32_t isoslab_count_other_on_host(isoslab_cell_job *job, uint64_t index,
                                     isoslab_face_list *list);
void isoslab_count_others_on_cpu(void *user, uint64_t begin, uint64_t end);
void isoslab_cut_layouts_on_cpu(void *user, uint64_t begin, uint64_t end);
void isoslab_cut_polyhedra_on_cpu(void *user, uint64_t begin, uint64_t end);

/* ---- shapes.c and layouts.c ---- */

/* The shapes of an isoslab_type_tables. */
const isoslab_shape *isoslab_shapes(void);
const char *isoslab_shape_name(uint32_t type);
void isoslab_generate_layouts(isoslab_cell_layout *layouts);
const char *isoslab_layout_name(uint32_t type);
/* 0 for a polyhedron, and for a type that is not contoured. */
uint32_t isoslab_type_point_count(uint32_t type);

/* ---- polyhedra.c and polyhedra_survey.c. The cells' offsets must have been checked. ---- */

/* Leaves the outline in `list`, which is empty after a failure. */
isoslab_status isoslab_read_polyhedron(const isoslab_cell_job *job, uint64_t index,
                                       isoslab_face_list *list, isoslab_fault *fault);
/* The sum of the faces' lengths. */
uint32_t isoslab_count_face_points(const isoslab_cell_job *job, uint64_t index,
                                   isoslab_fault *fault);
/* Checks them all, and adds what their faces say to the survey. */
isoslab_status isoslab_survey_polyhedra(const isoslab_cell_job *job, isoslab_team *team,
                                        isoslab_survey *survey, isoslab_fault *fault);

/* ---- input.c ---- */

/* Checks all of a caller's grid but its cells, and copies it into the job, with what follows from
 * it and the options. Free job->carried whatever the outcome. */
isoslab_status isoslab_adopt_unstructured(isoslab_cell_job *job, const isoslab_unstructured *grid,
                                          isoslab_fault *fault);

/* ---- distances.c ---- */

/* In bytes; 0 unless the job is a slice. */
uint64_t isoslab_distances_size(const isoslab_cell_job *job);
/* These two need none of them. The second is as isoslab_side_of(). */
double isoslab_distance_at(const isoslab_cell_job *job, uint64_t point);
int isoslab_side_of_plane(const isoslab_cell_job *job, uint64_t point);
/* Fills them, and makes them the job's samples. */
void isoslab_find_distances_on_host(isoslab_cell_job *job, double *distances);

/* ---- survey.c ---- */

/* Checks every cell, on one thread, and describes the first that is bad. Faster loops only notice
 * that something is wrong, and then call this. */
isoslab_status isoslab_check_cells(const isoslab_cell_job *job, isoslab_fault *fault);
isoslab_status isoslab_refuse_point_id(const isoslab_cell_job *job, uint64_t index, uint64_t id,
                                       isoslab_fault *fault);
/* For faces that are not as they were when the grid's handle was first seen. */
isoslab_status isoslab_refuse_changed_faces(const isoslab_cell_job *job, isoslab_fault *fault);
/* Checks the types, offsets and faces, once for each job. */
isoslab_status isoslab_survey_cells(isoslab_cell_job *job, isoslab_team *team,
                                    isoslab_fault *fault);
void isoslab_adopt_survey(isoslab_cell_job *job, isoslab_survey survey);

/* ---- cell_job.c ---- */

/* Moves job->surface on to the first, from itself, that can have triangles, and sets the pass for
 * it. False if none is left. */
bool isoslab_seek_surface(isoslab_cell_job *job);
/* These fail if the surface is too large to be numbered. */
isoslab_status isoslab_set_crossed_count(isoslab_cell_job *job, isoslab_worker *worker,
                                         uint64_t count);
isoslab_status isoslab_set_triangle_counts(isoslab_cell_job *job, isoslab_worker *worker,
                                           uint64_t own_count, uint64_t count);
uint64_t isoslab_most_cell_triangles(const isoslab_cell_job *job);
/* Sets the size in bytes of each working array, from ISOSLAB_ARRAY_sides on. */
void isoslab_size_working_arrays(const isoslab_cell_job *job, isoslab_surface_size size,
                                 uint64_t *sizes);
/* What the mesh's stages need for a surface of so many triangles, which is one part to them. */
void isoslab_state_part_needs(const isoslab_cell_job *job, uint64_t triangle_count, bool is_on_gpu,
                              isoslab_needs *needs);
/* One unit, with chunks to suit the grid. */
isoslab_workload isoslab_cell_workload(const isoslab_cell_job *job);
double isoslab_job_share(const isoslab_cell_job *job, isoslab_share share, double done);

typedef struct isoslab_cell_loop {
  isoslab_range_fn body; /* gets the job */
  uint64_t first, count;
  uint64_t grain; /* `reference` runs all on one thread */
  isoslab_share share;
} isoslab_cell_loop;

/* In rounds, with a look at progress before each. */
isoslab_status isoslab_run_loop(isoslab_cell_job *job, isoslab_worker *worker,
                                isoslab_cell_loop loop);

/* ---- output.c ---- */

/* Gives the welded surface to the builder, which calls `emit`. */
isoslab_status
isoslab_add_surface(isoslab_cell_job *job, isoslab_worker *worker, uint64_t point_count,
                    void (*emit)(void *user, int kind, const isoslab_element_range *run),
                    void *user);
isoslab_status isoslab_emit_from_host(isoslab_cell_job *job, isoslab_worker *worker,
                                      uint64_t point_count);
/* Fill elements [at, at + count) of the mesh's other arrays. */
void isoslab_carry_point_arrays(const isoslab_cell_job *job, const isoslab_edge_origin *origins,
                                uint64_t count, uint64_t at);
void isoslab_carry_cell_arrays(const isoslab_cell_job *job, const uint64_t *cells, uint64_t count,
                               uint64_t at);

/* ---- reference.c ---- */

/* Finds the size of the running surface with no working memory. The cells must have been checked.
 */
isoslab_surface_size isoslab_measure_surface(isoslab_cell_job *job);

/* ---- host.c and resident.c. Both go on from job->surface, and leave a failure in context->fault.
 */

isoslab_status isoslab_contour_on_host(isoslab_cell_job *job);
/* On the one worker's GPU. Stops, without failing, at the first surface that does not fit. */
isoslab_status isoslab_contour_resident(isoslab_cell_job *job);
/* Names the points and cells. It is new each time for a grid without a handle. */
isoslab_key isoslab_grid_key(const isoslab_cell_job *job);
isoslab_key isoslab_grid_samples_key(const isoslab_cell_job *job);

/* ---- batches.c ---- */

void isoslab_state_batch_needs(const isoslab_cell_job *job, uint64_t cell_count,
                               isoslab_needs *needs);
/* Has all workers cut the crossed cells. Leaves a failure in context->fault. */
isoslab_status isoslab_cut_in_batches(isoslab_cell_job *job);

#endif
