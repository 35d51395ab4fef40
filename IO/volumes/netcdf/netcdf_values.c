/* Packed and missing values, after the CF conventions and the NetCDF User's Guide. */
#include "volumes/netcdf/netcdf_array.h"

#include <math.h>

/* Bytes and unsigned shorts get no default fill value, since theirs would be the white of a scan
 * or a mask. */
static double default_fill_of(isoslab_type type, bool is_packed) {
  switch (type) {
  case ISOSLAB_INT16: return NC_FILL_SHORT;
  case ISOSLAB_UINT16: return is_packed ? (double)NC_FILL_USHORT : NAN;
  case ISOSLAB_INT32: return NC_FILL_INT;
  case ISOSLAB_UINT32: return NC_FILL_UINT;
  case ISOSLAB_INT64: return (double)NC_FILL_INT64;
  case ISOSLAB_UINT64: return (double)NC_FILL_UINT64;
  case ISOSLAB_FLOAT32: return NC_FILL_FLOAT;
  case ISOSLAB_FLOAT64: return NC_FILL_DOUBLE;
  default: return NAN;
  }
}

/* An attribute's number as the stored samples have it. */
static double as_stored(const netcdf_array *array, const netcdf_values *values, double number) {
  if (values->stored_type != array->stored_type && number < 0)
    return number + ldexp(1, 8 * (int)isoslab_type_size(values->stored_type));
  return values->stored_type == ISOSLAB_FLOAT32 ? (float)number : number;
}

/* Some archives give the range of packed integers as unpacked floats. */
static void read_limits(const netcdf_array *array, const char *name, int first, int count,
                        netcdf_values *values) {
  double limits[2];
  nc_type type;
  if (!netcdf_numbers(array, name, (size_t)count, limits) ||
      nc_inq_atttype(array->group, array->id, name, &type))
    return;
  const bool is_unpacked = values->is_packed && (type == NC_FLOAT || type == NC_DOUBLE) &&
                           source_kind_of(values->stored_type) != SAMPLE_FLOAT;
  for (int i = 0; i < count; ++i)
    if (is_unpacked)
      values->valid[(first + i) ^ (values->scale < 0)] =
          round((limits[i] - values->offset) / values->scale);
    else
      values->valid[first + i] = as_stored(array, values, limits[i]);
}

static bool excludes_values(const netcdf_values *values) {
  const sample_kind kind = source_kind_of(values->stored_type);
  const double span =
      kind == SAMPLE_FLOAT ? INFINITY : ldexp(1, 8 * (int)isoslab_type_size(values->stored_type));
  const double lowest = kind == SAMPLE_UNSIGNED ? 0 : -span / 2;
  const double highest = (kind == SAMPLE_UNSIGNED ? span : span / 2) - 1;
  return values->valid[0] > lowest || values->valid[1] < highest;
}

static void add_missing(const netcdf_array *array, netcdf_values *values, double number) {
  if (!isnan(number))
    values->missing[values->missing_count++] = as_stored(array, values, number);
}

/* The classic format has only signed integers. Older files mark unsigned bytes by their range. */
static bool drops_sign(const netcdf_array *array) {
  char flag[8];
  double range[2];
  netcdf_text(array, "_Unsigned", flag, sizeof flag);
  return source_kind_of(array->stored_type) == SAMPLE_SIGNED &&
         (text_equal(flag, "true") ||
          (array->stored_type == ISOSLAB_INT8 && netcdf_numbers(array, "valid_range", 2, range) &&
           range[0] >= 0 && range[1] > INT8_MAX));
}

bool netcdf_read_values(const netcdf_array *array, netcdf_values *values) {
  *values = (netcdf_values){
      .stored_type = array->stored_type, .scale = 1, .valid = {-INFINITY, INFINITY}};
  const size_t size = isoslab_type_size(array->stored_type);
  if (drops_sign(array))
    source_find_type(SAMPLE_UNSIGNED, size, &values->stored_type);
  values->is_packed = netcdf_numbers(array, "scale_factor", 1, &values->scale);
  values->is_packed |= netcdf_numbers(array, "add_offset", 1, &values->offset);

  double numbers[NETCDF_MOST_MISSING];
  size_t count = 0;
  nc_type type = NC_CHAR;
  nc_inq_att(array->group, array->id, "missing_value", &type, &count);
  if (type != NC_CHAR && count > NETCDF_MOST_MISSING)
    return false;
  if (type != NC_CHAR && netcdf_numbers(array, "missing_value", count, numbers))
    for (size_t i = 0; i < count; ++i)
      add_missing(array, values, numbers[i]);
  const bool has_fill = netcdf_numbers(array, "_FillValue", 1, numbers);
  if (has_fill)
    add_missing(array, values, numbers[0]);
  values->default_fill = has_fill || values->stored_type != array->stored_type
                             ? NAN
                             : default_fill_of(array->stored_type, values->is_packed);
  read_limits(array, "valid_min", 0, 1, values);
  read_limits(array, "valid_max", 1, 1, values);
  read_limits(array, "valid_range", 0, 2, values);
  values->declares_missing = values->missing_count || excludes_values(values);

  values->type = values->stored_type;
  if (source_kind_of(values->type) != SAMPLE_FLOAT &&
      (values->is_packed || values->declares_missing))
    values->type = size <= 2 ? ISOSLAB_FLOAT32 : ISOSLAB_FLOAT64;
  return true;
}

