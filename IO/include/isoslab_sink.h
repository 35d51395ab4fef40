/* Mesh sinks and other output files. docs/command.md describes the formats, and isoslab.h the
 * conventions. Each object serves one call at a time. Its first failure sticks: later calls return
 * the same status until it is opened again.
 */
#ifndef ISOSLAB_SINK_H
#define ISOSLAB_SINK_H

#include "isoslab_pipeline.h"

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Outputs ---- */

/* A file that appears under its name only when it is committed. Until then it has no name. If it is
 * shared, or the file system cannot do that, it has a hidden one that the next attempt reuses. */
typedef struct isoslab_output isoslab_output;

/* NULL if out of memory. */
ISOSLAB_API isoslab_output *isoslab_output_create(void);
/* Discards what was not committed. Accepts NULL. */
ISOSLAB_API void isoslab_output_destroy(isoslab_output *output);
/* The reason for the failure, with the file's name; "" if there was none. */
ISOSLAB_API const char *isoslab_output_error(const isoslab_output *output);

/* Discards what was open. A link is followed. Anything but a regular file is refused, and so is a
 * write-protected one, also for root. */
ISOSLAB_API isoslab_status isoslab_output_open(isoslab_output *output, const char *path);
/* For a file that several processes write, also from other machines. One opens it and passes the
 * ticket to the others, which join. Nobody writes until all have joined. Those that joined commit
 * first, which only closes their part, and then the one that opened it does. On NFS, each write to
 * it waits for the server. */
ISOSLAB_API isoslab_status isoslab_output_open_shared(isoslab_output *output, const char *path,
                                                      uint64_t *ticket);
ISOSLAB_API isoslab_status isoslab_output_join(isoslab_output *output, const char *path,
                                               uint64_t ticket);
/* Several threads may write at once. */
ISOSLAB_API isoslab_status isoslab_output_write(isoslab_output *output, uint64_t offset,
                                                const void *data, size_t size);
/* Replaces any older file in one step. It does not wait for the disk. */
ISOSLAB_API isoslab_status isoslab_output_commit(isoslab_output *output);

/* ---- Meshes ---- */

typedef enum isoslab_mesh_format {
  ISOSLAB_MESH_UNKNOWN = 0,
  ISOSLAB_MESH_PLY = 1,
  ISOSLAB_MESH_STL = 2,
  ISOSLAB_MESH_OBJ = 3,
  ISOSLAB_MESH_VTP = 4,
  ISOSLAB_MESH_GLB = 5,
  ISOSLAB_MESH_3MF = 6
} isoslab_mesh_format;

/* By the extension, in either case. */
ISOSLAB_API isoslab_mesh_format isoslab_mesh_format_of(const char *path);

/* Streams a mesh of any size to an output. The file's bytes depend on the mesh alone: not on how it
 * was cut into pieces, their index types, the memory or the threads. */
typedef struct isoslab_sink isoslab_sink;

#define ISOSLAB_MAX_GROUP_NAMES 65536
#define ISOSLAB_MAX_NAME_LENGTH 127 /* of an array or a group, in bytes */
#define ISOSLAB_MAX_ROW_SIZE 4096   /* of all point arrays' tuples together, or all cell arrays' */

typedef struct isoslab_array_info {
  const char *name;
  isoslab_type type;
  int component_count;
} isoslab_array_info;

typedef struct isoslab_sink_options {
  size_t struct_size;
  isoslab_mesh_format format; /* unknown takes it from the path */
  size_t surface_count;
  const double *isovalues; /* NULL, or one a surface: a VTP file gets the point array Isovalue */
  int with_normals;        /* pieces bring normals; STL works out its own */
  int wide_indices;        /* 64-bit ids in VTP and Zip64 in 3MF, however small the mesh */
  int thread_count;        /* that format, with the caller's; 0 is all cores. Two more write. */
  /* For all buffers; 0 is 64 MiB. What has to wait for the mesh's end and does not fit goes to an
   * unnamed file beside the output. */
  uint64_t memory_bytes;
  isoslab_progress_fn progress; /* of isoslab_sink_finish(); may be NULL */
  void *progress_user;
  /* NULL, or one a surface. VTP faces and PLY vertices get a Label, OBJ gets a group label_N for
   * each, and STL holds it in a facet's two attribute bytes, which refuse one beyond 0 to 65535. */
  const int32_t *labels;
  const int64_t *wide_labels; /* instead of `labels`, for those beyond 32 bits */
  int has_unsigned_labels;    /* wide_labels holds uint64 values */
  /* As in isoslab_source_info; either may be NULL or "". The file carries them if it has room. */
  const char *space;
  const char *unit;
  /* The pieces' arrays. PLY and VTP files hold them. Of the others, only a binary STL file holds
   * one: a uint16 cell array Label, as a facet's attribute. */
  const isoslab_array_info *point_arrays, *cell_arrays;
  size_t point_array_count, cell_array_count;
  /* Sorts each surface's triangles into named groups, such as isoslab_patch_names(). After those
   * above, the pieces have a cell array with each triangle's group: uint8, or uint16 if there are
   * more than 256. An STL file is then text. */
  const char *const *group_names;
  size_t group_count;
} isoslab_sink_options;

