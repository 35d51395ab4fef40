/* Streams a volume of any size to a file, with its geometry. docs/formats.md describes the files,
 * and isoslab.h the conventions. A sink serves one call at a time. Its first failure sticks: later
 * calls return the same status until it is opened again.
 *
 * The file appears under its name only once it is whole. Its bytes depend on the volume alone: not
 * on how it was cut into slabs, the memory, the threads or the ranks.
 */
#ifndef ISOSLAB_VOLUME_SINK_H
#define ISOSLAB_VOLUME_SINK_H

#include "isoslab_image.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct isoslab_volume_sink isoslab_volume_sink;

typedef struct isoslab_volume_sink_options {
  size_t struct_size;
  const char *name;  /* of the array: up to 64 ASCII letters */
  const char *unit;  /* as in isoslab_source_info; may be NULL */
  const char *space; /* likewise */
  int thread_count;  /* that compress; 0 is all cores */
  /* May be NULL. Each rank then writes the slices that this gives it, in the order of the ranks.
   * All of them must open the sink, and all that opened it must finish it, also after a failure of
   * their own. Those two calls then fail on all ranks if they do on one; the error is "" on the
   * others. */
  const isoslab_ranks *ranks;
} isoslab_volume_sink_options;

static inline isoslab_volume_sink_options isoslab_volume_sink_defaults(void) {
  isoslab_volume_sink_options options;
  memset(&options, 0, sizeof options);
  options.struct_size = sizeof options;
  options.name = "Scalars";
  return options;
}

/* 1 if the path ends in .tif, .tiff, .nrrd, .nii, .nii.gz, .zarr, .vti, .raw or .nc, in either
 * case.
 */
ISOSLAB_API int isoslab_path_names_volume_output(const char *path);

/* NULL if out of memory. */
ISOSLAB_API isoslab_volume_sink *isoslab_volume_sink_create(void);
/* Discards an unfinished file. Accepts NULL. */
ISOSLAB_API void isoslab_volume_sink_destroy(isoslab_volume_sink *sink);
/* The reason for the failure, with the file's name; "" if there was none. */
ISOSLAB_API const char *isoslab_volume_sink_error(const isoslab_volume_sink *sink);

/* Discards an unfinished file and starts a new one, in the format of the path's extension. `image`
 * gives the type, the extent and the geometry. `options` may be NULL. Less `memory_bytes` means
 * fewer threads, and 0 is no limit. A folder is replaced only if it is a Zarr store that Isoslab
 * wrote, and holds nothing else. */
ISOSLAB_API isoslab_status isoslab_volume_sink_open(isoslab_volume_sink *sink, const char *path,
                                                    const isoslab_volume *image,
                                                    const isoslab_volume_sink_options *options,
                                                    uint64_t memory_bytes);
/* Takes the next slices, packed. */
ISOSLAB_API isoslab_status isoslab_volume_sink_write(isoslab_volume_sink *sink, int64_t slice_count,
                                                     const void *samples);

typedef struct isoslab_named_array {
  const char *name; /* up to 64 ASCII letters */
  int component_count;
  const float *samples; /* all of this rank's slices */
} isoslab_named_array;

/* Instead of those slices, takes several arrays at once, for a .vti file of floats. The first with
 * one component and the first with three are the active ones. All ranks make this call. */
ISOSLAB_API isoslab_status isoslab_volume_sink_write_arrays(isoslab_volume_sink *sink,
                                                            const isoslab_named_array *arrays,
                                                            size_t count);

/* Gives the file its name. It is an error if slices are missing. */
ISOSLAB_API isoslab_status isoslab_volume_sink_finish(isoslab_volume_sink *sink);
/* Records a failure of the caller's, so that finishing discards the file on all ranks. */
ISOSLAB_API void isoslab_volume_sink_cancel(isoslab_volume_sink *sink);

/* Fills in a writer from isoslab_image_writer_defaults(), with which a chain opens, writes and
 * finishes the sink. The path and the options' strings must last until the chain has run. */
ISOSLAB_API isoslab_status isoslab_volume_sink_writer(isoslab_volume_sink *sink, const char *path,
                                                      const isoslab_volume_sink_options *options,
                                                      isoslab_image_writer *writer);

#ifdef __cplusplus
}
#endif

#endif
