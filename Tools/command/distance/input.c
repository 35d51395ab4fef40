/* The volume or the mesh, the speeds, and the grid that they give. */
#include "field.h"

#include "terminal.h"

#include <inttypes.h>

static isoslab_status open_source(distance_job *job, int which, input_set inputs,
                                  const char *dataset) {
  if (!job->sources[which] && !(job->sources[which] = isoslab_source_create()))
    return ISOSLAB_ERROR_MEMORY;
  inputs.options.dataset = dataset;
  return inputs_open(&inputs, 0, job->share->thread_count,
                     decoding_budget(job->share->host_bytes, SOURCE_COUNT), job->sources[which]);
}

/* Speeds that do not change with time serve every step. */
static outcome describe_source(distance_job *job, int which) {
  isoslab_source *source = job->sources[which];
  const isoslab_source_info *info = isoslab_source_describe(source);
  if (info->time_step_count > 1 && !job->settings->inputs.has_step)
    return complain(MISUSED, "%s has %" PRId64 " time steps; choose one with --step",
                    info->files[0], info->time_step_count);
  if (job->ranks.rank == 0 && which != SOURCE_FLAGS) /* those share the samples' file */
    inputs_show_notes(which == SOURCE_SPEED ? job->settings->speed : job->settings->inputs.paths[0],
                      info);
  isoslab_selection selection = isoslab_selection_defaults();
  if (info->time_step_count > 1 || which != SOURCE_SPEED)
    selection.time_step = (int64_t)job->settings->inputs.step;
  crop_problem problem;
  if (!preparation_select_crop(&job->settings->crop, source, &selection, &problem))
    return complain(MISUSED, "%s", problem.text);
  job->volumes[which] = isoslab_volume_defaults();
  if (isoslab_source_select(source, &selection) != ISOSLAB_OK ||
      isoslab_source_volume(source, &job->volumes[which]) != ISOSLAB_OK)
    return complain(MISUSED, "%s", isoslab_source_error(source));
  return SUCCEEDED;
}

static void take_grid_of(distance_job *job, int which) {
  const isoslab_source_info *info = isoslab_source_describe(job->sources[which]);
  job->grid = job->volumes[which];
  job->unit = info->unit;
  job->space = info->space;
}

static bool opens_variable(distance_job *job, int which, const char *name) {
  return open_source(job, which, job->settings->inputs, name) == ISOSLAB_OK &&
         strcmp(isoslab_source_describe(job->sources[which])->format, "NetCDF") == 0;
}

/* A NetCDF file with the variables Flags and Distance needs neither a dataset nor a source. */
static outcome open_samples(distance_job *job) {
  const distance_settings *settings = job->settings;
  const char *dataset = settings->inputs.options.dataset;
  const bool has_start = settings->has_isovalue || settings->is_mask || settings->seed_count > 0;
  isoslab_status status = open_source(job, SOURCE_SAMPLES, settings->inputs, dataset);
  bool has_flags = false;
  if (status == ISOSLAB_ERROR_ARGUMENT && !dataset) {
    has_flags =
        opens_variable(job, SOURCE_FLAGS, "Distance") && opens_variable(job, SOURCE_FLAGS, "Flags");
    if (has_flags)
      status = open_source(job, SOURCE_SAMPLES, settings->inputs,
                           settings->is_mask ? "Flags" : "Distance");
    if (!has_flags || has_start) {
      isoslab_source_destroy(job->sources[SOURCE_FLAGS]);
      job->sources[SOURCE_FLAGS] = NULL;
    }
  }
  if (status != ISOSLAB_OK)
    return inputs_complain(job->sources[SOURCE_SAMPLES], status);
  if (!has_start && !has_flags)
    return complain(MISUSED, "say what to measure from: --iso V, --mask or --seed X,Y,Z");
  outcome result = describe_source(job, SOURCE_SAMPLES);
  if (result == SUCCEEDED && !has_start)
    result = describe_source(job, SOURCE_FLAGS);
  take_grid_of(job, SOURCE_SAMPLES);
  return result;
}

/* The flags for raw files apply only if the file cannot describe itself. */
static outcome open_speed(distance_job *job) {
  const distance_settings *settings = job->settings;
  input_set speed = {
      .options = settings->inputs.options, .paths = &settings->speed, .path_count = 1};
  /* The channel is the volume's, if there is one. */
  speed.options.has_channel &= !has_input_volume(settings);
  const bool has_dims = speed.options.raw_dims[0] > 0;
  const char *dataset = settings->speed_dataset;
  if (!dataset && !has_input_volume(settings))
    dataset = speed.options.dataset;
  input_set headed = speed;
  memset(headed.options.raw_dims, 0, sizeof headed.options.raw_dims);
  isoslab_status status = open_source(job, SOURCE_SPEED, headed, dataset);
  if (has_dims && status != ISOSLAB_OK &&
      (status == ISOSLAB_ERROR_ARGUMENT || !isoslab_source_can_read(settings->speed)))
    status = open_source(job, SOURCE_SPEED, speed, NULL);
  if (status == ISOSLAB_ERROR_ARGUMENT)
    return complain(MISUSED, "%s (see --speed-dataset, --dims and --type in --help)",
                    isoslab_source_error(job->sources[SOURCE_SPEED]));
  if (status != ISOSLAB_OK)
    return inputs_complain(job->sources[SOURCE_SPEED], status);
  job->options.speed = &job->volumes[SOURCE_SPEED];
  return describe_source(job, SOURCE_SPEED);
}

