/* Slice sources: volumes on disk, read a range of slices at a time. docs/formats.md has the formats
 * and their rules, and isoslab.h the conventions.
 *
 * A source serves one call at a time. Different sources may run in different threads.
 */
#ifndef ISOSLAB_SOURCE_H
#define ISOSLAB_SOURCE_H

#include "isoslab_pipeline.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Input beyond these limits, or those of isoslab.h, is refused with ISOSLAB_ERROR_LIMIT. */
#define ISOSLAB_MAX_HEADER_BYTES (INT64_C(1) << 26)
#define ISOSLAB_MAX_FILES (INT64_C(1) << 20)
#define ISOSLAB_MAX_TIME_STEPS (INT64_C(1) << 20)

typedef struct isoslab_source isoslab_source;

typedef struct isoslab_source_options {
  size_t struct_size;
  /* With raw_dims, files are headerless whatever their names. A z length of 1 describes each file
   * of a stack; one of 0 is worked out from the file's size. */
  int64_t raw_dims[3];
  isoslab_type raw_type;
  int raw_big_endian;
  uint64_t raw_offset; /* bytes before the first sample */
  const char *dataset; /* HDF5 dataset or NetCDF variable; NULL or "" takes the only volume */
  int has_spacing;     /* `spacing` replaces the file's */
  int has_origin;      /* `origin` replaces the file's */
  double spacing[3];
  double origin[3];
  int single_file;  /* a 2-D picture stands alone instead of for the stack that it is part of */
  int thread_count; /* 0 is every core that the process may use */
  /* For decoding; 0 is no limit. Less means fewer threads. One thread always runs, so compare
   * isoslab_source_working_bytes() with the budget. */
  uint64_t memory_bytes;
  /* The channel to read, from 0. Without it, a file that has several is an error that lists them.
   */
  int has_channel;
  int64_t channel;
  const char *unit; /* replaces the file's unit of length, and scales nothing; may be NULL or "" */
} isoslab_source_options;

static inline isoslab_source_options isoslab_source_defaults(void) {
  isoslab_source_options options;
  memset(&options, 0, sizeof options);
  options.struct_size = sizeof options;
  options.raw_type = ISOSLAB_UINT8;
  return options;
}

/* The whole volume, whatever is selected. No string is NULL. Samples have one component and the
 * host's byte order; sample (i, j, k) lies at origin + direction * (spacing * (i, j, k)). */
typedef struct isoslab_source_info {
  const char *format;     /* "BMP", "TIFF", "ImageJ TIFF", "PNG", "raw", "MetaImage", "NRRD"... */
  const char *array_name; /* the dataset's or variable's, else "Scalars" */
  const char *unit;       /* of spacing and origin; "" if the file has none */
  isoslab_type type;
  int64_t dims[3];
  double origin[3];
  double spacing[3];
  double direction[9];      /* row-major */
  int64_t time_step_count;  /* at least 1 */
  const double *times;      /* one a step, rising: the file's, else 0, 1, 2... */
  const char *const *files; /* every file behind the volume: the header, then data in z order */
  size_t file_count;
  const char *const *skipped_files; /* names in a stack's folder that are not part of it */
  size_t skipped_file_count;
  const char *const *notes; /* sentences for the user: WhiteIsZero, a palette of labels... */
  size_t note_count;
  int has_labels;        /* samples are indices into a colour palette */
  const char *space;     /* NRRD's name for it, such as "right-anterior-superior"; else "" */
  int64_t channel_count; /* in the file; at least 1 */
} isoslab_source_info;

/* ---- Opening ---- */

/* NULL if out of memory. */
ISOSLAB_API isoslab_source *isoslab_source_create(void);
/* Accepts NULL. */
ISOSLAB_API void isoslab_source_destroy(isoslab_source *source);
/* Why the latest call failed, with the file's name; "" if it did not. */
ISOSLAB_API const char *isoslab_source_error(const isoslab_source *source);

/* `path` is a file, a folder of slices, a glob, or any one slice of a stack. Closes what was open,
 * and selects all of the first time step. `options` may be NULL. Wrong options, such as raw data
 * without raw_dims, give ISOSLAB_ERROR_ARGUMENT; a bad file gives ISOSLAB_ERROR_IO. */
