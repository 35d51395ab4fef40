/* The files of Laue wire scans: a scan in HDF5 and its geometry in XML go in, and images by depth
 * come out. docs/wire-scans.md describes them, and isoslab.h the conventions.
 *
 * A source serves one call at a time. Different sources may run in different threads.
 */
#ifndef ISOSLAB_WIRE_H
#define ISOSLAB_WIRE_H

#include "isoslab.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ISOSLAB_MAX_GEOMETRY_BYTES (1 << 20)

typedef struct isoslab_wire_source isoslab_wire_source;

typedef struct isoslab_wire_options {
  size_t struct_size;
  int detector;          /* its number in the geometry file */
  const char *monitor;   /* the name of a vector to normalise by; NULL or "" for none */
  int thread_count;      /* for reading, and as many for writing; 0 is every core */
  uint64_t memory_bytes; /* for decoding compressed images; 0 is no limit */
} isoslab_wire_options;

static inline isoslab_wire_options isoslab_wire_defaults(void) {
  isoslab_wire_options options;
  memset(&options, 0, sizeof options);
  options.struct_size = sizeof options;
  return options;
}

typedef struct isoslab_wire_info {
  const isoslab_wire_geometry *geometry;
  /* With a read function. When a job fails in it, the cause is in isoslab_wire_error(). */
  const isoslab_wire_scan *scan;
  const char *const *notes; /* warnings for the user */
  size_t note_count;
  /* Changes with the geometry's text, and with the absolute names, inodes, sizes and times of the
   * scan's files. */
  uint64_t fingerprint;
  uint64_t decoding_bytes; /* the most that reading takes; 0 if the images need no decoding */
} isoslab_wire_info;

/* Whether the file has the layout of a wire scan. */
ISOSLAB_API int isoslab_is_wire_scan(const char *path);

/* NULL if out of memory. */
ISOSLAB_API isoslab_wire_source *isoslab_wire_create(void);
/* Accepts NULL. */
ISOSLAB_API void isoslab_wire_destroy(isoslab_wire_source *source);
/* Why the latest call failed, with the file's name; "" if it did not. */
ISOSLAB_API const char *isoslab_wire_error(const isoslab_wire_source *source);

/* Closes what was open. `options` may be NULL. It reads no image. */
ISOSLAB_API isoslab_status isoslab_wire_open(isoslab_wire_source *source, const char *scan_path,
                                             const char *geometry_path,
                                             const isoslab_wire_options *options);
/* Valid until the source is opened again or destroyed; NULL while nothing is open. */
ISOSLAB_API const isoslab_wire_info *isoslab_wire_describe(const isoslab_wire_source *source);

/* Sets the type, extent and geometry of the stack, for options that isoslab_count_depths() has
 * counted. Its x and y are in unbinned pixels, and its z is the depth. */
ISOSLAB_API void isoslab_depth_grid(const isoslab_wire_scan *scan,
                                    const isoslab_depth_options *options, int64_t depth_count,
                                    isoslab_volume *grid);

/* An output that ends in .h5 or .hdf5 is one file with the whole stack. Any other is a prefix, for
 * the files of the beamline's program: one for each depth, and a summary. */
ISOSLAB_API int isoslab_depth_output_is_stack(const char *output);
/* The type of an output unless the user chooses one: under a prefix, as the beamline's program. */
ISOSLAB_API isoslab_type isoslab_default_depth_type(const char *output, isoslab_type image_type,
                                                    isoslab_wire_edge edge);
/* The name of depth number `index` under a prefix, or for -1 of the summary. As snprintf(). */
ISOSLAB_API int isoslab_depth_file_name(char *name, size_t size, const char *prefix, int64_t index);
/* The number that the beamline's program has for a type; -1 if it has none. */
ISOSLAB_API int isoslab_depth_type_code(isoslab_type type);
/* What writing takes beside the context's host budget. Before the work starts, a prefix also holds
 * a copy of all of the scan but its images. */
ISOSLAB_API uint64_t isoslab_depth_output_bytes(const char *output, int64_t depth_count);

/* Runs isoslab_resolve_depths() from the source to files, which appear only once all are whole; the
 * summary file comes last. The options' stack and write function are not used. A prefix
 * needs two file descriptors a depth. `summary` may be NULL. */
ISOSLAB_API isoslab_status isoslab_write_depths(isoslab_wire_source *source,
                                                isoslab_context *context,
                                                const isoslab_depth_options *options,
                                                const char *output, isoslab_depth_summary *summary);

#ifdef __cplusplus
}
#endif

#endif
