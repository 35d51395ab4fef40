/* Follows a dataset to all that holds its samples: linked files, external storage, and the sources
 * of a virtual dataset. The library reads whatever it does not find there as the fill value. */
#include "volumes/hdf5/hdf5_dataset.h"

#include <linkhash.h>
#include <stdio.h>
#include <stdlib.h>

#define DEEPEST_NESTING 16
/* When a numbered source is not found, this many later numbers are tried, to tell a gap from the
 * end. */
#define NUMBERS_PAST_END 16

typedef struct survey {
  isoslab_source *source;
  struct lh_table *names; /* the set of source->files */
  int depth;
} survey;

#define FAIL_SURVEY(self, ...)                                                                     \
  FAIL_FILE(&(self)->source->fault, (self)->source->files.items[0], __VA_ARGS__)

static isoslab_status survey_dataset(survey *self, hid_t dataset, const container_shape *shape,
                                     plane_range *unwritten);

static void add_file(survey *self, const char *path) {
  text_list *files = &self->source->files;
  if (!strcmp(path, files->items[0]) || lh_table_lookup_ex(self->names, path, NULL))
    return;
  text_list_add(files, "%s", path);
  files->out_of_memory |= lh_table_insert(self->names, files->items[files->count - 1], NULL) != 0;
}

static herr_t add_linking_file(const char *file, const char *group, const char *target_file,
                               const char *target, unsigned *flags, hid_t access, void *self) {
  (void)group, (void)target_file, (void)target, (void)flags, (void)access;
  add_file(self, file);
  return 0;
}

/* Adds the files that links lead through, and last the one that has the dataset. */
static hid_t open_through_links(survey *self, hid_t file, const char *name) {
  SCOPED_ID access = H5Pcreate(H5P_DATASET_ACCESS);
  H5Pset_elink_cb(access, add_linking_file, self);
  SCOPED_ID object = H5Oopen(file, name, access);
  char path[ISOSLAB_PATH_SIZE];
  if (H5Fget_name(object, path, sizeof path) > 0)
    add_file(self, path);
  return H5Dopen2(file, name, H5P_DEFAULT);
}

static void widen(plane_range *range, int64_t first, int64_t end) {
  if (first >= end)
    return;
  range->first = range->end ? IO_MIN(range->first, first) : first;
  range->end = IO_MAX(range->end, end);
}

static int64_t plane_count(const container_shape *shape) {
  return (int64_t)(container_length(shape, 2) * container_length(shape, 3));
}

static int64_t plane_size(const container_shape *shape) {
  return (int64_t)IO_MAX(1, container_length(shape, 0) * container_length(shape, 1));
}

/* ---- External storage ---- */

static isoslab_status survey_external(survey *self, hid_t dataset, hid_t properties) {
  SCOPED_ID access = H5Dget_access_plist(dataset);
  SCOPED_ID space = H5Dget_space(dataset);
  SCOPED_ID type = H5Dget_type(dataset);
  char prefix[ISOSLAB_PATH_SIZE] = "", name[ISOSLAB_PATH_SIZE] = "", path[2 * ISOSLAB_PATH_SIZE];
  H5Pget_efile_prefix(access, prefix, sizeof prefix - 1);
  uint64_t rest = (uint64_t)H5Sget_simple_extent_npoints(space) * H5Tget_size(type);
  off_t offset;
  hsize_t size;
  for (unsigned i = 0;
       rest && H5Pget_external(properties, i, sizeof name - 1, name, &offset, &size) >= 0; ++i) {
    const bool has_prefix = *prefix && *name != '/';
    snprintf(path, sizeof path, "%s%s%s", has_prefix ? prefix : "", has_prefix ? "/" : "", name);
    if (!isoslab_path_exists(path))
      return FAIL_SURVEY(self,
                         "its samples are stored in %s, which is missing; HDF5 looks for it from "
                         "the working folder, or from HDF5_EXTFILE_PREFIX",
                         path);
    size = IO_MIN(size, rest);
    rest -= size;
    const input_file stored = {.path = path, .handle = -1, .size = path_size(path)};
    ISOSLAB_TRY(input_require(&stored, (uint64_t)offset, size, &self->source->fault));
    add_file(self, path);
  }
  return ISOSLAB_OK;
}

