/* What is kept of a DICOM file: numbers, and hashes of the names that tell series apart. */
#ifndef ISOSLAB_IO_DICOM_FILE_H
#define ISOSLAB_IO_DICOM_FILE_H

#include "volumes/conversion.h"

#include <math.h>

/* The places of a frame's numbers. */
enum {
  DICOM_POSITION,                          /* x, y, z */
  DICOM_ORIENTATION = DICOM_POSITION + 3,  /* along a row, then down a column */
  DICOM_SPACING = DICOM_ORIENTATION + 6,   /* between rows, then between columns */
  DICOM_SLICE_SPACING = DICOM_SPACING + 2, /* as stated, which positions overrule */
  DICOM_THICKNESS,
  DICOM_SLOPE,
  DICOM_INTERCEPT,
  DICOM_ECHO,
  DICOM_IMAGE_COUNT, /* of the whole acquisition */
  /* These four put the frames at one position in order. */
  DICOM_TIME_NUMBER,
  DICOM_MILLISECONDS,
  DICOM_ACQUISITION,
  DICOM_INSTANCE,
  DICOM_FRAME_NUMBER_COUNT,
  /* The rest are only a file's. */
  DICOM_SERIES = DICOM_FRAME_NUMBER_COUNT,
  DICOM_FRAME_COUNT,
  DICOM_FRAME_TIME,
  DICOM_ROWS,
  DICOM_COLUMNS,
  DICOM_CHANNELS,
  DICOM_IS_PLANAR,
  DICOM_BITS_ALLOCATED,
  DICOM_BITS_STORED,
  DICOM_HIGH_BIT,
  DICOM_IS_SIGNED,
  DICOM_NUMBER_COUNT
};

typedef enum dicom_coding {
  DICOM_PLAIN,
  DICOM_DEFLATED,
  DICOM_RLE,
  DICOM_JPEG,
  DICOM_JPEG_LS,
  DICOM_JPEG_2000
} dicom_coding;

/* All that it takes to read a frame. */
typedef struct dicom_pixels {
  uint64_t offset, size; /* of its samples, or of its fragments with their headers */
  uint64_t stream_start; /* of a deflated file */
  size_t file;
  dicom_coding coding;
  isoslab_type type;
  int bits, shift; /* of the stored number within a sample */
  int channel_count;
  bool is_planar, big_endian;
  sample_scale scale;
} dicom_pixels;

typedef struct dicom_frame {
  double numbers[DICOM_FRAME_NUMBER_COUNT]; /* NaN where the file has none */
  bool has_position;                        /* else it is given one that only puts it in order */
  bool is_placed;                           /* it has an orientation too */
  dicom_pixels pixels;
} dicom_frame;

typedef enum dicom_colours { DICOM_GREY, DICOM_INVERTED, DICOM_PALETTE, DICOM_RGB } dicom_colours;

typedef struct dicom_file {
  uint64_t series, sop_class, image_type; /* hashes; 0 if there is none */
  int64_t series_number, width, height;
  const char *modality; /* one of the standard's, or "" */
  dicom_colours colours;
  const char *refusal; /* why the image cannot be read; NULL if it can */
  dicom_frame *frames; /* from malloc(); none unless it is an image, and whole */
  size_t frame_count;
} dicom_file;

/* The step between slices that have no positions. Without a pixel spacing, lengths have no unit. */
static inline double dicom_stated_step(const double *numbers) {
  if (!(numbers[DICOM_SPACING] > 0))
    return 1;
  return isnormal(numbers[DICOM_SLICE_SPACING]) ? numbers[DICOM_SLICE_SPACING]
         : numbers[DICOM_THICKNESS] > 0         ? numbers[DICOM_THICKNESS]
                                                : numbers[DICOM_SPACING + 1];
}

uint64_t dicom_hash(const char *text);
/* After a failure, the hashes are those that came before the damage. */
isoslab_status dicom_read_file(const char *path, dicom_file *file, isoslab_fault *fault);

#endif
