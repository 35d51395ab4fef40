/* Tells the formats of volumes apart, by a file's first bytes where they have a signature. */
#ifndef ISOSLAB_IO_DETECTION_H
#define ISOSLAB_IO_DETECTION_H

#include "common/formats.h"
#include "volumes/picture.h"

/* Fails for a file of no known format, and for a format that this build lacks. */
isoslab_status format_of_file(const input_file *file, const file_format **format,
                              isoslab_fault *fault);
/* Whether the name is that of a picture, and not of a hidden file. */
bool format_names_picture(const char *path);
/* The format of a slice that Isoslab cannot read as one, by its name: "JPEG"... Otherwise NULL. */
const char *format_of_foreign_slice(const char *path);

#endif
