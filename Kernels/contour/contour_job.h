/* A contour job as the back ends see it: the checked input, its slabs, and where output goes. */
#ifndef ISOSLAB_CONTOUR_JOB_H
#define ISOSLAB_CONTOUR_JOB_H

#include "contour/distances.h"
#include "contour/points.h"
#include "contour/spans.h"
#include "mesh/ranges.h"
#include "prepare/slicer.h"
#include "runtime/system.h"

/* A job contours one part of a volume, or for isoslab_contour() all of it. z counts from the
 * part's first slice. */
typedef struct isoslab_job {
  const isoslab_contour_options *options;
  isoslab_volume volume;
  const isoslab_recipe *recipe; /* if not NULL it makes the samples, and the volume has none */
  size_t first_surface, surface_count;
  const double *isovalues;     /* of those surfaces */
  uint64_t held_host_bytes;    /* as in isoslab_workload */
  double share_from, share_to; /* the part of the call's progress that the job covers */
  const isoslab_builder *builder;
  isoslab_array *arrays;        /* the volume's point arrays, its cell arrays, then the patches */
  int64_t begin, end;           /* the cell layers to contour now */
  int64_t bottom, top;          /* those of all parts; may lie outside this one */
  int64_t halo_begin, halo_end; /* the slices that may be read */
  bool uses_double;
  bool has_unplaced;          /* some position is not finite */
  isoslab_grid grid;          /* what all slabs share */
  isoslab_frame_double frame; /* complete but for the isovalue */
  const uint8_t *table;
  uint8_t face_patches[6]; /* of the whole volume's faces, by 2 axis + side */
} isoslab_job;

typedef struct isoslab_slab {
  uint64_t index;
  int64_t held_begin;  /* the first slice held */
  const char *samples; /* of that slice and the chosen component; or a GPU's buffer of them */
  size_t stride;       /* in samples */
  isoslab_grid grid;
} isoslab_slab;

/* A slab with one isovalue. */
typedef struct isoslab_pass {
  const isoslab_slab *slab;
  double isovalue;
  isoslab_grid grid;
  isoslab_frame_float frame_float;
  isoslab_frame_double frame_double;
} isoslab_pass;

/* A worker's state through a job. */
typedef struct isoslab_worker_state {
  const isoslab_job *job;
  isoslab_worker *worker;
  isoslab_block *const *blocks;
  isoslab_plan plan;
  isoslab_simd simd;
  isoslab_slicer *slicer;
  /* Each is 1 + the index of the latest slab that has been through the step, or 0. */
  uint64_t loaded, flagged, masked, measured;
  bool found_nan;
  double progress_from, progress_to; /* of the running count */
  /* GPUs only. */
  uint64_t load_count;
  uint64_t carrying; /* 1 + the index of a slab that still lacks its first slices */
  uint64_t piece_size;
  bool has_ranges; /* see classify_kernels.h */
} isoslab_worker_state;

/* How many of a slab's points start below a slice, and how many of its triangles lie below it. */
typedef struct isoslab_slice_start {
  uint64_t counts[2];
} isoslab_slice_start;

/* The starts of this many slices fit the smallest chunk. */
#define ISOSLAB_MOST_LISTED_SLICES 256

/* What differs between back ends. Emitting follows a count of the same pass, and may be queued. */
typedef struct isoslab_engine {
  void (*state_needs)(const isoslab_job *job, uint64_t layer_count, isoslab_needs *needs);
  /* `next`, if not NULL, is the slab after this one, for loading ahead. */
  isoslab_status (*count)(isoslab_worker_state *state, isoslab_pass *pass, const isoslab_slab *next,
                          isoslab_counts *counts);
  void (*emit_points)(isoslab_worker_state *state, const isoslab_pass *pass,
                      const isoslab_element_range *run);
  void (*emit_triangles)(isoslab_worker_state *state, const isoslab_pass *pass,
                         const isoslab_element_range *run);
  /* Slices count from the one below the slab's first layer to the one above its last. */
  isoslab_status (*list_slices)(isoslab_worker_state *state, const isoslab_pass *pass,
                                uint32_t first, uint32_t count, isoslab_slice_start *starts);
} isoslab_engine;

extern const isoslab_engine isoslab_reference_engine, isoslab_cpu_engine, isoslab_gpu_engine;
extern const isoslab_program isoslab_contour_program;

static inline isoslab_status isoslab_count_progress(const isoslab_worker_state *state,
                                                    double share) {
  return isoslab_progress(state->worker, state->progress_from +
                                             share * (state->progress_to - state->progress_from));
}

/* Whether cells with no NaN corner need two planes; see borders.h. */
static inline bool isoslab_tells_solid_from_live(const isoslab_grid *grid) {
  return grid->is_capped && grid->has_flags;
}

/* ---- slab_loop.c ---- */

/* Leaves a failure in context->fault. */
isoslab_status isoslab_run_job(isoslab_context *context, isoslab_job *job,
                               isoslab_builder *builder);

/* ---- volume.c ---- */

/* Checks a caller's volume and copies it into the job, with all that follows from it and the
 * options, but for the layers. Free job->arrays whatever the outcome. */
