/* HDF5 datasets. */
#include "volumes/hdf5/hdf5_dataset.h"

#include "volumes/hdf5/hdf5_filters.h"
#include "volumes/stored_array.h"

#include <stdio.h>
#include <stdlib.h>

/* The library's conversion buffer, sieve buffer and metadata cache. */
#define LIBRARY_BYTES (4 * 1024 * 1024)
/* The cache counts metadata by its size in the file, and a chunk index is far larger in memory. */
#define METADATA_CACHE_BYTES (256 * 1024)
/* The library keeps each source of a virtual dataset open, with caches of about this size. */
#define VIRTUAL_SOURCE_BYTES (1024 * 1024)
#define MOST_OPEN_SOURCES 16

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

#define FAIL_HDF5(source, fault)                                                                   \
  FAIL_FILE(fault, (source)->files.items[0], "HDF5 cannot read it: %s", hdf5_last_cause().text)

static void release(hid_t id) {
  hdf5_release(&id);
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
                                isoslab_fault *fault) {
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
  const isoslab_status status = failed ? FAIL_HDF5(source, fault) : ISOSLAB_OK;
  release(in_memory);
  release(in_file);
  hdf5_leave();
  return status;
}

/* If the library runs out of file descriptors for a source of a virtual dataset, it silently
 * returns fill values. */
static isoslab_status check_descriptors(const isoslab_source *source, isoslab_fault *fault) {
  if (!isoslab_can_open_another_file())
    return FAIL_LIMIT(fault, source->files.items[0],
                      "its sources cannot all be opened: %s; raise the limit with ulimit -n",
                      strerror(errno));
  return ISOSLAB_OK;
}

static isoslab_status read_virtual(const isoslab_source *source, const source_region *region,
                                   isoslab_fault *fault) {
  hdf5_dataset *hdf5 = source->reader.state;
  const int64_t batch = hdf5->slices_per_opening
                            ? IO_MAX(1, hdf5->slices_per_opening / region->rate[2])
                            : region->count[2];
  for (int64_t z = 0; z < region->count[2]; z += batch) {
    const source_region part = region_part(region, 2, z, IO_MIN(batch, region->count[2] - z));
    hdf5->slices_read += part.count[2] * part.rate[2];
    if (hdf5->slices_per_opening && hdf5->slices_read > hdf5->slices_per_opening) {
      hdf5_enter();
      release(hdf5->dataset);
      hdf5->dataset = H5Dopen2(hdf5->file, source->array_name, H5P_DEFAULT);
      hdf5_leave();
      hdf5->slices_read = part.count[2] * part.rate[2];
    }
    ISOSLAB_TRY(hdf5_read_region(source, &part, fault));
    ISOSLAB_TRY(check_descriptors(source, fault));
  }
  return ISOSLAB_OK;
}

static isoslab_status read_dataset(const isoslab_source *source, const source_region *region,
                                   isoslab_fault *fault) {
  const hdf5_dataset *hdf5 = source->reader.state;
  return container_read(source, &hdf5->shape, hdf5_read_region, region, fault);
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
    H5Tset_order(type, ISOSLAB_IS_BIG_ENDIAN ? H5T_ORDER_BE : H5T_ORDER_LE);
    stored->is_plain = H5Tequal(type, hdf5_native_type(stored->type)) > 0;
  }
  release(type);
  release(declared);
  return is_numeric;
}

container_shape hdf5_read_shape(hid_t dataset) {
  hsize_t dims[H5S_MAX_RANK];
  const hid_t space = H5Dget_space(dataset);
  container_shape shape = {.rank = H5Sget_simple_extent_dims(space, dims, NULL)};
  for (int axis = 0; axis < shape.rank; ++axis)
    shape.dims[axis] = dims[axis];
  release(space);
  return shape;
}

typedef struct listing {
  isoslab_source *source;
  container_catalogue catalogue;
  bool has_broken_link;
} listing;

/* A link that cannot be opened may be the volume, so no other dataset is chosen in its place. */
static void check_link(listing *list, hid_t group, const char *name, bool is_external) {
  isoslab_source *source = list->source;
  const char *wanted = source->options.dataset, *file = NULL, *target = NULL;
  const char *way_on = wanted ? "" : "; to read another dataset, name it";
  SCOPED_ID object = H5Oopen(group, name, H5P_DEFAULT);
  if (object >= 0 || (wanted && !text_starts_with(wanted + strspn(wanted, "/"), name)))
    return;
  const hdf5_cause cause = hdf5_last_cause();
  char value[8192] = "";
  list->has_broken_link = true;
  if (is_external && H5Lget_val(group, name, value, sizeof value, H5P_DEFAULT) >= 0 &&
      H5Lunpack_elink_val(value, sizeof value, NULL, &file, &target) >= 0)
    file_fault(&source->fault, ISOSLAB_ERROR_IO, source->files.items[0],
               "its link %s leads to %s in %s, which is missing or cannot be opened%s", name,
               target, file, way_on);
  else
    file_fault(&source->fault, ISOSLAB_ERROR_IO, source->files.items[0],
               "HDF5 cannot open %s, which is damaged or from a newer HDF5: %s%s", name, cause.text,
               way_on);
}

