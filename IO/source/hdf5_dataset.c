/* HDF5 datasets. */
#include "hdf5_dataset.h"

#include "stored_array.h"

#include <stdio.h>
#include <stdlib.h>

/* The library's conversion buffer, sieve buffer and metadata cache. */
#define LIBRARY_BYTES (4 * 1024 * 1024)

/* The program's own error handler, guarded by the container lock. */
static H5E_auto2_t saved_handler;
static void *saved_handler_data;

void hdf5_enter(void) {
  container_lock();
  H5Eget_auto2(H5E_DEFAULT, &saved_handler, &saved_handler_data);
  H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

void hdf5_leave(void) {
  H5Eclear2(H5E_DEFAULT);
  H5Eset_auto2(H5E_DEFAULT, saved_handler, saved_handler_data);
  container_unlock();
}

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *error, void *user) {
  hdf5_cause *cause = user;
  if (!depth && error->desc)
    snprintf(cause->text, sizeof cause->text, "%s", error->desc);
  return 0;
}

hdf5_cause hdf5_last_cause(void) {
  hdf5_cause cause = {"the file is damaged"};
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
  return cause;
}

#define FAIL_HDF5(source, failure)                                                                 \
  FAIL_FILE(failure, (source)->files.items[0], "HDF5 cannot read it: %s", hdf5_last_cause().text)

static void release(hid_t id) {
  if (id >= 0)
    H5Idec_ref(id);
}

static void close_dataset(void *state) {
  hdf5_dataset *hdf5 = state;
  hdf5_enter();
  release(hdf5->dataset);
  release(hdf5->file);
  hdf5_leave();
  free(hdf5->inflater);
  free(hdf5);
}

isoslab_status hdf5_read_region(const isoslab_source *source, const source_region *region,
                                source_failure *failure) {
  const hdf5_dataset *hdf5 = source->reader.state;
  const container_slab slab = container_slab_of(&hdf5->shape, region);
  hsize_t start[CONTAINER_MAX_RANK], count[CONTAINER_MAX_RANK], stride[CONTAINER_MAX_RANK];
  for (int axis = 0; axis < hdf5->shape.rank; ++axis) {
    start[axis] = slab.start[axis];
    count[axis] = slab.count[axis];
    stride[axis] = slab.stride[axis];
  }
  hdf5_enter();
  const hid_t in_file = H5Dget_space(hdf5->dataset);
  const hid_t in_memory = H5Screate_simple(hdf5->shape.rank, count, NULL);
  const bool failed =
      H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, stride, count, NULL) < 0 ||
      H5Dread(hdf5->dataset, hdf5->memory_type, in_memory, in_file, H5P_DEFAULT, region->samples) <
          0;
  const isoslab_status status = failed ? FAIL_HDF5(source, failure) : ISOSLAB_OK;
  release(in_memory);
  release(in_file);
  hdf5_leave();
  return status;
}

