#include "volumes/container.h"

#include "platform/threads.h"

#include <stdio.h>

#define DEFAULT_CACHE_LIMIT (UINT64_C(1) << 30)
/* What HDF5 keeps about each chunk in its cache. */
#define CACHE_ENTRY_BYTES 512
/* If its cache has no room for a chunk, HDF5 reads it row by row. That is slower for chunks up
 * to this size. */
#define SMALL_CHUNK_BYTES (64 * 1024)

static isoslab_mutex library_mutex = ISOSLAB_MUTEX_INIT;

void container_lock(void) {
  isoslab_lock(&library_mutex);
}

void container_unlock(void) {
  isoslab_unlock(&library_mutex);
}

static bool find_axes_by_place(container_shape *shape) {
  /* Imaging programs add a last axis for one channel, and leading ones for a batch of one. */
  int first = 0, end = shape->rank;
  while (end - first > 3 && shape->dims[end - 1] == 1)
    --end;
  while (end - first > 4 && shape->dims[first] == 1)
    ++first;
  for (int role = 0; role < 4; ++role)
    shape->axis_of[role] = end - 1 - role >= first ? end - 1 - role : -1;
  shape->axis_of[4] = -1;
  return end - first <= 4;
}

/* An axis takes one of the remaining roles if it has no label, or if a faster axis has the same
 * label. */
static bool find_axes_by_label(container_shape *shape) {
  bool is_placed[CONTAINER_MAX_RANK] = {false};
  for (int role = 0; role < 5; ++role)
    shape->axis_of[role] = -1;
  for (int axis = shape->rank - 1; axis >= 0; --axis)
    if (shape->labels[axis] && shape->axis_of[shape->labels[axis] - LABEL_X] < 0) {
      shape->axis_of[shape->labels[axis] - LABEL_X] = axis;
      is_placed[axis] = true;
    }
  for (int axis = shape->rank - 1, role = 0; axis >= 0; --axis) {
    if (is_placed[axis] || shape->dims[axis] == 1)
      continue;
    while (role < 4 && shape->axis_of[role] >= 0)
      ++role;
    if (role == 4)
      return false;
    shape->axis_of[role] = axis;
  }
  return true;
}

bool container_find_axes(container_shape *shape) {
  if (shape->rank < 2 || shape->rank > CONTAINER_MAX_RANK)
    return false;
  for (int role = 0; role < 4; ++role)
    shape->chunk[role] = 1;
  bool agrees = find_axes_by_place(shape);
  for (int axis = 0; axis < shape->rank; ++axis)
    agrees &= !shape->labels[axis] || shape->axis_of[shape->labels[axis] - LABEL_X] == axis;
  return agrees || find_axes_by_label(shape);
}

isoslab_status container_set_shape(isoslab_source *source, container_shape *shape,
                                   isoslab_type type) {
  const char *path = source->files.items[0];
  int64_t lengths[5];
  for (int role = 0; role < 5; ++role)
    lengths[role] = (int64_t)IO_MIN(container_length(shape, role), INT64_MAX);
  if (lengths[3] > 1 && lengths[0] <= 3 && !shape->labels[shape->axis_of[3]])
    text_list_add(&source->notes,
                  "The axes are read as time, z, y, x. If the last one holds a vector's "
                  "components, save the one you need on its own.");
  if (lengths[3] > 1 && shape->axis_of[2] < 0)
    text_list_add(&source->notes, "It has a time axis and no z axis, so each step is one slice.");
  ISOSLAB_TRY(source_set_shape(source, path, type, lengths));
  return source_choose_channel(source, path, lengths[4], NULL, &shape->channel);
}

void container_set_chunks(container_shape *shape, const uint64_t *lengths) {
  shape->is_chunked = true;
  shape->chunk_samples = 1;
  for (int axis = 0; axis < shape->rank; ++axis)
    shape->chunk_samples *= IO_MAX(lengths[axis], 1);
  for (int role = 0; role < 4; ++role)
    if (shape->axis_of[role] >= 0)
      shape->chunk[role] = (int64_t)IO_MAX(lengths[shape->axis_of[role]], 1);
}

