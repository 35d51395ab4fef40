/* NIfTI in one gzip stream, compressed on all cores. Each slice is cut into pieces, which are
 * deflated alone and end on whole bytes, so that they can follow each other in one stream. */
#include "volumes/fields/sink.h"

#if ISOSLAB_WITH_ZLIB
#include <stdlib.h>
#include <zlib.h>

enum { PIECE_SIZE = 256 * 1024, PACKED_ROOM = PIECE_SIZE + PIECE_SIZE / 64, PIECES_A_THREAD = 4 };
enum { DEFLATER_BYTES = 400 * 1024, MEMORY_LEVEL = 8 };

typedef struct gzip_piece {
  const uint8_t *bytes;
  uint32_t size, packed_size, checksum;
  uint8_t packed[PACKED_ROOM];
} gzip_piece;

static uint64_t thread_bytes(const isoslab_volume *image) {
  (void)image;
  return PIECES_A_THREAD * sizeof(gzip_piece) + DEFLATER_BYTES;
}

static isoslab_status deflate_piece(void *user, int64_t task, isoslab_fault *fault) {
  const isoslab_volume_sink *sink = user;
  gzip_piece *piece = &sink->gzip.pieces[task];
  z_stream deflater = {.next_in = (Bytef *)piece->bytes,
                       .avail_in = piece->size,
                       .next_out = piece->packed,
                       .avail_out = PACKED_ROOM};
  if (deflateInit2(&deflater, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    return SINK_FAIL(fault, sink, ISOSLAB_ERROR_MEMORY, "%s", "out of memory");
  const bool is_whole = deflate(&deflater, Z_SYNC_FLUSH) == Z_OK && deflater.avail_out > 0;
  piece->packed_size = PACKED_ROOM - deflater.avail_out;
  piece->checksum = (uint32_t)crc32(0, piece->bytes, piece->size);
  deflateEnd(&deflater);
  return is_whole ? ISOSLAB_OK : SINK_FAIL(fault, sink, ISOSLAB_ERROR_IO, "%s", "zlib failed");
}

static void append(isoslab_volume_sink *sink, const void *bytes, size_t size) {
  gzip_stream *gzip = &sink->gzip;
  output_write_to(sink->output, sink->ranks.rank ? gzip->scratch : output_handle(sink->output),
                  gzip->packed_size, bytes, size);
  gzip->packed_size += size;
  sink_check(sink, sink->output);
}

static void count_bytes(gzip_stream *gzip, uint64_t checksum, uint64_t size) {
  gzip->checksum = crc32_combine(gzip->checksum, checksum, (z_off_t)size);
  gzip->size += size;
}

static void append_pieces(isoslab_volume_sink *sink, int64_t count) {
  isoslab_run_tasks(sink->team, sink->thread_count, count, deflate_piece, sink, &sink->fault);
  for (int64_t i = 0; i < count && sink_is_well(sink); ++i) {
    const gzip_piece *piece = &sink->gzip.pieces[i];
    append(sink, piece->packed, piece->packed_size);
    count_bytes(&sink->gzip, piece->checksum, piece->size);
  }
}

static void open_stream(isoslab_volume_sink *sink) {
  /* Deflate, with no name and no time, at the fastest level, from an unknown system. */
  static const uint8_t start[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 4, 255};
  gzip_stream *gzip = &sink->gzip;
  if (!sink_open_output(sink))
    return;
  gzip->pieces = malloc((size_t)sink->thread_count * PIECES_A_THREAD * sizeof *gzip->pieces);
  if (!gzip->pieces) {
    sink_fail(sink, ISOSLAB_ERROR_MEMORY, "out of memory");
  } else if (sink->ranks.rank > 0) {
    gzip->scratch = output_open_scratch(sink->output);
    sink_check(sink, sink->output);
  } else {
    uint8_t header[NIFTI_HEADER_ROOM];
    append(sink, start, sizeof start);
    gzip->pieces->bytes = header;
    gzip->pieces->size = (uint32_t)nifti_make_header(&sink->field, header);
    append_pieces(sink, 1);
    gzip->pieces->bytes = NULL;
  }
}

static void write_slices(isoslab_volume_sink *sink, int64_t slice_count, const uint8_t *samples) {
  const uint64_t slice_size = sink->slice_size, total = slice_count * slice_size;
  const uint64_t piece_size = (slice_size - 1) / ((slice_size - 1) / PIECE_SIZE + 1) + 1;
  for (uint64_t done = 0; done < total && sink_is_well(sink);) {
    int count = 0;
    for (; count < sink->thread_count * PIECES_A_THREAD && done < total; ++count) {
      gzip_piece *piece = &sink->gzip.pieces[count];
      piece->bytes = samples + done;
      piece->size = (uint32_t)IO_MIN(piece_size, slice_size - done % slice_size);
      done += piece->size;
    }
    append_pieces(sink, count);
  }
}

static void copy_scratch(isoslab_volume_sink *sink, uint64_t offset) {
  const gzip_stream *gzip = &sink->gzip;
  const size_t room = PIECES_A_THREAD * sizeof *gzip->pieces;
  for (uint64_t done = 0; done < gzip->packed_size; done += room) {
    const size_t size = IO_MIN(room, gzip->packed_size - done);
    output_read_from(sink->output, gzip->scratch, done, gzip->pieces, size);
    isoslab_output_write(sink->output, offset + done, gzip->pieces, size);
  }
}

static void finish_stream(isoslab_volume_sink *sink) {
  enum { PACKED_SIZE, SIZE, CHECKSUM, VALUE_COUNT };
  gzip_stream *gzip = &sink->gzip;
  const int64_t own[] = {(int64_t)gzip->packed_size, (int64_t)gzip->size, (int64_t)gzip->checksum};
  int64_t *all = sink_gather(sink, own, VALUE_COUNT);
  if (!all)
    return;
  gzip_stream whole = {0};
  for (int rank = 0; rank < sink->ranks.rank_count; ++rank) {
    const int64_t *values = all + (size_t)rank * VALUE_COUNT;
    if (rank > 0 && rank == sink->ranks.rank)
      copy_scratch(sink, whole.packed_size);
    whole.packed_size += values[PACKED_SIZE];
    count_bytes(&whole, values[CHECKSUM], values[SIZE]);
  }
  free(all);
  uint8_t end[10] = {3, 0}; /* an empty last block, the checksum and the size */
  for (int i = 0; i < 4; ++i) {
    end[2 + i] = (uint8_t)(whole.checksum >> 8 * i);
    end[6 + i] = (uint8_t)(whole.size >> 8 * i);
  }
  if (sink->ranks.rank == 0)
    isoslab_output_write(sink->output, whole.packed_size, end, sizeof end);
  sink_commit_output(sink);
}

const volume_encoder gzip_encoder = {open_stream, write_slices, finish_stream, thread_bytes};

#else

static void refuse(isoslab_volume_sink *sink) {
  sink_fail(sink, ISOSLAB_ERROR_IO,
            "this Isoslab was built without zlib; write a .nii file instead");
}

const volume_encoder gzip_encoder = {.open = refuse};

#endif
