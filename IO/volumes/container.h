/* What HDF5 and NetCDF have in common: named arrays, slowest axis first, behind a library that is
 * not thread-safe. */
#ifndef ISOSLAB_IO_CONTAINER_H
#define ISOSLAB_IO_CONTAINER_H

#include "volumes/source.h"

#define CONTAINER_MAX_RANK 32

/* One lock for both, since NetCDF calls HDF5. */
void container_lock(void);
void container_unlock(void);

/* What a file says that an axis is. */
typedef enum axis_label {
  LABEL_NONE,
  LABEL_X,
  LABEL_Y,
  LABEL_Z,
  LABEL_TIME,
  LABEL_CHANNEL
} axis_label;

/* The roles of axes are numbered x, y, z, time, channel. */
typedef struct container_shape {
  int rank;
  uint64_t dims[CONTAINER_MAX_RANK];
  axis_label labels[CONTAINER_MAX_RANK];
  int axis_of[5]; /* the array's axis for each role; -1 for one that it lacks */
  int64_t channel;
  bool is_chunked;
  int64_t chunk[4];       /* by role; 1 if it is not chunked */
  uint64_t chunk_samples; /* along all axes */
} container_shape;

static inline uint64_t container_length(const container_shape *shape, int role) {
  return shape->axis_of[role] < 0 ? 1 : shape->dims[shape->axis_of[role]];
}

/* Fills axis_of from the members before it. False unless the array is a picture, a volume or a
 * series. */
bool container_find_axes(container_shape *shape);
/* Also chooses the channel. */
isoslab_status container_set_shape(isoslab_source *source, container_shape *shape,
                                   isoslab_type type);
/* `lengths` are along the array's own axes. */
void container_set_chunks(container_shape *shape, const uint64_t *lengths);

/* A region in the array's own axes. */
typedef struct container_slab {
  uint64_t start[CONTAINER_MAX_RANK], count[CONTAINER_MAX_RANK], stride[CONTAINER_MAX_RANK];
} container_slab;

container_slab container_slab_of(const container_shape *shape, const source_region *region);

/* Stores a region's samples in the order of the array's own axes. */
typedef isoslab_status (*container_fetch)(const isoslab_source *source, const source_region *block,
                                          isoslab_fault *fault);
isoslab_status container_read(const isoslab_source *source, const container_shape *shape,
                              container_fetch fetch, const source_region *region,
                              isoslab_fault *fault);

/* The names of a file's numeric arrays. */
typedef struct container_catalogue {
  text_list volumes, pictures;
} container_catalogue;

void container_list(container_catalogue *catalogue, const char *name, container_shape *shape);
/* Writes the array to read into source->array_name, and frees the catalogue. `is_found` tells
 * whether the file has the array that the options name. `noun` is the format's word for one. */
isoslab_status container_choose(isoslab_source *source, container_catalogue *catalogue,
                                bool is_found, const char *noun);

/* The size of one chunk, and of a cache that holds all chunks of a slice if the memory allowance
 * has room for that. */
typedef struct container_cache {
  uint64_t chunk_size, size, slot_count, entry_bytes;
  bool holds_layer;
} container_cache;

container_cache container_plan_cache(const isoslab_source *source, const container_shape *shape,
                                     size_t sample_size, bool may_hold_layer);
/* This includes the chunks that HDF5 holds while it decodes one, and the one that a block may
 * have. */
static inline uint64_t container_cache_bytes(const container_cache *cache) {
  return cache->size + cache->entry_bytes + cache->slot_count * sizeof(void *) +
         4 * cache->chunk_size;
}

/* The most that a source may keep in decoded chunks. */
uint64_t container_cache_limit(const isoslab_source *source);

#endif
