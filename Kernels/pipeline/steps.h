/* One run of a chain, and its steps. Each step leaves a failure in run->calls.fault. */
#ifndef ISOSLAB_PIPELINE_STEPS_H
#define ISOSLAB_PIPELINE_STEPS_H

#include "isoslab_flow.h"
#include "isoslab_image.h"
#include "isoslab_pores.h"
#include "labels/regions.h"
#include "runtime/calls.h"

typedef struct isoslab_owned_result {
  isoslab_result public;
  isoslab_preparation preparation;
  char why_no_paths[sizeof((isoslab_fault *)0)->message];
} isoslab_owned_result;

/* `chain` points at the copies below, which the steps change as they learn more. */
typedef struct isoslab_chain_run {
  isoslab_calls calls;
  isoslab_chain chain;
  isoslab_volume volume;
  isoslab_reader reader;
  isoslab_writer writer;
  isoslab_contour_options contour;
  isoslab_measure_options measure;
  isoslab_pore_size_options pore_sizes;
  isoslab_distance_options distance;
  isoslab_picture_options picture;
  isoslab_flow_options flow;
  isoslab_image_options image;
  isoslab_image_writer image_writer;
  uint64_t image_writer_bytes; /* the least that it takes */
  double *depth_offsets;       /* of the picture's surfaces; may be NULL */
  int64_t *labels;
  isoslab_regions regions; /* of those labels */
  isoslab_owned_result *result;
  isoslab_ranks ranks;
  bool is_shared; /* the ranks take the running step together */

  uint64_t needed_host_bytes, needed_device_bytes; /* without isoslab_ends_bytes() */
} isoslab_chain_run;

/* What the reader, the writer and the picture take of a host budget. */
uint64_t isoslab_ends_bytes(const isoslab_chain_run *run, uint64_t host_bytes);
/* Takes all steps. After one has refused the budgets, the rest are only planned. */
isoslab_status isoslab_take_steps(isoslab_chain_run *run);

/* Gives the context for a step that takes the progress up to `progress_to`. */
isoslab_context *isoslab_next_step(isoslab_chain_run *run, double progress_to);
/* Makes the result's mesh. */
isoslab_status isoslab_contour_step(isoslab_chain_run *run, const isoslab_contour_options *options,
                                    double progress_to);
/* Makes the result's mesh and its picture. */
isoslab_status isoslab_picture_step(isoslab_chain_run *run, double progress_to);
uint64_t isoslab_chain_picture_bytes(const isoslab_chain_run *run);

/* isoslab_contour() with a table of regions, as isoslab_contour_labels() takes it. */
isoslab_status isoslab_contour_regions(isoslab_context *context, const isoslab_volume *volume,
                                       const isoslab_contour_options *options,
                                       isoslab_regions *regions, isoslab_mesh **mesh);

#endif
