/* The sizes of pores, and the phases of a labelled scan. isoslab.h has the
 * conventions.
 *
 * The volume and its counted voxels are as in isoslab/measure.h, and lengths are in the units of
 * the spacing. Results are the same, bit for bit, on every device and budget. */
#ifndef ISOSLAB_PORES_H
#define ISOSLAB_PORES_H

#include "isoslab.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ISOSLAB_MAX_RADII 255
#define ISOSLAB_MAX_SIZED_VOXELS ((INT64_C(1) << 32) - 2)
#define ISOSLAB_MAX_PHASES 1024

/* ---- Pore sizes ---- */

typedef enum isoslab_inlet {
  ISOSLAB_INLET_DEFAULT = 0, /* the first face across the last axis that has several voxels */
  ISOSLAB_INLET_X_MIN = 1,
  ISOSLAB_INLET_X_MAX = 2,
  ISOSLAB_INLET_Y_MIN = 3,
  ISOSLAB_INLET_Y_MAX = 4,
  ISOSLAB_INLET_Z_MIN = 5,
  ISOSLAB_INLET_Z_MAX = 6,
  ISOSLAB_INLET_ALL = 7 /* every face of the image */
} isoslab_inlet;

/* "xmin", "all" and so on; NULL for the default, and for a value that is no inlet. */
ISOSLAB_API const char *isoslab_inlet_name(isoslab_inlet inlet);

typedef struct isoslab_pore_size_options {
  size_t struct_size;
  double threshold;
  isoslab_phase pore;
  isoslab_inlet inlet;
  /* Between the radii that are tried, in voxels of the finest spacing. They start at 1. If more
   * than ISOSLAB_MAX_RADII were needed, the upper half of them lie further apart. */
  double radius_step;
  double metres_per_unit; /* of the spacing; 0 if it is not known, and the pressures are then NaN */
  double surface_tension; /* in N/m */
  double contact_angle;   /* in degrees */
  /* May be NULL. Gets the local thickness of each voxel of the prepared image, as a radius. It is 0
   * outside the pores, and infinite within them if there is no solid. */
  float *thickness;
} isoslab_pore_size_options;

/* The liquid is mercury. */
static inline isoslab_pore_size_options isoslab_pore_size_defaults(void) {
  isoslab_pore_size_options options;
  memset(&options, 0, sizeof options);
  options.struct_size = sizeof options;
  options.radius_step = 1.0;
  options.surface_tension = 0.485;
  options.contact_angle = 140.0;
  return options;
}

/* A ball holds the voxels that are nearer to its centre than its radius. It lies within the pores
 * if its centre is a pore voxel and it holds no solid one; the image's faces and uncounted voxels
 * are no walls. A pore voxel's local thickness is the radius of the largest such ball that holds
 * it. Drainage at a radius fills the balls of at least that radius whose centres join the inlet,
 * from face to face. Without both pore and solid, the figures are NaN and there are no radii. */
typedef struct isoslab_pore_sizes {
  uint64_t pore_voxels;
  /* Of the local thickness. A percentile is the least radius that covers its share of the pores. */
  double radius_mean, radius_percentile_10, radius_median, radius_percentile_90, radius_maximum;

  size_t radius_count;
  double radii[ISOSLAB_MAX_RADII];            /* rising, up to radius_maximum */
  uint64_t voxels[ISOSLAB_MAX_RADII];         /* whose local thickness is that radius */
  uint64_t drained_voxels[ISOSLAB_MAX_RADII]; /* that drainage has filled at that radius */
  double pressures[ISOSLAB_MAX_RADII];        /* in pascals, by Washburn's equation */

  /* The largest radius at which drainage reaches the face opposite the inlet; NaN if none does. */
  double breakthrough_radius, breakthrough_pressure;
  isoslab_inlet inlet; /* never the default */
  double surface_tension, contact_angle;
} isoslab_pore_sizes;

/* This holds the whole prepared image, at about 7 bytes a voxel on the host and on the device, and
 * counts that against the budgets. *sizes is NULL after a failure, and the thickness undefined. */
ISOSLAB_API isoslab_status isoslab_measure_pore_sizes(isoslab_context *context,
                                                      const isoslab_volume *volume,
                                                      const isoslab_pore_size_options *options,
                                                      isoslab_pore_sizes **sizes);
/* Accepts NULL. */
ISOSLAB_API void isoslab_pore_sizes_destroy(isoslab_pore_sizes *sizes);

/* ---- Phases ---- */

typedef struct isoslab_phase_options {
  size_t struct_size;
  int connectivity; /* of each phase: 6 (by faces) or 26 (by edges and corners too) */
} isoslab_phase_options;

static inline isoslab_phase_options isoslab_phase_defaults(void) {
  isoslab_phase_options options;
  memset(&options, 0, sizeof options);
  options.struct_size = sizeof options;
  options.connectivity = 6;
  return options;
}

/* The counted voxels that have one value. Fractions are shares of all counted voxels. */
typedef struct isoslab_labelled_phase {
  int64_t label;
  uint64_t voxels;
  double fraction, volume;
  double surface_area;     /* the sum of its contacts, and so without caps */
  double specific_surface; /* per bulk volume */
  uint64_t component_count, largest_component_voxels;
  int64_t euler_number;
  double connected_fraction[3]; /* components that touch both faces across x, y and z */
} isoslab_labelled_phase;

/* The area is estimated as isoslab_measures.surface_area is for a segmented scan. */
typedef struct isoslab_contact {
  int64_t labels[2]; /* rising */
  double area;
} isoslab_contact;

typedef struct isoslab_phases {
  int dimension; /* as in isoslab_measures */
  uint64_t counted_voxels;
  double bulk_volume;
  size_t phase_count, contact_count;
  const isoslab_labelled_phase *phases; /* by rising label; 0 is a phase like any other */
  const isoslab_contact *contacts;      /* of the pairs that touch, by rising labels */
} isoslab_phases;

/* Takes a whole image in host memory or through `read`, whose samples are whole numbers up to 2^53
 * or NaN. Its preparation may crop it and have a cylinder. The image need not fit in memory: it is
 * passed over twice, and then the box around each phase once. *phases is NULL after a failure. */
ISOSLAB_API isoslab_status isoslab_measure_phases(isoslab_context *context,
                                                  const isoslab_volume *volume,
                                                  const isoslab_phase_options *options,
                                                  isoslab_phases **phases);
/* Accepts NULL. */
ISOSLAB_API void isoslab_phases_destroy(isoslab_phases *phases);

#ifdef __cplusplus
}
#endif

#endif
