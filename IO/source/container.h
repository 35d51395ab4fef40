/* What HDF5 and NetCDF have in common: named arrays, slowest axis first, behind a library that is
 * not thread-safe. */
#ifndef ISOSLAB_SOURCE_CONTAINER_H
#define ISOSLAB_SOURCE_CONTAINER_H

#include "source.h"

#define CONTAINER_MAX_RANK 32

/* One lock for both, since NetCDF calls HDF5. */
void container_lock(void);
void container_unlock(void);

typedef struct container_shape {
  int rank;
  uint64_t dims[CONTAINER_MAX_RANK];
  int axis_of[4]; /* which of the array's axes are x, y, z and time; -1 for one that it lacks */
} container_shape;

/* Fills axis_of from rank and dims. False unless the array is a picture, a volume or a series. */
bool container_find_axes(container_shape *shape);
isoslab_status container_set_shape(isoslab_source *source, const container_shape *shape,
                                   isoslab_type type);

/* A region in the array's own axes. */
typedef struct container_slab {
  uint64_t start[CONTAINER_MAX_RANK], count[CONTAINER_MAX_RANK], stride[CONTAINER_MAX_RANK];
} container_slab;

container_slab container_slab_of(const container_shape *shape, const source_region *region);

/* The names of a file's numeric arrays. */
typedef struct container_catalogue {
  text_list volumes, pictures;
} container_catalogue;

void container_list(container_catalogue *catalogue, const char *name, container_shape *shape);
/* Writes the array to read into source->array_name, and frees the catalogue. `is_found` tells
 * whether the file has the array that the options name. `noun` is the format's word for one. */
isoslab_status container_choose(isoslab_source *source, container_catalogue *catalogue,
                                bool is_found, const char *noun);

/* For an array in chunks of x, y, z and time lengths `chunk`: the size of one chunk, and of a cache
 * that holds all chunks of a slice if the memory allowance has room for that. */
typedef struct container_cache {
  uint64_t chunk_size, size, slot_count;
} container_cache;

container_cache container_plan_cache(const isoslab_source *source, const int64_t chunk[4],
                                     size_t sample_size);
/* With the chunks that HDF5 holds while it decodes one. */
static inline uint64_t container_cache_bytes(const container_cache *cache) {
  return cache->size + cache->slot_count * sizeof(void *) + 3 * cache->chunk_size;
}

/* The most that a source may keep in decoded chunks. */
uint64_t container_cache_limit(const isoslab_source *source);

#endif
