/* Tells the formats of volumes apart, by a file's first bytes where they have a signature. */
#ifndef ISOSLAB_IO_DETECTION_H
#define ISOSLAB_IO_DETECTION_H

#include "common/formats.h"
#include "volumes/picture.h"

/* Fails for a file of no known format, and for a format that this build lacks. */
isoslab_status format_of_file(const input_file *file, const file_format **format,
                              isoslab_fault *fault);
/* NULL unless the file has a format that some build of Isoslab can read. */
const file_format *format_of_path(const char *path);
bool format_is_dicom(const char *path);
/* Whether the name is that of a picture, and not of a hidden file. JPEG is only the second. */
bool format_names_picture(const char *path);
bool format_names_preview(const char *path);
/* The format of a slice that Isoslab cannot read as one, by its name: "GIF"... Otherwise NULL. */
const char *format_of_foreign_slice(const char *path);

#endif