container_slab container_slab_of(const container_shape *shape, const source_region *region) {
  container_slab slab = {0};
  for (int axis = 0; axis < shape->rank; ++axis)
    slab.count[axis] = slab.stride[axis] = 1;
  for (int role = 0; role < 3; ++role) {
    const int axis = shape->axis_of[role];
    if (axis < 0)
      continue;
    slab.start[axis] = (uint64_t)region->first[role];
    slab.count[axis] = (uint64_t)region->count[role];
    slab.stride[axis] = (uint64_t)region->rate[role];
  }
  if (shape->axis_of[3] >= 0)
    slab.start[shape->axis_of[3]] = (uint64_t)region->time_step;
  if (shape->axis_of[4] >= 0)
    slab.start[shape->axis_of[4]] = (uint64_t)shape->channel;
  return slab;
}

void container_list(container_catalogue *catalogue, const char *name, container_shape *shape) {
  if (container_find_axes(shape))
    text_list_add(shape->rank == 2 ? &catalogue->pictures : &catalogue->volumes, "%s", name);
}

static isoslab_status choose(isoslab_source *source, text_list *names, bool is_found,
                             const char *noun) {
  const char *path = source->files.items[0], *wanted = source->options.dataset;
  char choices[2048];
  text_list_sort(names);
  text_list_join(names, choices, sizeof choices);
  if (wanted && !is_found)
    return FAIL_ARGUMENT(&source->fault, path, "it has no %s \"%s\"; its volumes are: %s", noun,
                         wanted, names->count ? choices : "none");
  if (!wanted && !names->count)
    return FAIL_FILE(&source->fault, path, "it has no numeric %s of 2 to 4 dimensions", noun);
  if (!wanted && names->count > 1)
    return FAIL_ARGUMENT(&source->fault, path, "name the %s to read, one of: %s", noun, choices);
  const char *name = wanted ? wanted : names->items[0];
  name += strspn(name, "/");
  if (strlen(name) >= sizeof source->array_name)
    return FAIL_LIMIT(&source->fault, path, "the %s's name exceeds the limit of %zu bytes", noun,
                      sizeof source->array_name - 1);
  memcpy(source->array_name, name, strlen(name) + 1);
  return ISOSLAB_OK;
}

isoslab_status container_choose(isoslab_source *source, container_catalogue *catalogue,
                                bool is_found, const char *noun) {
  text_list *names = catalogue->volumes.count ? &catalogue->volumes : &catalogue->pictures;
  const isoslab_status status = names->out_of_memory
                                    ? FAIL_MEMORY(&source->fault, source->files.items[0])
                                    : choose(source, names, is_found, noun);
  text_list_clear(&catalogue->volumes);
  text_list_clear(&catalogue->pictures);
  return status;
}

uint64_t container_cache_limit(const isoslab_source *source) {
  /* The other half is for the chunks that are being decoded. */
  return source->options.memory_bytes ? source->options.memory_bytes / 2 : DEFAULT_CACHE_LIMIT;
}

container_cache container_plan_cache(const isoslab_source *source, const container_shape *shape,
                                     size_t sample_size, bool may_hold_layer) {
  const int64_t *dims = source->info.dims, *chunk = shape->chunk;
  container_cache cache = {.chunk_size = sample_size * shape->chunk_samples};
  const uint64_t count = ((dims[0] - 1) / chunk[0] + 1) * ((dims[1] - 1) / chunk[1] + 1);
  /* A cache of part of a layer would evict each chunk just before its next use. */
  cache.holds_layer = may_hold_layer && count <= container_cache_limit(source) /
                                                     (cache.chunk_size + CACHE_ENTRY_BYTES);
  if (cache.holds_layer) {
    cache.size = count * cache.chunk_size;
    cache.entry_bytes = count * CACHE_ENTRY_BYTES;
  } else if (cache.chunk_size <= SMALL_CHUNK_BYTES) {
    cache.size = cache.chunk_size;
  }
  /* Chunks that share a slot evict each other, so there are many more slots than chunks. */
  cache.slot_count = cache.holds_layer ? IO_MIN(16 * count, UINT64_C(1) << 20) + 1 : 1;
  return cache;
}
