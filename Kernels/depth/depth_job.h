/* A wire scan's job, and the chunks of whole rows that it is cut into. */
#ifndef ISOSLAB_DEPTH_JOB_H
#define ISOSLAB_DEPTH_JOB_H

#include "depth/sweep.h"
#include "runtime/planner.h"
#include "runtime/system.h"

typedef struct isoslab_depth_job {
  isoslab_wire_geometry geometry;
  isoslab_wire_scan scan;
  isoslab_depth_options options;
  isoslab_depth_summary summary;
  double monitor_mean;
  isoslab_sweep sweep;
  uint32_t row_count;
  bool uses_double;
  size_t real_size;
  isoslab_simd simd;

  /* Set by each attempt. */
  isoslab_sweep_optics_float optics_float;
  isoslab_sweep_optics_double optics_double;
  void *frames; /* an isoslab_sweep_frame for each frame */
  atomic_uint_least64_t kept_pixel_count;
} isoslab_depth_job;

typedef struct isoslab_depth_chunk {
  uint64_t index;
  uint32_t first_row, row_count; /* a row_count of 0 means no chunk */
  const char *images;            /* the chunk's first row in frame 0 */
  uint64_t image_stride;         /* samples from one frame to the next */
  char *output;                  /* its first row at depth 0; NULL if only the sums are wanted */
  uint64_t output_stride;
  void *sums; /* a real for each bin, row and run */
} isoslab_depth_chunk;

static inline size_t isoslab_frame_table_size(const isoslab_depth_job *job) {
  return job->sweep.frame_count * (job->uses_double ? sizeof(isoslab_sweep_frame_double)
                                                    : sizeof(isoslab_sweep_frame_float));
}

/* The bytes of one row in all frames. */
static inline uint64_t isoslab_input_row_size(const isoslab_depth_job *job) {
  return (uint64_t)job->sweep.frame_count * job->sweep.column_count *
         isoslab_type_size(job->scan.type);
}

/* The bytes of one row at all depths. */
static inline uint64_t isoslab_output_row_size(const isoslab_depth_job *job) {
  return (uint64_t)job->sweep.bin_count * job->sweep.column_count *
         isoslab_type_size(job->options.output_type);
}

static inline uint64_t isoslab_sums_row_size(const isoslab_depth_job *job) {
  return (uint64_t)job->sweep.bin_count * job->sweep.run_count * job->real_size;
}

/* The bytes of a run's weights, which are also those of one of its bins. */
static inline size_t isoslab_line_size(const isoslab_depth_job *job) {
  return job->sweep.run_length * job->real_size;
}

/* A chunk's run number `run`, counted through its rows. */
typedef struct isoslab_depth_run {
  uint32_t row, first_column, column_count; /* without padding */
  uint64_t first_pixel;                     /* within the chunk's part of an image */
} isoslab_depth_run;

static inline isoslab_depth_run isoslab_locate_run(const isoslab_depth_job *job, uint64_t run) {
  uint32_t row = (uint32_t)(run / job->sweep.run_count);
  uint32_t first = (uint32_t)(run % job->sweep.run_count) * job->sweep.run_length;
  return (isoslab_depth_run){
      row, first, (uint32_t)isoslab_min(job->sweep.run_length, job->sweep.column_count - first),
      (uint64_t)row * job->sweep.column_count + first};
}

/* ---- depth_job.c ---- */

isoslab_status isoslab_adopt_depth_options(isoslab_depth_job *job,
                                           const isoslab_depth_options *options,
                                           isoslab_fault *fault);
/* This also copies the scan, but checks only its region of interest. */
isoslab_status isoslab_adopt_wire_geometry(isoslab_depth_job *job,
                                           const isoslab_wire_geometry *geometry,
                                           const isoslab_wire_scan *scan, isoslab_fault *fault);
/* Checks the rest of the scan. Call it after the two functions above. */
isoslab_status isoslab_check_wire_scan(isoslab_depth_job *job, isoslab_fault *fault);

/* ---- optics.c ---- */

/* False if the wire has no direction across the beam. */
bool isoslab_wire_crosses_beam(const isoslab_wire_geometry *geometry);
/* Sets the optics and fills in job->frames. */
void isoslab_project_scan(isoslab_depth_job *job);
void isoslab_trace(const isoslab_depth_job *job, double row, double column,
                   const double wire_position[3], double point[3], double depths[2]);

/* ---- brightness.c ---- */

/* Finds the summary's cutoff and threshold. If the scan has a read function, image 1 passes through
 * `buffer` several times. */
isoslab_status isoslab_find_brightness_cutoff(isoslab_depth_job *job, void *buffer,
                                              uint64_t buffer_size, isoslab_fault *fault);
/* Stores what each pixel of a run is multiplied by, which is 0 for one left out and for padding.
 * This is the host's work, since pow() differs between devices. */
void isoslab_weigh_run(isoslab_depth_job *job, const isoslab_depth_chunk *chunk, uint64_t run,
                       void *weights);

/* ---- deliver.c ---- */

/* Sums and converts the bins of a run into the chunk. */
void isoslab_deliver_run(const isoslab_depth_job *job, const isoslab_depth_chunk *chunk,
                         uint64_t run, const void *bins);

/* ---- reference.c and cpu.c ---- */

/* Adds a run's light to `bins`, which has run_length elements for each. */
typedef void (*isoslab_sweep_fn)(const isoslab_depth_job *job, const isoslab_depth_chunk *chunk,
                                 isoslab_depth_run run, const void *weights, void *bins);
isoslab_sweep_fn isoslab_reference_sweep(const isoslab_depth_job *job);
isoslab_sweep_fn isoslab_cpu_sweep(const isoslab_depth_job *job);

/* ---- chunk_loop.c ---- */

isoslab_status isoslab_run_depth_job(isoslab_context *context, isoslab_depth_job *job);

#endif
