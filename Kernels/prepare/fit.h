/* Finds a plug's cylinder and cupping. They have few parameters, so a sample of the slices is
 * enough, and the host fits them in one order whatever the device. */
#ifndef ISOSLAB_FIT_H
#define ISOSLAB_FIT_H

#include "runtime/context.h"

/* Fits the cylinder if it is automatic, and the cupping if it has no radius yet. A failure goes to
 * context->fault. */
isoslab_status isoslab_fit_steps(isoslab_context *context, const isoslab_volume *source,
                                 isoslab_preparation *steps);

/* Positions count in samples from the crop's corner. */
typedef struct isoslab_circle {
  double x, y, radius;
} isoslab_circle;

/* The circle that is the same a quarter, half and three quarters of the way along z. Its radius is
 * 0 if there is none, if the source is a piece, or if the budget has no room to look. */
isoslab_status isoslab_look_for_plug(isoslab_context *context, const isoslab_volume *source,
                                     const isoslab_preparation *steps, isoslab_circle *plug);

typedef struct isoslab_probe {
  float x, y, value;
} isoslab_probe;

/* ---- fit_circle.c ---- */

/* The round outline of the bright, or else the dark, part of an image. False if it has none. */
bool isoslab_find_circle(const float *image, int64_t nx, int64_t ny, isoslab_circle *circle);

/* ---- fit_cupping.c ---- */

/* `plug` may have a radius of 0, if it is not known. `values` is room for a float for each probe.
 * Gives NULL, or why there is no fit. */
const char *isoslab_fit_cupping(const isoslab_probe *probes, size_t count, isoslab_circle plug,
                                const int64_t dims[2], float *values, isoslab_cupping *cupping);

/* ---- fit_math.c ---- */

/* Least squares for value = c[0] + c[1] s + c[2] t. Start from zeros. */
typedef struct isoslab_regression {
  double products[4][4]; /* of 1, s, t and the value */
} isoslab_regression;

void isoslab_observe(isoslab_regression *regression, double s, double t, double value,
                     double weight);
/* Gives the residual sum of squares. The coefficient of a term that adds nothing is 0. */
double isoslab_regress(isoslab_regression regression, double coefficients[3]);

/* Otsu's threshold of the finite values, less the few most extreme. False if they are all equal. */
bool isoslab_split_values(const float *values, size_t count, float *threshold);

#endif
