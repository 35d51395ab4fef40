/* Turns a caller's volume into a job's grid. */
#include "contour/contour_job.h"
#include "mesh/tuples.h"
#include "volume/cases.h"
#include "volume/inputs.h"

isoslab_job isoslab_new_job(const isoslab_contour_options *options,
                            const isoslab_builder *builder) {
  return (isoslab_job){.options = options,
                       .builder = builder,
                       .surface_count = options->isovalue_count,
                       .isovalues = options->isovalues,
                       .share_to = 1};
}

void isoslab_choose_surface(isoslab_job *job, size_t surface) {
  double count = (double)job->options->isovalue_count;
  job->first_surface = surface;
  job->surface_count = 1;
  job->isovalues = job->options->isovalues + surface;
  job->share_from = (double)surface / count;
  job->share_to = (double)(surface + 1) / count;
}

static isoslab_status set_grid(isoslab_job *job, isoslab_fault *fault) {
  const isoslab_volume *own = &job->volume;
  ISOSLAB_TRY(isoslab_adopt_arrays(&job->arrays, own->point_arrays, own->point_array_count,
                                   own->cell_arrays, own->cell_array_count, fault));
  job->table = isoslab_contour_table(job->options);
  bool has_flags = own->point_flags || own->cell_flags || isoslab_has_footprint(job);
  job->grid = (isoslab_grid){.slice = (uint64_t)(own->dims[0] * own->dims[1]),
                             .nx = (uint32_t)own->dims[0],
                             .ny = (uint32_t)own->dims[1],
                             .ox = (uint32_t)(own->start[0] - own->whole_start[0]),
                             .oy = (uint32_t)(own->start[1] - own->whole_start[1]),
                             .oz = (uint32_t)(own->start[2] - own->whole_start[2]),
                             .wx = (uint32_t)own->whole_dims[0],
                             .wy = (uint32_t)own->whole_dims[1],
                             .wz = (uint32_t)own->whole_dims[2],
                             .is_capped = job->options->cap != ISOSLAB_CAP_NONE,
                             .caps_below = job->options->cap == ISOSLAB_CAP_BELOW,
                             .keeps_no_margin = job->options->by_plane != 0,
                             .type = own->type,
                             .edge_count = job->options->method == ISOSLAB_MARCHING_CUBES ? 3 : 7,
                             .is_masked = has_flags,
                             .has_flags = has_flags,
                             .has_face_normals = job->options->normals == ISOSLAB_NORMALS_FACES};
  ISOSLAB_TRY(isoslab_set_geometry(job, fault));
  isoslab_name_faces(job);
  isoslab_array *patches = &job->arrays[own->point_array_count + own->cell_array_count];
  *patches = isoslab_array_defaults();
  patches->type = ISOSLAB_UINT8;
  return ISOSLAB_OK;
}

isoslab_status isoslab_adopt_volume(isoslab_job *job, const isoslab_volume *volume,
                                    isoslab_fault *fault) {
  ISOSLAB_TRY(isoslab_adopt_extent(&job->volume, volume, fault));
  isoslab_volume *own = &job->volume;
  if (job->options->by_plane) {
    own->samples = NULL;
    own->read = NULL;
    own->type = ISOSLAB_FLOAT64;
    own->is_on_device = 0;
  } else {
    ISOSLAB_TRY(isoslab_check_volume_data(own, fault));
  }
  return set_grid(job, fault);
}

/* Flags and arrays go by the source's indices, so the result must be a run of its slices. */
static isoslab_status take_attributes(isoslab_job *job, isoslab_fault *fault) {
  const isoslab_volume *source = &job->recipe->source;
  isoslab_volume *own = &job->volume;
  own->point_flags = source->point_flags;
  own->cell_flags = source->cell_flags;
  own->point_arrays = source->point_arrays;
  own->point_array_count = source->point_array_count;
  own->cell_arrays = source->cell_arrays;
  own->cell_array_count = source->cell_array_count;
  if (isoslab_has_attributes(source) &&
      (job->recipe->steps.downsample > 1 || own->dims[0] != source->dims[0] ||
       own->dims[1] != source->dims[1]))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "a volume with flags or other arrays cannot be downsampled, or cropped "
                        "along x or y");
  return ISOSLAB_OK;
}

static void skip_attributes(isoslab_job *job, uint32_t slice_count) {
  isoslab_volume *own = &job->volume;
  uint64_t samples = slice_count * job->grid.slice,
           cells = isoslab_cell_index(&job->grid, 0, 0, slice_count);
  own->point_flags = own->point_flags ? own->point_flags + samples : NULL;
  own->cell_flags = own->cell_flags ? own->cell_flags + cells : NULL;
  for (size_t i = 0; i < own->point_array_count + own->cell_array_count; i++)
    job->arrays[i].data =
        (const char *)job->arrays[i].data +
        (i < own->point_array_count ? samples : cells) * isoslab_tuple_size(&job->arrays[i]);
}

isoslab_status isoslab_adopt_recipe(isoslab_job *job, const isoslab_recipe *recipe,
                                    isoslab_fault *fault) {
  job->recipe = recipe;
  ISOSLAB_TRY(isoslab_adopt_extent(&job->volume, &recipe->result, fault));
  ISOSLAB_TRY(take_attributes(job, fault));
  ISOSLAB_TRY(set_grid(job, fault));
  skip_attributes(job, (uint32_t)(job->volume.start[2] - recipe->source.start[2]));
  job->halo_end = job->volume.dims[2];
  job->end = job->top = job->halo_end - 1;
  return ISOSLAB_OK;
}

isoslab_status isoslab_start_mesh(isoslab_builder *builder, isoslab_context *context,
                                  const isoslab_job *job, isoslab_type scalar_type) {
  ISOSLAB_TRY(
      isoslab_builder_init(builder, context, job->options,
                           job->grid.has_double_points ? ISOSLAB_FLOAT64 : ISOSLAB_FLOAT32,
                           scalar_type, job->arrays, job->volume.point_array_count,
                           job->volume.cell_array_count + (job->options->with_patches != 0)));
  return job->options->keep_on_device ? isoslab_builder_use_device(builder) : ISOSLAB_OK;
}
