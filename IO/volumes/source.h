/* What a format sees of a source. Its open function fills in `info` and `reader`. */
#ifndef ISOSLAB_IO_SOURCE_H
#define ISOSLAB_IO_SOURCE_H

#include "common/file_stamp.h"
#include "common/text.h"
#include "runtime/team.h"
#include "volumes/region.h"

/* The smallest parts of a read that can run at the same time. */
typedef enum source_split {
  SPLIT_NEVER,
  SPLIT_SLICES,
  SPLIT_ROWS,
  SPLIT_OWN /* the reader uses the team itself */
} source_split;

typedef struct source_reader {
  isoslab_status (*read)(const isoslab_source *source, const source_region *region,
                         isoslab_fault *fault);
  void (*close)(void *state); /* also called after a failed open */
  void *state;
  source_split split;
  uint64_t shared_bytes; /* working memory, once */
  uint64_t thread_bytes; /* and for each thread */
} source_reader;

/* Planes are the slices of all time steps, numbered in a row. */
typedef struct plane_range {
  int64_t first, end;
} plane_range;

struct isoslab_source {
  isoslab_source_options options; /* its strings are only valid while opening */
  isoslab_source_info info;
  source_reader reader;
  text_list files, skipped_files, notes;
  isoslab_file_info *stamps; /* of `files`, from when they were opened */
  char array_name[1024];
  char unit[64];
  char space[64];
  double *times;
  uint64_t choice; /* from 1, for volumes of the same files that nothing else tells apart */
  plane_range unwritten;
  bool is_open;
  source_region selection;
  isoslab_team *team;
  isoslab_fault fault;
};

typedef enum sample_kind { SAMPLE_SIGNED, SAMPLE_UNSIGNED, SAMPLE_FLOAT } sample_kind;

static inline sample_kind source_kind_of(isoslab_type type) {
  return type >= ISOSLAB_FLOAT32 ? SAMPLE_FLOAT : type % 2 ? SAMPLE_UNSIGNED : SAMPLE_SIGNED;
}

/* False if there is no such type. */
bool source_find_type(sample_kind kind, size_t size, isoslab_type *type);
/* Checks a slice's size against the limits. */
isoslab_status source_check_slice(const char *path, int64_t width, int64_t height,
                                  isoslab_fault *fault);
/* Checks `lengths` (x, y, z, time) against the limits, stores them, and numbers the times from 0.
 */
isoslab_status source_set_shape(isoslab_source *source, const char *path, isoslab_type type,
                                const int64_t lengths[4]);
void source_set_even_times(isoslab_source *source, double first, double step);
void source_set_unit(isoslab_source *source, const char *unit);
/* Sets an axis's spacing and direction from the vector between two of its samples. */
void source_set_step(isoslab_source *source, int axis, const double step[3]);
/* For a file that gives a spacing along x and none along z: takes x's, with a note. */
void source_assume_z_spacing(isoslab_source *source);
/* For a file with a unit for each axis, any of them NULL or "": takes the first as the source's,
 * and gives the factors that bring each axis to it. */
void source_choose_unit(isoslab_source *source, const char *const units[3], double factors[3]);
/* The same, and scales the spacing and origin of an upright grid. */
void source_convert_units(isoslab_source *source, const char *const units[3]);
/* ITK gives 2 to 4 axes, of which the fourth is time, and a matrix with a row for each. */
void source_set_itk_grid(isoslab_source *source, int rank, const double *spacing,
                         const double *origin);
void source_set_itk_directions(isoslab_source *source, int rank, const double *matrix);
/* Makes reading these planes an error. They are stored `chunk_depth` slices at a time. */
void source_mark_unwritten(isoslab_source *source, plane_range planes, int64_t chunk_depth);
isoslab_status source_check_written(isoslab_source *source, const source_region *region);
/* Gives the channel that the options choose, out of `count`. If there are several and none is
 * chosen, the error lists them. `names` may be NULL, and so may each name. */
isoslab_status source_choose_channel(isoslab_source *source, const char *path, int64_t count,
                                     const char *const *names, int64_t *channel);
/* Gives the place in `names` of the array that the options name, or else of `usual`, or else of
 * the only one, and takes its name. Clears the list. `usual` may be NULL. */
isoslab_status source_choose_array(isoslab_source *source, text_list *names, const char *usual,
                                   size_t *index);
/* Fails if a file behind the region has changed since the source was opened. */
isoslab_status source_check_region(isoslab_source *source, const source_region *region);
/* Returns as many threads as were asked for and fit the memory allowance, but at least 1. */
int source_thread_count(const isoslab_source *source);

/* Starts a call that needs an open source and a place for its result. */
static inline isoslab_status source_begin_call(isoslab_source *source, const void *result) {
  if (!source)
    return ISOSLAB_ERROR_ARGUMENT;
  isoslab_clear_fault(&source->fault);
  if (!source->is_open)
    return FAIL_ARGUMENT(&source->fault, NULL, "no volume is open");
  return result ? ISOSLAB_OK : FAIL_ARGUMENT(&source->fault, NULL, "the result pointer is NULL");
}

/* `given` may be NULL, or from an older release. */
isoslab_status source_adopt_options(isoslab_source_options *options,
                                    const isoslab_source_options *given, isoslab_fault *fault);

/* Each opens files.items[0]. */
isoslab_status amira_open(isoslab_source *source);
isoslab_status dicom_open(isoslab_source *source);
isoslab_status legacy_vtk_open(isoslab_source *source);
isoslab_status mrc_open(isoslab_source *source);
isoslab_status nifti_open(isoslab_source *source);
isoslab_status npy_open(isoslab_source *source);
isoslab_status pcr_open(isoslab_source *source);
isoslab_status vgi_open(isoslab_source *source);
isoslab_status vti_open(isoslab_source *source);
isoslab_status xtekct_open(isoslab_source *source);
isoslab_status metaimage_open(isoslab_source *source);
isoslab_status nrrd_open(isoslab_source *source);
isoslab_status hdf5_open(isoslab_source *source);
isoslab_status netcdf_open(isoslab_source *source);
isoslab_status tiff_volume_open(isoslab_source *source);
/* Each opens all of `files`, as slices if there are several. */
isoslab_status raw_open(isoslab_source *source);
isoslab_status picture_stack_open(isoslab_source *source);

/* Whether the path is a Zarr group or array, a file with the metadata of one, or a folder that is
 * named like a store. */
bool zarr_is_store(const char *path);
/* Opens files.items[0], which is such a path, and replaces it by the files behind the volume. */
isoslab_status zarr_open(isoslab_source *source);

/* Opens the DICOM series among the files, which may include others. `member` is NULL, or the file
 * whose series to read unless the options name one. `origin` names the whole in messages. */
isoslab_status dicom_open_files(isoslab_source *source, const text_list *paths, const char *member,
                                const char *origin);
/* Whether a DICOM file is a volume of its own. */
bool dicom_has_frames(const char *path);

/* Whether `options` describe the file as one headerless slice. */
bool raw_is_slice(const char *path, const isoslab_source_options *options);

#endif