static herr_t list_link(hid_t group, const char *name, const H5L_info_t *link, void *user) {
  listing *list = user;
  SCOPED_ID dataset = link->type == H5L_TYPE_SOFT ? -1 : H5Dopen2(group, name, H5P_DEFAULT);
  if (dataset < 0 && link->type != H5L_TYPE_SOFT)
    check_link(list, group, name, link->type == H5L_TYPE_EXTERNAL);
  const bool is_itk_matrix =
      text_starts_with(name, "ITKImage/") && !strcmp(path_name(name), "Directions");
  stored_type stored;
  if (dataset >= 0 && !is_itk_matrix && read_type(dataset, &stored)) {
    container_shape shape = hdf5_read_shape(dataset);
    container_list(&list->catalogue, name, &shape);
  }
  return 0;
}

static isoslab_status open_file(isoslab_source *source, hdf5_dataset *hdf5) {
  SCOPED_ID access = H5Pcreate(H5P_FILE_ACCESS);
  H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
  H5Pget_mdc_config(access, &cache);
  cache.set_initial_size = true;
  cache.initial_size = cache.min_size = cache.max_size = METADATA_CACHE_BYTES;
  H5Pset_mdc_config(access, &cache);
  hdf5->file = H5Fopen(source->files.items[0], H5F_ACC_RDONLY, access);
  return hdf5->file < 0 ? FAIL_HDF5(source, &source->fault) : ISOSLAB_OK;
}

static isoslab_status open_dataset(isoslab_source *source, hdf5_dataset *hdf5) {
  ISOSLAB_TRY(open_file(source, hdf5));
  if (source->options.dataset)
    hdf5->dataset = H5Dopen2(hdf5->file, source->options.dataset, H5P_DEFAULT);
  listing list = {.source = source};
  if (hdf5->dataset < 0)
    H5Lvisit(hdf5->file, H5_INDEX_NAME, H5_ITER_NATIVE, list_link, &list);
  if (list.has_broken_link) {
    text_list_clear(&list.catalogue.volumes);
    text_list_clear(&list.catalogue.pictures);
    return ISOSLAB_ERROR_IO;
  }
  ISOSLAB_TRY(container_choose(source, &list.catalogue, hdf5->dataset >= 0, "dataset"));
  if (hdf5->dataset < 0)
    hdf5->dataset = H5Dopen2(hdf5->file, source->array_name, H5P_DEFAULT);
  return hdf5->dataset < 0 ? FAIL_HDF5(source, &source->fault) : ISOSLAB_OK;
}

static isoslab_status check_filters(isoslab_source *source, hid_t properties) {
  for (int i = 0; i < H5Pget_nfilters(properties); ++i) {
    const hdf5_filter filter = hdf5_filter_at(properties, i);
    const block_codec *codec = hdf5_filter_codec(&filter);
    unsigned abilities = 0;
    const bool is_available = H5Zfilter_avail(filter.id) > 0;
    if (is_available)
      H5Zget_filter_info(filter.id, &abilities);
    /* A plugin, which can also encode, brings its own codec. */
    if (codec && !codec->decode && !(abilities & H5Z_FILTER_CONFIG_ENCODE_ENABLED))
      return FAIL_ABSENT(&source->fault, source->files.items[0], codec->name, codec->library);
    if (!is_available)
      return FAIL_FILE(&source->fault, source->files.items[0],
                       "this HDF5 has no codec for the filter %d (%s) of %s", filter.id,
                       filter.name, source->array_name);
  }
  return ISOSLAB_OK;
}

