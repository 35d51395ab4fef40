/* Samples with no gaps, x fastest, in one file or split evenly over several: what raw data and
 * most formats with a header come down to. */
#ifndef ISOSLAB_IO_STORED_ARRAY_H
#define ISOSLAB_IO_STORED_ARRAY_H

#include "volumes/conversion.h"
#include "volumes/stream.h"

/* The axis of channels, of which one is read. */
typedef struct array_channels {
  int64_t count, chosen; /* a count of 0 stands for 1 */
  int place;             /* how many of the axes x, y, z and time are faster */
} array_channels;

/* The members from `offset` on apply to each file, in this order. */
typedef struct array_layout {
  size_t first_file;         /* the data is in source->files from this one on */
  const stream_codec *codec; /* NULL if samples are stored as they are */
  array_channels channels;
  bool big_endian;
  bool is_half;       /* the source's type is uint16, and stands for half floats */
  sample_scale scale; /* a slope of 0 leaves samples as they are */
  uint64_t offset;
  int64_t skipped_lines;
  int64_t skipped_bytes; /* after decompression; -1 if the samples end the file */
  bool may_have_more;    /* the samples are a part of another format's file */
} array_layout;

/* Checks the files against the source's shape, which must be set, and installs the reader. The
 * source's type is the stored one before, and that of the values afterwards. */
isoslab_status stored_array_open(isoslab_source *source, const array_layout *layout);

#endif