/* ---- Virtual datasets ---- */

static bool exists_in(const char *folder, size_t length, const char *name,
                      char path[ISOSLAB_PATH_SIZE]) {
  const bool needs_slash = length && folder[length - 1] != '/';
  return snprintf(path, ISOSLAB_PATH_SIZE, "%.*s%s%s", (int)length, folder, needs_slash ? "/" : "",
                  name) < ISOSLAB_PATH_SIZE &&
         isoslab_path_exists(path);
}

static bool exists_beside(const char *file, const char *name, char path[ISOSLAB_PATH_SIZE]) {
  return exists_in(file, (size_t)(path_name(file) - file), name, path);
}

/* Looks in the places where the library will, in its order. */
static bool find_source(hid_t dataset, const char *name, char path[ISOSLAB_PATH_SIZE]) {
  char own[ISOSLAB_PATH_SIZE] = "", other[ISOSLAB_PATH_SIZE] = "";
  H5Fget_name(dataset, own, sizeof own);
  if (!strcmp(name, "."))
    return exists_in("", 0, own, path);
  if (*name == '/' && exists_in("", 0, name, path))
    return true;
  name = *name == '/' ? path_name(name) : name;
  for (const char *list = getenv("HDF5_VDS_PREFIX"); list && *list; list += *list == ':') {
    const size_t length = strcspn(list, ":");
    if (length && exists_in(list, length, name, path))
      return true;
    list += length;
  }
#if H5_VERSION_GE(1, 10, 2)
  SCOPED_ID access = H5Dget_access_plist(dataset);
  if (H5Pget_virtual_prefix(access, other, sizeof other - 1) > 0 &&
      exists_in(other, strlen(other), name, path))
    return true;
#endif
  return exists_beside(own, name, path) || exists_in("", 0, name, path) ||
         (isoslab_absolute_path(own, other) && exists_beside(other, name, path));
}

/* In a source's name "%b" stands for the number of its block, and "%%" for "%". Returns whether the
 * name is numbered. */
static bool expand_name(const char *pattern, hsize_t block, char name[ISOSLAB_PATH_SIZE]) {
  bool is_numbered = false;
  size_t used = 0;
  for (; *pattern && used + 32 < ISOSLAB_PATH_SIZE; ++pattern) {
    if (*pattern == '%' && pattern[1] && *++pattern == 'b') {
      used += (size_t)snprintf(name + used, 32, "%" PRIu64, (uint64_t)block);
      is_numbered = true;
    } else {
      name[used++] = *pattern;
    }
  }
  name[used] = '\0';
  return is_numbered;
}

/* One source's part of a virtual dataset. */
typedef struct mapping {
  char file[ISOSLAB_PATH_SIZE], name[ISOSLAB_PATH_SIZE];
  hid_t selection;     /* in the source */
  plane_range planes;  /* in the virtual dataset */
  int64_t point_count; /* 0 if the mapping grows with its source */
} mapping;

static plane_range planes_of(hid_t selection, const container_shape *shape) {
  hsize_t low[H5S_MAX_RANK], high[H5S_MAX_RANK];
  if (H5Sget_simple_extent_ndims(selection) != shape->rank ||
      H5Sget_select_bounds(selection, low, high) < 0)
    return (plane_range){0};
  return (plane_range){hdf5_plane_at(shape, low), hdf5_plane_at(shape, high) + 1};
}

/* Marks the planes of the virtual dataset that the source has not written, or that lie beyond
 * its end. */
