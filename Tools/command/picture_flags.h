/* The flags that ask `contour` for a picture. */
#ifndef ISOSLAB_COMMAND_PICTURE_FLAGS_H
#define ISOSLAB_COMMAND_PICTURE_FLAGS_H

#include "flags.h"

#include <isoslab_picture.h>

typedef struct picture_choice {
  isoslab_picture_options options;
  const char *path;         /* NULL if no picture is wanted */
  const char *shaping_flag; /* one that was given and needs --picture */
} picture_choice;

/* Also sets the defaults. */
flag_group picture_flag_group(picture_choice *picture);
/* After the flags: checks that they go together. */
outcome picture_accept(const picture_choice *picture);
/* Without a picture it leaves the hash as it is, as stored manifests need. */
uint64_t picture_hash(uint64_t hash, const picture_choice *picture);

#endif
