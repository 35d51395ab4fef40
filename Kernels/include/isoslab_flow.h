/* Stokes flow and conduction through the pores of a scan: permeability and formation factor.
 *
 * The volume and its counted voxels are as in isoslab/measure.h. Each axis is solved by itself, on
 * the pores that share faces and touch both of its ends. The pressure or the potential is fixed on
 * those two end faces. The other sides and the voxels that do not count are walls. An image that is
 * one sample thick is solved in two dimensions. Results are the same, bit for bit, on every device,
 * budget and number of ranks. isoslab.h has the conventions. */
#ifndef ISOSLAB_FLOW_H
#define ISOSLAB_FLOW_H

#include "isoslab.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ISOSLAB_MAX_REFINE 16
#define ISOSLAB_MAX_FLOW_SPACING_RATIO 100
#define ISOSLAB_LEAST_FLOW_TOLERANCE 1e-5
#define ISOSLAB_MOST_FLOW_TOLERANCE 0.1
#define ISOSLAB_MAX_FLOW_ITERATIONS 1000000
/* After refining: the voxels of a slice, and those of one rank's pores. */
#define ISOSLAB_MAX_FLOW_SLICE (INT64_C(1) << 28)
#define ISOSLAB_MAX_FLOW_PORES INT64_C(2000000000)

#define ISOSLAB_MILLIDARCY 0.9869233e-15 /* square metres */

/* Bits of `axes`. */
enum { ISOSLAB_AXIS_X = 1, ISOSLAB_AXIS_Y = 2, ISOSLAB_AXIS_Z = 4 };

typedef enum isoslab_flow_problems {
  ISOSLAB_FLOW_BOTH = 0,
  ISOSLAB_FLOW_STOKES = 1,
  ISOSLAB_FLOW_CONDUCTION = 2
} isoslab_flow_problems;

typedef struct isoslab_flow_options {
  size_t struct_size;
  double threshold;
  isoslab_phase pore;
  /* 0 is every axis of the image, but z alone for a round plug: one with a cylinder, or whose
   * slices' corners do not count. The second may have fewer axes than were planned. */
  int axes;
  isoslab_flow_problems only;
  int refine;       /* splits each voxel so many ways a side */
  double tolerance; /* the relative distance of each result from its converged value */
  /* A solution that takes more fails with ISOSLAB_ERROR_NOT_CONVERGED. 0 is automatic. */
  int maximum_iterations;

  /* For each axis of flow, NULL or a place for the fields at the voxels of the prepared image, or
   * of this rank's slices of it. A velocity has three components, in the world's frame. Pressure
   * falls from pressure_drop to 0 and potential from 1 to 0, as the index rises. All three are 0 in
   * voxels that take no part. Asking for fields does not change the numbers. */
  float *velocity[3], *pressure[3], *potential[3];
  double pressure_drop, viscosity; /* these scale the fields alone */

  /* May be NULL. All ranks then pass the whole volume, and each reads and holds only the slices
   * that isoslab_plan_flow() gives it. They use `minimum`, `sum` and `exchange`. */
  const isoslab_ranks *ranks;
} isoslab_flow_options;

static inline isoslab_flow_options isoslab_flow_defaults(void) {
  isoslab_flow_options options;
  memset(&options, 0, sizeof options);
  options.struct_size = sizeof options;
  options.refine = 1;
  options.tolerance = 0.005;
  options.pressure_drop = options.viscosity = 1;
  return options;
}

/* What was not asked for is NaN. An axis with no way through has permeability 0, and no formation
 * factor, tortuosity or critical diameter. */
typedef struct isoslab_flow_result {
  int axes;      /* that were solved */
  int dimension; /* 3, or 2 for an image that is one sample thick */
  double porosity;
  double connected_porosity[3]; /* of the pores that take part */

  /* Viscosity x mean velocity over the counted voxels x length / pressure drop, in the spacing's
   * unit squared. */
  double permeability[3];
  /* The width of the narrowest throat on the widest way through, in voxels after refining. */
  double critical_diameter[3];
  /* The conductance of the counted voxels, were they all fluid, over that of the pores. */
  double formation_factor[3];
  double diffusive_tortuosity[3]; /* the formation factor x the porosity */

  int stokes_iterations[3], conduction_iterations[3];
  const double *permeability_history[3]; /* the estimate after each of the stokes_iterations */
} isoslab_flow_result;

/* It holds the pores alone: about 100 bytes for each of their voxels, or 150 with fields, on the
 * device. A GPU also takes about 60 on the host. Both count against the budgets. *result is NULL
 * after a failure, and the fields are undefined. */
ISOSLAB_API isoslab_status isoslab_flow(isoslab_context *context, const isoslab_volume *volume,
                                        const isoslab_flow_options *options,
                                        isoslab_flow_result **result);
/* Accepts NULL. */
ISOSLAB_API void isoslab_flow_result_destroy(isoslab_flow_result *result);

/* Tells a caller which fields to make room for: the axes that will be solved, and this rank's
 * slices of the prepared image, counted from 0. It reads no sample and involves no other rank. */
ISOSLAB_API isoslab_status isoslab_plan_flow(isoslab_context *context, const isoslab_volume *volume,
                                             const isoslab_flow_options *options, int *axes,
                                             int64_t *first_slice, int64_t *slice_count);

/* A field as files and filters hold it. */
typedef struct isoslab_flow_field {
  char name[16]; /* such as "Velocity", or "VelocityX" if there are several axes */
  int component_count;
  float **place; /* the member of the options that takes it */
} isoslab_flow_field;

#define ISOSLAB_MAX_FLOW_FIELDS 6

/* Lists the velocity and the pressure of each of the planned axes, from the last axis to the first,
 * or the potentials if there is only conduction. Returns how many there are. */
ISOSLAB_API size_t isoslab_list_flow_fields(isoslab_flow_options *options, int axes,
                                            isoslab_flow_field fields[ISOSLAB_MAX_FLOW_FIELDS]);

/* By how much a permeability with this critical diameter typically exceeds that of the same voxels
 * split ever finer: 0.2 is 20%. It is a fit to sandstone; docs/flow.md has the measurements. */
ISOSLAB_API double isoslab_permeability_bias(double critical_diameter);

#ifdef __cplusplus
}
#endif

#endif
