/* What the XML of a .vti, .pvti or .vtp file says. Samples are skipped, and only their places
 * noted. */
#ifndef ISOSLAB_IO_VTI_XML_H
#define ISOSLAB_IO_VTI_XML_H

#include "volumes/block_codecs.h"
#include "volumes/vtk/vtk_image.h"

typedef enum vti_encoding { VTI_TEXT, VTI_BASE64, VTI_RAW } vti_encoding;

/* Where an array's samples are, and how they are stored. */
typedef struct vti_storage {
  vti_encoding encoding;
  uint64_t offset;
  const block_codec *codec; /* NULL if they are not compressed */
  size_t count_size;        /* of each number in their header */
  bool big_endian;
} vti_storage;

/* The elements that hold arrays. An image has only the first two. */
typedef enum vtk_section {
  VTK_POINT_DATA,
  VTK_CELL_DATA,
  VTK_POINTS,
  VTK_VERTS,
  VTK_LINES,
  VTK_POLYS,
  VTK_STRIPS,
  VTK_STRINGS, /* of the field data, as bytes */
  VTK_NO_SECTION
} vtk_section;

/* One array of one piece. */
typedef struct vti_array {
  char *name;
  isoslab_type type;
  int64_t component_count;
  vtk_section section;
  bool of_cells, is_appended;
  int64_t extent[6];
  vti_storage storage;
} vti_array;

typedef struct vti_document {
  vtk_grid grid;
  vti_array *arrays; /* those of numbers; in a .pvti file they are only declared */
  size_t array_count;
  char *active;                /* the name of the active scalars; may be NULL */
  text_list sources;           /* the files of a .pvti file's pieces */
  int64_t counts[VTK_STRINGS]; /* of a mesh's points and cells, by section */
} vti_document;

/* If the image is one piece, reading stops at the array called `wanted`, or without a name at the
 * points' active scalars. Free the document even after a failure. */
isoslab_status vti_read_document(const char *path, const char *wanted, vti_document *document,
                                 isoslab_fault *fault);
/* The same for PolyData of one piece. */
isoslab_status vtp_read_document(const char *path, vti_document *document, isoslab_fault *fault);
void vti_free_document(vti_document *document);

#endif
