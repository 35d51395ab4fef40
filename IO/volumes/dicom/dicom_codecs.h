/* Compressed frames. */
#ifndef ISOSLAB_IO_DICOM_CODECS_H
#define ISOSLAB_IO_DICOM_CODECS_H

#include "volumes/dicom/dicom_file.h"

/* In all of these, `dims` are the frame's width and height. */

/* Checks that there is a decoder, and that the frame is of the size that its file says. */
isoslab_status dicom_check_frame(const char *path, const dicom_pixels *pixels, const int64_t *dims,
                                 isoslab_fault *fault);
/* Stores one channel of a whole frame, as stored numbers in the host's byte order. */
isoslab_status dicom_decode(const input_file *file, const dicom_pixels *pixels, const int64_t *dims,
                            int64_t channel, uint8_t *samples, isoslab_fault *fault);
/* The most memory that this takes, with room for the samples. */
uint64_t dicom_decoding_bytes(const dicom_pixels *pixels, const int64_t *dims);

#endif