#define LOAD_AS(type)                                                                              \
  {                                                                                                \
    type value;                                                                                    \
    memcpy(&value, samples + index * sizeof value, sizeof value);                                  \
    return (double)value;                                                                          \
  }

static inline double load(const uint8_t *samples, size_t index, isoslab_type type) {
  switch (type) {
  case ISOSLAB_INT8: LOAD_AS(int8_t)
  case ISOSLAB_UINT8: LOAD_AS(uint8_t)
  case ISOSLAB_INT16: LOAD_AS(int16_t)
  case ISOSLAB_UINT16: LOAD_AS(uint16_t)
  case ISOSLAB_INT32: LOAD_AS(int32_t)
  case ISOSLAB_UINT32: LOAD_AS(uint32_t)
  case ISOSLAB_INT64: LOAD_AS(int64_t)
  case ISOSLAB_UINT64: LOAD_AS(uint64_t)
  case ISOSLAB_FLOAT32: LOAD_AS(float)
  default: LOAD_AS(double)
  }
}

/* Without an early exit the loop is vectorised. */
#define RETURN_IF_ANY_IS(type, wanted)                                                             \
  {                                                                                                \
    unsigned found = 0;                                                                            \
    for (size_t i = 0; i < count; ++i) {                                                           \
      type value;                                                                                  \
      memcpy(&value, (const uint8_t *)samples + i * sizeof value, sizeof value);                   \
      found |= value == (wanted);                                                                  \
    }                                                                                              \
    return found;                                                                                  \
  }

bool netcdf_holds_default_fill(const netcdf_values *values, const void *samples, size_t count) {
  if (isnan(values->default_fill))
    return false;
  switch (values->type) {
  case ISOSLAB_INT16: RETURN_IF_ANY_IS(int16_t, NC_FILL_SHORT)
  case ISOSLAB_INT32: RETURN_IF_ANY_IS(int32_t, NC_FILL_INT)
  case ISOSLAB_UINT32: RETURN_IF_ANY_IS(uint32_t, NC_FILL_UINT)
  case ISOSLAB_INT64: RETURN_IF_ANY_IS(int64_t, NC_FILL_INT64)
  case ISOSLAB_UINT64: RETURN_IF_ANY_IS(uint64_t, NC_FILL_UINT64)
  case ISOSLAB_FLOAT32: RETURN_IF_ANY_IS(float, NC_FILL_FLOAT)
  case ISOSLAB_FLOAT64: RETURN_IF_ANY_IS(double, NC_FILL_DOUBLE)
  default: return false;
  }
}

static inline bool is_missing(const netcdf_values *values, double value) {
  bool found =
      value == values->default_fill || value < values->valid[0] || value > values->valid[1];
  for (size_t i = 0; i < values->missing_count; ++i)
    found |= value == values->missing[i];
  return found;
}

/* This works from the back, since the stored samples may be narrower than those that replace
 * them. */
void netcdf_unpack(const netcdf_values *values, void *samples, size_t count) {
  if (!values->is_packed && !values->declares_missing && values->type == values->stored_type &&
      !netcdf_holds_default_fill(values, samples, count))
    return;
  const netcdf_values own = *values; /* which the stores below cannot alias */
  uint8_t *bytes = samples;
  for (size_t i = count; i-- > 0;) {
    double value = load(bytes, i, own.stored_type);
    if (is_missing(&own, value))
      value = NAN;
    else if (own.is_packed)
      value = value * own.scale + own.offset;
    const float narrow = (float)value;
    if (own.type == ISOSLAB_FLOAT32)
      memcpy(bytes + i * sizeof narrow, &narrow, sizeof narrow);
    else
      memcpy(bytes + i * sizeof value, &value, sizeof value);
  }
}
