/* What an OME-XML document says of its images, and of the TIFF pages that hold them. */
#ifndef ISOSLAB_IO_OME_XML_H
#define ISOSLAB_IO_OME_XML_H

#include "volumes/tiff/tiff_axes.h"
#include "volumes/voxel_size.h"

/* A TiffData element says that consecutive planes lie in consecutive pages. */
typedef struct ome_block {
  size_t image;
  int64_t first[AXIS_COUNT];
  int64_t page, count; /* a count of INT64_MAX is the rest of the file */
  char *file_name;     /* NULL for the file that holds the document */
  /* For the reader of the document to fill in. */
  int64_t plane;
  size_t file;
} ome_block;

typedef struct ome_image {
  int64_t width, height;
  int64_t lengths[AXIS_COUNT];
  tiff_axis order[AXIS_COUNT]; /* fastest first */
  int64_t samples_a_pixel;     /* 0 if it does not say */
  text_list channel_names;
  voxel_size voxel;
  double interval;
} ome_image;

typedef struct ome_document {
  ome_image *images;
  size_t image_count;
  text_list image_names;
  ome_block *blocks;
  size_t block_count;
  char *metadata_file; /* where the document is, if this one only points to it */
  bool folds_axis_into_z;
} ome_document;

/* Clear the document afterwards, also after a failure. `path` is for messages. */
isoslab_status ome_parse(const char *xml, size_t size, const char *path, ome_document *document,
                         isoslab_fault *fault);
void ome_clear(ome_document *document);

#endif
