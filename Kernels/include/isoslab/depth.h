/* Depth-resolved images from Laue wire scans. Part of isoslab.h; docs/wire-scans.md has the method.
 *
 * Lengths are in micrometres. The beam runs along z, y is up, and depth d is the point (0, 0, d).
 * A rotation is a vector along its axis, as long as its angle in radians. */
#ifndef ISOSLAB_DEPTH_H
#define ISOSLAB_DEPTH_H

#include "../isoslab.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ISOSLAB_MAX_DETECTOR_LENGTH 65536 /* pixels on a side */
#define ISOSLAB_MAX_SCAN_IMAGES (1 << 20)
#define ISOSLAB_MAX_DEPTHS 65536

/* One detector and the wire, as in a geoN file. */
typedef struct isoslab_wire_geometry {
  size_t struct_size;
  int64_t pixel_counts[2]; /* x and y, unbinned */
  double detector_size[2];
  double detector_translation[3];
  double detector_rotation[3];
  double wire_diameter;
  double wire_origin[3];
  double wire_rotation[3];
  double wire_axis[3];
} isoslab_wire_geometry;

static inline isoslab_wire_geometry isoslab_wire_geometry_defaults(void) {
  isoslab_wire_geometry geometry;
  memset(&geometry, 0, sizeof geometry);
  geometry.struct_size = sizeof geometry;
  geometry.wire_axis[0] = 1.0;
  return geometry;
}

/* Stores the same rows of several images, packed, at `samples`. Calls never overlap, but may come
 * from any thread. Any status but ISOSLAB_OK ends the job with that status. */
typedef isoslab_status (*isoslab_read_rows_fn)(void *user, int64_t first_image, int64_t image_count,
                                               int64_t first_row, int64_t row_count, void *samples);

/* Image 0 is not used. Image f belongs to entry f + 1 of the wire positions and of the monitor. */
typedef struct isoslab_wire_scan {
  size_t struct_size;
  const void *images;        /* column fastest, then row; NULL if `read` is given */
  isoslab_read_rows_fn read; /* for scans that are not in memory */
  void *read_user;
  int reads_whole_images; /* a few rows cost `read` as much as all, so chunks fill the budgets */
  isoslab_type type;
  int64_t dims[3];              /* columns, rows, images */
  int64_t roi_start[2];         /* x and y of the first pixel on the detector, unbinned */
  int64_t binning[2];           /* x and y */
  const double *wire_positions; /* the positioner's raw x, y and z for each entry */
  uint64_t wire_position_count; /* images + 2 */
  const double *monitor;        /* may be NULL; images are divided by it, relative to its mean */
  uint64_t monitor_count;       /* at least images + 1 */
} isoslab_wire_scan;

static inline isoslab_wire_scan isoslab_wire_scan_defaults(void) {
  isoslab_wire_scan scan;
  memset(&scan, 0, sizeof scan);
  scan.struct_size = sizeof scan;
  scan.type = ISOSLAB_UINT16;
  scan.binning[0] = scan.binning[1] = 1;
  return scan;
}

typedef enum isoslab_wire_edge {
  ISOSLAB_EDGE_LEADING = 0, /* the +z side */
  ISOSLAB_EDGE_TRAILING = 1,
  ISOSLAB_EDGE_BOTH = 2 /* the sum of the two */
} isoslab_wire_edge;

/* Receives the same rows of every depth's image, packed, valid during the call. Rows come in rising
 * order, and start again if "auto" has to after a GPU failed. Calls never overlap, but may come
 * from any thread. Any status but ISOSLAB_OK ends the job with that status. */
typedef isoslab_status (*isoslab_write_rows_fn)(void *user, int64_t first_row, int64_t row_count,
                                                const void *samples);

typedef struct isoslab_depth_options {
  size_t struct_size;
  double start, end; /* the first and last bins' centres; rounded to multiples of the resolution */
  double resolution;
  isoslab_wire_edge edge;
  double percent;   /* of the pixels, the brightest in image 1; the others stay 0 */
  double exponent;  /* 0, or up to 5: each pixel is scaled by max(image 1, threshold)^-exponent */
  double threshold; /* 0 takes it from the dimmer half of image 1 */
  int remove_cosmic_rays;
  int compatible; /* the numbers of the beamline's program instead of the corrected ones */
  /* Of the arithmetic. Automatic is double for `compatible`, for float64 output and for images that
   * float cannot hold exactly. */
  isoslab_precision precision;
  isoslab_type output_type; /* not a 64-bit integer; integers truncate and saturate */
  uint64_t rows_per_chunk;  /* at most this many rows at a time; 0 is automatic */
  /* The result, column fastest, then row, then depth, goes to one of these two or to neither. */
  void *stack;
  isoslab_write_rows_fn write;
  void *write_user;
  double *profile; /* may be NULL; gets each depth's sum over the pixels, before conversion */
} isoslab_depth_options;

static inline isoslab_depth_options isoslab_depth_defaults(void) {
  isoslab_depth_options options;
  memset(&options, 0, sizeof options);
  options.struct_size = sizeof options;
  options.resolution = 1.0;
  options.percent = 100.0;
  options.output_type = ISOSLAB_FLOAT32;
  return options;
}

typedef struct isoslab_depth_summary {
  size_t struct_size;
  double cutoff;    /* pixels below it in image 1 were left out */
  double threshold; /* that went with the exponent; 0 without one */
  double rescale;   /* what integer output was multiplied by because of the exponent; else 1 */
  uint64_t kept_pixel_count;
  uint64_t rows_per_chunk;
  double read_seconds, write_seconds; /* within the two functions, which run beside the rest */
} isoslab_depth_summary;

static inline isoslab_depth_summary isoslab_depth_summary_defaults(void) {
  isoslab_depth_summary summary;
  memset(&summary, 0, sizeof summary);
  summary.struct_size = sizeof summary;
  return summary;
}

/* Checks the options and counts their bins. */
ISOSLAB_API isoslab_status isoslab_count_depths(isoslab_context *context,
                                                const isoslab_depth_options *options,
                                                int64_t *depth_count);
/* The centre of a bin, for options that passed that check. */
ISOSLAB_API double isoslab_depth_at(const isoslab_depth_options *options, int64_t index);

/* Sorts a scan's light by the depth that it came from. The bytes are the same on every device and
 * budget. Listed devices share the chunks, which the report counts as slabs; it has the kernels'
 * time as emit_seconds. `summary` may be NULL. After a failure, discard the output. */
ISOSLAB_API isoslab_status isoslab_resolve_depths(isoslab_context *context,
                                                  const isoslab_wire_geometry *geometry,
                                                  const isoslab_wire_scan *scan,
                                                  const isoslab_depth_options *options,
                                                  isoslab_depth_summary *summary);

/* Where a pixel is, and the depths that it sees past the leading and the trailing edge of the wire
 * at a raw position. Row and column may be fractions. Of the scan, only roi_start and binning
 * matter. */
ISOSLAB_API isoslab_status isoslab_trace_pixel(isoslab_context *context,
                                               const isoslab_wire_geometry *geometry,
                                               const isoslab_wire_scan *scan, double row,
                                               double column, const double wire_position[3],
                                               double point[3], double depths[2]);

#ifdef __cplusplus
}
#endif

#endif
