/* Tells formats apart, by a file's first bytes where they have a signature. */
#ifndef ISOSLAB_SOURCE_FORMATS_H
#define ISOSLAB_SOURCE_FORMATS_H

#include "picture.h"

typedef struct source_format {
  const char *name;
  const char *library; /* what a build needs for it */
  /* A picture format has the first, a volume format the second; neither if the build lacks it. */
  const picture_codec *codec;
  isoslab_status (*open)(isoslab_source *source);
} source_format;

/* Fails for a file of no known format, and for a format that this build lacks. */
isoslab_status format_of_file(const input_file *file, const source_format **format,
                              source_failure *failure);
/* Whether the name is that of a picture, and not of a hidden file. */
bool format_names_picture(const char *path);
/* The format of a slice that Isoslab cannot read as one, by its name: "JPEG"... Otherwise NULL. */
const char *format_of_foreign_slice(const char *path);

#endif
