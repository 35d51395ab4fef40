/* Makes a raw scan ready for contouring and measuring. Part of isoslab.h.
 *
 * Point a volume's `preparation` at these steps, and a call works on the prepared image, which it
 * makes slab by slab on its device. They run in the order of the members below.
 *
 * The prepared image has one component. It is float32 after downsampling, beam-hardening correction
 * or a filter, and else has the samples' own type. Such a call works on the first device of a list.
 * It may pass over the volume several times, and `read` then starts again from a lower slice. */
#ifndef ISOSLAB_PREPARE_H
#define ISOSLAB_PREPARE_H

#include "../isoslab.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ISOSLAB_MAX_DOWNSAMPLE 64
#define ISOSLAB_MAX_SIGMA 32.0

typedef enum isoslab_cylinder {
  ISOSLAB_CYLINDER_NONE = 0,
  ISOSLAB_CYLINDER_GIVEN = 1,
  ISOSLAB_CYLINDER_AUTO = 2 /* the round outline in the mean of up to 32 cropped slices */
} isoslab_cylinder;

/* The solid's brightness above `floor` is 1 + a u + b u^2 times that on the axis, where u is the
 * squared distance from the axis over radius^2, and at most 1. Lengths are in source samples. */
typedef struct isoslab_cupping {
  double axis[2];
  double radius; /* 0 until it is fitted */
  double a, b;
  double floor;
} isoslab_cupping;

/* Indices and lengths are in source samples, and count as the volume's `start` does. */
typedef struct isoslab_preparation {
  size_t struct_size;
  int has_crop; /* keep the box below, as far as it lies within the volume */
  int64_t crop_start[3], crop_dims[3];
  int64_t border[3]; /* then take this many samples off both ends of each axis */
  int has_label;     /* turn samples that equal `label` into uint8 255, and the others into 0 */
  double label;
  int downsample; /* average cubes of this side; what is left over at the far ends is dropped */
  /* About z. Samples outside are neither inside nor outside a surface, and filters do not see them.
   */
  isoslab_cylinder cylinder;
  double cylinder_centre[2], cylinder_radius;
  int beam_hardening;
  isoslab_cupping cupping; /* fitted to the volume unless its radius is set */
  int median;              /* over 3x3x3 samples */
  double smooth_sigma;     /* Gaussian, in prepared samples, cut off at 4 sigma; faces mirror */
} isoslab_preparation;

static inline isoslab_preparation isoslab_preparation_defaults(void) {
  isoslab_preparation preparation;
  memset(&preparation, 0, sizeof preparation);
  preparation.struct_size = sizeof preparation;
  preparation.downsample = 1;
  return preparation;
}

/* Copies the volume's preparation to `fitted`, whose struct_size must be set, with an automatic
 * cylinder turned into a given one and the cupping fitted. Other calls do this by themselves, but
 * each time, and they cannot for a piece of a larger volume. */
ISOSLAB_API isoslab_status isoslab_fit_preparation(isoslab_context *context,
                                                   const isoslab_volume *volume,
                                                   isoslab_preparation *fitted);

/* Fills in the type, extent and geometry of the whole prepared image; struct_size must be set. It
 * reads no sample, and the volume need have none. Cropping keeps indices and origin. After
 * downsampling, indices start at 0 and the origin is the centre of the first cube. */
ISOSLAB_API isoslab_status isoslab_describe_prepared(isoslab_context *context,
                                                     const isoslab_volume *volume,
                                                     isoslab_volume *prepared);

/* The box of source samples that a box of the prepared image is made from. It reads no sample. A
 * piece of a volume that holds this box gives the same bytes as the whole. */
ISOSLAB_API isoslab_status isoslab_prepared_source(isoslab_context *context,
                                                   const isoslab_volume *volume,
                                                   const int64_t start[3], const int64_t dims[3],
                                                   int64_t source_start[3], int64_t source_dims[3]);

/* Stores a box of the prepared image at `samples`, packed. `point_flags` may be NULL; it gets a
 * byte for each sample, which is ISOSLAB_POINT_HIDDEN outside the cylinder and else 0. */
ISOSLAB_API isoslab_status isoslab_prepare(isoslab_context *context, const isoslab_volume *volume,
                                           const int64_t start[3], const int64_t dims[3],
                                           void *samples, uint8_t *point_flags);

#ifdef __cplusplus
}
#endif

#endif