hid_t hdf5_native_type(isoslab_type type) {
  const hid_t types[] = {H5T_NATIVE_INT8,  H5T_NATIVE_UINT8,  H5T_NATIVE_INT16, H5T_NATIVE_UINT16,
                         H5T_NATIVE_INT32, H5T_NATIVE_UINT32, H5T_NATIVE_INT64, H5T_NATIVE_UINT64,
                         H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
  return types[type];
}

typedef struct stored_type {
  isoslab_type type;
  bool is_plain; /* stored as that type, in one byte order or the other */
  bool big_endian;
} stored_type;

/* Booleans are enumerations. Half floats are widened. */
static bool read_type(hid_t dataset, stored_type *stored) {
  const hid_t declared = H5Dget_type(dataset);
  const hid_t type =
      H5Tget_class(declared) == H5T_ENUM ? H5Tget_super(declared) : H5Tcopy(declared);
  const H5T_class_t family = H5Tget_class(type);
  const size_t size = H5Tget_size(type);
  const bool is_numeric =
      family == H5T_FLOAT
          ? source_find_type(SAMPLE_FLOAT, size <= 4 ? 4 : 8, &stored->type)
          : family == H5T_INTEGER &&
                source_find_type(H5Tget_sign(type) == H5T_SGN_2 ? SAMPLE_SIGNED : SAMPLE_UNSIGNED,
                                 size, &stored->type);
  if (is_numeric) {
    stored->big_endian = H5Tget_order(type) == H5T_ORDER_BE;
    H5Tset_order(type, HOST_IS_BIG_ENDIAN ? H5T_ORDER_BE : H5T_ORDER_LE);
    stored->is_plain = H5Tequal(type, hdf5_native_type(stored->type)) > 0;
  }
  release(type);
  release(declared);
  return is_numeric;
}

static container_shape read_shape(hid_t dataset) {
  hsize_t dims[H5S_MAX_RANK];
  const hid_t space = H5Dget_space(dataset);
  container_shape shape = {.rank = H5Sget_simple_extent_dims(space, dims, NULL)};
  for (int axis = 0; axis < shape.rank; ++axis)
    shape.dims[axis] = dims[axis];
  release(space);
  return shape;
}

static herr_t list_link(hid_t group, const char *name, const H5L_info_t *link, void *catalogue) {
  const hid_t dataset = link->type == H5L_TYPE_SOFT ? -1 : H5Dopen2(group, name, H5P_DEFAULT);
  stored_type stored;
  if (dataset >= 0 && read_type(dataset, &stored)) {
    container_shape shape = read_shape(dataset);
    container_list(catalogue, name, &shape);
  }
  release(dataset);
  return 0;
}

static isoslab_status open_dataset(isoslab_source *source, hdf5_dataset *hdf5) {
  hdf5->file = H5Fopen(source->files.items[0], H5F_ACC_RDONLY, H5P_DEFAULT);
  if (hdf5->file < 0)
    return FAIL_HDF5(source, &source->failure);
  if (source->options.dataset)
    hdf5->dataset = H5Dopen2(hdf5->file, source->options.dataset, H5P_DEFAULT);
  container_catalogue catalogue = {0};
  if (hdf5->dataset < 0)
    H5Lvisit(hdf5->file, H5_INDEX_NAME, H5_ITER_NATIVE, list_link, &catalogue);
  SOURCE_TRY(container_choose(source, &catalogue, hdf5->dataset >= 0, "dataset"));
  if (hdf5->dataset < 0)
    hdf5->dataset = H5Dopen2(hdf5->file, source->array_name, H5P_DEFAULT);
  return hdf5->dataset < 0 ? FAIL_HDF5(source, &source->failure) : ISOSLAB_OK;
}

/* Fiji and ilastik record the spacing in this attribute, z first. */
static void read_spacing(isoslab_source *source, hid_t dataset) {
  const hid_t attribute = H5Aopen(dataset, "element_size_um", H5P_DEFAULT);
  const hid_t space = H5Aget_space(attribute);
  double sizes[3];
  if (H5Sget_simple_extent_npoints(space) == 3 &&
      H5Aread(attribute, H5T_NATIVE_DOUBLE, sizes) >= 0) {
    for (int axis = 0; axis < 3; ++axis)
      source->info.spacing[axis] = sizes[2 - axis];
    source_set_unit(source, "µm");
  }
  release(space);
  release(attribute);
}

/* Times are in a dataset beside the volume's, if anywhere. */
static void read_times(isoslab_source *source, hid_t file) {
  static const char *const names[] = {"time", "times", "Time", "t"};
  const char *slash = strrchr(source->array_name, '/');
  const int group_length = slash ? (int)(slash + 1 - source->array_name) : 0;
  bool is_read = false;
  for (size_t i = 0; i < SOURCE_COUNT(names) && !is_read; ++i) {
    char name[sizeof source->array_name + 8];
    snprintf(name, sizeof name, "%.*s%s", group_length, source->array_name, names[i]);
    const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
    const container_shape shape = read_shape(dataset);
    is_read =
        shape.rank == 1 && shape.dims[0] == (uint64_t)source->info.time_step_count &&
        H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, source->times) >= 0;
    release(dataset);
  }
}

static isoslab_status check_filters(isoslab_source *source, hid_t properties) {
  for (int i = 0; i < H5Pget_nfilters(properties); ++i) {
    char name[64] = "";
    const H5Z_filter_t filter =
        H5Pget_filter2(properties, (unsigned)i, NULL, NULL, NULL, sizeof name - 1, name, NULL);
    if (H5Zfilter_avail(filter) <= 0)
      return FAIL_FILE(&source->failure, source->files.items[0],
                       "this HDF5 has no codec for the filter %d (%s) of %s", filter, name,
                       source->array_name);
  }
  return ISOSLAB_OK;
}

