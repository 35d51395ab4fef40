/* A NetCDF variable, as the CF conventions interpret it. All functions need the container lock,
 * except netcdf_unpack() and netcdf_holds_default_fill(). */
#ifndef ISOSLAB_IO_NETCDF_ARRAY_H
#define ISOSLAB_IO_NETCDF_ARRAY_H

#include "volumes/container.h"

#include <netcdf.h>

typedef struct netcdf_array {
  int group, id;
  container_shape shape;
  int dimensions[CONTAINER_MAX_RANK];
  isoslab_type stored_type;
} netcdf_array;

#define FAIL_NETCDF(source, fault, code)                                                           \
  FAIL_FILE(fault, (source)->files.items[0], "damaged or truncated: %s", nc_strerror(code))

/* Fills in all that `group` and `id` determine. False unless it is a numeric array. */
bool netcdf_inspect(netcdf_array *array);
/* Leaves `text` empty if there is no such attribute, or it does not fit. */
void netcdf_text(const netcdf_array *array, const char *name, char *text, size_t size);
/* Whether the attribute is `count` numbers. */
bool netcdf_numbers(const netcdf_array *array, const char *name, size_t count, double *numbers);

/* ---- netcdf_values.c ---- */

#define NETCDF_MOST_MISSING 64

typedef struct netcdf_values {
  isoslab_type stored_type; /* unsigned if the attributes say so */
  isoslab_type type;        /* after unpacking */
  bool is_packed;
  double scale, offset;
  /* The rest is in stored values. */
  bool declares_missing;
  size_t missing_count;
  double missing[NETCDF_MOST_MISSING + 1], valid[2];
  double default_fill; /* NaN if the variable has none */
} netcdf_values;

#define FAIL_MISSING_VALUES(source)                                                                \
  FAIL_LIMIT(&(source)->fault, (source)->files.items[0],                                           \
             "a missing_value exceeds the limit of %d numbers", NETCDF_MOST_MISSING)

/* False if it has more than NETCDF_MOST_MISSING missing values. */
bool netcdf_read_values(const netcdf_array *array, netcdf_values *values);
/* Turns stored samples into `type`, in place, with NaN for those that are missing. Samples that
 * stay integers must not hold the default fill value. */
void netcdf_unpack(const netcdf_values *values, void *samples, size_t count);
/* Whether samples that are not packed have one that was never written. */
bool netcdf_holds_default_fill(const netcdf_values *values, const void *samples, size_t count);

/* ---- netcdf_coordinates.c ---- */

void netcdf_label_axes(netcdf_array *array);
/* Sets the source's grid, unit and times. */
isoslab_status netcdf_read_geometry(isoslab_source *source, const netcdf_array *array);

#endif