static isoslab_status prepare_chunks(isoslab_source *source, hdf5_dataset *hdf5, hid_t properties,
                                     const stored_type *stored) {
  ISOSLAB_TRY(check_filters(source, properties));
  hsize_t lengths[H5S_MAX_RANK];
  if (H5Pget_chunk(properties, H5S_MAX_RANK, lengths) != hdf5->shape.rank)
    return FAIL_HDF5(source, &source->fault);
  uint64_t chunk_lengths[CONTAINER_MAX_RANK];
  for (int axis = 0; axis < hdf5->shape.rank; ++axis)
    chunk_lengths[axis] = lengths[axis];
  container_set_chunks(&hdf5->shape, chunk_lengths);
  /* Chunks may also extend along the channels, or along an axis of length 1 that can grow. The
   * inflater handles neither. */
  const int64_t *chunk = hdf5->shape.chunk;
  if (stored->is_plain &&
      hdf5->shape.chunk_samples == (uint64_t)chunk[0] * chunk[1] * chunk[2] * chunk[3])
    hdf5_try_inflater(source, properties, stored->big_endian != ISOSLAB_IS_BIG_ENDIAN);
  if (hdf5->inflater)
    return ISOSLAB_OK;
  /* The cache can only be set on opening. */
  const container_cache cache =
      container_plan_cache(source, &hdf5->shape, isoslab_type_size(stored->type), true);
  const hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
  H5Pset_chunk_cache(access, cache.slot_count, cache.size, 1.0);
  release(hdf5->dataset);
  hdf5->dataset = H5Dopen2(hdf5->file, source->array_name, access);
  release(access);
  source->reader.shared_bytes += container_cache_bytes(&cache);
  return hdf5->dataset < 0 ? FAIL_HDF5(source, &source->fault) : ISOSLAB_OK;
}

static void prepare_virtual(isoslab_source *source, hdf5_dataset *hdf5) {
  const int64_t source_count = (int64_t)source->files.count - 1;
  const int64_t plane_count = source->info.dims[2] * source->info.time_step_count;
  if (source_count > MOST_OPEN_SOURCES)
    hdf5->slices_per_opening = IO_MAX(1, plane_count * MOST_OPEN_SOURCES / source_count);
  source->reader.read = read_virtual;
  source->reader.shared_bytes += IO_MIN(source_count, MOST_OPEN_SOURCES) * VIRTUAL_SOURCE_BYTES;
}

/* Sets layout->offset if the samples can be read without the library. */
static isoslab_status describe(isoslab_source *source, hdf5_dataset *hdf5, array_layout *layout) {
  ISOSLAB_TRY(open_dataset(source, hdf5));
  stored_type stored;
  hdf5->shape = hdf5_read_shape(hdf5->dataset);
  hdf5_label_axes(source, hdf5);
  if (!read_type(hdf5->dataset, &stored) || !container_find_axes(&hdf5->shape))
    return FAIL_FILE(&source->fault, source->files.items[0],
                     "its dataset %s is no numeric array of 2 to 4 dimensions", source->array_name);
  ISOSLAB_TRY(container_set_shape(source, &hdf5->shape, stored.type));
  hdf5->memory_type = hdf5_native_type(stored.type);
  hdf5_read_geometry(source, hdf5);

  SCOPED_ID properties = H5Dget_create_plist(hdf5->dataset);
  const H5D_layout_t storage = H5Pget_layout(properties);
  if (storage == H5D_CHUNKED)
    ISOSLAB_TRY(prepare_chunks(source, hdf5, properties, &stored));
  ISOSLAB_TRY(hdf5_survey_storage(source, hdf5));
  if (storage == H5D_VIRTUAL)
    prepare_virtual(source, hdf5);
  char holder[4096] = "";
  H5Fget_name(hdf5->dataset, holder, sizeof holder);
  if (storage == H5D_CONTIGUOUS && stored.is_plain && source->info.channel_count == 1 &&
      !strcmp(holder, source->files.items[source->files.count - 1]) &&
      !H5Pget_external_count(properties) && H5Dget_storage_size(hdf5->dataset) &&
      H5Dget_offset(hdf5->dataset) != HADDR_UNDEF)
    *layout = (array_layout){.first_file = source->files.count - 1,
                             .big_endian = stored.big_endian,
                             .offset = H5Dget_offset(hdf5->dataset),
                             .may_have_more = true};
  return ISOSLAB_OK;
}

isoslab_status hdf5_open(isoslab_source *source) {
  hdf5_dataset *hdf5 = calloc(1, sizeof *hdf5);
  if (!hdf5)
    return FAIL_MEMORY(&source->fault, source->files.items[0]);
  hdf5->file = hdf5->dataset = -1;
  source->info.format = "HDF5";
  source->reader =
      (source_reader){read_dataset, close_dataset, hdf5, SPLIT_NEVER, LIBRARY_BYTES, 0};
  array_layout layout = {0};
  hdf5_enter();
  hdf5_register_filters();
  const isoslab_status status = describe(source, hdf5, &layout);
  hdf5_leave();
  if (status || !layout.offset)
    return status;
  close_dataset(hdf5);
  source->reader = (source_reader){0};
  return stored_array_open(source, &layout);
}
