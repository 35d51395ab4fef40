/* What the encoders see of a volume sink. */
#ifndef ISOSLAB_IO_VOLUME_SINK_H
#define ISOSLAB_IO_VOLUME_SINK_H

#include "isoslab_volume_sink.h"
#include "platform/folders.h"
#include "runtime/team.h"
#include "volumes/fields/field.h"

/* Failures go to sink->fault. All ranks call `open` and `finish` together, and only if none has
 * failed; within them, each must still take part in all steps that the ranks share. */
typedef struct volume_encoder {
  void (*open)(isoslab_volume_sink *sink);
  /* Takes slices from sink->next_slice on. */
  void (*write)(isoslab_volume_sink *sink, int64_t slice_count, const uint8_t *samples);
  void (*finish)(isoslab_volume_sink *sink);
  uint64_t (*thread_bytes)(const isoslab_volume *image); /* NULL if it uses no threads */
} volume_encoder;

typedef struct volume_format {
  const char *ending;
  const volume_encoder *encoder;
  void (*write_part)(field_part *part); /* if each sample has a fixed place in the file */
  const char *(*find_problem)(const isoslab_field_file *field); /* may be NULL */
} volume_format;

/* A base64 group may span slabs and ranks, so up to two bytes wait at each end of a rank's slices.
 */
enum { MOST_LOOSE_BYTES = 5 };
typedef struct loose_bytes {
  size_t count;
  uint64_t offsets[MOST_LOOSE_BYTES];
  uint8_t values[MOST_LOOSE_BYTES];
} loose_bytes;

typedef struct gzip_stream {
  isoslab_file scratch; /* Only rank 0 knows its place in the file before the end. */
  uint64_t packed_size, size, checksum;
  struct gzip_piece *pieces;
} gzip_stream;

struct isoslab_volume_sink {
  const volume_format *format; /* NULL unless it is open */
  char path[ISOSLAB_PATH_SIZE], name[80], unit[64], space[64];
  isoslab_volume image;
  isoslab_field_file field;
  isoslab_ranks ranks;
  int64_t next_slice, end_slice; /* of this rank, from 0 */
  uint64_t slice_size;
  int thread_count;
  isoslab_team *team;
  isoslab_fault fault;

  isoslab_output *output, *header_output;
  loose_bytes loose;
  gzip_stream gzip;
  isoslab_folder_draft folder;

  /* What isoslab_volume_sink_writer() was given. */
  const char *chain_path;
  isoslab_volume_sink_options chain_options;
};

extern const volume_encoder file_encoder, raw_encoder, gzip_encoder, zarr_encoder;

#define SINK_FAIL(fault, sink, status, format, ...)                                                \
  ISOSLAB_FAIL(fault, status, "cannot write %s: " format, (sink)->path, __VA_ARGS__)

static inline bool sink_is_well(const isoslab_volume_sink *sink) {
  return sink->fault.status == ISOSLAB_OK;
}

static inline void sink_fail(isoslab_volume_sink *sink, isoslab_status status, const char *cause) {
  (void)SINK_FAIL(&sink->fault, sink, status, "%s", cause);
}

/* Fails unless the sink is open. */
isoslab_status sink_check_open(isoslab_volume_sink *sink);
/* Takes over an output's failure. */
void sink_check(isoslab_volume_sink *sink, const isoslab_output *output);

/* Tells a file that Isoslab wrote from a user's. */
bool sink_file_starts_with(const char *path, const char *text);

/* All ranks call the rest together. Each gives whether all of them are well. */
bool sink_agree(isoslab_volume_sink *sink);
/* Replaces each value by its sum over the ranks. */
bool sink_sum(isoslab_volume_sink *sink, int64_t *values, size_t count);
/* Gives `count` values of each rank in turn, for the caller to free; NULL after a failure. */
int64_t *sink_gather(isoslab_volume_sink *sink, const int64_t *values, size_t count);
bool sink_open_output(isoslab_volume_sink *sink);
bool sink_commit_output(isoslab_volume_sink *sink);

#endif
