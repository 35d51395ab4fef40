/* One rank's part of a distance field, with its inputs and its output. */
#ifndef ISOSLAB_COMMAND_DISTANCE_FIELD_H
#define ISOSLAB_COMMAND_DISTANCE_FIELD_H

#include "settings.h"

#include <isoslab_mesh_reader.h>

/* The flags are open only when the samples are given distances. */
enum { SOURCE_SAMPLES, SOURCE_SPEED, SOURCE_FLAGS, SOURCE_COUNT };

typedef struct distance_job {
  const distance_settings *settings;
  const worker_share *share;
  isoslab_source *sources[SOURCE_COUNT];
  isoslab_volume volumes[SOURCE_COUNT];
  isoslab_mesh_reader *mesh_reader;
  isoslab_volume grid; /* the whole of it */
  const char *unit, *space;
  isoslab_distance_options options;
  isoslab_ranks ranks;
  float *field; /* this rank's slices */
  size_t node_count;
} distance_job;

/* Opens the files, and sets the grid and the options. No other rank is involved. */
outcome distance_open_inputs(distance_job *job);
/* Fails if a volume has changed since it was opened. */
outcome distance_check_inputs(const distance_job *job);
void distance_close_inputs(distance_job *job);

/* All ranks call these together. The first shows a bad path before any work is done. */
outcome distance_check_output(const distance_job *job);
outcome distance_write_output(const distance_job *job);

#endif
