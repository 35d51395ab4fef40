/* The table of file formats, whose rows are in IO/formats.c. A new format is a file with its
 * functions, and a row that names them. */
#ifndef ISOSLAB_IO_FORMATS_H
#define ISOSLAB_IO_FORMATS_H

#include "isoslab_field_sink.h"
#include "isoslab_mesh_reader.h"
#include "isoslab_source.h"

#include <stdbool.h>

struct field_part;

/* What a file of the format is when it is opened as a volume. */
typedef enum format_kind {
  FORMAT_NO_VOLUME,
  FORMAT_PICTURE, /* a slice of a stack, unless it has further pages */
  FORMAT_VOLUME,
  FORMAT_RAW,     /* has no header, so the caller describes it */
  FORMAT_FOREIGN, /* a picture that Isoslab does not read, and refuses by name */
  FORMAT_UNREAD   /* any other such format */
} format_kind;

typedef struct format_signature {
  const char *bytes;
  size_t size, offset;
} format_signature;

typedef struct file_format {
  const char *name;
  const char *extensions; /* "one|another"; files are written only under the first */
  format_kind kind;

  /* How a volume is recognised. */
  bool may_be_hdf5;               /* only the extension tells such formats apart */
  bool may_be_packed;             /* with gzip or bzip2. Its extension is enough, too. */
  bool is_preview;                /* its pictures are slices only if they outnumber all others */
  format_signature signatures[4]; /* a binary file has one of these */
  const char *keywords[2];        /* a text header starts with one of these, or has an extension */

  /* What a build needs to read it as a volume. Without that, the next two are NULL. */
  const char *library;
  const struct picture_codec *codec;
  isoslab_status (*open_volume)(isoslab_source *source);

  const char *advice; /* for a format that is not read */

  /* Fields and meshes. What the format cannot do is 0. */
  isoslab_field_format field_id;
  isoslab_mesh_format mesh_id;
  void (*write_field)(struct field_part *part);
  isoslab_status (*read_mesh)(isoslab_mesh_reader *reader);
  const struct mesh_encoder *mesh_encoder;
} file_format;

/* The last row has no name. */
extern const file_format file_formats[];

/* These never give NULL: where no format fits, they give the last row, which is all zeros. */
const file_format *format_by_extension(const char *path);
const file_format *format_by_mesh_id(isoslab_mesh_format id);
const file_format *format_by_field_id(isoslab_field_format id);

#endif