static isoslab_status prepare_chunks(isoslab_source *source, hdf5_dataset *hdf5, hid_t properties,
                                     const stored_type *stored) {
  SOURCE_TRY(check_filters(source, properties));
  hsize_t lengths[H5S_MAX_RANK];
  if (H5Pget_chunk(properties, H5S_MAX_RANK, lengths) != hdf5->shape.rank)
    return FAIL_HDF5(source, &source->failure);
  for (int role = 0; role < 4; ++role) {
    const int axis = hdf5->shape.axis_of[role];
    hdf5->chunk[role] = axis < 0 ? 1 : (int64_t)SOURCE_MAX(lengths[axis], 1);
  }
  /* An axis of length 1 that may grow can have longer chunks, which the inflater does not know. */
  hsize_t chunk_samples = 1;
  for (int axis = 0; axis < hdf5->shape.rank; ++axis)
    chunk_samples *= lengths[axis];
  const int64_t *chunk = hdf5->chunk;
  if (stored->is_plain && chunk_samples == (hsize_t)chunk[0] * chunk[1] * chunk[2] * chunk[3])
    hdf5_try_inflater(source, properties, stored->big_endian != HOST_IS_BIG_ENDIAN);
  if (hdf5->inflater)
    return ISOSLAB_OK;
  /* The cache can only be set on opening. */
  const container_cache cache =
      container_plan_cache(source, hdf5->chunk, isoslab_type_size(stored->type));
  const hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
  H5Pset_chunk_cache(access, cache.slot_count, cache.size, 1.0);
  release(hdf5->dataset);
  hdf5->dataset = H5Dopen2(hdf5->file, source->array_name, access);
  release(access);
  source->reader.shared_bytes += container_cache_bytes(&cache);
  return hdf5->dataset < 0 ? FAIL_HDF5(source, &source->failure) : ISOSLAB_OK;
}

/* A link may lead to another file, which then belongs to the source too. */
static void add_linked_file(isoslab_source *source, hid_t dataset) {
  char path[4096];
  if (H5Fget_name(dataset, path, sizeof path) > 0 && strcmp(path, source->files.items[0]) != 0)
    text_list_add(&source->files, "%s", path);
}

/* Sets layout->offset if the samples can be read without the library. */
static isoslab_status describe(isoslab_source *source, hdf5_dataset *hdf5, array_layout *layout) {
  SOURCE_TRY(open_dataset(source, hdf5));
  stored_type stored;
  hdf5->shape = read_shape(hdf5->dataset);
  if (!read_type(hdf5->dataset, &stored) || !container_find_axes(&hdf5->shape))
    return FAIL_FILE(&source->failure, source->files.items[0],
                     "its dataset %s is no numeric array of 2 to 4 dimensions", source->array_name);
  SOURCE_TRY(container_set_shape(source, &hdf5->shape, stored.type));
  hdf5->memory_type = hdf5_native_type(stored.type);
  read_spacing(source, hdf5->dataset);
  read_times(source, hdf5->file);
  add_linked_file(source, hdf5->dataset);

  const hid_t properties = H5Dget_create_plist(hdf5->dataset);
  const H5D_layout_t storage = H5Pget_layout(properties);
  const isoslab_status status =
      storage == H5D_CHUNKED ? prepare_chunks(source, hdf5, properties, &stored) : ISOSLAB_OK;
  if (storage == H5D_CONTIGUOUS && stored.is_plain && !H5Pget_external_count(properties) &&
      H5Dget_storage_size(hdf5->dataset) && H5Dget_offset(hdf5->dataset) != HADDR_UNDEF)
    *layout = (array_layout){.first_file = source->files.count - 1,
                             .big_endian = stored.big_endian,
                             .offset = H5Dget_offset(hdf5->dataset),
                             .may_have_more = true};
  release(properties);
  return status;
}

isoslab_status hdf5_open(isoslab_source *source) {
  hdf5_dataset *hdf5 = calloc(1, sizeof *hdf5);
  if (!hdf5)
    return FAIL_MEMORY(&source->failure, source->files.items[0]);
  hdf5->file = hdf5->dataset = -1;
  source->info.format = "HDF5";
  source->reader =
      (source_reader){hdf5_read_region, close_dataset, hdf5, SPLIT_NEVER, LIBRARY_BYTES, 0};
  array_layout layout = {0};
  hdf5_enter();
  const isoslab_status status = describe(source, hdf5, &layout);
  hdf5_leave();
  if (status || !layout.offset)
    return status;
  close_dataset(hdf5);
  source->reader = (source_reader){0};
  return stored_array_open(source, &layout);
}
