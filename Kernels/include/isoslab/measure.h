/* Histograms, thresholds and the measures of pore space. Part of isoslab.h.
 *
 * These calls take an image, in memory or through `read`, with or without a preparation, and work
 * on the first device of a list. They may pass over it several times. Results are the same, bit for
 * bit, on every device and budget.
 *
 * A voxel is a sample. It is counted unless it is NaN, lies outside the preparation's cylinder, or
 * has ISOSLAB_POINT_HIDDEN in point_flags. Flags cannot be combined with downsampling. */
#ifndef ISOSLAB_MEASURE_H
#define ISOSLAB_MEASURE_H

#include "../isoslab.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ISOSLAB_MAX_MEASURED_SLICE (INT64_C(1) << 30) /* voxels in a slice */
#define ISOSLAB_MAX_BINS 65536
#define ISOSLAB_SIZE_CLASSES 49

/* ---- Histograms ---- */

/* Of the counted voxels that are finite. Integers that span at most ISOSLAB_MAX_BINS values have a
 * bin for each value. The first and the last bin are never empty. */
typedef struct isoslab_histogram {
  uint64_t voxel_count;
  double lowest, highest;
  double bin_width; /* a power of two; bin i starts at lowest + i * bin_width */
  size_t bin_count;
  const uint64_t *counts;
  /* Otsu's threshold: midway between the nearest values of his two classes. NaN if all voxels have
   * one value. */
  double threshold;
} isoslab_histogram;

/* Takes one pass over 8- and 16-bit integers, and up to three over other types. It is an error if
 * no voxel counts. *histogram is NULL after a failure. */
ISOSLAB_API isoslab_status isoslab_make_histogram(isoslab_context *context,
                                                  const isoslab_volume *volume,
                                                  isoslab_histogram **histogram);
/* Accepts NULL. */
ISOSLAB_API void isoslab_histogram_destroy(isoslab_histogram *histogram);

/* For a plot: joins neighbouring bins in pairs until there are at most `most_bins` (1 or more), and
 * none is narrower than `least_width`. The result's counts are stored at `counts`, which has room
 * for most_bins. */
ISOSLAB_API void isoslab_join_bins(const isoslab_histogram *histogram, size_t most_bins,
                                   double least_width, uint64_t *counts, isoslab_histogram *joined);

typedef enum isoslab_threshold_rule {
  ISOSLAB_THRESHOLD_GIVEN = 0,
  ISOSLAB_THRESHOLD_OTSU = 1,
  ISOSLAB_THRESHOLD_AUTO = 2, /* between the darkest population of voxels and the rest */
  /* 0 if the finite voxels have both signs, as a level set's do, and else the automatic threshold.
   * isoslab_measure() does not take it. */
  ISOSLAB_THRESHOLD_ZERO_OR_AUTO = 3
} isoslab_threshold_rule;

/* It is an error if the volume has nothing to separate. The automatic rule may take more passes
 * than a histogram, if outliers stretch the bins of a type wider than 16 bits. */
ISOSLAB_API isoslab_status isoslab_find_threshold(isoslab_context *context,
                                                  const isoslab_volume *volume,
                                                  isoslab_threshold_rule rule, double *threshold);

/* The histogram's threshold. A constant volume is an error. */
ISOSLAB_API isoslab_status isoslab_otsu(isoslab_context *context, const isoslab_volume *volume,
                                        double *threshold);

/* Images that do not overlap and together make one volume: slabs, blocks or the ranks' pieces. */
typedef struct isoslab_parts {
  size_t struct_size;
  isoslab_type type; /* of every part, once prepared, on every rank */
  size_t count;      /* may be 0 on some ranks */
  /* Fills in a part, which holds the defaults and must stay valid until the next one is asked for.
   * It is called on the calling thread. Any status but ISOSLAB_OK ends the call. */
  isoslab_status (*get)(void *user, size_t index, isoslab_volume *part);
  /* May be NULL. The parts of all ranks then make the volume, and all fail if one does. */
  const struct isoslab_ranks *ranks;
  void *user;
} isoslab_parts;

static inline isoslab_parts isoslab_parts_defaults(void) {
  isoslab_parts parts;
  memset(&parts, 0, sizeof parts);
  parts.struct_size = sizeof parts;
  return parts;
}

