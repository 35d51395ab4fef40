/* Opens a NetCDF variable and reads its samples. */
#include "common/paths.h"
#include "platform/libraries.h"
#include "volumes/netcdf/netcdf_array.h"
#include "volumes/netcdf/netcdf_size.h"

#include <stdio.h>
#include <stdlib.h>

/* The library's buffers and, for NetCDF-4, HDF5's. */
#define LIBRARY_BYTES (8 * 1024 * 1024)
#define DEEPEST_GROUP 32

typedef struct netcdf_variable {
  int file;
  netcdf_array array;
  netcdf_values values;
  /* Where z is not the slowest axis, each read passes over the whole array, so slices are read
   * ahead into a window of this depth. */
  int64_t window_depth;
  source_region window;
} netcdf_variable;

/* NetCDF silences HDF5 only on the thread that first calls it, and its HDF5 need not be ours. */
static void silence_hdf5(void) {
  static int (*set_handler)(int64_t, void *, void *); /* guarded by the container lock */
  if (!set_handler)
    *(void **)&set_handler = isoslab_find_symbol_near(nc_inq_libvers(), "H5Eset_auto2");
  if (set_handler)
    set_handler(0, NULL, NULL);
}

static void enter_library(void) {
  container_lock();
  silence_hdf5();
}

static void close_variable(void *state) {
  netcdf_variable *variable = state;
  enter_library();
  if (variable->file >= 0)
    nc_close(variable->file);
  container_unlock();
  free(variable->window.samples);
  free(variable);
}

static isoslab_status fetch_block(const isoslab_source *source, const source_region *region,
                                  isoslab_fault *fault) {
  const netcdf_array *array = &((const netcdf_variable *)source->reader.state)->array;
  const container_slab slab = container_slab_of(&array->shape, region);
  size_t start[CONTAINER_MAX_RANK], count[CONTAINER_MAX_RANK];
  ptrdiff_t stride[CONTAINER_MAX_RANK];
  for (int axis = 0; axis < array->shape.rank; ++axis) {
    start[axis] = slab.start[axis];
    count[axis] = slab.count[axis];
    stride[axis] = (ptrdiff_t)slab.stride[axis];
  }
  enter_library();
  const int code = nc_get_vars(array->group, array->id, start, count, stride, region->samples);
  container_unlock();
  return code ? FAIL_NETCDF(source, fault, code) : ISOSLAB_OK;
}

/* `wanted` has the stored samples' size. */
static isoslab_status read_through_window(const isoslab_source *source, const source_region *wanted,
                                          isoslab_fault *fault) {
  netcdf_variable *variable = source->reader.state;
  source_region *window = &variable->window;
  const int64_t rate = wanted->rate[2];
  bool is_held = window->time_step == wanted->time_step && wanted->first[2] >= window->first[2] &&
                 region_last(wanted, 2) <= region_last(window, 2) && window->rate[2] == rate &&
                 (wanted->first[2] - window->first[2]) % rate == 0;
  for (int axis = 0; axis < 2; ++axis)
    is_held &= window->first[axis] == wanted->first[axis] &&
               window->count[axis] == wanted->count[axis] &&
               window->rate[axis] == wanted->rate[axis];
  if (!is_held) {
    free(window->samples);
    *window = *wanted;
    window->count[2] =
        IO_MIN(variable->window_depth, (wanted->dims[2] - 1 - wanted->first[2]) / rate + 1);
    window->samples = malloc(region_sample_count(window) * window->sample_size);
    const isoslab_status status =
        window->samples ? container_read(source, &variable->array.shape, fetch_block, window, fault)
                        : FAIL_MEMORY(fault, source->files.items[0]);
    if (status) {
      window->count[0] = 0;
      return status;
    }
  }
  const source_region held =
      region_part(window, 2, (wanted->first[2] - window->first[2]) / rate, wanted->count[2]);
  memcpy(wanted->samples, held.samples, region_sample_count(&held) * held.sample_size);
  return ISOSLAB_OK;
}

static isoslab_status read_variable(const isoslab_source *source, const source_region *region,
                                    isoslab_fault *fault) {
  const netcdf_variable *variable = source->reader.state;
  const netcdf_values *values = &variable->values;
  source_region stored = *region;
  stored.sample_size = isoslab_type_size(values->stored_type);
  ISOSLAB_TRY(region->count[2] < variable->window_depth
                  ? read_through_window(source, &stored, fault)
                  : container_read(source, &variable->array.shape, fetch_block, &stored, fault));
  const size_t count = region_sample_count(region);
  if (source_kind_of(values->type) == SAMPLE_FLOAT)
    netcdf_unpack(values, region->samples, count);
  else if (netcdf_holds_default_fill(values, region->samples, count))
    return FAIL_FILE(fault, source->files.items[0],
                     "its variable %s holds NetCDF's default fill value, which marks samples that "
                     "are masked or were never written; declare that value in the attribute "
                     "missing_value to read them as missing",
                     source->array_name);
  return ISOSLAB_OK;
}

