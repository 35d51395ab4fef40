/* An open HDF5 dataset. */
#ifndef ISOSLAB_IO_HDF5_DATASET_H
#define ISOSLAB_IO_HDF5_DATASET_H

#include "common/paths.h"
#include "volumes/container.h"

#include <hdf5.h>

typedef struct hdf5_inflater hdf5_inflater;

typedef struct hdf5_dataset {
  hid_t file, dataset;
  hid_t memory_type; /* one of the library's constants */
  container_shape shape;
  /* A virtual dataset with many sources is opened again after this many slices; else it is 0. */
  int64_t slices_per_opening, slices_read;
  hdf5_inflater *inflater; /* from malloc(); NULL if the library decodes the chunks */
} hdf5_dataset;

/* Every call of the library goes between these two, which lock it and keep it from printing. */
void hdf5_enter(void);
void hdf5_leave(void);

static inline void hdf5_release(const hid_t *id) {
  if (*id >= 0)
    H5Idec_ref(*id);
}

/* An identifier that closes itself. It must go out of scope before hdf5_leave(). */
#define SCOPED_ID __attribute__((cleanup(hdf5_release))) const hid_t

typedef struct hdf5_cause {
  char text[256];
} hdf5_cause;
/* Must come right after the call that failed. */
hdf5_cause hdf5_last_cause(void);
hid_t hdf5_native_type(isoslab_type type);

/* Only rank and dims. */
container_shape hdf5_read_shape(hid_t dataset);

/* Labels the axes of hdf5->shape, if the file's writer is one that names them. */
void hdf5_label_axes(const isoslab_source *source, hdf5_dataset *hdf5);
/* Sets the source's grid, unit and times. */
void hdf5_read_geometry(isoslab_source *source, const hdf5_dataset *hdf5);

/* Adds the other files that hold the dataset's samples to the source, fails if one is missing, and
 * marks the slices that were never written. */
isoslab_status hdf5_survey_storage(isoslab_source *source, const hdf5_dataset *hdf5);
/* Returns the plane at which the writing of a chunked dataset stopped: all planes before it were
 * written, and none from it on. Returns -1 if there is no such plane. */
int64_t hdf5_find_stop(hid_t dataset, hid_t properties, const container_shape *shape);
/* The plane of a place along the array's own axes. */
int64_t hdf5_plane_at(const container_shape *shape, const hsize_t *place);

/* Reads through the library in one call. Called outside hdf5_enter(). */
isoslab_status hdf5_read_region(const isoslab_source *source, const source_region *region,
                                isoslab_fault *fault);

/* The library decodes on one thread. For compressed chunks, shuffled or not, this installs a
 * reader that uses all of them, if the memory allowance has room. `properties` are the dataset's
 * creation properties. */
void hdf5_try_inflater(isoslab_source *source, hid_t properties, bool swapped);

#endif
