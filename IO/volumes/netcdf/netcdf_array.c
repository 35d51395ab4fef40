#include "volumes/netcdf/netcdf_array.h"

#include <stdio.h>

void netcdf_text(const netcdf_array *array, const char *name, char *text, size_t size) {
  const int group = array->group, id = array->id;
  size_t length = 0;
  char *string = NULL;
  memset(text, 0, size);
  if (nc_inq_attlen(group, id, name, &length) || length >= size ||
      !nc_get_att_text(group, id, name, text))
    return;
  if (length == 1 && !nc_get_att_string(group, id, name, &string)) {
    snprintf(text, size, "%s", string ? string : "");
    nc_free_string(1, &string);
  }
}

bool netcdf_numbers(const netcdf_array *array, const char *name, size_t count, double *numbers) {
  size_t length = 0;
  return !nc_inq_attlen(array->group, array->id, name, &length) && length == count &&
         !nc_get_att_double(array->group, array->id, name, numbers);
}

bool netcdf_inspect(netcdf_array *array) {
  static const nc_type types[] = {NC_BYTE, NC_UBYTE, NC_SHORT,  NC_USHORT, NC_INT,
                                  NC_UINT, NC_INT64, NC_UINT64, NC_FLOAT,  NC_DOUBLE};
  container_shape *shape = &array->shape;
  nc_type type;
  if (nc_inq_varndims(array->group, array->id, &shape->rank) || shape->rank > CONTAINER_MAX_RANK ||
      nc_inq_var(array->group, array->id, NULL, &type, NULL, array->dimensions, NULL))
    return false;
  for (int axis = 0; axis < shape->rank; ++axis) {
    size_t length = 0;
    nc_inq_dimlen(array->group, array->dimensions[axis], &length);
    shape->dims[axis] = length;
  }
  for (array->stored_type = 0; array->stored_type <= ISOSLAB_FLOAT64; ++array->stored_type)
    if (types[array->stored_type] == type)
      return true;
  return false;
}