/* The threshold that isoslab_otsu() gives for the whole volume. */
ISOSLAB_API isoslab_status isoslab_otsu_of_parts(isoslab_context *context,
                                                 const isoslab_parts *parts, double *threshold);

/* The threshold that isoslab_find_threshold() gives for the whole volume. */
ISOSLAB_API isoslab_status isoslab_find_threshold_of_parts(isoslab_context *context,
                                                           const isoslab_parts *parts,
                                                           isoslab_threshold_rule rule,
                                                           double *threshold);

/* ---- Pore space ---- */

typedef enum isoslab_phase {
  ISOSLAB_PHASE_BELOW = 0, /* voxels < the threshold */
  ISOSLAB_PHASE_ABOVE = 1, /* voxels >= the threshold */
  /* The user did not choose. This is the phase below, but if that makes most of a two-valued scan
   * pore, the call fails with ISOSLAB_ERROR_ARGUMENT and the message gives both fractions. */
  ISOSLAB_PHASE_DEFAULT = 2
} isoslab_phase;

typedef struct isoslab_measure_options {
  size_t struct_size;
  double threshold;
  int use_otsu; /* instead of `threshold` */
  isoslab_phase pore;
  int connectivity; /* of pores: 6 (by faces) or 26 (by edges and corners too) */
  int with_histogram;
  /* May be NULL. Gets a label for each voxel of the prepared image: 0 outside the pores, and from 1
   * on for the components in the order of their first voxels, as scipy.ndimage.label gives. */
  uint32_t *labels;
  uint64_t slices_per_slab;              /* at most this many; 0 is automatic */
  isoslab_threshold_rule threshold_rule; /* any but the given one replaces `threshold` */
} isoslab_measure_options;

static inline isoslab_measure_options isoslab_measure_defaults(void) {
  isoslab_measure_options options;
  memset(&options, 0, sizeof options);
  options.struct_size = sizeof options;
  options.connectivity = 6;
  return options;
}

/* Lengths are in the units of the spacing. Porosities are shares of the counted voxels. An image
 * that is one sample thick has no faces across that axis. */
typedef struct isoslab_measures {
  double threshold;
  uint64_t counted_voxels, pore_voxels;
  double voxel_volume, bulk_volume; /* of one voxel, and of all that are counted */
  double porosity;
  /* Without caps. On a segmented scan it is an estimate that is unbiased over all orientations and
   * does not depend on the threshold. On any other it is mesh_area. */
  double surface_area;
  double specific_surface; /* per bulk volume */
  int64_t euler_number;
  uint64_t component_count;
  uint64_t largest_component_voxels;

  double connected_porosity[3]; /* components that touch both faces across x, y and z */
  double percolating_porosity;  /* those that do so along any axis */
  double percolating_surface_area;
  double isolated_porosity; /* those that touch no face of the image and no uncounted voxel */
  double reserved;          /* NaN */

  int64_t first_slice; /* the z index of the prepared image's first slice */
  size_t slice_count;
  const uint64_t *slice_counted_voxels, *slice_pore_voxels;

  /* Class k holds the components that have from 2^k to 2^(k+1) - 1 voxels. */
  size_t size_class_count; /* up to the last that is not empty */
  uint64_t size_class_components[ISOSLAB_SIZE_CLASSES], size_class_voxels[ISOSLAB_SIZE_CLASSES];

  const isoslab_histogram *histogram; /* NULL without with_histogram or a threshold to find */

  double mesh_area; /* of the marching-cubes surface at the threshold, without caps */
  /* 3, or 2 for an image that is one sample thick. Volumes are then areas, and areas lengths. */
  int dimension;
} isoslab_measures;

/* It is an error if no voxel counts. *measures is NULL after a failure, and the labels undefined.
 * isoslab_warning() tells of a scan that looks like a round plug and has no cylinder. */
ISOSLAB_API isoslab_status isoslab_measure(isoslab_context *context, const isoslab_volume *volume,
                                           const isoslab_measure_options *options,
                                           isoslab_measures **measures);
/* Accepts NULL. */
ISOSLAB_API void isoslab_measures_destroy(isoslab_measures *measures);

#ifdef __cplusplus
}
#endif

#endif
