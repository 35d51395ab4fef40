/* Encodes drawn pictures, for files and for web pages. */
#ifndef ISOSLAB_IO_PNG_WRITER_H
#define ISOSLAB_IO_PNG_WRITER_H

#include "isoslab_sink.h"

#include <stdbool.h>

static inline bool is_whole_picture(const isoslab_picture *picture) {
  return picture && picture->pixels && picture->width > 0 && picture->height > 0 &&
         picture->width <= ISOSLAB_MAX_PICTURE_SIDE && picture->height <= ISOSLAB_MAX_PICTURE_SIDE;
}

/* The bytes of a PNG file, for the caller to free(). NULL if out of memory. */
char *png_of_picture(const isoslab_picture *picture, size_t *size);

#endif