/* Before any crop. A z length of 0 stands for any. */
static outcome require_dims(const distance_job *job, const int64_t dims[3]) {
  const int64_t *own = isoslab_source_describe(job->sources[SOURCE_SPEED])->dims;
  if (memcmp(own, dims, (dims[2] ? 3 : 2) * sizeof *dims) == 0)
    return SUCCEEDED;
  return complain(FAILED,
                  "the grids do not match: the speeds in %s are %" PRId64 " x %" PRId64
                  " x %" PRId64 ", and the field is %" PRId64 " x %" PRId64 " x %" PRId64,
                  job->settings->speed, own[0], own[1], own[2], dims[0], dims[1], dims[2]);
}

static bool is_at_zero(const isoslab_volume *volume) {
  return volume->origin[0] == 0 && volume->origin[1] == 0 && volume->origin[2] == 0;
}

/* The core compares the spacing. Many formats record no place, so an origin of 0 proves nothing. */
static outcome require_same_place(const distance_job *job) {
  const isoslab_volume *grid = &job->grid, *speed = job->options.speed;
  const double cell =
      fmin(fmin(fabs(grid->spacing[0]), fabs(grid->spacing[1])), fabs(grid->spacing[2]));
  bool is_same = true;
  for (int i = 0; i < 9; ++i)
    is_same &= fabs(grid->direction[i] - speed->direction[i]) < 1e-4 &&
               fabs(grid->origin[i / 3] - speed->origin[i / 3]) < cell / 2;
  if (!is_same && !is_at_zero(grid) && !is_at_zero(speed))
    return complain(FAILED, "the grids do not match: %s has another origin or other axes than %s",
                    job->settings->speed, job->settings->inputs.paths[0]);
  if (!is_same && job->ranks.rank == 0)
    warn("%s has another origin or other axes than the input; it is used node by node",
         job->settings->speed);
  return SUCCEEDED;
}

static outcome read_mesh(distance_job *job, const isoslab_mesh **mesh) {
  if (!(job->mesh_reader = isoslab_mesh_reader_create()))
    return out_of_memory();
  if (isoslab_mesh_reader_read(job->mesh_reader, job->settings->inputs.paths[0], mesh))
    return complain(FAILED, "%s", isoslab_mesh_reader_error(job->mesh_reader));
  isoslab_distance_options *options = &job->options;
  options->source = ISOSLAB_FROM_MESH;
  options->points = (*mesh)->points;
  options->point_count = (*mesh)->point_count;
  options->point_type = (*mesh)->point_type;
  options->triangles = (*mesh)->triangles;
  options->triangle_count = (*mesh)->triangle_count;
  options->index_type = (*mesh)->index_type;
  return SUCCEEDED;
}

static outcome make_grid(distance_job *job, const isoslab_mesh *mesh) {
  const distance_settings *settings = job->settings;
  const isoslab_source_options *flags = &settings->inputs.options;
  isoslab_context *context = job->share->context;
  job->grid = isoslab_volume_defaults();
  job->unit = flags->unit;
  double bounds[6] = {0};
  for (int axis = 0; axis < 3; ++axis)
    bounds[2 * axis + 1] = (double)flags->raw_dims[axis] - 1;
  const isoslab_status status =
      mesh && !settings->has_bounds
          ? isoslab_grid_around(context, mesh, settings->padding, flags->raw_dims, &job->grid)
          : isoslab_grid_in_box(context, settings->has_bounds ? settings->bounds : bounds,
                                flags->raw_dims, &job->grid);
  if (flags->has_spacing)
    memcpy(job->grid.spacing, flags->spacing, sizeof flags->spacing);
  return status == ISOSLAB_OK ? SUCCEEDED : complain(FAILED, "%s", isoslab_error(context));
}

outcome distance_open_inputs(distance_job *job) {
  const distance_settings *settings = job->settings;
  isoslab_distance_options *options = &job->options;
  *options = settings->options;
  options->source = settings->is_mask ? ISOSLAB_FROM_MASK : ISOSLAB_FROM_LEVEL_SET;
  if (settings->seed_count > 0) {
    options->source = ISOSLAB_FROM_POINTS;
    options->points = settings->seeds;
    options->point_count = settings->seed_count;
    options->point_type = ISOSLAB_FLOAT64;
    options->start_times = settings->start_times;
  }
  const isoslab_mesh *mesh = NULL;
  outcome result = settings->is_mesh            ? read_mesh(job, &mesh)
                   : has_input_volume(settings) ? open_samples(job)
                                                : SUCCEEDED;
  if (job->sources[SOURCE_FLAGS]) {
    options->source = ISOSLAB_FROM_VALUES;
    options->inside = &job->volumes[SOURCE_FLAGS];
  }
  if (result == SUCCEEDED && settings->speed)
    result = open_speed(job);
  if (result != SUCCEEDED)
    return result;
  if (!settings->speed)
    return has_input_volume(settings) ? SUCCEEDED : make_grid(job, mesh);
  if (has_input_volume(settings))
    return require_dims(job, isoslab_source_describe(job->sources[SOURCE_SAMPLES])->dims)
               ? FAILED
               : require_same_place(job);
  take_grid_of(job, SOURCE_SPEED);
  const int64_t *dims = settings->inputs.options.raw_dims;
  return dims[0] > 0 ? require_dims(job, dims) : SUCCEEDED;
}

outcome distance_check_inputs(const distance_job *job) {
  for (int which = 0; which < SOURCE_COUNT; ++which)
    if (job->sources[which] && inputs_check_unchanged(job->sources[which]) != SUCCEEDED)
      return FAILED;
  return SUCCEEDED;
}

void distance_close_inputs(distance_job *job) {
  for (int which = 0; which < SOURCE_COUNT; ++which)
    isoslab_source_destroy(job->sources[which]);
  isoslab_mesh_reader_destroy(job->mesh_reader);
}