ISOSLAB_API isoslab_status isoslab_source_open(isoslab_source *source, const char *path,
                                               const isoslab_source_options *options);
/* Opens files as the slices of one stack, as if a glob had matched them. */
ISOSLAB_API isoslab_status isoslab_source_open_slices(isoslab_source *source,
                                                      const char *const *paths, size_t path_count,
                                                      const isoslab_source_options *options);
/* 1 if two or more paths, as a shell expands a glob, are 2-D slices for the function above; 0 if
 * each is a volume of its own, as in a time series. */
ISOSLAB_API int isoslab_paths_are_slices(const char *const *paths, size_t path_count,
                                         const isoslab_source_options *options);
/* Whether `path` looks like something to open, from its name and first bytes. It is also 1 for a
 * format that this build lacks and for a .raw file, so that opening can say what is missing. */
ISOSLAB_API int isoslab_source_can_read(const char *path);
/* The formats of this build, as "BMP, TIFF, ...". */
ISOSLAB_API const char *isoslab_source_formats(void);

/* Valid until the source is opened again or destroyed; NULL while nothing is open. */
ISOSLAB_API const isoslab_source_info *isoslab_source_describe(const isoslab_source *source);
/* A hash of the files' absolute names, inodes, sizes and times when they were opened, and of the
 * options that shape the volume. It does not cover the selection. */
ISOSLAB_API isoslab_status isoslab_source_fingerprint(isoslab_source *source,
                                                      uint64_t *fingerprint);

/* Fails with ISOSLAB_ERROR_IO if a file has changed or was replaced since the source was opened.
 * A read checks only some files of a long list, so call this before a result is kept. */
ISOSLAB_API isoslab_status isoslab_source_check_unchanged(isoslab_source *source);

/* ---- Reading ---- */

/* Samples first, first + rate, ... up to last on each axis of one time step. */
typedef struct isoslab_selection {
  size_t struct_size;
  int64_t time_step;
  int64_t first[3];
  int64_t last[3]; /* inclusive; cut to the volume, so INT64_MAX is its end */
  int64_t rate[3];
} isoslab_selection;

static inline isoslab_selection isoslab_selection_defaults(void) {
  isoslab_selection selection;
  memset(&selection, 0, sizeof selection);
  selection.struct_size = sizeof selection;
  selection.last[0] = selection.last[1] = selection.last[2] = INT64_MAX;
  selection.rate[0] = selection.rate[1] = selection.rate[2] = 1;
  return selection;
}

/* Cheap, and applies to the three functions below. An empty selection is an error, and an error
 * keeps the previous selection. */
ISOSLAB_API isoslab_status isoslab_source_select(isoslab_source *source,
                                                 const isoslab_selection *selection);
/* Stores packed slices of the selection, counted from its first one. Any order works; rising order
 * is much faster for a compressed stream. */
ISOSLAB_API isoslab_status isoslab_source_read(isoslab_source *source, int64_t first_slice,
                                               int64_t slice_count, void *samples);
/* Sets type, dims, start, geometry, read and read_user of a volume from isoslab_volume_defaults().
 * Samples keep their places in space: start is first / rate, and origin takes up the remainder.
 * When a job fails in `read`, the cause is in isoslab_source_error(). */
ISOSLAB_API isoslab_status isoslab_source_volume(isoslab_source *source, isoslab_volume *volume);
/* The most memory that reading the selection takes beside the caller's buffer. */
ISOSLAB_API uint64_t isoslab_source_working_bytes(const isoslab_source *source);
/* Fills in a reader from isoslab_reader_defaults(), for a chain whose volume is this source's. The
 * chain then counts the source's working bytes, checks that no file has changed, and reports the
 * source's errors. A memory_bytes of the host budget / ISOSLAB_READER_SHARE fits its share. */
ISOSLAB_API isoslab_status isoslab_source_reader(isoslab_source *source, isoslab_reader *reader);

/* As strcmp(), but runs of digits compare as numbers (2 before 10) and ASCII case only breaks
 * ties. */
ISOSLAB_API int isoslab_natural_compare(const char *left, const char *right);

#ifdef __cplusplus
}
#endif

#endif
