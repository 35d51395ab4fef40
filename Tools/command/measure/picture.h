/* A picture as a data: URL, which a page can hold within itself. */
#ifndef ISOSLAB_COMMAND_PICTURE_H
#define ISOSLAB_COMMAND_PICTURE_H

#include <stdint.h>
#include <stdio.h>

enum { MAX_PICTURE_SIDE = 512 };

typedef struct picture {
  uint32_t width, height;
  uint8_t pixels[MAX_PICTURE_SIDE * MAX_PICTURE_SIDE]; /* packed, top row first */
} picture;

/* `palette` has red, green and blue for each of 256 pixel values. Value 0 is transparent. */
void print_picture_url(FILE *stream, const picture *image, const uint8_t *palette);

#endif