static void list_group(int group, const char *prefix, int depth, container_catalogue *catalogue) {
  char name[NC_MAX_NAME + 1], path[DEEPEST_GROUP * sizeof name];
  netcdf_array variable = {.group = group};
  for (; !nc_inq_varname(group, variable.id, name); ++variable.id) {
    snprintf(path, sizeof path, "%s%s", prefix, name);
    if (netcdf_inspect(&variable)) {
      netcdf_label_axes(&variable);
      container_list(catalogue, path, &variable.shape);
    }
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

static bool find_variable(int file, const char *path, netcdf_array *variable) {
  variable->group = file;
  path += strspn(path, "/");
  for (const char *slash; (slash = strchr(path, '/')); path = slash + 1) {
    char name[NC_MAX_NAME + 1];
    snprintf(name, sizeof name, "%.*s", (int)(slash - path), path);
    if (nc_inq_grp_ncid(variable->group, name, &variable->group))
      return false;
  }
  return !nc_inq_varid(variable->group, path, &variable->id);
}

static isoslab_status read_values(isoslab_source *source, netcdf_variable *variable) {
  const netcdf_values *values = &variable->values;
  if (!netcdf_read_values(&variable->array, &variable->values))
    return FAIL_MISSING_VALUES(source);
  if (values->is_packed)
    text_list_add(&source->notes, "Samples are unpacked with scale_factor and add_offset.");
  if (values->declares_missing)
    text_list_add(&source->notes, "Missing values are read as NaN, so their cells emit nothing.");
  return ISOSLAB_OK;
}

static void plan_memory(isoslab_source *source, netcdf_variable *variable) {
  netcdf_array *array = &variable->array;
  container_shape *shape = &array->shape;
  const int64_t *dims = source->info.dims;
  const size_t sample_size = isoslab_type_size(array->stored_type);
  const int z = shape->axis_of[2];
  if ((shape->axis_of[0] >= 0 && shape->axis_of[0] < z) ||
      (shape->axis_of[1] >= 0 && shape->axis_of[1] < z)) {
    const uint64_t slice_size = dims[0] * dims[1] * sample_size;
    variable->window_depth =
        (int64_t)IO_MIN((uint64_t)dims[2], container_cache_limit(source) / slice_size);
    source->reader.shared_bytes += variable->window_depth * slice_size;
  }
  int storage = NC_CONTIGUOUS;
  size_t stored_lengths[CONTAINER_MAX_RANK];
  if (nc_inq_var_chunking(array->group, array->id, &storage, stored_lengths) ||
      storage != NC_CHUNKED)
    return;
  uint64_t lengths[CONTAINER_MAX_RANK];
  for (int axis = 0; axis < shape->rank; ++axis)
    lengths[axis] = stored_lengths[axis];
  container_set_chunks(shape, lengths);
  const container_cache cache =
      container_plan_cache(source, shape, sample_size, !variable->window_depth);
  nc_set_var_chunk_cache(array->group, array->id, IO_MAX(cache.size, 1), cache.slot_count, 1.0f);
  source->reader.shared_bytes += container_cache_bytes(&cache);
}

static isoslab_status open_file(isoslab_source *source, netcdf_variable *variable) {
  const char *path = source->files.items[0];
  /* The library would take some relative names for URLs. */
  char absolute[ISOSLAB_PATH_SIZE];
  if (!isoslab_absolute_path(path, absolute))
    return FAIL_ERRNO(&source->fault, path);
  int file;
  const int code = nc_open(absolute, NC_NOWRITE, &file);
  if (code)
    return FAIL_NETCDF(source, &source->fault, code);
  variable->file = file;
  const input_file input = {path, -1, path_size(path)};
  return input_require(&input, 0, netcdf_least_size(file), &source->fault);
}

static isoslab_status describe(isoslab_source *source, netcdf_variable *variable) {
  ISOSLAB_TRY(open_file(source, variable));
  container_catalogue catalogue = {0};
  list_group(variable->file, "", 0, &catalogue);
  const char *wanted = source->options.dataset;
  netcdf_array *array = &variable->array;
  const bool is_found = wanted && find_variable(variable->file, wanted, array);
  ISOSLAB_TRY(container_choose(source, &catalogue, is_found, "variable"));
  const bool is_numeric =
      find_variable(variable->file, source->array_name, array) && netcdf_inspect(array);
  if (is_numeric)
    netcdf_label_axes(array);
  if (!is_numeric || !container_find_axes(&array->shape))
    return FAIL_FILE(&source->fault, source->files.items[0],
                     "its variable %s is no numeric array of 2 to 4 dimensions",
                     source->array_name);
  ISOSLAB_TRY(read_values(source, variable));
  ISOSLAB_TRY(container_set_shape(source, &array->shape, variable->values.type));
  ISOSLAB_TRY(netcdf_read_geometry(source, array));
  plan_memory(source, variable);
  return ISOSLAB_OK;
}

isoslab_status netcdf_open(isoslab_source *source) {
  netcdf_variable *variable = calloc(1, sizeof *variable);
  if (!variable)
    return FAIL_MEMORY(&source->fault, source->files.items[0]);
  variable->file = -1;
  source->info.format = "NetCDF";
  source->reader =
      (source_reader){read_variable, close_variable, variable, SPLIT_NEVER, LIBRARY_BYTES, 0};
  enter_library();
  const isoslab_status status = describe(source, variable);
  container_unlock();
  return status;
}
