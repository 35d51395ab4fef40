/* A Zarr array as a volume. A chunk is what is decoded at once. A file holds one chunk, or in a
 * sharded array several. */
#ifndef ISOSLAB_IO_ZARR_ARRAY_H
#define ISOSLAB_IO_ZARR_ARRAY_H

#include "volumes/block_codecs.h"
#include "volumes/source.h"
#include "volumes/zarr/zarr_node.h"

#include <stdatomic.h>

enum { ZARR_MAX_RANK = 32 };
#define ZARR_MAX_CHUNK_BYTES (INT64_C(2000) << 20)
#define ZARR_MAX_SHARD_CHUNKS (INT64_C(1) << 24)

typedef enum zarr_role { ROLE_X, ROLE_Y, ROLE_Z, ROLE_TIME, ROLE_CHANNEL, ROLE_COUNT } zarr_role;

/* What happens to a chunk's samples, or to a shard's index, on the way to the file. */
typedef struct zarr_codecs {
  int order[ZARR_MAX_RANK]; /* the axes, slowest first */
  bool is_big_endian;
  const block_codec *compressor; /* may be NULL */
  bool has_checksum;             /* CRC-32C, after the compressor */
} zarr_codecs;

/* One role's share of the array. A role without an axis has lengths of 1. */
typedef struct zarr_axis {
  int index; /* among the array's axes; -1 if there is none */
  int64_t length, chunk, file_length, file_count;
  int64_t stride;       /* in samples, within a decoded chunk */
  int64_t index_stride; /* in entries, within a shard's index */
} zarr_axis;

typedef enum zarr_file_state { FILE_ABSENT, FILE_PRESENT, FILE_CHECKED } zarr_file_state;

typedef struct zarr_array {
  char folder[ISOSLAB_PATH_SIZE];
  int rank;
  int64_t shape[ZARR_MAX_RANK], chunk[ZARR_MAX_RANK], file_shape[ZARR_MAX_RANK];
  isoslab_type type;
  size_t stored_size; /* of a sample; half floats are widened as they are read */
  int64_t chunk_samples, shard_chunks;
  bool has_fill;
  uint8_t fill[8];
  bool has_key_prefix;
  char key_separator;
  zarr_codecs codecs, index_codecs;
  bool is_sharded, is_index_first;

  zarr_axis axes[ROLE_COUNT];
  int64_t channel;
  atomic_uchar *file_states; /* in the order of x, y, z and time */
} zarr_array;

/* The OME-Zarr image that an array is a level of. Its JSON is NULL if there is none. */
typedef struct zarr_image {
  zarr_node group;
  json_object *multiscale, *level;
} zarr_image;

/* zarr_array.c: all that precedes `axes`. */
isoslab_status zarr_describe_array(zarr_array *array, const zarr_node *node, isoslab_fault *fault);
/* zarr_codecs.c. The array has its shapes, with chunks as large as files, and its type. */
isoslab_status zarr_choose_codecs(zarr_array *array, const zarr_node *node, isoslab_fault *fault);
/* zarr_axes.c: the axes and the channel, and the source's shape and geometry. */
isoslab_status zarr_describe_volume(isoslab_source *source, zarr_array *array,
                                    const zarr_node *node, const zarr_image *image);
/* zarr_survey.c: finds the files, and judges those that are missing. The source must be able to
 * read. `has_all_chunks` is the attribute of that name, or NULL. */
isoslab_status zarr_survey(isoslab_source *source, zarr_array *array,
                           const json_object *has_all_chunks);
/* zarr_reading.c: makes the source's reader, which owns the array. */
isoslab_status zarr_create_reader(isoslab_source *source, zarr_array **array);
void zarr_plan_reading(isoslab_source *source);

/* ---- zarr_chunks.c. Places are those of a sample along x, y, z and time. ---- */

void zarr_file_path(const zarr_array *array, const int64_t place[4], char path[ISOSLAB_PATH_SIZE]);
float zarr_widen_half(uint16_t bits);
/* The size of a decoded chunk, and the most that a stored one may have. */
size_t zarr_chunk_size(const zarr_array *array);
size_t zarr_packed_limit(const zarr_array *array);
/* Decodes the chunk that holds a sample into `bytes`, which has room for both of those sizes.
 * If the chunk is not stored, it only says so. Any thread may call it. */
isoslab_status zarr_decode_chunk(const zarr_array *array, const int64_t place[4], uint8_t *bytes,
                                 bool *is_stored, isoslab_fault *fault);

#endif
