/* What a variable's axes are and where its samples lie, after the CF conventions. */
#include "volumes/netcdf/netcdf_array.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* Coordinates that stray further than this share of a step are not evenly spaced. */
#define SPACING_TOLERANCE 0.01

enum { TEXT_SIZE = 128 };

/* A coordinate variable has its dimension's name, in the same group or one above. */
static bool find_coordinates(const netcdf_array *array, int axis, char name[NC_MAX_NAME + 1],
                             netcdf_array *coordinates) {
  *name = '\0';
  if (axis < 0 || nc_inq_dimname(array->group, array->dimensions[axis], name))
    return false;
  coordinates->group = array->group;
  while (nc_inq_varid(coordinates->group, name, &coordinates->id))
    if (nc_inq_grp_parent(coordinates->group, &coordinates->group))
      return false;
  return netcdf_inspect(coordinates) && coordinates->shape.rank == 1 &&
         coordinates->dimensions[0] == array->dimensions[axis];
}

/* Serves for the attributes axis, standard_name and units, and for a dimension's name. */
static axis_label label_named(const char *name) {
  static const char *const names[] = {
      [LABEL_X] = "x|lon|longitude|grid_longitude|projection_x_coordinate|degrees_east|"
                  "degree_east|degrees_E|degree_E|degreesE|degreeE",
      [LABEL_Y] = "y|lat|latitude|grid_latitude|projection_y_coordinate|degrees_north|"
                  "degree_north|degrees_N|degree_N|degreesN|degreeN",
      [LABEL_Z] = "z|depth|height|altitude|level|lev|air_pressure|model_level_number",
      [LABEL_TIME] = "t|time",
      [LABEL_CHANNEL] = "channel|channels|band|component"};
  for (axis_label label = LABEL_X; label <= LABEL_CHANNEL; ++label)
    if (text_is_one_of(name, names[label]))
      return label;
  return LABEL_NONE;
}

static axis_label label_of_coordinates(const netcdf_array *coordinates) {
  static const char *const attributes[] = {"axis", "standard_name", "units"};
  char text[TEXT_SIZE];
  for (size_t i = 0; i < IO_COUNT(attributes); ++i) {
    netcdf_text(coordinates, attributes[i], text, sizeof text);
    if (label_named(text))
      return label_named(text);
  }
  if (strstr(text, " since "))
    return LABEL_TIME;
  netcdf_text(coordinates, "positive", text, sizeof text);
  return text_is_one_of(text, "up|down") ? LABEL_Z : LABEL_NONE;
}

void netcdf_label_axes(netcdf_array *array) {
  for (int axis = 0; axis < array->shape.rank; ++axis) {
    char name[NC_MAX_NAME + 1];
    netcdf_array coordinates = {0};
    const axis_label label = find_coordinates(array, axis, name, &coordinates)
                                 ? label_of_coordinates(&coordinates)
                                 : LABEL_NONE;
    array->shape.labels[axis] = label ? label : label_named(name);
  }
}

static void fit_axis(isoslab_source *source, int role, const char *name, const double *positions) {
  const int64_t last = source->info.dims[role] - 1;
  const double step = last ? (positions[last] - positions[0]) / (double)last : 1;
  bool is_even = true;
  for (int64_t i = 0; i <= last; ++i)
    is_even &=
        fabs(positions[0] + (double)i * step - positions[i]) <= SPACING_TOLERANCE * fabs(step);
  if (isnormal(step) && isfinite(positions[0])) {
    source->info.origin[role] = positions[0];
    source->info.spacing[role] = step;
  }
  if (!is_even || !isnormal(step))
    text_list_add(&source->notes,
                  "The coordinates of %s are not evenly spaced, but its samples are placed evenly, "
                  "so results are distorted along %c.",
                  name, "xyz"[role]);
}

/* The attribute `delta` is the spacing without the rounding of float coordinates. One that
 * contradicts them is left over from before the file was thinned out or rescaled. */
static bool follow_delta(isoslab_source *source, int role, const netcdf_array *coordinates,
                         const double *positions) {
  double delta;
  if (!netcdf_numbers(coordinates, "delta", 1, &delta) || !isnormal(delta) ||
      !isfinite(positions[0]))
    return false;
  const double rounding = coordinates->stored_type == ISOSLAB_FLOAT32 ? 2 * FLT_EPSILON : 0;
  for (int64_t i = 0; i < source->info.dims[role]; ++i)
    if (!(fabs(positions[0] + (double)i * delta - positions[i]) <=
          SPACING_TOLERANCE * fabs(delta) + rounding * fabs(positions[i])))
      return false;
  source->info.origin[role] = positions[0];
  source->info.spacing[role] = delta;
  return true;
}

static isoslab_status read_positions(isoslab_source *source, const netcdf_array *coordinates,
                                     double *positions) {
  netcdf_values values;
  if (!netcdf_read_values(coordinates, &values))
    return FAIL_MISSING_VALUES(source);
  const int code = nc_get_var(coordinates->group, coordinates->id, positions);
  if (code)
    return FAIL_NETCDF(source, &source->fault, code);
  /* Coordinates have no missing values. If they lie outside their valid range, that range is out
   * of date. */
  values.type = ISOSLAB_FLOAT64;
  values.missing_count = 0;
  values.valid[0] = -INFINITY;
  values.valid[1] = INFINITY;
  netcdf_unpack(&values, positions, coordinates->shape.dims[0]);
  return ISOSLAB_OK;
}

static isoslab_status read_axis(isoslab_source *source, const netcdf_array *array, int role,
                                char unit[TEXT_SIZE], bool *has_spacing) {
  char name[NC_MAX_NAME + 1];
  netcdf_array coordinates = {0};
  if (!find_coordinates(array, array->shape.axis_of[role], name, &coordinates))
    return ISOSLAB_OK;
  if (role == 3)
    return read_positions(source, &coordinates, source->times);
  double *positions = malloc(source->info.dims[role] * sizeof *positions);
  if (!positions)
    return FAIL_MEMORY(&source->fault, source->files.items[0]);
  netcdf_text(&coordinates, "units", unit, TEXT_SIZE);
  const isoslab_status status = read_positions(source, &coordinates, positions);
  *has_spacing = !status && follow_delta(source, role, &coordinates, positions);
  if (!status && !*has_spacing) {
    fit_axis(source, role, name, positions);
    *has_spacing = source->info.dims[role] > 1;
  }
  free(positions);
  return status;
}

isoslab_status netcdf_read_geometry(isoslab_source *source, const netcdf_array *array) {
  char units[4][TEXT_SIZE] = {""};
  bool has_spacing[4] = {false};
  for (int role = 0; role < 4; ++role)
    ISOSLAB_TRY(read_axis(source, array, role, units[role], &has_spacing[role]));
  source_convert_units(source, (const char *const[]){units[0], units[1], units[2]});
  if (has_spacing[0] && !has_spacing[2])
    source_assume_z_spacing(source);
  /* Isoslab writes this attribute for a rotated grid. */
  netcdf_numbers(array, "direction_matrix", 9, source->info.direction);
  return ISOSLAB_OK;
}