static void project(const mapping *map, const container_shape *shape, plane_range lacking,
                    plane_range *unwritten) {
  const plane_range taken = !map->point_count ? (plane_range){0, plane_count(shape)}
                            : H5Sget_select_type(map->selection) == H5S_SEL_ALL
                                ? (plane_range){0, (map->point_count - 1) / plane_size(shape) + 1}
                                : planes_of(map->selection, shape);
  widen(&lacking, plane_count(shape), taken.end);
  const int64_t first = IO_MAX(lacking.first, taken.first) - taken.first;
  const int64_t end = IO_MIN(lacking.end, taken.end) - taken.first;
  if (first >= end)
    return;
  const double from = (double)(taken.end - taken.first);
  const double to = (double)(map->planes.end - map->planes.first);
  widen(unwritten, map->planes.first + (int64_t)((double)first * to / from),
        map->planes.end - (int64_t)((from - (double)end) * to / from));
}

static isoslab_status survey_source(survey *self, hid_t virtual, const mapping *map,
                                    plane_range *unwritten) {
  char path[ISOSLAB_PATH_SIZE];
  if (!find_source(virtual, map->file, path))
    return FAIL_SURVEY(self, "its virtual dataset %s takes samples from %s, which is missing",
                       self->source->array_name, map->file);
  SCOPED_ID file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
  if (file < 0)
    return FAIL_SURVEY(self, "HDF5 cannot read its source %s: %s", path, hdf5_last_cause().text);
  SCOPED_ID dataset = open_through_links(self, file, map->name);
  if (dataset < 0)
    return FAIL_SURVEY(self,
                       "its virtual dataset %s takes samples from the dataset %s of %s, which is "
                       "missing or is a link to a missing file",
                       self->source->array_name, map->name, path);
  container_shape shape = hdf5_read_shape(dataset);
  const bool has_planes = container_find_axes(&shape);
  plane_range lacking = {0};
  ISOSLAB_TRY(survey_dataset(self, dataset, has_planes ? &shape : NULL, &lacking));
  if (has_planes)
    project(map, &shape, lacking, unwritten);
  return ISOSLAB_OK;
}

/* Returns the axis along which a selection is unlimited, or -1. It also gives the first index
 * and the stride on that axis. */
static int find_endless_axis(hid_t selection, hsize_t *first, hsize_t *step) {
  hsize_t start[H5S_MAX_RANK], stride[H5S_MAX_RANK], count[H5S_MAX_RANK], block[H5S_MAX_RANK];
  if (H5Sget_select_type(selection) != H5S_SEL_HYPERSLABS ||
      H5Sget_regular_hyperslab(selection, start, stride, count, block) < 0)
    return -1;
  for (int axis = 0; axis < H5Sget_simple_extent_ndims(selection); ++axis)
    if (count[axis] == H5S_UNLIMITED || block[axis] == H5S_UNLIMITED) {
      *first = start[axis];
      *step = stride[axis];
      return axis;
    }
  return -1;
}

/* The library ends the dataset at the first number that it does not find. */
static hsize_t count_blocks(hid_t virtual, const char *file_pattern, hsize_t count) {
  char name[ISOSLAB_PATH_SIZE], path[ISOSLAB_PATH_SIZE];
  for (hsize_t block = count + 1; block <= count + NUMBERS_PAST_END; ++block)
    if (expand_name(file_pattern, block, name) && find_source(virtual, name, path))
      return block + 1;
  return count;
}