isoslab_status isoslab_adopt_volume(isoslab_job *job, const isoslab_volume *volume,
                                    isoslab_fault *fault);
/* The same for what a recipe makes, with its source's flags and arrays, and with all its layers. */
isoslab_status isoslab_adopt_recipe(isoslab_job *job, const isoslab_recipe *recipe,
                                    isoslab_fault *fault);
/* Makes a job for all the options' surfaces, which covers the call's whole progress. */
isoslab_job isoslab_new_job(const isoslab_contour_options *options, const isoslab_builder *builder);
/* Narrows the job to one surface, and to that surface's part of the progress. */
void isoslab_choose_surface(isoslab_job *job, size_t surface);
isoslab_status isoslab_start_mesh(isoslab_builder *builder, isoslab_context *context,
                                  const isoslab_job *job, isoslab_type scalar_type);

static inline bool isoslab_has_attributes(const isoslab_volume *volume) {
  return volume->point_flags || volume->cell_flags || volume->point_array_count ||
         volume->cell_array_count;
}

static inline bool isoslab_has_footprint(const isoslab_job *job) {
  return job->recipe && job->recipe->footprint.radius > 0;
}

/* ---- geometry.c ---- */

isoslab_status isoslab_set_geometry(isoslab_job *job, isoslab_fault *fault);
/* Returns false if no samples of this type could make the pass emit anything. */
bool isoslab_set_pass(isoslab_pass *pass, const isoslab_job *job, const isoslab_slab *slab,
                      double isovalue);

/* ---- slab.c ---- */

/* Returns the grid of the largest slab that has this many layers. */
isoslab_grid isoslab_largest_grid(const isoslab_job *job, uint64_t layer_count);
isoslab_slab isoslab_cut_slab(const isoslab_job *job, uint64_t layer_count, uint64_t index);
/* False if the grid has more spans than 32-bit kernels can number. */
bool isoslab_set_spans(isoslab_grid *grid, uint32_t span_length, uint32_t group_spans);

/* Host blocks that isoslab_host_field() uses. Engines number their own from the last. */
enum {
  ISOSLAB_BLOCK_SHOWN = ISOSLAB_SLICER_BLOCKS,
  ISOSLAB_BLOCK_OWNED,
  ISOSLAB_BLOCK_PACKED,
  ISOSLAB_ENGINE_BLOCKS
};
void isoslab_state_flag_needs(const isoslab_grid *grid, isoslab_needs *needs);
void isoslab_state_field_needs(const isoslab_job *job, const isoslab_grid *grid,
                               isoslab_needs *needs);
/* Loads the flags and packs the chosen component, once for each slab. */
void isoslab_load_host_field(isoslab_worker_state *state, const isoslab_slab *slab);
isoslab_field isoslab_host_field(const isoslab_worker_state *state, const isoslab_slab *slab);
/* Where the slab's positions start along an axis, or for axis 0 of a curvilinear grid. */
const void *isoslab_slab_positions(const isoslab_job *job, const isoslab_slab *slab, int axis);

/* ---- distances.c. A slice's samples are in ISOSLAB_BLOCK_PACKED. ---- */

isoslab_grid_plane isoslab_plane_of(const isoslab_job *job);
/* Makes all of a slab's samples, on one thread. */
void isoslab_fill_distances(const isoslab_worker_state *state, const isoslab_slab *slab);
/* Fills the cpu back end's words of inside bits, and makes the samples near the plane. */
void isoslab_classify_by_plane(const isoslab_worker_state *state, const isoslab_pass *pass,
                               uint64_t *words);

/* ---- flags.c ---- */

/* Sets has_unplaced. A sample with no usable position is then treated as a hidden one. */
void isoslab_survey_positions(isoslab_context *context, isoslab_job *job);
/* Tests whether a sample is hidden by its flags, by an unusable position or by the cylinder. */
bool isoslab_is_hidden_sample(const isoslab_job *job, uint64_t at);
/* Makes two bit planes from the flags: the cells that are not hidden, and those of them that
 * this piece emits. Returns false if there are no flags, or if the planes were made already. */
bool isoslab_load_flags(isoslab_worker_state *state, const isoslab_slab *slab);

/* ---- patches.c ---- */

/* Sets face_patches from the job's geometry. */
void isoslab_name_faces(isoslab_job *job);
/* The isoslab_patch of the cap on a face of one of the job's cells. */
uint8_t isoslab_patch_of(const isoslab_job *job, uint64_t cell, uint32_t face);

/* ---- attributes.c ---- */

/* The mesh from point `at` on, as outputs for isoslab_emit_point(). */
isoslab_point_outputs isoslab_outputs_at(const isoslab_job *job, uint64_t at,
                                         isoslab_origin *origins);
/* Fill elements [at, at + count) of the mesh's other arrays, from origins within a slab. The
 * last cell array holds the patches, if the options ask for them. */
void isoslab_fill_point_arrays(const isoslab_job *job, int64_t held_begin,
                               const isoslab_origin *origins, uint64_t count, uint64_t at);
void isoslab_fill_cell_arrays(const isoslab_job *job, int64_t held_begin, const uint64_t *cells,
                              uint64_t count, uint64_t at);

#endif
