/* An open wire scan. */
#ifndef ISOSLAB_IO_WIRE_H
#define ISOSLAB_IO_WIRE_H

#include "common/input_file.h"
#include "common/text.h"
#include "isoslab_wire.h"
#include "runtime/team.h"

#define WIRE_IMAGES "entry1/data/data"

enum { WIRE_TEXT_SIZE = 256 };

/* A geoN file: what the arithmetic needs, and what the summary repeats. */
typedef struct wire_geometry {
  isoslab_wire_geometry core;
  int detector_count;
  double sample_origin[3], sample_rotation[3], knife, constant_f;
  char time_measured[WIRE_TEXT_SIZE], note[WIRE_TEXT_SIZE], detector_id[WIRE_TEXT_SIZE];
  uint64_t hash; /* of the file's bytes */
} wire_geometry;

struct isoslab_wire_source {
  isoslab_fault fault;
  bool is_open;
  isoslab_wire_info info;
  char scan_path[ISOSLAB_PATH_SIZE], geometry_path[ISOSLAB_PATH_SIZE], monitor_name[WIRE_TEXT_SIZE];
  int detector, thread_count;
  uint64_t memory_bytes;
  text_list notes;
  wire_geometry geometry;

  isoslab_wire_scan scan;
  double *wire_positions, *monitor;
  double scan_number, sample_position[3]; /* NaN where the file has none */

  /* Images that lie whole in the file as the host holds them are read from their offsets. */
  uint64_t *image_offsets;
  char images_path[ISOSLAB_PATH_SIZE];
  input_file file;
  isoslab_team *readers;
  isoslab_source *decoder; /* reads all others, and tells whether the files have changed */
};

isoslab_status wire_read_geometry(const char *path, int detector, wire_geometry *geometry,
                                  isoslab_fault *fault);

bool wire_has_scan_layout(const char *path);
/* Fills in all that follows `geometry`. */
isoslab_status wire_open_scan(isoslab_wire_source *source);

isoslab_status wire_check_unchanged(isoslab_wire_source *source);

isoslab_status wire_write_depths(isoslab_wire_source *source, isoslab_context *context,
                                 isoslab_depth_options options, const char *output,
                                 isoslab_depth_summary *summary);

#endif