static inline isoslab_sink_options isoslab_sink_defaults(void) {
  isoslab_sink_options options;
  memset(&options, 0, sizeof options);
  options.struct_size = sizeof options;
  options.surface_count = 1;
  options.thread_count = 1;
  return options;
}

/* The least memory_bytes that works. With groups, a surface counts once for each. */
ISOSLAB_API uint64_t isoslab_sink_minimum_bytes(size_t surface_count);

/* NULL if out of memory. */
ISOSLAB_API isoslab_sink *isoslab_sink_create(void);
/* Discards an unfinished file. Accepts NULL. */
ISOSLAB_API void isoslab_sink_destroy(isoslab_sink *sink);
/* The reason for the failure, with the file's name; "" if there was none. */
ISOSLAB_API const char *isoslab_sink_error(const isoslab_sink *sink);

/* Discards an unfinished file and starts a new one. */
ISOSLAB_API isoslab_status isoslab_sink_open(isoslab_sink *sink, const char *path,
                                             const isoslab_sink_options *options);
/* An isoslab_write_fn whose user is the sink. A piece may hold both points and triangles, so a
 * whole mesh is one too. A count that the format cannot hold gives ISOSLAB_ERROR_LIMIT. */
ISOSLAB_API isoslab_status isoslab_sink_write(void *sink, size_t surface,
                                              const isoslab_mesh *piece);
/* Writes what had to wait and commits the file. Frees all buffers, whether or not it succeeds. */
ISOSLAB_API isoslab_status isoslab_sink_finish(isoslab_sink *sink);

/* Fills in a writer from isoslab_writer_defaults(), with which a chain opens, writes and finishes
 * the sink. The file gets the contour's normals and patches, and its labels or, if it has several,
 * isovalues. An STL file refuses float64 points, which automatic precision gives only where float32
 * ones would run together. `space`, `unit` and `thread_count` are as in isoslab_sink_options. All
 * strings must last until the chain has run. */
ISOSLAB_API isoslab_status isoslab_sink_writer(isoslab_sink *sink, const char *path,
                                               const char *space, const char *unit,
                                               int thread_count, isoslab_writer *writer);

/* ---- Time series ---- */

typedef enum isoslab_index_format {
  ISOSLAB_INDEX_PVD = 0,   /* ParaView plays it if the steps are VTK XML files, such as VTP */
  ISOSLAB_INDEX_SERIES = 1 /* named like NAME.ply.series, ParaView plays it for any format */
} isoslab_index_format;

/* Opens, writes and commits an index. Names in `files` are relative to the index's folder. */
ISOSLAB_API isoslab_status isoslab_write_index(isoslab_output *output, const char *path,
                                               isoslab_index_format format,
                                               const char *const *files, const double *times,
                                               size_t step_count);

/* ---- Text for XML, HTML and JSON ---- */

typedef enum isoslab_markup { ISOSLAB_MARKUP_XML = 0, ISOSLAB_MARKUP_JSON = 1 } isoslab_markup;

/* Prints text so that it stays text between double quotes. What the markup cannot hold (bytes that
 * are not UTF-8, most control characters in XML) becomes U+FFFD, and then the result is 0 instead
 * of 1. With a NULL stream it only checks. */
ISOSLAB_API int isoslab_print_escaped(FILE *stream, const char *text, isoslab_markup markup);

#define ISOSLAB_MAX_PICTURE_SIDE 16384

/* Prints a picture as a data: URL that holds a PNG. `pixels` are packed, top row first. `palette`
 * has red, green and blue for each of their 256 values, and value 0 is transparent. After a
 * failure nothing has been printed. */
ISOSLAB_API isoslab_status isoslab_print_picture_url(FILE *stream, const uint8_t *pixels,
                                                     uint32_t width, uint32_t height,
                                                     const uint8_t *palette);

/* ---- Drawn pictures ---- */

/* Writes a PNG file to an output that is open, and commits it. Its Software is "Isoslab". */
ISOSLAB_API isoslab_status isoslab_write_png(isoslab_output *output,
                                             const isoslab_picture *picture);
/* Prints the same file as a data: URL. After a failure nothing has been printed. */
ISOSLAB_API isoslab_status isoslab_print_png_url(FILE *stream, const isoslab_picture *picture);

#ifdef __cplusplus
}
#endif

#endif