static isoslab_status survey_mapping(survey *self, hid_t virtual, const container_shape *shape,
                                     hid_t properties, size_t index, mapping *map,
                                     plane_range *unwritten) {
  char file[ISOSLAB_PATH_SIZE] = "", name[ISOSLAB_PATH_SIZE] = "";
  H5Pget_virtual_filename(properties, index, file, sizeof file - 1);
  H5Pget_virtual_dsetname(properties, index, name, sizeof name - 1);
  SCOPED_ID place = H5Pget_virtual_vspace(properties, index);
  SCOPED_ID selection = H5Pget_virtual_srcspace(properties, index);
  hsize_t first = 0, step = 1, block_count = 1;
  const int axis = find_endless_axis(place, &first, &step);
  map->selection = selection;
  map->point_count = axis < 0 ? H5Sget_select_npoints(place) : 0;
  map->planes = !shape     ? (plane_range){0}
                : axis < 0 ? planes_of(place, shape)
                           : (plane_range){0, plane_count(shape)};
  if (axis >= 0 && (expand_name(file, 0, map->file) || expand_name(name, 0, map->name))) {
    const uint64_t length = hdf5_read_shape(virtual).dims[axis];
    block_count = count_blocks(virtual, file, length > first ? (length - first - 1) / step + 1 : 0);
  }
  const plane_range all = map->planes;
  for (hsize_t block = 0; block < block_count; ++block) {
    expand_name(file, block, map->file);
    expand_name(name, block, map->name);
    if (block_count > 1)
      map->planes = (plane_range){(int64_t)(all.end * block / block_count),
                                  (int64_t)((all.end * (block + 1) - 1) / block_count) + 1};
    ISOSLAB_TRY(survey_source(self, virtual, map, unwritten));
  }
  return ISOSLAB_OK;
}

static isoslab_status survey_virtual(survey *self, hid_t dataset, const container_shape *shape,
                                     hid_t properties, plane_range *unwritten) {
  if (++self->depth > DEEPEST_NESTING)
    return FAIL_SURVEY(self, "its virtual datasets name each other, or are nested over %d deep",
                       DEEPEST_NESTING);
  size_t count = 0;
  H5Pget_virtual_count(properties, &count);
  int64_t point_count = 0, end = 0;
  for (size_t i = 0; i < count; ++i) {
    mapping map;
    ISOSLAB_TRY(survey_mapping(self, dataset, shape, properties, i, &map, unwritten));
    point_count += map.point_count;
    end = IO_MAX(end, map.planes.end);
  }
  /* The last slices have no source, and all before them do. */
  if (shape && end && point_count / plane_size(shape) == end)
    widen(unwritten, end, plane_count(shape));
  --self->depth;
  return ISOSLAB_OK;
}

/* `shape` is NULL for a source that does not consist of slices. */
static isoslab_status survey_dataset(survey *self, hid_t dataset, const container_shape *shape,
                                     plane_range *unwritten) {
  SCOPED_ID properties = H5Dget_create_plist(dataset);
  const H5D_layout_t layout = H5Pget_layout(properties);
  if (layout == H5D_VIRTUAL)
    return survey_virtual(self, dataset, shape, properties, unwritten);
  if (H5Pget_external_count(properties) > 0)
    return survey_external(self, dataset, properties);
  if (!shape)
    return ISOSLAB_OK;
  const int64_t stop = layout == H5D_CHUNKED ? hdf5_find_stop(dataset, properties, shape) : -1;
  if (stop >= 0)
    widen(unwritten, stop, plane_count(shape));
  /* An empty dataset on its own may be an empty mask, but an empty source is a gap. */
  else if (self->depth && !H5Dget_storage_size(dataset))
    widen(unwritten, 0, plane_count(shape));
  return ISOSLAB_OK;
}

isoslab_status hdf5_survey_storage(isoslab_source *source, const hdf5_dataset *hdf5) {
  survey self = {.source = source, .names = lh_kchar_table_new(16, NULL)};
  if (!self.names)
    return FAIL_MEMORY(&source->fault, source->files.items[0]);
  SCOPED_ID dataset = open_through_links(&self, hdf5->file, source->array_name);
  plane_range unwritten = {0};
  const isoslab_status status = survey_dataset(&self, dataset, &hdf5->shape, &unwritten);
  lh_table_free(self.names);
  if (!status && unwritten.end)
    source_mark_unwritten(source, unwritten, hdf5->shape.chunk[2]);
  return status;
}
