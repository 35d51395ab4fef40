/* What the finisher takes from its input: the arrays, the voxel, and how heights are measured. */
#include "finish/finisher.h"

#include "volume/inputs.h"

#include <float.h>
#include <math.h>

/* A slab has about so many samples, or 8 layers. Its mesh waits in the queues. */
#define SLAB_SAMPLES (UINT64_C(1) << 21)
#define BUDGET_A_SAMPLE 1024

typedef isoslab_vector_double vector;

/* Patches tell the stages where the caps are, so the store has them even if the mesh does not. */
static isoslab_status take_arrays(isoslab_finisher *own, const isoslab_array *point_arrays,
                                  size_t point_array_count, const isoslab_array *cell_arrays,
                                  size_t cell_array_count) {
  ISOSLAB_TRY(isoslab_adopt_arrays(&own->arrays, point_arrays, point_array_count, cell_arrays,
                                   cell_array_count, &own->context->fault));
  isoslab_array *patches = &own->arrays[point_array_count + cell_array_count];
  *patches = isoslab_array_defaults();
  patches->type = ISOSLAB_UINT8;
  own->array_counts[0] = point_array_count;
  own->array_counts[1] = cell_array_count + (own->options.with_patches != 0);
  own->inner_options.with_patches = own->has_patches =
      own->options.with_patches || own->options.cap != ISOSLAB_CAP_NONE;
  return ISOSLAB_OK;
}

static double length_of(vector way) {
  return sqrt(isoslab_dot_double(way, way));
}

/* Windows need positions that tell the layers apart. */
static void take_image(isoslab_finisher *own, const isoslab_volume *image) {
  vector steps[3], origin = {image->origin[0], image->origin[1], image->origin[2]};
  double reach = 0;
  own->voxel = INFINITY;
  for (int axis = 0; axis < 3; axis++) {
    const double *column = image->direction + axis;
    steps[axis] =
        isoslab_times_double((vector){column[0], column[3], column[6]}, image->spacing[axis]);
    origin = isoslab_plus_double(
        origin, isoslab_times_double(steps[axis], (double)image->whole_start[axis]));
    own->voxel = fmin(own->voxel, length_of(steps[axis]));
    reach += length_of(steps[axis]) * (double)image->whole_dims[axis];
  }
  const vector across = isoslab_cross_double(steps[0], steps[1]);
  const vector axis = isoslab_times_double(across, 1 / isoslab_dot_double(across, steps[2]));
  memcpy(own->origin, &origin, sizeof own->origin);
  own->box = isoslab_enclosure_of_image(origin, steps, image->whole_dims);
  own->height_error = 2 * (length_of(origin) + reach) * length_of(axis);
  own->heights = (isoslab_heights){axis, isoslab_dot_double(axis, origin)};
  own->top = (double)image->whole_dims[2] - 1;
  const int64_t slice = image->dims[0] * image->dims[1];
  const uint64_t samples =
      isoslab_min(SLAB_SAMPLES, own->context->host_allowance / BUDGET_A_SAMPLE);
  const uint64_t layer_count = isoslab_max(8, samples / isoslab_max((uint64_t)slice, 1));
  own->inner_options.slices_per_slab =
      isoslab_min(own->options.slices_per_slab - 1, layer_count - 1) + 1;
}

void isoslab_take_precision(isoslab_finisher *own, isoslab_type point_type) {
  own->has_double_points = point_type == ISOSLAB_FLOAT64;
  own->has_windows &=
      own->height_error * (own->has_double_points ? DBL_EPSILON : FLT_EPSILON) < 0.25;
  if (!own->has_windows)
    own->heights = (isoslab_heights){{0, 0, 0}, 0};
}

isoslab_status isoslab_take_volume(isoslab_finisher *own, const isoslab_volume *volume) {
  const isoslab_contour_options *options = &own->options;
  isoslab_fault *fault = &own->context->fault;
  ISOSLAB_TRY(take_arrays(own, volume->point_arrays, volume->point_array_count, volume->cell_arrays,
                          volume->cell_array_count));
  isoslab_volume image = *volume;
  isoslab_preparation steps = isoslab_preparation_defaults();
  if (volume->preparation) {
    isoslab_volume prepared = isoslab_volume_defaults();
    if (isoslab_describe_prepared(own->inner, volume, &prepared) != ISOSLAB_OK)
      return isoslab_forward_fault(fault, &own->inner->fault);
    ISOSLAB_TRY(isoslab_adopt_extent(&image, &prepared, fault));
    memcpy(&steps, volume->preparation,
           isoslab_min(sizeof steps, volume->preparation->struct_size));
  }
  own->scalar_type = options->by_label ? volume->type : image.type;
  own->is_piece |=
      volume->cell_flags || memcmp(volume->dims, volume->whole_dims, sizeof volume->dims) != 0;
  own->most_points = (options->method == ISOSLAB_MARCHING_CUBES ? 3 : 7) *
                     (double)(volume->dims[0] * volume->dims[1] * volume->dims[2]);
  own->has_flat_caps = !volume->positions;
  own->takes_turns =
      !options->by_label && (options->isovalue_count == 1 || !isoslab_selects_components(options));
  own->may_cross = options->by_label && (steps.smooth_sigma > 0 || steps.downsample > 1);
  own->sides = options->by_label && options->isovalue_count > 1 && !own->may_cross ? 2 : 1;
  own->has_windows = isoslab_is_image(volume);
  if (own->has_windows)
    take_image(own, &image);
  own->drops_cavities = options->fill_cavities && !own->has_windows;
  own->inner_options.fill_cavities = options->fill_cavities && own->has_windows;
  return ISOSLAB_OK;
}

isoslab_status isoslab_take_grid(isoslab_finisher *own, const isoslab_unstructured *given) {
  isoslab_unstructured grid = isoslab_unstructured_defaults();
  ISOSLAB_TRY(isoslab_adopt_struct(&grid, sizeof grid, given,
                                   ISOSLAB_SIZE_THROUGH(isoslab_unstructured, global_id_count),
                                   "grid", &own->context->fault));
  own->scalar_type = grid.type;
  own->most_points = 7 * (double)grid.point_count;
  own->is_piece = grid.cell_flags || grid.global_ids;
  own->drops_cavities = own->options.fill_cavities;
  own->inner_options.fill_cavities = 0;
  return take_arrays(own, grid.point_arrays, grid.point_array_count, grid.cell_arrays,
                     grid.cell_array_count);
}
