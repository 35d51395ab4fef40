/* NetCDF variables, with the CF conventions for coordinates, packing and missing values. */
#include "container.h"
#include "netcdf_size.h"
#include "paths.h"

#include <dlfcn.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <netcdf.h>
#include <stdio.h>
#include <stdlib.h>

/* The library's buffers and, for NetCDF-4, HDF5's. */
#define LIBRARY_BYTES (8 * 1024 * 1024)
#define DEEPEST_GROUP 32
/* Coordinates that stray further than this share of a step are not evenly spaced. */
#define SPACING_TOLERANCE 0.01

typedef struct netcdf_variable {
  int file, group, id;
  container_shape shape;
  int dimensions[CONTAINER_MAX_RANK];
  isoslab_type stored_type;
  bool is_packed, has_missing;
  double scale, offset, missing[2];
} netcdf_variable;

/* NetCDF silences HDF5 only on the thread that first calls it, and its HDF5 need not be ours. */
static void silence_hdf5(void) {
  static int (*set_handler)(int64_t, void *, void *); /* guarded by the container lock */
  Dl_info netcdf;
  if (!set_handler && dladdr(nc_inq_libvers(), &netcdf)) {
    void *library = dlopen(netcdf.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (library) {
      *(void **)&set_handler = dlsym(library, "H5Eset_auto2");
      dlclose(library);
    }
  }
  if (set_handler)
    set_handler(0, NULL, NULL);
}

static void enter_library(void) {
  container_lock();
  silence_hdf5();
}

#define FAIL_NETCDF(source, failure, code)                                                         \
  FAIL_FILE(failure, (source)->files.items[0], "damaged or truncated: %s", nc_strerror(code))

static void close_variable(void *state) {
  netcdf_variable *variable = state;
  enter_library();
  if (variable->file >= 0)
    nc_close(variable->file);
  container_unlock();
  free(variable);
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

/* From the back, since the stored samples may be narrower than those that replace them. */
static void unpack(const netcdf_variable *variable, const source_region *region) {
  for (size_t i = region_sample_count(region); i-- > 0;) {
    double value = load(region->samples, i, variable->stored_type);
    if (value == variable->missing[0] || value == variable->missing[1])
      value = NAN;
    else if (variable->is_packed)
      value = value * variable->scale + variable->offset;
    const float narrow = (float)value;
    if (region->sample_size == sizeof narrow)
      memcpy(region->samples + i * sizeof narrow, &narrow, sizeof narrow);
    else
      memcpy(region->samples + i * sizeof value, &value, sizeof value);
  }
}

static isoslab_status read_variable(const isoslab_source *source, const source_region *region,
                                    source_failure *failure) {
  const netcdf_variable *variable = source->reader.state;
  const container_slab slab = container_slab_of(&variable->shape, region);
  size_t start[CONTAINER_MAX_RANK], count[CONTAINER_MAX_RANK];
  ptrdiff_t stride[CONTAINER_MAX_RANK];
  for (int axis = 0; axis < variable->shape.rank; ++axis) {
    start[axis] = slab.start[axis];
    count[axis] = slab.count[axis];
    stride[axis] = (ptrdiff_t)slab.stride[axis];
  }
  enter_library();
  const int code =
      nc_get_vars(variable->group, variable->id, start, count, stride, region->samples);
  container_unlock();
  if (code)
    return FAIL_NETCDF(source, failure, code);
  if (variable->is_packed || variable->has_missing)
    unpack(variable, region);
  return ISOSLAB_OK;
}

/* Leaves `text` empty if there is no such attribute, or it does not fit. */
static void read_text(int group, int id, const char *name, char *text, size_t size) {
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

static bool read_number(const netcdf_variable *variable, const char *name, double *number) {
  size_t length = 0;
  return !nc_inq_attlen(variable->group, variable->id, name, &length) && length == 1 &&
         !nc_get_att_double(variable->group, variable->id, name, number);
}

/* Fills in all that `group` and `id` determine. False unless it is a numeric array. */
static bool inspect_variable(netcdf_variable *variable) {
  static const nc_type types[] = {NC_BYTE, NC_UBYTE, NC_SHORT,  NC_USHORT, NC_INT,
                                  NC_UINT, NC_INT64, NC_UINT64, NC_FLOAT,  NC_DOUBLE};
  container_shape *shape = &variable->shape;
  nc_type type;
  if (nc_inq_varndims(variable->group, variable->id, &shape->rank) ||
      shape->rank > CONTAINER_MAX_RANK ||
      nc_inq_var(variable->group, variable->id, NULL, &type, NULL, variable->dimensions, NULL))
    return false;
  for (int axis = 0; axis < shape->rank; ++axis) {
    size_t length = 0;
    nc_inq_dimlen(variable->group, variable->dimensions[axis], &length);
    shape->dims[axis] = length;
  }
  for (variable->stored_type = 0; variable->stored_type <= ISOSLAB_FLOAT64; ++variable->stored_type)
    if (types[variable->stored_type] == type)
      return true;
  return false;
}

static void list_group(int group, const char *prefix, int depth, container_catalogue *catalogue) {
  char name[NC_MAX_NAME + 1], path[DEEPEST_GROUP * sizeof name];
  netcdf_variable variable = {.group = group};
  for (; !nc_inq_varname(group, variable.id, name); ++variable.id) {
    snprintf(path, sizeof path, "%s%s", prefix, name);
    if (inspect_variable(&variable))
      container_list(catalogue, path, &variable.shape);
  }
  int count = 0;
  if (depth + 1 == DEEPEST_GROUP || nc_inq_grps(group, &count, NULL) || !count)
    return;
  int *children = calloc((size_t)count, sizeof *children);
  catalogue->volumes.out_of_memory |= !children;
  if (children && !nc_inq_grps(group, NULL, children))
    for (int i = 0; i < count && !nc_inq_grpname(children[i], name); ++i) {
      snprintf(path, sizeof path, "%s%s/", prefix, name);
      list_group(children[i], path, depth + 1, catalogue);
    }
  free(children);
}

static bool find_variable(netcdf_variable *variable, const char *path) {
  variable->group = variable->file;
  path += strspn(path, "/");
  for (const char *slash; (slash = strchr(path, '/')); path = slash + 1) {
    char name[NC_MAX_NAME + 1];
    snprintf(name, sizeof name, "%.*s", (int)(slash - path), path);
    if (nc_inq_grp_ncid(variable->group, name, &variable->group))
      return false;
  }
  return !nc_inq_varid(variable->group, path, &variable->id);
}

/* Returns the type of the samples after unpacking. */
static isoslab_type read_packing(isoslab_source *source, netcdf_variable *variable) {
  char is_unsigned[8];
  read_text(variable->group, variable->id, "_Unsigned", is_unsigned, sizeof is_unsigned);
  const size_t size = isoslab_type_size(variable->stored_type);
  const bool drops_sign =
      text_equal(is_unsigned, "true") && source_kind_of(variable->stored_type) == SAMPLE_SIGNED;
  if (drops_sign)
    source_find_type(SAMPLE_UNSIGNED, size, &variable->stored_type);
  variable->scale = 1;
  variable->is_packed = read_number(variable, "scale_factor", &variable->scale);
  variable->is_packed |= read_number(variable, "add_offset", &variable->offset);
  if (variable->is_packed)
    text_list_add(&source->notes, "Samples are unpacked with scale_factor and add_offset.");

  const bool is_float = source_kind_of(variable->stored_type) == SAMPLE_FLOAT;
  static const char *const names[] = {"_FillValue", "missing_value"};
  for (size_t i = 0; i < SOURCE_COUNT(names); ++i) {
    double *missing = &variable->missing[i];
    if (!read_number(variable, names[i], missing) || !(is_float || variable->is_packed))
      *missing = NAN;
    else if (drops_sign && *missing < 0)
      *missing += ldexp(1, 8 * (int)size);
    else if (variable->stored_type == ISOSLAB_FLOAT32)
      *missing = (float)*missing;
    variable->has_missing |= !isnan(*missing);
  }
  if (variable->has_missing)
    text_list_add(&source->notes, "Missing values are read as NaN, so their cells emit nothing.");
  if (is_float || !variable->is_packed)
    return variable->stored_type;
  return size <= 2 ? ISOSLAB_FLOAT32 : ISOSLAB_FLOAT64;
}

/* A coordinate variable has its dimension's name, in the same group or one above. */
static bool find_coordinates(const netcdf_variable *variable, int role, char *name,
                             netcdf_variable *coordinates) {
  const int axis = variable->shape.axis_of[role];
  if (axis < 0 || nc_inq_dimname(variable->group, variable->dimensions[axis], name))
    return false;
  coordinates->group = variable->group;
  while (nc_inq_varid(coordinates->group, name, &coordinates->id))
    if (nc_inq_grp_parent(coordinates->group, &coordinates->group))
      return false;
  return inspect_variable(coordinates) && coordinates->shape.rank == 1 &&
         coordinates->dimensions[0] == variable->dimensions[axis];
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
static bool follow_delta(isoslab_source *source, int role, const netcdf_variable *coordinates,
                         const double *positions) {
  double delta;
  if (!read_number(coordinates, "delta", &delta) || !isnormal(delta) || !isfinite(positions[0]))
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

/* As Isoslab writes a turned grid. */
static void read_direction(isoslab_source *source, const netcdf_variable *variable) {
  size_t length = 0;
  if (!nc_inq_attlen(variable->group, variable->id, "direction_matrix", &length) && length == 9)
    nc_get_att_double(variable->group, variable->id, "direction_matrix", source->info.direction);
}

static isoslab_status read_coordinates(isoslab_source *source, const netcdf_variable *variable,
                                       int role) {
  char name[NC_MAX_NAME + 1];
  netcdf_variable coordinates = {0};
  if (!find_coordinates(variable, role, name, &coordinates))
    return ISOSLAB_OK;
  double *values = role == 3 ? source->times : malloc(source->info.dims[role] * sizeof *values);
  if (!values)
    return FAIL_MEMORY(&source->failure, source->files.items[0]);
  const int code = nc_get_var_double(coordinates.group, coordinates.id, values);
  if (role == 0)
    read_text(coordinates.group, coordinates.id, "units", source->unit, sizeof source->unit);
  if (role < 3) {
    if (!code && !follow_delta(source, role, &coordinates, values))
      fit_axis(source, role, name, values);
    free(values);
  }
  return code ? FAIL_NETCDF(source, &source->failure, code) : ISOSLAB_OK;
}

static void size_chunk_cache(isoslab_source *source, const netcdf_variable *variable) {
  int storage = NC_CONTIGUOUS;
  size_t lengths[CONTAINER_MAX_RANK];
  if (nc_inq_var_chunking(variable->group, variable->id, &storage, lengths) ||
      storage != NC_CHUNKED)
    return;
  int64_t chunk[4];
  for (int role = 0; role < 4; ++role) {
    const int axis = variable->shape.axis_of[role];
    chunk[role] = axis < 0 ? 1 : (int64_t)SOURCE_MAX(lengths[axis], 1);
  }
  const container_cache cache =
      container_plan_cache(source, chunk, isoslab_type_size(variable->stored_type));
  nc_set_var_chunk_cache(variable->group, variable->id, SOURCE_MAX(cache.size, 1), cache.slot_count,
                         1.0f);
  source->reader.shared_bytes += container_cache_bytes(&cache);
}

static isoslab_status open_file(isoslab_source *source, netcdf_variable *variable) {
  const char *path = source->files.items[0];
  /* The library would take some relative names for URLs. */
  char absolute[PATH_MAX];
  if (!realpath(path, absolute))
    return FAIL_ERRNO(&source->failure, path);
  int file;
  const int code = nc_open(absolute, NC_NOWRITE, &file);
  if (code)
    return FAIL_NETCDF(source, &source->failure, code);
  variable->file = file;
  const input_file input = {path, -1, path_size(path)};
  return input_require(&input, 0, netcdf_least_size(file), &source->failure);
}

static isoslab_status describe(isoslab_source *source, netcdf_variable *variable) {
  SOURCE_TRY(open_file(source, variable));
  container_catalogue catalogue = {0};
  list_group(variable->file, "", 0, &catalogue);
  const char *wanted = source->options.dataset;
  SOURCE_TRY(
      container_choose(source, &catalogue, wanted && find_variable(variable, wanted), "variable"));
  if (!find_variable(variable, source->array_name) || !inspect_variable(variable) ||
      !container_find_axes(&variable->shape))
    return FAIL_FILE(&source->failure, source->files.items[0],
                     "its variable %s is no numeric array of 2 to 4 dimensions",
                     source->array_name);
  SOURCE_TRY(container_set_shape(source, &variable->shape, read_packing(source, variable)));
  for (int role = 0; role < 4; ++role)
    SOURCE_TRY(read_coordinates(source, variable, role));
  read_direction(source, variable);
  size_chunk_cache(source, variable);
  return ISOSLAB_OK;
}

isoslab_status netcdf_open(isoslab_source *source) {
  netcdf_variable *variable = calloc(1, sizeof *variable);
  if (!variable)
    return FAIL_MEMORY(&source->failure, source->files.items[0]);
  variable->file = -1;
  source->info.format = "NetCDF";
  source->reader =
      (source_reader){read_variable, close_variable, variable, SPLIT_NEVER, LIBRARY_BYTES, 0};
  enter_library();
  const isoslab_status status = describe(source, variable);
  container_unlock();
  return status;
}
