/* An open HDF5 dataset. */
#ifndef ISOSLAB_SOURCE_HDF5_DATASET_H
#define ISOSLAB_SOURCE_HDF5_DATASET_H

#include "container.h"

#include <hdf5.h>

typedef struct hdf5_inflater hdf5_inflater;

typedef struct hdf5_dataset {
  hid_t file, dataset;
  hid_t memory_type; /* one of the library's constants */
  container_shape shape;
  int64_t chunk[4];        /* x, y, z, time */
  hdf5_inflater *inflater; /* from malloc(); NULL if the library decodes the chunks */
} hdf5_dataset;

/* Every call of the library goes between these two, which lock it and keep it from printing. */
void hdf5_enter(void);
void hdf5_leave(void);

typedef struct hdf5_cause {
  char text[256];
} hdf5_cause;
/* Must come right after the call that failed. */
hdf5_cause hdf5_last_cause(void);
hid_t hdf5_native_type(isoslab_type type);

/* Reads through the library. Called outside hdf5_enter(). */
isoslab_status hdf5_read_region(const isoslab_source *source, const source_region *region,
                                source_failure *failure);

/* The library decodes on one thread. For gzip chunks, with or without shuffling, this installs a
 * reader that uses all of them, if the memory allowance has room. `properties` are the dataset's
 * creation properties. */
void hdf5_try_inflater(isoslab_source *source, hid_t properties, bool swapped);

#endif
