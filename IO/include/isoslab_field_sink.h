/* Fields of floats as NRRD, NetCDF and VTI files, which several processes may write together.
 * docs/formats.md describes the files, and isoslab_sink.h the outputs.
 */
#ifndef ISOSLAB_FIELD_SINK_H
#define ISOSLAB_FIELD_SINK_H

#include "isoslab_sink.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum isoslab_field_format {
  ISOSLAB_FIELD_UNKNOWN = 0,
  ISOSLAB_FIELD_NRRD = 1,
  ISOSLAB_FIELD_NETCDF = 2,
  ISOSLAB_FIELD_VTI = 3
} isoslab_field_format;

/* By the extension, in either case. */
ISOSLAB_API isoslab_field_format isoslab_field_format_of(const char *path);

typedef struct isoslab_field_file {
  size_t struct_size;
  isoslab_field_format format;
  const isoslab_volume *grid; /* gives dims, start, origin, spacing and direction */
  const char *name;           /* of the array: up to 64 ASCII letters */
  const char *unit;           /* of spacing and origin; may be NULL */
  const char *space;          /* as in isoslab_source_info; may be NULL */
} isoslab_field_file;

static inline isoslab_field_file isoslab_field_file_defaults(void) {
  isoslab_field_file field;
  memset(&field, 0, sizeof field);
  field.struct_size = sizeof field;
  field.name = "Scalars";
  return field;
}

/* Writes slices, counted from 0, to their place in an open output. The file is whole once each
 * slice has been written, in any order and by any process, and its bytes do not depend on the cuts.
 * `following` is the first sample of the next slice, if there is one: base64 groups bytes in
 * threes.
 */
ISOSLAB_API isoslab_status isoslab_write_field(isoslab_output *output,
                                               const isoslab_field_file *field, int64_t first_slice,
                                               int64_t slice_count, const float *samples,
                                               float following);

#ifdef __cplusplus
}
#endif

#endif
